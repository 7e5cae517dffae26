//! Enumeration checks the textbook algorithms, and those check the engine.

mod categorical;
mod durations;
mod engine;
mod enumeration;
mod model_file;
mod numbers;
mod paths;
mod patterns;
mod random;
mod spacing;
mod training;

#[track_caller]
fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!(
        found == expected || (found - expected).abs() <= tolerance * expected.abs().max(1.0),
        "{found} is not {expected}"
    );
}
