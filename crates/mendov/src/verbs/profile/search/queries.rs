//! Sequences and alignments as the queries of a search.

use mendov_io::{Error, Format, Origin, Result};
use mendov_pair::Matrix;
use mendov_profile::search::Search;
use mendov_profile::{Builder, Effective, Mutations, Profile};
use mendov_seq::{AlignmentReader, Alphabet, Layouts, Record, is_gap};

use crate::options::{self, Molecule, Options as _, choices};
use crate::verbs::Source;
use crate::verbs::alignments::Located;
use crate::verbs::profile::build::profile_of;

/// What a file of queries holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum QueryFormat {
    /// Each sequence is a query.
    Sequences,
    /// Each alignment is one.
    Alignments,
    /// HMMER's profiles.
    Profiles,
}

choices!(QueryFormat { "sequences" => Sequences, "alignments" => Alignments, "profiles" => Profiles });

/// How queries become profiles.
#[derive(Clone, Debug, options::Options)]
pub struct QueryOptions {
    /// What `query` holds; by default single sequences if it is FASTA, and otherwise what its format suggests
    #[option(value = "KIND", heading = "Queries")]
    pub query_format: Option<QueryFormat>,
    /// dna or protein; by default as the letters of the queries suggest
    #[option(value = "NAME", heading = "Queries")]
    pub alphabet: Option<Molecule>,
    /// Search up to this many times, each with a profile of what the search before included
    #[option(range = 1..=1000, heading = "Queries")]
    pub iterations: Option<usize>,
    /// The probability that a gap opens at a letter of a query; by default 0.02, and 0.03125 in DNA
    #[option(range = 0..=0.499, alias = "popen", value = "P", heading = "Queries")]
    pub open_p: Option<f64>,
    /// The probability that a gap goes on; by default 0.4, and 0.75 in DNA
    #[option(range = 0..=0.999, alias = "pextend", value = "P", heading = "Queries")]
    pub extend_p: Option<f64>,
    /// How many sequences an alignment's counts stand for: entropy (as many as suit searching), all, or a number
    #[option(default = "entropy", value = "N", heading = "Queries")]
    pub effective: Effective,
    /// Count every sequence of an alignment alike, however many near copies it has
    #[option(heading = "Queries")]
    pub no_weights: bool,
}

/// The queries of a search, and what to make of them.
pub struct Queries<'a> {
    /// Sequences, alignments or profiles.
    pub source: Source,
    /// How they become profiles.
    pub options: &'a QueryOptions,
    /// For single sequences; by default BLOSUM62, and nhmmer's figures for DNA.
    pub matrix: Option<&'a Matrix>,
    /// For calibrating E-values.
    pub seed: u64,
    /// Whether each query keeps its profile.
    pub keeps_profiles: bool,
}

impl QueryOptions {
    /// For queries that are alignments, and for the rounds after the first.
    pub fn builder(&self, seed: u64) -> Builder {
        Builder { weighted: !self.no_weights, effective: self.effective, seed, ..Builder::default() }
    }
}

impl Queries<'_> {
    /// Reads them, and makes a profile of each.
    pub fn into_search(self) -> Result<Search> {
        self.options.check()?;
        let codes = self.options.alphabet.clone().map(|molecule| molecule.0);
        let source = Source { codes, ..self.source.replayable()? };
        let format = self.options.query_format.map_or_else(|| format_of(&source), Ok)?;
        let scores_letters =
            self.matrix.is_some() || self.options.open_p.is_some() || self.options.extend_p.is_some();
        let profiles: Vec<Profile> = match format {
            QueryFormat::Sequences => return self.of_sequences(&source),
            _ if scores_letters => {
                return Err(Error::usage(
                    "`matrix`, `open_p` and `extend_p` are for queries that are single sequences",
                ));
            }
            QueryFormat::Profiles if !self.keeps_profiles => {
                return Search::read(source.files().iter().map(Origin::open));
            }
            QueryFormat::Profiles => {
                let files = source.files().iter().map(|file| Profile::read_all(file.open()?));
                files.collect::<Result<Vec<_>>>()?.concat()
            }
            QueryFormat::Alignments => {
                let builder = self.options.builder(self.seed);
                let build = |located: Result<Located<'_>>| profile_of(&located?, &source, None, &builder);
                source.stream_alignments().map(build).collect::<Result<_>>()?
            }
        };
        if self.keeps_profiles { Search::keeping(profiles) } else { Search::new(&profiles) }
    }

    fn of_sequences(&self, source: &Source) -> Result<Search> {
        let layouts = if source.files().is_empty() { Layouts::Any } else { Layouts::Named };
        let records = Record::read_all(&mut source.open(&Alphabet::written(), layouts)?)?;
        let gapped = records.iter().find(|record| record.letters.iter().any(|&letter| is_gap(letter)));
        if let Some(record) = gapped.filter(|_| self.options.query_format.is_none()) {
            return Err(record.error(
                "this query has gaps; say with `query_format` whether the file is one alignment or single sequences",
            ));
        }
        let chosen = source.codes.as_ref().or(self.matrix.map(Matrix::alphabet));
        let alphabet = Record::alphabet_of(&records, chosen)?;
        if let Some(dna) = records.iter().find(|record| !alphabet.is_dna() && record.is_surely_dna()) {
            return Err(dna.error(
                "this query looks like DNA, but the search is of protein; translate it first, or search DNA with 'mendov nhmmer'",
            ));
        }
        let mut mutations = match self.matrix {
            Some(matrix) => mutations_of(matrix, &alphabet)?,
            None if alphabet.is_dna() => Mutations::of_dna(),
            None => mutations_of(&Matrix::usual(&alphabet)?, &alphabet)?,
        };
        mutations.open = self.options.open_p.unwrap_or(mutations.open);
        mutations.extend = self.options.extend_p.unwrap_or(mutations.extend);
        Search::of_sequences(&records, &mutations, self.seed, self.keeps_profiles)
    }
}

/// By the signature of the first file.
fn format_of(source: &Source) -> Result<QueryFormat> {
    let Some(file) = source.files().first() else { return Ok(QueryFormat::Sequences) };
    Ok(match Format::of(file.open()?.peek()?) {
        Some(Format::Hmmer) => QueryFormat::Profiles,
        Some(format) if format != Format::Fasta && AlignmentReader::FORMATS.contains(&format) => {
            QueryFormat::Alignments
        }
        _ => QueryFormat::Sequences,
    })
}

fn mutations_of(matrix: &Matrix, alphabet: &Alphabet) -> Result<Mutations> {
    if matrix.alphabet() != alphabet {
        return Err(Error::usage("`matrix` is not for the alphabet of the queries; choose another"));
    }
    Mutations::of_scores(alphabet, |a, b| matrix.scores()[a * alphabet.code_count() + b])
}
