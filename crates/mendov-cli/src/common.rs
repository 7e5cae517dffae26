//! Flags that mean the same for every verb.

use std::path::PathBuf;

use clap::{Args, value_parser};
use mendov::Isa;
use mendov::files::Source;
use mendov::io::{Meter, Rows};
use mendov::seq::{Alphabet, Region};

#[derive(Args)]
#[command(next_help_heading = "Common options", next_display_order = 100)]
pub struct Common {
    /// Write the result here; the extension picks the format, and .gz compresses
    #[arg(short, long, global = true, value_name = "FILE", default_value = "-")]
    pub output: PathBuf,
    /// Threads to use; the output is the same for any number [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Seed for every random choice
    #[arg(long, global = true, value_name = "N", default_value_t = 1)]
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
}

impl Sequences {
    pub fn source(&self, common: &Common) -> Source {
        Source {
            files: self.files.clone(),
            text: self.seq.clone(),
            region: self.region.clone(),
            meter: common.meter.clone(),
        }
    }
}

pub fn probability(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|p| (0.0..=1.0).contains(p)).ok_or("give a probability from 0 to 1, such as 0.5")
}

pub fn non_negative(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|x| (0.0..1e100).contains(x)).ok_or("give a number, 0 or more")
}

pub fn digits() -> impl clap::builder::TypedValueParser<Value = u32> {
    value_parser!(u32).range(0..=i64::from(Rows::MOST_PLACES))
}

pub fn alphabet(text: &str) -> Result<Alphabet, &'static str> {
    let name = match text.to_ascii_lowercase().as_str() {
        "rna" => "dna",
        "amino" => "protein",
        _ => text,
    };
    Alphabet::named(name).ok_or("give dna or protein")
}
