//! Motif discovery from files.

use std::path::{Path, PathBuf};

use mendov_io::{Output, Result};
use mendov_motif::{Discovery, Estimator, Motif, Residues, Search, Strand, file};
use mendov_plot::Logo;

use super::logo::picture;
use super::{Peaks, logo_of_motif, report};
use crate::files::outputs::{self, PlotFile};
use crate::files::{Report, Source, counted};

/// A run of `mendov motif find`.
#[derive(Clone, Debug)]
pub struct Find {
    /// Sequences, or peaks as BED or narrowPeak.
    pub source: Source,
    /// What the peaks lie on.
    pub genome: Option<PathBuf>,
    /// The length kept around each summit or middle.
    pub window: Option<usize>,
    /// Sequences or peaks without the motif.
    pub control: Option<PathBuf>,
    /// None tells DNA from protein by the letters. It overrides that of `search`.
    pub residues: Option<Residues>,
    /// What to look for.
    pub search: Search,
    /// The motifs, as minimal MEME.
    pub output: PathBuf,
    /// Their sites, as BED6.
    pub sites: Option<PathBuf>,
    /// The HTML page.
    pub report: Option<PathBuf>,
    /// Known motifs, whose closest the report and the summary name.
    pub database: Option<PathBuf>,
    /// The logos.
    pub plot: Option<PathBuf>,
}

impl Find {
    /// Does the work.
    pub fn run(&self) -> Result<Report> {
        let others = [&self.genome, &self.control, &self.database].into_iter().flatten();
        let inputs: Vec<&Path> = self.source.paths().chain(others.map(PathBuf::as_path)).collect();
        let results = [&self.sites, &self.report, &self.plot].into_iter().flatten().chain([&self.output]);
        mendov_io::check_paths(&inputs, &results.map(PathBuf::as_path).collect::<Vec<_>>())?;
        let create = |path: &Option<PathBuf>, kinds| {
            path.as_deref().map(|path| outputs::create(path, kinds)).transpose()
        };
        let mut output = outputs::create(&self.output, &["meme"])?;
        let (mut sites, mut page) = (create(&self.sites, &["bed"])?, create(&self.report, &["html"])?);
        let plot = self.plot.as_deref().map(PlotFile::create).transpose()?;
        let database = self.database.as_deref().map_or(Ok(Vec::new()), super::read_motifs)?;

        let read = |source, residues| {
            Peaks::read(source, self.genome.as_deref(), self.window, residues, !self.search.both_strands)
        };
        let peaks = read(&self.source, self.residues)?;
        let control = self.control.as_deref().map(Source::file);
        let controls = control.as_ref().map(|source| read(source, Some(peaks.residues))).transpose()?;
        let search = Search { residues: peaks.residues, ..self.search.clone() };
        let name = self.name();
        let found = search
            .run(&peaks.slices(), controls.as_ref().map(Peaks::slices).as_deref())
            .map_err(|error| if error.is_usage() { error } else { error.in_file(&name) })?;

        let motifs: Vec<Motif> = found.motifs.iter().map(|found| found.motif.clone()).collect();
        if !output.offer(|| Ok(motifs.clone()))? {
            output
                .write(file::meme_text(&motifs, &found.background, search.reads_both_strands()).as_bytes())?;
        }
        sites.iter_mut().try_for_each(|output| write_sites(&peaks, &found, output))?;
        if let Some(page) = &mut page {
            page.write(report(&name, &peaks.slices(), &search, &found, &database).html().as_bytes())?;
        }
        let logo =
            |motif: &Motif| Logo { title: motif.id.clone(), ..logo_of_motif(motif, &Estimator::default()) };
        let plot = plot.filter(|_| !motifs.is_empty());
        let plot = plot
            .map(|plot| plot.finish(&picture(&motifs.iter().map(logo).collect::<Vec<_>>())?))
            .transpose()?;
        Output::commit_all([output].into_iter().chain(sites).chain(page).chain(plot))?;

        let mut report = summary(&peaks, &search, &motifs, &database);
        if found.repeat_letters > 0 {
            report.summary +=
                &format!("; left out {} of simple repeats", counted(found.repeat_letters, "letter"));
        }
        report.warnings.extend(
            controls
                .into_iter()
                .flat_map(|controls| controls.warnings)
                .map(|text| format!("in the controls: {text}")),
        );
        Ok(report)
    }

    fn name(&self) -> String {
        match &self.source.files[..] {
            [] => "--seq".into(),
            [path] if path == Path::new("-") => "standard input".into(),
            [path] => path.display().to_string(),
            [path, rest @ ..] => format!("{} and {}", path.display(), counted(rest.len(), "more file")),
        }
    }
}

fn write_sites(peaks: &Peaks, found: &Discovery, output: &mut Output) -> Result<()> {
    for found in &found.motifs {
        let (name, width) = (&found.motif.id, found.motif.width());
        for site in &found.sites {
            let (id, offset, read_on) = &peaks.origins[site.sequence];
            let (start, strand) = match read_on {
                Strand::Forward => (offset + site.start, site.strand),
                Strand::Reverse => {
                    (offset + peaks.codes[site.sequence].len() - site.start - width, site.strand.opposite())
                }
            };
            let (score, sign) = ((10.0 * site.score_bits).round().clamp(0.0, 1000.0) as u32, strand.sign());
            writeln!(output, "{id}\t{start}\t{}\t{name}\t{score}\t{sign}", start + width)?;
        }
    }
    Ok(())
}

fn summary(peaks: &Peaks, search: &Search, motifs: &[Motif], database: &[Motif]) -> Report {
    let described = |motif: &Motif| {
        let closest =
            mendov_motif::best_matches(motif, database, 1, search.both_strands).pop().map(|found| {
                let known = &database[found.index];
                let names = format!("{} {}", known.id, known.name);
                format!(
                    ", closest to {} at r = {:.2}",
                    mendov_io::excerpt(names.trim().as_bytes()),
                    found.correlation
                )
            });
        let (sites, e_value) = (
            counted(motif.sites().round() as usize, "site"),
            file::scientific(motif.ln_e_value.unwrap_or(0.0)),
        );
        format!("{} ({sites}, E = {e_value}{})", motif.id, closest.unwrap_or_default())
    };
    let sequences = counted(peaks.codes.len(), &format!("{} sequence", peaks.residues.name()));
    let listed = if motifs.is_empty() {
        "no motif".into()
    } else {
        motifs.iter().map(described).collect::<Vec<_>>().join(", ")
    };
    let mut warnings = peaks.warnings.clone();
    let doubtful: Vec<&str> =
        motifs.iter().filter(|motif| !motif.is_significant()).map(|motif| &*motif.id).collect();
    if !doubtful.is_empty() {
        warnings.push(format!("chance could give {}: the E-value is above 0.05", doubtful.join(" and ")));
    }
    if motifs.len() < search.motifs {
        warnings.push(format!(
            "found {} of {}: nothing else has two sites",
            motifs.len(),
            counted(search.motifs, "motif")
        ));
    }
    if !database.is_empty() && database.iter().all(|known| known.residues() != peaks.residues) {
        warnings.push(format!("the database has no {} motif", peaks.residues.name()));
    }
    let least = *search.widths.start();
    let short =
        peaks.codes.iter().filter(|codes| codes.len() < motifs.first().map_or(least, Motif::width)).count();
    let note = if short > 0 {
        format!(" ({} too short for a site)", counted(short, "sequence"))
    } else {
        String::new()
    };
    Report { summary: format!("{sequences}{note}: {listed}"), warnings }
}
