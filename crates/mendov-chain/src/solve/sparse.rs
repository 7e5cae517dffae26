//! Elimination of a stored matrix: as one front if it is small or full, else by minimum degree.

use faer::Side;
use faer::sparse::SymbolicSparseColMat;
use faer::sparse::linalg::SupernodalThreshold;
use faer::sparse::linalg::cholesky::{
    CholeskySymbolicParams, SymbolicCholesky, SymbolicCholeskyRaw, SymmetricOrdering,
    factorize_symbolic_cholesky,
};
use mendov_io::{Error, Result};

use super::factors::{Assembly, Factors, Plan};
use crate::Sparse;

pub(super) fn factor(matrix: &Sparse, exits: Vec<f64>, closed: bool) -> Result<Factors> {
    let size = matrix.height();
    if size <= 3 || matrix.count() > size * size / 4 {
        let mut plan = Plan::new((0..size).collect());
        plan.push(0..size, std::iter::empty());
        return Factors::new(plan, closed, |Assembly { cells, stride, .. }| {
            for (state, row) in cells.chunks_exact_mut(stride).enumerate() {
                matrix.row(state).for_each(|(to, p)| row[to] = p);
                row[size] = exits[state];
            }
        });
    }
    let columns = matrix.transpose();
    let plan = plan(matrix, &columns)?;
    let (order, mut rank) = (plan.order.clone(), vec![0; size]);
    order.iter().enumerate().for_each(|(index, &state)| rank[state] = index);
    Factors::new(plan, closed, |Assembly { own, place, cells, stride, .. }| {
        for (index, k) in own.clone().enumerate() {
            cells[index * stride + stride - 1] += exits[order[k]];
            for (to, p) in
                matrix.row(order[k]).map(|(to, p)| (rank[to], p)).filter(|entry| entry.0 >= own.start)
            {
                cells[index * stride + place[to] as usize] += p;
            }
            for (from, p) in
                columns.row(order[k]).map(|(from, p)| (rank[from], p)).filter(|entry| entry.0 >= own.end)
            {
                cells[place[from] as usize * stride + index] += p;
            }
        }
    })
}

/// The upper triangle of a matrix plus its transpose, with the diagonal last in each column, and the
/// pattern of its Cholesky factor in minimum-degree order.
pub(crate) fn symbolic_cholesky(
    rows: &Sparse,
    columns: &Sparse,
    supernodes: SupernodalThreshold,
) -> Result<(SymbolicSparseColMat<usize>, SymbolicCholesky<usize>)> {
    let (size, mut starts, mut upper) = (rows.height(), vec![0], Vec::new());
    let mut neighbours = Vec::new();
    for state in 0..size {
        neighbours.clear();
        neighbours.extend(
            rows.columns_of(state)
                .iter()
                .chain(columns.columns_of(state))
                .map(|&other| other as usize)
                .filter(|&other| other < state),
        );
        neighbours.sort_unstable();
        neighbours.dedup();
        upper.extend(neighbours.iter().copied().chain([state]));
        starts.push(upper.len());
    }
    let pattern = SymbolicSparseColMat::new_checked(size, size, starts, None, upper);
    let parameters =
        CholeskySymbolicParams { supernodal_flop_ratio_threshold: supernodes, ..Default::default() };
    let symbolic =
        factorize_symbolic_cholesky(pattern.as_ref(), Side::Upper, SymmetricOrdering::Amd, parameters)
            .map_err(|_| Error::new("elimination needs more memory than is free"))?;
    Ok((pattern, symbolic))
}

/// Elimination fills in the pattern of that Cholesky factor.
fn plan(rows: &Sparse, columns: &Sparse) -> Result<Plan> {
    let size = rows.height();
    let (_, symbolic) = symbolic_cholesky(rows, columns, SupernodalThreshold::FORCE_SUPERNODAL)?;
    let mut plan =
        Plan::new(symbolic.perm().map_or_else(|| (0..size).collect(), |order| order.arrays().0.to_vec()));
    match symbolic.raw() {
        SymbolicCholeskyRaw::Supernodal(fronts) => (0..fronts.n_supernodes()).for_each(|front| {
            plan.push(
                fronts.supernode_begin()[front]..fronts.supernode_end()[front],
                fronts.supernode(front).pattern().iter().copied(),
            );
        }),
        // Chosen despite the threshold when there is next to nothing to eliminate.
        SymbolicCholeskyRaw::Simplicial(columns) => {
            (0..size).for_each(|k| {
                plan.push(k..k + 1, columns.factor().row_idx_of_col(k).filter(|&state| state > k))
            });
        }
    }
    Ok(plan)
}
