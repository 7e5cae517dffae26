//! Learning a profile from unaligned sequences, and aligning sequences to one.

use std::path::{Path, PathBuf};

use mendov_io::{Error, Input, Output, Result, excerpt};
use mendov_profile::{Builder, Learner, Method, Mode, MultipleAlignment, Profile, ProfileReader, Scorer};
use mendov_seq::{Alphabet, Layouts, Record, SequenceReader};

use super::rows::Format;
use crate::files::{Report, Source, counted, outputs};

/// Unaligned sequences, as written and encoded.
struct Family {
    reader: SequenceReader,
    name: String,
    records: Vec<Record>,
    alphabet: Alphabet,
    codes: Vec<Vec<u8>>,
}

impl Family {
    fn read(source: &Source, alphabet: Option<&Alphabet>) -> Result<Self> {
        let mut reader = source.open(&Alphabet::written(), Layouts::Named)?;
        let (records, name) = (Record::read_all(&mut reader)?, source.name(&reader));
        let alphabet = Record::alphabet_of(&records, alphabet).map_err(|e| e.in_file(&name))?;
        let codes = records.iter().map(|record| record.codes(&alphabet)).collect();
        Ok(Self { reader, name, records, alphabet, codes })
    }

    fn sequences(&self) -> Vec<&[u8]> {
        self.codes.iter().map(Vec::as_slice).collect()
    }
}

/// Writes the HMMER3 profile that unaligned sequences of one family suggest.
#[derive(Clone, Debug)]
pub struct Train {
    /// The sequences.
    pub source: Source,
    /// Where the profile goes.
    pub output: PathBuf,
    /// In place of the first file's name.
    pub name: Option<String>,
    /// In place of the one that the letters suggest.
    pub alphabet: Option<Alphabet>,
    /// How to learn.
    pub learner: Learner,
    /// How to turn the last counts into a profile; its choice of columns and its weights are not used.
    pub builder: Builder,
}

impl Train {
    /// Learns, calibrates and writes.
    pub fn run(&self) -> Result<Report> {
        mendov_io::check_paths(&self.source.paths().collect::<Vec<_>>(), &[&self.output])?;
        let mut output = outputs::create(&self.output, &["hmm"])?;
        let family = Family::read(&self.source, self.alphabet.as_ref())?;
        let learned =
            self.learner.learn(&family.alphabet, &family.sequences()).map_err(|e| e.in_file(&family.name))?;
        let name = self.name.clone().filter(|name| !name.trim().is_empty());
        let profile = learned
            .profile(&name.unwrap_or_else(|| super::named_after(self.source.paths().next())), &self.builder);
        output.write(profile.to_string().as_bytes())?;
        output.commit()?;
        let (nodes, sequences) = (counted(profile.len(), "node"), counted(family.records.len(), "sequence"));
        Ok(Report::of(format!("learned a profile of {nodes} from {sequences}"), &family.reader))
    }
}

/// What sequences are aligned to.
#[derive(Clone, Debug)]
pub enum Model {
    /// A profile in a file. Insertions stay unaligned.
    Given {
        /// HMMER3 text.
        path: PathBuf,
        /// The name or accession of the one to use, if the file holds several.
        name: Option<String>,
        /// Whether a sequence may match a part of it.
        mode: Mode,
        /// Which alignment of each sequence.
        method: Method,
    },
    /// A profile learned from the sequences. Long insertions are aligned with each other too.
    Learned {
        /// How to learn.
        learner: Learner,
        /// In place of the one that the letters suggest.
        alphabet: Option<Alphabet>,
        /// Where to write the profile as well.
        save: Option<PathBuf>,
    },
}

/// Writes a multiple alignment.
#[derive(Clone, Debug)]
pub struct Align {
    /// The sequences; any gaps in them are dropped.
    pub source: Source,
    /// What they are aligned to.
    pub model: Model,
    /// Where the alignment goes.
    pub output: PathBuf,
    /// In place of the one that the output's extension asks for.
    pub format: Option<Format>,
}

impl Align {
    /// Aligns on threads, and writes the rows in the order of the input.
    pub fn run(&self) -> Result<Report> {
        let (given, save) = match &self.model {
            Model::Given { path, .. } => (Some(&**path), None),
            Model::Learned { save, .. } => (None, save.as_deref()),
        };
        let inputs: Vec<&Path> = self.source.paths().chain(given).collect();
        mendov_io::check_paths(&inputs, &save.into_iter().chain([&*self.output]).collect::<Vec<_>>())?;
        let format = self.format.map_or_else(|| outputs::format_of(&self.output, &Format::EXTENSIONS), Ok)?;
        let mut output = Output::create(&self.output)?;
        let mut saved = save.map(|path| outputs::create(path, &["hmm"])).transpose()?;
        let read = |alphabet: Option<&Alphabet>| {
            Family::read(&self.source, alphabet)
                .and_then(|family| format.check(&family.records).map(|()| family))
        };
        let (family, alignment) = match &self.model {
            Model::Given { path, name, mode, method } => {
                let profile = one_profile(path, name.as_deref())?;
                let family = read(Some(profile.alphabet()))?;
                family
                    .alphabet
                    .refuse_dna(family.sequences(), "profiles")
                    .map_err(|e| e.in_file(&family.name))?;
                let paths = Scorer::new(&profile, *mode).align_all(&family.sequences(), *method);
                (family, MultipleAlignment::of(paths, profile.len()))
            }
            Model::Learned { learner, alphabet, .. } => {
                let family = read(alphabet.as_ref())?;
                let sequences = family.sequences();
                let learned =
                    learner.learn(&family.alphabet, &sequences).map_err(|e| e.in_file(&family.name))?;
                if let Some(file) = &mut saved {
                    let (name, builder) = (
                        super::named_after(self.source.paths().next()),
                        Builder { seed: learner.seed, ..Builder::default() },
                    );
                    file.write(learned.profile(&name, &builder).to_string().as_bytes())?;
                }
                let alignment = if format == Format::Stockholm {
                    learned.align(&sequences)
                } else {
                    learned.align_without_confidence(&sequences)
                };
                (family, alignment)
            }
        };
        format.write(&family.records, &alignment, &mut output)?;
        Output::commit_all([output].into_iter().chain(saved))?;
        let (sequences, columns) =
            (counted(family.records.len(), "sequence"), counted(alignment.width(), "column"));
        let matches = alignment.consensus().iter().filter(|&&is_match| is_match).count();
        Ok(Report::of(
            format!("aligned {sequences} in {columns}, {matches} of them the profile's"),
            &family.reader,
        ))
    }
}

fn one_profile(path: &Path, wanted: Option<&str>) -> Result<Profile> {
    let input = Input::open(path)?;
    let (file, mut reader) = (input.name().to_owned(), ProfileReader::new(input));
    while let Some(text) = reader.next_text()? {
        let profile = text.parse()?;
        let Some(wanted) = wanted else {
            let several = || Error::new("a second profile starts here; choose one with --name");
            return reader.next_text()?.map_or(Ok(profile), |second| Err(second.locate(several())));
        };
        let accession = profile.accession.as_deref().unwrap_or(&profile.name);
        if [&*profile.name, accession, accession.split('.').next().unwrap_or(accession)].contains(&wanted) {
            return Ok(profile);
        }
    }
    let wanted = excerpt(wanted.unwrap_or_default().as_bytes());
    Err(Error::new(format_args!("no profile has the name or accession '{wanted}'")).in_file(file))
}
