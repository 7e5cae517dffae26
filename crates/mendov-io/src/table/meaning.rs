//! What a user declares about a table, since its syntax cannot show it.

/// Which columns mean what. Each is named by its heading, or by its number from 1.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Columns {
    /// The columns that hold the data. Empty leaves that to their headings.
    pub data: Vec<String>,
    /// Rows with the same value here form one sequence, chain or person.
    pub id: Option<String>,
    /// Orders the rows of a sequence.
    pub time: Option<String>,
    /// What stands for no value.
    pub missing: Missing,
}

/// What stands for no value. An empty cell always does.
///
/// ```
/// use mendov_io::table::Missing;
///
/// let declared = Missing::Text("-99".into());
/// assert!(Missing::Usual.matches("NA") && declared.matches("-99") && !declared.matches("NA"));
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Missing {
    /// What R, pandas, spreadsheets and databases write, such as `NA`, `#N/A`, `nan` and `NULL`.
    #[default]
    Usual,
    /// This text alone.
    Text(String),
}

impl Missing {
    /// Whether a cell says that there is no value.
    pub fn matches(&self, cell: &str) -> bool {
        const USUAL: [&str; 10] = ["NA", "na", "N/A", "n/a", "<NA>", "#N/A", "NaN", "nan", "NULL", "null"];
        cell.is_empty()
            || match self {
                Self::Usual => USUAL.contains(&cell),
                Self::Text(text) => as_code(cell) == as_code(text),
            }
    }
}

impl From<Option<String>> for Missing {
    fn from(text: Option<String>) -> Self {
        text.map_or(Self::Usual, Self::Text)
    }
}

/// Whether a cell is one of these words in any letter case, with `_` for a space.
///
/// ```
/// assert!(mendov_io::table::is_among("Patient ID", "id patient_id"));
/// ```
pub fn is_among(cell: &str, words: &str) -> bool {
    let same = |(a, b): (u8, u8)| a.eq_ignore_ascii_case(&b) || (a, b) == (b' ', b'_');
    words.split(' ').any(|word| word.len() == cell.len() && cell.bytes().zip(word.bytes()).all(same))
}

/// A name or code without the `.0` that a column of floats gives to whole numbers.
///
/// ```
/// assert_eq!(["12.0", "-9.0", "9.3", "a.0"].map(mendov_io::table::as_code), ["12", "-9", "9.3", "a.0"]);
/// ```
pub fn as_code(cell: &str) -> &str {
    cell.strip_suffix(".0").filter(|whole| whole.parse::<i64>().is_ok()).unwrap_or(cell)
}
