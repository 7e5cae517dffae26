//! `chromatin binarize`, on inputs whose bins can be worked out by hand.

use mendov::prob::random::stream;
use rand::Rng;

use crate::sandbox::{Sandbox, bgzf};

const RUN: &str = "rm -rf out; mendov chromatin binarize design.tsv --sizes sizes -o out";

/// Ten whole bins on `a`, and two on `b`.
fn with_design(design: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("sizes", "a\t2150\nb\t400\n");
    sandbox.write("design.tsv", design);
    sandbox
}

/// The rows of a file that a run with these flags writes, with spaces between them.
fn bins(sandbox: &Sandbox, flags: &str, file: &str) -> String {
    sandbox.ok(&format!("{RUN} {flags}; tail -n +3 out/{file}.txt | tr -d '\\t' | xargs")).trim().into()
}

fn words(words: &[i32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// Each read is its flags, its start, and its template's length. It lies on `a`, as 20M10D20M5S.
fn bam(reads: &[(i32, i32, i32)]) -> Vec<Vec<u8>> {
    let mut bytes = [b"BAM\x01", &*words(&[0, 1, 2]), b"a\0", &words(&[2150])].concat();
    for &(flags, start, length) in reads {
        bytes.extend(words(&[50, 0, start, 2, flags << 16 | 4, 0, 0, 0, length]));
        bytes.extend([b"r\0", &*words(&[20 << 4, 10 << 4 | 2, 20 << 4, 5 << 4 | 4])].concat());
    }
    bgzf(&bytes)
}

#[test]
fn a_read_counts_where_its_fragment_is_centred_in_bed_of_any_form_and_in_bam() {
    let sandbox = with_design("A\tm\treads\n");
    let plain = "a\t99\t149\t.\t0\t+\na\t100\t150\t.\t0\t+\na\t650\t700\t.\t0\t-\na\t651\t701\t.\t0\t-\na\t0\t50\t.\t0\t-\na\t1950\t2000\t.\t0\t+\n";
    let forms = [
        plain.into(),
        format!("track name=x\n{plain}"),
        plain.replace(".\t0\t", ""),
        plain.replace("0\t+", "+").replace("0\t-", "-"),
        format!("track name=x\r\n{}", plain.replace('\t', ",").replace('\n', "\r\n")),
    ];
    let as_bam =
        bam(&[(0, 99, 0), (1024, 100, 0), (16, 650, 0), (16, 651, 0), (16, 0, 0), (0, 1950, 0), (4, 900, 0)]);
    for reads in forms.map(String::into_bytes).into_iter().chain([as_bam.concat()]) {
        sandbox.write("reads", reads);
        assert_eq!(bins(&sandbox, "--counts", "A_a_signal"), "2 1 1 1 0 0 0 0 0 0");
        assert_eq!(bins(&sandbox, "--counts --center", "A_a_signal"), "3 0 0 2 0 0 0 0 0 1");
        assert_eq!(sandbox.ok("ls out"), "A_a_signal.txt\n");
    }
    sandbox.write("reads", format!("{}\n# note\na 0 50 . 0 +\na\t0\tx\n", "a\t0\t50\t+\n".repeat(300)));
    sandbox.fails(&RUN.replace("rm -rf out; ", ""), 1, "reads, line 304");
}

#[test]
fn a_proper_pair_counts_once_at_its_centre() {
    let sandbox = with_design("A\tm\tx.bam\n");
    let pairs = [(99, 100, 700), (147, 750, -700), (83, 1750, -500), (163, 1300, 500), (65, 0, 0)];
    sandbox.write("x.bam", bam(&pairs).concat());
    assert_eq!(bins(&sandbox, "--counts --paired", "A_a_signal"), "0 0 1 0 0 0 0 1 0 0");
    sandbox.write("x.bam", bam(&[&pairs[..], &[(0, 0, 0)]].concat()).concat());
    assert_eq!(bins(&sandbox, "--counts --mixed", "A_a_signal"), "1 0 1 0 0 0 0 1 0 0");
    sandbox.ok("rm -r out");
    sandbox.fails(&format!("{RUN} --paired"), 1, "has no mate; leave it out, or give --mixed");
}

#[test]
fn a_control_raises_the_bar_and_a_mark_that_a_cell_lacks_is_missing() {
    let sandbox = with_design("A\tm\tx.bed\nA\tk\tx.bed\tinput.bed\nB\tm\tx.bed\nB\tm\tx.bed\n");
    sandbox.write("sizes", "a\t200000\n");
    sandbox.write("x.bed", "a\t0\t50\t+\n".repeat(3) + &"a\t8000\t8050\t+\n".repeat(3));
    sandbox.write("input.bed", "a\t8000\t8050\t+\n".repeat(5000));
    let called = |flags: &str, cell: &str| {
        sandbox.ok(&format!("{RUN} {flags}; grep -n 1 out/{cell}_a_binary.txt || true"))
    };
    assert_eq!(called("", "A"), "3:1\t1\n43:0\t1\n");
    assert_eq!(called("", "B"), "3:2\t1\n43:2\t1\n");
    assert_eq!(called("--min-reads 4", "B"), "");
    assert_eq!(
        sandbox.ok(&format!("{RUN} --stacked --gzip; zcat out/genome_a_binary.txt.gz | sed -n 2,3p")),
        "A_k\tA_m\tB_m\n1\t1\t1\n"
    );
}

#[test]
fn peaks_call_the_bins_that_they_touch_and_tracks_go_by_their_mean() {
    let sandbox = with_design("A\tm\tx.narrowPeak\n");
    sandbox.write("x.narrowPeak", "a\t199\t400\na\t1999\t2150\n");
    assert_eq!(bins(&sandbox, "", "A_a_binary"), "1 1 0 0 0 0 0 0 0 1");
    sandbox.write("design.tsv", "A\tm\tx.bedGraph\n");
    sandbox.write("x.bedGraph", "a\t0\t100\t600\na\t100\t500\t2\na\t1000\t1200\t0.7\n");
    assert_eq!(bins(&sandbox, "--threshold 1", "A_a_binary"), "1 1 1 0 0 0 0 0 0 0");
    assert_eq!(bins(&sandbox, "--threshold 0.7", "A_a_binary"), "1 1 1 0 0 1 0 0 0 0");
    sandbox.write("x.bedGraph", "a\t0\t200\t300\na\t200\t600\t2\n");
    assert_eq!(bins(&sandbox, "--counts", "A_a_signal"), "300 2 2 0 0 0 0 0 0 0");
    assert_eq!(bins(&sandbox, "", "A_a_binary"), "1 0 0 0 0 0 0 0 0 0");
    sandbox.ok("rm -r out");
    for (track, cause) in [("a\t0\t100\t-1\n", "is negative"), ("a\t0\t400\t1\n", "only 0 and 1")] {
        sandbox.write("x.bedGraph", track);
        sandbox.fails(RUN, 1, cause);
    }
}

#[test]
fn coverage_gives_the_same_calls_on_any_scale_and_as_part_of_a_chromosome() {
    let sandbox = with_design("A\tm\tx.bedGraph\n");
    let noise = |bin: usize| (bin * bin * 7919 % 1009 % 5) as f64;
    let is_peak = |bin: usize| bin % 100 < 4;
    let expected: String = (0..1000).map(|bin| if is_peak(bin) { '1' } else { '0' }).collect();
    for (scale, length) in
        [(1.0, 200_000), (0.001, 200_000), (730.0, 200_000), (0.7, 20_000_000), (1.0, 20_000_000)]
    {
        let value = |bin: usize| scale * (if is_peak(bin) { 30.0 } else { 1.0 } + noise(bin));
        let line = |bin: usize| format!("a\t{}\t{}\t{}\n", 200 * bin, 200 * bin + 200, value(bin));
        sandbox.write("x.bedGraph", (0..1000).map(line).collect::<String>());
        sandbox.write("sizes", format!("a\t{length}\n"));
        let calls = sandbox.ok(&format!("{RUN}; sed -n 3,1002p out/A_a_binary.txt | tr -d '\\n'"));
        assert_eq!(calls, expected, "{scale}, {length}");
    }
    // Fold changes with a flat floor, where a single read must not pass for a peak.
    let fold = |bin: usize| {
        if is_peak(bin) { 25.3 } else { 0.41 + 0.001 * noise(bin) + f64::from(bin.is_multiple_of(17)) }
    };
    let line = |bin: usize| format!("a\t{}\t{}\t{}\n", 200 * bin, 200 * bin + 200, fold(bin));
    sandbox.write("x.bedGraph", (0..1000).map(line).collect::<String>());
    let (calls, messages) = sandbox.both(&format!("{RUN}; sed -n 3,1002p out/A_a_binary.txt | tr -d '\n'"));
    assert!(calls == expected && messages.contains("give --threshold"), "{messages}");
}

/// Runs a track whose intervals have this `width` and begin at `first`. Gives its calls and the messages.
fn call_track(first: usize, width: usize, values: impl Iterator<Item = String>) -> (String, String) {
    let sandbox = with_design("A\tm\tx.bedGraph\n");
    let line = |(step, value): (usize, String)| {
        format!("a\t{}\t{}\t{value}\n", first + width * step, first + width * (step + 1))
    };
    sandbox.write("x.bedGraph", values.enumerate().map(line).collect::<String>());
    sandbox.write("sizes", "a\t1000000\n");
    sandbox.both(&format!("{RUN}; tail -n +3 out/A_a_binary.txt | tr -d '\\n'"))
}

#[test]
fn neither_whole_numbers_nor_rounding_change_what_a_fine_track_is_taken_for() {
    // Fragments of four steps, with peaks of every height.
    let (rng, mut depths) = (&mut stream(1, 0), vec![0.0; 20_003]);
    for step in 0..20_000 {
        let rate = if step % 200 < 8 { step as f64 / 5000.0 } else { 0.3 };
        let fragments = (0..20).filter(|_| rng.random_bool(rate / 20.0)).count();
        depths[step..step + 4].iter_mut().for_each(|depth| *depth += fragments as f64);
    }
    let scaled =
        |scale: f64| call_track(0, 50, depths[..20_000].iter().map(|depth| (depth * scale).to_string())).0;
    let calls = scaled(1.0);
    assert!((50..200).contains(&calls.matches('1').count()));
    assert!([0.1, 0.37, 4.0, 1000.0].into_iter().all(|scale| scaled(scale) == calls));

    let folds: Vec<f64> = depths[..20_000].iter().map(|depth| depth * rng.random_range(0.1..0.9)).collect();
    for decimals in [1, 5] {
        let (_, messages) = call_track(0, 50, folds.iter().map(|fold| format!("{fold:.decimals$}")));
        assert!(messages.contains("no plain coverage"), "{decimals}");
    }
}

#[test]
fn counts_with_duplicates_give_the_same_calls_on_any_scale_and_counted_from_one() {
    let rng = &mut stream(1, 1);
    let mut count = |bin: usize| {
        let chance = if bin % 100 < 3 { 0.5 } else { 0.1 };
        (0..20).map(|_| usize::from(rng.random_bool(chance)) * rng.random_range(1..4)).sum::<usize>() as f64
    };
    let counts: Vec<f64> = (0..4999).map(&mut count).collect();
    let calls =
        |first, scale: f64| call_track(first, 200, counts.iter().map(|count| (count * scale).to_string())).0;
    let expected = calls(0, 1.0);
    assert!((100..300).contains(&expected.matches('1').count()));
    assert!(
        [(0, 0.1), (0, 0.01), (1, 0.37)].into_iter().all(|(first, scale)| calls(first, scale) == expected)
    );
}

#[test]
fn files_that_are_not_what_the_options_say_are_noticed() {
    let sandbox = with_design("A\tm\tx.bed\n");
    sandbox.write("x.bed", "a\t0\t900\tpeak1\t1\t+\na\t1200\t1700\tpeak2\t1\t+\n");
    sandbox.fails(RUN, 1, "too long for reads");
    sandbox.write("x.bed", "a\t0\t50\t+\n");
    sandbox.fails(&format!("{RUN} --paired"), 1, "--paired needs BAM");
    let warnings = sandbox.both(&format!("{RUN} --threshold 2")).1;
    assert!(warnings.contains("tested as reads") && warnings.contains("no bin has enough reads of m"));
}

#[test]
fn reads_off_the_listed_chromosomes_are_counted_and_refused_if_they_are_most() {
    let sandbox = with_design("A\tm\tx.bed\n");
    sandbox.write("x.bed", "1\t0\t50\t+\n2\t0\t50\t+\na\t0\t50\t+\n");
    sandbox.fails(RUN, 1, "x.bed: 2 of 3 reads are on chromosomes that sizes lacks (1, 2)");
    sandbox.write("x.bed", "b\t900\t950\t+\n");
    sandbox.fails(RUN, 1, "1 of 1 reads start past the end");
    sandbox.write("x.bed", "1\t0\t50\t+\na\t0\t50\t+\na\t0\t50\t+\n");
    assert!(
        sandbox.both(RUN).1.contains("warning: x.bed: 1 of 3 reads are on chromosomes that sizes lacks (1)")
    );
}

#[test]
fn a_bam_of_another_assembly_is_refused() {
    let sandbox = with_design("A\tm\tx.bam\n");
    let header =
        [b"BAM\x01", &*words(&[0, 2, 2]), b"a\0", &words(&[2150, 2]), b"b\0", &words(&[400])].concat();
    let read_on =
        |reference| [&*words(&[38, reference, 0, 2, 1, 0, 0, 0, 0]), b"r\0", &words(&[50 << 4])].concat();
    sandbox.write("x.bam", bgzf(&[header, read_on(0), read_on(1)].concat()).concat());
    sandbox.write("sizes", "a\t2000\nb\t402\n");
    sandbox.fails(RUN, 1, "a has 2150 bases here and 2000 in sizes, and other chromosomes differ too");
    sandbox.write("sizes", "a\t2150\nb\t402\n");
    assert!(sandbox.both(RUN).1.contains("b has 400 bases here and 402 in sizes"));
}

#[test]
fn a_bam_that_is_cut_anywhere_fails_and_leaves_nothing() {
    let sandbox = with_design("A\tm\tgood.bam\nB\tm\tcut.bam\n");
    let blocks = bam(&(0..3000).map(|read| (0, read % 2000, 0)).collect::<Vec<_>>());
    let whole = blocks.concat();
    sandbox.write("good.bam", &whole);
    for length in [0, 10, blocks[0].len(), whole.len() / 2, whole.len() - 28, whole.len() - 1] {
        sandbox.write("cut.bam", &whole[..length]);
        sandbox.fails(RUN, 1, "cut.bam: ");
    }
}

#[test]
fn a_design_may_have_a_header_and_a_faulty_one_is_refused_with_its_line() {
    let sandbox = with_design("");
    sandbox.ok("mkdir d");
    sandbox.write("d/x.bed", "a\t0\t50\n");
    sandbox.write("d/design.csv", "\u{feff}Samples\r\nMark,Cell,Control,File,Note\r\nm,A b,,x.bed,new\r\n");
    let run = "mendov chromatin binarize d/design.csv --sizes sizes -o out";
    sandbox.fails(run, 1, "has no strand; give --peaks");
    assert_eq!(sandbox.ok(&format!("{run} --peaks; ls out; rm -r out")), "A b_a_binary.txt\n");
    for (design, message) in [
        ("A\tm\tx.bed\nA\tk\tabsent.bed\n", "line 2: cannot open d/absent.bed"),
        ("A\tx.bed\nA\tk\tx.bed\n", "line 1: this row"),
        ("A\tm\tabsent\nA\tk\tx.bed\n", "line 1: this row names no file"),
        ("A\tm\tx.bed\nB\tM\tx.bed\n", "line 2: the mark 'M' is 'm' above"),
        ("A\tm\tx.bed\na\tk\tx.bed\n", "line 2: the cell type 'a' is 'A' above"),
        ("../A\tm\tx.bed\n", "would have a slash"),
        ("", "the table is empty"),
    ] {
        sandbox.write("d/design.csv", design);
        sandbox.fails(&format!("{run} --peaks"), 1, message);
    }
}
