//! The thread that takes ended requests from the queue to the file.

use std::io::{self, Write};
use std::path::PathBuf;

use super::queue::{Counts, Ended, Queue};
use super::row::Row;
use super::store::Store;

/// Rows in one write. On a full disk, a SQLite file loses this many that might have fitted.
const ROWS_PER_WRITE: usize = 256;

pub(super) struct Writer {
    store: Box<dyn Store>,
    path: PathBuf,
    /// What the file's meta says.
    recorded: Counts,
    has_warned: bool,
}

impl Writer {
    pub(super) fn new(store: Box<dyn Store>, path: PathBuf) -> Self {
        Self {
            store,
            path,
            recorded: Counts::default(),
            has_warned: false,
        }
    }

    pub(super) fn run(mut self, queue: &Queue) {
        loop {
            let batch = queue.start_turn();
            for chunk in batch.requests.chunks(ROWS_PER_WRITE) {
                let written = self.write(queue, chunk);
                queue.count(written, chunk.len() - written);
            }
            self.record(Counts {
                closed: batch.is_last,
                ..queue.counts()
            });
            if batch.is_last {
                // The file is closed before the host is woken, since the host may exit at once.
                drop(self.store);
                return queue.finish_last_turn(self.recorded.closed);
            }
            queue.finish_turn();
        }
    }

    /// Returns how many of the chunk's rows reached the file.
    fn write(&mut self, queue: &Queue, chunk: &[Ended]) -> usize {
        let rows: Vec<Row> = chunk.iter().filter_map(|ended| queue.row(ended)).collect();
        if rows.len() < chunk.len() {
            self.warn("the clock is before the year 2000, or a request took over a day");
        }
        match self.store.append(&rows) {
            Ok(()) => rows.len(),
            Err(failure) => {
                self.warn(failure.cause);
                failure.kept
            }
        }
    }

    fn record(&mut self, counts: Counts) {
        if counts != self.recorded {
            match self.store.record(counts) {
                Ok(()) => self.recorded = counts,
                Err(cause) => self.warn(cause),
            }
        }
    }

    /// Warns only once, since the full disk may also hold the host's log.
    fn warn(&mut self, cause: impl std::fmt::Display) {
        if !std::mem::replace(&mut self.has_warned, true) {
            let path = self.path.display();
            let _ = writeln!(
                io::stderr(),
                "telemetry: request rows for {path} are being lost: {cause}"
            );
        }
    }
}
