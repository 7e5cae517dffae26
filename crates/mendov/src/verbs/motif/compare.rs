//! Looking motifs up in a library.

use std::fmt;

use mendov_io::{Batch, Cell, Error, Result, Row, Sink, Text, excerpt};
use mendov_motif::{Library, Match, Motif, Strand, file};
use mendov_plot::Logo;
use mendov_runtime::ordered_map;
use mendov_seq::Strands;

use super::check_q_value;
use super::logo::plain_logo;
use crate::options::{self, Options as _};
use crate::verbs::{Canvas, Report, counted};

/// The largest q-value of a match that is named unasked.
pub(super) const SIGNIFICANT: f64 = 0.05;
/// The matches of a motif that are drawn, unless a number is given.
pub(super) const MATCHES_SHOWN: usize = 3;

/// Which matches to give.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// The largest q-value of a match; 1 gives every pair
    #[option(default = SIGNIFICANT, value = "Q")]
    pub q_value: f64,
    /// Give at most this many matches of each query; by default all, of which three are drawn
    #[option(range = 1..)]
    pub top: Option<usize>,
    /// Compare both strands, or only the given one; by default both for DNA queries, and given for RNA queries
    pub strand: Option<Strands>,
}

/// A motif of the library that matches a query.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct MatchRow {
    /// The query's id.
    pub query: Text,
    /// The motif's.
    pub motif: Text,
    /// The motif's columns to the left of the query's first, once it is turned to `strand`. It is negative
    /// if the query starts first.
    pub offset: i64,
    /// Whether the motif is taken as given or as its reverse complement.
    pub strand: Strand,
    /// The chance that as many random columns of the library match as well, or that of so high a
    /// correlation if it is larger.
    #[row(with = Cell::Rounded)]
    pub p: f64,
    /// Benjamini and Hochberg's, for this query.
    #[row(with = Cell::Rounded)]
    pub q: f64,
    /// The motif's name.
    pub name: Text,
    /// The number of columns that are aligned.
    pub overlap: usize,
    /// Pearson's correlation of the frequencies in those columns.
    #[row(with = Cell::Rounded)]
    pub correlation: f64,
    /// A letter for each column of the query.
    pub query_consensus: Text,
    /// The same for the motif, turned to `strand`.
    pub motif_consensus: Text,
}

/// What was compared.
#[derive(Clone, Debug, Default, PartialEq, Row)]
pub struct Summary {
    /// The matches.
    pub matches: usize,
    /// The queries.
    pub queries: usize,
    /// Those without a match.
    pub unmatched: usize,
    /// The motifs of the library that are in the queries' alphabet.
    pub motifs: usize,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (queries, motifs) = (counted(self.queries, "motif"), counted(self.motifs, "motif"));
        write!(
            f,
            "compared {queries} with a library of {motifs}: {}",
            counted(self.matches, "matching pair")
        )?;
        match self.unmatched {
            0 => Ok(()),
            unmatched => write!(
                f,
                "; no match for {} (a higher `q_value` shows the closest)",
                counted(unmatched, "motif")
            ),
        }
    }
}

/// Gives the matches of each query among `motifs`, and draws the best.
pub fn run(
    queries: &[Motif],
    motifs: &[Motif],
    options: &Options,
    rows: &mut Sink<MatchRow>,
    plot: &mut Canvas,
) -> Result<Report<Summary>> {
    options.check()?;
    check_q_value(options.q_value)?;
    let first = queries.first().ok_or_else(|| Error::usage("no query was given"))?;
    let is_rna = queries.iter().all(|query| query.is_rna);
    let both_strands = options.strand.map_or(!is_rna, |strands| strands == Strands::Both);
    let library = Library::new(motifs, first.residues(), both_strands);
    if library.is_empty() {
        let (id, kind) = (excerpt(first.id.as_bytes()), first.residues().name());
        return Err(Error::new(format_args!(
            "the motif {id} is {kind}, but the library has no {kind} motif; give another"
        )));
    }
    let consensus: Vec<[Text; 2]> = motifs
        .iter()
        .map(|motif| [motif.consensus().into(), motif.reverse_complement().consensus().into()])
        .collect();
    let no_rows = rows.batch();
    let look_up = |(): &mut (), index: usize| {
        let (query, mut batch) = (&queries[index], no_rows.clone());
        let mut matches = library.matches(query, options.q_value)?;
        matches.truncate(options.top.unwrap_or(usize::MAX));
        add_rows(query, &matches, motifs, &consensus, &mut batch);
        Ok((query, matches, batch))
    };
    let mut summary = Summary { queries: queries.len(), motifs: library.len(), ..Summary::default() };
    let (mut logos, is_drawn) = (Vec::new(), plot.is_wanted());
    ordered_map(
        queries.len(),
        || (),
        look_up,
        |(query, matches, batch)| {
            summary.matches += matches.len();
            summary.unmatched += usize::from(matches.is_empty());
            if is_drawn {
                logos.extend(titled(
                    query,
                    &matches[..matches.len().min(options.top.unwrap_or(MATCHES_SHOWN))],
                    motifs,
                ));
                check_room(&logos)?;
            }
            rows.append(batch)
        },
    )?;
    plot.draw(|| Ok(Logo::draw(&logos)))?;
    Ok(Report::new(summary))
}

/// `consensus` has that of each of `motifs` on either strand.
fn add_rows(
    query: &Motif,
    matches: &[Match],
    motifs: &[Motif],
    consensus: &[[Text; 2]],
    batch: &mut Batch<MatchRow>,
) {
    let query_consensus = Text::from(query.consensus());
    for found in matches {
        batch.push(MatchRow {
            query: (&query.id).into(),
            motif: (&motifs[found.index].id).into(),
            offset: found.offset as i64,
            strand: found.strand,
            p: found.p_value,
            q: found.q_value,
            name: (&motifs[found.index].name).into(),
            overlap: found.overlap,
            correlation: found.correlation,
            query_consensus: query_consensus.clone(),
            motif_consensus: consensus[found.index][usize::from(found.strand == Strand::Reverse)].clone(),
        });
    }
}

fn check_room(logos: &[Logo]) -> Result<()> {
    if logos.iter().map(Logo::rows).sum::<usize>() > Logo::MOST_ROWS {
        let most = Logo::MOST_ROWS;
        return Err(Error::new(format_args!(
            "a picture holds at most {most} rows of logos; draw fewer with `query` or `top`"
        )));
    }
    Ok(())
}

/// A probability with two digits.
pub(super) fn brief(probability: f64) -> String {
    file::scientific(probability.ln())
}

/// A known motif's title, and how it matches.
pub(super) fn caption(known: &Motif, found: &Match) -> String {
    let turned = if found.strand == Strand::Reverse { ", reversed" } else { "" };
    format!("{}{turned}: q = {}", known.title(), brief(found.q_value))
}

/// The logos of a query and its matches, with the columns that are aligned above one another.
pub(super) fn aligned(query: &Motif, matches: &[(&Motif, &Match)]) -> Vec<Logo> {
    let indent = matches.iter().map(|(_, found)| found.offset).fold(0, isize::max);
    let shifted = |motif: &Motif, by: isize| {
        let mut logo = plain_logo(motif);
        logo.columns.splice(..0, vec![Vec::new(); by as usize]);
        Logo { first: 1 - by, ..logo }
    };
    let turned = |&(known, found): &(&Motif, &Match)| match found.strand {
        Strand::Forward => shifted(known, indent - found.offset),
        Strand::Reverse => shifted(&known.reverse_complement(), indent - found.offset),
    };
    [shifted(query, indent)].into_iter().chain(matches.iter().map(turned)).collect()
}

/// The same with a title above each.
fn titled(query: &Motif, matches: &[Match], motifs: &[Motif]) -> Vec<Logo> {
    let matches: Vec<(&Motif, &Match)> = matches.iter().map(|found| (&motifs[found.index], found)).collect();
    let heading = format!("Query {}{}", query.title(), if matches.is_empty() { ": no match" } else { "" });
    let titles = [heading].into_iter().chain(matches.iter().map(|(known, found)| caption(known, found)));
    aligned(query, &matches).into_iter().zip(titles).map(|(logo, title)| Logo { title, ..logo }).collect()
}
