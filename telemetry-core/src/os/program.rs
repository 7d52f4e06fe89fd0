//! Starts the host's own program again, and nothing else.

use std::process::Command;

#[cfg(windows)]
pub(crate) use super::detach_windows::start_detached;

/// The host's own program. `None` if this code is not part of the process's executable, as in a Python extension, or in a
/// program that was started through `ld.so`. That executable would be another program.
#[cfg(target_os = "linux")]
pub(crate) fn own() -> Option<Command> {
    const EXECUTABLE: &str = "/proc/self/exe";
    let executable = std::fs::read_link(EXECUTABLE).ok()?;
    let maps = std::fs::read("/proc/self/maps").ok()?;
    let address = own as fn() -> Option<Command> as usize;
    let holds_this_code = |line: &&str| {
        let mut ends = line
            .split(['-', ' '])
            .map(|end| usize::from_str_radix(end, 16));
        matches!([ends.next(), ends.next()], [Some(Ok(start)), Some(Ok(end))] if (start..end).contains(&address))
    };
    let maps = String::from_utf8_lossy(&maps);
    let mapping = maps.lines().find(holds_this_code)?;
    // The link leads to the running file even after an update has replaced it.
    let is_ours = mapping[mapping.find('/')?..] == executable.to_string_lossy();
    is_ours.then(|| Command::new(EXECUTABLE))
}

#[cfg(all(unix, not(target_os = "linux")))]
pub(crate) fn own() -> Option<Command> {
    // SAFETY: a zeroed `Dl_info` is a valid one, and the loader owns the name that it points to.
    let file = unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(own as *const _, &mut found) != 0 && !found.dli_fname.is_null())
            .then(|| std::ffi::CStr::from_ptr(found.dli_fname))?
    };
    let executable = std::env::current_exe().ok()?.canonicalize().ok()?;
    let is_ours = std::fs::canonicalize(file.to_str().ok()?).ok()? == executable;
    is_ours.then(|| Command::new(executable))
}

#[cfg(windows)]
pub(crate) fn own() -> Option<Command> {
    unsafe extern "C" {
        static __ImageBase: u8;
    }
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn GetModuleHandleW(name: *const u16) -> *const u8;
    }
    // SAFETY: without a name, it gives the executable's base address.
    let is_ours = unsafe { GetModuleHandleW(std::ptr::null()) } == &raw const __ImageBase;
    is_ours.then(std::env::current_exe)?.ok().map(Command::new)
}

/// The new process is no child of the host. It takes neither the host's terminal nor its working
/// directory, nor a descriptor that the host has inherited, such as a shell's `3>&1`.
#[cfg(unix)]
pub(crate) fn start_detached(command: &mut Command) -> std::io::Result<()> {
    use std::os::unix::process::CommandExt;
    use std::process::Stdio;

    command.stdin(Stdio::null()).stdout(Stdio::null());
    command.stderr(Stdio::null()).current_dir("/");
    // A multi-call binary picks its program by this name.
    if let Some(name) = std::env::args_os().next() {
        command.arg0(name);
    }
    let open = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let open: Vec<i32> = open
        .filter_map(|file| file.file_name().to_str()?.parse().ok())
        .collect();
    // SAFETY: each call is one that a forked child may make, and a zeroed set is the empty one.
    unsafe {
        command.pre_exec(move || {
            for &descriptor in open.iter().filter(|descriptor| **descriptor > 2) {
                libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
            }
            libc::setsid();
            libc::sigprocmask(libc::SIG_SETMASK, &std::mem::zeroed(), std::ptr::null_mut());
            match libc::fork() {
                -1 => Err(std::io::Error::last_os_error()),
                0 => Ok(()),
                _ => libc::_exit(0),
            }
        });
    }
    // A host that reaps all its children may have reaped this one.
    let _ = command.spawn()?.wait();
    Ok(())
}
