//! The rows of a scan. Tab-separated ones are written directly, as they come by the million.

use mendov_io::{Appender, Batch, Cell, Dialect, Field, Integer, Row, Text};
use mendov_motif::{Hit, Motif, QValues, Scanner};
use mendov_seq::Strand;

use super::SiteRow;
use super::locus::Locus;

/// A hit, in FIMO's columns.
#[derive(Clone, Debug, PartialEq, Row)]
pub struct HitRow {
    /// The motif's id.
    pub motif_id: Text,
    /// Its name.
    pub motif_alt_id: Text,
    /// The record.
    pub sequence_name: Text,
    /// The first letter, counted from 1.
    pub start: usize,
    /// The last letter.
    pub stop: usize,
    /// The strand that matches.
    pub strand: Strand,
    /// The log-odds in bits.
    #[row(with = six_places)]
    pub score: f64,
    /// The chance that a word of the background scores as well.
    #[row(name = "p-value", with = Cell::Rounded)]
    pub p_value: f64,
    /// Benjamini and Hochberg's, for this motif.
    #[row(name = "q-value", with = Cell::Rounded)]
    pub q_value: f64,
    /// The letters, as the strand reads them.
    pub matched_sequence: Text,
}

fn six_places(score: f64) -> Cell<'static> {
    Cell::Decimal(score, 6)
}

/// The hits of one block, with all that their rows need.
#[derive(Default)]
pub(super) struct Hits {
    pub hits: Vec<Hit>,
    /// Of each record that has hits.
    loci: Vec<Locus>,
    /// The letters of each hit in turn, as its strand reads them.
    letters: Vec<u8>,
}

impl Hits {
    /// Roughly the memory in use.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.hits[..]) + self.letters.len() + 96 * self.loci.len()
    }

    fn by_record(&self) -> impl Iterator<Item = (&[Hit], &Locus)> {
        self.hits.chunk_by(|a, b| a.sequence() == b.sequence()).zip(&self.loci)
    }
}

/// Makes rows of hits.
pub(super) struct Rows<'a> {
    scanner: &'a Scanner,
    motifs: &'a [Motif],
    /// The first two cells of each motif's lines in a table.
    names: Vec<String>,
}

impl<'a> Rows<'a> {
    pub fn new(scanner: &'a Scanner, motifs: &'a [Motif]) -> Self {
        let names = |motif: &Motif| {
            format!("{}\t{}\t", Dialect::Tsv.quote(&motif.id), Dialect::Tsv.quote(&motif.name))
        };
        Self { scanner, motifs, names: motifs.iter().map(names).collect() }
    }

    /// `locus` tells where each of the sequences in `codes` lies.
    pub fn gather(&self, hits: Vec<Hit>, codes: &[&[u8]], locus: &dyn Fn(usize) -> Locus) -> Hits {
        let loci = hits
            .chunk_by(|a, b| a.sequence() == b.sequence())
            .map(|same| locus(same[0].sequence()))
            .collect();
        let width = |hit: &Hit| self.motifs[hit.motif()].width();
        let mut letters = Vec::with_capacity(hits.iter().map(width).sum());
        for hit in &hits {
            letters.extend(hit.strand.read(&codes[hit.sequence()][hit.start..][..width(hit)]));
        }
        let spelling = self.motifs[0].residues().letters().as_bytes();
        letters.iter_mut().for_each(|code| *code = spelling[usize::from(*code)]);
        Hits { hits, loci, letters }
    }

    /// The hits of a block that are `wanted`.
    pub fn filtered(&self, block: &Hits, wanted: impl Fn(&Hit) -> bool) -> Hits {
        let (mut kept, mut letters) = (Hits::default(), &block.letters[..]);
        for (hits, locus) in block.by_record() {
            let before = kept.hits.len();
            for hit in hits {
                let word =
                    letters.split_off(..self.motifs[hit.motif()].width()).expect("every hit has its letters");
                if wanted(hit) {
                    kept.hits.push(*hit);
                    kept.letters.extend(word);
                }
            }
            kept.loci.extend((kept.hits.len() > before).then(|| locus.clone()));
        }
        kept
    }

    pub fn sites(&self, block: &Hits, mut batch: Batch<SiteRow>) -> Batch<SiteRow> {
        for (hits, locus) in block.by_record() {
            let quoted =
                batch.tabbed_text().map(|(dialect, _)| dialect.quote(&locus.name)).unwrap_or_default();
            let chrom = Field::new(&quoted);
            for hit in hits {
                let motif = &self.motifs[hit.motif()];
                let (start, strand) = locus.place(hit.start, motif.width(), hit.strand);
                let end = start + motif.width();
                let score = (0.5 - 10.0 * self.scanner.p_value(hit).log10()).min(1000.0) as u32;
                let Some((_, text)) = batch.tabbed_text() else {
                    let (chrom, name) = (locus.name.clone(), (&motif.id).into());
                    batch.push(SiteRow { chrom, start, end, name, score, strand });
                    continue;
                };
                text.append(quoted.len() + motif.id.len() + 3 * Appender::WIDEST_NUMBER, |out| {
                    out.field(&chrom);
                    write_count(out, start);
                    write_count(out, end);
                    out.byte(b'\t');
                    out.bytes(motif.id.as_bytes());
                    write_count(out, score as usize);
                    out.bytes(&[b'\t', strand.sign().as_bytes()[0], b'\n']);
                });
            }
        }
        batch
    }

    pub fn table(&self, block: &Hits, q_values: &QValues, mut batch: Batch<HitRow>) -> Batch<HitRow> {
        let mut letters = &block.letters[..];
        for (hits, locus) in block.by_record() {
            let quoted =
                batch.tabbed_text().map(|(dialect, _)| dialect.quote(&locus.name)).unwrap_or_default();
            let record = Field::new(&quoted);
            for hit in hits {
                let (motif, names) = (&self.motifs[hit.motif()], &self.names[hit.motif()]);
                let word = letters.split_off(..motif.width()).expect("every hit has its letters");
                let (before, strand) = locus.place(hit.start, word.len(), hit.strand);
                let (start, stop, score) = (before + 1, before + word.len(), self.scanner.score_bits(hit));
                let (p_value, q_value) = (self.scanner.p_value(hit), q_values.of(hit));
                let Some((_, text)) = batch.tabbed_text() else {
                    batch.push(HitRow {
                        motif_id: (&motif.id).into(),
                        motif_alt_id: (&motif.name).into(),
                        sequence_name: locus.name.clone(),
                        start,
                        stop,
                        strand,
                        score,
                        p_value,
                        q_value,
                        matched_sequence: Text::from_utf8(word).expect("letters are ASCII"),
                    });
                    continue;
                };
                text.append(names.len() + quoted.len() + word.len() + 5 * Appender::WIDEST_NUMBER, |out| {
                    out.bytes(names.as_bytes());
                    out.field(&record);
                    write_count(out, start);
                    write_count(out, stop);
                    out.bytes(&[b'\t', strand.sign().as_bytes()[0], b'\t']);
                    out.decimal((score * 1e6 + 0.5_f64.copysign(score)) as i64, 6);
                    for value in [p_value, q_value] {
                        out.byte(b'\t');
                        out.probability(value);
                    }
                    out.byte(b'\t');
                    out.bytes(word);
                    out.byte(b'\n');
                });
            }
        }
        batch
    }
}

#[inline(always)]
fn write_count(out: &mut Appender<'_>, count: usize) {
    out.byte(b'\t');
    out.integer(Integer::new(count as u64));
}
