//! Joining chunks into records at two bits a base.

use std::ops::Range;

use mendov_io::Result;

use super::ChunkedFasta;
use super::parse::{Fault, Parsed};
use crate::PackedDna;
use crate::read::ids::Ids;

/// Chunks that may wait, packed, while the visitor deals with a whole chromosome.
const WAITING: usize = 128;

struct Packed {
    dna: PackedDna,
    /// How many of the bases belong to the record that was under way.
    continued: usize,
    names: String,
    /// Each later record's place in `names` and in `dna`.
    records: Vec<(Range<usize>, Range<usize>)>,
    lines: u64,
    fault: Option<Fault>,
}

impl Packed {
    fn of(parsed: &mut Parsed) -> Self {
        let (headers, mut dna) = (parsed.headers_left(), PackedDna::default());
        let start_of = |index: usize| headers.get(index).map_or(parsed.codes.len(), |header| header.start);
        dna.extend(&parsed.codes[parsed.first_code()..start_of(0)]);
        let (continued, mut records) = (dna.len(), Vec::with_capacity(headers.len()));
        for (index, header) in headers.iter().enumerate() {
            let start = dna.pad();
            dna.extend(&parsed.codes[header.start..start_of(index + 1)]);
            records.push((header.id.clone(), start..dna.len()));
        }
        let (names, lines, fault) = (parsed.names.clone(), parsed.lines, parsed.fault.take());
        Self { dna, continued, names, records, lines, fault }
    }
}

impl ChunkedFasta {
    /// Shows `visit` every record still to come.
    pub fn for_each_packed(
        mut self,
        ids: &mut Ids,
        visit: &mut (dyn FnMut(&str, &mut PackedDna) -> Result<()> + Send),
    ) -> Result<()> {
        let (mut line, mut id, mut dna) = (self.line, String::new(), PackedDna::default());
        let join = |packed: Packed| {
            if let Some(fault) = packed.fault {
                return Err(fault.explain(line, &id, dna.len()));
            }
            line += packed.lines;
            dna.append(&packed.dna, 0..packed.continued);
            for (new_id, part) in packed.records {
                if !id.is_empty() {
                    visit(&id, &mut dna)?;
                }
                packed.names[new_id].clone_into(&mut id);
                ids.note(&id);
                dna.clear();
                dna.append(&packed.dna, part);
            }
            Ok(())
        };
        self.run(WAITING, || Some(()), |parsed, ()| Ok(Packed::of(parsed)), join)?;
        if id.is_empty() { Ok(()) } else { visit(&id, &mut dna) }
    }
}
