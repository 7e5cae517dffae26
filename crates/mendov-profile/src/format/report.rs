//! HMMER's text report. Its headings and layout are what other programs' parsers look for.

use std::ops::Range;

use mendov_io::{Output, Result};

use super::MOST_NAME_WIDTH;
use super::display::{blocks, columns, positions};
use super::tables::{Side, best_scores, sequence_scores, sides, two_digits};
use crate::search::{Domain, Growth, Query, Reported, Results, Search};

const RULE: &str = "# - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - -";

const SEQUENCE_HEADINGS: [&str; 3] = [
    "   --- full sequence ---   --- best 1 domain ---    -#dom-",
    "    E-value  score  bias    E-value  score  bias    exp  N",
    "    ------- ------ -----    ------- ------ -----   ---- --",
];
const DOMAIN_HEADINGS: [&str; 2] = [
    "   #    score  bias  c-Evalue  i-Evalue hmmfrom  hmm to    alifrom  ali to    envfrom  env to     acc",
    " ---   ------ ----- --------- --------- ------- -------    ------- -------    ------- -------    ----",
];
const WINDOW_HEADINGS: [&str; 2] = [
    "    score  bias    Evalue   hmmfrom    hmm to     alifrom    ali to      envfrom    env to       sq len      acc",
    "   ------ ----- ---------   -------   -------    --------- ---------    --------- ---------    ---------    ----",
];

/// However long the names, a line of an alignment has this many columns, and a description this many letters.
const LEAST_COLUMNS: usize = 40;
const LEAST_DESCRIPTION: usize = 32;

/// What a text report holds beside the hits. It takes the form of the program that the search stands for.
#[derive(Clone, Debug, Default)]
pub struct TextReport {
    /// Where the profiles or queries came from.
    pub queries: String,
    /// Where the sequences came from.
    pub sequences: String,
    /// Whether to show alignments, which the search must then have kept.
    pub alignments: bool,
    /// Whether a profile goes by its accession, if it has one.
    pub accessions: bool,
    /// The characters in a line, if there is a limit.
    pub width: Option<usize>,
    /// Whether the search went in rounds, which it must then have kept.
    pub rounds: bool,
}

impl TextReport {
    /// Writes a section for each query. A scan must have listed its targets.
    pub fn write(&self, output: &mut Output, search: &Search, results: &Results) -> Result<()> {
        let mut page = Page { options: self, output, search, results };
        page.preamble()?;
        if search.ranking.scan {
            page.by_sequence()?;
        } else {
            for (number, query) in search.queries().iter().enumerate() {
                page.of_profile(query, results.of_profile(number))?;
            }
        }
        writeln!(output, "[ok]")
    }
}

struct Page<'a> {
    options: &'a TextReport,
    output: &'a mut Output,
    search: &'a Search,
    results: &'a Results,
}

/// A range from 1, and brackets where it reaches an end of its sequence or profile.
fn bounded([from, to]: [usize; 2], length: usize, digits: usize) -> String {
    let marks = [if from == 1 { '[' } else { '.' }, if to == length { ']' } else { '.' }];
    format!("{from:digits$} {to:digits$} {}{}", marks[0], marks[1])
}

fn from_one(range: &Range<usize>) -> [usize; 2] {
    [range.start + 1, range.end]
}

impl Page<'_> {
    fn preamble(&mut self) -> Result<()> {
        let (queries, sequences) = (&self.options.queries, &self.options.sequences);
        let database = ("target sequence database:", sequences);
        let (program, files) = match self.search {
            Search { windows: Some(_), .. } => ("nhmmer", [("query file:", queries), database]),
            search if search.ranking.scan => {
                ("hmmscan", [("query sequence file:", sequences), ("target HMM database:", queries)])
            }
            _ if self.options.rounds => ("jackhmmer", [("query sequence file:", queries), database]),
            search if search.queries()[0].is_sequence() => {
                ("phmmer", [("query sequence file:", queries), database])
            }
            _ => ("hmmsearch", [("query HMM file:", queries), database]),
        };
        writeln!(self.output, "# {program} :: a search by mendov, reported as HMMER 3 does")?;
        writeln!(
            self.output,
            "# mendov {0} (profile search); https://docs.rs/mendov\n{RULE}",
            env!("CARGO_PKG_VERSION")
        )?;
        for (label, file) in files {
            writeln!(self.output, "# {label:32} {}", file.replace(char::is_control, " "))?;
        }
        writeln!(self.output, "{RULE}\n")
    }

    fn heading(&mut self, query: &Side<'_>, unit: char) -> Result<()> {
        writeln!(self.output, "Query:       {}  [{unit}={}]", query.name, query.length)?;
        query.accession.iter().try_for_each(|text| writeln!(self.output, "Accession:   {text}"))?;
        query.description.iter().try_for_each(|text| writeln!(self.output, "Description: {text}"))
    }

    fn by_sequence(&mut self) -> Result<()> {
        let (queries, mut rest) = (self.search.queries(), &self.results.hits[..]);
        let nodes: usize = queries.iter().map(Query::nodes).sum();
        for target in &self.results.targets {
            let hits;
            (hits, rest) =
                rest.split_at(rest.partition_point(|report| report.found.target.index == target.index));
            self.heading(&Side::of_sequence(target), 'L')?;
            self.hits(None, hits, None)?;
            self.figure("Query sequence(s):", 1, &format!("({} residues searched)", target.length))?;
            self.figure("Target model(s):", queries.len(), &format!("({nodes} nodes)"))?;
            self.search_space(&queries[0], hits)?;
            writeln!(self.output, "//")?;
        }
        Ok(())
    }

    fn of_profile(&mut self, query: &Query, hits: &[Reported]) -> Result<()> {
        let is_sequence = query.is_sequence() && self.search.windows.is_none();
        self.heading(&Side::of_profile(query), if is_sequence { 'L' } else { 'M' })?;
        let earlier = query.earlier.iter().map(|round| (&round.query, &round.hits[..]));
        let mut before: &[Reported] = &[];
        for (then, hits) in earlier.chain([(query, hits)]) {
            let growth = self.options.rounds.then(|| Growth::new(before, hits));
            if let Some(growth) = &growth {
                self.start_round(then, growth)?;
            }
            self.hits(Some(then), hits, growth.as_ref())?;
            let residues =
                self.results.letters * self.search.windows.map_or(1, |windows| windows.strands.len());
            self.figure("Query model(s):", 1, &format!("({} nodes)", then.nodes()))?;
            self.figure(
                "Target sequences:",
                self.results.sequences,
                &format!("({residues} residues searched)"),
            )?;
            self.search_space(then, hits)?;
            if let Some(growth) = &growth {
                self.end_round(then, growth, then.round < query.round)?;
            }
            before = hits;
        }
        writeln!(self.output, "//")
    }

    fn start_round(&mut self, query: &Query, growth: &Growth) -> Result<()> {
        if query.round > 1 {
            let (domains, targets) = (growth.domains_before, growth.known.len());
            writeln!(self.output, "@@\n@@ Round:                  {}", query.round)?;
            write!(self.output, "@@ Included in MSA:        {} subsequences ", domains + 1)?;
            writeln!(self.output, "(query + {domains} subseqs from {targets} targets)")?;
            writeln!(self.output, "@@ Model size:             {} positions\n@@", query.nodes())?;
        }
        writeln!(self.output)
    }

    fn end_round(&mut self, query: &Query, growth: &Growth, goes_on: bool) -> Result<()> {
        let (before, now) = (growth.domains_before + 1, growth.domains + 1);
        writeln!(self.output, "\n@@ New targets included:   {}", growth.new)?;
        writeln!(
            self.output,
            "@@ New alignment includes: {now} subseqs (was {before}), including original query"
        )?;
        if growth.has_converged() {
            writeln!(self.output, "@@\n@@ CONVERGED (in {} rounds). \n@@\n", query.round)?;
        } else if goes_on {
            writeln!(self.output, "@@ Continuing to next round.\n")?;
        }
        Ok(())
    }

    fn figure(&mut self, label: &str, value: impl std::fmt::Display, note: &str) -> Result<()> {
        writeln!(self.output, "{}", format!("{label:28} {value:>15}  {note}").trim_end())
    }

    fn search_space(&mut self, query: &Query, hits: &[Reported]) -> Result<()> {
        let (ranking, Results { sequences, letters, .. }) = (&self.search.ranking, self.results);
        if self.search.windows.is_some() {
            return self.figure("Total number of hits:", hits.len(), "");
        }
        let origin = |given: Option<f64>, usual| given.map_or(usual, |_| "[as set by an option]");
        let comparisons = self.search.comparisons(query, *sequences, *letters);
        self.figure(
            "Initial search space (Z):",
            comparisons,
            origin(ranking.comparisons, "[actual number of targets]"),
        )?;
        let note = origin(ranking.domain_comparisons, "[number of targets reported over threshold]");
        self.figure(
            "Domain search space  (domZ):",
            ranking.domain_comparisons.unwrap_or(hits.len() as f64),
            note,
        )
    }

    fn name<'s>(&self, side: &'s Side<'_>) -> &'s str {
        side.accession.filter(|_| self.options.accessions).unwrap_or(&side.name)
    }

    /// The list of one query's hits, then their domains. `profile` is the query, unless this is a scan.
    fn hits(&mut self, profile: Option<&Query>, hits: &[Reported], growth: Option<&Growth>) -> Result<()> {
        self.list(hits, growth)?;
        let (is_windows, also) =
            (self.search.windows.is_some(), if self.options.alignments { " (and alignments)" } else { "" });
        match profile {
            _ if is_windows => writeln!(self.output, "\n\nAnnotation for each hit {also}:"),
            Some(_) => writeln!(self.output, "\n\nDomain annotation for each sequence{also}:"),
            None => writeln!(self.output, "\n\nDomain annotation for each model{also}:"),
        }?;
        for report in hits {
            let [target, _] = sides(self.search, report);
            writeln!(self.output, ">> {}  {}", self.name(&target), target.description.unwrap_or_default())?;
            let query = profile.unwrap_or(&self.search.queries()[report.found.profile]);
            if is_windows { self.window(query, report) } else { self.domains(query, report) }?;
        }
        if hits.is_empty() {
            writeln!(self.output, "\n   [No targets detected that satisfy reporting thresholds]")?;
        }
        writeln!(self.output, "\n\nInternal pipeline statistics summary:\n{}", "-".repeat(37))
    }

    fn list(&mut self, hits: &[Reported], growth: Option<&Growth>) -> Result<()> {
        let names = hits.iter().map(|report| self.name(&sides(self.search, report)[0]).len());
        let width = names.fold(8, usize::max).min(MOST_NAME_WIDTH);
        let ends = hits.iter().map(|report| report.found.domain(0).letters.end.to_string().len());
        let digits = ends.fold(6, usize::max);
        self.list_headings(width, digits)?;
        let mut is_past_included = false;
        for report in hits {
            if !report.status.is_included && !std::mem::replace(&mut is_past_included, true) {
                writeln!(self.output, "  ------ inclusion threshold ------")?;
            }
            let change = match growth.map(|growth| growth.known.contains(&report.found.target.index)) {
                Some(false) if report.status.is_included => '+',
                Some(true) if !report.status.is_included => '-',
                _ => ' ',
            };
            let ([target, _], hit) = (sides(self.search, report), &report.found.hit());
            let (name, whole) = (self.name(&target), sequence_scores(report));
            let row = if self.search.windows.is_some() {
                let [from, to] = hit.ends(&hit.domains[0].letters);
                format!("{change} {whole}  {name:width$} {from:digits$} {to:digits$} ")
            } else {
                let (best, expected, count) =
                    (best_scores(report), hit.regions.expected, report.status.shown.len());
                format!("{change} {whole}  {best}  {expected:5.1} {count:2}  {name:width$} ")
            };
            let room = self
                .options
                .width
                .map_or(usize::MAX, |line| line.saturating_sub(row.len() + 1).max(LEAST_DESCRIPTION));
            let description: String = target.description.unwrap_or_default().chars().take(room).collect();
            writeln!(self.output, "{row} {description}")?;
        }
        if hits.is_empty() {
            writeln!(self.output, "\n   [No hits detected that satisfy reporting thresholds]")?;
        }
        Ok(())
    }

    fn list_headings(&mut self, width: usize, digits: usize) -> Result<()> {
        let (scan, [groups, labels, rules]) = (self.search.ranking.scan, SEQUENCE_HEADINGS);
        if self.search.windows.is_some() {
            writeln!(self.output, "Scores for complete hits:")?;
            writeln!(
                self.output,
                "{}  {:width$} {:>digits$} {:>digits$}  Description",
                &labels[..24],
                "Sequence",
                "start",
                "end"
            )?;
            return writeln!(
                self.output,
                "{}  {:width$} {2:>digits$} {2:>digits$}  -----------",
                &rules[..24],
                "--------",
                "-----"
            );
        }
        let (subject, kind) = if scan { ("sequence", "Model") } else { ("sequences", "Sequence") };
        writeln!(self.output, "Scores for complete {subject} (score includes all domains):\n{groups}")?;
        writeln!(
            self.output,
            "{labels}  {kind:width$} Description\n{rules}  {:width$} -----------",
            "--------"
        )
    }

    fn domains(&mut self, query: &Query, report: &Reported) -> Result<()> {
        if report.status.shown.is_empty() {
            let note =
                "No individual domains that satisfy reporting thresholds (although complete target did)";
            return writeln!(self.output, "   [{note}]\n");
        }
        writeln!(self.output, "{}", DOMAIN_HEADINGS.join("\n"))?;
        for (number, index) in (1..).zip(&report.status.shown) {
            let domain @ Domain { score_bits, bias_bits, accuracy, .. } = &*report.found.domain(*index);
            let mark = if report.status.included.contains(index) { '!' } else { '?' };
            let [conditional, independent] =
                [report.ln_conditional_e_value(domain), report.ln_domain_e_value(domain)].map(two_digits);
            write!(
                self.output,
                " {number:3} {mark} {score_bits:6.1} {bias_bits:5.1} {conditional:>9} {independent:>9} "
            )?;
            writeln!(self.output, "{} {accuracy:4.2}", places(query, report, domain, 7))?;
        }
        writeln!(self.output)?;
        if self.options.alignments {
            writeln!(self.output, "  Alignments for each domain:")?;
            for (number, domain) in (1..).zip(report.domains()) {
                let (bits, conditional) =
                    (domain.score_bits, two_digits(report.ln_conditional_e_value(&domain)));
                writeln!(
                    self.output,
                    "  == domain {number}  score: {bits:.1} bits;  conditional E-value: {conditional}"
                )?;
                self.alignment(query, report, &domain)?;
            }
        }
        Ok(())
    }

    fn window(&mut self, query: &Query, report: &Reported) -> Result<()> {
        let domain @ Domain { score_bits, bias_bits, accuracy, .. } = &*report.found.domain(0);
        let (mark, e_value) =
            (if report.status.is_included { '!' } else { '?' }, two_digits(report.ln_e_value()));
        writeln!(self.output, "{}", WINDOW_HEADINGS.join("\n"))?;
        write!(
            self.output,
            " {mark} {score_bits:6.1} {bias_bits:5.1} {e_value:>9} {}",
            places(query, report, domain, 9)
        )?;
        writeln!(self.output, " {:9}    {accuracy:4.2}\n", report.found.target.length)?;
        if self.options.alignments {
            writeln!(self.output, "  Alignment:\n  score: {score_bits:.1} bits")?;
            self.alignment(query, report, domain)?;
        }
        Ok(())
    }

    fn alignment(&mut self, query: &Query, report: &Reported, domain: &Domain) -> Result<()> {
        let (profile, sequence) = (Side::of_profile(query), Side::of_sequence(&report.found.target));
        let (name, id) = (self.name(&profile), &sequence.name);
        // Parsers find the columns by their place, so both names take the same room.
        let width = name.chars().count().max(id.chars().count());
        let padded = |text: &str| " ".repeat(width - text.chars().count()) + text;
        let (name, id, digits) =
            (padded(name), padded(id), domain.letters.end.max(domain.nodes.end).to_string().len());
        let room = self.options.width.map_or(usize::MAX, |line| line.saturating_sub(width + 2 * digits + 5));
        let margin = " ".repeat(width + digits + 4);
        for block in blocks(&columns(query, domain), &report.found.hit(), domain, room.max(LEAST_COLUMNS)) {
            let ([likeness, letters, confidence], consensus) =
                (block.lines(), block.of_nodes(&query.consensus));
            let ([first_node, last_node], [first, last]) = (positions(block.nodes), positions(block.letters));
            for (tag, marks) in &query.annotation {
                writeln!(self.output, "{margin}{} {tag}", block.of_nodes(marks))?;
            }
            writeln!(
                self.output,
                "  {name} {first_node:>digits$} {consensus} {last_node:digits$}\n{margin}{likeness}"
            )?;
            writeln!(
                self.output,
                "  {id} {first:>digits$} {letters} {last:digits$}\n{margin}{confidence} PP\n"
            )?;
        }
        Ok(())
    }
}

/// A domain's nodes, alignment and envelope.
fn places(query: &Query, report: &Reported, domain: &Domain, digits: usize) -> String {
    let (hit, length) = (&report.found.hit(), report.found.target.length);
    let [letters, envelope] =
        [&domain.letters, &domain.envelope].map(|range| bounded(hit.ends(range), length, digits));
    format!("{} {letters} {envelope}", bounded(from_one(&domain.nodes), query.nodes(), digits))
}
