use mendov_motif::{Column, Columns, Estimator, Residues};
use proptest::prelude::*;

#[test]
fn the_textbook_estimates() {
    let frequencies = |pseudocount| {
        let estimator = Estimator { pseudocount, ..Estimator::default() };
        Column::of(&[13.0, 3.0, 4.0, 0.0], 0.0, &[0.25; 4], &estimator).frequencies
    };
    assert_eq!(frequencies(0.0), [0.65, 0.15, 0.2, 0.0]);
    assert_eq!(frequencies(20.0), [0.33, 0.23, 0.24, 0.2]);
    let corrected = Column::of(
        &[10.0, 0.0, 0.0, 0.0],
        0.0,
        &[0.25; 4],
        &Estimator { corrected: true, ..Estimator::default() },
    );
    assert!((corrected.information_bits - (2.0 - 0.216_404_256)).abs() < 1e-9);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn mutual_information_is_the_entropies_less_the_joint_one(
        rows in prop::collection::vec([0..4_u8, 0..4], 1..150), pseudocount in prop::sample::select(vec![0.0, 0.7])
    ) {
        let mut slices: Vec<&[u8]> = rows.iter().map(|row| &row[..]).collect();
        let estimator = Estimator { pseudocount, ..Estimator::default() };
        let columns = Columns::new(Residues::Dna, &slices, &estimator).unwrap();
        let count = |pair: u8| rows.iter().filter(|row| **row == [pair / 4, pair % 4]).count() as f64;
        let shares = (0..16).map(|pair| (count(pair) + pseudocount / 4.0) / (rows.len() as f64 + 4.0 * pseudocount));
        let joint: f64 = shares.filter(|&p| p > 0.0).map(|p| -p * p.log2()).sum();
        let expected = columns.column(0).entropy_bits + columns.column(1).entropy_bits - joint;
        // A row with a gap in either column does not count.
        slices.extend([&[255, 1][..], &[2, 4]]);
        let gapped = Columns::new(Residues::Dna, &slices, &estimator).unwrap();
        prop_assert!((gapped.mutual_information_bits(0, 1) - expected).abs() < 1e-12);
    }
}
