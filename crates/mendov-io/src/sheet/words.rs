//! Words that mean the same in any table.

/// Whether a cell is one of these words in any letter case, with `_` for a space.
///
/// ```
/// assert!(mendov_io::is_among("Patient ID", "id patient_id"));
/// ```
pub fn is_among(cell: &str, words: &str) -> bool {
    let same = |(a, b): (u8, u8)| a.eq_ignore_ascii_case(&b) || (a, b) == (b' ', b'_');
    words.split(' ').any(|word| word.len() == cell.len() && cell.bytes().zip(word.bytes()).all(same))
}

/// Whether a cell is what programs write for no value. None of these is a likely name.
pub fn is_not_available(cell: &str) -> bool {
    matches!(cell, "" | "NA" | "N/A" | "n/a" | "<NA>" | "#N/A" | "NaN" | "nan" | "NULL")
}

/// Whether a cell says that there is no value, as programs or people put it.
pub fn is_missing(cell: &str) -> bool {
    is_not_available(cell) || is_among(cell, "na n/a nan null none missing unknown ? . - --")
}

/// Whether a cell heads a row or column of totals.
pub fn is_total(cell: &str) -> bool {
    is_among(cell.trim_end_matches([':', ' ']), "total totals grand_total")
}

/// Whether a cell may head a row or column that sums up the others. `ALL` is also a disease.
pub fn is_summary(cell: &str) -> bool {
    is_total(cell) || is_among(cell.trim_end_matches([':', ' ']), "sum all mean average")
}

/// Whether a cell below a heading is a unit, such as `bp` or `(people)`.
pub fn is_unit(cell: &str) -> bool {
    let is_bracketed = cell.starts_with(['(', '[']) && cell.ends_with([')', ']']);
    is_among(cell, "bp nt kb % mm cm km mg kg ms sec")
        || (is_bracketed && !cell.contains(|c: char| c.is_ascii_digit()))
}

/// A name or code without the `.0` that a column of floats gives to whole numbers.
///
/// ```
/// assert_eq!(["12.0", "-9.0", "9.3", "a.0"].map(mendov_io::as_code), ["12", "-9", "9.3", "a.0"]);
/// ```
pub fn as_code(cell: &str) -> &str {
    cell.strip_suffix(".0").filter(|whole| whole.parse::<i64>().is_ok()).unwrap_or(cell)
}
