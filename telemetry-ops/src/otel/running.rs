//! The process's one switch, and what spans need while it is on.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError, RwLock};

use opentelemetry_sdk::trace::SdkTracer;

use super::parent::Parent;
use crate::locks::lock;

static ON: AtomicBool = AtomicBool::new(false);
static RUNNING: RwLock<Option<Running>> = RwLock::new(None);

pub(super) struct Running {
    /// `None` if only metrics are exported.
    pub(super) tracer: Option<SdkTracer>,
    /// The span that launched this process.
    pub(super) inherited: Option<Parent>,
    pub(super) undeclared: Mutex<BTreeSet<&'static str>>,
}

/// All that a span or metric costs while tracing is off.
#[inline]
pub(super) fn is_on() -> bool {
    ON.load(Ordering::Acquire)
}

/// `work` must not run the host's code, which could come back here while a writer waits.
pub(super) fn with<T>(work: impl FnOnce(&Running) -> T) -> Option<T> {
    if !is_on() {
        return None;
    }
    let running = RUNNING.read().unwrap_or_else(PoisonError::into_inner);
    running.as_ref().map(work)
}

pub(super) fn replace(running: Option<Running>) -> Option<Running> {
    let mut place = RUNNING.write().unwrap_or_else(PoisonError::into_inner);
    ON.store(running.is_some(), Ordering::Release);
    std::mem::replace(&mut place, running)
}

impl Running {
    pub(super) fn undeclared(&self) -> Vec<&'static str> {
        lock(&self.undeclared).iter().copied().collect()
    }
}

/// Notes the use of a span or metric that the catalog does not list.
#[cold]
pub(super) fn note_undeclared(name: &'static str) {
    if with(|running| lock(&running.undeclared).insert(name)) == Some(true) {
        tracing::error!(
            target: "telemetry_ops",
            "`{name}` is not exported: it is not in the catalog that tracing started with"
        );
    }
}
