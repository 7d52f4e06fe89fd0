//! The files of runs: each run saves its own, and any other run adds up those that have ended.
//!
//! A run writes its next file before it removes the previous file, so its lowest revision is valid.

use std::cell::LazyCell;
use std::io::{self, ErrorKind};
use std::time::Duration;

use telemetry_format::json::Json;
use telemetry_format::manifest::Manifest;
use telemetry_format::report::OUTCOMES;
use telemetry_format::sort;

use super::entry::{Entry, FileKind};
use super::files::{Outbox, Synced};
use super::lock::{Locked, PATIENCE};
use super::state;
use crate::app::Declaration;
use crate::count::Usage;
use crate::machine::start_of_day;
use crate::seal::{Occasion, Spent, has_new_value};

/// A run that cannot be seen from here, and has not saved its file for this long, is dead.
const LEASE_S: u64 = 25 * 60;
/// The setups of one day. A further setup is counted without its config, unless the config has a new value.
const MAX_SETUPS: usize = 32;
/// The files of finished runs are added up once there are this many, or they have this many bytes.
const CROWD: usize = 32;
const CROWD_BYTES: usize = 256 << 10;

/// A sum, and the runs that it has taken in since it was written.
struct Sum {
    entry: Entry,
    usage: Usage,
    taken: Vec<Entry>,
}

impl Outbox {
    /// The name of this run's file of that revision.
    pub(crate) fn run_entry(&self, kind: FileKind, usage: &Usage, revision: u64) -> Entry {
        Entry {
            revision,
            process: self.machine.process().to_owned(),
            ..self.entry(kind, usage.time, &usage.session)
        }
    }

    /// Gives the file's size.
    pub(crate) fn save_run(&self, entry: &Entry, usage: &Usage) -> io::Result<usize> {
        let text = serde_json::to_string(usage)?;
        self.create(entry, &text).map(|()| text.len())
    }

    /// Whether another process has taken the run for dead, or has deleted its file at an opt-out.
    pub(crate) fn is_taken_over(&self, run: &Entry) -> bool {
        let file = self.store.size(&run.to_string());
        file.is_err_and(|error| error.kind() == ErrorKind::NotFound)
            && self.store.size(state::NAME).is_ok()
    }

    /// For a host whose reporter's thread has not got to the run's end in time.
    pub(crate) fn note_outcome(&self, session: &str, outcome: &str) {
        let is_unended = |run: &Entry| run.kind == FileKind::Running && run.id == session;
        if self.entries().unwrap_or_default().iter().any(is_unended) {
            let _ = self.create(
                &self.entry(FileKind::Outcome, self.machine.now(), session),
                outcome,
            );
        }
    }

    /// Whether a report waits, or could be made of an earlier day's runs.
    pub(crate) fn has_backlog(&self, entries: &[Entry]) -> bool {
        let today = self.machine.today();
        let mut own = entries.iter().filter(|entry| self.is_for(entry));
        own.any(|entry| match entry.kind {
            FileKind::Running => entry.time < today && self.is_over(entry),
            _ => entry.is_sealed() || (entry.is_unsealed() && entry.time < today),
        })
    }

    /// Whether a run has died before it could save its end.
    pub(crate) fn has_a_dead_run(&self, entries: &[Entry]) -> bool {
        let mut runs = entries.iter().filter(|run| run.kind == FileKind::Running);
        runs.any(|run| self.is_for(run) && self.is_over(run))
    }

    /// Whether there are many files of finished runs, or a few of this size.
    pub(crate) fn is_crowded(&self, entries: &[Entry], run_bytes: usize) -> bool {
        let crowd = CROWD.min(CROWD_BYTES.div_ceil(run_bytes.max(1)));
        let runs = entries
            .iter()
            .filter(|run| run.is_run() && self.is_for(run));
        // The first count is cheap, and mostly enough.
        runs.clone().count() >= crowd && runs.filter(|run| self.is_over(run)).count() >= crowd
    }

    /// If another process has the lock, a later run adds the finished runs up.
    pub(crate) fn add_up_unless_locked(&self) {
        if let Ok(mut locked) = self.lock(Duration::ZERO) {
            let _ = locked.add_up();
            locked.tidy();
        }
    }

    /// Makes the reports that [`Locked::seal_finished`] does, with this machine's facts.
    pub(crate) fn seal_finished(&self, until: u64, app: &Declaration) -> io::Result<()> {
        self.lock(PATIENCE)?.seal_finished(until, app)
    }

    fn is_over(&self, run: &Entry) -> bool {
        let has_a_lease = || self.machine.now().saturating_sub(run.time) < LEASE_S;
        let is_running = || self.machine.is_running(&run.process);
        run.kind == FileKind::Ended || !is_running().unwrap_or_else(has_a_lease)
    }
}

impl Locked<'_> {
    /// Makes the reports of dead sessions, and of the runs of the days before `until`.
    pub(crate) fn seal_finished(&mut self, until: u64, app: &Declaration) -> io::Result<()> {
        let machine = &self.outbox.machine;
        let facts = LazyCell::new(|| machine.facts(app));
        let facts = || facts.clone();
        self.migrate(&facts)?;
        for sum in self.add_up()? {
            if sum.entry.time < until {
                self.seal_file(sum.usage, Occasion::Daily, &sum.entry, &facts)?;
            }
        }
        self.tidy();
        Ok(())
    }

    fn seal_file(
        &mut self,
        mut usage: Usage,
        occasion: Occasion,
        source: &Entry,
        facts: &dyn Fn() -> String,
    ) -> io::Result<()> {
        let Some(manifest) = self.outbox.manifest_of(&source.manifest)? else {
            return self.remove(source);
        };
        usage
            .system
            .get_or_insert_with(|| listed_facts(&facts(), &manifest));
        let sealed = self.seal(&usage, occasion, &manifest)?;
        self.keep(sealed, source)
    }

    /// Adds each finished run to its sum, or seals it if it was a session. Gives all sums, from old to new.
    fn add_up(&mut self) -> io::Result<Vec<Sum>> {
        let (mut sums, mut marks) = (self.read_sums()?, None);
        for (run, usage) in self.finished_runs()? {
            match usage.is_session {
                true => self.seal_file(usage, Occasion::Stop, &run, &String::new)?,
                false => self.add_to_its_sum(run, usage, &mut sums, &mut marks)?,
            }
        }
        for sum in sums.iter().filter(|sum| !sum.taken.is_empty()) {
            let taken: String = sum.taken.iter().map(|run| format!("{run} ")).collect();
            let text = format!("{}\n{taken}", serde_json::to_string(&sum.usage)?);
            self.outbox
                .replace(&sum.entry.to_string(), &text, Synced::No)?;
            self.add(sum.entry.clone());
            sum.taken.iter().try_for_each(|run| self.remove(run))?;
        }
        sort::by_key(&mut sums, |sum| (sum.entry.time, sum.usage.time));
        Ok(sums)
    }

    fn read_sums(&mut self) -> io::Result<Vec<Sum>> {
        let mut sums = Vec::new();
        for entry in self.select(&|entry| entry.kind == FileKind::Sum) {
            match serde_json::from_str(&self.read_and_remove_taken(&entry)?) {
                Ok(usage) => sums.push(Sum {
                    entry,
                    usage,
                    taken: Vec::new(),
                }),
                Err(_) => self.remove(&entry)?,
            }
        }
        Ok(sums)
    }

    /// Gives a sum's first line. Removes the runs on its second line, which a kill may have left.
    pub(super) fn read_and_remove_taken(&mut self, sum: &Entry) -> io::Result<String> {
        let text = self.outbox.read(sum)?;
        let (first, taken) = text.split_once('\n').unwrap_or((&text, ""));
        for run in taken.split(' ').filter_map(Entry::parse) {
            if self.entries.binary_search(&run).is_ok() {
                self.remove(&run)?;
            }
        }
        Ok(first.to_owned())
    }

    /// The valid file of each run that has ended or died, from old to new. The run's other files are removed.
    fn finished_runs(&mut self) -> io::Result<Vec<(Entry, Usage)>> {
        let mut files = self.select(&Entry::is_run);
        sort::by(&mut files, |one, other| {
            (&one.id, one.revision).cmp(&(&other.id, other.revision))
        });
        let mut runs = Vec::new();
        for revisions in files.chunk_by(|one, other| one.id == other.id) {
            let (run, later) = (revisions[0].clone(), &revisions[1..]);
            if !self.outbox.is_over(&run) {
                continue;
            }
            // A run that has saved again since the listing is left for the next time.
            let Ok(text) = self.outbox.read(&run) else {
                continue;
            };
            later.iter().try_for_each(|file| self.remove(file))?;
            match serde_json::from_str::<Usage>(&text) {
                Ok(usage) => runs.push((run, usage)),
                Err(_) if self.outbox.is_abandoned(&run) => self.remove(&run)?,
                // The file is still being written.
                Err(_) => {}
            }
        }
        sort::by(&mut runs, |one, other| one.0.cmp(&other.0));
        self.apply_noted_outcomes(&mut runs)?;
        Ok(runs)
    }

    fn apply_noted_outcomes(&self, runs: &mut [(Entry, Usage)]) -> io::Result<()> {
        if runs.iter().all(|(run, _)| run.kind == FileKind::Ended) {
            return Ok(());
        }
        // A host may have noted an outcome since the lock was taken.
        let mut notes = self.outbox.entries()?;
        notes.retain(|entry| entry.kind == FileKind::Outcome);
        for (run, usage) in runs {
            if let Some(note) = notes.iter().find(|note| note.id == run.id)
                && let Ok(outcome) = self.outbox.read(note)
                && OUTCOMES.contains(&&*outcome)
            {
                usage.end_as(&outcome);
            }
        }
        Ok(())
    }

    /// `marks` is a cache: the marks that are spent or that sums will spend, and how many sums it covers.
    fn add_to_its_sum(
        &mut self,
        run: Entry,
        mut usage: Usage,
        sums: &mut Vec<Sum>,
        marks: &mut Option<(Spent, usize)>,
    ) -> io::Result<()> {
        let day = start_of_day(run.time);
        let position = |usage: &Usage, sums: &[Sum]| {
            sums.iter().position(|sum| {
                (sum.entry.time, &sum.entry.manifest) == (day, &run.manifest)
                    && sum.usage.setup == usage.setup
            })
        };
        let is_full = sums.iter().filter(|sum| sum.entry.time == day).count() >= MAX_SETUPS;
        if is_full && position(&usage, sums).is_none() {
            // Only the cap on values depends on the manifest, so this build's stands in for any.
            let manifest = &self.outbox.manifest;
            let (marks, counted) = match marks {
                Some(marks) => marks,
                None => marks.insert((self.spent()?.clone(), 0)),
            };
            for sum in &sums[std::mem::replace(counted, sums.len())..] {
                has_new_value(&sum.usage, manifest, marks);
            }
            if !has_new_value(&usage, manifest, marks) {
                usage.setup.config = None;
            }
        }
        match position(&usage, sums) {
            Some(position) => {
                sums[position].usage.merge(usage);
                sums[position].taken.push(run);
            }
            None => sums.push(Sum {
                entry: Entry {
                    time: day,
                    process: String::new(),
                    ..run.as_kind(FileKind::Sum)
                },
                usage,
                taken: vec![run],
            }),
        }
        Ok(())
    }
}

/// The machine's facts that a manifest lists. Another release's manifest may list fewer.
pub(super) fn listed_facts(facts: &str, manifest: &Manifest) -> String {
    let Ok(Json::Object(mut facts)) = Json::parse(facts) else {
        return "{}".to_owned();
    };
    facts.retain(|(key, _)| manifest.system.iter().any(|field| field.key == *key));
    Json::Object(facts).canonical()
}
