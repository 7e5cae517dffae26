//! The `mendov` command: parse, call the library, report.

mod flags;
mod hmmer;
mod progress;
mod shell;
#[cfg(unix)]
mod signals;

use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::time::Instant;

use flags::Common;
use mendov::files::{Report, Verb};
use mendov::io::spell_options;
use mendov::options::Value;
use mendov::{Error, Result};

/// Runs the command as the process's only job, and returns its exit code. The first of the
/// `arguments` is the program's name.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let (started, arguments) = (Instant::now(), Vec::from_iter(arguments));
    let matches = flags::command_for(&arguments).get_matches_from(arguments);
    let (area, verb, matches) = flags::chosen(&matches);
    let (mut common, program) = (Common::of(matches), hmmer::program(area));
    if program.is_some() {
        // Scripts read HMMER's standard error along with its output.
        common.quiet = true;
        common.threads = if common.threads == 0 { hmmer::USUAL_THREADS } else { common.threads };
    }
    let spelling = |option: &str| match program {
        Some(program) => program.spelling(option),
        None => flags::spelling(verb?, option),
    };
    let say = |kind: &str, message: &str| {
        let message = spell_options(message, spelling);
        // If standard error is closed too, there is nobody left to tell.
        drop(writeln!(std::io::stderr(), "mendov: {kind}{message}"));
    };
    let outcome = match (program, verb) {
        (Some(program), _) => {
            program.values(matches, &common).and_then(|values| run_alone(hmmer::verb(), values, &common))
        }
        (None, Some(verb)) => run_alone(verb, flags::values(verb, matches, &common), &common),
        (None, None) => shell::run(area, matches, &common),
    };
    match outcome {
        Ok(report) => {
            report.warnings.iter().for_each(|warning| say("warning: ", warning));
            if !common.quiet {
                say("", &format!("{} ({:.2} s)", report.summary, started.elapsed().as_secs_f64()));
            }
            0
        }
        Err(error) if error.io_kind() == Some(ErrorKind::BrokenPipe) => 0,
        Err(error) => {
            say("error: ", &error.to_string());
            if error.is_usage() { 2 } else { 1 }
        }
    }
}

/// Runs `mendov AREA VERB ARGUMENTS…` on rayon's current pool. It prints nothing, and leaves signals alone.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> Result<Report<String>> {
    let matches =
        flags::command().no_binary_name(true).try_get_matches_from(arguments).map_err(Error::usage)?;
    let (_, verb, matches) = flags::chosen(&matches);
    let verb = verb.ok_or_else(|| Error::usage("this is no verb of an area"))?;
    (verb.run)(flags::values(verb, matches, &Common::of(matches))).map(|outcome| outcome.report)
}

fn run_alone(verb: &Verb, values: Vec<(String, Value)>, common: &Common) -> Result<Report<String>> {
    #[cfg(unix)]
    signals::watch()?;
    if let Some(isa) = common.isa {
        isa.make_current();
    }
    let threads = rayon::ThreadPoolBuilder::new().num_threads(common.threads).use_current_thread();
    threads
        .build_global()
        .map_err(|why| Error::new(format_args!("cannot start the threads: {why}; lower --threads")))?;
    let _bar = progress::Bar::show(common);
    (verb.run)(values).map(|outcome| outcome.report)
}
