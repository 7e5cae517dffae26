//! The file of the sites that pass: their rows of VCF, their ids or their places.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;

use mendov_io::{Error, Output, Result};
use mendov_popgen::calls::Site;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::cohort::listed;
use crate::files::{counted, outputs};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Ids,
    Bed,
    Vcf,
}

/// What some neighbouring sites add to the file.
#[derive(Default)]
pub(super) struct Part {
    text: Vec<u8>,
    /// Hashes of what another program would select the passing sites by.
    passing_keys: Vec<u64>,
    /// The same for the failing sites, with their names.
    failing_keys: HashMap<u64, String>,
    /// Passing sites without an id.
    unnamed: usize,
}

impl Part {
    pub fn add(&mut self, format: Format, site: &Site<'_>, fails: bool) {
        match format {
            Format::Vcf if fails => {}
            Format::Vcf => {
                self.text.extend_from_slice(site.row);
                if !matches!(site.row.last(), Some(b'\n' | b'\r')) {
                    self.text.push(b'\n');
                }
            }
            Format::Ids => {
                let name = site.name();
                for id in name.split(';') {
                    self.add_key(xxh3_64(id.as_bytes()), site, fails);
                }
                if !fails {
                    self.unnamed += usize::from(site.id == b"." && site.chrom != b".");
                    writeln!(self.text, "{name}").expect("memory takes any text");
                }
            }
            Format::Bed => {
                // A passing site's interval selects every site that overlaps it.
                let start = site.position.saturating_sub(1);
                let end = start + site.reference.len() as u64;
                for base in (start..end).filter(|_| site.chrom != b".") {
                    self.add_key(xxh3_64_with_seed(site.chrom, base), site, fails);
                }
                if !fails {
                    let chrom = String::from_utf8_lossy(site.chrom);
                    writeln!(self.text, "{chrom}\t{start}\t{end}\t{}", site.name())
                        .expect("memory takes any text");
                }
            }
        }
    }

    fn add_key(&mut self, key: u64, site: &Site<'_>, fails: bool) {
        if fails {
            self.failing_keys.entry(key).or_insert_with(|| site.name());
        } else {
            self.passing_keys.push(key);
        }
    }
}

pub(super) struct PassingFile {
    pub format: Format,
    output: Output,
    /// All parts so far, without their text.
    whole: Part,
}

impl PassingFile {
    pub fn create(path: &Path) -> Result<Self> {
        let formats =
            [("txt", Format::Ids), ("tsv", Format::Ids), ("bed", Format::Bed), ("vcf", Format::Vcf)];
        Ok(Self {
            format: outputs::format_of(path, &formats)?,
            output: Output::create(path)?,
            whole: Part::default(),
        })
    }

    /// Starts a VCF with the input's header, if the input is one.
    pub fn write_header(&mut self, header: Option<&[u8]>) -> Result<()> {
        let header = header.ok_or_else(|| {
            Error::usage(
                "rows are copied only from a VCF; list the ids in a .txt, or convert the input, as in: \
                 bcftools view a.bcf | mendov pop hwe - --passing keep.vcf",
            )
            .in_file(self.output.name())
        })?;
        self.output.write(header)
    }

    pub fn write(&mut self, part: Part) -> Result<()> {
        self.whole.passing_keys.extend(part.passing_keys);
        for (key, name) in part.failing_keys {
            self.whole.failing_keys.entry(key).or_insert(name);
        }
        self.whole.unnamed += part.unnamed;
        self.output.write(&part.text)
    }

    /// Refuses a list that would select failing sites too.
    pub fn finish(self, warnings: &mut Vec<String>) -> Result<Output> {
        const ADVICE: &str = "to keep exactly the passing sites of a VCF, give --passing FILE.vcf";
        let Part { passing_keys, mut failing_keys, unnamed, .. } = self.whole;
        let mut selected: Vec<String> =
            passing_keys.iter().filter_map(|key| failing_keys.remove(key)).collect();
        selected.dedup();
        if !selected.is_empty() {
            let sites = listed(&selected.iter().map(String::as_str).collect::<Vec<_>>(), "failing site");
            let (shared, other) = match self.format {
                Format::Bed => ("place", "list the ids in a .txt"),
                _ => ("id", "make the ids unique"),
            };
            return Err(Error::new(format_args!(
                "the list would also select {sites}, since a passing one has the same {shared}; {ADVICE}, or else {other}"
            ))
            .in_file(self.output.name()));
        }
        if unnamed > 0 {
            warnings.push(format!(
                "{} without an id went into the list as chrom:pos:ref:alt, which bcftools and PLINK will not find; {ADVICE}",
                counted(unnamed, "passing site")
            ));
        }
        Ok(self.output)
    }
}
