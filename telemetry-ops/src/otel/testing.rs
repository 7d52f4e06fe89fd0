//! Checks, in a host's tests, that what is declared is also emitted.
//!
//! ```
//! use telemetry_ops::{Bucket, Catalog, Group, Span, testing};
//!
//! static STARTUP: Group = Group::new("startup", "Until the first request.");
//! static LOAD: Span = Span::leaf("load", &STARTUP, Bucket::Overhead, "Reads the weights.");
//! static TUNE: Span = Span::leaf("tune", &STARTUP, Bucket::Overhead, "Picks the kernels.");
//! static CATALOG: Catalog = Catalog::new("acme-engine").spans(&[&LOAD, &TUNE]);
//!
//! let lines = testing::record(&CATALOG, || drop(LOAD.enter()));
//! assert_eq!(testing::never_emitted(&CATALOG, &lines), ["tune"]);
//! ```

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value;

use super::error::Warnings;
use super::export::LinesExporter;
use super::plan::Plan;
use super::variables::Variables;
use super::{Catalog, TracingConfig};
use crate::locks::lock;

/// Runs `work` with every group on, and gives what it exported as OTLP JSON Lines.
///
/// Tracing is on for the whole process meanwhile. So calls take turns, and the lines also hold
/// what other threads emit.
///
/// # Panics
///
/// If the catalog has a fault, if tracing is on already, or if anything is dropped: a span or
/// metric that the catalog does not list, or a span that is still open at the end.
#[track_caller]
pub fn record(catalog: &'static Catalog, work: impl FnOnce()) -> String {
    const NAME: &str = "recording";
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = lock(&TURN);

    let text = Arc::new(Mutex::new(String::new()));
    let [spans, metrics] = [(); 2].map(|()| {
        let text = Arc::clone(&text);
        LinesExporter::new(Arc::new(move |line| {
            *lock(&text) += &format!("{line}\n");
            Ok(())
        }))
    });
    let builder = catalog
        .builder()
        .shutdown_timeout(Duration::from_secs(60))
        .span_exporter(NAME, || Ok(spans))
        .metric_exporter(NAME, || Ok(metrics));
    let config = TracingConfig {
        exporter: Some(NAME.into()),
        span_groups: Some(vec!["all".to_owned()]),
        ..TracingConfig::default()
    };
    let (variables, warnings) = (Variables::default(), &mut Warnings::default());
    let plan = catalog
        .check()
        .and_then(|()| Plan::build(catalog, &[NAME], config, variables, warnings));
    let tracing = match plan.and_then(|plan| builder.run(plan)) {
        Ok(tracing) => tracing,
        Err(error) => panic!("{error}"),
    };
    work();
    let dropped = tracing.shutdown();
    assert!(dropped.is_empty(), "{dropped}");
    std::mem::take(&mut lock(&text))
}

/// The names of the catalog's spans, then of its metrics, that are not in these OTLP JSON Lines.
/// The lines come from [`record`], or from the `file` exporter of any number of processes.
///
/// # Panics
///
/// If the text is not JSON Lines.
#[must_use]
#[track_caller]
pub fn never_emitted(catalog: &Catalog, lines: &str) -> Vec<&'static str> {
    let requests = serde_json::Deserializer::from_str(lines.trim_start_matches('\u{feff}'));
    let requests: Vec<Value> = match requests.into_iter().collect() {
        Ok(requests) => requests,
        Err(error) => panic!("these are not OTLP JSON Lines: {error}"),
    };
    let names = |path: [&str; 3]| -> BTreeSet<&str> {
        let mut items = Vec::from_iter(&requests);
        for key in path {
            let lists = items.iter().filter_map(|item| item[key].as_array());
            items = lists.flatten().collect();
        }
        items
            .iter()
            .filter_map(|item| item["name"].as_str())
            .collect()
    };
    let spans = names(["resourceSpans", "scopeSpans", "spans"]);
    let metrics = names(["resourceMetrics", "scopeMetrics", "metrics"]);
    let (all_spans, all_metrics) = (catalog.all_spans(), catalog.all_metrics());
    let all_spans = all_spans.iter().map(|span| span.declaration().name);
    let all_metrics = all_metrics.iter().map(|metric| metric.declaration().name);
    all_spans
        .filter(|name| !spans.contains(name))
        .chain(all_metrics.filter(|name| !metrics.contains(name)))
        .collect()
}
