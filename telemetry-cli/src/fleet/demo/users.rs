//! When each kind of user runs the engine, and what reaches the receiver.

use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};

use fastrand::Rng;
use telemetry_core::__simulation::{Computer, Response};

use super::engine;
use super::habits::{self, DAY, DAYS, END, Ending, HOUR, START, chance, pick};
use super::launch::{self, Run};

/// The receiver is down from a Saturday to a Tuesday.
const OUTAGE: Range<u64> = START + 20 * DAY..START + 23 * DAY;

#[derive(Clone, Copy, PartialEq)]
enum UserKind {
    Server,
    /// A server that starts a worker for each role.
    ThreeRoles,
    /// A server with a second instance, which has another config.
    TwoInstances,
    Tool,
    Monthly,
    RestartLoop,
    /// Each of its runs has a fresh folder.
    Containers,
    ContainerRestartLoop,
}

struct User {
    seed: u64,
    rng: Rng,
    is_daily: bool,
    computer: Computer,
    /// When its folder was made.
    created: Option<u64>,
    runs: Vec<Run>,
}

/// A user's runs that the receiver could hear of, and the requests that it stored.
pub(super) fn live(seed: u64, is_daily: bool) -> (Vec<Run>, Vec<String>) {
    let (mut rng, (receiver, stored)) = (Rng::with_seed(seed ^ 1), mpsc::channel());
    #[rustfmt::skip]
    let kind = match is_daily {
        true => pick(&mut rng, &[(85, UserKind::Tool), (15, UserKind::Monthly)]),
        false => pick(&mut rng, &[
            (20, UserKind::Server), (7, UserKind::ThreeRoles), (5, UserKind::TwoInstances), (42, UserKind::Tool), (8, UserKind::Monthly),
            (2, UserKind::RestartLoop), (14, UserKind::Containers), (2, UserKind::ContainerRestartLoop),
        ]),
    };
    let in_container = matches!(kind, UserKind::Containers | UserKind::ContainerRestartLoop);
    let computer = computer(&mut rng, in_container, receiver.clone());
    let mut user = User {
        seed,
        rng,
        is_daily,
        computer,
        created: None,
        runs: Vec::new(),
    };
    // Some have had the engine for a while, and the others come over the weeks.
    let is_new = in_container || (kind != UserKind::RestartLoop && chance(&mut user.rng, 45));
    let first_day = match is_new || kind == UserKind::RestartLoop {
        true => user.rng.u64(..DAYS),
        false => 0,
    };
    if !is_new {
        let installed = START - pick(&mut user.rng, &[(3, 9), (4, 60), (2, 400)]) * DAY;
        user.launch(user.plan("bench", installed, 2 * HOUR, Ending::Ok), &[]);
        user.upload(installed + DAY);
        user.runs.clear();
    }
    let first = START + first_day * DAY + user.rng.u64(6 * HOUR..12 * HOUR);
    match kind {
        UserKind::Server | UserKind::ThreeRoles | UserKind::TwoInstances => user.serve(kind, first),
        UserKind::Tool => user.use_tool(first, 1..8),
        UserKind::Monthly => user.use_tool(first, 30..31),
        UserKind::RestartLoop => user.restart(first),
        UserKind::Containers => user.use_containers(first, 4, DAY, &receiver),
        UserKind::ContainerRestartLoop => user.use_containers(first, 30, 120, &receiver),
    }
    if !in_container {
        // What still waits leaves with a run after the last day.
        user.upload(END + DAY);
    }
    (user.runs, stored.try_iter().collect())
}

/// Its receiver has been keeping reports since the first day. Now and then an answer is lost, so
/// that a folder sends its reports twice.
fn computer(rng: &mut Rng, in_container: bool, receiver: Sender<String>) -> Computer {
    let network = move |body: &str, time: u64| {
        if OUTAGE.contains(&time) {
            return Response::Status(503);
        }
        let is_stored = time >= START && receiver.send(body.to_owned()).is_ok();
        match is_stored && !in_container && time < END && Rng::with_seed(time).u8(..50) == 0 {
            true => Response::None,
            false => Response::Status(204),
        }
    };
    let mut computer = Computer::new(rng.u64(..), START, Arc::new(network));
    computer.facts = habits::system(rng, in_container);
    computer.container = in_container.then(|| format!("{:x}", rng.u64(..)));
    computer
}

impl User {
    fn plan(&self, entry: &'static str, start: u64, length: u64, ending: Ending) -> Run {
        let version = habits::version(self.seed, start);
        let end = start + length;
        Run {
            install: (end >= self.created.unwrap_or(start) + HOUR).then_some(self.seed),
            version,
            role: None,
            entry,
            config: habits::config(self.seed, start, version),
            system: self.computer.facts.clone(),
            start,
            end,
            ending: Some(ending),
            panics: Vec::new(),
            requests: Vec::new(),
            loaded: None,
            // What a folder counts in its first hour is an install's only if it is reported later.
            ready: if self.created.is_none() && length >= HOUR {
                start + HOUR
            } else {
                start
            },
        }
    }

    fn ending(&mut self, start: u64) -> Ending {
        let version = habits::version(self.seed, start);
        let config = habits::config(self.seed, start, version);
        habits::ending(&mut self.rng, version, &config)
    }

    fn launch(&mut self, main: Run, others: &[Run]) {
        self.created.get_or_insert(main.start);
        let mut runs = [&[main], others].concat();
        launch::play(&self.computer, &mut runs, self.is_daily, &mut self.rng);
        self.runs.append(&mut runs);
    }

    fn upload(&self, time: u64) {
        self.computer.set_clock(time);
        let app = engine::last(self.is_daily);
        assert!(self.computer.upload(&app), "the receiver is up");
    }

    /// For some hours or some weeks at a time.
    fn serve(&mut self, kind: UserKind, mut start: u64) {
        while start + 4 * HOUR < END {
            let most = pick(&mut self.rng, &[(6, 8 * HOUR), (3, 3 * DAY), (1, 30 * DAY)]);
            let length = self.rng.u64(3 * HOUR..most).min(END - 60 - start);
            let ending = self.ending(start);
            let main = self.plan("serve", start, length, ending);
            let mut other = main.clone();
            other.ending = Some(if ending == Ending::Lost {
                ending
            } else {
                Ending::Terminated
            });
            let others = match kind {
                UserKind::ThreeRoles => Vec::from(["prefill", "decode"].map(|role| Run {
                    role: Some(role),
                    entry: "worker",
                    ..other.clone()
                })),
                UserKind::TwoInstances => {
                    other.config.settings.server.cors = true;
                    vec![other]
                }
                _ => Vec::new(),
            };
            self.launch(main, &others);
            start += length + self.rng.u64(60..9 * DAY);
        }
    }

    /// A few short runs on some days. The second of a day turns prefix caching the other way.
    fn use_tool(&mut self, mut morning: u64, days_between: Range<u64>) {
        while morning < END {
            for number in 0..self.rng.u64(1..5) {
                let start = morning + number * 2 * HOUR;
                // If it were killed, a first run would be reported by a later one, as an install's.
                let ending = self.created.map_or(Ending::Ok, |_| self.ending(start));
                let length = self.rng.u64(1..9);
                let mut run = self.plan("bench", start, length, ending);
                run.config.settings.kv_cache.prefix_caching ^= number == 1;
                // A daily app reports its first run only on a later day, as an install.
                run.install = run.install.or(self.is_daily.then_some(self.seed));
                self.launch(run, &[]);
            }
            morning += self.rng.u64(days_between.clone()) * DAY;
        }
    }

    /// Sixty crashes within an hour, with a value that nobody else has.
    fn restart(&mut self, first: u64) {
        let (length, ending) = pick(
            &mut self.rng,
            &[(1, (3, Ending::Panic)), (1, (20, Ending::Lost))],
        );
        for number in 0..60 {
            let mut run = self.plan("serve", first + number * 45, length, ending);
            run.config.settings.tensor_parallel = 6;
            self.launch(run, &[]);
        }
    }

    fn use_containers(&mut self, first: u64, count: u64, pause: u64, receiver: &Sender<String>) {
        for start in (0..count)
            .map(|number| first + number * pause)
            .filter(|start| *start < END)
        {
            (self.computer, self.created) = (computer(&mut self.rng, true, receiver.clone()), None);
            let ending = if pause < HOUR {
                Ending::Error
            } else {
                self.ending(start)
            };
            let length = self.rng.u64(1..pause.min(3000));
            let mut run = self.plan("serve", start, length, ending);
            run.ending = run.ending.filter(|ending| *ending != Ending::Lost);
            // It has a value that no install has.
            run.config.settings.scheduler.max_batched_tokens = 2048;
            self.launch(run, &[]);
            if OUTAGE.contains(&start) {
                self.runs.pop();
            }
        }
    }
}
