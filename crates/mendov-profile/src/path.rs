//! Where each letter of a sequence lies in a profile.

/// The state that emits a letter. Slots are in the order of the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot(u32);

impl Slot {
    /// The match state of a node, from 1 to M.
    pub fn matched(node: usize) -> Self {
        Self(2 * node as u32 - 1)
    }

    /// The insert state after a node. 0 and M are the flanks.
    pub fn insert(node: usize) -> Self {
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
}

/// One sequence aligned to a profile. The nodes that it passes over are deleted.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Path {
    /// For each letter.
    pub slots: Vec<Slot>,
    /// The posterior probability of each letter's slot.
    pub confidence: Vec<f32>,
    /// The log-odds against the null model: of the best path for Viterbi, or else of all paths.
    pub score_bits: f64,
}

impl Path {
    /// The letters from the first match to the last.
    pub fn aligned(&self) -> Option<std::ops::Range<usize>> {
        let first = self.slots.iter().position(|slot| slot.is_match())?;
        Some(first..self.slots.iter().rposition(|slot| slot.is_match())? + 1)
    }
}
