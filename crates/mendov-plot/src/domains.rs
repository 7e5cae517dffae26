//! Domains along proteins.

use std::ops::Range;

use kuva::render::render::TextAnchor;

use crate::Picture;
use crate::canvas::{rectangle, text, titled};

/// The fill of a family: light enough for black text. Hues a golden angle apart stay distinct longest.
pub(crate) fn fill(index: usize) -> String {
    let (hue, light) = ((210.0 + 137.5 * index as f64).to_radians(), [180.0, 205.0, 160.0][index / 5 % 3]);
    let channel = |turn: f64| (light + 55.0 * (hue - turn.to_radians()).cos()) as u8;
    format!("#{:02x}{:02x}{:02x}", channel(0.0), channel(120.0), channel(240.0))
}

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
    /// Draws them above a key to the colours.
    pub fn draw(&self) -> Picture {
        const MOST: usize = 60;
        const WIDTH: f64 = 800.0;
        const TIER: f64 = 20.0;
        const LETTER: f64 = 8.0;
        let shown = &self.proteins[..self.proteins.len().min(MOST)];
        let widest = |names: &mut dyn Iterator<Item = &String>| {
            LETTER * names.map(|name| name.chars().count().min(81)).max().unwrap_or(0) as f64
        };
        let left = 30.0 + widest(&mut shown.iter().map(|protein| &protein.name));
        let scale = WIDTH / shown.iter().map(|protein| protein.length).fold(1, usize::max) as f64;
        let (mut marks, mut names, mut y) = (Vec::new(), Vec::<&String>::new(), 55.0);
        for protein in shown {
            let length = protein.length as f64 * scale;
            marks.push(text(left - 10.0, y + 13.0, &protein.name, 12, TextAnchor::End));
            marks.push(rectangle([left, y + 7.5, length, 3.0], "#777777"));
            marks.push(text(
                left + length + 6.0,
                y + 13.0,
                &protein.length.to_string(),
                10,
                TextAnchor::Start,
            ));
            let mut domains: Vec<_> = protein.domains.iter().collect();
            domains.sort_by_key(|(letters, _)| letters.start);
            // Where each tier's last domain ends. Neighbours that share a few letters stay in one.
            let mut tiers: Vec<usize> = vec![0];
            for (letters, name) in domains {
                let tier = tiers
                    .iter()
                    .position(|&end| end <= letters.start + letters.len() / 5)
                    .unwrap_or(tiers.len());
                tiers.resize(tiers.len().max(tier + 1), 0);
                tiers[tier] = letters.end;
                if !names.contains(&name) {
                    names.push(name);
                }
                let colour = fill(names.iter().take_while(|&&known| known != name).count());
                let (x, top, width) = (
                    left + letters.start as f64 * scale,
                    y + TIER * tier as f64,
                    (letters.len() as f64 * scale).max(1.0),
                );
                marks.push(rectangle([x - 0.5, top, width + 1.0, 18.0], "#333333"));
                marks.push(rectangle([x, top + 0.5, width, 17.0], &colour));
                if width > 6.6 * name.chars().count() as f64 + 2.0 {
                    marks.push(text(x + width / 2.0, top + 13.0, name, 11, TextAnchor::Middle));
                }
            }
            y += TIER * tiers.len() as f64 + 8.0;
        }
        let (full, entry) = (left + WIDTH + 70.0, 45.0 + widest(&mut names.iter().copied()));
        let across = (((full - 40.0) / entry) as usize).max(1);
        for (index, name) in names.iter().enumerate() {
            let (x, top) =
                (20.0 + entry * (index % across) as f64, y + 12.0 + TIER * (index / across) as f64);
            marks.push(rectangle([x, top, 18.0, 12.0], &fill(index)));
            marks.push(text(x + 24.0, top + 11.0, name, 12, TextAnchor::Start));
        }
        let title = match self.proteins.len() {
            0 => "No domains".into(),
            1..=MOST => "Domains".into(),
            all => format!("Domains of the first {MOST} of {all} sequences"),
        };
        let mut scene = titled(full, y + 24.0 + TIER * names.len().div_ceil(across) as f64, &title);
        marks.into_iter().for_each(|mark| scene.add(mark));
        Picture(scene)
    }
}
