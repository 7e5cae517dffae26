//! Paths other than the single most probable one.

mod best;
mod draws;
mod legal;
mod serving;
mod traceback;

use std::ops::Range;

pub(crate) use best::locate_impossible;
pub(crate) use draws::skip_draw;

use crate::{Engine, Error};

/// Consecutive positions whose states are in one group, such as a label.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    /// Counted from 0.
    pub range: Range<usize>,
    /// The group's number.
    pub group: usize,
}

/// A path, as runs of groups of states.
#[derive(Clone, Debug, PartialEq)]
pub struct GroupPath {
    /// In order, covering the sequence.
    pub runs: Vec<Run>,
    /// The natural logarithm of the joint probability of the sequence and the path of states.
    pub log_probability: f64,
}

impl Engine<'_> {
    fn check_paths(&self, groups: &[usize]) -> Result<(), Error> {
        if self.powers.is_some() {
            Err(Error::invalid("of paths through sites at uneven distances, only the best can be found"))
        } else if groups.len() == self.graph.states() {
            Ok(())
        } else {
            Err(Error::invalid("give one group for each state"))
        }
    }
}
