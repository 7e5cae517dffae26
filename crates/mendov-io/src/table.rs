//! Numbers in tables.

use std::fmt;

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
