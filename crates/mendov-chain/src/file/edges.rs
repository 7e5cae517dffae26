//! Layouts that list only the transitions there are.

use foldhash::HashMap;
use mendov_io::table::{Header, Reader, Row, is_among};
use mendov_io::{Error, Input, Result, excerpt, parse_number};
use mendov_prob::is_probability;

use super::Matrix;
use crate::{Chain, Sparse};

const WEIGHTS: &str = "probability prob p count";

/// Whether a row heads an edge list.
pub(super) fn is_header(row: &Row) -> bool {
    let has = |words| row.cells().any(|cell| is_among(cell, words));
    // A matrix of words may have the states `from` and `to`, but hardly just one more.
    let has_three_columns = row.len() == 3 && is_among(row.cell(0), "from");
    has("from") && has("to") && (has(WEIGHTS) || has_three_columns)
}

/// Whether a number can be a probability or a count.
fn is_weight(value: f64) -> bool {
    is_probability(value) || (value > 0.0 && value.fract() == 0.0)
}

/// Numbers names in order of first use. The usual names, one stem and a small number, skip the hashing.
#[derive(Default)]
struct Names {
    all: Vec<String>,
    by_text: HashMap<String, u32>,
    stem: String,
    by_number: Vec<u32>,
}

impl Names {
    fn index(&mut self, name: &str) -> u32 {
        if self.all.is_empty() {
            self.stem = name.trim_end_matches(|c: char| c.is_ascii_digit()).into();
        }
        let digits = name.strip_prefix(&*self.stem).unwrap_or_default();
        let is_plain = digits.len() <= 7 && !digits.starts_with(['0', '+']) || digits == "0";
        let slot = match digits.parse::<usize>() {
            Ok(number) if is_plain => {
                self.by_number.resize(self.by_number.len().max(number + 1), u32::MAX);
                &mut self.by_number[number]
            }
            _ => match self.by_text.get(name) {
                Some(&index) => return index,
                None => self.by_text.entry(name.into()).or_insert(u32::MAX),
            },
        };
        if *slot == u32::MAX {
            *slot = self.all.len() as u32;
            self.all.push(name.into());
        }
        *slot
    }
}

/// States are in the order in which they first come under `from`.
pub(super) fn edge_list(mut table: Reader, header: &Header) -> Result<Matrix> {
    let weight = WEIGHTS.split(' ').find(|word| header.positions(word).next().is_some());
    let weight = weight.ok_or_else(|| header.error("head the edges' numbers 'probability' or 'count'"))?;
    let (from, to, probability) = (header.column("from")?, header.column("to")?, header.column(weight)?);
    let (mut names, mut edges) = (Names::default(), Vec::new());
    while let Some(row) = table.next_row()? {
        header.check_width(row)?;
        let p = row.number(probability)?;
        if !is_weight(p) || row.cell(from).is_empty() || row.cell(to).is_empty() {
            return Err(
                row.error(format_args!("an edge needs two states and a probability from 0 to 1, not {p}"))
            );
        }
        edges.push((names.index(row.cell(from)), names.index(row.cell(to)), p));
    }
    let (mut rank, mut row_names) = (vec![u32::MAX; names.all.len()], Vec::new());
    for state in edges.iter().map(|edge| edge.0 as usize).chain(0..names.all.len()) {
        if rank[state] == u32::MAX {
            rank[state] = row_names.len() as u32;
            row_names.push(std::mem::take(&mut names.all[state]));
        }
    }
    edges.iter_mut().for_each(|edge| *edge = (rank[edge.0 as usize], rank[edge.1 as usize], edge.2));
    assemble(table.name(), row_names.len(), row_names, edges)
}

fn assemble(file: &str, size: usize, row_names: Vec<String>, edges: Vec<(u32, u32, f64)>) -> Result<Matrix> {
    if edges.is_empty() || size > edges.len() + 1_000_000 {
        return Err(Error::new(format_args!(
            "{} transitions are too few; each state needs at least one",
            edges.len()
        ))
        .in_file(file));
    }
    let unsorted =
        Sparse::gather(size, size, edges.iter().map(|&(from, to, p)| (from as usize, to as usize, p)));
    let mut matrix = Matrix {
        file: file.into(),
        row_names,
        column_names: Vec::new(),
        lines: Vec::new(),
        values: Sparse::new(size),
    };
    drop(edges);
    if unsorted.is_in_order() && unsorted.entries().all(|entry| entry.2 > 0.0) {
        return Ok(Matrix { values: unsorted, ..matrix });
    }
    let mut entries = Vec::new();
    for row in 0..size {
        entries.clear();
        entries.extend(unsorted.row(row));
        entries.sort_unstable_by_key(|entry| entry.0);
        let targets = || entries.chunk_by(|a, b| a.0 == b.0);
        // Matrix Market's repeated entries add up. In an edge list they may belong to different chains.
        if let Some(repeated) = targets().find(|same| same.len() > 1 && !matrix.row_names.is_empty()) {
            let target = excerpt(matrix.row_names[repeated[0].0].as_bytes());
            return Err(matrix.row_error(row, &format!("leads to {target} twice; give each transition once")));
        }
        matrix.values.push_row(targets().map(|same| (same[0].0, same.iter().map(|entry| entry.1).sum())));
    }
    Ok(matrix)
}

/// Takes the whole number that starts `rest`, and the space after it.
#[inline]
fn take_whole(rest: &mut &[u8]) -> Option<usize> {
    let (digits, after) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
    *rest = after.trim_ascii_start();
    ((1..19).contains(&digits.len()) && after.first().is_none_or(u8::is_ascii_whitespace))
        .then(|| digits.iter().fold(0, |value, digit| 10 * value + usize::from(digit - b'0')))
}

pub(super) fn matrix_market(mut input: Input) -> Result<Matrix> {
    let (mut bytes, mut line, mut banner) = (Vec::new(), 0, String::new());
    let (mut declared, mut edges, mut count) = (None, Vec::new(), 0);
    let (mut is_array, mut is_symmetric, mut next) = (false, false, (0, 0));
    while input.read_line(&mut bytes, 1 << 20)? {
        line += 1;
        let mut rest = bytes.trim_ascii();
        let expected = |what: &str| {
            input
                .error(format_args!("found '{}'; expected {what}", excerpt(bytes.trim_ascii())))
                .at_line(line)
        };
        let first = rest.first().copied();
        let mut whole = || take_whole(&mut rest);
        match (first, declared) {
            (Some(b'%'), _) if banner.is_empty() => {
                banner = String::from_utf8_lossy(&bytes).to_lowercase();
                (is_array, is_symmetric) = (banner.contains("array"), banner.contains(" symmetric"));
                if ["complex", "pattern", "skew"].iter().any(|kind| banner.contains(kind)) {
                    return Err(expected("a real matrix, general or symmetric"));
                }
            }
            (None | Some(b'%'), _) => {}
            (_, None) => {
                let size =
                    whole().filter(|&size| (1..=Chain::MOST_STATES).contains(&size) && whole() == Some(size));
                let size = size.ok_or_else(|| {
                    expected(&format!("equal numbers of rows and columns, up to {}", Chain::MOST_STATES))
                })?;
                let cells = if is_symmetric { size * (size + 1) / 2 } else { size * size };
                declared = Some((
                    size,
                    if is_array {
                        cells
                    } else {
                        whole().ok_or_else(|| expected("the number of entries too"))?
                    },
                ));
            }
            (_, Some((size, _))) => {
                let place = if is_array {
                    Some(next)
                } else {
                    whole().zip(whole()).map(|(row, column)| (row.wrapping_sub(1), column.wrapping_sub(1)))
                };
                let entry = place
                    .filter(|&(row, column)| row < size && column < size)
                    .zip(str::from_utf8(rest).ok().and_then(parse_number).filter(|&p| is_weight(p)));
                let ((row, column), p) = entry.ok_or_else(|| {
                    expected(&format!("a probability from 0 to 1, in a row and column from 1 to {size}"))
                })?;
                edges.push((row as u32, column as u32, p));
                if is_symmetric && row != column {
                    edges.push((column as u32, row as u32, p));
                }
                next = if row + 1 < size {
                    (row + 1, column)
                } else {
                    (if is_symmetric { column + 1 } else { 0 }, column + 1)
                };
                count += 1;
            }
        }
    }
    match declared {
        Some((size, entries)) if entries == count => assemble(input.name(), size, Vec::new(), edges),
        _ => Err(input.error(format_args!(
            "it has {count} entries, but declares {}; is it truncated?",
            declared.map_or(0, |declared| declared.1)
        ))),
    }
}
