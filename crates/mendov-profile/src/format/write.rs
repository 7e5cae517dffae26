//! Writing version 3/f.

use std::fmt::{self, Display, Formatter};

use super::{CONSENSUS, MARK_TAGS, MASK, REFERENCE, STRUCTURE, TAILS};
use crate::Profile;

/// A label of seven characters, then each number in nine.
fn row(f: &mut Formatter<'_>, label: impl Display, probabilities: &[f64]) -> fmt::Result {
    write!(f, "{label:>7} ")?;
    for &p in probabilities {
        let mut field = *b"        *";
        if p > 0.0 {
            let mut scaled = (-p.ln().max(-99.0) * 1e5).round() as u32;
            field[3] = b'.';
            for place in [8, 7, 6, 5, 4, 2, 1] {
                field[place] = if place == 1 && scaled == 0 { b' ' } else { b'0' + (scaled % 10) as u8 };
                scaled /= 10;
            }
        }
        f.write_str(str::from_utf8(&field).expect("digits"))?;
    }
    Ok(())
}

/// The text of a HMMER3 file.
impl Display for Profile {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "HMMER3/f [mendov {}]", env!("CARGO_PKG_VERSION"))?;
        let mut line =
            |tag: &str, text: &str| writeln!(f, "{tag:<5} {}", text.replace(char::is_control, " "));
        line("NAME", &self.name.replace(char::is_whitespace, "_"))?;
        for (tag, text) in [("ACC", &self.accession), ("DESC", &self.description)] {
            text.iter().try_for_each(|text| line(tag, text))?;
        }
        line("LENG", &self.len().to_string())?;
        line("ALPH", if self.alphabet.is_dna() { "DNA" } else { "amino" })?;
        let answer = |yes| if yes { "yes" } else { "no" };
        for kind in [REFERENCE, MASK, CONSENSUS, STRUCTURE] {
            line(MARK_TAGS[kind], answer(kind == CONSENSUS || self.marks[0].letters[kind].is_some()))?;
        }
        line("MAP", answer(self.marks[0].column.is_some()))?;
        self.notes.iter().try_for_each(|(tag, text)| line(tag, text))?;
        if let Some([sequence, domain]) = self.gathering {
            line("GA", &format!("{sequence:.2} {domain:.2}"))?;
        }
        let tails = self.calibration.iter().flat_map(|all| [all.ungapped, all.viterbi, all.forward]);
        for (name, tail) in TAILS.iter().zip(tails) {
            line("STATS", &format!("LOCAL {name:<8} {:8.4} {:8.5}", tail.location, tail.lambda))?;
        }
        let letters: String = self.alphabet.symbols().iter().map(|symbol| format!("{symbol:^9}")).collect();
        writeln!(f, "HMM      {letters}")?;
        writeln!(f, "            m->m     m->i     m->d     i->m     i->i     d->m     d->d")?;
        if let Some(composition) = &self.composition {
            row(f, "COMPO", composition)?;
            writeln!(f)?;
        }
        let consensus = self.consensus().into_bytes();
        for (node, inserts) in self.inserts.chunks(self.alphabet.len()).enumerate() {
            if node > 0 {
                let marks = self.marks[node - 1];
                let [_, reference, mask, structure] =
                    marks.letters.map(|mark| char::from(mark.unwrap_or(b'-')));
                let letter = char::from(marks.letters[CONSENSUS].unwrap_or(consensus[node - 1]));
                let column = marks.column.map_or("-".into(), |column| column.to_string());
                row(f, node, self.emissions(node))?;
                writeln!(f, " {column:>6} {letter} {reference} {mask} {structure}")?;
            }
            for numbers in [inserts, &self.transitions[node].to_array()] {
                row(f, "", numbers)?;
                writeln!(f)?;
            }
        }
        writeln!(f, "//")
    }
}
