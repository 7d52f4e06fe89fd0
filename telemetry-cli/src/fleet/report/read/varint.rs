//! Numbers in as few bytes as they need, and lists of them that are kept once.

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use crate::fleet::report::keys::columns;

/// Numbers each distinct list of varints.
#[derive(Default)]
pub(crate) struct SharedLists {
    known: IndexSet<Box<[u8]>, RandomState>,
    /// The room in which the next list is written.
    draft: Vec<u8>,
}

impl SharedLists {
    /// The number of the list that `write` writes.
    pub(crate) fn share(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> u32 {
        self.draft.clear();
        write(&mut self.draft);
        let known = self.known.get_index_of(&*self.draft);
        columns::position(known.unwrap_or_else(|| self.known.insert_full(self.draft[..].into()).0))
    }

    #[inline]
    pub(crate) fn get(&self, number: u32) -> Varints<'_> {
        Varints(&self.known[number as usize])
    }
}

#[inline]
pub(crate) fn push(bytes: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

/// The numbers that are still to be read.
pub(crate) struct Varints<'a>(pub(crate) &'a [u8]);

impl<'a> Varints<'a> {
    /// A length, and then that many bytes.
    #[inline]
    pub(crate) fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.next()? as usize;
        self.0.split_off(..length)
    }
}

impl Iterator for Varints<'_> {
    type Item = u64;

    #[inline]
    fn next(&mut self) -> Option<u64> {
        let mut byte = *self.0.split_off_first()?;
        let (mut number, mut shift) = (u64::from(byte & 0x7f), 0);
        while byte >= 0x80 {
            (byte, shift) = (*self.0.split_off_first()?, shift + 7);
            number |= u64::from(byte & 0x7f) << shift;
        }
        Some(number)
    }
}
