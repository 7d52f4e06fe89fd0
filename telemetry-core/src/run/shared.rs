//! What the host's threads and the reporter's have in common.

use std::mem::take;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, OnceLock};
use std::time::{Duration, Instant};

use telemetry_format::report::Site;

use crate::app::Declaration;
use crate::capture::Recording;
use crate::contain::lock;
use crate::count::{Events, Sites};
use crate::decide::Reason;
use crate::decide::variables::declared;
use crate::os::SharedFlag;
use crate::outbox::{Store, forget_waiting};

/// The longest that an exit waits, and how long it waits for a connection. Each leaves room for
/// the wake-up within a whole number of seconds.
const EXIT_WAIT: Duration = Duration::from_millis(2900);
const CONNECTION_WAIT: Duration = Duration::from_millis(950);

/// What the host's exit was waiting for when its time ran out.
pub(super) enum GaveUp {
    /// The run's end may not have been saved.
    OnTheThread,
    OnTheNetwork,
}

/// What the user has said since the start. It is kept when reporting is off too, as a child may
/// still report, and an earlier run may have left reports.
#[derive(Default)]
pub(crate) struct OptOut {
    reason: OnceLock<Reason>,
    /// Whether the host has passed on a "no", in this process or in any fork of it.
    in_any_fork: Option<SharedFlag>,
    folder: Option<Arc<dyn Store>>,
}

impl OptOut {
    pub(crate) fn new(folder: Option<Arc<dyn Store>>, is_reporting: bool) -> Self {
        Self {
            reason: OnceLock::new(),
            in_any_fork: is_reporting.then(SharedFlag::new).flatten(),
            folder,
        }
    }

    /// Also deletes what waits to be sent.
    pub(crate) fn set(&self, reason: Reason) {
        if let (Reason::UserChoice, Some(flag)) = (&reason, &self.in_any_fork) {
            flag.get().store(true, Ordering::SeqCst);
        }
        let keeps_answers = !reason.is_opt_out();
        let _ = self.reason.set(reason);
        if let Some(folder) = &self.folder {
            forget_waiting(&**folder, keeps_answers);
        }
    }

    pub(crate) fn reason(&self) -> Option<&Reason> {
        match &self.in_any_fork {
            Some(flag) if flag.get().load(Ordering::SeqCst) => Some(&Reason::UserChoice),
            _ => self.reason.get(),
        }
    }
}

pub(crate) struct Shared {
    pub(crate) events: Events,
    pub(crate) opt_out: Arc<OptOut>,
    /// Whether `before_report` is running.
    pub(crate) takes_snapshot: AtomicBool,
    /// Whether the notice is due and could not be shown so far.
    pub(crate) lacks_notice: AtomicBool,
    /// Whether the current sending has reached its destination.
    pub(super) is_connected: Arc<AtomicBool>,
    phases: &'static [&'static str],
    /// A position in `phases`.
    phase: AtomicUsize,
    is_live: AtomicBool,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// The newest config, until it is collected.
    config: Option<Recording>,
    /// The number and the sites of the panics that have not been collected.
    panics: (u64, Sites),
    /// When the host first said that it ends, and how.
    stop: Option<(Instant, &'static str)>,
    /// Since when the exit has been waiting for the network.
    sending_since: Option<Instant>,
    /// Whether something has happened that should not wait for the next minute.
    is_nudged: bool,
    /// Whether the run is over, or the host has gone on without us.
    is_finished: bool,
}

impl Shared {
    pub(crate) fn new(app: &Declaration, opt_out: Arc<OptOut>) -> Self {
        Self {
            events: Events::new(app.events),
            opt_out,
            takes_snapshot: AtomicBool::new(false),
            lacks_notice: AtomicBool::new(false),
            is_connected: Arc::default(),
            phases: app.phases,
            phase: AtomicUsize::new(usize::MAX),
            is_live: AtomicBool::new(true),
            state: Mutex::default(),
            changed: Condvar::new(),
        }
    }

    /// Whether events are counted.
    #[inline]
    pub(crate) fn is_live(&self) -> bool {
        self.is_live.load(Ordering::Relaxed)
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut lock(&self.state));
        self.changed.notify_all();
    }

    pub(crate) fn update(&self, config: Recording) {
        lock(&self.state).config = Some(config);
    }

    pub(super) fn take_config(&self) -> Option<Recording> {
        lock(&self.state).config.take()
    }

    pub(crate) fn set_phase(&self, name: &str) {
        let name = declared(self.phases, name);
        let position = self.phases.iter().position(|phase| Some(*phase) == name);
        let position = position.unwrap_or(usize::MAX);
        if self.phase.swap(position, Ordering::Relaxed) != position {
            self.nudge();
        }
    }

    pub(super) fn phase(&self) -> Option<&'static str> {
        self.phases.get(self.phase.load(Ordering::Relaxed)).copied()
    }

    pub(crate) fn count_panic(&self, site: Option<Site>) {
        self.change(|state| {
            state.panics.0 += 1;
            if let Some(site) = site {
                state.panics.1.add(site.to_string(), [1, 0]);
            }
            state.is_nudged = true;
        });
    }

    pub(super) fn take_panics(&self) -> (u64, Sites) {
        take(&mut lock(&self.state).panics)
    }

    pub(super) fn nudge(&self) {
        self.change(|state| state.is_nudged = true);
    }

    /// Ends the counting. The first outcome wins.
    pub(crate) fn stop(&self, outcome: &'static str) {
        self.is_live.store(false, Ordering::Relaxed);
        self.change(|state| _ = state.stop.get_or_insert((Instant::now(), outcome)));
    }

    /// `None` while the host runs.
    pub(super) fn outcome(&self) -> Option<&'static str> {
        lock(&self.state).stop.map(|(_, outcome)| outcome)
    }

    /// Sleeps for `time`, unless the run ends or, if `heeds_nudges`, is nudged. Says whether the run has ended.
    pub(super) fn sleep(&self, time: Duration, heeds_nudges: bool) -> bool {
        let has_ended = |state: &State| state.stop.is_some() || state.is_finished;
        let sleeps =
            |state: &mut State| !(has_ended(state) || (heeds_nudges && take(&mut state.is_nudged)));
        let state = lock(&self.state);
        drop(self.changed.wait_timeout_while(state, time, sleeps));
        has_ended(&lock(&self.state))
    }

    pub(super) fn note_sending(&self) {
        self.change(|state| state.sending_since = Some(Instant::now()));
    }

    /// The host's wait at exit. All callers together wait until one deadline.
    pub(super) fn wait_until_finished(&self) -> Result<(), GaveUp> {
        let mut state = lock(&self.state);
        while let (false, Some((stopped, _))) = (state.is_finished, state.stop) {
            let is_connected = self.is_connected.load(Ordering::Relaxed);
            let to_connect = state.sending_since.filter(|_| !is_connected);
            let deadline = to_connect.into_iter().map(|since| since + CONNECTION_WAIT);
            let deadline = deadline.fold(stopped + EXIT_WAIT, Instant::min);
            let Some(time) = deadline.checked_duration_since(Instant::now()) else {
                state.is_finished = true;
                return Err(match state.sending_since {
                    Some(_) => GaveUp::OnTheNetwork,
                    None => GaveUp::OnTheThread,
                });
            };
            let woken = self.changed.wait_timeout(state, time);
            state = woken.unwrap_or_else(std::sync::PoisonError::into_inner).0;
        }
        Ok(())
    }

    /// Nothing more is counted or sent.
    pub(crate) fn opt_out(&self, reason: Reason) {
        self.opt_out.set(reason);
        self.finish();
    }

    /// No request starts after this.
    pub(crate) fn finish(&self) {
        self.is_live.store(false, Ordering::Relaxed);
        self.change(|state| state.is_finished = true);
    }

    pub(super) fn is_finished(&self) -> bool {
        lock(&self.state).is_finished
    }
}
