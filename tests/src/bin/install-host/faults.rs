//! Stands in for calls of the C library, so that a test can move the clock, and make the host look
//! as if it were setuid or another user's.

#![cfg(target_os = "linux")]

use std::ffi::{CStr, CString, c_char, c_int};
use std::{env, fs};

/// The file that `CLOCK` names holds the seconds to add.
#[unsafe(no_mangle)]
unsafe extern "C" fn clock_gettime(clock: libc::clockid_t, time: *mut libc::timespec) -> c_int {
    // SAFETY: the caller's pointer is to a time.
    unsafe {
        let result = libc::syscall(libc::SYS_clock_gettime, clock, time);
        if clock == libc::CLOCK_REALTIME {
            let ahead = fs::read_to_string(env::var("CLOCK").unwrap()).unwrap();
            (*time).tv_sec += ahead.parse::<i64>().unwrap();
        }
        result as c_int
    }
}

/// As on a file system without locks, where the host's own thread would wait for ever.
#[unsafe(no_mangle)]
extern "C" fn flock(_file: c_int, _operation: c_int) -> c_int {
    while std::thread::current().name() == Some("main") {
        std::thread::park();
    }
    // SAFETY: the pointer is to this thread's own error number.
    unsafe { *libc::__errno_location() = libc::ENOLCK };
    -1
}

fn id(variable: &str, call: libc::c_long) -> libc::uid_t {
    // SAFETY: it takes no pointer.
    let own = || unsafe { libc::syscall(call) } as libc::uid_t;
    env::var(variable).map_or_else(|_| own(), |id| id.parse().unwrap())
}

#[unsafe(no_mangle)]
extern "C" fn getuid() -> libc::uid_t {
    id("REAL_UID", libc::SYS_getuid)
}

#[unsafe(no_mangle)]
extern "C" fn geteuid() -> libc::uid_t {
    id("EFFECTIVE_UID", libc::SYS_geteuid)
}

/// Knows one user, `caller`, whose home is the folder of that name in the working directory.
#[unsafe(no_mangle)]
unsafe extern "C" fn getpwnam_r(
    name: *const c_char,
    entry: *mut libc::passwd,
    _buffer: *mut c_char,
    _length: usize,
    found: *mut *mut libc::passwd,
) -> c_int {
    let home = env::current_dir().unwrap().join("caller");
    // SAFETY: the caller's pointers are to a name, an entry and a pointer.
    unsafe {
        (*entry).pw_dir = CString::new(home.to_str().unwrap()).unwrap().into_raw();
        *found = if CStr::from_ptr(name) == c"caller" {
            entry
        } else {
            std::ptr::null_mut()
        };
    }
    0
}
