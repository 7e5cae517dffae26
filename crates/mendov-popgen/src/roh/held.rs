//! The sites of a chromosome until it is complete.
//!
//! They take nearly all of the memory, so the groups share their positions and panels. Each group's own
//! [`Sites`] are made only when its turn comes.

use std::ops::Range;

use super::sites::{Frequencies, MISSING, Marker, PANEL, PanelCalls, Sites};

/// The bytes that hold the calls of so many people at a site.
pub(super) fn row_bytes(people: usize) -> usize {
    people.div_ceil(PANEL) * size_of::<PanelCalls>()
}

/// A few sites, as a thread has read them.
#[derive(Default)]
pub(super) struct Rows {
    /// Counted from 0.
    pub positions: Vec<u64>,
    /// Site by site, for each group.
    pub frequencies: Vec<Frequencies>,
    /// Site by site, [`row_bytes`] each, with the people in the order of their groups.
    pub calls: Vec<u8>,
}

/// The sites that vary in some group.
pub(super) struct HeldSites {
    positions: Vec<u64>,
    /// For each group, those at each site.
    frequencies: Vec<Vec<Frequencies>>,
    /// For each panel of people, their calls at each site.
    panels: Vec<Vec<PanelCalls>>,
}

impl HeldSites {
    pub fn new(people: usize, groups: usize) -> Self {
        let (frequencies, panels) = (vec![Vec::new(); groups], vec![Vec::new(); people.div_ceil(PANEL)]);
        Self { positions: Vec::new(), frequencies, panels }
    }

    /// From the first site to the last. None if there is none.
    pub fn bases(&self) -> Option<Range<u64>> {
        Some(*self.positions.first()?..self.positions.last()? + 1)
    }

    pub fn append(&mut self, rows: &Rows) {
        self.positions.extend_from_slice(&rows.positions);
        let (groups, panels) = (self.frequencies.len(), self.panels.len());
        for (group, frequencies) in self.frequencies.iter_mut().enumerate() {
            frequencies.extend(rows.frequencies.chunks_exact(groups).map(|row| row[group]));
        }
        let all = rows.calls.as_chunks::<{ size_of::<PanelCalls>() }>().0;
        for (panel, calls) in self.panels.iter_mut().enumerate() {
            calls.extend(all.chunks_exact(panels).map(|row| words(u128::from_le_bytes(row[panel]))));
        }
    }

    /// The sites that vary in a group, which has these `people`. Groups must be taken in order, since
    /// what no later one needs is freed.
    pub fn take(&mut self, group: usize, people: Range<usize>, error_rate: f64) -> Sites {
        let frequencies = std::mem::take(&mut self.frequencies[group]);
        let used = || (0..frequencies.len()).filter(|&site| frequencies[site] != Frequencies::UNUSED);
        let markers = Marker::all(used().map(|site| (self.positions[site], frequencies[site])), error_rate);
        let is_whole = self.frequencies.len() == 1;
        let mut panels = Vec::new();
        for first in people.clone().step_by(PANEL) {
            let end = people.end.min(first + PANEL);
            panels.push(if is_whole {
                std::mem::take(&mut self.panels[first / PANEL])
            } else {
                used().map(|site| self.calls(site, first..end)).collect()
            });
            self.panels[first / PANEL..end / PANEL].fill(Vec::new());
        }
        Sites { people: people.len(), markers, panels }
    }

    /// The calls of up to a panel of `people`, and after them missing ones.
    fn calls(&self, site: usize, people: Range<usize>) -> PanelCalls {
        const ALL_MISSING: u128 = u128::MAX / 3 * MISSING as u128;
        let (panel, skipped) = (people.start / PANEL, people.start % PANEL);
        let mut all = codes(&self.panels[panel][site]) >> (2 * skipped);
        if skipped + people.len() > PANEL {
            all |= codes(&self.panels[panel + 1][site]) << (2 * (PANEL - skipped));
        }
        let present = u128::MAX >> (2 * (PANEL - people.len()));
        words(all & present | ALL_MISSING & !present)
    }
}

/// The calls of a panel as one number, with the first person's in the lowest bits.
#[inline(always)]
pub(super) fn codes(calls: &PanelCalls) -> u128 {
    calls.iter().rev().fold(0, |codes, &word| codes << 16 | u128::from(word))
}

fn words(codes: u128) -> PanelCalls {
    std::array::from_fn(|word| (codes >> (16 * word)) as u16)
}
