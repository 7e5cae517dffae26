//! From regions that nest and overlap to one label at each base.

use std::ops::Range;

use super::{File, Region};

/// Bases that take their label from one region.
#[derive(Clone, Debug)]
pub(super) struct Piece {
    pub range: Range<usize>,
    /// The region's index in its record.
    pub region: usize,
    /// Whether a region of the same label covers them on another strand.
    pub has_both_strands: bool,
}

/// Regions that overlap, of which neither gives way. The second starts within the first.
pub(super) struct Clash {
    pub first: Region,
    pub second: Region,
}

/// Cuts regions, which are in the order of their starts, into pieces. The earliest file wins each base.
pub(super) fn settle(regions: &[Region], files: &[File]) -> Result<Vec<Piece>, Box<Clash>> {
    let mut pieces: Vec<Piece> = Vec::with_capacity(regions.len());
    let mut waiting = regions.iter().enumerate().peekable();
    // The regions that cover `position`. Of those alike, only the one that reaches furthest is kept, so
    // any number of isoforms costs no more than one.
    let mut open: Vec<(usize, &Region)> = Vec::new();
    let mut position = 0;
    loop {
        open.retain(|(_, region)| region.range.end > position);
        while let Some((index, region)) = waiting.next_if(|(_, region)| region.range.start == position) {
            if let Some(&(_, first)) = open.iter().find(|(_, other)| do_clash(other, region, files)) {
                return Err(Box::new(Clash { first: first.clone(), second: region.clone() }));
            }
            match open.iter_mut().find(|(_, other)| are_alike(other, region)) {
                Some(alike) if alike.1.range.end < region.range.end => *alike = (index, region),
                Some(_) => {}
                None => open.push((index, region)),
            }
        }
        let next_start = waiting.peek().map(|(_, region)| region.range.start);
        let Some(end) = open.iter().map(|(_, region)| region.range.end).chain(next_start).min() else {
            return Ok(pieces);
        };
        if let Some(&(index, winner)) = open.iter().min_by_key(|(_, region)| region.place.file) {
            let has_both_strands =
                open.iter().any(|(_, other)| other.label == winner.label && other.strand != winner.strand);
            pieces.push(Piece { range: position..end, region: index, has_both_strands });
        }
        position = end;
    }
}

fn are_alike(a: &Region, b: &Region) -> bool {
    a.place.file == b.place.file && a.label == b.label && a.strand == b.strand
}

fn do_clash(a: &Region, b: &Region, files: &[File]) -> bool {
    let one_gives_way = a.place.file != b.place.file && files[a.place.file.max(b.place.file)].is_picked;
    a.label != b.label && !one_gives_way
}
