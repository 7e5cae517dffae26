//! HMMER's two tables: padded with spaces, `-` for nothing, and a last field that may hold spaces.

use mendov_io::{Output, Result};
use mendov_seq::id_as_word;

use super::MOST_NAME_WIDTH;
use crate::search::{Domain, Regions, Reported, Search};

/// The three lines above the rows, from where the names end.
const TBLOUT_HEADER: [&str; 3] = [
    "--- full sequence ---- --- best 1 domain ---- --- domain number estimation ----",
    "  E-value  score  bias   E-value  score  bias   exp reg clu  ov env dom rep inc",
    "--------- ------ ----- --------- ------ ----- ----- --- --- --- --- --- --- ---",
];
const DOMTBLOUT_HEADER: [&str; 3] = [
    "--- full sequence ---- ------------- this domain --------------  hmm coord   ali coord   env coord ",
    "  E-value  score  bias   #  of  c-Evalue  i-Evalue  score  bias  from    to  from    to  from    to  acc",
    "--------- ------ ----- --- --- --------- --------- ------ ----- ----- ----- ----- ----- ----- ----- ----",
];

/// An E-value to two digits, as C's `%.2g` writes it.
pub(super) fn two_digits(ln: f64) -> String {
    let text = format!("{:.1e}", ln.exp());
    let (digits, power) = text.split_once('e').unwrap_or((&text, "0"));
    match power.parse::<i32>().unwrap_or(0) {
        -4..=1 => text.parse().unwrap_or(f64::NAN).to_string(),
        power => format!("{}e{power:+03}", digits.trim_end_matches(".0")),
    }
}

fn scores(ln_e_value: f64, score_bits: f64, bias_bits: f64) -> String {
    format!("{:>9} {score_bits:6.1} {bias_bits:5.1}", two_digits(ln_e_value))
}

fn domain_scores(report: &Reported, domain: &Domain) -> String {
    scores(report.ln_domain_e_value(domain), domain.score_bits, domain.bias_bits)
}

/// The sequence or the profile of a hit.
struct Side<'a> {
    name: String,
    accession: &'a str,
    length: usize,
    description: &'a str,
}

/// The target, then the query.
fn sides<'a>(search: &'a Search, report: &'a Reported) -> [Side<'a>; 2] {
    let (query, target) = (&search.queries()[report.found.profile], &report.found.target);
    let or_dash = |text: Option<&'a String>| text.filter(|text| !text.is_empty()).map_or("-", |text| text);
    let description = or_dash(Some(&target.description));
    let sequence = Side { name: id_as_word(&target.id), accession: "-", length: target.length, description };
    let (accession, description) = (or_dash(query.accession.as_ref()), or_dash(query.description.as_ref()));
    let profile = Side { name: id_as_word(&query.name), accession, length: query.nodes(), description };
    if search.ranking.scan { [profile, sequence] } else { [sequence, profile] }
}

/// Writes a table. `rows` gives the cells that follow a hit's scores, for each of its rows.
fn write_table(
    output: &mut Output,
    search: &Search,
    hits: &[Reported],
    header: [&str; 3],
    rows: impl Fn(&Reported) -> Vec<String>,
) -> Result<()> {
    let widths = [0, 1].map(|side| {
        let names = hits.iter().map(|report| sides(search, report)[side].name.len());
        names.fold(20, usize::max).min(MOST_NAME_WIDTH)
    });
    let has_lengths = header == DOMTBLOUT_HEADER;
    let cells = |side: usize, name: &str, accession: &str, length: &str| {
        let length = if has_lengths { format!("{length:>5} ") } else { String::new() };
        format!("{name:<0$} {accession:<10} {length}", widths[side])
    };
    let names = cells(0, "# target name", "accession", "tlen") + &cells(1, "query name", "accession", "qlen");
    let rule = [0, 1].map(|side| cells(side, &"-".repeat(widths[side]), "----------", "-----")).concat();
    writeln!(output, "{:<1$}{2}", "#", names.len(), header[0])?;
    writeln!(output, "{names}{} description of target", header[1])?;
    writeln!(output, "#{}{} ---------------------", &rule[1..], header[2])?;
    for report in hits {
        let (sides, hit) = (sides(search, report), &report.found.hit);
        let names =
            [0, 1].map(|at| cells(at, &sides[at].name, sides[at].accession, &sides[at].length.to_string()));
        let start = names.concat() + &scores(report.ln_e_value(), hit.score_bits, hit.bias_bits);
        for row in rows(report) {
            writeln!(output, "{start} {row} {}", sides[0].description.trim_end())?;
        }
    }
    // Some readers take the last line as the sign of a whole file.
    let version = env!("CARGO_PKG_VERSION");
    writeln!(output, "#\n# Program:         mendov profile search\n# Version:         {version}\n# [ok]")
}

/// Writes HMMER's table of sequences, which has a row a hit.
pub fn write_tblout(output: &mut Output, search: &Search, hits: &[Reported]) -> Result<()> {
    write_table(output, search, hits, TBLOUT_HEADER, |report| {
        let domains = &report.found.hit.domains;
        let first_best = domains.iter().rev().max_by(|a, b| a.score_bits.total_cmp(&b.score_bits));
        let best = domain_scores(report, first_best.expect("a hit has a domain"));
        let Regions { expected, regions, tangled, overlaps, envelopes } = report.found.hit.regions;
        let (all, shown, included) = (domains.len(), report.shown.len(), report.included.len());
        let regions = format!("{expected:5.1} {regions:3} {tangled:3} {overlaps:3} {envelopes:3}");
        vec![format!("{best} {regions} {all:3} {shown:3} {included:3}")]
    })
}

/// Writes HMMER's table of domains, which has a row a domain.
pub fn write_domtblout(output: &mut Output, search: &Search, hits: &[Reported]) -> Result<()> {
    write_table(output, search, hits, DOMTBLOUT_HEADER, |report| {
        let row = |(number, domain): (usize, &Domain)| {
            let (count, conditional) =
                (report.shown.len(), two_digits(report.ln_conditional_e_value(domain)));
            let ranges = [&domain.nodes, &domain.letters, &domain.envelope];
            let ends = ranges.map(|range| format!("{:5} {:5}", range.start + 1, range.end)).join(" ");
            let scores = domain_scores(report, domain);
            format!("{number:3} {count:3} {conditional:>9} {scores} {ends} {:4.2}", domain.accuracy)
        };
        (1..).zip(report.domains()).map(row).collect()
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn e_values_are_written_as_by_printf() {
        let shown = [6.28e-58, 5e-60, 1.2e-5, 0.00196, 0.5, 9.97, 42.0, 120.0, 0.0]
            .map(|e| super::two_digits(f64::ln(e)));
        assert_eq!(shown, ["6.3e-58", "5e-60", "1.2e-05", "0.002", "0.5", "10", "42", "1.2e+02", "0"]);
    }
}
