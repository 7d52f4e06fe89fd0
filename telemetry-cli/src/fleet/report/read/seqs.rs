//! The `seq`s of a session's reports, which mostly follow each other.

/// The first and the last of some numbers that follow each other.
type Stretch = (u32, u32);

/// Its size grows only with the gaps.
#[derive(Default)]
pub(crate) enum Seqs {
    #[default]
    Empty,
    Unbroken(Stretch),
    /// In order.
    #[expect(
        clippy::box_collection,
        reason = "few of millions of sessions have gaps"
    )]
    Broken(Box<Vec<Stretch>>),
}

impl Seqs {
    /// Whether the number is new.
    pub(crate) fn insert(&mut self, number: u32) -> bool {
        match self {
            Self::Empty => *self = Self::Unbroken((number, number)),
            Self::Unbroken((_, last)) if last.checked_add(1) == Some(number) => *last = number,
            Self::Unbroken(stretch) => {
                *self = Self::Broken(Box::new(vec![*stretch]));
                return self.insert(number);
            }
            Self::Broken(stretches) => {
                let is_new = insert(stretches, number);
                if let [stretch] = stretches[..] {
                    *self = Self::Unbroken(stretch);
                }
                return is_new;
            }
        }
        true
    }

    pub(crate) fn last(&self) -> Option<u32> {
        match self {
            Self::Empty => None,
            Self::Unbroken((_, last)) => Some(*last),
            Self::Broken(stretches) => stretches.last().map(|(_, last)| *last),
        }
    }
}

fn insert(stretches: &mut Vec<Stretch>, number: u32) -> bool {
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
        let both = [(0, 29), (u32::MAX - 29, u32::MAX)];
        assert!(matches!(stretches, Seqs::Broken(all) if all[..] == both));
    }
}
