//! `mendov digest`.

use mendov_io::{Dialect, Error, Result, Sink, TextBuffer};

use super::{Destination, FigureOptions, Job, Outputs, Report, Source, jobs};
use crate::options::Options;
use crate::verbs::digest::cut::{self, FragmentRow};
use crate::verbs::digest::{enzymes, map};

jobs! { "cut" => Cut, "map" => Map, "enzymes" => Enzymes }

/// Cut sequences with restriction enzymes, and list the fragments
///
/// All enzymes cut together and to completion, and methylation is ignored. Positions count from 0, as in
/// BED. An ambiguous letter matches a site only if all its bases do.
#[derive(Debug, Options)]
#[option(example = "mendov digest cut lambda.fa --enzyme EcoRI --enzyme BamHI --plot map.svg")]
pub struct Cut {
    /// The molecules.
    #[option(flatten)]
    pub source: Source,
    /// How to cut.
    #[option(flatten)]
    pub options: cut::Options,
    /// The table of fragments, or BED4
    #[option(default = "-")]
    pub output: Destination,
    /// Also write a table of the sites, whose column cut counts the bases before each cut
    pub sites_out: Destination,
    /// Draw the map of the first record, as SVG, PDF or PNG
    pub plot: Destination,
    /// Its size and resolution.
    #[option(flatten)]
    pub figure: FigureOptions,
}

impl Job for Cut {
    type Summary = cut::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<cut::Summary>> {
        let formats = [("tsv", Dialect::Tsv), ("csv", Dialect::Csv), ("bed", Dialect::Bed)];
        let fragments = self.output.sink(&formats, |output, dialect| match dialect {
            Dialect::Bed if self.options.circular => Err(Error::usage("a circle cannot be written as BED")),
            Dialect::Bed => Ok(Sink::formatted(output, write_bed)),
            _ => Ok(Sink::table(output, dialect)),
        })?;
        let mut sinks =
            cut::Sinks { fragments, sites: self.sites_out.table()?, plot: self.figure.canvas(&self.plot)? };
        let report = cut::run(&self.source, &self.options, &mut sinks)?;
        outputs.add("output", sinks.fragments)?;
        outputs.add("sites_out", sinks.sites)?;
        outputs.add("plot", sinks.plot)?;
        Ok(report)
    }
}

/// Enzymes have no tab in their names.
fn write_bed(fragment: &FragmentRow, text: &mut TextBuffer) {
    text.text(&Dialect::Bed.quote(&fragment.id));
    for position in [fragment.start, fragment.end] {
        text.byte(b'\t');
        text.integer(position as u64);
    }
    ["\t", &fragment.left, "-", &fragment.right, "\n"].into_iter().for_each(|part| text.text(part));
}

/// Order the fragments of a double digest
///
/// Lists the best maps, each once and without its mirror image. Maps share a group if the other
/// enzyme cuts each fragment into the same pieces.
#[derive(Debug, Options)]
#[option(example = "mendov digest map --a 1,3,3,12 --b 1,2,3,3,4,6 --ab 1,1,1,1,2,2,2,3,6 --all")]
pub struct Map {
    /// The digest.
    #[option(flatten)]
    pub options: map::Options,
    /// The table
    #[option(default = "-")]
    pub output: Destination,
    /// Draw the first map, as SVG, PDF or PNG
    pub plot: Destination,
    /// Its size and resolution.
    #[option(flatten)]
    pub figure: FigureOptions,
}

impl Job for Map {
    type Summary = map::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<map::Summary>> {
        outputs.with_plot(&self.output, self.figure.canvas(&self.plot)?, |rows, plot| {
            map::run(&self.options, rows, plot)
        })
    }
}

/// List the built-in enzymes and their sites
#[derive(Debug, Options)]
#[option(example = "mendov digest enzymes")]
pub struct Enzymes {
    /// The table
    #[option(default = "-")]
    pub output: Destination,
}

impl Job for Enzymes {
    type Summary = enzymes::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<enzymes::Summary>> {
        outputs.with_table(&self.output, enzymes::run)
    }
}
