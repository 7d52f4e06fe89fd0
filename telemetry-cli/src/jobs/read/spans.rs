//! Every span of a run, small enough to keep a million.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::iter;

use indexmap::{IndexMap, IndexSet};

use super::otlp::{self, Rank, Source, hash_id};

/// A tool that puts ids into its names would make one for each span.
const MAX_NAMES: usize = 10_000;
const MAX_NAME_CHARS: usize = 200;
/// Ends a cycle of parents, which a broken file can hold.
const MAX_DEPTH: usize = 64;
/// Enough to tell a sampling ratio of 0.95 from 1.
const TRACES_KEPT: usize = 1000;

/// Times are in nanoseconds, and ids are hashes.
pub(crate) struct Span {
    pub(crate) start: u64,
    pub(crate) end: u64,
    /// Its time outside its children.
    pub(crate) self_time: u64,
    pub(crate) trace: u64,
    /// Positions in [`Spans::text`].
    pub(crate) name: u32,
    pub(crate) bucket: Option<u32>,
    /// A position in [`Spans::processes`].
    pub(crate) process: u32,
    pub(crate) has_failed: bool,
    id: Option<u64>,
    parent: Option<u64>,
}

/// A rank, or the spans of one resource that has no rank.
pub(crate) struct Process {
    pub(crate) rank: Rank,
    pub(crate) name: String,
    /// Positions in [`Spans::all`], by start. There is at least one.
    pub(crate) spans: Vec<u32>,
    /// The first start and the last end.
    pub(crate) first: u64,
    pub(crate) last: u64,
    /// Whether the ids tell which spans are inside which. They do not if a tool wrote all spans
    /// into one trace, with no parents.
    pub(crate) shows_nesting: bool,
    pub(crate) first_error: Option<Failure>,
    pub(crate) last_error: Option<Failure>,
    first_trace: u64,
}

/// A span that failed.
#[derive(Clone)]
pub(crate) struct Failure {
    pub(crate) end: u64,
    pub(crate) name: u32,
    pub(crate) error: String,
}

#[derive(Default)]
pub(crate) struct Spans {
    /// By their start, once they are indexed.
    pub(crate) all: Vec<Span>,
    pub(crate) processes: IndexMap<u64, Process>,
    /// The largest `job.world_size`.
    pub(crate) world_size: Option<i64>,
    /// The low halves of the first trace ids.
    pub(crate) traces: BTreeSet<u64>,
    /// How many lack a time, or end before they start.
    pub(crate) skipped: u64,
    names: IndexSet<String>,
    by_id: HashMap<u64, u32>,
}

impl Span {
    pub(crate) fn length(&self) -> u64 {
        self.end - self.start
    }
}

impl Spans {
    pub(crate) fn add(&mut self, source: &Source, span: &otlp::Span) {
        self.world_size = self.world_size.max(source.world_size);
        let Some((start, end)) = span.times else {
            self.skipped += 1;
            return;
        };
        if self.traces.len() < TRACES_KEPT {
            let low_half = span.trace.as_ref().and_then(|id| id.get(16..32));
            self.traces
                .extend(low_half.and_then(|hex| u64::from_str_radix(hex, 16).ok()));
        }
        let (name, trace) = (
            self.intern(&span.name, MAX_NAMES),
            hash_id(span.trace.as_deref()),
        );
        let bucket = span.bucket.as_deref();
        let bucket = bucket.map(|bucket| self.intern(bucket, 2 * MAX_NAMES));
        let entry = self.processes.entry(source.process);
        let error = span.error();
        self.all.push(Span {
            start,
            end,
            self_time: end - start,
            trace,
            name,
            bucket,
            process: entry.index() as u32,
            has_failed: error.is_some(),
            id: span.id,
            parent: span.parent,
        });
        let process = entry.or_insert_with(|| Process {
            rank: source.rank.clone(),
            name: source.name.clone(),
            spans: Vec::new(),
            first: start,
            last: end,
            shows_nesting: false,
            first_error: None,
            last_error: None,
            first_trace: trace,
        });
        (process.first, process.last) = (process.first.min(start), process.last.max(end));
        process.shows_nesting |= span.parent.is_some()
            || trace != process.first_trace
            || span.attribute("goodput.polls").is_some();
        if let Some(error) = error {
            let failure = Failure { end, name, error };
            let (first, last) = (&mut process.first_error, &mut process.last_error);
            if first.as_ref().is_none_or(|first| end < first.end) {
                *first = Some(failure.clone());
            }
            if last.as_ref().is_none_or(|last| end > last.end) {
                *last = Some(failure);
            }
        }
    }

    /// The position of a name or bucket. Once `room` texts are known, all new texts share a position.
    fn intern(&mut self, text: &str, room: usize) -> u32 {
        let cut = text.char_indices().nth(MAX_NAME_CHARS);
        let text = cut.map_or(text, |(end, _)| &text[..end]);
        let position = match self.names.get_index_of(text) {
            Some(known) => known,
            None if self.names.len() < room => self.names.insert_full(text.to_owned()).0,
            None => self.names.insert_full("(other names)".to_owned()).0,
        };
        position as u32
    }

    /// Drops repeats, and works out what follows from all the spans together.
    pub(crate) fn index(&mut self) {
        let times = |span: &Span| (span.start, Reverse(span.end));
        let order = |span: &Span| (times(span), span.id, span.name, span.process);
        self.all.sort_unstable_by_key(order);
        self.all
            .dedup_by(|one, other| one.id.is_some() && order(one) == order(other));
        let places = self.all.iter().zip(0..);
        self.by_id = places
            .filter_map(|(span, at)| Some((span.id?, at)))
            .collect();

        // How far each span's children have reached.
        let mut reached = Vec::from_iter(self.all.iter().map(|span| span.start));
        for at in 0..self.all.len() {
            let (start, end) = (self.all[at].start, self.all[at].end);
            self.processes[self.all[at].process as usize]
                .spans
                .push(at as u32);
            if let Some(parent) = self.parent(at) {
                let end = end.min(self.all[parent].end);
                self.all[parent].self_time -= end.saturating_sub(start.max(reached[parent]));
                reached[parent] = end.max(reached[parent]);
            }
        }
        let mut namesakes = HashMap::<String, u32>::new();
        for process in self.processes.values_mut() {
            let count = namesakes.entry(process.name.clone()).or_default();
            *count += 1;
            if *count > 1 {
                process.name += &format!(" #{count}");
            }
        }
    }

    /// A span's name or bucket.
    pub(crate) fn text(&self, position: u32) -> &str {
        &self.names[position as usize]
    }

    pub(crate) fn process(&self, position: u32) -> &Process {
        &self.processes[position as usize]
    }

    /// Numbered ranks in order, then named ones, then the processes that have no rank.
    pub(crate) fn in_order(&self) -> Vec<&Process> {
        let mut processes = Vec::from_iter(self.processes.values());
        processes.sort_by_key(|process| (&process.rank, &process.name));
        processes
    }

    pub(crate) fn of<'a>(&'a self, process: &'a Process) -> impl Iterator<Item = &'a Span> + Clone {
        process.spans.iter().map(|&at| &self.all[at as usize])
    }

    /// The name of the process's last span.
    pub(crate) fn last_name(&self, process: &Process) -> &str {
        let last = self.of(process).max_by_key(|span| span.end);
        last.map_or("", |span| self.text(span.name))
    }

    /// The spans of each name by their start; the name with the most time first.
    pub(crate) fn by_name(&self) -> Vec<Vec<&Span>> {
        let mut lists = vec![Vec::new(); self.names.len()];
        for span in &self.all {
            lists[span.name as usize].push(span);
        }
        lists.retain(|list| !list.is_empty());
        let length = |span: &&Span| u128::from(span.length());
        lists.sort_by_cached_key(|list| Reverse(list.iter().map(length).sum::<u128>()));
        lists
    }

    pub(crate) fn bucket(&self, span: &Span) -> Option<&str> {
        Some(self.text(span.bucket?))
    }

    pub(crate) fn is_idle(&self, span: &Span) -> bool {
        self.bucket(span) == Some("idle")
    }

    fn parent(&self, at: usize) -> Option<usize> {
        Some(*self.by_id.get(&self.all[at].parent?)? as usize)
    }

    pub(crate) fn ancestors(&self, at: usize) -> impl Iterator<Item = usize> {
        iter::successors(self.parent(at), |&at| self.parent(at)).take(MAX_DEPTH)
    }
}
