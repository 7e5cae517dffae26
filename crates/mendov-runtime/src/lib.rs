//! Run-time choice of the vector instruction set, and threads that deliver results in order and can
//! be interrupted.
//!
//! Vector code is written once against [`fearless_simd`] and instantiated by [`dispatch!`].

mod interrupt;
mod isa;
mod memory;
mod ordered;
mod relay;

pub use fearless_simd;
pub use interrupt::{Interrupt, check_interrupt};
pub use isa::{Isa, UnknownIsa, vector_registers};
pub use memory::check_memory;
pub use ordered::{free_threads, ordered_map, ordered_pipeline};
pub use relay::{Leg, Relay};
