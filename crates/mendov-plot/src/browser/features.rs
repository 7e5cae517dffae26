//! The lanes of genes and of regions.

use std::ops::Range;

use super::{Block, Gene, View};
use crate::colours::Colour;
use crate::sheet::Stroke;
use crate::text::{SMALL, Style};

const GENE_COLOUR: Colour = Colour::hex(0x1f3b66);
/// A gene's model and its name below.
const GENE_ROW: f64 = 32.0;
const BLOCK_HEIGHT: f64 = 12.0;
/// Between neighbours in a row.
const CLEARANCE: f64 = 8.0;

impl View {
    /// The extent of a name that is centred on `extent`, as far as the lane's ends allow.
    fn name_place(&self, name: &str, extent: &Range<f64>) -> Range<f64> {
        let width = SMALL.width(name);
        let start = (extent.start.midpoint(extent.end) - width / 2.0)
            .min(self.left + self.width - width)
            .max(self.left);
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
            let extent = self.extent(&gene.range);
            let name = SMALL.shortened(&gene.name, self.width / 2.0);
            let place = self.name_place(&format!("{before}{name}{after}"), &extent);
            let taken = extent.start.min(place.start)..extent.end.max(place.end) + CLEARANCE;
            let is_free =
                |row: &Vec<Range<f64>>| row.iter().all(|it| it.end <= taken.start || taken.end <= it.start);
            let row = rows.iter().position(is_free).unwrap_or(rows.len());
            rows.resize(rows.len().max(row + 1), Vec::new());
            rows[row].push(taken);

            let top = self.top() + GENE_ROW * row as f64;
            self.draw_model(gene, top);
            let y = top + BLOCK_HEIGHT + 8.0;
            let italic = Style { is_italic: true, ..SMALL.starts() };
            self.sheet.text([place.start + SMALL.width(before), y], &name, italic);
            match gene.is_reverse {
                Some(true) => self.sheet.text([place.start, y], before.trim(), SMALL.starts()),
                Some(false) => self.sheet.text([place.end, y], after.trim(), SMALL.ends()),
                None => {}
            }
        }
        GENE_ROW * rows.len() as f64 - 7.0
    }

    /// A line with arrowheads for the introns, low boxes for exons, and tall ones for their coding parts.
    fn draw_model(&mut self, gene: &Gene, top: f64) {
        const ARROW_SPACING: f64 = 18.0;
        let (extent, y) = (self.extent(&gene.range), top + BLOCK_HEIGHT / 2.0);
        self.sheet.line([[extent.start, y], [extent.end, y]], Stroke::new(GENE_COLOUR, 1.0));
        if let Some(is_reverse) = gene.is_reverse {
            let ahead = if is_reverse { -1.5 } else { 1.5 };
            for pair in gene.exons.windows(2) {
                let Range { start, end } = self.extent(&(pair[0].end..pair[1].start));
                let arrows = ((end - start) / ARROW_SPACING + 0.3) as usize;
                for x in (0..arrows).map(|arrow| start + (end - start) * (arrow as f64 + 0.5) / arrows as f64)
                {
                    let head = [[x - ahead, y - 3.0], [x + ahead, y], [x - ahead, y + 3.0]];
                    self.sheet.line(head, Stroke::new(GENE_COLOUR, 0.8));
                }
            }
        }
        for (parts, height) in [(&gene.exons, BLOCK_HEIGHT / 2.0), (&gene.coding, BLOCK_HEIGHT)] {
            for part in parts.iter().filter(|part| part.start < self.span.end && self.span.start < part.end) {
                self.sheet.rectangle(self.bar(part, y - height / 2.0, height), GENE_COLOUR);
            }
        }
    }

    pub(super) fn draw_blocks(&mut self, name: &str, blocks: &[Block], colour: Colour) -> f64 {
        self.name_lane(&[name], BLOCK_HEIGHT);
        self.draw_base_line(self.top() + BLOCK_HEIGHT / 2.0);
        for block in blocks {
            self.sheet.rectangle(
                self.bar(&block.range, self.top(), BLOCK_HEIGHT),
                block.colour.map_or(colour, Colour),
            );
        }
        BLOCK_HEIGHT
    }

    /// Writes the blocks' names below them if all fit, and otherwise those that are no wider than their
    /// blocks. Returns the height that this adds.
    pub(super) fn name_blocks(&mut self, blocks: &[Block]) -> f64 {
        let mut names = Vec::new();
        for (name, block) in blocks.iter().filter_map(|block| Some((block.name.as_deref()?, block))) {
            let extent = self.extent(&block.range);
            names.push((name, self.name_place(name, &extent), extent.end - extent.start));
        }
        names.sort_by(|a, b| a.1.start.total_cmp(&b.1.start));
        let touch = |left: &Range<f64>, right: &Range<f64>| right.start < left.end + CLEARANCE / 2.0;
        let is_too_long = names.iter().any(|(_, place, _)| place.end - place.start > self.width);
        if is_too_long || names.windows(2).any(|pair| touch(&pair[0].1, &pair[1].1)) {
            names.retain(|(_, place, width)| place.end - place.start <= *width);
            names.dedup_by(|right, left| touch(&left.1, &right.1));
        }
        for (name, place, _) in &names {
            let (x, y) = (place.start.midpoint(place.end), self.top() + BLOCK_HEIGHT + 8.0);
            self.sheet.text([x, y], name, SMALL);
        }
        if names.is_empty() { 0.0 } else { 12.0 }
    }
}
