//! The values that come with a config. Sessions that have the same ones share them.

use std::num::NonZero;
use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use telemetry_format::check::{Capture, Cells};

use super::builtins::{Builtin, WITH_DEFAULTS};
use super::columns::{self, Columns, ValueId};
use super::layout::Layout;
use super::varint::{self, Varints};

/// A config with its meta, features and system: a position in [`Captures`], from 1.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CaptureId(NonZero<u32>);

#[derive(Default)]
pub(super) struct Captures {
    all: IndexSet<Box<[u8]>, RandomState>,
    /// The next report often shares it.
    last: Option<(Arc<Capture>, CaptureId)>,
    bytes: Vec<u8>,
}

impl Captures {
    pub(super) fn id(
        &mut self,
        manifest: usize,
        capture: &Arc<Capture>,
        columns: &mut Columns,
    ) -> CaptureId {
        if let Some((last, id)) = &self.last
            && Arc::ptr_eq(last, capture)
        {
            return *id;
        }
        self.bytes.clear();
        let push = |id: ValueId| varint::push(&mut self.bytes, id.into());
        values(manifest, capture, columns, push);
        let known = self.all.get_index_of(&*self.bytes);
        let position = known.unwrap_or_else(|| self.all.insert_full(self.bytes[..].into()).0);
        let id = CaptureId(NonZero::<u32>::MIN.saturating_add(columns::position(position)));
        self.last = Some((capture.clone(), id));
        id
    }

    #[inline]
    pub(super) fn values(&self, id: Option<CaptureId>) -> impl Iterator<Item = ValueId> {
        let bytes = id.map(|CaptureId(id)| &*self.all[id.get() as usize - 1]);
        Varints(bytes.unwrap_or_default()).map(|id| id as ValueId)
    }
}

fn values(
    manifest: usize,
    capture: &Capture,
    columns: &mut Columns,
    mut push: impl FnMut(ValueId),
) {
    let meta = &capture.meta;
    push(columns.flag(Builtin::CaptureSucceeded, meta.capture_succeeded));
    push(columns.flag(Builtin::PayloadTruncated, meta.payload_truncated));
    push(columns.flag(Builtin::SequenceTruncated, meta.sequence_truncated));
    let layout = &columns.layouts[manifest];
    for key in &meta.excluded {
        push(layout.keys[*key].excluded);
    }
    match &capture.overridden {
        Some(listed) => {
            push(WITH_DEFAULTS);
            let push = |key: &usize| push(layout.keys[*key].overridden);
            match layout.is_old {
                true => corrected(listed, capture, layout).for_each(push),
                false => listed.iter().for_each(push),
            }
        }
        None if columns.has_defaults => {
            let keys = capture.config.iter().map(|(key, _)| key);
            keys.chain(&meta.excluded)
                .for_each(|key| push(layout.keys[*key].without_default));
        }
        None => {}
    }
    let mut add = |cells: &Cells, column: fn(&Layout, usize) -> usize| {
        for (key, value) in cells {
            let column = column(&columns.layouts[manifest], *key);
            push(columns.id(column, capture.text(value)));
        }
    };
    add(&capture.config, |layout, key| layout.keys[key].column);
    add(&capture.features, |layout, key| layout.features[key]);
    add(&capture.system, |layout, key| layout.system[key]);
}

/// Before version 3, `overridden` lacked the excluded keys. It had the keys that only the default
/// has, and those of a variant that the default lacks.
fn corrected<'a>(
    listed: &'a [usize],
    capture: &'a Capture,
    layout: &'a Layout,
) -> impl Iterator<Item = &'a usize> {
    let is_there = |key: &&usize| {
        let found = capture.config.binary_search_by_key(*key, |(key, _)| *key);
        found.is_ok()
    };
    let has_default = |key: &&usize| {
        let mut above = layout.keys[**key].above.iter();
        !above.any(|above| listed.binary_search(above).is_ok())
    };
    let keys = listed.iter().filter(is_there);
    keys.chain(&capture.meta.excluded).filter(has_default)
}
