//! Known labels of regions.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use mendov_hmm::{Labelling, Model};
use mendov_io::{Error, Input, Result, Text, excerpt};
use mendov_seq::{Sequences, bed};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::records::span;
use crate::verbs::{Source, counted};

/// What holds where no region is.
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

/// Where a region was read, for messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    file: usize,
    line: u64,
}

#[derive(Clone, Debug)]
struct Region {
    range: Range<usize>,
    label: Text,
    place: Place,
}

#[derive(Clone, Debug, Default)]
struct Record {
    /// In order.
    regions: Vec<Region>,
    has_come_up: bool,
}

/// Labelled regions of the records of an input. No two may overlap.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    unlabelled: Unlabelled,
    files: Vec<String>,
    records: HashMap<String, Record>,
    /// Where each label was first used.
    labels: BTreeMap<Text, Place>,
}

/// A label's index. The name of a state will do if no other state shares its label.
fn label_index(model: &Model, name: &str) -> Result<usize> {
    let only_state = || {
        let label = &model.states()[model.state(name).ok()?].label;
        let sharing = model.states().iter().filter(|state| state.label == *label).count();
        model.label(label).ok().filter(|_| sharing == 1)
    };
    model.label(name).or_else(|unknown| only_state().ok_or_else(|| Error::new(unknown)))
}

impl Labels {
    /// No regions yet.
    pub fn new(unlabelled: Unlabelled) -> Self {
        Self { unlabelled, ..Self::default() }
    }

    /// Adds the regions of BED. Each has `label`, or without one its own in the fourth column.
    pub fn read(&mut self, input: Input, label: Option<&str>) -> Result<()> {
        let file = self.files.len();
        self.files.push(input.name().to_owned());
        bed::read(input, |feature| {
            let problem =
                "this region has no label in a fourth column (to give every region one, pass LABEL=FILE)";
            let label = Text::from(label.or(feature.name).ok_or_else(|| Error::new(problem))?);
            let region = Region { range: feature.range, label, place: Place { file, line: feature.line } };
            self.labels.entry(region.label.clone()).or_insert(region.place);
            let regions = &mut self.records.entry(feature.chrom.into()).or_default().regions;
            regions.extend((!region.range.is_empty()).then_some(region));
            Ok(())
        })?;
        self.records.values_mut().for_each(|record| record.regions.sort_by_key(|region| region.range.start));
        self.refuse_overlaps()
    }

    fn refuse_overlaps(&self) -> Result<()> {
        let neighbours = self
            .records
            .iter()
            .flat_map(|(id, record)| record.regions.windows(2).map(move |pair| (id, pair)));
        let overlaps = neighbours.filter(|(_, pair)| pair[1].range.start < pair[0].range.end);
        let Some((id, [first, second])) = overlaps.min_by_key(|(_, pair)| pair[1].place) else {
            return Ok(());
        };
        let (Range { start, end }, Place { file, line }) = (&first.range, first.place);
        let problem =
            format!("overlaps {start}-{end} on line {line} of {}; merge or trim them", self.files[file]);
        Err(self.error(id, second, &problem))
    }

    /// Refuses a label that the model lacks.
    pub(super) fn check(&self, model: &Model) -> Result<()> {
        if let Unlabelled::Label(name) = &self.unlabelled {
            label_index(model, name).map_err(|error| Error::new(format_args!("`unlabelled`: {error}")))?;
        }
        let unknown =
            self.labels.iter().filter_map(|(name, place)| Some((*place, label_index(model, name).err()?)));
        let Some((Place { file, line }, problem)) = unknown.min_by_key(|(place, _)| *place) else {
            return Ok(());
        };
        let problem = format!("{problem} (to give every region one label, pass LABEL=FILE)");
        Err(Error::new(problem).in_file(&self.files[file]).at_line(line))
    }

    fn error(&self, id: &str, region: &Region, problem: &str) -> Error {
        let (Range { start, end }, Place { file, line }) = (&region.range, region.place);
        Error::new(format_args!("the region {start}-{end} {problem}"))
            .in_file(&self.files[file])
            .at_line(line)
            .in_record(id)
    }

    /// Changes with any region or label.
    pub(super) fn stamp(&self) -> u64 {
        let of_record = |(id, record): (&String, &Record)| {
            let texts =
                record.regions.iter().map(|region| format!("{id} {:?} {}", region.range, region.label));
            texts.fold(0, |stamp, text| xxh3_64_with_seed(text.as_bytes(), stamp))
        };
        let of_gaps = xxh3_64_with_seed(format!("{:?}", self.unlabelled).as_bytes(), 0);
        self.records.iter().map(of_record).fold(of_gaps, u64::wrapping_add)
    }

    /// A labelling for each sequence of a batch.
    pub(super) fn labellings(&mut self, model: &Model, batch: &Sequences) -> Result<Vec<Labelling>> {
        let labelling = |index: usize| {
            self.records.get_mut(batch.id(index)).into_iter().for_each(|record| record.has_come_up = true);
            self.labelling(model, batch.id(index), span(batch, index), batch.record_length(index))
        };
        (0..batch.len()).map(labelling).collect()
    }

    fn labelling(&self, model: &Model, id: &str, span: Range<usize>, length: usize) -> Result<Labelling> {
        let regions = self.records.get(id).map_or(&[][..], |record| &record.regions);
        if let Some(region) = regions.iter().find(|region| region.range.end > length) {
            let problem = format!(
                "runs past the end of its record, which has length {length}; is it from another assembly?"
            );
            return Err(self.error(id, region, &problem));
        }
        let (mut labelling, mut covered) = (Labelling::new(), span.start);
        let mut add = |range: Range<usize>, label: Option<&str>| {
            let label = label.map(|label| label_index(model, label)).transpose()?;
            labelling.extend(label.map(|label| (range.start - span.start..range.end - span.start, label)));
            Ok::<_, Error>(())
        };
        for region in
            regions.iter().filter(|region| region.range.start < span.end && span.start < region.range.end)
        {
            let range = region.range.start.max(span.start)..region.range.end.min(span.end);
            add(covered..range.start, self.label_of_gap(id, covered..range.start)?)?;
            covered = range.end;
            add(range, Some(&region.label))?;
        }
        add(covered..span.end, self.label_of_gap(id, covered..span.end)?)?;
        Ok(labelling)
    }

    fn label_of_gap(&self, id: &str, Range { start, end }: Range<usize>) -> Result<Option<&str>> {
        match &self.unlabelled {
            _ if start == end => Ok(None),
            Unlabelled::Unknown => Ok(None),
            Unlabelled::Label(name) => Ok(Some(name)),
            Unlabelled::Refuse => {
                let advice = "say what holds there with `unlabelled` LABEL or `unlabelled` unknown";
                let error = Error::usage(format_args!("no label covers {start}-{end}; {advice}"));
                Err(error.in_file(self.files.join(", ")).in_record(id))
            }
        }
    }

    /// After all batches: an error if no labelled record came up, a warning if some did not.
    pub(super) fn unmatched(&self, source: &Source) -> Result<Option<String>> {
        let unseen: Vec<&String> =
            self.records.iter().filter(|(_, record)| !record.has_come_up).map(|(id, _)| id).collect();
        let Some(example) = unseen.iter().min().filter(|_| source.region.is_none()) else { return Ok(None) };
        let example = excerpt(example.as_bytes());
        if unseen.len() == self.records.len() {
            let problem =
                format!("no labelled record, such as '{example}', is among the sequences; compare their ids");
            return Err(Error::new(problem).in_file(self.files.join(", ")));
        }
        let records = counted(unseen.len(), "record");
        Ok(Some(format!(
            "the labels of {records} were not used, as the sequences have no '{example}' or the like"
        )))
    }
}
