//! Formats, sizes and what pictures show.

use crate::sandbox::Sandbox;

const SELECT: &str = "mendov pop select --fitness 0.9,1,0.2 --frequency 0.5 --generations 20";

/// The numbers in the first attribute of this name.
fn attribute(svg: &str, name: &str) -> Vec<f64> {
    let value = svg.split(&format!(" {name}=\"")).nth(1).unwrap().split('"').next().unwrap();
    value.trim_end_matches("mm").split(' ').map(|number| number.parse().unwrap()).collect()
}

#[test]
fn a_pdf_has_its_size_and_font_and_is_the_same_each_time() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!(
        "for name in a b; do {SELECT} --plot $name.pdf --plot-size 4x2in; done; cmp a.pdf b.pdf"
    ));
    let pdf = String::from_utf8_lossy(&std::fs::read(sandbox.path("a.pdf")).unwrap()).into_owned();
    assert!(["%PDF", "[0 0 288 144]", "/FontFile2", "/ToUnicode"].iter().all(|part| pdf.contains(part)));
    assert!(!pdf.contains("/Subtype/Image") && !pdf.contains("/Subtype /Image"));
}

#[test]
fn a_png_has_its_size_and_states_its_resolution() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("{SELECT} --plot a.png --plot-size '8 X 5 cm' --dpi 127"));
    let png = std::fs::read(sandbox.path("a.png")).unwrap();
    let two_numbers_after = |chunk: &[u8]| {
        let start = png.windows(4).position(|name| name == chunk).unwrap() + 4;
        [start, start + 4].map(|at| u32::from_be_bytes(png[at..at + 4].try_into().unwrap()))
    };
    assert_eq!((two_numbers_after(b"IHDR"), two_numbers_after(b"pHYs")), ([400, 250], [5000, 5000]));
}

#[test]
fn text_keeps_its_size_in_a_narrow_figure() {
    let sandbox = Sandbox::new();
    sandbox.write("calls.bed", "a\t10\t500\tisland\n");
    let verbs = [
        SELECT,
        "mendov pop hwe --counts 298,489,213",
        "mendov cpg plot calls.bed",
        "mendov hmm evaluate calls.bed --labels calls.bed",
        "mendov digest cut --seq TTGAATTCAAGGATCCA -e EcoRI",
        "printf '>a\\nACG\\n>b\\nACT\\n' | mendov motif logo -",
    ];
    for (verb, size) in verbs.iter().flat_map(|verb| ["85mm", "85x60mm"].map(|size| (verb, size))) {
        let svg = sandbox.ok(&format!("{verb} --plot a.svg --plot-size {size} > /dev/null; cat a.svg"));
        let (width, height, view) =
            (attribute(&svg, "width")[0], attribute(&svg, "height")[0], attribute(&svg, "viewBox"));
        assert!(width == 85.0 && (size == "85mm" || height == 60.0), "{verb}");
        let points_per_unit = (width / view[2]).min(height / view[3]) * 72.0 / 25.4;
        for text in svg.split("<text").skip(1) {
            assert!((6.0..8.5).contains(&(attribute(text, "font-size")[0] * points_per_unit)), "{verb}");
        }
    }
}

#[test]
fn absurd_sizes_are_refused() {
    let sandbox = Sandbox::new();
    for (options, message) in [
        ("--plot a.png --plot-size 800x600", "in mm, cm or in"),
        ("--plot a.png --plot-size 5mm", "width from 50 to 1000 mm"),
        ("--plot a.png --plot-size nanmm", "width from 50 to 1000 mm"),
        ("--plot a.pdf --plot-size 10x600in", "height from 20 to 1000 mm"),
        ("--plot a.png --dpi 0", "from 50 to 2400"),
        ("--plot a.png --plot-size 1000x500mm --dpi 2400", "250 million pixels"),
        ("--plot-size 85mm", "give --plot"),
    ] {
        sandbox.fails(&format!("{SELECT} {options}"), 2, message);
    }
}

#[test]
fn a_path_is_drawn_above_the_truth() {
    let sandbox = Sandbox::new();
    sandbox.write("truth.bed", "1\t2\t10\tpromoter\n");
    let decode = "mendov hmm new --preset promoter | mendov hmm decode -m - --seq ATTACCGCCCGCCTAA";
    let truth = "--labels truth.bed --unlabelled background";
    sandbox.ok(&format!(
        "{decode} {truth} --plot a.svg -o path.bed; mendov hmm evaluate path.bed {truth} --plot b.svg"
    ));
    for svg in ["a.svg", "b.svg"].map(|name| sandbox.read(name)) {
        // The bands' boxes, whose longest come first, and the second colour, which is the promoter's.
        let boxes: Vec<_> = svg.lines().filter(|line| line.contains(r#"height="24""#)).collect();
        let left = boxes.iter().map(|it| attribute(it, "x")[0]).fold(f64::INFINITY, f64::min);
        let base = boxes.iter().map(|it| attribute(it, "width")[0]).sum::<f64>() / 32.0;
        let bases =
            |it: &&str| [attribute(it, "x")[0] - left, attribute(it, "width")[0]].map(|x| (x / base).round());
        let promoters: Vec<_> = boxes.iter().filter(|it| it.contains("#e69f00")).map(bases).collect();
        assert_eq!(promoters, [[4.0, 9.0], [2.0, 8.0]]);
    }
    sandbox.fails(&format!("{decode} {truth}"), 2, "give --plot");
    sandbox.fails(
        &format!("mendov hmm evaluate path.bed {truth} --plot c.svg --plot-region 2"),
        2,
        "neither side",
    );
}

#[test]
fn a_de_finetti_diagram_names_its_groups() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "place,AA,AB,BB\n<north>,298,489,213\nsouth,400,100,300\n");
    let svg = sandbox.ok("mendov pop hwe a.csv --plot a.svg > /dev/null; cat a.svg");
    assert!(svg.contains(">&lt;north&gt;<") && svg.contains(">south<"));
}
