//! What a user is told before anything is counted, and where that counts as told.

use std::fmt::Write;
use std::path::Path;

use telemetry_format::manifest::Manifest;
use telemetry_format::survey::IN_WORDS;

use super::stderr::Stderr;
use crate::app::Declaration;
use crate::decide::{DO_NOT_TRACK, OptOutFiles};
use crate::os::stderr::{Stream, has_room, stream};
use crate::outbox::Outbox;
use crate::{contain, system};

/// The notice has to fit into one write to a pipe, so it only counts any further lines of news.
const NEWS_LINES: usize = 8;

/// The host's own way to show the notice.
pub(crate) type HostsNotice = Box<dyn FnOnce(&str) + Send>;

/// Whether a run may count.
pub(crate) enum Gate {
    /// The user has been told, or needs no notice.
    Open,
    AfterNotice(Notice),
    /// The user has not been told, and cannot be now.
    Closed,
}

pub(crate) struct Notice {
    text: String,
    reader: Reader,
}

enum Reader {
    Terminal(Stderr),
    Log(Stderr),
    /// A pipe that a script may be capturing, or that is full. It counts as a log after 10 s.
    Pipe(Stderr),
    Host(HostsNotice),
}

impl Gate {
    /// `outbox` is the folder, or else memory. `command` is the host's subcommand, if it surely has one.
    pub(crate) fn of(
        app: &Declaration,
        is_survey: bool,
        outbox: &Outbox,
        hosts: Option<HostsNotice>,
        command: Option<String>,
    ) -> Self {
        let (stderr, stream) = (Stderr::current(), stream());
        let on_terminal = hosts.is_none() && stream == Stream::Terminal;
        let Some(news) = outbox.due_notice(on_terminal, is_survey) else {
            return Self::Open;
        };
        let is_collected = || {
            stderr.is_journal()
                || std::env::var_os("SLURM_JOB_ID").is_some()
                || system::probe::in_container(Path::new("/"))
        };
        let reader = match (hosts, stream) {
            (Some(hosts), _) => Reader::Host(hosts),
            (_, Stream::Terminal) => Reader::Terminal(stderr),
            _ if app.daily.is_some() => return Self::Closed,
            (_, Stream::Nowhere) => return Self::Closed,
            (_, Stream::Pipe) if !is_collected() => Reader::Pipe(stderr),
            _ if !has_room() => Reader::Pipe(stderr),
            _ => Reader::Log(stderr),
        };
        let mut text = format!(
            "{}\n{}",
            how_to_refuse(app, is_survey, command),
            what_is_sent(app, is_survey)
        );
        if on_terminal {
            text += " Nothing is sent in the next ten minutes.";
        }
        text += &how_to_see_more(app, is_survey, &outbox.manifest);
        text += &self::news(&news);
        Self::AfterNotice(Notice { text, reader })
    }

    /// Whether a run that starts now counts nothing, at least at first.
    pub(crate) fn blocks_counting(&self) -> bool {
        match self {
            Self::Open => false,
            Self::AfterNotice(notice) => notice.is_for_a_pipe(),
            Self::Closed => true,
        }
    }
}

impl Notice {
    pub(super) fn is_for_a_pipe(&self) -> bool {
        matches!(self.reader, Reader::Pipe(_))
    }

    /// Shows the notice, unless another process has just done so. Says whether the user has been told.
    /// `outboxes` sets the folder up.
    pub(super) fn show(self, outboxes: impl FnOnce() -> Vec<Outbox>) -> bool {
        let on_terminal = matches!(self.reader, Reader::Terminal(_));
        let stderr = match self.reader {
            Reader::Terminal(stderr) | Reader::Log(stderr) | Reader::Pipe(stderr) => stderr,
            Reader::Host(show) => {
                let is_shown = contain::panics(|| show(&self.text)).is_some();
                for outbox in is_shown.then(outboxes).into_iter().flatten() {
                    outbox.mark_notice_seen(false, || true);
                }
                return is_shown;
            }
        };
        let mut is_shown = None;
        stderr.can_take_a_line()
            && outboxes().iter().all(|outbox| {
                let show = || *is_shown.get_or_insert_with(|| stderr.print(&self.text));
                let is_told = outbox.mark_notice_seen(on_terminal, show);
                *is_shown.insert(is_told)
            })
    }
}

/// Leads with the way to say no that also stops a host that is running.
fn how_to_refuse(app: &Declaration, is_survey: bool, command: Option<String>) -> String {
    let name = app.name;
    let does = match is_survey {
        true => "takes part in a survey",
        false => "reports its usage",
    };
    let first = match command {
        Some(command) => format!("run `{name} {command} disable`"),
        None => {
            let file = OptOutFiles::of(name).files(DO_NOT_TRACK).next();
            format!("create the file {}", file.unwrap_or_default().display())
        }
    };
    let hint = app.opt_out_hint.map(|hint| format!("{hint}, "));
    format!(
        "{name} {does}. To turn that off, {first}, or start it with {}DO_NOT_TRACK=1 or {}_TELEMETRY=off.",
        hint.unwrap_or_default(),
        Manifest::variable_prefix(name),
    )
}

pub(crate) fn what_is_sent(app: &Declaration, is_survey: bool) -> String {
    if is_survey {
        return format!("It sends {IN_WORDS}");
    }
    let mut sent = vec!["approved settings"];
    if app.defaults.is_some() {
        sent.push("which of them differ from their defaults");
    }
    sent.push("counts of events");
    if app.events.has_tallies() {
        sent.push("totals and ranges of their numbers");
    }
    sent.push("how it ended");
    if app.count_panics {
        sent.push("how often and where in its code it panicked");
    }
    let keeps = match app.remembers {
        true => {
            " It keeps unsent reports, and what it has already reported, in a small folder with no id."
        }
        false => "",
    };
    format!(
        "It sends {} and rough facts about this machine; never paths, prompts or other text.{keeps}",
        sent.join(", ")
    )
}

/// A line for each way in which this release collects more.
pub(crate) fn news(widenings: &[String]) -> String {
    let mut text = String::new();
    for line in widenings.iter().take(NEWS_LINES) {
        let _ = write!(text, "\nNew in this release: {line:.200}");
    }
    if widenings.len() > NEWS_LINES {
        let _ = write!(text, "\nAnd {} more.", widenings.len() - NEWS_LINES);
    }
    text
}

pub(crate) fn how_to_see_more(app: &Declaration, is_survey: bool, manifest: &Manifest) -> String {
    let prefix = Manifest::variable_prefix(app.name);
    let docs = app.docs_url.map(|url| format!("Read more at {url} . "));
    let less = (!is_survey && manifest.survey.is_some()).then(|| {
        format!(" To send just one answer every few months, set {prefix}_TELEMETRY=survey.")
    });
    format!(
        "\n{}See each report with {prefix}_TELEMETRY=inspect.{}",
        docs.unwrap_or_default(),
        less.unwrap_or_default(),
    )
}
