//! Names this process so that another can tell whether it still runs, with no lock and no open file.

use std::fs;

use telemetry_format::json::digest;

/// Hex digits: 16 for the set of processes that it is in, 8 for its pid, and then when it started.
pub(crate) fn name() -> String {
    let pid = std::process::id();
    let started = status("self").filter(|status| status.pid == pid);
    let started = started.map_or(0, |status| status.started);
    format!("{}{pid:08x}{started:x}", pid_space())
}

/// `None` for a process of another machine, boot or container, which cannot be seen from here.
pub(crate) fn is_running(name: &str, own_name: &str) -> Option<bool> {
    let (pid, started) = name
        .strip_prefix(own_name.get(..16)?)?
        .split_at_checked(8)?;
    let pid = u32::from_str_radix(pid, 16).ok()?;
    let started = u64::from_str_radix(started, 16).ok()?;
    let is_over = |status: Status| status.is_zombie || status.started != started;
    Some(exists(pid) && !(started > 0 && status(&pid.to_string()).is_some_and(is_over)))
}

/// Names the set of processes whose pids this process can see. The name is never sent.
fn pid_space() -> String {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id");
    let namespace = fs::read_link("/proc/self/ns/pid").unwrap_or_default();
    let machine = boot.unwrap_or_else(|_| host_name());
    digest(&format!("{machine}{}", namespace.display()))[..16].to_owned()
}

/// What Linux says of a process.
struct Status {
    pid: u32,
    is_zombie: bool,
    /// In ticks since the boot. It tells the process from a later one with its pid.
    started: u64,
}

fn status(pid: &str) -> Option<Status> {
    let line = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let line = String::from_utf8_lossy(&line);
    let mut after_name = line.rsplit_once(") ")?.1.split(' ');
    Some(Status {
        pid: line.split(' ').next()?.parse().ok()?,
        is_zombie: after_name.next()? == "Z",
        started: after_name.nth(18)?.parse().ok()?,
    })
}

use self::system::exists;
pub(crate) use self::system::{at_exit, host_name, may_write};

#[cfg(unix)]
mod system {
    pub(super) fn exists(pid: u32) -> bool {
        // SAFETY: signal 0 is never delivered.
        let answer = unsafe { libc::kill(pid as libc::pid_t, 0) };
        answer == 0 || std::io::Error::last_os_error().raw_os_error() != Some(libc::ESRCH)
    }

    pub(crate) fn host_name() -> String {
        let mut name = [0_u8; 256];
        // SAFETY: the pointer and the length are of one local.
        unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) };
        String::from_utf8_lossy(&name).replace('\0', "")
    }

    /// Whether a file may get this long. Past `ulimit -f`, a write would end the host by a signal.
    pub(crate) fn may_write(bytes: u64) -> bool {
        // SAFETY: a zeroed limit is a valid one, and the pointer is to a local.
        let limit = unsafe {
            let mut limit = std::mem::zeroed();
            libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit);
            limit.rlim_cur
        };
        bytes as libc::rlim_t <= limit
    }

    pub(crate) fn at_exit(hook: extern "C" fn()) {
        // SAFETY: the hook lives as long as this code.
        unsafe { libc::atexit(hook) };
    }
}

#[cfg(windows)]
mod system {
    use std::sync::OnceLock;

    pub(super) fn exists(pid: u32) -> bool {
        use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle, RawHandle};

        const SYNCHRONIZE: u32 = 0x0010_0000;
        const ERROR_INVALID_PARAMETER: i32 = 87;
        #[link(name = "kernel32")]
        unsafe extern "system" {
            safe fn OpenProcess(access: u32, inherit: i32, pid: u32) -> HandleOrNull;
            safe fn WaitForSingleObject(handle: RawHandle, milliseconds: u32) -> u32;
        }
        match OwnedHandle::try_from(OpenProcess(SYNCHRONIZE, 0, pid)) {
            Ok(process) => WaitForSingleObject(process.as_raw_handle(), 0) != 0,
            Err(_) => {
                std::io::Error::last_os_error().raw_os_error() != Some(ERROR_INVALID_PARAMETER)
            }
        }
    }

    pub(crate) fn host_name() -> String {
        std::env::var("COMPUTERNAME").unwrap_or_default()
    }

    pub(crate) fn may_write(_bytes: u64) -> bool {
        true
    }

    /// The hook may run when every other thread has been ended, so it can wait for none.
    ///
    /// In an executable, `std::process::exit` runs no hook of the C library. But Windows then
    /// frees the calling thread's fiber-local values, so this sees an exit of the present thread.
    pub(crate) fn at_exit(hook: extern "C" fn()) {
        static HOOK: OnceLock<extern "C" fn()> = OnceLock::new();

        unsafe extern "C" {
            safe fn atexit(hook: extern "C" fn()) -> i32;
        }
        #[link(name = "kernel32")]
        unsafe extern "system" {
            safe fn FlsAlloc(free: extern "system" fn(usize)) -> u32;
            safe fn FlsSetValue(slot: u32, value: usize) -> i32;
        }
        #[link(name = "ntdll", kind = "raw-dylib")]
        unsafe extern "system" {
            safe fn RtlDllShutdownInProgress() -> u8;
        }
        extern "system" fn free(_value: usize) {
            if let Some(hook) = HOOK.get().filter(|_| RtlDllShutdownInProgress() != 0) {
                hook();
            }
        }

        // A library may be unloaded, and Windows would still call `free`.
        if crate::os::program::own().is_none() {
            atexit(hook);
        } else if HOOK.set(hook).is_ok() {
            FlsSetValue(FlsAlloc(free), 1);
        }
    }
}
