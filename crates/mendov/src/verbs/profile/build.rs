//! Profiles from alignments.

use std::fmt;

use mendov_io::{Error, Result, Row, Sink, excerpt};
use mendov_profile::{Builder, Columns, Profile};
use mendov_runtime::ordered_pipeline;

use super::{ProfileOptions, named_after};
use crate::options::{self, Molecule, Options as _};
use crate::verbs::alignments::Located;
use crate::verbs::{Report, Source, counted};

/// How to build.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// The profile's name and sharpness.
    #[option(flatten)]
    pub profile: ProfileOptions,
    /// dna or protein; by default as the letters suggest
    #[option(value = "NAME")]
    pub alphabet: Option<Molecule>,
    /// A column is a match state if this share of the weight has a residue in it
    #[option(default = 0.5, range = 0..=1, value = "P", alias = "symfrac")]
    pub min_filled: f64,
    /// Take the match states from the file: Stockholm's RF line, or A2M's upper case
    #[option(conflicts = "min_filled")]
    pub hand: bool,
    /// Count every sequence alike, however many near copies it has
    pub no_weights: bool,
    /// Seeds the random sequences that calibrate E-values
    #[option(default = 1)]
    pub seed: u64,
}

/// The profile of one alignment.
#[derive(Clone, Debug, Row)]
pub struct Built {
    /// The profile.
    #[row(skip)]
    pub profile: Profile,
    /// The alignment's rows.
    pub sequences: usize,
}

/// What was built.
#[derive(Clone, Copy, Debug, Default, PartialEq, Row)]
pub struct Summary {
    /// The profiles.
    pub profiles: usize,
    /// Their match states.
    pub nodes: usize,
    /// The rows of their alignments.
    pub sequences: usize,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (profiles, nodes) = (counted(self.profiles, "profile"), counted(self.nodes, "node"));
        write!(f, "built {profiles} with {nodes} from {}", counted(self.sequences, "sequence"))
    }
}

/// The profile of one alignment of a source. It has `name`, or else the alignment's own, or the file's.
pub(super) fn profile_of(
    located: &Located<'_>,
    source: &Source,
    name: Option<&str>,
    builder: &Builder,
) -> Result<Profile> {
    let Located { alignment, file, number } = located;
    let name = match (name.or(alignment.note("ID")).unwrap_or_default().trim(), number) {
        ("", 1) => named_after(source, *file),
        ("", _) => format!("{}_{number}", named_after(source, *file)),
        (own, _) => own.into(),
    };
    builder.build(&name, alignment).map_err(|cause| {
        let error = Error::new(format_args!("in the alignment '{}': {cause}", excerpt(name.as_bytes())));
        file.iter().fold(error, |error, file| error.in_file(file.name()))
    })
}

/// Builds a profile of each alignment, on threads.
pub fn run(source: &Source, options: &Options, profiles: &mut Sink<Built>) -> Result<Report<Summary>> {
    options.check()?;
    let source = Source { codes: options.alphabet.clone().map(|molecule| molecule.0), ..source.clone() };
    let builder = Builder {
        columns: if options.hand { Columns::Marked } else { Columns::Filled(options.min_filled) },
        weighted: !options.no_weights,
        effective: options.profile.effective,
        seed: options.seed,
    };
    let (mut alignments, empty) = (source.stream_alignments(), profiles.batch());
    let build = |(): &mut (), located: Located<'_>| {
        let profile = profile_of(&located, &source, options.profile.name.as_deref(), &builder)?;
        let (mut batch, nodes, sequences) = (empty.clone(), profile.len(), located.alignment.rows().len());
        batch.push(Built { profile, sequences });
        Ok((batch, Summary { profiles: 1, nodes, sequences }))
    };
    let mut summary = Summary::default();
    let keep = |(batch, built): (_, Summary)| {
        summary.profiles += built.profiles;
        summary.nodes += built.nodes;
        summary.sequences += built.sequences;
        if options.profile.name.is_some() && summary.profiles > 1 {
            return Err(Error::usage("`name` names one profile, but there are several alignments"));
        }
        profiles.append(batch)
    };
    ordered_pipeline(16, || (), |()| alignments.next().transpose(), build, keep)?;
    Ok(Report::new(summary))
}
