//! Flags that mean the same for every verb.

use std::ops::{Bound, RangeBounds};
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use mendov::Isa;
use mendov::files::Source;
use mendov::io::table::Columns;
use mendov::io::{Meter, Rows, parse_number};
use mendov::seq::{Alphabet, Region};

#[derive(Args)]
#[command(next_help_heading = "Common options", next_display_order = 100)]
pub struct Common {
    /// Write the result here; the extension picks the format, and .gz compresses
    #[arg(short, long, global = true, value_name = "FILE", default_value = "-")]
    pub output: PathBuf,
    /// Threads to use; the output is the same for any number [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = whole::<u16>(1..=1024))]
    pub threads: Option<u16>,
    /// Seed for every random choice
    #[arg(long, global = true, value_name = "N", default_value_t = 1, value_parser = whole::<u64>(..))]
    pub seed: u64,
    /// Show no progress and no summary
    #[arg(short, long, global = true)]
    pub quiet: bool,
    /// Instruction set: avx512, avx2, sse2 or neon [default: the widest]
    #[arg(long, global = true, value_name = "NAME", hide_short_help = true)]
    pub isa: Option<Isa>,
    #[arg(skip)]
    pub meter: Meter,
}

#[derive(Args)]
pub struct Sequences {
    /// FASTA, FASTQ, 2bit or text files, plain or gzip, zstd or xz; - reads standard input
    #[arg(value_name = "SEQS", required_unless_present = "seq")]
    files: Vec<PathBuf>,
    /// One sequence, in place of files
    #[arg(long, value_name = "LETTERS", conflicts_with = "files")]
    seq: Option<String>,
    /// Restrict the run to ID or ID:START-END, counted from 1 with both ends included
    #[arg(long)]
    region: Option<Region>,
    /// In a table, the column of states; or several, for a sequence in each row [default: state]
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Tables")]
    columns: Vec<String>,
    /// Rows with the same value in this column form one sequence [default: id]
    #[arg(long, value_name = "C", help_heading = "Tables")]
    id_column: Option<String>,
    /// The column of numbers or dates that orders a sequence's rows [default: time]
    #[arg(long, value_name = "C", help_heading = "Tables")]
    time_column: Option<String>,
    /// What stands for no value, beside an empty cell [default: NA and the like]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = "Tables")]
    missing: Option<String>,
}

impl Sequences {
    pub fn source(&self, common: &Common) -> Source {
        Source {
            files: self.files.clone(),
            text: self.seq.clone(),
            region: self.region.clone(),
            columns: Columns {
                data: self.columns.clone(),
                id: self.id_column.clone(),
                time: self.time_column.clone(),
                missing: self.missing.clone().into(),
            },
            meter: common.meter.clone(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Strands {
    Both,
    #[value(alias = "forward")]
    Given,
}

/// Reads `0.25`, `1/4`, `25%` or `0,25`. Any other comma could as well mark thousands or part a list.
pub fn number(text: &str) -> Result<f64, &'static str> {
    let is_clear = !text.contains(',') || text.starts_with("0,");
    parse_number(text.trim())
        .filter(|x| x.is_finite() && is_clear)
        .ok_or("give a number, such as 0.25 or 1/4")
}

pub fn probability(text: &str) -> Result<f64, &'static str> {
    number(text).ok().filter(|p| (0.0..=1.0).contains(p)).ok_or("give a probability from 0 to 1, such as 0.5")
}

pub fn non_negative(text: &str) -> Result<f64, &'static str> {
    number(text).ok().filter(|x| (0.0..1e100).contains(x)).ok_or("give a number, 0 or more")
}

/// Reads `1000` or `1e3`, within a range that is the type's own where it is left open.
pub fn whole<T: TryFrom<u64>>(
    range: impl RangeBounds<u64> + Clone + Send + Sync + 'static,
) -> impl Fn(&str) -> Result<T, String> + Clone + Send + Sync + 'static {
    move |text| {
        let end = |bound, open| if let Bound::Included(&end) = bound { end } else { open };
        let (least, most) =
            (end(range.start_bound(), 0), end(range.end_bound(), u64::MAX >> (64 - 8 * size_of::<T>())));
        let is_whole = |x: &f64| x.fract() == 0.0 && (0.0..1.8e19).contains(x) && text.contains(['e', 'E']);
        let value = text.trim().parse().ok().or_else(|| text.parse().ok().filter(is_whole).map(|x| x as u64));
        let fitting =
            value.filter(|value| (least..=most).contains(value)).and_then(|value| T::try_from(value).ok());
        fitting.ok_or_else(|| match most {
            u64::MAX => format!("give a whole number, {least} or more"),
            _ => format!("give a whole number from {least} to {most}"),
        })
    }
}

pub fn digits() -> impl clap::builder::TypedValueParser<Value = u32> {
    whole::<u32>(..=u64::from(Rows::MOST_PLACES))
}

pub fn alphabet(text: &str) -> Result<Alphabet, &'static str> {
    Alphabet::parse(text).ok().filter(|alphabet| alphabet.name().is_some()).ok_or("give dna or protein")
}
