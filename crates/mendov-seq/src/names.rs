//! The names that different sources give to one chromosome.

use std::collections::{HashMap, HashSet};

/// What `chr20` and `20` have in common, and `chrM` and `MT`.
fn bare_id(id: &str) -> String {
    let id = id.to_lowercase();
    let bare = id.strip_prefix("chr").unwrap_or(&id);
    if bare == "mt" { "m" } else { bare }.into()
}

/// Whether two ids are the same but for letter case and a leading `chr`.
pub fn is_same_chromosome(id: &str, other: &str) -> bool {
    bare_id(id) == bare_id(other)
}

/// Each of `ids` that `others` has only in another spelling, with that spelling.
///
/// ```
/// assert_eq!(mendov_seq::respelt(["chr1", "chr2", "chrM"], ["MT", "chr1"]), [("chrM", "MT")]);
/// ```
pub fn respelt<'a, 'b>(
    ids: impl IntoIterator<Item = &'a str>,
    others: impl IntoIterator<Item = &'b str>,
) -> Vec<(&'a str, &'b str)> {
    let (ids, others) = (Vec::from_iter(ids), Vec::from_iter(others));
    let [own, foreign]: [HashSet<&str>; 2] =
        [ids.iter().copied().collect(), others.iter().copied().collect()];
    let spellings: HashMap<String, &str> =
        others.iter().filter(|id| !own.contains(**id)).map(|&id| (bare_id(id), id)).collect();
    let unmatched = ids.iter().filter(|id| !foreign.contains(**id));
    unmatched.filter_map(|&id| Some((id, *spellings.get(&bare_id(id))?))).collect()
}
