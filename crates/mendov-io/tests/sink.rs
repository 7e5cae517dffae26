//! Every kind of sink holds the same rows.

use mendov_io::{Cell, Dialect, Finish, Finished, Output, Row, Sink, Table, Text};
use proptest::prelude::*;

#[derive(Clone, Debug, PartialEq, Row)]
struct Sample {
    #[row(name = "ref")]
    name: Text,
    unused: bool,
    count: Option<usize>,
    #[row(spread)]
    values: Vec<f64>,
}

/// Half the rows go in one by one, and half in batches.
fn filled(mut sink: Sink<Sample>, rows: &[Sample]) -> Sink<Sample> {
    sink.omit(&["unused"]);
    sink.rename("values", ["a,b", "c"]);
    let (first, second) = rows.split_at(rows.len() / 2);
    sink.extend(first.iter().cloned()).unwrap();
    sink.extend_in_parallel(second.len(), |index, batch| batch.push(second[index].clone())).unwrap();
    sink
}

fn finished<T: 'static>(sink: Sink<Sample>) -> T {
    let Finished::Value(value) = sink.finish().unwrap() else { panic!("it is in memory") };
    *value.downcast().unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn rows_columns_and_text_agree(cells in prop::collection::vec(("[a,\"\t\n é]{0,30}", any::<Option<u16>>(), -1e9..1e9), 0..50)) {
        let row = |(name, count, x): &(String, Option<u16>, f64)| {
            Sample { name: name.into(), unused: true, count: count.map(usize::from), values: vec![*x, 0.5] }
        };
        let rows: Vec<Sample> = cells.iter().map(row).collect();
        prop_assert_eq!(&filled(Sink::collect(), &rows).into_rows(), &rows);

        let table: Table = finished(filled(Sink::columns(), &rows));
        for (index, row) in rows.iter().enumerate() {
            prop_assert_eq!(table[0].1.get(index), Some(Cell::Text(&row.name)));
            let count = match table[1].1.get(index) {
                Some(Cell::Integer(count)) => Some(count as usize),
                Some(Cell::Real(count)) => (!count.is_nan()).then_some(count as usize),
                other => panic!("{other:?}"),
            };
            prop_assert_eq!((count, table[2].1.get(index)), (row.count, Some(Cell::Real(row.values[0]))));
        }

        for (dialect, separator) in [(Dialect::Tsv, b'\t'), (Dialect::Csv, b',')] {
            let text: String = finished(filled(Sink::table(Output::in_memory(), dialect), &rows));
            let mut reader = csv::ReaderBuilder::new().delimiter(separator).from_reader(text.as_bytes());
            prop_assert_eq!(reader.headers().unwrap(), vec!["ref", "count", "a,b", "c"]);
            let read: Vec<Sample> = reader.records().map(Result::unwrap).map(|cells| {
                let values = vec![cells[2].parse().unwrap(), cells[3].parse().unwrap()];
                Sample { name: cells[0].into(), unused: true, count: cells[1].parse().ok(), values }
            }).collect();
            prop_assert_eq!(&read, &rows);
        }
    }
}
