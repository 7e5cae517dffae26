//! The rows of Stan's CSV that are no draws.

use mendov_io::parse_number;
use mendov_io::table::Reader;

/// How many warm-ups end just above the table's current row.
pub(super) fn adaptations(table: &Reader) -> usize {
    table.comments().filter(|comment| comment.starts_with("Adaptation terminated")).count()
}

/// A setting among the comments that CmdStan and RStan write above the first row.
fn setting(table: &Reader, names: &[&str]) -> Option<String> {
    table.comments().find_map(|comment| {
        let (name, value) = comment.split_once('=')?;
        let word = value.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
        names.contains(&name.trim()).then(|| word.to_lowercase())
    })
}

/// How many rows come before the draws, for a table that is at its first row.
pub(super) fn early_rows(table: &Reader, headings: &[String]) -> usize {
    let is_set = |name, value: &str| setting(table, &[name]).is_some_and(|found| found == value);
    let count = |names: &[&str]| setting(table, names).and_then(|value| value.parse::<usize>().ok());
    let is_zero = |name: &str| {
        let column = headings.iter().position(|heading| heading == name);
        column.is_some_and(|column| parse_number(table.current().cell(column)) == Some(0.0))
    };
    // Variational output starts with the mean of the approximation, and gives it no densities.
    if is_set("method", "variational") || ["lp__", "log_p__", "log_g__"].into_iter().all(is_zero) {
        return 1;
    }
    let is_saved = is_set("save_warmup", "1") || is_set("save_warmup", "true");
    // CmdStan's sampler for fixed parameters has no warm-up, whatever the settings say.
    if !is_saved || is_set("algorithm", "fixed_param") {
        return 0;
    }
    count(&["num_warmup", "warmup"]).unwrap_or(0).div_ceil(count(&["thin"]).unwrap_or(1).max(1))
}
