//! Declarations that are wrong, late or missing.

use telemetry_core::Telemetry;
use telemetry_ops::{Catalog, Counter, Gauge, Group, Histogram, Span, TracingConfig, testing};

use crate::host::*;

#[test]
fn every_fault_is_named_even_while_tracing_is_off() {
    #[derive(Telemetry)]
    struct Reserved {
        #[telemetry(rename = "goodput.bucket")]
        bucket: bool,
    }
    static ALL: Group = Group::new("all", "");
    static EMPTY: Group = Group::new("empty", "");
    static SECOND_STEP: Span<Reserved> = Span::umbrella("step", &ALL, "");
    static SAME_KEYS: Span<Outcome, Outcome> = Span::umbrella("same keys", &STEPS, "");
    static SECOND_TOKENS: Gauge = Gauge::new("Tokens", "", "Tokens.");
    static BARE: Counter = Counter::new("bare", "1", " ");
    static FALLING: Histogram = Histogram::new("falling", "s", &[2.0, 1.0], "Falls.");
    static FAULTY: Catalog = Catalog::new("faulty")
        .including(&[&CATALOG])
        .spans(&[&SECOND_STEP, &SAME_KEYS])
        .metrics(&[&SECOND_TOKENS, &BARE, &FALLING])
        .presets(&[("few", &[&EMPTY])]);

    let error = FAULTY.start(&TracingConfig::default()).unwrap_err();
    assert_eq!(error.key(), "catalog");
    for fault in [
        "the group or preset `all` is declared twice",
        "the span `step` is declared twice",
        "the metric `tokens` is declared twice",
        "\"same keys\" is no span name",
        "`step` has the attribute `goodput.bucket` twice",
        "`same keys` has the attribute `tokens` twice",
        "`Tokens` needs a unit",
        "`bare` needs a description",
        "`falling` needs finite, ascending bounds",
        "the group `empty`, which has no span",
    ] {
        assert!(
            error.to_string().contains(fault),
            "{fault} is not in: {error}"
        );
    }
}

#[test]
fn a_catalog_that_two_others_include_counts_once() {
    static PART: Catalog = Catalog::new("part").including(&[&CATALOG, &WHOLE]);
    static WHOLE: Catalog = Catalog::new("whole").including(&[&PART, &CATALOG]);
    assert_eq!(
        testing::never_emitted(&WHOLE, ""),
        testing::never_emitted(&CATALOG, "")
    );
}

static LATE_SPAN: Span = Span::umbrella("late_span", &STEPS, "");
static LATE_METRIC: Counter = Counter::new("late_metric", "1", "Late.");

#[test]
fn a_late_declaration_is_an_error_and_is_never_exported() {
    static LATE: Catalog = Catalog::new("late")
        .spans(&[&LATE_SPAN])
        .metrics(&[&LATE_METRIC]);
    let (_turn, file) = (turn(), tempfile::NamedTempFile::new().unwrap());
    let tracing = CATALOG.start(&to_file("", file.path())).unwrap();
    let error = LATE.start(&to_file("", file.path())).unwrap_err();
    assert!(error.to_string().contains("too late"), "{error}");
    drop((LATE_SPAN.enter(), STEP.enter()));
    LATE_METRIC.add(1);
    assert_eq!(tracing.shutdown().undeclared, ["late_metric", "late_span"]);
    let exported = Exported::read(file.path());
    assert_eq!(exported.tree(), ["step<"]);
    assert!(!exported.0.contains("late_"));
}

#[test]
#[should_panic = "not in the catalog: late_span"]
fn a_recording_fails_on_what_is_not_listed() {
    record(|| drop(LATE_SPAN.enter()));
}

#[cfg(feature = "review")]
#[test]
#[should_panic = "SIGNALS.md is missing"]
fn the_review_fails_without_its_files() {
    let folder = tempfile::tempdir().unwrap();
    telemetry_ops::review::assert_current(&CATALOG, folder.path());
}
