//! Restriction digests.

pub mod cut;
pub mod enzymes;
pub mod map;

use mendov_digest::Shape;

fn shape(is_circular: bool) -> Shape {
    if is_circular { Shape::Circular } else { Shape::Linear }
}

#[cfg(doctest)]
#[doc = include_str!("../../../../../docs/digest.md")]
struct Manual;
