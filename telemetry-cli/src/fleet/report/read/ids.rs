//! Numbers the ids of sessions or deployments, in the order in which they are first seen.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use crate::fleet::report::keys::columns;

/// A `u128` would be padded to its alignment.
pub(crate) type Id = [u8; 16];

/// An `IndexSet` would take 60% more memory, and there may be millions.
#[derive(Default)]
pub(crate) struct Ids {
    by_number: Vec<Id>,
    numbers: HashTable<u32>,
    hasher: RandomState,
}

impl Ids {
    pub(crate) fn find(&self, id: Id) -> Option<u32> {
        let is_it = |number: &u32| self.by_number[*number as usize] == id;
        self.numbers.find(self.hasher.hash_one(id), is_it).copied()
    }

    pub(crate) fn find_or_add(&mut self, id: Id) -> u32 {
        self.find(id).unwrap_or_else(|| {
            let number = columns::position(self.by_number.len());
            self.by_number.push(id);
            if self.numbers.len() < self.numbers.capacity() {
                self.index(number);
            } else {
                // The table would grow by reading the ids in a random order, which is far slower.
                self.numbers = HashTable::with_capacity(2 * self.numbers.len());
                (0..=number).for_each(|number| self.index(number));
            }
            number
        })
    }

    fn index(&mut self, number: u32) {
        let hash = |number: &u32| self.hasher.hash_one(self.by_number[*number as usize]);
        self.numbers.insert_unique(hash(&number), number, hash);
    }

    pub(crate) fn get(&self, number: u32) -> Id {
        self.by_number[number as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_keeps_its_number_while_the_table_grows() {
        let (mut ids, id) = (Ids::default(), |number: u32| {
            u128::from(number).to_be_bytes()
        });
        for number in 0..1000 {
            assert_eq!(ids.find(id(number)), None);
            assert_eq!(ids.find_or_add(id(number)), number);
            assert_eq!(ids.find_or_add(id(number / 2)), number / 2);
            assert_eq!(ids.get(number), id(number));
        }
    }
}
