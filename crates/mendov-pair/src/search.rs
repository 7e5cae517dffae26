//! Every query against every target.

use std::borrow::Cow;

use mendov_io::{Meter, Result};
use mendov_runtime::ordered_map;
use mendov_seq::{Strand, Strands};

use crate::{Aligner, Judge, Pairing};

/// The scores held at once, and the pairs in one job of finishing them.
const BATCH: usize = 1 << 19;
const JOB: usize = 256;

/// One query against one target.
#[derive(Clone, Debug, PartialEq)]
pub struct Hit {
    /// The query's index.
    pub query: usize,
    /// The target's index.
    pub target: usize,
    /// The query's better strand, along which `pairing` counts.
    pub strand: Strand,
    /// In the units of the matrix.
    pub score: f64,
    /// The same as log-odds in bits; NaN if the matrix has no λ.
    pub score_bits: f64,
    /// The logarithm of the number of targets that would score as well by chance; NaN if not known.
    pub ln_e_value: f64,
    /// The alignment, if those were asked for.
    pub pairing: Option<Pairing>,
}

/// Scores, judges and perhaps aligns all pairs, on rayon's threads.
///
/// ```
/// use mendov_pair::{Aligner, EValues, Judge, Matrix, Mode, Search};
///
/// let matrix = Matrix::named("BLOSUM62")?;
/// let (query, other) = (matrix.encode("MKWVTFISLLFLFSSAYS")?, matrix.encode("GDVEKGKKIFIMKCSQCH")?);
/// let aligner = Aligner::new(matrix.clone(), matrix.usual_gaps(), Mode::Local)?;
/// let search = Search { max_e_value: 0.01, ..Search::new(Judge::new(&aligner, EValues::Auto, 1)) };
/// let hits = search.hits(&[&query], &[&other, &query])?;
/// assert_eq!((hits.len(), hits[0].target), (1, 1));
/// # Ok::<(), mendov_io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Search<'a> {
    /// Gives the aligner, and the E-values.
    pub judge: Judge<'a>,
    /// Of a DNA query; the better one is kept.
    pub strands: Strands,
    /// Pairs with a larger E-value are left out.
    pub max_e_value: f64,
    /// The comparisons that E-values allow for; by default the number of targets.
    pub comparisons: Option<f64>,
    /// Find each hit's alignment too.
    pub aligns: bool,
    /// Counts the pairs done.
    pub meter: Meter,
}

impl<'a> Search<'a> {
    /// Scores of all pairs, on one strand.
    pub fn new(judge: Judge<'a>) -> Self {
        let (max_e_value, meter) = (f64::INFINITY, Meter::default());
        Self { judge, strands: Strands::Given, max_e_value, comparisons: None, aligns: false, meter }
    }

    /// All hits, by query and then by target.
    pub fn hits(&self, queries: &[&[u8]], targets: &[&[u8]]) -> Result<Vec<Hit>> {
        let mut hits = Vec::new();
        let keep = |batch: Vec<Hit>| {
            hits.extend(batch);
            Ok(())
        };
        self.scan(queries, targets, &Vec::new(), Vec::push, keep).map(|()| hits)
    }

    /// Runs `visit` on every hit. Neighbours share a copy of the `empty` batch, and `consume` takes
    /// the batches in order. Neither may call into rayon.
    pub fn scan<B: Clone + Send + Sync>(
        &self,
        queries: &[&[u8]],
        targets: &[&[u8]],
        empty: &B,
        visit: impl Fn(&mut B, Hit) + Sync,
        mut consume: impl FnMut(B) -> Result<()> + Send,
    ) -> Result<()> {
        let (aligner, count) = (self.judge.aligner(), targets.len());
        aligner.check(queries, targets)?;
        let searched =
            if aligner.matrix().alphabet().is_dna() { self.strands } else { Strands::Given }.each();
        let strands = searched.len();
        let comparisons = self.comparisons.unwrap_or(count as f64) * strands as f64;
        let panel = (!Aligner::prefers_swapped(queries, targets)).then(|| aligner.panel(targets));
        let subjects = self.judge.subjects(targets);
        self.meter.start(Some(queries.len() as u64 * count as u64));
        let size = (BATCH / count.max(1)).max(1);
        for (first, queries) in (0..).step_by(size).zip(queries.chunks(size)) {
            let read = |query| searched.iter().map(move |&strand| on_strand(query, strand));
            let readings: Vec<_> = queries.iter().copied().flat_map(read).collect();
            let queries: Vec<&[u8]> = readings.iter().map(AsRef::as_ref).collect();
            let scores = panel
                .as_ref()
                .map_or_else(|| aligner.scores(&queries, targets), |panel| panel.scores(&queries));
            let pairs = scores.len() / strands;
            let job =
                if self.aligns || self.judge.shuffles() { pairs.div_ceil(256).clamp(1, JOB) } else { JOB };
            let work = |(grids, trial): &mut (_, Option<(usize, _)>), number: usize| {
                let (mut batch, range) = (empty.clone(), number * job..pairs.min((number + 1) * job));
                for (query, target) in range.clone().map(|pair| (pair / count, pair % count)) {
                    let rows = query * strands..(query + 1) * strands;
                    let row = rows.rev().max_by_key(|row| scores[row * count + target]).expect("a strand");
                    let score = aligner.unscaled(scores[row * count + target].into());
                    trial.take_if(|trial| trial.0 != row);
                    let (_, trial) = trial.get_or_insert_with(|| (row, self.judge.trial(queries[row])));
                    let ln_e_value = trial.ln_e_value(&subjects[target], score, comparisons);
                    if ln_e_value > self.max_e_value.ln() {
                        continue;
                    }
                    let pairing = self.aligns.then(|| aligner.trace(grids, queries[row], targets[target]));
                    let (query, strand) = (first + query, searched[row % strands]);
                    let score_bits = self.judge.bits(score);
                    visit(&mut batch, Hit { query, target, strand, score, score_bits, ln_e_value, pairing });
                }
                self.meter.advance(range.len() as u64);
                Ok(batch)
            };
            ordered_map(pairs.div_ceil(job), || (aligner.grids(), None), work, &mut consume)?;
        }
        Ok(())
    }
}

fn on_strand(codes: &[u8], strand: Strand) -> Cow<'_, [u8]> {
    if strand == Strand::Forward { codes.into() } else { strand.read(codes).collect() }
}
