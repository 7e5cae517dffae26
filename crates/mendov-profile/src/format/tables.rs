//! HMMER's tables: padded with spaces, `-` for nothing, and a last field that may hold spaces.

use std::borrow::Cow;

use mendov_io::{Output, Result};
use mendov_seq::id_as_word;

use super::MOST_NAME_WIDTH;
use crate::search::{Domain, Hit, Query, Regions, Reported, Search, Target};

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
const WINDOWS_HEADER: [&str; 3] = [
    "",
    "hmmfrom hmm to  alifrom  ali to envfrom  env to  sq len strand   E-value  score  bias ",
    "------- ------- ------- ------- ------- ------- ------- ------ --------- ------ -----",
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

/// The scores of a hit's first best domain.
pub(super) fn best_scores(report: &Reported) -> String {
    let hit = report.found.hit();
    let first_best = hit.domains.iter().rev().max_by(|a, b| a.score_bits.total_cmp(&b.score_bits));
    domain_scores(report, first_best.expect("a hit has a domain"))
}

/// The sequence or the profile of a hit.
pub(super) struct Side<'a> {
    pub name: String,
    pub accession: Option<&'a str>,
    pub length: usize,
    pub description: Option<&'a str>,
}

impl<'a> Side<'a> {
    pub fn of_profile(query: &'a Query) -> Self {
        let (accession, description) = (query.accession.as_deref(), query.description.as_deref());
        Self { name: id_as_word(&query.name), accession, length: query.nodes(), description }
    }

    pub fn of_sequence(target: &'a Target) -> Self {
        let description = Some(target.description.trim_end()).filter(|text| !text.is_empty());
        Self { name: id_as_word(&target.id), accession: None, length: target.length, description }
    }
}

/// The target, then the query.
pub(super) fn sides<'a>(search: &'a Search, report: &'a Reported) -> [Side<'a>; 2] {
    let profile = Side::of_profile(&search.queries()[report.found.profile]);
    let sequence = Side::of_sequence(&report.found.target);
    if search.ranking.scan { [profile, sequence] } else { [sequence, profile] }
}

fn or_dash(text: Option<&str>) -> &str {
    text.unwrap_or("-")
}

/// Some readers take the last line as the sign of a whole file.
fn write_footer(output: &mut Output) -> Result<()> {
    let version = env!("CARGO_PKG_VERSION");
    writeln!(output, "#\n# Program:         mendov profile search\n# Version:         {version}\n# [ok]")
}

pub(super) fn sequence_scores(report: &Reported) -> String {
    let hit = report.found.hit();
    scores(report.ln_e_value(), hit.score_bits, hit.bias_bits)
}

/// Writes a table. `rows` gives the cells that follow a hit's names, for each of its rows.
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
    if !header[0].is_empty() {
        writeln!(output, "{:<1$}{2}", "#", names.len(), header[0])?;
    }
    writeln!(output, "{names}{} description of target", header[1])?;
    writeln!(output, "#{}{} ---------------------", &rule[1..], header[2])?;
    for report in hits {
        let sides = sides(search, report);
        let names = [0, 1].map(|at| {
            cells(at, &sides[at].name, or_dash(sides[at].accession), &sides[at].length.to_string())
        });
        for row in rows(report) {
            writeln!(output, "{}{}{row} {}", names[0], names[1], or_dash(sides[0].description))?;
        }
    }
    write_footer(output)
}

/// The nodes, the alignment and the envelope of a hit in a window, each in the order of its strand.
fn window_ends(hit: &Hit) -> [String; 3] {
    let Domain { nodes, letters, envelope, .. } = &hit.domains[0];
    [[nodes.start + 1, nodes.end], hit.ends(letters), hit.ends(envelope)]
        .map(|[from, to]| format!("{from:7} {to:7}"))
}

/// Writes HMMER's table with a row a hit. For a search in windows, that is nhmmer's.
pub fn write_tblout(output: &mut Output, search: &Search, hits: &[Reported]) -> Result<()> {
    if search.windows.is_some() {
        return write_table(output, search, hits, WINDOWS_HEADER, |report| {
            let (target, hit) = (&report.found.target, report.found.hit());
            let (ends, strand) = (window_ends(&hit).join(" "), report.found.strand().sign());
            vec![format!("{ends} {:7} {strand:^6} {} ", target.length, sequence_scores(report))]
        });
    }
    write_table(output, search, hits, TBLOUT_HEADER, |report| {
        let (hit, whole, best) = (report.found.hit(), sequence_scores(report), best_scores(report));
        let Regions { expected, regions, tangled, overlaps, envelopes } = hit.regions;
        let (all, shown, included) =
            (hit.domains.len(), report.status.shown.len(), report.status.included.len());
        let regions = format!("{expected:5.1} {regions:3} {tangled:3} {overlaps:3} {envelopes:3}");
        vec![format!("{whole} {best} {regions} {all:3} {shown:3} {included:3}")]
    })
}

/// Writes HMMER's table of domains, which has a row a domain.
pub fn write_domtblout(output: &mut Output, search: &Search, hits: &[Reported]) -> Result<()> {
    write_table(output, search, hits, DOMTBLOUT_HEADER, |report| {
        let row = |(number, domain): (usize, Cow<'_, Domain>)| {
            let (count, conditional) =
                (report.status.shown.len(), two_digits(report.ln_conditional_e_value(&domain)));
            let ranges = [&domain.nodes, &domain.letters, &domain.envelope];
            let ends = ranges.map(|range| format!("{:5} {:5}", range.start + 1, range.end)).join(" ");
            let (whole, scores) = (sequence_scores(report), domain_scores(report, &domain));
            format!("{whole} {number:3} {count:3} {conditional:>9} {scores} {ends} {:4.2}", domain.accuracy)
        };
        (1..).zip(report.domains()).map(row).collect()
    })
}

/// The hits of each query that has any.
fn by_query<'a>(search: &Search, hits: &'a [Reported]) -> impl Iterator<Item = &'a [Reported]> {
    let scan = search.ranking.scan;
    hits.chunk_by(
        move |Reported { found: a, .. }, Reported { found: b, .. }| {
            if scan { a.target.index == b.target.index } else { a.profile == b.profile }
        },
    )
}

/// Writes Pfam's table: for each query its sequences, and then its domains from the best down.
pub fn write_pfamtblout(output: &mut Output, search: &Search, hits: &[Reported]) -> Result<()> {
    for hits in by_query(search, hits) {
        let mut domains = Vec::new();
        writeln!(output, "# Sequence scores\n# ---------------\n#")?;
        writeln!(output, "# name                  bits   E-value   n   exp  bias    description")?;
        for report in hits {
            let [Side { name, description, .. }, _] = sides(search, report);
            let hit = report.found.hit();
            let (Hit { score_bits, bias_bits, regions, .. }, count) = (&*hit, hit.domains.len());
            write!(output, "{name:21} {score_bits:6.1} {:>9} {count:3} ", two_digits(report.ln_e_value()))?;
            writeln!(output, "{:5.1} {bias_bits:5.1}    {}", regions.expected, or_dash(description))?;
            domains.extend((1..).zip(report.domains()).map(|(number, domain)| (report, number, domain)));
        }
        domains.sort_by(|a, b| b.2.score_bits.total_cmp(&a.2.score_bits));
        writeln!(output, "\n# Domain scores\n# -------------\n#")?;
        writeln!(
            output,
            "#  name                 bits   E-value   hit  bias env-st env-en ali-st ali-en hmm-st hmm-en     description"
        )?;
        for (report, number, domain) in domains {
            let [Side { name, description, .. }, _] = sides(search, report);
            let Domain { envelope, letters, nodes, score_bits, bias_bits, .. } = &*domain;
            let ends =
                [envelope, letters, nodes].map(|range| format!("{:6} {:6}", range.start + 1, range.end));
            write!(
                output,
                "{name:21} {score_bits:6.1} {:>9} ",
                two_digits(report.ln_domain_e_value(&domain))
            )?;
            writeln!(output, "{number:5} {bias_bits:5.1} {}     {}", ends.join(" "), or_dash(description))?;
        }
    }
    write_footer(output)
}

/// Writes Dfam's table, for a search in windows.
pub fn write_dfamtblout(output: &mut Output, search: &Search, hits: &[Reported]) -> Result<()> {
    write!(
        output,
        "# hit scores\n# ----------\n#\n# target name         acc                  query name             "
    )?;
    writeln!(
        output,
        "bits   e-value  bias  hmm-st  hmm-en strand  ali-st  ali-en  env-st  env-en  sq-len   description of target"
    )?;
    for report in hits {
        let ([target, query], hit) = (sides(search, report), &report.found.hit());
        let ([nodes, letters, envelope], e_value) = (window_ends(hit), two_digits(report.ln_e_value()));
        write!(output, "{:21} {:20} {:20} ", target.name, or_dash(query.accession), query.name)?;
        write!(
            output,
            "{:6.1} {e_value:>9} {:5.1} {nodes} {:^6} ",
            hit.score_bits,
            hit.bias_bits,
            report.found.strand().sign()
        )?;
        writeln!(output, "{letters} {envelope} {:7}   {}", target.length, or_dash(target.description))?;
    }
    Ok(())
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
