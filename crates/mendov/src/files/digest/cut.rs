//! Sites and fragments of sequences.

use std::path::{Path, PathBuf};

use mendov_digest::{Digest, Enzyme, Fragment, Shape, Site, Strand};
use mendov_io::{Integer, Output, Pen, Result, Rows};
use mendov_plot::RestrictionMap;
use mendov_runtime::ordered_map;
use mendov_seq::{Alphabet, Layouts, Sequences, Symbols};

use crate::files::outputs::{self, PlotFile};
use crate::files::{Report, Source, counted};

/// A run of `mendov digest cut`.
#[derive(Clone, Debug)]
pub struct Cut {
    /// The molecules.
    pub source: Source,
    /// They all cut together.
    pub enzymes: Vec<Enzyme>,
    /// Of every record.
    pub shape: Shape,
    /// The table of fragments, or BED4.
    pub output: PathBuf,
    /// The table of sites.
    pub sites: Option<PathBuf>,
    /// The map of the first record.
    pub plot: Option<PathBuf>,
}

/// Writes the table `enzyme site` of the built-in enzymes.
pub fn write_enzymes(output: &Path) -> Result<Report> {
    let mut output = outputs::create_table(output)?;
    writeln!(output, "enzyme\tsite")?;
    let enzymes: Vec<Enzyme> = Enzyme::built_in().collect();
    enzymes.iter().try_for_each(|enzyme| writeln!(output, "{}\t{}", enzyme.name(), enzyme.site()))?;
    output.commit()?;
    Ok(Report::new(counted(enzymes.len(), "enzyme")))
}

fn codes(batch: &Sequences, index: usize) -> &[u8] {
    let Symbols::Narrow(codes) = batch.get(index) else { unreachable!("DNA has one-byte codes") };
    codes
}

impl Cut {
    /// Does the work.
    pub fn run(&self) -> Result<Report> {
        const JOB: usize = 256;
        let paths: Vec<&Path> =
            self.sites.iter().chain(&self.plot).chain([&self.output]).map(PathBuf::as_path).collect();
        mendov_io::check_paths(&self.source.paths().collect::<Vec<_>>(), &paths)?;
        let is_bed = outputs::format_of(&self.output, &[("tsv", false), ("csv", false), ("bed", true)])?;
        if self.shape == Shape::Circular && (is_bed || self.source.region.is_some()) {
            return Err(mendov_io::Error::usage(
                "a circle can be neither written as BED nor cut within a --region",
            ));
        }
        let mut output = Output::table(&self.output)?;
        let mut sites = self.sites.as_deref().map(outputs::create_table).transpose()?;
        let plot = self.plot.as_deref().map(PlotFile::create).transpose()?;
        let dna = Alphabet::dna();
        let (mut reader, mut batch) = (self.source.open(&dna, Layouts::Any)?, Sequences::new(&dna));
        let (mut records, mut counts) = (0, vec![0; self.enzymes.len()]);
        let mut drawing = RestrictionMap { title: String::new(), bars: Vec::new() };
        while reader.read_batch(&mut batch, 1 << 21)? {
            if records == 0 {
                output.write(if is_bed { b"" } else { b"id\tstart\tend\tlength\tleft\tright\n" })?;
                sites
                    .iter_mut()
                    .try_for_each(|sites| writeln!(sites, "id\tenzyme\tcut\tsite_start\tstrand"))?;
                if plot.is_some() {
                    drawing = self.drawing(batch.id(0), codes(&batch, 0));
                }
            }
            let work = |(): &mut (), job: usize| {
                let (mut rows, mut counts) =
                    ([Rows::default(), Rows::default()], vec![0; self.enzymes.len()]);
                for index in job * JOB..batch.len().min((job + 1) * JOB) {
                    let digest = Digest::of(codes(&batch, index), &self.enzymes, self.shape);
                    digest.sites().iter().for_each(|site| counts[site.enzyme] += 1);
                    self.write_record(&digest, &batch, index, is_bed, &mut rows);
                }
                Ok((rows, counts))
            };
            ordered_map(
                batch.len().div_ceil(JOB),
                || (),
                work,
                |([fragments, cuts], more)| {
                    counts.iter_mut().zip(more).for_each(|(count, more)| *count += more);
                    sites.iter_mut().try_for_each(|sites| sites.write(cuts.as_bytes()))?;
                    output.write(fragments.as_bytes())
                },
            )?;
            records += batch.len();
        }
        let plot = plot.map(|plot| plot.finish(&drawing.draw())).transpose()?;
        Output::commit_all([output].into_iter().chain(sites).chain(plot))?;
        let each = self
            .enzymes
            .iter()
            .zip(counts)
            .map(|(e, count)| format!("{} {}", e.name(), counted(count, "site")));
        Ok(Report::of(
            format!("cut {}: {}", counted(records, "record"), each.collect::<Vec<_>>().join(", ")),
            &reader,
        ))
    }

    fn write_record(
        &self,
        digest: &Digest,
        batch: &Sequences,
        index: usize,
        is_bed: bool,
        rows: &mut [Rows; 2],
    ) {
        let (id, offset, whole) = (batch.id(index), batch.offset(index), batch.get(index).len());
        let names: usize = self.enzymes.iter().map(|enzyme| enzyme.name().len() + 1).sum();
        for Fragment { start, length, left, right } in digest.fragments() {
            let end = if start + length > whole { start + length - whole } else { start + length };
            rows[0].append(id.len() + 4 * Pen::WIDEST_NUMBER + 2 * names, |pen| {
                pen.bytes(id.as_bytes());
                for number in
                    [offset + start, offset + end, length].into_iter().take(if is_bed { 2 } else { 3 })
                {
                    pen.byte(b'\t');
                    pen.integer(Integer::new(number as u64));
                }
                pen.byte(b'\t');
                self.write_end(pen, left);
                pen.byte(if is_bed { b'-' } else { b'\t' });
                self.write_end(pen, right);
                pen.byte(b'\n');
            });
        }
        for &Site { cut, enzyme, start, strand } in digest.sites().iter().take_while(|_| self.sites.is_some())
        {
            let (name, strand) = (self.enzymes[enzyme].name(), if strand == Strand::Top { '+' } else { '-' });
            writeln!(rows[1], "{id}\t{name}\t{}\t{}\t{strand}", offset + cut, offset + start);
        }
    }

    /// The enzymes that made one end of a fragment, or `.` for none.
    fn write_end(&self, pen: &mut Pen<'_>, sites: &[Site]) {
        pen.bytes(if sites.is_empty() { b"." } else { b"" });
        for (i, same) in sites.chunk_by(|a, b| a.enzyme == b.enzyme).enumerate() {
            pen.bytes(if i > 0 { b"," } else { b"" });
            pen.bytes(self.enzymes[same[0].enzyme].name().as_bytes());
        }
    }

    fn drawing(&self, id: &str, codes: &[u8]) -> RestrictionMap {
        let bar = |name: &str, enzymes: &[Enzyme]| {
            let digest = Digest::of(codes, enzymes, self.shape);
            let start =
                digest.fragments().next().map_or(0.0, |first| first.start as f64 / codes.len() as f64);
            (name.to_owned(), start, digest.fragments().map(|fragment| fragment.length as f64).collect())
        };
        let singles = self.enzymes.chunks(1).map(|one| bar(one[0].name(), one));
        let together = (self.enzymes.len() > 1).then(|| bar("together", &self.enzymes));
        RestrictionMap {
            title: format!("{id}, {}", counted(codes.len(), "base")),
            bars: singles.chain(together).collect(),
        }
    }
}
