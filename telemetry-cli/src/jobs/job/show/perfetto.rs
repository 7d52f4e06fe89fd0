//! The spans in the Trace Event Format, which Perfetto and Chrome's trace viewer open.

use anyhow::{Result, ensure};
use serde_json::json;

use crate::jobs::job::data::RunData;
use crate::output;

/// A viewer nests the spans of one track by their times. A span gets a new track unless it begins
/// after a track's spans have ended, or lies inside a span of its own trace.
#[derive(Default)]
struct Tracks(Vec<Vec<(u64, u64)>>);

impl Tracks {
    /// In the order of their starts.
    fn place(&mut self, start: u64, end: u64, trace: u64) -> usize {
        for open in &mut self.0 {
            open.truncate(open.partition_point(|&(until, _)| until > start));
        }
        let holds = |open: &Vec<(u64, u64)>| {
            open.last()
                .is_some_and(|&(until, open_trace)| until >= end && open_trace == trace)
        };
        let free = self
            .0
            .iter()
            .position(Vec::is_empty)
            .unwrap_or(self.0.len());
        let track = self.0.iter().position(holds).unwrap_or(free);
        self.0.resize(self.0.len().max(track + 1), Vec::new());
        self.0[track].push((end, trace));
        track
    }
}

pub(super) fn print(RunData { spans, axis, .. }: &RunData) -> Result<()> {
    ensure!(!spans.all.is_empty(), "the run has no spans to show");
    let (mut text, mut separator, mut thread) = ("{\"traceEvents\": [".to_owned(), "", 0);
    let microseconds = |nanoseconds: u64| nanoseconds as f64 / 1e3;
    for (pid, process) in (1..).zip(spans.in_order()) {
        let event =
            json!({"ph": "M", "pid": pid, "name": "process_name", "args": {"name": process.name}});
        text += &format!("{separator}\n{event}");
        separator = ",";
        let mut tracks = Tracks::default();
        for span in spans.of(process) {
            let event = json!({
                "ph": "X", "pid": pid, "tid": thread + 1 + tracks.place(span.start, span.end, span.trace),
                "name": spans.text(span.name), "cat": spans.bucket(span).unwrap_or("span"),
                "ts": microseconds(span.start - axis.start), "dur": microseconds(span.length()),
                "args": {"failed": span.has_failed},
            });
            text += &format!(",\n{event}");
            if text.len() > 1 << 16 {
                output::print(&std::mem::take(&mut text))?;
            }
        }
        thread += tracks.0.len();
    }
    output::print(&(text + "\n]}\n"))
}
