//! SVG as PDF and as PNG.

use krilla::page::PageSettings;
use krilla_svg::{SurfaceExt, SvgSettings};
use resvg::{tiny_skia, usvg};

use crate::size::MM_PER_INCH;
use crate::text;

/// The resolution that journals ask of figures in colour.
pub const PRINT_DPI: u32 = 300;

/// A pixel takes 4 bytes while it is drawn.
const MOST_MEGAPIXELS: f64 = 250.0;

const SVG_UNITS_PER_INCH: f32 = 96.0;
const POINTS_PER_INCH: f32 = 72.0;

fn parse(svg: &str) -> Result<usvg::Tree, String> {
    let mut options = usvg::Options::default();
    let fonts = options.fontdb_mut();
    for font in [dejavu::sans::regular(), dejavu::sans::oblique()] {
        fonts.load_font_source(usvg::fontdb::Source::Binary(std::sync::Arc::new(font)));
    }
    // Otherwise the file is the same on every computer.
    if !svg.chars().all(text::is_in_font) {
        fonts.load_system_fonts();
    }
    usvg::Tree::from_str(svg, &options).map_err(|error| error.to_string())
}

/// One page of vectors and text, with the fonts embedded, from [`Picture::svg`](crate::Picture::svg).
pub fn pdf(svg: &str) -> Result<Vec<u8>, String> {
    let tree = parse(svg)?;
    let points = |length: f32| length * POINTS_PER_INCH / SVG_UNITS_PER_INCH;
    let size = krilla::geom::Size::from_wh(points(tree.size().width()), points(tree.size().height()))
        .ok_or("the picture is empty")?;
    let mut document = krilla::Document::new();
    let mut page = document.start_page_with(PageSettings::new(size));
    page.surface().draw_svg(&tree, size, SvgSettings::default());
    page.finish();
    document.finish().map_err(|error| format!("cannot make a PDF: {error:?}"))
}

/// A PNG file that states its resolution, from [`Picture::svg`](crate::Picture::svg).
pub fn png(svg: &str, dpi: u32) -> Result<Vec<u8>, String> {
    let tree = parse(svg)?;
    let inches = [tree.size().width(), tree.size().height()].map(|side| f64::from(side / SVG_UNITS_PER_INCH));
    let [width, height] = pixels(inches, dpi)?;
    let mut image = tiny_skia::Pixmap::new(width, height).ok_or("the picture is empty")?;
    image.fill(tiny_skia::Color::WHITE);
    let scale = dpi as f32 / SVG_UNITS_PER_INCH;
    resvg::render(&tree, tiny_skia::Transform::from_scale(scale, scale), &mut image.as_mut());
    encode(image, dpi).map_err(|error| error.to_string())
}

/// The width and height of a PNG, unless it would be too large.
pub(crate) fn pixels(inches: [f64; 2], dpi: u32) -> Result<[u32; 2], String> {
    let [width, height] = inches.map(|side| (side * f64::from(dpi)).round().max(1.0));
    if width * height > MOST_MEGAPIXELS * 1e6 {
        return Err(format!(
            "a PNG has at most {MOST_MEGAPIXELS} million pixels, and this would have {width} by {height}; \
             lower `dpi`, or write PDF"
        ));
    }
    Ok([width as u32, height as u32])
}

/// Without the alpha channel, which journals refuse.
fn encode(image: tiny_skia::Pixmap, dpi: u32) -> Result<Vec<u8>, ::png::EncodingError> {
    let mut file = Vec::new();
    let mut encoder = ::png::Encoder::new(&mut file, image.width(), image.height());
    let per_metre = (f64::from(dpi) * 1000.0 / MM_PER_INCH).round() as u32;
    let unit = ::png::Unit::Meter;
    encoder.set_pixel_dims(Some(::png::PixelDimensions { xppu: per_metre, yppu: per_metre, unit }));
    encoder.set_color(::png::ColorType::Rgb);
    // Flat colours compress best as they are.
    encoder.set_filter(::png::Filter::NoFilter);

    let mut bytes = image.take();
    let pixels = bytes.len() / 4;
    (0..pixels).for_each(|pixel| bytes.copy_within(4 * pixel..4 * pixel + 3, 3 * pixel));
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&bytes[..3 * pixels])?;
    writer.finish()?;
    Ok(file)
}
