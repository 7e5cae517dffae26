//! Hits as they are kept until they are written. A common repeat has over a million in a genome.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use mendov_seq::Strand;
use serde::{Deserialize, Deserializer, Serialize};

use super::{Domain, Hit};

/// A sequence that was searched.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Target {
    /// Its place in the input, from 0.
    pub index: usize,
    /// The first word of its header.
    pub id: String,
    /// The rest.
    pub description: String,
    /// Its number of letters.
    pub length: usize,
}

/// A hit with what it joins.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Found {
    /// The profile's place among the queries.
    pub profile: usize,
    /// The sequence.
    #[serde(serialize_with = "Target::serialize", deserialize_with = "shared")]
    pub target: Arc<Target>,
    hit: Stored,
}

fn shared<'de, D: Deserializer<'de>>(from: D) -> Result<Arc<Target>, D::Error> {
    Target::deserialize(from).map(Arc::new)
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Stored {
    Packed(Packed),
    Whole(Box<Hit>),
}

/// A hit in a window, without its alignment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Packed {
    envelope_start: usize,
    envelope_length: u16,
    /// Counted from the start of the envelope.
    letters: Range<u16>,
    nodes: Range<u16>,
    is_reverse: bool,
    score_bits: f64,
    bias_bits: f64,
    ln_p: f64,
    accuracy: f64,
}

impl Packed {
    /// None if anything would be lost.
    fn of(hit: &Hit) -> Option<Self> {
        let Domain { ref envelope, ref letters, ref nodes, score_bits, bias_bits, ln_p, accuracy, .. } =
            hit.domains[0];
        let packed = Self {
            envelope_start: envelope.start,
            envelope_length: envelope.len() as u16,
            letters: (letters.start - envelope.start) as u16..(letters.end - envelope.start) as u16,
            nodes: nodes.start as u16..nodes.end as u16,
            is_reverse: hit.is_reverse,
            score_bits,
            bias_bits,
            ln_p,
            accuracy,
        };
        (packed.hit() == *hit).then_some(packed)
    }

    fn domain(&self) -> Domain {
        let Self { envelope_start, score_bits, bias_bits, ln_p, accuracy, .. } = *self;
        let position = |offset: u16| envelope_start + usize::from(offset);
        Domain {
            envelope: envelope_start..position(self.envelope_length),
            letters: position(self.letters.start)..position(self.letters.end),
            nodes: self.nodes.start.into()..self.nodes.end.into(),
            score_bits,
            bias_bits,
            ln_p,
            accuracy,
            steps: Box::default(),
        }
    }

    fn hit(&self) -> Hit {
        Hit::in_window(self.domain(), self.is_reverse)
    }
}

impl Found {
    pub(super) fn new(profile: usize, target: Arc<Target>, hit: Hit) -> Self {
        let hit = Packed::of(&hit).map_or_else(|| Stored::Whole(Box::new(hit)), Stored::Packed);
        Self { profile, target, hit }
    }

    /// Its scores and domains.
    pub fn hit(&self) -> Cow<'_, Hit> {
        match &self.hit {
            Stored::Packed(packed) => Cow::Owned(packed.hit()),
            Stored::Whole(hit) => Cow::Borrowed(hit),
        }
    }

    /// One of those domains, by its index.
    pub(crate) fn domain(&self, index: usize) -> Cow<'_, Domain> {
        match &self.hit {
            Stored::Packed(packed) => Cow::Owned(packed.domain()),
            Stored::Whole(hit) => Cow::Borrowed(&hit.domains[index]),
        }
    }

    /// The whole hit's score in bits, and the logarithm of its P-value.
    pub(super) fn scores(&self) -> (f64, f64) {
        match &self.hit {
            Stored::Packed(packed) => (packed.score_bits, packed.ln_p),
            Stored::Whole(hit) => (hit.score_bits, hit.ln_p),
        }
    }

    /// The strand that matches the profile.
    pub fn strand(&self) -> Strand {
        if self.is_reverse() { Strand::Reverse } else { Strand::Forward }
    }

    pub(super) fn is_reverse(&self) -> bool {
        match &self.hit {
            Stored::Packed(packed) => packed.is_reverse,
            Stored::Whole(hit) => hit.is_reverse,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::{Reported, Step};

    #[test]
    fn a_hit_is_packed_only_if_nothing_is_lost() {
        let start = usize::MAX / 2;
        let plain = Domain {
            envelope: start..start + 320,
            letters: start + 7..start + 300,
            nodes: 2..290,
            score_bits: 200.1,
            bias_bits: 3.3,
            ln_p: -140.7,
            accuracy: 0.93,
            steps: Box::default(),
        };
        let long = Domain { envelope: start..start + 70_000, ..plain.clone() };
        let late = Domain { nodes: 65_500..65_788, ..plain.clone() };
        let aligned = Domain { steps: [Step::Delete].into(), ..plain.clone() };
        for (domain, is_packed) in [(plain, true), (long, false), (late, false), (aligned, false)] {
            let hit = Hit::in_window(domain, true);
            let found = Found::new(0, Arc::default(), hit.clone());
            assert_eq!((&*found.hit(), matches!(found.hit, Stored::Packed(_))), (&hit, is_packed));
        }
        assert!(size_of::<Reported>() <= 80, "docs/search.md states the bytes of a hit");
    }
}
