//! Group commit: the reports that arrive during one sync share the next, within the day's quota.

use std::thread;

use anyhow::{Context, Result};
use tokio::sync::{mpsc, oneshot};

use super::folder::Folder;
use super::log::log;
use super::metrics::Outcome;
use crate::fleet::day::Day;

/// A request's reports, one on each line, and who waits to hear whether they are on disk.
type Entry = (String, oneshot::Sender<Outcome>);

const MAX_GROUP: usize = 1024;

pub(super) struct Committer {
    entries: mpsc::Sender<Entry>,
    pub(super) daily_quota: u64,
}

impl Committer {
    pub(super) fn start(folder: Folder, daily_quota: u64) -> Result<Self> {
        let (entries, receiver) = mpsc::channel(MAX_GROUP);
        thread::Builder::new()
            .name("commit".to_owned())
            .spawn(move || write_groups(&folder, daily_quota, receiver, Day::today))
            .context("cannot start the thread that writes")?;
        Ok(Self {
            entries,
            daily_quota,
        })
    }

    /// `Stored` once all the lines are on disk, else `OverQuota` or `NotStored`.
    pub(super) async fn commit(&self, lines: String) -> Outcome {
        let (sender, outcome) = oneshot::channel();
        // An entry that cannot be sent is dropped, which ends the wait.
        let _ = self.entries.send((lines, sender)).await;
        outcome.await.unwrap_or(Outcome::NotStored)
    }
}

fn write_groups(
    folder: &Folder,
    quota: u64,
    mut entries: mpsc::Receiver<Entry>,
    today: impl Fn() -> Day,
) {
    let (mut group, mut lines, mut last) = (Vec::new(), String::new(), Outcome::Stored);
    while entries.blocking_recv_many(&mut group, MAX_GROUP) > 0 {
        let day = today();
        // The file is the only record of what is used, so a restart forgets nothing.
        let room = quota.saturating_sub(folder.size(day));
        lines.clear();
        let mut admitted = 0;
        while admitted < group.len() && (lines.len() as u64) < room {
            lines.extend([&group[admitted].0, "\n"]);
            admitted += 1;
        }
        let written = (admitted > 0).then(|| folder.append(day, lines.as_bytes()));
        let outcome = match written {
            Some(Ok(())) => Outcome::Stored,
            Some(Err(_)) => Outcome::NotStored,
            None => Outcome::OverQuota,
        };
        // Only changes are logged, as the log may be on the same full disk.
        if outcome != last {
            log(&match written {
                Some(Ok(())) => "storing reports again".to_owned(),
                Some(Err(error)) => format!("cannot store reports, answering 503: {error}"),
                None => {
                    format!("{day} has reached --daily-quota, answering 429 until midnight UTC")
                }
            });
        }
        last = outcome;
        // The room that a failed write left unused is no reason for a 429.
        let of_the_rest = match outcome {
            Outcome::Stored => Outcome::OverQuota,
            other => other,
        };
        for (position, (_, waiter)) in group.drain(..).enumerate() {
            let _ = waiter.send(if position < admitted {
                outcome
            } else {
                of_the_rest
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Opens the folder anew, and commits one group of reports that take 10 bytes each.
    fn commit(path: &std::path::Path, quota: u64, day: u32, reports: usize) -> Vec<Outcome> {
        let (sender, entries) = mpsc::channel(MAX_GROUP);
        let send = move |_| {
            let (waiter, outcome) = oneshot::channel();
            sender.try_send(("123456789".to_owned(), waiter)).unwrap();
            outcome
        };
        let waiting: Vec<_> = (0..reports).map(send).collect();
        write_groups(&Folder::open(path).unwrap(), quota, entries, || Day(day));
        waiting
            .into_iter()
            .map(|outcome| outcome.blocking_recv().unwrap())
            .collect()
    }

    #[test]
    fn the_quota_holds_within_a_group_and_until_the_next_day() {
        use Outcome::{OverQuota, Stored};
        let root = tempfile::tempdir().unwrap();
        let path = root.path();
        assert_eq!(commit(path, 20, 0, 3), [Stored, Stored, OverQuota]);
        assert_eq!(commit(path, 20, 0, 2), [OverQuota, OverQuota]);
        assert_eq!(commit(path, 21, 0, 2), [Stored, OverQuota]);
        assert_eq!(commit(path, 20, 1, 1), [Stored]);
        let folder = Folder::open(path).unwrap();
        assert_eq!([0, 1].map(|day| folder.size(Day(day))), [30, 10]);
    }
}
