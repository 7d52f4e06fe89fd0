//! The `telemetry` command that a host mounts in its own command line.

use std::error::Error;
use std::io::{self, Write as _};
use std::iter;
use std::process::ExitCode;
use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use telemetry_format::survey::IN_WORDS;
use telemetry_format::text;

use super::builder::ReporterBuilder;
use super::consent::Options;
use super::words::Command;
use super::{describe, switches};
use crate::app::Declaration;
use crate::decide::Reason;
use crate::decide::variables::{MODE, UPLOADER};
use crate::run::{self, OptOutWatch, Shared};
use crate::{Telemetry, os};

/// The longest that `upload` takes.
const UPLOAD_TIME: Duration = Duration::from_secs(25);

impl<C: Telemetry, E: Telemetry> ReporterBuilder<C, E> {
    /// [Runs](Self::run) the user's command if the process's arguments are exactly the app's
    /// [subcommand](crate::App::subcommand) and one known word, as in `acme telemetry status`.
    /// Otherwise it gives `None`, and the host goes on. Call it first in `main`.
    ///
    /// ```no_run
    /// # #[derive(Default, telemetry_core::Telemetry)] struct Config {}
    /// # const APP: telemetry_core::App<Config> = telemetry_core::App::new("acme-engine", "1.0.0");
    /// # fn main() -> std::process::ExitCode {
    /// if let Some(code) = APP.reporter().run_if_asked(|| Ok(Config::default())) {
    ///     return code;
    /// }
    /// # std::process::ExitCode::SUCCESS }
    /// ```
    #[must_use = "return the exit code from `main`"]
    pub fn run_if_asked(
        self,
        config: impl FnOnce() -> Result<C, Box<dyn Error>>,
    ) -> Option<ExitCode> {
        describe::HAS_COMMAND.store(true, Ordering::Relaxed);
        let subcommand = self.app.declaration.subcommand_or_usual();
        let mut arguments = std::env::args_os().skip(1);
        for word in subcommand.split_whitespace() {
            arguments.next().filter(|argument| argument == word)?;
        }
        let word = arguments.next().filter(|_| arguments.next().is_none())?;
        let command = self.app.command(word.to_str()?).ok()?;
        Some(self.run(command, config))
    }

    /// Runs a user's [`Command`] in place of starting a reporter, and prints its answer to stdout.
    /// The exit code is 0, or 1 if `upload` could not send all, or 2 after any other error.
    ///
    /// Only `show` calls `config`, so a broken config file cannot keep a user from opting out.
    #[must_use = "return the exit code from `main`"]
    pub fn run(
        self,
        command: Command,
        config: impl FnOnce() -> Result<C, Box<dyn Error>>,
    ) -> ExitCode {
        let (app, mut options) = (&self.app.declaration, self.options);
        let answer = match command {
            Command::Status => Ok(describe::status(app, &mut options)),
            Command::Fields => Ok(describe::fields(app)),
            Command::Help => Ok(format!("{}\n", self.app.help())),
            Command::Log => Ok(log(app, &options)),
            Command::Show => match config() {
                Ok(config) => Ok(show(app, &options, &crate::capture(&config))),
                Err(error) => Err(with_causes(&*error)),
            },
            _ if os::user::is_privileged() => Err(Reason::Privileged.to_string()),
            Command::Disable => switches::disable(app, &options),
            Command::Enable => switches::enable(app, &options),
            Command::Survey => switches::survey(app, &mut options),
            Command::Full => switches::full(app, &options),
            Command::Upload => upload(app, options),
        };
        let printed = answer.and_then(|text| match io::stdout().write_all(text.as_bytes()) {
            // The reader, such as `head`, has all that it wants.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written.map_err(|error| error.to_string()),
        });
        let Err(error) = printed else {
            return ExitCode::SUCCESS;
        };
        let _ = writeln!(io::stderr(), "error: {}", error.trim_end());
        ExitCode::from(if command == Command::Upload { 1 } else { 2 })
    }
}

fn with_causes(error: &dyn Error) -> String {
    let causes = iter::successors(Some(error), |&error| error.source());
    Vec::from_iter(causes.map(ToString::to_string)).join(": ")
}

fn show(app: &Declaration, options: &Options, capture: &crate::Capture) -> String {
    if options.resolve_consent(app).status.is_survey() {
        let _ = writeln!(
            io::stderr(),
            "None of this is sent: you take only the survey."
        );
    }
    format!("{}\n{}\n", capture.config_json(), capture.meta_json())
}

fn log(app: &Declaration, options: &Options) -> String {
    let reports = describe::folder_of(app, options).map(|folder| folder.log());
    let lines: String = reports
        .iter()
        .flatten()
        .map(|report| text::line(report) + "\n")
        .collect();
    // Not on stdout, which stays JSON Lines.
    if lines.contains(r#""kind":"survey""#) {
        let _ = writeln!(io::stderr(), "The survey sends {IN_WORDS}");
    }
    lines
}

/// A user's call sends today's runs too. The uploader leaves today's runs until the day is over.
fn upload(app: &Declaration, options: Options) -> Result<String, String> {
    let consent = options.resolve_consent(app);
    let shared = Arc::new(Shared::new(app, consent.apply_opt_out()));
    let folder = consent.outbox();
    let (status, variables) = (consent.status, consent.variables);
    let Some(details) = consent.details.filter(|_| status.is_on()) else {
        return Ok(format!(
            "Nothing was sent, as usage reporting is {status}.\n"
        ));
    };
    let entries = folder.as_ref().and_then(|folder| folder.entries().ok());
    let entries = entries.unwrap_or_default();
    let Some(folder) = folder.filter(|_| !entries.is_empty()) else {
        return Ok("Nothing waits to be sent.\n".to_owned());
    };
    if details.needs_notice && folder.held_until(&entries).is_some() {
        let variable = variables.name(MODE);
        return Err(format!(
            "nothing is sent for ten minutes after the notice; wait, or set {variable}=on"
        ));
    } else if folder.paused_until(&entries).is_some() {
        return Err("the server has asked for a pause; try again later".to_owned());
    }
    let until = match variables.get(UPLOADER) {
        Some(_) => folder.machine.today(),
        None => u64::MAX,
    };
    let watch = OptOutWatch {
        shared: Arc::clone(&shared),
        files: Some(details.files),
        is_survey: status.is_survey(),
    };
    let courier = options.courier(app, &status, &variables, details.endpoint);
    let mut courier = courier.ok_or_else(|| Reason::NoDestination.to_string())?;
    let ((tell, told), app, own_folder) = (mpsc::channel(), *app, folder.clone());
    let mut send = move || {
        tell.send(run::upload(&app, &own_folder, until, &mut courier, &|| {
            watch.may_send()
        }))
    };
    let thread =
        os::spawn("telemetry-send", move || drop(send())).map_err(|error| error.to_string())?;
    let Ok(result) = told.recv_timeout(UPLOAD_TIME) else {
        shared.finish();
        run::end_upload(&folder, false);
        return Err("not all could be sent in time; the rest waits for the next try".to_owned());
    };
    thread.join();
    result
        .map(|()| "Nothing waits to be sent any more.\n".to_owned())
        .map_err(|cause| format!("not all could be sent: {cause}"))
}
