//! The answer in tables, which the text and the page both show.

use std::collections::BTreeMap;

use telemetry_format::text;

use crate::jobs::goodput::bucket_order;
use crate::jobs::job::answer::{Against, JobReport, Verdict};
use crate::jobs::job::causes::{Cause, Slow};
use crate::jobs::job::figures::{Figures, Goodput, MetricFigures, SpanFigures};
use crate::jobs::job::gpus::Gpu;
use crate::jobs::table::{Section, Table};
use crate::jobs::words::{date, duration, figure, name, percent};

/// The most rows that a table shows. The JSON has all rows.
pub(super) const MAX_ROWS: usize = 64;

pub(super) fn title(answer: &JobReport) -> String {
    let folder = text::line(&answer.folder);
    match &answer.run_id {
        Some(id) => format!("{folder}, run {}", name(id)),
        None => folder,
    }
}

pub(super) fn whose(cause: &Cause) -> String {
    let whose = if cause.own { "its own" } else { "meanwhile" };
    let place = if cause.count > 1 { "worst on" } else { "on" };
    match &cause.process {
        Some(process) => format!("{} ({whose}, {place} {process})", name(&cause.name)),
        None => format!("{} ({whose})", name(&cause.name)),
    }
}

pub(super) fn all(answer: &JobReport) -> Vec<Section> {
    let (requests, times) = (answer.requests.as_ref(), answer.goodput.as_ref());
    let sections = [
        answer.against.as_ref().map(against),
        times.map(|times| goodput(answer, times)),
        requests.map(|requests| requests.summary.section()),
        Some(spans(&answer.spans, answer.processes.len() > 1)),
        (answer.processes.len() > 1).then(|| processes(answer)),
        Some(metrics(&answer.metrics)),
        Some(gpus(&answer.gpus)),
        requests.map(|requests| slowest(&requests.slowest)),
    ];
    let mut sections = Vec::from_iter(sections.into_iter().flatten());
    sections.retain(|section| {
        section.id == "slowest" || section.tables.iter().any(|table| !table.rows.is_empty())
    });
    for Section { tables, note, .. } in &mut sections {
        for table in tables {
            let count = table.rows.len();
            if count > MAX_ROWS {
                *note +=
                    &format!(" Only {MAX_ROWS} of {count} rows are listed; the JSON has them all.");
                table.rows = most_important(std::mem::take(&mut table.rows));
            }
        }
    }
    sections
}

/// Keeps first the two totals at the end, then the rows that are marked as slow or worse.
fn most_important(rows: Vec<Vec<String>>) -> Vec<Vec<String>> {
    let totals = rows.len() - 2;
    let mut order = Vec::from_iter(rows.into_iter().enumerate());
    order.sort_by_key(|(at, row)| (*at < totals, !row[0].ends_with(')')));
    order.truncate(MAX_ROWS);
    order.sort_by_key(|(at, _)| *at);
    order.into_iter().map(|(_, row)| row).collect()
}

fn label(answer: &JobReport, process: &str) -> String {
    let is_slow = answer.is_straggler(process);
    process.to_owned() + if is_slow { " (slow)" } else { "" }
}

fn goodput(answer: &JobReport, Goodput { ranks, total }: &Goodput) -> Section {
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
    let columns = buckets.iter().copied().chain(["unaccounted"]);
    table.columns.extend(columns.map(name));
    let note =
        "The last row includes the time before each process's first span and after its last.";
    Section::new("goodput", "Goodput", vec![table]).with_note(note)
}

fn spans(names: &[SpanFigures], has_processes: bool) -> Section {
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

fn processes(answer: &JobReport) -> Section {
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

fn metrics(metrics: &[MetricFigures]) -> Section {
    let rows = metrics.iter().map(|metric| {
        let figures = match metric.figures {
            Figures::Counter { total } => [Some(total), None, None],
            Figures::Gauge { mean, max } => [None, Some(mean), Some(max)],
            Figures::Histogram { count, mean } => [Some(count), mean, None],
        };
        let [count, mean, max] = figures.map(|value| value.map_or("-".to_owned(), figure));
        let label = match &*metric.unit {
            "" => name(&metric.name),
            unit => format!("{}, {}", name(&metric.name), name(unit)),
        };
        [label, count, mean, max]
    });
    let table = Table::new(&["metric", "counted", "mean", "max"], rows);
    Section::new("metrics", "Metrics", vec![table])
}

fn slowest(slowest: &[Slow]) -> Section {
    let tables = slowest.iter().map(slow_request).collect();
    Section::new("slowest", "The slowest requests", tables).with_note(
        "The likeliest cause comes first. That a span ran meanwhile does not prove that it delayed the request.",
    )
}

fn slow_request(slow: &Slow) -> Table {
    let (request, (arrival, end)) = (&slow.request, slow.request.window());
    let mut caption = format!(
        "{} for {}, from {}: {}, {} tokens in and {} out",
        duration(request.total_s),
        name(&request.trace_id),
        date(arrival),
        request.terminal_state,
        request.prompt_tokens,
        request.tokens_out,
    );
    if let Some(ratio @ 2.0..) = slow.tokens_ratio {
        caption += &format!(" ({ratio:.0} times the tokens of the median request)");
    }
    if let Some(wait) = request.queue_wait_s {
        caption += &format!(", queued {}", duration(wait));
    }
    if let Some(ttft) = request.ttft_s {
        caption += &format!(", first token at {}", duration(ttft));
    }
    if let Some(id) = &request.otel_trace_id
        && *id != request.trace_id
    {
        caption += &format!("; trace {}", name(id));
    }
    let rows = slow.causes.iter().map(|cause| {
        let [time, extra] = [cause.time_s, cause.extra_s].map(duration);
        [whose(cause), cause.count.to_string(), time, extra]
    });
    Table {
        caption,
        time: Some(arrival.midpoint(end)),
        ..Table::new(&["span", "count", "time", "beyond usual"], rows)
    }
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
        let interval = match (check.interval, check.change) {
            (Some([low, high]), _) => format!("{} to {}", signed(low), signed(high)),
            (None, Some(_)) => "too few".to_owned(),
            (None, None) => String::new(),
        };
        [
            check.name.clone() + verdict,
            check.base.clone(),
            check.this.clone(),
            check.change.map(signed).unwrap_or_default(),
            interval,
        ]
    });
    let table = Table::new(&["check", "base", "this", "slower by", "interval"], rows);
    Section::new("against", "Against the base run", vec![table]).with_note(format!(
        "The tolerance is {}. One pair of runs cannot show the noise between runs: run the same load twice to see it.",
        percent(against.tolerance, 1.0),
    ))
}
