//! The flags of HMMER's five search programs, and what each means to `profile search`.

/// A set of the programs.
pub type Programs = u8;

pub const HMMSEARCH: Programs = 1;
pub const HMMSCAN: Programs = 2;
pub const PHMMER: Programs = 4;
pub const JACKHMMER: Programs = 8;
pub const NHMMER: Programs = 16;

const ALL: Programs = HMMSEARCH | HMMSCAN | PHMMER | JACKHMMER | NHMMER;
const WITH_DOMAINS: Programs = ALL - NHMMER;
const WITH_PROFILES: Programs = HMMSEARCH | HMMSCAN | NHMMER;
const OF_PROTEIN: Programs = PHMMER | JACKHMMER;

#[derive(Clone, Copy)]
pub enum Meaning {
    /// The verb's option of this name.
    Option(&'static str),
    /// A switch that gives that option this value.
    Sets(&'static str, &'static str),
    /// Names the format of the queries, or of the sequences.
    QueryFormat,
    SequenceFormat,
    /// A switch that asks for what is done anyway.
    Usual,
    /// A value that only tunes HMMER's own workings.
    Needless,
    /// A number that cannot be changed from this.
    Fixed(f64),
    /// A switch that cannot be honoured, with what to do.
    Refused(&'static str),
    /// The same with a value.
    RefusedValue(&'static str),
}

const WEIGHTS: &str = "use --wpb or --wnone";
const EFFECTIVE: &str = "use --eent, --enone or --eset";
const PRIORS: &str = "leave it out, as the Dirichlet priors are always used";

/// The help of the flags that the verb's own help would misdescribe.
pub const OWN_HELP: [(&str, &str); 8] = [
    ("N", "Search up to this many times [default: 5]"),
    ("A", "Also write a Stockholm alignment of the included domains"),
    ("E", "Report hits up to this E-value [default: 10]"),
    ("F3", "The share of random sequences that pass the Forward filter; by default 1e-5, and 3e-5 in nhmmer"),
    ("incE", "Include hits up to this E-value; by default 0.01, and 0.001 in jackhmmer"),
    (
        "incdomE",
        "Include their domains up to this conditional E-value; by default 0.01, and 0.001 in jackhmmer",
    ),
    ("mx", "BLOSUM45, 50, 62, 80 or 90, or PAM with any distance [default: BLOSUM62]"),
    ("mxfile", "A file with the scores for a query's letters"),
];

/// Each flag without its hyphens, and the programs that have it.
pub const FLAGS: &[(&str, Programs, Meaning)] = {
    use Meaning::*;
    &[
        ("N", JACKHMMER, Option("iterations")),
        ("A", ALL - HMMSCAN, Option("save_alignment")),
        ("tblout", ALL, Option("tblout")),
        ("domtblout", WITH_DOMAINS, Option("domtblout")),
        ("pfamtblout", WITH_DOMAINS - JACKHMMER, Option("pfamtblout")),
        ("dfamtblout", NHMMER, Option("dfamtblout")),
        ("hmmout", NHMMER, Option("save_model")),
        ("chkhmm", JACKHMMER, Option("round_models")),
        ("chkali", JACKHMMER, Option("round_alignments")),
        ("acc", ALL, Option("acc")),
        ("noali", ALL, Option("noali")),
        ("notextw", ALL, Option("notextw")),
        ("textw", ALL, Option("textw")),
        ("E", ALL, Option("max_e")),
        ("T", ALL, Option("min_score")),
        ("domE", WITH_DOMAINS, Option("max_domain_e")),
        ("domT", WITH_DOMAINS, Option("min_domain_score")),
        ("incE", ALL, Option("include_e")),
        ("incT", ALL, Option("include_score")),
        ("incdomE", WITH_DOMAINS, Option("include_domain_e")),
        ("incdomT", WITH_DOMAINS, Option("include_domain_score")),
        ("cut_ga", WITH_PROFILES, Option("cut_ga")),
        ("cut_nc", WITH_PROFILES, Option("cut_nc")),
        ("cut_tc", WITH_PROFILES, Option("cut_tc")),
        ("Z", ALL, Option("comparisons")),
        ("domZ", WITH_DOMAINS, Option("domain_comparisons")),
        ("max", ALL, Option("max")),
        ("F1", ALL, Option("ungapped_p")),
        ("F2", ALL, Option("viterbi_p")),
        ("F3", ALL, Option("forward_p")),
        ("nobias", ALL, Option("no_bias_filter")),
        ("nonull2", ALL, Option("no_bias_correction")),
        ("popen", OF_PROTEIN | NHMMER, Option("open_p")),
        ("pextend", OF_PROTEIN | NHMMER, Option("extend_p")),
        ("mx", OF_PROTEIN, Option("matrix")),
        ("mxfile", OF_PROTEIN | NHMMER, Option("matrix")),
        ("w_length", NHMMER, Option("hit_length")),
        ("eset", JACKHMMER, Option("effective")),
        ("enone", JACKHMMER, Sets("effective", "all")),
        ("wnone", JACKHMMER, Option("no_weights")),
        ("watson", NHMMER, Sets("strand", "given")),
        ("toponly", NHMMER, Sets("strand", "given")),
        ("crick", NHMMER, Sets("strand", "reverse")),
        ("bottomonly", NHMMER, Sets("strand", "reverse")),
        ("qformat", ALL - HMMSEARCH, QueryFormat),
        ("tformat", ALL - HMMSCAN, SequenceFormat),
        ("dna", NHMMER, Usual),
        ("rna", NHMMER, Option("rna")),
        ("hand", JACKHMMER, Usual),
        ("wpb", JACKHMMER, Usual),
        ("eent", JACKHMMER, Usual),
        ("block_length", NHMMER, Needless),
        ("w_beta", NHMMER, Fixed(1e-7)),
        ("fragthresh", JACKHMMER, Fixed(0.5)),
        ("ere", JACKHMMER, Fixed(0.59)),
        ("esigma", JACKHMMER, Fixed(45.0)),
        ("EmL", OF_PROTEIN, Fixed(200.0)),
        ("EmN", OF_PROTEIN, Fixed(200.0)),
        ("EvL", OF_PROTEIN, Fixed(200.0)),
        ("EvN", OF_PROTEIN, Fixed(200.0)),
        ("EfL", OF_PROTEIN, Fixed(100.0)),
        ("EfN", OF_PROTEIN, Fixed(200.0)),
        ("Eft", OF_PROTEIN, Fixed(0.04)),
        ("wgsc", JACKHMMER, Refused(WEIGHTS)),
        ("wblosum", JACKHMMER, Refused(WEIGHTS)),
        ("wid", JACKHMMER, RefusedValue(WEIGHTS)),
        ("eentexp", JACKHMMER, Refused(EFFECTIVE)),
        ("eclust", JACKHMMER, Refused(EFFECTIVE)),
        ("eid", JACKHMMER, RefusedValue(EFFECTIVE)),
        ("pnone", JACKHMMER, Refused(PRIORS)),
        ("plaplace", JACKHMMER, Refused(PRIORS)),
        ("singlemx", NHMMER, Refused("give the sequence as FASTA")),
        ("qsingle_seqs", NHMMER, Refused("give the sequences as FASTA, with --qformat fasta")),
        ("aliscoresout", NHMMER, RefusedValue("-A has each position's confidence")),
    ]
};
