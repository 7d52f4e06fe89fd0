//! The job's environment.

use std::env;
use std::process::Command;

use anyhow::{Result, bail, ensure};

use super::collector::fill;
use super::environment::{NESTED, REQUESTS, encode, no_proxy, variable};
use super::identity::{RUN_ID, flattened};
use super::plan::{Plan, Role};
use super::reach::Reach;
use super::stderr::warn;
use super::token::{self, JOB_REFERENCE, JOB_VARIABLE};

const OTLP: &str = "OTEL_EXPORTER_OTLP_";
const LISTS: [&str; 2] = ["OTEL_RESOURCE_ATTRIBUTES", "OTEL_EXPORTER_OTLP_HEADERS"];
/// These say what metrics look like, and not where they go.
const KEPT: [&str; 2] = [
    "METRICS_TEMPORALITY_PREFERENCE",
    "METRICS_DEFAULT_HISTOGRAM_AGGREGATION",
];

/// Defaults for the SDKs, whose own lose the last 5 s to a signal, and a burst to a full queue.
const DEFAULTS: [(&str, &str); 6] = [
    ("OTEL_TRACES_EXPORTER", "otlp"),
    ("OTEL_METRICS_EXPORTER", "otlp"),
    ("OTEL_LOGS_EXPORTER", "otlp"),
    ("OTEL_BSP_SCHEDULE_DELAY", "200"),
    ("OTEL_BLRP_SCHEDULE_DELAY", "200"),
    ("OTEL_BSP_MAX_QUEUE_SIZE", "65536"),
];

/// `collector` is `None` if none is running.
pub(super) fn apply(job: &mut Command, plan: &Plan, collector: Option<&Reach>) -> Result<()> {
    job.env_remove(token::VARIABLE);
    job.env_remove(plan.config.token_env.trim());
    if matches!(plan.role, Role::Nested(_)) {
        return Ok(());
    }
    // These would lead past the collector, or hand it credentials that are meant for another.
    for (name, _) in env::vars_os().filter(|_| collector.is_some()) {
        if name
            .to_string_lossy()
            .strip_prefix(OTLP)
            .is_some_and(|rest| !KEPT.contains(&rest))
        {
            job.env_remove(name);
        }
    }
    let token = collector.map_or("", |reach| reach.token.expose());
    for (name, value) in for_job(plan, collector)? {
        let token = if name.ends_with("_HEADERS") {
            encode(token)
        } else {
            token.to_owned()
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
                url.split("/v1/")
                    .next()
                    .map(|base| base.trim_end_matches('/'))
                    == Some(backend)
            };
            // The URL may hold a password, so it is not repeated.
            ensure!(
                variable(&name).is_none_or(is_backend),
                "{name} names a backend that would get nothing from this run. To send the data there too, \
                 set `endpoint` to that URL in a config. To do without it, unset the variable"
            );
        }
        if variable(REQUESTS).is_some() {
            warn(&format!(
                "{REQUESTS} is ignored; the rows go into the job's folder"
            ));
        }
        if plan.config.one_trace
            && (variable("OTEL_TRACES_SAMPLER").is_some()
                || plan.config.env.contains_key("OTEL_TRACES_SAMPLER"))
        {
            warn("with `one_trace`, a sampler that follows the parent keeps every span");
        }
    }
    configured(plan, None).map(drop)
}

/// The job's token is still a reference in them.
pub(super) fn for_job(plan: &Plan, collector: Option<&Reach>) -> Result<Vec<(String, String)>> {
    let mut configured = configured(plan, collector)?;
    let is_configured = |name: &str| configured.iter().any(|(own, _)| own == name);
    let mut variables = vec![
        (REQUESTS, plan.folder.requests().display().to_string()),
        (NESTED, plan.run_id().replace('\0', "")),
    ];
    if let Some(reach) = collector {
        let url = format!("http://{}", reach.http);
        let general = [
            ("OTEL_EXPORTER_OTLP_ENDPOINT", url.clone()),
            ("OTEL_EXPORTER_OTLP_PROTOCOL", "http/protobuf".to_owned()),
        ];
        // vLLM and SGLang read only these, and else speak gRPC. They would beat the general ones in `env`.
        if !general.iter().any(|(name, _)| is_configured(name)) {
            variables.push((
                "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT",
                format!("{url}/v1/traces"),
            ));
            variables.push((
                "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL",
                "http/protobuf".to_owned(),
            ));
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
        let traceparent = reach
            .traceparent
            .clone()
            .map(|own| variable("TRACEPARENT").unwrap_or(own));
        variables.extend(traceparent.map(|value| ("TRACEPARENT", value)));
        variables.extend(no_proxy(reach.http.rsplit_once(':').unwrap_or_default().0));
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

/// The config's `env`. One that names the collector's address is left out if there is none.
/// Other words in braces are the job's own, as in a log format.
fn configured(plan: &Plan, collector: Option<&Reach>) -> Result<Vec<(String, String)>> {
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
                "http" => collector.map(|reach| reach.http.clone()),
                "grpc" if plan.config.collector.built_in => {
                    bail!("`env.{name}` uses {{grpc}}, which needs a collector")
                }
                "grpc" => collector.map(|reach| reach.grpc.clone()),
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

/// The user's own come first, so that ours win here as they do in the collector.
fn resource_attributes(plan: &Plan) -> String {
    let ours = plan.identity.attributes.iter();
    let ours = ours.map(|(key, value)| (key, if key == RUN_ID { plan.run_id() } else { value }));
    let ours = ours.map(|(key, value)| format!("{}={}", encode(key), encode(value)));
    let theirs = variable("OTEL_RESOURCE_ATTRIBUTES");
    theirs.into_iter().chain(ours).collect::<Vec<_>>().join(",")
}
