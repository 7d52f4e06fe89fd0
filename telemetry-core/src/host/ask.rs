//! Asks a person at a terminal, once, whether reports may be sent.

use std::io::{IsTerminal, stdin};

use super::consent::Consent;
use super::describe;
use crate::app::Declaration;
use crate::decide::variables::{ENDPOINT, UPLOADER};
use crate::decide::{Level, Reason};
use crate::environment::is_any;
use crate::os::stderr::{Stream, discard_typed_input, is_in_the_foreground, stream};
use crate::outbox::Folder;
use crate::run::{Stderr, notice};

/// Keeps the answer in the folder. Says whether the user answered, and so has changed the consent.
pub(super) fn ask_once(app: &Declaration, consent: &Consent) -> bool {
    let (status, folder) = (&consent.status, consent.outbox());
    let is_survey = status.level == Level::SurveyByDefault && status.reason.is_on();
    let lacks_only_a_yes = is_survey
        || (status.level == Level::Full
            && matches!(status.reason, Reason::NotOptedIn | Reason::OptInLapsed));
    let may_ask = lacks_only_a_yes
        && !status.inspecting
        && consent.variables.get(UPLOADER).is_none()
        // A yes to the user's own endpoint would later count for the maintainers'.
        && consent.variables.get(ENDPOINT).is_none()
        && stream() == Stream::Terminal
        && stdin().is_terminal()
        && is_in_the_foreground()
        // With nowhere to keep the answer, every run would ask.
        && consent.folder.as_deref().is_some_and(Folder::may_be_usable);
    let Some(folder) = folder.filter(|_| may_ask) else {
        return false;
    };
    let state = folder.state().ok().map(Option::unwrap_or_default);
    let Some(state) = state.filter(|state| !state.has_declined) else {
        return false;
    };
    let news = state.accepted.map(|old| folder.widenings(&old, false));
    let question = format!(
        "{} would like to report its usage to {}\n{}{}{}\n{}{}Send usage reports? [y/N] ",
        app.name,
        describe::endpoint(consent),
        notice::what_is_sent(app, false),
        notice::how_to_see_more(app, false, &folder.manifest),
        notice::news(&news.unwrap_or_default()),
        describe::retention_and_contact(app),
        match (is_survey, describe::known_subcommand(app)) {
            (true, _) => "If you say no, it only takes part in a survey.\n".to_owned(),
            (false, Some(words)) => format!(
                "You can change your mind with `{} {words} enable` or `disable`.\n",
                app.name
            ),
            (false, None) => String::new(),
        },
    );
    let stderr = Stderr::current();
    let Some(is_yes) = answer_to(&question, stderr) else {
        return false;
    };
    if let Err(error) = folder.keep_reply(is_yes) {
        stderr.print_if_room(&format!(
            "Your answer cannot be kept, so it counts as no: {error}"
        ));
    }
    true
}

/// `None` if the terminal gives no answer, as after Ctrl-D. The next run then asks again.
fn answer_to(mut question: &str, stderr: Stderr) -> Option<bool> {
    // What was typed before the question is no answer to it.
    discard_typed_input();
    while stderr.write(question) {
        let mut line = String::new();
        stdin().read_line(&mut line).ok().filter(|read| *read > 0)?;
        let is = |words: &[&str]| is_any(line.as_ref(), words);
        if is(&["y", "yes"]) || is(&["n", "no", ""]) {
            return Some(is(&["y", "yes"]));
        }
        question = "Please answer y or n: ";
    }
    None
}
