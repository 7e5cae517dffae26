//! What is an island and what only looks like one, on simulated DNA and the example slice.

use std::ops::Range;

use mendov::cpg::{Class, Classes, Finder, Found, Sample};
use mendov::files::Source;
use mendov::prob::random::{Stream, cumulative, draw, stream};
use mendov::seq::{Alphabet, Layouts, PackedDna, dna};
use rand::Rng;

/// A first-order chain with this GC share and CpG ratio.
fn simulate(gc: f64, cpg_ratio: f64, length: usize, rng: &mut Stream) -> Vec<u8> {
    let mut classes = Classes::BUILT_IN;
    classes.0[0] = Class { gc, cpg_ratio, ..classes.0[0] };
    let model = classes.model().unwrap();
    let rows: Vec<_> = model.states()[0].emit.chunks(4).map(|row| cumulative(row.iter().copied())).collect();
    let mut last = 0;
    let next = |_| {
        last = draw(&rows[last], rng);
        last as u8
    };
    (0..length).map(next).collect()
}

fn background(length: usize, rng: &mut Stream) -> Vec<u8> {
    simulate(0.41, 0.22, length, rng)
}

fn slice() -> Vec<u8> {
    let source = Source::file(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/chr20_slice.fa.gz"));
    let mut dna = PackedDna::default();
    source.open(&Alphabet::dna(), Layouts::Named).unwrap().read_packed(&mut dna).unwrap();
    dna.codes(0..dna.len())
}

fn fit(records: &[PackedDna]) -> Classes {
    let mut sample = Sample::default();
    records.iter().for_each(|dna| sample.add(dna));
    sample.fit().unwrap()
}

/// What a default run reports for each record.
fn search<'a>(records: impl IntoIterator<Item = &'a [u8]>) -> Vec<Found> {
    let records: Vec<PackedDna> = records.into_iter().map(PackedDna::from_codes).collect();
    let finder = Finder::from_classes(&fit(&records)).unwrap();
    let mut all = finder.search(&records.iter().collect::<Vec<_>>()).unwrap();
    all.iter_mut()
        .for_each(|found| found.islands.retain(|island| island.passes_usual_cut(island.confidence())));
    all
}

fn calls(codes: &[u8]) -> Vec<Range<usize>> {
    search([codes]).remove(0).islands.into_iter().map(|island| island.range).collect()
}

#[test]
fn undepleted_dna_has_no_islands_however_it_is_cut() {
    let rng = &mut stream(1, 0);
    for gc in [0.3, 0.45, 0.55, 0.65, 0.74] {
        for cpg_ratio in [0.85, 1.0, 1.3] {
            let codes = simulate(gc, cpg_ratio, 200_000, rng);
            let whole = search([&codes[..]]).remove(0);
            assert!(whole.islands.is_empty() && whole.undepleted_in(&(0..codes.len())) == codes.len());
            for size in [4000, 5000, 20_000] {
                let islands = search(codes.chunks(size)).into_iter().flat_map(|found| found.islands);
                let called: usize = islands.map(|island| island.range.len()).sum();
                assert!(called <= codes.len() / 20, "{called} at GC {gc}, ratio {cpg_ratio}, size {size}");
            }
        }
    }
}

#[test]
fn islands_are_found_in_every_depleted_background() {
    let rng = &mut stream(2, 0);
    for gc in [0.35, 0.42, 0.5] {
        for cpg_ratio in [0.15, 0.3, 0.5] {
            let mut codes = Vec::new();
            for length in [600, 1000, 2000, 5000] {
                codes.extend(simulate(gc, cpg_ratio, 20_000, rng));
                codes.extend(simulate(0.67, 0.85, length, rng));
            }
            assert_eq!(calls(&codes).len(), 4, "GC {gc}, ratio {cpg_ratio}");
        }
    }
}

#[test]
fn a_foreign_stretch_within_a_record_is_passed_over() {
    let (host, insert) = (slice(), simulate(0.65, 1.1, 50_000, &mut stream(3, 0)));
    let found = search([&[&host[..90_000], &insert, &host[90_000..200_000]].concat()[..]]).remove(0);
    let [stretch] = &found.undepleted[..] else { panic!("{:?}", found.undepleted) };
    assert!(stretch.start.abs_diff(90_000) < 1000 && stretch.end.abs_diff(140_000) < 1000);
    assert_eq!(found.islands.len(), calls(&host[..200_000]).len());
}

#[test]
fn foreign_records_do_not_sway_the_fit() {
    let rng = &mut stream(4, 0);
    let mut records = vec![PackedDna::from_codes(&slice()), PackedDna::from_codes(&slice()[1000..])];
    let alone = fit(&records);
    assert_ne!(alone, Classes::BUILT_IN);
    // Two bacteria, one that is depleted but has no islands, and a mitochondrion.
    let foreign = [(0.65, 1.1, 3_000_000), (0.35, 0.9, 500_000), (0.3, 0.4, 1_500_000), (0.44, 0.55, 16_500)];
    records
        .extend(foreign.map(|(gc, ratio, length)| PackedDna::from_codes(&simulate(gc, ratio, length, rng))));
    assert_eq!(fit(&records), alone);
}

#[test]
fn an_island_needs_no_flanks_if_it_is_the_whole_record() {
    let codes = slice();
    for island in search([&codes[..]]).remove(0).islands.iter().filter(|island| island.confidence() > 0.5) {
        let middle = island.range.start.midpoint(island.range.end);
        for bases in [island.range.clone(), middle - 500..middle + 500] {
            assert_eq!(calls(&codes[bases.clone()]).len(), 1, "{bases:?}");
        }
    }
}

#[test]
fn a_tandem_array_is_not_called_whatever_its_period() {
    let rng = &mut stream(5, 0);
    // The unit's CpG-rich part, its spacer, and the number of copies.
    let arrays = [(7, 0, 500), (40, 0, 100), (700, 0, 6), (2500, 0, 4), (1200, 5000, 5), (1000, 30_000, 4)];
    for (rich, spacer, copies) in arrays {
        let mut unit = [simulate(0.68, 0.9, rich, rng), background(spacer, rng)].concat();
        unit[..4].copy_from_slice(&[dna::C, dna::G, dna::G, dna::C]);
        let mut array = unit.repeat(copies);
        for base in &mut array {
            if rng.random_bool(0.05) {
                *base = rng.random_range(0..4);
            }
        }
        let codes = [background(20_000, rng), array, background(20_000, rng)].concat();
        let finder = Finder::from_classes(&Classes::BUILT_IN).unwrap();
        let candidates = finder.find(&[&PackedDna::from_codes(&codes)]).unwrap().remove(0);
        assert!(!candidates.is_empty(), "period {}", unit.len());
        assert!(candidates.iter().all(|one| one.confidence() < 0.1), "period {}", unit.len());
    }
}

#[test]
fn two_copies_of_a_promoter_are_no_array_but_three_on_either_strand_are() {
    let rng = &mut stream(6, 0);
    let gene = [background(4000, rng), simulate(0.68, 0.9, 1200, rng), background(4000, rng)].concat();
    let inverted: Vec<u8> = gene.iter().rev().map(|code| 3 - code).collect();
    assert_eq!(calls(&gene.repeat(2)).len(), 2);
    assert_eq!(calls(&[gene.repeat(2), inverted].concat()), []);
}

#[test]
fn an_island_spans_a_masked_repeat_but_not_a_lone_gap() {
    let rng = &mut stream(7, 0);
    let mut codes = [background(5000, rng), simulate(0.68, 0.9, 2000, rng), background(5000, rng)].concat();
    codes[6000..6100].fill(dna::N);
    assert_eq!(calls(&codes).len(), 2);
    codes[2000..2300].fill(dna::N);
    codes[9000..9300].fill(dna::N);
    assert_eq!(calls(&codes).len(), 1);
}
