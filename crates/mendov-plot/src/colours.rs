//! Colours that stay apart for colour-blind readers.

use std::fmt;

/// Red, green and blue.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Colour(pub [u8; 3]);

pub(crate) const BLUE: Colour = Colour::hex(0x0072b2);
pub(crate) const ORANGE: Colour = Colour::hex(0xe69f00);
pub(crate) const GREEN: Colour = Colour::hex(0x009e73);
pub(crate) const PURPLE: Colour = Colour::hex(0xcc79a7);
pub(crate) const SKY: Colour = Colour::hex(0x56b4e9);
pub(crate) const VERMILION: Colour = Colour::hex(0xd55e00);
pub(crate) const GREY: Colour = Colour::hex(0x555555);

pub(crate) const INK: Colour = Colour::hex(0x000000);
pub(crate) const FAINT: Colour = Colour::hex(0xdddddd);
pub(crate) const WHITE: Colour = Colour::hex(0xffffff);

/// Okabe and Ito's colours, but for their yellow, which is too pale for a line.
pub(crate) const OF_LINES: [Colour; 7] = [BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION, GREY];

/// Each colour after Okabe and Ito's eight is the farthest from white and from all before it, in the worst
/// case of normal vision and the three dichromacies.
const OF_AREAS: [Colour; 16] = [
    BLUE,
    ORANGE,
    GREEN,
    PURPLE,
    SKY,
    VERMILION,
    GREY,
    Colour::hex(0xf0e442),
    Colour::hex(0x662200),
    Colour::hex(0xaaee88),
    Colour::hex(0x550066),
    Colour::hex(0xaa5533),
    Colour::hex(0x33eeaa),
    Colour::hex(0xaaaa66),
    Colour::hex(0x223344),
    Colour::hex(0x774477),
];

impl Colour {
    pub const fn hex(rgb: u32) -> Self {
        let [_, red, green, blue] = rgb.to_be_bytes();
        Self([red, green, blue])
    }

    /// This colour on white, at a strength from 0 to 1.
    pub fn tint(self, strength: f64) -> Self {
        Self(self.0.map(|channel| (255.0 - strength * f64::from(255 - channel)).round() as u8))
    }

    /// Black or white, whichever is more easily read on it.
    pub fn ink(self) -> Self {
        let [red, green, blue] = self.0.map(f64::from);
        if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 125.0 { INK } else { WHITE }
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(f, "#{red:02x}{green:02x}{blue:02x}")
    }
}

/// The fill of a state, a family or a group, by its number. When the colours run out, they return with stripes.
#[derive(Clone, Copy)]
pub(crate) struct Class(pub usize);

impl Class {
    /// So many have a plain colour.
    pub const PLAIN: usize = OF_AREAS.len();

    pub fn colour(self) -> Colour {
        OF_AREAS[self.0 % Self::PLAIN]
    }

    /// The SVG that defines its stripes, if it has any. Its entry in the key carries this.
    pub fn pattern(self) -> Option<String> {
        let round = (self.0 / Self::PLAIN).checked_sub(1)?;
        let (class, colour, angle) = (self.0, self.colour(), [45, 135, 90, 0][round % 4]);
        Some(format!(
            "<pattern id=\"class{class}\" width=\"5\" height=\"5\" patternUnits=\"userSpaceOnUse\" \
             patternTransform=\"rotate({angle})\"><path d=\"M-1 -1h7v7h-7z\" fill=\"{colour}\"/>\
             <path d=\"M2 -1h1.5v7h-1.5z\" fill=\"{WHITE}\"/></pattern>"
        ))
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 < Self::PLAIN { self.colour().fmt(f) } else { write!(f, "url(#class{})", self.0) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Matrix = [[f64; 3]; 3];

    /// Normal vision, and protanopia, deuteranopia and tritanopia after Machado et al. 2009.
    const VISIONS: [Matrix; 4] = [
        [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
        [[0.1523, 1.0526, -0.2049], [0.1145, 0.7863, 0.0992], [-0.0039, -0.0481, 1.0520]],
        [[0.3673, 0.8606, -0.2280], [0.2801, 0.6725, 0.0474], [-0.0118, 0.0429, 0.9689]],
        [[1.2555, -0.0767, -0.1788], [-0.0784, 0.9308, 0.1476], [0.0047, 0.6914, 0.3039]],
    ];
    const RELATIVE_XYZ: Matrix =
        [[0.4339, 0.3762, 0.1899], [0.2126, 0.7152, 0.0722], [0.0177, 0.1095, 0.8728]];

    fn cielab(colour: Colour, vision: Matrix) -> [f64; 3] {
        let times = |matrix: Matrix, rgb: [f64; 3]| {
            matrix.map(|row| row.iter().zip(rgb).map(|(a, b)| a * b).sum::<f64>().clamp(0.0, 1.0))
        };
        let linear = colour.0.map(|channel| ((f64::from(channel) / 255.0 + 0.055) / 1.055).powf(2.4));
        let [x, y, z] = times(RELATIVE_XYZ, times(vision, linear)).map(f64::cbrt);
        [116.0 * y, 500.0 * (x - y), 200.0 * (y - z)]
    }

    #[test]
    fn every_two_colours_stay_apart_in_every_kind_of_vision() {
        for vision in VISIONS {
            for (index, &one) in OF_AREAS.iter().enumerate() {
                for &other in OF_AREAS[..index].iter().chain(&[WHITE]) {
                    let (a, b) = (cielab(one, vision), cielab(other, vision));
                    let distance = (a[0] - b[0]).hypot(a[1] - b[1]).hypot(a[2] - b[2]);
                    assert!(distance > 15.0, "{one} and {other} are {distance} apart");
                }
            }
        }
    }
}
