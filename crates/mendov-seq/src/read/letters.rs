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
    /// over LF and CRLF.
    pub fn encode(&self, text: &[u8], across_lines: bool, codes: &mut Vec<u8>) -> Run {
        let mut run = Run { bytes: 0, line_feeds: 0 };
        if self.alphabetic {
            run = dispatch!(self.isa, simd => self.encode_vectors(simd, text, across_lines, codes));
        }
        let rest = &text[run.bytes..];
        let count = rest.iter().take_while(|&&byte| self.table[byte as usize] != NO_CODE).count();
        if count > 0 {
            codes.extend(rest[..count].iter().map(|&byte| self.table[byte as usize]));
        }
        run.bytes += count;
        run
    }

    #[inline(always)]
    fn encode_vectors<S: Simd>(&self, simd: S, text: &[u8], across_lines: bool, codes: &mut Vec<u8>) -> Run {
        let low = u8x64::block_splat(u8x16::from_slice(simd, &self.by_letter[0]));
        let high = u8x64::block_splat(u8x16::from_slice(simd, &self.by_letter[1]));
        let (mut at, mut line_feeds, mut length) = (0, 0, codes.len());
        // Lines mostly end where the one before did. A branch on that lets the processor start on the
        // next line before it has seen this one.
        let (mut count, mut stop) = (0, 1_u64);
        while let Some(window) = text[at..].first_chunk::<66>() {
            let bytes = u8x64::from_slice(simd, &window[..64]);
            let index = bytes & 15;
            let code = (bytes & 16)
                .simd_eq(0)
                .select(low.swizzle_dyn_within_blocks(index), high.swizzle_dyn_within_blocks(index));
            let others = ((bytes & 0xc0).simd_ne(0x40) | code.simd_eq(NO_CODE)).to_bitmask();
            codes.truncate(length);
            codes.extend_from_slice(code.as_slice());
            if others == 0 {
                (at, length) = (at + 64, length + 64);
                continue;
            }
            if others & (stop | (stop - 1)) != stop {
                // The hint keeps this a branch, and not a conditional move.
                count = std::hint::black_box(others.trailing_zeros() as usize) % 64;
                stop = 1 << count;
            }
            (at, length) = (at + count, length + count);
            match window[count..count + 2] {
                [b'\n', _] if across_lines => at += 1,
                [b'\r', b'\n'] if across_lines => at += 2,
                _ => break,
            }
            line_feeds += 1;
        }
        codes.truncate(length);
        Run { bytes: at, line_feeds }
    }
}
