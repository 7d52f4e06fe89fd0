//! Sends what waits from a process of its own, for which no run has to wait.

use std::ffi::OsString;

use crate::app::Declaration;
use crate::os;
use crate::outbox::{FileKind, Outbox};
use crate::send::Courier;

/// How to start the host's own program as the uploader.
pub(crate) struct Uploader {
    pub(crate) arguments: &'static [&'static str],
    /// Pass the consent level, the folder and the endpoint to the uploader. Opt-outs still apply.
    pub(crate) variables: Vec<(String, OsString)>,
}

impl Uploader {
    /// False if the uploader cannot be started safely.
    pub(super) fn start(&self) -> bool {
        os::program::own().is_some_and(|mut command| {
            command
                .args(self.arguments)
                .envs(self.variables.iter().cloned());
            os::program::start_detached(&mut command).is_ok()
        })
    }
}

/// After an upload that is not complete, the next uploader starts an hour later at the soonest.
pub(crate) fn end_upload(folder: &Outbox, is_complete: bool) {
    if !is_complete {
        folder.note_failure(None);
    }
    folder.remove_signs(FileKind::Upload);
}

/// Makes the reports of the days before `until`, and sends all that waits. The error has the cause.
pub(crate) fn upload(
    app: &Declaration,
    folder: &Outbox,
    until: u64,
    courier: &mut Courier,
    may_send: &dyn Fn() -> bool,
) -> Result<(), String> {
    let sealed = folder.set_up().and_then(|_| match courier.only_answers {
        true => Ok(()),
        false => folder.seal_finished(until, app),
    });
    let sent = courier.send(std::slice::from_ref(folder), "", may_send);
    end_upload(folder, sealed.is_ok() && sent.is_complete);
    sealed.map_err(|error| format!("its folder cannot be used: {error}"))?;
    sent.trouble.map_or(Ok(()), Err)
}
