//! Each parser, with enough of what follows it to use the values that it let through.

use std::path::{Path, PathBuf};

use mendov::digest::{Digest, Enzyme, Shape};
use mendov::files::{Destination, Source, chain, hmm, mcmc, pop, read_model};
use mendov::io::{Input, MemoryFile};
use mendov::popgen::{counting, haplotypes, hwe};
use mendov::profile::{Builder, ProfileReader};
use mendov::seq::{Alignment, Alphabet, Layouts, Sequences};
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
    path: PathBuf,
}

impl Case {
    pub fn new(folder: &Path, bytes: Vec<u8>) -> Self {
        Self { path: rewrite(folder.join("case"), &bytes), bytes }
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into()
    }

    fn beside(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        rewrite(self.path.with_file_name(name), bytes.as_ref())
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
        target("region", texts(&seeds::REGIONS), region),
        target("model", seeds::models(), model),
        target("chain", texts(&seeds::CHAINS), matrix),
        target("states", texts(&seeds::STATES), states),
        target("vcf", vec![seeds::vcf()], |case| test(genotypes(case))),
        target("bcf", vec![seeds::bcf()], |case| test(genotypes(case))),
        target("bgzf", vec![seeds::bgzf(&seeds::vcf())], |case| test(genotypes(case))),
        target("plink-bed", vec![seeds::PLINK_BED.into()], |case| plink(case, "x.bed")),
        target("plink-bim", texts(&[seeds::BIM]), |case| plink(case, "x.bim")),
        target("plink-fam", texts(&[seeds::FAM]), |case| plink(case, "x.fam")),
        target("genotypes", texts(&seeds::GENOTYPES), phase),
        target("counts", texts(&seeds::COUNTS), |case| test(genotypes(case))),
        target("phenotypes", texts(&seeds::PHENOTYPES), frequencies),
        target("samples", texts(&seeds::SAMPLES), |case| {
            test(pop::Genotypes { samples: Some(case.path.clone()), by: Some("pop".into()), ..cohort(case) })
        }),
        target("keep", texts(&seeds::KEEP), |case| {
            test(pop::Genotypes { keep: Some(case.path.display().to_string()), ..cohort(case) })
        }),
        target("draws", texts(&seeds::LOGS), draws),
        target("enzyme", texts(&seeds::ENZYMES), enzyme),
        target("alignment", texts(&seeds::ALIGNMENTS), alignment),
        target("motif", texts(&seeds::MOTIFS), |case| {
            mendov::motif::file::read(Input::open(&case.path)?).map(drop)
        }),
        target("profile", seeds::profiles(), profile),
    ]
}

/// Runs a pipeline whose table is thrown away.
fn discarding<T>(run: impl FnOnce(PathBuf) -> Result<T>) -> Result<()> {
    run(MemoryFile::output("out.tsv").path().into()).map(drop)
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
    Source { text: Some(text.into()), ..Source::default() }
}

fn region(case: &Case) -> Result<()> {
    read_all(&Source { region: Some(case.text().parse()?), ..typed(seeds::FASTA[0]) }, &Alphabet::dna())
}

fn labels(case: &Case) -> Result<()> {
    let labels = hmm::Labels::parse(&[case.path.display().to_string()], Some("background".into()));
    let (known, source) = (hmm::Known::Labels(labels.unwrap()), typed(">a\nACGTACGTCGCGCGATATAT\n>b\nAC"));
    let models = vec![case.beside("m.toml", &seeds::models()[1])];
    discarding(|output| hmm::Score { models, priors: Vec::new(), source, known, output }.run())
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
    drop(chain::read_predictor(&case.path));
    chain::analyze(&case.path, true, &Destination::file(MemoryFile::output("out.json").path())).map(drop)
}

/// With an alphabet from the content, and with each kind of given one.
fn states(case: &Case) -> Result<()> {
    let fit = |alphabet: Option<&str>| {
        let (source, order) = (Source::file(&case.path), chain::Order::Fixed(1));
        let alphabet = alphabet.map(Alphabet::parse).transpose()?;
        discarding(|output| {
            chain::Fit { source, alphabet, order, pseudocount: 0.0, output, intervals: None, orders: None }
                .run()
        })
    };
    ["wd", "wet,dry"].into_iter().for_each(|alphabet| drop(fit(Some(alphabet))));
    fit(None)
}

fn genotypes(case: &Case) -> pop::Genotypes {
    pop::Genotypes { path: case.path.clone(), ..pop::Genotypes::default() }
}

fn cohort(case: &Case) -> pop::Genotypes {
    pop::Genotypes { path: case.beside("cohort.vcf", seeds::vcf()), ..pop::Genotypes::default() }
}

fn test(genotypes: pop::Genotypes) -> Result<()> {
    let (tested, options) =
        (pop::Tested::File(Box::new(genotypes)), hwe::Options { draws: 100, ..Default::default() });
    discarding(|output| {
        pop::Hwe { tested, options, min_p: 0.01, output, passing: None, plot: None, qq: None }.run()
    })
}

fn plink(case: &Case, damaged: &str) -> Result<()> {
    let files =
        [("x.bed", seeds::PLINK_BED), ("x.bim", seeds::BIM.as_bytes()), ("x.fam", seeds::FAM.as_bytes())];
    let [path, ..] =
        files.map(|(name, whole)| case.beside(name, if name == damaged { &case.bytes } else { whole }));
    test(pop::Genotypes { path, ..pop::Genotypes::default() })
}

fn phase(case: &Case) -> Result<()> {
    let options = haplotypes::Options { restarts: 1, seed: 1 };
    drop(discarding(|output| {
        pop::Haplotypes { genotypes: genotypes(case), loci: Vec::new(), options, output, ld: None, fit: None }
            .run()
    }));
    test(genotypes(case))
}

fn frequencies(case: &Case) -> Result<()> {
    discarding(|output| {
        pop::Freq {
            observed: pop::Observed::Table(case.path.clone(), Default::default()),
            dominance: counting::Dominance { recessive: vec!["O".into()], series: Vec::new() },
            unobserved: None,
            options: counting::Options::default(),
            level: 0.95,
            seed: 1,
            output,
            fit: None,
            trace: None,
        }
        .run()
    })
}

fn draws(case: &Case) -> Result<()> {
    let (files, selection, enough, meter) =
        (vec![case.path.clone()], <_>::default(), <_>::default(), <_>::default());
    discarding(|output| {
        mcmc::Diagnose { files, selection, burn_in: None, enough, output, plot: None, meter }.run()
    })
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
    }
    Ok(())
}
