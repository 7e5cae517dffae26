//! The words of packed DNA: a `Vec` that moves to huge pages once it is a chromosome's.

use std::ops::{Deref, DerefMut};

use crate::pages::{HUGE_PAGE, Pages};

type Word = [u64; 2];

#[derive(Debug)]
pub(crate) enum Words {
    Few(Vec<Word>),
    Many(Pages),
}

impl Words {
    /// New words are zero.
    #[inline]
    pub fn resize(&mut self, count: usize) {
        let bytes = count * size_of::<Word>();
        match self {
            Self::Few(words) if bytes <= HUGE_PAGE => words.resize(count, [0; 2]),
            Self::Many(pages) if bytes <= pages.capacity() => pages.resize(bytes),
            _ => self.grow(count),
        }
    }

    #[cold]
    fn grow(&mut self, count: usize) {
        /// Enough for any human chromosome.
        const LEAST_BYTES: usize = 64 << 20;
        let bytes = count * size_of::<Word>();
        let mut larger = match Pages::with_capacity(LEAST_BYTES.max(4 * bytes)) {
            Ok(mut pages) => {
                pages.resize(bytes);
                Self::Many(pages)
            }
            // Address space is limited, as on some clusters. A `Vec` needs less of it.
            Err(_) => match self {
                Self::Few(words) => return words.resize(count, [0; 2]),
                Self::Many(_) => Self::Few(vec![[0; 2]; count]),
            },
        };
        let kept = self.len().min(count);
        larger[..kept].copy_from_slice(&self[..kept]);
        *self = larger;
    }

    pub fn shrink_to_fit(&mut self) {
        if let Self::Few(words) = self {
            words.shrink_to_fit();
        }
    }

    /// The memory that they need.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Few(words) => size_of_val(&words[..]),
            Self::Many(pages) => pages.len.next_multiple_of(HUGE_PAGE),
        }
    }
}

impl Deref for Words {
    type Target = [Word];

    #[inline(always)]
    fn deref(&self) -> &[Word] {
        match self {
            Self::Few(words) => words,
            Self::Many(pages) => bytemuck::cast_slice(pages.bytes()),
        }
    }
}

impl DerefMut for Words {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Word] {
        match self {
            Self::Few(words) => words,
            Self::Many(pages) => bytemuck::cast_slice_mut(pages.bytes_mut()),
        }
    }
}

impl Default for Words {
    fn default() -> Self {
        Self::Few(Vec::new())
    }
}

impl Clone for Words {
    fn clone(&self) -> Self {
        Self::Few(self.to_vec())
    }
}

impl PartialEq for Words {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_behave_as_a_vec_on_either_side_of_the_move() {
        let (mut words, mut plain) = (Words::default(), Vec::new());
        for count in [5, 100_000, 200_000, 7, 300_000, 0, 9] {
            words.resize(count);
            plain.resize(count, [0; 2]);
            assert!(*words == plain && words.clone() == words);
            plain.iter_mut().zip(1..).for_each(|(word, number)| *word = [number, count as u64]);
            words.copy_from_slice(&plain);
        }
    }
}
