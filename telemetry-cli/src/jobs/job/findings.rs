//! What an operator wants to know first, in sentences: how the job ended and why, and what was slow.

use super::answer::{Against, Answer, Requests, Verdict};
use super::causes::Slow;
use super::figures::{Figures, OfMetric};
use super::sections::{title, whose};
use super::stragglers::Straggler;
use super::trouble::{Errors, FailedSpan, Outage, Silence};
use crate::jobs::ending;
use crate::jobs::words::{duration, figure, list, name, percent};

/// Each sentence, with whether it is bad news.
pub(super) fn all(answer: &Answer) -> Vec<(bool, String)> {
    let mut findings = vec![match &answer.run {
        Some(run) => (!ending::is_clean(run), ending::sentence(run)),
        None => (
            false,
            "There is no readable run.json to say how the run ended.".to_owned(),
        ),
    }];
    let bad = |sentence| (true, sentence);
    findings.extend(answer.against.as_ref().map(verdict));
    findings.extend(answer.errors.as_ref().map(errors).map(bad));
    let long_silence = answer.silence.as_ref().filter(|silence| silence.is_long);
    findings.extend(long_silence.map(|silence| bad(hang(answer, silence))));
    findings.extend(answer.outages.iter().take(10).map(outage).map(bad));
    let (failed, all) = answer
        .requests
        .as_ref()
        .map_or((0, 0), |requests| requests.summary.failed_and_all());
    findings
        .extend((failed > 0).then(|| bad(format!("{failed} of {all} requests did not end ok."))));
    findings.extend(
        failures_in(&answer.metrics)
            .filter(|_| failed == 0)
            .map(bad),
    );
    findings.extend(
        answer
            .warnings
            .iter()
            .map(|warning| bad(format!("Warning: {warning}"))),
    );
    findings.extend(stragglers(&answer.stragglers).map(bad));
    findings.extend(
        answer
            .requests
            .as_ref()
            .map(|requests| (false, slowest(requests))),
    );
    findings.extend(answer.silence.as_ref().map(|silence| {
        let (what, before, after) = (
            activity(answer),
            duration(silence.before_s),
            duration(silence.after_s),
        );
        let idle = if silence.is_idle {
            ", in which the server seems idle"
        } else {
            ""
        };
        (
            false,
            format!("Time before the first {what}: {before}. Time after the last: {after}{idle}."),
        )
    }));
    findings.extend(
        answer
            .notes
            .iter()
            .map(|note| (false, format!("Note: {note}"))),
    );
    findings
}

fn activity(answer: &Answer) -> &'static str {
    if answer.spans.is_empty() {
        "request"
    } else {
        "span"
    }
}

fn errors(errors: &Errors) -> String {
    let told = |failed: &FailedSpan| {
        let error = if failed.error.is_empty() {
            "no message"
        } else {
            failed.error.trim_end_matches('.')
        };
        format!(
            "{} on {}, at {}: {error}.",
            name(&failed.span),
            failed.process,
            duration(failed.at_s)
        )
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

/// A server counts a request in several metrics, so only the one with the most failures is told.
fn failures_in(metrics: &[OfMetric]) -> Option<String> {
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

fn hang(answer: &Answer, silence: &Silence) -> String {
    let mut processes = Vec::from_iter(&answer.processes);
    processes.sort_by(|one, other| one.last_s.total_cmp(&other.last_s));
    let last = processes.iter().map(|process| {
        format!(
            "{} on {} at {}",
            name(&process.last_span),
            process.process,
            duration(process.last_s)
        )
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
    let back = outage
        .back_s
        .map_or("did not come back".to_owned(), |back| {
            format!("was back at {}", duration(back))
        });
    format!("The scrape target {target} stopped answering between {last} and {from}, and {back}.")
}

fn stragglers(stragglers: &[Straggler]) -> impl Iterator<Item = String> {
    let mut stragglers = Vec::from_iter(stragglers);
    stragglers.sort_by_key(|straggler| &straggler.span);
    let sentences = stragglers
        .chunk_by(|one, next| one.span == next.span)
        .map(|group| {
            let lost = duration(
                group.iter().map(|straggler| straggler.lost_s).sum::<f64>() / group.len() as f64,
            );
            let place = group[0]
                .span
                .as_ref()
                .map_or("outside its spans".to_owned(), |span| {
                    format!("in {}", name(span))
                });
            let who =
                list(group.iter().map(|straggler| straggler.process.clone())).unwrap_or_default();
            match group.len() {
                1 => format!("The others wait for {who}, which loses {lost} {place}."),
                count => format!(
                    "The others wait for {count} processes: {who}. Each loses about {lost} {place}."
                ),
            }
        });
    Vec::from_iter(sentences).into_iter()
}

fn slowest(Requests { summary, slowest }: &Requests) -> String {
    let Slow {
        request,
        causes,
        tokens_ratio,
    } = &slowest[0];
    let total = request.total_s;
    let longest = causes
        .iter()
        .max_by(|one, other| one.time_s.total_cmp(&other.time_s));
    let cause = match (
        causes.first().filter(|cause| cause.extra_s >= total / 5.0),
        tokens_ratio,
        longest,
    ) {
        (Some(it), ..) => format!(
            "The likeliest cause is {}, with {} more than usual.",
            whose(it),
            duration(it.extra_s)
        ),
        _ if request.queue_wait_s >= Some(total / 2.0) => {
            "Most of that was in the queue.".to_owned()
        }
        (_, Some(ratio @ 2.0..), _) => {
            format!("It made {ratio:.0} times the tokens of the median request.")
        }
        (.., Some(it)) => format!(
            "No span took much longer than usual; {} was open for {} of it.",
            whose(it),
            percent(it.time_s, total)
        ),
        _ => "No other span explains its time.".to_owned(),
    };
    let median = summary.latency.total_s.as_ref();
    let median = median.map_or(String::new(), |total| {
        format!(", and the median {}", duration(total.p50))
    });
    format!(
        "The slowest request took {}{median}. {cause}",
        duration(total)
    )
}

fn verdict(against: &Against) -> (bool, String) {
    let worse = against
        .checks
        .iter()
        .filter(|check| check.verdict == Verdict::Worse);
    let worse =
        list(worse.map(|check| format!("{} ({}; before, {})", check.name, check.this, check.base)));
    let base = title(&against.base);
    let sentence = match against.verdict {
        Verdict::Worse => format!("Worse than {base}: {}.", worse.unwrap_or_default()),
        Verdict::Held => format!("Nothing is clearly worse than in {base}."),
        Verdict::Unclear => format!(
            "This run cannot be judged against {base}: what they have in common has too few values, or too uneven ones."
        ),
    };
    (against.verdict != Verdict::Held, sentence)
}
