//! What tells a working island from a look-alike. Every feature is the same on both strands.

use std::ops::Range;
use std::sync::LazyLock;

use mendov_seq::dna::{A, C, G, T};
use mendov_seq::{Alphabet, PackedDna};

use crate::composition::cpg_positions;
use crate::{Composition, Dinucleotides};

/// Words of eight bases, as 16 bits.
const WORD: usize = 8;
const WORDS: usize = 1 << (2 * WORD);

/// A word counts as repeated if it came within this many bases, so long islands are not penalised.
const REPEAT_REACH: usize = 2000;
/// The window in which the densest CpG are counted.
const PEAK: usize = 200;
/// The bases on either side whose CpG ratio counts, and those whose GC share does.
const NEAR_FLANK: usize = 300;
const FAR_FLANK: usize = 1500;
/// Added to every flank, so that a candidate at a record's ends gets the usual values.
const USUAL_FLANK: Composition = Composition { known: 44, c: 11, g: 11, cpg: 1 };

/// The consensus of the AluY family. Young copies have not yet lost their CpG.
const ALU: &str = "GGCCGGGCGCGGTGGCTCACGCCTGTAATCCCAGCACTTTGGGAGGCCGAGGCGGGCGGATCACGAGGTCAGGAGATCGAGACCATCCTGGCTA\
                   ACACGGTGAAACCCCGTCTCTACTAAAAATACAAAAAATTAGCCGGGCGTGGTGGCGGGCGCCTGTAGTCCCAGCTACTCGGGAGGCTGAGGCA\
                   GGAGAATGGCGTGAACCCGGGAGGCGGAGCTTGCAGTGAGCCGAGATCGCGCCACTGCACTCCAGCCTGGGCGACAGAGCGAGACTCCGTCTC";

/// Binding sites that are common in promoters with islands.
const PROMOTER_SITES: [&str; 9] = [
    "GGGCGGGG GGGCGGAG",                                                       // SP1
    "ACCAATCA ACCAATCG ACCAATGA ACCAATGG GCCAATCA GCCAATCG GCCAATGA GCCAATGG", // NF-Y
    "GCGCATGC GCGCCTGC GCGCGTGC",                                              // NRF1
    "CCGGAAGT ACGGAAGT CCGGAAGC",                                              // ETS
    "AAGATGGC AACATGGC",                                                       // YY1
    "ACTACAAC ACTACAAT ACTACATC ACTACATT",                                     // ZNF143
    "TGACGTCA TGACGCCA",                                                       // CREB
    "GTCACGTG",                                                                // USF
    "CTCGCGAG",                                                                // ZBTB33
];

/// The bits of [`WORD_KINDS`].
const IN_ALU: u8 = 1;
const IN_PROMOTERS: u8 = 2;

static WORD_KINDS: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let (dna, mut kinds) = (Alphabet::dna(), vec![0; WORDS]);
    let sites = PROMOTER_SITES.iter().flat_map(|sites| sites.split(' ')).map(|site| (site, IN_PROMOTERS));
    for (letters, kind) in sites.chain([(ALU, IN_ALU)]) {
        let forward: Vec<u8> =
            letters.bytes().filter_map(|letter| dna.code([letter])).map(|code| code as u8).collect();
        let reverse: Vec<u8> = forward.iter().rev().map(|code| 3 - code).collect();
        [forward, reverse].iter().for_each(|strand| for_each_word(strand, |_, word| kinds[word] |= kind));
    }
    kinds
});

#[inline]
fn for_each_word(codes: &[u8], mut visit: impl FnMut(usize, usize)) {
    let (mut word, mut length) = (0_u16, 0);
    for (position, &code) in codes.iter().enumerate() {
        (word, length) = (word << 2 | u16::from(code & 3), if code < 4 { length + 1 } else { 0 });
        if length >= WORD {
            visit(position, word.into());
        }
    }
}

/// What the confidence is computed from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Features {
    /// The logarithm of CpA and TpG, observed over expected. Methylated CpG decays to them.
    pub log_decay: f64,
    /// The share of 8-mers that repeat an earlier one.
    pub repeated: f64,
    /// The share of 8-mers that occur in Alu.
    pub alu: f64,
    /// `ln(1 + CpG count)` in the densest 200 bases.
    pub log_peak: f64,
    /// How much the bases depend on their place in a codon, as χ² for each base. Exons are often
    /// rich in CpG, and methylated.
    pub periodicity: f64,
    /// `ln(1 + binding sites that are common in promoters)`.
    pub log_sites: f64,
    /// The logarithm of CpG observed over expected in the 300 bases on either side.
    pub log_flank_cpg: f64,
    /// The GC share of the 1,500 bases on either side.
    pub flank_gc: f64,
}

/// Where each word was last seen, in a count of positions that runs on from one call to the next.
pub(crate) struct WordMemory {
    last_seen: Vec<u32>,
    clock: u32,
}

#[derive(Default)]
struct WordCounts {
    all: usize,
    repeated: usize,
    alu: usize,
    sites: usize,
}

impl WordMemory {
    pub fn new() -> Self {
        Self { last_seen: vec![0; WORDS], clock: 0 }
    }

    fn count(&mut self, codes: &[u8]) -> WordCounts {
        if self.clock as usize + codes.len() >= u32::MAX as usize / 2 {
            *self = Self::new();
        }
        let start = self.clock as usize + REPEAT_REACH + 1;
        let (kinds, last_seen) = (&WORD_KINDS[..WORDS], &mut self.last_seen[..WORDS]);
        let mut counts = WordCounts::default();
        for_each_word(codes, |position, word| {
            let now = (start + position) as u32;
            let since = now.wrapping_sub(std::mem::replace(&mut last_seen[word], now));
            counts.repeated += usize::from(since as usize <= REPEAT_REACH);
            counts.alu += usize::from(kinds[word] & IN_ALU != 0);
            counts.sites += usize::from(kinds[word] & IN_PROMOTERS != 0);
            counts.all += 1;
        });
        self.clock = (start + codes.len()) as u32;
        counts
    }
}

impl Features {
    /// How many there are, with the intercept.
    pub const TERMS: usize = 9;

    /// `codes` and `pairs` are those of `bases`.
    pub(crate) fn of(
        dna: &PackedDna,
        bases: Range<usize>,
        codes: &[u8],
        pairs: &Dinucleotides,
        memory: &mut WordMemory,
    ) -> Self {
        let count = |x: u8, y: u8| pairs.0[x as usize][y as usize] as f64 + 0.5;
        let (first, second) =
            (|x| (0..4).map(|y| count(x, y)).sum::<f64>(), |y| (0..4).map(|x| count(x, y)).sum::<f64>());
        let ratio = |x, y| count(x, y) * (0..4).map(first).sum::<f64>() / (first(x) * second(y));
        let words = memory.count(codes);
        let share = |part: usize| part as f64 / words.all.max(1) as f64;
        Self {
            log_decay: ((ratio(C, A) + ratio(T, G)) / 2.0).ln(),
            repeated: share(words.repeated),
            alu: share(words.alu),
            log_peak: (densest_cpg(dna, bases.clone()) as f64).ln_1p(),
            periodicity: periodicity(codes),
            log_sites: (words.sites as f64).ln_1p(),
            log_flank_cpg: flanks(dna, &bases, NEAR_FLANK).cpg_ratio().ln(),
            flank_gc: flanks(dna, &bases, FAR_FLANK).gc_share(),
        }
    }

    pub(crate) fn terms(&self) -> [f64; Self::TERMS] {
        let Self { log_decay, repeated, alu, log_peak, periodicity, log_sites, log_flank_cpg, flank_gc } =
            *self;
        [1.0, log_decay, repeated, alu, log_peak, periodicity, log_sites, log_flank_cpg, flank_gc]
    }
}

/// The most CpG in [`PEAK`] bases.
fn densest_cpg(dna: &PackedDna, bases: Range<usize>) -> usize {
    let positions: Vec<usize> = cpg_positions(dna, bases).collect();
    let mut most = 0;
    for (last, position) in positions.iter().enumerate() {
        // A window can beat the best so far by one CpG at most.
        most += usize::from(position - positions[last - most] < PEAK);
    }
    most
}

fn periodicity(codes: &[u8]) -> f64 {
    let mut counts = [[0_u32; 16]; 3];
    for codon in codes.chunks(3) {
        counts.iter_mut().zip(codon).for_each(|(counts, &code)| counts[usize::from(code & 15)] += 1);
    }
    let count = |place: usize, base: usize| f64::from(counts[place][base]) + 0.5;
    let of_place = |place| (0..4).map(|base| count(place, base)).sum::<f64>();
    let total: f64 = (0..3).map(of_place).sum();
    let departure = |cell: usize| {
        let (place, base) = (cell / 4, cell % 4);
        let expected = of_place(place) * (0..3).map(|place| count(place, base)).sum::<f64>() / total;
        (count(place, base) - expected).powi(2) / expected
    };
    (0..12).map(departure).sum::<f64>() / total
}

fn flanks(dna: &PackedDna, bases: &Range<usize>, width: usize) -> Composition {
    let sides = [bases.start.saturating_sub(width)..bases.start, bases.end..dna.len().min(bases.end + width)];
    sides.into_iter().map(|side| Composition::of(dna, side)).chain([USUAL_FLANK]).sum()
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;

    fn features(codes: &[u8], bases: Range<usize>) -> Features {
        let (dna, own) = (PackedDna::from_codes(codes), &codes[bases.clone()]);
        Features::of(&dna, bases, own, &Dinucleotides::of(own), &mut WordMemory::new())
    }

    #[test]
    fn both_strands_have_the_same_features_and_the_peak_is_that_of_every_window() {
        let rng = &mut mendov_prob::random::stream(1, 0);
        for length in [700, 701, 702, 3000] {
            let codes: Vec<u8> = (0..length).map(|_| [A, C, C, G, G, T][rng.random_range(0..6)]).collect();
            let reverse: Vec<u8> = codes.iter().rev().map(|code| 3 - code).collect();
            let (own, mirrored) = (features(&codes, 100..length - 30), features(&reverse, 30..length - 100));
            assert!(own.terms().iter().zip(mirrored.terms()).all(|(a, b)| (a - b).abs() < 1e-12));
            let cpg = |window: &[u8]| window.windows(2).filter(|pair| *pair == [C, G]).count();
            let densest = codes[100..length - 30].windows(PEAK + 1).map(cpg).max().unwrap();
            assert_eq!(own.log_peak, (densest as f64).ln_1p());
        }
    }

    #[test]
    fn codons_are_periodic_and_pairs_are_not() {
        assert!(periodicity(&[G, C, A].repeat(200)) > 1.9 && periodicity(&[C, G].repeat(300)) < 1e-9);
    }
}
