//! Aligning sequences to a profile.

use std::fmt;

use mendov_io::{Result, Row};
use mendov_profile::format::AlignmentFormat;
use mendov_profile::{Method, Mode, MultipleAlignment, Profile, Scorer};
use mendov_seq::Record;

use super::ProfileOptions;
use super::train::{self, Family};
use crate::options::{self, Options as _, choices};
use crate::verbs::{Report, Source, counted};

/// How to align.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// Pass through the whole profile, not just the part that fits
    #[option(requires = "model")]
    pub global: bool,
    /// Which alignment of each sequence to the given profile
    #[option(default = "accuracy", requires = "model")]
    pub method: Method,
    /// The output's format; by default that of its extension, or else fasta
    pub format: Option<AlignmentFormat>,
    /// How to learn a profile, if none is given.
    #[option(flatten)]
    pub learning: train::Options,
    /// Whether to calibrate that profile, and return it.
    #[option(skip)]
    pub keep_profile: bool,
}

choices!(Method {
    "accuracy" => Accuracy: "The most residues expected to be placed correctly",
    "viterbi" => Viterbi: "The likeliest path",
});
choices!(AlignmentFormat { "fasta" => Fasta, "a2m" => A2m, "stockholm" => Stockholm });

/// The alignment.
#[derive(Clone, Debug, Row)]
pub struct Summary {
    /// The sequences, as they were given.
    #[row(skip)]
    pub records: Vec<Record>,
    /// The column of each of their residues. A learned one has confidences only for Stockholm.
    #[row(skip)]
    pub alignment: MultipleAlignment,
    /// The profile that was learned, if it was to be kept.
    #[row(skip)]
    pub profile: Option<Profile>,
    /// The columns that are match states.
    pub match_columns: usize,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rows, columns) =
            (counted(self.records.len(), "sequence"), counted(self.alignment.width(), "column"));
        write!(f, "aligned {rows} in {columns}, {} of them the profile's", self.match_columns)
    }
}

/// Aligns to the profile, or else to one that is learned. Any gaps in the sequences are dropped.
pub fn run(source: &Source, profile: Option<&Profile>, options: &Options) -> Result<Report<Summary>> {
    options.check()?;
    let chosen = options.learning.alphabet.as_ref().map(|molecule| &molecule.0);
    let family = Family::read(source, profile.map(Profile::alphabet).or(chosen))?;
    options.format.unwrap_or_default().check(&family.records)?;
    let sequences = family.sequences();
    let (alignment, profile) = if let Some(profile) = profile {
        profile.alphabet().refuse_dna(family.sequences(), "profiles").map_err(|e| e.in_file(&family.file))?;
        let scorer = Scorer::new(profile, if options.global { Mode::Global } else { Mode::Local });
        (MultipleAlignment::of(scorer.align_all(&sequences, options.method), profile.len()), None)
    } else {
        let learned = family.learn(&options.learning)?;
        let alignment = match options.format {
            Some(AlignmentFormat::Stockholm) => learned.align(&sequences),
            _ => learned.align_without_confidence(&sequences),
        };
        let finish = || options.learning.finish(&learned, source, &ProfileOptions::default());
        (alignment, options.keep_profile.then(finish))
    };
    let match_columns = alignment.consensus().iter().filter(|&&is_match| is_match).count();
    let summary = Summary { records: family.records, alignment, profile, match_columns };
    Ok(Report { summary, warnings: family.warnings })
}
