//! Sites and fragments of sequences.

use std::borrow::Cow;
use std::fmt;

use mendov_digest::{Digest, Enzyme, Fragment, Shape, Site};
use mendov_io::{Batch, Error, Result, Row, Sink, Text};
use mendov_plot::RestrictionMap;
use mendov_runtime::ordered_map;
use mendov_seq::{Alphabet, Layouts, Sequences, Strand};

use super::shape;
use crate::options::{self, Argument, Kind, Value};
use crate::verbs::canvas::nothing_to_plot;
use crate::verbs::{Canvas, Report, Source, counted};

/// The records that a thread takes at a time.
const JOB: usize = 256;

/// How to cut.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// A name such as EcoRI, or a site such as Mine=G^AATTC or GGTCTC(1/5); give several to cut with all
    #[option(short = 'e', value = "ENZYME", required)]
    pub enzyme: Vec<Enzyme>,
    /// The sequences are circles, such as plasmids. The fragment across the origin has an end that is not
    /// above its start
    pub circular: bool,
}

impl Argument for Enzyme {
    fn kind() -> Kind {
        Kind::Text
    }

    fn parse(value: Value) -> Result<Self, String> {
        value.text()?.parse().map_err(|error: mendov_digest::Error| error.to_string())
    }
}

/// A stretch of the top strand between two cuts.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct FragmentRow {
    /// Its record.
    pub id: Text,
    /// Its first base, counted from 0.
    pub start: usize,
    /// The base after its last. Across the origin of a circle, it is not above the start.
    pub end: usize,
    /// Its bases.
    pub length: usize,
    /// The enzymes that cut at its start, or `.` for none.
    pub left: Text,
    /// Those that cut at its end.
    pub right: Text,
}

/// One place where an enzyme cuts.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct SiteRow {
    /// Its record.
    pub id: Text,
    /// The enzyme.
    pub enzyme: Text,
    /// The bases before the cut.
    pub cut: usize,
    /// The first recognised letter, counted from 0.
    pub site_start: usize,
    /// Where the site reads as written.
    pub strand: Strand,
}

/// Where the results go.
#[derive(Default)]
pub struct Sinks {
    /// The fragments.
    pub fragments: Sink<FragmentRow>,
    /// The sites.
    pub sites: Sink<SiteRow>,
    /// The map of the first record.
    pub plot: Canvas,
}

/// What was cut.
#[derive(Clone, Debug, Default, PartialEq, Row)]
pub struct Summary {
    /// The records.
    pub records: usize,
    /// The sites of all enzymes.
    pub sites: usize,
    /// Each enzyme's name and number of sites.
    #[row(skip)]
    pub enzymes: Vec<(String, usize)>,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let each = self.enzymes.iter().map(|(name, sites)| format!("{name} {}", counted(*sites, "site")));
        write!(f, "cut {}: {}", counted(self.records, "record"), each.collect::<Vec<_>>().join(", "))
    }
}

/// Cuts each record with all the enzymes together.
pub fn run(source: &Source, options: &Options, sinks: &mut Sinks) -> Result<Report<Summary>> {
    if options.enzyme.is_empty() {
        return Err(Error::of_option("enzyme", "give at least one"));
    } else if options.circular && source.region.is_some() {
        return Err(Error::usage("a circle cannot be cut within a `region`"));
    }
    let is_first = |&(i, enzyme): &(usize, &Enzyme)| !options.enzyme[..i].contains(enzyme);
    let enzymes: Vec<Enzyme> =
        options.enzyme.iter().enumerate().filter(is_first).map(|it| it.1.clone()).collect();
    let (dna, shape, wants_sites) = (Alphabet::dna(), shape(options.circular), sinks.sites.is_wanted());
    let (mut reader, mut batch) = (source.open(&dna, Layouts::Any)?, Sequences::new(&dna));
    let (mut records, mut counts) = (0, vec![0; enzymes.len()]);
    let empty =
        Rows { fragments: sinks.fragments.batch(), sites: sinks.sites.batch(), counts: counts.clone() };
    while reader.read_batch(&mut batch, 1 << 21)? {
        let codes = |index| batch.get(index).narrow().expect("DNA has one-byte codes");
        if records == 0 {
            sinks.plot.draw(|| Ok(map_of(batch.id(0), codes(0), &enzymes, shape).draw()))?;
        }
        let work = |(): &mut (), job: usize| {
            let mut rows = empty.clone();
            for index in job * JOB..batch.len().min((job + 1) * JOB) {
                rows.add(&Digest::of(codes(index), &enzymes, shape), &enzymes, &batch, index, wants_sites);
            }
            Ok(rows)
        };
        ordered_map(
            batch.len().div_ceil(JOB),
            || (),
            work,
            |rows| {
                counts.iter_mut().zip(rows.counts).for_each(|(count, more)| *count += more);
                sinks.sites.append(rows.sites)?;
                sinks.fragments.append(rows.fragments)
            },
        )?;
        records += batch.len();
    }
    if records == 0 {
        sinks.plot.draw(|| Err(nothing_to_plot()))?;
    }
    let names = enzymes.iter().map(|enzyme| enzyme.name().into());
    let summary = Summary { records, sites: counts.iter().sum(), enzymes: names.zip(counts).collect() };
    Ok(Report::of(summary, &reader))
}

/// The results of some records.
#[derive(Clone)]
struct Rows {
    fragments: Batch<FragmentRow>,
    sites: Batch<SiteRow>,
    /// The sites of each enzyme.
    counts: Vec<usize>,
}

impl Rows {
    fn add(
        &mut self,
        digest: &Digest,
        enzymes: &[Enzyme],
        batch: &Sequences,
        index: usize,
        wants_sites: bool,
    ) {
        let (id, offset, whole) = (batch.id(index), batch.offset(index), batch.get(index).len());
        let quoted_id =
            self.fragments.tabbed_text().map(|(dialect, _)| dialect.quote(id)).unwrap_or_default();
        for Fragment { start, length, left, right } in digest.fragments() {
            let end = if start + length > whole { start + length - whole } else { start + length };
            let (start, end) = (offset + start, offset + end);
            let (left, right) = (names(left, enzymes), names(right, enzymes));
            let Some((dialect, text)) = self.fragments.tabbed_text() else {
                self.fragments.push(FragmentRow {
                    id: id.into(),
                    start,
                    end,
                    length,
                    left: left.into(),
                    right: right.into(),
                });
                continue;
            };
            text.text(&quoted_id);
            for number in [start, end, length] {
                text.byte(b'\t');
                text.integer(number as u64);
            }
            for names in [&left, &right] {
                text.byte(b'\t');
                text.text(&dialect.quote(names));
            }
            text.byte(b'\n');
        }
        for &Site { cut, enzyme, start, strand } in digest.sites() {
            self.counts[enzyme] += 1;
            if wants_sites {
                let (id, enzyme) = (id.into(), enzymes[enzyme].name().into());
                self.sites.push(SiteRow {
                    id,
                    enzyme,
                    cut: offset + cut,
                    site_start: offset + start,
                    strand,
                });
            }
        }
    }
}

/// The enzymes that made one end of a fragment.
fn names<'a>(sites: &[Site], enzymes: &'a [Enzyme]) -> Cow<'a, str> {
    let each = sites.chunk_by(|a, b| a.enzyme == b.enzyme).map(|same| enzymes[same[0].enzyme].name());
    each.map(Cow::from).reduce(|names, name| names + "," + name).unwrap_or(".".into())
}

fn map_of(id: &str, codes: &[u8], enzymes: &[Enzyme], shape: Shape) -> RestrictionMap {
    let bar = |name: &str, enzymes: &[Enzyme]| {
        let digest = Digest::of(codes, enzymes, shape);
        let start = digest.fragments().next().map_or(0.0, |first| first.start as f64 / codes.len() as f64);
        (name.to_owned(), start, digest.fragments().map(|fragment| fragment.length as f64).collect())
    };
    let singles = enzymes.chunks(1).map(|one| bar(one[0].name(), one));
    let together = (enzymes.len() > 1).then(|| bar("together", enzymes));
    RestrictionMap {
        title: format!("{id}, {}", counted(codes.len(), "base")),
        axis: "position (bp)",
        bars: singles.chain(together).collect(),
    }
}
