//! However values are cut into pieces, a track is what formatting each run gives.

use mendov_io::{Dialect, Finish, Finished, Output, Row, Sink};
use mendov_seq::track::{Piece, Place, Scale, Track, Writer};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// A record's id, its first position, its levels and the length of its pieces.
#[derive(Clone, Debug)]
struct Case(String, usize, Vec<i64>, usize);

fn cases(level: impl Strategy<Value = i64>) -> impl Strategy<Value = Case> {
    let start = (0..13_u32, 0..300_usize).prop_map(|(power, back)| 10_usize.pow(power).saturating_sub(back));
    let run =
        (level, prop_oneof![60 => Just(1), 1 => 1..150_usize]).prop_map(|(level, count)| vec![level; count]);
    ("[a-z]{1,60}", start, prop::collection::vec(run, 1..700), prop_oneof![1..400_usize, Just(usize::MAX)])
        .prop_map(|(id, start, runs, piece)| Case(id, start, runs.concat(), piece))
}

impl Case {
    fn expected(&self, cell: impl Fn(i64) -> String) -> String {
        let (Self(id, mut end, levels, _), mut text) = (self.clone(), String::new());
        for run in levels.chunk_by(|a, b| cell(*a) == cell(*b)) {
            end += run.len();
            text += &format!("{id}\t{}\t{end}\t{}\n", end - run.len(), cell(run[0]));
        }
        text
    }

    fn write<S: Scale>(&self, mut writer: Writer<'_, S>, encode: impl Fn(Place<'_>, &[i64]) -> Piece<S>) {
        let Self(id, first, levels, piece) = self;
        writer.start_record(id, first + levels.len()).unwrap();
        for (number, part) in levels.chunks(*piece).enumerate() {
            let place = Place { id, start: first + number * piece, is_whole: part.len() == levels.len() };
            writer.write(encode(place, part)).unwrap();
        }
        writer.close().unwrap();
    }
}

fn sink<R: Row>() -> Sink<R> {
    Sink::table(Output::in_memory(), Dialect::Bed)
}

fn text(result: impl Finish) -> String {
    let Ok(Finished::Value(text)) = result.finish() else { panic!("it is in memory") };
    *text.downcast().unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn values_are_written_as_their_runs(
        mut case in cases(prop_oneof![0..1001_i64, -3..3_i64, 0..10_000_001_i64]), places in 0..11_u32, are_probabilities: bool,
    ) {
        if are_probabilities {
            case.2.iter_mut().for_each(|level| *level = level.rem_euclid(10_i64.pow(places) + 1));
        }
        let value = |level: i64| level as f64 / 10f64.powi(places as i32);
        let mut track = Track::from(sink());
        let writer = Writer::of_values(&mut track, places).unwrap();
        let encoder = writer.encoder();
        case.write(writer, |place, levels| encoder.encode(place, &Vec::from_iter(levels.iter().copied().map(value))));
        prop_assert_eq!(text(track), case.expected(|level| value(level).to_string()));
    }

    #[test]
    fn paths_are_written_as_runs_of_labels(case in cases(0..40_i64), states in 1..40_usize, labels in 1..24_usize) {
        let names: Vec<String> = (0..labels).map(|label| "x".repeat(1 + label * label / 4 + label)).collect();
        let by_state: Vec<usize> = (0..states).map(|state| state * 7 % labels).collect();
        let state = |level: i64| level as u16 % states as u16;
        let mut rows = sink();
        let writer = Writer::of_labels(&mut rows, &names);
        let encoder = writer.encoder();
        case.write(writer, |place, levels| encoder.encode(place, &Vec::from_iter(levels.iter().copied().map(state)), &by_state));
        prop_assert_eq!(text(rows), case.expected(|level| names[by_state[usize::from(state(level))]].clone()));
    }
}
