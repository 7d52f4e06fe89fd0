//! The real pipeline on a machine that a test plays: its clock, its folder, its processes and its
//! network. Nothing here starts a thread, touches a disk or opens a socket.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use telemetry_format::report::Site;

use super::builder::ReporterBuilder;
use super::handle::Handle;
use super::reporter::Reporter;
use super::start::Identity;
use crate::app::Declaration;
use crate::capture::Recording;
use crate::contain::lock;
use crate::decide::variables::declared;
use crate::decide::{Reason, Status};
use crate::machine::{Machine, start_of_day};
use crate::outbox::{Memory, Outbox, Store};
use crate::run::{self, Exit, OptOut, Plan, Run, Shared};
use crate::send::{Courier, Transport, Undelivered};
use crate::{NoEvents, Telemetry, manifest};

/// What a server does with a request's body, at a time in Unix seconds.
pub type Network = Arc<dyn Fn(&str, u64) -> Answer + Send + Sync>;

/// What a reporter hears back.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    /// An HTTP status.
    Status(u16),
    /// A status, and the seconds of a `Retry-After`.
    RetryAfter(u16, u64),
    /// The request or its answer was lost.
    None,
}

/// A machine with one folder. Its clones share that, and the clock.
#[derive(Clone)]
pub struct Computer {
    /// The JSON of a report's `system`.
    pub facts: String,
    /// Processes can see whether another runs only if they have the same one.
    pub name: String,
    /// The container that it is, if any. Its folder is on no volume.
    pub container: Option<String>,
    /// Whether that container was started for the host.
    pub is_containers_purpose: bool,
    /// Where reports go.
    pub endpoint: String,
    /// Whether its user takes only the survey.
    pub is_survey: bool,
    /// Whether a daily app can start its uploader.
    pub can_upload: bool,
    network: Network,
    folder: Arc<Memory>,
    world: Arc<Mutex<World>>,
}

#[derive(Default)]
struct World {
    now: u64,
    random: u64,
    is_disk_full: bool,
    /// For each process that lives: after how many more writes and requests it is killed.
    lives: BTreeMap<String, u64>,
}

impl Computer {
    /// With an empty folder. Computers of different seeds make different ids.
    pub fn new(seed: u64, now: u64, network: Network) -> Self {
        let world = World {
            now,
            random: seed.wrapping_mul(0xd134_2543_de82_ef95),
            ..World::default()
        };
        Self {
            facts: r#"{"arch":"x86_64","container":false,"cpus":"8..16","memory_gib":"16..32","os":"linux"}"#.to_owned(),
            name: "a".to_owned(),
            container: None,
            is_containers_purpose: false,
            endpoint: "https://usage.example.com/v1/reports".to_owned(),
            is_survey: false,
            can_upload: true,
            network,
            folder: Arc::default(),
            world: Arc::new(Mutex::new(world)),
        }
    }

    /// In Unix seconds.
    pub fn now(&self) -> u64 {
        lock(&self.world).now
    }

    /// No process takes a step meanwhile. [`Process::run_until`] has one do so.
    pub fn set_clock(&self, now: u64) {
        lock(&self.world).now = now;
    }

    /// While it is full, no text can be written.
    pub fn fill_disk(&self, is_full: bool) {
        lock(&self.world).is_disk_full = is_full;
    }

    /// The folder's files, by name.
    pub fn files(&self) -> BTreeMap<String, String> {
        let names = self.folder.list().unwrap_or_default().into_iter();
        names
            .filter_map(|name| Some((name.clone(), self.folder.read(&name).ok()?)))
            .collect()
    }

    /// Puts a file into the folder, in place of any of that name.
    pub fn write_file(&self, name: &str, text: &str) {
        let _ = self.folder.remove(name);
        let _ = self.folder.create(name, text);
    }

    /// As `builder.start(config)`, by a user who has said yes. Children of one launch share a
    /// `deployment` of 32 hex digits.
    pub fn start<C: Telemetry, E: Telemetry>(
        &self,
        builder: ReporterBuilder<C, E>,
        config: &C,
        role: Option<&str>,
        deployment: Option<&str>,
    ) -> Process<C, E> {
        let ReporterBuilder { app, mut options } = builder;
        let (declaration, own) = (&app.declaration, self.process());
        let (memory, folder) = own.outboxes(declaration);
        let identity = Identity {
            role: role.and_then(|role| declared(declaration.roles, role)),
            deployment: deployment.map(str::to_owned),
        };
        let keeper = options.keeper(declaration, identity, memory, folder);
        let plan = Plan {
            is_survey: self.is_survey,
            ..options.plan(declaration)
        };
        let shared = Arc::new(Shared::new(
            declaration,
            Arc::new(OptOut::new(Some(own.clone()), false)),
        ));
        shared.update(Recording::of(config));
        let mut run = Run::new(
            plan,
            keeper.expect("a simulation has random numbers"),
            Arc::clone(&shared),
        );
        run.begin();
        let status = Status::of(Reason::Default);
        Process {
            reporter: Reporter::new(app, status, None, Handle::of(&shared)),
            next_step: self.now(),
            run,
            shared,
            own,
        }
    }

    /// As `telemetry upload`. Says whether all was sent.
    pub fn upload<C, E>(&self, app: &crate::App<C, E>) -> bool {
        self.process().upload(&app.declaration, u64::MAX)
    }

    fn process(&self) -> Arc<Own> {
        let mut world = lock(&self.world);
        let name = format!(
            "{}{:016x}",
            telemetry_format::json::hex(self.name.as_bytes()),
            world.draw()
        );
        world.lives.insert(name.clone(), u64::MAX);
        Arc::new(Own {
            computer: self.clone(),
            started: world.now,
            slept: Mutex::default(),
            name,
        })
    }
}

impl World {
    /// SplitMix64.
    fn draw(&mut self) -> u64 {
        self.random = self.random.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.random ^ self.random >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }
}

/// A running host. It dereferences to its `Reporter`. Dropping it kills it.
pub struct Process<C: ?Sized, E = NoEvents> {
    reporter: Reporter<C, E>,
    run: Run,
    shared: Arc<Shared>,
    own: Arc<Own>,
    next_step: u64,
}

impl<C: ?Sized, E> Process<C, E> {
    /// Moves the clock on to `time`, with each step of the reporter's thread that is due before.
    /// It saves what has been recorded within a minute, and skips the steps that are idle.
    pub fn run_until(&mut self, time: u64) {
        let computer = self.own.computer.clone();
        self.next_step = self.next_step.clamp(computer.now(), computer.now() + 60);
        while self.next_step < time {
            computer.set_clock(self.next_step);
            self.run.step();
            let mut pause = self.run.idle_time().as_secs().max(1);
            if let Some(outboxes) = self.run.take_sending() {
                let sent = self
                    .own
                    .courier()
                    .send(&outboxes, self.run.session(), &|| true);
                self.run.note_sent(&sent);
                pause = self.run.idle_time().as_secs().max(1);
            }
            self.next_step += pause;
        }
        computer.set_clock(time);
    }

    /// Has it killed after that many more writes and requests.
    pub fn kill_after(&self, operations: u64) {
        let mut world = lock(&self.own.computer.world);
        if let Some(life) = world.lives.get_mut(&self.own.name) {
            *life = operations;
        }
    }

    /// Has the host panic. One that `is_fatal` is its outcome, and [`Self::exit`] has to follow.
    pub fn panic(&self, site: Site, is_fatal: bool) {
        self.shared.count_panic(Some(site));
        if is_fatal {
            self.shared.stop("panic");
        }
    }

    /// Whether it has not been killed.
    pub fn lives(&self) -> bool {
        self.own.is_running(&self.own.name) == Some(true)
    }

    /// Ends it, with the outcome of any `finish`. Says whether it waited for the network.
    pub fn exit(&mut self) -> bool {
        let mut exit = self.run.end();
        if exit == Exit::StartUploader && self.lives() {
            let (computer, app) = (&self.own.computer, &self.reporter.app.declaration);
            match computer.can_upload {
                true => _ = computer.process().upload(app, start_of_day(computer.now())),
                false => exit = self.run.in_place_of_the_uploader(),
            }
        }
        if exit == Exit::Send {
            self.own
                .courier()
                .send(&self.run.outboxes(), self.run.session(), &|| true);
        }
        exit == Exit::Send
    }
}

impl<C: ?Sized, E> Deref for Process<C, E> {
    type Target = Reporter<C, E>;

    fn deref(&self) -> &Reporter<C, E> {
        &self.reporter
    }
}

impl<C: ?Sized, E> Drop for Process<C, E> {
    fn drop(&mut self) {
        lock(&self.own.computer.world).lives.remove(&self.own.name);
    }
}

/// The computer as one process sees it.
struct Own {
    computer: Computer,
    name: String,
    started: u64,
    slept: Mutex<Duration>,
}

impl Own {
    fn outboxes(self: &Arc<Self>, app: &Declaration) -> (Outbox, Option<Outbox>) {
        let memory = Outbox::new(
            Arc::new(manifest::of(app)),
            &self.computer.endpoint,
            self.clone(),
        );
        let folder = app.remembers.then(|| memory.in_folder(self.clone()));
        (memory, folder)
    }

    fn courier(self: &Arc<Self>) -> Courier {
        Courier {
            only_answers: self.computer.is_survey,
            ..Courier::new(Box::new(Link(Arc::clone(self))))
        }
    }

    fn upload(self: Arc<Self>, app: &Declaration, until: u64) -> bool {
        let upload =
            |folder| run::upload(app, &folder, until, &mut self.courier(), &|| true).is_ok();
        let is_done = self.outboxes(app).1.is_none_or(upload);
        lock(&self.computer.world).lives.remove(&self.name);
        is_done
    }

    /// Fails once the process has been killed.
    fn act(&self) -> io::Result<&Memory> {
        let lives = &mut lock(&self.computer.world).lives;
        let life = lives
            .remove(&self.name)
            .and_then(|life| life.checked_sub(1));
        lives.insert(self.name.clone(), life.ok_or(ErrorKind::Interrupted)?);
        Ok(&self.computer.folder)
    }
}

impl Machine for Own {
    fn now(&self) -> u64 {
        self.computer.now()
    }

    fn uptime(&self) -> Duration {
        Duration::from_secs(self.now().saturating_sub(self.started)) + *lock(&self.slept)
    }

    fn sleep(&self, time: Duration) {
        *lock(&self.slept) += time;
    }

    fn random(&self) -> Option<u128> {
        let mut world = lock(&self.computer.world);
        Some(u128::from(world.draw()) << 64 | u128::from(world.draw()))
    }

    fn process(&self) -> &str {
        &self.name
    }

    fn is_running(&self, process: &str) -> Option<bool> {
        let is_visible = process.starts_with(&self.name[..self.name.len() - 16]);
        is_visible.then(|| lock(&self.computer.world).lives.contains_key(process))
    }

    fn facts(&self, _: &Declaration) -> String {
        self.computer.facts.clone()
    }

    fn container(&self) -> Option<String> {
        self.computer.container.clone()
    }

    fn is_containers_purpose(&self) -> bool {
        self.computer.is_containers_purpose
    }
}

impl Store for Own {
    fn list(&self) -> io::Result<Vec<String>> {
        self.computer.folder.list()
    }

    fn read(&self, name: &str) -> io::Result<String> {
        self.computer.folder.read(name)
    }

    fn size(&self, name: &str) -> io::Result<u64> {
        self.computer.folder.size(name)
    }

    /// A kill can come between making the file and filling it.
    fn create(&self, name: &str, text: &str) -> io::Result<()> {
        if lock(&self.computer.world).is_disk_full && !text.is_empty() {
            return Err(ErrorKind::StorageFull.into());
        }
        self.act()?.create(name, "")?;
        self.act()?.remove(name)?;
        self.computer.folder.create(name, text)
    }

    fn rename(&self, old: &str, new: &str) -> io::Result<()> {
        self.act()?.rename(old, new)
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        self.act()?.remove(name)
    }
}

struct Link(Arc<Own>);

impl Transport for Link {
    fn post(&mut self, lines: &str, is_connected: &Arc<AtomicBool>) -> Result<(), Undelivered> {
        let computer = &self.0.computer;
        let (status, pause_s) = match self
            .0
            .act()
            .map(|_| (computer.network)(lines, computer.now()))
        {
            Ok(Answer::Status(status)) => (status, None),
            Ok(Answer::RetryAfter(status, seconds)) => (status, Some(seconds)),
            Ok(Answer::None) | Err(_) => return Err(Undelivered::later("no answer came")),
        };
        is_connected.store(true, Ordering::Relaxed);
        Undelivered::of_status(status, pause_s).map_or(Ok(()), Err)
    }
}
