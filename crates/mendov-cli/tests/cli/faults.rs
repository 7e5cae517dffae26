//! Bad input, bad usage and a hostile machine: a clear message, and no harm to any file.

use std::io::Write;
use std::process::Stdio;

use crate::sandbox::{Sandbox, bgzf, fasta, gzip, slice};

#[test]
fn bad_input_is_named_and_leaves_the_old_output() {
    let (sandbox, clean) = (Sandbox::new(), fasta("a", &slice()).into_bytes());
    let (whole, blocks) = (gzip(&clean), bgzf(&clean));
    let mut flipped = whole.clone();
    flipped[whole.len() - 6] ^= 1;
    let zstd = zstd::encode_all(&clean[..], 1).unwrap();
    let cases: [(&[u8], &str); 11] = [
        (&whole[..whole.len() / 2], "gzip data is truncated"),
        (&flipped, "gzip data is corrupt"),
        (&blocks[..5].concat(), "the BGZF end marker is missing"),
        (&zstd[..zstd.len() - 9], "zstd data is truncated"),
        (
            b">p\nMKVLAAGIV\n",
            "line 2, record p: 'L' at position 4 is not in the dna alphabet; this looks like protein",
        ),
        (b">x\nAC--GT\n", "remove alignment gaps"),
        (b"name,age\nAda,36\n", "not a FASTA, FASTQ or 2bit file"),
        (b"ACGT\n>a\nACGT\n", "above the first header may be a sequence"),
        (b"\x7fELF\0\x01\xff", "the file is binary data, but this needs sequences"),
        (b"@r\nACGT\n+\nII", "FASTQ file is truncated"),
        (b"", "it is empty"),
    ];
    sandbox.write("old.bed", "old");
    for (bytes, message) in cases {
        sandbox.write("in", bytes);
        sandbox.fails(
            "mendov cpg find in -o old.bed --track t.bw --save-model m.toml --plot p.svg",
            1,
            message,
        );
    }
    sandbox.fails("mendov cpg find absent.fa -o old.bed", 1, "absent.fa: cannot open");
    assert_eq!(sandbox.read("old.bed"), "old");
}

#[test]
fn bad_usage_exits_with_two() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fa", ">a\nACGT\n");
    sandbox.fails("mendov cpg find a.fa -o ./a.fa", 2, "also an input");
    sandbox.fails("mendov cpg find - -o a.fa < a.fa", 2, "also an input");
    sandbox.fails("mendov cpg find a.fa -o x.bed --track x.bed", 2, "two outputs");
    sandbox.fails("mendov cpg find a.fa --track /dev/stdout", 2, "two outputs");
    sandbox.fails("mendov cpg find a.fa -o x.bw", 2, "use .bed, .bb, .bigbed, .tsv, .csv, .gff3");
    sandbox.fails("mendov cpg find a.fa --rule ucsc --track x.bw", 2, "--rule cannot be used with --track");
    sandbox.fails("mendov cpg find a.fa --min-confidence 300", 2, "from 0 to 1");
    sandbox.fails("mendov cpg find a.fa --region a:9-3", 2, "id:start-end");
    sandbox.fails("mendov cpg find a.fa --region b:1-3", 1, "no record is named 'b' (the first is 'a')");
    sandbox.fails("mendov cpg find a.fa --region a:7-9", 1, "starts past the end");
}

#[test]
fn bigwig_refuses_what_it_cannot_hold() {
    let sandbox = Sandbox::new();
    sandbox.write("many.fa", (0..65_536).map(|n| format!(">{n}\nACGT\n")).collect::<String>());
    sandbox.fails("mendov cpg find many.fa --track t.bw", 1, "more than 65,535 records; write a .bedGraph");
    sandbox.fails(
        "printf '>a\\nA\\n>a\\nC\\n' | mendov cpg find - --track t.bw",
        1,
        "two records with one id",
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_harms_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fa", fasta("a", &slice()));
    sandbox.write("old.bed", "old");
    sandbox.fails("mendov cpg find a.fa > /dev/full", 1, "No space left");
    sandbox.fails("mendov cpg find a.fa -o old.bed --save-model /dev/full", 1, "No space left");
    sandbox.fails("ulimit -f 20; mendov cpg find a.fa -o old.bed --track t.bg", 1, "t.bg: cannot write");
    sandbox.fails("ulimit -f 20; mendov cpg find a.fa -o old.bed --track t.bw", 1, "too large");
    sandbox.fails("mendov cpg find a.fa -o nowhere/a.bed", 1, "nowhere/a.bed: cannot create");
    assert_eq!(sandbox.read("old.bed"), "old");
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fa", (0..50_000).map(|n| format!(">{n}\nACGT\n")).collect::<String>());
    assert_eq!(sandbox.both("mendov cpg score a.fa | head -c 2"), ("id".into(), String::new()));
    sandbox.write("a.fa", fasta("a", &slice()));
    sandbox.ok("mendov cpg find a.fa -o a.bed --track - | head -c 2");
    assert_eq!(sandbox.read("a.bed"), sandbox.ok("mendov cpg find a.fa"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_leaves_no_temporary_file_unless_nohup_lets_the_run_finish() {
    use std::os::unix::process::ExitStatusExt;

    let sandbox = Sandbox::new();
    for (wrapper, signal, fatal) in [
        ("", "INT", Some(2)),
        ("", "TERM", Some(15)),
        ("env --default-signal", "HUP", Some(1)),
        ("nohup", "HUP", None),
    ] {
        let script = format!("exec {wrapper} mendov cpg find - -q -o a.bed > /dev/null 2>&1");
        let mut child = sandbox.shell(&script).stdin(Stdio::piped()).spawn().unwrap();
        // More than a pipe holds, so the command is under way once this returns.
        let mut input = child.stdin.take();
        input.as_mut().unwrap().write_all(fasta("a", &slice()).as_bytes()).unwrap();
        assert_eq!(sandbox.files().len(), 1);
        sandbox.ok(&format!("kill -{signal} {}", child.id()));
        input.take_if(|_| fatal.is_none());
        // Only death by the signal stops a shell's loop; an exit code does not.
        let status = child.wait().unwrap();
        assert_eq!((status.signal(), status.success()), (fatal, fatal.is_none()));
        assert_eq!(sandbox.files(), ["a.bed"][..usize::from(fatal.is_none())]);
    }
}

#[test]
fn compressed_output_is_bgzf_on_any_number_of_threads() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fa", fasta("a", &slice()));
    sandbox.ok("mendov cpg find a.fa --track t.bg && mendov cpg find a.fa --track t.bg.gz --threads 1");
    sandbox.ok("mendov cpg find a.fa --track t.bg.bgz --threads 3 && cmp t.bg.gz t.bg.bgz");
    sandbox.ok("gzip -dc t.bg.gz | cmp - t.bg");
    let bytes = std::fs::read(sandbox.path("t.bg.gz")).unwrap();
    let (mut rest, mut blocks) = (&bytes[..], Vec::new());
    while !rest.is_empty() {
        assert_eq!(rest[12..16], *b"BC\x02\0");
        blocks.extend(rest.split_off(..=usize::from(u16::from_le_bytes([rest[16], rest[17]]))));
    }
    assert!(blocks.len() > 2);
    assert_eq!(blocks[blocks.len() - 1], bgzf(b"")[0]);
}
