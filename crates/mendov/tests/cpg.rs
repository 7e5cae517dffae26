//! The finder's shortcuts against the model that they stand in for.

use mendov::cpg::{Class, Classes, Finder, Sample};
use mendov::files::Source;
use mendov::prob::random::{cumulative, draw, stream};
use mendov::seq::{Alphabet, Layouts, PackedDna};

#[test]
fn the_coarse_pass_loses_no_island() {
    let source = Source::file(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/chr20_slice.fa.gz"));
    let mut dna = PackedDna::default();
    source.open(&Alphabet::dna(), Layouts::Named).unwrap().read_packed(&mut dna).unwrap();
    let finder = || Finder::from_classes(&Classes::BUILT_IN).unwrap();
    let calls = |finder: Finder| {
        finder
            .find(&[&dna])
            .unwrap()
            .remove(0)
            .into_iter()
            .filter(|island| island.passes_usual_cut(island.confidence()))
            .collect::<Vec<_>>()
    };
    let (quick, thorough) = (calls(finder()), calls(finder().exhaustive()));
    assert!(quick.len() == thorough.len() && quick.len() > 15);
    assert!(
        quick.iter().zip(&thorough).all(
            |(a, b)| a.range.start.abs_diff(b.range.start) <= 2 && a.range.end.abs_diff(b.range.end) <= 2
        )
    );
}

#[test]
fn the_fit_recovers_the_backgrounds_of_a_simulated_genome() {
    let mut truth = Classes::BUILT_IN;
    truth.0[3] = Class { gc: 0.44, cpg_ratio: 0.45, ..truth.0[3] };
    truth.0[4] = Class { gc: 0.31, cpg_ratio: 0.55, ..truth.0[4] };
    let (model, rng) = (truth.model().unwrap(), &mut stream(1, 0));
    let (mut state, mut codes) = (4, vec![0_u8]);
    while codes.len() < 2_000_000 {
        let own = &model.states()[state];
        codes.push(draw(
            &cumulative(own.emit[4 * codes[codes.len() - 1] as usize..][..4].iter().copied()),
            rng,
        ) as u8);
        state = draw(&cumulative(own.next.iter().map(|next| next.1)), rng);
    }
    let mut sample = Sample::default();
    sample.add(&PackedDna::from_codes(&codes));
    for (found, truth) in sample.fit().unwrap().0.iter().zip(truth.0) {
        assert!(
            (found.gc - truth.gc).abs() < 0.005 && (found.cpg_ratio - truth.cpg_ratio).abs() < 0.02,
            "{found:?}"
        );
    }
}
