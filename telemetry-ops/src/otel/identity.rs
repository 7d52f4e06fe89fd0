//! How a process labels itself: its resource attributes.

use std::collections::BTreeMap;

use opentelemetry::{KeyValue, Value};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::{IdGenerator, RandomIdGenerator};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::variables::{RANKS, RESOURCE, SERVICE_NAME, Variables};
use super::{SetupError, TracingConfig};

pub(super) const SERVICE: &str = "service.name";
pub(super) const INSTANCE: &str = "service.instance.id";
pub(super) const RUN_ID: &str = "job.run_id";
pub(super) const STAGE: &str = "job.stage";
pub(super) const RANK: &str = "job.rank";
pub(super) const WORLD_SIZE: &str = "job.world_size";

#[derive(Clone, Debug)]
pub(super) struct Identity {
    pub(super) service: String,
    pub(super) run_id: String,
    pub(super) stage: String,
    pub(super) rank: u32,
    pub(super) world_size: Option<u32>,
    /// Keeps the metrics of a job's processes apart in a backend.
    instance: String,
    /// What else the operator put into `OTEL_RESOURCE_ATTRIBUTES`.
    others: BTreeMap<String, String>,
}

impl Identity {
    pub(super) fn resolve(
        config: &TracingConfig,
        variables: &Variables,
        host: &str,
    ) -> Result<Self, SetupError> {
        let mut others = parse(variables.get(RESOURCE).unwrap_or_default())?;
        let mut text = |own: Option<&str>, attribute| {
            let own = own.map(str::trim).filter(|own| !own.is_empty());
            let listed = others.remove(attribute).filter(|value| !value.is_empty());
            own.map(str::to_owned).or(listed)
        };
        let random = || RandomIdGenerator::default().new_trace_id().to_string();
        let named = config.service_name.as_deref();
        let named = named.or(variables.get(SERVICE_NAME));
        let service = text(named, SERVICE).unwrap_or_else(|| host.to_owned());
        let run_id = text(config.run_id.as_deref(), RUN_ID).unwrap_or_else(random);
        let stage = text(config.stage.as_deref(), STAGE).unwrap_or_else(|| "main".to_owned());
        let instance = text(None, INSTANCE).unwrap_or_else(random);

        let (launched_as, of_rank) = variables.first(&RANKS.map(|(rank, _)| rank)).unzip();
        // `srun --mpi=pmix` gives the rank twice, and the size only once.
        let of_size = RANKS.into_iter().find_map(|(rank, size)| {
            let agrees = launched_as.is_some() && variables.get(rank) == launched_as;
            variables.get(size).filter(|_| agrees).map(|_| size)
        });
        let mut number = |key, own: Option<u32>, attribute, variable: Option<&'static str>| {
            let listed = text(None, attribute);
            let listed = listed.as_deref().map(|value| (value, RESOURCE));
            let found = listed.or_else(|| variables.first(variable.as_slice()));
            match (own, found) {
                (None, Some((value, variable))) => value.parse().map(Some).map_err(|_| {
                    SetupError::new(key, format!("{value:?} is not a whole number"))
                        .set_by(variable)
                }),
                _ => Ok(own),
            }
        };
        let rank = number("rank", config.rank, RANK, of_rank)?;
        let world_size = number("world_size", config.world_size, WORLD_SIZE, of_size)?;
        Ok(Self {
            service,
            run_id,
            stage,
            rank: rank.unwrap_or(0),
            // A process without a rank is alone. With a rank and no size, the size stays unknown.
            world_size: world_size.or(rank.is_none().then_some(1)),
            instance,
            others,
        })
    }

    pub(super) fn resource(&self) -> Resource {
        let texts = [
            (SERVICE, &self.service),
            (INSTANCE, &self.instance),
            (RUN_ID, &self.run_id),
            (STAGE, &self.stage),
        ];
        let numbers = [(RANK, Some(self.rank)), (WORLD_SIZE, self.world_size)];
        let numbers = numbers
            .into_iter()
            .filter_map(|(key, number)| Some(KeyValue::new(key, Value::I64(number?.into()))));
        let others = self.others.clone().into_iter();
        Resource::builder_empty()
            .with_attributes(others.map(|(key, value)| KeyValue::new(key, value)))
            .with_attributes(texts.map(|(key, value)| KeyValue::new(key, value.clone())))
            .with_attributes(numbers)
            .build()
    }

    /// `OTEL_RESOURCE_ATTRIBUTES` for a child, which need not be a Rust program.
    pub(super) fn for_child(&self, child: &TracingConfig) -> String {
        const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'_').remove(b'-');
        let own = [
            (RUN_ID, child.run_id.clone()),
            (STAGE, child.stage.clone()),
            (RANK, child.rank.map(|rank| rank.to_string())),
            (WORLD_SIZE, child.world_size.map(|size| size.to_string())),
        ];
        let own = own
            .iter()
            .filter_map(|(key, value)| Some((*key, value.as_ref()?)));
        let others = self.others.iter().map(|(key, value)| (key.as_str(), value));
        let pairs = own.chain(others).map(|(key, value)| {
            let [key, value] = [key, value].map(|text| utf8_percent_encode(text, ESCAPED));
            format!("{key}={value}")
        });
        pairs.collect::<Vec<_>>().join(",")
    }
}

/// The SDK's own reader neither decodes `%2C` nor tells of an entry that it skips.
fn parse(list: &str) -> Result<BTreeMap<String, String>, SetupError> {
    let decode = |text: &str| String::from(percent_decode_str(text.trim()).decode_utf8_lossy());
    let entries = list.split(',').filter(|entry| !entry.trim().is_empty());
    let pair = |entry: &str| match entry.split_once('=') {
        Some((key, value)) if !key.trim().is_empty() => Ok((decode(key), decode(value))),
        _ => {
            let problem = "an entry is not `key=value`; write a comma in a value as `%2C`";
            Err(SetupError::new("run_id", problem).set_by(RESOURCE))
        }
    };
    entries.map(pair).collect()
}
