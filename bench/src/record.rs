//! `record`, beside a locked map of JSON keys and beside posthog-rs.

use std::collections::HashMap;
use std::hint::black_box;
use std::sync::Mutex;

use crate::config::{Config, Event, app};
use crate::measure::{compare, medians};

/// Events in one round, over all threads.
const EVENTS: u32 = 400_000;
/// posthog-rs keeps and sends each event, so it gets fewer, and a queue that holds them all.
const POSTHOG_EVENTS: u32 = 8_000;

pub fn run() {
    let (home, endpoint) = (tempfile::tempdir().unwrap(), crate::server::start());
    let mut host = crate::host(std::env::current_exe().unwrap(), home.path(), &endpoint);
    crate::succeed(host.args(["time-record", &endpoint]));
}

pub fn child(endpoint: &str) {
    let reporter = app().start(&Config::default());
    assert!(reporter.status().is_on());
    let map = Mutex::new(HashMap::<String, u64>::new());
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    let mut options = posthog_rs::ClientOptionsBuilder::default();
    options
        .api_key("bench".to_owned())
        .host(endpoint)
        .max_queue_size(2 * POSTHOG_EVENTS as usize);
    let posthog = runtime.block_on(posthog_rs::client(options.build().unwrap()));

    let count_in_map = |event: &Event| {
        let key = serde_json::to_string(event).unwrap();
        *map.lock().unwrap().entry(key).or_default() += 1;
    };
    let send_to_posthog = |Event::RequestFinished { layers, cached }: &Event| {
        let mut event = posthog_rs::Event::new("request_finished", "session");
        event.insert_prop("layers", layers).unwrap();
        event.insert_prop("cached", cached).unwrap();
        posthog.capture(event);
    };
    for (threads, work) in [
        (1, "`record` from 1 thread"),
        (8, "`record` from 8 threads"),
    ] {
        let [ours, locked, peer] = medians(
            15,
            [
                &mut || per_event(threads, EVENTS, |event| reporter.record(event)),
                &mut || per_event(threads, EVENTS, count_in_map),
                &mut || {
                    let seconds = per_event(threads, POSTHOG_EVENTS, send_to_posthog);
                    runtime.block_on(posthog.flush());
                    seconds
                },
            ],
        );
        compare(work, ours, "a `Mutex<HashMap>` of JSON keys", locked, 0.25);
        compare("the same", ours, "posthog-rs's `capture`", peer, 0.25);
    }
}

/// Wall time for each event, of 32 distinct ones.
fn per_event(threads: u32, events: u32, record: impl Fn(&Event) + Sync) -> f64 {
    crate::measure::per_event(threads, events, |number| {
        let (layers, cached) = (number % 16, number & 16 == 0);
        record(black_box(&Event::RequestFinished { layers, cached }));
    })
}
