//! Logos of alignments and of motifs.

use std::fmt;
use std::ops::Range;

use mendov_io::{Error, Result, Row};
use mendov_motif::{Column, Columns, Estimator, Motif, Residues};
use mendov_plot::{Logo, Picture};
use mendov_seq::Alignment;

use super::columns::{Estimation, size};
use crate::options::{self, Argument, Kind, Options as _, Value};
use crate::verbs::{Report, counted};

/// What to draw, and how.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// How to estimate.
    #[option(flatten)]
    pub estimation: Estimation,
    /// Draw only these columns, counted from 1
    #[option(value = "FIRST-LAST")]
    pub columns: Option<Span>,
    /// Draw an alignment's insert columns too
    pub all_columns: bool,
    /// Text above the logo
    pub title: Option<String>,
}

/// Columns, counted from 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Span(pub Range<usize>);

impl Argument for Span {
    fn kind() -> Kind {
        Kind::Other("span")
    }

    fn parse(value: Value) -> Result<Self, String> {
        let ends = match value {
            Value::Text(text) => Value::List(text.split('-').map(|end| Value::Text(end.into())).collect()),
            other => other,
        };
        match Vec::<usize>::parse(ends).as_deref() {
            Ok(&[first]) if first > 0 => Ok(Self(first - 1..first)),
            Ok(&[first, last]) if (1..=last).contains(&first) => Ok(Self(first - 1..last)),
            _ => Err("give the first and last column, as in 10-40".into()),
        }
    }
}

/// What a logo is made of.
pub enum Subject {
    /// It gives one logo.
    Alignment(Alignment),
    /// Each gives a logo.
    Motifs(Vec<Motif>),
}

/// The logos.
#[derive(Clone, Debug, Row)]
pub struct Summary {
    /// A few words on the input.
    pub subject: String,
    /// What [`picture`] draws.
    #[row(skip)]
    pub logos: Vec<Logo>,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "drew {} from {}", counted(self.logos.len(), "logo"), self.subject)
    }
}

/// Works out the logos.
pub fn run(subject: Subject, options: &Options) -> Result<Report<Summary>> {
    options.check()?;
    let estimator = options.estimation.estimator(None);
    let mut summary = match subject {
        Subject::Motifs(motifs) => {
            let titled = |motif: &Motif| Logo {
                title: format!("{} {}", motif.id, motif.name),
                ..logo_of_motif(motif, &estimator)
            };
            Summary { subject: counted(motifs.len(), "motif"), logos: motifs.iter().map(titled).collect() }
        }
        Subject::Alignment(alignment) => {
            let inserted = if options.all_columns { Vec::new() } else { alignment.insert_columns() };
            let columns = Columns::of(alignment, &estimator)?;
            let logo = logo_of_columns(&columns, &inserted);
            let mut subject = size(columns.width(), columns.rows(), columns.residues());
            if let left_out @ 1.. = columns.width() - logo.columns.len() {
                subject += &format!(", less {}", counted(left_out, "insert column"));
            }
            Summary { subject, logos: vec![logo] }
        }
    };
    for logo in &mut summary.logos {
        frame(logo, options.columns.as_ref(), options.title.as_ref())?;
    }
    Ok(Report::new(summary))
}

/// Keeps only these columns, and takes this title.
pub(crate) fn frame(logo: &mut Logo, columns: Option<&Span>, title: Option<&String>) -> Result<()> {
    if let Some(Span(range)) = columns {
        let beyond =
            || Error::new(format_args!("`columns` reaches past the last column, {}", logo.columns.len()));
        logo.columns = logo.columns.get(range.clone()).ok_or_else(beyond)?.to_vec();
        logo.first = range.start as isize + 1;
    }
    title.iter().for_each(|title| logo.title.clone_from(title));
    Ok(())
}

/// A stack is as high as its information times the share of rows that have a letter there.
pub(super) fn logo_of_columns(columns: &Columns, is_left_out: &[bool]) -> Logo {
    let kept = (0..columns.width()).filter(|&column| is_left_out.get(column) != Some(&true));
    stacks(columns.residues(), kept.map(|column| columns.column(column)))
}

/// The logo of a motif, as if its sites were an alignment. It has no title.
pub(super) fn logo_of_motif(motif: &Motif, estimator: &Estimator) -> Logo {
    let column = |frequencies: &[f64]| {
        let counts: Vec<f64> = frequencies.iter().map(|frequency| frequency * motif.sites()).collect();
        Column::of(&counts, 0.0, &motif.residues().uniform(), estimator)
    };
    stacks(motif.residues(), motif.columns().map(column))
}

/// The same with the usual estimator.
pub(super) fn plain_logo(motif: &Motif) -> Logo {
    logo_of_motif(motif, &Estimator::default())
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
pub fn picture(logos: &[Logo]) -> Result<Picture> {
    if logos.iter().map(Logo::rows).sum::<usize>() > Logo::MOST_ROWS {
        return Err(Error::new(format_args!(
            "a picture holds at most {} rows of logos; draw fewer motifs or columns with `mendov motif logo`",
            Logo::MOST_ROWS
        )));
    }
    Ok(Logo::draw(logos))
}
