//! The site sampler of Lawrence et al. (1993).
//!
//! Each sequence in turn gives up its site. The other sites predict letter a in column j with
//!
//! ```text
//! q(j, a) = (c(j, a) + b(a)) / (n + B)
//! ```
//!
//! where c counts the n remaining sites and b are pseudocounts that sum to B. A new site is drawn in
//! proportion to Π q(j, letter j) over the window's probability under the background.

use std::ops::Range;

use mendov_prob::random::Stream;

use super::occupancy::Layout;
use super::windows::{Row, Windows, rows};
use super::{Model, Occupancy, Setting};

/// Where any number of sites is allowed, this many windows give up their sites together, so that one
/// long sequence is predicted from the rest of itself.
const WINDOWS_A_TURN: usize = 256;

/// The sites that are placed at present.
struct Counts {
    /// c + b, in `unit`s.
    cells: Vec<Row>,
    /// A power of two near one over the number of sites, which keeps a wide motif's products in range.
    unit: f64,
    sites: f64,
    is_palindrome: bool,
}

impl Counts {
    fn change(&mut self, letters: &[u8], by: f64) {
        let share = self.unit * if self.is_palindrome { by / 2.0 } else { by };
        self.cells.iter_mut().zip(letters).for_each(|(row, &code)| row[usize::from(code)] += share);
        if self.is_palindrome {
            self.cells
                .iter_mut()
                .rev()
                .zip(letters)
                .for_each(|(row, &code)| row[3 - usize::from(code)] += share);
        }
        self.sites += by;
    }
}

/// Draws sites from `model`, sweeps over the sequences, and returns for each window the share of the
/// later half of the sweeps in which it was a site.
pub(super) fn sample(
    setting: &Setting<'_>,
    windows: &Windows,
    model: &Model,
    sweeps: usize,
    rng: &mut Stream,
) -> Vec<f64> {
    let (occupancy, width, pseudocounts) =
        (setting.search.occupancy, windows.width, setting.prior.pseudocounts());
    let (first_guess, total) =
        (rows(&model.frequencies, pseudocounts.len()), pseudocounts.iter().sum::<f64>());
    let unit = 1.0 / ((model.rate * windows.capacity + total) as usize).next_power_of_two() as f64;
    let cells =
        rows(&pseudocounts.iter().map(|b| b * unit).collect::<Vec<_>>().repeat(width), pseudocounts.len());
    let mut counts = Counts { cells, unit, sites: 0.0, is_palindrome: setting.search.palindrome };
    let mut turns: Vec<(Range<usize>, f64, Vec<usize>)> = Vec::new();
    for group in &windows.groups {
        let Range { start, end } = group.windows;
        let step = if occupancy == Occupancy::Any { WINDOWS_A_TURN } else { (end - start).max(1) };
        turns.extend((start..end).step_by(step).map(|i| (i..end.min(i + step), group.share, Vec::new())));
    }
    let (mut shares, mut odds, kept) = (vec![0.0; windows.places.len()], Vec::new(), sweeps.div_ceil(2));
    for sweep in 0..=sweeps {
        mendov_runtime::check_interrupt();
        for (range, share, sites) in &mut turns {
            sites.drain(..).for_each(|site| counts.change(windows.letters(range.start + site), -1.0));
            let (table, factor) = if sweep == 0 {
                (&first_guess, occupancy.prior(model.rate, width))
            } else {
                let rate = occupancy.rate(counts.sites, windows.capacity - 1.0, width);
                (&counts.cells, occupancy.prior(rate, width))
            };
            // The table holds c + b, and n + B is the same for every column.
            let scale = if sweep == 0 { 1.0 } else { (unit * (counts.sites + total)).powi(-(width as i32)) };
            windows.weigh(range.clone(), table, factor * scale * *share, &mut odds);
            occupancy.draw(Layout { places: &windows.places[range.clone()], width }, &mut odds, rng, sites);
            for site in sites.iter().map(|site| range.start + site) {
                counts.change(windows.letters(site), 1.0);
                shares[site] += if sweep + kept > sweeps { 1.0 / kept as f64 } else { 0.0 };
            }
        }
    }
    shares
}
