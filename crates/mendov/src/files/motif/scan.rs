//! Scanning files for motifs.
//!
//! The input is read once for its composition and once for the hits. A q-value needs every hit of its
//! motif, so hits wait in memory; where they are too many, the input is scanned again to write them.

use std::path::{Path, PathBuf};

use mendov_io::{Field, Integer, Output, Pen, Replayable, Result, Rows, excerpt};
use mendov_motif::{Hit, Motif, QValues, Residues, Scanner, Scoring, Strand, Tally};
use mendov_runtime::ordered_map;
use mendov_seq::{Layouts, SequenceReader, Sequences};

use super::background::composition;
use super::locus::Locus;
use super::logo::select;
use super::{Background, codes_of};
use crate::files::{Report, Source, counted, outputs};

const HEADER: &str =
    "motif_id\tmotif_alt_id\tsequence_name\tstart\tstop\tstrand\tscore\tp-value\tq-value\tmatched_sequence\n";

/// A run of `mendov motif scan`.
#[derive(Clone, Debug)]
pub struct Scan {
    /// The sequences.
    pub source: Source,
    /// Files in any format that [`mendov_motif::file`] reads.
    pub motif_files: Vec<PathBuf>,
    /// The ids or names to scan for; empty for all.
    pub motifs: Vec<String>,
    /// What scores and p-values are measured against.
    pub background: Background,
    /// Its background is replaced by the one above.
    pub scoring: Scoring,
    /// Whether hits in a record with an id such as `chr1:1001-1018` are placed on `chr1`.
    pub genome_coordinates: bool,
    /// The most bytes of hits that wait for their q-values.
    pub memory: usize,
    /// FIMO's table, or BED6.
    pub output: PathBuf,
}

/// The hits of one block, with all that their rows need.
struct Found {
    hits: Vec<Hit>,
    /// Of each record that has hits.
    records: Vec<Locus>,
    /// The letters of each hit in turn, as its strand reads them.
    letters: Vec<u8>,
}

struct Run<'a> {
    source: &'a Source,
    /// None if the input is read only once.
    copies: Option<Vec<Replayable>>,
    residues: Residues,
    genome_coordinates: bool,
}

impl Run<'_> {
    fn open(&self) -> Result<SequenceReader> {
        let (alphabet, meter) = (self.residues.alphabet(), self.source.meter.clone());
        let Some(copies) = self.copies.clone() else { return self.source.open(&alphabet, Layouts::Any) };
        self.source.read(copies.into_iter().map(move |copy| copy.open(&meter)), &alphabet, Layouts::Any)
    }

    /// Shows `visit` all of the input, and returns the size of the input with the reader's warnings.
    fn for_each_batch(&self, mut visit: impl FnMut(&Sequences, &[&[u8]]) -> Result<()>) -> Result<Report> {
        let alphabet = self.residues.alphabet();
        let (mut reader, mut batch) = (self.open()?, Sequences::new(&alphabet));
        let (mut records, mut letters, mut unplaced) = (0, 0, 0);
        while reader.read_batch(&mut batch, 1 << 22)? {
            let codes = codes_of(&batch);
            if records == 0 {
                alphabet.refuse_dna(codes.iter().copied(), "motifs").map_err(|e| e.in_file(reader.name()))?;
            }
            if self.genome_coordinates {
                for (index, codes) in codes.iter().enumerate() {
                    let locus =
                        Locus::parse(batch.id(index), codes.len()).map_err(|e| e.in_file(reader.name()))?;
                    unplaced += usize::from(locus.is_none());
                }
            }
            visit(&batch, &codes)?;
            (records, letters) = (records + batch.len(), letters + batch.total_length());
        }
        let mut report =
            Report::of(format!("{} ({})", counted(records, "record"), counted(letters, "letter")), &reader);
        if unplaced > 0 {
            let records = counted(unplaced, "record");
            report.warnings.push(format!(
                "positions in {records} with no id like chr1:1001-1018 count from the record's start"
            ));
        }
        Ok(report)
    }
}

impl Scan {
    /// A good [`Scan::memory`].
    pub const MEMORY: usize = 512 << 20;

    /// Does the work.
    pub fn run(&self) -> Result<Report> {
        let files = self.motif_files.iter().map(PathBuf::as_path);
        let inputs: Vec<&Path> = self.source.paths().chain(files).chain(self.background.path()).collect();
        mendov_io::check_paths(&inputs, &[&self.output])?;
        let is_bed = outputs::format_of(&self.output, &[("tsv", false), ("csv", false), ("bed", true)])?;
        let mut output = Output::table(&self.output)?;
        let all = self.motif_files.iter().map(|path| super::read_motifs(path)).collect::<Result<Vec<_>>>()?;
        let motifs = select(all.into_iter().flatten().collect(), &self.motifs)?;
        let residues = motifs.first().map_or(Residues::Dna, Motif::residues);
        let background = self.background.frequencies(residues)?;
        let copies =
            (background.is_none() || !is_bed).then(|| self.source.paths().map(Replayable::new).collect());
        let genome_coordinates = self.genome_coordinates;
        let run = Run { source: &self.source, copies: copies.transpose()?, residues, genome_coordinates };
        let background = background
            .map_or_else(|| composition(&mut run.open()?, residues).map(|all| all.frequencies()), Ok)?;
        let scanner = Scanner::new(&motifs, &Scoring { background, ..self.scoring.clone() })?;
        let mut writer =
            Writer { is_exact: output.takes_columns(), genome_coordinates, ..Writer::new(&scanner, &motifs) };
        let (mut report, hits) = if is_bed {
            writer.stream(&run, &mut output)?
        } else {
            self.tabulate(&run, &mut writer, &mut output)?
        };
        output.commit()?;

        report.summary =
            format!("{} of {} in {}", counted(hits, "hit"), counted(motifs.len(), "motif"), report.summary);
        report.warnings.extend(too_short(&scanner, &motifs, self.scoring.p_value));
        Ok(report)
    }

    fn tabulate(
        &self,
        run: &Run<'_>,
        writer: &mut Writer<'_>,
        output: &mut Output,
    ) -> Result<(Report, usize)> {
        let (scanner, mut tally) = (writer.scanner, Tally::new(writer.scanner));
        let (mut kept, mut bytes, mut hits) = (Vec::new(), 0, 0);
        let report = run.for_each_batch(|batch, codes| {
            tally.add_sequences(scanner, codes);
            scanner.stream(
                codes,
                |hits| writer.gather(hits, batch, codes),
                |found| {
                    tally.add_hits(&found.hits);
                    hits += found.hits.len();
                    bytes += size_of_val(&found.hits[..]) + found.letters.len() + 96 * found.records.len();
                    if bytes <= self.memory {
                        kept.extend((!found.hits.is_empty()).then_some(found))
                    } else {
                        kept = Vec::new()
                    }
                    Ok(())
                },
            )
        })?;
        writer.q_values = Some(tally.q_values(scanner));
        output.write(HEADER.as_bytes())?;
        if bytes > self.memory {
            return writer.stream(run, output);
        }
        ordered_map(
            kept.len(),
            || (),
            |(), block| Ok(writer.rows(&kept[block])),
            |rows| output.write(rows.as_bytes()),
        )?;
        Ok((report, hits))
    }
}

/// The warning for motifs whose best word is too common to be a hit.
fn too_short(scanner: &Scanner, motifs: &[Motif], p_value: f64) -> Option<String> {
    let weak = (0..motifs.len()).filter(|&motif| scanner.threshold_bits(motif).is_none());
    let needed = weak.clone().map(|motif| scanner.least_p_value(motif)).reduce(f64::max)?;
    let unit = 10_f64.powf(needed.log10().floor());
    let rounded_up = ((needed / unit).ceil() * unit).min(1.0);
    let ids: Vec<String> = weak.map(|motif| excerpt(motifs[motif].id.as_bytes())).collect();
    Some(format!(
        "{} too short to reach p = {p_value:e}: {}; give --p-value {rounded_up:.0e} or more",
        counted(ids.len(), "motif"),
        ids.join(" ")
    ))
}

/// Makes rows of BED, or of the table once it has q-values.
struct Writer<'a> {
    scanner: &'a Scanner,
    motifs: &'a [Motif],
    /// The first two cells of each motif's rows.
    names: Vec<String>,
    q_values: Option<QValues>,
    is_exact: bool,
    genome_coordinates: bool,
}

impl<'a> Writer<'a> {
    fn new(scanner: &'a Scanner, motifs: &'a [Motif]) -> Self {
        let names = motifs.iter().map(|motif| format!("{}\t{}\t", motif.id, motif.name)).collect();
        Self { scanner, motifs, names, q_values: None, is_exact: false, genome_coordinates: false }
    }

    fn stream(&self, run: &Run<'_>, output: &mut Output) -> Result<(Report, usize)> {
        let mut total = 0;
        let report = run.for_each_batch(|batch, codes| {
            let rows = |hits: Vec<Hit>| (hits.len(), self.rows(&self.gather(hits, batch, codes)));
            self.scanner.stream(codes, rows, |(hits, rows)| {
                total += hits;
                output.write(rows.as_bytes())
            })
        })?;
        Ok((report, total))
    }

    fn gather(&self, hits: Vec<Hit>, batch: &Sequences, codes: &[&[u8]]) -> Found {
        let record = |same: &[Hit]| {
            let index = same[0].sequence();
            let (id, length) = (batch.id(index), codes[index].len());
            let on_genome =
                if self.genome_coordinates { Locus::parse(id, length).ok().flatten() } else { None };
            on_genome.unwrap_or_else(|| Locus {
                name: id.into(),
                offset: batch.offset(index),
                length,
                strand: Strand::Forward,
            })
        };
        let records = hits.chunk_by(|a, b| a.sequence() == b.sequence()).map(record).collect();
        let mut letters = Vec::with_capacity(hits.iter().map(|hit| self.motifs[hit.motif()].width()).sum());
        for hit in &hits {
            letters.extend(
                hit.strand.read(&codes[hit.sequence()][hit.start..][..self.motifs[hit.motif()].width()]),
            );
        }
        let spelling = self.motifs[0].residues().letters().as_bytes();
        letters.iter_mut().for_each(|code| *code = spelling[usize::from(*code)]);
        Found { hits, records, letters }
    }

    fn rows(&self, found: &Found) -> Rows {
        let (mut rows, mut letters) = (Rows::default(), &found.letters[..]);
        for (hits, locus) in found.hits.chunk_by(|a, b| a.sequence() == b.sequence()).zip(&found.records) {
            let field = Field::new(&locus.name);
            for hit in hits {
                let motif = &self.motifs[hit.motif()];
                let place = locus.place(hit.start, motif.width(), hit.strand);
                let word = letters.split_off(..motif.width()).expect("every hit has its letters");
                let room =
                    locus.name.len() + self.names[hit.motif()].len() + word.len() + 5 * Pen::WIDEST_NUMBER;
                rows.append(room, |pen| self.row(pen, hit, &field, place, word));
            }
        }
        rows
    }

    #[inline(always)]
    fn row(&self, pen: &mut Pen<'_>, hit: &Hit, id: &Field<'_>, place: (usize, Strand), letters: &[u8]) {
        let (start, strand) = (place.0 as u64, place.1);
        let (motif, p) = (&self.motifs[hit.motif()], self.scanner.p_value(hit));
        let (end, sign) = (start + letters.len() as u64, if strand == Strand::Forward { b'+' } else { b'-' });
        let cell = |pen: &mut Pen<'_>, number: u64| {
            pen.byte(b'\t');
            pen.integer(Integer::new(number));
        };
        let Some(q_values) = &self.q_values else {
            pen.field(id);
            cell(pen, start);
            cell(pen, end);
            pen.byte(b'\t');
            pen.bytes(motif.id.as_bytes());
            cell(pen, (0.5 - 10.0 * p.log10()).min(1000.0) as u64);
            return pen.bytes(&[b'\t', sign, b'\n']);
        };
        pen.bytes(self.names[hit.motif()].as_bytes());
        pen.field(id);
        cell(pen, start + 1);
        cell(pen, end);
        pen.bytes(&[b'\t', sign, b'\t']);
        let score = self.scanner.score_bits(hit) * 1e6;
        if self.is_exact {
            pen.exact(self.scanner.score_bits(hit))
        } else {
            pen.decimal((score + 0.5_f64.copysign(score)) as i64, 6)
        }
        for value in [p, q_values.of(hit)] {
            pen.byte(b'\t');
            if self.is_exact { pen.exact(value) } else { pen.probability(value) }
        }
        pen.byte(b'\t');
        pen.bytes(letters);
        pen.byte(b'\n');
    }
}
