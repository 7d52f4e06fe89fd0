//! The one reader of a run's data, in a job's folder or in loose files.

mod find;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result};
use telemetry_format::text;

use self::find::is_record;
#[cfg(unix)]
pub(crate) use self::find::without_other_runs;
pub(crate) use self::find::{entries, newest};
use super::filter::{FoundRun, RunFilter, UNNAMED_RUN};
use super::metrics::Metrics;
use super::otlp::{OtlpReader, Source, Span};
use super::rows::folder::open_folder;
use crate::jobs::record::{self, Record};
use crate::jobs::words;

#[derive(Default)]
pub(crate) struct Run {
    pub(crate) root: PathBuf,
    /// `None` if nothing names the run.
    pub(crate) id: Option<String>,
    pub(crate) record: Option<Record>,
    pub(crate) filter: RunFilter,
    pub(crate) traces: Vec<PathBuf>,
    /// The folder of request rows.
    pub(crate) rows: PathBuf,
    pub(crate) files: OtlpReader,
    /// Why a part of a file of spans could not be read.
    pub(crate) errors: Vec<Error>,
    metrics: Vec<PathBuf>,
    /// How to ask for each of the other runs.
    others: Vec<String>,
    warnings: Vec<String>,
}

/// Whether the path is a job's folder or a run's record, and not a file or folder of data.
pub(crate) fn is_job(path: &Path) -> bool {
    let has = |name| path.join(name).exists();
    is_record(path) || [record::FILE, "otel", "requests"].into_iter().any(has)
}

impl Run {
    /// The latest run with this id, or the latest of all. The path may name one run's record.
    pub(crate) fn of_job(path: &Path, id: Option<&str>) -> Result<Self> {
        let (root, only) = match path.parent().filter(|_| is_record(path)) {
            Some(root) if root == Path::new("") => (Path::new("."), Some(path)),
            Some(root) => (root, Some(path)),
            None => (path, None),
        };
        open_folder(root)?;
        let mut this = Self {
            root: root.to_owned(),
            traces: data(root, "traces"),
            metrics: data(root, "metrics"),
            rows: rows(root),
            ..Self::default()
        };
        let mut runs = find::by_records(root, &mut this.warnings);
        let is_known = |id: &str| runs.iter().any(|run| run.name == id.trim());
        let is_whole = this.warnings.is_empty() && root.join(record::FILE).exists();
        if !is_whole || !id.is_none_or(is_known) {
            let mut found = find::by_spans(&this.traces);
            let is_recorded = |id: &String| is_known(id) || id == UNNAMED_RUN;
            found.retain(|run| runs.is_empty() || !run.ids.iter().any(is_recorded));
            runs.extend(found);
        }
        if runs.is_empty() {
            runs = find::by_rows(&this.rows);
        }
        this.choose(runs, id, only)?;
        // If `run.json` is lost, a later run that left no spans may have added data to the folder.
        if let Some(end) = this.record.as_ref().and_then(Record::end)
            && this.filter.times.end == u64::MAX
            && find::read_record(&root.join(record::FILE)).is_err()
        {
            this.filter.times.end = end.saturating_add(1_000_000);
            let warning =
                "a later run has lost its record, so data from after this run's end is left out";
            this.warnings.push(warning.to_owned());
        }
        Ok(this)
    }

    /// A pipe is first saved in `scratch`, since the files are read twice.
    pub(crate) fn of_traces(
        paths: &[PathBuf],
        id: Option<&str>,
        scratch: &mut Vec<tempfile::TempPath>,
    ) -> Result<Self> {
        let mut this = Self::default();
        for path in paths {
            if !path.exists() || path.is_file() {
                this.traces.push(path.clone());
                continue;
            }
            let mut copy = tempfile::NamedTempFile::new()?;
            let copied =
                fs::File::open(path).and_then(|mut pipe| std::io::copy(&mut pipe, &mut copy));
            copied.with_context(|| format!("cannot read {}", path.display()))?;
            this.traces.push(copy.path().to_owned());
            scratch.push(copy.into_temp_path());
        }
        this.choose(find::by_spans(&this.traces), id, None)?;
        Ok(this)
    }

    pub(crate) fn of_rows(folder: &Path, id: Option<&str>) -> Result<Self> {
        open_folder(folder)?;
        let mut this = Self {
            rows: folder.to_owned(),
            ..Self::default()
        };
        this.choose(find::by_rows(folder), id, None)?;
        Ok(this)
    }

    fn choose(
        &mut self,
        mut runs: Vec<FoundRun>,
        id: Option<&str>,
        record: Option<&Path>,
    ) -> Result<()> {
        if runs.is_empty() && id.is_none() && record.is_none() {
            return Ok(());
        }
        runs.sort_by_key(|run| run.start);
        let fits = |run: &FoundRun| {
            let file = run.record.as_ref().map(|(path, _)| path.file_name());
            id.map(str::trim)
                .is_none_or(|id| id == run.name || id != UNNAMED_RUN && run.ids.contains(id))
                && record.is_none_or(|record| Some(record.file_name()) == file)
        };
        let ask = |run: &FoundRun| match &run.record {
            Some((path, _)) => text::line(&format!("{} ({})", path.display(), run.name)),
            None => text::line(&format!("--run-id {}", run.name)),
        };
        let at = runs.iter().rposition(fits).with_context(|| {
            let held = self
                .warnings
                .iter()
                .cloned()
                .chain(runs.iter().rev().map(ask));
            let held = words::list(held).unwrap_or("no run".to_owned());
            format!("there is no such run; the files hold: {held}")
        })?;
        self.filter = RunFilter::of(&runs, at);
        let run = runs.remove(at);
        self.others = runs.iter().rev().map(ask).collect();
        self.id = Some(run.name).filter(|name| name != UNNAMED_RUN);
        self.record = run.record.map(|(_, record)| record);
        Ok(())
    }

    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        fs::canonicalize(&self.root).ok() == fs::canonicalize(&other.root).ok()
            && (&self.id, &self.filter.times) == (&other.id, &other.filter.times)
    }

    pub(crate) fn read_spans(&mut self, mut take: impl FnMut(&Source, &Span)) {
        for path in &self.traces {
            let read = self.files.spans(path, |source, span| {
                let start = span.times.map(|(start, _)| start);
                if self.filter.admits(source.run.as_deref(), start) {
                    take(source, span);
                }
            });
            self.errors.extend(read.err());
        }
    }

    pub(crate) fn read_metrics(&mut self) -> Metrics {
        let (mut metrics, began) = (Metrics::default(), self.record.as_ref().map(Record::start));
        for path in &self.metrics {
            let read = self.files.points(path, |source, point| {
                if self.filter.admits(source.run.as_deref(), Some(point.time)) {
                    metrics.add(source, point, began);
                }
            });
            if let Err(error) = read {
                self.warnings.push(format!("{error:#}"));
            }
        }
        let dropped = metrics.spans_dropped;
        let mut recorded = self.record.iter().flat_map(|record| &record.dropped);
        if dropped > 0.0 && !recorded.any(|loss| loss.contains(&format!("{dropped} span"))) {
            self.warnings
                .push(format!("the job's processes dropped {dropped} span(s)"));
        }
        metrics
    }

    /// Says which run was taken, if there are others.
    pub(crate) fn note(&self) -> Option<String> {
        let (id, count) = (self.id.as_deref().unwrap_or(UNNAMED_RUN), self.others.len());
        let (id, others) = (text::line(id), words::list(self.others.iter().cloned())?);
        Some(format!(
            "this is run `{id}` alone; the files hold {count} more: {others}"
        ))
    }

    /// What is lost or left out, by the record and by all that has been read.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let mut all = Vec::new();
        if let Some(record) = self
            .record
            .as_ref()
            .filter(|record| !record.did_not_start())
        {
            all.extend(
                record
                    .dropped
                    .iter()
                    .map(|loss| format!("lost data: {loss}")),
            );
        }
        all.extend(self.files.warning());
        for error in &self.errors {
            all.push(format!("part of a file of traces is left out: {error:#}"));
        }
        all.extend_from_slice(&self.warnings);
        if let Some(ids) = words::list(self.filter.earlier_ids.iter().cloned()) {
            all.push(format!(
                "data of earlier runs is left out; --run-id picks one: {ids}"
            ));
        }
        all.iter().map(|warning| text::line(warning)).collect()
    }
}

/// The files of `traces` or `metrics`, with those that were rotated or gzipped.
fn data(root: &Path, signal: &str) -> Vec<PathBuf> {
    let mut paths = [entries(&root.join("otel")), entries(root)].concat();
    paths.retain(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with(signal) && name.contains(".json") && path.is_file()
    });
    paths
}

/// Where a job's request rows are. A host may have been told to put them into the folder itself.
pub(crate) fn rows(root: &Path) -> PathBuf {
    let is_of_rows = |path: &PathBuf| {
        let path = path.to_string_lossy();
        path.ends_with(".meta.json") || path.ends_with(".sqlite")
    };
    if entries(root).iter().any(is_of_rows) {
        root.to_owned()
    } else {
        root.join("requests")
    }
}
