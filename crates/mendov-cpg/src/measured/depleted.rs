//! Long stretches that have lost most of their methylation, as in many tumours.
//!
//! Site by site these look much like islands, so they are told by their length before the model runs.

use std::ops::Range;

use mendov_seq::methylation::Site;

/// A stretch is judged in windows of this many bases, and needs this many low ones in a row.
const WINDOW: u32 = 20_000;
const FEWEST_WINDOWS: usize = 2;
/// A window is low if its bases are less methylated than this.
const HIGHEST_LEVEL: f32 = 0.3;
/// A site speaks for the bases up to the next, but for no more than this. So an island, whose sites are
/// close, counts for little, and a window with nothing but islands, as in RRBS, is not judged.
const WIDEST_GAP: u32 = 1000;

/// The sites of each such stretch and of the window on either side, where it begins and ends.
pub(super) fn stretches(sites: &[Site]) -> Vec<Range<usize>> {
    let mut windows = Vec::new();
    let mut start = 0;
    while let Some(first) = sites.get(start) {
        let is_inside = |site: &Site| site.position - first.position < WINDOW;
        // Sites are at least two bases apart.
        let reach = &sites[start..sites.len().min(start + WINDOW as usize / 2)];
        let end = start + reach.partition_point(is_inside);
        windows.push(Window { sites: start..end, is_low: is_low(&sites[start..end]) });
        start = end;
    }
    let (mut found, mut next) = (Vec::new(), 0_usize);
    for run in windows.chunk_by(|a, b| a.is_low == b.is_low) {
        let before = &windows[next.saturating_sub(1)];
        next += run.len();
        if run[0].is_low && run.len() >= FEWEST_WINDOWS {
            found.push(before.sites.start..windows[next.min(windows.len() - 1)].sites.end);
        }
    }
    mendov_seq::annotation::merged(found)
}

struct Window {
    sites: Range<usize>,
    is_low: bool,
}

fn is_low(sites: &[Site]) -> bool {
    let (mut bases, mut methylated) = (0, 0.0);
    for (site, next) in sites.iter().zip(&sites[1..]) {
        let gap = (next.position - site.position).min(WIDEST_GAP);
        bases += gap;
        methylated += gap as f32 * f32::from(site.methylated) / f32::from(site.reads);
    }
    bases >= WINDOW / 2 && methylated < HIGHEST_LEVEL * bases as f32
}
