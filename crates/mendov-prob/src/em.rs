//! The one expectation-maximisation loop: convergence and safeguarded acceleration.
//!
//! Acceleration is SQUAREM (Varadhan and Roland 2008) on the logarithms of the parameters, so
//! positive parameters stay positive and zeros stay zero. A jump that lowers the objective is
//! thrown away, which keeps the accepted objectives monotone.
//!
//! ```
//! use mendov_prob::em::{Options, Problem, Step, fit};
//!
//! /// The frequency q of a recessive allele, from 16 affected people in 100.
//! struct Recessive;
//!
//! impl Problem for Recessive {
//!     type Error = std::convert::Infallible;
//!
//!     fn step(&mut self, q: &[f64]) -> Result<Step, Self::Error> {
//!         let q = q[0];
//!         let objective = 16.0 * (q * q).ln() + 84.0 * (1.0 - q * q).ln();
//!         Ok(Step { objective, next: vec![(32.0 + 84.0 * 2.0 * q / (1.0 + q)) / 200.0] })
//!     }
//!
//!     fn project(&self, q: &mut [f64]) {
//!         q[0] = q[0].min(0.999);
//!     }
//! }
//!
//! let options = Options { tolerance: 1e-12, ..Options::default() };
//! let found = fit(&mut Recessive, vec![0.9], &options).unwrap();
//! assert!((found.parameters[0] - 0.4).abs() < 1e-6);
//! ```

/// The outcome of one pass over the data.
#[derive(Clone, Debug)]
pub struct Step {
    /// The log-likelihood, plus any log prior, of the parameters the pass was given.
    pub objective: f64,
    /// The parameters that maximise the expected objective.
    pub next: Vec<f64>,
}

/// How a parameter is extrapolated, and how much it counts in setting the length of a jump.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scale {
    /// By its logarithm. It counts by its size, so those that are dying out hardly do.
    Probability,
    /// By its logarithm.
    Positive,
    /// By its value. It counts in this unit.
    Real(f64),
}

/// A model with hidden data, over a vector of parameters.
pub trait Problem {
    /// Why a pass can fail.
    type Error;

    /// One E step and one M step.
    fn step(&mut self, parameters: &[f64]) -> Result<Step, Self::Error>;

    /// Moves extrapolated parameters back to legal values, for example by normalising rows.
    fn project(&self, parameters: &mut [f64]);

    /// The scale of each parameter. Those left out are probabilities.
    fn scales(&self) -> Vec<Scale> {
        Vec::new()
    }

    /// Called with each accepted step and the passes so far, so that progress can be saved.
    fn accepted(&mut self, _step: &Step, _passes: usize) -> Result<(), Self::Error> {
        Ok(())
    }
}

/// When to stop, and whether to accelerate.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The most passes over the data.
    pub passes: usize,
    /// Stop once a pass, or an accelerated cycle, changes the objective by less than this.
    /// Zero runs every pass.
    pub tolerance: f64,
    /// Whether to extrapolate; false gives textbook EM.
    pub accelerate: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { passes: 500, tolerance: 1e-6, accelerate: true }
    }
}

/// The end of a run.
#[derive(Clone, Debug)]
pub struct Fit {
    /// The result of the last accepted M step.
    pub parameters: Vec<f64>,
    /// For each pass, the objective of the parameters accepted so far.
    pub trace: Vec<f64>,
    /// Whether the tolerance was met before the passes ran out.
    pub converged: bool,
}

impl Fit {
    /// The last objective seen; that of [`Fit::parameters`] is at least as high.
    pub fn objective(&self) -> f64 {
        self.trace.last().copied().unwrap_or(f64::NEG_INFINITY)
    }

    fn accept<P: Problem>(&mut self, problem: &mut P, step: Step) -> Result<(), P::Error> {
        problem.accepted(&step, self.trace.len() + 1)?;
        self.trace.push(step.objective);
        self.parameters = step.next;
        Ok(())
    }
}

/// Runs EM from `start`.
pub fn fit<P: Problem>(problem: &mut P, start: Vec<f64>, options: &Options) -> Result<Fit, P::Error> {
    let mut fit = Fit { parameters: start, trace: Vec::new(), converged: false };
    // Successive points of plain EM, oldest first; the last is `fit.parameters`.
    let mut recent = vec![fit.parameters.clone()];
    let mut longest_jump = GROWTH;
    let mut before_cycle = f64::NEG_INFINITY;
    while fit.trace.len() < options.passes && !fit.converged {
        mendov_runtime::check_interrupt();
        if let [first, second, third] = &recent[..] {
            let (mut jump, length) = extrapolate([first, second, third], &problem.scales(), longest_jump);
            problem.project(&mut jump);
            let step = problem.step(&jump)?;
            if step.objective >= fit.objective() {
                longest_jump *= if length == longest_jump { GROWTH } else { 1.0 };
                fit.accept(problem, step)?;
            } else {
                longest_jump = (length / GROWTH).max(1.0);
                fit.trace.push(fit.objective());
            }
            recent.clear();
        } else {
            let step = problem.step(&fit.parameters)?;
            let unmoved = |(new, old): (&f64, &f64)| (new - old).abs() <= 1e-13 * old.abs();
            fit.converged = options.tolerance > 0.0 && step.next.iter().zip(&fit.parameters).all(unmoved);
            fit.accept(problem, step)?;
        }
        if !options.accelerate {
            recent.clear();
        }
        if recent.is_empty() {
            fit.converged |= (fit.objective() - before_cycle).abs() < options.tolerance;
            before_cycle = fit.objective();
        }
        recent.push(fit.parameters.clone());
    }
    Ok(fit)
}

/// The factor by which the cap on a jump grows after a success and shrinks after a failure.
const GROWTH: f64 = 4.0;

/// No jump changes a parameter by more than this power of e, so none underflows to zero.
const MOST_CHANGE: f64 = 10.0;

/// The SQUAREM point beyond three successive EM points, and the step length used.
fn extrapolate(points: [&[f64]; 3], scales: &[Scale], longest: f64) -> (Vec<f64>, f64) {
    let [first, second, third] = points;
    let scale = |i: usize| scales.get(i).copied().unwrap_or(Scale::Probability);
    let differences = |i: usize| {
        let (early, late) = match scale(i) {
            Scale::Real(_) => (second[i] - first[i], third[i] - second[i]),
            _ => ((second[i] / first[i]).ln(), (third[i] / second[i]).ln()),
        };
        if early.is_finite() && late.is_finite() { (early, late - early) } else { (0.0, 0.0) }
    };
    let (mut speed, mut bend) = (0.0, 0.0);
    for (i, &value) in third.iter().enumerate() {
        let (r, v) = differences(i);
        let (weight, r, v) = match scale(i) {
            Scale::Probability => (value, r, v),
            Scale::Positive => (1.0, r, v),
            Scale::Real(unit) if unit > 0.0 => (1.0, r / unit, v / unit),
            Scale::Real(_) => continue,
        };
        speed += weight * r * r;
        bend += weight * v * v;
    }
    let length = if bend > 0.0 { (speed / bend).sqrt().clamp(1.0, longest) } else { 1.0 };
    let jump = |i: usize| {
        let (r, v) = differences(i);
        let change = 2.0 * (length - 1.0) * r + (length * length - 1.0) * v;
        match scale(i) {
            Scale::Real(_) => third[i] + change,
            _ => third[i] * change.clamp(-MOST_CHANGE, MOST_CHANGE).exp(),
        }
    };
    ((0..third.len()).map(jump).collect(), length)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The weight of the first of two known, similar coins: slow for plain EM.
    struct Mixture;

    impl Problem for Mixture {
        type Error = ();

        fn step(&mut self, weights: &[f64]) -> Result<Step, ()> {
            let (mut objective, mut first) = (0.0, 0.0);
            for (count, a, b) in [(530.0, 0.6, 0.5), (470.0, 0.4, 0.5)] {
                let p = weights[0] * a + weights[1] * b;
                objective += count * f64::ln(p);
                first += count * weights[0] * a / p / 1000.0;
            }
            Ok(Step { objective, next: vec![first, 1.0 - first] })
        }

        fn project(&self, weights: &mut [f64]) {
            crate::normalise(weights);
        }
    }

    #[test]
    fn acceleration_is_monotone_and_reaches_the_exact_optimum_sooner() {
        let run = |accelerate| {
            let options = Options { passes: 5000, tolerance: 1e-11, accelerate };
            fit(&mut Mixture, vec![0.9, 0.1], &options).unwrap()
        };
        let (plain, fast) = (run(false), run(true));
        for found in [&plain, &fast] {
            assert!(found.converged && found.trace.is_sorted());
            assert!((found.parameters[0] - 0.3).abs() < 1e-4);
        }
        assert!(fast.trace.len() * 10 < plain.trace.len());
    }

    #[test]
    fn zero_tolerance_runs_every_pass() {
        let options = Options { passes: 7, tolerance: 0.0, accelerate: false };
        assert_eq!(fit(&mut Mixture, vec![0.3, 0.7], &options).unwrap().trace.len(), 7);
    }
}
