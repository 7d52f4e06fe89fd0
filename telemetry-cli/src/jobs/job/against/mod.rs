//! Judges a run against a base run: its failures, its latencies, its steps and its throughput.

mod change;
mod measures;

use self::change::{Statistic, fails_more};
pub(super) use self::measures::Measures;
use self::measures::{Measure, Role};
use super::answer::{Against, Answer, Check, Verdict};
use crate::jobs::ending;
use crate::jobs::record::{Record, Stopped};
use crate::jobs::words::{duration, figure, percent};

impl Against {
    pub(super) fn of(
        (base, old): (Answer, Measures),
        (this, new): (&Answer, Measures),
        tolerance: f64,
    ) -> Self {
        let mut checks = failures((&base, &old), (this, &new), tolerance);
        let (mut is_step_worse, mut judged) = (false, Vec::new());
        for new in &new.times {
            let Some(old) = old
                .times
                .iter()
                .find(|old| (&old.name, old.role) == (&new.name, new.role))
            else {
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
        // The step must hold if there is one, and so must one of the latencies.
        let holds =
            |role: &Role| *role == Role::Throughput || judged.contains(&(*role, Verdict::Held));
        let is_judged = judged.iter().any(|&(_, verdict)| verdict == Verdict::Held)
            && judged.iter().all(|(role, _)| holds(&role));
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
    let [base, this] =
        [old, new].map(
            |measure| match (measure.role, statistic.of(&measure.samples)) {
                (Role::Throughput, each) => format!("{} a second", figure(each.recip())),
                (_, time) => duration(time),
            },
        );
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
        base,
        this,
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
    (base, old): (&Answer, &Measures),
    (this, new): (&Answer, &Measures),
    tolerance: f64,
) -> Vec<Check> {
    let mut checks = Vec::new();
    let mut add = |name: &str, [base, this]: [String; 2], is_worse: bool| {
        let verdict = if is_worse {
            Verdict::Worse
        } else {
            Verdict::Held
        };
        checks.push(Check {
            name: name.to_owned(),
            base,
            this,
            change: None,
            interval: None,
            verdict,
        });
    };
    let runs = [base, this];
    if let Some(run) = &this.run {
        let how = runs.map(|report| report.run.as_ref().map_or("-".to_owned(), ending::how));
        let is_as_usual = was_stopped(run) && base.run.as_ref().is_some_and(was_stopped);
        add(
            "the job",
            how,
            !is_as_usual && (run.exit_code != Some(0) || run.stopped == Some(Stopped::OutOfTime)),
        );
    }
    // What the base has too is part of the load.
    type Trouble = fn(&Answer) -> bool;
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
    for (name, has) in troubles
        .into_iter()
        .filter(|(_, has)| has(this) && !has(base))
    {
        add(
            name,
            runs.map(|report| if has(report) { "yes" } else { "no" }.to_owned()),
            true,
        );
    }
    let [then, now] = runs.map(|report| {
        report
            .silence
            .as_ref()
            .map_or(0.0, |silence| silence.after_s / report.wall_s.max(1e-9))
    });
    if this.silence.as_ref().is_some_and(|silence| silence.is_long) {
        add(
            "silent at the end",
            [then, now].map(|share| percent(share, 1.0)),
            now > then + 0.25,
        );
    }
    for (name, &(failed, all)) in new
        .failures
        .iter()
        .filter(|(name, counts)| counts.0 > 0.0 || *name == "requests")
    {
        let (before, all_before) = old.failures.get(name).copied().unwrap_or((0.0, all));
        // A counter of errors has no total, so its counts are compared.
        let [then, now] = [(before, all_before), (failed, all)];
        let cells = [then, now].map(|(failed, all)| {
            if all.is_finite() {
                format!("{failed} of {all}")
            } else {
                figure(failed)
            }
        });
        let [then, now] = [then, now].map(|(failed, all)| (failed, all.min(1e15)));
        let is_more = now.0 / now.1 > then.0 / then.1 * (1.0 + tolerance);
        add(
            &format!("failures of {name}"),
            cells,
            is_more && fails_more(then, now),
        );
    }
    checks
}

/// A server always ends so: by a request to stop, which an older record shows only as its signal.
fn was_stopped(run: &Record) -> bool {
    let signal = run
        .signal
        .or(run.exit_code.map(|code| code.saturating_sub(128)));
    let obeyed = matches!(signal, Some(1 | 2 | 15));
    obeyed
        || run.stopped.is_some()
            && (run.exit_code == Some(0) || run.stopped == Some(Stopped::OutOfTime))
}
