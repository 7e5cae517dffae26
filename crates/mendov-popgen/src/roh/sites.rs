//! What each site says for a run, and the calls of a group along a chromosome.

use mendov_io::{Error, Result, excerpt};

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

/// What the model needs of a site's allele frequencies. Each group holds these for every site, so they
/// are kept small, in whole numbers of which [`WHOLE`] make one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Frequencies {
    /// That of all ALT alleles together.
    alternate: u16,
    /// The chance that two copies of ALT are of the same allele.
    alike: u16,
}

const WHOLE: f64 = u16::MAX as f64;

impl Frequencies {
    /// Of a site that hardly varies.
    pub const UNUSED: Self = Self { alternate: 0, alike: 0 };

    /// From the frequency of each ALT allele.
    #[inline]
    pub fn new(alternates: &[f64], min_maf: f64) -> Self {
        let alternate = alternates.iter().sum::<f64>().min(1.0);
        let minor = 1.0 - alternates.iter().copied().fold(1.0 - alternate, f64::max);
        if minor <= 0.0 || minor < min_maf - 1e-9 {
            return Self::UNUSED;
        }
        let hom_alt: f64 = alternates.iter().map(|frequency| frequency * frequency).sum();
        let rounded = |share: f64| (share * WHOLE + 0.5) as u16;
        Self {
            alternate: rounded(alternate).clamp(1, u16::MAX - 1),
            alike: rounded(hom_alt / alternate.powi(2)),
        }
    }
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
    /// From each site's position and frequencies.
    pub fn all(sites: impl Iterator<Item = (u64, Frequencies)>, error_rate: f64) -> Vec<Self> {
        // Counted frequencies take few values, so the last marker of about each is remembered.
        const NEAR: usize = 64;
        let mut known: Vec<Option<(Frequencies, Self)>> = vec![None; usize::from(u16::MAX) / NEAR + 1];
        let marker = |(position, frequencies): (u64, Frequencies)| {
            let last = &mut known[usize::from(frequencies.alternate) / NEAR];
            last.take_if(|(known, _)| *known != frequencies);
            let (_, marker) = last.get_or_insert_with(|| (frequencies, Self::new(frequencies, error_rate)));
            Self { position, ..*marker }
        };
        sites.map(marker).collect()
    }

    fn new(frequencies: Frequencies, error_rate: f64) -> Self {
        let alternate = f64::from(frequencies.alternate) / WHOLE;
        let hom_alt = alternate * alternate * f64::from(frequencies.alike) / WHOLE;
        let reference = 1.0 - alternate;
        let hom_ref = reference * reference;
        // A wrong call is either of the other two.
        let called = |truly: f64| truly * (1.0 - error_rate) + (1.0 - truly) * error_rate / 2.0;
        let ratio = |inside: f64, outside: f64| (called(inside) / called(outside)).ln() as f32;
        let mut evidence = [0.0; 4];
        evidence[HOM_REF] = ratio(reference, hom_ref);
        evidence[HOM_ALT] = ratio(alternate, hom_alt);
        evidence[HET] = ratio(0.0, (1.0 - hom_ref - hom_alt).max(0.0));
        let expected = reference as f32 * evidence[HOM_REF] + alternate as f32 * evidence[HOM_ALT];
        Self { position: 0, evidence, expected, alternate: alternate as f32 }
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
    frequencies.clear();
    frequencies.extend((1..counts.alleles()).map(copies));
    let (reference, alternate) = (copies(0), frequencies.iter().sum::<f64>());
    let all = (reference + alternate).max(1.0);
    let scale = if reference == 0.0 { (all - 1.0) / all } else { 1.0 } / all;
    frequencies.iter_mut().for_each(|frequency| *frequency *= scale);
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

/// The sites of one group on one chromosome.
pub(super) struct Sites {
    pub people: usize,
    pub markers: Vec<Marker>,
    /// For each panel of people, their calls at each marker.
    pub panels: Vec<Vec<PanelCalls>>,
}

impl Sites {
    /// Only the last panel may have fewer than [`PANEL`].
    pub fn people_in(&self, panel: usize) -> usize {
        PANEL.min(self.people - panel * PANEL)
    }
}

/// The code of one person's call.
#[inline]
pub(super) fn code(calls: &PanelCalls, person: usize) -> usize {
    usize::from(calls[person / 8] >> (person % 8 * 2) & 3)
}
