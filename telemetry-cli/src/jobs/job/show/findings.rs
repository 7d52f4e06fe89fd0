//! What an operator wants to know first, in sentences: how the job ended and why, and what was slow.

use super::sections::{title, whose};
use crate::jobs::job::answer::{Against, JobReport, Requests, Verdict};
use crate::jobs::job::causes::Slow;
use crate::jobs::job::figures::{Figures, MetricFigures};
use crate::jobs::job::stragglers::Straggler;
use crate::jobs::job::trouble::{Errors, FailedSpan, Outage, Silence};
use crate::jobs::record::Record;
use crate::jobs::words::{date, duration, figure, list, name, percent, seconds};

pub(super) enum Finding {
    /// Bad news, which is shown in colour.
    Bad(String),
    Neutral(String),
}

pub(super) fn all(answer: &JobReport) -> Vec<Finding> {
    use Finding::{Bad, Neutral};
    let mut findings = vec![match &answer.run {
        Some(run) if run.is_clean() => Neutral(ending(run)),
        Some(run) => Bad(ending(run)),
        None => Neutral("There is no readable run.json to say how the run ended.".to_owned()),
    }];
    findings.extend(answer.against.as_ref().map(verdict));
    findings.extend(answer.errors.as_ref().map(errors).map(Bad));
    let long_silence = answer.silence.as_ref().filter(|silence| silence.is_long);
    findings.extend(long_silence.map(|silence| Bad(hang(answer, silence))));
    findings.extend(answer.outages.iter().take(10).map(outage).map(Bad));
    let requests = answer.requests.as_ref();
    if let Some((failed @ 1.., all)) = requests.map(|requests| requests.summary.failed_and_all()) {
        findings.push(Bad(format!("{failed} of {all} requests did not end ok.")));
    } else {
        findings.extend(failures_in(&answer.metrics).map(Bad));
    }
    for warning in &answer.warnings {
        findings.push(Bad(format!("Warning: {warning}")));
    }
    findings.extend(stragglers(&answer.stragglers).into_iter().map(Bad));
    findings.extend(requests.map(slowest).map(Neutral));
    if let Some(silence) = &answer.silence {
        findings.push(Neutral(quiet_times(answer, silence)));
    }
    for note in &answer.notes {
        findings.push(Neutral(format!("Note: {note}")));
    }
    findings
}

fn ending(run: &Record) -> String {
    let (program, start) = (name(&run.program), date(run.start()));
    let Some(end) = run.end() else {
        return format!(
            "{program} started at {start}. It is still running, or `telemetry run` was killed."
        );
    };
    if run.did_not_start() {
        return format!("{program} could not be started at {start}, so the run has no data.");
    }
    let lasted = duration(seconds(end.saturating_sub(run.start())));
    let (how, end) = (run.how_it_ended(), date(end));
    format!("{program} {how} after {lasted}. It ran from {start} to {end}.")
}

fn quiet_times(answer: &JobReport, silence: &Silence) -> String {
    let what = activity(answer);
    let [before, mut after] = [silence.before_s, silence.after_s].map(duration);
    if silence.is_idle {
        after += ", in which the server seems idle";
    }
    format!("Time before the first {what}: {before}. Time after the last: {after}.")
}

fn activity(answer: &JobReport) -> &'static str {
    match answer.spans[..] {
        [] => "request",
        _ => "span",
    }
}

fn errors(errors: &Errors) -> String {
    let told = |failed: &FailedSpan| {
        let error = match &*failed.error {
            "" => "no message",
            error => error.trim_end_matches('.'),
        };
        let (span, time) = (name(&failed.span), duration(failed.at_s));
        format!("{span} on {}, at {time}: {error}.", failed.process)
    };
    let (first, count) = (&errors.first, errors.count);
    let mut sentence = format!("{count} span(s) failed. The first is {}", told(first));
    // An exception ends the spans around it too.
    let is_another =
        |failed: &&FailedSpan| (&failed.process, &failed.error) != (&first.process, &first.error);
    if let Some(fatal) = errors.fatal.as_ref().filter(is_another) {
        sentence += &format!(" The first that ended a process is {}", told(fatal));
    }
    if let Some(stopped) = list(errors.stopped_before.iter().cloned()) {
        sentence += &format!(
            " Before that, {stopped} had stopped with no error, as after a kill or in a hang."
        );
    }
    sentence
}

/// A server counts a request in several metrics, so only the metric with the most failures is named.
fn failures_in(metrics: &[MetricFigures]) -> Option<String> {
    let failing = metrics.iter().filter_map(|metric| match metric.figures {
        Figures::Counter { total: all } | Figures::Histogram { count: all, .. } => {
            (metric.failed > 0.0).then_some((metric, all))
        }
        Figures::Gauge { .. } => None,
    });
    let (metric, all) = failing.max_by(|one, other| one.0.failed.total_cmp(&other.0.failed))?;
    let (label, failed, all) = (name(&metric.name), figure(metric.failed), figure(all));
    Some(format!("By the metric {label}, {failed} of {all} failed."))
}

fn hang(answer: &JobReport, silence: &Silence) -> String {
    let mut processes = Vec::from_iter(&answer.processes);
    processes.sort_by(|one, other| one.last_s.total_cmp(&other.last_s));
    let last = processes.iter().map(|process| {
        let (span, time) = (name(&process.last_span), duration(process.last_s));
        format!("{span} on {} at {time}", process.process)
    });
    format!(
        "No {} ended in the last {}: the job hung, or lost its data. Spans and requests that were still open are missing.{}",
        activity(answer),
        duration(silence.after_s),
        list(last).map_or(String::new(), |spans| format!(" The last spans: {spans}.")),
    )
}

fn outage(outage: &Outage) -> String {
    let (target, from) = (&outage.target, duration(outage.from_s));
    let Some(last) = outage.last_answer_s.map(duration) else {
        return format!("The scrape target {target} never answered.");
    };
    let back = match outage.back_s {
        Some(back) => format!("was back at {}", duration(back)),
        None => "did not come back".to_owned(),
    };
    format!("The scrape target {target} stopped answering between {last} and {from}, and {back}.")
}

/// A sentence for each span in which processes lose time.
fn stragglers(stragglers: &[Straggler]) -> Vec<String> {
    let sentence = |group: &[&Straggler]| {
        let lost: f64 = group.iter().map(|straggler| straggler.lost_s).sum();
        let lost = duration(lost / group.len() as f64);
        let place = match &group[0].span {
            Some(span) => format!("in {}", name(span)),
            None => "outside its spans".to_owned(),
        };
        let who = list(group.iter().map(|straggler| straggler.process.clone())).unwrap_or_default();
        match group.len() {
            1 => format!("The others wait for {who}, which loses {lost} {place}."),
            count => format!(
                "The others wait for {count} processes: {who}. Each loses about {lost} {place}."
            ),
        }
    };
    let mut stragglers = Vec::from_iter(stragglers);
    stragglers.sort_by_key(|straggler| &straggler.span);
    let groups = stragglers.chunk_by(|one, next| one.span == next.span);
    groups.map(sentence).collect()
}

fn slowest(requests: &Requests) -> String {
    let slow = &requests.slowest[0];
    let (total, cause) = (duration(slow.request.total_s), explanation(slow));
    let median = match &requests.summary.latency.total_s {
        Some(times) => format!(", and the median {}", duration(times.p50)),
        None => String::new(),
    };
    format!("The slowest request took {total}{median}. {cause}")
}

fn explanation(slow: &Slow) -> String {
    let (total, causes) = (slow.request.total_s, slow.causes.iter());
    if let Some(cause) = slow
        .causes
        .first()
        .filter(|cause| cause.extra_s >= total / 5.0)
    {
        let (span, extra) = (whose(cause), duration(cause.extra_s));
        format!("The likeliest cause is {span}, with {extra} more than usual.")
    } else if slow.request.queue_wait_s >= Some(total / 2.0) {
        "Most of that was in the queue.".to_owned()
    } else if let Some(ratio @ 2.0..) = slow.tokens_ratio {
        format!("It made {ratio:.0} times the tokens of the median request.")
    } else if let Some(longest) = causes.max_by(|one, other| one.time_s.total_cmp(&other.time_s)) {
        let (span, share) = (whose(longest), percent(longest.time_s, total));
        format!("No span took much longer than usual; {span} was open for {share} of it.")
    } else {
        "No other span explains its time.".to_owned()
    }
}

fn verdict(against: &Against) -> Finding {
    let checks = against.checks.iter();
    let worse = checks.filter(|check| check.verdict == Verdict::Worse);
    let worse =
        worse.map(|check| format!("{} ({}; before, {})", check.name, check.this, check.base));
    let (worse, base) = (list(worse).unwrap_or_default(), title(&against.base));
    match against.verdict {
        Verdict::Worse => Finding::Bad(format!("Worse than {base}: {worse}.")),
        Verdict::Held => Finding::Neutral(format!("Nothing is clearly worse than in {base}.")),
        Verdict::Unclear => Finding::Bad(format!(
            "This run cannot be judged against {base}: what they have in common has too few values, or too uneven ones."
        )),
    }
}
