//! Motif discovery, enrichment and comparison on real peaks.

use mendov::io::Input;
use mendov::motif::{Motif, file};

use crate::sandbox::{Sandbox, column, data, rows};

const FACTORS: [&str; 9] = ["CEBPA", "CTCF", "GABPA", "KLF1", "MYC", "OCT4", "REST", "SP1", "USF1"];
const JASPAR: &str = "motif/jaspar/JASPAR2024_CORE_vertebrates.meme";

fn pearson(a: &[f64], b: &[f64]) -> f64 {
    let product = |x: &[f64], y: &[f64]| x.iter().zip(y).map(|(x, y)| (x - 0.25) * (y - 0.25)).sum::<f64>();
    product(a, b) / (product(a, a) * product(b, b)).sqrt()
}

/// Over the expected matrix's columns, at the best offset and strand.
fn correlation(found: &Motif, expected: &Motif) -> f64 {
    let (cells, padding) = (expected.frequencies(), vec![0.25; expected.frequencies().len()]);
    let best = |motif: Motif| {
        let padded = [&padding[..], motif.frequencies(), &padding].concat();
        padded.windows(cells.len()).step_by(4).map(|part| pearson(part, cells)).fold(0.0, f64::max)
    };
    best(found.clone()).max(best(found.reverse_complement()))
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs MENDOV_DATA")]
fn the_first_motif_is_the_factors_own() {
    for factor in FACTORS {
        let expected =
            file::read(Input::open(data(&format!("motif/chip/{factor}.expected.meme"))).unwrap()).unwrap();
        let peaks = data(&format!("motif/chip/{factor}.fa.gz"));
        for options in ["", "--method em --motifs 2"] {
            let found = file::parse(
                &Sandbox::new().ok(&format!("mendov motif find '{}' {options}", peaks.display())),
            )
            .unwrap();
            assert!(
                correlation(&found[0], &expected[0]) >= 0.8 && found[0].is_significant(),
                "{factor} {options}: {}",
                found[0].id
            );
        }
    }
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs MENDOV_DATA")]
fn the_factor_or_a_twin_is_among_the_first_three_of_jaspar() {
    let jaspar = data(JASPAR);
    let known = file::read(Input::open(&jaspar).unwrap()).unwrap();
    for factor in FACTORS {
        let expected =
            file::read(Input::open(data(&format!("motif/chip/{factor}.expected.meme"))).unwrap()).unwrap();
        let peaks = data(&format!("motif/chip/{factor}.fa.gz"));
        for (command, place) in
            [(format!("enrich {peaks:?}"), 0), (format!("find {peaks:?} | mendov motif compare -"), 1)]
        {
            let table = Sandbox::new().ok(&format!("mendov motif {command} -m {jaspar:?}"));
            let is_twin = |row: &Vec<&str>| {
                known.iter().any(|motif| motif.id == row[place] && correlation(motif, &expected[0]) >= 0.8)
            };
            assert!(rows(&table)[1..].iter().take(3).any(is_twin), "{command}");
        }
    }
}

/// A command that writes up to 2,000 of a factor's peaks, each with its letters shuffled.
fn shuffled(factor: &str, seed: usize) -> String {
    let peaks = data(&format!("motif/chip/{factor}.fa.gz"));
    let shuffle = format!(
            "awk -v FS= 'BEGIN {{ srand({seed}) }} /^>/ || NR > 4000 {{ if (NR <= 4000) print; next }}
             {{ n = split($0, c); for (i = n; i; i--) {{ j = int(rand() * i) + 1; printf \"%s\", c[j]; c[j] = c[i] }} print \"\" }}'"
        );
    format!("gzip -dc '{}' | {shuffle}", peaks.display())
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs MENDOV_DATA")]
fn shuffled_peaks_seldom_have_an_enriched_motif() {
    let is_fooled = |(seed, factor): &(usize, &str)| {
        let command = format!(
            "{} | mendov motif enrich -m {:?} - --seed {seed}",
            shuffled(factor, *seed),
            data(JASPAR)
        );
        column(&Sandbox::new().ok(&command), "q")[0] < 0.05
    };
    assert!(FACTORS.into_iter().cycle().take(30).enumerate().filter(is_fooled).count() <= 3);
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs MENDOV_DATA")]
fn shuffled_peaks_seldom_give_a_significant_motif() {
    let is_fooled = |(seed, factor): &(usize, &str)| {
        let found =
            Sandbox::new().ok(&format!("{} | mendov motif find - --seed {seed}", shuffled(factor, *seed)));
        file::parse(&found).unwrap()[0].is_significant()
    };
    assert!(FACTORS.into_iter().cycle().take(30).enumerate().filter(is_fooled).count() <= 3);
}

#[test]
#[cfg_attr(not(has_data), ignore = "needs MENDOV_DATA")]
fn both_formats_of_jaspar_hold_the_same_motifs() {
    let read = |kind| {
        file::read(Input::open(data(&format!("motif/jaspar/JASPAR2024_CORE_vertebrates.{kind}"))).unwrap())
            .unwrap()
    };
    let (counts, frequencies) = (read("jaspar"), read("meme"));
    assert_eq!((counts.len(), frequencies.len()), (879, 879));
    for (a, b) in counts.iter().zip(&frequencies) {
        assert!(
            a.id == b.id
                && a.name == b.name
                && a.frequencies().iter().zip(b.frequencies()).all(|(a, b)| (a - b).abs() < 1e-5)
        );
    }
}
