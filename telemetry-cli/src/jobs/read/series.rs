//! Figures over time, and the one axis on which the page draws them.

/// The axis has this many steps, so a page's size does not follow the job's.
const STEPS: usize = 200;

/// How the pieces that meet in one step are joined.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Aggregation {
    /// Each value is spread over its piece's time, and the step shows their sum for a second.
    Rate,
    /// The sum of the values over the sum of the weights.
    Mean,
    Highest,
}

/// One figure over time.
#[derive(Clone)]
pub(crate) struct Series {
    pub(crate) aggregation: Aggregation,
    pub(crate) pieces: Vec<Piece>,
}

/// A value that belongs to a stretch of time.
#[derive(Clone)]
pub(crate) struct Piece {
    from: u64,
    pub(crate) to: u64,
    pub(crate) value: f64,
    pub(crate) weight: f64,
}

impl Series {
    pub(crate) fn new(aggregation: Aggregation) -> Self {
        Self {
            aggregation,
            pieces: Vec::new(),
        }
    }

    pub(crate) fn add(&mut self, (from, to): (u64, u64), value: f64, weight: f64) {
        let from = from.min(to);
        self.pieces.push(Piece {
            from,
            to,
            value,
            weight,
        });
    }

    pub(crate) fn windows(&self) -> impl Iterator<Item = (u64, u64)> {
        self.pieces.iter().map(|piece| (piece.from, piece.to))
    }

    /// The sums of the values and of the weights.
    pub(crate) fn sums(&self) -> (f64, f64) {
        let add = |(values, weights), piece: &Piece| (values + piece.value, weights + piece.weight);
        self.pieces.iter().fold((0.0, 0.0), add)
    }

    pub(crate) fn mean(&self) -> Option<f64> {
        let (values, weights) = self.sums();
        (weights > 0.0).then(|| values / weights)
    }

    pub(crate) fn highest(&self) -> Option<f64> {
        self.pieces.iter().map(|piece| piece.value).reduce(f64::max)
    }

    /// The figure in each step of the axis, or `None` where there is no piece.
    pub(crate) fn steps(&self, axis: TimeAxis) -> Vec<Option<f32>> {
        // Each step's figure is a quotient. A step without a piece has the divisor 0.
        let mut steps = [(0.0, 0.0); STEPS];
        for piece in &self.pieces {
            let (from, to) = (axis.place(piece.from), axis.place(piece.to));
            let last = (to.ceil() as usize).clamp(1, STEPS) - 1;
            let first = (from as usize).min(last);
            for (at, (sum, divisor)) in (first..).zip(&mut steps[first..=last]) {
                let overlap = to.min(at as f64 + 1.0) - from.max(at as f64);
                let part = if to > from {
                    overlap / (to - from)
                } else {
                    1.0
                };
                (*sum, *divisor) = match self.aggregation {
                    Aggregation::Highest if *divisor > 0.0 => (piece.value.max(*sum), 1.0),
                    Aggregation::Highest => (piece.value, 1.0),
                    Aggregation::Rate => (*sum + piece.value * part, axis.step_s()),
                    Aggregation::Mean => {
                        (*sum + piece.value * part, *divisor + piece.weight * part)
                    }
                };
            }
        }
        let figure = |(sum, divisor): (f64, f64)| (divisor > 0.0).then(|| (sum / divisor) as f32);
        steps.map(figure).into()
    }
}

/// The first and the last nanosecond.
#[derive(Clone, Copy, Default)]
pub(crate) struct TimeAxis {
    pub(crate) start: u64,
    pub(crate) end: u64,
}

impl TimeAxis {
    pub(crate) fn over(windows: impl Iterator<Item = (u64, u64)>) -> Option<Self> {
        let (start, end) = windows.reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)))?;
        let end = end.max(start);
        Some(Self { start, end })
    }

    pub(crate) fn step_s(self) -> f64 {
        (self.end - self.start).max(1) as f64 / 1e9 / STEPS as f64
    }

    /// How many steps this time is from the start.
    pub(crate) fn place(self, time: u64) -> f64 {
        time.saturating_sub(self.start) as f64 / 1e9 / self.step_s()
    }
}
