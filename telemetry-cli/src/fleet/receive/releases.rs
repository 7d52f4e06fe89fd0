//! The manifests that the receiver knows, and how it takes up those of a new release.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use telemetry_format::check::{Checker, Fault};
use tokio::sync::{Mutex, Notify, watch};
use tokio::task::block_in_place;

use crate::fleet::inbox::body::{self, Kept};
use crate::fleet::log::log;
use crate::fleet::manifests::{FoundManifests, Manifests};

/// Anyone can send an unknown digest, so after a reading the next waits at least this long,
const MIN_PAUSE: Duration = Duration::from_secs(1);
/// and this many times as long as the reading took.
const PAUSE_FACTOR: u32 = 10;

pub(super) struct Releases {
    manifests: Manifests,
    known: watch::Sender<Known>,
    /// When an unknown digest may next cause a reading. It is locked during one.
    next_reading: Mutex<Instant>,
    /// Tells that the manifest of waiting reports may have come.
    pub(super) arrival: Notify,
}

#[derive(Default)]
struct Known {
    /// The checker is replaced only if its manifests change.
    checker: Arc<Checker>,
    /// What the last reading said of files that it could not use.
    passed_over: Vec<String>,
    is_stale: bool,
}

impl Releases {
    pub(super) fn read(manifests: Manifests) -> Result<Self> {
        let reading = manifests.read_some()?;
        let releases = Self {
            manifests,
            known: watch::Sender::default(),
            next_reading: Mutex::new(Instant::now()),
            arrival: Notify::new(),
        };
        releases.take_up(reading, false);
        Ok(releases)
    }

    pub(super) fn checker(&self) -> Arc<Checker> {
        Arc::clone(&self.known.borrow().checker)
    }

    pub(super) fn count(&self) -> usize {
        self.checker().manifests.len()
    }

    pub(super) fn is_stale(&self) -> bool {
        self.known.borrow().is_stale
    }

    /// A report of an unknown manifest may cause a reading.
    pub(super) async fn check(&self, report: &[u8]) -> Result<Kept, Fault> {
        let checker = self.checker();
        let kept = body::check(&checker, report)?;
        if let Kept::Waiting { .. } = kept {
            self.add_new_if_due(Instant::now()).await;
            // Another request's reading may have found it, too.
            if self.has_changed_since(&checker) {
                return body::check(&self.checker(), report);
            }
        }
        Ok(kept)
    }

    pub(super) fn has_changed_since(&self, checker: &Arc<Checker>) -> bool {
        !Arc::ptr_eq(checker, &self.checker())
    }

    /// For the operator: what the files hold now replaces what is known, unless one is damaged.
    pub(super) async fn reload(&self) {
        let _reading = self.next_reading.lock().await;
        block_in_place(|| self.take_up(self.manifests.read(), true));
        self.log_count();
    }

    /// Never forgets a manifest: any sender can cause this reading, while the folder is half replaced.
    pub(super) async fn add_new_if_due(&self, now: Instant) {
        let mut next_reading = self.next_reading.lock().await;
        if now < *next_reading {
            return;
        }
        let (started, before) = (Instant::now(), self.checker());
        block_in_place(|| self.take_up(self.manifests.read(), false));
        *next_reading = Instant::now() + MIN_PAUSE.max(started.elapsed() * PAUSE_FACTOR);
        if self.has_changed_since(&before) {
            self.log_count();
        }
    }

    fn take_up(&self, reading: FoundManifests, may_forget: bool) {
        let (passed_over, is_stale) = (reading.passed_over(), !reading.errors.is_empty());
        let (mut checker, before) = (reading.checker, self.checker());
        if !may_forget || is_stale || checker.manifests.is_empty() {
            for rules in &before.manifests {
                // This cannot fail, since the manifest was accepted before.
                let _ = checker.add(rules.manifest.clone());
            }
        }
        if digests(&checker) != digests(&before) {
            (self.known).send_modify(|known| known.checker = Arc::new(checker));
            self.arrival.notify_one();
        }
        self.known.send_modify(|known| {
            let is_news = |line: &&String| !known.passed_over.contains(line);
            passed_over
                .iter()
                .filter(is_news)
                .for_each(|line| log(line));
            (known.passed_over, known.is_stale) = (passed_over, is_stale);
        });
    }

    fn log_count(&self) {
        log(&format!(
            "read the manifests again: {} in use",
            self.count()
        ));
    }
}

fn digests(checker: &Checker) -> BTreeSet<&String> {
    let manifests = checker.manifests.iter();
    manifests.map(|rules| &rules.manifest.digest).collect()
}

#[cfg(test)]
mod tests {
    use clap::{Args, Command, FromArgMatches};

    use super::*;

    #[tokio::test(flavor = "multi_thread")]
    async fn unknown_digests_cause_no_reading_during_the_pause() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("manifest.json");
        std::fs::write(
            &path,
            include_str!("../../../tests/receiving/frozen/v1/manifest.json"),
        )
        .unwrap();
        let words = ["receive", "--manifest", path.to_str().unwrap()];
        let matches = Manifests::augment_args(Command::new("receive")).get_matches_from(words);
        let releases = Releases::read(Manifests::from_arg_matches(&matches).unwrap()).unwrap();

        let start = Instant::now();
        releases.add_new_if_due(start).await;
        std::fs::write(&path, "{").unwrap();
        releases.add_new_if_due(start + MIN_PAUSE / 2).await;
        assert!(!releases.is_stale());
        releases.add_new_if_due(start + MIN_PAUSE * 3600).await;
        assert!(releases.is_stale());
    }
}
