//! The host's own sink.

use std::sync::atomic::{AtomicU32, Ordering};

use telemetry_core::{Sink, SinkError};

static CALLS: AtomicU32 = AtomicU32::new(0);

pub fn calls() -> u32 {
    CALLS.load(Ordering::SeqCst)
}

/// Prints each report that it is given, and then fails as the next of its faults says.
pub struct Printing(Vec<String>);

impl Printing {
    pub fn failing(faults: &str) -> Self {
        Self(faults.rsplit(',').map(str::to_owned).collect())
    }
}

impl Sink for Printing {
    fn send(&mut self, report: &str) -> Result<(), SinkError> {
        println!("sink: {report}");
        CALLS.fetch_add(1, Ordering::SeqCst);
        match self.0.pop().as_deref() {
            Some("temporary") => Err(SinkError::Temporary),
            Some("permanent") => Err(SinkError::Permanent),
            Some("panic") => panic!("the sink's own bug"),
            Some("hang") => loop {
                std::thread::park();
            },
            _ => Ok(()),
        }
    }
}
