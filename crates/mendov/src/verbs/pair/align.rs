//! Every query against every target.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use mendov_io::{Appender, Batch, Cell, Dialect, Error, Result, Row, Sink, Text};
use mendov_pair::{EValues, Hit, Judge, Matrix, Mode, Search};
use mendov_seq::{Record, Strand, Strands};

use super::sets::Set;
use super::{Scores, Settings};
use crate::options::{self, Options as _};
use crate::verbs::{Report, Source, counted};

/// How to align, and which pairs to keep.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// Align from end to end (Needleman-Wunsch)
    pub global: bool,
    /// Align from end to end, but let either sequence overhang for free
    pub free_ends: bool,
    /// Align DNA queries on both strands, which adds the column strand, or only as given
    #[option(default = "given")]
    pub strand: Strands,
    /// Leave out pairs with a larger E-value
    #[option(short = 'E', range = 0..)]
    pub max_e: Option<f64>,
    /// How to find E-values; auto gives them only to local alignments
    #[option(default = "auto", value = "METHOD")]
    pub e_values: EValues,
    /// Work out E-values as if there were so many targets; by default their real number
    #[option(short = 'Z', range = 1..)]
    pub comparisons: Option<u64>,
    /// The scores.
    #[option(flatten)]
    pub scores: Scores,
    /// Seed for the shuffles behind some E-values
    #[option(default = 1)]
    pub seed: u64,
    /// Whether to find the alignments themselves.
    #[option(skip)]
    pub aligns: bool,
    /// Whether they get a [`Pair::midline`].
    #[option(skip)]
    pub has_midlines: bool,
}

/// A query and a target. Positions count from 1 on the forward strand, include both ends, and are 0 if
/// no letter takes part.
#[derive(Clone, Debug, Default, PartialEq, Row)]
pub struct Pair {
    /// The query's id.
    pub query: Text,
    /// The target's id.
    pub target: Text,
    /// In the units of the matrix.
    #[row(with = score_cell)]
    pub score: f64,
    /// The same as log-odds in bits.
    #[row(with = Cell::Rounded)]
    pub score_bits: f64,
    /// The logarithm of the E-value, which is shown as the E-value.
    #[row(name = "e_value", with = e_value_cell)]
    pub ln_e_value: f64,
    /// The strand of the query.
    pub strand: Strand,
    /// This and the rest need [`Options::aligns`].
    pub query_start: usize,
    /// The query's last letter.
    pub query_end: usize,
    /// The target's first letter.
    pub target_start: usize,
    /// Its last.
    pub target_end: usize,
    /// The columns.
    pub length: usize,
    /// Those with the same letter twice.
    pub identities: usize,
    /// Those with a gap.
    pub gaps: usize,
    /// As in SAM.
    pub cigar: String,
    /// None if there are no columns.
    pub query_row: Option<String>,
    /// Likewise.
    pub target_row: Option<String>,
    /// See [`Matrix::midline`].
    #[row(skip)]
    pub midline: String,
}

pub(crate) fn score_cell(score: f64) -> Cell<'static> {
    Cell::Decimal(score, 3)
}

pub(crate) fn e_value_cell(ln_e_value: f64) -> Cell<'static> {
    match ln_e_value.exp() {
        ..f64::MIN_POSITIVE => Cell::Exp(ln_e_value),
        e_value => Cell::Rounded(e_value),
    }
}

/// What was compared.
#[derive(Clone, Debug, Row)]
pub struct Summary {
    /// The queries.
    pub queries: usize,
    /// The targets.
    pub targets: usize,
    /// The pairs that were kept.
    pub pairs: usize,
    /// The scores.
    #[row(skip)]
    pub settings: Settings,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [queries, targets] = [self.queries, self.targets].map(|count| counted(count, "sequence"));
        write!(
            f,
            "compared {queries} with {targets} and wrote {}; {}",
            counted(self.pairs, "pair"),
            self.settings
        )
    }
}

/// Without `targets` the queries meet themselves, and their region restricts only the targets. The
/// queries' meter counts the pairs.
pub fn run(
    queries: &Source,
    targets: Option<&Source>,
    matrix: Option<&Matrix>,
    options: &Options,
    rows: &mut Sink<Pair>,
) -> Result<Report<Summary>> {
    options.check()?;
    let scores = &options.scores;
    let mut sets = Set::read_both(queries, targets, scores.demanded_alphabet(matrix)?.as_ref())?;
    let alphabet = Set::common_alphabet(&sets);
    for set in &sets {
        scores.check_kind(&set.records, &alphabet).map_err(|error| error.in_file(&set.name))?;
    }
    let aligner = scores.aligner(scores.matrix(matrix, &alphabet)?, options.mode())?;
    let search = Search {
        meter: queries.meter.clone(),
        ..options.search(Judge::new(&aligner, options.e_values, options.seed))?
    };
    let codes: Vec<_> = sets.iter_mut().map(|set| set.encode(&alphabet, options.aligns)).collect();
    let codes: Vec<Vec<&[u8]>> = codes.iter().map(|set| set.iter().map(Vec::as_slice).collect()).collect();
    let last = sets.len() - 1;
    options.omit_columns(rows);
    let maker = RowMaker::new([&sets[0], &sets[last]], aligner.matrix(), options);
    let empty = Found { rows: rows.batch(), pairs: 0, unshuffled: 0 };
    let (mut pairs, mut unshuffled) = (0, 0);
    search.scan(
        &codes[0],
        &codes[last],
        &empty,
        |found, hit| maker.add(found, &hit),
        |found| {
            pairs += found.pairs;
            unshuffled += found.unshuffled;
            rows.append(found.rows)
        },
    )?;
    let settings = Settings::of(&search.judge);
    let warning = settings.unshuffled(unshuffled, options.max_e.is_some());
    Ok(Report {
        summary: Summary { queries: codes[0].len(), targets: codes[last].len(), pairs, settings },
        warnings: sets.iter().flat_map(|set| set.warnings.clone()).chain(warning).collect(),
    })
}

impl Options {
    fn mode(&self) -> Mode {
        match (self.free_ends, self.global) {
            (true, _) => Mode::Overlap,
            (false, true) => Mode::Global,
            (false, false) => Mode::Local,
        }
    }

    fn search<'a>(&self, judge: Judge<'a>) -> Result<Search<'a>> {
        if self.max_e.is_some() && judge.tail().is_none() && !judge.shuffles() {
            return Err(Error::usage("`max_e` needs E-values; give `e_values` shuffles"));
        }
        Ok(Search {
            strands: self.strand,
            max_e_value: self.max_e.unwrap_or(f64::INFINITY),
            comparisons: self.comparisons.map(|count| count as f64),
            aligns: self.aligns,
            ..Search::new(judge)
        })
    }

    fn omit_columns(&self, rows: &mut Sink<Pair>) {
        if self.strand == Strands::Given {
            rows.omit(&["strand"]);
        }
        if !self.aligns {
            rows.omit(&["query_start", "query_end", "target_start", "target_end", "length"]);
            rows.omit(&["identities", "gaps", "cigar", "query_row", "target_row"]);
        }
    }
}

/// The rows of some neighbouring hits.
#[derive(Clone)]
struct Found {
    rows: Batch<Pair>,
    pairs: usize,
    unshuffled: usize,
}

struct RowMaker<'a> {
    /// The queries and the targets.
    sets: [&'a Set; 2],
    matrix: &'a Matrix,
    options: &'a Options,
    /// Whether a row is only numbers, and ids that need no quotes.
    is_plain: bool,
}

impl<'a> RowMaker<'a> {
    fn new(sets: [&'a Set; 2], matrix: &'a Matrix, options: &'a Options) -> Self {
        let mut ids = sets.iter().flat_map(|set| &set.records).map(|record| &record.id);
        let is_plain = !options.aligns && ids.all(|id| Dialect::Tsv.quote(id) == **id);
        Self { sets, matrix, options, is_plain }
    }

    #[inline]
    fn add(&self, found: &mut Found, hit: &Hit) {
        found.pairs += 1;
        found.unshuffled += usize::from(hit.ln_e_value.is_nan());
        // A `Pair` would be a large share of the time that two short sequences take.
        match (found.rows.tabbed_text(), e_value_cell(hit.ln_e_value)) {
            (Some((_, text)), Cell::Rounded(e_value)) if self.is_plain => {
                let ids = self.records(hit).map(|record| record.id.as_bytes());
                text.append(ids[0].len() + ids[1].len() + 128, |out| self.write(out, ids, hit, e_value));
            }
            _ => found.rows.push(self.pair(hit)),
        }
    }

    fn records(&self, hit: &Hit) -> [&Record; 2] {
        [&self.sets[0].records[hit.query], &self.sets[1].records[hit.target]]
    }

    #[inline(always)]
    fn write(&self, out: &mut Appender<'_>, ids: [&[u8]; 2], hit: &Hit, e_value: f64) {
        for id in ids {
            out.short(id);
            out.byte(b'\t');
        }
        out.decimal((hit.score * 1e3).round() as i64, 3);
        for number in [hit.score_bits, e_value] {
            out.byte(b'\t');
            out.rounded(number);
        }
        if self.options.strand == Strands::Both {
            out.byte(b'\t');
            out.bytes(hit.strand.sign().as_bytes());
        }
        out.byte(b'\n');
    }

    fn pair(&self, hit: &Hit) -> Pair {
        let (&Hit { score, score_bits, ln_e_value, strand, .. }, [query, target]) = (hit, self.records(hit));
        let ids = [query, target].map(|record| Text::from(&record.id));
        let scored = |[query, target]: [Text; 2]| Pair {
            query,
            target,
            score,
            score_bits,
            ln_e_value,
            strand,
            ..Pair::default()
        };
        let Some(pairing) = &hit.pairing else { return scored(ids) };
        let (mut letters, mut place) = (Cow::from(&query.letters), pairing.query.clone());
        if strand == Strand::Reverse {
            letters = reverse_complement(&letters).into();
            place = letters.len() - place.end..letters.len() - place.start;
        }
        let [query_start, query_end] = ends(&place, self.sets[0].offset);
        let [target_start, target_end] = ends(&pairing.target, self.sets[1].offset);
        let rows = pairing.rows(&letters, &target.letters);
        let midline =
            if self.options.has_midlines { self.matrix.midline(&rows[0], &rows[1]) } else { String::new() };
        let [query_row, target_row] = rows.map(|row| Some(row).filter(|row| !row.is_empty()));
        Pair {
            query_start,
            query_end,
            target_start,
            target_end,
            length: pairing.columns(),
            identities: pairing.identities(),
            gaps: pairing.gaps(),
            cigar: pairing.cigar(),
            query_row,
            target_row,
            midline,
            ..scored(ids)
        }
    }
}

fn ends(place: &Range<usize>, offset: usize) -> [usize; 2] {
    if place.is_empty() { [0, 0] } else { [offset + place.start + 1, offset + place.end] }
}

/// Unlike codes, letters keep their case, and RNA its U.
fn reverse_complement(letters: &[u8]) -> Vec<u8> {
    let has = |cases: &[u8; 2]| cases.iter().any(|letter| letters.contains(letter));
    let complements = if has(b"Uu") && !has(b"Tt") { b"UGCAAYRMKVBHD" } else { b"TGCAAYRMKVBHD" };
    let complement = |letter: &u8| {
        let place = b"ACGTURYKMBVDH".iter().position(|own| own.eq_ignore_ascii_case(letter));
        place.map_or(*letter, |place| complements[place] | letter & 0x20)
    };
    letters.iter().rev().map(complement).collect()
}
