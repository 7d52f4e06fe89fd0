//! A flag that a process has in common with the children that it forks.

use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

/// A page of shared memory. It takes no descriptor, and a program that is executed does not inherit it.
pub(crate) struct SharedFlag(AtomicPtr<AtomicBool>);

impl SharedFlag {
    /// `None` if the system has no memory left.
    #[cfg(unix)]
    pub(crate) fn new() -> Option<Self> {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let sharing = libc::MAP_SHARED | libc::MAP_ANON;
        // SAFETY: the system picks an address that is not in use.
        let page = unsafe { libc::mmap(std::ptr::null_mut(), 1, access, sharing, -1, 0) };
        (page != libc::MAP_FAILED).then(|| Self(AtomicPtr::new(page.cast())))
    }

    /// Windows does not fork.
    #[cfg(windows)]
    pub(crate) fn new() -> Option<Self> {
        None
    }

    pub(crate) fn get(&self) -> &AtomicBool {
        // SAFETY: the page starts as zeros, and stays mapped until the drop.
        unsafe { &*self.0.load(Ordering::Relaxed) }
    }
}

#[cfg(unix)]
impl Drop for SharedFlag {
    fn drop(&mut self) {
        // SAFETY: no reference to the page outlives `self`.
        unsafe { libc::munmap(self.0.get_mut().cast(), 1) };
    }
}
