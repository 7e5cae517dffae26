//! Matching the chromosomes of two files, which may call one `chr20` and the other `20`.

use std::collections::{HashMap, HashSet};

use mendov_io::excerpt;
use mendov_seq::respelt;

/// For each of some ids, the name under which another file has it.
pub(super) struct Spellings<'a> {
    names: HashMap<&'a str, &'a str>,
    /// The ids that it lacks, in their order.
    pub missing: Vec<&'a str>,
    /// Says so if any id is spelt otherwise there.
    pub warning: Option<String>,
    /// Its first few ids, for a message.
    pub examples: String,
}

impl<'a> Spellings<'a> {
    /// `file` is what a message calls the other file.
    pub fn new(ids: &[&'a str], others: impl IntoIterator<Item = &'a str>, file: &str) -> Self {
        let others: Vec<&str> = others.into_iter().collect();
        let (known, pairs) =
            (HashSet::<&str>::from_iter(others.clone()), respelt(ids.to_vec(), others.clone()));
        let warning = pairs.first().map(|(id, other)| {
            let more = if pairs.len() > 1 {
                format!(", and likewise for {} more", pairs.len() - 1)
            } else {
                String::new()
            };
            let [id, other] = [id, other].map(|name| excerpt(name.as_bytes()));
            format!("chromosome names differ: '{other}' in {file} was taken for '{id}'{more}")
        });
        let same = ids.iter().filter(|id| known.contains(**id)).map(|&id| (id, id));
        let names: HashMap<_, _> = same.chain(pairs).collect();
        let missing = ids.iter().copied().filter(|id| !names.contains_key(id)).collect();
        Self { names, missing, warning, examples: examples(&others) }
    }

    pub fn get(&self, id: &str) -> Option<&'a str> {
        self.names.get(id).copied()
    }
}

/// `'1', '2', '3' and 21 more`.
pub(super) fn examples(ids: &[&str]) -> String {
    const MOST: usize = 3;
    let shown: Vec<_> = ids.iter().take(MOST).map(|id| format!("'{}'", excerpt(id.as_bytes()))).collect();
    match ids.len() {
        0 => "none".into(),
        1..=MOST => shown.join(", "),
        all => format!("{} and {} more", shown.join(", "), all - MOST),
    }
}
