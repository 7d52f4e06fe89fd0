//! Checks the settings of the receiver and the collector, and starts them.

mod access;
pub(super) mod addresses;
mod backend;
mod custom;
pub(super) mod health;
mod losses;
mod otelcol;

use std::collections::BTreeMap;
use std::io::Write;
use std::net::{IpAddr, SocketAddr};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tempfile::TempPath;

pub(super) use self::access::CollectorAccess;
use self::addresses::{Addresses, LOOPBACK, authority};
use self::backend::Backend;
pub(super) use self::custom::fill;
use self::custom::{Placeholders, find_program};
use self::health::Health;
use super::config::Config;
use super::folder::{self, Folder};
use super::identity::{Identity, RUN_ID};
use super::process::{Log, Sidecar, Signals};

use super::receiver::OtlpReceiver;
use super::stderr::warn;
use super::token::{self, JOB_REFERENCE, JOB_VARIABLE, Token};
use super::{environment, slurm};
use crate::http;

/// How long the collector may take over one batch.
const BATCH_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) struct Collector {
    /// `None` if the receiver writes the folder alone.
    pub(super) program: Option<Program>,
    pub(super) backend: Backend,
    pub(super) addresses: Addresses,
    pub(super) access: CollectorAccess,
    pub(super) receiver: Arc<OtlpReceiver>,
}

/// A collector's process, before it is started.
pub(super) struct Program {
    pub(super) command: Vec<String>,
    /// Its variables, where the tokens are still references.
    env: BTreeMap<String, String>,
    pub(super) yaml: String,
    /// The copy of the config that the collector reads. Another run may rename `collector.yaml` at any time.
    yaml_path: PathBuf,
    pub(super) health: Health,
}

/// A collector's process, once it is healthy.
pub(super) struct Running {
    pub(super) process: Sidecar,
    log: Log,
    _yaml: TempPath,
}

impl Collector {
    /// Starts the receiver, which holds its port from here on. No other process has the token yet.
    pub(super) fn new(
        config: &Config,
        folder: &Folder,
        identity: &Identity,
        other_nodes: &[String],
    ) -> Result<Self> {
        let (backend, settings) = (Backend::new(config)?, &config.collector);
        let for_other_nodes = !other_nodes.is_empty();
        let listen = (settings.listen).unwrap_or_else(|| addresses::address_towards(other_nodes));
        let (addresses, listener) = Addresses::choose(config, listen)?;
        let host = |address: IpAddr, for_other_nodes| match address.is_unspecified() {
            true if for_other_nodes => slurm::node_name(),
            true => LOOPBACK.to_string(),
            false => address.to_string(),
        };
        let place = |address: SocketAddr, for_other_nodes| {
            authority(&host(address.ip(), for_other_nodes), address.port())
        };
        let receiver = Arc::new(OtlpReceiver {
            folder: folder.clone(),
            token: Token::of_job()?,
            collector_key: Token::random()?,
            collector: (!settings.built_in)
                .then(|| (addresses.http, health::client(BATCH_TIMEOUT))),
            losses: Default::default(),
        });
        let key = receiver.collector_key.expose();
        let files = format!("http://{}/{key}", place(addresses.receiver, false));
        let yaml_name = format!(".{}.yaml", token::random_hex(1)?);
        let placeholders = Placeholders {
            yaml_path: folder.otel().join(yaml_name),
            folder,
            backend: &backend,
            addresses: &addresses,
            files: &files,
        };
        let program = match settings.built_in {
            false => Some(Program::new(config, identity, &placeholders)?),
            true => None,
        };
        let needs_program = config.export
            || config.span_metrics
            || settings.command.is_some()
            || settings.binary.is_some();
        ensure!(
            program.is_some() || !needs_program,
            "`collector.built_in` only writes files: it needs `export = false`, and goes with none of \
             `collector.command`, `collector.binary` and `span_metrics`"
        );
        let (trace, span) = (token::random_hex(2)?, token::random_hex(1)?);
        http::serve(listener, Arc::clone(&receiver))?;
        Ok(Self {
            access: CollectorAccess {
                run_id: identity.attributes[RUN_ID].clone(),
                http: place(addresses.receiver, for_other_nodes),
                grpc: place(addresses.grpc, for_other_nodes),
                traceparent: config.one_trace.then(|| format!("00-{trace}-{span}-01")),
                token: receiver.token.clone(),
            },
            program,
            backend,
            addresses,
            receiver,
        })
    }

    /// Checks that the program accepts its config, in a scratch folder.
    pub(super) fn check(&self, config: &Config, signals: &mut Signals) -> Result<()> {
        let Some(program) = &self.program else {
            return Ok(());
        };
        if config.collector.command.is_some() {
            if !config.collector.asks_for_job_token() {
                warn(&format!(
                    "other users of this machine can post to your collector; have it ask for the bearer token {JOB_REFERENCE}, in `collector.env`"
                ));
            }
            if config.span_metrics && !config.collector.takes_our_config() {
                warn(
                    "`span_metrics` has no effect on a collector of your own, unless its command takes {config}",
                );
            }
            let health = &program.health;
            ensure!(
                !health.port_is_taken(),
                "another process would answer the health check {health}; set another `collector.health`"
            );
            return Ok(());
        }
        let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
        let [file, log] = ["collector.yaml", "log"].map(|name| scratch.path().join(name));
        folder::write(&file, &program.yaml)?;
        let mut keeper = self.keeper(program, config)?;
        keeper
            .arg("validate")
            .args(otelcol::config_arguments(&file));
        let mut validator = Sidecar::start("the collector", keeper, Log::create(&log)?)?;
        match signals.poll(config.health_timeout(), || Ok(validator.outcome()))? {
            Some(true) => Ok(()),
            Some(false) => Err(validator.fail("refused its config in `validate`")),
            None => Err(validator.fail("did not finish `validate` in time")),
        }
    }

    /// Returns once the program is healthy.
    pub(super) fn start(
        &self,
        config: &Config,
        folder: &Folder,
        signals: &mut Signals,
    ) -> Result<Option<Running>> {
        let Some(program) = &self.program else {
            return Ok(None);
        };
        folder.create()?;
        folder::create_rotating(&folder.collector_config())?.write_all(program.yaml.as_bytes())?;
        folder::write(&program.yaml_path, &program.yaml)?;
        let _yaml = TempPath::try_from_path(&program.yaml_path)?;
        let log = Log::create(&folder.otel().join("collector.log"))?;
        let mut keeper = self.keeper(program, config)?;
        keeper.args(&program.command[1..]);
        let mut process = Sidecar::start("the collector", keeper, log.clone())?;

        let timeout = config.health_timeout();
        let alive = signals.poll(timeout, || {
            let healthy = program.health.passes();
            let alive = process.outcome().is_none();
            Ok((healthy || !alive).then_some(alive))
        })?;
        match alive {
            Some(true) => Ok(Some(Running {
                process,
                log,
                _yaml,
            })),
            Some(false) => Err(process.fail("ended before it was healthy")),
            None => Err(process.fail(&format!(
                "was not healthy at {} within {timeout:?} (`collector.health_timeout_s`)",
                program.health
            ))),
        }
    }

    /// A keeper for the program, with its variables and no arguments yet.
    fn keeper(&self, program: &Program, config: &Config) -> Result<Command> {
        let mut keeper = Sidecar::keeper(config.stop_timeout())?;
        if self.backend.token.is_none() {
            // The collector needs no backend token, and the keeper could not hide this one in the log.
            keeper.env_remove(config.token_env.trim());
        }
        keeper.arg(&program.command[0]);
        let receiver = self.addresses.receiver.ip().to_string();
        keeper.envs(environment::no_proxy(&receiver));
        let of_backend = self.backend.token.as_ref().map(Token::expose);
        let of_job = self.access.token.expose();
        for (name, value) in &program.env {
            let value = value.replace(token::REFERENCE, of_backend.unwrap_or_default());
            keeper.env(name, value.replace(JOB_REFERENCE, of_job));
        }
        keeper.envs(of_backend.map(|token| (token::VARIABLE, token)));
        keeper.env(JOB_VARIABLE, of_job);
        Ok(keeper)
    }
}

impl Program {
    fn new(config: &Config, identity: &Identity, placeholders: &Placeholders) -> Result<Self> {
        let (settings, addresses) = (&config.collector, placeholders.addresses);
        // Another run's collector, should it win the port, does not answer on this path.
        let health_path = format!("/health/{}", token::random_hex(1)?);
        let yaml = otelcol::render(config, identity, placeholders, &health_path);
        let (command, health) = match &settings.command {
            Some(command) => placeholders.command(command, settings)?,
            None => {
                ensure!(
                    settings.health.is_none(),
                    "`collector.health` goes with `collector.command`; remove one or add the other"
                );
                let usual = Path::new("otelcol-contrib");
                let binary = find_program(settings.binary.as_deref().unwrap_or(usual), "binary")?;
                let [flag, file] = otelcol::config_arguments(&placeholders.yaml_path);
                let health = format!("http://{}{health_path}", addresses.health);
                (vec![binary, flag, file], Health::parse(&health)?)
            }
        };
        let env = placeholders.env(&settings.env)?;
        ensure!(
            addresses.grpc.ip() == addresses.receiver.ip() || !config.uses_grpc(),
            "other nodes get {{grpc}} only from a collector that asks for the bearer token {JOB_REFERENCE}; name it in `collector.env`"
        );
        let written = || command.iter().chain(env.values()).chain([&yaml]);
        let token = placeholders.backend.token.as_ref();
        ensure!(
            !token.is_some_and(|token| written().any(|text| token.is_in(text))),
            "the config holds the token itself, which would then be written or shown; remove it"
        );
        let yaml_path = placeholders.yaml_path.clone();
        Ok(Self {
            command,
            env,
            yaml,
            yaml_path,
            health,
        })
    }
}

impl Running {
    /// Stops the collector, and returns a sentence for each loss.
    pub(super) fn stop(mut self, config: &Config, signals: &mut Signals) -> Vec<String> {
        let has_ended = self.process.outcome().is_some();
        let is_ours = config.collector.takes_our_config();
        if config.span_metrics && is_ours && !has_ended {
            // A signal only cuts this wait for the last counts short.
            let _ = signals.sleep(2 * otelcol::SPAN_METRICS_INTERVAL + Duration::from_millis(500));
        }
        let has_flushed = self.process.stop();
        let mut dropped = losses::in_log(&self.log, is_ours);
        if !has_flushed {
            let loss =
                "perhaps the last traces, metrics and logs, as the collector did not stop cleanly";
            dropped.push(loss.to_owned());
        }
        if has_ended && (config.uses_grpc() || config.span_metrics) {
            let loss =
                "the later data over gRPC and span metrics, as the collector ended before the job";
            dropped.push(loss.to_owned());
        }
        dropped
    }
}
