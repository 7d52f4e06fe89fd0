//! Stderr by its number. std's handle has a lock, and closing a copy of the descriptor would
//! release the locks that the host holds on its file.

pub(crate) use self::system::{
    discard_typed_input, has_room, identity, is_in_the_foreground, or_stdout_is_closed, stream,
    write,
};

/// What stderr leads to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stream {
    Terminal,
    File,
    /// A pipe or a socket.
    Pipe,
    /// Stderr is closed, or is a device such as `/dev/null`.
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

    /// Stderr's device and inode, which tell its file from any other. `None` if stderr is closed.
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

    /// A job in the background is stopped when it reads from its terminal.
    pub(crate) fn is_in_the_foreground() -> bool {
        // SAFETY: neither takes a pointer.
        unsafe { libc::tcgetpgrp(libc::STDIN_FILENO) == libc::getpgrp() }
    }

    /// Discards what was typed at stdin's terminal, and has not been read.
    pub(crate) fn discard_typed_input() {
        // SAFETY: it takes no pointer.
        unsafe { libc::tcflush(libc::STDIN_FILENO, libc::TCIFLUSH) };
    }

    /// If either is closed, our next socket or file would get its number, and so the host's output.
    pub(crate) fn or_stdout_is_closed() -> bool {
        identity().is_none() || borrow(libc::STDOUT_FILENO).metadata().is_err()
    }
}

#[cfg(windows)]
mod system {
    use std::fs::File;
    use std::io::{IsTerminal, Write, stderr};
    use std::mem::ManuallyDrop;
    use std::os::windows::io::{AsRawHandle, FromRawHandle, RawHandle};
    use std::ptr::null;

    use super::Stream;

    const FILE_TYPE_DISK: u32 = 1;
    const FILE_TYPE_PIPE: u32 = 3;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn GetFileType(file: RawHandle) -> u32;
        safe fn FlushConsoleInputBuffer(console: RawHandle) -> i32;
        fn WriteConsoleW(
            console: RawHandle,
            text: *const u16,
            length: u32,
            written: &mut u32,
            reserved: *const u8,
        ) -> i32;
    }

    /// Stderr's handle. `None` if there is none, as in a program with a window.
    pub(crate) fn identity() -> Option<(u64, u64)> {
        let handle = stderr().as_raw_handle();
        (!handle.is_null()).then_some((0, handle.addr() as u64))
    }

    pub(crate) fn stream() -> Stream {
        match GetFileType(stderr().as_raw_handle()) {
            _ if stderr().is_terminal() => Stream::Terminal,
            FILE_TYPE_DISK => Stream::File,
            FILE_TYPE_PIPE => Stream::Pipe,
            _ => Stream::Nowhere,
        }
    }

    /// Windows has no call that tells whether a write would wait.
    pub(crate) fn has_room() -> bool {
        true
    }

    pub(crate) fn write(text: &str) -> bool {
        let (handle, wide) = (
            stderr().as_raw_handle(),
            Vec::from_iter(text.encode_utf16()),
        );
        // SAFETY: the pointer and the length are of one local. The handle is never closed.
        unsafe {
            // A console would show UTF-8 in its own code page. Anything else refuses this call.
            WriteConsoleW(handle, wide.as_ptr(), wide.len() as u32, &mut 0, null()) != 0
                || (ManuallyDrop::new(File::from_raw_handle(handle)).write_all(text.as_bytes()))
                    .is_ok()
        }
    }

    pub(crate) fn is_in_the_foreground() -> bool {
        true
    }

    pub(crate) fn discard_typed_input() {
        FlushConsoleInputBuffer(std::io::stdin().as_raw_handle());
    }

    /// A new socket or file never takes the place of a stream.
    pub(crate) fn or_stdout_is_closed() -> bool {
        false
    }
}
