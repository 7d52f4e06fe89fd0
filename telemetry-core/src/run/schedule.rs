//! What a run does while the host runs: when it becomes a session, saves, seals and sends.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::keeper::Keeper;
use super::shared::Shared;
use crate::app::{Declaration, Heartbeat};
use crate::capture::Recording;
use crate::contain;
use crate::count::{Config, Ending, Tallies};
use crate::machine::{DAY_S, Machine, start_of_day};
use crate::outbox::{Entry, FileKind, Outbox, PATIENCE};
use crate::seal::{self, Occasion};
use crate::send::Sent;

/// A run that has lasted this long is a session.
pub(super) const LONG_RUN: Duration = Duration::from_secs(10);
/// An idle run saves its file this often, to show other machines that the run is alive.
const SIGN_OF_LIFE_S: u64 = 600;
const FIRST_RETRY: Duration = Duration::from_secs(1);

pub(crate) type BeforeReport = Box<dyn FnMut(&Arc<Shared>) + Send>;

/// What was decided at the start.
pub(crate) struct RunPlan {
    pub(crate) app: Declaration,
    pub(crate) is_survey: bool,
    /// Whether reports go to a file, for which no exit waits long.
    pub(crate) is_local: bool,
    /// Whether reports are printed. A daily app's run then stands for a whole day.
    pub(crate) is_inspecting: bool,
    /// Whether the user has said nothing, and so gets time to refuse after a notice.
    pub(crate) heeds_notice: bool,
    /// Whether nothing may leave until the host has read its config, which can hold the user's "no".
    pub(crate) awaits_config: bool,
    pub(crate) heartbeat: Heartbeat,
    /// The default config.
    pub(crate) defaults: Option<Recording>,
    pub(crate) before_report: Option<BeforeReport>,
}

pub(crate) struct Run {
    pub(crate) plan: RunPlan,
    pub(super) keeper: Keeper,
    pub(super) shared: Arc<Shared>,
    pub(super) machine: Arc<dyn Machine>,
    /// The newest config at the survey's level, where it goes into no `Usage`.
    config: Option<Recording>,
    is_unsaved: bool,
    pub(super) has_stepped: bool,
    /// The uptime at which the next heartbeat is due.
    heartbeat_due_s: u64,
    heartbeat_interval_s: u64,
    owes_heartbeat: bool,
    /// The pause before the next try to seal a report. It grows while other processes have the lock.
    retry: Duration,
    last_report: LastReport,
    sending: Sending,
}

/// What tells whether a heartbeat has anything new.
#[derive(Default)]
struct LastReport {
    day: u64,
    was_of_an_install: bool,
    snapshots: Option<Tallies>,
}

#[derive(Clone, Copy, PartialEq)]
enum Sending {
    /// All was delivered.
    Done,
    /// Not before this time.
    Wanted(u64),
    /// A sending is going on, or has failed. The next heartbeat tries again.
    Unfinished,
}

impl Run {
    pub(crate) fn new(plan: RunPlan, keeper: Keeper, shared: Arc<Shared>) -> Self {
        Self {
            machine: Arc::clone(&keeper.memory.machine),
            heartbeat_due_s: plan.heartbeat.first_s,
            heartbeat_interval_s: plan.heartbeat.first_s,
            plan,
            keeper,
            shared,
            config: None,
            is_unsaved: true,
            has_stepped: false,
            owes_heartbeat: false,
            retry: FIRST_RETRY,
            last_report: LastReport::default(),
            sending: Sending::Done,
        }
    }

    /// From here on the run counts, whatever happens to it. It takes no lock.
    pub(crate) fn begin(&mut self) {
        self.catch_up();
        if !self.plan.is_survey {
            self.note_time();
            self.collect_counts(false);
            self.save();
        }
    }

    /// Does all that is due. It is called at least once a minute.
    pub(crate) fn step(&mut self) {
        let is_first = !std::mem::replace(&mut self.has_stepped, true);
        self.catch_up();
        let uptime_s = self.machine.uptime().as_secs();
        let is_heartbeat = uptime_s >= self.heartbeat_due_s;
        if is_heartbeat {
            self.heartbeat_interval_s = self
                .plan
                .heartbeat
                .slowest_s
                .min(2 * self.heartbeat_interval_s);
            self.heartbeat_due_s = uptime_s + self.heartbeat_interval_s;
        }
        if self.plan.is_survey {
            let may_try = is_heartbeat || (is_first && self.may_send_at_exit(&self.entries()));
            if self.prepare_answer() && may_try && self.plan.app.daily.is_none() {
                self.sending = Sending::Wanted(0);
            }
            return;
        }
        self.owes_heartbeat |= is_heartbeat;
        self.become_session_if_due(is_first);
        self.collect_counts(false);
        self.close_the_day();
        self.note_time();
        if self.owes_heartbeat && self.keeper.usage.seq > 0 {
            // While nothing can be delivered, a day's heartbeats are merged.
            if self.sending == Sending::Done {
                self.owes_heartbeat = !self.seal_heartbeat(false);
            }
            if is_heartbeat || !self.owes_heartbeat {
                self.sending = Sending::Wanted(0);
            }
        }
        let is_fresh = |time| self.machine.now().abs_diff(time) < SIGN_OF_LIFE_S;
        if self.is_unsaved || !self.keeper.saved_at().is_some_and(is_fresh) {
            self.save();
        }
        if is_first {
            // A run that is always killed has no end at which to add up the others.
            self.add_up_if_crowded(&self.folder_entries());
        }
    }

    /// How long until the next step, if nothing is counted meanwhile.
    pub(crate) fn idle_time(&self) -> Duration {
        let (now, uptime) = (self.machine.now(), self.machine.uptime());
        let usage = &self.keeper.usage;
        let until = |uptime_due: Duration| uptime_due.saturating_sub(uptime);
        let owes_a_report = usage.is_session
            && (usage.seq == 0 || (self.owes_heartbeat && self.sending == Sending::Done));
        let times = [
            Some(until(Duration::from_secs(self.heartbeat_due_s))),
            (uptime < LONG_RUN).then(|| until(LONG_RUN)),
            Some(Duration::from_secs(start_of_day(now) + DAY_S - now)),
            owes_a_report.then_some(self.retry),
            match self.sending {
                Sending::Wanted(time) if time > now => Some(Duration::from_secs(time - now)),
                _ => None,
            },
        ];
        times.into_iter().flatten().min().unwrap_or_default()
    }

    /// The outboxes to send from, if it is time to. [`Self::note_sent`] has to follow.
    pub(crate) fn take_sending(&mut self) -> Option<Vec<Outbox>> {
        if !matches!(self.sending, Sending::Wanted(time) if time <= self.machine.now()) {
            return None;
        }
        let blocked_until = self.blocked_until(&self.entries());
        self.sending = blocked_until.map_or(Sending::Unfinished, Sending::Wanted);
        blocked_until.is_none().then(|| self.outboxes())
    }

    pub(crate) fn note_sent(&mut self, sent: &Sent) {
        if sent.has_given_up {
            self.keeper.usage.is_config_reported = false;
        }
        if self.sending == Sending::Unfinished {
            self.sending = match self.blocked_until(&self.entries()) {
                Some(time) => Sending::Wanted(time),
                None if sent.is_complete => Sending::Done,
                None => Sending::Unfinished,
            };
        }
    }

    pub(crate) fn outboxes(&self) -> Vec<Outbox> {
        self.keeper.outboxes()
    }

    pub(crate) fn session(&self) -> &str {
        &self.keeper.usage.session
    }

    pub(super) fn folder_entries(&self) -> Vec<Entry> {
        let entries = self.keeper.folder().map(Outbox::entries);
        entries.and_then(Result::ok).unwrap_or_default()
    }

    /// The files of the folder, and of the outbox in memory.
    pub(super) fn entries(&self) -> Vec<Entry> {
        let mut entries = self.folder_entries();
        entries.extend(self.keeper.memory.entries().unwrap_or_default());
        entries
    }

    /// Until when the user or the server wants nothing sent, if that is in the future.
    pub(super) fn blocked_until(&self, entries: &[Entry]) -> Option<u64> {
        if self.plan.awaits_config {
            return Some(u64::MAX);
        }
        let outbox = &self.keeper.memory;
        let held = outbox
            .held_until(entries)
            .filter(|_| self.plan.heeds_notice);
        held.max(outbox.paused_until(entries))
    }

    /// Whether a short run could get its reports out.
    pub(super) fn may_send_at_exit(&self, entries: &[Entry]) -> bool {
        self.blocked_until(entries).is_none() && !self.keeper.memory.has_failed_lately(entries)
    }

    /// Makes this run a session if it qualifies. It can be the day's first only at its first moment.
    pub(super) fn become_session_if_due(&mut self, is_first_moment: bool) {
        let is_days_first = |folder: &Outbox| {
            let entries = self.entries();
            self.may_send_at_exit(&entries) && folder.put_todays_sign(FileKind::Day, &entries)
        };
        let qualifies = || {
            self.plan.is_local
                || self.machine.uptime() >= LONG_RUN
                || self.keeper.saved_at().is_none()
                || (is_first_moment && self.keeper.folder().is_none_or(is_days_first))
        };
        // Another process's opt-out variable deletes a run's file, but does not silence a server.
        if !self.keeper.usage.is_session
            && self.plan.app.daily.is_none()
            && (!self.keeper.is_taken_over || self.machine.uptime() >= LONG_RUN)
            && qualifies()
        {
            self.keeper.is_taken_over = false;
            self.keeper.usage.is_session = true;
            self.keeper.usage.system = Some(self.machine.facts(&self.plan.app));
        }
        let usage = &self.keeper.usage;
        if usage.is_session && usage.seq == 0 && usage.setup.config.is_some() {
            self.note_time();
            if self.seal(Occasion::Start) {
                self.sending = Sending::Wanted(0);
            }
        }
    }

    /// Seals a day's counts, so that no report spans two days. The report leaves at the next
    /// heartbeat, so that not all installs send at midnight.
    pub(super) fn close_the_day(&mut self) {
        let usage = &mut self.keeper.usage;
        if usage.seq > 0 && usage.time / DAY_S < self.machine.now() / DAY_S {
            usage.time = start_of_day(usage.time) + DAY_S - 1;
            usage.uptime_s = self.machine.uptime().as_secs();
            self.seal_heartbeat(false);
            self.is_unsaved = true;
        }
    }

    /// A heartbeat with nothing new is left out, unless `is_forced`. False if sealing has to be tried again.
    pub(crate) fn seal_heartbeat(&mut self, is_forced: bool) -> bool {
        self.collect_config();
        self.collect_counts(true);
        let (usage, last) = (&self.keeper.usage, &self.last_report);
        let has_news = usage.counts.total() > 0
            || usage.counts.panics > 0
            || !usage.is_config_reported
            || usage.counts.snapshots != last.snapshots
            || usage.time / DAY_S != last.day
            || self.keeper.is_install() != last.was_of_an_install;
        let is_done = !(has_news || is_forced) || self.seal(Occasion::Heartbeat);
        self.keeper.usage.counts.snapshots = None;
        is_done
    }

    fn seal(&mut self, occasion: Occasion) -> bool {
        let report = LastReport {
            day: self.keeper.usage.time / DAY_S,
            was_of_an_install: self.keeper.is_install(),
            snapshots: self.keeper.usage.counts.snapshots.clone(),
        };
        let is_sealed = self.keeper.seal(occasion, &self.plan.app);
        if is_sealed {
            self.last_report = report;
            self.is_unsaved = false;
            self.retry = FIRST_RETRY;
        } else {
            self.retry = self.retry.saturating_mul(2);
        }
        is_sealed
    }

    fn save(&mut self) {
        self.is_unsaved = !self.keeper.save(FileKind::Running);
    }

    pub(super) fn add_up_if_crowded(&self, entries: &[Entry]) {
        if let Some(folder) = self.keeper.folder()
            && self.keeper.is_crowded(entries)
        {
            folder.add_up_unless_locked();
        }
    }

    pub(super) fn note_time(&mut self) {
        self.keeper.usage.time = self.machine.now();
        self.keeper.usage.uptime_s = self.machine.uptime().as_secs();
    }

    /// Takes in what has happened to the folder and to the config.
    pub(super) fn catch_up(&mut self) {
        self.keeper.set_up();
        self.keeper.check_for_takeover();
        self.collect_config();
    }

    fn collect_config(&mut self) {
        let Some(recording) = self.shared.take_config() else {
            return;
        };
        self.plan.awaits_config = false;
        if self.plan.is_survey {
            self.config = Some(recording);
            return;
        }
        let config = Some(Config::of(&recording, self.plan.defaults.as_ref()));
        let usage = &mut self.keeper.usage;
        if usage.setup.config != config {
            usage.setup.config = config;
            usage.is_config_reported = false;
            self.is_unsaved = true;
        }
    }

    /// Takes what the host's threads have counted. Until [`Self::end`], the run stands as `lost`.
    pub(super) fn collect_counts(&mut self, takes_snapshots: bool) {
        let has_snapshots = takes_snapshots && self.take_snapshots();
        let mut counts = self.shared.events.drain(has_snapshots);
        let (panics, sites) = self.shared.take_panics();
        counts.panics = panics;
        self.is_unsaved |= counts.total() > 0 || counts.panics > 0;
        let usage = &mut self.keeper.usage;
        usage.counts.merge(counts);
        usage.counts.sites.merge_within_run(sites);
        let ending = Ending {
            outcome: "lost".to_owned(),
            phase: self.shared.phase().map(str::to_owned),
            panicked: usage.earlier_panics + usage.counts.panics > 0,
        };
        self.is_unsaved |= usage.endings.get(&ending).is_none();
        usage.endings = vec![(ending, 1)].into();
    }

    /// Says whether the host's callback ran to its end.
    fn take_snapshots(&mut self) -> bool {
        let (Some(before_report), shared) = (&mut self.plan.before_report, &self.shared) else {
            return false;
        };
        shared.takes_snapshot.store(true, Ordering::Relaxed);
        let ran_through = contain::panics(|| before_report(shared)).is_some();
        shared.takes_snapshot.store(false, Ordering::Relaxed);
        ran_through
    }

    /// Draws the survey's answer if one is due, and says whether one waits.
    pub(super) fn prepare_answer(&mut self) -> bool {
        let (Some(folder), Some(config)) = (self.keeper.folder().cloned(), &self.config) else {
            return false;
        };
        let now = self.machine.now();
        if self
            .keeper
            .state
            .as_ref()
            .is_some_and(|state| state.answer_due() <= now)
            && let Ok(mut locked) = folder.lock(PATIENCE)
        {
            // Another process may have answered.
            if locked.state.answer_due() <= now {
                let _ =
                    locked.keep_answer(|| seal::answer(&folder.manifest, config, &*self.machine));
            }
            self.keeper.state = folder.state().ok().flatten();
        }
        let mut entries = self.folder_entries().into_iter();
        entries.any(|entry| entry.kind == FileKind::Answer && folder.is_for(&entry))
    }
}
