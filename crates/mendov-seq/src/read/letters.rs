//! The inner loop of every text format: bytes to codes, 64 at a time.

use mendov_runtime::fearless_simd::{prelude::*, u8x16, u8x64};
use mendov_runtime::{Isa, dispatch};

use crate::alphabet::NO_CODE;

/// Encodes alphabets whose symbols are single bytes.
#[derive(Clone)]
pub(super) struct Letters {
    table: [u8; 256],
    /// Codes by a letter's low five bits, where both cases have the same code.
    by_letter: [[u8; 16]; 2],
    /// Whether the symbols are letters, so that the vector loop is worth trying.
    alphabetic: bool,
    isa: Isa,
}

/// How far [`Letters::encode`] came.
pub(super) struct Run {
    pub bytes: usize,
    pub line_feeds: u64,
}

impl Letters {
    pub fn new(table: &[u8; 256]) -> Self {
        let code =
            |low: usize| if table[0x40 + low] == table[0x60 + low] { table[0x40 + low] } else { NO_CODE };
        let by_letter: [[u8; 16]; 2] =
            std::array::from_fn(|half| std::array::from_fn(|low| code(16 * half + low)));
        let covered = |byte: usize| byte & 0xc0 == 0x40 && code(byte & 31) != NO_CODE;
        let alphabetic =
            (0..256).all(|byte| table[byte] == NO_CODE || covered(byte) || byte == b'*' as usize);
        Self { table: *table, by_letter, alphabetic, isa: Isa::current() }
    }

    /// Appends the codes of the symbols that `text` starts with. With `across_lines` it passes
    /// over the LF or CRLF that follows a symbol.
    pub fn encode(&self, text: &[u8], across_lines: bool, codes: &mut Vec<u8>) -> Run {
        let mut run = Run { bytes: 0, line_feeds: 0 };
        if self.alphabetic {
            run = dispatch!(self.isa, simd => self.encode_vectors(simd, text, across_lines, codes));
        }
        let rest = &text[run.bytes..];
        let count = rest.iter().take_while(|&&byte| self.table[byte as usize] != NO_CODE).count();
        codes.extend(rest[..count].iter().map(|&byte| self.table[byte as usize]));
        run.bytes += count;
        run
    }

    #[inline(always)]
    fn encode_vectors<S: Simd>(&self, simd: S, text: &[u8], across_lines: bool, codes: &mut Vec<u8>) -> Run {
        let low = u8x64::block_splat(u8x16::from_slice(simd, &self.by_letter[0]));
        let high = u8x64::block_splat(u8x16::from_slice(simd, &self.by_letter[1]));
        let (mut at, mut line_feeds) = (0, 0);
        while let Some(window) = text[at..].first_chunk::<66>() {
            let bytes = u8x64::from_slice(simd, &window[..64]);
            let index = bytes & 15;
            let code = (bytes & 16)
                .simd_eq(0)
                .select(low.swizzle_dyn_within_blocks(index), high.swizzle_dyn_within_blocks(index));
            let other = (bytes & 0xc0).simd_ne(0x40).to_bitmask();
            let count = other.trailing_zeros() as usize;
            // A letter outside the alphabet is rare, so it stays off the chain that finds line ends.
            if (code.simd_eq(NO_CODE).to_bitmask().trailing_zeros() as usize) < count {
                break;
            }
            let length = codes.len();
            codes.extend_from_slice(code.as_slice());
            codes.truncate(length + count);
            at += count;
            if count < 64 {
                match window[count..count + 2] {
                    [b'\n', _] if across_lines && count > 0 => at += 1,
                    [b'\r', b'\n'] if across_lines && count > 0 => at += 2,
                    _ => break,
                }
                line_feeds += 1;
            }
        }
        Run { bytes: at, line_feeds }
    }
}
