//! The multiple alignment of a query's domains.

use std::borrow::Cow;
use std::collections::HashMap;

use mendov_seq::{Record, id_as_word};

use super::{Domain, Query, Reported};
use crate::{MultipleAlignment, Path, Slot};

/// Domains, aligned as each is to the profile that found them.
pub struct Members {
    /// Each is named `ID/FIRST-LAST`, with the larger position first on the other strand.
    pub records: Vec<Record>,
    /// Their columns.
    pub alignment: MultipleAlignment,
}

impl Query {
    /// The letters of some codes.
    pub(crate) fn spell(&self, codes: &[u8]) -> Vec<u8> {
        codes.iter().map(|&code| self.letter(code)).collect()
    }

    /// A domain of a hit as a sequence. It is empty unless the search kept its alignments.
    pub fn record(&self, report: &Reported, domain: &Domain) -> Record {
        let (target, [first, last]) = (&report.found.target, report.found.hit().ends(&domain.letters));
        let letters = self.spell(&domain.codes());
        let id = format!("{}/{first}-{last}", id_as_word(&target.id));
        Record { description: target.description.clone(), ..Record::new(id, letters) }
    }

    /// Aligns domains of this query's hits, for which the search must have kept its alignments. With
    /// `with_sequence`, the single sequence that the query started from is the first row.
    pub fn members<'a>(
        &self,
        domains: impl Iterator<Item = (&'a Reported, Cow<'a, Domain>)>,
        with_sequence: bool,
    ) -> Members {
        let (mut records, mut paths) = (Vec::new(), Vec::new());
        if let Some(codes) = self.sequence.as_ref().filter(|_| with_sequence) {
            let description = self.description.clone().unwrap_or_default();
            records.push(Record { description, ..Record::new(&self.name, self.spell(codes)) });
            let slots = (1..=codes.len()).map(Slot::matched).collect();
            paths.push(Path { slots, confidence: vec![1.0; codes.len()], score_bits: 0.0 });
        }
        for (report, domain) in domains {
            records.push(self.record(report, &domain));
            paths.push(domain.path());
        }
        // A database may repeat an id, but Stockholm may not.
        let mut uses = HashMap::new();
        for record in &mut records {
            let count = uses.entry(record.id.clone()).or_insert(0);
            *count += 1;
            if *count > 1 {
                record.id = format!("{count}|{}", record.id);
            }
        }
        Members { records, alignment: MultipleAlignment::of(paths, self.nodes()) }
    }

    /// The same for the domains that met the thresholds for inclusion.
    pub fn included_members<'a>(
        &self,
        hits: impl IntoIterator<Item = &'a Reported>,
        with_sequence: bool,
    ) -> Members {
        let domains = hits.into_iter().flat_map(|report| {
            report.status.included.iter().map(move |&index| (report, report.found.domain(index)))
        });
        self.members(domains, with_sequence)
    }
}
