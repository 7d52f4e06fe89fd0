//! `state.json`: whose folder it is, and how old. None of it is ever sent.

use std::io::{self, ErrorKind};

use serde::{Deserialize, Serialize};

use super::entry::{Entry, FileKind};
use super::files::{Outbox, Synced};
use crate::machine::{DAY_S, HOUR_S, start_of_day};

pub(super) const NAME: &str = "state.json";
const VERSION: u64 = 2;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct FolderState {
    /// The version of the whole folder's format.
    state_version: u64,
    app: String,
    /// Unix seconds. A folder that came with a container's image is as old as that container.
    pub(super) created: u64,
    /// The container that the folder was last used in.
    container: Option<String>,
    /// The digest of the manifest that the user said yes to.
    pub(crate) accepted: Option<String>,
    /// Whether the user was asked, and said no.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) has_declined: bool,
    /// When the period of the last answer to the survey ends.
    pub(crate) answered_until: Option<u64>,
    /// The last day that version 1 counted, whatever the destination.
    pub(super) counted_day: Option<u64>,
    /// In version 1: the manifests whose notice was shown, from new to old.
    #[serde(default, skip_serializing)]
    pub(super) seen: Vec<String>,
}

/// The keys that every version has.
#[derive(Default, Deserialize)]
struct Heading {
    state_version: Option<u64>,
    app: Option<String>,
}

impl FolderState {
    /// Whether the folder has lasted an hour.
    pub(crate) fn is_install(&self, now: u64) -> bool {
        now.saturating_sub(self.created) >= HOUR_S
    }

    /// When the folder turned an hour old, if that was today.
    pub(crate) fn became_install_today(&self, now: u64) -> Option<u64> {
        let time = self.created.saturating_add(HOUR_S);
        (start_of_day(now)..=now).contains(&time).then_some(time)
    }

    /// When the survey's next answer is drawn. A folder that is thrown away within a week has none.
    pub(crate) fn answer_due(&self) -> u64 {
        let of_age = self.created.saturating_add(7 * DAY_S);
        self.answered_until.unwrap_or(0).max(of_age)
    }
}

impl Outbox {
    /// `None` for a folder that is new. The error is `Unsupported` for the folder of a later
    /// release or another program, and `InvalidData` for a damaged folder.
    pub(crate) fn state(&self) -> io::Result<Option<FolderState>> {
        let text = match self.store.read(NAME) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            Err(error) if error.kind() == ErrorKind::InvalidData => String::new(),
            text => text?,
        };
        let heading: Heading = serde_json::from_str(&text).unwrap_or_default();
        let is_foreign = match heading.state_version {
            Some(version) => {
                version > VERSION || heading.app.is_some_and(|app| app != self.manifest.app)
            }
            None => !text.is_empty() && self.entries()?.is_empty(),
        };
        match serde_json::from_str(&text) {
            _ if is_foreign => Err(ErrorKind::Unsupported.into()),
            Ok(state) => Ok(Some(state)),
            Err(_) => Err(ErrorKind::InvalidData.into()),
        }
    }

    /// Makes the folder if it is missing, and brings it up to date. It takes no lock: processes
    /// that do this at once write the same. Gives the state, and the folder's files.
    pub(crate) fn set_up(&self) -> io::Result<(FolderState, Vec<Entry>)> {
        self.store.make()?;
        let (now, container) = (self.machine.now(), self.machine.container());
        // Listed first, so that the files of a process that has just set it up look like no damage.
        let mut entries = self.entries()?;
        let found = match self.state() {
            Err(error) if error.kind() == ErrorKind::InvalidData => None,
            found => found?,
        };
        let mut state = found.clone().unwrap_or_else(|| FolderState {
            state_version: VERSION,
            app: self.manifest.app.clone(),
            created: now,
            container: container.clone(),
            // If the folder has files, its state is damaged or gone, and a recent answer may be forgotten.
            answered_until: (entries.iter().any(|entry| entry.kind != FileKind::Draft))
                .then_some(now + 122 * DAY_S),
            ..FolderState::default()
        });
        if state.state_version < VERSION {
            // In version 1, a marked report counted its day even if the state did not say so yet.
            let marked = entries.iter().rfind(|entry| entry.kind == FileKind::Marked);
            state.counted_day = state
                .counted_day
                .max(marked.map(|entry| entry.time / DAY_S));
            state.state_version = VERSION;
            state.container = container.clone();
            let _ = self.store.remove("state.lock");
        }
        if state.container != container && container.is_some() && !self.store.is_on_a_volume() {
            state.created = now;
            for sign in entries.extract_if(.., |entry| entry.is_sign()) {
                self.remove(&sign)?;
            }
        }
        // A folder that was made while the clock was ahead would never come of age.
        state.created = state.created.min(now);
        state.container = container;
        if found.as_ref() != Some(&state) {
            self.write_state(&state, Synced::No)?;
        }
        self.keep_manifest(&entries)?;
        Ok((state, entries))
    }

    pub(super) fn write_state(&self, state: &FolderState, synced: Synced) -> io::Result<()> {
        self.replace(NAME, &(serde_json::to_string_pretty(state)? + "\n"), synced)
    }
}
