//! Gotoh's recurrence, for query position `i` and target position `j`:
//!
//! ```text
//! E(i, j) = max(E(i, j-1) - extend, H(i, j-1) - open)      ends in a gap in the query
//! F(i, j) = max(F(i-1, j) - extend, H(i-1, j) - open)      ends in a gap in the target
//! H(i, j) = max(H(i-1, j-1) + s(i, j), E(i, j), F(i, j))   and at least 0 if local
//! ```
//!
//! `tile` spreads one pair over the lanes of a vector, and `panel` gives each lane a pair of its
//! own. `grid` joins tiles, and `trace` finds the path through them.

mod grid;
mod panel;
mod tile;
mod trace;

pub(crate) use grid::Grid;
pub(crate) use panel::Panel;
