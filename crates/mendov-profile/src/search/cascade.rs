//! The filters, which stop all but a few pairs of a profile and a sequence.

use super::{Hit, Query};
use crate::Workspace;
use crate::kernel::filter::{Leaving, viterbi};
use crate::kernel::forward::Flanks;
use crate::kernel::lanes::{Bytes, Odds, Words};
use crate::kernel::tape::{self, Tape};
use crate::scorer::ln_null;

/// Neighbouring profiles of one alphabet whose first filter runs as one.
pub struct Panel<'a> {
    /// The number of the first profile among all.
    first: usize,
    queries: &'a [Query],
    /// None with the filters off.
    tape: Option<Tape>,
}

/// What one thread reuses from sequence to sequence.
#[derive(Default)]
pub struct Buffers {
    tape: tape::Buffers,
    sums: Vec<u8>,
    bytes: Vec<Bytes>,
    words: Vec<[Words; 2]>,
    work: Workspace,
}

impl<'a> Panel<'a> {
    /// Cuts the queries into panels.
    pub fn of(mut queries: &'a [Query], filtered: bool) -> Vec<Self> {
        use rayon::prelude::*;
        let (mut parts, mut first) = (Vec::new(), 0);
        while !queries.is_empty() {
            let cells =
                queries.iter().scan(0, |cells, query| Some(std::mem::replace(cells, *cells + query.nodes())));
            let count = cells.take_while(|&before| before < Tape::CELLS).count();
            parts.push((first, &queries[..count]));
            (queries, first) = (&queries[count..], first + count);
        }
        let panel = |(first, queries): (usize, &'a [Query])| {
            let profiles: Vec<_> = queries.iter().map(|query| &query.ungapped).collect();
            Self { first, queries, tape: filtered.then(|| Tape::new(queries[0].scorer.isa, &profiles)) }
        };
        parts.into_par_iter().map(panel).collect()
    }

    /// Shows `found` each profile, by its number, that has a domain in a sequence. `seed` is for
    /// splitting tangled regions, and `paths` keeps the alignments.
    pub fn search(
        &self,
        codes: &[u8],
        (seed, paths): (u64, bool),
        buffers: &mut Buffers,
        mut found: impl FnMut(usize, Hit),
    ) {
        if codes.is_empty() {
            return;
        }
        let (null, leaving) = (ln_null(codes.len()), Leaving::new(codes.len()));
        let all_exact =
            self.tape.as_ref().map(|tape| tape.best_diagonals(codes, &mut buffers.tape, &mut buffers.sums));
        for (index, query) in self.queries.iter().enumerate() {
            let mut needed = f64::NEG_INFINITY;
            if let Some(exact) = all_exact {
                let (score, is_final) = query.ungapped.score_of_diagonal(buffers.sums[index], leaving);
                if is_final && score < null + query.cutoffs.ungapped {
                    continue;
                }
                let score = Diagonals {
                    at_least: if exact { score } else { f64::NEG_INFINITY },
                    is_final: exact && is_final,
                };
                let Some(biased_null) = query.filter(codes, score, null, buffers) else { continue };
                needed = biased_null + query.cutoffs.forward;
            }
            let task = query.scorer.in_odds(codes, Flanks::many_domains(codes.len()));
            let forward = buffers.work.lattice.fill::<Odds, false>(task);
            if forward >= needed && forward.is_finite() {
                query
                    .hit(task, forward, (seed, paths), &mut buffers.work)
                    .into_iter()
                    .for_each(|hit| found(self.first + index, hit));
            }
        }
    }
}

/// What the best single diagonal says of the ungapped score.
struct Diagonals {
    at_least: f64,
    is_final: bool,
}

impl Query {
    /// The null model's score with composition allowed for, if the pair is worth Forward.
    fn filter(&self, codes: &[u8], known: Diagonals, null: f64, buffers: &mut Buffers) -> Option<f64> {
        let (isa, biased_null) = (self.scorer.isa, null + self.composition.ln_odds(codes));
        let needed = null.max(biased_null) + self.cutoffs.ungapped;
        let sure = needed.max(biased_null + self.cutoffs.sure);
        let is_enough = known.is_final || known.at_least >= sure;
        let score =
            if is_enough { known.at_least } else { self.ungapped.score(isa, codes, &mut buffers.bytes) };
        let gapped = biased_null + self.cutoffs.viterbi;
        (score >= needed
            && (score >= sure
                || viterbi(isa, self.scorer.coarse(), codes, gapped, &mut buffers.words) >= gapped))
            .then_some(biased_null)
    }
}
