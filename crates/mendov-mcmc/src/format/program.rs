//! The programs whose logs are known by their signatures.

use mendov_io::table::is_among;

/// A sampler, and the rules of its logs. Lists of headings are separated by spaces.
#[derive(Debug, PartialEq)]
pub struct Program {
    /// As its authors write it.
    pub name: &'static str,
    /// The share of a log that its own tools leave out by default.
    pub burn_in: f64,
    /// The first heading. Since any table may start so, a log also has one of `marks`, or `banner`.
    first: &'static str,
    marks: &'static str,
    /// Text near the top of the file.
    banner: &'static str,
    /// Headings of columns that count the rows.
    pub(super) counters: &'static str,
    /// Headings of columns that time the run.
    pub(super) clocks: &'static str,
    /// The heading of a column that tells runs apart.
    pub(super) replicate: &'static str,
    /// Whether a vector may change its length from row to row.
    pub(super) is_ragged: bool,
}

/// The share is that of Tracer.
const BEAST: Program = Program {
    name: "BEAST",
    burn_in: 0.1,
    first: "state",
    marks: "posterior joint likelihood prior",
    banner: "# BEAST",
    counters: "state sample",
    clocks: "",
    replicate: "",
    is_ragged: false,
};

/// The share is that of `tracecomp` and `bpcomp`.
const PHYLOBAYES: Program = Program {
    name: "PhyloBayes",
    burn_in: 0.2,
    first: "cycle",
    marks: "loglik #treegen",
    banner: "#cycle",
    counters: "cycle iter",
    clocks: "#treegen treegen time #time topo",
    ..BEAST
};

static PROGRAMS: [Program; 7] = [
    BEAST,
    Program { first: "Sample", banner: "Sample\t", ..BEAST },
    PHYLOBAYES,
    Program { first: "iter", marks: "topo", banner: "#iter\ttime", ..PHYLOBAYES },
    Program {
        name: "MrBayes",
        burn_in: 0.25,
        first: "Gen",
        marks: "LnL LnPr",
        banner: "Gen\t",
        counters: "gen",
        ..BEAST
    },
    Program {
        name: "RevBayes",
        burn_in: 0.25,
        first: "Iteration",
        marks: "Posterior Likelihood Prior Replicate_ID",
        banner: "Iteration\tPosterior",
        counters: "iteration",
        replicate: "Replicate_ID",
        is_ragged: true,
        ..BEAST
    },
    // Stan marks its warm-up. R and Python add these counters when they save a fit.
    Program {
        name: "Stan",
        burn_in: 0.0,
        first: "lp__",
        marks: "lp__",
        banner: "lp__",
        counters: ".iteration .draw iter__ draw__ iteration iter draw",
        ..BEAST
    },
];

impl Program {
    /// The program that wrote these headings in a file that starts with `head`.
    pub(super) fn of<'a>(
        headings: impl Iterator<Item = &'a str> + Clone,
        head: &str,
    ) -> Option<&'static Self> {
        let first = headings.clone().next()?;
        PROGRAMS.iter().find(|program| {
            let is_marked = || headings.clone().any(|name| is_among(name, program.marks));
            first.eq_ignore_ascii_case(program.first) && (is_marked() || head.contains(program.banner))
        })
    }
}
