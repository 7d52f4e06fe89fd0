//! How a run ended, by its record.

use signal_hook::low_level::signal_name;

use super::record::{Record, Stopped};
use super::words::{date, duration, name};

pub(super) fn did_not_start(run: &Record) -> bool {
    let has_no_ending = run.ended_ms.is_some() && run.exit_code.or(run.signal).is_none();
    has_no_ending && run.stopped.is_none()
}

/// Whether the job ran to its own end, and reported no failure.
pub(super) fn is_clean(run: &Record) -> bool {
    run.exit_code == Some(0) && run.stopped.is_none()
}

/// A few words, such as "was killed by SIGSEGV".
pub(super) fn how(run: &Record) -> String {
    let signal = |number| signal_name(number).map_or(format!("signal {number}"), str::to_owned);
    match (run.stopped, run.signal, run.exit_code) {
        _ if run.ended_ms.is_none() => "has not ended".to_owned(),
        (Some(Stopped::Cancelled), ..) => "was cancelled".to_owned(),
        (Some(Stopped::OutOfTime), ..) => "ran out of time".to_owned(),
        (_, Some(number), _) => format!("was killed by {}", signal(number)),
        (.., Some(0)) => "ended with exit code 0".to_owned(),
        // A shell or `srun` passes a signal on in this way.
        (.., Some(code @ 129..=159)) => {
            format!(
                "failed with exit code {code} (128 + {})",
                signal(code - 128)
            )
        }
        (.., Some(code)) => format!("failed with exit code {code}"),
        (.., None) => "could not be started".to_owned(),
    }
}

pub(super) fn sentence(run: &Record) -> String {
    let at = |milliseconds: u64| date(milliseconds.saturating_mul(1_000_000));
    let (program, start) = (name(&run.program), at(run.started_ms));
    match run.ended_ms {
        None => format!(
            "{program} started at {start}. It is still running, or `telemetry run` was killed."
        ),
        Some(_) if did_not_start(run) => {
            format!("{program} could not be started at {start}, so the run has no data.")
        }
        Some(end) => {
            let lasted = duration(end.saturating_sub(run.started_ms) as f64 / 1e3);
            format!(
                "{program} {} after {lasted}. It ran from {start} to {}.",
                how(run),
                at(end)
            )
        }
    }
}
