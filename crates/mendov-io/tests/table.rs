//! Every way of saving a table gives the same cells.

use mendov_io::table::{Reader, Role, TimeError, times};
use mendov_io::{Input, Result, parse_number};
use proptest::prelude::*;

fn open(text: &str) -> Result<Reader> {
    Reader::open(Input::from_bytes("a", text)?)
}

/// The header and the rows of a table whose data rows end in a number, with `|` between cells.
fn cells(text: &str) -> Result<Vec<String>> {
    let mut table = open(text)?;
    table.allow_hashed_names();
    let is_data = |row: &mendov_io::table::Row| row.cells().last().and_then(parse_number).is_some();
    let header = table.find_header(|row| Role::data_if(is_data(row)))?.unwrap();
    let spelt = |cell: &str| parse_number(cell).map_or(cell.into(), |number| number.to_string());
    let rows = table.read_all()?;
    let rows = rows.iter().map(|row| row.cells().map(spelt).collect::<Vec<_>>().join("|"));
    Ok([header.names.join("|")].into_iter().chain(rows).collect())
}

#[test]
fn every_spelling_gives_the_same_cells() {
    let forms = [
        ("", "a,0.5,0.5\nb,0.25,0.75"),
        ("", "\u{feff}a\t0,5\t0,5\t\r\n\t\t\r\nb\t0,25\t0,75\t\r\n"),
        ("", "sep=;\n\"a\";\"0,5\";50%\n# a \"remark\nb ; 1/4 ; 7,5e-1"),
        ("", "a,\"0,5\", .5\nb,\"0,25\", \"0.75\""),
        ("", "  a   0,5  0,5\r  b   0,25 0,75"),
        ("", "a\t0.5  0.5\nb\t\t0.25 0.75"),
        ("", "Title,,,,\n,,a,0.5,0.5\n,,b,0.25,0.75\nSource: a survey,,,,\n\x1a"),
        ("", ",a,0.5,0.5\n\u{a0}\n,b,0.25,0.75\n\u{a0}"),
        ("", "array([[a, 0.5, 0.5],\n       [b, 0.25, 0.75]])"),
        ("id|x|y", "```\n| id | x | y |\n|---|:-:|---|\n| a | 0.5 | 0.5 |\n| b | 0.25 | 0.75 |\n```"),
        ("id|x|y", "id,x,y\na,0.5,0.5\nb,0.25,0.75\nTwo lines of\nremarks end it"),
        ("id|x|y", "One title, right here\nand, one more of them\nid x y\na 0.5 0.5\nb 0.25 0.75"),
        ("id|x|y", "id,x,,y\n,(cm),,%\na,0.5,,0.5\nb,0.25,,0.75\nTotal,0.75,,1.25\nMean,0.375,,0.625"),
        ("id|x|y", "# id x y\na,0.5,0.5\nb,0.25,0.75\n,0.75,1.25"),
        ("|x|y", "\"x\" \"y\"\n\"a\" 0.5 0.5\n\"b\" 0.25 0.75"),
        ("id|x[1,2]|y\nz", "id,x[1,2],\"y\r\nz\"\r\na,0.5,0.5\r\nb,0.25,0.75"),
    ];
    for (header, form) in forms {
        assert_eq!(cells(form).unwrap(), [header, "a|0.5|0.5", "b|0.25|0.75"], "{form}");
    }
    assert_eq!(cells("x\n1,5\n2,05\n3").unwrap(), ["x", "1.5", "2.05", "3"]);
    assert_eq!(cells("id,n\nmouse 1,2\nmouse 2,3").unwrap(), ["id|n", "mouse 1|2", "mouse 2|3"]);
    assert_eq!(
        cells("#no,row\nid,n\n#1,2\n# 2,5\n3,4\n#4,1\n#5,1").unwrap(),
        ["id|n", "#1|2", "3|4", "#4|1", "#5|1"]
    );
}

#[test]
fn what_has_two_readings_is_refused_with_its_line() {
    for (text, cause) in [
        ("id,n\r\r\"a,1\rb,2", "line 3: a quotation mark"),
        ("name,n\n\"a\nb\",1\nname,n\nc,2", "line 4: the header comes again"),
        ("id,n\na,1\nTotal,1\nb,2", "line 3: this row is a total"),
        ("x\n1,5\n2,7", "decimal comma"),
    ] {
        let error = cells(text).unwrap_err().to_string();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn times_come_in_order_however_they_are_written() {
    for cells in [
        ["-1", "2,5", "10"],
        ["week 2", "week 9", "week 10"],
        ["2023-12-31", "2024-01-02", "2024-01-02T08:30:00Z"],
        ["31.12.2023", "2.1.2024", "1.2.2024"],
        ["12/31/23", "1/2/24 9:00 AM", "1/2/24 1:00 PM"],
        ["31-Dec-23", "2-Jan-24", "1-Feb-24"],
        ["December 31, 2023", "Jan 2, 2024", "Feb 1, 2024"],
        ["2023-12", "2024-01", "2024-02"],
        ["Dec 2023", "Jan 2024", "Feb 2024"],
        ["9:59", "10:00", "10:00:01"],
    ] {
        assert!(times(&cells).is_ok_and(|times| times.is_sorted_by(|a, b| a < b)), "{cells:?}");
    }
    assert_eq!(times(&["2024-01-02", "soon"]), Err(TimeError::Unreadable(1)));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn what_a_csv_writer_saves_reads_back(
        names in prop::collection::vec("[a-z][a-z,;\t\n\" ]{0,8}[a-z]", 1..150),
        separator in prop::sample::select(&b",;\t"[..]),
    ) {
        let mut writer = csv::WriterBuilder::new();
        let mut writer = writer.delimiter(separator).quote_style(csv::QuoteStyle::NonNumeric).from_writer(Vec::new());
        writer.write_record(["no", "name"]).unwrap();
        names.iter().enumerate().for_each(|(row, name)| writer.write_record([&row.to_string(), name]).unwrap());
        let mut table = open(&String::from_utf8(writer.into_inner().unwrap()).unwrap()).unwrap();
        table.find_header(|row| Role::header_if(row.position("name").is_some())).unwrap().unwrap();
        for name in &names {
            prop_assert_eq!(table.next_row().unwrap().unwrap().cell(1), name);
        }
        prop_assert!(table.next_row().unwrap().is_none());
    }
}
