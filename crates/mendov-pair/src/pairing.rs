//! An alignment of two sequences.

use std::fmt::Write;
use std::ops::Range;

/// What a column of an alignment holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// The same letter twice, and not an ambiguous one.
    Match,
    /// Any other two letters.
    Mismatch,
    /// A letter of the query against a gap.
    Insertion,
    /// A gap against a letter of the target.
    Deletion,
}

impl Step {
    /// For two codes, of which those from `letters` on are ambiguous.
    pub(crate) fn of_pair(a: u8, b: u8, letters: u8) -> Self {
        if a == b && a < letters { Self::Match } else { Self::Mismatch }
    }

    /// Adds columns to a list of runs.
    pub(crate) fn extend(runs: &mut Vec<(Self, usize)>, step: Self, count: usize) {
        match runs.last_mut() {
            Some(last) if last.0 == step => last.1 += count,
            _ => runs.extend((count > 0).then_some((step, count))),
        }
    }

    pub(crate) fn is_gap(self) -> bool {
        matches!(self, Self::Insertion | Self::Deletion)
    }
}

/// An alignment of part of a query with part of a target.
#[derive(Clone, Debug, PartialEq)]
pub struct Pairing {
    /// In the units of the matrix.
    pub score: f64,
    /// The positions of the query that take part, counted from 0.
    pub query: Range<usize>,
    /// Those of the target.
    pub target: Range<usize>,
    /// Runs of columns.
    pub steps: Vec<(Step, usize)>,
}

impl Pairing {
    fn count(&self, test: impl Fn(Step) -> bool) -> usize {
        self.steps.iter().filter(|run| test(run.0)).map(|run| run.1).sum()
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.count(|_| true)
    }

    /// The columns with the same letter twice.
    pub fn identities(&self) -> usize {
        self.count(|step| step == Step::Match)
    }

    /// The columns with a gap.
    pub fn gaps(&self) -> usize {
        self.count(Step::is_gap)
    }

    /// As in SAM, with `=`, `X`, `I` and `D`; `*` if there are no columns.
    pub fn cigar(&self) -> String {
        let mut text = String::from(if self.steps.is_empty() { "*" } else { "" });
        for &(step, count) in &self.steps {
            write!(text, "{count}{}", ['=', 'X', 'I', 'D'][step as usize]).expect("strings grow");
        }
        text
    }

    /// The two rows with `-` for gaps, given the letters of both whole sequences.
    pub fn rows(&self, query: &[u8], target: &[u8]) -> [String; 2] {
        [(&query[self.query.clone()], Step::Deletion), (&target[self.target.clone()], Step::Insertion)].map(
            |(letters, gap)| {
                let mut letters = letters.iter().map(|&letter| char::from(letter));
                let steps = self.steps.iter().flat_map(|&(step, count)| std::iter::repeat_n(step, count));
                steps.filter_map(|step| if step == gap { Some('-') } else { letters.next() }).collect()
            },
        )
    }

    /// With the rest of two sequences of these lengths as end gaps, at the same score.
    pub(crate) fn with_overhangs(self, query: usize, target: usize) -> Self {
        let before = [(Step::Insertion, self.query.start), (Step::Deletion, self.target.start)];
        let after = [(Step::Insertion, query - self.query.end), (Step::Deletion, target - self.target.end)];
        let mut steps = Vec::new();
        for (step, count) in before.into_iter().chain(self.steps).chain(after) {
            Step::extend(&mut steps, step, count);
        }
        Self { score: self.score, query: 0..query, target: 0..target, steps }
    }

    /// With the roles of query and target exchanged.
    pub(crate) fn swapped(mut self) -> Self {
        for (step, _) in self.steps.iter_mut().filter(|run| run.0.is_gap()) {
            *step = if *step == Step::Insertion { Step::Deletion } else { Step::Insertion };
        }
        Self { query: self.target, target: self.query, ..self }
    }
}
