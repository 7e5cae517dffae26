//! The logo of a profile.

use mendov_io::Result;
use mendov_plot::Logo;
use mendov_profile::Profile;

use crate::options::{self, Options as _};
use crate::verbs::motif::logo::{Span, Summary, frame};
use crate::verbs::{Report, counted};

/// What to draw.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// Draw only these nodes, counted from 1
    #[option(value = "FIRST-LAST")]
    pub columns: Option<Span>,
    /// Text above the logo; by default the profile's name and description
    pub title: Option<String>,
}

/// A stack is as high as its match state's information times the probability that a path uses that state.
pub fn run(profile: &Profile, options: &Options) -> Result<Report<Summary>> {
    options.check()?;
    let most_bits = (profile.alphabet().len() as f64).log2();
    let stack = |(node, used): (usize, f64)| {
        let row = profile.emissions(node);
        let information_bits = most_bits - mendov_prob::information::entropy_bits(row);
        row.iter().map(|p| p * information_bits * used).collect()
    };
    let mut logo = Logo {
        title: format!("{} {}", profile.name, profile.description.as_deref().unwrap_or_default()),
        letters: profile.alphabet().symbols().concat(),
        first: 1,
        columns: (1..).zip(profile.occupancy()).map(stack).collect(),
    };
    frame(&mut logo, options.columns.as_ref(), options.title.as_ref())?;
    Ok(Report::new(Summary {
        subject: format!("a profile of {}", counted(profile.len(), "node")),
        logos: vec![logo],
    }))
}
