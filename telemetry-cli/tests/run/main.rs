//! `telemetry run`, with a shell script standing in for the collector.

#![cfg(target_os = "linux")]

mod config;
mod launch;
mod render;
mod signals;
mod site;
mod slurm;
mod wrappers;
