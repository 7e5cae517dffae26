//! Where sequences come from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use mendov_io::table::Columns;
use mendov_io::{Bytes, Error, Input, Meter, Origin, Result, excerpt};
use mendov_seq::signal::Signals;
use mendov_seq::{Alphabet, Layouts, Observations, Region, SequenceReader, Sequences, Strands, Supplied};

use super::{Report, TrackOptions, counted};
use crate::options::{Argument, Kind, Options, Paths, Value, choices};
use xxhash_rust::xxh3::Xxh3;

/// Sequences in files or in memory.
#[derive(Clone, Debug)]
pub enum Records {
    /// Read in turn.
    Files(Vec<Origin>),
    /// Values.
    Supplied(Arc<Supplied>),
    /// Values for a model over numbers, from [`Signals::new`].
    Numbers(Arc<Signals>),
}

impl Default for Records {
    fn default() -> Self {
        Self::Files(Vec::new())
    }
}

impl Argument for Records {
    fn kind() -> Kind {
        Kind::List(Box::new(Kind::Input("sequences")))
    }

    fn parse(value: Value) -> Result<Self, String> {
        let values = value.object().map(Self::Supplied).or_else(|value| value.object().map(Self::Numbers));
        values.or_else(|value| Vec::parse(value).map(Self::Files))
    }

    fn is_set(&self) -> bool {
        !matches!(self, Self::Files(files) if files.is_empty())
    }

    fn add_paths(&self, paths: &mut Paths) {
        if let Self::Files(files) = self {
            files.add_paths(paths);
        }
    }
}

choices!(Strands { "both" => Both, "given|forward" => Given });

/// What the columns of a table of states mean.
#[derive(Clone, Debug, PartialEq, Options)]
pub struct TableOptions {
    /// In a table, the column of states, by default "state"; or several, for a sequence in each row.
    /// For a hidden Markov model over numbers, its tracks
    #[option(value = "A,B", heading = "Tables")]
    pub columns: Vec<String>,
    /// Rows with the same value in this column form one sequence; by default "id"
    #[option(value = "C", heading = "Tables")]
    pub id_column: Option<String>,
    /// The column of numbers or dates that orders a sequence's rows; by default "time"
    #[option(value = "C", heading = "Tables")]
    pub time_column: Option<String>,
    /// What stands for no value, beside an empty cell; by default NA and the like
    #[option(value = "TEXT", hyphens, heading = "Tables")]
    pub missing: Option<String>,
}

impl TableOptions {
    /// The names of these options, for a verb that reads no table to leave out.
    pub(crate) const NAMES: &str = "columns id_column time_column missing";

    pub(crate) fn declared(&self) -> Columns {
        let Self { columns, id_column, time_column, missing } = self.clone();
        Columns { data: columns, id: id_column, time: time_column, missing: missing.into() }
    }
}

/// A stream of records, which a verb opens in the alphabet that it needs.
#[derive(Clone, Debug, Options)]
pub struct Source {
    /// FASTA, FASTQ, 2bit or text files, plain or gzip, zstd or xz; - reads standard input
    #[option(positional, value = "SEQS")]
    pub sequences: Records,
    /// One sequence, in place of files
    #[option(value = "LETTERS", conflicts = "sequences", command_only, hyphens)]
    pub seq: Option<String>,
    /// Restrict the run to ID or ID:START-END, counted from 1 with both ends included
    pub region: Option<Region>,
    /// What the columns of a table mean.
    #[option(flatten)]
    pub table: TableOptions,
    /// How tracks are read, for a model over numbers.
    #[option(skip)]
    pub tracks: TrackOptions,
    /// What arrays of codes mean to a verb that tells DNA from protein by the letters.
    #[option(skip)]
    pub codes: Option<Alphabet>,
    /// Shows how far the run has come.
    #[option(hidden)]
    pub meter: Meter,
}

impl From<Records> for Source {
    fn from(sequences: Records) -> Self {
        Self { sequences, ..Self::default() }
    }
}

impl Source {
    /// One file.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Records::Files(vec![Origin::File(path.into())]).into()
    }

    /// One sequence, named `1`.
    pub fn letters(letters: impl Into<Vec<u8>>) -> Self {
        let sequences = vec![Observations::Letters(Bytes::new(letters.into()))];
        Records::Supplied(Arc::new(Supplied {
            name: "the sequence".into(),
            sequences,
            ..Supplied::default()
        }))
        .into()
    }

    /// A reader over all of the input, restricted to the region.
    pub fn open(&self, alphabet: &Alphabet, layouts: Layouts) -> Result<SequenceReader> {
        self.read(Some(alphabet), layouts)
    }

    /// The same over the symbols that occur in the input, unless an alphabet is given.
    pub fn open_states(&self, alphabet: Option<&Alphabet>) -> Result<SequenceReader> {
        self.read(alphabet, Layouts::Any)
    }

    fn read(&self, alphabet: Option<&Alphabet>, layouts: Layouts) -> Result<SequenceReader> {
        if self.tracks != TrackOptions::default() {
            return Err(Error::usage("`bin`, `uncovered` and `per_interval` are for a model over numbers"));
        }
        let (meter, columns) = (self.meter.clone(), self.table.declared());
        let inputs = self.files().to_vec().into_iter().map(move |file| file.open_metered(&meter));
        let mut reader = match (&self.sequences, &self.seq, alphabet) {
            (Records::Supplied(values), ..) => {
                SequenceReader::of_supplied(values.clone(), alphabet, self.codes.as_ref())
            }
            (Records::Numbers(_), ..) => Err(Error::new("these are numbers, and letters are needed")),
            (_, Some(text), _) => SequenceReader::of_any([typed(text)].into_iter(), alphabet, &columns),
            _ if self.files().is_empty() => {
                Err(Error::usage("no sequences were given; name a file, or give `seq`"))
            }
            (.., Some(alphabet)) if layouts == Layouts::Named && !self.is_table() => {
                SequenceReader::of_files(inputs, alphabet, layouts)
            }
            _ => SequenceReader::of_any(inputs, alphabet, &columns),
        }?;
        reader.restrict(self.region.clone());
        Ok(reader)
    }

    fn is_table(&self) -> bool {
        matches!(self.files(), [Origin::Table(..)])
    }

    /// The files; there are none if the sequences are values.
    pub fn files(&self) -> &[Origin] {
        if let Records::Files(files) = &self.sequences { files } else { &[] }
    }

    /// The same input in a form that can be opened many times, even if it is a pipe.
    pub fn replayable(&self) -> Result<Self> {
        let Records::Files(files) = &self.sequences else { return Ok(self.clone()) };
        let files = files.iter().map(Origin::replayable).collect::<Result<_>>()?;
        Ok(Self { sequences: Records::Files(files), ..self.clone() })
    }

    /// Text that changes with the data. Checkpoints hold its hash, so its form must stay.
    pub fn stamp(&self) -> String {
        let paths: Vec<_> = self.files().iter().filter_map(Origin::path).collect();
        let stamps: Vec<u64> = match &self.sequences {
            Records::Files(files) => files.iter().map(Origin::stamp).collect(),
            Records::Supplied(values) => vec![values.stamp()],
            Records::Numbers(signals) => vec![stamp_of(signals)],
        };
        let is_declared = self.table != TableOptions::default();
        let table = if is_declared { format!(", {:?}", self.table) } else { String::new() };
        let is_binned = self.tracks != TrackOptions::default();
        let tracks = if is_binned { format!(", {:?}", self.tracks) } else { String::new() };
        format!("{paths:?}, {:?}, {:?}, {stamps:?}{table}{tracks}", self.seq, self.region)
    }

    /// The records that are not empty, by a pass of its own. Zero for a region, or for input that can
    /// be read only once.
    pub(super) fn count_ahead(&self, alphabet: &Alphabet, layouts: Layouts) -> Result<usize> {
        if self.region.is_some() || self.files().iter().any(Origin::is_stream) {
            return Ok(0);
        }
        let (mut reader, mut batch, mut count) = (self.open(alphabet, layouts)?, Sequences::new(alphabet), 0);
        if alphabet.is_dna() {
            reader.for_each_packed(|_, dna| {
                count += usize::from(!dna.is_empty());
                Ok(())
            })?;
        }
        while reader.read_batch(&mut batch, 1 << 20)? {
            count += batch.iter().filter(|sequence| !sequence.is_empty()).count();
        }
        Ok(count)
    }

    /// Stands for the input in an error that cannot tell one file from another.
    pub(super) fn name(&self, reader: &SequenceReader) -> String {
        match self.files().len() {
            ..=1 => reader.name().into(),
            files => format!("one of {}", counted(files, "file")),
        }
    }
}

fn stamp_of(signals: &Signals) -> u64 {
    let mut hash = Xxh3::new();
    signals
        .records()
        .iter()
        .for_each(|record| hash.update(format!("{} {:?}", record.id, record.rows).as_bytes()));
    signals.values().iter().for_each(|value| hash.update(&value.to_le_bytes()));
    hash.digest()
}

/// Letters that were typed as an option.
fn typed(text: &str) -> Result<Input> {
    if Path::new(text).is_file() && text.contains(['.', '/']) {
        return Err(Error::usage("`seq` takes the letters themselves; give a file without `seq`"));
    }
    let one_line = if text.starts_with('>') { text.into() } else { text.replace(['\n', '\r'], " ") };
    Input::from_bytes("`seq`", one_line)
}

impl<S> Report<S> {
    /// A report that carries what the reader noticed.
    pub(super) fn of(summary: S, reader: &SequenceReader) -> Self {
        let repeated = reader.repeated_ids().map(|(id, count)| {
            let (records, id) = (counted(count, "record"), excerpt(id.as_bytes()));
            format!("repeated record ids ({records}, the first '{id}'): their output rows cannot be told apart; give each record its own id")
        });
        let wrapped = reader.looks_wrapped().then(|| {
            "each line was read as a sequence of its own; if they are one, put a '>' header above".into()
        });
        Self { summary, warnings: reader.warnings().iter().cloned().chain(repeated).chain(wrapped).collect() }
    }
}
