//! Every sequence of one file against every sequence of another.

use std::path::{Path, PathBuf};

use mendov_io::{Error, Meter, Output, Result, Rows};
use mendov_pair::{EValues, Hit, Judge, Mode, Search};
use mendov_seq::{Alphabet, Layouts, Record, Region, is_gap};
use rayon::prelude::*;

use super::hits::{Format, Named, Scribe};
use super::{Scores, is_surely_dna, settings, unjudged};
use crate::files::{Report, Source, counted, outputs};

/// The job of `pair align`.
#[derive(Clone, Debug)]
pub struct Align {
    /// The queries.
    pub queries: Source,
    /// The targets; by default the queries themselves, whose region then restricts only the targets.
    pub targets: Option<Source>,
    /// The matrix and gap costs.
    pub scores: Scores,
    /// Local or not.
    pub mode: Mode,
    /// Also try each query's reverse complement.
    pub both_strands: bool,
    /// Where E-values come from.
    pub e_values: EValues,
    /// Pairs with a larger E-value are left out.
    pub max_e_value: Option<f64>,
    /// The comparisons that E-values allow for; by default the number of targets.
    pub comparisons: Option<f64>,
    /// By default a table of scores, or aligned FASTA if the output's extension says so.
    pub format: Option<Format>,
    /// Seeds any shuffles.
    pub seed: u64,
    /// The result.
    pub output: PathBuf,
    /// Counts the pairs done.
    pub meter: Meter,
}

/// The records of one source.
struct Side {
    name: String,
    records: Vec<Record>,
    /// Where a region starts.
    offset: usize,
    alphabet: Alphabet,
    warnings: Vec<String>,
}

/// What a region covers of one or more records, and where it starts. Gaps are no positions.
fn cut(records: &[Record], region: &Region) -> Result<(Vec<Record>, usize)> {
    let (mut parts, mut offset) = (Vec::new(), 0);
    for record in records {
        if let Some(range) = region.range_in(&record.id) {
            let range = region.clip(range, record.residues().count())?;
            let letters: Vec<u8> = record.residues().skip(range.start).take(range.len()).collect();
            parts.push(Record {
                line: record.line,
                file: record.file.clone(),
                ..Record::new(&record.id, letters)
            });
            offset = range.start;
        }
    }
    if parts.is_empty() { Err(region.not_found(&records[0].id)) } else { Ok((parts, offset)) }
}

/// A short peptide may pass for DNA, so protein on either side decides. But a degenerate primer
/// passes for protein, so beside what is surely DNA, IUPAC codes are DNA too.
fn common_alphabet(sides: &[Side]) -> Alphabet {
    match [true, false].map(|is_dna| sides.iter().find(|side| side.alphabet.is_dna() == is_dna)) {
        [Some(dna), Some(other)]
            if dna.records.iter().any(is_surely_dna)
                && Record::alphabet_of(&other.records, Some(&dna.alphabet)).is_ok() =>
        {
            dna.alphabet.clone()
        }
        [_, protein] => protein.unwrap_or(&sides[0]).alphabet.clone(),
    }
}

impl Side {
    /// A sequence that was typed is named by its `number`.
    fn read(source: &Source, number: &str, demanded: Option<&Alphabet>) -> Result<Self> {
        // The reader would count gaps as positions, so a region is cut from its whole record here.
        let whole = Source { region: source.region.as_ref().map(Region::whole_record), ..source.clone() };
        let mut reader = whole.open(&Alphabet::written(), Layouts::Any)?;
        let (mut records, name) = (Record::read_all(&mut reader)?, source.name(&reader));
        if records.is_empty() {
            return Err(Error::new("it holds no sequence").in_file(&name));
        }
        let mut offset = 0;
        if let Some(region) = &source.region {
            (records, offset) = cut(&records, region).map_err(|error| error.in_file(&name))?;
        }
        if source.text.as_ref().is_some_and(|text| !text.starts_with('>')) {
            records[0].id = number.into();
        }
        let alphabet = Record::alphabet_of(&records, demanded).map_err(|error| error.in_file(&name))?;
        Ok(Self { name, records, offset, alphabet, warnings: Report::of(String::new(), &reader).warnings })
    }

    fn part(&self, region: &Region) -> Result<Self> {
        let (records, offset) = cut(&self.records, region).map_err(|error| error.in_file(&self.name))?;
        Ok(Self {
            name: self.name.clone(),
            records,
            offset,
            alphabet: self.alphabet.clone(),
            warnings: Vec::new(),
        })
    }

    fn encode(&mut self, alphabet: &Alphabet, keeps_letters: bool) -> Vec<Vec<u8>> {
        let encode = |record: &mut Record| {
            let codes = record.codes(alphabet);
            if keeps_letters {
                record.letters.retain(|&letter| !is_gap(letter))
            } else {
                record.letters = Vec::new()
            }
            codes
        };
        self.records.par_iter_mut().map(encode).collect()
    }

    fn named(&self, index: usize) -> Named<'_> {
        Named { id: &self.records[index].id, letters: &self.records[index].letters, offset: self.offset }
    }
}

impl Align {
    /// Runs the job.
    pub fn run(&self) -> Result<Report> {
        let sources = || [&self.queries].into_iter().chain(&self.targets);
        let inputs: Vec<&Path> = sources().flat_map(Source::paths).chain(self.scores.file()).collect();
        mendov_io::check_paths(&inputs, &[&self.output])?;
        let format = self.format()?;
        let mut output = Output::table(&self.output)?;
        let (named, demanded) = self.scores.demands()?;
        let read = |source: &Source, number| Side::read(source, number, demanded.as_ref());
        let mut sides = match (&self.targets, &self.queries.region) {
            (Some(targets), _) => vec![read(&self.queries, "1")?, read(targets, "2")?],
            (None, None) => vec![read(&self.queries, "1")?],
            (None, Some(region)) => {
                let queries = read(&Source { region: None, ..self.queries.clone() }, "1")?;
                let targets = queries.part(region)?;
                vec![queries, targets]
            }
        };
        let alphabet = common_alphabet(&sides);
        for side in &sides {
            self.scores.check_kind(&side.records, &alphabet).map_err(|error| error.in_file(&side.name))?;
        }
        let aligner = self.scores.aligner(self.scores.matrix(named, &alphabet)?, self.mode)?;
        let judge = Judge::new(&aligner, self.e_values, self.seed);
        if self.max_e_value.is_some() && judge.tail().is_none() && !judge.shuffles() {
            return Err(Error::usage("--max-e needs E-values; give --e-values shuffles"));
        }
        let aligns = format != Format::Scores;
        let codes: Vec<_> = sides.iter_mut().map(|side| side.encode(&alphabet, aligns)).collect();
        let codes: Vec<Vec<&[u8]>> =
            codes.iter().map(|side| side.iter().map(Vec::as_slice).collect()).collect();
        let (last, scribe) = (
            sides.len() - 1,
            Scribe {
                format,
                strands: self.both_strands,
                matrix: aligner.matrix(),
                is_exact: output.takes_columns(),
            },
        );
        let search = Search {
            judge,
            both_strands: self.both_strands,
            max_e_value: self.max_e_value.unwrap_or(f64::INFINITY),
            comparisons: self.comparisons,
            aligns,
            meter: self.meter.clone(),
        };
        let visit = |(rows, written, unknown): &mut (Rows, usize, usize), hit: Hit| {
            scribe.write(rows, &hit, sides[0].named(hit.query), sides[last].named(hit.target));
            (*written, *unknown) = (*written + 1, *unknown + usize::from(hit.ln_e_value.is_nan()));
        };
        let (mut header, mut written, mut unknown) = (scribe.header(), 0, 0);
        search.scan(&codes[0], &codes[last], visit, |(rows, more, more_unknown)| {
            (written, unknown) = (written + more, unknown + more_unknown);
            output.write(std::mem::take(&mut header).as_bytes())?;
            output.write(rows.as_bytes())
        })?;
        output.commit()?;
        let [queries, targets] = [0, last].map(|side| counted(codes[side].len(), "sequence"));
        let (pairs, settings) = (counted(written, "pair"), settings(&search.judge));
        Ok(Report {
            summary: format!("compared {queries} with {targets} and wrote {pairs}; {settings}"),
            warnings: sides
                .into_iter()
                .flat_map(|side| side.warnings)
                .chain(unjudged(&search.judge, unknown, self.max_e_value.is_some()))
                .collect(),
        })
    }

    fn format(&self) -> Result<Format> {
        let table = ["tsv", "csv"].map(|extension| (extension, self.format.unwrap_or(Format::Scores)));
        let fasta = ["fa", "fasta", "afa", "faa", "fna"].map(|extension| (extension, Format::Fasta));
        match self.format {
            None => outputs::format_of(&self.output, &[&table[..], &fasta].concat()),
            Some(Format::Fasta) => outputs::format_of(&self.output, &fasta),
            Some(Format::Text) => outputs::format_of(&self.output, &[("txt", Format::Text)]),
            Some(_) => outputs::format_of(&self.output, &table),
        }
    }
}
