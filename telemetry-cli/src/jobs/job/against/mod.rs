//! Judges a run against a base run: its failures, its latencies, its steps and its throughput.

mod change;
mod measures;

use self::change::{Failures, Statistic};
pub(super) use self::measures::Measures;
use self::measures::{Measure, Role};
use super::answer::{Against, Check, JobReport, Verdict};

use crate::jobs::record::{Record, Stopped};
use crate::jobs::words::{duration, figure, percent};

impl Against {
    pub(super) fn of(
        (base, old): (JobReport, Measures),
        (this, new): (&JobReport, Measures),
        tolerance: f64,
    ) -> Self {
        let mut checks = failures((&base, &old), (this, &new), tolerance);
        let (mut is_step_worse, mut judged) = (false, Vec::new());
        for new in &new.times {
            let is_same = |old: &&Measure| (&old.name, old.role) == (&new.name, new.role);
            let Some(old) = old.times.iter().find(is_same) else {
                continue;
            };
            for (place, &statistic) in new.statistics.iter().enumerate() {
                let mut check = time(old, new, statistic, tolerance);
                is_step_worse |= new.role == Role::Step && check.verdict == Verdict::Worse;
                if new.role == Role::PartOfStep {
                    if !is_step_worse {
                        check.verdict = Verdict::Held;
                    }
                } else if place == 0 {
                    judged.push((new.role, check.verdict));
                }
                checks.extend((place == 0 || check.interval.is_some()).then_some(check));
            }
        }
        // To pass, the step must hold if the run has a loop, and a latency must hold if it has any.
        let holds =
            |role: &Role| *role == Role::Throughput || judged.contains(&(*role, Verdict::Held));
        let is_judged = judged.iter().any(|&(_, verdict)| verdict == Verdict::Held)
            && judged.iter().all(|(role, _)| holds(role));
        let verdict = match checks.iter().any(|check| check.verdict == Verdict::Worse) {
            true => Verdict::Worse,
            false if is_judged => Verdict::Held,
            false => Verdict::Unclear,
        };
        Self {
            base: Box::new(base),
            tolerance,
            verdict,
            checks,
        }
    }
}

fn time(old: &Measure, new: &Measure, statistic: Statistic, tolerance: f64) -> Check {
    let in_words = |measure: &Measure| match (measure.role, statistic.of(&measure.samples)) {
        (Role::Throughput, each) => format!("{} a second", figure(each.recip())),
        (_, time) => duration(time),
    };
    let change = statistic.log_ratio(&old.samples, &new.samples).exp_m1();
    let mut interval = statistic.interval(&old.samples, &new.samples);
    if let (Role::Step, Some([low, _])) = (new.role, &mut interval)
        && let Some((rest, margin)) = statistic.against_own_noise(&old.samples, &new.samples)
        && rest.exp_m1() > tolerance
    {
        *low = low.max(rest - margin);
    }
    let interval = interval.map(|bounds| bounds.map(f64::exp_m1));
    Check {
        name: match statistic {
            Statistic::Mean => new.name.clone(),
            Statistic::Percentile(percent) => format!("{} p{percent}", new.name),
        },
        base: in_words(old),
        this: in_words(new),
        change: Some(change),
        interval,
        verdict: match interval {
            Some([low, _]) if change > tolerance && low > 0.0 => Verdict::Worse,
            // A figure that has more than doubled does not pass just because it is uneven.
            Some(_) if change <= 1.0 + tolerance => Verdict::Held,
            _ => Verdict::Unclear,
        },
    }
}

fn failures(
    (base, old): (&JobReport, &Measures),
    (this, new): (&JobReport, &Measures),
    tolerance: f64,
) -> Vec<Check> {
    let mut checks = Vec::new();
    let mut add = |name: &str, [base, this]: [String; 2], is_worse: bool| {
        checks.push(Check {
            name: name.to_owned(),
            base,
            this,
            change: None,
            interval: None,
            verdict: if is_worse {
                Verdict::Worse
            } else {
                Verdict::Held
            },
        });
    };
    let runs = [base, this];
    if let Some(run) = &this.run {
        let how = runs.map(|report| report.run.as_ref().map(Record::how_it_ended));
        let how = how.map(|how| how.unwrap_or("-".to_owned()));
        let is_as_usual = was_stopped(run) && base.run.as_ref().is_some_and(was_stopped);
        let has_failed = run.exit_code != Some(0) || run.stopped == Some(Stopped::OutOfTime);
        add("the job", how, has_failed && !is_as_usual);
    }
    // A trouble that the base run has too is taken for part of the load.
    type Trouble = fn(&JobReport) -> bool;
    let troubles: [(&str, Trouble); 4] = [
        ("a process died", |report| report.has_deaths),
        ("no requests", |report| report.requests.is_none()),
        ("no spans", |report| report.spans.is_empty()),
        ("a scrape target was down", |report| {
            report.outages.iter().any(|down| {
                down.back_s.unwrap_or(report.wall_s) - down.from_s > report.wall_s / 10.0
            })
        }),
    ];
    for (name, has) in troubles {
        if has(this) && !has(base) {
            add(name, ["no", "yes"].map(str::to_owned), true);
        }
    }
    if this.silence.as_ref().is_some_and(|silence| silence.is_long) {
        let [then, now] = runs.map(|report| match &report.silence {
            Some(silence) => silence.after_s / report.wall_s.max(1e-9),
            None => 0.0,
        });
        let cells = [then, now].map(|share| percent(share, 1.0));
        add("silent at the end", cells, now > then + 0.25);
    }
    for (name, &now) in &new.failures {
        if now.failed > 0.0 || name == "requests" {
            let none_failed = Failures { failed: 0.0, ..now };
            let then = old.failures.get(name).copied().unwrap_or(none_failed);
            let cells = [then, now].map(|Failures { failed, total }| match total {
                Some(total) => format!("{failed} of {total}"),
                None => figure(failed),
            });
            let is_worse = now.is_worse_than(then, tolerance);
            add(&format!("failures of {name}"), cells, is_worse);
        }
    }
    checks
}

/// Whether the job obeyed a request to stop, which is how a server normally ends. An older record
/// shows such a request only as a signal.
fn was_stopped(run: &Record) -> bool {
    let signal = run
        .signal
        .or(run.exit_code.map(|code| code.saturating_sub(128)));
    let obeyed = matches!(signal, Some(1 | 2 | 15));
    obeyed
        || run.stopped.is_some()
            && (run.exit_code == Some(0) || run.stopped == Some(Stopped::OutOfTime))
}
