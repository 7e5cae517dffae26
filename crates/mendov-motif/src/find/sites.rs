//! The last step for a motif: its sites in all sequences, and their erasure.

use std::ops::Range;

use super::occupancy::Layout;
use super::windows::{Group, Windows, rows};
use super::{Model, Occupancy, Setting, em};
use crate::text::Text;
use crate::{Motif, Strand};

/// Below this many, each site has a marked effect on the matrix.
const FEW: usize = 100;

/// An occurrence of a discovered motif.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Site {
    /// The index of its sequence.
    pub sequence: usize,
    /// Its leftmost position, counted from 0, on either strand.
    pub start: usize,
    /// The strand that reads like the motif.
    pub strand: Strand,
    /// Its log-odds against the background.
    pub score_bits: f64,
}

pub(super) struct Placed {
    model: Model,
    pub windows: Windows,
    /// The windows that are sites.
    pub sites: Vec<usize>,
}

/// Moves `model` to the nearest mode on all of `text`, and takes the likeliest sites.
pub(super) fn place(setting: &Setting<'_>, text: &Text, model: &Model) -> Placed {
    let windows = Windows::new(setting, text, model);
    let occupancy = setting.search.occupancy;
    let choose = |model: &Model, factor: f64| -> Vec<usize> {
        windows.groups.iter().flat_map(best_of(setting, &windows, model, occupancy, factor)).collect()
    };
    let fitted = em::fit(setting, &windows, model, if windows.groups.len() < FEW { 20 } else { 2 });
    let mut sites = choose(&fitted, 1.0);
    if occupancy != Occupancy::One && sites.len() < FEW {
        sites = predicted(setting, &windows, &sites);
    }
    if sites.len() >= 2 {
        return Placed { model: fitted, windows, sites };
    }
    // In random sequence the mode has no sites. The best that chance offers is shown, with its E-value.
    let sites = (0..20).map(|doublings| choose(model, 2_f64.powi(doublings))).find(|sites| sites.len() >= 2);
    Placed { model: model.clone(), sites: sites.unwrap_or_default(), windows }
}

/// The sites that the others predict. At the mode, a chance match holds its place by its own counts.
fn predicted(setting: &Setting<'_>, windows: &Windows, sites: &[usize]) -> Vec<usize> {
    let (occupancy, letters, width) =
        (setting.search.occupancy, setting.search.residues.count(), windows.width);
    let rate = occupancy.rate(sites.len() as f64 - 1.0, windows.capacity - 1.0, width);
    let is_predicted = |&site: &usize| {
        let others: Vec<usize> = sites.iter().copied().filter(|&other| other != site).collect();
        let counts = windows.count(setting, &windows.indicators(&others));
        let (table, mut odds) = (rows(&setting.prior.estimate(&counts), letters), Vec::new());
        windows.weigh(
            site..site + 1,
            &table,
            occupancy.prior(rate, width) * windows.group_of(site).share,
            &mut odds,
        );
        odds[0] > 1.0
    };
    sites.iter().copied().filter(is_predicted).collect()
}

/// Chooses a sequence's sites as `occupancy` would, with the search's own odds times `factor`.
fn best_of<'a>(
    setting: &Setting<'_>,
    windows: &'a Windows,
    model: &Model,
    occupancy: Occupancy,
    factor: f64,
) -> impl FnMut(&Group) -> Vec<usize> + use<'a> {
    let (table, mut odds) = (rows(&model.frequencies, setting.search.residues.count()), Vec::new());
    let prior = factor * setting.search.occupancy.prior(model.rate, model.width);
    move |group| {
        windows.weigh(group.windows.clone(), &table, prior * group.share, &mut odds);
        let layout = Layout { places: &windows.places[group.windows.clone()], width: windows.width };
        occupancy.best(layout, &odds).into_iter().map(|site| group.windows.start + site).collect()
    }
}

impl Placed {
    /// The motif, turned so that most of its sites are on the forward strand; None without two sites.
    pub fn describe(&self, setting: &Setting<'_>, text: &Text) -> Option<(Motif, Vec<Site>)> {
        let Self { model, windows, sites } = self;
        let (table, mut ratio) = (rows(&model.frequencies, text.residues.count()), Vec::new());
        let site = |&window: &usize| {
            let sequence = windows.group_of(window).sequence;
            let place = windows.places[window];
            windows.weigh(window..window + 1, &table, 1.0, &mut ratio);
            let strand = if setting.search.palindrome { Strand::Forward } else { place.strand };
            Site {
                sequence,
                start: place.at as usize - text.range(sequence).start,
                strand,
                score_bits: ratio[0].log2(),
            }
        };
        let mut found: Vec<Site> = sites.iter().map(site).collect();
        let counts = windows.count(setting, &windows.indicators(sites));
        let mut motif = Motif::from_counts("", text.residues, counts).ok().filter(|_| sites.len() >= 2)?;
        if 2 * found.iter().filter(|site| site.strand == Strand::Reverse).count() > found.len() {
            found.iter_mut().for_each(|site| site.strand = site.strand.opposite());
            motif = motif.reverse_complement();
        }
        Some((motif, found))
    }

    /// The letters of the sites, in the text that they were placed in.
    pub fn covered(&self) -> impl Iterator<Item = Range<usize>> {
        self.sites.iter().map(|&site| self.windows.range(site))
    }

    /// Erases what would be sites from any text, and each further match that would be one if it stood
    /// alone at even odds. Otherwise a sequence's second site would bring the motif back.
    pub fn erase(&self, setting: &Setting<'_>, text: &mut Text) {
        let (model, occupancy) = (&self.model, setting.search.occupancy);
        let windows = Windows::new(setting, text, model);
        let even =
            if occupancy == Occupancy::Any { 1.0 } else { 1.0 / occupancy.prior(model.rate, model.width) };
        let own = windows.groups.iter().flat_map(best_of(setting, &windows, model, occupancy, 1.0));
        let further = windows.groups.iter().flat_map(best_of(setting, &windows, model, Occupancy::Any, even));
        text.erase(own.chain(further).map(|site| windows.range(site)));
    }
}
