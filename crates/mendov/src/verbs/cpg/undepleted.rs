//! What the summary says of DNA without CpG depletion.

use std::cmp::Reverse;
use std::fmt;

use crate::verbs::counted;

/// Records that the summary names.
const NAMED: usize = 10;

/// The DNA without CpG depletion. It is the same for every order of the records.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Undepleted {
    /// Its bases.
    pub bases: usize,
    /// The records that are mostly such DNA.
    pub records: usize,
    /// The longest of them, in order.
    longest: Vec<(Reverse<usize>, String)>,
}

impl Undepleted {
    /// Adds a record in which `undepleted` of `length` bases are so.
    pub(super) fn add(&mut self, id: &str, undepleted: usize, length: usize) {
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

    /// The ids of the ten longest such records.
    pub fn longest(&self) -> impl Iterator<Item = &str> {
        self.longest.iter().map(|(_, id)| &**id)
    }
}

impl fmt::Display for Undepleted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "no CpG depletion in {}", counted(self.bases, "base"))?;
        if self.records == 0 {
            return Ok(());
        }
        let names: Vec<&str> = self.longest().chain((self.records > NAMED).then_some("...")).collect();
        write!(f, ", which make up most or all of {}: {}", counted(self.records, "record"), names.join(", "))
    }
}
