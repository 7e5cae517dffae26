//! Setting up a search from profiles, from their files, or from single sequences.

use mendov_io::{Error, Input, Result, excerpt};
use mendov_runtime::{ordered_map, ordered_pipeline};
use mendov_seq::Record;

use super::{Filters, Query, Ranking, Search, Windows};
use crate::format::no_such_profile;
use crate::{Mutations, Profile, ProfileReader, ProfileText};

/// The queries so far, which are of one alphabet.
#[derive(Default)]
struct Queries(Vec<Query>);

impl Queries {
    fn push(&mut self, query: Query) -> Result<()> {
        if let Some(first) = self.0.first().filter(|first| first.alphabet().len() != query.alphabet().len()) {
            let first = excerpt(first.name.as_bytes());
            let message = format!(
                "this profile and '{first}' differ in alphabet; search with DNA and protein profiles apart"
            );
            return Err(Error::new(message).in_record(&query.name));
        }
        self.0.push(query);
        Ok(())
    }

    fn into_search(self) -> Result<Search> {
        let first = self.0.first().ok_or_else(|| Error::usage("a search needs a profile"))?;
        let is_dna = first.alphabet().is_dna();
        Ok(Search {
            filters: Filters::usual(first, is_dna),
            queries: self.0,
            ranking: Ranking::default(),
            windows: is_dna.then(Windows::default),
            corrects_bias: true,
            lists_targets: false,
            alignments: false,
            descriptions: false,
            seed: 1,
        })
    }
}

impl Search {
    /// With calibrated profiles of one alphabet. DNA is searched in windows on both strands.
    pub fn new(profiles: &[Profile]) -> Result<Self> {
        let mut queries = Queries::default();
        profiles.iter().try_for_each(|profile| queries.push(Query::new(profile)?))?;
        queries.into_search()
    }

    /// The same, with each profile kept in its query.
    pub fn keeping(profiles: Vec<Profile>) -> Result<Self> {
        let mut search = Self::new(&profiles)?;
        for (query, profile) in search.queries.iter_mut().zip(profiles) {
            query.profile = Some(profile.into());
        }
        Ok(search)
    }

    /// As [`Search::new`] from files, which are parsed on threads and never held whole.
    pub fn read(inputs: impl IntoIterator<Item = Result<Input>>) -> Result<Self> {
        Self::read_named(&mut inputs.into_iter(), &[])
    }

    /// The same with only the profiles of these names or accessions, if any are given.
    pub fn read_named(inputs: &mut dyn Iterator<Item = Result<Input>>, names: &[String]) -> Result<Self> {
        let (mut queries, mut is_found) = (Queries::default(), vec![false; names.len()]);
        for input in inputs {
            let mut reader = ProfileReader::new(input?);
            let prepare = |(): &mut (), text: ProfileText| {
                let called = text.called(names)?;
                let is_wanted = names.is_empty() || !called.is_empty();
                let query = is_wanted.then(|| Query::new(&text.parse()?).map_err(|e| text.locate(e)));
                Ok((query.transpose()?, called, text))
            };
            let keep = |(query, called, text): (Option<Query>, Vec<usize>, ProfileText)| {
                called.into_iter().for_each(|name| is_found[name] = true);
                query.map_or(Ok(()), |query| queries.push(query).map_err(|e| text.locate(e)))
            };
            ordered_pipeline(8, || (), |()| reader.next_text(), prepare, keep)?;
        }
        match is_found.iter().position(|is_found| !is_found) {
            Some(missing) => Err(no_such_profile(&names[missing])),
            None => queries.into_search(),
        }
    }

    /// With a profile of each sequence, as in phmmer. `seed` is for their calibration.
    pub fn of_sequences(
        records: &[Record],
        mutations: &Mutations,
        seed: u64,
        keeps_profiles: bool,
    ) -> Result<Self> {
        let prepare = |(): &mut (), index: usize| {
            mendov_runtime::check_interrupt();
            let profile = mutations.profile(&records[index], seed)?;
            let mut query = Query::new(&profile)?;
            query.sequence = Some(mutations.codes(&records[index])?);
            query.profile = keeps_profiles.then(|| profile.into());
            Ok(query)
        };
        let mut queries = Queries::default();
        ordered_map(records.len(), || (), prepare, |query| queries.push(query))?;
        queries.into_search()
    }
}
