//! The answer in tables, which the text and the page both show.

use std::collections::BTreeMap;

use telemetry_format::text;

use super::answer::{Against, Answer, Verdict};
use super::causes::{Cause, Slow};
use super::figures::{Figures, Goodput, OfMetric, OfName};
use super::gpus::Gpu;
use crate::jobs::goodput::bucket_order;
use crate::jobs::table::{Section, Table};
use crate::jobs::words::{date, duration, figure, name, percent};

/// Of each table. The JSON has them all.
pub(super) const MAX_ROWS: usize = 64;

pub(super) fn title(answer: &Answer) -> String {
    let run = answer
        .run_id
        .as_ref()
        .map(|id| format!(", run {}", name(id)));
    text::line(&answer.folder) + &run.unwrap_or_default()
}

pub(super) fn whose(cause: &Cause) -> String {
    let whose = if cause.own { "its own" } else { "meanwhile" };
    let place = if cause.count > 1 { "worst on" } else { "on" };
    let process = cause
        .process
        .as_ref()
        .map(|process| format!(", {place} {process}"));
    format!(
        "{} ({whose}{})",
        name(&cause.name),
        process.unwrap_or_default()
    )
}

pub(super) fn all(answer: &Answer) -> Vec<Section> {
    let sections = [
        answer.against.as_ref().map(against),
        answer
            .goodput
            .as_ref()
            .map(|figures| goodput(answer, figures)),
        answer
            .requests
            .as_ref()
            .map(|requests| requests.summary.section()),
        Some(spans(&answer.spans, answer.processes.len() > 1)),
        (answer.processes.len() > 1).then(|| processes(answer)),
        Some(metrics(&answer.metrics)),
        Some(gpus(&answer.gpus)),
        answer
            .requests
            .as_ref()
            .map(|requests| slowest(&requests.slowest)),
    ];
    let mut sections = Vec::from_iter(sections.into_iter().flatten());
    sections.retain(|section| {
        section.id == "slowest" || section.tables.iter().any(|table| !table.rows.is_empty())
    });
    for Section { tables, note, .. } in &mut sections {
        for table in tables
            .iter_mut()
            .filter(|table| table.rows.len() > MAX_ROWS)
        {
            *note += &format!(
                " Only {MAX_ROWS} of {} rows are listed; the JSON has them all.",
                table.rows.len()
            );
            // What is marked as slow or worse stays, and so do the totals at the end.
            let last = table.rows.len() - 2;
            let mut order = Vec::from_iter(std::mem::take(&mut table.rows).into_iter().enumerate());
            order.sort_by_key(|(at, row)| (*at < last, !row[0].ends_with(')')));
            order.truncate(MAX_ROWS);
            order.sort_by_key(|(at, _)| *at);
            table.rows = order.into_iter().map(|(_, row)| row).collect();
        }
    }
    sections
}

fn label(answer: &Answer, process: &str) -> String {
    let is_slow = answer
        .stragglers
        .iter()
        .any(|straggler| straggler.process == process);
    process.to_owned() + if is_slow { " (slow)" } else { "" }
}

fn goodput(answer: &Answer, Goodput { ranks, total }: &Goodput) -> Section {
    let buckets = bucket_order(&total.buckets).filter(|bucket| total.buckets[*bucket] > 0.0);
    let buckets = Vec::from_iter(buckets.take(MAX_ROWS));
    let row = |label: String, wall: f64, times: &BTreeMap<String, f64>| {
        let rest = (wall - times.values().sum::<f64>()).max(0.0);
        let times = buckets
            .iter()
            .map(|bucket| times.get(*bucket).copied().unwrap_or(0.0));
        let shares = times.chain([rest]).map(|time| percent(time, wall));
        Vec::from_iter([label, duration(wall)].into_iter().chain(shares))
    };
    let rows = ranks
        .iter()
        .map(|rank| row(label(answer, &rank.process), rank.wall_s, &rank.buckets));
    let whole = (answer.wall_s * ranks.len() as f64).max(total.wall_s);
    let totals = [("total", total.wall_s), ("whole run", whole)];
    let totals = totals.map(|(label, wall)| row(label.to_owned(), wall, &total.buckets));
    let mut table = Table::new(&["process", "wall"], rows.chain(totals));
    table.columns.extend(
        buckets
            .iter()
            .chain(&["unaccounted"])
            .map(|bucket| name(bucket)),
    );
    let note =
        "The last row includes the time before each process's first span and after its last.";
    Section::new("goodput", "Goodput", vec![table]).with_note(note)
}

fn spans(names: &[OfName], has_processes: bool) -> Section {
    let columns = [
        "span", "count", "failed", "total", "median", "max", "max on",
    ];
    let columns = &columns[..6 + usize::from(has_processes)];
    let rows = names.iter().map(|spans| {
        let [total, median, max] = [spans.total_s, spans.median_s, spans.max_s].map(duration);
        let row = [
            name(&spans.name),
            spans.count.to_string(),
            spans.failed.to_string(),
            total,
            median,
            max,
            spans.max_in.clone(),
        ];
        row[..columns.len()].to_vec()
    });
    Section::new("spans", "Spans", vec![Table::new(columns, rows)])
}

fn processes(answer: &Answer) -> Section {
    let rows = answer.processes.iter().map(|process| {
        [
            label(answer, &process.process),
            process.spans.to_string(),
            duration(process.first_s),
            duration(process.last_s),
            name(&process.last_span),
        ]
    });
    let table = Table::new(&["process", "spans", "from", "to", "last span"], rows);
    Section::new("processes", "Processes", vec![table])
}

fn metrics(metrics: &[OfMetric]) -> Section {
    let rows = metrics.iter().map(|metric| {
        let figures = match metric.figures {
            Figures::Counter { total } => [Some(total), None, None],
            Figures::Gauge { mean, max } => [None, Some(mean), Some(max)],
            Figures::Histogram { count, mean } => [Some(count), mean, None],
        };
        let [count, mean, max] = figures.map(|value| value.map_or("-".to_owned(), figure));
        let unit = if metric.unit.is_empty() {
            String::new()
        } else {
            format!(", {}", name(&metric.unit))
        };
        [name(&metric.name) + &unit, count, mean, max]
    });
    Section::new(
        "metrics",
        "Metrics",
        vec![Table::new(&["metric", "counted", "mean", "max"], rows)],
    )
}

fn slowest(slowest: &[Slow]) -> Section {
    let tables = slowest.iter().map(
        |Slow {
             request,
             causes,
             tokens_ratio,
         }| {
            let rows = causes.iter().map(|cause| {
                [
                    whose(cause),
                    cause.count.to_string(),
                    duration(cause.time_s),
                    duration(cause.extra_s),
                ]
            });
            let trace = request
                .otel_trace_id
                .as_ref()
                .filter(|id| **id != request.trace_id);
            let details = [
                tokens_ratio
                    .filter(|ratio| *ratio >= 2.0)
                    .map(|ratio| format!(" ({ratio:.0} times the tokens of the median request)")),
                request
                    .queue_wait_s
                    .map(|wait| format!(", queued {}", duration(wait))),
                request
                    .ttft_s
                    .map(|ttft| format!(", first token at {}", duration(ttft))),
                trace.map(|id| format!("; trace {}", name(id))),
            ];
            let (arrival, end) = request.window();
            Table {
                caption: format!(
                    "{} for {}, from {}: {}, {} tokens in and {} out{}",
                    duration(request.total_s),
                    name(&request.trace_id),
                    date(arrival),
                    request.terminal_state,
                    request.prompt_tokens,
                    request.tokens_out,
                    String::from_iter(details.into_iter().flatten()),
                ),
                time: Some(arrival.midpoint(end)),
                ..Table::new(&["span", "count", "time", "beyond usual"], rows)
            }
        },
    );
    Section::new("slowest", "The slowest requests", tables.collect()).with_note(
        "The likeliest cause comes first. That a span ran meanwhile does not prove that it delayed the request.",
    )
}

fn gpus(gpus: &[Gpu]) -> Section {
    let figure = |value: Option<f64>, unit| {
        value.map_or("-".to_owned(), |value| format!("{value:.0}{unit}"))
    };
    let rows = gpus.iter().map(|gpu| {
        let reasons = Vec::from_iter(gpu.throttle_reasons.iter().cloned()).join(", ");
        [
            format!("{} GPU {}", name(&gpu.node), gpu.gpu),
            figure(gpu.mean_util_pct, "%"),
            figure(gpu.peak_memory_mib, " MiB"),
            figure(gpu.mean_power_w, " W"),
            name(if reasons.is_empty() { "-" } else { &reasons }),
        ]
    });
    let columns = [
        "GPU",
        "mean busy",
        "peak memory",
        "mean power",
        "held down by",
    ];
    Section::new("gpus", "GPUs", vec![Table::new(&columns, rows)])
}

fn against(against: &Against) -> Section {
    let signed = |share: f64| format!("{:+.0}%", share * 100.0);
    let rows = against.checks.iter().map(|check| {
        let verdict = match check.verdict {
            Verdict::Held => "",
            Verdict::Worse => " (worse)",
            Verdict::Unclear => " (unclear)",
        };
        let interval = check
            .interval
            .map(|[low, high]| format!("{} to {}", signed(low), signed(high)));
        let interval = interval.or(check.change.map(|_| "too few".to_owned()));
        [
            check.name.clone() + verdict,
            check.base.clone(),
            check.this.clone(),
            check.change.map(signed).unwrap_or_default(),
            interval.unwrap_or_default(),
        ]
    });
    let table = Table::new(&["check", "base", "this", "slower by", "interval"], rows);
    Section::new("against", "Against the base run", vec![table]).with_note(format!(
        "The tolerance is {}. One pair of runs cannot show the noise between runs: run the same load twice to see it.",
        percent(against.tolerance, 1.0),
    ))
}
