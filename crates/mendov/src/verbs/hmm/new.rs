//! Models to start from.

use std::fmt;

use mendov_hmm::{Graph, Model, Shape};
use mendov_io::{Error, Result, Row};
use mendov_seq::Alphabet;

use crate::options::{self, Argument, Kind, Options as _, Value, choices};
use crate::verbs::{Report, counted};

/// Which model: a preset, or a shape.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// A built-in model
    #[option(conflicts = "states alphabet order left_to_right")]
    pub preset: Option<Preset>,
    /// The number of states, or their names
    #[option(value = "K|NAME,NAME…")]
    pub states: Option<States>,
    /// The symbols: dna, protein, characters as in HT, or words as in sun,rain
    #[option(default = "dna")]
    pub alphabet: Alphabet,
    /// How many earlier letters each emission depends on
    #[option(default = 0, value = "K")]
    pub order: usize,
    /// Start in the first state, and let each lead only to itself and the next
    pub left_to_right: bool,
    /// Seeds the starting values
    #[option(default = 1)]
    pub seed: u64,
}

/// A built-in model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Preset {
    /// The textbook's eight states for CpG islands.
    Cpg,
    /// Two states, of which one is rich in C and G.
    Promoter,
}

choices!(Preset {
    "cpg" => Cpg: "The textbook's eight states for CpG islands, labelled island and background",
    "promoter" => Promoter: "Two states: B for background, and P for promoter, which is rich in C and G",
});

/// The names of states.
#[derive(Clone, Debug, PartialEq)]
pub struct States(pub Vec<String>);

impl Argument for States {
    fn kind() -> Kind {
        Kind::Other("count or names")
    }

    fn parse(value: Value) -> Result<Self, String> {
        let Value::List(_) = value else {
            let text = value.text()?;
            return match text.trim().parse::<i128>() {
                Ok(count) if (1..=Graph::MOST_STATES as i128).contains(&count) => {
                    Ok(Self((1..=count).map(|state| format!("S{state}")).collect()))
                }
                Ok(_) => Err(format!("give 1 to {} states", Graph::MOST_STATES)),
                Err(_) => Ok(Self(text.split(',').map(|name| name.trim().to_owned()).collect())),
            };
        };
        Vec::parse(value).map(Self)
    }
}

/// The new model.
#[derive(Clone, Debug, Row)]
pub struct Summary {
    /// The model.
    #[row(skip)]
    pub model: Model,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "made a model with {}", counted(self.model.states().len(), "state"))
    }
}

/// A preset, or seeded starting values to train.
pub fn run(options: Options) -> Result<Report<Summary>> {
    options.check()?;
    let Options { preset, states, alphabet, order, left_to_right, seed } = options;
    let model = match (preset, states) {
        (Some(Preset::Cpg), _) => Model::preset("cpg"),
        (Some(Preset::Promoter), _) => Model::preset("promoter"),
        (None, Some(States(names))) => Model::random(&Shape { names, alphabet, order, left_to_right }, seed),
        (None, None) => return Err(Error::usage("give `preset` or `states`")),
    };
    Ok(Report::new(Summary { model: model.map_err(Error::usage)? }))
}
