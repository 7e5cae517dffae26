//! Fitting a figure to a size.
//!
//! Figures are laid out in units of 1/4.5 mm, so that text of 12 units is 7.6 points at every size.

use crate::Size;
use crate::sheet::{Rounded, Sheet};

const UNITS_PER_MM: f64 = 4.5;
/// The width of a journal's page, and of a figure that takes one and a half of its two columns.
pub(crate) const PAGE: f64 = 180.0 * UNITS_PER_MM;
pub(crate) const WIDE_COLUMN: f64 = 120.0 * UNITS_PER_MM;

/// The room that a figure has.
#[derive(Clone, Copy)]
pub(crate) struct Frame {
    /// None leaves the choice to the figure.
    pub width: Option<f64>,
    /// The factor for those heights that can give, such as a panel's but not a label's.
    pub stretch: f64,
}

impl Frame {
    const FREE: Self = Self { width: None, stretch: 1.0 };
}

/// Something that can be drawn.
pub(crate) trait Figure: Send + Sync {
    /// The sheet is wider than the frame only if the figure cannot be made narrower.
    fn lay_out(&self, frame: Frame) -> Sheet;
}

/// A figure that is ready to be laid out.
pub struct Picture(Box<dyn Figure>);

impl Picture {
    pub(crate) fn of(figure: impl Figure + 'static) -> Self {
        Self(Box::new(figure))
    }

    /// An SVG document of this size, or else of one that suits the figure. A figure that cannot be laid out
    /// so small is scaled down.
    pub fn svg(&self, size: Option<Size>) -> String {
        let sheet = size.map_or_else(|| self.0.lay_out(Frame::FREE), |size| self.fit(size));
        let width = size.map_or(sheet.width / UNITS_PER_MM, |size| size.width);
        let height = size.and_then(|size| size.height).unwrap_or(width * sheet.height / sheet.width);
        sheet.document(&format!(r#"width="{}mm" height="{}mm""#, Rounded(width), Rounded(height)))
    }

    /// An SVG element for a web page, with a pixel for each unit.
    pub(crate) fn inline(&self) -> String {
        let sheet = self.0.lay_out(Frame::FREE);
        sheet.document(&format!(r#"role="img" width="{:.0}" height="{:.0}""#, sheet.width, sheet.height))
    }

    fn fit(&self, size: Size) -> Sheet {
        const LEAST_STRETCH: f64 = 0.4;
        let lay_out = |width, stretch| self.0.lay_out(Frame { width: Some(width), stretch });
        let usual = lay_out(size.width * UNITS_PER_MM, 1.0);
        let Some(aspect) = size.height.map(|height| height / size.width) else { return usual };

        // A sheet's height is linear in the stretch, so two layouts show which stretch fills the size.
        let flexible = lay_out(usual.width, 2.0).height - usual.height;
        let spare = usual.width * aspect - usual.height;
        let stretch = if flexible > 0.0 { (1.0 + spare / flexible).max(LEAST_STRETCH) } else { 1.0 };
        let height = usual.height + (stretch - 1.0) * flexible;
        lay_out(usual.width.max(height / aspect), stretch)
    }
}
