//! Shapes and text, collected as SVG. The origin is at the top left.

use std::fmt::{self, Display, Write};

use crate::colours::{Class, Colour};
use crate::text::{FAMILY, Style, TITLE, escaped};

/// Around every figure.
pub(crate) const MARGIN: f64 = 8.0;
/// From one line of text to the next.
pub(crate) const LINE: f64 = 16.0;

pub(crate) type Point = [f64; 2];

/// A coordinate, to two places.
pub(crate) struct Rounded(pub f64);

impl Display for Rounded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        ((self.0 * 100.0).round() / 100.0).fmt(f)
    }
}

/// The look of a line.
#[derive(Clone, Copy)]
pub(crate) struct Stroke {
    colour: Colour,
    width: f64,
    attributes: &'static str,
}

impl Stroke {
    pub const fn new(colour: Colour, width: f64) -> Self {
        Self { colour, width, attributes: "" }
    }

    pub fn dashed(self) -> Self {
        Self { attributes: r#" stroke-dasharray="4 3""#, ..self }
    }

    pub fn translucent(self) -> Self {
        Self { attributes: r#" stroke-opacity="0.7""#, ..self }
    }
}

/// A figure so far.
pub(crate) struct Sheet {
    pub width: f64,
    /// Figures grow downwards: the next part goes here.
    pub height: f64,
    elements: String,
}

/// The SVG path through some points. Any that is not finite is left out.
pub(crate) fn path_through(points: impl IntoIterator<Item = Point>) -> String {
    let mut path = String::new();
    for [x, y] in points.into_iter().filter(|[x, y]| x.is_finite() && y.is_finite()) {
        let command = if path.is_empty() { 'M' } else { 'L' };
        write!(path, "{command}{} {}", Rounded(x), Rounded(y)).expect("strings grow");
    }
    path
}

impl Sheet {
    pub fn new(width: f64) -> Self {
        Self { width, height: MARGIN, elements: String::new() }
    }

    /// A new sheet that starts with a title.
    pub fn titled(width: f64, title: &str) -> Self {
        let mut sheet = Self::new(width);
        for line in TITLE.wrapped(title, width - 2.0 * MARGIN) {
            let top = sheet.grow(LINE);
            sheet.text([width / 2.0, top + LINE / 2.0], &line, TITLE);
        }
        sheet.grow(if title.is_empty() { 0.0 } else { MARGIN });
        sheet
    }

    /// Makes room at the bottom, and returns where it starts.
    pub fn grow(&mut self, height: f64) -> f64 {
        self.height += height;
        self.height - height
    }

    pub fn add(&mut self, element: impl Display) {
        writeln!(self.elements, "{element}").expect("strings grow");
    }

    /// Puts the shapes of another sheet behind these.
    pub fn underlay(&mut self, other: Self) {
        self.elements.insert_str(0, &other.elements);
    }

    /// From its left, top, width and height.
    pub fn rectangle(&mut self, bounds: [f64; 4], fill: impl Display) {
        let [x, y, width, height] = bounds.map(Rounded);
        self.add(format_args!(r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{fill}"/>"#));
    }

    pub fn disc(&mut self, centre: Point, radius: f64, fill: impl Display) {
        let [x, y] = centre.map(Rounded);
        self.add(format_args!(r#"<circle cx="{x}" cy="{y}" r="{radius}" fill="{fill}"/>"#));
    }

    pub fn cross(&mut self, [x, y]: Point, radius: f64, colour: Colour) {
        let bar = |rise: f64| path_through([[x - radius, y - rise], [x + radius, y + rise]]);
        self.stroke(&(bar(radius) + &bar(-radius)), Stroke::new(colour, 1.3));
    }

    pub fn fill(&mut self, path: &str, fill: impl Display) {
        self.add(format_args!(r#"<path d="{path}" fill="{fill}"/>"#));
    }

    pub fn stroke(&mut self, path: &str, Stroke { colour, width, attributes }: Stroke) {
        self.add(format_args!(
            r#"<path d="{path}" fill="none" stroke="{colour}" stroke-width="{width}"{attributes}/>"#
        ));
    }

    pub fn line(&mut self, points: impl IntoIterator<Item = Point>, stroke: Stroke) {
        self.stroke(&path_through(points), stroke);
    }

    /// One line, whose capitals are centred on the height of its place.
    pub fn text(
        &mut self,
        place: Point,
        text: &str,
        Style { size, anchor, angle, colour, is_italic }: Style,
    ) {
        let [x, y, base] = [place[0], place[1], place[1] + 0.36 * size].map(Rounded);
        let mut attributes = format!(r#"font-size="{size}" text-anchor="{anchor}" fill="{colour}""#);
        if angle != 0.0 {
            attributes += &format!(r#" transform="rotate({} {x} {y})""#, -angle);
        }
        if is_italic {
            attributes += r#" font-style="italic""#;
        }
        self.add(format_args!(r#"<text x="{x}" y="{base}" {attributes}>{}</text>"#, escaped(text)));
    }

    /// Writes a name in a box that is filled with its class, if it fits there.
    pub fn name_box(&mut self, [x, y, width, height]: [f64; 4], name: &str, class: Class, style: Style) {
        let (centre, length) = ([x + width / 2.0, y + height / 2.0], style.width(name) + 4.0);
        if length <= width && style.size <= height {
            // Stripes would hide it.
            if class.0 >= Class::PLAIN {
                let top = centre[1] - style.size / 2.0;
                self.rectangle([centre[0] - length / 2.0, top, length, style.size], class.colour());
            }
            self.text(centre, name, style.on(class.colour()));
        }
    }

    /// The whole SVG, with these attributes for its size.
    pub fn document(&self, size: &str) -> String {
        let [width, height] = [self.width, self.height].map(Rounded);
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" {size} viewBox=\"0 0 {width} {height}\" \
             font-family=\"{FAMILY}\" stroke-linejoin=\"round\">\n\
             <rect width=\"{width}\" height=\"{height}\" fill=\"#ffffff\"/>\n{}</svg>\n",
            self.elements
        )
    }
}
