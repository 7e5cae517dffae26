//! Shores and shelves.

use std::ops::Range;

use mendov_seq::annotation::merged;

/// The width of a shore, and of the shelf beyond it.
const WIDTH: usize = 2000;

/// The shores and shelves of one record, in order. Each base is classed by its nearest island.
pub(super) fn flanks(islands: Vec<Range<usize>>, length: Option<usize>) -> Vec<(Range<usize>, &'static str)> {
    let (islands, end) = (merged(islands), length.unwrap_or(usize::MAX));
    let widened = |by: usize| {
        let widen =
            |island: &Range<usize>| island.start.saturating_sub(by)..island.end.saturating_add(by).min(end);
        merged(islands.iter().map(widen).collect())
    };
    let (with_shores, with_shelves) = (widened(WIDTH), widened(2 * WIDTH));
    let shores = without(&with_shores, &islands).map(|range| (range, "shore"));
    let shelves = without(&with_shelves, &with_shores).map(|range| (range, "shelf"));
    let mut all: Vec<_> = shores.chain(shelves).collect();
    all.sort_by_key(|(range, _)| range.start);
    all
}

/// The bases of `outer` that `inner` lacks. Each inner range lies within an outer one, so the borders of
/// both, in order, start and end those bases by turns.
fn without(outer: &[Range<usize>], inner: &[Range<usize>]) -> impl Iterator<Item = Range<usize>> + use<> {
    let mut borders: Vec<usize> =
        outer.iter().chain(inner).flat_map(|range| [range.start, range.end]).collect();
    borders.sort_unstable();
    let ranges = (0..borders.len() / 2).map(move |index| borders[2 * index]..borders[2 * index + 1]);
    ranges.filter(|range| !range.is_empty())
}
