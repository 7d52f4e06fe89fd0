//! The second stage: counts what a run does, into one value that can be merged and saved.

mod combinations;
mod events;
mod setup;
mod sites;
mod tally;
mod usage;

pub(crate) use self::events::Events;
pub(crate) use self::setup::{Config, Setup};
pub(crate) use self::sites::Sites;
pub(crate) use self::tally::{Measure, Tallies, Tally};
pub(crate) use self::usage::{Ending, Usage};
