//! Shell completions and manual pages, from the definitions behind `--help`.

use std::path::{Path, PathBuf};

use clap::{Arg, ArgMatches, Command, value_parser};
use clap_complete::Shell;
use mendov::files::Report;
use mendov::io::Output;
use mendov::{Error, Result};

use crate::flags::{self, Common};

pub fn commands() -> [Command; 2] {
    let shell = Arg::new("SHELL").help("The shell that is to read them").value_parser(value_parser!(Shell));
    let folder = Arg::new("FOLDER").help("Where the pages go; it is made if it is missing");
    [
        Command::new("completions")
            .about("Write a script for tab completion in your shell")
            .after_help(
                "Example:\n  mendov completions bash > ~/.local/share/bash-completion/completions/mendov",
            )
            .arg(shell.required(true).ignore_case(true)),
        Command::new("man")
            .about("Write a manual page for each command")
            .after_help("Example:\n  mendov man ~/.local/share/man/man1 && man mendov-cpg-find")
            .arg(folder.required(true).value_parser(value_parser!(PathBuf))),
    ]
}

pub fn run(name: &str, matches: &ArgMatches, common: &Common) -> Result<Report<String>> {
    let summary = match name {
        "man" => write_pages(matches.get_one::<PathBuf>("FOLDER").expect("it is required"))?,
        _ => write_completions(*matches.get_one("SHELL").expect("it is required"), &common.output)?,
    };
    Ok(Report { summary, warnings: Vec::new() })
}

fn write_completions(shell: Shell, path: &Path) -> Result<String> {
    let (mut output, mut script) = (Output::create(path)?, Vec::new());
    clap_complete::generate(shell, &mut flags::command(), "mendov", &mut script);
    output.write(&script)?;
    output.commit().map(|()| format!("wrote completions for {shell}"))
}

fn write_pages(folder: &Path) -> Result<String> {
    let failed = |cause| Error::io("cannot write manual pages", &cause).in_file(folder.display());
    std::fs::create_dir_all(folder).map_err(failed)?;
    let (mut waiting, mut pages) = (vec![flags::command().disable_help_subcommand(true)], Vec::new());
    waiting[0].build();
    while let Some(command) = waiting.pop() {
        waiting.extend(command.get_subcommands().cloned());
        let (page, mut text) = (clap_mangen::Man::new(command), Vec::new());
        page.render(&mut text).map_err(failed)?;
        let mut output = Output::create(folder.join(page.get_filename()))?;
        output.write(&text)?;
        pages.push(output);
    }
    let summary = format!("wrote {} manual pages", pages.len());
    Output::commit_all(pages).map(|()| summary)
}
