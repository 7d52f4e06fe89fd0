//! All that a folder holds of one run. A part that cannot be read becomes a warning.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use telemetry_format::text;

use super::gpus::{self, Gpu};
use crate::jobs::read::metrics::Metrics;
use crate::jobs::read::rows::{self, Request, StandIns};
use crate::jobs::read::runs::{self, Run};
use crate::jobs::read::series::{Series, TimeAxis};
use crate::jobs::read::spans::Spans;
use crate::jobs::record::Record;

pub(super) struct RunData {
    pub(super) run: Run,
    pub(super) spans: Spans,
    /// By their arrival.
    pub(super) requests: Vec<Request>,
    /// Whether the job has request rows, or spans of the kind `SERVER`.
    pub(super) is_server: bool,
    pub(super) metrics: Metrics,
    pub(super) gpus: Vec<Gpu>,
    /// The whole run, and any data outside it.
    pub(super) axis: TimeAxis,
    pub(super) warnings: Vec<String>,
    pub(super) notes: Vec<String>,
}

impl RunData {
    pub(super) fn read(mut run: Run) -> Result<Self> {
        let (mut requests, mut warnings) = rows(&mut run);
        let (mut spans, mut stand_ins) = (Spans::default(), StandIns::default());
        let mut is_server = !requests.is_empty();
        run.read_spans(|source, span| {
            is_server |= span.serves_a_request();
            spans.add(source, span);
            if requests.is_empty() {
                stand_ins.add(span);
            }
        });
        spans.index();
        let metrics = run.read_metrics();
        let mut gpus = Vec::new();
        for folder in runs::entries(&run.root.join("devices")) {
            if folder.is_dir()
                && let Err(error) = gpus::read(&folder, &mut run.filter, &mut gpus)
            {
                warnings.push(format!("{error:#}"));
            }
        }
        let mut notes = Vec::from_iter(run.note());
        if requests.is_empty() {
            requests = stand_ins.requests();
            notes.extend((!requests.is_empty()).then(|| StandIns::NOTE.to_owned()));
        }
        requests.sort_by_key(Request::window);
        let warnings = Vec::from_iter(warnings.iter().map(|warning| text::line(warning)));
        let warnings = [run.warnings(), warnings].concat();

        let series = metrics.by_name.values().map(|metric| &metric.series);
        let series = series.chain(gpus.iter().flat_map(|gpu| &gpu.series));
        let whole_run = |record: &Record| (record.start(), record.end().unwrap_or(record.start()));
        let windows = windows(&spans, &requests).chain(series.flat_map(Series::windows));
        let axis = TimeAxis::over(windows.chain(run.record.as_ref().map(whole_run)));
        ensure!(
            axis.is_some() || !warnings.is_empty() || runs::is_job(&run.root),
            "{} holds no run.json, otel/, requests/ or devices/; name the folder that `telemetry run` printed",
            run.root.display()
        );
        Ok(Self {
            run,
            spans,
            requests,
            is_server,
            metrics,
            gpus,
            axis: axis.unwrap_or_default(),
            warnings,
            notes,
        })
    }
}

/// The start and end of each span and request.
pub(super) fn windows(spans: &Spans, requests: &[Request]) -> impl Iterator<Item = (u64, u64)> {
    let of_spans = spans.all.iter().map(|span| (span.start, span.end));
    of_spans.chain(requests.iter().map(Request::window))
}

/// The run's rows, and warnings about them.
fn rows(run: &mut Run) -> (Vec<Request>, Vec<String>) {
    let (folder, mut rows, mut warnings) = (&run.rows, Vec::new(), Vec::new());
    let is_meta = |path: &PathBuf| path.to_string_lossy().ends_with(".meta.json");
    match rows::read(folder, &mut run.filter, |request, _| rows.push(request)) {
        Err(error) if folder.exists() => warnings.push(format!("{error:#}")),
        Ok(totals) if totals.files > 0 => {
            if let dropped @ 1.. = totals.rows_dropped {
                warnings.push(format!("the engine dropped {dropped} request row(s)"));
            }
            if totals.breach_count > 0 {
                let what = match totals.rows - rows.len() as u64 {
                    0 => "a file in requests/ is broken".to_owned(),
                    broken => format!("{broken} row(s) in requests/ are broken, and left out"),
                };
                warnings.push(format!("{what}; `telemetry requests check` says why"));
            }
            warnings.extend(totals.notes.into_iter().take(10));
        }
        Ok(_) if runs::entries(folder).iter().any(is_meta) => {
            warnings.push("requests/ has a .meta.json, but this run's rows are missing".to_owned());
        }
        // A job need not write rows.
        Ok(_) | Err(_) => {}
    }
    (rows, warnings)
}
