//! The lanes of genes and of regions.

use std::ops::Range;

use kuva::render::render::{Primitive, TextAnchor, TextSpan};

use super::{Block, Gene, SMALL_FONT, Sheet, WIDTH, text_width};
use crate::canvas::text;
use crate::label;

const GENE_COLOUR: &str = "#1f3b66";
/// A gene's model and its name below.
const GENE_ROW: f64 = 34.0;
const BLOCK_HEIGHT: f64 = 12.0;
/// Between neighbours in a row.
const CLEARANCE: f64 = 8.0;

impl Sheet {
    /// The pixels of a name that is centred on `pixels`, as far as the lane's ends allow.
    fn name_place(&self, name: &str, pixels: &Range<f64>) -> Range<f64> {
        let width = text_width(name, SMALL_FONT);
        let start =
            (pixels.start.midpoint(pixels.end) - width / 2.0).min(self.left + WIDTH - width).max(self.left);
        start..start + width
    }

    /// Each gene goes in the first row where neither it nor its name touches another.
    pub(super) fn draw_genes(&mut self, name: &str, genes: &[Gene]) -> f64 {
        self.name_lane(&[name], BLOCK_HEIGHT);
        let mut rows: Vec<Vec<Range<f64>>> = vec![Vec::new()];
        for gene in genes {
            // The arrow shows the strand even of a gene without introns.
            let (before, after) = match gene.is_reverse {
                Some(true) => ("← ", ""),
                Some(false) => ("", " →"),
                None => ("", ""),
            };
            let pixels = self.pixels(&gene.range);
            let place = self.name_place(&format!("{before}{}{after}", gene.name), &pixels);
            let taken = pixels.start.min(place.start)..pixels.end.max(place.end) + CLEARANCE;
            let is_free =
                |row: &Vec<Range<f64>>| row.iter().all(|it| it.end <= taken.start || taken.end <= it.start);
            let row = rows.iter().position(is_free).unwrap_or(rows.len());
            rows.resize(rows.len().max(row + 1), Vec::new());
            rows[row].push(taken);

            let top = self.top + GENE_ROW * row as f64;
            self.draw_model(gene, top);
            // Spans are never read as mathematics.
            let italic = TextSpan { italic: true, ..TextSpan::plain(label(&gene.name).replace("\\$", "$")) };
            let spans = [TextSpan::plain(before), italic, TextSpan::plain(after)];
            self.marks.push(Primitive::RichText {
                x: place.start.midpoint(place.end),
                y: top + BLOCK_HEIGHT + 12.0,
                spans: spans.into_iter().filter(|span| !span.text.is_empty()).collect(),
                size: SMALL_FONT,
                anchor: TextAnchor::Middle,
                color: None,
            });
        }
        GENE_ROW * rows.len() as f64 - 9.0
    }

    /// A line with arrowheads for the introns, low boxes for exons, and tall ones for their coding parts.
    fn draw_model(&mut self, gene: &Gene, top: f64) {
        const ARROW_SPACING: f64 = 18.0;
        let (pixels, y) = (self.pixels(&gene.range), top + BLOCK_HEIGHT / 2.0);
        self.line(vec![(pixels.start, y), (pixels.end, y)], GENE_COLOUR, 1.0);
        if let Some(is_reverse) = gene.is_reverse {
            let ahead = if is_reverse { -1.5 } else { 1.5 };
            for pair in gene.exons.windows(2) {
                let Range { start, end } = self.pixels(&(pair[0].end..pair[1].start));
                let arrows = ((end - start) / ARROW_SPACING + 0.3) as usize;
                for x in (0..arrows).map(|arrow| start + (end - start) * (arrow as f64 + 0.5) / arrows as f64)
                {
                    self.line(
                        vec![(x - ahead, y - 3.0), (x + ahead, y), (x - ahead, y + 3.0)],
                        GENE_COLOUR,
                        0.8,
                    );
                }
            }
        }
        for (parts, height) in [(&gene.exons, BLOCK_HEIGHT / 2.0), (&gene.coding, BLOCK_HEIGHT)] {
            for part in parts.iter().filter(|part| part.start < self.span.end && self.span.start < part.end) {
                self.marks.push(self.bar(part, y - height / 2.0, height, GENE_COLOUR));
            }
        }
    }

    pub(super) fn draw_blocks(&mut self, name: &str, blocks: &[Block], colour: &str) -> f64 {
        self.name_lane(&[name], BLOCK_HEIGHT);
        let y = self.top + BLOCK_HEIGHT / 2.0;
        self.line(vec![(self.left, y), (self.left + WIDTH, y)], "#dddddd", 0.6);
        for block in blocks {
            let own = block.colour.map(|[red, green, blue]| format!("#{red:02x}{green:02x}{blue:02x}"));
            self.marks.push(self.bar(&block.range, self.top, BLOCK_HEIGHT, own.as_deref().unwrap_or(colour)));
        }
        BLOCK_HEIGHT
    }

    /// Writes the blocks' names below them if all fit, and otherwise those that are no wider than their
    /// blocks. Returns the height that this adds.
    pub(super) fn name_blocks(&mut self, blocks: &[Block]) -> f64 {
        let mut names = Vec::new();
        for (name, block) in blocks.iter().filter_map(|block| Some((block.name.as_deref()?, block))) {
            let pixels = self.pixels(&block.range);
            names.push((name, self.name_place(name, &pixels), pixels.end - pixels.start));
        }
        names.sort_by(|a, b| a.1.start.total_cmp(&b.1.start));
        let touch = |left: &Range<f64>, right: &Range<f64>| right.start < left.end + CLEARANCE / 2.0;
        if names.windows(2).any(|pair| touch(&pair[0].1, &pair[1].1)) {
            names.retain(|(_, place, width)| place.end - place.start <= *width);
            names.dedup_by(|right, left| touch(&left.1, &right.1));
        }
        for (name, place, _) in &names {
            let (x, y) = (place.start.midpoint(place.end), self.top + BLOCK_HEIGHT + 12.0);
            self.marks.push(text(x, y, name, SMALL_FONT, TextAnchor::Middle));
        }
        if names.is_empty() { 0.0 } else { 12.0 }
    }
}
