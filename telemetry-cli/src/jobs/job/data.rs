//! All that a folder holds of one run. A part that cannot be read becomes a warning.

use anyhow::{Result, ensure};
use telemetry_format::text;

use super::gpus::{self, Gpu};
use crate::jobs::metrics::Metrics;
use crate::jobs::rows::{self, Request, StandIns};
use crate::jobs::runs::{self, Run};
use crate::jobs::series::{Axis, Series};
use crate::jobs::spans::Spans;

pub(super) struct Data {
    pub(super) run: Run,
    pub(super) spans: Spans,
    /// By their arrival.
    pub(super) requests: Vec<Request>,
    /// Whether the job has request rows, or spans of the kind `SERVER`.
    pub(super) is_server: bool,
    pub(super) metrics: Metrics,
    pub(super) gpus: Vec<Gpu>,
    /// The whole run, and any data outside it.
    pub(super) axis: Axis,
    pub(super) warnings: Vec<String>,
    pub(super) notes: Vec<String>,
}

impl Data {
    pub(super) fn read(mut run: Run) -> Result<Self> {
        let (mut requests, mut warnings) = rows(&mut run);
        let (mut spans, mut stand_ins, mut gpus) =
            (Spans::default(), StandIns::default(), Vec::new());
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
        for folder in runs::entries(&run.root.join("devices"))
            .iter()
            .filter(|path| path.is_dir())
        {
            let read = gpus::read(folder, &mut run.choice, &mut gpus);
            warnings.extend(read.err().map(|error| format!("{error:#}")));
        }
        let mut notes = Vec::from_iter(run.note());
        if requests.is_empty() {
            requests = stand_ins.requests();
            notes.extend((!requests.is_empty()).then(|| StandIns::NOTE.to_owned()));
        }
        requests.sort_by_key(Request::window);
        let warnings = run
            .warnings()
            .into_iter()
            .chain(warnings.iter().map(|warning| text::line(warning)))
            .collect();
        let mut this = Self {
            run,
            spans,
            requests,
            is_server,
            metrics,
            gpus,
            axis: Axis(0, 0),
            warnings,
            notes,
        };

        let series = this.metrics.by_name.values().map(|metric| &metric.series);
        let series = series.chain(this.gpus.iter().flat_map(|gpu| &gpu.series));
        let (start, end) = this.run.lasted();
        let lasted = start.map(|start| (start, end.unwrap_or(start)));
        let axis = Axis::over(
            this.windows()
                .chain(series.flat_map(Series::windows))
                .chain(lasted),
        );
        ensure!(
            axis.is_some() || !this.warnings.is_empty() || runs::is_job(&this.run.root),
            "{} holds no run.json, otel/, requests/ or devices/; name the folder that `telemetry run` printed",
            this.run.root.display()
        );
        this.axis = axis.unwrap_or(this.axis);
        Ok(this)
    }

    /// The start and end of each span and request.
    pub(super) fn windows(&self) -> impl Iterator<Item = (u64, u64)> {
        let spans = self.spans.all.iter().map(|span| (span.start, span.end));
        spans.chain(self.requests.iter().map(Request::window))
    }
}

/// The run's rows, and what is wrong with them.
fn rows(run: &mut Run) -> (Vec<Request>, Vec<String>) {
    let (folder, mut rows) = (&run.rows, Vec::new());
    let warnings =
        match rows::read(folder, &mut run.choice, |request, _| rows.push(request)) {
            Err(error) => Vec::from_iter(folder.exists().then(|| format!("{error:#}"))),
            Ok(totals) if totals.files == 0 => {
                let has_meta = runs::entries(folder)
                    .iter()
                    .any(|path| path.to_string_lossy().ends_with(".meta.json"));
                Vec::from_iter(has_meta.then(|| {
                    "requests/ has a .meta.json, but this run's rows are missing".to_owned()
                }))
            }
            Ok(totals) => {
                let (dropped, broken) = (totals.rows_dropped, totals.rows - rows.len() as u64);
                let what = match broken {
                    0 => "a file in requests/ is broken".to_owned(),
                    _ => format!("{broken} row(s) in requests/ are broken, and left out"),
                };
                let lost = [
                    (dropped > 0).then(|| format!("the engine dropped {dropped} request row(s)")),
                    (totals.breach_count > 0)
                        .then(|| format!("{what}; `telemetry requests check` says why")),
                ];
                lost.into_iter()
                    .flatten()
                    .chain(totals.notes.into_iter().take(10))
                    .collect()
            }
        };
    (rows, warnings)
}
