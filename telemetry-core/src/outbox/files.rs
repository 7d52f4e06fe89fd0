//! Reads and writes a store's files, for one build and one destination.

use std::io::{self, ErrorKind};
use std::sync::Arc;

use telemetry_format::json::digest;
use telemetry_format::manifest::Manifest;
use telemetry_format::sort;

use super::entry::{Entry, FileKind, short};
use super::store::{Memory, Store};
use crate::app::Declaration;
use crate::machine::Machine;

/// Room for some 1,500 keys.
const MAX_MANIFEST_BYTES: usize = 400 << 10;

#[derive(Clone)]
pub(crate) struct Outbox {
    pub(super) store: Arc<dyn Store>,
    pub(crate) machine: Arc<dyn Machine>,
    pub(crate) manifest: Arc<Manifest>,
    /// A digest, as a URL can hold a secret.
    pub(super) destination: String,
    /// Whether the store outlasts the process.
    pub(crate) is_folder: bool,
}

/// Whether a text has to outlast a power cut.
#[derive(PartialEq)]
pub(super) enum Synced {
    Yes,
    No,
}

/// The store's files, from old to new. Fails for a folder that is missing, a link, or another user's.
fn entries(store: &dyn Store) -> io::Result<Vec<Entry>> {
    let names = store.list()?;
    let mut entries = Vec::from_iter(names.iter().filter_map(|name| Entry::parse(name)));
    sort::by(&mut entries, Entry::cmp);
    Ok(entries)
}

/// Deletes what waits to be sent, except the survey's answers if `keeps_answers`. It needs no lock.
pub(crate) fn forget_waiting(store: &dyn Store, keeps_answers: bool) {
    for entry in entries(store).unwrap_or_default() {
        let goes = match entry.kind {
            FileKind::Answer | FileKind::Draft => !keeps_answers,
            FileKind::Outcome | FileKind::Dropped => true,
            _ => entry.waits(),
        };
        if goes {
            let _ = store.remove(&entry.to_string());
        }
    }
}

impl Outbox {
    pub(crate) fn in_memory(
        app: &Declaration,
        destination: &str,
        machine: Arc<dyn Machine>,
    ) -> Self {
        Self {
            store: Arc::new(Memory::default()),
            machine,
            manifest: Arc::new(crate::manifest::of(app)),
            destination: short(&digest(destination)),
            is_folder: false,
        }
    }

    pub(crate) fn in_folder(&self, store: Arc<dyn Store>) -> Self {
        Self {
            store,
            is_folder: true,
            ..self.clone()
        }
    }

    pub(crate) fn entries(&self) -> io::Result<Vec<Entry>> {
        entries(&*self.store)
    }

    /// Whether the file is for this destination.
    pub(crate) fn is_for(&self, entry: &Entry) -> bool {
        entry.destination == self.destination
    }

    pub(super) fn entry(&self, kind: FileKind, time: u64, id: &str) -> Entry {
        Entry {
            time,
            id: id.to_owned(),
            kind,
            destination: self.destination.clone(),
            manifest: short(&self.manifest.digest),
            ..Entry::default()
        }
    }

    /// A name that is of no manifest, so that all releases share the file.
    pub(super) fn shared_entry(&self, kind: FileKind, time: u64) -> Entry {
        Entry {
            manifest: "0".to_owned(),
            ..self.entry(kind, time, "0")
        }
    }

    /// A new name that belongs to this process.
    pub(super) fn own_entry(&self, kind: FileKind) -> io::Result<Entry> {
        let id = self.machine.random_id().ok_or(ErrorKind::Unsupported)?;
        Ok(Entry {
            process: self.machine.process().to_owned(),
            ..self.entry(kind, self.machine.now(), &id[..16])
        })
    }

    /// A file that holds no text reads as empty, so an error always means that another try may work.
    pub(crate) fn read(&self, entry: &Entry) -> io::Result<String> {
        match self.store.read(&entry.to_string()) {
            Err(error) if error.kind() == ErrorKind::InvalidData => Ok(String::new()),
            read => read,
        }
    }

    pub(super) fn create(&self, entry: &Entry, text: &str) -> io::Result<()> {
        self.store.create(&entry.to_string(), text)
    }

    /// A reader sees the old text or the new, whenever the process is killed.
    pub(super) fn replace(&self, name: &str, text: &str, synced: Synced) -> io::Result<()> {
        let (store, draft) = (&self.store, self.own_entry(FileKind::Draft)?.to_string());
        store.create(&draft, text)?;
        let whole = match synced {
            Synced::Yes => store.sync(&draft),
            Synced::No => Ok(()),
        };
        if let Err(error) = whole.and_then(|()| store.rename(&draft, name)) {
            let _ = store.remove(&draft);
            return Err(error);
        }
        if synced == Synced::Yes {
            store.sync_names();
        }
        Ok(())
    }

    /// It is no error if the file is gone already.
    pub(crate) fn remove(&self, entry: &Entry) -> io::Result<()> {
        match self.store.remove(&entry.to_string()) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed,
        }
    }

    /// Saves the manifest, so that a later release can make and check reports of this release's counts.
    pub(crate) fn keep_manifest(&self, entries: &[Entry]) -> io::Result<()> {
        let entry = Entry::of_manifest(&self.manifest.digest);
        if !self.is_folder || entries.contains(&entry) {
            return Ok(());
        }
        match self.manifest.to_file() {
            text if text.len() > MAX_MANIFEST_BYTES => Err(ErrorKind::FileTooLarge.into()),
            text => self.replace(&entry.to_string(), &text, Synced::No),
        }
    }

    /// The manifest whose digest starts with `digest`. `None` if its file is missing or damaged.
    pub(super) fn manifest_of(&self, digest: &str) -> io::Result<Option<Arc<Manifest>>> {
        if self.manifest.digest.starts_with(digest) {
            return Ok(Some(Arc::clone(&self.manifest)));
        }
        let text = match self.read(&Entry::of_manifest(digest)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            text => text?,
        };
        let is_whole = |manifest: &Manifest| {
            manifest.app == self.manifest.app && manifest.compute_digest().starts_with(digest)
        };
        Ok(Manifest::parse(&text).ok().filter(is_whole).map(Arc::new))
    }
}
