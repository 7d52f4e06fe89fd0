//! The answer for a terminal.

use serde_json::Value;
use telemetry_format::text::line;

use super::panel::Panel;
use crate::fleet::report::answer::{
    Affected, Comparison, Distribution, FleetAnswer, LastRelease, Section, Share, Usage,
};
use crate::fleet::report::findings::removal;
use crate::fleet::report::words::{
    CAUSES, DOMINATED, MAX_ROWS, bare, grouped, label, number, percent, rate,
};
use crate::output::{DOUBTFUL, HEADING, paint};

const BAR_WIDTH: f64 = 20.0;

pub(crate) fn render(answer: &FleetAnswer) -> String {
    let mut out = paint(HEADING, &format!("{} usage", line(&answer.app))) + "\n";
    let selection = answer
        .selection()
        .map(|selection| format!("Only runs {selection}."));
    for remark in answer.note.iter().chain(&selection).chain(&answer.remarks) {
        out += &(paint(DOUBTFUL, &line(remark)) + "\n");
    }
    let panel = String::from_iter(Panel::of(answer).map(panel));
    let Some(whole) = &answer.usage else {
        return out + &panel;
    };
    let failures = String::from_iter(answer.last_release.as_ref().map(failures));
    let changes = String::from_iter(answer.changes.as_ref().map(changes));
    out += &usage(
        whole,
        &(changes + &failures + &crashes(answer) + &companions(answer)),
    );
    for group in &answer.groups {
        let by = line(answer.by.as_deref().unwrap_or_default());
        let heading = format!("== {by}: {} ==", label(&group.value));
        out += &format!(
            "\n{}\n{}",
            paint(HEADING, &heading),
            usage(&group.usage, "")
        );
    }
    format!("{out}\n{}\n{panel}", answer.method())
}

fn panel(panel: Panel) -> String {
    let mut out = format!("\n{}\n{}\n", paint(HEADING, panel.title), panel.text);
    for table in panel.tables {
        out += &format!("  {} ({})\n", table.name, table.base);
        for (label, share, rest) in table.rows {
            out += &format!(
                "    {label:<42} {:>7}  {:<20}  {rest}\n",
                percent(share),
                bar(share)
            );
        }
    }
    out
}

fn bar(share: f64) -> String {
    "█".repeat((share.min(1.0) * BAR_WIDTH).round() as usize)
}

/// The `findings` stand before the keys.
fn usage(usage: &Usage, findings: &str) -> String {
    let mut out = String::new();
    for (name, count) in usage.totals.named() {
        out += &format!("  {:<32} {:>11}\n", name.replace('_', " "), grouped(count));
    }
    if usage.events_dropped_dominated {
        out += &format!("    {DOMINATED}\n");
    }
    out += &least_used(usage);
    out += findings;
    for keys in usage.keys.chunk_by(|one, next| one.section == next.section) {
        out += &format!("\n{}\n", paint(HEADING, keys[0].section.title()));
        out.extend(keys.iter().map(distribution));
    }
    format!("{out}\n{}{}", days(usage), installs(usage))
}

/// A key and one of its values.
fn subject(section: Section, key: &str, value: &Value) -> String {
    format!("{} {} {}", line(key), section.verb(), label(value))
}

fn least_used(usage: &Usage) -> String {
    let (unused, used) = (removal::unused(usage), removal::least_used(usage));
    if usage.keys.is_empty() || unused.len() + used.len() == 0 {
        return String::new();
    }
    let mut out = format!(
        "\n{}\n",
        paint(HEADING, "Declared values, the least used first")
    );
    for (key, values) in unused {
        let values = Vec::from_iter(values.iter().map(label)).join(", ");
        out += &format!("  in no report: {} = {values}\n", line(&key.key));
    }
    for key in &usage.unused_keys {
        out += &format!("  in no report: {}\n", line(key));
    }
    for (key, named) in used.iter().take(MAX_ROWS) {
        let name = subject(key.section, &key.key, &named.value);
        let [part, all] = [named.share.amount(), key.base()].map(grouped);
        let further = String::from_iter(named.share.further_runs());
        let text = format!(
            "  {name:<44} {part:>7} of {all} {}  {further}",
            key.unit.counted()
        );
        out += &format!("{}\n", text.trim_end());
    }
    out
}

fn changes(comparison: &Comparison) -> String {
    let ([before, after], unit) = (&comparison.names, comparison.unit.counted());
    let title = format!("Changes in {after}, after {before}, as shares of {unit}");
    let mut out = format!("\n{}\n", paint(HEADING, &title));
    let moves = comparison.without_mirrors(&comparison.moves);
    for one in moves.iter().take(MAX_ROWS) {
        let name = subject(one.section, &one.key, &one.value);
        let [before, after] = [one.before, one.after].map(percent);
        out += &format!("  {name:<44} from {before} to {after}\n");
    }
    match moves.len() {
        0 => out += "  No share moved by more than noise.\n",
        1..=MAX_ROWS => {}
        all => out += &format!("  and {} more, in the other formats\n", all - MAX_ROWS),
    }
    out + &String::from_iter(comparison.doubt().map(|doubt| format!("  {doubt}\n")))
}

fn failures(release: &LastRelease) -> String {
    let [before, after] = &release.versions;
    let mut out = paint(HEADING, &format!("Failures of {after}, after {before}")) + "\n";
    for failure in &release.failures {
        let flag = failure
            .flag()
            .map(|flag| format!(": {}", paint(DOUBTFUL, flag)));
        out += &format!("  {}{}\n", failure.description, String::from_iter(flag));
        let units = failure.units.map(|units| (release.unit.counted(), units));
        for (name, [before, after]) in [("runs", failure.runs)].into_iter().chain(units) {
            out += &format!(
                "    {name:<14} from {} to {}\n",
                before.in_words(),
                after.in_words()
            );
        }
    }
    format!("\n{out}  {}\n", release.method())
}

fn crashes(answer: &FleetAnswer) -> String {
    let affected = |affected: &Affected| {
        let causes = affected.causes.iter();
        let causes = causes.map(|one| {
            format!(
                "    {}{}{}\n",
                one.scope(),
                one.value.in_words(),
                one.rates()
            )
        });
        format!("    {}\n{}", affected.in_words(), String::from_iter(causes))
    };
    let mut out = String::new();
    for sites in answer
        .panic_sites
        .chunk_by(|one, next| one.version == next.version)
    {
        out += &format!(
            "\n{}\n",
            paint(HEADING, &format!("Where {} crashes", sites[0].version))
        );
        for site in sites {
            let doubt = String::from_iter(site.doubt().map(|doubt| format!(" {doubt}")));
            out += &format!("  {}{doubt}\n", site.place());
            for one in site.source.iter().flatten() {
                out += &format!("    {} | {}\n", one.place(), line(&one.text));
            }
            out += &affected(&site.affected);
        }
    }
    if !answer.failed_runs.is_empty() {
        out += &format!("\n{}\n", paint(HEADING, "Who it happens to"));
        for failed in &answer.failed_runs {
            out += &format!(
                "  Runs that {}\n{}",
                failed.description,
                affected(&failed.affected)
            );
        }
        out += &format!("  {CAUSES}\n");
    }
    out
}

fn companions(answer: &FleetAnswer) -> String {
    let Some(found) = answer
        .companions
        .as_ref()
        .filter(|found| !found.values.is_empty())
    else {
        return String::new();
    };
    let title = format!("What goes with it, in {}", found.unit.counted());
    let rows = found.values.iter().map(|one| {
        let [selected, others] = [one.selected, one.others].map(|ratio| percent(ratio.share));
        format!(
            "  {:<44} {selected:>7} of these, {others} of the others\n",
            one.value.in_words()
        )
    });
    format!("\n{}\n{}", paint(HEADING, &title), String::from_iter(rows))
}

fn distribution(key: &Distribution) -> String {
    let (top, rest) = key.most_used(MAX_ROWS);
    let rows = top
        .iter()
        .map(|named| row(key, &label(&named.value), named.share));
    let mut lines = Vec::from_iter(rows);
    lines.extend(
        key.unnamed_rows()
            .map(|(label, share)| row(key, label, share)),
    );
    if !rest.is_empty() {
        lines.push(format!("and {} more, in the other formats", rest.len()));
    }
    lines.extend(
        key.sum
            .iter()
            .map(|sum| format!("sum {}{}", bare(&sum.value), sum.remark())),
    );
    let unit = key.unit.counted();
    if !key.quantiles.is_empty() {
        let quantiles = key.quantiles.iter();
        let quantiles = quantiles.map(|at| format!("p{} {}", at.percent, number(at.value)));
        let base = key
            .quantiles_of
            .map(|base| format!(" (of {} {unit} with a number)", grouped(base)));
        lines.push(Vec::from_iter(quantiles).join(", ") + &base.unwrap_or_default());
    }
    if lines.is_empty() {
        lines.push("nothing to show".to_owned());
    }
    let (name, base) = (line(&key.key), grouped(key.base()));
    let times = String::from_iter(
        key.count
            .map(|count| format!(", {} {}", grouped(count), key.occurrences())),
    );
    let is_seconds = key.declared.is_duration && key.section == Section::Events;
    let seconds = if is_seconds { ", in seconds" } else { "" };
    format!(
        "  {name} ({base} {unit}{times}{seconds})\n    {}\n",
        lines.join("\n    ")
    )
}

/// A rate leads where there is one. Those who had the value at least once then follow.
fn row(key: &Distribution, label: &str, share: Share) -> String {
    let (amount, part, mut remarks) = match share.rate {
        Some(part) => {
            let unit = share.units.map_or("sessions", |_| key.unit.counted());
            let holders = format!(
                "in {} {unit} ({})",
                grouped(share.amount()),
                percent(share.share)
            );
            (share.times().unwrap_or(0), rate(part), vec![holders])
        }
        None => {
            let times = share
                .count
                .map(|count| format!("{} {}", grouped(count), key.occurrences()));
            let of = share.of.map(|of| format!("of {}", grouped(of)));
            (
                share.amount(),
                percent(share.share),
                Vec::from_iter(times.into_iter().chain(of)),
            )
        }
    };
    remarks.extend(share.further_runs());
    remarks.extend(share.dominated.then(|| DOMINATED.to_owned()));
    let (amount, bar) = (grouped(amount), bar(share.rate.unwrap_or(share.share)));
    let text = format!(
        "{label:<30} {amount:>11} {part:>7}  {bar:<20}  {}",
        remarks.join(", ")
    );
    text.trim_end().to_owned()
}

fn days(usage: &Usage) -> String {
    let heading = format!(
        "{:<34} {:>11} {:>12}",
        "Days (UTC)", "sessions", "deployments"
    );
    let mut out = paint(HEADING, &heading) + "\n";
    for activity in &usage.days {
        out += &format!(
            "  {:<32} {:>11} {:>12}\n",
            activity.day,
            grouped(activity.sessions),
            grouped(activity.deployments)
        );
    }
    out
}

fn installs(usage: &Usage) -> String {
    let mut out = String::new();
    for periods in usage.installs.chunk_by(|one, next| one.of == next.of) {
        let title = format!("Installs in {} (UTC)", periods[0].of);
        let heading = format!("{title:<34} {:>11} {:>12}", "installs", "new");
        out += &format!("\n{}\n", paint(HEADING, &heading));
        for one in periods {
            let remark = if one.incomplete { "  incomplete" } else { "" };
            let [installs, new] = [one.installs, one.new].map(grouped);
            let period = &one.period;
            out += &format!("  {period:<32} {installs:>11} {new:>12}{remark}\n");
        }
    }
    out
}
