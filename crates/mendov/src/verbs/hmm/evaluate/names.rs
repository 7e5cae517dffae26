//! Records and labels that only one side has.

use std::collections::{BTreeMap, BTreeSet};

use mendov_io::{Error, Result, Text, excerpt};
use mendov_seq::respelt;

use super::Tally;
use crate::verbs::counted;
use crate::verbs::hmm::labels::listed;

/// Refuses sides that name their records differently, and warns of records that only one has.
pub(super) fn compare_ids(called: &BTreeSet<&str>, known: &BTreeSet<&str>) -> Result<Vec<String>> {
    let (only_called, only_known) = (called - known, known - called);
    if let Some((id, other)) = respelt(called.iter().copied(), known.iter().copied()).first() {
        let [id, other] = [id, other].map(|id| excerpt(id.as_bytes()));
        return Err(Error::new(format_args!(
            "the calls have the record '{id}' where the truth has '{other}'; name them alike"
        )));
    }
    if !called.is_empty() && !known.is_empty() && called.is_disjoint(known) {
        let (called, known) = (listed(called), listed(known));
        return Err(Error::new(format_args!(
            "no record is on both sides: the calls have {called}, and the truth has {known}; name them alike"
        )));
    }
    let warning = |(ids, problem): (BTreeSet<&str>, &str)| {
        (!ids.is_empty()).then(|| format!("{} {problem}: {}", counted(ids.len(), "record"), listed(ids)))
    };
    let sides = [
        (only_called, "of the calls had no true region, so `unlabelled` holds there"),
        (only_known, "of the truth had no call, so all there counts as missed"),
    ];
    Ok(sides.into_iter().filter_map(warning).collect())
}

/// Refuses sides that name their labels differently, and warns of labels that only one has.
pub(super) fn compare_labels(
    tallies: &BTreeMap<Text, Tally>,
    called: &BTreeSet<&str>,
    known: &BTreeSet<&str>,
) -> Result<Vec<String>> {
    let labels = |test: fn(&Tally) -> bool| -> Vec<&Text> {
        tallies.iter().filter(|(_, tally)| test(tally)).map(|(label, _)| label).collect()
    };
    let only_called = labels(|tally| tally.truth.bases == 0);
    let only_known = labels(|tally| tally.calls.bases == 0);
    let has_none_in_common =
        only_called.len() + only_known.len() == tallies.len() && called.is_disjoint(known);
    if has_none_in_common && !only_called.is_empty() && !only_known.is_empty() {
        let (called, known) = (listed(only_called), listed(only_known));
        return Err(Error::new(format_args!(
            "no label is on both sides: the calls have {called}, and the truth has {known} \
             (to give every region of a file one label, pass LABEL=FILE)"
        )));
    }
    let warning = |(labels, side): (Vec<&Text>, &str)| {
        (!labels.is_empty()).then(|| format!("among the bases compared, only the {side} {}", listed(labels)))
    };
    Ok([(only_called, "calls have"), (only_known, "truth has")].into_iter().filter_map(warning).collect())
}
