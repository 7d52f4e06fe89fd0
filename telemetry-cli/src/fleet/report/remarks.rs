//! What a reader must know before the figures, in sentences.

use telemetry_format::text::line;

use super::answer::{Distribution, FleetAnswer, Section, Unit, Usage};
use super::select::group::{Cut, Group};
use super::words::{counted, grouped, percent};

pub(crate) const NO_SURVEY: &str = "The survey is left out: an answer holds only one setting and \
    its day, so --where and --by cannot apply to it. --since and --until can.";

/// With `usage`, the last one says what the unit is.
pub(crate) fn of(
    answer: &FleetAnswer,
    selected: &Group,
    cut: Cut,
    has_answers: bool,
) -> Vec<String> {
    let mut remarks = Vec::new();
    let mut say = |applies: bool, remark: &str| remarks.extend(applies.then(|| remark.to_owned()));
    let (lines, files) = (answer.bad_lines, answer.unread_files);
    say(
        lines > 0,
        &format!("Bad lines that are not counted: {lines}."),
    );
    say(
        files > 0,
        &format!("Files that could not be read to their end: {files}."),
    );
    if let Some(day) = &answer.incomplete_since {
        let late = "A day's runs arrive only when the tool runs again";
        say(
            true,
            &format!("{late}, so the days from {day} on are incomplete."),
        );
    }
    let is_narrowed = answer.by.is_some() || !answer.conditions.is_empty();
    say(is_narrowed && has_answers, NO_SURVEY);
    let has_marks = answer.unit.is_marked() && selected.has_marked_values();
    say(
        answer.unit.is_marked() && (cut == Cut::Run || (cut == Cut::Setup && !has_marks)),
        "An install or a setup is marked by its first run of a week, and its other runs may differ, \
         so this misses many. Leave --unit out.",
    );
    let since = *selected.days.start();
    let monday = *since.whole_week().start();
    say(
        has_marks && monday < since,
        &format!("Installs and setups are counted by whole weeks, so here from {monday} on."),
    );
    let find = |section, key| Distribution::find(&answer.usage.as_ref()?.keys, section, key);
    let was_cut =
        |flag| find(Section::Meta, flag).is_some_and(|key| key.share_of(&true.into()).is_some());
    say(
        was_cut("payload_truncated") || was_cut("sequence_truncated"),
        "Some configs were too large to be sent whole, so a value that is in no report may still be in use.",
    );
    let versions = find(Section::Session, "version");
    say(
        has_marks && cut == Cut::Version && versions.is_some_and(|key| key.values.len() > 1),
        "An install that ran two of these versions in one week counts once for each.",
    );

    let minimum = answer.min_count;
    let lower = if minimum > 1 {
        ", or a lower --min-count"
    } else {
        ""
    };
    match (&answer.usage, &answer.by) {
        _ if answer.fingerprints.is_some() => {}
        (None, _) if !answer.conditions.is_empty() => remarks.push(format!(
            "Fewer than {minimum} meet the conditions, so nothing is shown. Try a wider --where{lower}."
        )),
        (None, _) if answer.survey.is_some() => {
            remarks.push("Only the survey is shown, as there is no full report.".to_owned());
        }
        (None, _) => remarks.push("There is no report to count, so nothing is shown.".to_owned()),
        (Some(usage), by) => {
            let by = by.as_deref().map(line).filter(|_| minimum > 1);
            remarks.extend(by.map(|by| match answer.groups.is_empty() {
                true => format!("Every value of {by} has fewer than {minimum}, so none is shown. Try another --by{lower}."),
                false => format!("Split by {by}. A value that fewer than {minimum} have is left out."),
            }));
            remarks.push(unit(answer.unit, usage, has_marks));
        }
    }
    remarks
}

pub(crate) fn waiting(reports: u64) -> String {
    format!(
        "Reports that wait for their manifest, and are not counted: {}. Give that manifest to \
         `receive` or `pull`.",
        grouped(reports)
    )
}

fn unit(unit: Unit, usage: &Usage, has_marks: bool) -> String {
    let mut text = String::from(match unit {
        Unit::Sessions => "Shares are of sessions: every process counts, and restarts count again.",
        Unit::Deployments => {
            "Shares of config, features, system and version are of deployments: processes that \
             were launched together count once, and restarts count again."
        }
        Unit::Installs if has_marks => {
            "Shares are of install-weeks: an install counts once a week for each value that it \
             had, so a key's shares can add up to over 100%."
        }
        Unit::Setups if has_marks => {
            "Shares are of setup-weeks: each version, role, entry and config that an install ran \
             together counts once a week."
        }
        Unit::Installs => {
            "Shares of config, features, system and version are of install-weeks: an install \
             counts once a week, with the values of its first run."
        }
        Unit::Setups => {
            "Shares of config, features, system and version are of setup-weeks: an install counts \
             once a week, with the values of its first run."
        }
    });
    let (runs, outside) = (usage.totals.runs, usage.totals.runs_outside.unwrap_or(0));
    if unit.is_marked() && outside > 0 {
        let share = percent(outside as f64 / runs as f64);
        text += &format!(
            " Outside any install: {} of {} ({share}). They stand beside each value, as \"runs outside\".",
            grouped(outside),
            counted(runs, "run")
        );
    }
    text
}
