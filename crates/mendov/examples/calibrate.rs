//! Refits the confidence of `mendov cpg find` to genomes and BED files of their true islands.
//!
//! ```text
//! cargo run --release --example calibrate -- GENOME TRUTH.bed[,TRUTH.bed] [GENOME TRUTH.bed]...
//! ```
//!
//! It prints the weights for `Calibration::BUILT_IN`, the island F1 for each truth, and the share of
//! true islands at each confidence. Each genome is scored by weights fitted to the others; a single
//! genome is scored by its own.

use std::collections::HashMap;
use std::error::Error;
use std::ops::Range;

use mendov::cpg::{Calibration, Features, Finder, Island, Sample, join_pieces};
use mendov::files::Source;
use mendov::io::Input;
use mendov::seq::{Alphabet, Layouts, PackedDna, bed};

/// For each record, its true regions in the order of their ends.
type Truth = Vec<Vec<Range<usize>>>;

struct Genome {
    records: Vec<PackedDna>,
    candidates: Vec<Vec<Island>>,
    truths: Vec<(String, Truth)>,
}

impl Genome {
    fn read(path: &str, truths: &str) -> Result<Self, Box<dyn Error>> {
        let mut reader = Source::file(path).open(&Alphabet::dna(), Layouts::Named)?;
        let (mut numbers, mut records) = (HashMap::new(), Vec::new());
        let (mut dna, mut sample) = (PackedDna::default(), Sample::default());
        while let Some(id) = reader.read_packed(&mut dna)? {
            sample.add(&dna);
            numbers.insert(id.to_owned(), records.len());
            records.push(std::mem::take(&mut dna));
        }
        let read_truth = |path: &str| {
            let mut truth: Truth = vec![Vec::new(); records.len()];
            bed::read(Input::open(path)?, |feature| {
                if let Some(&record) = numbers.get(feature.chrom) {
                    truth[record].push(feature.range.clone());
                }
                Ok(())
            })?;
            if truth.iter().all(Vec::is_empty) {
                return Err(
                    format!("no region of {path} lies on a record of the genome; compare their ids").into()
                );
            }
            truth.iter_mut().for_each(|regions| regions.sort_by_key(|region| region.end));
            Ok::<_, Box<dyn Error>>((path.to_owned(), truth))
        };
        let truths = truths.split(',').map(read_truth).collect::<Result<_, _>>()?;
        let found =
            Finder::from_classes(&sample.fit()?)?.search_pieces(&records.iter().collect::<Vec<_>>())?;
        Ok(Self { candidates: found.into_iter().map(|found| found.islands).collect(), records, truths })
    }

    /// For each truth, whether it has a region that an island of this record overlaps.
    fn verdicts(&self, record: usize, island: &Island) -> impl Iterator<Item = bool> {
        self.truths
            .iter()
            .map(move |(_, truth)| truth[record].iter().any(|region| overlap(region, &island.range)))
    }

    fn examples(&self) -> Vec<(Features, bool)> {
        let mut examples = Vec::new();
        for (record, candidates) in self.candidates.iter().enumerate() {
            for candidate in candidates {
                examples
                    .extend(self.verdicts(record, candidate).map(|is_true| (candidate.features, is_true)));
            }
        }
        examples
    }

    /// Each island with its record and its confidence.
    fn islands(&self, calibration: &Calibration) -> Vec<(usize, Island, f64)> {
        let mut all = Vec::new();
        for (record, (dna, candidates)) in self.records.iter().zip(&self.candidates).enumerate() {
            for island in join_pieces(dna, candidates.clone(), calibration) {
                let confidence = island.confidence_under(calibration);
                all.push((record, island, confidence));
            }
        }
        all
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (pairs @ [_, ..], []) = arguments.as_chunks::<2>() else {
        return Err("usage: calibrate GENOME TRUTH.bed[,TRUTH.bed] [GENOME TRUTH.bed]...".into());
    };
    let genomes =
        pairs.iter().map(|[path, truths]| Genome::read(path, truths)).collect::<Result<Vec<_>, _>>()?;
    let fit_without = |left_out: Option<usize>| {
        let kept = genomes.iter().enumerate().filter(|(index, _)| Some(*index) != left_out);
        Calibration::fit(&kept.flat_map(|(_, genome)| genome.examples()).collect::<Vec<_>>())
    };
    println!("weights\t{:.3?}\n\ntruth\tcalls\tf1\tf1_at_half", fit_without(None).0);
    let mut by_fifth = [const { Vec::new() }; 5];
    for (index, genome) in genomes.iter().enumerate() {
        let islands = genome.islands(&fit_without(Some(index).filter(|_| genomes.len() > 1)));
        let usual: Vec<_> =
            islands.iter().filter(|(_, island, confidence)| island.passes_usual_cut(*confidence)).collect();
        let surer: Vec<_> = islands.iter().filter(|(_, _, confidence)| *confidence >= 0.5).collect();
        for (path, truth) in &genome.truths {
            println!("{path}\t{}\t{:.3}\t{:.3}", usual.len(), f1(&usual, truth), f1(&surer, truth));
        }
        for (record, island, confidence) in &islands {
            by_fifth[((confidence * 5.0) as usize).min(4)].extend(genome.verdicts(*record, island));
        }
    }
    println!("\nconfidence\ttrue_share");
    for (fifth, verdicts) in by_fifth.iter().enumerate() {
        let share = verdicts.iter().filter(|&&is_true| is_true).count() as f64 / verdicts.len() as f64;
        println!("{:.1}-{:.1}\t{share:.2}", fifth as f64 / 5.0, (fifth + 1) as f64 / 5.0);
    }
    Ok(())
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

/// Each call, in order, takes the free region that ends first; no matching has more pairs.
fn f1(calls: &[&(usize, Island, f64)], truth: &Truth) -> f64 {
    let (mut free, mut matched) = (truth.clone(), 0);
    for (record, island, _) in calls {
        if let Some(position) = free[*record].iter().position(|region| overlap(region, &island.range)) {
            free[*record].remove(position);
            matched += 1;
        }
    }
    2.0 * f64::from(matched) / (calls.len() + truth.iter().map(Vec::len).sum::<usize>()) as f64
}
