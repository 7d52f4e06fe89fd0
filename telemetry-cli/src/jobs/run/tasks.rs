//! Lets the tasks of one `srun` share the collector of task 0.
//!
//! Task 0 leaves its address and the job's token in a private file in the job's folder, unless the
//! user has set a port and a token. Each other task connects, and sends the step's id, its own
//! number and the token. Task 0 answers with how to reach the collector, or with `null` if there is
//! no collector. A task stays connected while its job runs, so task 0 also notices a killed task.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{IpAddr, Ipv4Addr, TcpStream};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use tempfile::TempPath;

use super::collector::{Collector, CollectorAccess, addresses, health};
use super::config::Config;
use super::folder::{self, Folder};
use super::process::Signals;

use super::slurm::Step;
use super::stderr::note;
use super::token::{JOB_VARIABLE, Token};

/// How long task 0 stays to tell the others of a failure, and waits for a caller to speak.
const SHORT_WAIT: Duration = Duration::from_secs(10);

const NO_COLLECTOR: &str = "task 0 could not start the collector";

/// What task 0 leaves in the job's folder for the other tasks.
#[derive(Clone, Serialize, Deserialize)]
enum Invitation {
    Open {
        address: Option<IpAddr>,
        port: u16,
        token: String,
    },
    CalledOff,
}

/// Task 0's record of the other tasks.
pub(super) struct Followers {
    registration: Arc<Registration>,
    others: usize,
    /// A task that has not come by then is not waited for.
    deadline: Instant,
    _invitation: TempPath,
}

struct Registration {
    step: String,
    token: Token,
    answer: OnceLock<String>,
    attendance: Mutex<Attendance>,
}

#[derive(Default)]
struct Attendance {
    came: BTreeSet<u32>,
    present: usize,
}

impl Followers {
    pub(super) fn open(
        step: &Step,
        config: &Config,
        folder: &Folder,
        collector: &Collector,
    ) -> Result<Self> {
        let address = match config.collector.listen {
            // Tasks that read no invitation come by the node's name, wherever that leads them.
            None if config.ports.tasks != 0 && step.has_other_nodes => Ipv4Addr::UNSPECIFIED.into(),
            _ => collector.addresses.receiver.ip(),
        };
        let listener = addresses::bind(address, config.ports.tasks, "tasks")?;
        let token = &collector.access.token;
        let invitation = Invitation::Open {
            address: Some(address),
            port: listener.local_addr()?.port(),
            token: token.expose().to_owned(),
        };
        invitation.write(step, folder)?;
        let registration = Arc::new(Registration {
            step: step.id.clone(),
            token: token.clone(),
            answer: OnceLock::new(),
            attendance: Mutex::default(),
        });
        let followers = Self {
            registration: Arc::clone(&registration),
            others: step.tasks.saturating_sub(1) as usize,
            deadline: Instant::now() + config.health_timeout(),
            _invitation: TempPath::try_from_path(Invitation::path(step, folder))?,
        };
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let registration = Arc::clone(&registration);
                let thread = thread::Builder::new().stack_size(128 << 10);
                let _ = thread.spawn(move || registration.attend(&stream));
            }
        });
        Ok(followers)
    }

    /// Tells the tasks how to reach the collector, or that there is none.
    pub(super) fn announce(&self, access: Option<&CollectorAccess>, signals: &mut Signals) {
        let answer = &self.registration.answer;
        answer.get_or_init(|| serde_json::json!(access).to_string());
        if access.is_none() && !signals.asked_to_stop() {
            // This process may be about to exit, so it waits until the tasks have heard the answer.
            let all_told =
                || Ok((self.registration.attendance().came.len() >= self.others).then_some(()));
            let _ = signals.poll(SHORT_WAIT, all_told);
        }
    }

    /// Waits until the other tasks' jobs have ended, or for a signal. Says what is missing.
    pub(super) fn wait(self, signals: &mut Signals) -> Option<String> {
        let mut tells_at = Some(Instant::now() + SHORT_WAIT);
        let missing = signals.poll(Duration::MAX, || {
            let attendance = self.registration.attendance();
            let missing = self.others.saturating_sub(attendance.came.len());
            if tells_at.take_if(|at| missing > 0 && *at < Instant::now()).is_some() {
                note(&format!("waiting for {missing} more of the step's tasks, up to `collector.health_timeout_s`"));
            }
            let complete = missing == 0 || Instant::now() > self.deadline;
            Ok((complete && attendance.present == 0).then_some(missing))
        });
        let missing = missing.ok()?.filter(|missing| *missing > 0)?;
        Some(format!(
            "{missing} of the step's tasks never reached task 0"
        ))
    }
}

impl Registration {
    fn attendance(&self) -> MutexGuard<'_, Attendance> {
        self.attendance
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn attend(&self, mut stream: &TcpStream) -> io::Result<()> {
        stream.set_read_timeout(Some(SHORT_WAIT))?;
        let greeting = read_line(stream)?;
        let mut words = greeting.splitn(3, ' ');
        let [step, task, shown] = [(); 3].map(|()| words.next().unwrap_or_default());
        let is_ours = step == self.step && self.token.is(shown.as_bytes());
        let Some(task) = task.parse().ok().filter(|_| is_ours) else {
            return Ok(());
        };
        stream.set_read_timeout(None)?;
        stream.write_all(format!("{}\n", self.answer.wait()).as_bytes())?;
        {
            let mut attendance = self.attendance();
            attendance.came.insert(task);
            attendance.present += 1;
        }
        let _ = io::copy(&mut stream, &mut io::sink());
        self.attendance().present -= 1;
        Ok(())
    }
}

/// Keeps task 0's collector running for another task, until the lease is dropped.
pub(super) struct CollectorLease {
    pub(super) access: CollectorAccess,
    _stream: TcpStream,
}

impl CollectorLease {
    pub(super) fn take(
        step: &Step,
        config: &Config,
        folder: &Folder,
        signals: &mut Signals,
    ) -> Result<Self> {
        let timeout = config.health_timeout();
        let configured = Token::in_variable(JOB_VARIABLE).filter(|_| config.ports.tasks != 0);
        let configured = configured.map(|token| Invitation::Open {
            address: config.collector.listen,
            port: config.ports.tasks,
            token: token.expose().to_owned(),
        });
        let mut host = step.lead_host(config.collector.listen);
        let invitation = || {
            configured
                .clone()
                .or_else(|| Invitation::read(step, folder))
        };
        let connect = || match invitation() {
            None => Ok(None),
            Some(Invitation::CalledOff) => bail!(NO_COLLECTOR),
            Some(Invitation::Open {
                address,
                port,
                token,
            }) => {
                host = step.lead_host(address);
                let stream = health::connect(&host, port);
                Ok(stream.map(|stream| (stream, port, Token::from_text(token))))
            }
        };
        let Some((mut stream, port, token)) = signals.poll(timeout, connect)? else {
            bail!(
                "task 0 did not answer on {host} within {timeout:?}. If the nodes do not share the job's \
                 folder, set `ports.tasks` and export a secret {JOB_VARIABLE} before `srun`"
            );
        };
        let greeting = format!("{} {} {}\n", step.id, step.task, token.expose());
        let mut answer = Some(thread::spawn(move || {
            stream.write_all(greeting.as_bytes())?;
            io::Result::Ok((read_line(&stream)?, stream))
        }));
        // Task 0 may wait for the timeout twice: for `validate`, and for the health check.
        let answer = signals.poll(2 * timeout + SHORT_WAIT, || {
            let finished = answer.take_if(|thread| thread.is_finished());
            Ok(finished.and_then(|thread| thread.join().ok()))
        })?;
        let parsed = |(line, stream): (String, _)| {
            Some((
                serde_json::from_str::<Option<CollectorAccess>>(&line).ok()?,
                stream,
            ))
        };
        let (access, stream) = answer.and_then(Result::ok).and_then(parsed).with_context(|| {
            format!("what listens on {host}, port {port}, is not this step's task 0, or has another {JOB_VARIABLE}")
        })?;
        let access = access.context(NO_COLLECTOR)?;
        Ok(Self {
            access: CollectorAccess { token, ..access },
            _stream: stream,
        })
    }
}

/// Keeps the other tasks from waiting for a task 0 that has no plan.
pub(super) fn call_off(step: &Step, folder: &Folder) {
    // Task 0 is about to report a failure that matters more.
    let _ = Invitation::CalledOff.write(step, folder);
}

impl Invitation {
    fn path(step: &Step, folder: &Folder) -> PathBuf {
        folder.otel().join(format!(".step-{}", step.id))
    }

    fn write(&self, step: &Step, folder: &Folder) -> Result<()> {
        folder.create()?;
        folder::write(&Self::path(step, folder), &serde_json::to_string(self)?)
    }

    /// `None` until this user has written the whole file.
    fn read(step: &Step, folder: &Folder) -> Option<Self> {
        // NFS remembers that a file was missing, until its folder is opened.
        std::fs::read_dir(folder.otel()).ok()?;
        let file = std::fs::File::open(Self::path(step, folder)).ok()?;
        let is_ours = file.metadata().ok()?.uid() == nix::unistd::geteuid().as_raw();
        serde_json::from_reader(file).ok().filter(|_| is_ours)
    }
}

fn read_line(stream: &TcpStream) -> io::Result<String> {
    let mut line = String::new();
    BufReader::new(stream.take(1024)).read_line(&mut line)?;
    let line = line.strip_suffix('\n').map(str::to_owned);
    line.ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
}
