//! Domains as BED, GFF3 and FASTA.

use std::borrow::Cow;

use mendov_io::{Output, Result};
use mendov_seq::id_as_word;
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};

use super::tables::two_digits;
use crate::search::{Domain, Place, Query, Reported, Search};

/// What GFF3 escapes in the value of an attribute, and in a sequence's name.
const IN_VALUES: &AsciiSet = &CONTROLS.add(b'%').add(b';').add(b'=').add(b'&').add(b',');
const IN_NAMES: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'.')
    .remove(b':')
    .remove(b'_')
    .remove(b'-')
    .remove(b'|')
    .remove(b'+')
    .remove(b'*');

/// The reported domains in the order of the input.
fn by_position(hits: &[Reported]) -> impl Iterator<Item = (&Reported, Cow<'_, Domain>)> {
    let mut places = Place::of_shown(hits);
    places.sort_unstable_by_key(|&place| {
        let letters = &place.domain_in(hits).letters;
        (hits[place.hit].found.target.index, letters.start, letters.end, place)
    });
    places.into_iter().map(|place| (&hits[place.hit], place.domain_in(hits)))
}

/// Protein has none.
fn strand(query: &Query, report: &Reported) -> &'static str {
    if query.alphabet().is_dna() { report.found.strand().sign() } else { "." }
}

/// Writes BED6, with the profile as the name and the bits, from 0 to 1000, as the score.
pub fn write_bed(output: &mut Output, search: &Search, hits: &[Reported]) -> Result<()> {
    for (report, domain) in by_position(hits) {
        let Domain { letters, score_bits, .. } = &*domain;
        let (query, id) = (&search.queries()[report.found.profile], id_as_word(&report.found.target.id));
        let (score, strand) = (score_bits.round().clamp(0.0, 1000.0) as u32, strand(query, report));
        writeln!(output, "{id}\t{}\t{}\t{}\t{score}\t{strand}", letters.start, letters.end, query.name)?;
    }
    Ok(())
}

/// Writes GFF3, with each domain's own E-value as the score.
pub fn write_gff3(output: &mut Output, search: &Search, hits: &[Reported]) -> Result<()> {
    writeln!(output, "##gff-version 3")?;
    for (number, (report, domain)) in (1..).zip(by_position(hits)) {
        let (query, Domain { letters, nodes, score_bits, .. }) =
            (&search.queries()[report.found.profile], &*domain);
        let kind = if query.alphabet().is_dna() { "nucleotide_match" } else { "protein_match" };
        let (id, name) = (
            utf8_percent_encode(&report.found.target.id, IN_NAMES),
            utf8_percent_encode(&query.name, IN_VALUES),
        );
        let (e_value, strand) = (two_digits(report.ln_domain_e_value(&domain)), strand(query, report));
        write!(
            output,
            "{id}\tmendov\t{kind}\t{}\t{}\t{e_value}\t{strand}\t.\t",
            letters.start + 1,
            letters.end
        )?;
        write!(
            output,
            "ID=hit{number};Name={name};Target={name} {} {};bits={score_bits:.1}",
            nodes.start + 1,
            nodes.end
        )?;
        for (tag, text) in [("accession", &query.accession), ("Note", &query.description)] {
            text.iter()
                .try_for_each(|text| write!(output, ";{tag}={}", utf8_percent_encode(text, IN_VALUES)))?;
        }
        writeln!(output)?;
    }
    Ok(())
}

/// Writes the aligned letters of each domain, as its strand reads them. The search must have kept its alignments.
pub fn write_fasta(output: &mut Output, search: &Search, hits: &[Reported]) -> Result<()> {
    for report in hits {
        let query = &search.queries()[report.found.profile];
        for domain in report.domains() {
            let record = query.record(report, &domain);
            let header = format!(">{} {} {}", record.id, query.name, record.description);
            writeln!(output, "{}\n{}", header.trim_end(), String::from_utf8_lossy(&record.letters))?;
        }
    }
    Ok(())
}
