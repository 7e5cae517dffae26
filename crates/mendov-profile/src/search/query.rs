//! What a search keeps of a profile.

use std::f64::consts::LN_2;
use std::sync::LazyLock;

use mendov_io::{Error, Result};
use mendov_seq::Alphabet;

use super::composition::Composition;
use crate::kernel::filter::Ungapped;
use crate::{Mode, Profile, Scorer, Tail};

/// The share of random sequences that pass each filter.
const UNGAPPED_P: f64 = 0.02;
const VITERBI_P: f64 = 1e-3;
const FORWARD_P: f64 = 1e-5;

/// The log-odds in nats that a pair must reach at each filter.
pub(super) struct Cutoffs {
    pub ungapped: f64,
    /// An ungapped score so high that Viterbi need not be asked.
    pub sure: f64,
    pub viterbi: f64,
    pub forward: f64,
}

/// A profile ready for searching.
pub struct Query {
    /// As in the profile.
    pub name: String,
    /// As in the profile.
    pub accession: Option<String>,
    /// As in the profile.
    pub description: Option<String>,
    /// As in the profile.
    pub gathering: Option<[f64; 2]>,
    /// A letter a node.
    pub(crate) consensus: String,
    is_dna: bool,
    pub(super) scorer: Scorer,
    pub(super) ungapped: Ungapped,
    pub(super) composition: Composition,
    pub(super) cutoffs: Cutoffs,
    pub(super) tail: Tail,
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
        Ok(Self {
            name: profile.name.clone(),
            accession: profile.accession.clone(),
            description: profile.description.clone(),
            gathering: profile.gathering,
            consensus: profile.consensus(),
            is_dna: profile.alphabet.is_dna(),
            ungapped: scorer.ungapped(),
            scorer,
            composition: Composition::new(profile),
            cutoffs: Cutoffs {
                ungapped: LN_2 * tails.ungapped.gumbel_score(UNGAPPED_P),
                sure: LN_2 * tails.ungapped.gumbel_score(VITERBI_P),
                viterbi: LN_2 * tails.viterbi.gumbel_score(VITERBI_P),
                forward: LN_2 * (tails.forward.location - FORWARD_P.ln() / tails.forward.lambda),
            },
            tail: tails.forward,
        })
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

    /// Whether a code is likelier at a node, from 1 to M, than in the background.
    pub(crate) fn favours(&self, node: usize, code: u8) -> bool {
        self.scorer.match_odds(node - 1, code.into()) > 1.0
    }
}
