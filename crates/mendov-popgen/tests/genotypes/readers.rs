//! Random calls written as VCF and BCF come back the same.

use mendov_io::Input;
use mendov_popgen::calls::{Call, Contents, Reader};
use mendov_prob::random::stream;
use rand::Rng;

/// Each spelling in VCF and in BCF, and its meaning. The first four are the usual ones.
const SPELLINGS: [(&str, [u8; 2], Call); 10] = [
    ("0/0", [2, 2], Call::Diploid(0, 0)),
    ("0|1", [2, 5], Call::Diploid(0, 1)),
    ("1|0", [4, 3], Call::Diploid(0, 1)),
    ("1/1", [4, 4], Call::Diploid(1, 1)),
    ("./.", [0, 0], Call::Missing),
    ("1/2", [4, 6], Call::Diploid(1, 2)),
    ("./1", [0, 4], Call::Half(1)),
    (".", [0, 0x81], Call::Missing),
    ("1", [4, 0x81], Call::Haploid(1)),
    ("11|0", [24, 3], Call::Diploid(11, 0)),
];

fn read(bytes: Vec<u8>, samples: usize) -> Vec<Call> {
    let Contents::Calls(reader) = Reader::from_input(Input::from_bytes("a", bytes).unwrap()).unwrap() else {
        panic!("not read as genotypes");
    };
    let mut calls = Vec::new();
    let keep = |batch: Vec<Call>| {
        calls.extend(batch);
        Ok(())
    };
    reader
        .scan(
            |batch, site| {
                batch.extend((0..samples).map(|sample| site.calls.get(sample)));
                Ok(())
            },
            keep,
        )
        .unwrap();
    calls
}

#[test]
fn every_spelling_reads_back_at_every_width() {
    let mut rng = stream(1, 0);
    for (samples, sites) in [(1, 20), (16, 50), (17, 50), (95, 900), (3000, 60), (150_000, 3)] {
        let names: String = (0..samples).map(|i| format!("\ts{i}")).collect();
        let mut vcf = format!(
            "##fileformat=VCFv4.2\n##contig=<ID=1>\n##FORMAT=<ID=GT>\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT{names}\n"
        );
        let (mut bcf, mut expected) =
            ([b"BCF\x02\x02", &(vcf.len() as u32).to_le_bytes()[..], vcf.as_bytes()].concat(), Vec::new());
        for _ in 0..sites {
            let (kinds, odd, fields) =
                (rng.random_range(4..=10), [0.01, 0.9][rng.random_range(0..2)], rng.random_bool(0.3));
            vcf += &format!("1\t1\t.\tA\t{}\t.\t.\t.\tGT:AD", ["C"; 11].join(","));
            let words = [51, 3 + 2 * samples as u32, 0, 0, 1, 0, 12 << 16, 1 << 24 | samples as u32];
            bcf.extend(
                words
                    .into_iter()
                    .flat_map(u32::to_le_bytes)
                    .chain(*b"\x07")
                    .chain(b"\x17C".repeat(12))
                    .chain([0x11, 0, 0x11, 1, 0x21]),
            );
            for _ in 0..samples {
                let choices = if rng.random_bool(odd) { kinds } else { 4 };
                let (text, codes, call) = SPELLINGS[rng.random_range(0..choices)];
                vcf += &format!(
                    "\t{text}{}",
                    if fields { &":1,1,10,0/1"[..rng.random_range(0..12)] } else { "" }
                );
                bcf.extend(codes);
                expected.push(call);
            }
            vcf += "\n";
        }
        assert!(read(vcf.into(), samples) == expected, "VCF of {samples}");
        assert!(read(bcf, samples) == expected, "BCF of {samples}");
    }
}
