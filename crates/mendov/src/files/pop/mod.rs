//! `mendov pop hwe`, `pop freq`, `pop haplotypes` and `pop roh`.

mod cohort;
mod roh;

pub use cohort::{Cohort, GenotypeFile, GivenPar, Keep};
use mendov_io::table::Columns;
use mendov_io::{Cell, Cells, Column, Dialect, Error, Meter, Output, Result, Row, Sink, TextBuffer};
use mendov_popgen::calls::{Contents, Reader};
use mendov_popgen::counting::Dominance;
use mendov_popgen::hwe::Counts;
pub use roh::Roh;

use super::{Destination, FigureOptions, Job, Outputs, Report, jobs};
use crate::options::Options;
use crate::verbs::pop::freq::{self, Observed};
use crate::verbs::pop::haplotypes;
use crate::verbs::pop::hwe::{self, Key, PassingSite, Test, Tested};

jobs! { "hwe" => Hwe, "freq" => Freq, "haplotypes" => Haplotypes, "roh" => Roh }

/// Test Hardy-Weinberg proportions at every site, with counts and allele frequencies
///
/// Sites with several ALT alleles are tested jointly, and X or Z with both sexes. Half-missing and
/// polyploid calls count as missing; a haploid call is one copy, never two.
#[derive(Debug, Options)]
#[option(example = "mendov pop hwe --counts 298,489,213\n\
                    mendov pop hwe cohort.vcf.gz --samples panel.tsv --by pop")]
pub struct Hwe {
    /// VCF, BCF, PLINK .bed or .ped, Genepop, STRUCTURE, GenAlEx, or a table of genotypes or their
    /// counts; - reads standard input. Several files, such as one for each chromosome,
    /// must have the same samples
    #[option(positional)]
    pub genotypes: Vec<GenotypeFile>,
    /// Test one locus: AA,AB,BB, and for further alleles AC,BC,CC and so on
    #[option(
        conflicts = "genotypes keep samples par by nonfounders autosomes region columns id_column missing"
    )]
    pub counts: Vec<u32>,
    /// For an X-linked locus, the males with each allele; `counts` then gives the females
    #[option(requires = "counts")]
    pub males: Vec<u32>,
    /// Which test.
    #[option(flatten)]
    pub options: hwe::Options,
    /// A row for each site and group
    #[option(default = "-")]
    pub output: Destination,
    /// Also write the sites that do not fail: as FILE.vcf or FILE.vcf.gz their rows, as FILE.txt their ids, as
    /// FILE.bed their places
    pub passing: Destination,
    /// Draw a de Finetti diagram, as SVG, PDF or PNG
    pub plot: Destination,
    /// Draw a QQ plot of the p-values of common variants, as SVG, PDF or PNG
    pub qq: Destination,
    /// Its size and resolution.
    #[option(flatten)]
    pub figure: FigureOptions,
    /// The people and sites.
    #[option(flatten)]
    pub cohort: Cohort,
}

impl Job for Hwe {
    type Summary = hwe::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<hwe::Summary>> {
        let passing = self.passing.open(&[
            ("txt", Key::Id),
            ("tsv", Key::Id),
            ("bed", Key::Place),
            ("vcf", Key::Row),
        ])?;
        let tests = self.output.sink(&[("tsv", Dialect::Tsv), ("csv", Dialect::Csv)], open_tests)?;
        let [plot, qq] = self.figure.canvases([&self.plot, &self.qq])?;
        let mut sinks = hwe::Sinks { tests, plot, qq, ..Default::default() };
        let mut tested = self.tested()?;
        (sinks.passing, sinks.key) = match passing {
            Some((output, key)) => (open_passing(output, key, &mut tested)?, key),
            None => (self.passing.table()?, Key::Id),
        };
        let report = hwe::run(tested, &self.options, &mut sinks)?;
        outputs.add("output", sinks.tests)?;
        outputs.add("passing", sinks.passing)?;
        outputs.add("plot", sinks.plot)?;
        outputs.add("qq", sinks.qq)?;
        Ok(report)
    }
}

impl Hwe {
    fn tested(&self) -> Result<Tested> {
        if self.genotypes.is_empty() {
            return self.typed().map(Tested::Counts);
        }
        match self.cohort.open(&self.genotypes)? {
            Contents::Calls(reader) => {
                self.cohort.subset(&reader).map(|subset| Tested::Calls(reader, subset.into()))
            }
            Contents::Table(table) if self.cohort.chooses() => {
                let problem = "this table holds counts, so `keep`, `samples`, `by` and `region` do not apply";
                Err(Error::usage(problem).in_file(table.name))
            }
            Contents::Table(table) => {
                table.counts(&self.cohort.declared(), &Dominance::default()).map(Tested::Table)
            }
        }
    }

    fn typed(&self) -> Result<Counts> {
        if self.counts.is_empty() {
            return Err(Error::usage("give either `genotypes` or `counts`"));
        }
        let genotypes: Vec<u64> = self.counts.iter().copied().map(u64::from).collect();
        let problem =
            "`counts` takes AA,AB,BB, or 6 counts for three alleles, 10 for four and so on, not all zero";
        let counts = Counts::of_genotypes(&genotypes).filter(|counts| counts.people() > 0);
        let mut counts = counts.ok_or_else(|| Error::usage(problem))?;
        let alleles = counts.alleles();
        if ![0, alleles].contains(&self.males.len()) {
            return Err(Error::usage(format_args!(
                "`males` takes one count for each of the {alleles} alleles"
            )));
        }
        self.males.iter().enumerate().for_each(|(allele, &males)| counts.add_haploid(allele, males.into()));
        Ok(counts)
    }
}

/// CSV gets the same digits and the same list of frequencies as tab-separated text.
fn open_tests(mut output: Output, dialect: Dialect) -> Result<Sink<Test>> {
    if dialect != Dialect::Csv {
        return Ok(Sink::table(output, dialect));
    }
    let names = Test::columns().into_iter().map(|(name, _)| name).filter(|&name| name != Test::NOT_IN_TEXT);
    writeln!(output, "{}", names.collect::<Vec<_>>().join(","))?;
    Ok(Sink::formatted(output, |test: &Test, text| test.write(Dialect::Csv, text)))
}

fn open_passing(mut output: Output, key: Key, tested: &mut Tested) -> Result<Sink<PassingSite>> {
    if key == Key::Row {
        let header = if let Tested::Calls(reader, _) = tested { reader.keep_rows() } else { None };
        let problem = "rows are copied only from a VCF, or several with their samples in one order; list the ids in a .txt, or convert the input, as in: \
                       bcftools view a.bcf | mendov pop hwe - `passing` keep.vcf";
        let header = header.ok_or_else(|| Error::usage(problem).in_file(output.name()))?;
        output.write(&header)?;
    }
    Ok(Sink::formatted(output, move |site: &PassingSite, text: &mut TextBuffer| {
        let (chrom, id) = (&site.chrom, Dialect::Bed.quote(&site.id));
        match key {
            Key::Id => writeln!(text, "{id}"),
            Key::Place => writeln!(text, "{chrom}\t{}\t{}\t{id}", site.range.start, site.range.end),
            Key::Row => {
                text.append(site.row.len(), |out| out.bytes(&site.row));
                if !matches!(site.row.last(), Some(b'\n' | b'\r')) {
                    text.byte(b'\n');
                }
            }
        }
    }))
}

/// Estimate allele frequencies from phenotypes by gene counting
#[derive(Debug, Options)]
#[option(example = "mendov pop freq --phenotypes A=186,B=38,AB=13,O=284 --recessive O")]
pub struct Freq {
    /// A table with a locus or population in each row and a phenotype in each column
    #[option(positional)]
    pub table: Option<GenotypeFile>,
    /// Counts as NAME=COUNT; a name is an allele (A), a genotype (AB, 12/14), or several joined by |
    #[option(conflicts = "table columns id_column")]
    pub phenotypes: Vec<(String, u32)>,
    /// The table's columns of counts; by default those headed by phenotypes
    pub columns: Vec<String>,
    /// The column that names the loci or populations; by default the first other one
    #[option(value = "C")]
    pub id_column: Option<String>,
    /// How to estimate.
    #[option(flatten)]
    pub options: freq::Options,
    /// The frequencies
    #[option(default = "-")]
    pub output: Destination,
    /// Also write the log-likelihood and the goodness-of-fit test
    pub fit: Destination,
    /// Also write the frequencies after each step
    pub trace: Destination,
}

impl Job for Freq {
    type Summary = freq::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<freq::Summary>> {
        let (fit, mut quantities) = match self.table {
            Some(_) => (self.fit.table()?, Sink::default()),
            None => (Sink::default(), self.fit.table()?),
        };
        let mut sinks = freq::Sinks { frequencies: self.output.table()?, fit, trace: self.trace.table()? };
        let report = freq::run(&self.observed()?, &self.options, &mut sinks)?;
        quantities.extend(report.summary.fit.clone().map(Quantities))?;
        outputs.add("output", sinks.frequencies)?;
        outputs.add("fit", sinks.fit)?;
        outputs.add("fit", quantities)?;
        outputs.add("trace", sinks.trace)?;
        Ok(report)
    }
}

impl Freq {
    fn observed(&self) -> Result<Observed> {
        let Some(GenotypeFile(file)) = &self.table else {
            if self.phenotypes.is_empty() {
                return Err(Error::usage("give either `table` or `phenotypes`"));
            }
            let counts = self.phenotypes.iter().map(|(name, people)| (name.clone(), u64::from(*people)));
            return Ok(Observed::Counts(counts.collect()));
        };
        let columns =
            Columns { data: self.columns.clone(), id: self.id_column.clone(), ..Columns::default() };
        let Contents::Table(table) = Reader::open(file, &columns, &Meter::default())? else {
            let problem = "this holds genotypes, not counts; pop hwe gives their allele frequencies";
            return Err(Error::new(problem).in_file(file.name()));
        };
        table.counts(&columns, &self.options.hiding()).map(Observed::Table)
    }
}

/// The fit of a lone locus, with a row for each number.
#[derive(Clone)]
struct Quantities(freq::Fit);

impl Row for Quantities {
    fn columns() -> Vec<(&'static str, Column)> {
        vec![("quantity", Column::Texts(Default::default())), ("value", Column::Reals(Vec::new()))]
    }

    fn cells(&self, cells: &mut impl Cells) {
        let columns = freq::Fit::columns();
        self.0.cells(&mut |field: usize, cell: Cell<'_>| {
            if !matches!(cell, Cell::Text(_)) {
                cells.put(0, Cell::Text(columns[field].0));
                cells.put(1, cell);
            }
        });
    }
}

/// Estimate haplotype frequencies, D' and r² from unphased genotypes
#[derive(Debug, Options)]
#[option(example = "mendov pop haplotypes hla.tsv --loci DQB,DRB,B --ld ld.tsv")]
pub struct Haplotypes {
    /// VCF, BCF, PLINK .bed or .ped, Genepop, STRUCTURE, GenAlEx, or a table with two columns a
    /// locus; - reads standard input. Several files, such as one for each chromosome, must have the same samples
    #[option(positional, required)]
    pub genotypes: Vec<GenotypeFile>,
    /// The loci and the search.
    #[option(flatten)]
    pub options: haplotypes::Options,
    /// The haplotypes
    #[option(default = "-")]
    pub output: Destination,
    /// Also write D, D' and r² for each pair of loci
    pub ld: Destination,
    /// Also write the log-likelihood
    pub fit: Destination,
    /// The people and sites.
    #[option(flatten)]
    pub cohort: Cohort,
}

impl Job for Haplotypes {
    type Summary = haplotypes::Summary;

    fn work(self, outputs: &mut Outputs) -> Result<Report<haplotypes::Summary>> {
        let mut sinks = haplotypes::Sinks {
            haplotypes: self.output.table()?,
            ld: self.ld.table()?,
            fit: self.fit.table()?,
        };
        let reader = self.cohort.open_calls(&self.genotypes)?;
        let subset = self.cohort.subset(&reader)?;
        let report = haplotypes::run(reader, &subset, &self.options, &mut sinks)?;
        outputs.add("output", sinks.haplotypes)?;
        outputs.add("ld", sinks.ld)?;
        outputs.add("fit", sinks.fit)?;
        Ok(report)
    }
}
