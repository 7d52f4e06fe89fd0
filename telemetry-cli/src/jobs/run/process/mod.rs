//! Starts, watches and stops processes, so that none outlives the run.
//!
//! The job is a child of `telemetry run`. The collector and the GPU sampler are sidecars, each the
//! child of a keeper; a guard stands by the job. Keepers and the guard (see `watch`) wait for the
//! end of a pipe, so they clean up even after `telemetry run` is killed.

mod ending;
mod job;
mod sidecar;
mod signals;
mod tree;
pub(crate) mod watch;

pub(super) use self::ending::Ending;
pub(super) use self::job::JobProcess;
pub(super) use self::sidecar::{Log, Sidecar};
pub(super) use self::signals::{Interrupted, Signals};
pub(super) use self::tree::{SignalExempt, adopt_orphans, is_running, stop_descendants};
pub(super) use self::watch::this_program;
