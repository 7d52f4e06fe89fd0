//! What the host finds out about its own process, and does to it.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering};

static HEAP: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: each call is passed on unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let before = HEAP.fetch_add(layout.size(), Ordering::Relaxed);
        PEAK.fetch_max(before + layout.size(), Ordering::Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HEAP.fetch_sub(layout.size(), Ordering::Relaxed);
        unsafe { System.dealloc(pointer, layout) }
    }
}

pub fn peak_heap() -> usize {
    PEAK.load(Ordering::Relaxed)
}

pub fn threads() -> usize {
    std::fs::read_dir("/proc/self/task").unwrap().count()
}

pub fn signal_handlers() -> Vec<libc::sighandler_t> {
    // SAFETY: without a new action, this only reads the old one into a zeroed struct.
    let handler = |signal| unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        assert_eq!(libc::sigaction(signal, std::ptr::null(), &mut action), 0);
        action.sa_sigaction
    };
    (1..32).map(handler).collect()
}

/// Lowers this thread's priority, so that other tests' hosts still get their stop reports out.
pub fn give_way() {
    // SAFETY: it takes no pointer.
    unsafe { libc::nice(10) };
}

/// Runs `child` in a forked process, and waits for that to succeed.
pub fn fork(child: impl FnOnce()) {
    let mut status = -1;
    // SAFETY: the child never returns, and the C library keeps its allocator usable after a fork.
    unsafe {
        match libc::fork() {
            0 => {
                child();
                libc::_exit(0);
            }
            id => assert_eq!(libc::waitpid(id, &mut status, 0), id),
        }
    }
    assert_eq!(status, 0);
}

/// Makes stderr a pipe that nobody reads, on which `eprintln!` would panic.
pub fn close_stderr() {
    let (_, writer) = std::io::pipe().unwrap();
    // SAFETY: both descriptors are open.
    let result = unsafe { libc::dup2(std::os::fd::AsRawFd::as_raw_fd(&writer), 2) };
    assert_eq!(result, 2);
}

struct Logger;

impl log::Log for Logger {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        eprintln!("log: {}", record.args());
    }

    fn flush(&self) {}
}

pub fn log_to_stderr(level: log::LevelFilter) {
    log::set_logger(&Logger).unwrap();
    log::set_max_level(level);
}
