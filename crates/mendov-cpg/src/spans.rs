//! Ranges in several sequences at once, and those where a posterior is high.

use std::ops::Range;

use mendov_hmm::{Emissions, Engine, Error, Functions, Graph, TileValues};
use mendov_runtime::{Isa, dispatch};

/// The index of a sequence, and a range in it.
pub(crate) type Span = (usize, Range<usize>);

pub(crate) fn shift(range: Range<usize>, by: usize) -> Range<usize> {
    range.start + by..range.end + by
}

pub(crate) fn overlap(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    a.start.max(b.start)..a.end.min(b.end)
}

/// Merges ranges of one sequence that are in order and at most `distance` apart.
pub(crate) fn join(spans: impl Iterator<Item = Span>, distance: usize) -> Vec<Span> {
    join_if(spans, |_, between| between.len() <= distance)
}

/// Merges neighbours in one sequence if `may_bridge(sequence, what lies between them)`.
pub(crate) fn join_if(
    spans: impl Iterator<Item = Span>,
    may_bridge: impl Fn(usize, Range<usize>) -> bool,
) -> Vec<Span> {
    let mut joined: Vec<Span> = Vec::new();
    for (sequence, range) in spans {
        match joined.last_mut() {
            Some((own, last)) if *own == sequence && may_bridge(sequence, last.end..range.start) => {
                last.end = range.end
            }
            _ => joined.push((sequence, range)),
        }
    }
    joined
}

/// The ranges of one sequence, among spans that are in order.
pub(crate) fn of_sequence(spans: &[Span], sequence: usize) -> impl Iterator<Item = &Range<usize>> {
    let first = spans.partition_point(|span| span.0 < sequence);
    spans[first..].iter().take_while(move |span| span.0 == sequence).map(|span| &span.1)
}

/// What is left of `spans` outside `holes`. Both are in order.
pub(crate) fn without(spans: Vec<Span>, holes: &[Span]) -> Vec<Span> {
    let mut left = Vec::with_capacity(spans.len());
    for (sequence, mut range) in spans {
        let first = holes.partition_point(|(own, hole)| (*own, hole.end) <= (sequence, range.start));
        let end = (sequence, range.end);
        for (_, hole) in holes[first..].iter().take_while(|(own, hole)| (*own, hole.start) < end) {
            left.push((sequence, std::mem::replace(&mut range.start, hole.end)..hole.start));
        }
        left.push((sequence, range));
    }
    left.retain(|(_, range)| !range.is_empty());
    left
}

/// Where the posterior mean of a function exceeds `level`. A run may come in several pieces.
pub(crate) fn runs_above(
    graph: &Graph,
    data: &dyn Emissions,
    function: &Functions,
    level: f64,
) -> Result<Vec<Span>, Error> {
    let runs_of = |block: TileValues<'_, f64>| {
        let (mut runs, mut done) = (Vec::new(), 0);
        loop {
            let start = done + leading(&block.values[done..], |p| p <= level);
            done = start + leading(&block.values[start..], |p| p > level);
            if start == done {
                return runs;
            }
            runs.push((block.sequence, shift(start..done, block.start)));
        }
    };
    let mut all = Vec::new();
    Engine::new(graph, data)?.stream_posterior(function, runs_of, |runs| {
        all.extend(runs);
        Ok::<_, Error>(())
    })?;
    Ok(all)
}

/// How many values pass before the first that fails. Whole chunks are tested in vectors.
fn leading(values: &[f64], passes: impl Fn(f64) -> bool) -> usize {
    const CHUNK: usize = 16;
    let mut skipped = 0;
    dispatch!(Isa::current(), simd => for chunk in values.as_chunks::<CHUNK>().0 {
        let mut all_pass = true;
        for &value in chunk {
            all_pass &= passes(value);
        }
        if !all_pass {
            break;
        }
        skipped += CHUNK;
    });
    skipped + values[skipped..].iter().take_while(|&&value| passes(value)).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holes_cut_only_their_own_sequence() {
        let spans = vec![(0, 0..10), (1, 0..10), (1, 20..30), (1, 40..50), (2, 0..10)];
        let holes = [(1, 2..4), (1, 8..45), (2, 0..10)];
        assert_eq!(without(spans, &holes), [(0, 0..10), (1, 0..2), (1, 4..8), (1, 45..50)]);
    }
}
