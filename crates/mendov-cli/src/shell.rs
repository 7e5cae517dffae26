//! Shell completions and manual pages, from the definitions behind `--help`.

use std::path::{Path, PathBuf};

use clap::{Args, Command};
use clap_complete::Shell;
use mendov::files::Report;
use mendov::io::Output;
use mendov::{Error, Result};

#[derive(Args)]
#[command(
    after_help = "Example:\n  mendov completions bash > ~/.local/share/bash-completion/completions/mendov"
)]
pub struct Completions {
    /// The shell that is to read them
    #[arg(ignore_case = true)]
    shell: Shell,
}

#[derive(Args)]
#[command(after_help = "Example:\n  mendov man ~/.local/share/man/man1 && man mendov-cpg-find")]
pub struct Man {
    /// Where the pages go; it is made if it is missing
    folder: PathBuf,
}

impl Completions {
    pub fn run(&self, mut command: Command, path: &Path) -> Result<Report> {
        let (mut output, mut script) = (Output::create(path)?, Vec::new());
        clap_complete::generate(self.shell, &mut command, "mendov", &mut script);
        output.write(&script)?;
        output.commit()?;
        Ok(Report { summary: format!("wrote completions for {}", self.shell), ..Report::default() })
    }
}

impl Man {
    pub fn run(&self, command: Command) -> Result<Report> {
        let failed = |cause| Error::io("cannot write manual pages", &cause).in_file(self.folder.display());
        std::fs::create_dir_all(&self.folder).map_err(failed)?;
        let (mut waiting, mut pages) = (vec![command.disable_help_subcommand(true)], Vec::new());
        waiting[0].build();
        while let Some(command) = waiting.pop() {
            waiting.extend(command.get_subcommands().cloned());
            let (page, mut text) = (clap_mangen::Man::new(command), Vec::new());
            page.render(&mut text).map_err(failed)?;
            let mut output = Output::create(self.folder.join(page.get_filename()))?;
            output.write(&text)?;
            pages.push(output);
        }
        let summary = format!("wrote {} manual pages", pages.len());
        Output::commit_all(pages)?;
        Ok(Report { summary, ..Report::default() })
    }
}
