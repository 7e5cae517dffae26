//! Restriction enzymes and the notation of their sites.

use std::str::FromStr;

use mendov_seq::Alphabet;

use crate::{Error, Result};

const BUILT_IN: &str = "\
    AatII=GACGT^C Acc65I=G^GTACC AccI=GT^MKAC AflII=C^TTAAG AgeI=A^CCGGT AluI=AG^CT ApaI=GGGCC^C \
    ApaLI=G^TGCAC ApeKI=G^CWGC ApoI=R^AATTY AscI=GG^CGCGCC AseI=AT^TAAT AvaI=C^YCGRG AvaII=G^GWCC \
    AvrII=C^CTAGG BamHI=G^GATCC BbsI=GAAGAC(2/6) BclI=T^GATCA BfaI=C^TAG BglI=GCCNNNN^NGGC BglII=A^GATCT \
    BsaI=GGTCTC(1/5) BsiWI=C^GTACG BsmBI=CGTCTC(1/5) BspEI=T^CCGGA BspHI=T^CATGA BsrGI=T^GTACA \
    BssHII=G^CGCGC BstBI=TT^CGAA BstEII=G^GTNACC BstXI=CCANNNNN^NTGG ClaI=AT^CGAT Csp6I=G^TAC DdeI=C^TNAG \
    DpnI=GA^TC DpnII=^GATC DraI=TTT^AAA EagI=C^GGCCG EcoRI=G^AATTC EcoRV=GAT^ATC Esp3I=CGTCTC(1/5) \
    FokI=GGATG(9/13) FseI=GGCCGG^CC HaeIII=GG^CC HhaI=GCG^C HincII=GTY^RAC HindIII=A^AGCTT HinfI=G^ANTC \
    HpaI=GTT^AAC HpaII=C^CGG KpnI=GGTAC^C MboI=^GATC MfeI=C^AATTG MluCI=^AATT MluI=A^CGCGT \
    MmeI=TCCRAC(20/18) MseI=T^TAA MspI=C^CGG NarI=GG^CGCC NcoI=C^CATGG NdeI=CA^TATG NheI=G^CTAGC \
    NlaIII=CATG^ NotI=GC^GGCCGC NruI=TCG^CGA NsiI=ATGCA^T PacI=TTAAT^TAA PmeI=GTTT^AAAC PstI=CTGCA^G \
    PvuI=CGAT^CG PvuII=CAG^CTG RsaI=GT^AC SacI=GAGCT^C SacII=CCGC^GG SalI=G^TCGAC SapI=GCTCTTC(1/4) \
    Sau3AI=^GATC SbfI=CCTGCA^GG ScaI=AGT^ACT SfiI=GGCCNNNN^NGGCC SmaI=CCC^GGG SnaBI=TAC^GTA SpeI=A^CTAGT \
    SphI=GCATG^C SspI=AAT^ATT StuI=AGG^CCT SwaI=ATTT^AAAT TaqI=T^CGA XbaI=T^CTAGA XhoI=C^TCGAG \
    XmaI=C^CCGGG";

/// An enzyme, parsed from a built-in name in any letter case, a site, or `NAME=SITE`.
///
/// A site is IUPAC letters with `^` at the cut in its own strand. `_` marks the cut in the other, and
/// a palindrome may leave it out. `GGTCTC(1/5)` cuts the strands 1 and 5 bases past the site.
///
/// ```
/// let enzyme: mendov_digest::Enzyme = "ecori".parse()?;
/// assert_eq!((enzyme.name(), enzyme.site()), ("EcoRI", "G^AATTC"));
/// # Ok::<(), mendov_digest::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Enzyme {
    name: String,
    site: String,
    /// For each letter, the bases it allows: bit 0 for A up to bit 3 for T.
    pub(crate) letters: Vec<u8>,
    /// Where the site's own strand and the other are cut, from the site's start.
    pub(crate) cuts: [i64; 2],
}

/// The bases that a code of the DNA alphabet stands for, as bits.
pub(crate) fn bases(dna: &Alphabet, code: u32) -> u8 {
    dna.members(code).iter().map(|base| 1 << base).sum()
}

impl Enzyme {
    /// The most letters in a site.
    pub const MOST_LETTERS: usize = 100;

    /// Every built-in enzyme, in order of name.
    pub fn built_in() -> impl Iterator<Item = Self> {
        entries().map(|(name, site)| Self::new(name, site).expect("built-in sites are valid"))
    }

    /// An enzyme of this name and site.
    pub fn new(name: &str, site: &str) -> Result<Self> {
        let bad = |why: &str| Error(format!("the site '{}' {why}", site.escape_debug()));
        if name.is_empty() || name.contains(|c: char| c.is_control() || c == ',') {
            return Err(Error("an enzyme needs a name without commas or tabs, as in Mine=G^AATTC".into()));
        }
        let (marked, beyond) = site.split_once('(').map_or((site, None), |(site, rest)| (site, Some(rest)));
        let (dna, mut letters, mut marks) = (Alphabet::dna(), Vec::new(), [None, None]);
        for letter in marked.chars() {
            if let Some(strand) = "^_".find(letter) {
                if marks[strand].replace(letters.len() as i64).is_some() {
                    return Err(bad("marks two cuts in one strand; give it twice, with one each"));
                }
            } else {
                let code = dna
                    .code(letter.to_string())
                    .ok_or_else(|| bad("holds a letter that is no IUPAC code"))?;
                letters.push(bases(&dna, code));
            }
        }
        if !(1..=Self::MOST_LETTERS).contains(&letters.len()) {
            return Err(bad(&format!("must have from 1 to {} letters", Self::MOST_LETTERS)));
        }
        let length = letters.len() as i64;
        let past = |text: &str| Some(length + i64::from(text.trim().parse::<i16>().ok()?));
        let is_palindrome =
            letters.iter().rev().map(|bases| bases.reverse_bits() >> 4).eq(letters.iter().copied());
        let cuts = match (marks, beyond) {
            ([Some(_), None], None) if !is_palindrome => {
                return Err(bad(
                    "is no palindrome, so show the cut in both strands, as CC^TCA_GC or GGTCTC(1/5) do",
                ));
            }
            ([Some(own), other], None) => Some([own, other.unwrap_or(length - own)]),
            ([None, None], Some(text)) => text
                .strip_suffix(')')
                .and_then(|text| text.split_once('/'))
                .and_then(|(own, other)| Some([past(own)?, past(other)?])),
            _ => None,
        };
        let cuts = cuts.ok_or_else(|| bad("must show its cut, as G^AATTC or GGTCTC(1/5) do"))?;
        Ok(Self { name: name.into(), site: site.to_uppercase(), letters, cuts })
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its site, with the cut.
    pub fn site(&self) -> &str {
        &self.site
    }
}

fn entries() -> impl Iterator<Item = (&'static str, &'static str)> {
    BUILT_IN.split(' ').filter_map(|entry| entry.split_once('='))
}

/// A catalogue's name in lower case, less what suppliers add for a variant or a product line with the
/// same site: `BsaI-HF®v2`, `TaqαI`, `FastDigest EcoRI`, `Anza 11 EcoRI`.
fn without_brand(text: &str) -> String {
    let is_ornament = |c: char| c.is_whitespace() || "-‐‑–_®™α".contains(c);
    let plain = text.to_lowercase().replace(is_ornament, "");
    let mut name = plain.as_str();
    if let Some(rest) =
        ["fastdigest", "fd", "anza", "quickcut"].iter().find_map(|line| name.strip_prefix(line))
    {
        name = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    }
    let without_suffix = |name: &str| {
        let unnumbered = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let unversioned = unnumbered.strip_suffix('v').filter(|_| unnumbered != name);
        let unbranded =
            ["hf", "hc", "fd", "fastdigest", "remix"].iter().find_map(|suffix| name.strip_suffix(suffix));
        unversioned.or(unbranded).map(str::len)
    };
    while let Some(length) = without_suffix(name) {
        name = &name[..length];
    }
    name.into()
}

impl FromStr for Enzyme {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        if let Some((name, site)) = text.split_once('=') {
            return Self::new(name.trim(), site.trim());
        }
        let wanted = &without_brand(text);
        if let Some((name, site)) = entries().find(|entry| entry.0.eq_ignore_ascii_case(wanted)) {
            return Self::new(name, site);
        }
        if text.contains(['^', '('])
            || (!wanted.is_empty() && wanted.chars().all(|c| "acgtnrywskm".contains(c)))
        {
            return Self::new(text, text);
        }
        let distance = |name: &&str| strsim::levenshtein(&name.to_lowercase(), wanted);
        let nearest = entries().map(|entry| entry.0).min_by_key(distance).unwrap_or_default();
        Err(Error(format!(
            "no enzyme '{}' is built in; the nearest is {nearest}. `mendov digest enzymes` lists all, and \
             Name=G^AATTC gives your own",
            text.escape_debug()
        )))
    }
}
