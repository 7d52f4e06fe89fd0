//! Carries a plan out: the collector, the job, and the clean-up, in that order.

mod observer;
mod record_file;
mod transcript;

use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::{Context, Result};

use self::observer::Observer;
use self::record_file::{RecordFile, now_ms};
use self::transcript::Transcript;
use super::collector::{Collector, CollectorAccess};
use super::plan::{Plan, Role};
use super::process::{self, Ending, Interrupted, JobProcess, Sidecar, SignalExempt, Signals};

use super::scrape::Scraper;
use super::slurm::Step;
use super::stderr::{note, warn};
use super::tasks::{CollectorLease, Followers};
use super::token::{JOB_VARIABLE, Token};

use super::{receiver, sampler, variables};
use crate::jobs::read::filter::RunFilter;
use crate::jobs::read::runs;
use crate::jobs::requests;

/// The checks that need a process, for a dry run.
pub(super) fn check_collector(plan: &Plan) -> Result<ExitCode> {
    let mut signals = Signals::catch()?;
    let checked = match &plan.role {
        Role::Lead(collector, _) => collector.check(&plan.config, &mut signals),
        Role::Follow(..) | Role::Nested(_) => Ok(()),
    };
    match tolerate(plan, checked) {
        Ok(_) => Ok(ExitCode::SUCCESS),
        Err(error) => Ok(error.downcast::<Interrupted>()?.ending().exit()),
    }
}

pub(super) fn run(plan: &Plan) -> Result<ExitCode> {
    let mut signals = Signals::catch()?;
    process::adopt_orphans();
    let ending = match &plan.role {
        Role::Lead(collector, step) => lead(plan, collector, step.as_ref(), &mut signals),
        Role::Follow(step) => {
            let lease = CollectorLease::take(step, &plan.config, &plan.folder, &mut signals);
            tolerate(plan, lease).and_then(|lease| {
                let access = lease.as_ref().map(|lease| &lease.access);
                if let Some(access) = access {
                    plan.run_id_from_leader
                        .get_or_init(|| access.run_id.clone());
                }
                run_job(plan, access, None, None, &mut signals)
            })
        }
        Role::Nested(_) => run_job(plan, None, None, None, &mut signals),
    };
    process::stop_descendants(plan.config.stop_timeout());
    let ending = match ending {
        Ok(ending) => ending,
        Err(error) => error.downcast::<Interrupted>()?.ending(),
    };
    Ok(ending.exit())
}

fn lead(
    plan: &Plan,
    collector: &Collector,
    step: Option<&Step>,
    signals: &mut Signals,
) -> Result<Ending> {
    let own = || runs::without_other_runs(plan.folder.root(), plan.run_id());
    // Some files name no run, and a job that Slurm starts again may keep its id.
    let earlier = requests::check_folder(&plan.folder.requests(), own());
    let dropped_earlier = earlier.map_or(0, |findings| findings.totals.rows_dropped);
    let mut followers = None;
    let opened = step.map(|step| Followers::open(step, &plan.config, &plan.folder, collector));
    let started = opened.transpose().and_then(|opened| {
        followers = opened;
        collector.check(&plan.config, signals)?;
        collector.start(&plan.config, &plan.folder, signals)
    });
    let access = started.is_ok().then_some(&collector.access);
    if let Some(followers) = &followers {
        followers.announce(access, signals);
    }
    let mut running = tolerate(plan, started)?.flatten();
    let mut observer = Observer {
        record_file: RecordFile::begin(plan)?,
        scraper: Scraper::start(&plan.targets, &plan.config.scrape, &collector.receiver),
        slurm_job: plan.slurm_job.as_deref(),
    };
    let process = running.as_mut().map(|running| &mut running.process);
    let ending =
        run_job(plan, access, process, Some(&mut observer), signals).inspect_err(|_| {
            observer.record_file.update(|record| {
                record.ended_ms = Some(now_ms());
                record.dropped = vec!["everything, as the job could not be started".to_owned()];
            });
        })?;

    // Nothing from here on may change the exit code.
    let mut dropped = Vec::from_iter(followers.and_then(|followers| followers.wait(signals)));
    if step.is_some() {
        // The other tasks may have outlasted this task.
        observer.record_stop(signals.asked_to_stop());
    }
    dropped.extend(observer.scraper.dropped());
    if let Some(running) = running {
        dropped.extend(running.stop(&plan.config, signals));
    }
    dropped.extend(collector.receiver.dropped(plan.config.export));
    dropped.iter().for_each(|loss| warn(loss));

    // The operator has already been warned of the next two losses.
    if access.is_none() {
        let loss = "all traces, metrics and logs of the job itself, as the collector did not start";
        dropped.push(loss.to_owned());
    }
    if let rows @ 1.. = check_requests(plan, own()).saturating_sub(dropped_earlier) {
        dropped.push(format!("{rows} request row(s), by the engine's own count"));
    }
    observer
        .record_file
        .update(|record| record.dropped.extend(dropped));
    let folder = plan.folder.root().display();
    note(&format!("the job's data is in {folder}"));
    Ok(ending)
}

/// Turns a collector's failure into a warning where the job may run without one.
fn tolerate<T>(plan: &Plan, result: Result<T>) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.is::<Interrupted>() => Err(error),
        Err(error) if plan.config.required => Err(anyhow::anyhow!(
            "{error:#}\nThe job was not started. With `required = false` it runs without a \
             collector."
        )),
        Err(error) => {
            warn(&format!("going on without a collector: {error:#}"));
            Ok(None)
        }
    }
}

fn run_job(
    plan: &Plan,
    access: Option<&CollectorAccess>,
    mut collector: Option<&mut Sidecar>,
    mut observer: Option<&mut Observer>,
    signals: &mut Signals,
) -> Result<Ending> {
    plan.folder.create()?;
    let mut command = match &plan.profile {
        Some(profile) => profile.stage(plan.job_without_token(), plan.run_id())?,
        None => Command::new(&plan.job[0]),
    };
    command.args(&plan.job[usize::from(plan.profile.is_none())..]);
    variables::apply(&mut command, plan, access)?;
    // Inside another run, the job inherits the outer run's token.
    let token = access
        .map(|access| access.token.clone())
        .or_else(|| Token::in_variable(JOB_VARIABLE));
    let copy = |path| Transcript::start(&mut command, path, token.as_ref());
    let transcript = plan.output.as_deref().map(copy).transpose()?;
    let devices = plan.devices.as_deref();
    let sampler =
        devices.map(|folder| sampler::start(folder, plan.config.stop_timeout(), plan.profiles_gpu));
    let mut sampler = sampler.transpose()?;
    // A signal that came during the set-up is the last chance not to start.
    signals.sleep(Duration::ZERO)?;

    let mut job = JobProcess::start(command, plan.config.stop_timeout())
        .with_context(|| format!("cannot run {}", plan.job[0].display()))?;
    receiver::allow_more_connections();
    if let Some(profile) = &plan.profile {
        job.signal_only_below(|| profile.recorder());
    }
    let sidecars = [collector.as_deref_mut(), sampler.as_mut()];
    let mut sidecars: Vec<_> = sidecars.into_iter().flatten().collect();
    let before_stop = || match &mut observer {
        Some(observer) => observer.record_stop(true),
        None => SignalExempt::Nobody,
    };
    let mut ending = job.wait(signals, &mut sidecars, before_stop)?;
    let mut dropped = Vec::new();
    if let Some(profile) = &plan.profile {
        // A profiler may leave before the job does, and with a code of its own.
        job.wait_while(signals, &sidecars, || profile.job_is_running());
        ending = profile.ending(ending, &mut dropped);
    }
    if let Some(observer) = &mut observer {
        observer.job_ended(ending, signals.asked_to_stop());
    }
    if sampler.is_some_and(|mut sampler| !sampler.stop()) {
        dropped.push("the later GPU samples, as the sampler failed".to_owned());
    }
    job.stop_leftovers(collector.as_slice());
    if let Some(loss) = transcript.and_then(Transcript::finish) {
        warn(&loss);
        dropped.push(loss);
    }
    if let Some(observer) = observer {
        observer
            .record_file
            .update(|record| record.dropped = dropped);
    }
    Ok(ending)
}

/// Returns how many rows the engine has dropped.
fn check_requests(plan: &Plan, own: RunFilter) -> u64 {
    let findings = match requests::check_folder(&plan.folder.requests(), own) {
        // A job need not write any.
        Ok(findings) if findings.totals.files == 0 => return 0,
        Ok(findings) => findings,
        Err(error) => {
            warn(&format!("cannot check the request rows: {error:#}"));
            return 0;
        }
    };
    let text = findings.to_string();
    let text = text.trim_end();
    match findings.breaches[..] {
        [] => note(&format!("request rows: {text}")),
        _ => warn(&format!("the request rows break their contract:\n{text}")),
    }
    findings.totals.rows_dropped
}
