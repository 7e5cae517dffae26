//! Which features of an annotation are labelled regions.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use mendov_io::{Error, Input, Result, excerpt};
use mendov_seq::Strand;
use mendov_seq::gff::{self, Feature};

use super::listed;

/// A type of feature, on one strand or on any: `CDS+` or `CDS`.
struct Pick<'a> {
    kind: &'a str,
    strand: Option<Strand>,
}

impl<'a> Pick<'a> {
    fn parse(text: &'a str) -> Self {
        let text = text.trim();
        let kind = text.strip_suffix(['+', '-']).unwrap_or(text);
        Self { kind, strand: Strand::of_sign(&text[kind.len()..]) }
    }

    fn takes(&self, feature: &Feature<'_>) -> bool {
        self.kind.eq_ignore_ascii_case(feature.kind)
            && (self.strand.is_none() || self.strand == feature.strand)
    }
}

/// What stands before `=FILE`: nothing, `LABEL` or `LABEL:TYPE,TYPE`.
pub(super) struct Selection<'a> {
    label: Option<&'a str>,
    picks: Vec<Pick<'a>>,
}

impl<'a> Selection<'a> {
    pub fn parse(text: Option<&'a str>) -> Self {
        match text.and_then(|text| text.split_once(':')) {
            Some((label, types)) => Self {
                label: Some(label).filter(|label| !label.is_empty()),
                picks: types.split(',').map(Pick::parse).collect(),
            },
            None => Self { label: text, picks: Vec::new() },
        }
    }

    pub fn has_types(&self) -> bool {
        !self.picks.is_empty()
    }

    /// Calls `add` with each selected feature, its range and its label. One that crosses the origin
    /// of a circular record comes in two parts.
    pub fn read(&self, input: Input, mut add: impl FnMut(&Feature<'_>, Range<usize>, &str)) -> Result<()> {
        let name = input.name().to_owned();
        let mut kinds: BTreeSet<String> = BTreeSet::new();
        let mut circular_lengths: HashMap<String, usize> = HashMap::new();
        gff::read(input, |feature| {
            if !kinds.contains(feature.kind) {
                kinds.insert(feature.kind.into());
            }
            if let Ok(Range { start: 0, end }) = feature.range()
                && feature.attribute("Is_circular").is_some_and(|value| value == "true")
            {
                circular_lengths.entry(feature.chrom.into()).or_insert(end);
            }
            if self.has_types() && !self.picks.iter().any(|pick| pick.takes(&feature)) {
                return Ok(());
            }
            let Range { start, end } = feature.range()?;
            let label = self.label.unwrap_or(feature.kind);
            match circular_lengths.get(feature.chrom) {
                Some(&length) if end > length => {
                    add(&feature, start.min(length)..length, label);
                    add(&feature, start.saturating_sub(length)..end - length, label);
                }
                _ => add(&feature, start..end, label),
            }
            Ok(())
        })?;
        self.check_types(&kinds).map_err(|error| error.in_file(name))
    }

    /// Refuses a type that the file lacks, and one label for several types that were not picked.
    fn check_types(&self, kinds: &BTreeSet<String>) -> Result<()> {
        let is_absent = |pick: &&Pick<'_>| !kinds.iter().any(|kind| kind.eq_ignore_ascii_case(pick.kind));
        if let Some(pick) = self.picks.iter().find(is_absent) {
            let (kind, present) = (excerpt(pick.kind.as_bytes()), listed(kinds));
            return Err(Error::new(format_args!("no feature has the type '{kind}'; the file has {present}")));
        }
        match self.label {
            Some(label) if !self.has_types() && kinds.len() > 1 => Err(Error::new(format_args!(
                "the features have the types {}; say which are meant, as in {label}:TYPE=FILE",
                listed(kinds)
            ))),
            _ => Ok(()),
        }
    }
}
