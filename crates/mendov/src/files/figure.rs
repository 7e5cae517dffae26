//! The size and resolution of pictures.

use mendov_io::{Error, Finish, Finished, Result};
use mendov_plot::{PRINT_DPI, Size};

use super::Destination;
use crate::options::{Argument, Kind, Options, Value};
use crate::verbs::{Canvas, Svg};

/// How large a job's pictures are.
#[derive(Clone, Copy, Debug, Options)]
pub struct FigureOptions {
    /// The picture's width, or its width and height, in mm, cm or in: 85mm, 180x60mm
    #[option(value = "SIZE")]
    pub plot_size: Option<Size>,
    /// The resolution of a PNG picture, in dots per inch
    #[option(default = PRINT_DPI, range = 50..=2400)]
    pub dpi: u32,
}

impl Argument for Size {
    fn kind() -> Kind {
        Kind::Text
    }

    fn parse(value: Value) -> Result<Self, String> {
        value.text()?.parse()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Svg,
    Pdf,
    Png,
}

impl FigureOptions {
    /// Writes a picture that was kept in memory, in the format of the file's extension. It keeps its size.
    pub fn save(self, picture: Svg, file: &Destination) -> Result<()> {
        self.check()?;
        let mut canvas = self.canvas(file)?;
        canvas.take_svg(picture)?;
        if let Finished::File(output) = canvas.finish()? { output.commit() } else { Ok(()) }
    }

    /// The canvas of a job's only picture.
    pub(super) fn canvas(self, plot: &Destination) -> Result<Canvas> {
        self.canvases([plot]).map(|[canvas]| canvas)
    }

    /// The canvases of all its pictures.
    pub(super) fn canvases<const N: usize>(self, plots: [&Destination; N]) -> Result<[Canvas; N]> {
        let is_set = self.plot_size.is_some() || self.dpi != PRINT_DPI;
        if is_set && !plots.iter().any(|plot| plot.is_set()) {
            return Err(Error::usage("`plot_size` and `dpi` describe a picture; give `plot`"));
        }
        let mut canvases = plots.map(|_| Canvas::default());
        for (canvas, plot) in canvases.iter_mut().zip(plots) {
            *canvas = self.open(plot)?.with_size(self.plot_size);
        }
        Ok(canvases)
    }

    fn open(self, plot: &Destination) -> Result<Canvas> {
        Ok(match plot.open(&[("svg", Format::Svg), ("pdf", Format::Pdf), ("png", Format::Png)])? {
            Some((output, Format::Svg)) => Canvas::svg(output),
            Some((output, Format::Pdf)) => Canvas::pdf(output),
            Some((output, Format::Png)) => {
                self.plot_size.map_or(Ok(()), |size| size.check_dpi(self.dpi)).map_err(Error::usage)?;
                Canvas::png(output, self.dpi)
            }
            None if *plot == Destination::Memory => Canvas::collect(),
            None => Canvas::default(),
        })
    }
}
