//! Text for outputs with a row a base, where `write!` would take most of the run.

mod runs;

pub use runs::LastCell;

/// The four digits of each number below 10,000, first digit in the lowest byte.
static FOUR_DIGITS: [u32; 10_000] = {
    let mut table = [0; 10_000];
    let mut n = 0;
    while n < 10_000 {
        table[n as usize] = (n / 1000) | (n / 100 % 10) << 8 | (n / 10 % 10) << 16 | (n % 10) << 24;
        n += 1;
    }
    table
};

const EIGHT: u64 = 100_000_000;
const ASCII_ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

#[inline(always)]
fn eight_digits(value: u64) -> u64 {
    let value = value as u32;
    u64::from(FOUR_DIGITS[(value / 10_000) as usize])
        | u64::from(FOUR_DIGITS[(value % 10_000) as usize]) << 32
}

const POWERS: [u64; 17] = {
    let mut powers = [1; 17];
    let mut i = 1;
    while i < 17 {
        powers[i] = 10 * powers[i - 1];
        i += 1;
    }
    powers
};

/// Rows of text under construction.
///
/// ```
/// use mendov_io::{Integer, Appender, TextBuffer};
///
/// let mut rows = TextBuffer::default();
/// rows.append(2 * Appender::WIDEST_NUMBER, |out| {
///     out.integer(Integer::new(1_234_567_890));
///     out.byte(b' ');
///     out.decimal(-2500, 4);
/// });
/// assert_eq!(rows.as_bytes(), b"1234567890 -0.25");
/// ```
#[derive(Clone, Debug, Default)]
pub struct TextBuffer(Vec<u8>);

impl AsRef<[u8]> for TextBuffer {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl TextBuffer {
    /// The most decimal places that [`Appender::decimal`] takes.
    pub const MOST_PLACES: u32 = 15;

    /// The text so far.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Empties the text.
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Lets `write!` and `writeln!` append, which cannot fail.
    pub fn write_fmt(&mut self, text: std::fmt::Arguments<'_>) {
        std::io::Write::write_fmt(&mut self.0, text).expect("memory takes every write");
    }

    /// Appends any text.
    #[inline]
    pub fn text(&mut self, text: &str) {
        self.0.extend_from_slice(text.as_bytes());
    }

    /// Appends one byte.
    #[inline]
    pub fn byte(&mut self, byte: u8) {
        self.0.push(byte);
    }

    /// Appends a count below [`Integer::LIMIT`].
    #[inline]
    pub fn integer(&mut self, count: u64) {
        let (Integer { text, length }, start) = (Integer::new(count), self.0.len());
        self.0.extend_from_slice(&text.to_le_bytes());
        self.0.truncate(start + length);
    }

    /// Appends what `write` puts down, which must be at most `most_bytes`.
    #[inline(always)]
    pub fn append(&mut self, most_bytes: usize, write: impl FnOnce(&mut Appender<'_>)) {
        let start = self.0.len();
        self.0.resize(start + most_bytes + 32, 0);
        let mut out = Appender { room: &mut self.0, at: start };
        write(&mut out);
        let end = out.at;
        self.0.truncate(end);
    }
}

/// Writes into room made beforehand. Short fields go down as whole words, and what follows
/// overwrites the excess.
pub struct Appender<'a> {
    room: &'a mut [u8],
    at: usize,
}

impl Appender<'_> {
    /// The most bytes that any number takes.
    pub const WIDEST_NUMBER: usize = 20;

    /// One byte.
    #[inline(always)]
    pub fn byte(&mut self, byte: u8) {
        self.first([byte], 1);
    }

    /// Any bytes.
    #[inline(always)]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.room[self.at..][..bytes.len()].copy_from_slice(bytes);
        self.at += bytes.len();
    }

    /// Any bytes, quicker than [`Appender::bytes`] if they are few: two words that overlap make the copy.
    #[inline(always)]
    pub fn short(&mut self, bytes: &[u8]) {
        #[inline(always)]
        fn ends<const N: usize>(to: &mut [u8], from: &[u8]) {
            let last = from.len() - N;
            to[..N].copy_from_slice(&from[..N]);
            to[last..last + N].copy_from_slice(&from[last..last + N]);
        }
        let to = &mut self.room[self.at..][..bytes.len()];
        match bytes.len() {
            1 => to[0] = bytes[0],
            2..4 => ends::<2>(to, bytes),
            4..8 => ends::<4>(to, bytes),
            8..=16 => ends::<8>(to, bytes),
            _ => to.copy_from_slice(bytes),
        }
        self.at += bytes.len();
    }

    /// A text that many rows share.
    #[inline(always)]
    pub fn field(&mut self, field: &Field<'_>) {
        if field.text.len() <= field.padded.len() {
            self.first(field.padded, field.text.len())
        } else {
            self.bytes(field.text)
        }
    }

    #[inline(always)]
    fn first<const N: usize>(&mut self, bytes: [u8; N], count: usize) {
        self.room[self.at..self.at + N].copy_from_slice(&bytes);
        self.at += count;
    }

    /// An integer.
    #[inline(always)]
    pub fn integer(&mut self, integer: Integer) {
        self.first(integer.text.to_le_bytes(), integer.length);
    }

    /// Any number, to six significant digits or five decimal places.
    #[inline(always)]
    pub fn rounded(&mut self, value: f64) {
        match value.abs() {
            size if size.is_nan() => self.bytes(b"nan"),
            1e9.. => self.bytes(format!("{value:.5e}").as_bytes()),
            1.0.. => self.decimal((value * 1e5 + 0.5_f64.copysign(value)) as i64, 5),
            size => {
                self.first([b'-'], usize::from(value < 0.0));
                self.probability(size);
            }
        }
    }

    /// A probability, to six significant digits.
    #[inline(always)]
    pub fn probability(&mut self, p: f64) {
        const SCALES: [f64; 4] = [1e6, 1e7, 1e8, 1e9];
        if p >= 1e-4 || p == 0.0 {
            let zeros = usize::from(p < 0.1) + usize::from(p < 0.01) + usize::from(p < 0.001);
            return self.decimal((p * SCALES[zeros] + 0.5) as i64, 6 + zeros as u32);
        }
        // P-values are mostly in reach of the table, and a logarithm would take longer than their row.
        let (exponent, digits) = if p >= 1e-10 {
            let exponent = 5 + (5..10).filter(|&k| p * (POWERS[k] as f64) < 1.0).count();
            (exponent as i32, p * POWERS[exponent + 5] as f64)
        } else {
            let exponent = -p.log10().floor() as i32;
            (exponent, p * 10f64.powi(exponent / 2) * 10f64.powi(exponent - exponent / 2 + 5))
        };
        self.decimal((digits + 0.5) as i64, 5);
        self.first(*b"e-", 2);
        self.integer(Integer::new(exponent as u64));
    }

    /// `scaled / 10^places` without trailing zeros; `scaled` has at most 16 digits.
    #[inline(always)]
    pub fn decimal(&mut self, scaled: i64, places: u32) {
        let (unit, mut fraction) = (POWERS[places as usize], scaled.unsigned_abs());
        if scaled < 0 {
            self.byte(b'-');
        }
        if fraction < unit {
            self.byte(b'0');
        } else {
            self.integer(Integer::new(fraction / unit));
            fraction %= unit;
        }
        if fraction == 0 {
            return;
        }
        self.byte(b'.');
        let mut digits = eight_digits(if places <= 8 {
            fraction * POWERS[8 - places as usize]
        } else {
            fraction / POWERS[places as usize - 8]
        });
        if places > 8
            && let rest @ 1.. = fraction * POWERS[16 - places as usize] % EIGHT
        {
            self.first((digits | ASCII_ZEROS).to_le_bytes(), 8);
            digits = eight_digits(rest);
        }
        self.first((digits | ASCII_ZEROS).to_le_bytes(), 8 - digits.leading_zeros() as usize / 8);
    }
}

/// The digits of a count, ready to be written more than once.
#[derive(Clone, Copy, Debug)]
pub struct Integer {
    text: u128,
    length: usize,
}

impl Integer {
    /// The numbers lie below this.
    pub const LIMIT: i64 = 10_000_000_000_000_000;

    /// Works out the digits.
    #[inline(always)]
    pub fn new(value: u64) -> Self {
        let (front, back) = if value < EIGHT {
            (value, None)
        } else {
            (value / EIGHT, Some(eight_digits(value % EIGHT) | ASCII_ZEROS))
        };
        let digits = eight_digits(front);
        let zeros = (digits.trailing_zeros() / 8).min(7);
        let (text, length) = (u128::from((digits | ASCII_ZEROS) >> (8 * zeros)), 8 - zeros as usize);
        back.map_or(Self { text, length }, |back| Self {
            text: text | u128::from(back) << (8 * length),
            length: length + 8,
        })
    }

    /// The number of digits.
    pub fn width(self) -> usize {
        self.length
    }
}

/// A text prepared for [`Appender::field`].
#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    text: &'a [u8],
    padded: [u8; 32],
}

impl<'a> Field<'a> {
    /// Prepares `text`.
    pub fn new(text: &'a str) -> Self {
        let (text, mut padded) = (text.as_bytes(), [0; 32]);
        let count = text.len().min(padded.len());
        padded[..count].copy_from_slice(&text[..count]);
        Self { text, padded }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn probabilities_keep_six_digits() {
        for p in [
            0.0,
            1.0,
            0.999_999_9,
            0.540_905_4,
            0.099_999_99,
            0.001_234_567,
            1e-4,
            9.999_999e-5,
            1e-5,
            2.345_678_9e-8,
            1e-10,
            3.141_592_9e-17,
            1e-300,
        ] {
            let mut rows = TextBuffer::default();
            rows.append(Appender::WIDEST_NUMBER, |out| out.probability(p));
            assert_eq!(str::from_utf8(rows.as_bytes()).unwrap().parse::<f64>(), format!("{p:.5e}").parse());
        }
    }

    #[test]
    fn decimals_match_the_standard_library() {
        for scaled in
            [0_i64, 1, 7, 10, 99_999_999, 100_000_000, 120_000_000_000, 123_456_789_012_345, -5, -1_000]
        {
            for places in 0..=TextBuffer::MOST_PLACES {
                let mut rows = TextBuffer::default();
                rows.append(Appender::WIDEST_NUMBER, |out| out.decimal(scaled, places));
                let expected = format!("{scaled}e-{places}").parse::<f64>().unwrap().to_string();
                assert_eq!(str::from_utf8(rows.as_bytes()).unwrap(), expected);
            }
        }
    }
}
