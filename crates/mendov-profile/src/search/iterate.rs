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
    /// The included domains before, and now.
    pub domains: [usize; 2],
}

impl Growth {
    pub fn new(before: &[Reported], now: &[Reported]) -> Self {
        let [known, included] = [before, now].map(|hits| -> HashSet<usize> {
            hits.iter().filter(|report| report.is_included).map(|report| report.found.target.index).collect()
        });
        let domains = [before, now].map(|hits| hits.iter().map(|report| report.included.len()).sum());
        Self { new: included.difference(&known).count(), known, domains }
    }

    /// Without any domain there is nothing to build on.
    pub fn has_converged(&self) -> bool {
        let [before, now] = self.domains;
        now == 0 || (self.new == 0 && now <= before)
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
            let take =
                |((query, latest), hits): ((&mut Query, &mut Vec<Reported>), Vec<Reported>)| -> Result<()> {
                    if query.has_converged {
                        return Ok(());
                    }
                    query.has_converged = Growth::new(latest, &hits).has_converged();
                    *latest = hits;
                    if !query.has_converged && round < rounds {
                        let earlier = query.advance(latest, builder)?;
                        query
                            .earlier
                            .extend(keeps_rounds.then(|| Round { query: earlier, hits: latest.clone() }));
                    }
                    Ok(())
                };
            self.queries.par_iter_mut().zip(&mut latest).zip(found).try_for_each(take)?;
            if round >= rounds || self.queries.iter().all(|query| query.has_converged) {
                return Ok(Results { hits: latest.into_iter().flatten().collect(), ..results });
            }
        }
    }
}
