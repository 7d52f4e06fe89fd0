//! A flat set of named texts. The pipeline knows no more of a folder than this.

use std::io::{self, ErrorKind};
use std::sync::Mutex;

use crate::contain::lock;
use crate::sorted_map::SortedMap;

pub(crate) trait Store: Send + Sync {
    /// Makes the store if it is missing. No other method does, so a deleted folder stays deleted.
    fn make(&self) -> io::Result<()> {
        Ok(())
    }

    fn list(&self) -> io::Result<Vec<String>>;

    /// The error is `InvalidData` for a file that holds no text.
    fn read(&self, name: &str) -> io::Result<String>;

    fn size(&self, name: &str) -> io::Result<u64>;

    /// Fails if the name is taken. A reader may see only a part of the text, also after a kill.
    fn create(&self, name: &str, text: &str) -> io::Result<()>;

    /// Makes a text outlast a power cut.
    fn sync(&self, _name: &str) -> io::Result<()> {
        Ok(())
    }

    /// Makes the names, as they are now, outlast a power cut, where the system can.
    fn sync_names(&self) {}

    /// Renames in one step, and replaces any text of the new name.
    fn rename(&self, old: &str, new: &str) -> io::Result<()>;

    fn remove(&self, name: &str) -> io::Result<()>;

    /// Whether a process of a release that wrote version 1 holds this file's lock.
    fn is_locked(&self, _name: &str) -> bool {
        false
    }

    /// Whether the store can outlive the container that it is seen from.
    fn is_on_a_volume(&self) -> bool {
        false
    }
}

#[derive(Default)]
pub(crate) struct Memory(Mutex<SortedMap<String, String>>);

impl Store for Memory {
    fn list(&self) -> io::Result<Vec<String>> {
        Ok(lock(&self.0).keys().cloned().collect())
    }

    fn read(&self, name: &str) -> io::Result<String> {
        Ok(lock(&self.0).get(name).ok_or(ErrorKind::NotFound)?.clone())
    }

    fn size(&self, name: &str) -> io::Result<u64> {
        Ok(lock(&self.0).get(name).ok_or(ErrorKind::NotFound)?.len() as u64)
    }

    fn create(&self, name: &str, text: &str) -> io::Result<()> {
        let mut texts = lock(&self.0);
        if texts.get(name).is_some() {
            return Err(ErrorKind::AlreadyExists.into());
        }
        texts.insert(name.to_owned(), text.to_owned());
        Ok(())
    }

    fn rename(&self, old: &str, new: &str) -> io::Result<()> {
        let mut texts = lock(&self.0);
        let text = texts.remove(old).ok_or(ErrorKind::NotFound)?;
        texts.insert(new.to_owned(), text);
        Ok(())
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        lock(&self.0).remove(name).ok_or(ErrorKind::NotFound)?;
        Ok(())
    }
}
