//! Scrapes Prometheus endpoints while the job runs.

mod prometheus;
mod targets;

use std::collections::BTreeMap;
use std::io::ErrorKind::ConnectionRefused;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant, UNIX_EPOCH};

pub(super) use self::targets::{Target, targets};
use super::collector::health;
use super::config::Scrape;
use super::folder::DataKind;
use super::receiver::OtlpReceiver;

const TIMEOUT: Duration = Duration::from_secs(5);
/// How long a last scrape may hold up a signal, or the run's end.
const LAST_SCRAPE: Duration = Duration::from_secs(1);

/// A thread for each target, so that a hung target delays no other. Dropping it ends the threads.
pub(super) struct Scraper {
    /// Each sender asks a thread for a last scrape. The thread drops the message when it is done.
    watchers: Vec<(Arc<TargetScraper>, Sender<Sender<()>>)>,
}

struct TargetScraper {
    target: Target,
    interval: Option<Duration>,
    receiver: Arc<OtlpReceiver>,
    has_answered: AtomicBool,
    has_bad_lines: AtomicBool,
}

impl Scraper {
    pub(super) fn start(targets: &[Target], config: &Scrape, receiver: &Arc<OtlpReceiver>) -> Self {
        let start = |target: &Target| {
            let watcher = Arc::new(TargetScraper {
                target: target.clone(),
                interval: config.interval_s.map(|seconds| seconds.0),
                receiver: Arc::clone(receiver),
                has_answered: AtomicBool::new(false),
                has_bad_lines: AtomicBool::new(false),
            });
            let (shared, (sender, orders)) = (Arc::clone(&watcher), mpsc::channel());
            thread::spawn(move || shared.run(&orders));
            (watcher, sender)
        };
        let watchers = targets.iter().map(start).collect();
        Self { watchers }
    }

    /// Scrapes now, as the job is ending. From here on, a target that is gone has not died.
    pub(super) fn scrape_before_the_end(&self) {
        let (pending, all_done) = mpsc::channel();
        for (_, thread) in &self.watchers {
            let _ = thread.send(pending.clone());
        }
        drop(pending);
        let _ = all_done.recv_timeout(LAST_SCRAPE);
    }

    /// A sentence for each way in which a service's metrics are missing.
    pub(super) fn dropped(self) -> Vec<String> {
        let mut alike = BTreeMap::<_, Vec<_>>::new();
        for (watcher, _) in &self.watchers {
            let fault = if !watcher.has_answered.load(Relaxed) {
                "no scrape succeeded"
            } else if watcher.has_bad_lines.load(Relaxed) {
                "some lines are not in Prometheus's text format"
            } else {
                continue;
            };
            let Target { name, url, .. } = &watcher.target;
            alike.entry((name, fault)).or_default().push(url);
        }
        let sentence = |((name, fault), urls): (_, Vec<_>)| {
            let (count, url) = (urls.len(), urls[0]);
            format!(
                "metrics of {name:?} are missing from {count} target(s), such as {url}: {fault}"
            )
        };
        alike.into_iter().map(sentence).collect()
    }
}

impl TargetScraper {
    fn run(&self, orders: &Receiver<Sender<()>>) {
        let (client, began) = (health::client(TIMEOUT), Instant::now());
        let (mut counting_since, mut order, mut is_ending) = (None, None, false);
        loop {
            let response = client.get(&self.target.url).call();
            let page = response.and_then(|mut answer| answer.body_mut().read_to_string());
            let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
            match &page {
                // A server that does not listen yet will count from zero.
                Err(ureq::Error::Io(error)) if error.kind() == ConnectionRefused => {
                    counting_since = Some(now)
                }
                Ok(_) if counting_since.is_none() => counting_since = Some(now),
                _ => {}
            }
            if page.is_ok() || !is_ending {
                self.deliver(page.as_deref().ok(), counting_since.unwrap_or(now)..now);
            }
            drop(order);
            // A short job is seen closely, and a long one does not fill the disk.
            let growing = Duration::from_secs((began.elapsed().as_secs() / 60).clamp(1, 15));
            order = match orders.recv_timeout(self.interval.unwrap_or(growing)) {
                Err(RecvTimeoutError::Disconnected) => return,
                order => order.ok(),
            };
            is_ending |= order.is_some();
        }
    }

    fn deliver(&self, page: Option<&str>, times: Range<u64>) {
        let (batch, is_understood) = prometheus::batch(page, &self.target.resource, times);
        if page.is_some() {
            self.has_answered.store(true, Relaxed);
            self.has_bad_lines.fetch_or(!is_understood, Relaxed);
        }
        self.receiver.deliver_own(DataKind::Metrics, &batch);
    }
}
