//! Learning a profile from unaligned sequences.

use std::fmt;

use mendov_io::{Result, Row};
use mendov_profile::{Builder, Learned, Learner, Profile};
use mendov_seq::{Alphabet, Layouts, Record};

use super::{ProfileOptions, named_after};
use crate::options::{self, Molecule, Options as _};
use crate::verbs::{Report, Source, counted};

/// How to learn.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// dna or protein; by default as the letters suggest
    #[option(value = "NAME")]
    pub alphabet: Option<Molecule>,
    /// Starts to learn from; the likeliest goes on. Long, similar DNA needs only one
    #[option(default = Learner::default().restarts, range = 1..=1000)]
    pub restarts: usize,
    /// Rounds of Baum-Welch, between which nodes are added and removed
    #[option(default = Learner::default().rounds, range = 1..=1000)]
    pub iterations: usize,
    /// Seeds the choice of starts, and the calibration
    #[option(default = 1)]
    pub seed: u64,
}

/// What was learned.
#[derive(Clone, Debug, Row)]
pub struct Summary {
    /// The profile.
    #[row(skip)]
    pub profile: Profile,
    /// The sequences.
    pub sequences: usize,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (nodes, sequences) = (counted(self.profile.len(), "node"), counted(self.sequences, "sequence"));
        write!(f, "learned a profile of {nodes} from {sequences}")
    }
}

/// Learns and calibrates.
pub fn run(source: &Source, options: &Options, profile: &ProfileOptions) -> Result<Report<Summary>> {
    options.check()?;
    let family = Family::read(source, options.alphabet.as_ref().map(|molecule| &molecule.0))?;
    let profile = options.finish(&family.learn(options)?, source, profile);
    Ok(Report { summary: Summary { profile, sequences: family.records.len() }, warnings: family.warnings })
}

impl Options {
    pub(super) fn finish(&self, learned: &Learned<'_>, source: &Source, options: &ProfileOptions) -> Profile {
        let name = options.name.clone().filter(|name| !name.trim().is_empty());
        let builder = Builder { effective: options.effective, seed: self.seed, ..Builder::default() };
        learned.profile(&name.unwrap_or_else(|| named_after(source, source.files().first())), &builder)
    }
}

/// Unaligned sequences, as written and encoded.
pub(super) struct Family {
    pub records: Vec<Record>,
    pub file: String,
    pub warnings: Vec<String>,
    alphabet: Alphabet,
    codes: Vec<Vec<u8>>,
}

impl Family {
    pub fn read(source: &Source, alphabet: Option<&Alphabet>) -> Result<Self> {
        let source = Source { codes: alphabet.cloned(), ..source.clone() };
        let mut reader = source.open(&Alphabet::written(), Layouts::Named)?;
        let (records, file) = (Record::read_all(&mut reader)?, source.name(&reader));
        let alphabet = Record::alphabet_of(&records, alphabet).map_err(|error| error.in_file(&file))?;
        let codes = records.iter().map(|record| record.codes(&alphabet)).collect();
        Ok(Self { records, file, warnings: Report::of((), &reader).warnings, alphabet, codes })
    }

    pub fn sequences(&self) -> Vec<&[u8]> {
        self.codes.iter().map(Vec::as_slice).collect()
    }

    pub fn learn(&self, options: &Options) -> Result<Learned<'_>> {
        let learner = Learner { restarts: options.restarts, rounds: options.iterations, seed: options.seed };
        learner.learn(&self.alphabet, &self.sequences()).map_err(|error| error.in_file(&self.file))
    }
}
