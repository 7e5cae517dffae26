//! Long stretches that have lost most of their methylation, as in many tumours.
//!
//! Site by site these look much like islands, so they are told by their length before the model runs.

use std::ops::Range;

use mendov_seq::methylation::Site;

/// The levels of methylation that a depleted window may be given.
pub(super) const LEVELS: [f64; 6] = [0.03, 0.05, 0.08, 0.12, 0.18, 0.27];

/// A stretch is judged in windows of this many bases, and needs this many low ones in a row.
const WINDOW: u32 = 20_000;
const FEWEST_WINDOWS: usize = 2;
/// A window is low if its bases are less methylated than this.
const LOW: f64 = 0.3;
/// Sites are pooled in small groups, each of which speaks for the bases that it spans, up to a limit. So an
/// island, whose sites are close, counts for little, and a window of nothing but islands, as in RRBS, is not judged.
const GROUP: usize = 8;
const WIDEST_GROUP: u32 = 4000;
/// A group above this level is ordinary methylated DNA, and has no part in the level of a domain.
const METHYLATED: f64 = 0.55;
/// A methylated base weighs as much as this many low ones, so that a stretch does not take in the next island.
const METHYLATED_WEIGHT: f64 = 5.0;
/// A stretch that is not this much more methylated than islands is made of wide islands…
const LEAST_EXCESS: f64 = 0.03;
/// …unless it has this many bases, of which less than this share is methylated. The widest islands known have 70 kb.
const WIDER_THAN_ISLANDS: u32 = 90_000;
const NEXT_TO_NONE: f64 = 0.03;
/// A window gets the highest of the levels that is less than this many times its own.
const ROUNDING_UP: f64 = 1.25;

/// Consecutive sites in a depleted domain.
#[derive(Clone)]
pub(super) struct Depleted {
    pub sites: Range<usize>,
    /// An index into [`LEVELS`].
    pub step: usize,
}

/// Whether the sites have any long, low stretch.
pub(super) fn has_any(sites: &[Site]) -> bool {
    low_runs(&windows(sites)).next().is_some()
}

/// The windows of depleted domains, and those on either side, where they begin and end. They are in order.
pub(super) fn find(sites: &[Site], island_level: f64) -> Vec<Depleted> {
    let (windows, mut found) = (windows(sites), Vec::<Depleted>::new());
    for run in low_runs(&windows) {
        let with_ends = run.start.saturating_sub(1)..(run.end + 1).min(windows.len());
        let stretch = &sites[windows[with_ends.start].sites.start..windows[with_ends.end - 1].sites.end];
        if !is_domain(without_methylated_ends(stretch), island_level) {
            continue;
        }
        for index in with_ends {
            let (sites, nearest) = (windows[index].sites.clone(), index.clamp(run.start, run.end - 1));
            if found.last().is_none_or(|last| last.sites != sites) {
                let level = ROUNDING_UP * windows[nearest].low.level();
                found.push(Depleted { sites, step: LEVELS[1..].partition_point(|&step| step < level) });
            }
        }
    }
    found
}

fn low_runs(windows: &[Window]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    windows.chunk_by(|a, b| a.is_low() == b.is_low()).filter_map(move |run| {
        end += run.len();
        (run[0].is_low() && run.len() >= FEWEST_WINDOWS).then_some(end - run.len()..end)
    })
}

/// A stretch begins and ends within windows. It is the part in which low bases outweigh methylated ones the most.
fn without_methylated_ends(sites: &[Site]) -> &[Site] {
    let (mut best, mut best_sum) = (0..sites.len(), 0.0);
    let (mut start, mut end, mut sum) = (0, 0, 0.0);
    for group in sites.chunks(GROUP) {
        if sum <= 0.0 {
            (start, sum) = (end, 0.0);
        }
        end += group.len();
        sum += bases_of(group) * if level_of(group) < METHYLATED { 1.0 } else { -METHYLATED_WEIGHT };
        if sum > best_sum {
            (best, best_sum) = (start..end, sum);
        }
    }
    &sites[best]
}

fn is_domain(sites: &[Site], island_level: f64) -> bool {
    let Window { all, low, .. } = Window::of(sites, 0..sites.len());
    let methylated_share = 1.0 - low.count / all.count;
    let is_too_wide = span_of(sites) >= WIDER_THAN_ISLANDS && methylated_share < NEXT_TO_NONE;
    // Between wide islands lie groups that are half methylated, and these raise the level.
    is_too_wide || low.level() >= island_level + LEAST_EXCESS + methylated_share / 2.0
}

fn level_of(sites: &[Site]) -> f64 {
    let methylated: u32 = sites.iter().map(|site| u32::from(site.methylated)).sum();
    let reads: u32 = sites.iter().map(|site| u32::from(site.reads)).sum();
    f64::from(methylated) / f64::from(reads)
}

fn bases_of(group: &[Site]) -> f64 {
    span_of(group).min(WIDEST_GROUP).into()
}

fn span_of(sites: &[Site]) -> u32 {
    sites[sites.len() - 1].position - sites[0].position
}

#[derive(Clone, Copy, Default)]
struct Bases {
    count: f64,
    methylated: f64,
}

impl Bases {
    fn add(&mut self, count: f64, level: f64) {
        self.count += count;
        self.methylated += count * level;
    }

    fn level(self) -> f64 {
        self.methylated / self.count.max(1.0)
    }
}

struct Window {
    sites: Range<usize>,
    all: Bases,
    /// Those outside ordinary methylated DNA.
    low: Bases,
}

impl Window {
    fn of(chromosome: &[Site], sites: Range<usize>) -> Self {
        let (mut all, mut low) = (Bases::default(), Bases::default());
        for group in chromosome[sites.clone()].chunks(GROUP) {
            let (span, level) = (bases_of(group), level_of(group));
            all.add(span, level);
            if level < METHYLATED {
                low.add(span, level);
            }
        }
        Self { sites, all, low }
    }

    fn is_low(&self) -> bool {
        self.all.count >= f64::from(WINDOW / 2) && self.all.level() < LOW
    }
}

fn windows(sites: &[Site]) -> Vec<Window> {
    let (mut windows, mut start) = (Vec::new(), 0);
    while let Some(first) = sites.get(start) {
        let end =
            start + sites[start..].iter().take_while(|site| site.position - first.position < WINDOW).count();
        windows.push(Window::of(sites, start..end));
        start = end;
    }
    windows
}
