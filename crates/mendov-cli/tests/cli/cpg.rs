//! `mendov cpg` on the example slice.

use std::io::Write;

use mendov::prob::random::{cumulative, draw, stream};

use crate::sandbox::{Sandbox, bgzf, fasta, gzip, intervals, reverse_complement, rows, slice};

/// A sandbox with the slice as `a.fa`, the slice's letters, and its calls.
fn with_slice() -> (Sandbox, String, String) {
    let (sandbox, letters) = (Sandbox::new(), slice());
    sandbox.write("a.fa", fasta("a", &letters));
    let calls = sandbox.ok("mendov cpg find a.fa");
    assert!((15..40).contains(&calls.lines().count()));
    (sandbox, letters, calls)
}

#[test]
fn every_form_of_a_file_gives_the_same_calls() {
    let (sandbox, letters, calls) = with_slice();
    let clean = fasta("a", &letters);
    let (front, back) = clean.as_bytes().split_at(400_001);
    let xz = |part: &[u8]| {
        let mut encoder = liblzma::write::XzEncoder::new(Vec::new(), 0);
        encoder.write_all(part).unwrap();
        encoder.finish().unwrap()
    };
    let zstd = |part: &[u8]| zstd::encode_all(part, 1).unwrap();
    let forms = [
        clean.replace('\n', " \r\n\r\n").to_lowercase().into_bytes(),
        format!("\u{feff}>empty\n>a one line\n{letters}\n>also_empty").into_bytes(),
        format!("@a\n{letters}\n+\n{}\n", "@".repeat(letters.len())).into_bytes(),
        [gzip(front), gzip(back)].concat(),
        bgzf(clean.as_bytes()).concat(),
        [bgzf(front).concat(), gzip(back), vec![0; 700]].concat(),
        [xz(front), xz(back)].concat(),
        [zstd(front), zstd(back)].concat(),
    ];
    for form in forms {
        sandbox.write("form", form);
        assert_eq!(sandbox.ok("mendov cpg find form --threads 1"), calls);
        assert_eq!(sandbox.ok("cat form | mendov --threads 3 cpg find -"), calls);
    }
}

#[test]
fn a_region_gives_the_calls_and_track_of_the_whole() {
    let (sandbox, _, calls) = with_slice();
    let all = intervals(&calls);
    let (start, end) = (all[3].2 - 1, all[9].1 + 1);
    let part = sandbox.ok(&format!("mendov cpg find a.fa --region a:{}-{end} --track part.bg", start + 1));
    assert_eq!(part.lines().collect::<Vec<_>>(), calls.lines().collect::<Vec<_>>()[3..=9]);
    sandbox.ok("mendov cpg find a.fa --track all.bg");
    let per_base = |name| {
        rows(&sandbox.read(name))
            .iter()
            .flat_map(|row| {
                vec![row[3].to_owned(); row[2].parse::<usize>().unwrap() - row[1].parse::<usize>().unwrap()]
            })
            .collect::<Vec<_>>()
    };
    assert!(per_base("part.bg") == per_base("all.bg")[start..end]);
}

#[test]
fn order_of_records_and_a_saved_model_change_nothing() {
    let (sandbox, letters) = (Sandbox::new(), slice());
    let both = letters.clone()
        + &reverse_complement(&letters)[..600_000]
        + &letters.replace("CA", "CG")[..900_000]
        + &letters[777..]
        + &letters[1..];
    let mut records: Vec<String> = both
        .as_bytes()
        .chunks(150_000)
        .enumerate()
        .map(|(i, part)| fasta(&format!("r{i}"), str::from_utf8(part).unwrap()))
        .collect();
    sandbox.write("a.fa", records.concat());
    records.reverse();
    sandbox.write("b.fa", records.concat());
    let (calls, summary) = sandbox.both("mendov cpg find a.fa --save-model m.toml | sort");
    assert!(summary.contains("backgrounds fitted"));
    assert_eq!(sandbox.ok("mendov cpg find b.fa | sort"), calls);
    assert_eq!(sandbox.ok("mendov cpg find b.fa -m m.toml | sort"), calls);
}

#[test]
fn the_reverse_complement_mirrors_the_calls() {
    let (sandbox, letters, _) = with_slice();
    sandbox.write("b.fa", fasta("a", &reverse_complement(&letters)));
    let (forward, reverse) = (
        intervals(&sandbox.ok("mendov cpg find --no-fit a.fa")),
        intervals(&sandbox.ok("mendov cpg find --no-fit b.fa")),
    );
    assert_eq!(forward.len(), reverse.len());
    for (call, mirror) in forward.iter().zip(reverse.iter().rev()) {
        assert!(
            (call.1 + mirror.2).abs_diff(letters.len()) <= 2
                && (call.2 + mirror.1).abs_diff(letters.len()) <= 2
        );
    }
}

#[test]
fn one_promoter_and_its_gaps() {
    let (sandbox, letters, calls) = with_slice();
    let (_, start, end) =
        intervals(&calls).into_iter().find(|call| (1100..1600).contains(&(call.2 - call.1))).unwrap();
    let promoter = &letters[start - 300..start + 1700];
    let with = |filler: &str, options: &str| {
        sandbox
            .write("p.fa", fasta("p", &[&promoter[..800], filler, &promoter[800 + filler.len()..]].concat()));
        intervals(&sandbox.ok(&format!("mendov cpg find p.fa --min-confidence 0 {options}")))
    };
    let whole = with("", "");
    assert!(whole.len() == 1 && whole[0].1.abs_diff(300) < 50 && whole[0].2.abs_diff(end - start + 300) < 50);
    assert_eq!([with("NNNNNNNNN", ""), with("RYS", "")], [whole.clone(), whole]);
    for options in ["--track t.bg", "--rule ucsc", "--rule takai-jones"] {
        let split = with("NNNNNNNNNN", options);
        assert!(!split.is_empty() && split.iter().all(|call| call.2 <= 800 || call.1 >= 810));
    }
    let track = sandbox.read("t.bg");
    assert!(
        track.contains("p\t800\t810\t0\n") && intervals(&track).windows(2).all(|pair| pair[0].2 == pair[1].1)
    );
}

#[test]
fn the_table_and_gff_agree_with_the_sequence() {
    let (sandbox, letters, calls) = with_slice();
    sandbox.ok(
        "mendov cpg find a.fa -o a.tsv; mendov cpg find a.fa -o a.gff3; mendov cpg find a.fa -o a.bed.gz",
    );
    assert_eq!(sandbox.ok("gzip -dc a.bed.gz"), calls);
    let (table, gff) = (sandbox.read("a.tsv"), sandbox.read("a.gff3"));
    for ((bed, row), feature) in rows(&calls).iter().zip(&rows(&table)[1..]).zip(&rows(&gff)[1..]) {
        let number = |column: usize| row[column].parse::<f64>().unwrap();
        let island = &letters[number(1) as usize..number(2) as usize];
        let [length, c, g, cpg] = [
            island.len(),
            island.matches('C').count(),
            island.matches('G').count(),
            island.matches("CG").count(),
        ]
        .map(|n| n as f64);
        assert_eq!((&bed[..4], bed[5]), (&row[..4], "."));
        assert_eq!(bed[4], (number(4) * 1000.0).round().to_string());
        assert_eq!([5, 6, 7, 8].map(number), [length, cpg, (c + g) / length, cpg * length / (c * g)]);
        assert_eq!((feature[3], feature[4]), (&*(number(1) + 1.0).to_string(), row[2]));
    }
}

#[test]
fn scores_match_the_textbook() {
    let table =
        Sandbox::new().ok("printf '>a\\nCGCG\\n>b\\nattNta\\n>c\\nATTA\\n>d\\n' | mendov cpg score -");
    let table = rows(&table);
    assert_eq!(table[0], ["id", "length", "log_odds_bits", "per_base_bits"]);
    for (row, (length, bits)) in
        table[1..].iter().zip([(4, 4.0850027), (6, -2.6532096), (4, -2.6532096), (0, 0.0)])
    {
        assert!(row[1] == length.to_string() && (row[2].parse::<f64>().unwrap() - bits).abs() < 1e-7);
    }
}

#[test]
fn repeated_ids_and_undepleted_genomes_are_pointed_out() {
    let (sandbox, _, calls) = with_slice();
    let (twice, warning) = sandbox.both("cat a.fa a.fa | mendov cpg find - --quiet | cut -f4 | sort -u");
    assert!(
        twice.lines().count() == 2 * calls.lines().count()
            && warning.contains("repeated record ids (1 record, the first 'a')")
    );
    let random = (0..100_000_u64)
        .map(|i| char::from(b"ACGT"[(i.pow(3).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 62) as usize]));
    sandbox.write("b.fa", fasta("b", &random.collect::<String>()));
    let (none, warning) = sandbox.both("mendov cpg find b.fa");
    assert!(none.is_empty() && warning.contains("no CpG depletion"));
}

#[test]
fn undepleted_records_are_named_and_have_no_calls_or_posterior() {
    let (sandbox, ..) = with_slice();
    // Letters drawn from ACCGGT have 67% GC, and the CpG that chance gives them.
    let rng = &mut stream(1, 0);
    let mut record = |id: usize| {
        let letters = (0..5000 + id).map(|_| char::from(b"ACCGGT"[draw(&cumulative([1.0; 6]), rng)]));
        fasta(&format!("contig{id}"), &letters.collect::<String>())
    };
    sandbox.write("b.fa", (0..12).map(&mut record).collect::<String>());
    for options in ["--save-model m.toml", "--no-fit", "-m m.toml"] {
        let (mixed, summary) = sandbox.both(&format!("cat b.fa a.fa | mendov cpg find - {options}"));
        assert_eq!(mixed, sandbox.ok(&format!("mendov cpg find a.fa {options}")));
        assert!(summary.contains("12 records: contig11, contig10, ") && summary.contains("contig2, ..."));
        assert!(!summary.contains("warning") && mixed.lines().count() > 15);
    }
    sandbox.ok("mendov cpg find b.fa --track t.bg");
    assert!(rows(&sandbox.read("t.bg")).iter().map(|row| row[3]).eq(["0"; 12]));
    assert_eq!(sandbox.ok("mendov cpg find b.fa --rule ucsc").lines().count(), 12);
}

#[test]
fn a_run_of_n_breaks_the_lines_of_a_picture() {
    let (sandbox, letters) = (Sandbox::new(), slice());
    let lines = |middle: &str| {
        sandbox.write("a.fa", fasta("a", &[&letters[..20_000], middle, &letters[25_000..40_000]].concat()));
        sandbox.ok("mendov cpg find a.fa --plot a.svg");
        sandbox.read("a.svg").matches(r#"stroke-width="1.2""#).count()
    };
    // GC share, CpG ratio and posterior each come in two pieces; the calls stay one line.
    assert_eq!([lines(&letters[20_000..25_000]), lines(&"N".repeat(5000))], [4, 7]);
}

#[test]
fn a_record_id_stays_text_in_a_picture() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fa", fasta("<b>&$x^2$", &slice()[..30_000]));
    sandbox.ok("mendov cpg find a.fa --plot a.svg; mendov cpg find a.fa --rule ucsc --plot a.png");
    assert!(sandbox.read("a.svg").contains("&lt;b&gt;&amp;$x^2$:1-30,000"));
    assert!(std::fs::read(sandbox.path("a.png")).unwrap().starts_with(b"\x89PNG"));
}
