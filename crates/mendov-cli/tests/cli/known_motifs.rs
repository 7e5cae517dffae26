//! `mendov motif enrich` and `compare`, and scans of peaks.

use std::collections::BTreeSet;

use crate::sandbox::{Sandbox, column, fasta, in_repository, intervals, reverse_complement, rows, slice};

const WORD: &str = "GATTCCAGTCAG";

fn matrix(title: &str, word: &str) -> String {
    let row = |letter: char| {
        let counts: String = word.chars().map(|own| if own == letter { " 17" } else { " 1" }).collect();
        format!("{letter}{counts}\n")
    };
    format!(">{title}\n{}", "ACGT".chars().map(row).collect::<String>())
}

/// A genome with the word at the summits of half of 300 peaks, on their strands, and a library that holds it twice.
fn with_peaks() -> (Sandbox, String) {
    let (sandbox, mut genome) = (Sandbox::new(), slice());
    let (mut peaks, mut controls) = (String::new(), String::new());
    for peak in 0..300 {
        let (start, strand) = (1000 * peak, ["+", "-"][peak % 2]);
        peaks += &format!("chr\t{start}\t{}\tp{peak}\t0\t{strand}\t1\t1\t1\t90\n", start + 400);
        controls += &format!("chr\t{}\t{}\n", start + 600, start + 750);
        if peak % 4 > 1 {
            genome.replace_range(start + 84..start + 96, &[WORD.into(), reverse_complement(WORD)][peak % 2]);
        }
    }
    genome.truncate(300_000);
    sandbox.write("genome.fa", fasta("chr", &genome));
    sandbox.write("peaks.narrowPeak", peaks);
    sandbox.write("controls.bed", controls);
    let twin = reverse_complement(&WORD[2..]);
    sandbox.write(
        "known.jaspar",
        matrix("A other", "TACGCATA") + &matrix("W <b>$x$&", WORD) + &matrix("T twin", &twin),
    );
    sandbox.ok(&format!("cp '{}'/{{crp,lipo}}* .", in_repository("examples").display()));
    (sandbox, genome)
}

const ENRICH: &str = "mendov motif enrich -m known.jaspar peaks.narrowPeak --genome genome.fa";
const SCAN: &str = "mendov motif scan -m known.jaspar --background uniform";

#[test]
fn the_planted_motif_is_enriched_and_central_whatever_the_threads() {
    let (sandbox, _) = with_peaks();
    for options in ["", "--control controls.bed", "--strand given --window 60 --shuffles 1 --order 1"] {
        let table = sandbox.ok(&format!("{ENRICH} {options} --threads 1"));
        assert_eq!(table, sandbox.ok(&format!("{ENRICH} {options} --threads 3")));
        assert!(table.starts_with("motif\tname\tenrichment\tp\tq\t") && rows(&table)[3][0] == "A");
        let [q, central_q, with_site] = ["q", "central_q", "with_site"].map(|name| column(&table, name));
        assert!(q[0] < 1e-20 && q[2] > 0.05 && central_q[0] < 1e-50 && q.is_sorted(), "{table}");
        assert!((135.0..=155.0).contains(&with_site[0]), "{table}");
    }
    assert_eq!(sandbox.ok(&format!("{ENRICH} --q-value 0.01")).lines().count(), 3);
    assert_eq!(sandbox.ok(&format!("{ENRICH} --motif twin")).lines().count(), 2);
}

#[test]
fn peaks_that_overlap_are_no_more_evidence() {
    let (sandbox, _) = with_peaks();
    sandbox.ok(
        "awk -v OFS='\t' '{ print; $10 += 9; print; $10 -= 20; print }' peaks.narrowPeak > thrice.narrowPeak",
    );
    let table = sandbox.ok(&ENRICH.replace("peaks.", "thrice."));
    assert!((135.0..=155.0).contains(&column(&table, "with_site")[0]), "{table}");

    let find = "mendov motif find thrice.narrowPeak --genome genome.fa --sites-out s.bed -o m.meme";
    let (sites, said) = sandbox.both(&format!("{find}; cat s.bed"));
    assert!(said.contains("left out 600 peaks") && (135..=155).contains(&sites.lines().count()), "{said}");
    // The site lies in the half that the two windows share.
    sandbox
        .ok("awk -v OFS='\t' '{ $10 -= 25; print; $10 += 50; print }' peaks.narrowPeak > thrice.narrowPeak");
    let (sites, said) = sandbox.both(&format!("{find}; cat s.bed"));
    let planted = intervals(&sites).iter().filter(|site| site.1 % 1000 == 84).count();
    assert!(said.contains("600 DNA sequences") && (135..=150).contains(&planted), "{said}");
}

#[test]
fn shuffles_of_a_high_order_still_break_the_sites() {
    let (sandbox, _) = with_peaks();
    let table = sandbox.ok(&format!("{ENRICH} --motif W --window 900 --order 4"));
    assert!(column(&table, "enrichment")[0] > 5.0, "{table}");
}

#[test]
fn summaries_count_the_copies() {
    let (sandbox, genome) = with_peaks();
    let parts = [("whole", 0..300), ("twin", 0..300), ("part", 50..250), ("other", 500..800)];
    sandbox.write("copies.fa", parts.map(|(name, part)| fasta(name, &genome[part])).concat());
    for verb in ["find", "enrich -m known.jaspar"] {
        let (_, said) = sandbox.both(&format!("mendov motif {verb} copies.fa"));
        assert!(said.contains("counted 2 sequences as a copy"), "{said}");
    }
}

#[test]
fn the_page_and_the_pictures_group_twins_and_keep_names_as_text() {
    let (sandbox, _) = with_peaks();
    let page = sandbox.ok(&format!("{ENRICH} --report - --plot e.svg -o e.tsv"));
    assert!(page.matches("<section>").count() == 1 && page.contains("Like it, and enriched too"));
    let matches =
        sandbox.ok("mendov motif compare known.jaspar -m known.jaspar --plot c.svg -o c.tsv; cat c.svg");
    for text in [&page, &matches] {
        assert!(text.contains("&lt;b&gt;$x$&amp;") && !text.contains("<b>") && !text.contains("href="));
    }
    let lone = sandbox.ok(&format!("{ENRICH} --motif A --report - --plot e.svg -o e.tsv; cat e.svg"));
    assert!(lone.contains("chance could give") && lone.contains("not significant"));
}

#[test]
fn enrichment_refuses_what_it_cannot_test() {
    let (sandbox, _) = with_peaks();
    let enrich = "mendov motif enrich -m known.jaspar -o e.tsv";
    sandbox.write("none.bed", "");
    sandbox.write("n.fa", ">a\nNNNN\n>b\n\n");
    sandbox.ok(
        "mendov motif find lipocalin5.fa -o protein.meme; mendov motif enrich -m protein.meme lipocalin5.fa",
    );
    sandbox.fails(&format!("{enrich} peaks.narrowPeak"), 2, "--genome");
    sandbox.fails(&format!("{enrich} lipocalin5.fa"), 1, "looks like protein");
    sandbox.fails("mendov motif enrich -m protein.meme crp18.fa", 1, "looks like DNA");
    sandbox.fails(&format!("{enrich} -m protein.meme crp18.fa"), 1, "separately");
    sandbox.fails(&format!("{enrich} n.fa"), 1, "the sequences have no unambiguous letter");
    sandbox.fails(&format!("{enrich} crp18.fa --control n.fa"), 1, "the controls have no unambiguous letter");
    sandbox.fails(&format!("{enrich} crp18.fa --control crp18.fa --shuffles 3"), 2, "--shuffles");
    sandbox.fails(&format!("{ENRICH} --control none.bed"), 1, "none.bed: there are no controls");
    sandbox.fails(&format!("{enrich} crp18.fa --order 9"), 2, "at most 5");
    sandbox.fails(&format!("{enrich} crp18.fa --q-value 5"), 2, "--q-value");
    assert!(sandbox.ok("mendov motif enrich -m known.jaspar --seq ACG").lines().count() == 4);
    let (_, said) = sandbox.both(&format!("head -3 controls.bed | {ENRICH} --control -"));
    assert!(said.contains("for want of controls"), "{said}");
}

#[test]
fn matches_have_their_offset_and_strand_and_only_significant_ones_are_named() {
    let (sandbox, _) = with_peaks();
    let table = sandbox.ok("mendov motif compare known.jaspar -m known.jaspar");
    let starts: Vec<String> = rows(&table).iter().map(|row| row[..4].join(" ")).collect();
    assert_eq!(starts, ["query motif offset strand", "A A 0 +", "W W 0 +", "W T -2 -", "T T 0 +", "T W 0 -"]);
    let count = |options: &str| {
        sandbox
            .ok(&format!("mendov motif compare - -m known.jaspar {options} < known.jaspar"))
            .lines()
            .count()
            - 1
    };
    assert_eq!(["--q-value 1", "--strand given", "--top 1", "--query twin"].map(count), [9, 3, 3, 2]);

    let found = |input: &str| {
        sandbox.both(&format!("mendov motif find {input} --database known.jaspar --report - -o m.meme"))
    };
    let (page, said) = found("peaks.narrowPeak --genome genome.fa");
    assert!(said.contains("closest to W ") && page.contains("T twin") && !page.contains("A other"), "{said}");
    let (page, said) = found("crp18.fa");
    assert!(!said.contains("closest") && page.contains("none matches"), "{said}");

    sandbox.ok("mendov motif find lipocalin5.fa --motifs 2 -o protein.meme");
    assert!(
        sandbox.ok("mendov motif compare protein.meme -m known.jaspar -m protein.meme").lines().count() >= 3
    );
    sandbox.fails("mendov motif compare protein.meme -m known.jaspar -o c.tsv", 1, "no protein motif");
    sandbox.fails("mendov motif compare known.jaspar protein.meme -m known.jaspar -o c.tsv", 1, "separately");
    sandbox.fails(
        "mendov motif compare $(yes known.jaspar | head -40) -m known.jaspar -o c.tsv --plot c.svg",
        1,
        "--query",
    );
}

#[test]
fn a_scan_of_peaks_gives_the_genomes_hits_within_them_once() {
    let (sandbox, _) = with_peaks();
    let hits = |input: &str| sandbox.ok(&format!("{SCAN} --p-value 1e-3 {input} -o h.bed; cat h.bed"));
    let whole = hits("genome.fa");
    let within = |from: usize, to: usize| -> Vec<&str> {
        let lines = whole.lines().zip(intervals(&whole));
        lines
            .filter(|(_, (_, start, end))| start % 1000 >= from && end - start / 1000 * 1000 <= to)
            .map(|hit| hit.0)
            .collect()
    };
    assert_eq!(hits("peaks.narrowPeak --genome genome.fa").lines().collect::<Vec<_>>(), within(0, 400));
    assert_eq!(
        hits("peaks.narrowPeak --genome genome.fa --window 40").lines().collect::<Vec<_>>(),
        within(70, 110)
    );
    sandbox.ok(
        "awk -v OFS='\t' '{ print; print; $2 += 300; $3 += 200; print }' peaks.narrowPeak > more.narrowPeak",
    );
    assert_eq!(hits("more.narrowPeak --genome genome.fa").lines().collect::<Vec<_>>(), within(0, 600));

    let stranded = hits("more.narrowPeak --genome genome.fa --strand given");
    let is_on_its_peaks_strand = |line: &&str| line.ends_with(["+", "-"][intervals(line)[0].1 / 1000 % 2]);
    let expected: BTreeSet<&str> = within(0, 600).into_iter().filter(is_on_its_peaks_strand).collect();
    assert!(
        stranded.lines().collect::<BTreeSet<_>>() == expected && stranded.lines().count() == expected.len()
    );
    sandbox.fails(&format!("{SCAN} peaks.narrowPeak"), 2, "--genome");
    sandbox.fails(&format!("echo | {SCAN} - --genome genome.fa"), 1, "no peaks");
}

#[test]
fn a_q_value_cut_only_drops_rows() {
    let (sandbox, _) = with_peaks();
    let all = sandbox.ok(&format!("{SCAN} genome.fa"));
    let kept: Vec<&str> = all
        .lines()
        .skip(1)
        .zip(column(&all, "q-value"))
        .filter(|hit| hit.1 <= 0.05)
        .map(|hit| hit.0)
        .collect();
    assert!(kept.len() > 200 && kept.len() + 50 < all.lines().count());
    let (table, said) = sandbox.both(&format!("{SCAN} genome.fa --q-value 0.05"));
    assert!(table.lines().skip(1).eq(kept.iter().copied()) && said.contains(&format!("{} hits", kept.len())));
    let bed = sandbox.ok(&format!("cat genome.fa | {SCAN} - --q-value 0.05 -o h.bed; cat h.bed"));
    assert!(intervals(&bed).iter().map(|hit| hit.2 as f64).eq(column(&table, "stop")));
}

/// One record named `chr`, whose lower-case letters are marked as masked.
fn two_bit(letters: &str) -> Vec<u8> {
    let masked: Vec<usize> = letters.match_indices(char::is_lowercase).map(|found| found.0).collect();
    let words =
        |values: &[usize]| values.iter().flat_map(|&value| (value as u32).to_le_bytes()).collect::<Vec<_>>();
    let record = [&[24, letters.len(), 0, masked.len()], &masked[..], &vec![1; masked.len()], &[0]].concat();
    let code =
        |letter: &u8| b"TCAG".iter().position(|base| *base == letter.to_ascii_uppercase()).unwrap() as u8;
    let bases =
        letters.as_bytes().chunks(4).map(|four| four.iter().fold(0, |byte, letter| byte << 2 | code(letter)));
    [words(&[0x1a41_2743, 0, 1, 0]), b"\x03chr".into(), words(&record), bases.collect()].concat()
}

#[test]
fn masked_letters_are_left_out_like_n() {
    let (sandbox, genome) = with_peaks();
    let masked = |mask: fn(char) -> char| -> String {
        genome.char_indices().map(|(at, letter)| if at % 700 < 250 { mask(letter) } else { letter }).collect()
    };
    sandbox.write("soft.fa", fasta("chr", &masked(|letter| letter.to_ascii_lowercase())));
    sandbox.write("soft.2bit", two_bit(&masked(|letter| letter.to_ascii_lowercase())));
    sandbox.write("hard.fa", fasta("chr", &masked(|_| 'N')));
    for (verb, has_2bit) in [
        ("scan -m known.jaspar", true),
        ("scan -m known.jaspar peaks.narrowPeak --genome", true),
        ("enrich -m known.jaspar peaks.narrowPeak --genome", true),
        ("enrich -m known.jaspar", false),
        ("find peaks.narrowPeak --genome", true),
    ] {
        let run = |input: &str| sandbox.ok(&format!("mendov motif {verb} {input}"));
        let expected = run("hard.fa");
        assert!(run("soft.fa --skip-masked") == expected && run("soft.fa") != expected, "{verb}");
        assert!(
            !has_2bit || (run("soft.2bit --skip-masked") == expected && run("soft.2bit") == run("genome.fa")),
            "{verb}"
        );
    }
}
