//! Finding sites on both strands, and the fragments between their cuts.

use mendov_runtime::{Isa, dispatch};
use mendov_seq::{Alphabet, Strand};

use crate::enzyme::bases;
use crate::{Enzyme, Shape};

/// Positions compared at a time; their bytes stay in the nearest cache.
const BLOCK: usize = 4096;

/// One place where an enzyme cuts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    /// How many bases of the top strand lie before the cut.
    pub cut: usize,
    /// The index of the enzyme.
    pub enzyme: usize,
    /// Where the recognised letters start, counted from 0.
    pub start: usize,
    /// Where it reads as written. A palindrome counts as forward.
    pub strand: Strand,
}

/// A stretch of the top strand between two cuts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fragment<'a> {
    /// Counted from 0.
    pub start: usize,
    /// In bases. On a circle, the last fragment runs on past the origin.
    pub length: usize,
    /// The sites that cut at its start; none at the end of a molecule.
    pub left: &'a [Site],
    /// The sites that cut at its end.
    pub right: &'a [Site],
}

/// A molecule digested to completion by some enzymes together.
///
/// ```
/// use mendov_digest::{Digest, Shape};
///
/// let digest = Digest::of(&[3, 2, 0, 0, 3, 3, 1], &["EcoRI".parse()?], Shape::Linear);
/// assert_eq!(digest.fragments().map(|fragment| fragment.length).collect::<Vec<_>>(), [2, 5]);
/// # Ok::<(), mendov_digest::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Digest {
    sites: Vec<Site>,
    length: usize,
    shape: Shape,
}

/// An enzyme's site as it looks on the top strand.
struct Pattern {
    letters: Vec<u8>,
    cuts: [i64; 2],
    enzyme: usize,
    strand: Strand,
}

impl Digest {
    /// Cuts a sequence given in the codes of [`Alphabet::dna`].
    ///
    /// An ambiguous letter matches only if all its bases do. A site is passed over if either
    /// strand's cut would fall beyond the end of a linear molecule.
    pub fn of(codes: &[u8], enzymes: &[Enzyme], shape: Shape) -> Self {
        static BASES: std::sync::LazyLock<[u8; 256]> = std::sync::LazyLock::new(|| {
            let dna = Alphabet::dna();
            std::array::from_fn(|code| if code < dna.code_count() { bases(&dna, code as u32) } else { 15 })
        });
        let (n, patterns, table) = (codes.len(), patterns(enzymes), &*BASES);
        let (mut sites, mut window, mut misses) = (Vec::new(), Vec::new(), Vec::new());
        for from in (0..n).step_by(BLOCK) {
            let (count, reach) = (BLOCK.min(n - from), n.min(from + BLOCK + Enzyme::MOST_LETTERS));
            window.clear();
            window.extend(codes[from..reach].iter().map(|&code| table[usize::from(code)]));
            if shape == Shape::Circular && reach == n {
                window.extend(codes.iter().take(Enzyme::MOST_LETTERS).map(|&code| table[usize::from(code)]));
            }
            for pattern in patterns.iter().filter(|pattern| pattern.letters.len() <= n.min(window.len())) {
                misses.clear();
                misses.resize(count.min(window.len() + 1 - pattern.letters.len()), 0);
                dispatch!(Isa::current(), _simd => {
                    for (shift, allowed) in pattern.letters.iter().enumerate() {
                        misses.iter_mut().zip(&window[shift..]).for_each(|(miss, bases)| *miss |= bases & !allowed);
                    }
                });
                for start in memchr::memchr_iter(0, &misses).map(|i| from + i) {
                    let cuts = pattern.cuts.map(|cut| start as i64 + cut);
                    if shape == Shape::Circular || cuts.iter().all(|cut| (1..n as i64).contains(cut)) {
                        let cut = cuts[0].rem_euclid(n as i64) as usize;
                        sites.push(Site { cut, enzyme: pattern.enzyme, start, strand: pattern.strand });
                    }
                }
            }
        }
        sites.sort();
        Self { sites, length: n, shape }
    }

    /// The sites in order of their cuts.
    pub fn sites(&self) -> &[Site] {
        &self.sites
    }

    /// The fragments in order of their starts.
    pub fn fragments(&self) -> impl Iterator<Item = Fragment<'_>> {
        let (cuts, none) = (move || self.sites.chunk_by(|a, b| a.cut == b.cut), &[][..]);
        // The ends of a line, or the first cut of a circle a second time.
        let closing = cuts().next().filter(|_| self.shape == Shape::Circular);
        let first = (closing.is_none() && self.length > 0).then_some((0, none));
        let last = closing.map_or((self.length, none), |sites| (self.length + sites[0].cut, sites));
        let bounds = move || first.into_iter().chain(cuts().map(|sites| (sites[0].cut, sites))).chain([last]);
        let between = |((start, left), (end, right))| Fragment { start, length: end - start, left, right };
        bounds().zip(bounds().skip(1)).map(between)
    }
}

fn patterns(enzymes: &[Enzyme]) -> Vec<Pattern> {
    let mut patterns = Vec::new();
    for (enzyme, Enzyme { letters, cuts, .. }) in enzymes.iter().enumerate() {
        let mirrored: Vec<u8> = letters.iter().rev().map(|bases| bases.reverse_bits() >> 4).collect();
        let swapped = [cuts[1], cuts[0]].map(|cut| letters.len() as i64 - cut);
        if (&mirrored, &swapped) != (letters, cuts) {
            patterns.push(Pattern { letters: mirrored, cuts: swapped, enzyme, strand: Strand::Reverse });
        }
        patterns.push(Pattern { letters: letters.clone(), cuts: *cuts, enzyme, strand: Strand::Forward });
    }
    patterns
}
