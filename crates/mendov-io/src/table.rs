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

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            x if x.is_nan() => f.write_str("nan"),
            0.0 => f.write_str("0"),
            x if (1e-5..1e16).contains(&x.abs()) => write!(f, "{x}"),
            x => write!(f, "{x:e}"),
        }
    }
}
