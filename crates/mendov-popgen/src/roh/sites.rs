//! What each site says for a run, and the calls of a group along a chromosome.

use std::ops::Range;

use mendov_io::{Error, Result, excerpt};

use super::Options;
use crate::hwe::Counts;

/// PLINK's codes for calls, which index a site's evidence.
pub(super) const HOM_ALT: usize = 0;
pub(super) const MISSING: usize = 1;
pub(super) const HET: usize = 2;
pub(super) const HOM_REF: usize = 3;

/// The people whose calls are worked on at once.
pub(super) const PANEL: usize = 64;

/// Their calls at one site, eight to a word.
pub(super) type PanelCalls = [u16; PANEL / 8];

/// The bytes that hold the calls of so many people at a site.
pub(super) fn row_bytes(people: usize) -> usize {
    people.div_ceil(PANEL) * size_of::<PanelCalls>()
}

/// A site that varies in a group.
#[derive(Clone, Copy, Debug)]
pub(super) struct Marker {
    /// Counted from 0.
    pub position: u64,
    /// For each code of a call, the log of its probability inside a run over that outside.
    pub evidence: [f32; 4],
    /// The mean evidence of the calls inside a run, were there no errors.
    pub expected: f32,
    /// The frequency of all ALT alleles together.
    alternate: f32,
}

impl Marker {
    /// From the frequencies of the ALT alleles. None if the site hardly varies.
    pub fn new(position: u64, alternates: &[f64], options: &Options) -> Option<Self> {
        let alternate = alternates.iter().sum::<f64>().min(1.0);
        let reference = 1.0 - alternate;
        let minor = 1.0 - alternates.iter().copied().fold(reference, f64::max);
        if minor <= 0.0 || minor < options.min_maf - 1e-9 {
            return None;
        }
        let hom_alt: f64 = alternates.iter().map(|frequency| frequency * frequency).sum();
        let hom_ref = reference * reference;
        // A wrong call is either of the other two.
        let called =
            |truly: f64| truly * (1.0 - options.error_rate) + (1.0 - truly) * options.error_rate / 2.0;
        let ratio = |inside: f64, outside: f64| (called(inside) / called(outside)).ln() as f32;
        let mut evidence = [0.0; 4];
        evidence[HOM_REF] = ratio(reference, hom_ref);
        evidence[HOM_ALT] = ratio(alternate, hom_alt);
        evidence[HET] = ratio(0.0, (1.0 - hom_ref - hom_alt).max(0.0));
        let expected = reference as f32 * evidence[HOM_REF] + alternate as f32 * evidence[HOM_ALT];
        Some(Self { position, evidence, expected, alternate: alternate as f32 })
    }

    /// With only a `share` of its evidence. Heterozygous calls keep that share to the power of 3/4, so
    /// that a lone one weighs more against a run. With a power near zero, ten times the expected errors
    /// would hide every run in dense sites.
    pub fn discounted(&self, share: f32) -> Self {
        let mut evidence = self.evidence.map(|evidence| evidence * share);
        evidence[HET] = self.evidence[HET] * (share * share.sqrt()).sqrt();
        Self { evidence, expected: self.expected * share, ..*self }
    }

    /// The code of the call whose dosage is nearest to the mean.
    #[inline]
    pub fn likeliest_code(&self) -> usize {
        match self.alternate {
            ..0.25 => HOM_REF,
            0.25..=0.75 => HET,
            _ => HOM_ALT,
        }
    }
}

/// The frequency of each ALT allele in a group. Where all have ALT, one copy counts as REF: the site was
/// listed because it varies. That is all the evidence there is in the file of a single person.
pub(super) fn counted_frequencies(counts: &Counts, frequencies: &mut Vec<f64>) {
    let copies = |allele: usize| (counts.diploid_copies(allele) + counts.haploid()[allele]) as f64;
    let all: f64 = (0..counts.alleles()).map(copies).sum();
    let scale = if copies(0) == 0.0 { (all - 1.0).max(0.0) / all.max(1.0) } else { 1.0 } / all.max(1.0);
    frequencies.clear();
    frequencies.extend((1..counts.alleles()).map(|allele| copies(allele) * scale));
}

/// Reads the value of an INFO field, and says whether it has a frequency for each of the `alternates`.
pub(super) fn stated_frequencies(
    value: &[u8],
    alternates: usize,
    frequencies: &mut Vec<f64>,
) -> Result<bool> {
    frequencies.clear();
    let (text, mut has_number) = (String::from_utf8_lossy(value), false);
    for item in text.split(',') {
        if matches!(item, "" | "." | "nan" | "NaN" | "NA") {
            frequencies.push(0.0);
            continue;
        }
        let frequency = item.parse().ok().filter(|frequency| (0.0..=1.0).contains(frequency));
        frequencies.push(frequency.ok_or_else(|| {
            Error::new(format_args!(
                "`frequency_field` holds '{}', which is no frequency from 0 to 1; name a field such as AF",
                excerpt(value)
            ))
        })?);
        has_number = true;
    }
    Ok(has_number && frequencies.len() == alternates)
}

/// A few sites of one group, as a thread has read them.
#[derive(Clone, Default)]
pub(super) struct Rows {
    pub markers: Vec<Marker>,
    /// Site by site, [`row_bytes`] each.
    pub calls: Vec<u8>,
}

/// The sites of one group on one chromosome.
pub(super) struct Sites {
    pub people: usize,
    pub markers: Vec<Marker>,
    /// For each panel of people, their calls at each marker.
    pub panels: Vec<Vec<PanelCalls>>,
}

impl Sites {
    pub fn new(people: usize) -> Self {
        Self { people, markers: Vec::new(), panels: vec![Vec::new(); people.div_ceil(PANEL)] }
    }

    /// Only the last panel may have fewer than [`PANEL`].
    pub fn people_in(&self, panel: usize) -> usize {
        PANEL.min(self.people - panel * PANEL)
    }

    /// From the first marker to the last. None if there is none.
    pub fn bases(&self) -> Option<Range<u64>> {
        Some(self.markers.first()?.position..self.markers.last()?.position + 1)
    }

    pub fn append(&mut self, rows: &Rows) {
        self.markers.extend_from_slice(&rows.markers);
        let (all, panels) = (rows.calls.as_chunks::<{ size_of::<PanelCalls>() }>().0, self.panels.len());
        let words = |bytes: &[u8; 16]| {
            std::array::from_fn(|word| u16::from_le_bytes([bytes[2 * word], bytes[2 * word + 1]]))
        };
        for (panel, calls) in self.panels.iter_mut().enumerate() {
            calls.extend(all.chunks_exact(panels).map(|row| words(&row[panel])));
        }
    }
}

/// The code of one person's call.
#[inline]
pub(super) fn code(calls: &PanelCalls, person: usize) -> usize {
    usize::from(calls[person / 8] >> (person % 8 * 2) & 3)
}
