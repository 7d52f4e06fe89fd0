//! The values that come with a config. Sessions that have the same ones share them.

use std::num::NonZero;

use telemetry_format::check::{Capture, Cells};

use super::varint::{self, SharedLists, Varints};
use crate::fleet::report::keys::builtins::{Builtin, WITH_DEFAULTS};
use crate::fleet::report::keys::columns::{Columns, ValueId};
use crate::fleet::report::keys::layout::Layout;

/// A config with its meta, features and system: a position in [`Captures`], from 1.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct CaptureId(NonZero<u32>);

#[derive(Default)]
pub(crate) struct Captures(SharedLists);

impl Captures {
    pub(crate) fn id(
        &mut self,
        manifest: usize,
        capture: &Capture,
        columns: &mut Columns,
    ) -> CaptureId {
        let write = |bytes: &mut Vec<u8>| {
            values(manifest, capture, columns, |id| {
                varint::push(bytes, id.into())
            });
        };
        let number = capture.number.get_or_init(|| self.0.share(write));
        CaptureId(NonZero::<u32>::MIN.saturating_add(*number))
    }

    #[inline]
    pub(crate) fn values(&self, id: Option<CaptureId>) -> impl Iterator<Item = ValueId> {
        let list = id.map_or(Varints(&[]), |CaptureId(id)| self.0.get(id.get() - 1));
        list.map(|id| id as ValueId)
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
