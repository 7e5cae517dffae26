//! Lines cut at tabs and spaces. This is several times faster than the reader of tables.

use mendov_io::{Input, Result};

const MOST_LINE_BYTES: usize = 1 << 20;

/// More than any format has. Further words of a line are dropped.
pub(super) const MOST_WORDS: usize = 32;

/// Calls `visit` with the words of each line; an error it returns is given the line.
pub(super) fn read(mut input: Input, mut visit: impl FnMut(&[&[u8]]) -> Result<()>) -> Result<()> {
    let (mut number, mut line) = (0, Vec::new());
    let mut visit = |words: &[&[u8]]| {
        number += 1;
        visit(words).map_err(|error| error.at_line(number))
    };
    loop {
        // Whole lines are read where they lie. The one that straddles two blocks is copied.
        let block = input.peek()?;
        let length = memchr::memrchr(b'\n', block).map_or(0, |last| last + 1);
        split(&block[..length], &mut visit)?;
        input.consume(length);
        if !input.read_line(&mut line, MOST_LINE_BYTES)? {
            return Ok(());
        }
        line.push(b'\n');
        split(&line, &mut visit)?;
    }
}

/// Calls `visit` with the words of each line that has its line feed.
pub(super) fn split(text: &[u8], visit: &mut impl FnMut(&[&[u8]]) -> Result<()>) -> Result<()> {
    let (mut words, mut count, mut start) = ([&text[..0]; MOST_WORDS], 0, 0);
    let (whole, rest) = text.as_chunks::<64>();
    let mut last = [b'.'; 64];
    last[..rest.len()].copy_from_slice(rest);
    for (index, chunk) in whole.iter().chain([&last]).enumerate() {
        let mut blanks = blanks_of(chunk);
        while blanks != 0 {
            let end = 64 * index + blanks.trailing_zeros() as usize;
            blanks &= blanks - 1;
            if start < end && count < MOST_WORDS {
                words[count] = &text[start..end];
                count += 1;
            }
            start = end + 1;
            if text[end] == b'\n' {
                visit(&words[..count])?;
                count = 0;
            }
        }
    }
    Ok(())
}

/// A bit for each byte that is a space or comes before it in ASCII.
#[inline]
fn blanks_of(chunk: &[u8; 64]) -> u64 {
    /// Multiplying by this moves the low bit of each byte into the top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let flags: [u8; 64] = std::array::from_fn(|index| u8::from(chunk[index] <= b' '));
    let eights = flags.as_chunks::<8>().0;
    let bits = |index: usize| (u64::from_le_bytes(eights[index]).wrapping_mul(GATHER) >> 56) as u8;
    u64::from_le_bytes(std::array::from_fn(bits))
}
