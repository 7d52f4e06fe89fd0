//! Stderr by its number. std's handle has a lock, and closing a copy of the descriptor would
//! release the locks that the host holds on its file.

pub(crate) use self::system::{has_room, identity, or_stdout_is_closed, stream, write};

/// What stderr leads to.
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(any(unix, windows)), expect(dead_code))]
pub(crate) enum Stream {
    Terminal,
    File,
    /// Or a socket.
    Pipe,
    /// It is closed, or a device such as `/dev/null`.
    Nowhere,
}

#[cfg(unix)]
mod system {
    use std::fs::File;
    use std::io::{IsTerminal, Write};
    use std::mem::ManuallyDrop;
    use std::os::fd::FromRawFd;
    use std::os::unix::fs::{FileTypeExt, MetadataExt};

    use super::Stream;

    fn borrow(descriptor: i32) -> ManuallyDrop<File> {
        // SAFETY: it is never closed, and a call on a closed descriptor only fails.
        ManuallyDrop::new(unsafe { File::from_raw_fd(descriptor) })
    }

    /// Its device and inode, which tell its file from any other. `None` if it is closed.
    pub(crate) fn identity() -> Option<(u64, u64)> {
        let metadata = borrow(libc::STDERR_FILENO).metadata().ok()?;
        Some((metadata.dev(), metadata.ino()))
    }

    pub(crate) fn stream() -> Stream {
        let stderr = borrow(libc::STDERR_FILENO);
        match stderr.metadata().map(|metadata| metadata.file_type()) {
            Ok(kind) if kind.is_file() => Stream::File,
            Ok(kind) if kind.is_fifo() || kind.is_socket() => Stream::Pipe,
            _ if stderr.is_terminal() => Stream::Terminal,
            _ => Stream::Nowhere,
        }
    }

    /// Whether a short write would neither wait nor raise a signal.
    pub(crate) fn has_room() -> bool {
        let mut request = libc::pollfd {
            fd: libc::STDERR_FILENO,
            events: libc::POLLOUT,
            revents: 0,
        };
        // SAFETY: the pointer is to one local.
        unsafe { libc::poll(&mut request, 1, 0) };
        let file = borrow(libc::STDERR_FILENO).metadata();
        let file = file.ok().filter(|file| file.is_file());
        request.revents == libc::POLLOUT
            && file.is_none_or(|file| crate::os::process::may_write(file.len() + 4096))
    }

    pub(crate) fn write(text: &str) -> bool {
        let mut stderr = borrow(libc::STDERR_FILENO);
        stderr.write_all(text.as_bytes()).is_ok()
    }

    /// If so, our next socket or file would get its number, and then what the host prints.
    pub(crate) fn or_stdout_is_closed() -> bool {
        identity().is_none() || borrow(libc::STDOUT_FILENO).metadata().is_err()
    }
}

/// With no `fork` and no numbered descriptors, std's handle is safe.
#[cfg(not(unix))]
mod system {
    use std::io::{IsTerminal, Write, stderr};

    use super::Stream;

    pub(crate) fn identity() -> Option<(u64, u64)> {
        Some((0, 0))
    }

    pub(crate) fn stream() -> Stream {
        if stderr().is_terminal() {
            return Stream::Terminal;
        }
        #[cfg(windows)]
        {
            use std::os::windows::io::{AsRawHandle, RawHandle};

            #[link(name = "kernel32")]
            unsafe extern "system" {
                safe fn GetFileType(file: RawHandle) -> u32;
            }
            match GetFileType(stderr().as_raw_handle()) {
                1 => return Stream::File,
                3 => return Stream::Pipe,
                _ => {}
            }
        }
        Stream::Nowhere
    }

    pub(crate) fn has_room() -> bool {
        true
    }

    pub(crate) fn write(text: &str) -> bool {
        stderr().write_all(text.as_bytes()).is_ok()
    }

    pub(crate) fn or_stdout_is_closed() -> bool {
        false
    }
}
