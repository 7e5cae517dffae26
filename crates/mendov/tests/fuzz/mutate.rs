//! Random damage, both to bytes and to the words and lines that they form.

use std::ops::Range;

use rand::Rng;
use rand::seq::IndexedRandom;

const MOST_BYTES: usize = 1 << 15;

const NUMBERS: &str = "0 1 2 -1 -0 0.5 1e-320 1e308 -1e308 1e999 nan inf -inf 1/0 0/0 1,5 100% 255 256 65535 65536 \
    9999999 99999999 2147483648 4294967295 4294967296 9223372036854775807 18446744073709551615 18446744073709551616";
const MARKS: [&str; 40] = [
    "", "\n", "\r", "\r\n", "\t", " ", ",", ";", "\"", "\"\"", "#", ">", "@", "+", ".", "-", "*", ":", "/",
    "|", "=", "^", "_", "[", "]", "(", ")", "{", "}", "//", "\0", "é", "İ", "−", "\u{a0}", "\u{feff}", "🧬",
    "NA", "N", "Total",
];
const WORDS: [u32; 9] = [0, 1, 15, 0x80, 0xffff, 0xff_ffff, 0x7fff_ffff, 0x8000_0000, 0xffff_ffff];

/// A few bytes, a word or a line.
fn stretch(bytes: &[u8], rng: &mut impl Rng) -> Range<usize> {
    let at = rng.random_range(0..=bytes.len());
    let ends: &[u8] = match rng.random_range(0..3) {
        0 => return at..bytes.len().min(at + rng.random_range(0..9)),
        1 => b" \t\r\n,;=:<>\"",
        _ => b"\n",
    };
    let start = bytes[..at].iter().rposition(|byte| ends.contains(byte)).map_or(0, |end| end + 1);
    let length = bytes[at..].iter().position(|byte| ends.contains(byte));
    start..length.map_or(bytes.len(), |length| at + length + usize::from(ends.len() == 1))
}

/// `parent` with one to four changes, some of them taken from `other`.
pub fn mutant(parent: &[u8], other: &[u8], rng: &mut impl Rng) -> Vec<u8> {
    let (mut bytes, numbers): (_, Vec<_>) = (parent.to_vec(), NUMBERS.split(' ').collect());
    for _ in 0..*[1, 1, 2, 4].choose(rng).unwrap() {
        let old = stretch(&bytes, rng);
        let overwritten = |count: usize| old.start..bytes.len().min(old.start + count);
        let (mark, number) = (MARKS.choose(rng).unwrap().as_bytes(), numbers.choose(rng).unwrap().as_bytes());
        let (place, new) = match rng.random_range(0..12) {
            0 => (overwritten(1), vec![rng.random()]),
            1 => (overwritten(4), WORDS.choose(rng).unwrap().to_le_bytes().into()),
            2 => (overwritten(1), mark.into()),
            3 => (overwritten(0), mark.into()),
            4 => (old, mark.into()),
            5 | 6 => (old, number.into()),
            7 => (old, other[stretch(other, rng)].into()),
            8 => (overwritten(0), other[stretch(other, rng)].into()),
            9 => (old.clone(), bytes[old].repeat(*[0, 0, 2, 3, 70].choose(rng).unwrap())),
            10 if rng.random() => (old.start..bytes.len(), Vec::new()),
            10 => (0..old.start, Vec::new()),
            _ => {
                let every = bytes.get(old.start);
                let swap = |byte| if Some(byte) == every { mark } else { std::slice::from_ref(byte) };
                (0..bytes.len(), bytes.iter().flat_map(swap).copied().collect())
            }
        };
        bytes.splice(place, new);
        bytes.truncate(MOST_BYTES);
    }
    bytes
}
