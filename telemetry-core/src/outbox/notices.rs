//! What the user has been told, and has said yes to.

use std::io;

use telemetry_format::diff::{Diff, Effect};
use telemetry_format::text;

use super::entry::{Entry, FileKind, short};
use super::files::{Outbox, Synced};
use super::lock::PATIENCE;

/// After a notice on a terminal, nothing leaves for this long, so that a person can say no.
const TIME_TO_REFUSE_S: u64 = 600;

pub(super) fn is_notice(entry: &Entry) -> bool {
    matches!(entry.kind, FileKind::Logged | FileKind::Shown)
}

impl Outbox {
    /// From old to new.
    fn notices(&self) -> Vec<Entry> {
        let mut entries = self.entries().unwrap_or_default();
        entries.retain(is_notice);
        entries
    }

    /// Each way in which this build collects more than the kept manifest of that digest.
    pub(crate) fn widenings(&self, digest: &str, is_survey: bool) -> Vec<String> {
        if self.manifest.digest.starts_with(digest) {
            return Vec::new();
        }
        let Ok(Some(old)) = self.manifest_of(digest) else {
            let unknown = "the earlier release's manifest cannot be read, so any of it may be new";
            return vec![unknown.to_owned()];
        };
        let changes = Diff::between(&old, &self.manifest).changes.into_iter();
        changes
            .filter(|change| change.rule.effect == Effect::Widens)
            // At the survey's level, a new key or event is never sent.
            .filter(|change| !is_survey || ["question", "app"].contains(&&*change.place))
            .map(|change| format!("{} `{}` {}", change.place, change.key, change.detail))
            .map(|line| text::line(&line))
            .collect()
    }

    /// `None` if the user has had a notice that covers this build. Otherwise what is new since the
    /// last notice. A log's notice does not count for a terminal.
    pub(crate) fn due_notice(&self, on_terminal: bool, is_survey: bool) -> Option<Vec<String>> {
        let mut notices = self.notices();
        notices.retain(|notice| !on_terminal || notice.kind == FileKind::Shown);
        let own = short(&self.manifest.digest);
        if notices.iter().any(|notice| notice.manifest == own) {
            return None;
        }
        if let Some(last) = notices.last()
            && self.widenings(&last.manifest, is_survey).is_empty()
        {
            // So that later runs need not compare the manifests.
            let covered = Entry {
                manifest: own,
                ..last.clone()
            };
            let _ = self.create(&covered, "");
            return None;
        }
        Some(self.news(is_survey))
    }

    /// What this build collects beyond the last other build whose notice the user has had.
    pub(crate) fn news(&self, is_survey: bool) -> Vec<String> {
        let of_version_1 = self.state().ok().flatten().unwrap_or_default().seen;
        let of_notices = self.notices().into_iter().map(|notice| notice.manifest);
        let mut digests = of_version_1.into_iter().take(1).chain(of_notices);
        let last = digests.rfind(|digest| !self.manifest.digest.starts_with(digest));
        last.map_or(Vec::new(), |digest| self.widenings(&digest, is_survey))
    }

    /// Of the processes that start together, only the first gets to `show` the notice. Says whether the
    /// user has been told. If not, the notice stays due.
    pub(crate) fn mark_notice_seen(&self, on_terminal: bool, show: impl FnOnce() -> bool) -> bool {
        let kind = match on_terminal {
            true => FileKind::Shown,
            false => FileKind::Logged,
        };
        let sign = Entry {
            destination: "0".to_owned(),
            ..self.entry(kind, self.machine.now(), "0")
        };
        let is_the_same = |other: &Entry| (other.kind, &other.manifest) == (kind, &sign.manifest);
        let is_taken = self.notices().iter().any(is_the_same)
            || self
                .create(&sign, "")
                .is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists);
        let is_told = is_taken || show();
        if !is_told {
            let _ = self.remove(&sign);
        }
        is_told
    }

    /// Until when the user has time to say no, if that is in the future.
    pub(crate) fn held_until(&self, entries: &[Entry]) -> Option<u64> {
        let now = self.machine.now();
        let is_recent = |notice: &&Entry| {
            notice.kind == FileKind::Shown && now.abs_diff(notice.time) < TIME_TO_REFUSE_S
        };
        Some(entries.iter().rfind(is_recent)?.time + TIME_TO_REFUSE_S)
    }

    /// The digest of the manifest that the user has said yes to.
    pub(crate) fn accepted(&self) -> Option<String> {
        self.state().ok()??.accepted
    }

    /// Keeps the user's yes to this build's manifest, or a no, after which the user is not asked again.
    pub(crate) fn keep_reply(&self, is_accepted: bool) -> io::Result<()> {
        self.set_up()?;
        let mut locked = self.lock(PATIENCE)?;
        locked.state.has_declined = !is_accepted;
        locked.state.accepted = is_accepted.then(|| self.manifest.digest.clone());
        self.write_state(&locked.state, Synced::Yes)
    }
}
