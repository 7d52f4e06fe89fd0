//! The words of the `telemetry` command.

use std::error::Error;
use std::fmt;

use crate::App;

/// What a user can ask of a host's `telemetry` command. [`App::command`] reads one, and
/// [`ReporterBuilder::run`](crate::ReporterBuilder::run) does it.
///
/// `run_if_asked` does both. To have the command in clap's help too:
///
/// ```no_run
/// # #[derive(Default, telemetry_core::Telemetry)] struct Config {}
/// # const APP: telemetry_core::App<Config> = telemetry_core::App::new("acme-engine", "1.0.0");
/// #[derive(clap::Parser)]
/// enum Cli {
///     /// See or change what is reported
///     Telemetry {
///         #[arg(help = APP.help(), value_parser = |word: &str| APP.command(word))]
///         command: telemetry_core::Command,
///     },
/// }
///
/// fn main() -> std::process::ExitCode {
///     match clap::Parser::parse() {
///         Cli::Telemetry { command } => APP.reporter().run(command, || Ok(Config::default())),
///     }
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Command {
    /// Says whether reports are sent, why, and where.
    Status,
    /// Prints the config JSON on one line, and the meta blob on the next.
    Show,
    /// Lists every key that can be reported.
    Fields,
    /// Writes the user's opt-out file.
    Disable,
    /// Removes it, and says so if something else still turns reporting off. In an opt-in app, it is
    /// the user's yes. A user who takes only the survey stays at that level.
    Enable,
    /// Prints the last reports that were sent.
    Log,
    /// Writes the user's file that lets only the survey be sent.
    Survey,
    /// Removes that file, and is the user's yes to full reports.
    Full,
    /// Sends what waits, now.
    Upload,
    /// Lists the commands.
    Help,
}

/// The word is no [`Command`]. It displays the list of those that are.
#[derive(Clone, PartialEq, Eq)]
pub struct UnknownCommand {
    help: &'static str,
}

macro_rules! help {
    ($($more:literal)*) => {
        concat!(
            "status   say whether usage is reported, and why\n",
            "show     print what is reported of your config\n",
            "fields   list everything that can be reported\n",
            $($more,)*
            "disable  turn reporting off for this user\n",
            "enable   undo `disable`",
        )
    };
}

impl<C: ?Sized, E> App<C, E> {
    /// Reads one of this app's commands. `log` needs a folder, and `survey` and `full` need questions.
    ///
    /// # Errors
    ///
    /// If it is none of them.
    pub fn command(&self, word: &str) -> Result<Command, UnknownCommand> {
        Ok(match &*word.trim().to_ascii_lowercase() {
            "status" => Command::Status,
            "show" => Command::Show,
            "fields" => Command::Fields,
            "disable" => Command::Disable,
            "enable" => Command::Enable,
            "upload" => Command::Upload,
            "help" => Command::Help,
            "log" if self.declaration.remembers => Command::Log,
            "survey" if self.has_survey() => Command::Survey,
            "full" if self.has_survey() => Command::Full,
            _ => return Err(UnknownCommand { help: self.help() }),
        })
    }

    /// This app's commands, one a line, for its help text.
    #[must_use]
    pub const fn help(&self) -> &'static str {
        match (self.declaration.remembers, self.has_survey()) {
            (false, _) => help!(),
            (true, false) => help!(
                "log      print the last reports that were sent\n"
                "upload   send what waits, now\n"
            ),
            (true, true) => help!(
                "log      print the last reports that were sent\n"
                "upload   send what waits, now\n"
                "survey   send only one answer every few months, which may be false on purpose\n"
                "full     send full reports, in place of the survey\n"
            ),
        }
    }

    const fn has_survey(&self) -> bool {
        self.declaration.remembers && self.declaration.config.has_questions()
    }
}

impl fmt::Display for UnknownCommand {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "expected one of these commands:\n{}", self.help)
    }
}

/// As it displays, since this is what the user sees when `main` returns the error.
impl fmt::Debug for UnknownCommand {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl Error for UnknownCommand {}
