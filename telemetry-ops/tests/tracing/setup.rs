//! Turning tracing on and off.

use std::error::Error;
use std::sync::mpsc::{self, Sender};

use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::trace::{SpanData, SpanExporter};
use telemetry_ops::TracingConfig;

use crate::host::*;

#[derive(Debug)]
struct Names(Sender<String>);

impl SpanExporter for Names {
    async fn export(&self, spans: Vec<SpanData>) -> OTelSdkResult {
        spans
            .into_iter()
            .for_each(|span| self.0.send(span.name.into()).unwrap());
        Ok(())
    }
}

#[test]
fn a_config_that_arrives_late_works_from_then_on() {
    let (_turn, file) = (turn(), tempfile::NamedTempFile::new().unwrap());
    let _early = RUN.enter();
    for _ in 0..2 {
        drop(STEP.enter());
        TOKENS.add(100);
        let _tracing = CATALOG.start(&to_file("", file.path())).unwrap();
        drop(STEP.enter());
        TOKENS.add(1);
    }
    let exported = Exported::read(file.path());
    assert_eq!(exported.tree(), ["step<"; 2]);
    assert_eq!(
        exported.metric("tokens").unwrap()["sum"]["dataPoints"][0]["asDouble"],
        1.0
    );
}

#[test]
fn spans_are_flushed_when_start_up_fails() {
    let (_turn, file) = (turn(), tempfile::NamedTempFile::new().unwrap());
    let start_up = || -> Result<u32, Box<dyn Error>> {
        let _tracing = CATALOG.start(&to_file("", file.path()))?;
        let _run = RUN.enter();
        Ok("no number".parse()?)
    };
    start_up().unwrap_err();
    assert_eq!(Exported::read(file.path()).tree(), ["run<"]);
}

#[test]
fn a_span_that_outlives_tracing_counts_as_dropped() {
    let (_turn, file) = (turn(), tempfile::NamedTempFile::new().unwrap());
    let tracing = CATALOG.start(&to_file("", file.path())).unwrap();
    let _open = RUN.enter();
    assert_eq!(tracing.shutdown().spans, 1);
    let exported = Exported::read(file.path());
    let counted = &exported.metric("telemetry.spans.dropped").unwrap()["sum"]["dataPoints"][0];
    assert_eq!(counted["asInt"].to_string().trim_matches('"'), "1");
}

#[test]
fn a_host_without_a_subscriber_is_told_of_a_loss_on_stderr() {
    if std::env::var_os("IS_HOST").is_some() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let tracing = CATALOG.start(&to_file("", file.path())).unwrap();
        let _open = RUN.enter();
        return drop(tracing);
    }
    let mut host = std::process::Command::new(std::env::current_exe().unwrap());
    host.arg("a_host_without_a_subscriber").env("IS_HOST", "1");
    let stderr = String::from_utf8(host.output().unwrap().stderr).unwrap();
    assert!(
        stderr.starts_with("warning: tracing dropped 1 span(s)"),
        "{stderr}"
    );
}

#[cfg(unix)]
#[test]
fn a_new_file_and_its_folder_are_for_their_user_alone() {
    use std::os::unix::fs::PermissionsExt;
    let (_turn, parent) = (turn(), tempfile::tempdir().unwrap());
    let file = parent.path().join("new/traces.jsonl");
    drop(CATALOG.start(&to_file("", &file)).unwrap());
    let modes = [file.parent().unwrap(), &file]
        .map(|it| it.metadata().unwrap().permissions().mode() & 0o777);
    assert_eq!(modes, [0o700, 0o600]);
}

#[test]
fn after_a_torn_line_a_new_one_begins() {
    let (_turn, file) = (turn(), tempfile::NamedTempFile::new().unwrap());
    let tracing = CATALOG.start(&to_file("", file.path())).unwrap();
    std::fs::write(&file, "{\"resourceSp").unwrap();
    drop(STEP.enter());
    drop(tracing);
    let text = Exported::read(file.path()).0;
    let rest = text.strip_prefix("{\"resourceSp\n").unwrap();
    assert_eq!(Exported(rest.to_owned()).tree(), ["step<"]);
}

#[test]
fn a_file_that_cannot_be_written_fails_at_once() {
    let (_turn, folder) = (turn(), tempfile::tempdir().unwrap());
    assert_eq!(
        CATALOG
            .start(&to_file("", folder.path()))
            .unwrap_err()
            .key(),
        "file"
    );
    assert!(
        CATALOG
            .start(&to_file("", &folder.path().join("new/t.jsonl")))
            .unwrap()
            .is_on()
    );
}

#[test]
fn only_the_exporter_that_is_named_is_opened() {
    let (_turn, (sender, names)) = (turn(), mpsc::channel());
    let tracing = CATALOG
        .builder()
        .span_exporter("Vendor", || Ok(Names(sender)))
        .span_exporter::<Names>("other", || unreachable!())
        .start(&toml::from_str("exporter = 'vendor'").unwrap());
    drop(STEP.enter());
    TOKENS.add(1);
    assert!(tracing.unwrap().shutdown().is_empty());
    assert_eq!(names.try_iter().collect::<Vec<_>>(), ["step"]);

    for (name, problem) in [("vendor", "no licence"), ("otlp", "taken")] {
        let builder = CATALOG
            .builder()
            .span_exporter::<Names>(name, || Err("no licence".into()));
        let error = builder
            .start(&toml::from_str("exporter = 'vendor'").unwrap())
            .unwrap_err();
        assert!(error.to_string().contains(problem), "{error}");
    }
}

#[test]
fn a_config_shows_no_secret_to_a_report_or_a_log() {
    let toml = "exporter = 'canary'\nendpoint = 'http://a.test/?CANARY'\nfile = 'CANARY'\n\
                span_groups = 'CANARY, b'\nrun_id = 'CANARY'\nsampling_ratio = 0.5";
    let config: TracingConfig = toml::from_str(toml).unwrap();
    assert_eq!(
        telemetry_core::capture(&config).config_json(),
        r#"{"enabled":null,"endpoint":true,"exporter":"named","file":true,"sampling_ratio":0.5,"span_groups":2}"#
    );
    assert!(!format!("{config:?}").contains("a.test"));
    assert!(toml::from_str::<TracingConfig>("sample_ratio = 1").is_err());
}
