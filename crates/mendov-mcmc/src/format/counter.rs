//! Columns that number the rows.

use mendov_io::{Error, Result, excerpt};

use super::Log;

/// Whether column `k`, which is headed like a counter, is one. Whole numbers that do not rise could be a
/// parameter, shuffled rows or several chains, so they are refused.
pub(super) fn is_counter(log: &mut Log, k: usize) -> Result<bool> {
    let (mut rises, mut ties, mut falls) = (0, 0, 0);
    for (before, after) in log.traces(k).flat_map(|trace| trace.clone().zip(trace.skip(1))) {
        rises += usize::from(after > before);
        ties += usize::from(after == before);
        falls += usize::from(after < before);
    }
    let is_whole = log.traces(k).flatten().all(|value| value.fract() == 0.0 || value.is_nan());
    let name = excerpt(log.names[k].as_bytes());
    if name == "X" {
        // R's name for row numbers is also a likely name for a parameter.
        Ok(is_whole && ties + falls == 0 && rises >= 20)
    } else if ties + falls == 0 {
        Ok(true)
    } else if !is_whole {
        Ok(false)
    } else if falls == 0 && rises > 3 * ties {
        log.warnings.push(format!("{}: '{name}' repeats, as in a resumed run; all rows were used", log.file));
        Ok(true)
    } else {
        let problem = format!(
            "'{name}' is headed like a counter, but restarts, repeats or is out of order; name the chains with \
             `id_column`, sort the rows with `time_column`, or give it to `parameters` or `exclude`"
        );
        Err(Error::new(problem).in_file(&log.file))
    }
}
