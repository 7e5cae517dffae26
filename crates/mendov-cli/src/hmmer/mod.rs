//! HMMER's five search programs, as translations onto `profile search`.

mod flags;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use flags::{FLAGS, HMMSCAN, HMMSEARCH, JACKHMMER, Meaning, NHMMER, OWN_HELP, PHMMER, Programs};
use mendov::files::Verb;
use mendov::io::{excerpt, spell_options};
use mendov::options::{Kind, Value};
use mendov::{Error, Result};

use crate::flags::Common;

/// As in HMMER, whose callers often run several searches side by side.
pub const USUAL_THREADS: usize = 2;

pub struct Program {
    pub name: &'static str,
    about: &'static str,
    own: Programs,
    /// The verb's option that the first file fills, and what the help calls both files.
    first: &'static str,
    files: [&'static str; 2],
    /// The verb's options that make it this program, unless a flag sets them. An empty value is a switch.
    implied: &'static [(&'static str, &'static str)],
}

pub const PROGRAMS: [Program; 5] = [
    Program {
        name: "hmmsearch",
        about: "Search sequences with profiles, with the arguments and outputs of HMMER's hmmsearch",
        own: HMMSEARCH,
        first: "profiles",
        files: ["PROFILES", "SEQS"],
        implied: &[("per_sequence", "")],
    },
    Program {
        name: "hmmscan",
        about: "Search profiles with sequences, with the arguments and outputs of HMMER's hmmscan",
        own: HMMSCAN,
        first: "profiles",
        files: ["PROFILES", "SEQS"],
        implied: &[("per_sequence", ""), ("scan", "")],
    },
    Program {
        name: "phmmer",
        about: "Search proteins with proteins, with the arguments and outputs of HMMER's phmmer",
        own: PHMMER,
        first: "query",
        files: ["QUERIES", "SEQS"],
        implied: &[("alphabet", "protein"), ("query_format", "sequences"), ("forward_p", "1e-5")],
    },
    Program {
        name: "jackhmmer",
        about: "Search proteins in rounds, with the arguments and outputs of HMMER's jackhmmer",
        own: JACKHMMER,
        first: "query",
        files: ["QUERIES", "SEQS"],
        implied: &[
            ("alphabet", "protein"),
            ("query_format", "sequences"),
            ("forward_p", "1e-5"),
            ("iterations", "5"),
        ],
    },
    Program {
        name: "nhmmer",
        about: "Search DNA on both strands, with the arguments and outputs of HMMER's nhmmer",
        own: NHMMER,
        first: "query",
        files: ["QUERIES", "SEQS"],
        implied: &[("alphabet", "dna"), ("strand", "both"), ("nhmmer_e_values", ""), ("forward_p", "3e-5")],
    },
];

pub fn program(name: &str) -> Option<&'static Program> {
    PROGRAMS.iter().find(|program| program.name == name)
}

/// The verb behind them all.
pub fn verb() -> &'static Verb {
    mendov::files::verb("profile", "search").expect("the verb exists")
}

fn hyphenated(flag: &str) -> String {
    format!("{}{flag}", if flag.len() == 1 { "-" } else { "--" })
}

fn refusal(flag: &str, advice: impl std::fmt::Display) -> Error {
    Error::usage(format_args!("{} is not supported; {advice}", hyphenated(flag)))
}

/// What the command needs to know of one of the verb's options.
struct Described {
    name: &'static str,
    help: &'static str,
    kind: Kind,
}

fn described<'a>(options: &'a [Described], name: &str) -> &'a Described {
    options.iter().find(|option| option.name == name).expect("the verb has this option")
}

fn verb_options() -> Vec<Described> {
    verb().map_fields(|field, _| Described { name: field.name, help: field.help, kind: field.kind.clone() })
}

fn is_file(kind: &Kind) -> bool {
    matches!(kind.item(), Kind::Input(_) | Kind::Output | Kind::Path)
}

impl Program {
    fn flags(&self) -> impl Iterator<Item = (&'static str, Meaning)> {
        FLAGS
            .iter()
            .filter(|(_, programs, _)| programs & self.own != 0)
            .map(|&(flag, _, meaning)| (flag, meaning))
    }

    /// The subcommand, without its arguments.
    pub fn bare_command(&self) -> Command {
        Command::new(self.name).about(self.about)
    }

    pub fn command(&self) -> Command {
        let [first, second] = self.files;
        let file = |name, help| Arg::new(name).help(help).required(true).value_parser(value_parser!(PathBuf));
        let options = verb_options();
        self.bare_command()
            // BUSCO and Prokka read HMMER's version from the second line of the help.
            .before_help(format!(
                "# {} :: run by mendov {}\n# HMMER 3.3 arguments and outputs",
                self.name,
                env!("CARGO_PKG_VERSION")
            ))
            .after_help(format!(
                "The report goes to -o, and two threads run unless --cpu is given.\n\nExample:\n  mendov {} --cpu 4 --tblout hits.txt -o report.txt {first} {second}",
                self.name
            ))
            .infer_long_args(true)
            .arg(file(first, "What to search with; - reads standard input"))
            .arg(file(second, "The sequences; - reads standard input"))
            .args(self.flags().map(|(flag, meaning)| self.argument(flag, meaning, &options)))
    }

    fn argument(&self, flag: &'static str, meaning: Meaning, options: &[Described]) -> Arg {
        let named = Arg::new(flag);
        let named = if flag.len() == 1 { named.short(flag.chars().next()) } else { named.long(flag) };
        let switch = |argument: Arg| argument.action(ArgAction::SetTrue);
        match meaning {
            Meaning::Option(name) => {
                let Described { help, kind, .. } = described(options, name);
                let help = OWN_HELP.iter().find(|own| own.0 == flag).map_or(*help, |own| own.1);
                let named = named.help(spell_options(help, |option| self.spelling(option)));
                match kind {
                    Kind::Switch => switch(named),
                    _ if is_file(kind) => named.value_name("FILE").value_parser(value_parser!(PathBuf)),
                    _ => named.value_name("X").allow_hyphen_values(true),
                }
            }
            Meaning::Sets(name, value) => {
                switch(named).help(format!("As --{name} {value} in 'profile search'"))
            }
            Meaning::QueryFormat => named.value_name("NAME").help("The format of the queries, such as fasta"),
            Meaning::SequenceFormat => {
                named.value_name("NAME").help("The format of the sequences, such as fasta")
            }
            Meaning::Usual | Meaning::Refused(_) => switch(named).hide(true),
            Meaning::Needless | Meaning::Fixed(_) | Meaning::RefusedValue(_) => named.hide(true),
        }
    }

    /// What this program calls an option of the verb.
    pub fn spelling(&self, option: &str) -> Option<String> {
        let own =
            self.flags().find(|(_, meaning)| matches!(meaning, Meaning::Option(name) if *name == option));
        match option {
            "report" => Some("the report".into()),
            "query_format" => Some("--qformat".into()),
            _ => own.map(|(flag, _)| hyphenated(flag)).or_else(|| crate::flags::spelling(verb(), option)),
        }
    }

    /// The verb's options that the flags of a command line set.
    fn given(&self, matches: &ArgMatches) -> Result<Vec<(&'static str, Value)>> {
        let options = verb_options();
        let (mut values, mut flag_of_option) = (Vec::new(), HashMap::new());
        for (flag, meaning) in self.flags() {
            if matches.value_source(flag) != Some(ValueSource::CommandLine) {
                continue;
            }
            let Some((name, value)) = self.translate(flag, meaning, matches, &options)? else { continue };
            if let Some(other) = flag_of_option.insert(name, flag) {
                let (flag, other) = (hyphenated(flag), hyphenated(other));
                return Err(Error::usage(format_args!("{flag} cannot be used with {other}")));
            }
            values.push((name, value));
        }
        Ok(values)
    }

    /// All the verb's options for a command line.
    pub fn values(&self, matches: &ArgMatches, common: &Common) -> Result<Vec<(String, Value)>> {
        let mut values = self.given(matches)?;
        for &(name, text) in self.implied {
            let is_given = |option: &str| values.iter().any(|(given, _)| *given == option);
            let is_turned_off = name == "forward_p" && is_given("max");
            if !is_given(name) && !is_turned_off {
                let value = if text.is_empty() { Value::Switch(true) } else { Value::Text(text.into()) };
                values.push((name, value));
            }
        }
        let [first, second] = self.files.map(|name| {
            Value::List(vec![Value::Path(matches.get_one::<PathBuf>(name).expect("it is required").clone())])
        });
        // A report that nobody reads need not be made.
        let is_wanted = common.output != Path::new("/dev/null");
        values.extend([
            (self.first, first),
            ("sequences", second),
            ("output", Value::Switch(false)),
            ("report", if is_wanted { Value::Path(common.output.clone()) } else { Value::Switch(false) }),
            ("save_alignment_format", Value::Text("stockholm".into())),
            ("seed", Value::Integer(common.seed.into())),
            ("meter", Value::Object(Box::new(common.meter.clone()))),
        ]);
        Ok(values.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
    }

    /// The option and value for a flag that was given, if it changes anything.
    fn translate(
        &self,
        flag: &str,
        meaning: Meaning,
        matches: &ArgMatches,
        options: &[Described],
    ) -> Result<Option<(&'static str, Value)>> {
        let word = matches.get_raw(flag).and_then(|mut words| words.next()).unwrap_or_default();
        let text = word.to_string_lossy();
        Ok(match meaning {
            Meaning::Option(name) => Some(match &described(options, name).kind {
                Kind::Switch => (name, Value::Switch(true)),
                kind if is_file(kind) => (name, Value::Path(word.into())),
                _ => (name, Value::Text(text.into())),
            }),
            Meaning::Sets(name, value) => Some((name, Value::Text(value.into()))),
            Meaning::QueryFormat if self.own == NHMMER => {
                Some(("query_format", Value::Text(kind_of_format(flag, &text)?.into())))
            }
            Meaning::QueryFormat | Meaning::SequenceFormat => match kind_of_format(flag, &text)? {
                "sequences" => None,
                _ => return Err(unknown_format(flag, &text)),
            },
            Meaning::Usual | Meaning::Needless => None,
            Meaning::Fixed(only) if text.parse() == Ok(only) => None,
            Meaning::Fixed(only) => {
                return Err(refusal(flag, format_args!("leave it out, as it is always {only}")));
            }
            Meaning::Refused(advice) | Meaning::RefusedValue(advice) => return Err(refusal(flag, advice)),
        })
    }
}

/// What a file of one of HMMER's formats holds. The readers tell the formats of each kind apart themselves.
fn kind_of_format(flag: &str, format: &str) -> Result<&'static str> {
    match format.to_ascii_lowercase().as_str() {
        "fasta" | "fastq" => Ok("sequences"),
        "afa" | "a2m" | "stockholm" | "pfam" | "clustal" | "clustallike" | "phylip" | "phylips" => {
            Ok("alignments")
        }
        _ => Err(unknown_format(flag, format)),
    }
}

fn unknown_format(flag: &str, format: &str) -> Error {
    refusal(&format!("{flag} {}", excerpt(format.as_bytes())), "convert the file to FASTA")
}
