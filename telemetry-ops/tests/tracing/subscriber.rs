//! Beside a host's own `tracing` subscriber.

use std::sync::{Arc, Mutex};
use std::thread;

use tracing::dispatcher::with_default;
use tracing::{Dispatch, Event, Subscriber};
use tracing_subscriber::layer::Context;
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;
use tracing_subscriber::{Layer, registry};

use crate::host::*;

/// Notes the spans around each event, as a log line shows them.
struct Log(Arc<Mutex<Vec<String>>>);

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Log {
    fn on_event(&self, event: &Event, context: Context<S>) {
        let spans = context
            .event_scope(event)
            .into_iter()
            .flat_map(|scope| scope.from_root());
        let names: Vec<_> = spans.map(|span| span.name()).collect();
        self.0.lock().unwrap().push(names.join(":"));
    }
}

#[test]
fn the_host_sees_declared_spans_and_none_of_its_own_is_exported() {
    let lines = Arc::default();
    let subscriber = Dispatch::new(
        registry()
            .with(Log(Arc::clone(&lines)))
            .with(telemetry_ops::layer()),
    );
    let exported = record(|| {
        with_default(&subscriber, || {
            RUN.start().in_scope(|| {
                let _own = tracing::info_span!("CANARY", path = "CANARY").entered();
                let _step = STEP.enter();
                tracing::error!(error = "CANARY", "CANARY");
            });
            tracing::info!("after");
        });
    });
    assert_eq!(*lines.lock().unwrap(), ["run:CANARY:step", ""]);
    assert_eq!(exported.tree(), ["step<run", "run<"]);
    assert!(!exported.0.contains("CANARY") && !exported.0.contains(".rs"));
}

#[test]
fn the_trace_follows_the_hosts_spans_to_other_threads() {
    let subscriber = Dispatch::new(registry().with(telemetry_ops::layer()));
    let exported = record(|| {
        let _default = tracing::dispatcher::set_default(&subscriber);
        let _run = RUN.enter();
        for span in [tracing::Span::current(), tracing::info_span!("task")] {
            let subscriber = subscriber.clone();
            let work = move || {
                span.in_scope(|| drop(STEP.enter()));
                drop(WAIT.start());
            };
            thread::spawn(move || with_default(&subscriber, work))
                .join()
                .unwrap();
        }
    });
    assert_eq!(
        exported.tree(),
        ["step<run", "wait<", "step<run", "wait<", "run<"]
    );
}
