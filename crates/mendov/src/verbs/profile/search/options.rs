//! Which hits to report, and how to look for them.

use mendov_io::{Error, Result};
use mendov_profile::search::{Filters, Ranking, Search, Threshold, Windows};
use mendov_seq::{Strand, Strands};

use crate::options::{self, Options as _, choices};

/// The strands of DNA to search.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StrandChoice {
    /// The sequence and its reverse complement.
    Both,
    /// The sequence alone.
    Given,
    /// The reverse complement alone.
    Reverse,
}

choices!(StrandChoice { "both" => Both, "given|forward" => Given, "reverse" => Reverse });

/// Which hits to report.
#[derive(Clone, Debug, options::Options)]
pub struct Options {
    /// Report and include by each profile's gathering thresholds, as Pfam does
    #[option(alias = "cut_ga", conflicts = "cut_tc cut_nc iterations", heading = "Thresholds")]
    pub cut_ga: bool,
    /// Report and include by each profile's trusted cutoffs
    #[option(alias = "cut_tc", conflicts = "cut_nc iterations", heading = "Thresholds")]
    pub cut_tc: bool,
    /// Report and include by each profile's noise cutoffs
    #[option(alias = "cut_nc", conflicts = "iterations", heading = "Thresholds")]
    pub cut_nc: bool,
    /// Report hits up to this E-value
    #[option(default = 10.0, range = 0.., short = 'E', conflicts = "cut_ga cut_tc cut_nc", heading = "Thresholds")]
    pub max_e: f64,
    /// Report hits from this score, in place of an E-value
    #[option(short = 'T', value = "BITS", conflicts = "max_e cut_ga cut_tc cut_nc", heading = "Thresholds")]
    pub min_score: Option<f64>,
    /// Report their domains up to this conditional E-value
    #[option(default = 10.0, range = 0.., alias = "domE", conflicts = "cut_ga cut_tc cut_nc", heading = "Thresholds")]
    pub max_domain_e: f64,
    /// Report their domains from this score, in place of an E-value
    #[option(
        alias = "domT",
        value = "BITS",
        conflicts = "max_domain_e cut_ga cut_tc cut_nc",
        heading = "Thresholds"
    )]
    pub min_domain_score: Option<f64>,
    /// Include hits up to this E-value in `save_alignment` and in the next round; by default 0.01, and
    /// 0.001 with `iterations`
    #[option(range = 0.., alias = "incE", conflicts = "cut_ga cut_tc cut_nc", heading = "Thresholds")]
    pub include_e: Option<f64>,
    /// Include hits from this score, in place of an E-value
    #[option(
        alias = "incT",
        value = "BITS",
        conflicts = "include_e cut_ga cut_tc cut_nc",
        heading = "Thresholds"
    )]
    pub include_score: Option<f64>,
    /// Include their domains up to this conditional E-value; by default 0.01, and 0.001 with `iterations`
    #[option(range = 0.., alias = "incdomE", conflicts = "cut_ga cut_tc cut_nc", heading = "Thresholds")]
    pub include_domain_e: Option<f64>,
    /// Include their domains from this score, in place of an E-value
    #[option(
        alias = "incdomT",
        value = "BITS",
        conflicts = "include_domain_e cut_ga cut_tc cut_nc",
        heading = "Thresholds"
    )]
    pub include_domain_score: Option<f64>,
    /// Work out E-values for this many sequences, or megabases of a genome; by default those read
    #[option(range = 1e-6..=1e18, short = 'Z', value = "N", heading = "Thresholds")]
    pub comparisons: Option<f64>,
    /// Work out conditional E-values for this many hits; by default those reported
    #[option(range = 1e-6..=1e18, alias = "domZ", value = "N", heading = "Thresholds")]
    pub domain_comparisons: Option<f64>,
    /// Go sequence by sequence, with E-values that count the profiles, as hmmscan does
    #[option(conflicts = "iterations")]
    pub scan: bool,
    /// Keep only the best of domains that overlap
    #[option(conflicts = "iterations")]
    pub best: bool,
    /// The strands of DNA to search; by default both
    #[option(conflicts = "per_sequence", heading = "DNA")]
    pub strand: Option<StrandChoice>,
    /// The length in bases of the longest likely hit; by default the profile's MAXL line
    #[option(range = 4..=1e6, alias = "w_length", conflicts = "per_sequence", heading = "DNA")]
    pub hit_length: Option<usize>,
    /// Give nhmmer's E-values, which are 2 to 10 times the number of hits that chance gives
    #[option(conflicts = "per_sequence", heading = "DNA")]
    pub nhmmer_e_values: bool,
    /// Write the letters of hits with U in place of T
    #[option(heading = "DNA")]
    pub rna: bool,
    /// Score each DNA sequence as a whole and on its given strand, as hmmsearch does
    #[option(heading = "DNA")]
    pub per_sequence: bool,
    /// Turn the filters off: a little more sensitive, and far slower
    #[option(conflicts = "ungapped_p viterbi_p forward_p", heading = "Filters")]
    pub max: bool,
    /// The share of random sequences that pass the ungapped filter; by default 0.02
    #[option(range = 0..=1, alias = "F1", value = "P", heading = "Filters")]
    pub ungapped_p: Option<f64>,
    /// The share of random sequences that pass the Viterbi filter; by default 0.001, and 0.003 in a genome
    #[option(range = 0..=1, alias = "F2", value = "P", heading = "Filters")]
    pub viterbi_p: Option<f64>,
    /// The share of random sequences that pass the Forward filter; by default 1e-5, 1e-4 for a single
    /// protein, and 3e-4 in a genome
    #[option(range = 0..=1, alias = "F3", value = "P", heading = "Filters")]
    pub forward_p: Option<f64>,
    /// Turn off the filter that stops sequences which only resemble a profile in composition
    #[option(alias = "nobias", heading = "Filters")]
    pub no_bias_filter: bool,
    /// Do not correct scores for composition
    #[option(alias = "nonull2", heading = "Filters")]
    pub no_bias_correction: bool,
    /// Seeds the calibration of queries, and the splitting of regions that may hold several domains
    #[option(default = 1)]
    pub seed: u64,
}

impl Options {
    /// Sets up a search by these options.
    pub fn apply(&self, mut search: Search) -> Result<Search> {
        self.check()?;
        search.windows = self.windows(search.queries()[0].alphabet().is_dna())?;
        search.filters = self.filters(&search);
        search.ranking = self.ranking();
        (search.corrects_bias, search.seed) = (!self.no_bias_correction, self.seed);
        if self.rna {
            search.spell_as_rna();
        }
        Ok(search)
    }

    /// With the stricter thresholds for inclusion that suit a search in rounds, where none are given.
    pub fn for_rounds(&self) -> Self {
        let strict = |e_value: Option<f64>, bits: Option<f64>| e_value.or(bits.is_none().then_some(1e-3));
        Self {
            include_e: strict(self.include_e, self.include_score),
            include_domain_e: strict(self.include_domain_e, self.include_domain_score),
            ..self.clone()
        }
    }

    fn curated(&self) -> Option<Threshold> {
        let cutoffs = [
            (self.cut_ga, Threshold::Gathering),
            (self.cut_tc, Threshold::Trusted),
            (self.cut_nc, Threshold::Noise),
        ];
        cutoffs.into_iter().find_map(|(is_chosen, threshold)| is_chosen.then_some(threshold))
    }

    fn ranking(&self) -> Ranking {
        let (&Self { scan, best, comparisons, domain_comparisons, .. }, usual) = (self, Ranking::default());
        let given = |bits: Option<f64>, e_value: Option<f64>| {
            self.curated().or(bits.map(Threshold::Bits)).or(e_value.map(Threshold::EValue))
        };
        Ranking {
            sequence: given(self.min_score, Some(self.max_e)).unwrap_or(usual.sequence),
            domain: given(self.min_domain_score, Some(self.max_domain_e)).unwrap_or(usual.domain),
            included_sequence: given(self.include_score, self.include_e).unwrap_or(usual.included_sequence),
            included_domain: given(self.include_domain_score, self.include_domain_e)
                .unwrap_or(usual.included_domain),
            scan,
            best,
            comparisons,
            domain_comparisons,
        }
    }

    fn filters(&self, search: &Search) -> Filters {
        let usual = match search.windows {
            Some(_) if self.max => Filters::LEAST_FOR_WINDOWS,
            None if self.max => Filters::NONE,
            windows => Filters::usual(&search.queries()[0], windows.is_some()),
        };
        Filters {
            ungapped: self.ungapped_p.unwrap_or(usual.ungapped),
            viterbi: self.viterbi_p.unwrap_or(usual.viterbi),
            forward: self.forward_p.unwrap_or(usual.forward),
            composition: usual.composition && !self.no_bias_filter,
        }
    }

    fn windows(&self, is_dna: bool) -> Result<Option<Windows>> {
        let for_dna = [
            ("strand", self.strand.is_some()),
            ("hit_length", self.hit_length.is_some()),
            ("nhmmer_e_values", self.nhmmer_e_values),
            ("rna", self.rna),
        ];
        if !is_dna && let Some(name) = first_set(&for_dna) {
            return Err(Error::new(format_args!(
                "this search needs DNA or RNA, but the profiles are of protein; use 'mendov hmmsearch', or 'mendov profile search' without `{name}`"
            )));
        }
        if !is_dna || self.per_sequence {
            return Ok(None);
        }
        let of_sequences = [
            ("scan", self.scan),
            ("max_domain_e", self.max_domain_e != Self::default().max_domain_e),
            ("min_domain_score", self.min_domain_score.is_some()),
            ("domain_comparisons", self.domain_comparisons.is_some()),
        ];
        if let Some(name) = first_set(&of_sequences) {
            return Err(needs_per_sequence(name));
        }
        let strands = match self.strand.unwrap_or(StrandChoice::Both) {
            StrandChoice::Both => Strands::Both.each(),
            StrandChoice::Given => Strands::Given.each(),
            StrandChoice::Reverse => &[Strand::Reverse],
        };
        Ok(Some(Windows { strands, length: self.hit_length, nhmmer_e_values: self.nhmmer_e_values }))
    }
}

fn first_set<'a>(options: &[(&'a str, bool)]) -> Option<&'a str> {
    options.iter().find(|(_, is_set)| *is_set).map(|(name, _)| *name)
}

/// The error for an option that has no meaning in a search in windows.
pub(crate) fn needs_per_sequence(option: &str) -> Error {
    Error::usage(format_args!(
        "in DNA each hit stands alone, so `{option}` does not apply; leave it out, or give `per_sequence` to score whole sequences on one strand"
    ))
}
