//! A candidate map in whole units, in which sums are exact.

use crate::Shape;

/// An order of each enzyme's fragments. Both orders have the same total.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Layout {
    pub orders: [Vec<i64>; 2],
    /// On a circle, how far B's first fragment starts after A's.
    pub offset: i64,
}

impl Clone for Layout {
    fn clone(&self) -> Self {
        Self { orders: self.orders.clone(), offset: self.offset }
    }

    /// Annealing copies a layout at every step, and must not allocate.
    #[inline]
    fn clone_from(&mut self, other: &Self) {
        self.orders.iter_mut().zip(&other.orders).for_each(|(own, other)| own.clone_from(other));
        self.offset = other.offset;
    }
}

impl Layout {
    /// B's fragment that covers the first unit of A's first, and where it ends.
    #[inline]
    fn straddling(&self) -> (usize, i64) {
        let b = &self.orders[1];
        let (mut next, mut end) = (b.len(), self.offset);
        while end > 0 {
            next -= 1;
            end -= b[next];
        }
        (next % b.len(), end + b[next % b.len()])
    }

    /// Visits the pieces of the double digest in order: the length, and the fragment of A and of B.
    #[inline]
    pub fn for_each_piece(&self, mut visit: impl FnMut(i64, [usize; 2])) {
        let [a, b] = &self.orders;
        let ((mut i, mut end_a), (mut j, mut end_b), mut position) = ((0, a[0]), self.straddling(), 0);
        loop {
            let cut = end_a.min(end_b);
            visit(cut - position, [i, j]);
            position = cut;
            let (ends_a, ends_b) = (end_a == cut, end_b == cut);
            i += usize::from(ends_a);
            j += usize::from(ends_b);
            j = if j == b.len() { 0 } else { j };
            let Some(next) = a.get(i) else { return };
            end_a += next * i64::from(ends_a);
            end_b += b[j] * i64::from(ends_b);
        }
    }

    pub fn pieces(&self) -> Vec<i64> {
        let mut pieces = Vec::new();
        self.for_each_piece(|length, _| pieces.push(length));
        pieces
    }

    /// The least of the ways to write this map: mirrored or not, and on a circle from any cut of A.
    pub fn canonical(&self, shape: Shape) -> Self {
        let total: i64 = self.orders[0].iter().sum();
        let (mut form, mut least) = (self.clone(), None::<Self>);
        for _ in 0..2 {
            form.orders.iter_mut().for_each(|order| order.reverse());
            form.offset = (total - form.offset) % total;
            for _ in 0..if shape == Shape::Circular { form.orders[0].len() } else { 1 } {
                if shape == Shape::Circular {
                    form.offset = (form.offset - form.orders[0][0]).rem_euclid(total);
                    form.orders[0].rotate_left(1);
                    let (j, end) = form.straddling();
                    let (first, offset) = if end == form.orders[1][j] { (j, 0) } else { (j + 1, end) };
                    form.orders[1].rotate_left(first);
                    form.offset = offset;
                }
                if least.as_ref().is_none_or(|least| form < *least) {
                    least = Some(form.clone());
                }
            }
        }
        least.unwrap_or(form)
    }

    /// The pieces into which each fragment falls, whatever their order. Equivalent maps share this.
    pub fn signature(&self) -> Vec<i64> {
        let mut contents = self.orders.each_ref().map(|order| vec![Vec::new(); order.len()]);
        self.for_each_piece(|length, within| {
            (0..2).for_each(|side| contents[side][within[side]].push(length))
        });
        for fragments in &mut contents {
            fragments.iter_mut().for_each(|pieces| pieces.sort_unstable());
            fragments.sort_unstable();
        }
        contents.map(|fragments| fragments.join(&0)).join(&0)
    }
}
