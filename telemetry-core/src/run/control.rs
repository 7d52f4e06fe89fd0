//! What the host's threads do for a run: they begin it, start its thread, and wait for its end.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::driver::Driver;
use super::schedule::LONG_RUN;
use super::shared::{GaveUp, Shared};
use crate::capture::Recording;
use crate::contain::{self, lock};
use crate::os;
use crate::outbox::Outbox;

pub(crate) struct Control {
    pub(crate) shared: Arc<Shared>,
    /// `None` once the run's thread has taken the driver.
    driver: Mutex<Option<Box<Driver>>>,
    thread: Mutex<Option<os::Thread<()>>>,
    /// Whether the thread has nothing left to do, so that a join takes no time.
    has_returned: AtomicBool,
    /// A daily tool has no thread while it runs, so that it may fork or call `unshare`.
    is_daily: bool,
    /// Whether a daily tool has begun, and has no thread to save its counts so far.
    lacks_thread: AtomicBool,
    started: Instant,
    folder: Option<Outbox>,
    session: String,
}

impl Control {
    /// Without a config, the run begins at the first [`Self::update`] or [`Self::stop`].
    pub(crate) fn start(mut driver: Driver, config: Option<Recording>) -> Arc<Self> {
        if config.is_none() {
            driver.begin_without_config();
        }
        let control = Arc::new(Self {
            shared: Arc::clone(&driver.run.shared),
            is_daily: driver.run.plan.app.daily.is_some(),
            session: driver.run.session().to_owned(),
            folder: driver.run.keeper.folder.clone(),
            driver: Mutex::new(Some(Box::new(driver))),
            thread: Mutex::new(None),
            has_returned: AtomicBool::new(false),
            lacks_thread: AtomicBool::new(false),
            started: Instant::now(),
        });
        if let Some(config) = config {
            control.update(config);
        }
        control
    }

    pub(crate) fn update(self: &Arc<Self>, config: Recording) {
        self.shared.update(config);
        self.advance(!self.is_daily);
    }

    /// Gives a daily tool that has run for long, and has counts to save, its thread.
    #[inline]
    pub(crate) fn note_an_event(self: &Arc<Self>) {
        if self.lacks_thread.load(Ordering::Relaxed) {
            self.start_thread_if_long();
        }
    }

    #[cold]
    fn start_thread_if_long(self: &Arc<Self>) {
        if self.started.elapsed() >= LONG_RUN && !self.shared.events.is_forked() {
            self.advance(true);
        }
    }

    /// Ends the run, and waits for its thread within the limits.
    pub(crate) fn stop(self: &Arc<Self>, outcome: &'static str) {
        self.shared.stop(outcome);
        self.advance(true);
        match (self.shared.wait_until_finished(), &self.folder) {
            (Err(GaveUp::OnTheThread), _) => {
                self.note_outcome(self.shared.outcome().unwrap_or(outcome));
            }
            (Err(GaveUp::OnTheNetwork), Some(folder)) => folder.note_failure(None),
            _ => {}
        }
        let thread = lock(&self.thread).take_if(|_| self.has_returned.load(Ordering::Acquire));
        if let Some(thread) = thread {
            thread.join();
        }
    }

    /// Leaves the outcome for a later run, unless the run's end has been saved. It takes no lock.
    pub(super) fn note_outcome(&self, outcome: &str) {
        if let Some(folder) = &self.folder {
            folder.note_outcome(&self.session, outcome);
        }
    }

    /// Begins the run if it has not begun, and starts its thread if `needs_thread`.
    fn advance(self: &Arc<Self>, needs_thread: bool) {
        let is_idle = |thread: &Option<_>| thread.is_none() && !self.shared.is_finished();
        // The driver is taken out, since the host's own notice runs meanwhile, and may call us again.
        let taken = Some(lock(&self.thread)).filter(|thread| is_idle(thread));
        let Some(mut driver) = taken.and_then(|_thread| lock(&self.driver).take()) else {
            return;
        };
        let is_over = contain::panics(|| {
            driver.begin();
            self.shared.outcome().is_some() && driver.try_to_end()
        });
        if is_over != Some(false) || self.shared.is_finished() {
            return self.shared.finish();
        }
        let mut thread = lock(&self.thread);
        *lock(&self.driver) = Some(driver);
        let has_ended = self.shared.outcome().is_some();
        self.lacks_thread
            .store(!needs_thread && !has_ended, Ordering::Relaxed);
        if needs_thread || has_ended {
            let this = Arc::clone(self);
            *thread = os::spawn("telemetry", move || this.drive(Driver::drive)).ok();
            if thread.is_none() && has_ended {
                drop(thread);
                self.drive(Driver::end_without_a_thread);
            }
        }
    }

    fn drive(&self, drive: fn(Driver)) {
        let driver = lock(&self.driver).take();
        contain::panics(|| driver.map(|driver| drive(*driver)));
        self.has_returned.store(true, Ordering::Release);
        self.shared.finish();
    }
}
