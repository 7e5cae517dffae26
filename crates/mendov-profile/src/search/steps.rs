//! A domain's alignment, in three bytes a column, since a search may keep millions.

use serde::{Deserialize, Serialize};

use super::Domain;
use crate::{Path, Slot};

/// A letter of a domain.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Emitted {
    /// As the hit's strand reads it.
    pub code: u8,
    /// Its posterior probability in tenths, to the nearest.
    pub tenths: u8,
}

impl Emitted {
    /// The probability that it is in the right state.
    pub fn confidence(self) -> f32 {
        f32::from(self.tenths) / 10.0
    }
}

/// One column of a domain under its profile.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Step {
    /// A letter at the next node.
    Match(Emitted),
    /// A letter between two nodes.
    Insert(Emitted),
    /// The next node without a letter.
    Delete,
}

impl Step {
    /// From the part of a path that starts and ends with a match.
    pub(super) fn of_path(slots: &[Slot], confidence: &[f32], codes: &[u8]) -> Box<[Self]> {
        let (mut steps, mut next) = (Vec::new(), slots[0].node());
        for ((slot, p), &code) in slots.iter().zip(confidence).zip(codes) {
            let letter = Emitted { code, tenths: (p * 10.0 + 0.5) as u8 };
            if slot.is_match() {
                steps.extend((next..slot.node()).map(|_| Self::Delete));
                next = slot.node() + 1;
            }
            steps.push(if slot.is_match() { Self::Match(letter) } else { Self::Insert(letter) });
        }
        steps.as_slice().into()
    }

    /// Its letter, if it has one.
    pub fn emitted(self) -> Option<Emitted> {
        match self {
            Self::Match(letter) | Self::Insert(letter) => Some(letter),
            Self::Delete => None,
        }
    }
}

impl Domain {
    /// Each step with its node, from 1. An insert has the node before it.
    pub fn columns(&self) -> impl Iterator<Item = (usize, Step)> {
        self.steps.iter().scan(self.nodes.start, |node, &step| {
            *node += usize::from(!matches!(step, Step::Insert(_)));
            Some((*node, step))
        })
    }

    /// The codes of its letters.
    pub fn codes(&self) -> Vec<u8> {
        self.steps.iter().filter_map(|step| Some(step.emitted()?.code)).collect()
    }

    /// The path of those letters.
    pub fn path(&self) -> Path {
        let place = |(node, step)| match step {
            Step::Match(letter) => Some((Slot::matched(node), letter.confidence())),
            Step::Insert(letter) => Some((Slot::insert(node), letter.confidence())),
            Step::Delete => None,
        };
        let (slots, confidence) = self.columns().filter_map(place).unzip();
        Path { slots, confidence, score_bits: self.score_bits }
    }
}
