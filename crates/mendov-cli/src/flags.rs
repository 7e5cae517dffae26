//! The command line, which follows from the fields of each job.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser};
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use mendov::Isa;
use mendov::files::{AREAS, Verb};
use mendov::io::{Meter, spell_options};
use mendov::options::{Argument, Field, Kind, Value};

use crate::hmmer::PROGRAMS;

/// The fields that the flags of [`Common`] fill.
const COMMON: &str = "output seed";

const FIRST_STEPS: &str = "\
Examples:
  mendov cpg find genome.fa.gz -o islands.bed
  mendov profile search -m Pfam-A.hmm.gz proteins.fa --cut-ga
  mendov pop hwe cohort.vcf.gz

`mendov cpg --help` lists the verbs of an area, and `mendov cpg find --help` explains one.";

/// The flags that every verb takes, before or after its name.
pub struct Common {
    pub output: PathBuf,
    /// Zero for all cores.
    pub threads: usize,
    pub seed: u64,
    pub quiet: bool,
    pub isa: Option<Isa>,
    pub meter: Meter,
}

impl Common {
    fn flags() -> [Arg; 6] {
        let whole = |text: &str| u64::parse(Value::Text(text.into()));
        let threads = move |text: &str| {
            let count = whole(text).ok().filter(|count| (1..=1024).contains(count));
            count.map(|count| count as usize).ok_or("give a whole number from 1 to 1024")
        };
        let flag = |name: &'static str, help: &'static str| {
            Arg::new(name)
                .long(name)
                .help(help)
                .global(true)
                .help_heading("Common options")
                .display_order(100)
        };
        [
            flag("output", "Write the result here; the extension picks the format, and .gz compresses")
                .short('o')
                .value_name("FILE")
                .value_parser(value_parser!(PathBuf))
                .default_value("-"),
            flag("threads", "Threads to use; the output is the same for any number [default: all cores]")
                .value_name("N")
                .value_parser(threads),
            flag("cpu", "HMMER's name for --threads; 0 means one")
                .value_name("N")
                .value_parser(move |text: &str| threads(if text == "0" { "1" } else { text }))
                .conflicts_with("threads")
                .hide_short_help(true),
            flag("seed", "Seed for every random choice")
                .value_name("N")
                .value_parser(whole)
                .default_value("1"),
            flag("quiet", "Show no progress and no summary").short('q').action(ArgAction::SetTrue),
            flag("isa", "Instruction set: avx512, avx2, sse2 or neon [default: the widest]")
                .value_name("NAME")
                .value_parser(value_parser!(Isa))
                .hide_short_help(true),
        ]
    }

    pub fn of(matches: &ArgMatches) -> Self {
        Self {
            output: matches.get_one("output").cloned().expect("it has a default"),
            threads: matches.get_one("threads").or(matches.get_one("cpu")).copied().unwrap_or(0),
            seed: matches.get_one("seed").copied().expect("it has a default"),
            quiet: matches.get_flag("quiet"),
            isa: matches.get_one("isa").copied(),
            meter: Meter::default(),
        }
    }
}

pub fn command() -> Command {
    command_with(|_| true)
}

/// The same with only the verbs of the areas that `arguments` name, which is quicker to build.
pub fn command_for(arguments: &[OsString]) -> Command {
    command_with(|area| arguments.iter().any(|word| word == area))
}

fn command_with(has_verbs: impl Fn(&str) -> bool) -> Command {
    let group =
        |name, about| Command::new(name).about(about).subcommand_required(true).arg_required_else_help(true);
    group("mendov", "Probabilistic sequence analysis and statistical genetics")
        .bin_name("mendov")
        .version(env!("CARGO_PKG_VERSION"))
        .propagate_version(true)
        .max_term_width(100)
        .after_help(FIRST_STEPS)
        .args(Common::flags())
        .subcommands(AREAS.iter().map(|area| {
            group(area.name, area.about)
                .subcommands(area.verbs().filter(|_| has_verbs(area.name)).map(subcommand))
        }))
        .subcommands(
            PROGRAMS.iter().map(|program| {
                if has_verbs(program.name) { program.command() } else { program.bare_command() }
            }),
        )
        .subcommands(crate::shell::commands())
}

/// The first word of a command line, its verb if that word is an area, and the arguments.
pub fn chosen(matches: &ArgMatches) -> (&str, Option<&'static Verb>, &ArgMatches) {
    let (area, matches) = matches.subcommand().expect("clap asks for a subcommand");
    let (name, matches) = matches.subcommand().unwrap_or(("", matches));
    (area, mendov::files::verb(area, name), matches)
}

fn subcommand(verb: &Verb) -> Command {
    let examples: Vec<&str> = verb.example.lines().collect();
    let heading = if examples.len() > 1 { "Examples" } else { "Example" };
    let about = spell_options(verb.about, |option| spelling(verb, option));
    let flags = verb
        .map_fields(|field, fields| (field.is_flag && !field.is_among(COMMON)).then(|| flag(field, fields)));
    let command = Command::new(verb.name())
        .aliases(verb.names.split('|').skip(1))
        .after_help(format!("{heading}:\n  {}", examples.join("\n  ")))
        .args(flags.into_iter().flatten());
    match about.split_once("\n\n") {
        Some((first, _)) => command.about(first.to_owned()).long_about(about),
        None => command.about(about),
    }
}

fn flag(field: &Field<'_>, fields: &[Field<'_>]) -> Arg {
    let help = spell_options(field.help, |name| fields.iter().find(|field| field.name == name).map(spell));
    let default = field.default.as_ref().map(|default| format!(" [default: {default}]")).unwrap_or_default();
    let mut flag = Arg::new(field.name)
        .help(help + &default)
        .help_heading(field.flag.heading)
        .required(field.is_required);
    if !field.flag.is_positional {
        flag = flag
            .long(long_name(field))
            .short(field.flag.short)
            .visible_aliases(field.flag.aliases.split_whitespace());
    }
    flag = match *field.kind.item() {
        Kind::Switch => return flag.action(ArgAction::SetTrue),
        Kind::Input(_) | Kind::Output | Kind::Path => flag.value_parser(value_parser!(PathBuf)),
        Kind::Choice(choices) => {
            flag.value_parser(PossibleValuesParser::new(choices.iter().map(choice))).ignore_case(true)
        }
        // A negative number is then refused as a number, and not as a flag.
        Kind::Whole(_) | Kind::Number => flag.allow_hyphen_values(true),
        _ => flag.allow_hyphen_values(field.flag.takes_hyphens),
    };
    if let Kind::List(_) = field.kind {
        let takes_many = field.flag.takes_many || field.flag.is_positional;
        flag = flag.action(ArgAction::Append).num_args(if takes_many { 1..=usize::MAX } else { 1..=1 });
    }
    flag.value_name(value_name(field))
}

fn choice(&(words, help): &(&'static str, &'static str)) -> PossibleValue {
    let mut words = words.split('|');
    PossibleValue::new(words.next().unwrap_or_default())
        .aliases(words)
        .help((!help.is_empty()).then_some(help))
}

fn long_name(field: &Field<'_>) -> String {
    field.flag.long.map_or_else(|| field.name.replace('_', "-"), String::from)
}

fn value_name(field: &Field<'_>) -> String {
    let usual = match field.kind {
        _ if field.flag.is_positional => field.name,
        Kind::Whole(_) => "N",
        Kind::Number => "X",
        Kind::Output | Kind::Path => "FILE",
        Kind::List(_) if !field.flag.is_repeated => "LIST",
        _ => field.name,
    };
    field.flag.value_name.map_or_else(|| usual.to_uppercase(), String::from)
}

fn spell(field: &Field<'_>) -> String {
    if field.flag.is_positional { value_name(field) } else { format!("--{}", long_name(field)) }
}

/// What the command calls an option of this verb, if it has one of that name.
pub fn spelling(verb: &Verb, option: &str) -> Option<String> {
    verb.map_fields(|field, _| (field.name == option).then(|| spell(field))).into_iter().flatten().next()
}

/// The options that were given.
pub fn values(verb: &Verb, matches: &ArgMatches, common: &Common) -> Vec<(String, Value)> {
    let value = |field: &Field<'_>| match field.name {
        "output" => Some(Value::Path(common.output.clone())),
        "seed" => Some(Value::Integer(common.seed.into())),
        "meter" => Some(Value::Object(Box::new(common.meter.clone()))),
        _ if !field.is_flag => None,
        name if field.kind == Kind::Switch => Some(Value::Switch(matches.get_flag(name))),
        name => Some(given(field, matches.get_raw(name)?.map(OsString::from).collect())),
    };
    verb.map_fields(|field, _| Some((field.name.to_owned(), value(field)?))).into_iter().flatten().collect()
}

fn given(field: &Field<'_>, words: Vec<OsString>) -> Value {
    let one = |word: OsString| match field.kind.item() {
        Kind::Input(_) | Kind::Output | Kind::Path => Value::Path(word.into()),
        _ => Value::Text(word.to_string_lossy().into_owned()),
    };
    if matches!(field.kind, Kind::List(_)) && field.flag.is_repeated {
        Value::List(words.into_iter().map(one).collect())
    } else {
        one(words.join(",".as_ref()))
    }
}
