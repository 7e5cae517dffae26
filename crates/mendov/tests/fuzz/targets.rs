//! Each parser, with enough of what follows it to use the values that it let through.

use std::path::{Path, PathBuf};

use mendov::digest::{Digest, Enzyme, Shape};
use mendov::files::{self, Source, read_model};
use mendov::io::Input;
use mendov::options::Value;
use mendov::profile::{Builder, ProfileReader};
use mendov::seq::signal::Aggregate;
use mendov::seq::{Alignment, Alphabet, Layouts, Sequences};
use mendov::verbs::{TrackOptions, Uncovered};
use mendov::{Error, Result};

use crate::seeds;

pub struct Target {
    pub name: &'static str,
    pub seeds: Vec<Vec<u8>>,
    pub read: fn(&Case) -> Result<()>,
}

/// One input, and the file that holds it.
#[derive(Clone)]
pub struct Case {
    pub bytes: Vec<u8>,
    pub path: PathBuf,
}

impl Case {
    pub fn new(folder: &Path, bytes: Vec<u8>) -> Self {
        Self { path: rewrite(folder.join("case"), &bytes), bytes }
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into()
    }

    /// Runs `AREA VERB OPTION=VALUE…`. `CASE` is this input, and `./NAME` a file beside it.
    fn run(&self, job: &str) -> Result<()> {
        let words: Vec<&str> = job.split(' ').collect();
        let option = |word: &&str| {
            let (name, text) = word.split_once('=').unwrap();
            let file = if text == "CASE" { Some("case") } else { text.strip_prefix("./") };
            let value =
                file.map_or(Value::Text(text.into()), |file| Value::Path(self.path.with_file_name(file)));
            (name.to_owned(), value)
        };
        let options = words[2..].iter().map(option).chain([("output".into(), Value::Switch(true))]);
        (files::verb(words[0], words[1]).unwrap().run)(options.collect()).map(drop)
    }

    pub fn beside(&self, name: &str, bytes: impl AsRef<[u8]>) {
        rewrite(self.path.with_file_name(name), bytes.as_ref());
    }
}

/// Some file systems flush a file that is truncated and written again, but not a new one.
fn rewrite(path: PathBuf, bytes: &[u8]) -> PathBuf {
    drop(std::fs::remove_file(&path));
    std::fs::write(&path, bytes).unwrap();
    path
}

pub fn all() -> Vec<Target> {
    let texts = |texts: &[&str]| texts.iter().map(|&text| text.into()).collect();
    let target = |name, seeds, read| Target { name, seeds, read };
    vec![
        target("fasta", texts(&seeds::FASTA), sequences as fn(&Case) -> Result<()>),
        target("fastq", texts(&seeds::FASTQ), sequences),
        target("2bit", seeds::two_bit(), sequences),
        target("bed", texts(&seeds::BED), labels),
        target("gff", texts(&seeds::GFF), annotation),
        target("genes", texts(&seeds::GENES), genes),
        target("sizes", texts(&seeds::SIZES), sizes),
        target("methylation", texts(&seeds::METHYLATION), |case| {
            case.run("cpg plot methylation=CASE region=a")
        }),
        target("region", texts(&seeds::REGIONS), region),
        target("model", seeds::models(), model),
        target("chain", texts(&seeds::CHAINS), matrix),
        target("states", texts(&seeds::STATES), states),
        target("numbers", texts(&seeds::NUMBERS), numbers),
        target("bedgraph", texts(&seeds::BEDGRAPHS), numbers),
        target("wiggle", texts(&seeds::WIGGLES), numbers),
        target("bigwig", seeds::bigwigs(), numbers),
        target("vcf", vec![seeds::vcf()], test),
        target("bcf", vec![seeds::bcf()], test),
        target("bgzf", vec![seeds::bgzf(&seeds::vcf())], test),
        target("plink-bed", vec![seeds::PLINK_BED.into()], |case| plink(case, "x.bed")),
        target("plink-bim", texts(&[seeds::BIM]), |case| plink(case, "x.bim")),
        target("plink-fam", texts(&[seeds::FAM]), |case| plink(case, "x.fam")),
        target("genotypes", texts(&seeds::GENOTYPES), phase),
        target("counts", texts(&seeds::COUNTS), test),
        target("phenotypes", texts(&seeds::PHENOTYPES), |case| case.run("pop freq table=CASE recessive=O")),
        target("samples", texts(&seeds::SAMPLES), |case| of_cohort(case, "samples=CASE by=pop")),
        target("keep", texts(&seeds::KEEP), |case| of_cohort(case, "keep=CASE")),
        target("genetic_map", texts(&seeds::GENETIC_MAPS), |case| {
            case.beside("cohort.vcf", seeds::vcf());
            case.run("pop roh genotypes=./cohort.vcf region=1 map=CASE")
        }),
        target("draws", texts(&seeds::LOGS), |case| case.run("mcmc diagnose draws=CASE")),
        target("enzyme", texts(&seeds::ENZYMES), enzyme),
        target("alignment", texts(&seeds::ALIGNMENTS), alignment),
        target("motif", texts(&seeds::MOTIFS), |case| case.run("motif compare queries=CASE motifs=CASE")),
        target("peaks", texts(&seeds::PEAKS), peaks),
        target("profile", seeds::profiles(), profile),
    ]
}

fn read_all(source: &Source, alphabet: &Alphabet) -> Result<()> {
    let (mut reader, mut batch) = (source.open(alphabet, Layouts::Any)?, Sequences::new(alphabet));
    while reader.read_batch(&mut batch, 10)? {}
    Ok(())
}

fn sequences(case: &Case) -> Result<()> {
    let (source, dna) = (Source::file(&case.path), Alphabet::dna());
    drop(read_all(&source, &Alphabet::protein()));
    drop(read_all(&source, &Alphabet::new(["AC", "CG", "é"])?));
    drop(source.open(&dna, Layouts::Named).and_then(|mut reader| reader.for_each_packed(|_, _| Ok(()))));
    read_all(&source, &dna)
}

fn typed(text: &str) -> Source {
    Source { seq: Some(text.into()), ..Source::default() }
}

fn region(case: &Case) -> Result<()> {
    read_all(&Source { region: Some(case.text().parse()?), ..typed(seeds::FASTA[0]) }, &Alphabet::dna())
}

fn labels(case: &Case) -> Result<()> {
    case.beside("m.toml", &seeds::models()[1]);
    case.run(
        "hmm score models=./m.toml labels=CASE unlabelled=background seq=>a\nACGTACGTCGCGCGATATAT\n>b\nAC",
    )
}

fn peaks(case: &Case) -> Result<()> {
    case.beside("m.jaspar", ">m\nA 9 0\nC 0 9\nG 0 0\nT 0 0\n");
    case.beside("genome.fa", ">a\nACGTACGTCGCGcgatatNTTGACCATGCA\n>b\nAC\n");
    let inputs = "motifs=./m.jaspar sequences=CASE genome=./genome.fa strand=given";
    drop(case.run(&format!("motif enrich {inputs} control=CASE window=8")));
    case.run(&format!("motif scan {inputs} p_value=0.1 window=12"))
}

fn annotation(case: &Case) -> Result<()> {
    mendov::seq::gff::read(Input::open(&case.path)?, |feature| {
        drop((feature.range(), feature.attribute("gene_id")));
        Ok(())
    })?;
    case.beside("calls.bed", "a\t0\t6\tcoding+\na\t6\t20\tbackground\n");
    let truth = format!("coding:CDS={}", case.path.display());
    case.run(&format!("hmm evaluate calls=./calls.bed labels={truth} unlabelled=background"))
}

fn genes(case: &Case) -> Result<()> {
    drop(case.run("cpg plot calls=CASE genes=CASE bed=CASE"));
    case.run("cpg annotate islands=CASE genes=CASE flanks=./flanks.bed.gz")
}

fn sizes(case: &Case) -> Result<()> {
    case.beside("islands.bed", "a\t2\t9\n");
    drop(case.run("cpg plot calls=./islands.bed sizes=CASE"));
    case.run("cpg annotate islands=./islands.bed sizes=CASE flanks=./flanks.bed")
}

fn model(case: &Case) -> Result<()> {
    let model = read_model(&case.path)?;
    let saved = model.to_string();
    assert_eq!(mendov::hmm::Model::parse(&saved).unwrap().to_string(), saved);
    let letters = model.alphabet().symbols()[0].to_string().repeat(4);
    drop(Sequences::parse(&letters, model.alphabet()).map(|records| model.viterbi(records.iter())));
    Ok(())
}

fn matrix(case: &Case) -> Result<()> {
    drop(case.run("chain sample chain=CASE length=3"));
    case.run("chain analyze chain=CASE")
}

/// With an alphabet from the content, and with each kind of given one.
fn states(case: &Case) -> Result<()> {
    drop(case.run("chain fit sequences=CASE alphabet=wd"));
    drop(case.run("chain fit sequences=CASE alphabet=wet,dry"));
    case.run("chain fit sequences=CASE")
}

/// As they are, and in bins of each kind.
fn numbers(case: &Case) -> Result<()> {
    let source = Source::file(&case.path);
    // One line may rightly ask for gigabytes of bins.
    let region = Some("a:3-9000".parse()?);
    for (aggregate, uncovered) in [(Aggregate::Mean, Some(Uncovered::Zero)), (Aggregate::Sum, None)] {
        let tracks = TrackOptions { bin: Some(20), aggregate, uncovered, per_interval: false };
        drop(Source { region: region.clone(), tracks, ..source.clone() }.read_numbers(Vec::new()));
    }
    let signals = source.read_numbers(Vec::new())?;
    assert_eq!(signals.values().len(), signals.rows() * signals.columns().len());
    assert!(signals.records().iter().all(|record| record.grid.len() == record.rows.len()));
    Ok(())
}

fn test(case: &Case) -> Result<()> {
    drop(case.run("pop roh genotypes=CASE"));
    drop(case.run("pop roh genotypes=CASE frequency_field=AF"));
    case.run("pop hwe genotypes=CASE draws=100")
}

fn of_cohort(case: &Case, options: &str) -> Result<()> {
    case.beside("cohort.vcf", seeds::vcf());
    case.run(&format!("pop hwe genotypes=./cohort.vcf draws=100 {options}"))
}

fn plink(case: &Case, damaged: &str) -> Result<()> {
    for (name, whole) in
        [("x.bed", seeds::PLINK_BED), ("x.bim", seeds::BIM.as_bytes()), ("x.fam", seeds::FAM.as_bytes())]
    {
        case.beside(name, if name == damaged { &case.bytes } else { whole });
    }
    case.run("pop hwe genotypes=./x.bed draws=100")
}

fn phase(case: &Case) -> Result<()> {
    drop(case.run("pop haplotypes genotypes=CASE restarts=1"));
    test(case)
}

fn enzyme(case: &Case) -> Result<()> {
    let enzymes = [case.text().parse::<Enzyme>().map_err(Error::new)?];
    let records = Sequences::parse("GAATTCGTATACCTCAGCGGTCTCAAAAAAAN", &Alphabet::dna())?;
    let codes = records.get(0).narrow().unwrap();
    for shape in [Shape::Linear, Shape::Circular] {
        let covered: usize =
            Digest::of(codes, &enzymes, shape).fragments().map(|fragment| fragment.length).sum();
        assert_eq!(covered, codes.len());
    }
    Ok(())
}

fn alignment(case: &Case) -> Result<()> {
    let alignment = Alignment::read(Input::open(&case.path)?, None)?;
    (0..alignment.rows().len()).for_each(|row| assert_eq!(alignment.codes(row).len(), alignment.width()));
    // Building takes far longer than reading.
    if case.bytes.len().is_multiple_of(16) && alignment.width() < 50 {
        drop(Builder::default().build("x", &alignment));
    }
    Ok(())
}

fn profile(case: &Case) -> Result<()> {
    let mut reader = ProfileReader::new(Input::open(&case.path)?);
    while let Some(text) = reader.next_text()? {
        let profile = text.parse()?;
        assert!(profile.to_string().ends_with("//\n") && profile.consensus().len() == profile.len());
        // A search reads the lines for thresholds and the length of hits.
        drop(mendov::profile::search::Search::new(&[profile]));
    }
    Ok(())
}
