//! Refusing work that would not fit, since a failed allocation ends the process.

/// The most memory that one problem may ask for.
const MOST_BYTES: f64 = 16e9;

/// Gives the reason why `what` cannot have this much memory: the limit, or what the system will give.
///
/// ```
/// assert!(mendov_runtime::check_memory(1e12, "it").unwrap_err().starts_with("it needs 1000.0 GB"));
/// ```
pub fn check_memory(bytes: f64, what: &str) -> Result<(), String> {
    let is_free = || {
        let mut probe = Vec::<u8>::new();
        let reserved = probe.try_reserve_exact(bytes as usize).is_ok();
        std::hint::black_box(probe);
        reserved
    };
    let limit = match bytes {
        ..=MOST_BYTES if is_free() => return Ok(()),
        ..=MOST_BYTES => "what is free".into(),
        _ => format!("the limit of {} GB", MOST_BYTES / 1e9),
    };
    Err(format!("{what} needs {:.1} GB of memory, which is above {limit}", bytes / 1e9))
}
