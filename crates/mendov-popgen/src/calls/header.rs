//! The text header that VCF and BCF share.

use std::collections::{BTreeMap, HashMap, HashSet};

use mendov_io::{Error, Result};

use super::{Cohort, Sample};

#[derive(Default)]
pub(super) struct Header {
    pub cohort: Cohort,
    /// BCF's numbers for chromosomes.
    pub contigs: BTreeMap<usize, String>,
    /// BCF's number for the key GT.
    pub genotype_key: Option<usize>,
    /// The same for LEN.
    pub length_key: Option<usize>,
    /// The same for each INFO field.
    pub info_keys: HashMap<String, usize>,
    /// Whether calls may be implied by the reference blocks of VCF 4.5.
    pub has_blocks: bool,
}

/// The value of a key in `<ID=1,Description="a,b",length=5>`.
fn value<'a>(fields: &'a str, key: &str) -> Option<&'a str> {
    let cells = fields.split('"').step_by(2).flat_map(|part| part.split([',', '<', '>']));
    cells
        .filter_map(|cell| cell.split_once('='))
        .find(|cell| cell.0.trim().eq_ignore_ascii_case(key))
        .map(|cell| cell.1)
}

fn has_parent(fields: &str) -> bool {
    ["Father", "Mother"].iter().filter_map(|key| value(fields, key)).any(Sample::names_parent)
}

impl Header {
    /// Reads the lines up to and with `#CHROM`.
    pub fn parse(text: &[u8]) -> Result<Self> {
        let (text, mut header) = (String::from_utf8_lossy(text), Self::default());
        let (mut keys, mut children) = (HashMap::from([("PASS", 0)]), HashSet::new());
        let mut is_from_4_5 = false;
        for line in text.split(['\n', '\r']) {
            if line.starts_with("#CHROM") {
                let columns: Vec<_> = line.trim_end_matches(['\0', '\t', ' ']).split('\t').collect();
                if columns.len() < 8 {
                    return Err(Error::new("the #CHROM line has under 8 columns; separate them with tabs"));
                }
                let sample = |id: &&str| Sample { is_founder: !children.contains(id), ..Sample::new(id) };
                header.cohort.samples = columns.iter().skip(9).map(sample).collect();
                return Ok(header);
            }
            let Some((kind, fields)) = line.split_once('=') else { continue };
            let (id, index) =
                (value(fields, "ID"), value(fields, "IDX").and_then(|index| index.parse().ok()));
            match (kind, id) {
                ("##contig", Some(id)) => {
                    header.contigs.insert(index.unwrap_or(header.contigs.len()), id.to_owned());
                    if let Some(length) = value(fields, "length").and_then(|length| length.parse().ok()) {
                        header.cohort.lengths.push((id.to_owned(), length));
                    }
                }
                ("##FILTER" | "##INFO" | "##FORMAT", Some(id)) => {
                    let next = index.unwrap_or(keys.len());
                    let key = Some(*keys.entry(id).or_insert(next));
                    if kind == "##INFO" {
                        header.info_keys.extend(key.map(|key| (id.to_owned(), key)));
                    }
                    match (kind, id) {
                        ("##FORMAT", "GT") => header.genotype_key = key,
                        ("##FORMAT", "LEN") => (header.length_key, header.has_blocks) = (key, true),
                        ("##INFO", "END") => header.has_blocks |= is_from_4_5,
                        _ => {}
                    }
                }
                ("##fileformat", _) => is_from_4_5 = fields >= "VCFv4.5",
                ("##PEDIGREE", _) if has_parent(fields) => {
                    children.extend(id.or(value(fields, "Child")));
                }
                ("##source", _) => header.cohort.has_plink_codes |= fields.starts_with("PLINKv1"),
                _ => {}
            }
        }
        Err(Error::new("the header has no #CHROM line; is the file truncated?"))
    }
}

/// The first of some headers of VCF, with the contigs, filters and fields that only later ones define.
pub(super) fn merged(headers: &[&[u8]]) -> Vec<u8> {
    let defined = |line: &[u8]| {
        let line = String::from_utf8_lossy(line);
        let (kind, fields) = line.strip_prefix("##")?.split_once('=')?;
        Some((kind.to_owned(), value(fields, "ID")?.to_owned()))
    };
    let lines = |file: usize| headers[file].split_inclusive(|byte| matches!(byte, b'\n' | b'\r'));
    let mut known: HashSet<_> = lines(0).filter_map(defined).collect();
    let above = lines(0).take_while(|line| !line.starts_with(b"#CHROM")).map(<[u8]>::len).sum();
    let mut all = headers[0][..above].to_vec();
    for line in (1..headers.len()).flat_map(lines) {
        if defined(line).is_some_and(|definition| known.insert(definition)) {
            all.extend([line.trim_ascii_end(), b"\n"].concat());
        }
    }
    all.extend(&headers[0][above..]);
    if headers.len() > 1 && !matches!(all.last(), Some(b'\n' | b'\r')) {
        all.push(b'\n');
    }
    all
}
