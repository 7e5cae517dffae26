//! Logos of alignments and of motifs.

use std::ops::Range;
use std::path::PathBuf;

use mendov_io::{Error, Format, Input, Result, excerpt};
use mendov_motif::{Column, Columns, Estimator, Motif, Residues, file};
use mendov_plot::{Logo, Picture};
use mendov_seq::AlignmentReader;

use super::columns;
use crate::files::outputs::PlotFile;
use crate::files::{Report, counted};

/// A run of `mendov motif logo`.
#[derive(Clone, Debug)]
pub struct Draw {
    /// An alignment or a motif file.
    pub input: PathBuf,
    /// None tells DNA from protein by the letters.
    pub residues: Option<Residues>,
    /// Of a motif file, the ids or names to draw; empty for all.
    pub motifs: Vec<String>,
    /// Counted from 0; None for all.
    pub columns: Option<Range<usize>>,
    /// Whether an alignment's insert columns are drawn too.
    pub all_columns: bool,
    /// See [`Estimator::pseudocount`].
    pub pseudocount: f64,
    /// Whether to take out the bias of a small sample.
    pub corrected: bool,
    /// In place of a motif's names.
    pub title: Option<String>,
    /// SVG or PNG.
    pub output: PathBuf,
}

/// The logo of an alignment. A stack is as high as its information times the share of rows that
/// have a letter there.
pub fn logo_of_columns(columns: &Columns) -> Logo {
    let all = (0..columns.width()).map(|column| columns.column(column));
    stacks(columns.residues(), all)
}

/// The logo of a motif, as if its sites were an alignment. It has no title.
pub fn logo_of_motif(motif: &Motif, estimator: &Estimator) -> Logo {
    let column = |frequencies: &[f64]| {
        let counts: Vec<f64> = frequencies.iter().map(|frequency| frequency * motif.sites()).collect();
        Column::of(&counts, 0.0, &motif.residues().uniform(), estimator)
    };
    stacks(motif.residues(), motif.columns().map(column))
}

fn stacks(residues: Residues, columns: impl Iterator<Item = Column>) -> Logo {
    let stack = |column: Column| {
        let height = column.information_bits * (1.0 - column.gap_share);
        column.frequencies.iter().map(|frequency| frequency * height).collect()
    };
    Logo {
        title: String::new(),
        letters: residues.letters().into(),
        first: 1,
        columns: columns.map(stack).collect(),
    }
}

/// Draws logos, unless they would make a picture that no program can show.
pub(super) fn picture(logos: &[Logo]) -> Result<Picture> {
    if logos.iter().map(Logo::rows).sum::<usize>() > Logo::MOST_ROWS {
        return Err(Error::new(format_args!(
            "a picture holds at most {} rows of logos; choose some with 'motif logo --columns' or '--motif'",
            Logo::MOST_ROWS
        )));
    }
    Ok(Logo::draw(logos))
}

/// The motifs with one of these ids or names, in any letter case; all if there are none. An id needs no version.
pub(super) fn select(mut motifs: Vec<Motif>, wanted: &[String]) -> Result<Vec<Motif>> {
    let is_called = |motif: &Motif, name: &str| {
        let versioned = motif.id.rsplit_once('.').filter(|(_, version)| version.parse::<u32>().is_ok());
        let names =
            [Some(&*motif.id), Some(&*motif.name), motif.alias.as_deref(), versioned.map(|(id, _)| id)];
        names.into_iter().flatten().any(|known| known.eq_ignore_ascii_case(name))
    };
    if let Some(absent) = wanted.iter().find(|name| !motifs.iter().any(|motif| is_called(motif, name))) {
        let [absent, first] = [absent, &motifs[0].id].map(|name| excerpt(name.as_bytes()));
        return Err(Error::new(format_args!(
            "no motif has the id or name '{absent}'; the first is '{first}'"
        )));
    }
    motifs.retain(|motif| wanted.is_empty() || wanted.iter().any(|name| is_called(motif, name)));
    Ok(motifs)
}

impl Draw {
    /// Does the work.
    pub fn run(&self) -> Result<Report> {
        mendov_io::check_paths(&[&self.input], &[&self.output])?;
        let (plot, mut input) = (PlotFile::create(&self.output)?, Input::open(&self.input)?);
        let estimator =
            Estimator { pseudocount: self.pseudocount, background: None, corrected: self.corrected };
        let (name, is_motif_file) =
            (input.name().to_owned(), file::is_motif_file(&String::from_utf8_lossy(input.peek()?)));
        // The readers look closer at what may be a matrix, or A3M with a zero byte.
        let accepted = [&AlignmentReader::FORMATS[..], &[Format::Meme, Format::Bed, Format::Binary]].concat();
        input.check_format(&accepted, "an alignment or a motif file")?;
        let held = mendov_io::MemoryFile::take_value(&self.input);
        let (mut logos, summary) = if held.is_some() || is_motif_file || !self.motifs.is_empty() {
            let all = held.map_or_else(|| file::read(input), Ok)?;
            let motifs = select(all, &self.motifs).map_err(|error| error.in_file(&name))?;
            let titled = |motif: &Motif| Logo {
                title: format!("{} {}", motif.id, motif.name),
                ..logo_of_motif(motif, &estimator)
            };
            (motifs.iter().map(titled).collect(), counted(motifs.len(), "motif"))
        } else {
            let (columns, logo) = columns::read(input, self.residues, |_| Ok(estimator))?;
            let logo = if self.all_columns { logo_of_columns(&columns) } else { logo };
            let inserted = columns.width() - logo.columns.len();
            let note = if inserted > 0 {
                format!(", less {}", counted(inserted, "insert column"))
            } else {
                String::new()
            };
            (vec![logo], columns::size(&columns) + &note)
        };
        for logo in &mut logos {
            let range = self.columns.clone().unwrap_or(0..logo.columns.len());
            let beyond = || {
                Error::new(format_args!("--columns reaches past the last column, {}", logo.columns.len()))
                    .in_file(&name)
            };
            (logo.first, logo.columns) =
                (range.start as isize + 1, logo.columns.get(range).ok_or_else(beyond)?.to_vec());
            self.title.iter().for_each(|title| logo.title.clone_from(title));
        }
        plot.finish(&picture(&logos)?)?.commit()?;
        Ok(Report::new(format!("drew {} from {summary}", counted(logos.len(), "logo"))))
    }
}
