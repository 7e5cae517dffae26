//! Sizes that files claim and flags ask for, with little memory to give.

use crate::sandbox::Sandbox;

#[cfg(target_os = "linux")]
const CAPPED: &str = "ulimit -v 1500000; mendov --threads 1";

#[test]
#[cfg(target_os = "linux")]
fn huge_claims_are_refused() {
    let sandbox = Sandbox::new();
    let words = |values: &[u32]| values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>();
    let header = b"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n";
    let two_bit = [words(&[0x1a41_2743, 0, 1, 0]), b"\x01a".into(), words(&[22, u32::MAX, 0, 0, 0])];
    let bcf = [b"BCF\x02\x02", &words(&[header.len() as u32])[..], header, &[0xff; 8]];
    for (command, bytes, cause) in [
        ("cpg find", &two_bit.concat()[..], "truncated"),
        ("cpg find", b"\x28\xb5\x2f\xfd\0\xa8\x41\0\0>a\nACGT\n", "asks for a window"),
        ("pop hwe", b"BCF\x02\x02\xff\xff\xff\xff", "longer than 1 GiB"),
        ("pop hwe", &bcf.concat(), "longer than 1 GiB"),
        ("chain stationary", b"%%MatrixMarket coordinate\n100000000 100000000 1\n1 1 1\n", "too few"),
        ("hmm show -m", b"\0", "binary data"),
    ] {
        sandbox.write("a", bytes);
        sandbox.fails(&format!("{CAPPED} {command} a"), 1, cause);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn huge_requests_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.ok(
        "mendov hmm new --preset promoter -o m.toml; mendov hmm sample -m m.toml --length 1000000 -o a.fa",
    );
    for (command, code) in [
        ("chain fit a.fa --order 12", 1),
        ("hmm decode -m m.toml a.fa --draws 100000", 1),
        ("mcmc ising --size 16384 --temperature 2", 2),
        ("mcmc ising --size 2 --temperature 2 --sweeps 20000000", 2),
        ("pop drift --copies 4000000000 --start 1", 1),
    ] {
        sandbox.fails(&format!("{CAPPED} {command}"), code, "GB of memory");
    }
}

#[test]
fn bigwig_counts_its_records_before_the_work() {
    let sandbox = Sandbox::new();
    // Writing would stop at the second record, for its repeated id.
    sandbox.write("a.fa", ">a\nACGT\n".repeat(65_536));
    sandbox.ok("mendov hmm new --preset promoter -o m.toml");
    for command in [
        "cpg find a.fa --track",
        "cpg find a.fa --no-fit --track",
        "hmm posterior -m m.toml a.fa --label promoter -o",
    ] {
        sandbox.fails(&format!("mendov {command} a.bw"), 1, "more than 65,535 records");
    }
}
