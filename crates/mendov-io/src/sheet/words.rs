//! Words that mean the same in any table.

fn is_among(cell: &str, words: &str) -> bool {
    words.split(',').any(|word| word.eq_ignore_ascii_case(cell))
}

/// Whether a cell is what programs write for no value. None of these is a likely name.
pub fn is_not_available(cell: &str) -> bool {
    matches!(cell, "" | "NA" | "N/A" | "n/a" | "<NA>" | "#N/A" | "NaN" | "nan" | "NULL")
}

/// Whether a cell says that there is no value, as programs or people put it.
pub fn is_missing(cell: &str) -> bool {
    is_not_available(cell) || is_among(cell, "na,n/a,nan,null,none,missing,unknown,?,.,-,--")
}

/// Whether a cell heads a row or column that sums up the others.
pub fn is_summary(cell: &str) -> bool {
    cell.starts_with(char::is_alphabetic)
        && is_among(cell.trim_end_matches([':', ' ']), "total,totals,grand total,sum,all,mean,average")
}

/// Whether a cell below a heading gives its unit or a further heading, as `(bp)` and `Allele 1` do.
pub fn is_unit(cell: &str) -> bool {
    const UNITS: &str =
        "bp,nt,kb,size,length,repeats,allele,count,people,%,mm,cm,km,mg,kg,ms,sec,min,days,years";
    let word = cell.trim_end_matches(['1', '2', ' ', '_']);
    let is_bracketed = cell.starts_with(['(', '[']) && cell.ends_with([')', ']']);
    is_among(word, UNITS) || cell == "n" || (is_bracketed && !cell.contains(|c: char| c.is_ascii_digit()))
}

/// A name or code without the `.0` that a column of floats gives to whole numbers.
///
/// ```
/// assert_eq!(["12.0", "-9.0", "9.3", "a.0"].map(mendov_io::as_code), ["12", "-9", "9.3", "a.0"]);
/// ```
pub fn as_code(cell: &str) -> &str {
    cell.strip_suffix(".0").filter(|whole| whole.parse::<i64>().is_ok()).unwrap_or(cell)
}
