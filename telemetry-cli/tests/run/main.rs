//! `telemetry run`, with a shell script standing in for the collector.

#![cfg(target_os = "linux")]

mod built_in;
mod config;
mod job_token;
mod launch;
mod record;
mod render;
mod scrape;
mod sharing;
mod signals;
mod site;
mod slurm;
mod wrappers;
