//! Log-odds of whole sequences.

use std::path::Path;

use mendov_cpg::Dinucleotides;
use mendov_io::{Result, Rows};
use mendov_runtime::ordered_map;
use mendov_seq::{Alphabet, Layouts, Sequences, Symbols};

use crate::files::{Report, Source, counted, outputs};

/// Writes the table `id length log_odds_bits per_base_bits`: each record under the textbook's
/// island chain against its background chain.
pub fn score(source: &Source, output: &Path) -> Result<Report> {
    const JOB: usize = 1024;
    mendov_io::check_paths(&source.paths().collect::<Vec<_>>(), &[output])?;
    let mut output = outputs::create_table(output)?;
    let is_exact = output.takes_columns();
    let dna = Alphabet::dna();
    let (mut reader, mut batch, mut records) = (source.open(&dna, Layouts::Any)?, Sequences::new(&dna), 0);
    while reader.read_batch(&mut batch, 1 << 21)? {
        if records == 0 {
            writeln!(output, "id\tlength\tlog_odds_bits\tper_base_bits")?;
        }
        let rows = |(): &mut (), job: usize| {
            let mut rows = Rows::default();
            for index in job * JOB..batch.len().min((job + 1) * JOB) {
                let Symbols::Narrow(codes) = batch.get(index) else { unreachable!("DNA has one-byte codes") };
                let bits = Dinucleotides::of(codes).log_odds_bits();
                rows.text(batch.id(index));
                rows.count(codes.len());
                rows.cell(bits, is_exact);
                rows.cell(bits / codes.len().max(1) as f64, is_exact);
                rows.text("\n");
            }
            Ok(rows)
        };
        ordered_map(batch.len().div_ceil(JOB), || (), rows, |rows| output.write(rows.as_bytes()))?;
        records += batch.len();
    }
    output.commit()?;
    Ok(Report::of(format!("scored {}", counted(records, "record")), &reader))
}
