//! The readers of the chromatin verbs.

use mendov::Result;
use mendov::chromatin::binarize::Binarizer;
use mendov::chromatin::{
    Anchors, Annotation, Assembly, Dataset, Design, Epigenomes, MarkFile, Segmentation, States, Values,
};
use mendov::io::{Input, Meter};
use mendov::verbs::chromatin::Data;

use crate::targets::{Case, Target};

const MODEL: &str = "2\t1\tE\t-9.5\t3\nprobinit\t1\t1.0\nprobinit\t2\t0.0\ntransitionprobs\t1\t1\t0.9\n\
    transitionprobs\t1\t2\t0.1\ntransitionprobs\t2\t1\t1.0E-5\ntransitionprobs\t2\t2\t0.99999\n\
    emissionprobs\t1\t0\tm\t0\t0.9\nemissionprobs\t1\t0\tm\t1\t0.1\nemissionprobs\t2\t0\tm\t0\t0.2\n\
    emissionprobs\t2\t0\tm\t1\t0.8\n";
const READS: [&str; 3] = [
    "a\t10\t60\t.\t0\t+\na\t900\t950\t-\n# note\nb\t5\t9\tr\t-\na 7 9 r 0 +",
    "chrom,start,end,strand\r\na,10,60,+\r\n",
    "track type=bedGraph\na\t0\t300\t9\na\t300\t2000\t3\n",
];
const SEGMENTS: &str = "a\t0\t400\tE1\na\t400\t550\tE10\nb\t0\t200\tQuies\n";

pub fn targets() -> Vec<Target> {
    let texts = |texts: &[&str]| texts.iter().map(|&text| text.into()).collect();
    let target = |name, seeds, read| Target { name, seeds, read };
    vec![
        target("bam", vec![bam()], reads as fn(&Case) -> Result<()>),
        target("reads", texts(&READS), reads),
        target("peaks", texts(&["a\t10\t600\tp\t9\t.\t5\t6\t7\t40\n"]), |case| {
            binarize_with(text("A\tm\tcase\n")?, case, &Binarizer { peaks: true, ..Binarizer::default() })
        }),
        target("track", vec![noisy_track()], reads),
        target(
            "design",
            texts(&["cell,mark,file\nA,m,r.bed\n", "A\tm\tr.bed\tr.bed\nB\tn\tr.bed\n"]),
            design,
        ),
        target("assembly", texts(&["a\t2000\nb 400\n"]), |case| {
            Assembly::read(Input::open(&case.path)?).map(drop)
        }),
        target("marks", texts(&["A\ta\nm\tn\n0\t1\n0\t1\n2\t0\n", "A a\r\nm\r\n1\r\n\r\n"]), marks),
        target("bin widths", texts(&["chrom\tbins\twidth\na\t2\t200\nb\t9\t1000\n"]), bin_widths),
        target("chromhmm", texts(&[MODEL]), model),
        target("segments", texts(&[SEGMENTS]), |case| enrich(Input::open(&case.path)?, text("a\t300\t-\n")?)),
        target("anchors", texts(&["a\t300\t-\nb\t5\n", "a\t3\t9\tg\t0\t-\n"]), |case| {
            enrich(text(SEGMENTS)?, Input::open(&case.path)?)
        }),
    ]
}

fn text(text: &str) -> Result<Input> {
    Input::from_bytes("text", text)
}

/// Uncompressed, with one reference and one reverse read of a proper pair.
fn bam() -> Vec<u8> {
    let words = |words: &[i32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>();
    let record = [38, 0, 500, 2, 83 << 16 | 1, 0, 0, 400, -150];
    [b"BAM\x01", &*words(&[0, 1, 2]), b"a\0", &words(&[2000]), &words(&record), b"r\0", &words(&[50 << 4])]
        .concat()
}

/// Long enough for its noise to be measured.
fn noisy_track() -> Vec<u8> {
    let values: String = (0..150).map(|bin| format!("{}.5\n", bin * bin % 7)).collect();
    format!("fixedStep chrom=c start=1 step=200 span=200\n{values}").into_bytes()
}

fn binarize(design: Input, case: &Case) -> Result<()> {
    binarize_with(design, case, &Binarizer::default())
}

fn binarize_with(design: Input, case: &Case, binarizer: &Binarizer) -> Result<()> {
    let design = Design::read(design, case.path.parent().unwrap())?;
    let sizes = Assembly::read(text("a\t2000\nb\t400\nc\t40000\n")?)?;
    Epigenomes::binarize(&design, &design.marks(), &sizes, binarizer, &Meter::default()).map(drop)
}

fn reads(case: &Case) -> Result<()> {
    binarize(text("A\tm\tcase\n")?, case)
}

fn design(case: &Case) -> Result<()> {
    case.beside("r.bed", READS[0]);
    binarize(Input::open(&case.path)?, case)
}

fn marks(case: &Case) -> Result<()> {
    let file = MarkFile::open((&case.path).into())?;
    let read = |values| Epigenomes::read(std::slice::from_ref(&file), &file.marks, values, &Meter::default());
    drop(read(Values::Counts));
    read(Values::Calls)?.sample(1).map(drop)
}

fn bin_widths(case: &Case) -> Result<()> {
    case.beside("A_a_binary.txt", "A\ta\nm\n0\n1\n");
    std::fs::copy(&case.path, case.path.with_file_name("A_bin_width.txt")).unwrap();
    let data = Data { data: vec![case.path.with_file_name("A_a_binary.txt").into()], ..Data::default() };
    data.read(None).map(drop)
}

fn model(case: &Case) -> Result<()> {
    States::of(&mendov::files::chromatin::read_model(&(&case.path).into())?)
        .map(|states| drop(states.colours()))
}

fn enrich(segments: Input, anchors: Input) -> Result<()> {
    let segmentation = Segmentation::read(segments, 200)?;
    segmentation.overlap(&[Annotation::read("x".into(), text("a\t5\t450\n")?)?]);
    segmentation.neighborhood(&Anchors::read("x".into(), anchors)?, &[-400, 0, 200]);
    Ok(())
}
