//! The row of one test, and its text.

use std::f64::consts::LOG10_E;

use mendov_io::{Appender, Cell, Dialect, Integer, Number, Power, Row, Text, TextBuffer, ToCell};
use mendov_popgen::calls::{CallCounts, Site};
use mendov_popgen::hwe::{Method, TestResult};

/// One group at one site.
#[derive(Clone, Debug, Default, PartialEq, Row)]
pub struct Test {
    /// The chromosome, or `.`.
    pub chrom: Text,
    /// Counted from 1.
    pub pos: Option<u64>,
    /// The site's name.
    pub id: Text,
    /// The first allele.
    #[row(name = "ref")]
    pub reference: Text,
    /// The other alleles, with commas between them.
    pub alt: Text,
    /// The group, or `all`.
    pub group: Text,
    /// The people whose call was used.
    pub n: u64,
    /// The group's others.
    pub missing: u64,
    /// Diploid calls without an ALT allele.
    pub hom_ref: u64,
    /// Those with one.
    pub het: u64,
    /// Those with two.
    pub hom_alt: u64,
    /// The share of all ALT alleles together.
    pub alt_freq: f64,
    /// The share of each, if there are several. As text, they stand in `alt_freq`.
    pub alt_freq_each: Vec<f64>,
    /// The inbreeding coefficient.
    pub f: f64,
    /// Which test it was, or why there was none.
    pub test: Text,
    /// The logarithm of the p-value; NaN without a test.
    #[row(name = "p", with = Cell::Exp)]
    pub ln_p: f64,
    /// The same, as plots show it.
    pub neg_log10_p: f64,
    /// Haploid calls of the first allele.
    pub hap_ref: u64,
    /// Those of the others.
    pub hap_alt: u64,
    /// The Monte Carlo standard error, as a share of p.
    pub p_relative_se: f64,
    /// As text, given counts get 13 digits, and sites 6.
    #[row(skip)]
    pub(super) has_all_digits: bool,
}

fn test_name(result: TestResult, mid_p: bool) -> Text {
    let (prefix, outcome) = match result {
        TestResult::Autosomal(outcome) => ("", outcome),
        TestResult::XLinked(outcome) => ("x_", outcome),
        TestResult::ZLinked(outcome) => ("z_", outcome),
        TestResult::NoGenotypes => return "none".into(),
        TestResult::SexUnknown => return "sex_unknown".into(),
        TestResult::ParUnknown => return "par_unknown".into(),
    };
    let method = match (outcome.method, mid_p) {
        (Method::Exact, false) => Text::const_new("exact"),
        (Method::Exact, true) => Text::const_new("exact_midp"),
        (Method::MonteCarlo, false) => Text::const_new("monte_carlo"),
        (Method::MonteCarlo, true) => Text::const_new("monte_carlo_midp"),
        (Method::ChiSquare, _) => Text::const_new("chi_square"),
    };
    if prefix.is_empty() { method } else { Text::new(prefix) + &method }
}

impl Test {
    /// The column that text does without.
    pub(crate) const NOT_IN_TEXT: &str = "alt_freq_each";

    /// The columns from `n` on, which follow from the counts alone.
    pub(super) fn of(
        CallCounts { counts, missing, .. }: &CallCounts,
        result: TestResult,
        mid_p: bool,
    ) -> Self {
        let [hom_ref, het, hom_alt] = counts.pooled();
        let (diploid, haploid) = (hom_ref + het + hom_alt, counts.haploid().iter().sum::<u64>());
        let (hap_ref, hap_alt) = (counts.haploid()[0], haploid - counts.haploid()[0]);
        let ln_p = result.outcome().map_or(f64::NAN, |outcome| outcome.ln_p);
        Self {
            n: diploid + haploid,
            missing: *missing,
            hom_ref,
            het,
            hom_alt,
            alt_freq: (het + 2 * hom_alt + hap_alt) as f64 / (2 * diploid + haploid) as f64,
            alt_freq_each: if counts.alleles() > 2 { counts.frequencies().split_off(1) } else { Vec::new() },
            f: counts.inbreeding(),
            test: test_name(result, mid_p),
            ln_p,
            // A sum that should be one is off by its rounding.
            neg_log10_p: if ln_p > -1e-12 { 0.0 } else { -ln_p * LOG10_E },
            hap_ref,
            hap_alt,
            p_relative_se: result.outcome().map_or(f64::NAN, |outcome| outcome.relative_error),
            ..Self::default()
        }
    }

    /// The same figures, for this site and group.
    pub(super) fn at(&self, site: &Site<'_>, group: &str) -> Self {
        let [chrom, id, reference, alt] =
            [site.chrom, site.id, site.reference, site.alternates].map(Text::from_utf8_lossy);
        let pos = (site.position > 0 || site.chrom != b".").then_some(site.position);
        Self { chrom, pos, id, reference, alt, group: group.into(), ..self.clone() }
    }

    /// Appends the row as a line.
    pub(crate) fn write(&self, dialect: Dialect, text: &mut TextBuffer) {
        let separator = if dialect == Dialect::Csv { b',' } else { b'\t' };
        dialect.write(self.chrom.to_cell(), text);
        let names = [&self.id, &self.reference, &self.alt, &self.group].map(Text::to_cell);
        for cell in [self.pos.to_cell()].into_iter().chain(names) {
            text.byte(separator);
            dialect.write(cell, text);
        }
        self.write_figures(separator, text);
    }

    /// Appends the line from `n` on.
    pub(super) fn write_figures(&self, separator: u8, text: &mut TextBuffer) {
        let integer = |out: &mut Appender<'_>, value: u64| {
            out.byte(separator);
            out.integer(Integer::new(value));
        };
        let number = |out: &mut Appender<'_>, before: &[u8], value: f64| {
            out.short(before);
            if self.has_all_digits && !value.is_nan() {
                out.bytes(Number(format!("{value:.12e}").parse().unwrap_or(value)).to_string().as_bytes());
            } else {
                out.rounded(value);
            }
        };
        text.append(24 * self.alt_freq_each.len() + 350, |out| {
            for count in [self.n, self.missing, self.hom_ref, self.het, self.hom_alt] {
                integer(out, count);
            }
            if let [first, others @ ..] = &self.alt_freq_each[..] {
                let is_quoted = separator == b',';
                number(out, if is_quoted { b",\"" } else { b"\t" }, *first);
                others.iter().for_each(|&frequency| number(out, b",", frequency));
                out.bytes(if is_quoted { b"\"" } else { b"" });
            } else {
                number(out, &[separator], self.alt_freq);
            }
            number(out, &[separator], self.f);
            out.byte(separator);
            out.short(self.test.as_bytes());
            if self.ln_p < -690.0 {
                out.byte(separator);
                out.bytes(Power(self.ln_p).to_string().as_bytes());
            } else {
                number(out, &[separator], self.ln_p.exp());
            }
            number(out, &[separator], self.neg_log10_p);
            integer(out, self.hap_ref);
            integer(out, self.hap_alt);
            number(out, &[separator], self.p_relative_se);
            out.byte(b'\n');
        });
    }
}

/// Whether a site's texts can stand between tabs as they are. Only the loci of a table, which have no
/// chromosome, may hold tabs and line breaks.
#[inline(always)]
pub(super) fn is_plain(site: &Site<'_>) -> bool {
    let texts = [site.chrom, site.id, site.reference, site.alternates];
    site.chrom != b"." && !texts.iter().any(|text| text.starts_with(b"\""))
}

/// Starts the line of a plain site with the columns up to `group`, and any `figures` that are at hand.
#[inline(always)]
pub(super) fn start_line(text: &mut TextBuffer, site: &Site<'_>, group: &str, figures: &[u8]) {
    let names = [site.id, site.reference, site.alternates, group.as_bytes()];
    let width = site.chrom.len() + names.iter().map(|name| name.len()).sum::<usize>() + figures.len();
    text.append(width + 5 + Appender::WIDEST_NUMBER, |out| {
        out.short(site.chrom);
        out.byte(b'\t');
        out.integer(Integer::new(site.position));
        for name in names {
            out.byte(b'\t');
            out.short(name);
        }
        out.bytes(figures);
    });
}
