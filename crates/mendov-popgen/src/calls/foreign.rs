//! Genotype formats that are not read. Each is refused by name, with the way to convert it.

use std::path::{Path, PathBuf};

use mendov_io::{Error, Result, format_extension};

use super::matrix::Line;

/// A format's name, and what to do with it.
type Foreign = (&'static str, &'static str);

const PGEN: Foreign = ("PLINK 2's .pgen format", "convert it with plink2 --pfile NAME --make-bed");
const BGEN: Foreign = ("BGEN", "convert it with plink2 --bgen FILE ref-first --sample FILE --make-bed");
const TPED: Foreign = ("PLINK's transposed .tped format", "convert it with plink --tfile NAME --make-bed");
const RAW: Foreign = ("PLINK's .raw format of dosages", "give the .bed or VCF that it was made from");
const OXFORD: Foreign =
    ("Oxford's .gen format", "convert it with plink2 --gen FILE ref-first --sample FILE --make-bed");
const HAPMAP: Foreign =
    ("HapMap's format", "convert it with TASSEL: run_pipeline.pl -h FILE -export -exportType VCF");
const GDS: Foreign = ("GDS", "convert it in R with seqGDS2VCF or snpgdsGDS2BED");
const ARLEQUIN: Foreign = ("an Arlequin project", "convert it to Genepop with PGDSpider");
const FSTAT: Foreign = ("FSTAT's format", "convert it to Genepop with PGDSpider");

fn refuse(found: Option<Foreign>) -> Result<()> {
    found.map_or(Ok(()), |(name, advice)| {
        Err(Error::new(format_args!("this is {name}, which is not read; {advice}")))
    })
}

/// The .pgen whose files start with a path that is no file itself.
pub(super) fn pgen_of(path: &Path) -> Option<PathBuf> {
    Some(path.with_added_extension("pgen")).filter(|pgen| !path.is_file() && pgen.exists())
}

pub(super) fn refuse_by_name(path: &Path) -> Result<()> {
    refuse(match &*format_extension(path) {
        "pgen" | "pvar" | "psam" => Some(PGEN),
        "tped" | "tfam" => Some(TPED),
        _ => pgen_of(path).map(|_| PGEN),
    })
}

pub(super) fn refuse_by_signature(head: &[u8]) -> Result<()> {
    let starts = |text: &str| head.trim_ascii_start().starts_with(text.as_bytes());
    refuse(match head {
        [b'l', 0x1b, 0 | 1, ..] => {
            return Err(Error::new("this is a PLINK .bed; name it NAME.bed, beside NAME.bim and NAME.fam"));
        }
        _ if head.get(16..20) == Some(b"bgen") && head[7] == 0 => Some(BGEN),
        _ if starts("COREARRAY") => Some(GDS),
        _ if starts("[Profile]") => Some(ARLEQUIN),
        _ if starts("rs#\talleles") => Some(HAPMAP),
        _ => None,
    })
}

/// Refuses the formats that only the shape of their first lines betrays.
pub(super) fn refuse_by_shape(lines: &[Line<'_>]) -> Result<()> {
    let rows: Vec<Vec<&str>> =
        lines.iter().take(20).map(|line| line.text.split_whitespace().collect()).collect();
    let all = |is_of_format: fn(&[&str]) -> bool| rows.iter().all(|row| is_of_format(row));
    refuse(match &rows[..] {
        [] => None,
        _ if all(is_oxford_row) => Some(OXFORD),
        _ if all(is_ped_row) => {
            return Err(Error::new(
                "this has no header, like a PLINK .ped; if it is one, name it NAME.ped, beside NAME.map",
            ));
        }
        _ if all(is_tped_row) => Some(TPED),
        [header, ..] if is_raw_header(header) => Some(RAW),
        [sizes, locus, ..] if sizes.len() == 4 && are_numbers(sizes) && locus.len() == 1 => Some(FSTAT),
        _ => None,
    })
}

fn are_numbers(cells: &[&str]) -> bool {
    cells.iter().all(|cell| cell.parse::<f64>().is_ok())
}

/// Two or three names, a position, two alleles, and three probabilities a person.
fn is_oxford_row(row: &[&str]) -> bool {
    let Some(extra) = row.len().checked_sub(8) else { return false };
    let (site, probabilities) = row.split_at(5 + extra % 3);
    let [.., position, _, allele] = *site else { return false };
    are_numbers(&[position]) && !are_numbers(&[allele]) && are_numbers(probabilities)
}

fn is_ped_row(row: &[&str]) -> bool {
    let [_family, _id, _father, _mother, sex, phenotype, _, ..] = *row else { return false };
    matches!(sex, "0" | "1" | "2" | "-9") && are_numbers(&[phenotype])
}

fn is_tped_row(row: &[&str]) -> bool {
    let [_chrom, _id, centimorgans, position, alleles @ ..] = row else { return false };
    are_numbers(&[centimorgans, position]) && !are_numbers(alleles) && alleles.len() % 2 == 0
}

/// A .raw heads each site with the allele that it counts, as in `rs1_A`.
fn is_raw_header(row: &[&str]) -> bool {
    let ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE", first, rest @ ..] = row else { return false };
    let is_pair = first.ends_with("_A") && rest.first().is_some_and(|second| second.ends_with("_B"));
    !is_pair
        && first.rsplit_once('_').is_some_and(|(_, allele)| allele.starts_with(['A', 'C', 'G', 'T', '0']))
}
