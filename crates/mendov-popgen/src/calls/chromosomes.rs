//! What the names and lengths of chromosomes say of their inheritance.

use std::ops::Range;

use mendov_io::{Error, Result, excerpt};

use super::sex_linkage::Presumption;
use super::{Cohort, Inheritance, Site};

/// A human assembly.
struct Build {
    names: [&'static str; 3],
    x_length: u64,
    y_length: u64,
    /// On X, 0-based.
    pseudo_autosomal: [Range<u64>; 2],
}

static BUILDS: [Build; 4] = [
    Build {
        names: ["grch38", "hg38", "b38"],
        x_length: 156_040_895,
        y_length: 57_227_415,
        pseudo_autosomal: [10_000..2_781_479, 155_701_382..156_030_895],
    },
    Build {
        names: ["grch37", "hg19", "b37"],
        x_length: 155_270_560,
        y_length: 59_373_566,
        pseudo_autosomal: [60_000..2_699_520, 154_931_043..155_260_560],
    },
    Build {
        names: ["ncbi36", "hg18", "b36"],
        x_length: 154_913_754,
        y_length: 57_772_954,
        pseudo_autosomal: [0..2_709_520, 154_584_237..154_913_754],
    },
    Build {
        names: ["chm13", "t2t", "hs1"],
        x_length: 154_259_566,
        y_length: 62_460_029,
        pseudo_autosomal: [0..2_394_410, 153_925_834..154_259_566],
    },
];

/// Letters, PLINK's padded forms of them, and the accessions of human and mouse without their version.
const NAMES: [(Inheritance, &[&str]); 5] = [
    (Inheritance::X, &["X", "0X", "NC_000023", "CM000685", "NC_060947", "CP068255", "NC_000086", "CM001013"]),
    (Inheritance::Y, &["Y", "0Y", "NC_000024", "CM000686", "NC_060948", "CP086569", "NC_000087", "CM001014"]),
    (Inheritance::Z, &["Z"]),
    (Inheritance::W, &["W"]),
    (Inheritance::Mitochondrial, &["M", "MT", "0M", "NC_012920", "J01415", "NC_005089"]),
];

/// Where the pseudo-autosomal regions lie, counted from 0.
#[derive(Clone, Debug, PartialEq)]
pub enum Par {
    /// On X or Z.
    Ranges(Vec<Range<u64>>),
    /// On named chromosomes, of which all but X and Z are passed over.
    Regions(Vec<(String, Range<u64>)>),
}

impl Par {
    /// Those of a human assembly such as `GRCh38`, or `none`.
    pub fn named(name: &str) -> Option<Self> {
        let is = |known: &&str| known.eq_ignore_ascii_case(name);
        let build = BUILDS.iter().find(|build| build.names.iter().any(is));
        build.map(|build| build.pseudo_autosomal.to_vec()).or(is(&"none").then(Vec::new)).map(Self::Ranges)
    }
}

/// What a file's header says of how its chromosomes are inherited.
#[derive(Clone, Debug)]
pub struct Chromosomes {
    /// The four numbers after this one mean X, Y, XY and MT.
    autosomes: Option<u64>,
    /// Whether that is only PLINK's default, for humans.
    assumes_human: bool,
    /// The chromosomes that the header identifies, whatever their names suggest.
    identified: Vec<(String, Inheritance)>,
    /// None if nothing tells where they lie.
    pseudo_autosomal: Option<Vec<Range<u64>>>,
    /// False if X has a length that no human one has.
    may_be_human: bool,
    /// Whether the header lists X or Z, so that other sex-linked contigs have coordinates of their own.
    lists_x: bool,
}

fn without_prefix(chrom: &[u8]) -> &[u8] {
    chrom
        .split_at_checked(3)
        .filter(|parts| parts.0.eq_ignore_ascii_case(b"chr"))
        .map_or(chrom, |parts| parts.1)
}

/// Human X and Y by their lengths, and an X that is the numeral between IX and XI.
fn identified(cohort: &Cohort) -> Vec<(String, Inheritance)> {
    let is = |chrom: &str, name: &str| without_prefix(chrom.as_bytes()).eq_ignore_ascii_case(name.as_bytes());
    let has_numerals = cohort.lengths.iter().any(|(chrom, _)| is(chrom, "IX"));
    let identify = |(chrom, length): &(String, u64)| {
        let inheritance = if BUILDS.iter().any(|build| build.x_length == *length) {
            Inheritance::X
        } else if BUILDS.iter().any(|build| build.y_length == *length) {
            Inheritance::Y
        } else if has_numerals && is(chrom, "X") {
            Inheritance::Autosomal
        } else {
            return None;
        };
        Some((chrom.clone(), inheritance))
    };
    cohort.lengths.iter().filter_map(identify).collect()
}

impl Chromosomes {
    /// Without `par`, the length of X tells the assembly. The four numbers after `autosomes` mean X, Y,
    /// XY and MT; by default that holds after 22 for what PLINK 1 wrote.
    pub fn new(cohort: &Cohort, par: Option<Par>, autosomes: Option<u64>) -> Result<Self> {
        let identified = identified(cohort);
        let x_is_23 = identified.iter().any(|(chrom, inheritance)| {
            *inheritance == Inheritance::X && without_prefix(chrom.as_bytes()) == b"23"
        });
        let assumes_human = autosomes.is_none() && cohort.has_plink_codes && !x_is_23;
        let mut this = Self {
            autosomes: autosomes.or((assumes_human || x_is_23).then_some(22)),
            assumes_human,
            identified,
            pseudo_autosomal: None,
            may_be_human: true,
            lists_x: false,
        };
        let x_length =
            cohort.lengths.iter().find(|(chrom, _)| this.is_x_or_z(chrom.as_bytes())).map(|contig| contig.1);
        let build = BUILDS.iter().find(|build| Some(build.x_length) == x_length);
        this.lists_x = x_length.is_some();
        this.may_be_human = build.is_some() || x_length.is_none();
        this.pseudo_autosomal = match par {
            Some(Par::Ranges(ranges)) => Some(ranges),
            Some(Par::Regions(regions)) => Some(this.on_x_or_z(regions)?),
            None => build.map(|build| build.pseudo_autosomal.to_vec()),
        };
        Ok(this)
    }

    /// Whether the header or the number of autosomes tells which chromosome is X or Z.
    pub(crate) fn knows_x(&self) -> bool {
        self.lists_x || (self.autosomes.is_some() && !self.assumes_human)
    }

    fn is_x_or_z(&self, chrom: &[u8]) -> bool {
        self.of_name(chrom).is_ok_and(|found| found.inheritance().needs_sexes())
    }

    fn on_x_or_z(&self, mut regions: Vec<(String, Range<u64>)>) -> Result<Vec<Range<u64>>> {
        regions.retain(|(chrom, _)| self.is_x_or_z(chrom.as_bytes()));
        if regions.is_empty() {
            return Err(Error::new(
                "in `par`, no region lies on X or Z; call the chromosome X or Z, or for no regions give `par` none",
            ));
        }
        Ok(regions.into_iter().map(|(_, range)| range).collect())
    }

    /// What to take a chromosome for, before its calls are seen.
    #[inline]
    pub(super) fn of_name(&self, chrom: &[u8]) -> Result<Presumption> {
        let name = without_prefix(chrom);
        if let Some(&(_, inheritance)) = self.identified.iter().find(|known| known.0.as_bytes() == chrom) {
            let is_numeral = inheritance == Inheritance::Autosomal;
            return Ok(if is_numeral {
                Presumption::Default(inheritance)
            } else {
                Presumption::Certain(inheritance)
            });
        }
        let push = |number: u64, &digit: &u8| {
            number.checked_mul(10)?.checked_add(char::from(digit).to_digit(10)?.into())
        };
        match name.iter().try_fold(0, push) {
            Some(number) => self.of_number(number).ok_or_else(|| {
                Error::new(format_args!(
                    "chromosome {} is not human, so 23 to 26 cannot be told from X, Y and MT; give `autosomes` N",
                    excerpt(chrom)
                ))
            }),
            None => Ok(self.of_word(name)),
        }
    }

    /// None for a number that PLINK's default does not have.
    #[inline]
    fn of_number(&self, number: u64) -> Option<Presumption> {
        let coded = if self.assumes_human { Presumption::Default } else { Presumption::Certain };
        Some(match self.autosomes.map(|last| number.saturating_sub(last)) {
            Some(1) => coded(Inheritance::X),
            Some(2) => coded(Inheritance::Y),
            Some(4) => Presumption::Certain(Inheritance::Mitochondrial),
            Some(5..) if self.assumes_human => return None,
            // PLINK's 0 gathers the sites without a place, whose neighbours say nothing of them.
            _ if number == 0 => Presumption::Certain(Inheritance::Autosomal),
            Some(_) => coded(Inheritance::Autosomal),
            None if self.is_human() => Presumption::Certain(Inheritance::Autosomal),
            None => Presumption::Default(Inheritance::Autosomal),
        })
    }

    fn is_human(&self) -> bool {
        self.identified.iter().any(|known| known.1 == Inheritance::X)
    }

    fn of_word(&self, name: &[u8]) -> Presumption {
        let is = |known: &&str| {
            name.split_at_checked(known.len()).is_some_and(|(stem, version)| {
                let is_accession = known.len() > 2;
                stem.eq_ignore_ascii_case(known.as_bytes())
                    && (version.is_empty() || is_accession && version[0] == b'.')
            })
        };
        match NAMES.iter().find(|(_, names)| names.iter().any(is)) {
            // The calls may show where it is pseudo-autosomal.
            Some(&(inheritance, _)) if inheritance.needs_sexes() && self.pseudo_autosomal.is_none() => {
                Presumption::Named(inheritance)
            }
            Some(&(inheritance, _)) => Presumption::Certain(inheritance),
            // The loci of a table have no chromosome.
            None if name == b"." => Presumption::Certain(Inheritance::Autosomal),
            None => Presumption::Default(Inheritance::Autosomal),
        }
    }

    /// The inheritance of a site, given that of its chromosome.
    #[inline]
    pub(super) fn at(&self, site: &Site<'_>, inheritance: Inheritance) -> Inheritance {
        let is_pseudo_autosomal = inheritance.needs_sexes()
            && holds(self.pseudo_autosomal.iter().flatten(), site)
            && (!self.lists_x || self.is_x_or_z(site.chrom));
        if is_pseudo_autosomal { Inheritance::Autosomal } else { inheritance }
    }

    /// Whether the assembly is unknown, and a site on what is named X is pseudo-autosomal in some human one.
    pub fn may_be_pseudo_autosomal(&self, site: &Site<'_>) -> bool {
        let is_unknown = self.pseudo_autosomal.is_none() && self.may_be_human;
        is_unknown
            && holds(BUILDS.iter().flat_map(|build| &build.pseudo_autosomal), site)
            && self.is_x_or_z(site.chrom)
    }
}

fn holds<'a>(mut regions: impl Iterator<Item = &'a Range<u64>>, site: &Site<'_>) -> bool {
    regions.any(|region| region.contains(&site.position.wrapping_sub(1)))
}
