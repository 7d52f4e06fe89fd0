//! The store on disk. Its files are private to the user, and are never reached through a link.
//!
//! No file stays open between two calls, as the host may close any descriptor and use its number.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::PathBuf;

use super::store::Store;
use crate::os::{process, user};

/// No file of ours is longer, since the whole folder is not.
const MAX_BYTES: u64 = 2 << 20;

pub(crate) struct Folder {
    pub(crate) path: PathBuf,
}

impl Folder {
    /// Fails unless the path is a real folder of this user's.
    fn check(&self) -> io::Result<fs::Metadata> {
        let metadata = self.path.symlink_metadata()?;
        match metadata.is_dir() && user::is_own(&metadata) {
            true => Ok(metadata),
            false => Err(ErrorKind::PermissionDenied.into()),
        }
    }

    /// Whether the folder can be used or made, as far as can be told without writing.
    pub(crate) fn may_be_usable(&self) -> bool {
        let mut ancestors = self.path.ancestors();
        match ancestors.find(|path| path.symlink_metadata().is_ok()) {
            Some(path) if path == self.path => self.check().is_ok() && user::may_write_to(path),
            Some(parent) => {
                parent.is_dir() && user::may_write_to(parent) && user::may_create(&self.path)
            }
            None => false,
        }
    }

    fn open(&self, name: &str, options: &mut OpenOptions) -> io::Result<File> {
        // Without the second flag, opening a planted pipe would wait for ever.
        #[cfg(unix)]
        options
            .mode(0o600)
            .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
        // FILE_FLAG_OPEN_REPARSE_POINT
        #[cfg(windows)]
        std::os::windows::fs::OpenOptionsExt::custom_flags(options, 0x0020_0000);
        options.open(self.path.join(name))
    }
}

impl Store for Folder {
    fn make(&self) -> io::Result<()> {
        if self.check().is_err() && user::may_create(&self.path) {
            let mut builder = DirBuilder::new();
            #[cfg(unix)]
            builder.mode(0o700);
            builder.recursive(true).create(&self.path)?;
        }
        let _metadata = self.check()?;
        // Kubernetes opens a volume's folders to a group at each mount.
        #[cfg(unix)]
        if _metadata.mode() & 0o077 != 0 {
            fs::set_permissions(&self.path, fs::Permissions::from_mode(0o700))?;
        }
        Ok(())
    }

    fn list(&self) -> io::Result<Vec<String>> {
        self.check()?;
        let name = |file: fs::DirEntry| file.file_name().to_string_lossy().into_owned();
        fs::read_dir(&self.path)?
            .map(|file| file.map(name))
            .collect()
    }

    fn read(&self, name: &str) -> io::Result<String> {
        let metadata = self.path.join(name).symlink_metadata()?;
        if !metadata.is_file() || metadata.len() > MAX_BYTES {
            return Err(ErrorKind::InvalidData.into());
        }
        let mut text = String::with_capacity(metadata.len() as usize + 1);
        let file = self.open(name, File::options().read(true))?;
        file.take(MAX_BYTES).read_to_string(&mut text)?;
        Ok(text)
    }

    fn size(&self, name: &str) -> io::Result<u64> {
        Ok(self.path.join(name).symlink_metadata()?.len())
    }

    fn create(&self, name: &str, text: &str) -> io::Result<()> {
        if !process::may_write(text.len() as u64) {
            return Err(ErrorKind::FileTooLarge.into());
        }
        let mut file = self.open(name, File::options().write(true).create_new(true))?;
        let written = file.write_all(text.as_bytes());
        written.inspect_err(|_| _ = self.remove(name))
    }

    fn sync(&self, name: &str) -> io::Result<()> {
        self.open(name, File::options().write(true))?.sync_data()
    }

    fn sync_names(&self) {
        if let Ok(folder) = File::open(&self.path) {
            let _ = folder.sync_all();
        }
    }

    fn rename(&self, old: &str, new: &str) -> io::Result<()> {
        fs::rename(self.path.join(old), self.path.join(new))
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        fs::remove_file(self.path.join(name))
    }

    fn is_locked(&self, name: &str) -> bool {
        // NFS gives no such lock on a file that is open only for reading.
        let file = self.open(name, File::options().write(true));
        file.is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
    }

    fn is_on_a_volume(&self) -> bool {
        let mounts = fs::read("/proc/self/mountinfo").unwrap_or_default();
        let path = self.path.canonicalize().unwrap_or_default();
        String::from_utf8_lossy(&mounts)
            .lines()
            .filter_map(|mount| mount.split(' ').nth(4))
            .any(|place| place != "/" && path.starts_with(place.replace("\\040", " ")))
    }
}
