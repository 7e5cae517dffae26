//! The table that compares models record by record.

use std::path::PathBuf;

use mendov_io::{Error, Output, Result, Rows};
use mendov_runtime::ordered_map;
use mendov_seq::{Alphabet, Sequences};

pub(super) struct Comparison {
    names: Vec<String>,
    priors: Vec<f64>,
    with_odds: bool,
}

impl Comparison {
    /// No priors means equal ones.
    pub fn new(paths: &[PathBuf], alphabets: &[&Alphabet], priors: &[f64]) -> Result<Self> {
        let (models, first) =
            (paths.len(), alphabets.first().ok_or_else(|| Error::usage("no model was given"))?);
        if let Some(other) = alphabets.iter().position(|alphabet| alphabet != first) {
            let message =
                format!("its alphabet is not that of {}; models are compared over one", paths[0].display());
            return Err(Error::new(message).in_file(paths[other].display()));
        }
        let priors = if priors.is_empty() { vec![1.0; models] } else { priors.to_vec() };
        if priors.len() != models
            || !priors.iter().all(|prior| (0.0..1e300).contains(prior))
            || priors.iter().sum::<f64>() == 0.0
        {
            return Err(Error::usage(format_args!(
                "--prior needs one weight for each of the {models} models, none negative and not all zero"
            )));
        }
        let names =
            paths.iter().map(|path| path.display().to_string().replace(char::is_control, " ")).collect();
        Ok(Self { names, priors, with_odds: false })
    }

    /// Adds each model's log-odds over the best other one.
    pub fn with_odds(self) -> Self {
        Self { with_odds: self.names.len() > 1, ..self }
    }

    /// Writes a batch that has `before` records ahead of it. `scores` holds a list for each model.
    pub fn write(
        &self,
        output: &mut Output,
        batch: &Sequences,
        before: usize,
        scores: &[Vec<f64>],
    ) -> Result<()> {
        const JOB: usize = 1024;
        if before == 0 {
            let columns = ["id", "model", "length", "log_likelihood", "posterior", "log_odds_bits"];
            writeln!(
                output,
                "{}",
                columns[..4 + usize::from(self.names.len() > 1) + usize::from(self.with_odds)].join("\t")
            )?;
        }
        let is_exact = output.takes_columns();
        let rows = |(): &mut (), job: usize| {
            let mut rows = Rows::default();
            (job * JOB..batch.len().min((job + 1) * JOB))
                .for_each(|index| self.push_record(&mut rows, batch, index, scores, is_exact));
            Ok(rows)
        };
        ordered_map(batch.len().div_ceil(JOB), || (), rows, |rows| output.write(rows.as_bytes()))
    }

    fn push_record(
        &self,
        rows: &mut Rows,
        batch: &Sequences,
        index: usize,
        scores: &[Vec<f64>],
        is_exact: bool,
    ) {
        let own = |model: usize| scores[model][index];
        let posteriors = match scores.len() {
            1 => Vec::new(),
            models => mendov_prob::bayes(&self.priors, &(0..models).map(own).collect::<Vec<_>>()),
        };
        for (model, name) in self.names.iter().enumerate() {
            [batch.id(index), "\t", name].into_iter().for_each(|text| rows.text(text));
            rows.count(batch.get(index).len());
            rows.cell(own(model), is_exact);
            posteriors.get(model).into_iter().for_each(|&posterior| rows.cell(posterior, is_exact));
            if self.with_odds {
                let rival = (0..scores.len())
                    .filter(|&other| other != model)
                    .map(own)
                    .fold(f64::NEG_INFINITY, f64::max);
                rows.cell((own(model) - rival) / std::f64::consts::LN_2, is_exact);
            }
            rows.text("\n");
        }
    }
}
