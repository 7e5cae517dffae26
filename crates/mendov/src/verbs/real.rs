//! Numbers in rows that may lie below the range of `f64`.

use mendov_io::{Cell, ToCell};
use mendov_prob::Extended;

/// A number that keeps its digits in a table, however small it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Real {
    /// One that `f64` holds.
    Plain(f64),
    /// One that it does not.
    Tiny(Extended),
}

impl From<Extended> for Real {
    fn from(value: Extended) -> Self {
        let is_plain = value.is_zero() || value.to_f64().is_normal();
        if is_plain { Self::Plain(value.to_f64()) } else { Self::Tiny(value) }
    }
}

impl Real {
    /// The nearest `f64`, which may be zero.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Plain(value) => value,
            Self::Tiny(value) => value.to_f64(),
        }
    }
}

impl ToCell for Real {
    fn column() -> mendov_io::Column {
        f64::column()
    }

    fn to_cell(&self) -> Cell<'_> {
        match *self {
            Self::Plain(value) => Cell::Real(value),
            Self::Tiny(value) => Cell::Exp(value.ln()),
        }
    }
}
