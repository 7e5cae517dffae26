//! Where sequences come from.

use std::path::{Path, PathBuf};

use mendov_io::table::Columns;
use mendov_io::{Error, Input, Meter, Result, excerpt};
use mendov_seq::{Alphabet, Layouts, Region, SequenceReader, Sequences};

use super::{Report, counted};

/// Sequence files, or one sequence given directly.
#[derive(Clone, Debug, Default)]
pub struct Source {
    /// Read in turn.
    pub files: Vec<PathBuf>,
    /// Stands in for the files; the record is named `1`.
    pub text: Option<String>,
    /// Restricts the run.
    pub region: Option<Region>,
    /// What the columns of a table mean.
    pub columns: Columns,
    /// Shows how far the run has come.
    pub meter: Meter,
}

impl Source {
    /// One file.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self { files: vec![path.into()], ..Self::default() }
    }

    /// A reader over all of the input, restricted to the region.
    pub fn open(&self, alphabet: &Alphabet, layouts: Layouts) -> Result<SequenceReader> {
        self.read(self.inputs(), alphabet, layouts)
    }

    /// A reader over the symbols that occur in the input, unless an alphabet is given.
    pub(super) fn open_states(&self, alphabet: Option<&Alphabet>) -> Result<SequenceReader> {
        self.read_any(self.inputs(), alphabet)
    }

    fn inputs(&self) -> impl Iterator<Item = Result<Input>> + Send + use<> {
        let meter = self.meter.clone();
        self.files.clone().into_iter().map(move |path| Input::open_metered(path, &meter))
    }

    /// As [`Source::open`], with `inputs` standing for the files.
    pub(super) fn read(
        &self,
        inputs: impl Iterator<Item = Result<Input>> + Send + 'static,
        alphabet: &Alphabet,
        layouts: Layouts,
    ) -> Result<SequenceReader> {
        if layouts == Layouts::Any || self.text.is_some() {
            return self.read_any(inputs, Some(alphabet));
        }
        let mut reader = SequenceReader::of_files(inputs, alphabet, layouts)?;
        reader.restrict(self.region.clone());
        Ok(reader)
    }

    fn read_any(
        &self,
        inputs: impl Iterator<Item = Result<Input>> + Send + 'static,
        alphabet: Option<&Alphabet>,
    ) -> Result<SequenceReader> {
        let mut reader = if let Some(text) = &self.text {
            if Path::new(text).is_file() && text.contains(['.', '/']) {
                return Err(Error::usage("--seq takes the letters themselves; give a file without --seq"));
            }
            let one_line = if text.starts_with('>') { text.clone() } else { text.replace(['\n', '\r'], " ") };
            SequenceReader::of_any(
                [Input::from_bytes("--seq", one_line)].into_iter(),
                alphabet,
                &self.columns,
            )?
        } else {
            SequenceReader::of_any(inputs, alphabet, &self.columns)?
        };
        reader.restrict(self.region.clone());
        Ok(reader)
    }

    /// The records that are not empty, by a pass of its own. Zero for a region, or for input that can
    /// be read only once.
    pub(super) fn count_ahead(&self, alphabet: &Alphabet, layouts: Layouts) -> Result<usize> {
        let mut count = 0;
        if self.region.is_none() && self.paths().all(|path| path != Path::new("-") && path.is_file()) {
            let (mut reader, mut batch) = (self.open(alphabet, layouts)?, Sequences::new(alphabet));
            if alphabet.is_dna() {
                reader.for_each_packed(|_, dna| {
                    count += usize::from(!dna.is_empty());
                    Ok(())
                })?;
            } else {
                while reader.read_batch(&mut batch, 1 << 20)? {
                    count += batch.iter().filter(|sequence| !sequence.is_empty()).count();
                }
            }
        }
        Ok(count)
    }

    /// Stands for the input in an error that cannot tell one file from another.
    pub(super) fn name(&self, reader: &SequenceReader) -> String {
        if self.files.len() > 1 {
            format!("one of {}", counted(self.files.len(), "file"))
        } else {
            reader.name().into()
        }
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(PathBuf::as_path)
    }
}

impl Report {
    /// A report that carries what the reader noticed.
    pub(super) fn of(summary: String, reader: &SequenceReader) -> Self {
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
