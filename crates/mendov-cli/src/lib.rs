//! The `mendov` command: parse, call the library, report.

mod flags;
mod progress;
mod shell;
#[cfg(unix)]
mod signals;

use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::time::Instant;

use clap::ArgMatches;
use flags::Common;
use mendov::files::{Report, Verb};
use mendov::io::spell_options;
use mendov::{Error, Result};

/// Runs the command as the process's only job, and returns its exit code. The first of the
/// `arguments` is the program's name.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let (started, arguments) = (Instant::now(), Vec::from_iter(arguments));
    let matches = flags::command_for(&arguments).get_matches_from(arguments);
    let (area, verb, matches) = flags::chosen(&matches);
    let common = Common::of(matches);
    let say = |kind: &str, message: &str| {
        let message = spell_options(message, |option| flags::spelling(verb?, option));
        // If standard error is closed too, there is nobody left to tell.
        drop(writeln!(std::io::stderr(), "mendov: {kind}{message}"));
    };
    let outcome =
        verb.map_or_else(|| shell::run(area, matches, &common), |verb| run_alone(verb, matches, &common));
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

fn run_alone(verb: &Verb, matches: &ArgMatches, common: &Common) -> Result<Report<String>> {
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
    (verb.run)(flags::values(verb, matches, common)).map(|outcome| outcome.report)
}
