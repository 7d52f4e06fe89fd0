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
    rows.extend(
        plan.targets
            .iter()
            .map(|target| ("scrapes", target.url.clone())),
    );
    let mut yaml = "";
    match &plan.role {
        Role::Lead(collector, _) => {
            rows.extend(collector_rows(plan, collector));
            yaml = collector
                .program
                .as_ref()
                .map_or("", |program| &program.yaml);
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
    let patience = plan.config.health_timeout();
    let export = match (&collector.backend.url, &collector.backend.token) {
        (None, _) => "none; the data stays in the folder".to_owned(),
        (Some(url), None) => format!("{url}, with no token"),
        (Some(url), Some(_)) => format!("{url}, with the token in {}", plan.config.token_env),
    };
    let mut rows = vec![(
        "listens",
        format!("{} (HTTP)", collector.addresses.receiver),
    )];
    if let Some(program) = &collector.program {
        rows.extend([
            ("collector", words(&program.command)),
            ("listens", format!("{} (gRPC)", collector.addresses.grpc)),
            ("health", format!("{}, within {patience:?}", program.health)),
        ]);
    }
    rows.push(("export", export));
    let variables = variables::for_job(plan, Some(&collector.reach))
        .into_iter()
        .flatten();
    rows.extend(variables.map(|(name, value)| ("sets", format!("{name}={value}"))));
    let config = plan.folder.collector_config();
    rows.extend(
        collector
            .program
            .is_some()
            .then(|| ("writes", format!("{}:", config.display()))),
    );
    rows
}

fn words(words: &[String]) -> String {
    let words = words.iter().map(String::as_str);
    shlex::try_join(words).unwrap_or_default()
}
