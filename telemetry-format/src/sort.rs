//! A stable sort whose code is in a host's binary once.
//!
//! Each use of std's sort adds about 15 KiB, and so does each `collect` into a `BTreeMap`, which
//! sorts first. So code that a host links uses these functions.

use std::cmp::Ordering;

/// As `slice::sort_by`.
pub fn by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    sort(items.len(), &mut (items, compare));
}

/// As `slice::sort_by_key`.
pub fn by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    by(items, |one, other| key(one).cmp(&key(other)));
}

/// Sorts the items, and gives the least that is among them twice.
pub fn repeated<T: Ord>(items: &mut [T]) -> Option<&T> {
    by(items, T::cmp);
    Some(&items.windows(2).find(|pair| pair[0] == pair[1])?[0])
}

/// Items by their positions, whatever their type.
trait Items {
    fn compare(&self, one: usize, other: usize) -> Ordering;
    fn swap(&mut self, one: usize, other: usize);
}

impl<T, F: Fn(&T, &T) -> Ordering> Items for (&mut [T], F) {
    fn compare(&self, one: usize, other: usize) -> Ordering {
        self.1(&self.0[one], &self.0[other])
    }

    fn swap(&mut self, one: usize, other: usize) {
        self.0.swap(one, other);
    }
}

fn sort(length: usize, items: &mut dyn Items) {
    let mut order = Vec::from_iter(0..length);
    order.sort_by(|one, other| items.compare(*one, *other));
    // Brings the item from `order[at]` to each position `at`.
    for start in 0..length {
        // The item from `start` moves along its cycle, and each swap leaves another in its place.
        let mut at = start;
        while order[at] != start {
            let next = std::mem::replace(&mut order[at], at);
            items.swap(at, next);
            at = next;
        }
        order[at] = at;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_gives_what_the_stable_sort_of_std_does() {
        for length in 0..200_u32 {
            let mut ours = Vec::from_iter((0..length).map(|at| (at * (length + 7) % 11, at)));
            let mut expected = ours.clone();
            super::by_key(&mut ours, |(key, _)| *key);
            expected.sort_by_key(|(key, _)| *key);
            assert_eq!(ours, expected);
        }
    }
}
