//! Several files of one cohort, such as one for each chromosome.

use std::collections::{HashMap, HashSet};

use mendov_io::{Error, Result, excerpt};

use super::{Format, OpenFile, Reader, Sample, Sex};

impl Reader {
    /// Lets the sites of `later` follow these. It must have the same samples, in any order.
    pub fn join(&mut self, later: Self) -> Result<()> {
        let (name, first) = (later.name().to_owned(), self.name().to_owned());
        if self.files.iter().any(|file| file.name == name) {
            return Err(Error::usage("this file is given twice; give each once").in_file(name));
        }
        let order = order(&self.cohort.samples, &later.cohort.samples, &first)
            .map_err(|error| error.in_file(&name))?;
        for (place, sample) in self.cohort.samples.iter_mut().enumerate() {
            let other = &later.cohort.samples[order.as_ref().map_or(place, |order| order[place] as usize)];
            sample.learn_from(other).map_err(|error| error.in_file(&name))?;
        }
        let known: HashSet<String> = self.cohort.lengths.iter().map(|(chrom, _)| chrom.clone()).collect();
        let cohort = later.cohort;
        self.cohort.lengths.extend(cohort.lengths.into_iter().filter(|(chrom, _)| !known.contains(chrom)));
        self.cohort.has_plink_codes |= cohort.has_plink_codes;
        self.cohort.unused_columns.extend(cohort.unused_columns);
        self.cohort.warnings.extend(cohort.warnings);
        for mut file in later.files {
            if let Some(order) = &order {
                let in_file = |&place: &u32| file.order.as_ref().map_or(place, |own| own[place as usize]);
                file.order = Some(order.iter().map(in_file).collect());
            }
            self.files.push(file);
        }
        Ok(())
    }
}

impl Sample {
    /// Adds what another file says of the same person.
    fn learn_from(&mut self, other: &Self) -> Result<()> {
        if self.sex == Sex::Unknown {
            self.sex = other.sex;
        } else if ![Sex::Unknown, self.sex].contains(&other.sex) {
            let id = excerpt(self.id.as_bytes());
            return Err(Error::new(format_args!(
                "an earlier file gives '{id}' the other sex; correct one of them"
            )));
        }
        self.is_founder &= other.is_founder;
        self.is_case = self.is_case.or(other.is_case);
        Ok(())
    }
}

/// The place in `later` of each sample of the file `first`. None if each has its own.
fn order(samples: &[Sample], later: &[Sample], first: &str) -> Result<Option<Vec<u32>>> {
    // A VCF has no families, so they count only where both files have them.
    let uses_families = [samples, later].iter().all(|all| all.iter().all(|sample| !sample.family.is_empty()));
    let keys = |all: &[Sample]| -> Vec<String> {
        let key = |sample: &Sample| {
            if uses_families { format!("{} {}", sample.family, sample.id) } else { sample.id.clone() }
        };
        all.iter().map(key).collect()
    };
    let (keys, later) = (keys(samples), keys(later));
    if keys == later {
        return Ok(None);
    }
    let refuse = |key: &str, problem: &str| {
        let key = excerpt(key.as_bytes());
        Error::new(format_args!(
            "the sample '{key}' {problem}; all files must have the same samples, so run it apart"
        ))
    };
    let mut places = HashMap::new();
    if let Some((key, _)) = later.iter().zip(0..).find(|&(key, place)| places.insert(key, place).is_some()) {
        return Err(refuse(key, &format!("comes twice, and the order is not that of {first}")));
    }
    let take = |key: &String| {
        places.remove(key).ok_or_else(|| refuse(key, &format!("of {first} is not in this file")))
    };
    let order = keys.iter().map(take).collect::<Result<_>>()?;
    match places.into_iter().min_by_key(|&(_, place)| place) {
        Some((key, _)) => Err(refuse(key, &format!("is not in {first}"))),
        None => Ok(Some(order)),
    }
}

/// What the [number](super::Site::number) of a file's sites counts.
pub struct Numbering {
    file: String,
    counts_lines: bool,
}

impl Numbering {
    /// Gives an error the place of a site.
    pub fn locate(&self, number: u64, error: Error) -> Error {
        let error = error.in_file(&self.file);
        if self.counts_lines { error.at_line(number) } else { error.in_record(&number.to_string()) }
    }
}

impl OpenFile {
    pub(crate) fn numbering(&self) -> Numbering {
        let (file, counts_lines) = match &self.format {
            Format::Stream(stream) => (&*self.name, stream.vcf_header.is_some()),
            Format::Plink(plink) => (plink.bim_name(), true),
            Format::Matrix(_) => (&*self.name, false),
        };
        Numbering { file: file.into(), counts_lines }
    }
}
