//! What is reported of the machine.
//!
//! The fields and their values are frozen, since updating this library must not widen what a host
//! sends. A new fact needs a new type, and a call on `App` that asks for it.

mod facts;
#[cfg(feature = "nvml")]
mod gpu;
pub(crate) mod probe;

pub(crate) use self::facts::Facts;
