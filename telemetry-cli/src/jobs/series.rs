//! Figures over time, and the one axis on which the page draws them.

/// The axis has this many steps, so a page's size does not follow the job's.
const STEPS: usize = 200;

/// How the pieces that meet in one step are joined.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Join {
    /// Each value is spread over its piece's time, and the step shows their sum for a second.
    Rate,
    /// The sum of the values over the sum of the weights.
    Mean,
    Highest,
}

/// One figure over time.
#[derive(Clone)]
pub(super) struct Series {
    pub(super) join: Join,
    /// From, to, value and weight.
    pub(super) pieces: Vec<(u64, u64, f64, f64)>,
}

impl Series {
    pub(super) fn new(join: Join) -> Self {
        Self {
            join,
            pieces: Vec::new(),
        }
    }

    pub(super) fn add(&mut self, (from, to): (u64, u64), value: f64, weight: f64) {
        self.pieces.push((from.min(to), to, value, weight));
    }

    pub(super) fn windows(&self) -> impl Iterator<Item = (u64, u64)> {
        self.pieces.iter().map(|piece| (piece.0, piece.1))
    }

    /// The sums of the values and of the weights.
    pub(super) fn sums(&self) -> (f64, f64) {
        let add = |sums: (f64, f64), piece: &(_, _, f64, f64)| (sums.0 + piece.2, sums.1 + piece.3);
        self.pieces.iter().fold((0.0, 0.0), add)
    }

    /// `None` where there is no piece.
    pub(super) fn steps(&self, axis: Axis) -> Vec<Option<f32>> {
        let mut steps: Vec<Option<(f64, f64)>> = vec![None; STEPS];
        for &(from, to, value, weight) in &self.pieces {
            let (from, to) = (axis.place(from), axis.place(to));
            let last = (to.ceil() as usize).clamp(1, STEPS) - 1;
            for (at, step) in steps
                .iter_mut()
                .enumerate()
                .take(last + 1)
                .skip((from as usize).min(last))
            {
                let overlap = to.min(at as f64 + 1.0) - from.max(at as f64);
                let part = if to > from {
                    overlap / (to - from)
                } else {
                    1.0
                };
                *step = Some(match (self.join, *step) {
                    (Join::Highest, old) => (old.map_or(value, |old| old.0.max(value)), 1.0),
                    (Join::Rate, old) => (old.unwrap_or_default().0 + value * part, axis.step_s()),
                    (Join::Mean, old) => {
                        let (sum, weights) = old.unwrap_or_default();
                        (sum + value * part, weights + weight * part)
                    }
                });
            }
        }
        let figure = |(sum, over): (f64, f64)| (over > 0.0).then(|| (sum / over) as f32);
        steps
            .into_iter()
            .map(|step| step.and_then(figure))
            .collect()
    }
}

/// The first and the last nanosecond.
#[derive(Clone, Copy)]
pub(super) struct Axis(pub(super) u64, pub(super) u64);

impl Axis {
    pub(super) fn over(windows: impl Iterator<Item = (u64, u64)>) -> Option<Self> {
        let (from, to) = windows.reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)))?;
        Some(Self(from, to.max(from)))
    }

    pub(super) fn step_s(self) -> f64 {
        (self.1 - self.0).max(1) as f64 / 1e9 / STEPS as f64
    }

    /// In steps.
    pub(super) fn place(self, time: u64) -> f64 {
        time.saturating_sub(self.0) as f64 / 1e9 / self.step_s()
    }
}
