//! Group commit: the reports that arrive during one sync share the next, within the day's quota.

use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use anyhow::{Context, Result};
use tokio::sync::{mpsc, oneshot};

use super::metrics::Fate;
use crate::fleet::day::Day;
use crate::fleet::inbox::body::Kept;
use crate::fleet::inbox::folder::{Additions, Folder, Shelf};
use crate::fleet::log::log;

/// A request's reports, and who waits to hear whether they are on disk.
type PendingRequest = (Vec<Kept>, oneshot::Sender<Fate>);

const MAX_GROUP: usize = 1024;

/// The size at which a day's file is full.
#[derive(Clone, Copy)]
pub(super) struct Quotas {
    pub(super) checked: u64,
    pub(super) waiting: u64,
}

pub(super) struct Committer {
    entries: mpsc::Sender<PendingRequest>,
    pub(super) quotas: Quotas,
}

impl Committer {
    pub(super) fn start(folder: Arc<Mutex<Folder>>, quotas: Quotas) -> Result<Self> {
        let (entries, receiver) = mpsc::channel(MAX_GROUP);
        thread::Builder::new()
            .name("commit".to_owned())
            .spawn(move || write_groups(&folder, quotas, receiver, Day::today))
            .context("cannot start the thread that writes")?;
        Ok(Self { entries, quotas })
    }

    /// `Stored` once all the reports are on disk, else `OverQuota` or `NotStored`.
    pub(super) async fn commit(&self, reports: Vec<Kept>) -> Fate {
        let (sender, outcome) = oneshot::channel();
        // An entry that cannot be sent is dropped, which ends the wait.
        let _ = self.entries.send((reports, sender)).await;
        outcome.await.unwrap_or(Fate::NotStored)
    }
}

fn write_groups(
    folder: &Mutex<Folder>,
    quotas: Quotas,
    mut entries: mpsc::Receiver<PendingRequest>,
    today: impl Fn() -> Day,
) {
    let (mut group, mut was_failing) = (Vec::new(), false);
    // The last day on which each quota was logged as reached.
    let mut logged = [None; 2];
    while entries.blocking_recv_many(&mut group, MAX_GROUP) > 0 {
        let folder = folder.lock().unwrap_or_else(PoisonError::into_inner);
        let (day, mut additions) = (today(), Additions::default());
        // The files are the only record of what is used, so a restart forgets nothing.
        let rooms = [
            (Shelf::Checked, quotas.checked, "--daily-quota"),
            (Shelf::Waiting, quotas.waiting, "--waiting-quota"),
        ]
        .map(|(shelf, quota, flag)| (shelf, quota.saturating_sub(folder.size(shelf, day)), flag));
        let mut admitted = Vec::new();
        for (reports, waiter) in group.drain(..) {
            let full = rooms.iter().position(|&(shelf, room, _)| {
                additions.size(shelf, day) >= room && reports.iter().any(|it| it.shelf() == shelf)
            });
            if full.is_none() {
                (reports.iter()).for_each(|it| additions.push(it.shelf(), day, it.line()));
            }
            admitted.push((waiter, full));
        }
        let has_written = admitted.iter().any(|(_, full)| full.is_none());
        let written = folder.append(&additions);
        // Only changes are logged, as the log may be on the same full disk.
        if has_written && written.is_err() != was_failing {
            was_failing = written.is_err();
            log(&match &written {
                Ok(()) => "storing reports again".to_owned(),
                Err(error) => format!("cannot store reports, answering 503: {error}"),
            });
        }
        for (waiter, full) in admitted {
            let _ = waiter.send(match (&written, full) {
                // The room that a failed write left unused is no reason for a 429.
                (Err(_), _) => Fate::NotStored,
                (Ok(()), None) => Fate::Stored,
                (Ok(()), Some(full)) => {
                    if logged[full].replace(day) != Some(day) {
                        let (.., flag) = rooms[full];
                        log(&format!(
                            "{day} has reached {flag}, answering 429 until midnight UTC"
                        ));
                    }
                    Fate::OverQuota
                }
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Opens the folder anew, and commits one group of reports that take 10 bytes each.
    fn commit(path: &std::path::Path, quota: u64, day: u32, reports: usize) -> Vec<Fate> {
        let (sender, entries) = mpsc::channel(MAX_GROUP);
        let send = move |_| {
            let (waiter, outcome) = oneshot::channel();
            let report = Kept::Checked("123456789".to_owned());
            sender.try_send((vec![report], waiter)).unwrap();
            outcome
        };
        let waiting: Vec<_> = (0..reports).map(send).collect();
        let quotas = Quotas {
            checked: quota,
            waiting: 0,
        };
        write_groups(&Folder::open(path).unwrap().into(), quotas, entries, || {
            Day(day)
        });
        waiting
            .into_iter()
            .map(|outcome| outcome.blocking_recv().unwrap())
            .collect()
    }

    #[test]
    fn the_quota_holds_within_a_group_and_until_the_next_day() {
        use Fate::{OverQuota, Stored};
        let root = tempfile::tempdir().unwrap();
        let path = root.path();
        assert_eq!(commit(path, 20, 0, 3), [Stored, Stored, OverQuota]);
        assert_eq!(commit(path, 20, 0, 2), [OverQuota, OverQuota]);
        assert_eq!(commit(path, 21, 0, 2), [Stored, OverQuota]);
        assert_eq!(commit(path, 20, 1, 1), [Stored]);
        let folder = Folder::open(path).unwrap();
        assert_eq!(
            [0, 1].map(|day| folder.size(Shelf::Checked, Day(day))),
            [30, 10]
        );
    }
}
