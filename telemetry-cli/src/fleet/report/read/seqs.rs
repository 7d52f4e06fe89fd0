//! The `seq`s of a session's reports, which mostly follow each other.

use smallvec::SmallVec;

/// The first and last number of each stretch, in order. Its size grows only with the gaps.
#[derive(Default)]
pub(crate) struct Seqs(SmallVec<[(u32, u32); 1]>);

impl Seqs {
    /// Whether the number is new.
    pub(crate) fn insert(&mut self, number: u32) -> bool {
        let Self(stretches) = self;
        let at = stretches.partition_point(|(_, last)| *last < number);
        let next = stretches.get(at).map(|(first, _)| *first);
        if next.is_some_and(|next| next <= number) {
            return false;
        }
        let ends_previous = at > 0 && stretches[at - 1].1 + 1 == number;
        match (ends_previous, next.is_some_and(|next| next - 1 == number)) {
            (true, true) => stretches[at - 1].1 = stretches.remove(at).1,
            (true, false) => stretches[at - 1].1 = number,
            (false, true) => stretches[at].0 = number,
            (false, false) => stretches.insert(at, (number, number)),
        }
        true
    }

    pub(crate) fn last(&self) -> Option<u32> {
        self.0.last().map(|(_, last)| *last)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn it_is_a_set_whose_size_is_that_of_its_gaps() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut stretches, mut set) = (Seqs::default(), BTreeSet::new());
        for _ in 0..1000 {
            let number = rng.u32(..60).wrapping_sub(30);
            assert_eq!(stretches.insert(number), set.insert(number));
            assert_eq!(stretches.last(), set.last().copied());
        }
        assert_eq!(stretches.0[..], [(0, 29), (u32::MAX - 29, u32::MAX)]);
    }
}
