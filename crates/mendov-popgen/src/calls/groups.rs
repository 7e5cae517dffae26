//! From calls to counts: the rules for ploidy, and counting by group.

use mendov_runtime::{Isa, dispatch};

use super::Sex;
use super::site::{Call, LOW, Site};
use crate::hwe::Counts;

/// How many copies of a site people have.
///
/// | Call | Where a person has two copies | Where one |
/// |---|---|---|
/// | `0/0` | A genotype | One copy |
/// | `0/1` | A genotype | Missing |
/// | `0/.` | Missing | One copy |
/// | `0` | One copy in the frequencies, and not in the test. Missing in a female on X. | One copy |
/// | `0/1/1` | Missing | Missing |
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inheritance {
    /// Two, as also in the pseudo-autosomal regions.
    Autosomal,
    /// One in males and two in females.
    X,
    /// One in males.
    Y,
    /// Two in males and one in females, as in birds.
    Z,
    /// One in females.
    W,
    /// One in everybody.
    Mitochondrial,
}

/// Why a call was not used as written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PloidyError {
    /// One of two copies is missing, so the call is.
    Half,
    /// It has over two copies, and counts as missing.
    Polyploid,
    /// It is heterozygous where there is one copy, and counts as missing.
    Heterozygous,
    /// It is haploid where there are two copies, and stays out of tests.
    Haploid,
}

impl Inheritance {
    /// Whether one sex has two copies and the other one, as on X and Z.
    #[inline]
    pub fn needs_sexes(self) -> bool {
        matches!(self, Self::X | Self::Z)
    }

    /// What a call means here for a person of this sex: missing, haploid or diploid.
    #[inline]
    pub fn read(self, call: Call, sex: Sex) -> (Call, Option<PloidyError>) {
        let (single, absent) = match self {
            Self::Autosomal => (false, false),
            Self::X => (sex == Sex::Male, false),
            Self::Z => (sex == Sex::Female, false),
            Self::Y => (true, sex == Sex::Female),
            Self::W => (true, sex == Sex::Male),
            Self::Mitochondrial => (true, false),
        };
        match call {
            _ if absent => (Call::Missing, None),
            Call::Missing => (call, None),
            Call::Polyploid => (Call::Missing, Some(PloidyError::Polyploid)),
            Call::Diploid(a, b) if single && a != b => (Call::Missing, Some(PloidyError::Heterozygous)),
            Call::Haploid(a) | Call::Half(a) | Call::Diploid(a, _) if single => (Call::Haploid(a), None),
            Call::Half(_) => (Call::Missing, Some(PloidyError::Half)),
            Call::Haploid(_) => (call, Some(PloidyError::Haploid)),
            Call::Diploid(..) => (call, None),
        }
    }
}

/// Samples that are counted together, as the low bits of their pairs in each word that has any.
#[derive(Clone, Debug, Default)]
struct Mask(Vec<(usize, u64)>);

impl Mask {
    fn push(&mut self, sample: usize) {
        let bit = 1 << (sample % 32 * 2);
        match self.0.last_mut() {
            Some((word, bits)) if *word == sample / 32 => *bits |= bit,
            _ => self.0.push((sample / 32, bit)),
        }
    }
}

#[derive(Clone, Debug, Default)]
struct Group {
    size: u64,
    all: Mask,
    by_sex: [Mask; 3],
}

impl Group {
    fn knows_sexes(&self) -> bool {
        !(self.by_sex[Sex::Male as usize].0.is_empty() && self.by_sex[Sex::Female as usize].0.is_empty())
    }
}

/// Samples sorted into groups.
#[derive(Clone, Debug)]
pub struct Groups {
    members: Vec<Option<(u32, Sex)>>,
    groups: Vec<Group>,
    isa: Isa,
}

/// The calls of one group at one site.
#[derive(Clone, Debug, Default)]
pub struct CallCounts {
    /// The calls that were used.
    pub counts: Counts,
    /// The members whose calls were not.
    pub missing: u64,
    /// How often each [`PloidyError`] arose.
    pub ploidy_errors: [u64; 4],
}

impl CallCounts {
    #[inline(always)]
    fn add(&mut self, (call, error): (Call, Option<PloidyError>), people: u64, keeps_haploid: bool) {
        if let Some(error) = error {
            self.ploidy_errors[error as usize] += people;
        }
        match call {
            Call::Diploid(a, b) => self.counts.add(a.into(), b.into(), people),
            Call::Haploid(a) if error.is_none() || keeps_haploid => self.counts.add_haploid(a.into(), people),
            _ => return,
        }
        self.missing -= people;
    }
}

/// The numbers of 0/0, 0/1 and 1/1 among words of calls, each with the samples that count.
#[inline(always)]
fn count(words: impl Iterator<Item = (u64, u64)>) -> [u64; 3] {
    count_bits(words.map(|(word, mask)| (word >> 1 & mask, !word & mask)))
}

/// The same for all samples. Two words share a popcount: one takes the even bits, one the odd.
#[inline(always)]
fn count_all(words: &[[u8; 8]]) -> [u64; 3] {
    let (front, back) = words.split_at(words.len() / 2);
    let word = |bytes: &[u8; 8]| u64::from_le_bytes(*bytes);
    let pairs = front.iter().map(word).zip(back.iter().map(word));
    let most = count_bits(pairs.map(|(a, b)| (a >> 1 & LOW | b & !LOW, !(a & LOW | (b & LOW) << 1))));
    let rest = count(back[front.len()..].iter().map(|last| (word(last), LOW)));
    std::array::from_fn(|call| most[call] + rest[call])
}

/// Takes the high bits of calls, and their low bits inverted.
#[inline(always)]
fn count_bits(words: impl Iterator<Item = (u64, u64)>) -> [u64; 3] {
    let (mut with_ref, mut with_alt, mut het) = (0, 0, 0);
    for (has_ref, has_alt) in words {
        with_ref += u64::from(has_ref.count_ones());
        with_alt += u64::from(has_alt.count_ones());
        het += u64::from((has_ref & has_alt).count_ones());
    }
    [with_ref - het, het, with_alt - het]
}

impl Groups {
    /// Takes each sample's group, counted from 0, and sex; None leaves it out.
    pub fn new(members: Vec<Option<(u32, Sex)>>) -> Self {
        let count = members.iter().flatten().map(|member| member.0 as usize + 1).max().unwrap_or(1);
        let mut groups = vec![Group::default(); count];
        for (sample, member) in members.iter().enumerate() {
            if let Some((group, sex)) = *member {
                let group = &mut groups[group as usize];
                group.size += 1;
                group.all.push(sample);
                group.by_sex[sex as usize].push(sample);
            }
        }
        Self { members, groups, isa: Isa::current() }
    }

    /// Each sample's group and sex.
    pub fn members(&self) -> &[Option<(u32, Sex)>] {
        &self.members
    }

    /// Each sample's sex, which is unknown for those left out.
    pub(super) fn sexes(&self) -> Vec<Sex> {
        self.members.iter().map(|member| member.map_or(Sex::Unknown, |member| member.1)).collect()
    }

    /// Whether anybody in a group has a known sex.
    pub fn knows_sexes(&self, group: usize) -> bool {
        self.groups[group].knows_sexes()
    }

    /// Counts a site for each group. On X and Z, people of unknown sex count as missing, unless nobody in
    /// their group has a known one: then calls count as written.
    pub fn count(&self, site: &Site<'_>, inheritance: Inheritance, by_group: &mut Vec<CallCounts>) {
        const CALLS: [Call; 3] = [Call::Diploid(0, 0), Call::Diploid(0, 1), Call::Diploid(1, 1)];
        let words = site.calls.packed.as_chunks::<8>().0;
        let masked = |mask: &Mask| {
            let word = |&(i, bits): &(usize, u64)| (u64::from_le_bytes(words[i]), bits);
            dispatch!(self.isa, _simd => count(mask.0.iter().map(word)))
        };
        let by_sex = |group: &Group| inheritance.needs_sexes() && group.knows_sexes();
        by_group.resize_with(self.groups.len(), CallCounts::default);
        for (group, calls) in self.groups.iter().zip(&mut *by_group) {
            calls.counts.reset(site.alleles.max(2));
            (calls.missing, calls.ploidy_errors) = (group.size, [0; 4]);
            if inheritance == Inheritance::Autosomal {
                let people = if group.size == self.members.len() as u64 {
                    dispatch!(self.isa, _simd => count_all(words))
                } else {
                    masked(&group.all)
                };
                calls.counts.genotypes.iter_mut().zip(people).for_each(|(count, people)| *count = people);
                calls.missing -= people.iter().sum::<u64>();
                continue;
            }
            for sex in [Sex::Male, Sex::Female, Sex::Unknown].into_iter().take(3 - usize::from(by_sex(group)))
            {
                for (call, people) in CALLS.into_iter().zip(masked(&group.by_sex[sex as usize])) {
                    calls.add(inheritance.read(call, sex), people, true);
                }
            }
        }
        for &(sample, call) in &site.calls.others {
            if let Some((group, sex)) = self.members[sample as usize] {
                // A female's haploid call must not pass for a male's.
                let by_sex = by_sex(&self.groups[group as usize]);
                if !(by_sex && sex == Sex::Unknown) {
                    by_group[group as usize].add(inheritance.read(call, sex), 1, !by_sex);
                }
            }
        }
    }
}
