//! What a search keeps of a profile.

use std::sync::LazyLock;

use mendov_io::{Error, Result};
use mendov_seq::Alphabet;

use super::composition::Composition;
use super::windows::chance_share;
use super::{Round, Windows};
use crate::build::parse_thresholds;
use crate::format::{CONSENSUS, MARK_TAGS, REFERENCE, STRUCTURE};
use crate::kernel::filter::Ungapped;
use crate::{Calibration, Mode, Profile, Scorer};

/// A profile ready for searching.
pub struct Query {
    /// The profile's name, or the id of the sequence that it was made from.
    pub name: String,
    /// From the profile's ACC line.
    pub accession: Option<String>,
    /// From its DESC line.
    pub description: Option<String>,
    /// The thresholds in bits for a sequence and for a domain, from its GA line.
    pub gathering: Option<[f64; 2]>,
    /// The same from its TC line.
    pub trusted: Option<[f64; 2]>,
    /// The same from its NC line.
    pub noise: Option<[f64; 2]>,
    /// The profile itself, if the search made it and was asked to keep it.
    pub profile: Option<Box<Profile>>,
    /// The round that the profile is for, from 1.
    pub round: usize,
    /// The rounds before it, if the search was asked to keep them.
    pub earlier: Vec<Round>,
    /// Whether its last round included nothing new.
    pub has_converged: bool,
    /// The codes of the single sequence that it started from, one a node.
    pub(crate) sequence: Option<Vec<u8>>,
    /// A letter a node.
    pub(crate) consensus: Vec<u8>,
    /// The same for the structure and reference lines that the profile has, with their tags.
    pub(crate) annotation: Vec<(&'static str, Vec<u8>)>,
    /// The length of the longest likely hit in DNA, and 0 for protein.
    pub(super) longest_hit: usize,
    /// What a window of DNA counts for in E-values, and 1 for protein.
    pub(super) chance_share: f64,
    is_dna: bool,
    /// Whether the letters of its hits are written with U for T.
    pub(super) is_rna: bool,
    pub(super) scorer: Scorer,
    pub(super) ungapped: Ungapped,
    pub(super) composition: Composition,
    pub(super) tails: Calibration,
}

/// The length on the profile's MAXL line, if it has a usable one.
fn longest_hit(profile: &Profile) -> usize {
    let stated = profile.note("MAXL").and_then(|text| text.parse().ok());
    let usable = stated.filter(|length| (1..=Windows::MOST_LENGTH).contains(length));
    usable.unwrap_or_else(|| profile.max_hit_length())
}

impl Query {
    /// Fails if the profile is not calibrated.
    pub(crate) fn new(profile: &Profile) -> Result<Self> {
        let tails = profile.calibration.ok_or_else(|| {
            let advice = "build it again from its alignment with 'mendov profile build'";
            Error::new(format_args!("this profile lacks the three STATS lines that E-values need; {advice}"))
                .in_record(&profile.name)
        })?;
        let scorer = Scorer::new(profile, Mode::Local);
        let marks =
            |kind: usize| profile.marks.iter().map(|marks| marks.letters[kind]).collect::<Option<Vec<u8>>>();
        let annotation = [STRUCTURE, REFERENCE].map(|kind| Some((MARK_TAGS[kind], marks(kind)?)));
        let is_dna = profile.alphabet.is_dna();
        Ok(Self {
            name: profile.name.clone(),
            accession: profile.accession.clone(),
            description: profile.description.clone(),
            gathering: profile.gathering,
            trusted: profile.note("TC").and_then(parse_thresholds),
            noise: profile.note("NC").and_then(parse_thresholds),
            profile: None,
            round: 1,
            earlier: Vec::new(),
            has_converged: false,
            sequence: None,
            consensus: marks(CONSENSUS).unwrap_or_else(|| profile.consensus().into()),
            annotation: annotation.into_iter().flatten().collect(),
            longest_hit: if is_dna { longest_hit(profile) } else { 0 },
            chance_share: if is_dna { chance_share(profile) } else { 1.0 },
            is_dna,
            is_rna: false,
            ungapped: scorer.ungapped(),
            scorer,
            composition: Composition::new(profile),
            tails,
        })
    }

    /// Whether it started from a single sequence.
    pub fn is_sequence(&self) -> bool {
        self.sequence.is_some()
    }

    /// The number of match states.
    pub fn nodes(&self) -> usize {
        self.scorer.nodes()
    }

    /// DNA or protein.
    pub fn alphabet(&self) -> &'static Alphabet {
        static SHARED: LazyLock<[Alphabet; 2]> = LazyLock::new(|| [Alphabet::protein(), Alphabet::dna()]);
        &SHARED[usize::from(self.is_dna)]
    }

    /// The letter of a code.
    pub(crate) fn letter(&self, code: u8) -> u8 {
        match self.alphabet().spelling(code.into()).as_bytes()[0] {
            b'T' if self.is_rna => b'U',
            letter => letter,
        }
    }

    /// Whether a code is likelier at a node, from 1 to M, than in the background.
    pub(crate) fn favours(&self, node: usize, code: u8) -> bool {
        self.scorer.match_odds(node - 1, code.into()) > 1.0
    }
}
