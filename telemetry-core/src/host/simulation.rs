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
use crate::app::Declaration;
use crate::capture::Recording;
use crate::contain::lock;
use crate::decide::variables::declared;
use crate::decide::{Reason, Status};
use crate::machine::Machine;
use crate::outbox::{Memory, Outbox, Store};
use crate::run::{self, Exit, OptOut, Run, RunPlan, Shared};
use crate::send::{Courier, Sent, Transport, Undelivered};
use crate::{NoEvents, Telemetry};

/// What a server does with a request's body, at a time in Unix seconds.
pub type Network = Arc<dyn Fn(&str, u64) -> Response + Send + Sync>;

/// What a reporter hears back.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Response {
    /// An HTTP status.
    Status(u16),
    /// A status, and the seconds of a `Retry-After`.
    RetryAfter(u16, u64),
    /// The request or its answer was lost.
    None,
}

/// A machine with one folder. Its clones share the folder and the clock.
#[derive(Clone)]
pub struct Computer {
    /// The JSON of a report's `system`.
    pub facts: String,
    /// Processes can see whether another runs only if their computers have the same name.
    pub name: String,
    /// The container that it is, if any. Its folder is on no volume.
    pub container: Option<String>,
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

    /// No process takes a step meanwhile. [`Process::run_until`] takes a process's steps.
    pub fn set_clock(&self, now: u64) {
        lock(&self.world).now = now;
    }

    /// While the disk is full, no text can be written.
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
        let (declaration, view) = (&app.declaration, self.process());
        let (memory, folder) = view.outboxes(declaration);
        options.role = role.and_then(|role| declared(declaration.roles, role));
        options.deployment = deployment.map(str::to_owned);
        let plan = RunPlan {
            is_survey: self.is_survey,
            ..options.plan(declaration)
        };
        let opt_out = Arc::new(OptOut::new(Some(view.clone()), false));
        let shared = Arc::new(Shared::new(declaration, opt_out));
        shared.update(Recording::of(config));
        let run = options.run(plan, memory, folder, &shared);
        let mut run = run.expect("a simulation has random numbers");
        run.begin();
        let status = Status::of(Reason::Default);
        Process {
            reporter: Reporter::new(app, status, None, Handle::of(&shared)),
            next_step: self.now(),
            run,
            shared,
            view,
        }
    }

    /// As `telemetry upload`. Says whether all was sent.
    pub fn upload<C, E>(&self, app: &crate::App<C, E>) -> bool {
        self.process().upload(&app.declaration, u64::MAX)
    }

    fn process(&self) -> Arc<View> {
        let mut world = lock(&self.world);
        let computer = telemetry_format::json::hex(self.name.as_bytes());
        let name = format!("{computer}{:016x}", world.draw());
        world.lives.insert(name.clone(), u64::MAX);
        Arc::new(View {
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
    view: Arc<View>,
    next_step: u64,
}

impl<C: ?Sized, E> Process<C, E> {
    /// Moves the clock on to `time`, with each step of the reporter's thread that is due before.
    /// It saves what has been recorded within a minute, and skips the steps that are idle.
    pub fn run_until(&mut self, time: u64) {
        let computer = self.view.computer.clone();
        self.next_step = self.next_step.clamp(computer.now(), computer.now() + 60);
        while self.next_step < time {
            computer.set_clock(self.next_step);
            self.run.step();
            if let Some(outboxes) = self.run.take_sending() {
                let sent = self.send(&outboxes);
                self.run.note_sent(&sent);
            }
            self.next_step += self.run.idle_time().as_secs().max(1);
        }
        computer.set_clock(time);
    }

    /// Has the process killed after that many more writes and requests.
    pub fn kill_after(&self, operations: u64) {
        let mut world = lock(&self.view.computer.world);
        if let Some(life) = world.lives.get_mut(&self.view.name) {
            *life = operations;
        }
    }

    /// Has the host panic. A panic that `is_fatal` is the outcome, and [`Self::exit`] has to follow.
    pub fn panic(&self, site: Site, is_fatal: bool) {
        self.shared.count_panic(Some(site));
        if is_fatal {
            self.shared.stop("panic");
        }
    }

    /// Whether the process has not been killed.
    pub fn lives(&self) -> bool {
        self.view.is_running(&self.view.name) == Some(true)
    }

    /// Ends the process, with the outcome of any `finish`. Says whether it waited for the network.
    pub fn exit(&mut self) -> bool {
        let mut exit = self.run.end();
        if exit == Exit::StartUploader && self.lives() {
            let (computer, app) = (&self.view.computer, &self.reporter.app.declaration);
            match computer.can_upload {
                true => _ = computer.process().upload(app, self.view.today()),
                false => exit = self.run.exit_without_uploader(),
            }
        }
        if exit == Exit::Send {
            self.send(&self.run.outboxes());
        }
        exit == Exit::Send
    }

    fn send(&self, outboxes: &[Outbox]) -> Sent {
        let mut courier = self.view.courier();
        courier.send(outboxes, self.run.session(), &|| true)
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
        lock(&self.view.computer.world)
            .lives
            .remove(&self.view.name);
    }
}

/// The computer as one process sees it.
struct View {
    computer: Computer,
    name: String,
    started: u64,
    slept: Mutex<Duration>,
}

impl View {
    fn outboxes(self: &Arc<Self>, app: &Declaration) -> (Outbox, Option<Outbox>) {
        let memory = Outbox::in_memory(app, &self.computer.endpoint, self.clone());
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

impl Machine for View {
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
}

impl Store for View {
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

struct Link(Arc<View>);

impl Transport for Link {
    fn post(&mut self, lines: &str, is_connected: &Arc<AtomicBool>) -> Result<(), Undelivered> {
        let computer = &self.0.computer;
        let post = |_| (computer.network)(lines, computer.now());
        let (status, pause_s) = match self.0.act().map(post) {
            Ok(Response::Status(status)) => (status, None),
            Ok(Response::RetryAfter(status, seconds)) => (status, Some(seconds)),
            Ok(Response::None) | Err(_) => return Err(Undelivered::later("no answer came")),
        };
        is_connected.store(true, Ordering::Relaxed);
        Undelivered::of_status(status, pause_s).map_or(Ok(()), Err)
    }
}
