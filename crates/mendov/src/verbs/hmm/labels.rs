//! Known labels of regions.

mod features;
mod overlaps;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::sync::OnceLock;

use mendov_hmm::{Labelling, Model};
use mendov_io::{Error, Input, Result, Text, excerpt};
use mendov_seq::{Strand, bed, gff};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use self::features::Selection;
use self::overlaps::{Clash, Piece};
use super::observed::Observed;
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
struct File {
    name: String,
    is_gff: bool,
    /// Whether features were picked by type. Those give way to the regions of earlier files.
    is_picked: bool,
}

#[derive(Clone, Debug)]
struct Region {
    range: Range<usize>,
    label: Text,
    strand: Option<Strand>,
    place: Place,
}

#[derive(Clone, Debug, Default)]
struct Record {
    /// As they were read, in the order of their starts.
    regions: Vec<Region>,
    /// What is left of them once overlaps are settled.
    pieces: Vec<Piece>,
    has_come_up: bool,
}

/// Labelled regions of the records of an input.
///
/// A region labelled `coding` on the plus strand counts as `coding+` if the model has that label
/// and no `coding`, and likewise on the minus strand.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    unlabelled: Unlabelled,
    files: Vec<File>,
    records: HashMap<String, Record>,
    /// Where each label was first used on each strand.
    labels: BTreeMap<(Text, Option<Strand>), Place>,
    /// The labels whose strands count for the first model that was checked. The stamp ignores other strands.
    stamped_strands: OnceLock<BTreeSet<Text>>,
}

/// A label's index. The name of a state will do if no other state shares its label.
fn find_label(model: &Model, name: &str) -> Option<usize> {
    let index = |name: &str| model.labels().iter().position(|label| label == name);
    index(name).or_else(|| {
        let label = &model.states().iter().find(|state| state.name == name)?.label;
        let sharing = model.states().iter().filter(|state| state.label == *label).count();
        index(label).filter(|_| sharing == 1)
    })
}

fn label_index(model: &Model, name: &str) -> Result<usize> {
    find_label(model, name).map_or_else(|| model.label(name).map_err(Error::new), Ok)
}

fn on_strand(label: &str, strand: Option<Strand>) -> Text {
    Text::from_iter([label, strand.map_or("", Strand::sign)])
}

impl Labels {
    /// No regions yet.
    pub fn new(unlabelled: Unlabelled) -> Self {
        Self { unlabelled, ..Self::default() }
    }

    /// Adds the regions of BED, GFF3 or GTF. Each has `label`, or without one its name in BED and its
    /// type in GFF. For GFF, `label` may pick types, as `coding:CDS,stop_codon` does.
    ///
    /// Regions of one label may overlap. Picked features give way to what was read before, and any
    /// other overlap is refused.
    pub fn read(&mut self, mut input: Input, label: Option<&str>) -> Result<()> {
        let name = input.name().to_owned();
        let selection = Selection::parse(label);
        // An empty file is BED with no regions, unless features were expected of it.
        if gff::is_gff(&mut input)? || (selection.has_types() && input.peek()?.trim_ascii().is_empty()) {
            self.files.push(File { name, is_gff: true, is_picked: selection.has_types() });
            selection.read(input, |feature, range, label| {
                self.add(feature.chrom, range, label, feature.strand, feature.line);
            })?;
        } else {
            self.files.push(File { name, is_gff: false, is_picked: false });
            bed::read(input, |feature| {
                let problem =
                    "this region has no label in a fourth column (to give every region one, pass LABEL=FILE)";
                let label = label.or(feature.name).ok_or_else(|| Error::new(problem))?;
                self.add(feature.chrom, feature.range, label, feature.strand, feature.line);
                Ok(())
            })?;
        }
        self.settle_overlaps()?;
        self.refuse_hidden_file()
    }

    fn add(&mut self, id: &str, range: Range<usize>, label: &str, strand: Option<Strand>, line: u64) {
        let place = Place { file: self.files.len() - 1, line };
        self.labels.entry((label.into(), strand)).or_insert(place);
        let regions = &mut self.records.entry(id.into()).or_default().regions;
        if !range.is_empty() {
            regions.push(Region { range, label: label.into(), strand, place });
        }
    }

    fn settle_overlaps(&mut self) -> Result<()> {
        let mut clashes = Vec::new();
        for (id, record) in &mut self.records {
            record.regions.sort_by_key(|region| region.range.start);
            match overlaps::settle(&record.regions, &self.files) {
                Ok(pieces) => record.pieces = pieces,
                Err(clash) => clashes.push((id.clone(), *clash)),
            }
        }
        let Some((id, Clash { first, second })) = clashes.iter().min_by_key(|(_, clash)| clash.second.place)
        else {
            return Ok(());
        };
        let advice = if self.files[first.place.max(second.place).file].is_gff {
            "pick features by type, as in coding:CDS=FILE"
        } else {
            "their labels differ, so trim one"
        };
        let (file, line) = (&self.files[first.place.file].name, first.place.line);
        let problem = format!("overlaps {} on line {line} of {file}; {advice}", self.as_written(first));
        Err(self.error(id, second, &problem))
    }

    /// With genes given before their exons, the exons would silently count for nothing.
    fn refuse_hidden_file(&self) -> Result<()> {
        let last = self.files.len() - 1;
        let mut all = self.records.values().flat_map(|record| &record.regions);
        let Some(Region { label, .. }) = all.find(|region| region.place.file == last) else { return Ok(()) };
        let shows =
            |record: &Record| record.pieces.iter().any(|piece| record.regions[piece.region].label == *label);
        if !self.files[last].is_picked || self.records.values().any(shows) {
            return Ok(());
        }
        let problem = format!(
            "all that is picked for '{label}' lies within labels given before it; give the innermost first"
        );
        Err(Error::new(problem).in_file(&self.files[last].name))
    }

    /// Refuses a label that the model lacks.
    pub(super) fn check(&self, model: &Model) -> Result<()> {
        if let Unlabelled::Label(name) = &self.unlabelled {
            label_index(model, name).map_err(|error| Error::new(format_args!("`unlabelled`: {error}")))?;
        }
        let stranded = self.stranded(|name| find_label(model, name).is_some());
        self.stamped_strands.get_or_init(|| stranded.clone());
        let problem = |label: &str, strand: Option<Strand>| match strand {
            _ if !stranded.contains(label) => {
                let error = label_index(model, label).err()?;
                Some(format!("{error} (to give every region one label, pass LABEL=FILE)"))
            }
            None => Some(format!("this region has no strand, but the model has '{label}' only with + or -")),
            Some(_) => label_index(model, &on_strand(label, strand)).err().map(|error| error.to_string()),
        };
        let unknown = self
            .labels
            .iter()
            .filter_map(|((label, strand), place)| Some((*place, problem(label, *strand)?)));
        let Some((Place { file, line }, problem)) = unknown.min() else { return Ok(()) };
        Err(Error::new(problem).in_file(&self.files[file].name).at_line(line))
    }

    /// The labels as they were read, without strands.
    pub(super) fn names(&self) -> BTreeSet<&str> {
        self.labels.keys().map(|(label, _)| label.as_str()).collect()
    }

    /// The labels that a model, or the other side of a comparison, knows only with a strand's sign.
    pub(super) fn stranded(&self, is_known: impl Fn(&str) -> bool) -> BTreeSet<Text> {
        let has_sign = |label: &str| {
            [Strand::Forward, Strand::Reverse].iter().any(|&strand| is_known(&on_strand(label, Some(strand))))
        };
        self.names().into_iter().filter(|label| !is_known(label) && has_sign(label)).map(Text::from).collect()
    }

    /// The labelled parts of a record, in order and without overlaps. The label is None where one of
    /// the `stranded` holds on both strands.
    pub(super) fn parts<'a>(
        &'a self,
        id: &str,
        stranded: &'a BTreeSet<Text>,
    ) -> impl Iterator<Item = (Range<usize>, Option<Text>)> + use<'a> {
        self.records.get(id).into_iter().flat_map(move |record| {
            record.pieces.iter().map(move |piece| {
                let Region { label, strand, .. } = &record.regions[piece.region];
                let label = if stranded.contains(label) {
                    (!piece.has_both_strands).then(|| on_strand(label, *strand))
                } else {
                    Some(label.clone())
                };
                (piece.range.clone(), label)
            })
        })
    }

    pub(super) fn unlabelled(&self) -> &Unlabelled {
        &self.unlabelled
    }

    pub(super) fn ids(&self) -> BTreeSet<&str> {
        self.records.keys().map(String::as_str).collect()
    }

    pub(super) fn file_names(&self) -> String {
        let mut names: Vec<&str> = self.files.iter().map(|file| file.name.as_str()).collect();
        names.dedup();
        names.join(", ")
    }

    /// In the coordinates of its file.
    fn as_written(&self, region: &Region) -> String {
        let start = region.range.start + usize::from(self.files[region.place.file].is_gff);
        format!("{start}-{}", region.range.end)
    }

    fn error(&self, id: &str, region: &Region, problem: &str) -> Error {
        Error::new(format_args!("the region {} {problem}", self.as_written(region)))
            .in_file(&self.files[region.place.file].name)
            .at_line(region.place.line)
            .in_record(id)
    }

    /// Changes with any region or label. It follows [`Labels::check`].
    pub(super) fn stamp(&self) -> u64 {
        let stranded = self.stamped_strands.get().cloned().unwrap_or_default();
        let of_record = |id: &String| {
            let parts = self.parts(id, &stranded);
            let texts = parts.map(|(range, label)| format!("{id} {range:?} {}", label.unwrap_or_default()));
            texts.fold(0, |stamp, text| xxh3_64_with_seed(text.as_bytes(), stamp))
        };
        let of_gaps = xxh3_64_with_seed(format!("{:?}", self.unlabelled).as_bytes(), 0);
        self.records.keys().map(of_record).fold(of_gaps, u64::wrapping_add)
    }

    /// A labelling for each sequence of a batch.
    pub(super) fn labellings(&mut self, model: &Model, batch: &dyn Observed) -> Result<Vec<Labelling>> {
        let labelling = |index: usize| {
            self.records.get_mut(batch.id(index)).into_iter().for_each(|record| record.has_come_up = true);
            self.labelling(model, batch, index)
        };
        (0..batch.count()).map(labelling).collect()
    }

    fn labelling(&self, model: &Model, batch: &dyn Observed, index: usize) -> Result<Labelling> {
        let (id, span, grid) = (batch.id(index), batch.span(index), batch.grid(index));
        let length = batch.record_length(index).map_or(usize::MAX, |length| length.max(span.end));
        // A position has the label of its middle base, so a gap that holds none needs no label.
        let of_gap = |gap: Range<usize>| {
            if grid.rows_in(gap.clone()).is_empty() { Ok(None) } else { self.label_of_gap(id, gap) }
        };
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
            labelling
                .extend(label.map(|label| (grid.rows_in(range), label)).filter(|(rows, _)| !rows.is_empty()));
            Ok::<_, Error>(())
        };
        let stranded = self.stranded(|name| find_label(model, name).is_some());
        for (range, label) in
            self.parts(id, &stranded).filter(|(range, _)| range.start < span.end && span.start < range.end)
        {
            let range = range.start.max(span.start)..range.end.min(span.end);
            add(covered..range.start, of_gap(covered..range.start)?)?;
            covered = range.end;
            add(range, label.as_deref())?;
        }
        add(covered..span.end, of_gap(covered..span.end)?)?;
        Ok(labelling)
    }

    /// What holds in a range that no region covers. None is any label.
    pub(super) fn label_of_gap(&self, id: &str, Range { start, end }: Range<usize>) -> Result<Option<&str>> {
        match &self.unlabelled {
            _ if start == end => Ok(None),
            Unlabelled::Unknown => Ok(None),
            Unlabelled::Label(name) => Ok(Some(name)),
            Unlabelled::Refuse => {
                let advice = "say what holds there with `unlabelled` LABEL or `unlabelled` unknown";
                let error = Error::usage(format_args!("no label covers {start}-{end}; {advice}"));
                Err(error.in_file(self.file_names()).in_record(id))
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
            return Err(Error::new(problem).in_file(self.file_names()));
        }
        let records = counted(unseen.len(), "record");
        Ok(Some(format!(
            "the labels of {records} were not used, as the sequences have no '{example}' or the like"
        )))
    }
}

/// Names for a message: `'a', 'b' and 3 more`.
pub(super) fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    const MOST_SHOWN: usize = 12;
    let mut names = names.into_iter();
    let quoted =
        names.by_ref().take(MOST_SHOWN).map(|name| format!("'{}'", excerpt(name.as_ref().as_bytes())));
    let shown = quoted.collect::<Vec<_>>().join(", ");
    match names.count() {
        0 if shown.is_empty() => "none".into(),
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
