//! Decides when an idle connection makes way for a new one.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

/// Long enough for a request to follow its connection, and well within the 2 s that a host waits.
const GRACE: Duration = Duration::from_millis(500);

/// Since when a connection has waited for its client. `None` while the client waits for us.
pub(super) struct Idleness(Mutex<Option<Instant>>);

impl Idleness {
    pub(super) fn new() -> Self {
        Self(Mutex::new(Some(Instant::now())))
    }

    /// The client has made progress, and the next step is again its own.
    pub(super) fn wait_for_client(&self) {
        *self.idle_since() = Some(Instant::now());
    }

    /// A whole report has arrived, and will be answered however long the disk takes.
    pub(super) fn work(&self) {
        *self.idle_since() = None;
    }

    /// Ends once the connection is idle while a new one waits for a place.
    pub(super) async fn displaced(&self, mut crowded: watch::Receiver<bool>) {
        while crowded.wait_for(|crowded| *crowded).await.is_ok() && crowded.has_changed().is_ok() {
            let since = self.idle_since().unwrap_or_else(Instant::now);
            if since.elapsed() >= GRACE {
                return;
            }
            sleep_until(since + GRACE).await;
        }
        // The server is draining, and admits nobody.
        std::future::pending().await
    }

    fn idle_since(&self) -> MutexGuard<'_, Option<Instant>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
