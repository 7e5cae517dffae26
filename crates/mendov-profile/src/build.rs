//! A profile from a multiple alignment.

use std::ops::Range;

use mendov_io::{Error, Result, excerpt};
use mendov_seq::{Alignment, Alphabet};

use crate::calibrate::calibrate;
use crate::counts::Counts;
use crate::prior::Prior;
use crate::{MultipleAlignment, Profile, Slot, weights};

/// Which columns become match states.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Columns {
    /// Those where at least this share of the weight has a residue.
    Filled(f64),
    /// Those that the alignment's file marks.
    Marked,
}

/// How many sequences the counts stand for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Effective {
    /// As many as give a match state a usual relative entropy, which suits searching.
    #[default]
    ByEntropy,
    /// All of them.
    All,
    /// This many.
    Fixed(f64),
}

/// The choices in building a profile. The defaults are those of HMMER's `hmmbuild`.
///
/// ```
/// use mendov_profile::Builder;
///
/// let alignment = mendov_seq::Alignment::parse(">a\nVGA--HAGEY\n>b\nV----NVDEV\n>c\nVEA--DVAGH\n>d\nIAGADNGAGV")?;
/// let profile = Builder::default().build("globin", &alignment)?;
/// assert_eq!(profile.len(), 8);
/// # Ok::<(), mendov_io::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Builder {
    /// Which columns become match states.
    pub columns: Columns,
    /// Whether similar sequences share their weight.
    pub weighted: bool,
    /// How much the counts weigh against the priors.
    pub effective: Effective,
    /// For the random sequences that calibrate E-values.
    pub seed: u64,
}

impl Default for Builder {
    fn default() -> Self {
        Self { columns: Columns::Filled(0.5), weighted: true, effective: Effective::ByEntropy, seed: 1 }
    }
}

/// A row's residues with their columns, and the columns that it speaks for.
struct Row {
    codes: Vec<u8>,
    columns: Vec<u32>,
    span: Range<usize>,
}

impl Row {
    fn new(alignment: &Alignment, index: usize) -> Self {
        let (mut codes, mut columns, mut count) = (alignment.codes(index), vec![0; alignment.width()], 0);
        // Gaps come too irregularly for a branch.
        for column in 0..alignment.width() {
            (codes[count], columns[count]) = (codes[column], column as u32);
            count += usize::from(codes[column] != Alignment::GAP);
        }
        Self::of_residues(codes[..count].to_vec(), columns[..count].to_vec(), alignment.width())
    }

    fn of_residues(codes: Vec<u8>, columns: Vec<u32>, width: usize) -> Self {
        let span = match columns[..] {
            _ if 2 * codes.len() > width => 0..width,
            [] => 0..0,
            [first, ..] => first as usize..columns[columns.len() - 1] as usize + 1,
        };
        Self { codes, columns, span }
    }
}

/// For each column, whether residues have `share` of the weight that speaks for it.
fn filled(rows: &[Row], weights: &[f64], width: usize, share: f64) -> Vec<bool> {
    let (mut residues, mut changes) = (vec![0.0; width], vec![0.0; width + 1]);
    for (row, weight) in rows.iter().zip(weights) {
        row.columns.iter().for_each(|&column| residues[column as usize] += weight);
        changes[row.span.start] += weight;
        changes[row.span.end] -= weight;
    }
    let speaking = mendov_prob::random::cumulative(changes);
    residues
        .iter()
        .zip(speaking)
        .map(|(&residues, all)| residues > 0.0 && residues >= share * all - 1e-9)
        .collect()
}

impl Builder {
    /// Builds and calibrates. The alignment's accession, description and thresholds carry over.
    pub fn build(&self, name: &str, alignment: &Alignment) -> Result<Profile> {
        let rows: Vec<Row> = (0..alignment.rows().len()).map(|index| Row::new(alignment, index)).collect();
        let marked = alignment.consensus.as_deref();
        let mut profile = self.of_rows(name, alignment.alphabet(), &rows, alignment.width(), marked)?;
        profile.accession =
            alignment.note("AC").and_then(|text| text.split_whitespace().next()).map(Into::into);
        profile.description = alignment.note("DE").filter(|text| !text.is_empty()).map(Into::into);
        profile.gathering = thresholds(alignment, "GA")?;
        for tag in ["TC", "NC"] {
            let text = |[sequence, domain]: [f64; 2]| (tag.into(), format!("{sequence:.2} {domain:.2}"));
            profile.notes.extend(thresholds(alignment, tag)?.map(text));
        }
        Ok(profile)
    }

    /// From the codes of sequences that were aligned to a profile, whose nodes stay.
    pub(crate) fn rebuild(
        &self,
        name: &str,
        alphabet: &Alphabet,
        sequences: Vec<Vec<u8>>,
        alignment: &MultipleAlignment,
    ) -> Result<Profile> {
        let row = |(index, codes)| {
            Row::of_residues(
                codes,
                alignment.columns(index).map(|column| column as u32).collect(),
                alignment.width(),
            )
        };
        let rows: Vec<Row> = sequences.into_iter().enumerate().map(row).collect();
        let builder = Self { columns: Columns::Marked, ..*self };
        builder.of_rows(name, alphabet, &rows, alignment.width(), Some(alignment.consensus()))
    }

    fn of_rows(
        &self,
        name: &str,
        alphabet: &Alphabet,
        rows: &[Row],
        width: usize,
        marked: Option<&[bool]>,
    ) -> Result<Profile> {
        let letters = alphabet.len();
        let chosen = |weights: &[f64], margin: f64| match self.columns {
            Columns::Filled(share) => Ok(filled(rows, weights, width, (share + margin).min(1.0))),
            Columns::Marked => marked.map(Vec::from).ok_or_else(|| {
                Error::new(
                    "no columns are marked; add a '#=GC RF' line, or write inserted columns in lower case",
                )
            }),
        };
        let mut weights = vec![1.0; rows.len()];
        if self.weighted {
            // Leaving out columns that are just half full keeps two sequences equal.
            let counted = chosen(&weights, 1e-7)?;
            weights = weights::position_based(rows.len(), (width, letters), |index, show| {
                let residues = rows[index]
                    .columns
                    .iter()
                    .zip(&rows[index].codes)
                    .map(|(&at, &code)| (at as usize, code.into()));
                residues
                    .filter(|&(at, code)| counted[at] && code < letters)
                    .for_each(|(at, code)| show(at, code));
            });
        }
        let (mut columns, mut slots) = (Vec::new(), Vec::new());
        for (column, is_match) in chosen(&weights, 0.0)?.into_iter().enumerate() {
            columns.extend(is_match.then_some(column + 1));
            slots.push(if is_match { Slot::matched(columns.len()) } else { Slot::insert(columns.len()) });
        }
        if columns.is_empty() {
            return Err(Error::new("no column has enough residues to be a match state; lower `min_filled`"));
        }
        check_nodes(columns.len())?;
        let mut counts = Counts::new(alphabet, columns.len());
        for (row, &weight) in rows.iter().zip(&weights) {
            let slots: Vec<Slot> = row.columns.iter().map(|&column| slots[column as usize]).collect();
            counts.add(&row.codes, &slots, [row.span.start > 0, row.span.end < width], weight);
        }
        let mut profile = self.finish(name, &counts, rows.len());
        profile.marks.iter_mut().zip(columns).for_each(|(marks, column)| marks.column = Some(column));
        Ok(profile)
    }

    /// The calibrated profile for the counts of some sequences.
    pub(crate) fn finish(&self, name: &str, counts: &Counts<'_>, sequences: usize) -> Profile {
        let nodes = counts.nodes() as f64;
        let (mut profile, effective) = match self.effective {
            Effective::All => (counts.estimate(counts.weight), counts.weight),
            Effective::Fixed(number) => (counts.estimate(number), number),
            // A short profile needs more bits a node if a whole match is to stand out.
            Effective::ByEntropy => counts.estimate_at_entropy(
                Prior::of(counts.alphabet)
                    .target_bits
                    .max((45.0 + (nodes * (nodes + 1.0) / 2.0).log2()) / nodes),
            ),
        };
        profile.name = name.replace(char::is_whitespace, "_");
        profile.notes =
            vec![("NSEQ".into(), sequences.to_string()), ("EFFN".into(), format!("{effective:.6}"))];
        calibrated(profile, self.seed)
    }
}

/// With what a search needs beside the probabilities.
pub(crate) fn calibrated(mut profile: Profile, seed: u64) -> Profile {
    if profile.alphabet.is_dna() {
        profile.notes.insert(0, ("MAXL".into(), profile.max_hit_length().to_string()));
    }
    profile.composition = Some(profile.mean_emissions());
    profile.calibration = Some(calibrate(&profile, seed));
    profile
}

pub(crate) fn check_nodes(nodes: usize) -> Result<()> {
    let most = Profile::MOST_NODES;
    let too_many = || {
        Error::new(format_args!(
            "the profile would have {nodes} nodes, and the limit is {most}; cut the sequences into parts"
        ))
    };
    (nodes <= most).then_some(()).ok_or_else(too_many)
}

/// The thresholds for a sequence and for a domain; one number stands for both.
pub(crate) fn parse_thresholds(text: &str) -> Option<[f64; 2]> {
    let words = text.split([' ', '\t', ';']).filter(|word| !word.is_empty());
    match words.map(|word| word.parse().ok().filter(|x: &f64| x.is_finite())).collect::<Vec<_>>()[..] {
        [Some(both)] => Some([both; 2]),
        [Some(sequence), Some(domain), ..] => Some([sequence, domain]),
        _ => None,
    }
}

fn thresholds(alignment: &Alignment, tag: &str) -> Result<Option<[f64; 2]>> {
    let parse = |text: &str| {
        let found = excerpt(text.as_bytes());
        parse_thresholds(text).ok_or_else(|| {
            Error::new(format_args!("'#=GF {tag} {found}' should give scores such as 24.5 24.5"))
        })
    };
    alignment.note(tag).map(parse).transpose()
}
