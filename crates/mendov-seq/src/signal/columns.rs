//! Matching the columns that the data has to those that are wanted.

use mendov_io::{Error, Result, excerpt};

/// The names of columns without headings.
pub(super) fn unnamed(width: usize) -> Vec<String> {
    if width == 1 { vec!["value".into()] } else { (1..=width).map(|number| number.to_string()).collect() }
}

/// Where a name is. Letter case counts only where it must.
pub(super) fn find(found: &[String], name: &str) -> Option<usize> {
    let exact = found.iter().position(|own| own == name);
    exact.or_else(|| found.iter().position(|own| own.to_lowercase() == name.to_lowercase()))
}

pub(super) fn listed(names: &[String]) -> String {
    let quoted: Vec<_> =
        names.iter().take(20).map(|name| format!("'{}'", excerpt(name.as_bytes()))).collect();
    quoted.join(", ") + if names.len() > 20 { ", …" } else { "" }
}

/// For columns that go by their place.
pub(super) fn check_count(count: usize, wanted: &[String]) -> Result<()> {
    if count == wanted.len() {
        return Ok(());
    }
    let (needed, names) = (wanted.len(), listed(wanted));
    Err(Error::new(format_args!(
        "the columns have no names, so there must be {needed} ({names}), and there are {count}"
    )))
}

/// The place among `found` of each wanted column. A lone column will do for a lone one of any name.
pub(super) fn arrange(found: &[String], wanted: &[String]) -> Result<Vec<usize>> {
    if let Some((_, twice)) = found.iter().enumerate().find(|(place, name)| found[..*place].contains(name)) {
        let name = excerpt(twice.as_bytes());
        return Err(Error::new(format_args!("two tracks are named '{name}'; rename one, or leave it out")));
    }
    if wanted.is_empty() || (found.len(), wanted.len()) == (1, 1) {
        return Ok((0..found.len()).collect());
    }
    let places: Option<Vec<usize>> = wanted.iter().map(|name| find(found, name)).collect();
    let uses_all = |places: &Vec<usize>| (0..found.len()).all(|place| places.contains(&place));
    places.filter(uses_all).ok_or_else(|| {
        Error::new(format_args!(
            "the tracks must be {}, but the data has {}; a track is named after its file, or by its heading, and `columns` picks among those",
            listed(wanted),
            listed(found)
        ))
    })
}
