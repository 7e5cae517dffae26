//! The analysis of a chain as a report and as JSON.

use mendov_chain::{Analysis, Chain, Class, Eigenvalue, Equilibrium, Second};
use mendov_io::{Number, Output, Result};
use serde_json::{Value, json};

use crate::verbs::counted;

/// The report cuts its lists here; JSON has everything.
const MOST_SHOWN: usize = 12;

pub(super) fn json(chain: &Chain, analysis: &Analysis) -> Value {
    let Analysis { classes, equilibria, second_eigenvalue: second } = analysis;
    let names = |states: &Vec<usize>| states.iter().map(|&state| chain.name(state)).collect::<Value>();
    let class = |(class, equilibrium): (&Class, Option<&Equilibrium>)| {
        json!({
            "name": chain.class_name(class),
            "states": names(&class.states),
            "recurrent": class.is_recurrent,
            "period": (class.period > 0).then_some(class.period),
            "cyclic_subclasses": classes.cyclic_subclasses(class).iter().map(names).collect::<Value>(),
            "stationary": equilibrium.map(|it| it.stationary.to_f64()),
            "error_bound": equilibrium.and_then(|it| it.stationary.error_bound),
            "reversible": equilibrium.map(|it| it.is_reversible),
            "entropy_rate_bits": equilibrium.map(|it| it.entropy_rate_bits),
        })
    };
    let eigenvalue = |it: Eigenvalue| json!({"real": it.real, "imaginary": it.imaginary, "modulus": it.modulus(), "gap": it.gap});
    json!({
        "states": chain.size(),
        "transitions": chain.matrix().count(),
        "irreducible": classes.all.len() == 1,
        "primitive": classes.is_primitive(),
        "gap_bounds": second.map(Second::gaps),
        "second_eigenvalue": second.and_then(Second::value).map(eigenvalue),
        "relaxation_steps": analysis.relaxation_steps(),
        "classes": classes.all.iter().zip(equilibria.iter().map(Option::as_ref)).map(class).collect::<Value>(),
    })
}

pub(super) fn write_report(chain: &Chain, analysis: &Analysis, out: &mut Output) -> Result<()> {
    let (classes, count) = (&analysis.classes, analysis.classes.all.len());
    writeln!(out, "{}, {}", counted(chain.size(), "state"), counted(chain.matrix().count(), "transition"))?;
    writeln!(out, "Classes: {count} ({} recurrent)", classes.recurrent().count())?;
    writeln!(out, "Irreducible: {}\nPrimitive: {}", yes(count == 1), yes(classes.is_primitive()))?;
    if chain.size() > 1 {
        writeln!(out, "Second eigenvalue: {}", eigenvalue(analysis.second_eigenvalue))?;
    }
    if let Some(steps) = analysis.relaxation_steps() {
        writeln!(out, "Mixing: the distance from equilibrium shrinks e-fold in {} steps", short(steps))?;
    }
    let names = |states: &[usize]| listed(states.iter().map(|&state| chain.name(state).into_owned()), ", ");
    for (class, equilibrium) in classes.all.iter().zip(&analysis.equilibria).take(MOST_SHOWN) {
        let period = if class.period > 0 { &format!("period {}", class.period) } else { "never returned to" };
        writeln!(out, "\nClass {}: {}, {period}", chain.class_name(class), class.kind())?;
        writeln!(out, "  States: {}", names(&class.states))?;
        if class.period > 1 {
            let cycle =
                classes.cyclic_subclasses(class).into_iter().map(|states| format!("{{{}}}", names(&states)));
            writeln!(out, "  Cycle: {}", listed(cycle, " → "))?;
        }
        if let Some(equilibrium) = equilibrium.as_ref().filter(|_| class.states.len() > 1) {
            let shares = equilibrium.stationary.values.iter().map(|share| short(share.to_f64()));
            writeln!(out, "  Stationary: {}", listed(shares, ", "))?;
            writeln!(out, "  Reversible: {}", yes(equilibrium.is_reversible))?;
            writeln!(out, "  Entropy rate: {} bits a step", short(equilibrium.entropy_rate_bits))?;
        }
    }
    if count > MOST_SHOWN {
        writeln!(out, "\n{} more; --json lists every class", count - MOST_SHOWN)?;
    }
    Ok(())
}

fn eigenvalue(second: Option<Second>) -> String {
    // With the digits that tell it from 1.
    let modulus = |it: Eigenvalue| {
        if 0.0 < it.gap && it.gap < 1e-4 { format!("1 - {}", short(it.gap)) } else { short(it.modulus()) }
    };
    match second {
        Some(Second::Between([least, most])) => {
            format!("of modulus between 1 - {} and 1 - {}", short(most), short(least))
        }
        Some(Second::Found(it)) if it.imaginary > 1e-12 => {
            format!("{} ± {}i, of modulus {}", short(it.real), short(it.imaginary), modulus(it))
        }
        Some(Second::Found(it)) if it.real > 0.0 => modulus(it),
        Some(Second::Found(it)) => short(it.real),
        None => "not found; rounding or slow convergence leaves it in doubt".into(),
    }
}

fn listed(items: impl ExactSizeIterator<Item = String>, separator: &str) -> String {
    let more = items.len().saturating_sub(MOST_SHOWN);
    let shown = items.take(MOST_SHOWN).collect::<Vec<_>>().join(separator);
    if more > 0 { format!("{shown} and {more} more") } else { shown }
}

/// Six significant digits.
fn short(value: f64) -> String {
    Number(format!("{value:.5e}").parse().unwrap_or(value)).to_string()
}

fn yes(answer: bool) -> &'static str {
    if answer { "yes" } else { "no" }
}
