//! bigWig needs every record's length before the first value, so runs wait in a temporary file.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};

use bigtools::beddata::BedParserStreamingIterator;
use bigtools::{BigWigWrite, InputSortType, Value};
use mendov_io::{Error, Finished, Output, Result};

use super::Binary;
use super::changes::Change;
use super::encoder::runs_between;
use crate::browser::big::{self, MOST_RECORDS, TOO_MANY};

pub(super) struct BigWig {
    output: Output,
    runs: BufWriter<File>,
    lengths: HashMap<String, u32>,
    /// Each record's id and number of runs.
    records: Vec<(String, usize)>,
}

impl BigWig {
    pub fn new(output: Output) -> Result<Self> {
        let runs = BufWriter::new(tempfile::tempfile().map_err(spool_error)?);
        output.seekable()?;
        Ok(Self { output, runs, lengths: HashMap::new(), records: Vec::new() })
    }

    fn cannot_hold(&self, problem: &str) -> Error {
        Error::new(format_args!("bigWig cannot hold {problem}; write a .bedGraph instead"))
            .in_file(self.output.name())
    }
}

impl Binary for BigWig {
    fn check_records(&self, count: &mut dyn FnMut() -> Result<usize>) -> Result<()> {
        let count = count()?;
        if count > MOST_RECORDS { Err(self.cannot_hold(TOO_MANY)) } else { Ok(()) }
    }

    fn start_record(&mut self, id: &str, length: usize) -> Result<()> {
        let problem = match u32::try_from(length) {
            Ok(0) => return Ok(()),
            Err(_) => "a record of 2^32 bases or more",
            Ok(_) if self.records.len() == MOST_RECORDS => TOO_MANY,
            Ok(length) if self.lengths.insert(id.to_owned(), length).is_some() => "two records with one id",
            Ok(_) => {
                self.records.push((id.to_owned(), 0));
                return Ok(());
            }
        };
        Err(self.cannot_hold(problem).in_record(id))
    }

    fn write(&mut self, changes: &[Change], per_unit: f64) -> Result<()> {
        let runs = runs_between(changes);
        self.records.last_mut().expect("a record was started").1 += runs.len();
        runs.map(|run| [run.start as u32, run.end as u32, ((run.level as f64 / per_unit) as f32).to_bits()])
            .try_for_each(|words| self.runs.write_all(bytemuck::bytes_of(&words)))
            .map_err(spool_error)
    }

    fn finish(self: Box<Self>) -> Result<Finished> {
        let output = self.output;
        if self.records.is_empty() {
            return Err(Error::new("bigWig needs at least one base; write a .bedGraph instead")
                .in_file(output.name()));
        }
        let mut runs = BufReader::new(self.runs.into_inner().map_err(|e| spool_error(e.into()))?);
        runs.rewind().map_err(spool_error)?;
        let ids = self.records.iter().flat_map(|(id, count)| std::iter::repeat_n(id.as_str(), *count));
        let values = ids.map(|id| {
            let mut run = [0u32; 3];
            runs.read_exact(bytemuck::bytes_of_mut(&mut run))?;
            io::Result::Ok((id, Value { start: run[0], end: run[1], value: f32::from_bits(run[2]) }))
        });
        let (lengths, records) = (self.lengths, self.records.len());
        big::write(&output, |file, runtime| {
            let mut writer = BigWigWrite::new(file, lengths);
            writer.options.input_sort_type = InputSortType::START;
            writer.options.max_zooms = big::zooms(records, writer.options.max_zooms);
            writer.write(BedParserStreamingIterator::wrap_iter(values, true), runtime)
        })?;
        Ok(Finished::File(output))
    }
}

fn spool_error(cause: io::Error) -> Error {
    Error::io("cannot keep the track's values here (TMPDIR picks another folder)", &cause.kind().into())
        .in_file(std::env::temp_dir().display())
}
