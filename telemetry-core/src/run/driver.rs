//! The reporter's thread. It sends on a second thread, so that counts are saved while a request hangs.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::exit::Exit;
use super::notice::Notice;
use super::schedule::{LONG_RUN, Run};
use super::shared::Shared;
use super::stderr::Stderr;
use super::uploader::Uploader;
use crate::contain::lock;
use crate::decide::{OptOutFiles, Reason};
use crate::os;
use crate::outbox::Outbox;
use crate::send::{Courier, Sent};

/// The thread opens nothing for this long. A daemon closes its descriptors at its start, and a
/// short run then needs only one request.
const FIRST_PAUSE: Duration = Duration::from_millis(100);
/// Between two steps, however often the host changes its phase or panics.
const SHORTEST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// Sees an opt-out that comes while the host runs.
#[derive(Clone)]
pub(crate) struct OptOutWatch {
    pub(crate) shared: Arc<Shared>,
    /// `None` while inspecting.
    pub(crate) files: Option<OptOutFiles>,
    pub(crate) is_survey: bool,
}

impl OptOutWatch {
    /// After an opt-out, each call deletes what waits, as the run may have written since the last.
    fn has_consent(&self) -> bool {
        let by_file = || {
            let files = self.files.as_ref()?;
            let lowered = files.survey().filter(|_| !self.is_survey);
            files.opt_out().or(lowered.map(Reason::LoweredToSurvey))
        };
        let reason = self.shared.opt_out.reason().cloned().or_else(by_file);
        let Some(reason) = reason else {
            return true;
        };
        self.shared.opt_out(reason);
        false
    }

    pub(crate) fn may_send(&self) -> bool {
        self.has_consent() && !self.shared.is_finished()
    }
}

/// The thread that has the courier, and gives it back when it is joined.
struct Sender {
    thread: os::Thread<Option<(Courier, Sent)>>,
    is_done: Arc<AtomicBool>,
}

pub(crate) struct Driver {
    pub(super) run: Run,
    watch: OptOutWatch,
    /// `None` once the notice has been shown, or if none is due.
    notice: Option<Notice>,
    has_begun: bool,
    /// `None` while the sender has the courier.
    courier: Option<Courier>,
    sender: Option<Sender>,
    pub(crate) uploader: Option<Uploader>,
    /// Where the first failure to send is printed, and the words that start the line.
    pub(crate) warning: Option<(Stderr, String)>,
}

impl Driver {
    pub(crate) fn new(
        run: Run,
        watch: OptOutWatch,
        notice: Option<Notice>,
        mut courier: Courier,
    ) -> Self {
        courier.is_connected = Arc::clone(&watch.shared.is_connected);
        Self {
            run,
            watch,
            notice,
            has_begun: false,
            courier: Some(courier),
            sender: None,
            uploader: None,
            warning: None,
        }
    }

    /// For a host whose config can still hold its user's "no". It creates no folder and prints nothing.
    pub(super) fn begin_without_config(&mut self) {
        if self.notice.is_none() && self.run.keeper.has_a_used_folder() {
            self.run.begin();
        }
    }

    /// Shows the notice, and has the run count. A notice for a pipe is left until the run has lasted.
    pub(super) fn begin(&mut self) {
        let is_early = self.run.machine.uptime() < LONG_RUN;
        if self.has_begun || (is_early && self.notice.as_ref().is_some_and(Notice::is_for_a_pipe)) {
            return;
        }
        // A host may begin long after the decision, when it has read its config.
        if !self.watch.has_consent() {
            return;
        }
        if let Some(notice) = self.notice.take() {
            let is_told = notice.show(|| {
                self.run.keeper.set_up();
                self.run.outboxes()
            });
            let shared = &self.watch.shared;
            shared.lacks_notice.store(!is_told, Ordering::Relaxed);
            if !is_told {
                return shared.finish();
            }
        }
        self.has_begun = true;
        let listed = self.run.keeper.set_up();
        self.run.begin();
        if let Some(uploader) = &self.uploader
            && self
                .run
                .needs_uploader_at_start(&listed.unwrap_or_else(|| self.run.entries()))
        {
            // If the start fails, a run that does get to its end sends by itself.
            uploader.start();
        }
    }

    /// The thread's whole life.
    pub(super) fn drive(mut self) {
        let shared = Arc::clone(&self.watch.shared);
        if !self.has_begun {
            shared.sleep(LONG_RUN.saturating_sub(self.run.machine.uptime()), false);
            self.begin();
        }
        let mut has_ended = shared.sleep(FIRST_PAUSE, false);
        while !has_ended && self.watch.has_consent() {
            self.finish_sending(false);
            self.run.step();
            self.start_sending();
            if !self.watch.has_consent() {
                return;
            }
            let pause = self.run.idle_time().min(LONGEST_PAUSE);
            has_ended = shared.sleep(pause.min(SHORTEST_PAUSE), false)
                || shared.sleep(pause.saturating_sub(SHORTEST_PAUSE), true);
        }
        if self.has_begun && self.watch.has_consent() {
            self.end();
        }
    }

    /// Runs on the host's thread, for a run with no thread of its own. Says whether the run is over.
    pub(super) fn try_to_end(&mut self) -> bool {
        self.has_begun
            && self.watch.has_consent()
            && self.run.end_without_a_lock()
            && self.watch.has_consent()
    }

    /// Saves the run for a later run to send. `before_report` is skipped, as it might wait for the
    /// host's thread, on which this runs.
    pub(super) fn end_without_a_thread(mut self) {
        self.run.plan.before_report = None;
        if self.has_begun && self.watch.has_consent() {
            self.run.save_the_end();
        }
    }

    fn end(&mut self) {
        self.finish_sending(false);
        let mut exit = self.run.end();
        if !self.watch.has_consent() {
            return;
        }
        if exit == Exit::StartUploader && !self.uploader.as_ref().is_some_and(Uploader::start) {
            exit = self.run.exit_without_uploader();
        }
        if exit != Exit::Send {
            return;
        }
        self.watch.shared.note_sending();
        // A request that is on its way takes the last report along, on its connection.
        if self.finish_sending(true)
            && let Some(mut courier) = self.courier.take()
        {
            self.watch.shared.note_sending();
            let sent = send(
                &mut courier,
                &self.run.outboxes(),
                self.run.session(),
                &self.watch,
            );
            self.warn(&sent);
        }
    }

    fn start_sending(&mut self) {
        let Some(outboxes) = self
            .courier
            .is_some()
            .then(|| self.run.take_sending())
            .flatten()
        else {
            return;
        };
        // Shared, so that the courier is not lost with a thread that cannot start.
        let courier = Arc::new(Mutex::new(self.courier.take()));
        let is_done = Arc::new(AtomicBool::new(false));
        let thread = os::spawn("telemetry-send", {
            let (courier, is_done) = (Arc::clone(&courier), Arc::clone(&is_done));
            let (watch, session) = (self.watch.clone(), self.run.session().to_owned());
            move || {
                let mut courier = lock(&courier).take()?;
                let sent = send(&mut courier, &outboxes, &session, &watch);
                is_done.store(true, Ordering::Release);
                watch.shared.nudge();
                Some((courier, sent))
            }
        });
        match thread {
            Ok(thread) => self.sender = Some(Sender { thread, is_done }),
            Err(_) => self.courier = lock(&courier).take(),
        }
    }

    /// Takes the courier back if it is done, or `waits` for that. False if its sending has failed.
    fn finish_sending(&mut self, waits: bool) -> bool {
        let sender = self
            .sender
            .take_if(|sender| waits || sender.is_done.load(Ordering::Acquire));
        let Some((courier, sent)) = sender.and_then(|sender| sender.thread.join()?) else {
            return true;
        };
        self.courier = Some(courier);
        self.run.note_sent(&sent);
        self.warn(&sent);
        sent.is_complete
    }

    fn warn(&mut self, sent: &Sent) {
        if let Some(cause) = &sent.trouble
            && let Some((stderr, warning)) = self.warning.take()
        {
            stderr.print_if_room(&format!("{warning}: {cause}"));
        }
    }
}

fn send(courier: &mut Courier, outboxes: &[Outbox], session: &str, watch: &OptOutWatch) -> Sent {
    courier.send(outboxes, session, &|| watch.may_send())
}
