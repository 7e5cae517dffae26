//! Damaged files end in a result or an error: never a panic, a hang or a huge allocation.
//!
//! `MENDOV_FUZZ_CASES` sets the cases for each parser, `MENDOV_FUZZ_SEED` picks other cases, and
//! `MENDOV_FUZZ_ONLY` names one parser. Each case is on disk while it runs, so even an abort leaves it.

mod chromatin;
mod mutate;
mod seeds;
mod targets;

use std::path::Path;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use mendov::prob::random::stream;
use rand::seq::IndexedRandom;
use targets::{Case, Target};

/// Waited one by one, so that time in which the process is suspended does not count.
const PATIENCE_SECONDS: usize = 120;
/// A new thread's heap alone reserves 128 MB.
const MOST_GROWTH_KB: u64 = 400_000;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a whole number"))
}

/// The most address space that the process has had, where the system tells.
fn peak_kb() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    status.split_once("VmPeak:")?.1.split_whitespace().next()?.parse().ok()
}

/// Runs the seeds, which must be read, and then `cases` mutants. Returns how many of those were read.
fn fuzz(target: &Target, cases: u64, folder: &Path) -> Result<u64, String> {
    let ((ask, asked), (tell, told)) = (channel::<Case>(), channel());
    let read = target.read;
    std::thread::spawn(move || asked.iter().try_for_each(|case| tell.send(read(&case)).ok()));
    let run = |bytes: Vec<u8>| {
        let (case, before) = (Case::new(folder, bytes), peak_kb());
        let fault = |what| format!("{} {what} on \"{}\"", target.name, case.bytes.escape_ascii());
        ask.send(case.clone()).expect("the reader waits");
        let mut waits = (0..PATIENCE_SECONDS).map(|_| told.recv_timeout(Duration::from_secs(1)));
        let answer = waits.find(|answer| !matches!(answer, Err(RecvTimeoutError::Timeout)));
        match answer.ok_or_else(|| fault("hangs"))? {
            Err(_) => Err(fault("panics")),
            Ok(_) if peak_kb() > before.map(|kb| kb + MOST_GROWTH_KB) => Err(fault("takes too much memory")),
            Ok(outcome) => Ok(outcome),
        }
    };
    for seed in &target.seeds {
        run(seed.clone())?.map_err(|error| format!("{} refuses a seed: {error}", target.name))?;
    }
    let (mut rng, mut accepted) = (stream(setting("MENDOV_FUZZ_SEED", 1), 0), 0);
    // Mutants that are read become parents too, which leads further from the seeds.
    let mut parents = target.seeds.clone();
    for case in 0..cases {
        let pool = if case % 2 == 0 { &target.seeds } else { &parents };
        let [parent, other] = [(); 2].map(|()| pool.choose(&mut rng).expect("a seed"));
        let mutant = mutate::mutant(parent, other, &mut rng);
        if run(mutant.clone())?.is_ok() {
            accepted += 1;
            if parents.len() == 256 {
                parents.swap_remove(case as usize % 256);
            }
            parents.push(mutant);
        }
    }
    Ok(accepted)
}

/// One test, since the memory of a process cannot be told apart by thread.
#[test]
fn damaged_files_are_read_or_refused() {
    rayon::ThreadPoolBuilder::new().num_threads(2).build_global().unwrap();
    let (folder, only) = (tempfile::tempdir().unwrap(), std::env::var("MENDOV_FUZZ_ONLY").ok());
    let (cases, mut faults) = (setting("MENDOV_FUZZ_CASES", 500), Vec::new());
    eprintln!("cases are written to {}", folder.path().display());
    let mut targets = targets::all();
    targets.extend(chromatin::targets());
    targets.retain(|target| only.as_ref().is_none_or(|only| only == target.name));
    assert!(!targets.is_empty(), "no parser has that name");
    for target in &targets {
        match fuzz(target, cases, folder.path()) {
            Ok(accepted) => eprintln!("{}: {cases} cases, {accepted} read", target.name),
            Err(fault) => faults.push(fault),
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
