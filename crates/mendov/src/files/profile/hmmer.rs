//! HMMER's two tables: padded with spaces, `-` for nothing, and a last field that may hold spaces.

use mendov_io::{Output, Result};
use mendov_profile::search::{Query, Regions, Reported};

/// An E-value to two digits, as C's `%.2g` writes it.
pub(super) fn two_digits(ln: f64) -> String {
    let text = format!("{:.1e}", ln.exp());
    let (digits, power) = text.split_once('e').unwrap_or((&text, "0"));
    match power.parse::<i32>().unwrap_or(0) {
        -4..=1 => text.parse().unwrap_or(f64::NAN).to_string(),
        power => format!("{}e{power:+03}", digits.trim_end_matches(".0")),
    }
}

/// The sequence or the profile of a hit.
struct Side<'a> {
    name: &'a str,
    accession: &'a str,
    length: usize,
    description: &'a str,
}

/// The target, then the query.
fn sides<'a>(queries: &'a [Query], report: &'a Reported, scan: bool) -> [Side<'a>; 2] {
    let (query, target) = (&queries[report.found.profile], &report.found.target);
    let or_dash = |text: Option<&'a str>| text.filter(|text| !text.is_empty()).unwrap_or("-");
    let sequence = Side {
        name: &target.id,
        accession: "-",
        length: target.length,
        description: or_dash(Some(&target.description)),
    };
    let (accession, description) =
        (or_dash(query.accession.as_deref()), or_dash(query.description.as_deref()));
    let profile = Side { name: &query.name, accession, length: query.nodes(), description };
    if scan { [profile, sequence] } else { [sequence, profile] }
}

/// Columns with their widths; a negative one is set to the left.
struct Layout(Vec<isize>);

impl Layout {
    /// Writes the three lines above the rows. `groups` are titles with the columns that they span.
    fn start(
        output: &mut Output,
        columns: &[(&str, isize)],
        groups: &[(&str, usize, usize)],
    ) -> Result<Self> {
        let layout = Self(columns.iter().map(|column| column.1).collect());
        let span = |from: usize, to: usize| {
            layout.0[from..to].iter().map(|width| width.unsigned_abs() + 1).sum::<usize>()
        };
        let mut titles = String::from("#");
        for &(title, from, to) in groups {
            titles = format!("{titles:0$}{title:-^1$}", span(0, from), span(from, to) - 1);
        }
        writeln!(output, "{titles}")?;
        layout.row(output, columns.iter().map(|column| column.0.to_owned()))?;
        let rule = |(index, width): (usize, &isize)| {
            if index == 0 {
                format!("{:-<1$}", "#", width.unsigned_abs())
            } else {
                "-".repeat(width.unsigned_abs())
            }
        };
        layout.row(output, layout.0.iter().enumerate().map(rule))?;
        Ok(layout)
    }

    fn row(&self, output: &mut Output, cells: impl IntoIterator<Item = String>) -> Result<()> {
        let pad = |(cell, &width): (String, &isize)| {
            if width < 0 {
                format!("{cell:<0$}", width.unsigned_abs())
            } else {
                format!("{cell:>0$}", width as usize)
            }
        };
        writeln!(
            output,
            "{}",
            cells.into_iter().zip(&self.0).map(pad).collect::<Vec<_>>().join(" ").trim_end()
        )
    }
}

/// The widths of the target's name and the query's.
fn name_widths(queries: &[Query], hits: &[Reported], scan: bool) -> [isize; 2] {
    [0, 1].map(|side| {
        -(hits
            .iter()
            .map(|report| sides(queries, report, scan)[side].name.len())
            .fold(20, usize::max)
            .min(200) as isize)
    })
}

fn scores(ln_e_value: f64, score_bits: f64, bias_bits: f64) -> [String; 3] {
    [two_digits(ln_e_value), format!("{score_bits:.1}"), format!("{bias_bits:.1}")]
}

/// Some readers take this last line as the sign of a whole file.
fn finish(output: &mut Output) -> Result<()> {
    writeln!(
        output,
        "#\n# Program:         mendov profile search\n# Version:         {}\n# [ok]",
        env!("CARGO_PKG_VERSION")
    )
}

/// The layout of `--tblout`: a row a hit.
pub(super) fn sequences(output: &mut Output, queries: &[Query], hits: &[Reported], scan: bool) -> Result<()> {
    let [target, query] = name_widths(queries, hits, scan);
    let mut columns =
        vec![("# target name", target), ("accession", -10), ("query name", query), ("accession", -10)];
    columns.extend([("E-value", 9), ("score", 6), ("bias", 5)].repeat(2));
    columns.push(("exp", 5));
    columns.extend(["reg", "clu", "ov", "env", "dom", "rep", "inc"].map(|name| (name, 3)));
    columns.push(("description of target", -21));
    let groups =
        [(" full sequence ", 4, 7), (" best 1 domain ", 7, 10), (" domain number estimation ", 10, 18)];
    let layout = Layout::start(output, &columns, &groups)?;
    for report in hits {
        let ([target, query], hit) = (sides(queries, report, scan), &report.found.hit);
        let best = hit.domains.iter().fold(&hit.domains[0], |best, domain| {
            if domain.score_bits > best.score_bits { domain } else { best }
        });
        let Regions { expected, regions, tangled, overlaps, envelopes } = hit.regions;
        let cells = [target.name, target.accession, query.name, query.accession]
            .map(String::from)
            .into_iter()
            .chain(scores(report.ln_e_value(), hit.score_bits, hit.bias_bits))
            .chain(scores(report.ln_e_values(best)[0], best.score_bits, best.bias_bits))
            .chain([format!("{expected:.1}")])
            .chain([regions, tangled, overlaps, envelopes].map(|count| count.to_string()))
            .chain(
                [hit.domains.len(), report.shown.len(), report.included.len()].map(|count| count.to_string()),
            );
        layout.row(output, cells.chain([target.description.into()]))?;
    }
    finish(output)
}

/// The layout of `--domtblout`: a row a domain.
pub(super) fn domains(output: &mut Output, queries: &[Query], hits: &[Reported], scan: bool) -> Result<()> {
    let [target, query] = name_widths(queries, hits, scan);
    let mut columns = vec![
        ("# target name", target),
        ("accession", -10),
        ("tlen", 5),
        ("query name", query),
        ("accession", -10),
        ("qlen", 5),
    ];
    columns.extend([("E-value", 9), ("score", 6), ("bias", 5), ("#", 3), ("of", 3)]);
    columns.extend([("c-Evalue", 9), ("i-Evalue", 9), ("score", 6), ("bias", 5)]);
    columns.extend([("from", 5), ("to", 5)].repeat(3));
    columns.extend([("acc", 4), ("description of target", -21)]);
    let groups = [
        (" full sequence ", 6, 9),
        (" this domain ", 9, 15),
        (" hmm coord ", 15, 17),
        (" ali coord ", 17, 19),
        (" env coord ", 19, 21),
    ];
    let layout = Layout::start(output, &columns, &groups)?;
    for report in hits {
        let (sides, hit) = (sides(queries, report, scan), &report.found.hit);
        for (index, domain) in report.domains().enumerate() {
            let [alone, conditional] = report.ln_e_values(domain);
            let ends = [&domain.nodes, &domain.letters, &domain.envelope]
                .into_iter()
                .flat_map(|range| [range.start + 1, range.end]);
            let cells = sides
                .iter()
                .flat_map(|side| [side.name.into(), side.accession.into(), side.length.to_string()])
                .chain(scores(report.ln_e_value(), hit.score_bits, hit.bias_bits))
                .chain([(index + 1).to_string(), report.shown.len().to_string(), two_digits(conditional)])
                .chain(scores(alone, domain.score_bits, domain.bias_bits))
                .chain(ends.map(|end| end.to_string()));
            layout
                .row(output, cells.chain([format!("{:.2}", domain.accuracy), sides[0].description.into()]))?;
        }
    }
    finish(output)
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
