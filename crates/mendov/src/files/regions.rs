//! Results that are regions of a genome, in the formats of genome browsers.

use std::path::PathBuf;

use mendov_io::{Dialect, Output, Result, Row, Sink, TextBuffer};
use mendov_seq::browser::{self, Bed, Index, Preset};

use super::{Destination, Outputs};

/// Appends a row's line.
pub(super) type WriteLine<R> = fn(&R, &mut TextBuffer);

/// A row that is a region.
pub(super) trait RegionRow: Row {
    /// Its line of GFF3, if it has one.
    const GFF: Option<WriteLine<Self>> = None;

    fn bed(&self) -> Bed<'_>;
}

/// What is left to do once a sink from [`Destination::regions`] has all its rows.
pub(super) enum Ending<R> {
    /// The sink has written them, or keeps them.
    Nothing,
    /// The sink has collected them, to be sorted and indexed.
    Indexed(Output, PathBuf, Preset, WriteLine<R>),
    BigBed(Output),
}

enum Format<R> {
    Table(Dialect),
    Lines(Preset, WriteLine<R>),
    BigBed,
}

fn header(preset: Preset) -> &'static str {
    if preset == Preset::Gff { "##gff-version 3\n" } else { "" }
}

impl Destination {
    /// BED, bigBed, a table with all columns, or perhaps GFF3. Compressed BED and GFF3 get an index.
    /// [`Outputs::add_regions`] takes both parts back.
    pub(super) fn regions<R: RegionRow>(&self) -> Result<(Sink<R>, Ending<R>)> {
        let bed = Format::Lines(Preset::Bed, |row: &R, text| row.bed().write(text));
        let gff = R::GFF.map(|line| Format::Lines(Preset::Gff, line));
        let mut formats = vec![
            ("bed", &bed),
            ("bb", &Format::BigBed),
            ("bigbed", &Format::BigBed),
            ("tsv", &Format::Table(Dialect::Tsv)),
            ("csv", &Format::Table(Dialect::Csv)),
        ];
        formats.extend(gff.iter().flat_map(|gff| [("gff3", gff), ("gff", gff)]));
        let Some(((mut output, format), path)) = self.open(&formats)?.zip(self.path()) else {
            return Ok((self.table()?, Ending::Nothing));
        };
        Ok(match *format {
            Format::Table(dialect) => (Sink::table(output, dialect), Ending::Nothing),
            Format::Lines(preset, line) if output.can_be_indexed() => {
                (Sink::collect(), Ending::Indexed(output, path.into(), preset, line))
            }
            Format::Lines(preset, line) => {
                output.write(header(preset).as_bytes())?;
                (Sink::formatted(output, line), Ending::Nothing)
            }
            Format::BigBed => {
                output.seekable()?;
                (Sink::collect(), Ending::BigBed(output))
            }
        })
    }
}

impl Outputs {
    /// Takes what [`Destination::regions`] gave, once the sink has all its rows.
    pub(super) fn add_regions<R: RegionRow>(
        &mut self,
        name: &'static str,
        sink: Sink<R>,
        ending: Ending<R>,
    ) -> Result<()> {
        match ending {
            Ending::Nothing => self.add(name, sink),
            Ending::BigBed(output) => {
                browser::write_bigbed(sink.into_rows().iter().map(R::bed).collect(), &output)?;
                self.add(name, output)
            }
            Ending::Indexed(mut output, path, preset, line) => {
                let layout = (preset, header(preset));
                let (bytes, kind, other_kind) =
                    match browser::write_indexed(&sink.into_rows(), R::bed, line, layout, &mut output)? {
                        Index::Tbi(bytes) => (bytes, "tbi", "csi"),
                        Index::Csi(bytes) => (bytes, "csi", "tbi"),
                    };
                // An index of the file that is being replaced would give wrong regions.
                self.superseded.push(path.with_added_extension(other_kind));
                let mut index = Output::create(path.with_added_extension(kind))?;
                // The last piece waits in the buffer, so the index is no older than its file.
                bytes.chunks(4096).try_for_each(|piece| index.write(piece))?;
                self.add(name, output)?;
                self.add(name, index)
            }
        }
    }
}
