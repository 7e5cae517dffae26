//! Searching in rounds, each with a profile of what the round before included (Johnson et al. 2010).

use std::collections::HashSet;

use mendov_io::Result;
use rayon::prelude::*;

use super::{Members, Query, Reported, Results, Search, Unranked};
use crate::Builder;

/// One query's search in an earlier round.
pub struct Round {
    /// As it was then.
    pub query: Query,
    /// The best first.
    pub hits: Vec<Reported>,
}

/// What a round included, beside the round before.
pub(crate) struct Growth {
    /// The places in the input of the sequences that were included before.
    pub known: HashSet<usize>,
    /// The sequences that were not.
    pub new: usize,
    /// The number of included domains in the round before.
    pub domains_before: usize,
    /// The same in this round.
    pub domains: usize,
}

impl Growth {
    pub fn new(before: &[Reported], now: &[Reported]) -> Self {
        let [known, included] = [before, now].map(|hits| -> HashSet<usize> {
            hits.iter()
                .filter(|report| report.status.is_included)
                .map(|report| report.found.target.index)
                .collect()
        });
        let domains = |hits: &[Reported]| hits.iter().map(|report| report.status.included.len()).sum();
        let new = included.difference(&known).count();
        Self { known, new, domains_before: domains(before), domains: domains(now) }
    }

    /// Without any domain there is nothing to build on.
    pub fn has_converged(&self) -> bool {
        self.domains == 0 || (self.new == 0 && self.domains <= self.domains_before)
    }
}

impl Query {
    /// Becomes the query of the next round, and gives back what it was.
    fn advance(&mut self, hits: &[Reported], builder: &Builder) -> Result<Self> {
        let Members { records, alignment } = self.included_members(hits, true);
        let sequences = records.iter().map(|record| record.codes(self.alphabet())).collect();
        let mut profile = builder.rebuild(&self.name, self.alphabet(), sequences, &alignment)?;
        (profile.accession, profile.description) = (self.accession.clone(), self.description.clone());
        let mut next = Self::new(&profile)?;
        next.profile = self.profile.is_some().then(|| profile.into());
        (next.round, next.sequence) = (self.round + 1, self.sequence.clone());
        next.is_rna = self.is_rna;
        next.earlier = std::mem::take(&mut self.earlier);
        Ok(std::mem::replace(self, next))
    }
}

impl Search {
    /// Searches up to `rounds` times, and gives each query's last round. A query stops once it includes nothing
    /// new; the others share each pass, which `find` makes over all the sequences by [`Search::find`].
    ///
    /// The queries are left as their last round had them, and with `keeps_rounds` they hold the earlier ones.
    pub fn iterate(
        &mut self,
        rounds: usize,
        builder: &Builder,
        keeps_rounds: bool,
        find: &mut dyn FnMut(&Self) -> Result<Unranked>,
    ) -> Result<Results> {
        self.alignments = true;
        let mut latest: Vec<Vec<Reported>> = vec![Vec::new(); self.queries.len()];
        let mut round = 0;
        loop {
            round += 1;
            let results = self.rank(find(self)?);
            let mut found = vec![Vec::new(); latest.len()];
            results.hits.into_iter().for_each(|report| found[report.found.profile].push(report));
            let queries = self.queries.par_iter_mut().zip(&mut latest).zip(found);
            let searched = queries.filter(|((query, _), _)| !query.has_converged);
            searched.try_for_each(|((query, latest), hits)| -> Result<()> {
                query.has_converged = Growth::new(latest, &hits).has_converged();
                *latest = hits;
                if query.has_converged || round >= rounds {
                    return Ok(());
                }
                let earlier = query.advance(latest, builder)?;
                if keeps_rounds {
                    query.earlier.push(Round { query: earlier, hits: latest.clone() });
                }
                Ok(())
            })?;
            if round >= rounds || self.queries.iter().all(|query| query.has_converged) {
                return Ok(Results { hits: latest.into_iter().flatten().collect(), ..results });
            }
        }
    }
}
