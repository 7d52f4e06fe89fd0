//! What requests and the writer share. Each request is in one place at a time (live, waiting,
//! with the writer, or counted), and no lock is held during I/O or the host's code.

use std::collections::BTreeMap;
use std::mem;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::__contract::{Column, Outcome};
use super::columns::Columns;
use super::draft::Draft;
use super::row::{Row, Value};
use crate::locks::lock;

/// How long a row waits for others to be written with.
const LINGER: Duration = Duration::from_millis(100);
/// How long a flush or a shutdown waits for a disk that does not answer.
const DISK_TIMEOUT: Duration = Duration::from_secs(10);

/// What has become of the requests that have ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Rows in the file.
    pub written: u64,
    /// Rows that were lost, as to a full queue or a full disk.
    pub dropped: u64,
    /// Whether the file is closed, with its final counts.
    pub closed: bool,
}

/// Empty once the request has ended, or a shutdown has ended it.
type SharedDraft = Arc<Mutex<Option<Draft>>>;

/// A live request's claim on its draft.
pub(super) struct Ticket {
    number: u64,
    pub(super) draft: SharedDraft,
}

pub(super) struct Ended {
    draft: SharedDraft,
    outcome: Outcome,
    at: Instant,
}

/// A turn of the writer.
pub(super) struct Batch {
    pub(super) requests: Vec<Ended>,
    pub(super) is_last: bool,
}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Phase {
    #[default]
    Serving,
    Stopping,
    Closing,
    Done,
}

#[derive(Default)]
struct State {
    phase: Phase,
    begun: u64,
    live: BTreeMap<u64, SharedDraft>,
    waiting: Vec<Ended>,
    counts: Counts,
    /// The writer's turns: how many it has started, finished, and been asked to finish.
    turns_started: u64,
    turns_finished: u64,
    turns_wanted: u64,
}

pub(super) struct Queue {
    /// The file's name without its ending, which is unique.
    pub(super) stem: String,
    pub(super) columns: Columns,
    config_id: Value,
    /// `None` for a traced log whose rows are off, which has no writer.
    capacity: Option<usize>,
    started: Instant,
    state: Mutex<State>,
    changed: Condvar,
}

fn take_trace(draft: &SharedDraft) -> Option<impl FnOnce(Outcome, Instant) + use<>> {
    lock(draft).as_mut()?.take_trace()
}

impl Queue {
    pub(super) fn new(
        stem: String,
        columns: Columns,
        config_id: Value,
        capacity: Option<usize>,
    ) -> Self {
        Self {
            stem,
            columns,
            config_id,
            capacity,
            started: Instant::now(),
            state: Mutex::default(),
            changed: Condvar::new(),
        }
    }

    pub(super) fn counts(&self) -> Counts {
        lock(&self.state).counts
    }

    /// `None` after the shutdown.
    pub(super) fn begin(&self, draft: Draft, has_id: bool) -> Option<Ticket> {
        let draft = Arc::new(Mutex::new(Some(draft)));
        let mut state = lock(&self.state);
        if state.phase >= Phase::Closing {
            state.counts.dropped += u64::from(self.capacity.is_some());
            drop(state);
            take_trace(&draft)?(Outcome::Aborted, Instant::now());
            return None;
        }
        state.begun += 1;
        let number = state.begun;
        // Under the lock, since a shutdown may take the draft as soon as it is live.
        if let (false, Some(draft)) = (has_id, &mut *lock(&draft)) {
            let id = format!("{}-{number}", self.stem);
            draft.row.set(Column::TraceId, Value::Text(id));
        }
        state.live.insert(number, Arc::clone(&draft));
        Some(Ticket { number, draft })
    }

    /// Without an outcome, the request was dropped.
    pub(super) fn end(&self, ticket: Ticket, outcome: Option<Outcome>) {
        let at = Instant::now();
        let end_trace = match self.columns.is_traced {
            true => take_trace(&ticket.draft),
            false => None,
        };
        let outcome = self.enqueue(ticket, outcome, at);
        if let Some(end_trace) = end_trace {
            end_trace(outcome, at);
        }
    }

    /// Returns the outcome that the request's row has.
    fn enqueue(
        &self,
        Ticket { number, draft }: Ticket,
        outcome: Option<Outcome>,
        at: Instant,
    ) -> Outcome {
        let mut state = lock(&self.state);
        if state.live.remove(&number).is_none() {
            return Outcome::Aborted;
        }
        let outcome = outcome.unwrap_or(match state.phase {
            Phase::Serving => Outcome::Cancelled,
            _ => Outcome::Aborted,
        });
        match self.capacity {
            None => {}
            Some(capacity) if state.waiting.len() >= capacity => state.counts.dropped += 1,
            Some(_) => state.waiting.push(Ended { draft, outcome, at }),
        }
        if state.waiting.len() == self.high_water() {
            self.changed.notify_all();
        }
        outcome
    }

    /// This many waiting rows wake the writer early, while there is still room for more.
    fn high_water(&self) -> usize {
        self.capacity.unwrap_or(1).div_ceil(4)
    }

    pub(super) fn stopping(&self) {
        let mut state = lock(&self.state);
        if state.phase == Phase::Serving {
            state.phase = Phase::Stopping;
        }
    }

    pub(super) fn flush(&self) -> Counts {
        let mut state = lock(&self.state);
        let turn = state.turns_started + 1;
        state.turns_wanted = turn;
        self.changed.notify_all();
        let is_done = |state: &State| {
            state.turns_finished >= turn || state.phase == Phase::Done || self.capacity.is_none()
        };
        self.wait(state, DISK_TIMEOUT, is_done).counts
    }

    /// Ends the live requests, even if that overfills the queue, and waits for the writer.
    pub(super) fn close(&self) -> Counts {
        let (mut state, mut traces) = (lock(&self.state), Vec::new());
        let (outcome, at) = (Outcome::Aborted, Instant::now());
        if state.phase < Phase::Closing {
            state.phase = match self.capacity {
                Some(_) => Phase::Closing,
                None => Phase::Done,
            };
            let live = mem::take(&mut state.live);
            traces.extend(live.values().filter_map(take_trace));
            for draft in live.into_values() {
                state.waiting.push(Ended { draft, outcome, at });
            }
            self.changed.notify_all();
        }
        drop(state);
        for end_trace in traces {
            end_trace(outcome, at);
        }
        let is_done = |state: &State| state.phase == Phase::Done;
        self.wait(lock(&self.state), DISK_TIMEOUT, is_done).counts
    }

    /// Waits for the writer's next turn, which may have nothing to write.
    pub(super) fn start_turn(&self) -> Batch {
        let mut state = self.wait(lock(&self.state), LINGER, |state| {
            state.phase == Phase::Closing
                || state.turns_wanted > state.turns_started
                || state.waiting.len() >= self.high_water()
        });
        state.turns_started += 1;
        Batch {
            requests: mem::take(&mut state.waiting),
            is_last: state.phase == Phase::Closing,
        }
    }

    pub(super) fn row(&self, ended: &Ended) -> Option<Row> {
        let draft = lock(&ended.draft).take()?;
        let mut row = draft.into_row(ended.outcome, ended.at, self.started)?;
        row.set(Column::ConfigId, self.config_id.clone());
        Some(row)
    }

    pub(super) fn count(&self, written: usize, dropped: usize) {
        let counts = &mut lock(&self.state).counts;
        counts.written += written as u64;
        counts.dropped += dropped as u64;
    }

    pub(super) fn finish_turn(&self) {
        lock(&self.state).turns_finished += 1;
        self.changed.notify_all();
    }

    pub(super) fn finish_last_turn(&self, closed: bool) {
        let mut state = lock(&self.state);
        (state.phase, state.counts.closed) = (Phase::Done, closed);
        self.changed.notify_all();
    }

    fn wait<'a>(
        &self,
        state: MutexGuard<'a, State>,
        limit: Duration,
        is_done: impl Fn(&State) -> bool,
    ) -> MutexGuard<'a, State> {
        let waited = self
            .changed
            .wait_timeout_while(state, limit, |state| !is_done(state));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }
}
