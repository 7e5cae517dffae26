//! Anchors: letters of a long DNA sequence whose match states are all but certain.
//!
//! They are found afresh for every model, from words shared with its consensus. Where there is doubt
//! there is no anchor, which costs only time.

use crate::Profile;

/// Shorter profiles and sequences are quick enough without anchors.
const LEAST_NODES: usize = 500;
const LEAST_LETTERS: usize = 200;

/// On each side of an anchor, this many of the next letters agree with the consensus, without a gap.
const SIDE: usize = 20;
const LEAST_AGREEING: usize = 13;

/// The fewest letters between candidates on one diagonal, and between the anchors that are kept.
const CANDIDATE_SPACING: usize = 12;
const SPACING: usize = 40;

/// A chain gains this for a candidate, and loses the binary logarithm of each gap's length.
const GAIN: u32 = 4;

/// How many earlier candidates each may follow in a chain.
const LOOK_BACK: usize = 40;

/// A longer gap can slide or split at little cost. So no anchor is within the margin, in letters, of
/// one or of the chain's ends.
const LONGEST_SHORT_GAP: usize = 20;
const MARGIN: usize = 50;

/// A stretch of this many cells is contested if its candidates are on diagonals further apart than this.
const STRETCH: usize = 100;
const LEAST_BETWEEN_COPIES: usize = 60;

/// In place of a cell, for a word that the consensus lacks or repeats. No word has its middle at these.
const ABSENT: u32 = 0;
const REPEATED: u32 = 1;

/// A letter and the cell that matches it, both from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Anchor {
    pub letter: usize,
    pub cell: usize,
}

impl Anchor {
    /// The net length of the insertions and deletions between two.
    fn gap_to(self, other: Self) -> usize {
        (self.letter + other.cell).abs_diff(other.letter + self.cell)
    }
}

/// The words of a profile's consensus.
pub struct WordIndex {
    consensus: Vec<u8>,
    word_length: usize,
    /// By word, the cell of its middle.
    cells: Vec<u32>,
}

impl WordIndex {
    /// None for protein, and for a short profile.
    pub fn of(profile: &Profile) -> Option<Self> {
        if !profile.alphabet().is_dna() || profile.len() < LEAST_NODES {
            return None;
        }
        let likeliest =
            |row: &[f64]| (0..4).fold(0, |best, code| if row[code] > row[best] { code } else { best });
        let consensus: Vec<u8> =
            (1..=profile.len()).map(|node| likeliest(profile.emissions(node)) as u8).collect();
        // Long enough that most possible words are absent.
        let word_length = (8 * consensus.len()).ilog(4) as usize + 1;
        let mut cells = vec![ABSENT; 1 << (2 * word_length)];
        for (middle, word) in words(&consensus, word_length) {
            cells[word] = if cells[word] == ABSENT { middle as u32 } else { REPEATED };
        }
        Some(Self { consensus, word_length, cells })
    }

    /// A sequence's anchors, which rise in both letter and cell.
    pub fn anchors(&self, codes: &[u8]) -> Vec<Anchor> {
        let mut anchors: Vec<Anchor> = Vec::new();
        if codes.len() < LEAST_LETTERS {
            return anchors;
        }
        let chain = best_chain(&self.uncontested(self.candidates(codes)));
        for run in chain.chunk_by(|before, after| before.gap_to(*after) <= LONGEST_SHORT_GAP) {
            let inner = run[0].letter + MARGIN..run[run.len() - 1].letter.saturating_sub(MARGIN);
            for &here in run.iter().filter(|here| inner.contains(&here.letter)) {
                if anchors.last().is_none_or(|last| here.letter >= last.letter + SPACING) {
                    anchors.push(here);
                }
            }
        }
        anchors
    }

    fn candidates(&self, codes: &[u8]) -> Vec<Anchor> {
        let mut found: Vec<Anchor> = Vec::new();
        for (letter, word) in words(codes, self.word_length) {
            let here = Anchor { letter, cell: self.cells[word] as usize };
            let is_crowded =
                |last: &Anchor| letter < last.letter + CANDIDATE_SPACING && last.gap_to(here) == 0;
            if !found.last().is_some_and(is_crowded) && self.agrees_around(codes, here) {
                found.push(here);
            }
        }
        found
    }

    /// Without the candidates in stretches of the profile that two parts of the sequence fit, as after
    /// a duplication. Words cannot tell which copy fits better, so that is left to the whole model.
    fn uncontested(&self, mut candidates: Vec<Anchor>) -> Vec<Anchor> {
        let stretches = self.consensus.len().div_ceil(STRETCH);
        let (mut firsts, mut is_contested) = (vec![None; stretches], vec![false; stretches]);
        for &here in &candidates {
            let first: Anchor = *firsts[here.cell / STRETCH].get_or_insert(here);
            is_contested[here.cell / STRETCH] |= first.gap_to(here) > LEAST_BETWEEN_COPIES;
        }
        candidates.retain(|here| !is_contested[here.cell / STRETCH]);
        candidates
    }

    /// False near either end, and so for [`ABSENT`] and [`REPEATED`].
    fn agrees_around(&self, codes: &[u8], Anchor { letter, cell }: Anchor) -> bool {
        let agrees_from = |letter: usize, cell: usize| {
            let (Some(own), Some(usual)) =
                (codes.get(letter..letter + SIDE), self.consensus.get(cell..cell + SIDE))
            else {
                return false;
            };
            own.iter().zip(usual).filter(|(own, usual)| own == usual).count() >= LEAST_AGREEING
        };
        letter.min(cell) >= SIDE
            && agrees_from(letter - SIDE, cell - SIDE)
            && agrees_from(letter + 1, cell + 1)
    }
}

/// The middle and the number of each word without an ambiguous letter.
fn words(codes: &[u8], length: usize) -> impl Iterator<Item = (usize, usize)> {
    let (mut word, mut unambiguous) = (0, 0);
    codes.iter().enumerate().filter_map(move |(last, &code)| {
        word = (word << 2 | usize::from(code & 3)) & ((1 << (2 * length)) - 1);
        unambiguous = if code < 4 { unambiguous + 1 } else { 0 };
        (unambiguous >= length).then(|| (last - length / 2, word))
    })
}

/// The best-scoring run of candidates, given in the order of their letters, whose cells rise too.
fn best_chain(candidates: &[Anchor]) -> Vec<Anchor> {
    let (mut scores, mut links) = (Vec::<u32>::new(), Vec::new());
    let mut best: Option<usize> = None;
    for (index, &here) in candidates.iter().enumerate() {
        let (mut score, mut link) = (0, None);
        // The best so far is always tried, so that a chain can cross any number of stray candidates.
        for earlier in (index.saturating_sub(LOOK_BACK)..index).rev().chain(best) {
            if scores[earlier] > score && candidates[earlier].cell < here.cell {
                let joined =
                    scores[earlier].saturating_sub((2 * here.gap_to(candidates[earlier]) + 1).ilog2());
                if joined > score {
                    (score, link) = (joined, Some(earlier));
                }
            }
        }
        scores.push(score + GAIN);
        links.push(link);
        if best.is_none_or(|best| scores[index] > scores[best]) {
            best = Some(index);
        }
    }
    let mut chain: Vec<_> =
        std::iter::successors(best, |&index| links[index]).map(|index| candidates[index]).collect();
    chain.reverse();
    chain
}
