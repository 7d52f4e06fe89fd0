//! Folds reports, in any order and with repeats, into sessions.

use std::cmp::Reverse;
use std::num::NonZero;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use telemetry_format::check::Report;

use super::captures::{CaptureId, Captures};
use super::ids::{Id, Ids};
use super::marks::Marks;
use super::sessions::{Envelope, Session, Sessions};
use super::sums::{Block, Sum};
use super::tallies::BlockBuffers;
use super::varint::SharedLists;
use crate::fleet::day::{Day, Days};
use crate::fleet::manifests::LATE_DAYS;
use crate::fleet::report::keys::builtins::{Builtin, REPEATS};
use crate::fleet::report::keys::columns::{self, Columns};

pub(crate) struct SessionReader {
    folded: Folded,
    captures: Captures,
    buffers: BlockBuffers,
    mark_lists: SharedLists,
    /// The `lost` stops with their blocks. They come last, since any other report beats them.
    losses: Vec<(ReportHead, Box<[u8]>)>,
    /// The highest `seq` after `--until`, by which a session is known to have gone on.
    later: HashMap<Id, u32>,
    first_and_last: Option<(Day, Day)>,
    has_late_reports: bool,
}

struct Folded {
    days: Days,
    all: Vec<Session>,
    /// Numbered as `all` is.
    session_ids: Ids,
    marks: Vec<Marks>,
    deployments: Ids,
    envelopes: IndexSet<Envelope, RandomState>,
    earlier: Vec<Vec<CaptureId>>,
}

/// What a report says, apart from its counts.
struct ReportHead {
    session: Id,
    deployment: Id,
    seq: u32,
    time: u32,
    uptime_s: u32,
    /// The runs that a daily report adds up.
    runs: u32,
    is_in_install: bool,
    envelope: Envelope,
    capture: Option<CaptureId>,
    marks: Option<Marks>,
}

impl SessionReader {
    pub(crate) fn new(days: Days) -> Self {
        Self {
            folded: Folded {
                days,
                all: Vec::new(),
                session_ids: Ids::default(),
                marks: Vec::new(),
                deployments: Ids::default(),
                envelopes: IndexSet::default(),
                earlier: Vec::new(),
            },
            captures: Captures::default(),
            buffers: BlockBuffers::default(),
            mark_lists: SharedLists::default(),
            losses: Vec::new(),
            later: HashMap::default(),
            first_and_last: None,
            has_late_reports: false,
        }
    }

    pub(crate) fn add(&mut self, report: &Report, columns: &mut Columns) {
        let parts = &report.parts;
        let (day, session) = (Day::of(parts.time), parts.session.to_be_bytes());
        let (first, last) = self.first_and_last.unwrap_or((day, day));
        self.first_and_last = Some((first.min(day), last.max(day)));
        // An earlier report is still read, as it may be the only one with the session's config.
        if day > *self.folded.days.end() {
            if parts.seq > 0 {
                let seq = self.later.entry(session).or_default();
                *seq = parts.seq.max(*seq);
            }
            return;
        }
        let is_old = columns.layouts[parts.manifest].is_old;
        self.has_late_reports |= !parts.runs.is_empty()
            && columns.layouts[parts.manifest].is_late
            && self.folded.days.contains(&day);
        let capture = parts.capture.as_ref();
        let capture = capture.map(|capture| self.captures.id(parts.manifest, capture, columns));
        let runs = parts.runs.iter().map(|runs| runs.count.try_into());
        let entry = ReportHead {
            session,
            deployment: parts.deployment.to_be_bytes(),
            seq: parts.seq,
            time: parts.time,
            uptime_s: parts.uptime_s,
            runs: runs.fold(0, |all, runs| runs.unwrap_or(u32::MAX).saturating_add(all)),
            is_in_install: parts.marks.is_some() || (is_old && parts.remembered == Some(true)),
            envelope: envelope(report, columns),
            capture,
            marks: Marks::of(report, capture, columns, &mut self.mark_lists),
        };
        let block = self.buffers.block(report, columns);
        if report.text(&parts.outcome) == r#""lost""# {
            let mut bytes = Vec::new();
            block.write(&mut bytes);
            self.losses.push((entry, bytes.into()));
        } else {
            self.folded.add(entry, block, columns);
        }
    }

    /// Frees the hash tables, which makes room for counting.
    pub(crate) fn finish(mut self, columns: &mut Columns) -> Sessions {
        self.losses.sort_by_key(|(entry, _)| Reverse(entry.seq));
        for (mut entry, bytes) in self.losses {
            let mut block = Block::all(&bytes).next().unwrap_or_default();
            let number = self.folded.session_ids.find(entry.session);
            let latest = number.and_then(|number| self.folded.all[number as usize].seqs.last());
            if latest.max(self.later.get(&entry.session).copied()) >= Some(entry.seq) {
                block.runs = &[];
                entry.envelope.values[Builtin::Stopped as usize] =
                    columns.flag(Builtin::Stopped, false);
                if let Some(marks) = &mut entry.marks {
                    marks.is_false_loss = true;
                }
            }
            self.folded.add(entry, block, columns);
        }
        let Folded {
            days,
            mut all,
            session_ids,
            mut marks,
            deployments,
            envelopes,
            mut earlier,
        } = self.folded;
        drop(deployments);
        sort_by_deployment(&mut all, &mut marks, session_ids);
        for marks in marks.iter_mut().filter(|marks| marks.is_old) {
            marks.capture = all[marks.session as usize].capture();
        }
        for captures in &mut earlier {
            captures.sort_unstable();
            captures.dedup();
        }
        // The files may have been copied long ago, and a host's clock may be ahead.
        let (today, (oldest, newest)) = (Day::today(), self.first_and_last.unwrap_or_default());
        let now = newest.min(today);
        let last = now.min(*days.end()).min(Day(today.0.saturating_sub(1)));
        Sessions {
            whole_days: oldest.max(*days.start())..=last,
            incomplete_since: self
                .has_late_reports
                .then_some(Day(now.0.saturating_sub(LATE_DAYS - 1))),
            days,
            all,
            marks,
            mark_lists: self.mark_lists,
            envelopes: envelopes.into_boxed_slice(),
            captures: self.captures,
            earlier,
        }
    }
}

impl Folded {
    fn add(&mut self, entry: ReportHead, block: Block, columns: &Columns) {
        let Block { day, panics, .. } = block;
        let is_counted = self.days.contains(&day);
        let position = self.session_ids.find_or_add(entry.session);
        if position as usize == self.all.len() {
            self.all.push(Session::default());
        }
        let session = &mut self.all[position as usize];
        let (latest, nothing) = (session.seqs.last(), Block::default());
        if !session.seqs.insert(entry.seq) {
            let mut sums = Vec::new();
            Sum::new(REPEATS, 1).write(&mut sums);
            let sums = &sums;
            return session.log.push(
                &Block {
                    day,
                    sums,
                    ..nothing
                },
                columns,
            );
        }
        if latest.is_none() || entry.time < session.started {
            session.started = entry.time;
        }
        if latest < Some(entry.seq) {
            session.envelope = columns::position(self.envelopes.insert_full(entry.envelope).0);
            if latest.is_none() || self.deployments.get(session.deployment) != entry.deployment {
                session.deployment = self.deployments.find_or_add(entry.deployment);
            }
            session.uptime_s = entry.uptime_s;
            (session.runs, session.is_daily) = (entry.runs.max(1), entry.runs > 0);
        }
        if let Some(new) = entry.capture.map(|capture| (entry.seq, capture)) {
            let old = session.last_config.unwrap_or(new);
            session.last_config = Some(old.max(new));
            if old.1 != new.1 && (is_counted || new < old) {
                let position = session.earlier.get_or_insert_with(|| {
                    self.earlier.push(Vec::new());
                    NonZero::<u32>::MIN.saturating_add(columns::position(self.earlier.len() - 1))
                });
                self.earlier[position.get() as usize - 1].push(old.min(new).1);
            }
        }
        session.is_in_install |= entry.is_in_install;
        session.is_counted |= is_counted;
        if is_counted {
            session.log.push(&block, columns);
        } else if panics > Some(0) {
            session.log.push(
                &Block {
                    day,
                    panics,
                    ..nothing
                },
                columns,
            );
        }
        // An install marks a value once a week, so `--since` must not cut a week's marks.
        let is_in_first_week = day >= *self.days.start().whole_week().start();
        let counts = |marks: &Marks| is_counted || (is_in_first_week && !marks.is_old);
        if let Some(mut marks) = entry.marks.filter(counts) {
            marks.session = position;
            marks.first.day &= is_counted;
            marks.first.month &= is_counted;
            self.marks.push(marks);
        }
    }
}

/// Puts both lists in the order of [`Sessions`]. A tie goes by id, so that the files' order does not
/// matter.
fn sort_by_deployment(sessions: &mut [Session], marks: &mut [Marks], ids: Ids) {
    let numbered = sessions.iter().zip(0_u32..);
    let mut order = Vec::from_iter(numbered.map(|(session, number)| (session.deployment, number)));
    order.sort();
    for members in order.chunk_by_mut(|one, next| one.0 == next.0) {
        members.sort_unstable_by_key(|&(_, number)| {
            let session = &sessions[number as usize];
            (
                session.capture().is_none(),
                session.started,
                ids.get(number),
            )
        });
    }
    drop(ids);
    let mut places = vec![0; sessions.len()];
    for ((_, number), place) in order.into_iter().zip(0_u32..) {
        places[number as usize] = place;
    }
    for marks in &mut *marks {
        marks.session = places[marks.session as usize];
    }
    marks.sort_unstable_by_key(|marks| (marks.session, marks.day));
    // In place, since a second copy of the sessions would be the peak of the memory.
    for at in 0..sessions.len() {
        while places[at] as usize != at {
            let place = places[at] as usize;
            sessions.swap(at, place);
            places.swap(at, place);
        }
    }
}

fn envelope(report: &Report, columns: &mut Columns) -> Envelope {
    let parts = &report.parts;
    Envelope {
        manifest: parts.manifest,
        values: [
            columns.id(Builtin::Version as usize, report.text(&parts.version)),
            columns.id(Builtin::Role as usize, report.text(&parts.role)),
            columns.id(Builtin::Entry as usize, report.text(&parts.entry)),
            // The runs of a daily report have all ended.
            columns.flag(Builtin::Stopped, parts.is_stop || !parts.runs.is_empty()),
            columns.id(Builtin::App as usize, report.text(&parts.app)),
        ],
    }
}
