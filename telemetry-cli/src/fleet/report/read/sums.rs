//! What a session has counted on each day, packed into varints, since there may be millions of
//! sessions. A report is appended, and the reports of a day are merged whenever the log has doubled.

use smallvec::SmallVec;

use super::varint::{self, Varints};
use crate::fleet::day::{Day, Days};
use crate::fleet::report::answer::Measure;
use crate::fleet::report::keys::builtins::{NOT_PANICKED, PANICKED, PANICS, REPORTS};
use crate::fleet::report::keys::columns::{Columns, ValueId};
use crate::fleet::report::keys::scale::{Number, Total};

/// A shorter log is not worth merging.
const MIN_MERGED: usize = 256;

#[derive(Clone, Copy)]
pub(crate) struct Sum {
    pub(crate) value: ValueId,
    pub(crate) times: u64,
    /// What this adds to a tally's `sum`. `value` is then `null`, or the Thursday of a snapshot's week.
    pub(crate) total: Total,
    /// Whether the value is a tally's `max`, of which only the largest counts.
    pub(crate) is_max: bool,
}

impl Sum {
    pub(crate) fn new(value: ValueId, times: u64) -> Self {
        Self {
            value,
            times,
            total: Total::default(),
            is_max: false,
        }
    }

    #[inline]
    pub(crate) fn write(self, bytes: &mut Vec<u8>) {
        let total = self.total.to_bits();
        let has_total = total != [0; 3];
        let flags = u64::from(self.is_max) << 1 | u64::from(has_total);
        varint::push(bytes, u64::from(self.value) << 2 | flags);
        varint::push(bytes, self.times);
        if has_total {
            total.into_iter().for_each(|bits| varint::push(bytes, bits));
        }
    }

    #[inline]
    fn all(bytes: &[u8]) -> impl Iterator<Item = Self> {
        let mut numbers = Varints(bytes);
        std::iter::from_fn(move || {
            let head = numbers.next()?;
            let mut sum = Self::new((head >> 2) as ValueId, numbers.next()?);
            sum.is_max = head & 2 != 0;
            if head & 1 != 0 {
                sum.total = Total::from_bits([numbers.next()?, numbers.next()?, numbers.next()?]);
            }
            Some(sum)
        })
    }
}

/// One report, or several of one day. Its three lists are of [`Sum`]s.
#[derive(Clone, Copy, Default)]
pub(crate) struct Block<'a> {
    pub(crate) day: Day,
    /// The `seq` of the report that the snapshots are from.
    pub(crate) seq: u32,
    pub(crate) reports: u64,
    /// The panics since the session's start.
    pub(crate) panics: Option<u64>,
    /// Outcomes and the like, each with its number of runs.
    pub(crate) runs: &'a [u8],
    /// Events and tallies.
    pub(crate) sums: &'a [u8],
    pub(crate) snapshots: &'a [u8],
}

impl<'a> Block<'a> {
    pub(crate) fn write(&self, bytes: &mut Vec<u8>) {
        let panics = self.panics.map_or(0, |panics| panics + 1);
        for number in [self.day.0.into(), self.seq.into(), self.reports, panics] {
            varint::push(bytes, number);
        }
        for list in [self.runs, self.sums, self.snapshots] {
            varint::push(bytes, list.len() as u64);
            bytes.extend_from_slice(list);
        }
    }

    pub(crate) fn all(bytes: &'a [u8]) -> Blocks<'a> {
        Blocks(Varints(bytes))
    }
}

/// The blocks that are still to be read.
pub(crate) struct Blocks<'a>(Varints<'a>);

impl<'a> Iterator for Blocks<'a> {
    type Item = Block<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Block<'a>> {
        let Self(numbers) = self;
        Some(Block {
            day: Day(numbers.next()? as u32),
            seq: numbers.next()? as u32,
            reports: numbers.next()?,
            panics: numbers.next()?.checked_sub(1),
            runs: numbers.bytes()?,
            sums: numbers.bytes()?,
            snapshots: numbers.bytes()?,
        })
    }
}

#[derive(Default)]
pub(crate) struct Log {
    bytes: Box<[u8]>,
    /// The length of `bytes` after the last merge.
    merged: u32,
}

impl Log {
    pub(crate) fn push(&mut self, block: &Block, columns: &Columns) {
        let mut bytes = Vec::from(std::mem::take(&mut self.bytes));
        // Doubling would leave a quarter of the memory empty.
        bytes.reserve_exact(block.runs.len() + block.sums.len() + block.snapshots.len() + 12);
        block.write(&mut bytes);
        self.bytes = bytes.into();
        if self.bytes.len() > MIN_MERGED.max(2 * self.merged as usize) {
            self.merge(columns);
        }
    }

    fn merge(&mut self, columns: &Columns) {
        let mut blocks = Vec::from_iter(Block::all(&self.bytes));
        blocks.sort_by_key(|block| (block.day, !block.snapshots.is_empty(), block.seq));
        let mut bytes = Vec::with_capacity(self.bytes.len());
        for day in blocks.chunk_by(|one, next| one.day == next.day) {
            let latest = day[day.len() - 1];
            if day.len() == 1 {
                latest.write(&mut bytes);
                continue;
            }
            let mut sums = Vec::new();
            sums_of(day.iter().copied(), columns, |sum| sums.push(sum));
            sums.sort_unstable_by_key(|sum| sum.value);
            let mut merged = Vec::new();
            for same in sums.chunk_by(|one, next| one.value == next.value) {
                let mut sum = same[0];
                for more in &same[1..] {
                    sum.times = sum.times.saturating_add(more.times);
                    sum.total.add(more.total);
                }
                sum.write(&mut merged);
            }
            let block = Block {
                reports: day.iter().map(|block| block.reports).sum(),
                panics: day.iter().filter_map(|block| block.panics).max(),
                runs: &Vec::from_iter(day.iter().flat_map(|block| block.runs).copied()),
                sums: &merged,
                ..latest
            };
            block.write(&mut bytes);
        }
        self.merged = bytes.len().try_into().unwrap_or(u32::MAX);
        self.bytes = bytes.into();
    }

    #[inline]
    fn within(&self, days: &Days) -> impl Iterator<Item = Block<'_>> {
        Block::all(&self.bytes).filter(|block| days.contains(&block.day))
    }

    /// The days in this range on which the session reported, in any order and with repeats.
    pub(crate) fn days(&self, days: &Days) -> impl Iterator<Item = Day> {
        let blocks = self.within(days).filter(|block| block.reports > 0);
        blocks.map(|block| block.day)
    }

    /// How its runs went on these days, and its reports and panics. A panic is of the day on which
    /// it was first reported.
    #[inline]
    pub(crate) fn runs(&self, days: &Days, mut take: impl FnMut(ValueId, u64)) {
        let (mut reports, mut before, mut panics) = (0, None, None);
        for block in Block::all(&self.bytes) {
            if block.day < *days.start() {
                before = before.max(block.panics);
            } else if block.day <= *days.end() {
                reports += block.reports;
                panics = panics.max(block.panics);
                Sum::all(block.runs).for_each(|sum| take(sum.value, sum.times));
            }
        }
        take(REPORTS, reports);
        match panics.map(|panics| panics.saturating_sub(before.unwrap_or(0))) {
            Some(0) => take(NOT_PANICKED, 1),
            Some(panics) => {
                take(PANICKED, 1);
                take(PANICS, panics);
            }
            None => {}
        }
    }

    /// The events and tallies of these days. A value may come more than once.
    #[inline]
    pub(crate) fn sums(&self, days: &Days, columns: &Columns, take: impl FnMut(Sum)) {
        sums_of(self.within(days), columns, take);
    }

    /// The latest snapshots of these days, and the sums of each earlier week's latest.
    #[inline]
    pub(crate) fn snapshots(&self, days: &Days, columns: &Columns, mut take: impl FnMut(Sum)) {
        let blocks = self.within(days);
        let mut blocks: SmallVec<[_; 8]> = blocks
            .filter(|block| !block.snapshots.is_empty())
            .map(|block| (block.day.thursday(), block.seq, block.snapshots))
            .collect();
        let latest = blocks.iter().map(|(_, seq, _)| *seq).max();
        blocks.sort_unstable_by_key(|(week, seq, _)| (*week, *seq));
        for week in blocks.chunk_by(|one, next| one.0 == next.0) {
            let (_, seq, snapshots) = week[week.len() - 1];
            let counts = |sum: &Sum| {
                Some(seq) == latest || columns.column_of(sum.value).measure == Measure::Sum
            };
            Sum::all(snapshots).filter(counts).for_each(&mut take);
        }
    }
}

#[inline]
fn sums_of<'a>(
    blocks: impl Iterator<Item = Block<'a>>,
    columns: &Columns,
    mut take: impl FnMut(Sum),
) {
    let mut maxima = SmallVec::<[ValueId; 8]>::new();
    for block in blocks {
        for sum in Sum::all(block.sums) {
            match sum.is_max {
                true => maxima.push(sum.value),
                false => take(sum),
            }
        }
    }
    let column = |id: &ValueId| columns.seen(*id).column;
    maxima.sort_unstable_by_key(column);
    for rivals in maxima.chunk_by(|one, next| column(one) == column(next)) {
        let number = |id| Number::parse(columns.json(id));
        let larger = |one, next| {
            if number(one) < number(next) {
                next
            } else {
                one
            }
        };
        if let Some(largest) = rivals.iter().copied().reduce(larger) {
            take(Sum {
                is_max: true,
                ..Sum::new(largest, 0)
            });
        }
    }
}
