//! PLINK's two text files: a person a line in .ped, and a site a line in .map.

use std::path::{Path, PathBuf};

use mendov_io::{Error, Input, Meter, Result, format_extension};

use super::matrix::{Locus, MOST_BYTES, Matrix, lines};
use super::{Cohort, plink};

/// The .ped and .map that a path means, if it is one of them or their common start.
pub(super) fn files(path: &Path) -> Option<[PathBuf; 2]> {
    let is_compressed = path.extension().is_some_and(|ending| ending == "gz");
    let plain = if is_compressed { path.with_extension("") } else { path.to_owned() };
    let stem = match &*format_extension(path) {
        "ped" | "map" => plain.with_extension(""),
        _ if !path.is_file() && path.with_added_extension("ped").exists() => path.to_owned(),
        _ => return None,
    };
    Some(["ped", "map"].map(|ending| {
        let file = stem.with_added_extension(ending);
        let compressed = file.with_added_extension("gz");
        if format_extension(path) == ending {
            path.to_owned()
        } else if !file.exists() && compressed.exists() {
            compressed
        } else {
            file
        }
    }))
}

/// A line of the .map, with or without centimorgans. None for a site to skip.
fn locus(line: &str) -> Result<Option<Locus>> {
    let cells: Vec<&str> = line.split_whitespace().collect();
    let ([chrom, id, _, at] | [chrom, id, at]) = cells[..] else {
        return Err(Error::new(format_args!(
            "the row has {} columns; a .map has chromosome, id, centimorgans and position",
            cells.len()
        )));
    };
    Ok(plink::position_unless_skipped(at.as_bytes())?.map(|position| {
        let mut locus = Locus::new(id);
        (locus.chrom, locus.position) = (chrom.to_owned(), position);
        locus
    }))
}

/// The two alleles of each site: in a cell each, or both in one as in `AG`.
fn alleles<'a>(cells: &[&'a str], sites: usize) -> Option<Vec<&'a str>> {
    if cells.len() == 2 * sites {
        return Some(cells.to_vec());
    }
    let is_compound = cells.len() == sites && cells.iter().all(|cell| cell.len() == 2 && cell.is_ascii());
    is_compound.then(|| cells.iter().flat_map(|cell| [&cell[..1], &cell[1..]]).collect())
}

pub(super) fn read([ped, map]: &[PathBuf; 2], meter: &Meter) -> Result<(Matrix, Cohort)> {
    let mut loci = Vec::new();
    for line in lines(&Input::open(map)?.read_text(MOST_BYTES)?) {
        if !line.text.starts_with('#') {
            loci.push(locus(line.text).map_err(|error| error.in_file(map.display()).at_line(line.number))?);
        }
    }
    let mut cohort = Cohort { has_plink_codes: true, ..Cohort::default() };
    for line in lines(&Input::open_metered(ped, meter)?.read_text(MOST_BYTES)?) {
        if line.text.starts_with('#') {
            continue;
        }
        let here = |error: Error| error.in_file(ped.display()).at_line(line.number);
        let cells: Vec<&str> = line.text.split_whitespace().collect();
        let parts =
            cells.split_first_chunk().and_then(|(person, rest)| Some((person, alleles(rest, loci.len())?)));
        let Some((person, alleles)) = parts else {
            return Err(here(Error::new(format_args!(
                "the row has {} columns, but a PLINK .ped has 6 and then two for each of the {} sites of its .map",
                cells.len(),
                loci.len()
            ))));
        };
        cohort.samples.push(plink::sample(*person));
        for (locus, &pair) in loci.iter_mut().zip(alleles.as_chunks::<2>().0) {
            if let Some(locus) = locus {
                let copies = pair.map(|allele| (!matches!(allele, "0" | "." | "N" | "-9")).then_some(allele));
                locus.push(&copies).map_err(here)?;
            }
        }
    }
    if cohort.samples.is_empty() {
        return Err(Error::new("the file holds nobody").in_file(ped.display()));
    }
    Ok((Matrix(loci.into_iter().flatten().collect()), cohort))
}
