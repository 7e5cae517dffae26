//! Known labels from BED files.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use mendov_hmm::{Labelling, Model};
use mendov_io::{Error, Input, Result, excerpt};
use mendov_seq::{Sequences, bed};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::records::span;
use crate::files::counted;

/// A BED file of labelled regions.
#[derive(Clone, Debug, PartialEq)]
pub struct LabelFile {
    /// The label of every region; without it each has its own in the fourth column.
    pub label: Option<String>,
    /// The file.
    pub path: PathBuf,
}

impl From<&str> for LabelFile {
    /// Reads `FILE` or `LABEL=FILE`.
    fn from(text: &str) -> Self {
        match text.split_once('=').filter(|_| !Path::new(text).exists()) {
            Some((label, path)) => Self { label: Some(label.into()), path: path.into() },
            None => Self { label: None, path: text.into() },
        }
    }
}

/// What holds where the files say nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Unlabelled {
    /// There must be no such position.
    #[default]
    Refuse,
    /// Any label is possible.
    Unknown,
    /// This label.
    Label(String),
}

impl From<Option<String>> for Unlabelled {
    /// Reads a label or `unknown`.
    fn from(name: Option<String>) -> Self {
        name.map_or(Self::Refuse, |name| if name == "unknown" { Self::Unknown } else { Self::Label(name) })
    }
}

/// Labels for the records of an input.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Labels {
    /// No two regions may overlap, within a file or between files.
    pub files: Vec<LabelFile>,
    /// What holds elsewhere.
    pub unlabelled: Unlabelled,
}

struct Region {
    range: Range<usize>,
    label: String,
    file: usize,
    line: u64,
}

/// The files' contents, by record.
pub(super) struct Annotation {
    files: Vec<String>,
    unlabelled: Unlabelled,
    /// Regions in order, and whether the record has come up.
    records: HashMap<String, (Vec<Region>, bool)>,
}

/// A label's index. The name of a state will do if no other state shares its label.
fn label_index(model: &Model, name: &str) -> Result<usize> {
    let only_state = || {
        let label = &model.states()[model.state(name).ok()?].label;
        (model.states().iter().filter(|state| state.label == *label).count() == 1)
            .then(|| model.label(label).ok())?
    };
    model.label(name).or_else(|unknown| only_state().ok_or_else(|| Error::new(unknown)))
}

impl Labels {
    /// From `[LABEL=]FILE`s and a label or `unknown`; None if there are no files.
    pub fn parse(files: &[String], unlabelled: Option<String>) -> Option<Self> {
        let files: Vec<LabelFile> = files.iter().map(|file| LabelFile::from(&**file)).collect();
        (!files.is_empty()).then(|| Self { files, unlabelled: unlabelled.into() })
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|file| file.path.as_path())
    }

    /// Reads the files, and checks that every one of `models` has every label.
    pub(super) fn read(&self, models: &[Model]) -> Result<Annotation> {
        let check = |name: &str| models.iter().try_for_each(|model| label_index(model, name).map(drop));
        if let Unlabelled::Label(name) = &self.unlabelled {
            check(name).map_err(|error| Error::new(format_args!("--unlabelled: {error}")))?;
        }
        let mut annotation =
            Annotation { files: Vec::new(), unlabelled: self.unlabelled.clone(), records: HashMap::new() };
        for (file, LabelFile { label, path }) in self.files.iter().enumerate() {
            let mut input = Input::open(path)?;
            if input.peek()?.starts_with(b">") {
                return Err(
                    input.error("this is FASTA, but BED is needed; put the sequence files before --labels")
                );
            }
            annotation.files.push(input.name().to_owned());
            label.iter().try_for_each(|label| check(label)).map_err(|error| error.in_file(input.name()))?;
            bed::read(input, |feature| {
                let hint = |problem: &dyn std::fmt::Display| {
                    Error::new(format_args!("{problem} (to give every region one label, pass LABEL=FILE)"))
                };
                let label = label
                    .as_deref()
                    .or(feature.name)
                    .ok_or_else(|| hint(&"this region has no label in a fourth column"))?;
                check(label).map_err(|error| hint(&error))?;
                let region = Region { range: feature.range, label: label.into(), file, line: feature.line };
                annotation
                    .records
                    .entry(feature.chrom.into())
                    .or_default()
                    .0
                    .extend((!region.range.is_empty()).then_some(region));
                Ok(())
            })?;
        }
        annotation
            .records
            .values_mut()
            .for_each(|(regions, _)| regions.sort_by_key(|region| region.range.start));
        let overlaps = annotation
            .records
            .iter()
            .flat_map(|(id, (regions, _))| regions.windows(2).map(move |pair| (id, &pair[0], &pair[1])));
        if let Some((id, a, b)) =
            overlaps.filter(|(_, a, b)| b.range.start < a.range.end).min_by_key(|(.., b)| (b.file, b.line))
        {
            let other = format!(
                "{}-{} on line {} of {}",
                a.range.start, a.range.end, a.line, annotation.files[a.file]
            );
            return Err(annotation.error(id, b, &format!("overlaps {other}; merge or trim them")));
        }
        Ok(annotation)
    }
}

impl Annotation {
    fn error(&self, id: &str, region: &Region, problem: &str) -> Error {
        let Range { start, end } = region.range;
        Error::new(format_args!("the region {start}-{end} {problem}"))
            .in_file(&self.files[region.file])
            .at_line(region.line)
            .in_record(id)
    }

    /// Changes with any region or label.
    pub fn stamp(&self) -> u64 {
        let of_record = |(id, (regions, _)): (&String, &(Vec<Region>, bool))| {
            regions.iter().fold(0, |stamp, region| {
                xxh3_64_with_seed(format!("{id} {:?} {}", region.range, region.label).as_bytes(), stamp)
            })
        };
        self.records
            .iter()
            .map(of_record)
            .fold(xxh3_64_with_seed(format!("{:?}", self.unlabelled).as_bytes(), 0), u64::wrapping_add)
    }

    /// A labelling for each sequence of a batch.
    pub fn labellings(&mut self, model: &Model, batch: &Sequences) -> Result<Vec<Labelling>> {
        (0..batch.len())
            .map(|index| {
                self.labelling(model, batch.id(index), span(batch, index), batch.record_length(index))
            })
            .collect()
    }

    fn labelling(&mut self, model: &Model, id: &str, span: Range<usize>, length: usize) -> Result<Labelling> {
        self.records.get_mut(id).into_iter().for_each(|(_, seen)| *seen = true);
        let regions = self.records.get(id).map_or(&[][..], |(regions, _)| regions);
        if let Some(region) = regions.iter().find(|region| region.range.end > length) {
            return Err(self.error(
                id,
                region,
                &format!(
                    "runs past the end of its record, which has length {length}; is it from another assembly?"
                ),
            ));
        }
        let (mut labelling, mut covered) = (Labelling::new(), span.start);
        let inside =
            regions.iter().filter(|region| region.range.start < span.end && span.start < region.range.end);
        for region in inside.map(Some).chain([None]) {
            let range = region.map_or(span.end..span.end, |region| {
                region.range.start.max(span.start)..region.range.end.min(span.end)
            });
            match &self.unlabelled {
                _ if covered == range.start => {}
                Unlabelled::Unknown => {}
                Unlabelled::Label(name) => labelling
                    .push((covered - span.start..range.start - span.start, label_index(model, name)?)),
                Unlabelled::Refuse => {
                    let advice = "say what holds there with --unlabelled LABEL or --unlabelled unknown";
                    return Err(Error::usage(format_args!(
                        "no label covers {covered}-{}; {advice}",
                        range.start
                    ))
                    .in_file(self.files.join(", "))
                    .in_record(id));
                }
            }
            covered = range.end;
            if let Some(region) = region {
                labelling.push((
                    range.start - span.start..range.end - span.start,
                    label_index(model, &region.label)?,
                ));
            }
        }
        Ok(labelling)
    }

    /// After all batches: an error if no labelled record came up, a warning if some did not.
    pub fn unmatched(&self, restricted: bool) -> Result<Option<String>> {
        let unseen: Vec<&String> =
            self.records.iter().filter(|(_, (_, seen))| !seen).map(|(id, _)| id).collect();
        let Some(example) = unseen.iter().min().filter(|_| !restricted).map(|id| excerpt(id.as_bytes()))
        else {
            return Ok(None);
        };
        if unseen.len() == self.records.len() {
            return Err(Error::new(format_args!(
                "no labelled record, such as '{example}', is among the sequences; compare their ids"
            ))
            .in_file(self.files.join(", ")));
        }
        Ok(Some({
            format!(
                "the labels of {} were not used, as the sequences have no '{example}' or the like",
                counted(unseen.len(), "record")
            )
        }))
    }
}
