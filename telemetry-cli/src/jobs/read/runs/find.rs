//! Finds runs: by their records, and else by the data itself.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use telemetry_format::text;

use crate::jobs::read::filter::{FoundRun, RunFilter, UNNAMED_RUN};
use crate::jobs::read::otlp::{OtlpReader, Rank, hash_id};
use crate::jobs::read::rows;
use crate::jobs::record::{self, DEFAULT_FOLDER, Record};

const MAX_RECORD_MIB: u64 = 16;

/// `run.json`, `run.1.json` and so on.
pub(super) fn is_record(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let number = name
        .strip_prefix("run.")
        .and_then(|rest| rest.strip_suffix(".json"));
    (name == record::FILE || number.is_some_and(|number| number.parse::<u64>().is_ok()))
        && path.is_file()
}

/// Each record that cannot be read gives a warning.
pub(super) fn by_records(root: &Path, warnings: &mut Vec<String>) -> Vec<FoundRun> {
    let mut runs = Vec::new();
    for path in entries(root).into_iter().filter(|path| is_record(path)) {
        match read_record(&path) {
            Ok(record) => runs.push(FoundRun {
                name: record.run_id.clone(),
                ids: [record.run_id.clone()].into(),
                start: record.start(),
                record: Some((path, record)),
            }),
            Err(error) => {
                let warning = format!("{} cannot be read: {error}", path.display());
                warnings.push(text::line(&warning));
            }
        }
    }
    runs
}

/// Leaves out the data of the other runs that have a record in the folder by now.
#[cfg(unix)]
pub(crate) fn without_other_runs(root: &Path, id: &str) -> RunFilter {
    RunFilter::without(by_records(root, &mut Vec::new()), id)
}

pub(super) fn read_record(path: &Path) -> Result<Record> {
    ensure!(
        fs::metadata(path)?.len() <= MAX_RECORD_MIB << 20,
        "it is over the limit of {MAX_RECORD_MIB} MiB"
    );
    let json = fs::read_to_string(path)?;
    Ok(serde_json::from_str(json.trim_start_matches('\u{feff}'))?)
}

/// The folder of the newest run, in the working directory or under [`DEFAULT_FOLDER`].
pub(crate) fn newest(id: Option<&str>) -> Result<PathBuf> {
    let mut folders = entries(Path::new(DEFAULT_FOLDER));
    folders.push(".".into());
    let started = |folder: PathBuf| {
        let runs = by_records(&folder, &mut Vec::new()).into_iter();
        let runs = runs.filter(|run| id.is_none_or(|id| id.trim() == run.name));
        Some((runs.map(|run| run.start).max()?, folder))
    };
    let newest = folders.into_iter().filter_map(started).max();
    let (_, folder) = newest.with_context(|| {
        let such = id.map_or("", |_| "such ");
        format!("there is no {such}run here or under {DEFAULT_FOLDER}/; name the job's folder")
    })?;
    Ok(folder)
}

/// A process, or a file of rows.
struct Writer {
    id: String,
    rank: Rank,
    start: u64,
    end: u64,
}

#[derive(Default)]
struct Writers(BTreeMap<u64, Writer>);

impl Writers {
    fn add(&mut self, writer: u64, id: &str, rank: &Rank, (start, end): (u64, u64)) {
        let writer = self.0.entry(writer).or_insert_with(|| Writer {
            id: id.trim().to_owned(),
            rank: rank.clone(),
            start,
            end,
        });
        (writer.start, writer.end) = (writer.start.min(start), writer.end.max(end));
    }

    /// Writers are of one run if they have one id, or are different ranks at work together.
    /// Without ids, a run begins when a rank comes again after every writer has ended.
    fn runs(self) -> Vec<FoundRun> {
        let mut writers = Vec::from_iter(self.0.into_values());
        writers.sort_by_key(|writer| writer.start);
        let mut runs: Vec<(FoundRun, u64, BTreeSet<Rank>)> = Vec::new();
        for writer in writers {
            let (id, rank, start, end) = (writer.id, writer.rank, writer.start, writer.end);
            let fits = |(run, until, ranks): &(FoundRun, u64, BTreeSet<Rank>)| {
                let (overlaps, is_new) = (start <= *until, !ranks.contains(&rank));
                match run.ids.contains(&id) {
                    true => id != UNNAMED_RUN || overlaps || is_new,
                    false => overlaps && is_new && rank != Rank::None,
                }
            };
            let same_id = runs.iter().rposition(|(run, ..)| run.ids.contains(&id));
            let joined = same_id.or(runs.len().checked_sub(1));
            let at = joined.filter(|&at| fits(&runs[at])).unwrap_or(runs.len());
            if at == runs.len() {
                let run = FoundRun {
                    name: id.clone(),
                    ids: BTreeSet::new(),
                    start,
                    record: None,
                };
                runs.push((run, end, BTreeSet::new()));
            }
            let (run, until, ranks) = &mut runs[at];
            run.ids.insert(id);
            ranks.insert(rank);
            *until = end.max(*until);
        }
        let mut runs = Vec::from_iter(runs.into_iter().map(|(run, ..)| run));
        let mut unnamed = Vec::from_iter(runs.iter_mut().filter(|run| run.name == UNNAMED_RUN));
        unnamed.pop();
        for (number, run) in (1..).zip(unnamed) {
            run.name = format!("{UNNAMED_RUN}.{number}");
        }
        runs
    }
}

pub(super) fn by_spans(paths: &[PathBuf]) -> Vec<FoundRun> {
    let mut writers = Writers::default();
    for path in paths {
        // Whoever reads the spans themselves reports a broken file.
        let _ = OtlpReader::default().spans(path, |source, span| {
            if let Some(times) = span.times {
                let id = source.run.as_deref().unwrap_or(UNNAMED_RUN);
                writers.add(source.instance, id, &source.rank, times);
            }
        });
    }
    writers.runs()
}

pub(super) fn by_rows(folder: &Path) -> Vec<FoundRun> {
    let mut writers = Writers::default();
    // Whoever reads the rows themselves reports a broken folder.
    let _ = rows::read(folder, &mut RunFilter::default(), |request, origin| {
        let (arrival, end) = request.window();
        // Our files are named after the second in which their engine began. Workers that began
        // together are one run, even if they served their requests in turns.
        let second = origin.file.split('-').next().unwrap_or_default();
        let began = match second.parse::<u32>() {
            Ok(second @ 1_000_000_001..) => arrival.min((u64::from(second) + 1) * 1_000_000_000),
            _ => arrival,
        };
        writers.add(hash_id(origin.file), origin.run, &Rank::None, (began, end));
    });
    writers.runs()
}

/// The sorted paths in a folder. A missing folder has none.
pub(crate) fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths = Vec::from_iter(entries.map(|entry| entry.path()));
    paths.sort();
    paths
}
