//! Numbers from tables and tracks, against plain lists.

use mendov_io::table::Columns;
use mendov_io::{Bytes, Meter, Origin, Result};
use mendov_seq::signal::{Aggregate, Binning, Grid, Reading, Rows, Signals};
use proptest::prelude::*;

fn read(files: &[(&str, &str)], reading: &Reading) -> Result<Signals> {
    let file = |&(name, text): &(&str, &str)| Origin::Contents(name.into(), Bytes::new(text.to_owned()));
    Signals::read(&files.iter().map(file).collect::<Vec<_>>(), reading, &Meter::default())
}

/// NaN equals NaN here.
fn shown(values: &[f64]) -> String {
    format!("{values:.9?}")
}

/// Intervals in order, from the gap before each, its width and its value. 0 is a missing value.
fn intervals(steps: &[(usize, usize, u8)]) -> Vec<(usize, usize, f64)> {
    let mut end = 0;
    let interval = |&(gap, width, value): &(usize, usize, u8)| {
        end += gap + width;
        (end - width, end, if value == 0 { f64::NAN } else { f64::from(value) - 3.0 })
    };
    steps.iter().map(interval).collect()
}

fn steps() -> impl Strategy<Value = Vec<(usize, usize, u8)>> {
    prop::collection::vec((prop_oneof![Just(0), 0..30_usize], 1..12_usize, 0..8_u8), 1..25)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_bin_is_the_mean_of_its_bases(a in steps(), b in steps(), width in 1..20_usize, is_uncovered_zero: bool) {
        let tracks = [intervals(&a), intervals(&b)];
        let bedgraph: String = tracks[0].iter().map(|(start, end, value)| format!("c\t{start}\t{end}\t{value}\n")).collect();
        let section = |(start, end, value): &(usize, usize, f64)| format!("variableStep chrom=c span={}\r\n{} {value}\r\n", end - start, start + 1);
        let wiggle: String = tracks[1].iter().map(section).collect();
        let rows = Rows::Bins(Binning { width, aggregate: Aggregate::Mean, is_uncovered_zero });
        let signals = read(&[("a.bg", &bedgraph), ("b.wig", &wiggle)], &Reading { rows, ..Reading::default() }).unwrap();

        let end = tracks.iter().flatten().map(|interval| interval.1).max().unwrap();
        let first = if is_uncovered_zero { 0 } else { tracks[0][0].0.min(tracks[1][0].0) / width * width };
        let bins: Vec<_> = (first..end).step_by(width).map(|start| start..end.min(start + width)).collect();
        let mut expected = Vec::new();
        for bin in &bins {
            for track in &tracks {
                let uncovered = if is_uncovered_zero { 0.0 } else { f64::NAN };
                let at = |base| track.iter().find(|own| (own.0..own.1).contains(&base)).map_or(uncovered, |own| own.2);
                let known: Vec<f64> = bin.clone().map(at).filter(|value| !value.is_nan()).collect();
                expected.push(known.iter().fold(0.0, |sum, value| sum + value) / known.len() as f64);
            }
        }
        prop_assert_eq!(shown(signals.values()), shown(&expected));
        prop_assert_eq!(signals.records()[0].grid.intervals(0..signals.rows()).collect::<Vec<_>>(), bins);
    }

    #[test]
    fn a_grid_finds_the_rows_by_their_middles(steps in steps(), start in 0..200_usize, length in 0..200_usize) {
        let all: Vec<_> = intervals(&steps).into_iter().map(|(start, end, _)| start..end).collect();
        let (grid, bases) = (all.iter().cloned().collect::<Grid>(), start..start + length);
        let expected: Vec<_> = all.into_iter().filter(|own| bases.contains(&((own.start + own.end) / 2))).collect();
        prop_assert_eq!(grid.intervals(grid.rows_in(bases)).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn shuffled_rows_come_back_by_id_and_time(order in Just((0..30_usize).collect::<Vec<_>>()).prop_shuffle()) {
        let lines: String = order.iter().map(|row| format!("{},s{},{row},{}\n", row % 10, row / 10, 2 * row)).collect();
        let columns = Columns { data: vec!["y".into(), "x".into()], ..Columns::default() };
        let signals = read(&[("a.csv", &format!("time,id,x,y\n{lines}"))], &Reading { columns, ..Reading::default() }).unwrap();
        prop_assert_eq!(signals.records().len(), 3);
        for (index, record) in signals.records().iter().enumerate() {
            let first = 10 * record.id[1..].parse::<usize>().unwrap();
            let expected: Vec<f64> = (first..first + 10).flat_map(|row| [2.0 * row as f64, row as f64]).collect();
            prop_assert_eq!(signals.values_of(record.rows.clone()), expected);
            let line = 2 + order.iter().position(|&row| row == first + 4).unwrap();
            let place = format!("a.csv, line {line},");
            prop_assert!(signals.error(index, 4, Some(0), "odd").to_string().starts_with(&place));
        }
    }
}

#[test]
fn long_tracks_that_start_apart_stay_in_line() {
    let track = |start: usize| {
        let values: String = (start..150_000).map(|bin| format!("{bin}\n")).collect();
        format!("fixedStep chrom=c start={} step=5 span=5\n{values}", 5 * start + 1)
    };
    let rows = Rows::Bins(Binning { width: 5, aggregate: Aggregate::Sum, is_uncovered_zero: false });
    let signals =
        read(&[("a", &track(70_001)), ("b", &track(3))], &Reading { rows, ..Reading::default() }).unwrap();
    assert_eq!(signals.rows(), 150_000 - 3);
    for (bin, row) in (3..).zip(signals.values().chunks(2)) {
        assert!(
            row[1] == f64::from(bin) && if bin < 70_001 { row[0].is_nan() } else { row[0] == row[1] },
            "{bin}"
        );
    }
}

#[test]
fn a_table_is_the_same_in_any_form() {
    for text in [
        "1.5\nNA\n3\n",
        "Counts of 1992\n\nx\n1.5\n\"\"\n3",
        ",0\n0,1.5\n1,\n2,3\n",
        "\"x\"\n\"1\" 1.5\n\"2\" NA\n\"3\" 3\n",
        "Title;\r\nid;x\r\n;(mm)\r\na;1,5\r\n;\"#N/A\"\r\na;3\r\n",
        "id\tx\n1\t1.5\n2\tnan\n3\t3e0\n",
        "time x\n2024-03-01 3\n2024-01-31 1.5\n2024-02-10 NA\n",
    ] {
        let signals =
            read(&[("a", text)], &Reading::default()).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!(
            (shown(signals.values()), signals.records().len()),
            (shown(&[1.5, f64::NAN, 3.0]), 1),
            "{text}"
        );
    }
}

#[test]
fn a_row_of_totals_is_no_chromosome() {
    let text = "c\t0\t10\t1\nc\t10\t20\t2\nTotal\t10\t30\t3\n";
    let error = read(&[("a.bg", text)], &Reading::default()).unwrap_err();
    assert!(error.to_string().starts_with("a.bg, line 3: this row seems to sum up"));
}
