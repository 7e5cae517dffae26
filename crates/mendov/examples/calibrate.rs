//! Refits the confidence of `mendov cpg find` to a genome and a BED file of true islands.
//!
//! ```text
//! cargo run --release --example calibrate -- GENOME TRUTH.bed [HELD_OUT.bed]
//! ```
//!
//! It prints the weights for `Calibration::BUILT_IN`, then the island F1 at several cuts and the
//! share of true candidates at each confidence, both cross-validated over five contiguous blocks.
//! `HELD_OUT.bed` receives the cross-validated calls at the usual cut.

use std::collections::HashMap;
use std::ops::Range;

use mendov::cpg::{Calibration, Finder, Island, Sample};
use mendov::files::Source;
use mendov::io::{Input, Output};
use mendov::seq::{Alphabet, Layouts, PackedDna, bed};

const FOLDS: usize = 5;

struct Candidate {
    record: usize,
    island: Island,
    fold: usize,
    is_true: bool,
    /// From the weights of the other folds.
    held_out: f64,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [genome, truth, held_out @ ..] = &arguments[..] else {
        return Err("usage: calibrate GENOME TRUTH.bed [HELD_OUT.bed]".into());
    };

    let mut reader = Source::file(genome).open(&Alphabet::dna(), Layouts::Named)?;
    let (mut ids, mut records, mut dna, mut sample) =
        (Vec::new(), Vec::new(), PackedDna::default(), Sample::default());
    while let Some(id) = reader.read_packed(&mut dna)? {
        sample.add(&dna);
        ids.push(id.to_owned());
        records.push(std::mem::take(&mut dna));
    }
    let numbers: HashMap<&str, usize> = ids.iter().map(String::as_str).zip(0..).collect();
    let mut regions = vec![Vec::new(); ids.len()];
    bed::read(Input::open(truth)?, |feature| {
        numbers
            .get(feature.chrom)
            .into_iter()
            .for_each(|&record| regions[record].push(feature.range.clone()));
        Ok(())
    })?;
    regions.iter_mut().for_each(|regions| regions.sort_by_key(|region| region.end));
    let truths: usize = regions.iter().map(Vec::len).sum();
    if truths == 0 {
        return Err("no region of the BED file lies on a record of the genome; compare their ids".into());
    }

    let found = Finder::from_classes(&sample.fit()?)?.find(&records.iter().collect::<Vec<_>>())?;
    let (total, mut before, mut candidates) =
        (records.iter().map(PackedDna::len).sum::<usize>(), 0, Vec::new());
    for (record, islands) in found.into_iter().enumerate() {
        for island in islands {
            let is_true = regions[record].iter().any(|region| overlap(region, &island.range));
            candidates.push(Candidate {
                record,
                fold: (before + island.range.start) * FOLDS / total,
                island,
                is_true,
                held_out: 0.0,
            });
        }
        before += records[record].len();
    }
    let fit_without = |candidates: &[Candidate], fold| {
        Calibration::fit(
            &candidates
                .iter()
                .filter(|one| one.fold != fold)
                .map(|one| (one.island.features, one.is_true))
                .collect::<Vec<_>>(),
        )
    };
    for fold in 0..FOLDS {
        let calibration = fit_without(&candidates, fold);
        candidates
            .iter_mut()
            .filter(|one| one.fold == fold)
            .for_each(|one| one.held_out = one.island.confidence_under(&calibration));
    }

    println!("weights\t{:.3?}\n\ncut\tcalls\tmatched\tf1", fit_without(&candidates, FOLDS).0);
    for cut in [0.1, Island::USUAL_CUT, 0.4, 0.5, 0.7] {
        let calls: Vec<&Candidate> = candidates.iter().filter(|one| one.held_out >= cut).collect();
        let matched = match_one_to_one(&calls, regions.clone());
        println!(
            "{cut}\t{}\t{matched}\t{:.3}",
            calls.len(),
            2.0 * matched as f64 / (calls.len() + truths) as f64
        );
    }
    println!("\nconfidence\tcandidates\ttrue_share");
    for fifth in 0..5 {
        let inside: Vec<bool> = candidates
            .iter()
            .filter(|one| (one.held_out * 5.0) as usize == fifth)
            .map(|one| one.is_true)
            .collect();
        let share = inside.iter().filter(|&&is_true| is_true).count() as f64 / inside.len() as f64;
        println!("{:.1}-{:.1}\t{}\t{share:.2}", fifth as f64 / 5.0, (fifth + 1) as f64 / 5.0, inside.len());
    }
    if let [path] = held_out {
        let mut output = Output::create(path)?;
        for call in candidates.iter().filter(|one| one.held_out >= Island::USUAL_CUT) {
            writeln!(output, "{}\t{}\t{}", ids[call.record], call.island.range.start, call.island.range.end)?;
        }
        output.commit()?;
    }
    Ok(())
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

/// Each call, in order, takes the free region that ends first; no matching has more pairs.
fn match_one_to_one(calls: &[&Candidate], mut free: Vec<Vec<Range<usize>>>) -> usize {
    let mut take = |call: &Candidate| {
        let position = free[call.record].iter().position(|region| overlap(region, &call.island.range));
        position.map(|position| free[call.record].remove(position))
    };
    calls.iter().filter_map(|call| take(call)).count()
}
