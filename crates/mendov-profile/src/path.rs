//! Where each letter of a sequence lies in a profile.

use std::ops::{Range, RangeInclusive};

/// The state that emits a letter. Slots are in the order of the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct Slot(u32);

impl Slot {
    /// The match state of a node, from 1 to M.
    pub(crate) fn matched(node: usize) -> Self {
        Self(2 * node as u32 - 1)
    }

    /// The insert state after a node. 0 and M are the flanks.
    pub(crate) fn insert(node: usize) -> Self {
        Self(2 * node as u32)
    }

    /// Whether this is a match state.
    pub fn is_match(self) -> bool {
        self.0 % 2 == 1
    }

    /// The node.
    pub fn node(self) -> usize {
        self.0.div_ceil(2) as usize
    }

    /// How many of `length` letters inserted here belong with the match before, not the one after.
    pub(crate) fn letters_on_left(self, length: usize, nodes: usize) -> usize {
        match self.node() {
            0 => 0,
            node if node == nodes => length,
            _ => length.div_ceil(2),
        }
    }

    /// The letters of a path from its first match to its last.
    pub(crate) fn matched_letters(path: &[Self]) -> Option<Range<usize>> {
        let first = path.iter().position(|slot| slot.is_match())?;
        Some(first..path.iter().rposition(|slot| slot.is_match())? + 1)
    }

    /// The nodes of those two matches and all between.
    pub(crate) fn matched_nodes(path: &[Self]) -> Option<RangeInclusive<usize>> {
        Self::matched_letters(path).map(|letters| path[letters.start].node()..=path[letters.end - 1].node())
    }
}

/// One sequence aligned to a profile. The nodes that it passes over are deleted.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Path {
    /// For each letter.
    pub slots: Vec<Slot>,
    /// The posterior probability of each letter's slot.
    pub confidence: Vec<f32>,
    /// The log-odds against the null model: of the best path for Viterbi, or else of all paths.
    pub score_bits: f64,
}

impl Path {
    /// For a sequence that no path can emit.
    pub(crate) fn unaligned(length: usize) -> Self {
        Self {
            slots: vec![Slot::insert(0); length],
            confidence: vec![0.0; length],
            score_bits: f64::NEG_INFINITY,
        }
    }

    /// The letters from the first match to the last.
    pub fn aligned(&self) -> Option<Range<usize>> {
        Slot::matched_letters(&self.slots)
    }
}
