//! Text for outputs with a row a base, where `write!` would take most of the run.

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

/// Rows of text under construction. Short fields are written as whole words and cut to length.
///
/// ```
/// let mut rows = mendov_io::Rows::default();
/// rows.integer(1_234_567_890);
/// rows.byte(b' ');
/// rows.decimal(-2500, 4);
/// assert_eq!(rows.as_bytes(), b"1234567890 -0.25");
/// ```
#[derive(Clone, Debug, Default)]
pub struct Rows(Vec<u8>);

impl Rows {
    /// The most decimal places that [`Rows::decimal`] takes.
    pub const MOST_PLACES: u32 = 15;

    /// Room for `bytes` of text.
    pub fn with_capacity(bytes: usize) -> Self {
        Self(Vec::with_capacity(bytes))
    }

    /// The text so far.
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

    /// Appends one byte.
    #[inline(always)]
    pub fn byte(&mut self, byte: u8) {
        self.0.push(byte);
    }

    /// Appends bytes.
    #[inline(always)]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    /// Appends a text that many rows share.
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
        let length = self.0.len();
        self.0.extend_from_slice(&bytes);
        self.0.truncate(length + count);
    }

    #[inline(always)]
    fn digits(&mut self, digits: u64, count: u32) {
        self.first((digits | ASCII_ZEROS).to_le_bytes(), count as usize);
    }

    /// Appends an integer.
    #[inline(always)]
    pub fn integer(&mut self, value: u64) {
        if value < EIGHT {
            let digits = eight_digits(value);
            let zeros = (digits.trailing_zeros() / 8).min(7);
            self.digits(digits >> (8 * zeros), 8 - zeros);
        } else {
            self.long_integer(value);
        }
    }

    fn long_integer(&mut self, value: u64) {
        self.integer(value / EIGHT);
        self.digits(eight_digits(value % EIGHT), 8);
    }

    /// Appends a probability to six significant digits.
    #[inline(always)]
    pub fn probability(&mut self, p: f64) {
        const SCALES: [f64; 4] = [1e6, 1e7, 1e8, 1e9];
        if p >= 1e-4 || p == 0.0 {
            let zeros = usize::from(p < 0.1) + usize::from(p < 0.01) + usize::from(p < 0.001);
            return self.decimal((p * SCALES[zeros] + 0.5) as i64, 6 + zeros as u32);
        }
        let exponent = -p.log10().floor() as i32;
        self.decimal(
            (p * 10f64.powi(exponent / 2) * 10f64.powi(exponent - exponent / 2 + 5) + 0.5) as i64,
            5,
        );
        self.bytes(b"e-");
        self.integer(exponent as u64);
    }

    /// Appends `scaled / 10^places` without trailing zeros.
    #[inline(always)]
    pub fn decimal(&mut self, scaled: i64, places: u32) {
        const POWERS: [u64; 17] = {
            let mut powers = [1; 17];
            let mut i = 1;
            while i < 17 {
                powers[i] = 10 * powers[i - 1];
                i += 1;
            }
            powers
        };
        if scaled < 0 {
            self.byte(b'-');
        }
        let (unit, mut fraction) = (POWERS[places as usize], scaled.unsigned_abs());
        if fraction < unit {
            self.byte(b'0');
        } else {
            self.integer(fraction / unit);
            fraction %= unit;
        }
        if fraction == 0 {
            return;
        }
        self.byte(b'.');
        let digits = if places <= 8 {
            eight_digits(fraction * POWERS[8 - places as usize])
        } else {
            let sixteen = fraction * POWERS[16 - places as usize];
            let (high, low) = (eight_digits(sixteen / EIGHT), eight_digits(sixteen % EIGHT));
            if low != 0 {
                self.digits(high, 8);
            }
            if low != 0 { low } else { high }
        };
        self.digits(digits, 8 - digits.leading_zeros() / 8);
    }
}

/// A text prepared for [`Rows::field`].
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
            3.141_592_9e-17,
            1e-300,
        ] {
            let mut rows = Rows::default();
            rows.probability(p);
            assert_eq!(str::from_utf8(rows.as_bytes()).unwrap().parse::<f64>(), format!("{p:.5e}").parse());
        }
    }

    #[test]
    fn decimals_match_the_standard_library() {
        for scaled in
            [0_i64, 1, 7, 10, 99_999_999, 100_000_000, 120_000_000_000, 123_456_789_012_345, -5, -1_000]
        {
            for places in 0..=Rows::MOST_PLACES {
                let mut rows = Rows::default();
                rows.decimal(scaled, places);
                let expected = format!("{scaled}e-{places}").parse::<f64>().unwrap().to_string();
                assert_eq!(str::from_utf8(rows.as_bytes()).unwrap(), expected);
            }
        }
    }
}
