//! Rows of numbers that repeat, such as the marks that are present along a genome.

use std::collections::HashMap;
use std::ops::Range;

use crate::{Error, Numbers};

/// The most positions that one step covers.
pub(crate) const LONGEST_STEP: usize = 32;

/// A position and its pattern. Those since the step before have the sequence's common pattern.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Step {
    pub position: u32,
    pub pattern: u32,
}

/// One sequence. Its first and last positions are steps.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Steps {
    pub common: u32,
    pub steps: Vec<Step>,
}

/// Sequences of rows, with each distinct row, or *pattern*, stored once.
///
/// Runs of a sequence's most common pattern take almost no memory, and training crosses up to 32
/// positions of such a run in one *step*.
///
/// ```
/// use mendov_hmm::Patterns;
///
/// let patterns = Patterns::new(2, vec![0.0, 0.0, 1.0, f64::NAN], &[[0, 0, 0, 0, 1, 0]])?;
/// assert_eq!((patterns.length(0), patterns.steps()), (6, 3));
/// # Ok::<(), mendov_hmm::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Patterns {
    /// The patterns, as one sequence.
    pub(crate) distinct: Numbers<'static>,
    pub(crate) sequences: Vec<Steps>,
}

/// Some steps of a sequence.
#[derive(Clone)]
struct Piece<'a> {
    source: &'a Patterns,
    sequence: usize,
    steps: Range<usize>,
}

impl Patterns {
    /// The steps in a piece of [`Patterns::thinned`]. It is long beside the stay in most states.
    const PIECE: usize = 256;

    /// From the row-major values of the patterns, and for each sequence the pattern of each position.
    pub fn new(columns: usize, mut values: Vec<f64>, sequences: &[impl AsRef<[u32]>]) -> Result<Self, Error> {
        values.shrink_to_fit();
        let count = values.len() / columns.max(1);
        let distinct = Numbers::new(columns, values, &[count])?;
        let sequences = sequences.iter().map(|codes| Steps::of(codes.as_ref(), count));
        Ok(Self { distinct, sequences: sequences.collect::<Result<_, _>>()? })
    }

    /// The values of all patterns, one pattern after another.
    fn values(&self) -> &[f64] {
        self.distinct.rows(0, 0..self.distinct.length(0))
    }

    /// The values in a pattern.
    pub fn columns(&self) -> usize {
        self.distinct.columns()
    }

    /// The number of sequences.
    pub fn sequences(&self) -> usize {
        self.sequences.len()
    }

    /// The positions of a sequence.
    pub fn length(&self, sequence: usize) -> usize {
        self.sequences[sequence].steps.last().map_or(0, |last| last.position as usize + 1)
    }

    /// The steps of all sequences. Time and memory go by these.
    pub fn steps(&self) -> usize {
        self.sequences.iter().map(|sequence| sequence.steps.len()).sum()
    }

    /// Roughly the memory in use.
    pub fn bytes(&self) -> usize {
        self.steps() * size_of::<Step>() + size_of_val(self.values())
    }

    /// All of it as numbers, for another process of the same version.
    pub fn to_words(&self) -> Vec<u64> {
        let mut words = vec![self.columns() as u64, self.values().len() as u64];
        words.extend(self.values().iter().map(|value| value.to_bits()));
        for Steps { common, steps } in &self.sequences {
            words.extend([u64::from(*common), steps.len() as u64]);
            words.extend(steps.iter().map(|step| u64::from(step.position) << 32 | u64::from(step.pattern)));
        }
        words
    }

    /// Undoes [`Patterns::to_words`]. Other words may give None, or patterns that make a later call panic.
    pub fn from_words(words: &[u64]) -> Option<Self> {
        let (&[columns, count], mut rest) = words.split_first_chunk()?;
        let values: Vec<f64> =
            rest.split_off(..count as usize)?.iter().map(|&bits| f64::from_bits(bits)).collect();
        let distinct =
            Numbers::new(columns as usize, values, &[count.checked_div(columns)? as usize]).ok()?;
        let mut sequences = Vec::new();
        while let Some(&[common, count]) = rest.split_off(..2) {
            let step = |&word: &u64| Step { position: (word >> 32) as u32, pattern: word as u32 };
            let steps = rest.split_off(..count as usize)?.iter().map(step).collect();
            sequences.push(Steps { common: common as u32, steps });
        }
        Some(Self { distinct, sequences })
    }

    /// The sequences cut into pieces of equal work, of which one in `every` is kept as a sequence.
    /// `phase` says which.
    pub fn thinned(&self, every: usize, phase: usize) -> Self {
        let pieces = (0..self.sequences()).flat_map(|sequence| {
            let count = self.sequences[sequence].steps.len();
            let piece = move |start: usize| start..count.min(start + Self::PIECE);
            (0..count).step_by(Self::PIECE).map(move |start| Piece {
                source: self,
                sequence,
                steps: piece(start),
            })
        });
        Self::of_pieces(self.columns(), pieces.skip(phase % every).step_by(every))
    }

    /// The sequences of all `parts`, which must have the same columns.
    pub fn joined(parts: &[Self]) -> Result<Self, Error> {
        let columns = parts.first().map_or(1, Self::columns);
        if parts.iter().any(|part| part.columns() != columns) {
            return Err(Error::invalid("the patterns to be joined differ in their columns"));
        }
        let pieces = parts.iter().flat_map(|source| {
            let whole =
                move |(sequence, own): (usize, &Steps)| Piece { source, sequence, steps: 0..own.steps.len() };
            source.sequences.iter().enumerate().map(whole)
        });
        Ok(Self::of_pieces(columns, pieces))
    }

    /// Keeps only the patterns that the pieces use.
    fn of_pieces<'a>(columns: usize, pieces: impl Iterator<Item = Piece<'a>>) -> Self {
        let (mut values, mut sequences) = (Vec::new(), Vec::new());
        let (mut known, mut bits) = (HashMap::<Vec<u64>, u32>::new(), Vec::new());
        for Piece { source, sequence, steps } in pieces.filter(|piece| !piece.steps.is_empty()) {
            let mut renumbered = |pattern: u32| {
                let row = source.pattern(pattern);
                bits.clear();
                bits.extend(row.iter().map(|value| value.to_bits()));
                known.get(&bits).copied().unwrap_or_else(|| {
                    let code = known.len() as u32;
                    values.extend(row);
                    known.insert(bits.clone(), code);
                    code
                })
            };
            let own = &source.sequences[sequence];
            let (common, first) = (renumbered(own.common), own.steps[steps.start].position);
            let step =
                |step: &Step| Step { position: step.position - first, pattern: renumbered(step.pattern) };
            sequences.push(Steps { common, steps: own.steps[steps].iter().map(step).collect() });
        }
        let distinct =
            Numbers::new(columns, values, &[known.len()]).expect("the values were accepted before");
        Self { distinct, sequences }
    }

    fn pattern(&self, code: u32) -> &[f64] {
        self.distinct.rows(0, code as usize..code as usize + 1)
    }
}

impl Steps {
    fn of(codes: &[u32], patterns: usize) -> Result<Self, Error> {
        if codes.len() > u32::MAX as usize {
            return Err(Error::invalid(format_args!("a sequence has over {} positions", u32::MAX)));
        }
        let mut uses = vec![0_usize; patterns];
        for run in codes.chunk_by(u32::eq) {
            let lacking =
                || Error::invalid(format_args!("the code {} names none of the {patterns} patterns", run[0]));
            *uses.get_mut(run[0] as usize).ok_or_else(lacking)? += run.len();
        }
        let common = (0..patterns).max_by_key(|&pattern| uses[pattern]).unwrap_or(0) as u32;
        let (mut steps, mut latest) = (Vec::new(), 0);
        for (position, &pattern) in codes.iter().enumerate() {
            let is_end = position == 0 || position + 1 == codes.len();
            if pattern != common || is_end || position - latest == LONGEST_STEP {
                steps.push(Step { position: position as u32, pattern });
                latest = position;
            }
        }
        steps.shrink_to_fit();
        Ok(Self { common, steps })
    }

    /// Writes the pattern of each position from `start` on.
    pub fn fill(&self, start: usize, codes: &mut [u32]) {
        codes.fill(self.common);
        let first = self.steps.partition_point(|step| (step.position as usize) < start);
        for step in &self.steps[first..] {
            let Some(code) = codes.get_mut(step.position as usize - start) else { return };
            *code = step.pattern;
        }
    }

    /// The positions between a step, which is not the first, and the one before.
    #[inline(always)]
    pub fn gap(&self, step: usize) -> usize {
        (self.steps[step].position - self.steps[step - 1].position) as usize - 1
    }
}
