//! What only real processes with a real folder can show, under a clock that the test moves.

#![cfg(target_os = "linux")]

mod ends;
mod folder;
mod home;
mod levels;
mod notice;
mod opt_outs;
mod uploader;
