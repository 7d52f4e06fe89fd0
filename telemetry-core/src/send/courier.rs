//! Sends all that waits. A session, the uploader and `inspect` all use this one function.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use telemetry_format::limits::MAX_REPORT_BYTES;

use super::transport::{Transport, Undelivered, Verdict};
use crate::contain;
use crate::outbox::{FileKind, Outbox};

/// What a new connection carries in its first round trip. Each further request may be twice as
/// large, so that even a short wait on a slow link delivers something.
const FIRST_REQUEST_BYTES: usize = 14 << 10;
/// A failure that comes this soon, as on a machine that is offline, has kept nobody waiting.
const AT_ONCE: Duration = Duration::from_millis(100);

pub(crate) struct Courier {
    pub(crate) transport: Box<dyn Transport>,
    /// At the survey's level, full reports stay where they are.
    pub(crate) only_answers: bool,
    /// The user's `<APP>_TELEMETRY_ACCEPT`.
    pub(crate) accepted: Option<String>,
    /// Whether the current sending has reached its destination.
    pub(crate) is_connected: Arc<AtomicBool>,
}

/// What became of one sending.
#[derive(Default)]
pub(crate) struct Sent {
    /// Whether the sending went on until nothing was left.
    pub(crate) is_complete: bool,
    /// Why a report was not delivered, with the remedy.
    pub(crate) trouble: Option<String>,
    /// Whether a report of this session was given up.
    pub(crate) has_given_up: bool,
}

impl Courier {
    pub(crate) fn new(transport: Box<dyn Transport>) -> Self {
        Self {
            transport,
            only_answers: false,
            accepted: None,
            is_connected: Arc::default(),
        }
    }

    /// `may_send` is asked before each request.
    pub(crate) fn send(
        &mut self,
        outboxes: &[Outbox],
        session: &str,
        may_send: &dyn Fn() -> bool,
    ) -> Sent {
        let mut sent = Sent {
            is_complete: true,
            ..Sent::default()
        };
        for outbox in outboxes {
            let started = outbox.machine.uptime();
            match self.empty(outbox, session, may_send, &mut sent) {
                Ok(End::Emptied) => continue,
                Ok(End::Forbidden) => {}
                Ok(End::Failed { pause_s }) => {
                    let is_at_once = outbox.machine.uptime() < started + AT_ONCE;
                    for outbox in outboxes {
                        outbox.note_failure(pause_s);
                        if is_at_once {
                            outbox.remove_signs(FileKind::Waited);
                        }
                    }
                }
                // The reports in memory can leave all the same.
                Err(error) => {
                    sent.trouble
                        .get_or_insert(format!("its folder cannot be used: {error}"));
                    sent.is_complete = false;
                    continue;
                }
            }
            sent.is_complete = false;
            break;
        }
        self.transport.hang_up();
        self.is_connected.store(false, Ordering::Relaxed);
        if sent.is_complete {
            outboxes
                .iter()
                .for_each(|outbox| outbox.remove_signs(FileKind::Failed));
        }
        sent
    }

    fn empty(
        &mut self,
        outbox: &Outbox,
        session: &str,
        may_send: &dyn Fn() -> bool,
        sent: &mut Sent,
    ) -> io::Result<End> {
        let mut room = if self.transport.takes_many() {
            FIRST_REQUEST_BYTES
        } else {
            0
        };
        while let Some(claim) = outbox.claim(room, self.only_answers, self.accepted.as_deref())? {
            if !may_send() {
                return Ok(End::Forbidden);
            }
            let (reports, transport) = (claim.reports(), &mut self.transport);
            let posted =
                contain::panics(|| transport.post(&reports.join("\n"), &self.is_connected));
            let panicked = || Err(Undelivered::invalid("the sink panicked".to_owned()));
            let Err(Undelivered { verdict, cause }) = posted.unwrap_or_else(panicked) else {
                claim.delivered()?;
                room = (2 * room).min(MAX_REPORT_BYTES);
                continue;
            };
            match verdict {
                Verdict::Later { pause_s } => {
                    sent.trouble = Some(cause);
                    return Ok(End::Failed { pause_s });
                }
                // Try the reports singly: one may be at fault, or the server may take only one at a
                // time.
                Verdict::Invalid if reports.len() > 1 => room = 0,
                Verdict::Invalid => {
                    sent.trouble = Some(cause);
                    sent.has_given_up |= claim.give_up(session)?;
                }
            }
        }
        Ok(End::Emptied)
    }
}

enum End {
    Emptied,
    /// The user has opted out, or the host has gone on without us.
    Forbidden,
    Failed {
        pause_s: Option<u64>,
    },
}
