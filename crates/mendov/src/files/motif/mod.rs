//! `mendov motif`.

mod background;
mod known;
mod peaks;

pub use background::Background;
pub use known::{Compare, Enrich};
use mendov_io::{Dialect, Error, Format, Input, Result, Sink};
use mendov_motif::{Motif, Residues, file};
use mendov_seq::{Alignment, AlignmentReader, Alphabet};
use peaks::{read_controls, read_peaks, refuse_bed, strands_for};

use super::{Destination, FigureOptions, Given, Job, Outputs, Report, Source, Stored, jobs};
use crate::options::{Argument, Molecule, Options};
use crate::verbs::Records;
use crate::verbs::motif::logo::{self, Subject};
use crate::verbs::motif::{Overlaps, Selection, columns, find, report, scan, select};

jobs! { "find" => Find, "scan" => Scan, "enrich" => Enrich, "compare" => Compare, "columns" => Columns, "logo" => Logo }

impl Stored for Vec<Motif> {
    const NAME: &str = "motif";

    fn read(input: Input) -> Result<Self> {
        file::read(input)
    }
}

fn read_motifs(all: &[Given<Vec<Motif>>]) -> Result<Vec<Motif>> {
    let read = all.iter().map(Given::read).collect::<Result<Vec<_>>>()?;
    Ok(read.into_iter().flat_map(std::sync::Arc::unwrap_or_clone).collect())
}

/// Discover motifs in ChIP-seq peaks, promoters or proteins
///
/// Writes minimal MEME, best motif first. SEQS may be BED or narrowPeak if `genome` is given.
#[derive(Debug, Options)]
#[option(example = "mendov motif find peaks.fa --report motifs.html > motifs.meme\n\
                    mendov motif find peaks.narrowPeak --genome hg38.2bit --motifs 3")]
pub struct Find {
    /// Sequences or peaks.
    #[option(flatten)]
    pub source: Source,
    /// The genome that BED or narrowPeak input lies on
    #[option(value = "FILE")]
    pub genome: Records,
    /// Keep this many letters around each summit or middle; by default 100 around a summit, and all where there is none
    #[option(range = 2..)]
    pub window: Option<u32>,
    /// Leave out soft-masked letters: those in lower case, and those that a 2bit file marks
    pub skip_masked: bool,
    /// What to look for.
    #[option(flatten)]
    pub options: find::Options,
    /// Sequences or peaks without the motif; by default shuffles of the input
    #[option(value = "SEQS")]
    pub control: Records,
    /// dna or protein; by default as the letters suggest
    #[option(value = "NAME")]
    pub alphabet: Option<Molecule>,
    /// Name the significant matches among these known motifs in the report and summary
    #[option(value = "MOTIFS")]
    pub database: Vec<Given<Vec<Motif>>>,
    /// The motifs, as minimal MEME
    #[option(default = "-")]
    pub output: Destination,
    /// Also write the sites as BED6
    #[option(value = "BED")]
    pub sites_out: Destination,
    /// Also write a page with logos, site counts and positions
    #[option(value = "FILE.html")]
    pub report: Destination,
    /// Draw the logos as SVG, PDF or PNG
    pub plot: Destination,
    /// Its size and resolution.
    #[option(flatten)]
    pub figure: FigureOptions,
}

impl Job for Find {
    type Summary = find::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<find::Summary>> {
        let (file, mut page) = (self.output.file(&["meme"])?, self.report.text(&["html"])?);
        let (mut sites, mut plot) = (self.sites_out.bed()?, self.figure.canvas(&self.plot)?);
        let database = read_motifs(&self.database)?;
        let selection = Selection {
            strands: self.options.strand,
            skip_masked: self.skip_masked,
            ..Selection::new(self.window.map(|window| window as usize))
        };
        let residues = self.alphabet.as_ref().map(|it| Residues::of(&it.0));
        let peaks = read_peaks(self.source, &self.genome, residues, &selection)?;
        let controls = read_controls(&self.control, &self.genome, &peaks, &selection)?;
        let found = find::run(&peaks, controls.as_ref(), &database, &self.options, &mut sites, &mut plot)?;
        let summary = &found.summary;
        outputs.add_value(
            "output",
            summary.motifs().cloned().collect::<Vec<_>>(),
            file,
            |motifs, file| {
                let both_strands = summary.search.reads_both_strands();
                file.write(file::meme_text(motifs, &summary.discovery.background, both_strands).as_bytes())
            },
        )?;
        if let Some(page) = &mut page {
            page.write(report(&peaks, summary, &database).html().as_bytes())?;
        }
        outputs.add("sites_out", sites)?;
        outputs.add("report", page)?;
        outputs.add("plot", Some(plot).filter(|_| summary.motifs().len() > 0))?;
        Ok(found)
    }
}

/// List every match of known motifs, with exact p-values
///
/// Writes FIMO's columns, with positions counted from 1; an output named FILE.bed is BED6. SEQS may be BED or
/// narrowPeak if `genome` is given.
#[derive(Debug, Options)]
#[option(example = "mendov motif scan -m jaspar.meme --motif CTCF genome.fa.gz -o ctcf.bed\n\
                    mendov motif scan -m jaspar.meme peaks.bed --genome hg38.2bit --q-value 0.05")]
pub struct Scan {
    /// A MEME, JASPAR, TRANSFAC, HOMER, HOCOMOCO, CIS-BP or UniPROBE file; may be repeated
    #[option(short = 'm', required)]
    pub motifs: Vec<Given<Vec<Motif>>>,
    /// The sequences.
    #[option(flatten)]
    pub source: Source,
    /// The genome that BED or narrowPeak input lies on
    #[option(value = "FILE", conflicts = "genome_coordinates")]
    pub genome: Records,
    /// Scan only this many letters around each summit or middle of the peaks
    #[option(range = 2.., requires = "genome")]
    pub window: Option<u32>,
    /// Scan only for the motif with this id or name; may be repeated
    #[option(value = "NAME", repeated)]
    pub motif: Vec<String>,
    /// input (the default), uniform, a list such as A=0.3,C=0.2,G=0.2,T=0.3, a MEME background file or sequences
    #[option(value = "FROM")]
    pub background: Background,
    /// How to scan.
    #[option(flatten)]
    pub options: scan::Options,
    /// FIMO's table, or BED6
    #[option(default = "-")]
    pub output: Destination,
}

impl Job for Scan {
    type Summary = scan::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<scan::Summary>> {
        let mut sinks = scan::Sinks::default();
        let formats = [("tsv", Dialect::Tsv), ("csv", Dialect::Csv), ("bed", Dialect::Bed)];
        match self.output.open(&formats)? {
            Some((file, Dialect::Bed)) => sinks.sites = Sink::table(file, Dialect::Bed),
            Some((file, dialect)) => sinks.hits = Sink::table(file, dialect),
            None => sinks.hits = self.output.table()?,
        }
        let motifs = select(read_motifs(&self.motifs)?, &self.motif)?;
        let background = self.background.frequencies(motifs[0].residues())?;
        let report = if self.genome.is_set() {
            let selection = Selection {
                window: self.window.map(|window| window as usize),
                whole_features: true,
                strands: strands_for(&motifs, self.options.strand),
                skip_masked: self.options.skip_masked,
                overlaps: Overlaps::Joined,
            };
            let peaks = read_peaks(self.source, &self.genome, Some(motifs[0].residues()), &selection)?;
            scan::run_on_peaks(&motifs, &peaks, background, &self.options, &mut sinks)?
        } else {
            scan::run(&motifs, &self.source, background, &self.options, &mut sinks)
                .or_else(|error| refuse_bed(&self.source).and(Err(error)))?
        };
        outputs.add("output", sinks.hits)?;
        outputs.add("output", sinks.sites)?;
        Ok(report)
    }
}

fn read_alignment(rows: &Records, alphabet: Option<&Alphabet>) -> Result<Alignment> {
    match rows {
        Records::Files(files) if files.len() == 1 => Alignment::read(files[0].open()?, alphabet),
        Records::Files(_) => Err(Error::usage("give exactly one input file")),
        Records::Supplied(_) | Records::Numbers(_) => {
            Ok(Source { codes: alphabet.cloned(), ..rows.clone().into() }.alignments()?.remove(0))
        }
    }
}

/// Entropy, information and letter frequencies of each column of an alignment
#[derive(Debug, Options)]
#[option(example = "mendov motif columns sites.fa --plot logo.svg")]
pub struct Columns {
    /// Aligned FASTA, A2M, A3M, Stockholm, Clustal, PHYLIP or Nexus; - reads standard input
    #[option(positional, required)]
    pub alignment: Records,
    /// dna or protein; by default as the letters suggest
    #[option(value = "NAME")]
    pub alphabet: Option<Molecule>,
    /// How to estimate.
    #[option(flatten)]
    pub estimation: columns::Estimation,
    /// input (the default), uniform, a list such as A=0.3,C=0.2,G=0.2,T=0.3, a MEME background file or sequences
    #[option(value = "FROM")]
    pub background: Background,
    /// Write the mutual information of every pair of columns instead
    pub pairs: bool,
    /// The table
    #[option(default = "-")]
    pub output: Destination,
    /// Draw the logo as SVG, PDF or PNG
    pub plot: Destination,
    /// Its size and resolution.
    #[option(flatten)]
    pub figure: FigureOptions,
}

impl Job for Columns {
    type Summary = columns::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<columns::Summary>> {
        let mut sinks = columns::Sinks { plot: self.figure.canvas(&self.plot)?, ..Default::default() };
        if self.pairs {
            sinks.pairs = self.output.table()?;
        } else {
            sinks.columns = self.output.table()?;
        }
        let alignment = read_alignment(&self.alignment, self.alphabet.as_ref().map(|it| &it.0))?;
        let background = self.background.frequencies(Residues::of(alignment.alphabet()))?;
        let report = columns::run(alignment, background, &self.estimation, &mut sinks)?;
        outputs.add("output", sinks.columns)?;
        outputs.add("output", sinks.pairs)?;
        outputs.add("plot", sinks.plot)?;
        Ok(report)
    }
}

/// Draw the logo of an alignment, or of the motifs in a file, as SVG, PDF or PNG
#[derive(Debug, Options)]
#[option(example = "mendov motif logo family.sto -o logo.svg\n\
                    mendov motif logo jaspar.meme --motif CTCF -o ctcf.png")]
pub struct Logo {
    /// An alignment, or a motif file as for scan; - reads standard input
    #[option(positional, value = "ALIGNMENT|MOTIFS")]
    pub source: Records,
    /// Stands for the source.
    #[option(hidden, conflicts = "source")]
    pub motifs: Vec<Given<Vec<Motif>>>,
    /// dna or protein; by default as the letters suggest
    #[option(value = "NAME")]
    pub alphabet: Option<Molecule>,
    /// Draw only the motif with this id or name; may be repeated
    #[option(value = "NAME", repeated)]
    pub motif: Vec<String>,
    /// What to draw.
    #[option(flatten)]
    pub options: logo::Options,
    /// The picture
    #[option(default = "-")]
    pub output: Destination,
    /// Write the picture to this file, as SVG, PDF or PNG
    pub plot: Destination,
    /// Its size and resolution.
    #[option(flatten)]
    pub figure: FigureOptions,
}

impl Logo {
    fn subject(&self) -> Result<Subject> {
        if !self.motifs.is_empty() {
            return select(read_motifs(&self.motifs)?, &self.motif).map(Subject::Motifs);
        }
        let alphabet = self.alphabet.as_ref().map(|it| &it.0);
        let origin = match &self.source {
            Records::Files(files) if files.len() == 1 => &files[0],
            Records::Supplied(_) if !self.motif.is_empty() => {
                return Err(Error::usage("`motif` needs motifs"));
            }
            rows => return read_alignment(rows, alphabet).map(Subject::Alignment),
        };
        let mut input = origin.open()?;
        // The readers look closer at what may be a matrix, or A3M with a zero byte.
        let accepted = [&AlignmentReader::FORMATS[..], &[Format::Meme, Format::Bed, Format::Binary]].concat();
        input.check_format(&accepted, "an alignment or a motif file")?;
        if self.motif.is_empty() && !file::is_motif_file(&String::from_utf8_lossy(input.peek()?)) {
            return Alignment::read(input, alphabet).map(Subject::Alignment);
        }
        let motifs = select(file::read(input)?, &self.motif);
        motifs.map(Subject::Motifs).map_err(|error| error.in_file(origin.name()))
    }
}

impl Job for Logo {
    type Summary = logo::Summary;

    fn settle_outputs(&mut self) {
        if self.plot.path().is_some() && self.output == "-".into() {
            self.output = Destination::Nowhere;
        }
    }

    fn work(self, outputs: &mut Outputs) -> Result<Report<logo::Summary>> {
        if self.plot.path().is_some() && self.output.path().is_some() {
            return Err(Error::usage("`plot` and `output` both name the logo; give one"));
        }
        let canvases = ["output", "plot"].into_iter().zip(self.figure.canvases([&self.output, &self.plot])?);
        let report = logo::run(self.subject()?, &self.options)?;
        for (name, mut canvas) in canvases {
            canvas.draw(|| logo::picture(&report.summary.logos))?;
            outputs.add(name, canvas)?;
        }
        Ok(report)
    }
}
