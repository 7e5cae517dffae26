//! Where the picture of a result goes.

use mendov_io::{Error, Finish, Finished, Output, Result};
use mendov_plot::{Diagram, Picture, Size};

/// A picture as an SVG document.
#[derive(Clone, Debug, PartialEq)]
pub struct Svg(pub String);

/// Takes a picture. By default none is wanted.
#[derive(Default)]
pub struct Canvas {
    target: Target,
    size: Option<Size>,
}

#[derive(Default)]
enum Target {
    #[default]
    Unwanted,
    Memory(Option<Svg>),
    Svg(Output),
    Pdf(Output),
    /// With its dots per inch.
    Png(Output, u32),
}

impl Canvas {
    /// Keeps the picture for [`Canvas::into_svg`].
    pub fn collect() -> Self {
        Self { target: Target::Memory(None), size: None }
    }

    /// Writes SVG.
    pub fn svg(output: Output) -> Self {
        Self { target: Target::Svg(output), size: None }
    }

    /// Writes PDF.
    pub fn pdf(output: Output) -> Self {
        Self { target: Target::Pdf(output), size: None }
    }

    /// Writes PNG, with so many dots per inch.
    pub fn png(output: Output, dpi: u32) -> Self {
        Self { target: Target::Png(output, dpi), size: None }
    }

    /// Lays the picture out for this size. With None, the picture chooses its own.
    pub fn with_size(self, size: Option<Size>) -> Self {
        Self { size, ..self }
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
        if self.is_wanted() { self.take_svg(Svg(picture.svg(self.size))) } else { Ok(()) }
    }

    /// Takes a picture that is laid out already.
    pub(crate) fn take_svg(&mut self, svg: Svg) -> Result<()> {
        let (output, bytes) = match &mut self.target {
            Target::Unwanted => return Ok(()),
            Target::Memory(kept) => {
                *kept = Some(svg);
                return Ok(());
            }
            Target::Svg(output) => (output, Ok(svg.0.into_bytes())),
            Target::Pdf(output) => (output, mendov_plot::pdf(&svg.0)),
            Target::Png(output, dpi) => (output, mendov_plot::png(&svg.0, *dpi)),
        };
        let bytes = bytes.map_err(|why| Error::new(why).in_file(output.name()))?;
        output.write(&bytes)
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
            Target::Svg(output) | Target::Pdf(output) | Target::Png(output, _) => output.finish(),
            Target::Memory(Some(svg)) => Ok(Finished::Value(Box::new(svg))),
            Target::Memory(None) | Target::Unwanted => Ok(Finished::Nothing),
        }
    }
}
