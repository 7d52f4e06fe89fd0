//! A worker process. It sleeps where a real one would compute.

use std::io::{stdin, stdout};
use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;
use example_engine::Event;

use crate::Settings;
use crate::message::{Job, Reply, receive, send};

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Role {
    Prefill,
    Decode,
}

impl Role {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Prefill => "prefill",
            Self::Decode => "decode",
        }
    }
}

pub(crate) fn run(settings: &Settings, role: Role) -> Result<()> {
    let config = settings.load()?;
    // The launcher's environment gives the role, the deployment and any opt-out.
    let reporter = settings.reporter().entry("worker").start(&config);

    sleep(Duration::from_millis(match role {
        Role::Prefill => 20,
        Role::Decode => 30,
    }));
    reporter.record(&Event::ModelLoaded { layers: 80 });
    send(&mut stdout(), &Reply::Ready)?;

    while let Some(job) = receive::<Job>(&mut stdin().lock())? {
        for _ in 0..job.tokens {
            sleep(Duration::from_millis(job.milliseconds_each));
            send(&mut stdout(), &Reply::Token)?;
        }
    }
    Ok(())
}
