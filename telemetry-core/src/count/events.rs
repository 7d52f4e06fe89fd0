//! Counts events on the host's threads, at the cost of one uncontended lock and one lookup.
//!
//! Each thread counts raw tapes in a shard. No JSON is written until a shard is full or the
//! counts are collected; then the shard is emptied into the combinations, which hold the bounds.

use std::cell::Cell;
use std::collections::HashMap;
use std::mem::take;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard};

use super::combinations::Combinations;
use super::tally::{Groups, Tallies, TallyPlan};
use super::usage::Counts;
use crate::contain::lock;
use crate::shape::{Recorder, Shape, Telemetry, Token};

const SHARDS: usize = 32;
/// What one shard holds before it is emptied.
const MAX_TAPES: usize = 1024;
const MAX_TOKENS: usize = 8192;

thread_local! {
    static SHARD: Cell<usize> = const { Cell::new(usize::MAX) };
    /// A buffer to reuse. It is taken out while in use, since a `with` function may record an event
    /// too.
    static RECORDER: Cell<Option<Box<Recorder>>> = const { Cell::new(None) };
}

pub(crate) struct Events {
    shards: [Padded; SHARDS],
    combinations: Mutex<Combinations>,
    shape: &'static Shape,
    process: u32,
}

/// Keeps each shard on cache lines of its own.
#[derive(Default)]
#[repr(align(128))]
struct Padded(Mutex<Shard>);

/// A fast hash is safe here: crafted collisions cost at most a scan of one bounded shard.
type Tapes = HashMap<Box<[Token]>, u64, foldhash::fast::FixedState>;

#[derive(Default)]
struct Shard {
    counts: Tapes,
    tokens: usize,
    tallies: Groups,
}

impl Events {
    pub(crate) fn new(shape: &'static Shape) -> Self {
        Self {
            shards: Default::default(),
            combinations: Mutex::default(),
            shape,
            process: std::process::id(),
        }
    }

    /// In a forked child, a lock may be held by a thread that no longer exists.
    pub(crate) fn is_forked(&self) -> bool {
        self.process != std::process::id()
    }

    /// A snapshot counts only while one is being taken.
    #[inline]
    pub(crate) fn record<E: Telemetry>(&self, event: &E, takes_snapshot: bool) {
        let kept = RECORDER.try_with(Cell::take).ok().flatten();
        let mut recorder = kept.unwrap_or_else(|| Box::new(Recorder::new()));
        // No real event has an empty tape, so an empty tape is counted as a dropped event.
        let tape = if recorder.record_value(event) {
            &recorder.tape[..]
        } else {
            &[]
        };
        let plans = if const { E::SHAPE.has_tallies() } {
            TallyPlan::of_events(E::SHAPE)
        } else {
            &[]
        };
        self.count(tape, plans, takes_snapshot);
        if recorder.tape.capacity() <= MAX_TOKENS {
            let _ = RECORDER.try_with(|slot| slot.set(Some(recorder)));
        }
    }

    fn count(&self, mut tape: &[Token], plans: &[Option<TallyPlan>], takes_snapshot: bool) {
        let own = self
            .shards
            .get(SHARD.get())
            .and_then(|shard| shard.0.try_lock().ok());
        let Some(mut shard) = own.or_else(|| self.move_to_next_shard()) else {
            return;
        };
        if let [Token::Index(variant), payload @ ..] = tape
            && let Some(Some(plan)) = plans.get(*variant)
        {
            if (plan.is_snapshot && !takes_snapshot)
                || shard.tallies.add(*variant, plan, payload).is_some()
            {
                return;
            }
            tape = &[];
        }
        match shard.counts.get_mut(tape) {
            Some(count) => *count += 1,
            None => self.count_first(&mut shard, tape),
        }
    }

    #[cold]
    fn move_to_next_shard(&self) -> Option<MutexGuard<'_, Shard>> {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        SHARD.set(NEXT.fetch_add(1, Ordering::Relaxed) % SHARDS);
        (!self.is_forked()).then(|| lock(&self.shards[SHARD.get()].0))
    }

    #[cold]
    fn count_first(&self, shard: &mut Shard, tape: &[Token]) {
        shard.counts.insert(tape.into(), 1);
        shard.tokens += tape.len();
        if shard.counts.len() > MAX_TAPES || shard.tokens > MAX_TOKENS {
            let full = take(&mut shard.counts);
            shard.tokens = 0;
            if !self.is_forked() {
                self.enter(full);
            }
        }
    }

    fn enter(&self, counts: Tapes) {
        let mut combinations = lock(&self.combinations);
        for (tape, count) in counts {
            combinations.add_tape(self.shape, &tape, count);
        }
    }

    /// The events since the last call. Snapshots are among them only if they were taken whole.
    pub(crate) fn drain(&self, has_snapshots: bool) -> Counts {
        let plans = TallyPlan::of_events(self.shape);
        let (mut tallies, mut snapshots) = (Tallies::default(), Tallies::default());
        for shard in &self.shards {
            let taken = take(&mut *lock(&shard.0));
            self.enter(taken.counts);
            tallies.merge(taken.tallies.counted(plans, false));
            snapshots.merge(taken.tallies.counted(plans, true));
        }
        Counts {
            events: take(&mut lock(&self.combinations)),
            tallies,
            snapshots: has_snapshots.then(|| {
                Groups::add_empty_snapshots(&mut snapshots, plans);
                snapshots
            }),
            ..Counts::default()
        }
    }
}
