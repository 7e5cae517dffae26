//! Islands as BED, a table or GFF3.

use std::collections::HashMap;
use std::path::Path;

use mendov_cpg::Island;
use mendov_io::{Number, Output, Result};

use crate::files::outputs::format_of;

#[derive(Clone, Copy)]
enum Format {
    Bed,
    Table,
    Gff,
}

pub(super) struct CallWriter {
    pub output: Output,
    format: Format,
    /// How many records with calls have had each id.
    ids: HashMap<String, usize>,
    pub count: usize,
}

impl CallWriter {
    pub fn create(path: &Path) -> Result<Self> {
        let format = format_of(
            path,
            &[
                ("bed", Format::Bed),
                ("tsv", Format::Table),
                ("csv", Format::Table),
                ("gff3", Format::Gff),
                ("gff", Format::Gff),
            ],
        )?;
        let mut output = Output::table(path)?;
        match format {
            Format::Bed => {}
            Format::Table => writeln!(
                output,
                "chrom\tstart\tend\tname\tconfidence\tlength\tcpg_count\tgc_share\tobserved_expected\tlog_odds_bits"
            )?,
            Format::Gff => writeln!(output, "##gff-version 3")?,
        }
        Ok(Self { output, format, ids: HashMap::new(), count: 0 })
    }

    /// Writes one record's islands. A name comes from the place alone, so every run agrees on it.
    pub fn write(&mut self, id: &str, islands: &[Island]) -> Result<()> {
        if islands.is_empty() {
            return Ok(());
        }
        let copy = match self.ids.entry(id.to_owned()).and_modify(|copies| *copies += 1).or_insert(1) {
            1 => String::new(),
            copies => format!(".{copies}"),
        };
        self.count += islands.len();
        let is_exact = self.output.takes_columns();
        for island in islands {
            let (start, end, confidence) = (island.range.start, island.range.end, island.confidence());
            let (name, score) = (format!("CpG_{id}_{start}{copy}"), (confidence * 1000.0).round());
            let score = if is_exact { confidence } else { score };
            let counts = &island.composition;
            let (length, cpg, gc, ratio, bits) = (
                end - start,
                counts.cpg,
                Number(counts.gc_share()),
                Number(counts.cpg_ratio()),
                Number(island.log_odds_bits),
            );
            match self.format {
                Format::Bed => writeln!(self.output, "{id}\t{start}\t{end}\t{name}\t{score}\t."),
                Format::Table => writeln!(
                    self.output,
                    "{id}\t{start}\t{end}\t{name}\t{score}\t{length}\t{cpg}\t{gc}\t{ratio}\t{bits}"
                ),
                Format::Gff => writeln!(
                    self.output,
                    "{}\tmendov\tCpG_island\t{}\t{end}\t{score}\t.\t.\tID={};cpg_count={cpg};gc_share={gc};observed_expected={ratio};log_odds_bits={bits}",
                    escape(id),
                    start + 1,
                    escape(&name)
                ),
            }?;
        }
        Ok(())
    }
}

/// Percent-encodes all but the characters that GFF3 allows in a sequence id.
fn escape(text: &str) -> String {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b".:^*$@!+_?-|".contains(&byte);
    text.bytes()
        .map(|byte| if allowed(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") })
        .collect()
}
