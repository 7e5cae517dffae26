//! The marks of many cell types, in memory.

use std::collections::BTreeMap;

use mendov_hmm::{Batch, Engine, Functions, Model, ParameterCounts, Pass, Patterns, TileValues};
use mendov_io::{Error, Meter, Result, excerpt};
use mendov_runtime::ordered_map;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::binarize::Binarizer;
use crate::{Assembly, Design, MarkFile, Values};

/// One chromosome of one cell type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Extent {
    /// The cell type.
    pub cell: String,
    /// The chromosome.
    pub chrom: String,
    /// Its bins.
    pub bins: usize,
    /// Its [steps](Patterns::steps).
    pub steps: usize,
    /// The reads of each mark. It is empty for calls.
    pub reads: Vec<u64>,
}

/// What a [`Dataset`] holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    /// In the order of the columns.
    pub marks: Vec<String>,
    /// What the bins have of them.
    pub values: Values,
    /// Sorted by cell type, and then as their files' names would be.
    pub extents: Vec<Extent>,
    /// Things about the input that the user should know.
    pub warnings: Vec<String>,
}

impl Outline {
    /// The extents of each cell type.
    pub fn cells(&self) -> impl Iterator<Item = &[Extent]> {
        self.extents.chunk_by(|a, b| a.cell == b.cell)
    }

    /// A warning if two cell types differ in the bins of a chromosome, as when a file is cut short.
    pub fn compare_lengths(&self) -> Option<String> {
        let mut firsts = BTreeMap::new();
        for extent in &self.extents {
            let first: &Extent = firsts.entry(&extent.chrom).or_insert(extent);
            // Other programs keep a last, partial bin.
            if first.bins.abs_diff(extent.bins) > 1 {
                let [chrom, one, other] =
                    [&extent.chrom, &first.cell, &extent.cell].map(|name| excerpt(name.as_bytes()));
                return Some(format!(
                    "{chrom} has {} bins in '{one}' and {} in '{other}'; is a file cut short, or of another assembly or `bin`?",
                    first.bins, extent.bins
                ));
            }
        }
        None
    }

    /// A warning if one cell type has over twice the reads per bin of another, for some mark. A model of
    /// counts would then spend its states on telling the two apart.
    pub fn compare_depths(&self) -> Option<String> {
        self.marks.iter().enumerate().find_map(|(index, mark)| {
            let depth = |extents: &[Extent]| {
                let reads: f64 = extents.iter().filter_map(|own| own.reads.get(index)).map(|&reads| reads as f64).sum();
                reads / extents.iter().map(|own| own.bins).sum::<usize>() as f64
            };
            let mut depths: Vec<(f64, &String)> = self.cells().map(|own| (depth(own), &own[0].cell)).collect();
            depths.retain(|&(depth, _)| depth > 0.0);
            depths.sort_by(|a, b| a.0.total_cmp(&b.0));
            let (&(least, shallow), &(most, deep)) = (depths.first()?, depths.last()?);
            let [mark, shallow, deep] = [mark, shallow, deep].map(|name| excerpt(name.as_bytes()));
            (most > 2.0 * least).then(|| format!(
                "'{deep}' has {:.1} times the {mark} reads of '{shallow}', so states may only tell them apart; downsample the reads, or leave out `counts`",
                most / least
            ))
        })
    }

    /// The bins of all cell types.
    pub fn bins(&self) -> usize {
        self.extents.iter().map(|extent| extent.bins).sum()
    }
}

/// Bins in one state. It starts where the run before it ends.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// The bin after its last.
    pub end: u32,
    /// Among the model's labels.
    pub state: u16,
}

/// Epigenomes, here or in other processes. Both give the same results, bit for bit.
pub trait Dataset {
    /// What there is.
    fn outline(&self) -> &Outline;

    /// One piece in `every` of each extent.
    fn sample(&self, every: usize) -> Result<Vec<Patterns>>;

    /// One pass of training: the counts of each cell type.
    fn counts(&self, model: &Model, pass: Pass) -> Result<Vec<ParameterCounts>>;

    /// Shows `visit` the index of each extent in turn, and the most probable state of each of its bins.
    fn decode(&self, model: &Model, visit: &mut dyn FnMut(usize, Vec<Run>) -> Result<()>) -> Result<()>;
}

/// The marks of cell types, at about a byte a bin.
#[derive(Clone, Debug)]
pub struct Epigenomes {
    outline: Outline,
    /// For each extent.
    patterns: Vec<Patterns>,
}

impl Epigenomes {
    /// Reads these `marks` from each of the `files`.
    pub fn read(files: &[MarkFile], marks: &[String], values: Values, meter: &Meter) -> Result<Self> {
        let mut in_order: Vec<&MarkFile> = files.iter().collect();
        in_order.sort_by_key(|file| (&file.cell, &file.chrom));
        if let Some(pair) = in_order
            .windows(2)
            .find(|pair| (&pair[0].cell, &pair[0].chrom) == (&pair[1].cell, &pair[1].chrom))
        {
            let [cell, chrom] = [&pair[0].cell, &pair[0].chrom].map(|name| excerpt(name.as_bytes()));
            let problem = format!(
                "{} holds {chrom} of '{cell}' too; remove one, or change its first line",
                pair[0].origin.name()
            );
            return Err(Error::new(problem).in_file(pair[1].origin.name()));
        }
        meter.start(Some(files.len() as u64));
        let mut all = Vec::new();
        let read = |(): &mut (), index: usize| files[index].read(marks, values);
        let keep = |own| {
            meter.advance(1);
            all.push(own);
            Ok::<_, Error>(())
        };
        ordered_map(files.len(), || (), read, keep)?;
        Ok(Self::new(all, marks, values, Vec::new()))
    }

    /// Binarises these `marks` of a design, and writes no files.
    pub fn binarize(
        design: &Design,
        marks: &[String],
        sizes: &Assembly,
        binarizer: &Binarizer,
        meter: &Meter,
    ) -> Result<Self> {
        let mut all = Vec::new();
        let warnings = binarizer.run(design, marks, sizes, meter, &mut |binned| {
            all.push(binned.patterns()?);
            Ok(())
        })?;
        Ok(Self::new(all, marks, binarizer.values, warnings))
    }

    fn new(
        mut all: Vec<(Extent, Patterns)>,
        marks: &[String],
        values: Values,
        warnings: Vec<String>,
    ) -> Self {
        all.sort_by_cached_key(|(extent, _)| (extent.cell.clone(), format!("{}_", extent.chrom)));
        let (extents, patterns) = all.into_iter().unzip();
        Self { outline: Outline { marks: marks.to_vec(), values, extents, warnings }, patterns }
    }

    /// Roughly the memory in use.
    pub fn bytes(&self) -> usize {
        self.patterns.iter().map(Patterns::bytes).sum()
    }

    /// Gives `write` the posteriors of an extent as lines of text, with four decimal places.
    pub fn write_posteriors(
        &self,
        model: &Model,
        extent: usize,
        write: &mut (dyn FnMut(&[u8]) -> Result<()> + Send),
    ) -> Result<()> {
        let states = model.labels().len();
        let format = |tile: TileValues<'_, f64>| {
            let mut text = mendov_io::TextBuffer::default();
            for row in tile.values.chunks_exact(states) {
                text.append(8 * states, |line| {
                    for (state, p) in row.iter().enumerate() {
                        line.decimal((p * 1e4 + 0.5) as i64, 4);
                        line.byte(if state + 1 == states { b'\n' } else { b'\t' });
                    }
                });
            }
            text
        };
        let (data, functions) =
            (model.patterned(&self.patterns[extent])?, Functions::groups(model.state_labels()));
        Engine::new(model.graph(), &data)?.stream_posterior(&functions, format, |text| write(text.as_bytes()))
    }

    fn runs(&self, model: &Model, extent: usize) -> Result<Vec<Run>, mendov_hmm::Error> {
        let of_tile = |TileValues { start, values, .. }: TileValues<'_, u16>| {
            let mut end = start as u32;
            let run = |same: &[u16]| {
                end += same.len() as u32;
                Run { end, state: same[0] }
            };
            values.chunk_by(u16::eq).map(run).collect::<Vec<Run>>()
        };
        let mut runs: Vec<Run> = Vec::new();
        let join = |more: Vec<Run>| {
            runs.pop_if(|last| more.first().is_some_and(|first| first.state == last.state));
            runs.extend(more);
            Ok::<_, mendov_hmm::Error>(())
        };
        let (data, functions) =
            (model.patterned(&self.patterns[extent])?, Functions::groups(model.state_labels()));
        Engine::new(model.graph(), &data)?.stream_posterior_decoding(&functions, of_tile, join)?;
        Ok(runs)
    }
}

impl Extent {
    fn locate(&self, error: mendov_hmm::Error) -> Error {
        let mendov_hmm::Error::Impossible { position, .. } = error else { return error.into() };
        let [cell, chrom] = [&self.cell, &self.chrom].map(|name| excerpt(name.as_bytes()));
        let bin = position + 1;
        Error::new(format_args!(
            "the model gives no chance to the marks in bin {bin} of {chrom} in '{cell}'; learn it on data like these"
        ))
    }
}

impl Dataset for Epigenomes {
    fn outline(&self) -> &Outline {
        &self.outline
    }

    fn sample(&self, every: usize) -> Result<Vec<Patterns>> {
        // The phase goes by the names, so that it is the same wherever an extent is held.
        let phase =
            |extent: &Extent| xxh3_64(format!("{}\t{}", extent.cell, extent.chrom).as_bytes()) as usize;
        let extents = self.outline.extents.iter().zip(&self.patterns);
        Ok(extents.map(|(extent, own)| own.thinned(every, phase(extent))).collect())
    }

    fn counts(&self, model: &Model, pass: Pass) -> Result<Vec<ParameterCounts>> {
        let count = |(extent, patterns): (&Extent, &Patterns)| {
            Batch::of_patterns(patterns).counts(model, pass).map_err(|error| extent.locate(error))
        };
        let each: Vec<Result<ParameterCounts>> =
            self.outline.extents.par_iter().zip(&self.patterns).map(count).collect();
        let mut each = each.into_iter();
        let of_cell = |extents: &[Extent]| {
            let mut total = each.next().expect("a cell type has an extent")?;
            for counts in each.by_ref().take(extents.len() - 1) {
                total.add(&counts?);
            }
            Ok(total)
        };
        self.outline.cells().map(of_cell).collect()
    }

    fn decode(&self, model: &Model, visit: &mut dyn FnMut(usize, Vec<Run>) -> Result<()>) -> Result<()> {
        for (index, extent) in self.outline.extents.iter().enumerate() {
            visit(index, self.runs(model, index).map_err(|error| extent.locate(error))?)?;
        }
        Ok(())
    }
}
