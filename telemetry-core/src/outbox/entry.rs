//! The name of a file in the folder, which says all that is needed without reading it.

use std::fmt;

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident $word:literal,)*) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
        pub(crate) enum FileKind { $($(#[$doc])* $kind),* }

        const KINDS: &[(FileKind, &str)] = &[$((FileKind::$kind, $word)),*];
    };
}

kinds! {
    /// A report that was delivered.
    Sent "sent",
    /// A report that waits. A second line has the rest of its `Sealed`.
    Report "report",
    /// A report that waits, and has marks.
    Marked "marked",
    /// An answer to the survey that waits.
    Answer "answer",
    /// The `Usage` of a run, as it was last saved.
    Running "running",
    /// The `Usage` of a run that has ended.
    Ended "ended",
    /// The `Usage` of a day's runs with one setup. A second line names the last runs that were added.
    Sum "sum",
    /// In version 1: the `lost` report of a session, which held a lock on it.
    OldSession "session",
    /// In version 1: the daily report of one run.
    OldRun "run",
    /// In version 1: the daily report of several runs, with a second line as in a sum.
    OldTotals "totals",
    /// A file that is being written.
    #[default]
    Draft "draft",
    /// A manifest that another file names.
    Manifest "manifest",
    /// The marks of the reports that were delivered.
    Spent "spent",
    /// The process in the name holds the lock, or wants it.
    Lock "lock",
    /// The names of the reports that the process in the name is sending.
    Claim "claim",
    /// The notice for the manifest in the name was written to a log.
    Logged "logged",
    /// The notice for the manifest in the name was shown on a terminal.
    Shown "shown",
    /// The day in the name has had its first session.
    Day "day",
    /// An exit has waited on the day in the name.
    Waited "waited",
    /// An exit that was a failure has waited on the day in the name, after another.
    WaitedAgain "waitedagain",
    /// A daily tool has sent the runs of its folder's first hour.
    Early "early",
    /// A try to send failed.
    Failed "failed",
    /// The server wants no report until the time in the name.
    Paused "paused",
    /// An uploader was started, and has not finished.
    Upload "upload",
    /// How a run ended, if the host could not wait until the run's file said so.
    Outcome "outcome",
    /// How many events a report had that was given up. The next report counts them as dropped.
    Dropped "dropped",
}

/// `KIND-TIME-DESTINATION-MANIFEST-ID[.REVISION[.PROCESS]].json`. Entries sort from old to new.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Entry {
    /// Unix seconds.
    pub(crate) time: u64,
    pub(super) id: String,
    /// Each time that a run saves its counts, it makes a new file with the next revision.
    pub(super) revision: u64,
    pub(crate) kind: FileKind,
    /// The start of the destination's digest.
    pub(super) destination: String,
    /// The start of the manifest's digest.
    pub(super) manifest: String,
    /// The owner, for a file that is of use only while its owner runs.
    pub(super) process: String,
}

pub(super) fn short(digest: &str) -> String {
    digest.chars().take(16).collect()
}

impl Entry {
    pub(super) fn of_manifest(digest: &str) -> Self {
        Self {
            kind: FileKind::Manifest,
            destination: "0".to_owned(),
            manifest: short(digest),
            id: "0".to_owned(),
            ..Self::default()
        }
    }

    /// `None` for a file that we did not make.
    pub(super) fn parse(name: &str) -> Option<Self> {
        let mut parts = name.strip_suffix(".json")?.split(['-', '.']);
        let word = parts.next()?;
        let is_hex = |part: &&str| part.bytes().all(|digit| digit.is_ascii_hexdigit());
        let mut next = || parts.next().filter(is_hex);
        let entry = Self {
            kind: KINDS.iter().find(|(_, own)| *own == word)?.0,
            time: next()?.parse().ok()?,
            destination: next()?.to_owned(),
            manifest: next()?.to_owned(),
            id: next()?.to_owned(),
            revision: next().map_or(Ok(0), str::parse).ok()?,
            process: next().unwrap_or_default().to_owned(),
        };
        (entry.to_string() == name).then_some(entry)
    }

    pub(super) fn as_kind(&self, kind: FileKind) -> Self {
        Self {
            kind,
            ..self.clone()
        }
    }

    /// Whether the file holds something that has not been sent.
    pub(crate) fn waits(&self) -> bool {
        (FileKind::Report..=FileKind::OldTotals).contains(&self.kind)
    }

    /// Whether the file is ready to be sent.
    pub(crate) fn is_sealed(&self) -> bool {
        (FileKind::Report..=FileKind::Answer).contains(&self.kind)
    }

    /// Whether the file is one run's own file.
    pub(super) fn is_run(&self) -> bool {
        matches!(self.kind, FileKind::Running | FileKind::Ended)
    }

    /// Whether the file is an empty file that tells runs when to send.
    pub(super) fn is_sign(&self) -> bool {
        (FileKind::Day..=FileKind::Upload).contains(&self.kind)
    }

    /// Whether the file holds counts that are in no report yet.
    pub(crate) fn is_unsealed(&self) -> bool {
        self.waits() && !self.is_sealed()
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (word, time, id) = (KINDS[self.kind as usize].1, self.time, &self.id);
        write!(
            out,
            "{word}-{time}-{}-{}-{id}",
            self.destination, self.manifest
        )?;
        if self.revision > 0 || !self.process.is_empty() {
            write!(out, ".{}", self.revision)?;
        }
        if !self.process.is_empty() {
            write!(out, ".{}", self.process)?;
        }
        out.write_str(".json")
    }
}
