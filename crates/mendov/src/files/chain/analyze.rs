//! The structure of a chain, as a report, as JSON and as a picture.

use std::fmt::Write;
use std::path::Path;

use mendov_chain::{Chain, Classes, Eigenvalue, Second, Solution};
use mendov_io::{Error, Result};
use mendov_plot::{Diagram, Picture};
use serde_json::{Value, json};

use super::read_chain;
use super::solve::class_name;
use crate::files::{Destination, Report, counted};

/// The report cuts its lists here; JSON has everything.
const MOST_SHOWN: usize = 12;

struct Equilibrium {
    stationary: Solution,
    is_reversible: bool,
    entropy_rate_bits: f64,
}

struct Analysis {
    chain: Chain,
    classes: Classes,
    /// For each class that is recurrent.
    equilibria: Vec<Option<Equilibrium>>,
    second: Option<Second>,
}

/// Writes the report, or JSON if `json` is set or the output ends in `.json`.
pub fn analyze(path: &Path, json: bool, destination: &Destination) -> Result<Report> {
    let mut table = destination.open(&[path], &["txt", "json"])?;
    let analysis = Analysis::of(read_chain(path)?).map_err(|error| error.in_file(path.display()))?;
    let Analysis { chain, classes, .. } = &analysis;
    let group = |state: usize| {
        let class = classes.of_state[state];
        format!("{} ({})", class_name(chain, classes, class), kind(classes, class))
    };
    let picture = destination
        .plot
        .as_ref()
        .map(|_| {
            diagram(
                chain.size(),
                |state| (chain.name(state).into_owned(), group(state)),
                chain.matrix().entries(),
            )
        })
        .transpose()?;
    if json || mendov_io::format_extension(&destination.output) == "json" {
        writeln!(table.output, "{:#}", analysis.json())?;
    } else {
        table.output.write(analysis.text().expect("strings grow").as_bytes())?;
    }
    table.finish_with(|| Ok(picture.expect("drawn when asked for")))?;
    Ok(Report::new(format!("analysed {}", counted(chain.size(), "state"))))
}

/// A state diagram; `node` gives each state's name and the group that colours it.
pub(in crate::files) fn diagram(
    size: usize,
    node: impl Fn(usize) -> (String, String),
    edges: impl Iterator<Item = (usize, usize, f64)>,
) -> Result<Picture> {
    if size > Diagram::MOST_STATES {
        return Err(Error::usage(format_args!(
            "a diagram has room for {} states, not {size}; leave out --plot",
            Diagram::MOST_STATES
        )));
    }
    Ok(Diagram { states: (0..size).map(node).collect(), transitions: edges.collect() }.draw())
}

fn kind(classes: &Classes, class: usize) -> &'static str {
    match (classes.all[class].is_recurrent, classes.all[class].states.len()) {
        (true, 1) => "absorbing",
        (true, _) => "recurrent",
        (false, _) => "transient",
    }
}

fn listed(items: impl ExactSizeIterator<Item = String>, separator: &str) -> String {
    let more = items.len().saturating_sub(MOST_SHOWN);
    let shown = items.take(MOST_SHOWN).collect::<Vec<_>>().join(separator);
    if more > 0 { format!("{shown} and {more} more") } else { shown }
}

/// Six significant digits.
fn short(value: f64) -> String {
    mendov_io::Number(format!("{value:.5e}").parse().unwrap_or(value)).to_string()
}

/// With the digits that tell it from 1.
fn modulus(value: Eigenvalue) -> String {
    if 0.0 < value.gap && value.gap < 1e-4 {
        format!("1 - {}", short(value.gap))
    } else {
        short(value.modulus())
    }
}

fn yes(answer: bool) -> &'static str {
    if answer { "yes" } else { "no" }
}

impl Analysis {
    fn of(chain: Chain) -> Result<Self> {
        let classes = chain.classes();
        let equilibrium = |class: usize| {
            let (states, stationary) = (&classes.all[class].states, chain.stationary(&classes, class)?);
            Ok(Equilibrium {
                is_reversible: chain.is_reversible(states),
                entropy_rate_bits: chain.entropy_rate_bits(states, &stationary),
                stationary,
            })
        };
        let equilibria = (0..classes.all.len())
            .map(|class| classes.all[class].is_recurrent.then(|| equilibrium(class)).transpose())
            .collect::<Result<_>>()?;
        Ok(Self { second: chain.second_eigenvalue(&classes), equilibria, classes, chain })
    }

    fn names(&self, states: &[usize]) -> impl ExactSizeIterator<Item = String> {
        states.iter().map(|&state| self.chain.name(state).into_owned())
    }

    /// Empty unless the class is periodic.
    fn subclasses(&self, class: usize) -> Vec<Vec<usize>> {
        let class = &self.classes.all[class];
        let mut subclasses = vec![Vec::new(); if class.period > 1 { class.period } else { 0 }];
        class
            .states
            .iter()
            .filter(|_| class.period > 1)
            .for_each(|&state| subclasses[self.classes.phase[state]].push(state));
        subclasses
    }

    fn relaxation_steps(&self) -> Option<f64> {
        self.second?.value()?.relaxation_steps()
    }

    fn json(&self) -> Value {
        let class = |(index, equilibrium): (usize, &Option<Equilibrium>)| {
            let (class, equilibrium) = (&self.classes.all[index], equilibrium.as_ref());
            json!({
                "name": class_name(&self.chain, &self.classes, index),
                "states": self.names(&class.states).collect::<Vec<_>>(),
                "recurrent": class.is_recurrent,
                "period": (class.period > 0).then_some(class.period),
                "cyclic_subclasses": self.subclasses(index).iter().map(|states| self.names(states).collect()).collect::<Vec<Vec<_>>>(),
                "stationary": equilibrium.map(|it| it.stationary.to_f64()),
                "error_bound": equilibrium.and_then(|it| it.stationary.error_bound),
                "reversible": equilibrium.map(|it| it.is_reversible),
                "entropy_rate_bits": equilibrium.map(|it| it.entropy_rate_bits),
            })
        };
        json!({
            "states": self.chain.size(),
            "transitions": self.chain.matrix().count(),
            "irreducible": self.classes.all.len() == 1,
            "primitive": self.classes.is_primitive(),
            "gap_bounds": self.second.map(Second::gaps),
            "second_eigenvalue": self.second.and_then(Second::value).map(|it| json!({"real": it.real, "imaginary": it.imaginary, "modulus": it.modulus(), "gap": it.gap})),
            "relaxation_steps": self.relaxation_steps(),
            "classes": self.equilibria.iter().enumerate().map(class).collect::<Vec<_>>(),
        })
    }

    fn text(&self) -> Result<String, std::fmt::Error> {
        let (mut text, classes) = (String::new(), &self.classes);
        writeln!(
            text,
            "{}, {}",
            counted(self.chain.size(), "state"),
            counted(self.chain.matrix().count(), "transition")
        )?;
        writeln!(text, "Classes: {} ({} recurrent)", classes.all.len(), classes.recurrent().count())?;
        writeln!(
            text,
            "Irreducible: {}\nPrimitive: {}",
            yes(classes.all.len() == 1),
            yes(classes.is_primitive())
        )?;
        match self.second {
            Some(Second::Between(gaps)) => {
                let [least, most] = gaps.map(short);
                writeln!(text, "Second eigenvalue: of modulus between 1 - {most} and 1 - {least}")?
            }
            Some(Second::Found(it)) if it.imaginary > 1e-12 => writeln!(
                text,
                "Second eigenvalue: {} ± {}i, of modulus {}",
                short(it.real),
                short(it.imaginary),
                modulus(it)
            )?,
            Some(Second::Found(it)) if it.real > 0.0 => writeln!(text, "Second eigenvalue: {}", modulus(it))?,
            Some(Second::Found(it)) => writeln!(text, "Second eigenvalue: {}", short(it.real))?,
            None if self.chain.size() > 1 => writeln!(
                text,
                "Second eigenvalue: not found; rounding or slow convergence leaves it in doubt"
            )?,
            None => {}
        }
        if let Some(steps) = self.relaxation_steps() {
            writeln!(text, "Mixing: the distance from equilibrium shrinks e-fold in {} steps", short(steps))?;
        }
        (0..classes.all.len().min(MOST_SHOWN)).try_for_each(|class| self.describe(&mut text, class))?;
        if classes.all.len() > MOST_SHOWN {
            writeln!(text, "\n{} more; --json lists every class", classes.all.len() - MOST_SHOWN)?;
        }
        Ok(text)
    }

    fn describe(&self, text: &mut String, index: usize) -> std::fmt::Result {
        let class = &self.classes.all[index];
        let period =
            if class.period > 0 { format!("period {}", class.period) } else { "never returned to".into() };
        writeln!(
            text,
            "\nClass {}: {}, {period}",
            class_name(&self.chain, &self.classes, index),
            kind(&self.classes, index)
        )?;
        writeln!(text, "  States: {}", listed(self.names(&class.states), ", "))?;
        if class.period > 1 {
            writeln!(
                text,
                "  Cycle: {}",
                listed(
                    self.subclasses(index)
                        .iter()
                        .map(|states| format!("{{{}}}", listed(self.names(states), ", "))),
                    " → "
                )
            )?;
        }
        if let Some(equilibrium) = self.equilibria[index].as_ref().filter(|_| class.states.len() > 1) {
            writeln!(
                text,
                "  Stationary: {}",
                listed(equilibrium.stationary.values.iter().map(|p| short(p.to_f64())), ", ")
            )?;
            writeln!(text, "  Reversible: {}", yes(equilibrium.is_reversible))?;
            writeln!(text, "  Entropy rate: {} bits a step", short(equilibrium.entropy_rate_bits))?;
        }
        Ok(())
    }
}
