//! Model files to start from.

use std::path::Path;

use mendov_hmm::Model;
use mendov_io::Result;

use crate::files::{Report, counted, outputs};

const GUIDE: &str = "\
# A hidden Markov model for mendov. Omitted entries are zero, and training keeps them so.
#
# Keys of a state:
#   name, label   output reports the label, which defaults to the name and may be shared
#   start         the probability of starting here
#   emit          the probability of each letter; emit.CG is the row after CG; leave it out for a
#                 silent state
#   next, end     the probability of moving to each state, and of stopping; they sum to 1
#   min_duration  letters that each visit emits at least
#   frozen        what training leaves alone, such as [\"emit\", \"next.NAME\"]
#   tie           what training keeps equal under one name, such as { leave = \"next.NAME\" }
#   prior         pseudocounts, such as { emit = 1 }
";

/// Writes a model file with comments that explain its keys.
pub fn write_new(model: &Model, output: &Path) -> Result<Report> {
    let mut output = outputs::create(output, &["toml"])?;
    write!(output, "{GUIDE}\n{model}")?;
    output.commit()?;
    Ok(Report::new(format!("wrote a model with {}", counted(model.states().len(), "state"))))
}
