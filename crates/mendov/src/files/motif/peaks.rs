//! The sequences of a search: records, or the peaks of a BED file cut from a genome.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use mendov_io::{Error, Input, Result, excerpt};
use mendov_motif::{Residues, Search, Strand};
use mendov_seq::{Alphabet, Layouts, Record, SequenceReader, bed};

use super::holds_records;
use crate::files::{Source, counted};

/// The length taken around a summit unless a window is given.
const AROUND_A_SUMMIT: usize = 100;

/// Sequences, and where each came from.
#[derive(Clone, Debug, PartialEq)]
pub struct Peaks {
    /// DNA or protein.
    pub residues: Residues,
    /// The codes of each.
    pub codes: Vec<Vec<u8>>,
    /// For each, its record, its start there and the strand it was read on.
    pub origins: Vec<(String, usize, Strand)>,
    /// Things about the input that the user should know.
    pub warnings: Vec<String>,
}

/// `length` positions around the middle of `range`.
fn around(range: &Range<usize>, length: usize) -> Range<usize> {
    let twice_the_middle = range.start.saturating_add(range.end);
    twice_the_middle.saturating_sub(length) / 2..twice_the_middle.saturating_add(length) / 2
}

/// Whether a file holds coordinates and not sequences.
fn is_bed(input: &mut Input, has_genome: bool) -> Result<bool> {
    let head = input.peek()?;
    let head = &head[..head.len().min(4096)];
    if has_genome || holds_records(head) {
        return Ok(!holds_records(head));
    }
    let mut features = 0;
    // The last line may be cut short, so only a feature before any error counts.
    let _ = bed::read(Input::from_bytes("", head)?, |_| {
        features += 1;
        Ok(())
    });
    Ok(features > 0)
}

impl Peaks {
    /// Reads sequences, or with a `genome`, BED or narrowPeak. `window` keeps that many positions
    /// around each summit or middle. `oriented` reads features of the minus strand on that strand.
    pub fn read(
        source: &Source,
        genome: Option<&Path>,
        window: Option<usize>,
        residues: Option<Residues>,
        oriented: bool,
    ) -> Result<Self> {
        let mut inputs: Vec<Input> = source.paths().map(Input::open).collect::<Result<_>>()?;
        let has_coordinates =
            inputs.first_mut().map_or(Ok(false), |input| is_bed(input, genome.is_some()))?;
        match genome {
            Some(_) if has_coordinates && residues == Some(Residues::Protein) => {
                Err(Error::usage("a genome is DNA"))
            }
            Some(genome) if has_coordinates => Self::cut(source, inputs, genome, window, oriented),
            None if has_coordinates => {
                Err(Error::usage("this looks like BED; give its genome with --genome")
                    .in_file(inputs[0].name()))
            }
            _ => Self::of_records(source, inputs, window, residues),
        }
    }

    /// The codes, as a [`Search`] takes them.
    pub fn slices(&self) -> Vec<&[u8]> {
        self.codes.iter().map(Vec::as_slice).collect()
    }

    fn of_records(
        source: &Source,
        inputs: Vec<Input>,
        window: Option<usize>,
        residues: Option<Residues>,
    ) -> Result<Self> {
        let mut reader = source.read(inputs.into_iter().map(Ok), &Alphabet::written(), Layouts::Any)?;
        let (records, name) = (Record::read_all(&mut reader)?, source.name(&reader));
        let alphabet = Record::alphabet_of(&records, residues.map(Residues::alphabet).as_ref())
            .map_err(|e| e.in_file(&name))?;
        let warnings = crate::files::Report::of(String::new(), &reader).warnings;
        let mut peaks =
            Self { residues: Residues::of(&alphabet), codes: Vec::new(), origins: Vec::new(), warnings };
        for record in records {
            let mut codes = record.codes(&alphabet);
            let kept = around(&(0..codes.len()), window.unwrap_or(usize::MAX).min(codes.len()));
            codes.truncate(kept.end);
            codes.drain(..kept.start);
            let offset = source
                .region
                .as_ref()
                .and_then(|region| region.range_in(&record.id))
                .map_or(0, |range| range.start);
            peaks.codes.push(codes);
            peaks.origins.push((record.id, offset + kept.start, Strand::Forward));
        }
        Ok(peaks)
    }

    fn cut(
        source: &Source,
        inputs: Vec<Input>,
        genome: &Path,
        window: Option<usize>,
        oriented: bool,
    ) -> Result<Self> {
        let mut peaks =
            Self { residues: Residues::Dna, codes: Vec::new(), origins: Vec::new(), warnings: Vec::new() };
        let names: Vec<String> = inputs.iter().map(|input| input.name().to_owned()).collect();
        let (mut wanted, mut letters) = (HashMap::<String, Vec<Wanted>>::new(), 0_usize);
        for (file, input) in inputs.into_iter().enumerate() {
            bed::read(input, |feature| {
                let (Range { start, end }, region) = (feature.range.clone(), source.region.as_ref());
                let summit =
                    feature.summit.filter(|&summit| summit < end - start).map(|summit| start + summit);
                let range = match summit.or((end - start <= 1).then_some(start)) {
                    Some(summit) => around(&(summit..summit), window.unwrap_or(AROUND_A_SUMMIT)),
                    None => around(&feature.range, window.unwrap_or(end - start)),
                };
                if region.is_some_and(|region| {
                    region.range_in(feature.chrom).is_none_or(|kept| kept.end <= start || end <= kept.start)
                }) {
                    return Ok(());
                }
                letters = letters.saturating_add(range.len());
                if letters > Search::MOST_LETTERS {
                    return Err(Error::new(format_args!(
                        "the peaks so far cover over {}; lower --window",
                        counted(Search::MOST_LETTERS, "base")
                    )));
                }
                let strand = if oriented && feature.is_reverse { Strand::Reverse } else { Strand::Forward };
                let index = peaks.origins.len();
                peaks.origins.push((feature.chrom.into(), range.start, strand));
                wanted.entry(feature.chrom.into()).or_default().push(Wanted {
                    index,
                    range,
                    start,
                    file,
                    line: feature.line,
                });
                Ok(())
            })?;
        }
        // A search holds each letter about three times.
        mendov_runtime::check_memory(3.0 * letters as f64, "a search of these peaks")
            .map_err(|why| Error::new(format_args!("{why}; lower --window")).in_file(&names[0]))?;
        peaks.codes.resize(peaks.origins.len(), Vec::new());
        let mut reader = SequenceReader::new(
            Input::open_metered(genome, &source.meter)?,
            &Alphabet::dna(),
            Layouts::Named,
        )?;
        let mut first_id = None;
        reader.for_each_packed(|id, dna| {
            first_id.get_or_insert_with(|| excerpt(id.as_bytes()));
            for Wanted { index, range, start, file, line } in wanted.remove(id).unwrap_or_default() {
                if start >= dna.len() {
                    let (id, length) = (excerpt(id.as_bytes()), counted(dna.len(), "base"));
                    let message = format_args!(
                        "this peak starts at {start}, but {id} has {length}; is it the right genome?"
                    );
                    return Err(Error::new(message).in_file(&names[file]).at_line(line));
                }
                let codes = dna.codes(range.start.min(dna.len())..range.end.min(dna.len()));
                peaks.codes[index] = peaks.origins[index].2.read(&codes).collect();
            }
            Ok(())
        })?;
        let lost: Vec<&Wanted> = wanted.values().flatten().collect();
        if let Some(first) = lost.iter().min_by_key(|peak| peak.index) {
            let (id, known) =
                (excerpt(peaks.origins[first.index].0.as_bytes()), first_id.unwrap_or_default());
            if 2 * lost.len() > peaks.codes.len() {
                let message = format_args!(
                    "the genome has no record '{id}', and its first is '{known}'; make the names agree"
                );
                return Err(Error::new(message).in_file(&names[first.file]).at_line(first.line));
            }
            peaks.warnings.push(format!(
                "left out {} on records that the genome lacks, such as '{id}'",
                counted(lost.len(), "peak")
            ));
        }
        Ok(peaks)
    }
}

/// A peak whose record has not come yet.
struct Wanted {
    index: usize,
    range: Range<usize>,
    /// Of the feature, before any window.
    start: usize,
    file: usize,
    line: u64,
}
