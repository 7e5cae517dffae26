//! One pass over the files, which holds the calls of one chromosome at a time.

use std::collections::HashSet;
use std::ops::Range;

use mendov_io::{Error, Result, excerpt};

use super::decode::Decoder;
use super::held::{self, HeldSites, Rows};
use super::linkage;
use super::map::{Curve, GeneticMap};
use super::sites::{self, Frequencies};
use super::workers::Workers;
use super::{Chromosome, Found, Options, Person, SiteCounts};
use crate::calls::{CallCounts, Calls, Chromosomes, Groups, Inheritance, Numbering, Reader, Sex, Site};

const SORT: &str = "sort the file, as with bcftools sort or plink --make-bed";
const SORT_FILES: &str = "give the files in order and without overlap, each of them sorted";

/// What to look for runs in.
pub struct Search<'a> {
    /// The people. Each is judged by the frequencies in their own group.
    pub groups: &'a Groups,
    /// How the chromosomes are inherited.
    pub chromosomes: &'a Chromosomes,
    /// The sites to use.
    pub is_wanted: &'a (dyn Fn(&Site<'_>) -> bool + Sync),
    /// Whether the frequencies are instead those in each site's [`Site::info`].
    pub uses_info: bool,
    /// It may be empty.
    pub map: &'a GeneticMap,
    /// The model.
    pub options: Options,
}

/// Sites of one chromosome that are in order.
struct Piece {
    chrom: Vec<u8>,
    /// The [`Site::number`] of the first.
    number: u64,
    first: u64,
    last: u64,
    /// X or Z, if any of them is.
    sex_linked: Option<Inheritance>,
    rows: Rows,
}

/// What a thread makes of neighbouring sites, and its room to do so.
#[derive(Default)]
struct Batch {
    pieces: Vec<Piece>,
    sites: SiteCounts,
    counts: Vec<CallCounts>,
    frequencies: Vec<f64>,
    gathered: Calls,
}

/// The chromosome that is being read.
struct Held {
    chrom: Vec<u8>,
    last: u64,
    sex_linked: Option<Inheritance>,
    sites: HeldSites,
}

/// The samples that are searched, in the order of their groups.
struct People {
    samples: Vec<u32>,
    /// The places of each group among them.
    groups: Vec<Range<usize>>,
    /// Whether they are those of the file, in its order.
    are_as_read: bool,
}

impl People {
    fn new(groups: &Groups) -> Self {
        let group = |&sample: &u32| groups.members()[sample as usize].map(|(group, _)| group);
        let all = 0..groups.members().len() as u32;
        let mut samples: Vec<u32> = all.clone().filter(|sample| group(sample).is_some()).collect();
        samples.sort_by_key(group);
        let start = |wanted: u32| samples.partition_point(|sample| group(sample) < Some(wanted));
        let last = samples.last().and_then(group).unwrap_or(0);
        let groups = (0..=last).map(|group| start(group)..start(group + 1)).collect();
        Self { groups, are_as_read: samples.iter().copied().eq(all), samples }
    }
}

impl Search<'_> {
    /// Finds everybody's runs. The sites of a chromosome must come together, and in order.
    pub fn run(&self, reader: Reader) -> Result<Found> {
        let people = People::new(self.groups);
        let files = reader.into_files();
        let mut progress = Progress {
            search: self,
            people: &people,
            workers: Workers::new()?,
            advice: if files.len() == 1 { SORT } else { SORT_FILES },
            held: None,
            finished: HashSet::new(),
            knows_x: self.chromosomes.knows_x(),
            filled: Vec::new(),
            found: Found { people: vec![Person::default(); self.groups.members().len()], ..Found::default() },
        };
        for file in files {
            let numbering = file.numbering();
            let visit = |batch: &mut Batch, site: &Site<'_>, inheritance| {
                self.visit(&people, batch, site, inheritance)
            };
            let consume = |batch| progress.take(batch, &numbering);
            let reassigned = file.scan_inherited(self.groups, self.chromosomes, visit, consume)?;
            progress.found.reassigned.extend(reassigned);
        }
        progress.finish_chromosome()?;
        progress.found.like_x = progress.like_x();
        Ok(progress.found)
    }

    fn visit(
        &self,
        people: &People,
        batch: &mut Batch,
        site: &Site<'_>,
        inheritance: Inheritance,
    ) -> Result<()> {
        if !(self.is_wanted)(site) {
            return Ok(());
        }
        let Batch { pieces, sites, counts, frequencies, gathered } = batch;
        sites.read += 1;
        // PLINK gathers the sites without a place on chromosome 0.
        if site.position == 0 || matches!(site.chrom, b"." | b"0" | b"chr0") {
            sites.unplaced += 1;
            return Ok(());
        } else if inheritance != Inheritance::Autosomal && !inheritance.needs_sexes() {
            return Ok(());
        }
        let piece = piece_for(pieces, site);
        piece.sex_linked = piece.sex_linked.or(inheritance.needs_sexes().then_some(inheritance));
        if !self.uses_info {
            self.groups.count(site, inheritance, counts);
        } else if !sites::stated_frequencies(site.info, site.alleles - 1, frequencies)? {
            sites.without_frequency += 1;
            return Ok(());
        }
        let rows = &mut piece.rows;
        let first = rows.frequencies.len();
        rows.frequencies.extend((0..people.groups.len()).map(|group| {
            if !self.uses_info {
                sites::counted_frequencies(&counts[group].counts, frequencies);
            }
            Frequencies::new(frequencies, self.options.min_maf)
        }));
        if rows.frequencies[first..].iter().all(|own| *own == Frequencies::UNUSED) {
            rows.frequencies.truncate(first);
            return Ok(());
        }
        let calls = if people.are_as_read {
            site.calls
        } else {
            gathered.gather(site.calls, &people.samples);
            &*gathered
        };
        calls.append_zygosity(held::row_bytes(people.samples.len()), &mut rows.calls);
        rows.positions.push(site.position - 1);
        sites.used += 1;
        Ok(())
    }
}

/// The piece that a site goes on with, or a new one. Whether that is in order is seen when they are joined.
fn piece_for<'a>(pieces: &'a mut Vec<Piece>, site: &Site<'_>) -> &'a mut Piece {
    let Site { chrom, position, number, .. } = *site;
    if !pieces.last().is_some_and(|piece| piece.chrom == chrom && piece.last <= position) {
        pieces.push(Piece {
            chrom: chrom.into(),
            number,
            first: position,
            last: position,
            sex_linked: None,
            rows: Rows::default(),
        });
    }
    let piece = pieces.last_mut().expect("there is one by now");
    piece.last = position;
    piece
}

/// A search under way.
struct Progress<'a> {
    search: &'a Search<'a>,
    people: &'a People,
    workers: Workers,
    /// What to do about sites that are out of order.
    advice: &'static str,
    held: Option<Held>,
    finished: HashSet<Vec<u8>>,
    /// Whether the header, the options or the sites so far tell which chromosome is X or Z.
    knows_x: bool,
    /// For each chromosome that was searched, the people whose runs fill it.
    filled: Vec<usize>,
    found: Found,
}

impl<'a> Progress<'a> {
    fn take(&mut self, batch: Batch, numbering: &Numbering) -> Result<()> {
        self.found.sites.add(batch.sites);
        for piece in batch.pieces {
            self.check_order(&piece).map_err(|error| numbering.locate(piece.number, error))?;
            if self.held.as_ref().is_some_and(|held| held.chrom != piece.chrom) {
                self.finish_chromosome()?;
            }
            let held = self.held.get_or_insert_with(|| {
                let sites = HeldSites::new(self.people.samples.len(), self.people.groups.len());
                Held { chrom: piece.chrom, last: 0, sex_linked: None, sites }
            });
            (held.last, held.sex_linked) = (piece.last, held.sex_linked.or(piece.sex_linked));
            held.sites.append(&piece.rows);
        }
        Ok(())
    }

    fn check_order(&self, piece: &Piece) -> Result<()> {
        let Some(held) = &self.held else { return Ok(()) };
        let chrom = || excerpt(&piece.chrom);
        let problem = if held.chrom == piece.chrom && piece.first < held.last {
            format!("{0}:{1} comes after {0}:{2}", chrom(), piece.first, held.last)
        } else if self.finished.contains(&piece.chrom) {
            format!("chromosome {} comes again after {}", chrom(), excerpt(&held.chrom))
        } else {
            return Ok(());
        };
        Err(Error::new(format_args!("the sites are not sorted: {problem}; {}", self.advice)))
    }

    fn has_sex(&self, wanted: Sex) -> bool {
        self.search.groups.members().iter().flatten().any(|&(_, sex)| sex == wanted)
    }

    fn finish_chromosome(&mut self) -> Result<()> {
        let Some(Held { chrom, sex_linked, sites: mut held, .. }) = self.held.take() else { return Ok(()) };
        let name = String::from_utf8_lossy(&chrom).into_owned();
        self.finished.insert(chrom);
        self.knows_x |= sex_linked.is_some();
        let diploid_sex = sex_linked.map(|kind| if kind == Inheritance::X { Sex::Female } else { Sex::Male });
        if diploid_sex.is_some() && self.has_sex(Sex::Unknown) {
            self.found.lacking_sexes.push(name.clone());
        }
        let has_people = diploid_sex.is_none_or(|sex| self.has_sex(sex));
        let Some(bases) = held.bases().filter(|_| has_people) else { return Ok(()) };
        let curve = self.curve(&name, diploid_sex.is_some(), &bases)?;
        let (mut covered, mut filled, everybody) = (Vec::new(), 0, self.people);
        for (group, places) in everybody.groups.iter().enumerate() {
            let members = &everybody.samples[places.clone()];
            let mut sites = held.take(group, places.clone(), self.search.options.error_rate);
            if members.is_empty() || sites.markers.is_empty() {
                continue;
            }
            linkage::discount(&mut sites, &self.workers);
            let decoder = Decoder::new(&sites, curve, &self.search.options)?;
            covered.extend(decoder.covered());
            let chromosome = self.found.chromosomes.len();
            let panels = self.workers.map(sites.panels.len(), |panel| decoder.decode(panel, chromosome));
            let people = panels.into_iter().collect::<Result<Vec<_>>>()?;
            for (&sample, found) in members.iter().zip(people.into_iter().flatten()) {
                filled += usize::from(found.is_homozygous_throughout());
                self.credit(sample as usize, found, diploid_sex);
            }
        }
        let is_autosome = diploid_sex.is_none();
        self.found.chromosomes.push(Chromosome { name, is_autosome, covered });
        self.filled.push(filled);
        Ok(())
    }

    /// See [`Found::like_x`]. With both sexes, the scan has judged each chromosome by its calls.
    fn like_x(&self) -> Vec<String> {
        // More are a sign of inbred lines.
        const MOST_X: usize = 2;
        if self.knows_x || (self.has_sex(Sex::Male) && self.has_sex(Sex::Female)) {
            return Vec::new();
        }
        let people = self.people.samples.len();
        let filled_in_many =
            self.found.chromosomes.iter().zip(&self.filled).filter(|&(_, filled)| 5 * filled >= people);
        let names: Vec<_> = filled_in_many.map(|(chromosome, _)| chromosome.name.clone()).collect();
        let is_all_filled = self.filled.iter().all(|filled| 10 * filled >= 9 * people);
        if names.len() > MOST_X || is_all_filled { Vec::new() } else { names }
    }

    /// The map of a chromosome, or an even one if it has none that reaches its sites.
    fn curve(&mut self, name: &str, is_sex_linked: bool, bases: &Range<u64>) -> Result<&'a Curve> {
        static EVEN: Curve = Curve::EVEN;
        let map = self.search.map;
        let reaches_sites = |curve: &&Curve| curve.overlaps(bases);
        let curve = map.curve(name, is_sex_linked, self.found.chromosomes.is_empty())?.filter(reaches_sites);
        if curve.is_none() && !map.is_empty() {
            self.found.unmapped.push(name.into());
        }
        Ok(curve.unwrap_or(&EVEN))
    }

    /// Adds what a sample has on a chromosome. On X and Z, only the `diploid_sex` has runs.
    fn credit(&mut self, sample: usize, found: Person, diploid_sex: Option<Sex>) {
        let sex = self.search.groups.members()[sample].map(|(_, sex)| sex);
        let person = &mut self.found.people[sample];
        if diploid_sex.is_none() {
            person.covered += found.covered;
        }
        if diploid_sex.is_none() || diploid_sex == sex {
            person.runs.extend(found.runs);
        }
    }
}
