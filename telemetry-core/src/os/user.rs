//! Who runs this process, and which folders are theirs.

use std::path::{Path, PathBuf};

use crate::environment;

pub(crate) use self::system::{home_of, is_own, is_privileged, may_write_to};

/// The user's home, as the environment names it.
pub(crate) fn home() -> Option<PathBuf> {
    environment::path("HOME").or_else(|| cfg!(windows).then(|| environment::path("USERPROFILE"))?)
}

/// False within a home that is missing, and within another user's, as under `sudo -E`, where a
/// folder of ours would lock that user out.
pub(crate) fn may_create(path: &Path) -> bool {
    let Some(home) = home().filter(|home| path.starts_with(home)) else {
        return true;
    };
    home.metadata()
        .is_ok_and(|home| is_own(&home) || system::is_roots(&home))
}

#[cfg(unix)]
mod system {
    use std::ffi::{CStr, CString, OsStr};
    use std::fs::Metadata;
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::MetadataExt;
    use std::path::{Path, PathBuf};

    pub(crate) fn is_own(file: &Metadata) -> bool {
        // SAFETY: it takes nothing, and cannot fail.
        file.uid() == unsafe { libc::geteuid() }
    }

    pub(super) fn is_roots(file: &Metadata) -> bool {
        file.uid() == 0
    }

    /// Whether the process has rights that its caller, who set its environment, lacks.
    pub(crate) fn is_privileged() -> bool {
        // SAFETY: none of these calls can fail.
        unsafe {
            #[cfg(target_os = "linux")]
            if libc::getauxval(libc::AT_SECURE) != 0 {
                return true;
            }
            libc::getuid() != libc::geteuid() || libc::getgid() != libc::getegid()
        }
    }

    pub(crate) fn may_write_to(path: &Path) -> bool {
        let path = CString::new(path.as_os_str().as_bytes());
        // SAFETY: the pointer is to a C string that outlives the call.
        path.is_ok_and(|path| unsafe { libc::access(path.as_ptr(), libc::W_OK) } == 0)
    }

    /// From the user database, by a name or a number. The lookup can open a socket.
    pub(crate) fn home_of(user: &str) -> Option<PathBuf> {
        let (name, mut texts) = (CString::new(user).ok()?, vec![0; 16 << 10]);
        // SAFETY: a zeroed entry is a valid one. Each pointer is to a local that outlives its use.
        let home = unsafe {
            let (mut entry, mut found) = (std::mem::zeroed(), std::ptr::null_mut());
            let (buffer, length) = (texts.as_mut_ptr(), texts.len());
            match user.parse() {
                Ok(number) => libc::getpwuid_r(number, &mut entry, buffer, length, &mut found),
                Err(_) => libc::getpwnam_r(name.as_ptr(), &mut entry, buffer, length, &mut found),
            };
            (!found.is_null() && !entry.pw_dir.is_null()).then(|| CStr::from_ptr(entry.pw_dir))?
        };
        Some(OsStr::from_bytes(home.to_bytes()).into())
    }
}

#[cfg(windows)]
mod system {
    use std::fs::Metadata;
    use std::path::{Path, PathBuf};

    pub(crate) fn is_own(_file: &Metadata) -> bool {
        true
    }

    pub(super) fn is_roots(_file: &Metadata) -> bool {
        false
    }

    pub(crate) fn is_privileged() -> bool {
        false
    }

    pub(crate) fn may_write_to(_path: &Path) -> bool {
        true
    }

    pub(crate) fn home_of(_user: &str) -> Option<PathBuf> {
        None
    }
}
