//! Which sites are autosomal, X-linked or haploid.

use std::ops::Range;
use std::path::Path;

use mendov_io::{Error, Input, Result, excerpt};
use mendov_popgen::calls::{Cohort, Inheritance, Site};

/// A human assembly's names, the length of its X, and the pseudo-autosomal regions on X, 0-based.
type Build = (&'static [&'static str], u64, [Range<u64>; 2]);

const BUILDS: [Build; 4] = [
    (&["grch38", "hg38", "b38"], 156_040_895, [10_000..2_781_479, 155_701_382..156_030_895]),
    (&["grch37", "hg19", "b37"], 155_270_560, [60_000..2_699_520, 154_931_043..155_260_560]),
    (&["ncbi36", "hg18", "b36"], 154_913_754, [0..2_709_520, 154_584_237..154_913_754]),
    (&["chm13", "t2t", "hs1"], 154_259_566, [0..2_394_410, 153_925_834..154_259_566]),
];

pub(super) struct Chromosomes {
    /// The four numbers after this one mean X, Y, XY and MT.
    autosomes: Option<u64>,
    /// Whether that is only PLINK's default, for humans.
    assumes_human: bool,
    /// None if nothing tells where they lie.
    pseudo_autosomal: Option<Vec<Range<u64>>>,
}

fn without_prefix(chrom: &[u8]) -> &[u8] {
    chrom
        .split_at_checked(3)
        .filter(|parts| parts.0.eq_ignore_ascii_case(b"chr"))
        .map_or(chrom, |parts| parts.1)
}

/// Whether `--par` names a file.
pub(super) fn par_file(par: &str) -> Option<&Path> {
    let is_name =
        BUILDS.iter().flat_map(|build| build.0).chain(&["none"]).any(|name| name.eq_ignore_ascii_case(par));
    (!is_name && (par == "-" || Path::new(par).exists())).then_some(Path::new(par))
}

impl Chromosomes {
    pub fn new(cohort: &Cohort, par: Option<&str>, autosomes: Option<u64>) -> Result<Self> {
        let assumes_human = autosomes.is_none() && cohort.has_plink_codes;
        let mut this = Self {
            autosomes: autosomes.or(assumes_human.then_some(22)),
            assumes_human,
            pseudo_autosomal: None,
        };
        let is_x = |chrom: &str| this.of_name(chrom.as_bytes()).is_ok_and(|found| found == Inheritance::X);
        let build = BUILDS.iter().find(|(names, length, _)| match par {
            Some(par) => names.iter().any(|name| name.eq_ignore_ascii_case(par)),
            None => cohort.lengths.iter().any(|contig| contig.1 == *length && is_x(&contig.0)),
        });
        let regions = match (build, par) {
            (Some(build), _) => Some(build.2.to_vec()),
            (None, None) => None,
            (None, Some(par)) if par.eq_ignore_ascii_case("none") => Some(Vec::new()),
            (None, Some(par)) => {
                let unknown = || {
                    Error::usage(format_args!(
                        "--par {par} is no BED file, nor GRCh38, GRCh37, NCBI36, CHM13 or none"
                    ))
                };
                let mut regions = Vec::new();
                mendov_seq::bed::read(Input::open(par_file(par).ok_or_else(unknown)?)?, |feature| {
                    regions.extend(
                        is_x(feature.chrom).then_some(feature.range.start as u64..feature.range.end as u64),
                    );
                    Ok(())
                })?;
                if regions.is_empty() {
                    return Err(
                        Error::new("no region lies on X; for none at all, give --par none").in_file(par)
                    );
                }
                Some(regions)
            }
        };
        this.pseudo_autosomal = regions;
        Ok(this)
    }

    #[inline]
    fn of_name(&self, chrom: &[u8]) -> Result<Inheritance> {
        let name = without_prefix(chrom);
        let is = |names: &[&str]| names.iter().any(|other| other.as_bytes().eq_ignore_ascii_case(name));
        if !name.first().is_some_and(u8::is_ascii_digit) {
            return Ok(match () {
                () if is(&["X", "NC_000023.10", "NC_000023.11"]) => Inheritance::X,
                () if is(&["Y", "NC_000024.9", "NC_000024.10"]) => Inheritance::Y,
                () if is(&["M", "MT", "NC_012920.1"]) => Inheritance::Mitochondrial,
                () => Inheritance::Autosomal,
            });
        }
        let push = |number: u64, &digit: &u8| {
            number.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)?.into())
        };
        let beyond = |last| name.iter().try_fold(0, push)?.checked_sub(last);
        match self.autosomes.and_then(beyond) {
            Some(1) => Ok(Inheritance::X),
            Some(2) => Ok(Inheritance::Y),
            Some(4) => Ok(Inheritance::Mitochondrial),
            Some(5..) if self.assumes_human => Err(Error::new(format_args!(
                "chromosome {} is not human, so 23 to 26 cannot be told from X, Y and MT; give --autosomes N",
                excerpt(chrom)
            ))),
            _ => Ok(Inheritance::Autosomal),
        }
    }

    #[inline]
    pub fn inheritance(&self, site: &Site<'_>) -> Result<Inheritance> {
        let found = self.of_name(site.chrom)?;
        let is_shared = found == Inheritance::X && holds(self.pseudo_autosomal.iter().flatten(), site);
        Ok(if is_shared { Inheritance::Autosomal } else { found })
    }

    /// Whether the assembly is unknown, and a site on X is pseudo-autosomal in some human one.
    pub fn may_be_shared(&self, site: &Site<'_>) -> bool {
        self.pseudo_autosomal.is_none() && holds(BUILDS.iter().flat_map(|build| &build.2), site)
    }
}

fn holds<'a>(mut regions: impl Iterator<Item = &'a Range<u64>>, site: &Site<'_>) -> bool {
    regions.any(|region| region.contains(&site.position.wrapping_sub(1)))
}
