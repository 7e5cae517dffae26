//! The rows that `pop hwe` writes, and what it gathers from them.

use std::f64::consts::LOG10_E;
use std::sync::OnceLock;

use mendov_io::{Integer, Number, Pen, Power, Rows};
use mendov_popgen::calls::{Site, Tally};
use mendov_popgen::hwe::{Method, Options, Outcome};

pub(super) const HEADER: &str = "chrom\tpos\tid\tref\talt\tgroup\tn\tmissing\thom_ref\thet\thom_alt\talt_freq\tf\ttest\tp\t\
                                 neg_log10_p\thap_ref\thap_alt\tp_relative_se";

/// A test's outcome, or why there is none.
#[derive(Clone, Copy)]
pub(super) enum Verdict {
    Autosomal(Outcome),
    XLinked(Outcome),
    ZLinked(Outcome),
    NoGenotypes,
    SexUnknown,
    ParUnknown,
}

impl Verdict {
    pub fn outcome(self) -> Option<Outcome> {
        match self {
            Self::Autosomal(outcome) | Self::XLinked(outcome) | Self::ZLinked(outcome) => Some(outcome),
            _ => None,
        }
    }
}

#[inline(always)]
fn integer(pen: &mut Pen<'_>, value: u64) {
    pen.byte(b'\t');
    pen.integer(Integer::new(value));
}

/// Starts a row with the columns up to `group`, and any `figures` that are at hand.
#[inline(always)]
pub(super) fn start_row(rows: &mut Rows, site: &Site<'_>, group: &str, figures: &[u8]) {
    let texts = [site.id, site.reference, site.alternates, group.as_bytes()];
    let width = site.chrom.len() + texts.iter().map(|text| text.len()).sum::<usize>() + figures.len();
    rows.append(width + 5 + Pen::WIDEST_NUMBER, |pen| {
        pen.short(site.chrom);
        if site.position == 0 && site.chrom == b"." {
            pen.bytes(b"\t.")
        } else {
            integer(pen, site.position)
        }
        for bytes in texts {
            pen.byte(b'\t');
            pen.short(bytes);
        }
        pen.bytes(figures);
    });
}

/// The end of a row, and what it adds to the summary.
pub(super) struct Figures {
    pub text: Rows,
    pub verdict: Verdict,
    /// None if it adds nothing, as is usual.
    pub totals: Option<Totals>,
}

/// Most variants are rare, and so have one of few tables of counts. Each is tested and written once.
pub(super) struct RareTables(Vec<OnceLock<Box<Figures>>>);

impl RareTables {
    /// Each group has a place for under this many heterozygotes, rarer homozygotes and missing calls.
    const LIMITS: [u64; 3] = [64, 4, 16];
    const PLACES: usize = 2 * (Self::LIMITS[0] * Self::LIMITS[1] * Self::LIMITS[2]) as usize;

    pub fn new(groups: usize) -> Self {
        Self(std::iter::repeat_with(OnceLock::new).take(groups.min(32) * Self::PLACES).collect())
    }

    /// The place of a group's autosomal counts, if they have one.
    #[inline]
    pub fn place(&self, group: usize, tally: &Tally) -> Option<&OnceLock<Box<Figures>>> {
        let (&[0, 0], [0, 0, 0, 0]) = (tally.counts.haploid(), tally.oddities) else { return None };
        let [first, het, second] = [(0, 0), (0, 1), (1, 1)].map(|(a, b)| tally.counts.genotype(a, b));
        let mut digits = [het, first.min(second), tally.missing].into_iter().zip(Self::LIMITS);
        let start = 2 * group as u64 + u64::from(first < second);
        self.0.get(
            digits
                .try_fold(start, |place, (digit, limit)| (digit < limit).then_some(place * limit + digit))?
                as usize,
        )
    }
}

/// Writes rows.
#[derive(Clone, Copy)]
pub(super) struct Scribe {
    pub options: Options,
    /// Typed counts get 13 digits, and sites 6.
    pub all_digits: bool,
    /// An output that takes columns gets every bit.
    pub is_exact: bool,
}

impl Scribe {
    #[inline(always)]
    fn number(self, pen: &mut Pen<'_>, x: f64) {
        if self.is_exact {
            return pen.exact(x);
        } else if x.is_nan() {
            return pen.bytes(b"nan");
        } else if self.all_digits {
            return pen.bytes(Number(format!("{x:.12e}").parse().unwrap_or(x)).to_string().as_bytes());
        } else if x < 0.0 {
            pen.byte(b'-');
        }
        if x.abs() <= 1.0 { pen.probability(x.abs()) } else { pen.decimal((x.abs() * 1e5 + 0.5) as i64, 5) }
    }

    /// The columns from `n` on, which follow from the counts alone.
    pub fn figures(self, rows: &mut Rows, tally: &Tally, verdict: Verdict) {
        let counts = &tally.counts;
        let ([hom_ref, het, hom_alt], haploid) = (counts.pooled(), counts.haploid().iter().sum::<u64>());
        let people = hom_ref + het + hom_alt;
        rows.append(24 * counts.alleles() + 300, |pen| {
            for value in [people + haploid, tally.missing, hom_ref, het, hom_alt] {
                integer(pen, value);
            }
            for allele in 1..counts.alleles() {
                pen.byte(if allele == 1 { b'\t' } else { b',' });
                let copies = counts.diploid_copies(allele) + counts.haploid()[allele];
                self.number(pen, copies as f64 / (2 * people + haploid) as f64);
            }
            pen.byte(b'\t');
            self.number(pen, counts.inbreeding());
            pen.bytes(match verdict {
                Verdict::Autosomal(_) => b"\t",
                Verdict::XLinked(_) => b"\tx_",
                Verdict::ZLinked(_) => b"\tz_",
                Verdict::NoGenotypes => b"\tnone",
                Verdict::SexUnknown => b"\tsex_unknown",
                Verdict::ParUnknown => b"\tpar_unknown",
            });
            match verdict.outcome() {
                Some(outcome) => self.outcome(pen, outcome),
                None => pen.bytes(b"\tnan\tnan"),
            }
            integer(pen, counts.haploid()[0]);
            integer(pen, haploid - counts.haploid()[0]);
            pen.byte(b'\t');
            self.number(pen, verdict.outcome().map_or(f64::NAN, |outcome| outcome.relative_error));
            pen.byte(b'\n');
        });
    }

    #[inline(always)]
    fn outcome(self, pen: &mut Pen<'_>, Outcome { method, ln_p, .. }: Outcome) {
        match method {
            Method::Exact => pen.bytes(b"exact"),
            Method::MonteCarlo => pen.bytes(b"monte_carlo"),
            Method::ChiSquare => pen.bytes(b"chi_square"),
        }
        if self.options.mid_p && method != Method::ChiSquare {
            pen.bytes(b"_midp");
        }
        pen.byte(b'\t');
        if ln_p < -690.0 {
            pen.bytes(Power(ln_p).to_string().as_bytes())
        } else {
            self.number(pen, ln_p.exp())
        }
        pen.byte(b'\t');
        // A sum that should be one is off by its rounding.
        self.number(pen, if ln_p > -1e-12 { 0.0 } else { -ln_p * LOG10_E });
    }
}

/// What the summary tells.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Totals {
    pub sites: usize,
    pub failing: usize,
    pub sex_unknown: usize,
    pub par_unknown: usize,
    pub no_genotypes: usize,
    pub unnamed_alt: usize,
    pub oddities: [u64; 4],
    /// Autosomal tests that expect 20 heterozygotes or more and find clearly fewer, clearly more
    /// or neither. Counts do not depend on how the file is cut into batches, as sums of F would.
    pub leanings: [usize; 3],
}

impl Totals {
    #[inline]
    pub fn note(&mut self, tally: &Tally, verdict: Verdict) {
        self.oddities.iter_mut().zip(tally.oddities).for_each(|(sum, count)| *sum += count);
        match verdict {
            Verdict::Autosomal(outcome) if tally.counts.expected_heterozygotes() >= 20.0 => {
                let is_clear = outcome.ln_p < 0.05_f64.ln();
                self.leanings[if is_clear { usize::from(tally.counts.inbreeding() < 0.0) } else { 2 }] += 1;
            }
            Verdict::SexUnknown => self.sex_unknown += 1,
            Verdict::ParUnknown => self.par_unknown += 1,
            Verdict::NoGenotypes => self.no_genotypes += 1,
            _ => {}
        }
    }

    #[inline]
    pub fn add(&mut self, other: &Self) {
        self.sites += other.sites;
        self.failing += other.failing;
        self.unnamed_alt += other.unnamed_alt;
        self.sex_unknown += other.sex_unknown;
        self.par_unknown += other.par_unknown;
        self.no_genotypes += other.no_genotypes;
        self.oddities.iter_mut().zip(other.oddities).for_each(|(sum, count)| *sum += count);
        self.leanings.iter_mut().zip(other.leanings).for_each(|(sum, count)| *sum += count);
    }

    /// The share of tests with clearly too many homozygotes, if that is far beyond the 2.5% of chance.
    pub fn general_excess(&self) -> Option<f64> {
        let [fewer, more, _] = self.leanings;
        let share = fewer as f64 / self.leanings.iter().sum::<usize>() as f64;
        (fewer >= 10 && fewer > 3 * more && share > 0.12).then_some(share)
    }
}
