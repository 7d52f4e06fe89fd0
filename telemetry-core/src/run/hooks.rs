//! Sees the ends that skip the reporter's drop: a panic that aborts, and `std::process::exit`.

use std::panic;
use std::sync::{Arc, Mutex, Once, Weak};

use telemetry_format::report::Site;

use super::control::Control;
use crate::{contain, os};

/// Puts our panic hook before the host's. Ours reads only a panic's location, and does nothing once
/// the reporter is gone.
pub(crate) fn count_panics(control: &Arc<Control>) {
    // Changing the hook would itself panic.
    if std::thread::panicking() {
        return;
    }
    let (control, hosts) = (Arc::downgrade(control), panic::take_hook());
    panic::set_hook(Box::new(move |info| {
        // Ours goes first, since the host's may end the process.
        if let Some(control) = unless_forked(&control) {
            if cfg!(panic = "abort") || !contain::is_catching() {
                let place = info.location();
                let site = place.map(|at| Site::new(at.file(), at.line(), at.column()));
                control.shared.count_panic(site);
            }
            if cfg!(panic = "abort") {
                control.stop("panic");
            }
        }
        hosts(info);
    }));
}

static RUNNING: Mutex<Vec<Weak<Control>>> = Mutex::new(Vec::new());

/// If the process exits before the run has ended, its outcome is `unknown`, and not `lost`.
pub(crate) fn finish_at_exit(control: &Arc<Control>) {
    extern "C" fn finish_all() {
        // In a forked child, the lock may be held by a thread that no longer exists.
        let running = RUNNING.try_lock().map(|running| running.clone());
        for control in running.iter().flatten().filter_map(unless_forked) {
            contain::panics(|| match cfg!(windows) {
                // Windows has ended every other thread by now, perhaps while it held a lock.
                true => control.note_outcome("unknown"),
                false => control.stop("unknown"),
            });
        }
    }
    static HOOK: Once = Once::new();
    HOOK.call_once(|| os::process::at_exit(finish_all));
    let mut running = contain::lock(&RUNNING);
    running.retain(|control| control.strong_count() > 0);
    running.push(Arc::downgrade(control));
}

/// A forked child has no thread, and the run is its parent's.
fn unless_forked(control: &Weak<Control>) -> Option<Arc<Control>> {
    control
        .upgrade()
        .filter(|control| !control.shared.events.is_forked())
}
