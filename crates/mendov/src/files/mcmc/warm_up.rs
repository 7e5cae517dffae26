//! What Stan's comments say of its warm-up.

use mendov_io::Sheet;

/// How many warm-ups end just above the sheet's current row.
pub(super) fn adaptations(sheet: &Sheet) -> usize {
    sheet.comments().iter().filter(|comment| comment.starts_with("Adaptation terminated")).count()
}

/// The rows of warm-up, by the settings that CmdStan and RStan write as comments at the top.
pub(super) fn saved_warm_up(head: &str) -> usize {
    let setting = |names: &[&str]| {
        head.split(['\n', '\r']).find_map(|line| {
            let (name, value) = line.trim_start_matches([' ', '"']).strip_prefix('#')?.split_once('=')?;
            let word = value.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
            names.contains(&name.trim()).then(|| word.to_lowercase())
        })
    };
    let count = |names: &[&str]| setting(names).and_then(|value| value.parse::<usize>().ok());
    let is_saved = setting(&["save_warmup"]).is_some_and(|value| value == "1" || value == "true");
    // CmdStan's sampler for fixed parameters has no warm-up, whatever the settings say.
    if !is_saved || setting(&["algorithm"]).is_some_and(|name| name == "fixed_param") {
        return 0;
    }
    count(&["num_warmup", "warmup"]).unwrap_or(0).div_ceil(count(&["thin"]).unwrap_or(1).max(1))
}
