//! Genepop: a title, the names of the loci, and then each population under a line `Pop`.
//!
//! ```text
//! My study
//! locA, locB
//! Pop
//! first , 120124 201201
//! ```

use mendov_io::{Error, Result, excerpt};

use super::matrix::{Line, Locus, Matrix};
use super::{Cohort, Sample};

fn starts_population(line: &Line<'_>) -> bool {
    line.text.split_whitespace().next().is_some_and(|word| word.eq_ignore_ascii_case("pop"))
        && !line.text.contains(',')
}

/// Whether a line is an id, a comma and genotypes.
fn is_individual(line: &Line<'_>) -> bool {
    let first_genotype = line.text.split_once(',').and_then(|(_, rest)| rest.split_whitespace().next());
    first_genotype.is_some_and(|code| code.len() > 1 && code.bytes().all(|byte| byte.is_ascii_digit()))
}

/// An allele has two or three digits, and zeros for missing. One alone is a haploid call.
fn copies(code: &str) -> Result<Vec<Option<&str>>> {
    let alleles = match code.len() {
        _ if code.bytes().all(|byte| byte == b'0') => vec![code],
        _ if !code.bytes().all(|byte| byte.is_ascii_digit()) => Vec::new(),
        2 | 3 => vec![code],
        length @ (4 | 6) => vec![&code[..length / 2], &code[length / 2..]],
        _ => Vec::new(),
    };
    if alleles.is_empty() {
        return Err(Error::new(format_args!(
            "'{}' is no Genepop genotype; write two or three digits for each allele, with leading zeros",
            excerpt(code.as_bytes())
        )));
    }
    Ok(alleles.into_iter().map(|allele| allele.bytes().any(|byte| byte != b'0').then_some(allele)).collect())
}

/// None if the lines are not Genepop's. Populations are numbered from 1.
pub(super) fn read(lines: &[Line<'_>]) -> Result<Option<(Matrix, Cohort)>> {
    let is_signature =
        |pair: &[Line<'_>]| pair[0].number > 2 && starts_population(&pair[0]) && is_individual(&pair[1]);
    let Some(first) = lines.windows(2).position(is_signature) else { return Ok(None) };
    // The first line is the title, even if it is blank.
    let names = lines[..first].iter().filter(|line| line.number > 1).flat_map(|line| line.text.split(','));
    let mut loci: Vec<Locus> = names.map(str::trim).filter(|name| !name.is_empty()).map(Locus::new).collect();
    let (mut cohort, mut population, mut widths) = (Cohort::default(), 0, vec![None; loci.len()]);
    let mut rest = lines[first..].iter().peekable();
    while let Some(line) = rest.next() {
        if starts_population(line) {
            population += 1;
            continue;
        }
        let here = |error: Error| error.at_line(line.number);
        let (id, text) = line
            .text
            .split_once(',')
            .ok_or_else(|| here(Error::new("Genepop needs a comma after the id")))?;
        let mut codes: Vec<&str> = text.split_whitespace().collect();
        // A long row may go on in further lines.
        while codes.len() < loci.len()
            && let Some(more) = rest.next_if(|next| !next.text.contains(',') && !starts_population(next))
        {
            codes.extend(more.text.split_whitespace());
        }
        if codes.len() != loci.len() {
            return Err(here(Error::new(format_args!(
                "the row has {} genotypes, but this Genepop file names {} loci below its title line",
                codes.len(),
                loci.len()
            ))));
        }
        for ((locus, code), width) in loci.iter_mut().zip(codes).zip(&mut widths) {
            let copies = copies(code).map_err(here)?;
            if copies.iter().any(Option::is_some) && *width.get_or_insert(code.len()) != code.len() {
                return Err(here(Error::new(format_args!(
                    "the genotype {code} is not as long as those above it; were leading zeros lost?"
                ))));
            }
            locus.push(&copies).map_err(here)?;
        }
        cohort.samples.push(Sample { population: population.to_string(), ..Sample::new(id.trim()) });
    }
    Ok(Some((Matrix(loci), cohort)))
}
