//! Tells when a request has a connection, which ureq's stable API does not.
//!
//! Two things happen only then: TLS asks for the random numbers of its greeting, and the body is read.

use std::cell::RefCell;
use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustls::crypto::{CryptoProvider, GetRandomFailed, SecureRandom};

thread_local! {
    static IS_CONNECTED: RefCell<Option<Arc<AtomicBool>>> = const { RefCell::new(None) };
}

/// Makes a request on this thread.
pub(super) fn watch<T>(is_connected: &Arc<AtomicBool>, request: impl FnOnce() -> T) -> T {
    IS_CONNECTED.set(Some(Arc::clone(is_connected)));
    let answer = request();
    IS_CONNECTED.take();
    answer
}

fn tell() {
    let _ = IS_CONNECTED.try_with(|flag| {
        if let Some(flag) = &*flag.borrow() {
            flag.store(true, Ordering::Relaxed);
        }
    });
}

/// A body, or a source of random numbers, that tells when it is used.
#[derive(Debug)]
pub(super) struct Telling<T>(pub(super) T);

impl Read for Telling<&[u8]> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        tell();
        self.0.read(buffer)
    }
}

impl SecureRandom for Telling<&'static dyn SecureRandom> {
    fn fill(&self, buffer: &mut [u8]) -> Result<(), GetRandomFailed> {
        tell();
        self.0.fill(buffer)
    }

    fn fips(&self) -> bool {
        self.0.fips()
    }
}

/// The same provider, which now tells when it is asked for random numbers. This leaks 16 bytes.
pub(super) fn telling(provider: &CryptoProvider) -> Arc<CryptoProvider> {
    Arc::new(CryptoProvider {
        secure_random: Box::leak(Box::new(Telling(provider.secure_random))),
        ..provider.clone()
    })
}
