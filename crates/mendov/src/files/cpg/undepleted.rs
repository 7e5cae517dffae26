//! What the summary says of DNA without CpG depletion.

use std::cmp::Reverse;

use crate::files::counted;

/// Records that the summary names.
const NAMED: usize = 10;

/// A tally of undepleted DNA. It is the same for every order of the records.
#[derive(Default)]
pub(super) struct Undepleted {
    pub bases: usize,
    /// Records that are mostly undepleted.
    records: usize,
    /// The longest of them, in order.
    longest: Vec<(Reverse<usize>, String)>,
}

impl Undepleted {
    /// Adds a record in which `undepleted` of `length` bases are so.
    pub fn add(&mut self, id: &str, undepleted: usize, length: usize) {
        self.bases += undepleted;
        if 2 * undepleted > length {
            self.records += 1;
            let rank = self.longest.partition_point(|(own, name)| (*own, &**name) < (Reverse(length), id));
            if rank < NAMED {
                self.longest.insert(rank, (Reverse(length), id.to_owned()));
                self.longest.truncate(NAMED);
            }
        }
    }

    /// A few words, if there is any such DNA.
    pub fn summary(&self) -> Option<String> {
        let mut words = format!("no CpG depletion in {}", counted(self.bases, "base"));
        if self.records > 0 {
            let mut names: Vec<&str> = self.longest.iter().map(|(_, id)| &**id).collect();
            names.extend((self.records > NAMED).then_some("..."));
            words += &format!(
                ", which make up most or all of {}: {}",
                counted(self.records, "record"),
                names.join(", ")
            );
        }
        (self.bases > 0).then_some(words)
    }
}
