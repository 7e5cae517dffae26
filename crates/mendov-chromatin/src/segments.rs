//! The text of a cell type's segments: for programs, for a genome browser, and bin by bin.

use std::ops::Range;

use mendov_io::{Dialect, TextBuffer};

use crate::states::short_label;
use crate::{Run, States};

/// The runs of one chromosome.
#[derive(Clone, Copy, Debug)]
pub struct Segments<'a> {
    /// Its name.
    pub chrom: &'a str,
    /// From its first bin to its last.
    pub runs: &'a [Run],
    /// The bases in a bin.
    pub bin: usize,
    /// Its length, if that is known. No segment ends past it.
    pub length: Option<usize>,
}

/// The first line of `CELL_K_dense.bed`.
pub fn track_line(name: &str) -> String {
    let name = name.replace('"', "'");
    format!("track name=\"{name}\" description=\"{name} (Emission ordered)\" visibility=1 itemRgb=\"On\"\n")
}

impl Segments<'_> {
    /// The bases and the state of each, in whole bins.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (Range<usize>, usize)> {
        let mut start = 0;
        self.runs.iter().map(move |run| {
            let end = run.end as usize * self.bin;
            (std::mem::replace(&mut start, end)..end, run.state.into())
        })
    }

    /// Writes each segment's place, and what `rest` adds for its state.
    fn lines(&self, rest: impl Fn(usize, &Range<usize>, &mut TextBuffer)) -> TextBuffer {
        let (chrom, mut text) = (Dialect::Bed.quote(self.chrom), TextBuffer::default());
        for (bases, state) in self.iter() {
            let bases = bases.start..bases.end.min(self.length.unwrap_or(usize::MAX));
            text.text(&chrom);
            write_range(&bases, &mut text);
            rest(state, &bases, &mut text);
        }
        text
    }

    /// Its lines of `CELL_K_segments.bed`.
    pub fn bed(&self, states: &States) -> TextBuffer {
        let endings: Vec<String> = states.labels.iter().map(|label| format!("\t{label}\n")).collect();
        self.lines(|state, _, text| text.text(&endings[state]))
    }

    /// Its lines of `CELL_K_dense.bed`.
    pub fn dense(&self, states: &States) -> TextBuffer {
        let names: Vec<String> =
            states.labels.iter().map(|label| format!("\t{}\t0\t.", short_label(label))).collect();
        let colours: Vec<String> =
            states.colours().iter().map(|[red, green, blue]| format!("\t{red},{green},{blue}\n")).collect();
        self.lines(|state, bases, text| {
            text.text(&names[state]);
            write_range(bases, text);
            text.text(&colours[state]);
        })
    }

    /// A line with the state of each bin.
    pub fn by_line(&self, states: &States) -> String {
        let lines: Vec<String> =
            states.labels.iter().map(|label| format!("{}\n", short_label(label))).collect();
        self.iter().map(|(bases, state)| lines[state].repeat(bases.len() / self.bin)).collect()
    }
}

fn write_range(bases: &Range<usize>, text: &mut TextBuffer) {
    for position in [bases.start, bases.end] {
        text.byte(b'\t');
        text.integer(position as u64);
    }
}
