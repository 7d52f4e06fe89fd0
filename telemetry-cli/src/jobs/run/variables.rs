//! The job's environment.

use std::env;
use std::process::Command;

use anyhow::{Result, bail, ensure};

use super::collector::{CollectorAccess, fill};
use super::environment::{OUTER_RUN, ROWS_FOLDER, encode, no_proxy, variable};
use super::identity::{RUN_ID, flattened};
use super::plan::{Plan, Role};

use super::stderr::warn;
use super::token::{self, JOB_REFERENCE, JOB_VARIABLE};

const OTLP: &str = "OTEL_EXPORTER_OTLP_";
const LISTS: [&str; 2] = ["OTEL_RESOURCE_ATTRIBUTES", "OTEL_EXPORTER_OTLP_HEADERS"];
/// These say what metrics look like, and not where they go.
const KEPT: [&str; 2] = [
    "METRICS_TEMPORALITY_PREFERENCE",
    "METRICS_DEFAULT_HISTOGRAM_AGGREGATION",
];

/// With the SDKs' own defaults, a signal loses the last 5 s of data, and a burst overflows the queue.
const DEFAULTS: [(&str, &str); 6] = [
    ("OTEL_TRACES_EXPORTER", "otlp"),
    ("OTEL_METRICS_EXPORTER", "otlp"),
    ("OTEL_LOGS_EXPORTER", "otlp"),
    ("OTEL_BSP_SCHEDULE_DELAY", "200"),
    ("OTEL_BLRP_SCHEDULE_DELAY", "200"),
    ("OTEL_BSP_MAX_QUEUE_SIZE", "65536"),
];

/// `collector` is `None` if none is running.
pub(super) fn apply(
    job: &mut Command,
    plan: &Plan,
    collector: Option<&CollectorAccess>,
) -> Result<()> {
    job.env_remove(token::VARIABLE);
    job.env_remove(plan.config.token_env.trim());
    if matches!(plan.role, Role::Nested(_)) {
        return Ok(());
    }
    // Inherited OTLP variables would bypass the collector, or send it another backend's credentials.
    for (name, _) in env::vars_os().filter(|_| collector.is_some()) {
        let text = name.to_string_lossy();
        if matches!(text.strip_prefix(OTLP), Some(rest) if !KEPT.contains(&rest)) {
            job.env_remove(name);
        }
    }
    let token = collector.map_or("", |access| access.token.expose());
    for (name, value) in for_job(plan, collector)? {
        let token = match name.ends_with("_HEADERS") {
            true => encode(token),
            false => token.to_owned(),
        };
        job.env(name, value.replace(JOB_REFERENCE, &token));
    }
    Ok(())
}

/// Finds what is wrong with the inherited variables and with `env`, before anything is started.
pub(super) fn check(plan: &Plan) -> Result<()> {
    if let Role::Lead(collector, _) = &plan.role {
        let backend = collector.backend.url.as_deref().unwrap_or_default();
        for signal in ["", "TRACES_", "METRICS_", "LOGS_"] {
            let name = format!("{OTLP}{signal}ENDPOINT");
            let is_backend = |url: String| {
                let base = url.split_once("/v1/").map_or(&*url, |(base, _)| base);
                base.trim_end_matches('/') == backend
            };
            // The URL may hold a password, so it is not repeated.
            ensure!(
                variable(&name).is_none_or(is_backend),
                "{name} names a backend that would get nothing from this run. To send the data there too, \
                 set `endpoint` to that URL in a config. To do without it, unset the variable"
            );
        }
        if variable(ROWS_FOLDER).is_some() {
            warn(&format!(
                "{ROWS_FOLDER} is ignored; the rows go into the job's folder"
            ));
        }
        let is_set = |name| variable(name).is_some() || plan.config.env.contains_key(name);
        if plan.config.one_trace && is_set("OTEL_TRACES_SAMPLER") {
            warn("with `one_trace`, a sampler that follows the parent keeps every span");
        }
    }
    configured(plan, None).map(drop)
}

/// The variables to set. Their values hold [`JOB_REFERENCE`] in place of the job's token.
pub(super) fn for_job(
    plan: &Plan,
    collector: Option<&CollectorAccess>,
) -> Result<Vec<(String, String)>> {
    let mut configured = configured(plan, collector)?;
    let is_configured = |name: &str| configured.iter().any(|(own, _)| own == name);
    let mut variables = vec![
        (ROWS_FOLDER, plan.folder.requests().display().to_string()),
        (OUTER_RUN, plan.run_id().replace('\0', "")),
    ];
    if let Some(access) = collector {
        let url = format!("http://{}", access.http);
        let general = [
            ("OTEL_EXPORTER_OTLP_ENDPOINT", url.clone()),
            ("OTEL_EXPORTER_OTLP_PROTOCOL", "http/protobuf".to_owned()),
        ];
        // vLLM and SGLang read only the variables for traces, and speak gRPC without them. But those
        // variables would override a general variable that `env` sets.
        if !general.iter().any(|(name, _)| is_configured(name)) {
            let (endpoint, protocol) = (format!("{url}/v1/traces"), "http/protobuf".to_owned());
            variables.push(("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", endpoint));
            variables.push(("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", protocol));
        }
        variables.extend(general);
        variables.push(("OTEL_SERVICE_NAME", plan.identity.service_name.clone()));
        variables.push(("OTEL_RESOURCE_ATTRIBUTES", resource_attributes(plan)));
        // A backend may charge for each point, but the folder does not.
        let of_metrics = (!plan.config.export).then_some(("OTEL_METRIC_EXPORT_INTERVAL", "5000"));
        for (name, default) in DEFAULTS.into_iter().chain(of_metrics) {
            variables.push((name, variable(name).unwrap_or_else(|| default.to_owned())));
        }
        let header = format!("authorization=Bearer%20{JOB_REFERENCE}");
        variables.push(("OTEL_EXPORTER_OTLP_HEADERS", header));
        variables.push((JOB_VARIABLE, JOB_REFERENCE.to_owned()));
        if let Some(own) = access.traceparent.clone() {
            variables.push(("TRACEPARENT", variable("TRACEPARENT").unwrap_or(own)));
        }
        variables.extend(no_proxy(access.http.rsplit_once(':').unwrap_or_default().0));
    }
    let (replaced, variables): (Vec<_>, Vec<_>) = variables
        .into_iter()
        .partition(|(name, _)| is_configured(name));
    // Without our part of these lists, the data would lose its run, or be refused.
    for (name, ours) in replaced.iter().filter(|(name, _)| LISTS.contains(name)) {
        for (_, theirs) in configured.iter_mut().filter(|(own, _)| own == name) {
            *theirs = format!("{ours},{theirs}");
        }
    }
    let ours = variables
        .into_iter()
        .map(|(name, value)| (name.to_owned(), value));
    Ok(ours.chain(configured).collect())
}

/// The config's `env`. A variable that names the collector's address is left out if no collector runs.
/// Other words in braces are the job's own, as in a log format.
fn configured(plan: &Plan, collector: Option<&CollectorAccess>) -> Result<Vec<(String, String)>> {
    let mut variables = Vec::new();
    for (name, template) in flattened("env", &plan.config.env)? {
        ensure!(token::is_variable_name(&name), "`env` cannot set {name:?}");
        ensure!(
            !template.contains(token::REFERENCE),
            "`env.{name}` uses the backend's token, which only the collector gets"
        );
        ensure!(
            !template.contains(&format!("${name}")) && !template.contains(&format!("${{{name}}}")),
            "`$` is not expanded in `env.{name}`; write its value in full"
        );
        let mut is_whole = true;
        let value = fill(&template, |placeholder| {
            is_whole &= collector.is_some() || !["http", "grpc"].contains(&placeholder);
            Ok(match placeholder {
                "http" => collector.map(|access| access.http.clone()),
                "grpc" if plan.config.collector.built_in => {
                    bail!("`env.{name}` uses {{grpc}}, which needs a collector")
                }
                "grpc" => collector.map(|access| access.grpc.clone()),
                "job_dir" => Some(plan.folder.root().display().to_string()),
                "run_id" => Some(plan.run_id().to_owned()),
                "endpoint" if plan.config.export => plan.config.endpoint.clone(),
                "endpoint" => {
                    bail!("`env.{name}` uses {{endpoint}}, but `export = false` turns it off")
                }
                "health" | "config" | "files" => {
                    bail!("`env.{name}` uses {{{placeholder}}}, which is for `collector`")
                }
                _ => None,
            })
        })?;
        variables.extend(is_whole.then_some((name, value)));
    }
    Ok(variables)
}

/// The user's attributes come first, so that the run's attributes win, as they do in the collector.
fn resource_attributes(plan: &Plan) -> String {
    let ours = plan.identity.attributes.iter();
    let ours = ours.map(|(key, value)| (key, if key == RUN_ID { plan.run_id() } else { value }));
    let ours = ours.map(|(key, value)| format!("{}={}", encode(key), encode(value)));
    let theirs = variable("OTEL_RESOURCE_ATTRIBUTES");
    theirs.into_iter().chain(ours).collect::<Vec<_>>().join(",")
}
