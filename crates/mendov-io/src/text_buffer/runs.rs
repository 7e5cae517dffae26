//! Lines of BED or bedGraph in which each run starts where the one before ended.
//!
//! Neighbouring positions differ only in their last four digits, so most of a line is a copy. Last cells
//! are made beforehand: where a line ends must not wait for the digits of its value.

use std::ops::Range;

use mendov_runtime::{Isa, dispatch};

use super::{ASCII_ZEROS, Appender, EIGHT, FOUR_DIGITS, Field, Integer};

/// The room that one line is written in.
const WINDOW: usize = 160;

/// A tab, a short last cell and a line feed. The last byte is their length.
#[derive(Clone, Copy, Debug, Default)]
pub struct LastCell([[u8; 8]; 2]);

impl LastCell {
    /// The most places that [`LastCell::probability`] takes.
    pub const MOST_PLACES: u32 = 7;

    /// None if the text is too long.
    pub fn text(text: &str) -> Option<Self> {
        let (line, mut cell) = (format!("\t{text}\n"), Self::default());
        cell.0.as_flattened_mut()[..15].get_mut(..line.len())?.copy_from_slice(line.as_bytes());
        cell.0[1][7] = line.len() as u8;
        Some(cell)
    }

    /// What [`Appender::decimal`] writes for a value from 0 to 1, given in units of 10⁻⁸. It needs no
    /// table and no branch, so a loop over it vectorises.
    #[inline(always)]
    pub fn probability(value: u32) -> Self {
        let is_one = value >= EIGHT as u32;
        let fraction = if is_one { 0 } else { value };
        // Each step splits every field of the word in two, by a product that divides by 100 or 10.
        let fours = u64::from(fraction / 10_000) | u64::from(fraction % 10_000) << 32;
        let hundreds = (fours * 10_486) >> 20 & 0x7f_0000_007f;
        let pairs = hundreds | (fours - 100 * hundreds) << 16;
        let tens = (pairs * 103) >> 10 & 0x000f_000f_000f_000f;
        let digits = tens | (pairs - 10 * tens) << 8;
        let count = 8 - u64::from(digits.leading_zeros()) / 8;
        // The first zero that is left out becomes the line feed.
        let text = (digits | ASCII_ZEROS) ^ u64::from(b'0' ^ b'\n') << (8 * count % 64);
        let whole = u64::from(u32::from_le_bytes(*b"\t0\n\0")) + (u64::from(is_one) << 8);
        let start = u64::from(u32::from_le_bytes(*b"\t0.\0")) | text << 24;
        let (start, length) = if fraction == 0 { (whole, 3) } else { (start, count + 4) };
        Self([start.to_le_bytes(), (text >> 40 | length << 56).to_le_bytes()])
    }

    #[inline(always)]
    fn bytes(&self) -> &[u8] {
        self.0.as_flattened()
    }

    #[inline(always)]
    fn length(&self) -> usize {
        usize::from(self.0[1][7] % 16)
    }
}

/// What lines share whose positions differ only in their last digits, up to four.
struct Pattern {
    /// The id, a tab and the first digits.
    head: [u8; 64],
    head_length: usize,
    /// A tab and the first digits.
    middle: [u8; 16],
    middle_length: usize,
    last_digits: usize,
}

impl Pattern {
    const LONGEST_ID: usize = 48;

    /// The positions that share a pattern with this one.
    #[inline(always)]
    fn positions(position: u64) -> Range<u64> {
        match position {
            ..10 => 0..10,
            10..100 => 10..100,
            100..1000 => 100..1000,
            1000..10_000 => 1000..10_000,
            _ => position / 10_000 * 10_000..(position / 10_000 + 1) * 10_000,
        }
    }

    fn new(id: &[u8], position: u64) -> Self {
        let (first_digits, last_digits) = match position / 10_000 {
            0 => (Integer { text: 0, length: 0 }, Integer::new(position).length),
            first => (Integer::new(first), 4),
        };
        let (middle, middle_length) =
            ((first_digits.text << 8 | u128::from(b'\t')).to_le_bytes(), first_digits.length + 1);
        let mut head = [0; 64];
        head[..id.len()].copy_from_slice(id);
        head[id.len()..][..16].copy_from_slice(&middle);
        Self { head, head_length: id.len() + middle_length, middle, middle_length, last_digits }
    }

    /// Returns the bytes written. The head must fit `HEAD` bytes.
    #[inline(always)]
    fn write<const HEAD: usize>(
        &self,
        room: &mut [u8],
        start: u64,
        ends: &[u64],
        cells: &[LastCell],
    ) -> usize {
        // The remainders change nothing, but show the compiler that a line fits its window.
        let start_at = self.head_length % 64;
        let middle_at = start_at + self.last_digits % 8;
        let end_at = middle_at + self.middle_length % 16;
        let cell_at = end_at + self.last_digits % 8;
        let (base, left_out) = (start - start % 10_000, 32 - 8 * self.last_digits);
        let digits =
            |position: u64| (FOUR_DIGITS[(position - base) as usize] | ASCII_ZEROS as u32) >> left_out;
        let (head, middle, size, mut room, mut start) =
            (self.head, self.middle, room.len(), room, digits(start));
        for (&end, cell) in ends.iter().zip(cells) {
            let (line, end) = (&mut room[..WINDOW], digits(end));
            line[..HEAD].copy_from_slice(&head[..HEAD]);
            line[start_at..start_at + 4].copy_from_slice(&start.to_le_bytes());
            line[middle_at..middle_at + 16].copy_from_slice(&middle);
            line[end_at..end_at + 4].copy_from_slice(&end.to_le_bytes());
            line[cell_at..cell_at + 16].copy_from_slice(cell.bytes());
            (room, start) = (&mut room[cell_at + cell.length()..], end);
        }
        size - room.len()
    }
}

impl Appender<'_> {
    /// The room that [`Appender::runs`] needs beyond its lines.
    pub const AFTER_RUNS: usize = WINDOW;

    /// The start of a line: an id and two positions, with tabs between them.
    #[inline(always)]
    pub fn interval(&mut self, id: &Field<'_>, start: u64, end: u64) {
        self.field(id);
        for position in [start, end] {
            self.byte(b'\t');
            self.integer(Integer::new(position));
        }
    }

    /// A line for each run from `start` on. Their ends must rise.
    pub fn runs(&mut self, id: &Field<'_>, mut start: u64, mut ends: &[u64], mut cells: &[LastCell]) {
        /// Fewer lines do not repay making a pattern.
        const FEWEST: usize = 4;
        while let Some(&end) = ends.first() {
            let alike = Pattern::positions(start);
            let mut count = 1;
            if id.text.len() <= Pattern::LONGEST_ID
                && ends.get(FEWEST - 1).is_some_and(|end| alike.contains(end))
            {
                count = ends.partition_point(|end| alike.contains(end));
                let (pattern, room) = (Pattern::new(id.text, start), &mut self.room[self.at..]);
                let ends = &ends[..count];
                self.at += if pattern.head_length <= 16 {
                    dispatch!(Isa::current(), simd => pattern.write::<16>(room, start, ends, cells))
                } else {
                    dispatch!(Isa::current(), simd => pattern.write::<64>(room, start, ends, cells))
                };
            } else {
                self.interval(id, start, end);
                self.bytes(cells[0].bytes());
                self.at -= 16 - cells[0].length();
            }
            (start, ends, cells) = (ends[count - 1], &ends[count..], &cells[count..]);
        }
    }
}
