//! Arrays of any integer type as the codes of an alphabet.

use std::fmt::Display;

use mendov::seq::{Codes, Symbols};
use mendov_runtime::{Isa, dispatch};
use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::errors::invalid;

/// Converting fewer codes is quicker than handing the interpreter over.
const DETACH_FROM: usize = 1 << 20;

pub type Vector<'py, T = f64> = Bound<'py, PyArray1<T>>;

trait Integer: Element + Copy + Display + Sync {
    /// A negative number becomes a huge one.
    fn widened(self) -> u64;
}

macro_rules! integers {
    ($($type:ty),*) => {
        $(impl Integer for $type {
            #[inline(always)]
            fn widened(self) -> u64 {
                self as u64
            }
        })*

        /// The codes of a contiguous array, all of which must be below `limit`.
        pub fn codes(name: &str, array: &Bound<'_, PyAny>, limit: usize) -> PyResult<Codes> {
            $(if let Ok(array) = array.cast::<PyArray1<$type>>() {
                let (py, array) = (array.py(), array.try_readonly()?);
                let values = array.as_slice()?;
                let convert = || narrow(values, limit).ok_or_else(|| blame(name, values, limit));
                return if values.len() < DETACH_FROM { convert() } else { py.detach(convert) };
            })*
            Err(invalid(format_args!("{name} must hold integers")))
        }
    };
}

integers!(i64, u8, i32, u32, u64, i16, u16, i8);

fn narrow<T: Integer>(values: &[T], limit: usize) -> Option<Codes> {
    if limit > 256 {
        let code = |value: &T| (value.widened() < limit as u64).then_some(value.widened() as u32);
        return values.iter().map(code).collect::<Option<_>>().map(Codes::Wide);
    }
    // Each block is read from memory once, and checked while it is in the cache.
    let mut codes = Vec::with_capacity(values.len());
    dispatch!(Isa::current(), _simd => {
        for block in values.chunks(2048) {
            let bits = block.iter().fold(0, |bits, value| bits | value.widened());
            let mut bytes = [0; 2048];
            bytes.iter_mut().zip(block).for_each(|(byte, value)| *byte = value.widened() as u8);
            let bytes = &bytes[..block.len()];
            if bits > 255 || usize::from(bytes.iter().fold(0, |top, &byte| byte.max(top))) >= limit {
                return None;
            }
            codes.extend_from_slice(bytes);
        }
        Some(())
    })?;
    Some(Codes::Narrow(codes))
}

fn blame<T: Integer>(name: &str, values: &[T], limit: usize) -> PyErr {
    let found = values.iter().enumerate().find(|(_, value)| value.widened() >= limit as u64);
    let found = found.map(|(position, value)| format!("has {value} at position {position}, but "));
    invalid(format_args!(
        "{name} {}may hold only the symbols 0 to {}",
        found.unwrap_or_default(),
        limit.max(1) - 1
    ))
}

/// The lengths of sequences that lie end to end in the `total` rows of the argument `name`.
pub fn lengths(name: &str, given: Option<PyReadonlyArray1<'_, i64>>, total: usize) -> PyResult<Vec<usize>> {
    let Some(given) = given else { return Ok(vec![total]) };
    let given = given.as_slice()?;
    if let Some(length) = given.iter().find(|&&length| length < 0) {
        return Err(invalid(format_args!("lengths holds {length}, and none may be negative")));
    }
    match given.iter().map(|&length| length as u128).sum::<u128>() {
        sum if sum == total as u128 => Ok(given.iter().map(|&length| length as usize).collect()),
        sum => Err(invalid(format_args!("lengths sums to {sum}, but {name} has {total} samples"))),
    }
}

/// The same as an array.
#[pyfunction(name = "lengths")]
pub fn checked_lengths<'py>(
    py: Python<'py>,
    name: &str,
    given: Option<PyReadonlyArray1<'_, i64>>,
    total: usize,
) -> PyResult<Vector<'py, i64>> {
    Ok(PyArray1::from_iter(py, lengths(name, given, total)?.into_iter().map(|length| length as i64)))
}

/// Sequences end to end, checked and converted once.
#[pyclass(frozen, module = "mendov._native")]
pub struct Observations {
    codes: Codes,
    lengths: Vec<usize>,
}

#[pymethods]
impl Observations {
    #[new]
    fn new(
        name: &str,
        array: &Bound<'_, PyAny>,
        limit: usize,
        lengths: Option<PyReadonlyArray1<'_, i64>>,
    ) -> PyResult<Self> {
        let codes = codes(name, array, limit)?;
        Ok(Self { lengths: self::lengths(name, lengths, codes.symbols().len())?, codes })
    }
}

impl Observations {
    pub fn total(&self) -> usize {
        self.codes.symbols().len()
    }

    pub fn sequences(&self) -> Vec<Symbols<'_>> {
        let (all, mut end) = (self.codes.symbols(), 0);
        let next = |&length: &usize| {
            end += length;
            all.slice(end - length..end)
        };
        self.lengths.iter().map(next).collect()
    }
}

/// A result's array. NumPy raises `MemoryError` where Rust would end the process, and asks for
/// huge pages.
pub fn empty<T: Element>(py: Python<'_>, length: usize) -> PyResult<Bound<'_, PyArray1<T>>> {
    if length < 1 << 16 {
        return Ok(PyArray1::zeros(py, length, false));
    }
    Ok(py.import("numpy")?.call_method1("empty", (length, numpy::dtype::<T>(py)))?.cast_into()?)
}

/// Roughly the multiply-adds of a sweep.
pub fn cost(positions: usize, states: usize) -> usize {
    positions.saturating_mul(states * states + 32)
}
