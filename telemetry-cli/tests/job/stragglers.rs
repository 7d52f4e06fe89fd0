//! Seeded jobs of 2 to 64 ranks, in which an innocent rank is never named.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::planted::Job;
use crate::{answer, assert_says, text};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Wait {
    OwnSpan,
    InsideBackward,
    /// In the step, but in none of its children.
    InsideStep,
}

/// What makes a job harder to read.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Twist {
    None,
    /// At each step, some rank is late by chance.
    Hiccups,
    /// Two ranks meet before all do, so that a slow rank makes its partner late.
    Pairs,
    /// The clock of every other node is off, by about the delay or by any amount.
    Clocks,
    /// One rank lost a batch of spans.
    Loss,
    /// The ranks never wait for each other.
    Independent,
}

#[derive(Debug)]
struct Case {
    seed: u64,
    ranks: u32,
    steps: u32,
    wait: Wait,
    twist: Twist,
    slow: BTreeSet<u32>,
    /// The span in which they are slow; empty for the time between steps.
    place: &'static str,
    delay: f64,
}

impl Case {
    fn new(seed: u64) -> Self {
        use Twist::{Clocks, Hiccups, Independent, Loss, Pairs};
        let mut random = fastrand::Rng::with_seed(seed);
        let ranks = match seed % 10 {
            0 => 64,
            1 | 2 => 2,
            _ => random.u32(3..=20),
        };
        let count = [0, 1, random.u32(1..=(ranks * 2 / 3))][random.usize(..3)];
        let twist = random
            .choice([
                Twist::None,
                Twist::None,
                Hiccups,
                Pairs,
                Clocks,
                Loss,
                Independent,
            ])
            .unwrap();
        Self {
            seed,
            ranks,
            steps: random.u32(12..30),
            wait: random
                .choice([Wait::OwnSpan, Wait::InsideBackward, Wait::InsideStep])
                .unwrap(),
            twist,
            slow: random
                .choose_multiple(0..ranks, count as usize)
                .into_iter()
                .collect(),
            place: random.choice(["data", "forward", "optimizer", ""]).unwrap(),
            delay: 0.03 + 0.2 * random.f64(),
        }
    }

    fn job(&self) -> Job {
        let (mut job, ranks) = (Job::new(self.seed), self.ranks as usize);
        let mut random = fastrand::Rng::with_seed(!self.seed);
        let skew = random
            .choice([self.delay, -self.delay, 0.004, 0.5])
            .unwrap();
        let mut now = vec![1.0; ranks];
        for _ in 0..self.steps {
            let unlucky = random.usize(..ranks);
            let mut parts = vec![Vec::new(); ranks];
            let phases = [
                ("", 0.0),
                ("data", 0.02),
                ("forward", 0.03),
                ("exchange", 0.002),
                ("backward", 0.05),
                ("sync", 0.002),
                ("optimizer", 0.005),
            ];
            for (name, usual) in phases {
                let entered = now.clone();
                for rank in 0..ranks {
                    let together = match (name, self.twist) {
                        (_, Twist::Independent) => rank..rank + 1,
                        ("sync", _) => 0..ranks,
                        ("exchange", Twist::Pairs) => rank & !1..ranks.min((rank | 1) + 1),
                        _ => rank..rank + 1,
                    };
                    let is_slow = name == self.place && self.slow.contains(&(rank as u32));
                    let has_hiccup =
                        name == "data" && rank == unlucky && self.twist == Twist::Hiccups;
                    let work =
                        usual + self.delay * f64::from(is_slow) + 0.1 * f64::from(has_hiccup);
                    now[rank] = entered[together].iter().copied().fold(0.0, f64::max)
                        + work * (0.9 + 0.2 * random.f64());
                    match (name, self.wait, parts[rank].last_mut()) {
                        ("", ..) | ("sync", Wait::InsideStep, _) => {}
                        ("sync", Wait::InsideBackward, Some((_, _, end))) => *end = now[rank],
                        _ => parts[rank].push((name, entered[rank], now[rank])),
                    }
                }
            }
            for (rank, parts) in (0..).zip(parts) {
                let off = skew * f64::from(self.twist == Twist::Clocks && rank % 2 == 1);
                let step = job.span(
                    rank,
                    ("step", ""),
                    parts[0].1 + off,
                    now[rank as usize] + off,
                    &Value::Null,
                );
                for (name, start, end) in parts {
                    job.span(rank, (name, ""), start + off, end + off, &step);
                }
            }
        }
        if self.twist == Twist::Loss {
            let spans = job.spans.get_mut(&random.u32(..self.ranks)).unwrap();
            let from = random.usize(..spans.len() - 20);
            spans.drain(from..from + random.usize(1..20));
        }
        job
    }
}

#[test]
fn an_innocent_rank_is_never_named_and_a_plain_job_has_all_its_slow_ranks_named() {
    for case in (0..100).map(Case::new) {
        let answer = answer(&case.job());
        let stragglers = answer["stragglers"].as_array().unwrap();
        let named = BTreeSet::from_iter(
            stragglers
                .iter()
                .map(|it| it["rank"].as_u64().unwrap() as u32),
        );
        assert!(named.is_subset(&case.slow), "{case:?}: {stragglers:?}");
        match case.twist {
            Twist::None => assert_eq!(named, case.slow, "{case:?}"),
            Twist::Independent => assert!(named.is_empty(), "{case:?}"),
            _ => {}
        }
        for straggler in stragglers.iter().filter(|_| case.twist == Twist::None) {
            assert_eq!(
                straggler["span"].as_str().unwrap_or(""),
                case.place,
                "{case:?}"
            );
            let share = straggler["lost_s"].as_f64().unwrap() / case.delay / f64::from(case.steps);
            assert!((0.7..1.3).contains(&share), "{case:?}: {share}");
        }
        assert_eq!(named.is_empty(), !answer["notes"][0].is_null(), "{case:?}");
    }
}

#[test]
fn ranks_that_are_equally_slow_are_all_named() {
    let case = Case {
        ranks: 32,
        twist: Twist::None,
        slow: (8..16).collect(),
        place: "data",
        ..Case::new(0)
    };
    assert_says(
        &text(&case.job()),
        &[
            "8 processes: rank 8, rank 9,",
            "rank 14, rank 15. Each loses",
        ],
    );
}

#[test]
fn a_rank_that_lost_spans_does_not_seem_late() {
    for seed in [205, 313, 357, 469, 604, 949] {
        let case = Case::new(seed);
        assert!(case.twist == Twist::Loss && case.slow.is_empty());
        assert!(answer(&case.job())["stragglers"][0].is_null(), "{case:?}");
    }
}

#[test]
fn a_rank_that_lost_spans_is_not_taken_for_its_slow_partner() {
    let case = Case {
        twist: Twist::Loss,
        ..Case::new(2402)
    };
    assert_eq!((case.ranks, case.slow.first()), (2, Some(&1)));
    assert_ne!(answer(&case.job())["stragglers"][0]["rank"], 0);
}

#[test]
fn a_delay_that_is_most_of_the_step_is_found() {
    for place in ["data", ""] {
        let case = Case {
            ranks: 3,
            twist: Twist::None,
            slow: [1].into(),
            place,
            delay: 5.0,
            ..Case::new(0)
        };
        assert_says(&text(&case.job()), &["wait for rank 1, "]);
    }
}

#[test]
fn a_later_stage_of_a_pipeline_is_not_slow() {
    let (mut job, mut now) = (Job::new(1), 0.0);
    for _ in 0..30 {
        let (start, mut ends) = (now, Vec::new());
        for rank in 0..4 {
            let end = now + 0.05 + 0.01 * job.random.f64();
            job.span(rank, ("receive", ""), start, now, &Value::Null);
            job.span(rank, ("forward", ""), now, end, &Value::Null);
            ends.push(end);
            now = end;
        }
        for (rank, end) in (0..).zip(ends) {
            job.span(rank, ("barrier", ""), end, now, &Value::Null);
        }
    }
    assert_says(&text(&job), &["the spans cannot tell"]);
}
