//! What the pipeline asks of the machine. It is passed in, so that a test can play weeks in a moment.

use std::path::Path;
use std::sync::OnceLock;
use std::time::{Duration, Instant, SystemTime};

use crate::app::Declaration;
use crate::{os, system};

pub(crate) const HOUR_S: u64 = 3600;
pub(crate) const DAY_S: u64 = 24 * HOUR_S;

/// The UTC midnight at or before a time, in Unix seconds.
pub(crate) fn start_of_day(time: u64) -> u64 {
    time - time % DAY_S
}

pub(crate) trait Machine: Send + Sync {
    /// The time in Unix seconds. It can jump either way.
    fn now(&self) -> u64;

    /// The time since the reporter started. It never goes back.
    fn uptime(&self) -> Duration;

    fn sleep(&self, time: Duration);

    /// `None` if the system gives no random numbers.
    fn random(&self) -> Option<u128>;

    /// This process's name, in hex digits.
    fn process(&self) -> &str;

    /// `None` for a process that cannot be seen from here, as on another machine.
    fn is_running(&self, process: &str) -> Option<bool>;

    /// The JSON of a report's `system`.
    fn facts(&self, app: &Declaration) -> String;

    /// Tells this container from any other of the same image. `None` outside a container.
    fn container(&self) -> Option<String>;

    /// When this UTC day began.
    fn today(&self) -> u64 {
        start_of_day(self.now())
    }

    /// 128 random bits in hex.
    fn random_id(&self) -> Option<String> {
        self.random().map(|bits| format!("{bits:032x}"))
    }
}

/// The machine that the process runs on.
pub(crate) struct ThisMachine {
    started: Instant,
    process: OnceLock<String>,
}

impl ThisMachine {
    pub(crate) fn new() -> Self {
        Self {
            started: Instant::now(),
            process: OnceLock::new(),
        }
    }
}

impl Machine for ThisMachine {
    fn now(&self) -> u64 {
        let since_1970 = SystemTime::UNIX_EPOCH.elapsed();
        since_1970.unwrap_or_default().as_secs()
    }

    fn uptime(&self) -> Duration {
        self.started.elapsed()
    }

    fn sleep(&self, time: Duration) {
        std::thread::sleep(time);
    }

    fn random(&self) -> Option<u128> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).ok()?;
        Some(u128::from_le_bytes(bytes))
    }

    fn process(&self) -> &str {
        self.process.get_or_init(os::process::name)
    }

    fn is_running(&self, process: &str) -> Option<bool> {
        os::process::is_running(process, self.process())
    }

    fn facts(&self, app: &Declaration) -> String {
        (app.system.probe)().capture().0.config_json().to_owned()
    }

    /// A container has a host name of its own, or else a marker file that was made for it.
    fn container(&self) -> Option<String> {
        system::probe::in_container(Path::new("/")).then(|| {
            let made = ["/.dockerenv", "/run/.containerenv"]
                .map(|marker| Path::new(marker).metadata().ok()?.modified().ok());
            let name = os::process::host_name();
            telemetry_format::json::digest(&format!("{name} {made:?}"))[..16].to_owned()
        })
    }
}
