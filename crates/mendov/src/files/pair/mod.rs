//! `mendov pair`.

mod layouts;

use std::path::Path;
use std::sync::Arc;

use mendov_io::{Bytes, Error, Input, Meter, Result, Sink, format_extension};
use mendov_pair::{Matrix, Mutation};
use mendov_seq::{Observations, Region, Supplied};

use super::{Destination, Given, Job, Outputs, Report, Source, Stored, jobs};
use crate::options::{Argument, Kind, Options, Paths, Value, choices};
use crate::verbs::Records;
use crate::verbs::pair::matrix::{self, Basis};
use crate::verbs::pair::{align, score};

jobs! { "score" => Score, "align" => Align, "matrix" => Describe }

impl Stored for Matrix {
    const NAME: &str = "substitution matrix";

    fn read(input: Input) -> Result<Self> {
        Self::read(input)
    }
}

/// A matrix, which users may also give by a name that [`Matrix::named`] knows. A file of that name wins.
#[derive(Debug)]
pub struct GivenMatrix(pub Given<Matrix>);

impl Argument for GivenMatrix {
    fn kind() -> Kind {
        Given::<Matrix>::kind()
    }

    fn parse(value: Value) -> Result<Self, String> {
        let given = Given::parse(value)?;
        let Some(path) = given.path().filter(|path| !path.is_file()) else { return Ok(Self(given)) };
        let name = path.to_string_lossy();
        match Matrix::named(&name) {
            Ok(matrix) => Ok(Self(Given::Value(matrix.into()))),
            Err(_) if name == "-" || name.contains(['/', '.']) || path.exists() => Ok(Self(given)),
            Err(error) => Err(error.to_string()),
        }
    }

    fn add_paths(&self, paths: &mut Paths) {
        self.0.add_paths(paths);
    }
}

/// The option that all three jobs have.
#[derive(Debug, Options)]
pub struct MatrixOption {
    /// The substitution matrix: BLOSUM45, 50, 62, 80 or 90, any PAM such as PAM120, NUC.4.4, HOXD70, or a
    /// file; by default BLOSUM62, and for DNA 2 for a match and -3 for a mismatch
    #[option(short = 'm', value = "NAME|FILE", heading = "Scores")]
    pub matrix: Option<GivenMatrix>,
}

impl MatrixOption {
    fn read(&self) -> Result<Option<Arc<Matrix>>> {
        self.matrix.as_ref().map(|matrix| matrix.0.read()).transpose()
    }
}

/// Records for which the command takes one file, so that another argument may follow.
#[derive(Debug)]
pub struct Sequences(pub Records);

impl<P: AsRef<Path>> From<P> for Sequences {
    fn from(path: P) -> Self {
        Self(Records::Files(vec![path.into()]))
    }
}

impl Argument for Sequences {
    fn kind() -> Kind {
        Records::kind().item().clone()
    }

    fn parse(value: Value) -> Result<Self, String> {
        Records::parse(value).map(Self)
    }

    fn add_paths(&self, paths: &mut Paths) {
        self.0.add_paths(paths);
    }
}

/// Score every two rows of an alignment
///
/// Columns in which both rows have a gap do not count.
#[derive(Debug, Options)]
#[option(example = "mendov pair score --seq HEAGAWGHE-E --seq --P-AW-HEAE --matrix BLOSUM50")]
pub struct Score {
    /// Aligned FASTA, A2M, A3M, Stockholm, Clustal, PHYLIP or Nexus; - reads standard input
    #[option(positional)]
    pub aligned: Option<Sequences>,
    /// A row, with - for gaps, in place of a file; give two or more
    #[option(value = "LETTERS", repeated, hyphens, conflicts = "aligned", command_only)]
    pub seq: Vec<String>,
    /// The matrix.
    #[option(flatten)]
    pub scores: MatrixOption,
    /// How to score.
    #[option(flatten)]
    pub options: score::Options,
    /// The table
    #[option(default = "-")]
    pub output: Destination,
    /// Counts the rows done.
    #[option(hidden)]
    pub meter: Meter,
}

impl Job for Score {
    type Summary = score::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<score::Summary>> {
        let records = match self.aligned {
            Some(Sequences(records)) => records,
            None if self.seq.is_empty() => return Err(Error::usage("give `aligned`, or `seq` for each row")),
            None => {
                let sequences =
                    self.seq.into_iter().map(|row| Observations::Letters(Bytes::new(row))).collect();
                Records::Supplied(Arc::new(Supplied {
                    name: "`seq`".into(),
                    sequences,
                    ..Supplied::default()
                }))
            }
        };
        let source = Source { meter: self.meter, ..records.into() };
        outputs.with_table(&self.output, |rows| {
            score::run(&source, self.scores.read()?.as_deref(), &self.options, rows)
        })
    }
}

/// What is written of each pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the choices below explain them")]
pub enum Format {
    Scores,
    Alignments,
    Text,
    Fasta,
}

choices!(Format {
    "scores" => Scores: "A table of scores and E-values",
    "alignments" => Alignments: "The same with each alignment's place, counts, CIGAR and rows",
    "text" => Text: "Alignments to read",
    "fasta" => Fasta: "Two aligned records a pair",
});

const FASTA: [&str; 5] = ["fa", "fasta", "afa", "faa", "fna"];

/// Align every sequence of A with every sequence of B
///
/// The E-value is the number of targets that would score as well if the letters were shuffled. Positions
/// count from 1 on the forward strand and include both ends; they are 0 if nothing aligns.
#[derive(Debug, Options)]
#[option(example = "mendov pair align queries.fa proteins.fa --max-e 0.01 --format alignments\n\
                    mendov pair align --seq HEAGAWGHEE --seq PAWHEAE --global --format text")]
pub struct Align {
    /// The queries: FASTA, FASTQ or 2bit, plain or compressed; - reads standard input
    #[option(positional, value = "A")]
    pub queries: Option<Sequences>,
    /// The targets; by default the queries
    #[option(positional, value = "B")]
    pub targets: Option<Sequences>,
    /// The query's letters, in place of file A; a second stands for B
    #[option(value = "LETTERS", repeated, command_only)]
    pub seq: Vec<String>,
    /// Restrict the targets to ID or ID:START-END, counted from 1 with both ends included
    pub region: Option<Region>,
    /// What to write of each pair; by default scores, or fasta for an output named FILE.fa
    pub format: Option<Format>,
    /// Align the parts that match best (Smith-Waterman); this is the default
    #[option(conflicts = "global free_ends", command_only)]
    pub local: bool,
    /// The matrix.
    #[option(flatten)]
    pub scores: MatrixOption,
    /// How to align.
    #[option(flatten)]
    pub options: align::Options,
    /// The pairs
    #[option(default = "-")]
    pub output: Destination,
    /// Counts the pairs done.
    #[option(hidden)]
    pub meter: Meter,
}

impl Job for Align {
    type Summary = align::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<align::Summary>> {
        let typed = self.seq.into_iter().map(|letters| Source { seq: Some(letters), ..Source::default() });
        let given = self.queries.into_iter().chain(self.targets).map(|Sequences(records)| records.into());
        let mut sources: Vec<_> =
            typed.chain(given).map(|source| Source { meter: self.meter.clone(), ..source }).collect();
        let ([targets] | [_, targets]) = &mut sources[..] else {
            return Err(Error::usage("give one or two inputs in all, each a file or a `seq`"));
        };
        targets.region = self.region;
        let names_fasta = self.output.path().is_some_and(|path| FASTA.contains(&&*format_extension(path)));
        let format = self.format.unwrap_or(if names_fasta { Format::Fasta } else { Format::Scores });
        let formatted = |extensions, write: fn(&_, &mut _)| {
            Ok(self.output.text(extensions)?.map(|file| Sink::formatted(file, write)).unwrap_or_default())
        };
        let mut rows = match format {
            Format::Scores | Format::Alignments => self.output.table(),
            Format::Text => formatted(&["txt"], layouts::write_text),
            Format::Fasta => formatted(&FASTA, layouts::write_fasta),
        }?;
        let options = align::Options {
            aligns: format != Format::Scores,
            has_midlines: format == Format::Text,
            ..self.options
        };
        let report =
            align::run(&sources[0], sources.get(1), self.scores.read()?.as_deref(), &options, &mut rows)?;
        outputs.add("output", rows).map(|()| report)
    }
}

/// Write a substitution matrix as NCBI text, with its lambda, K and entropy
#[derive(Debug, Options)]
#[option(example = "mendov pair matrix BLOSUM62 --statistics\nmendov pair matrix --pam 120\n\
                    mendov pair matrix --from families.sto --identity 62 -o own.txt")]
pub struct Describe {
    /// The matrix to write, as for `matrix`
    #[option(positional, value = "NAME|FILE", conflicts = "matrix match")]
    pub name: Option<GivenMatrix>,
    /// For `pam`, a chain file of one step of mutation, whose states are the letters; by default Dayhoff's,
    /// or for DNA Kimura's
    #[option(requires = "pam")]
    pub chain: Option<Given<mendov_chain::Matrix>>,
    /// Count a matrix from these alignments, as the BLOSUMs were
    #[option(value = "ALIGNMENT", many, conflicts = "name matrix match")]
    pub from: Records,
    /// Write a table of lambda, K and entropy, also with gaps, in place of the matrix
    #[option(long = "statistics", command_only)]
    pub only_statistics: bool,
    /// The matrix.
    #[option(flatten)]
    pub scores: MatrixOption,
    /// How to work one out.
    #[option(flatten)]
    pub options: matrix::Options,
    /// The matrix
    #[option(default = "-")]
    pub output: Destination,
    /// The table of statistics, beside the matrix.
    #[option(hidden, conflicts = "only_statistics")]
    pub statistics: Destination,
    /// Counts the bytes read.
    #[option(hidden)]
    pub meter: Meter,
}

impl Job for Describe {
    type Summary = matrix::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<matrix::Summary>> {
        let (mut statistics, file) = if self.only_statistics {
            (self.output.table()?, None)
        } else {
            (self.statistics.table()?, self.output.file(&["txt", "mat"])?)
        };
        let given = MatrixOption { matrix: self.name.or(self.scores.matrix) }.read()?;
        let chain = self.chain.as_ref().map(read_mutation).transpose()?;
        let alignments = Source { meter: self.meter, ..self.from.into() };
        let basis = match (&given, &chain) {
            (Some(matrix), _) => Basis::Matrix(matrix),
            (_, Some(chain)) => Basis::Chain(chain),
            _ if alignments.sequences.is_set() => Basis::Alignments(&alignments),
            _ => Basis::Options,
        };
        let report = matrix::run(basis, &self.options, &mut statistics)?;
        outputs.add("statistics", statistics)?;
        outputs.add_value("output", report.summary.matrix.to_string(), file, |text, file| {
            file.write(text.as_bytes())
        })?;
        Ok(report)
    }
}

fn read_mutation(given: &Given<mendov_chain::Matrix>) -> Result<Mutation> {
    let chain = Arc::unwrap_or_clone(given.read()?).into_chain()?;
    Mutation::new(&chain)
        .map_err(|error| given.path().map(Path::display).into_iter().fold(error, Error::in_file))
}
