//! One try at delivering reports, whatever the destination.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::os;

pub(crate) trait Transport: Send {
    fn takes_many(&self) -> bool {
        true
    }

    /// Delivers one report on each line. It sets `is_connected` once it has reached the destination.
    fn post(&mut self, lines: &str, is_connected: &Arc<AtomicBool>) -> Result<(), Undelivered>;

    /// Closes the connection after the last report, so that a server cannot link later requests to
    /// these.
    fn hang_up(&mut self) {}
}

pub(crate) struct Undelivered {
    pub(super) verdict: Verdict,
    /// The cause and the remedy, for a user who named the destination.
    pub(super) cause: String,
}

pub(super) enum Verdict {
    /// The destination will never take these reports.
    Invalid,
    /// Another try may work, after any pause that the server has asked for.
    Later { pause_s: Option<u64> },
}

impl Undelivered {
    pub(crate) fn later(cause: impl Into<String>) -> Self {
        Self {
            verdict: Verdict::Later { pause_s: None },
            cause: cause.into(),
        }
    }

    pub(super) fn invalid(cause: String) -> Self {
        Self {
            verdict: Verdict::Invalid,
            cause,
        }
    }

    /// `None` for a success. Only a verdict on the body is final: a login page, a firewall and a
    /// proxy that is set up wrongly all answer in the server's place.
    pub(crate) fn of_status(status: u16, pause_s: Option<u64>) -> Option<Self> {
        let later = |remedy| (Verdict::Later { pause_s }, remedy);
        let (verdict, remedy) = match status {
            200..=299 => return None,
            400 | 413 | 415 | 422 => (Verdict::Invalid, "check that it has this build's manifest"),
            410 => (
                Verdict::Later {
                    pause_s: Some(u64::MAX),
                },
                "it wants no more reports",
            ),
            300..=399 => later("no redirect is followed, so name the final URL"),
            401 | 403 => later("let it take this program's requests"),
            404 | 405 => {
                later("check the URL's path, which is /v1/reports for `telemetry receive`")
            }
            _ => later("check that it is up, and has room"),
        };
        let cause = format!("the server answered {status}; {remedy}");
        Some(Self { verdict, cause })
    }
}

/// Fails while our next socket or file would get the number of stdout or stderr.
pub(super) fn with_open_streams() -> Result<(), Undelivered> {
    match os::stderr::or_stdout_is_closed() {
        true => Err(Undelivered::later(
            "stdout or stderr is closed; point it at /dev/null",
        )),
        false => Ok(()),
    }
}
