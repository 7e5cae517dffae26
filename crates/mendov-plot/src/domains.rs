//! Domains along proteins.

use std::ops::Range;

use crate::Picture;
use crate::axes::{Axis, Numbers, RIGHT};
use crate::colours::{Class, GREY, WHITE};
use crate::picture::{Figure, Frame, PAGE};
use crate::sheet::{MARGIN, Sheet};
use crate::text::{SMALL, TINY};

const MOST_PROTEINS: usize = 60;
const BOX: f64 = 15.0;

/// A sequence, with the letters and the name of each of its domains.
#[derive(Clone, Debug)]
pub struct Protein {
    /// Left of its line.
    pub name: String,
    /// In letters.
    pub length: usize,
    /// In any order; those that overlap are drawn below one another.
    pub domains: Vec<(Range<usize>, String)>,
}

/// Proteins to one scale, a line each.
#[derive(Clone, Debug)]
pub struct DomainMap {
    /// The first 60 are drawn.
    pub proteins: Vec<Protein>,
}

impl DomainMap {
    /// Draws them above an axis and a key to the colours.
    pub fn draw(self) -> Picture {
        Picture::of(self)
    }
}

impl Protein {
    /// Its domains from left to right, each with its tier. Neighbours that share a few letters stay in one.
    fn tiers(&self) -> Vec<(&Range<usize>, &String, usize)> {
        let mut domains: Vec<_> = self.domains.iter().map(|(letters, name)| (letters, name, 0)).collect();
        domains.sort_by_key(|(letters, ..)| letters.start);
        let mut ends: Vec<usize> = Vec::new();
        for (letters, _, tier) in &mut domains {
            *tier =
                ends.iter().position(|&end| end <= letters.start + letters.len() / 5).unwrap_or(ends.len());
            ends.resize(ends.len().max(*tier + 1), 0);
            ends[*tier] = letters.end;
        }
        domains
    }
}

impl Figure for DomainMap {
    fn lay_out(&self, frame: Frame) -> Sheet {
        let title = match self.proteins.len() {
            0 => "No domains".into(),
            1..=MOST_PROTEINS => String::new(),
            all => format!("The first {MOST_PROTEINS} of {all} sequences"),
        };
        let mut sheet = Sheet::titled(frame.width.unwrap_or(PAGE), &title);
        let shown = &self.proteins[..self.proteins.len().min(MOST_PROTEINS)];
        let Some(longest) = shown.iter().map(|protein| protein.length.max(1)).max() else { return sheet };
        let names = SMALL.widest(shown.iter().map(|protein| &protein.name)).min(sheet.width / 3.0);
        let left = names + 2.0 * MARGIN;
        let width = sheet.width - left - RIGHT;
        let (scale, mut families) = (width / longest as f64, Vec::<&String>::new());

        for protein in shown {
            let domains = protein.tiers();
            let tiers = domains.iter().map(|(.., tier)| tier + 1).max().unwrap_or(1);
            let top = sheet.grow((BOX + 1.0) * tiers as f64 + MARGIN * frame.stretch);
            sheet.text(
                [left - MARGIN, top + BOX / 2.0],
                &SMALL.shortened(&protein.name, names),
                SMALL.ends(),
            );
            sheet.rectangle([left, top + BOX / 2.0 - 1.0, protein.length as f64 * scale, 2.0], GREY);
            for (letters, name, tier) in domains {
                let class = Class(families.iter().take_while(|&&known| known != name).count());
                families.extend((class.0 == families.len()).then_some(name));
                let (x, y) = (left + letters.start as f64 * scale, top + (BOX + 1.0) * tier as f64);
                let bounds = [x, y, (letters.len() as f64 * scale).max(1.0), BOX];
                // A white edge parts the repeats of one family.
                sheet.rectangle([x - 0.6, y, 0.6, BOX], WHITE);
                sheet.rectangle(bounds, class);
                sheet.name_box(bounds, name, class, TINY);
            }
        }
        sheet.add_axis(
            &Axis::new("position in the sequence", 0.0..longest as f64, Numbers::Whole),
            left,
            width,
        );
        sheet.key_to_classes(&families);
        sheet
    }
}
