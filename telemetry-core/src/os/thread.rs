//! Threads that take no signal, and that are wholly gone once they are joined.

use std::{io, thread};

/// As large as a main thread's stack, whatever `RUST_MIN_STACK` says. Only what is used takes memory.
const STACK_BYTES: usize = 8 << 20;

/// The thread returns its result, and its number in the kernel.
pub(crate) struct Thread<T>(thread::JoinHandle<(T, i64)>);

/// A `SIGPIPE` or `SIGXFSZ` that the thread causes ends with it, and a signal for the process goes
/// to one of the host's threads.
pub(crate) fn spawn<T: Send + 'static>(
    name: &str,
    work: impl FnOnce() -> T + Send + 'static,
) -> io::Result<Thread<T>> {
    let thread = thread::Builder::new().name(name.to_owned());
    let work = || (work(), kernel::own_number());
    // A thread inherits the mask, so there is no moment at which it has another.
    with_signals_blocked(|| thread.stack_size(STACK_BYTES).spawn(work).map(Thread))
}

impl<T> Thread<T> {
    /// `None` if the thread panicked.
    pub(crate) fn join(self) -> Option<T> {
        let (result, number) = self.0.join().ok()?;
        // Linux counts a joined thread for a moment longer, and refuses `unshare` meanwhile.
        for _ in (0..10_000).take_while(|_| kernel::has_thread(number)) {
            thread::yield_now();
        }
        Some(result)
    }
}

#[cfg(target_os = "linux")]
mod kernel {
    pub(super) fn own_number() -> i64 {
        // SAFETY: it takes nothing, and cannot fail.
        unsafe { libc::syscall(libc::SYS_gettid) as _ }
    }

    pub(super) fn has_thread(number: i64) -> bool {
        // SAFETY: signal 0 is never delivered.
        unsafe { libc::syscall(libc::SYS_tgkill, libc::getpid(), number as libc::pid_t, 0) == 0 }
    }
}

#[cfg(not(target_os = "linux"))]
mod kernel {
    pub(super) fn own_number() -> i64 {
        0
    }

    pub(super) fn has_thread(_number: i64) -> bool {
        false
    }
}

#[cfg(unix)]
fn with_signals_blocked<T>(run: impl FnOnce() -> T) -> T {
    use libc::{SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};

    // SAFETY: a zeroed set is a valid one, and each pointer is to a local.
    let before = unsafe {
        let [mut blocked, mut before] = std::mem::zeroed();
        libc::sigfillset(&mut blocked);
        // Blocking a fault would only hide it from the host's handler.
        for fault in [SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP] {
            libc::sigdelset(&mut blocked, fault);
        }
        libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut before);
        before
    };
    let result = run();
    // SAFETY: the pointer is to a local.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut()) };
    result
}

#[cfg(windows)]
fn with_signals_blocked<T>(run: impl FnOnce() -> T) -> T {
    run()
}
