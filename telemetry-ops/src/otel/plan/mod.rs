//! Decides what to export and where, from a config and a snapshot of the environment.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use opentelemetry_sdk::trace::Sampler;

use super::config::split;
use super::error::Warnings;
use super::export::{Batching, Collector, Destination};
use super::identity::Identity;
use super::variables::{self, METRICS, Signal, TRACES, Variables, absolute_path};
use super::{Catalog, Context, Exporter, SetupError, TracingConfig};

pub(super) struct Plan {
    pub(super) traces: Option<Destination>,
    pub(super) metrics: Option<Destination>,
    pub(super) sampler: Sampler,
    pub(super) groups: BTreeSet<&'static str>,
    pub(super) batching: Batching,
    pub(super) identity: Identity,
    pub(super) inherited: Context,
    config: TracingConfig,
    variables: Variables,
}

impl Plan {
    /// `None` if tracing is off. `registered` is the names of the host's own exporters.
    pub(super) fn resolve(
        catalog: &Catalog,
        registered: &[&str],
        config: &TracingConfig,
        variables: Variables,
        warnings: &mut Warnings,
    ) -> Result<Option<Self>, SetupError> {
        catalog.check()?;
        // A fault in the config shows at once, and not on the day that tracing is turned on.
        let no_variables = Variables::default();
        Self::build(catalog, registered, config.clone(), no_variables, warnings)?;

        let is_no = |text: &str| ["0", "false", "no", "off"].contains(&&*text.to_lowercase());
        if !variables.get(variables::DISABLED).is_none_or(is_no) {
            return Ok(None);
        }
        let config = match variables.get(variables::LAUNCHER_CONFIG) {
            Some(handed) => parse_launcher_config(handed)?,
            None => config.clone(),
        };
        let chosen = exporters(&config, &variables, registered);
        let chosen: Vec<_> = chosen.into_iter().flatten().map(|(one, _)| one).collect();
        let is_named = chosen.iter().any(|one| *one != Exporter::None);
        if !config.enabled.unwrap_or(is_named) {
            return Ok(None);
        }
        let has_file = config.file.is_some() || variables.get(variables::FILE).is_some();
        if chosen.contains(&Exporter::File) && !has_file {
            let problem = format!("the `file` exporter needs it, or {}", variables::FILE);
            return Err(SetupError::new("file", problem));
        }
        let plan = Self::build(catalog, registered, config, variables, warnings)?;
        Ok((plan.traces.is_some() || plan.metrics.is_some()).then_some(plan))
    }

    pub(super) fn build(
        catalog: &Catalog,
        registered: &[&str],
        mut config: TracingConfig,
        mut variables: Variables,
        warnings: &mut Warnings,
    ) -> Result<Self, SetupError> {
        let identity = Identity::resolve(&config, &variables, catalog.name);
        let identity = match warnings.tolerate(identity, "It is ignored")? {
            Some(identity) => identity,
            None => {
                variables.unset(variables::RESOURCE);
                Identity::resolve(&config, &variables, catalog.name)?
            }
        };
        let [traces, metrics] = exporters(&config, &variables, registered);
        // If nothing is named, and tracing is on all the same, the standard's default applies.
        let is_unnamed = metrics
            .as_ref()
            .is_none_or(|(one, _)| config.enabled == Some(true) && !is_known(one, registered));
        let fallback = (traces.is_none() && is_unnamed).then_some((Exporter::Otlp, None));
        let (traces, metrics) = (traces.or(fallback.clone()), metrics.or(fallback));

        // A child gets a variable's value as a variable. As a config key, the value would outrank
        // the child's other variables.
        variables.make_paths_absolute()?;
        if let Some(path) = &mut config.file {
            *path = absolute_path("file", path)?;
        }
        let of_variable = variables.get(variables::FILE).map(Path::new);
        let file = config.file.as_deref().or(of_variable);
        if let Some(endpoint) = &config.endpoint {
            Collector::check(endpoint)?;
        }

        let destination = |signal: &Signal,
                           choice: Option<NamedExporter>,
                           warnings: &mut Warnings| {
            let Some((exporter, variable)) = choice else {
                return Ok(None);
            };
            Ok(match exporter {
                Exporter::None => None,
                Exporter::Console => Some(Destination::Console),
                Exporter::File => file.map(|path| Destination::File(of_rank(path, identity.rank))),
                Exporter::Otlp => {
                    let endpoint = config.endpoint.as_deref();
                    let collector = Collector::resolve(endpoint, &variables, signal, warnings)?;
                    Some(Destination::Otlp(Box::new(collector)))
                }
                Exporter::Named(name) if registered.contains(&&*name) => {
                    Some(Destination::Named(name))
                }
                Exporter::Named(name) => {
                    let built_in = Exporter::BUILT_IN;
                    let names = built_in.iter().map(Exporter::name);
                    let known = names.chain(registered.iter().copied());
                    return Err(unknown("exporter", &name, known).set_by(variable));
                }
            })
        };
        let traces = destination(&TRACES, traces, warnings);
        let traces = warnings.tolerate(traces, "Traces are off")?.flatten();
        let metrics = destination(&METRICS, metrics, warnings);
        let sampler = warnings.tolerate(sampler(&config, &variables), "Traces are off")?;
        Ok(Self {
            traces: traces.filter(|_| sampler.is_some()),
            metrics: warnings.tolerate(metrics, "Metrics are off")?.flatten(),
            sampler: sampler.unwrap_or(Sampler::AlwaysOff),
            groups: groups(catalog, &config, &variables)?,
            batching: Batching::resolve(&variables, warnings)?,
            inherited: variables
                .get(variables::TRACEPARENT)
                .map_or(Context::NONE, Context::parse),
            identity,
            config,
            variables,
        })
    }

    /// The variables of a child. `plan` is `None` if tracing is off, and then it is off in the child too.
    pub(super) fn child_env(
        plan: Option<&Self>,
        stage: &str,
        rank: Option<u32>,
    ) -> Vec<(&'static str, OsString)> {
        let off = || vec![(variables::LAUNCHER_CONFIG, r#"{"enabled":false}"#.into())];
        let Some(plan) = plan else {
            return off();
        };
        let world_size = plan.identity.world_size;
        let child = TracingConfig {
            enabled: Some(true),
            service_name: Some(plan.identity.service.clone()),
            run_id: Some(plan.identity.run_id.clone()),
            stage: Some(stage.to_owned()),
            rank,
            world_size: world_size.filter(|&size| rank.is_some_and(|rank| rank < size)),
            ..plan.config.clone()
        };
        // Only a file whose path is no UTF-8 cannot be written.
        let Ok(handed) = serde_json::to_string(&child) else {
            return off();
        };
        let mut all: BTreeMap<_, _> = Variables::of_job()
            .filter_map(|name| Some((name, plan.variables.get(name)?.to_owned())))
            .collect();
        all.extend(child.endpoint.clone().map(|url| (variables::ENDPOINT, url)));
        let parent = Context::current().traceparent().unwrap_or_default();
        all.extend([
            (variables::LAUNCHER_CONFIG, handed),
            (variables::SERVICE_NAME, plan.identity.service.clone()),
            (variables::RESOURCE, plan.identity.for_child(&child)),
            (variables::TRACEPARENT, parent),
        ]);
        all.into_iter()
            .map(|(name, value)| (name, value.into()))
            .collect()
    }
}

fn parse_launcher_config(json: &str) -> Result<TracingConfig, SetupError> {
    serde_json::from_str(json).map_err(|_| {
        let problem = "it is not what a launcher hands to its child; unset it";
        SetupError::new("enabled", problem).set_by(variables::LAUNCHER_CONFIG)
    })
}

/// An exporter, and the variable that names it.
type NamedExporter = (Exporter, Option<&'static str>);

fn is_known(exporter: &Exporter, registered: &[&str]) -> bool {
    !matches!(exporter, Exporter::Named(name) if !registered.contains(&&**name))
}

/// The exporters of traces and of metrics.
fn exporters(
    config: &TracingConfig,
    variables: &Variables,
    registered: &[&str],
) -> [Option<NamedExporter>; 2] {
    [TRACES, METRICS].map(|signal| exporter(config, variables, registered, &signal))
}

/// The exporter that is named or implied for a signal.
fn exporter(
    config: &TracingConfig,
    variables: &Variables,
    registered: &[&str],
    signal: &Signal,
) -> Option<NamedExporter> {
    let named = |name| Some((Exporter::from(variables.get(name)?), Some(name)));
    let is_none = |(exporter, _): &(Exporter, _)| *exporter == Exporter::None;
    let implied_by = |file: bool, url: bool| {
        file.then_some(Exporter::File)
            .or(url.then_some(Exporter::Otlp))
    };
    let of_keys = implied_by(config.file.is_some(), config.endpoint.is_some());
    let of_config = config.exporter.clone().or(of_keys);
    let url = variables.first(&[signal.endpoint, variables::ENDPOINT]);
    let implied = implied_by(variables.get(variables::FILE).is_some(), url.is_some());
    // `none` always holds, as the config has no way to turn off one signal.
    named(signal.exporter)
        .filter(is_none)
        .or(of_config.map(|exporter| (exporter, None)))
        .or(named(signal.exporter))
        // Metrics go where traces go, but never to an endpoint that nobody named.
        .or(named(TRACES.exporter)
            .filter(|(one, _)| !matches!(one, Exporter::None | Exporter::Otlp))
            .filter(|(one, _)| is_known(one, registered)))
        .or(implied.map(|exporter| (exporter, None)))
}

fn of_rank(path: &Path, rank: u32) -> PathBuf {
    path.to_str().map_or(path.into(), |text| {
        text.replace("{rank}", &rank.to_string()).into()
    })
}

fn sampler(config: &TracingConfig, variables: &Variables) -> Result<Sampler, SetupError> {
    const KEY: &str = "sampling_ratio";
    let checked = |ratio: Option<f64>, text: &str| match ratio {
        Some(ratio @ 0.0..=1.0) => Ok(Sampler::TraceIdRatioBased(ratio)),
        _ => Err(SetupError::new(
            KEY,
            format!("{text} is not a number from 0 to 1"),
        )),
    };
    if let Some(ratio) = config.sampling_ratio {
        let root = checked(Some(ratio), &ratio.to_string())?;
        return Ok(Sampler::ParentBased(Box::new(root)));
    }
    let name = variables
        .get(variables::SAMPLER)
        .unwrap_or("parentbased_always_on");
    let lower = name.to_ascii_lowercase();
    let of_root = lower.strip_prefix("parentbased_");
    let root = match of_root.unwrap_or(&lower) {
        "always_on" => Sampler::AlwaysOn,
        "always_off" => Sampler::AlwaysOff,
        "traceidratio" => {
            let text = variables.get(variables::SAMPLER_ARG).unwrap_or("1");
            checked(text.parse().ok(), &format!("{text:?}"))
                .map_err(|error| error.set_by(variables::SAMPLER_ARG))?
        }
        _ => {
            let known = ["always_on, always_off, traceidratio, these after parentbased_"];
            return Err(unknown(KEY, name, known).set_by(variables::SAMPLER));
        }
    };
    Ok(match of_root {
        Some(_) => Sampler::ParentBased(Box::new(root)),
        None => root,
    })
}

fn groups(
    catalog: &Catalog,
    config: &TracingConfig,
    variables: &Variables,
) -> Result<BTreeSet<&'static str>, SetupError> {
    let (words, variable) = match (&config.span_groups, variables.get(variables::GROUPS)) {
        (Some(words), _) => (words.clone(), None),
        (None, Some(text)) => (split(text), Some(variables::GROUPS)),
        (None, None) => return Ok(catalog.default_groups().into_iter().collect()),
    };
    let mut groups = BTreeSet::new();
    for word in words {
        match catalog.expand(word.trim()) {
            Some(found) => groups.extend(found),
            // The launcher has checked the words. It may be another program, with groups of its own.
            None if variables.get(variables::LAUNCHER_CONFIG).is_some() => {}
            None => return Err(unknown("span_groups", &word, catalog.words()).set_by(variable)),
        }
    }
    Ok(groups)
}

fn unknown<'a>(
    key: &'static str,
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> SetupError {
    let known: Vec<_> = known.into_iter().collect();
    let problem = format!("{name:?} is unknown; use one of: {}", known.join(", "));
    SetupError::new(key, problem)
}

#[cfg(test)]
mod tests;
