//! Numbers as people and their programs write them.

use std::fmt;

/// Reads `0.25`, `0,25`, `1/4` or `25%`. A comma that could mark thousands, as in `1,234`, is refused.
/// `1,000` is one, as a probability would be, so read counts with [`parse_count`].
#[inline]
pub fn parse_number(text: &str) -> Option<f64> {
    text.parse().ok().or_else(|| {
        let plain = |text: &str| {
            let value: f64 = text.trim().replacen(',', ".", 1).replacen('−', "-", 1).parse().ok()?;
            let could_be_thousands = text
                .split_once(',')
                .is_some_and(|(whole, rest)| rest.len() == 3 && whole.len() <= 3 && value.abs() > 1.0);
            (!could_be_thousands).then_some(value)
        };
        match (text.split_once('/'), text.strip_suffix('%')) {
            (Some((above, below)), _) => Some(plain(above)? / plain(below)?),
            (_, Some(percent)) => Some(plain(percent)? / 100.0),
            _ => plain(text),
        }
    })
}

/// Reads a whole number: `1200`, `1200.0`, `1,200`, `1 200`, `1.200E+03` or R's `1e+05`.
///
/// A power that may be the rounding of a longer number is refused.
///
/// ```
/// use mendov_io::parse_count;
///
/// assert_eq!(["1,200", "1200.0", "1.200E+03", "12e2"].map(parse_count), [Some(1200); 4]);
/// assert_eq!(["1.2E+03", "1.23457e+08", "1.200", "1,2", "-1"].map(parse_count), [None; 5]);
/// ```
#[inline]
pub fn parse_count(text: &str) -> Option<u64> {
    text.parse().ok().or_else(|| {
        if let Some((digits, _)) = text.split_once(['e', 'E']) {
            let value =
                text.parse().ok().filter(|x: &f64| x.fract() == 0.0 && (0.0..1e15).contains(x))? as u64;
            let places = value.max(1).ilog10() as usize + 1;
            // R picks the power only where it is exact and no longer. Spreadsheets round, and write E.
            let is_exact = text.contains('e') && text.len() <= places;
            return (is_exact || digits.matches(char::is_numeric).count() >= places).then_some(value);
        }
        let text =
            [".0", ".00", ",0", ",00"].iter().find_map(|zeros| text.strip_suffix(zeros)).unwrap_or(text);
        let groups: Vec<_> = text.split([',', ' ', '\u{a0}', '\u{202f}', '\'']).collect();
        let is_grouped = groups[1..].iter().all(|group| group.len() == 3)
            && (groups.len() == 1 || (1..=3).contains(&groups[0].len()) && !text.starts_with('0'));
        groups.concat().parse().ok().filter(|_| is_grouped)
    })
}

/// Shows a number with the fewest digits that read back to the same bits.
///
/// ```
/// use mendov_io::Number;
///
/// let shown = [0.25, 3.0, 1.5e-46, f64::NEG_INFINITY].map(|x| Number(x).to_string());
/// assert_eq!(shown, ["0.25", "3", "1.5e-46", "-inf"]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Number(pub f64);

impl Number {
    #[inline]
    pub(crate) fn digits(self, buffer: &mut zmij::Buffer) -> &str {
        match self.0 {
            x if x.is_nan() => "nan",
            0.0 => "0",
            x => {
                let text = buffer.format(x);
                text.strip_suffix(".0").unwrap_or(text)
            }
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.digits(&mut zmij::Buffer::new()))
    }
}

/// Shows `e` to a power with 13 significant digits, even far below the range of `f64`.
///
/// ```
/// use mendov_io::Power;
///
/// assert_eq!(Power(0.125_f64.ln()).to_string(), "0.125");
/// assert!(Power(-2000.0).to_string().starts_with("2.57653587296"));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Power(pub f64);

impl fmt::Display for Power {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rounded = |value: f64| Number(format!("{value:.12e}").parse().unwrap_or(value));
        if self.0.abs() < 700.0 || !self.0.is_finite() {
            return rounded(self.0.exp()).fmt(f);
        }
        // ln 10 in two parts, so that taking out the exponent loses nothing.
        const LN_10_REST: f64 = -2.170_756_223_382_249_4e-16;
        let exponent = (self.0 / std::f64::consts::LN_10).floor();
        let rest = exponent.mul_add(-std::f64::consts::LN_10, self.0) - exponent * LN_10_REST;
        write!(f, "{}e{exponent}", rounded(rest.exp()))
    }
}
