//! The size of a picture on paper.

use std::ops::RangeInclusive;
use std::str::FromStr;

pub(crate) const MM_PER_INCH: f64 = 25.4;

const WIDTHS: RangeInclusive<f64> = 50.0..=1000.0;
const HEIGHTS: RangeInclusive<f64> = 20.0..=1000.0;

/// A width, and perhaps a height. Without one, a picture is as high as it needs to be.
///
/// ```
/// use mendov_plot::Size;
///
/// assert_eq!("18x6cm".parse(), Size::new(180.0, Some(60.0)));
/// assert!("800x600".parse::<Size>().is_err());
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size {
    pub(crate) width: f64,
    pub(crate) height: Option<f64>,
}

impl Size {
    /// In millimetres. The error says what to give instead.
    pub fn new(width: f64, height: Option<f64>) -> Result<Self, String> {
        for (side, length, allowed) in [("width", Some(width), WIDTHS), ("height", height, HEIGHTS)] {
            if length.is_some_and(|length| !allowed.contains(&length)) {
                return Err(format!("give a {side} from {} to {} mm", allowed.start(), allowed.end()));
            }
        }
        Ok(Self { width, height })
    }

    /// Refuses a resolution at which a PNG of this size would be too large. Without a height, the least
    /// is assumed.
    pub fn check_dpi(self, dpi: u32) -> Result<(), String> {
        let sides = [self.width, self.height.unwrap_or(*HEIGHTS.start())];
        crate::export::pixels(sides.map(|side| side / MM_PER_INCH), dpi).map(drop)
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.to_lowercase();
        let (width, height) = match text.split_once(['x', '×']) {
            Some((width, height)) => (width, Some(height)),
            None => (text.as_str(), None),
        };
        let advice = "give a width, or a width and a height, in mm, cm or in, such as 85mm or 180x60mm";
        let shared_unit = split_unit(&text).1;
        let millimetres = |length: &str| {
            let (number, unit) = split_unit(length);
            Some(number.trim().parse::<f64>().ok()? * unit.or(shared_unit)?)
        };
        let height = height.map(|height| millimetres(height).ok_or(advice)).transpose()?;
        Self::new(millimetres(width).ok_or(advice)?, height)
    }
}

/// What stands before a length's unit, and the millimetres in that unit.
fn split_unit(length: &str) -> (&str, Option<f64>) {
    let split = |(name, unit)| Some((length.trim_end().strip_suffix(name)?, Some(unit)));
    [("mm", 1.0), ("cm", 10.0), ("in", MM_PER_INCH)].into_iter().find_map(split).unwrap_or((length, None))
}
