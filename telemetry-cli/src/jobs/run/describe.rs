//! Puts a plan into words, for `--dry-run`.

use super::collector::Collector;
use super::plan::{Plan, Role};
use super::variables;

/// The plan is written as comments, so that the whole is also the collector's config.
pub(super) fn plan(plan: &Plan) -> String {
    let mut rows = vec![
        ("job", words(&plan.job_without_token())),
        ("folder", plan.folder.root().display().to_string()),
    ];
    if let Some(profile) = &plan.profile {
        rows.push(("profiler", words(&profile.command)));
    }
    if let Some(folder) = &plan.devices {
        rows.push(("devices", folder.display().to_string()));
    }
    for target in &plan.targets {
        rows.push(("scrapes", target.url.clone()));
    }
    let mut yaml = "";
    match &plan.role {
        Role::Lead(collector, _) => {
            rows.extend(collector_rows(plan, collector));
            if let Some(program) = &collector.program {
                yaml = &program.yaml;
            }
        }
        Role::Follow(_) => rows.push(("collector", "that of task 0".to_owned())),
        Role::Nested(_) => rows.push(("collector", "that of the outer `telemetry run`".to_owned())),
    }
    let line = |(label, text): (&str, String)| {
        let text = text.replace(|letter: char| letter.is_control(), "\u{fffd}");
        format!("# {label:<10} {text}\n")
    };
    rows.into_iter().map(line).collect::<String>() + yaml
}

fn collector_rows(plan: &Plan, collector: &Collector) -> Vec<(&'static str, String)> {
    let timeout = plan.config.health_timeout();
    let export = match (&collector.backend.url, &collector.backend.token) {
        (None, _) => "none; the data stays in the folder".to_owned(),
        (Some(url), None) => format!("{url}, with no token"),
        (Some(url), Some(_)) => format!("{url}, with the token in {}", plan.config.token_env),
    };
    let receiver = collector.addresses.receiver;
    let mut rows = vec![("listens", format!("{receiver} (HTTP)"))];
    if let Some(program) = &collector.program {
        rows.extend([
            ("collector", words(&program.command)),
            ("listens", format!("{} (gRPC)", collector.addresses.grpc)),
            ("health", format!("{}, within {timeout:?}", program.health)),
        ]);
    }
    rows.push(("export", export));
    // The plan has passed `variables::check`, so its variables have no fault.
    for (name, value) in variables::for_job(plan, Some(&collector.access)).unwrap_or_default() {
        rows.push(("sets", format!("{name}={value}")));
    }
    if collector.program.is_some() {
        let config = plan.folder.collector_config();
        rows.push(("writes", format!("{}:", config.display())));
    }
    rows
}

fn words(words: &[String]) -> String {
    let words = words.iter().map(String::as_str);
    shlex::try_join(words).unwrap_or_default()
}
