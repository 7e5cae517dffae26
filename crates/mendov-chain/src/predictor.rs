//! A chain of any order as a model of sequences.

use mendov_io::Result;
use mendov_prob::random::{Stream, cumulative, draw};
use mendov_seq::{Alphabet, Symbols};

use crate::{Chain, Sparse};

/// The probability of each letter after each context of `order` letters.
#[derive(Clone, Debug, PartialEq)]
pub struct Predictor {
    pub(crate) alphabet: Alphabet,
    pub(crate) order: usize,
    /// A row for each context, in alphabetical order.
    pub(crate) matrix: Sparse,
}

impl Predictor {
    /// The letters.
    pub fn alphabet(&self) -> &Alphabet {
        &self.alphabet
    }

    /// The length of a context.
    pub fn order(&self) -> usize {
        self.order
    }

    /// A row for each context in alphabetical order, and a column for each letter.
    pub fn matrix(&self) -> &Sparse {
        &self.matrix
    }

    /// A context's letters, oldest first; `*` at order 0.
    pub fn context_name(&self, context: usize) -> String {
        if self.order == 0 { "*".into() } else { self.alphabet.word_name(context, self.order) }
    }

    /// The first-order chain whose states are the contexts; at order 0, the letters.
    pub fn chain(&self) -> Result<Chain> {
        let (letters, order) = (self.alphabet.len(), self.order.max(1));
        let size = letters.pow(order as u32);
        let mut matrix = Sparse::new(size);
        (0..size).for_each(|context| {
            matrix.push_row(
                self.matrix
                    .row(context % self.matrix.height())
                    .map(|(letter, p)| (context * letters % size + letter, p)),
            )
        });
        Chain::new(matrix, (0..size).map(|context| self.alphabet.word_name(context, order)).collect())
    }

    /// A function that gives a sequence's log-likelihood. It counts the letters that have `context`
    /// unambiguous letters before them, or the order if that is more.
    pub fn scorer(&self, context: usize) -> impl Fn(Symbols<'_>) -> f64 + Sync {
        let (letters, order, contexts) = (self.alphabet.len(), self.order, self.matrix.height());
        let mut logs =
            vec![f64::NEG_INFINITY; if contexts * letters <= 1 << 24 { contexts * letters } else { 0 }];
        self.matrix
            .entries()
            .take(logs.len())
            .for_each(|(context, letter, p)| logs[context * letters + letter] = p.ln());
        move |sequence| {
            let (mut word, mut length, mut total, mut part) = (0, 0, 0.0, 0.0);
            for (position, letter) in sequence.iter().map(|code| code as usize).enumerate() {
                if letter >= letters {
                    (word, length) = (0, 0);
                    continue;
                }
                if length >= context.max(order) {
                    part += logs
                        .get(word * letters + letter)
                        .copied()
                        .unwrap_or_else(|| self.matrix.get(word, letter).ln());
                }
                word = word * letters + letter
                    - if length >= order { sequence.at(position - order) as usize * contexts } else { 0 };
                length += 1;
                // Partial sums keep the rounding of a chromosome small.
                if position % 4096 == 0 {
                    total += std::mem::take(&mut part);
                }
            }
            total + part
        }
    }

    /// A function that gives an endless sequence, from a state of [`Predictor::chain`] on.
    #[expect(clippy::needless_lifetimes, reason = "an elided one would bind to the function's arguments")]
    pub fn sampler<'a>(&'a self) -> impl Fn(usize, Stream) -> Box<dyn Iterator<Item = u32> + 'a> {
        let (letters, contexts, first) = (self.alphabet.len(), self.matrix.height(), self.order.max(1));
        let sums: std::sync::Arc<[Vec<f64>]> =
            (0..contexts).map(|context| cumulative(self.matrix.row(context).map(|entry| entry.1))).collect();
        move |start, mut rng| {
            let (sums, mut context) = (sums.clone(), start % contexts);
            let given = (0..first).rev().map(move |back| (start / letters.pow(back as u32) % letters) as u32);
            Box::new(given.chain(std::iter::repeat_with(move || {
                let letter = self.matrix.columns_of(context)[draw(&sums[context], &mut rng)];
                context = (context * letters + letter as usize) % contexts;
                letter
            })))
        }
    }
}
