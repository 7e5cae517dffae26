//! The scores of sequences that are aligned already.

use std::path::{Path, PathBuf};

use mendov_io::{Error, Input, Meter, Power, Result, Rows};
use mendov_pair::{EValues, Judge, Mode, RowScore};
use mendov_runtime::ordered_map;
use mendov_seq::{Alignment, AlignmentReader, Record};

use super::{Scores, settings, unjudged};
use crate::files::{Report, counted, outputs};

/// Where aligned rows come from.
#[derive(Clone, Debug)]
pub enum Aligned {
    /// Any number of alignments, in a format that [`AlignmentReader`] takes.
    File(PathBuf),
    /// The rows themselves, which are named 1, 2, ….
    Rows(Vec<String>),
}

/// The job of `pair score`: every two rows of an alignment.
#[derive(Clone, Debug)]
pub struct Score {
    /// The rows.
    pub aligned: Aligned,
    /// The matrix and gap costs.
    pub scores: Scores,
    /// Gaps at either end cost nothing.
    pub free_ends: bool,
    /// Where E-values come from. They are those of a local alignment with the same score.
    pub e_values: EValues,
    /// Seeds any shuffles.
    pub seed: u64,
    /// The table.
    pub output: PathBuf,
    /// Counts the rows done.
    pub meter: Meter,
}

impl Score {
    /// Runs the job.
    pub fn run(&self) -> Result<Report> {
        let file = if let Aligned::File(path) = &self.aligned { Some(&**path) } else { None };
        mendov_io::check_paths(
            &file.into_iter().chain(self.scores.file()).collect::<Vec<&Path>>(),
            &[&self.output],
        )?;
        let mut output = outputs::create_table(&self.output)?;
        let (named, demanded) = self.scores.demands()?;
        let (name, alignments): (String, Result<Vec<_>>) = match &self.aligned {
            Aligned::File(path) => {
                let input = Input::open(path)?;
                (input.name().into(), AlignmentReader::new(input, demanded.as_ref()).collect())
            }
            Aligned::Rows(rows) => {
                let records = rows
                    .iter()
                    .zip(1..)
                    .map(|(row, number): (_, usize)| Record::new(number.to_string(), row.trim()));
                ("--seq".into(), Alignment::new(records.collect(), demanded.as_ref()).map(|one| vec![one]))
            }
        };
        let alignments =
            alignments.and_then(|all| self.check(&all).map(|()| all)).map_err(|error| error.in_file(name))?;
        let matrix = self.scores.matrix(named, alignments[0].alphabet())?;
        let scorer =
            self.scores.aligner(matrix.clone(), if self.free_ends { Mode::Overlap } else { Mode::Global })?;
        let local = self.scores.aligner(matrix, Mode::Local)?;
        let (judge, mut pairs, mut unknown) = (Judge::new(&local, self.e_values, self.seed), 0, 0);
        writeln!(output, "query\ttarget\tscore\tscore_bits\te_value\tlength\tidentities\tgaps")?;
        self.meter.start(Some(alignments.iter().map(|alignment| alignment.rows().len() as u64).sum()));
        let is_exact = output.takes_columns();
        for alignment in &alignments {
            let records = alignment.rows();
            let rows: Vec<_> = (0..records.len()).map(|row| alignment.codes(row)).collect();
            let codes: Vec<_> = records.iter().map(|record| record.codes(alignment.alphabet())).collect();
            let judged = judge.among(&codes.iter().map(Vec::as_slice).collect::<Vec<_>>())?;
            let work = |(): &mut (), i: usize| {
                let (mut text, mut unknown) = (Rows::default(), 0);
                for j in i + 1..rows.len() {
                    let RowScore { score, columns, identities, gaps } =
                        scorer.score_rows(&rows[i], &rows[j])?;
                    let ln_e_value = judged(i, j, score);
                    [&records[i].id, "\t", &records[j].id].into_iter().for_each(|part| text.text(part));
                    text.cell(score, is_exact);
                    text.cell(judge.bits(score), is_exact);
                    if is_exact {
                        text.cell(ln_e_value.exp(), true)
                    } else {
                        write!(text, "\t{}", Power(ln_e_value))
                    }
                    [columns, identities, gaps].into_iter().for_each(|count| text.count(count));
                    text.text("\n");
                    unknown += usize::from(ln_e_value.is_nan());
                }
                self.meter.advance(1);
                Ok((text, unknown))
            };
            ordered_map(
                rows.len(),
                || (),
                work,
                |(text, more)| {
                    unknown += more;
                    output.write(text.as_bytes())
                },
            )?;
            pairs += rows.len() * (rows.len() - 1) / 2;
        }
        output.commit()?;
        Ok(Report {
            summary: format!("scored {}; {}", counted(pairs, "pair"), settings(&judge)),
            warnings: unjudged(&judge, unknown, false).into_iter().collect(),
        })
    }

    fn check(&self, alignments: &[Alignment]) -> Result<()> {
        if alignments.iter().all(|alignment| alignment.rows().len() < 2) {
            return Err(Error::new("there is only one row; give at least two aligned sequences"));
        }
        alignments.iter().try_for_each(|alignment| {
            if alignment.alphabet() != alignments[0].alphabet() {
                return Err(alignment.rows()[0].error("the alignments mix DNA and protein; keep one kind"));
            }
            self.scores.check_kind(alignment.rows(), alignment.alphabet())
        })
    }
}
