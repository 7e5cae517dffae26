//! Where the picture of a result goes.

use mendov_io::{Error, Finish, Finished, Output, Result};
use mendov_plot::{Diagram, Picture};

/// A picture as an SVG document.
#[derive(Clone, Debug, PartialEq)]
pub struct Svg(pub String);

/// Takes a picture. By default none is wanted.
#[derive(Default)]
pub struct Canvas {
    target: Target,
}

#[derive(Default)]
enum Target {
    #[default]
    Unwanted,
    Memory(Option<Svg>),
    Svg(Output),
    Png(Output),
}

impl Canvas {
    /// Keeps the picture for [`Canvas::into_svg`].
    pub fn collect() -> Self {
        Self { target: Target::Memory(None) }
    }

    /// Writes SVG.
    pub fn svg(output: Output) -> Self {
        Self { target: Target::Svg(output) }
    }

    /// Writes PNG.
    pub fn png(output: Output) -> Self {
        Self { target: Target::Png(output) }
    }

    /// Whether anything is done with the picture.
    pub fn is_wanted(&self) -> bool {
        !matches!(self.target, Target::Unwanted)
    }

    /// Takes the picture that `draw` makes, which is called only if one is wanted.
    pub fn draw(&mut self, draw: impl FnOnce() -> Result<Picture>) -> Result<()> {
        if self.is_wanted() { self.take(&draw()?) } else { Ok(()) }
    }

    /// Takes a picture that is drawn already.
    pub fn take(&mut self, picture: &Picture) -> Result<()> {
        match &mut self.target {
            Target::Unwanted => Ok(()),
            Target::Memory(kept) => {
                *kept = Some(Svg(picture.svg()));
                Ok(())
            }
            Target::Svg(output) => output.write(picture.svg().as_bytes()),
            Target::Png(output) => {
                let bytes = picture.png().map_err(|why| Error::new(why).in_file(output.name()))?;
                output.write(&bytes)
            }
        }
    }

    /// The picture of a canvas from [`Canvas::collect`].
    pub fn into_svg(self) -> Option<Svg> {
        if let Target::Memory(kept) = self.target { kept } else { None }
    }

    /// Draws `size` states, each with a name and the group that colours it, and the edges between them.
    pub(super) fn draw_diagram(
        &mut self,
        size: usize,
        node: impl Fn(usize) -> (String, String),
        edges: impl Iterator<Item = (usize, usize, f64)>,
    ) -> Result<()> {
        self.draw(|| {
            let most = Diagram::MOST_STATES;
            if size > most {
                let problem = format!("a diagram has room for {most} states, not {size}; leave out `plot`");
                return Err(Error::usage(problem));
            }
            Ok(Diagram { states: (0..size).map(node).collect(), transitions: edges.collect() }.draw())
        })
    }
}

pub(super) fn nothing_to_plot() -> Error {
    Error::new("there is nothing to plot: the input, or its region, has no letters")
}

impl Finish for Canvas {
    fn finish(self) -> Result<Finished> {
        match self.target {
            Target::Svg(output) | Target::Png(output) => output.finish(),
            Target::Memory(Some(svg)) => Ok(Finished::Value(Box::new(svg))),
            Target::Memory(None) | Target::Unwanted => Ok(Finished::Nothing),
        }
    }
}
