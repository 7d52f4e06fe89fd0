//! What a host's other threads hold.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::outcome::Outcome;
use crate::capture::Recording;
use crate::decide::Reason;
use crate::run::{Control, OptOut, Shared};
use crate::{NoEvents, Telemetry};

/// Speaks for a [`Reporter`](crate::Reporter) from any thread. Once the reporter has stopped,
/// the handle does nothing.
pub struct Handle<E = NoEvents> {
    /// `None` when reporting is off.
    shared: Option<Arc<Shared>>,
    /// `None` when reporting is off, and where nothing may wait for the run: in a test, and in `before_report`.
    control: Option<Arc<Control>>,
    pub(super) opt_out: Arc<OptOut>,
    /// Whether the handle was given to `before_report`.
    is_for_snapshots: bool,
    events: PhantomData<fn(&E)>,
}

impl<E: Telemetry> Handle<E> {
    /// Counts an event. It never waits on I/O.
    #[inline]
    pub fn record(&self, event: &E) {
        if let Some(shared) = &self.shared {
            let takes_snapshot =
                self.is_for_snapshots && shared.takes_snapshot.load(Ordering::Relaxed);
            if takes_snapshot || shared.is_live() {
                shared.events.record(event, takes_snapshot);
                if let Some(control) = &self.control {
                    control.note_an_event();
                }
            }
        }
    }
}

impl<E> Handle<E> {
    /// The handle of a reporter that is off.
    pub(super) fn off(opt_out: Arc<OptOut>) -> Self {
        Self {
            shared: None,
            control: None,
            opt_out,
            is_for_snapshots: false,
            events: PhantomData,
        }
    }

    pub(super) fn of(shared: &Arc<Shared>) -> Self {
        Self {
            shared: Some(Arc::clone(shared)),
            ..Self::off(Arc::clone(&shared.opt_out))
        }
    }

    pub(super) fn controlling(control: Arc<Control>) -> Self {
        Self {
            control: Some(Arc::clone(&control)),
            ..Self::of(&control.shared)
        }
    }

    pub(super) fn for_snapshots(shared: &Arc<Shared>) -> Self {
        Self {
            is_for_snapshots: true,
            ..Self::of(shared)
        }
    }

    /// As [`Reporter::phase`](crate::Reporter::phase).
    pub fn phase(&self, name: &str) {
        if let Some(shared) = self.own_run().filter(|shared| shared.is_live()) {
            shared.set_phase(name);
        }
    }

    /// As [`Reporter::finish`](crate::Reporter::finish), for a task that waits for signals.
    pub fn finish(&self, outcome: Outcome) {
        self.stop(outcome.word());
    }

    pub(super) fn stop(&self, outcome: &'static str) {
        match (self.own_run(), &self.control) {
            (Some(_), Some(control)) => control.stop(outcome),
            (Some(shared), None) => shared.stop(outcome),
            (None, _) => {}
        }
    }

    pub(super) fn update(&self, config: impl FnOnce() -> Recording) {
        match (
            self.own_run().filter(|shared| shared.is_live()),
            &self.control,
        ) {
            (Some(_), Some(control)) => control.update(config()),
            (Some(shared), None) => shared.update(config()),
            (None, _) => {}
        }
    }

    /// As [`Reporter::opt_out`](crate::Reporter::opt_out).
    pub fn opt_out(&self) {
        match self.own_run() {
            Some(shared) => shared.opt_out(Reason::UserChoice),
            None => self.opt_out.set(Reason::UserChoice),
        }
    }

    pub(super) fn is_forked(&self) -> bool {
        self.shared.is_some() && self.own_run().is_none()
    }

    /// `None` when reporting is off, and in a forked child, whose run is its parent's.
    pub(super) fn own_run(&self) -> Option<&Shared> {
        self.shared
            .as_deref()
            .filter(|shared| !shared.events.is_forked())
    }
}

impl<E> Clone for Handle<E> {
    fn clone(&self) -> Self {
        Self {
            shared: self.shared.clone(),
            control: self.control.clone(),
            opt_out: Arc::clone(&self.opt_out),
            ..*self
        }
    }
}

impl<E> fmt::Debug for Handle<E> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Handle").finish_non_exhaustive()
    }
}
