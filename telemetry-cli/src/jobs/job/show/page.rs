//! The answer as one page, with a timeline.

use maud::{Markup, html};

use super::findings::Finding;
use super::lanes::{self, Lane};
use super::sections::MAX_ROWS;
use super::{findings, sections};
use crate::jobs::job::answer::JobReport;
use crate::jobs::job::data::RunData;
use crate::jobs::read::series::TimeAxis;
use crate::jobs::table::{Section, Table};
use crate::jobs::words;
use crate::page::Page;

pub(super) fn render(answer: &JobReport, data: &RunData) -> String {
    let (title, sections) = (sections::title(answer), sections::all(answer));
    let (wide, narrow): (Vec<_>, Vec<_>) =
        sections.iter().partition(|section| section.id == "slowest");
    let lanes = lanes::all(data, answer);
    let body = html! {
        h1 { "What happened in " b { (title) } }
        main {
            ul #findings .box {
                @for finding in findings::all(answer) { @match finding {
                    Finding::Bad(sentence) => { li.flag { (sentence) } }
                    Finding::Neutral(sentence) => { li { (sentence) } }
                } }
            }
            div.pair { @for part in narrow { (section(part, data.axis)) } }
            @if !lanes.is_empty() { (timeline(&lanes, data.axis)) }
            @for part in wide { (section(part, data.axis)) }
        }
    };
    let page = Page {
        title: &title,
        style: include_str!("page.css"),
        script: include_str!("page.js"),
    };
    page.around(&html! { body { (body) (page.script()) } })
}

fn section(section: &Section, axis: TimeAxis) -> Markup {
    html! {
        section.box id=(section.id) {
            h2 { (section.title) }
            @for Table { caption, time, columns, rows } in &section.tables { div.table {
                @if let Some(time) = time {
                    p { (caption) " " a href="#timeline" data-step=(axis.place(*time) as usize) { "Show on the timeline" } }
                }
                @if !rows.is_empty() {
                    div.scroll tabindex="0" { table {
                        thead { tr { @for name in columns { th { (name) } } } }
                        @for row in rows { tr { th { (row[0]) } @for cell in &row[1..] { td { (cell) } } } }
                    } }
                }
            } }
            p.note { (section.note) }
        }
    }
}

fn timeline(lanes: &[Lane], axis: TimeAxis) -> Markup {
    html! {
        section #timeline .box data-step=(axis.step_s()) data-start=(axis.start / 1_000_000) {
            h2 { "Timeline" }
            p.note { "From " (words::date(axis.start)) ". Point at any row, or use the arrow keys, to read them all at that time." }
            div #clock {}
            @for group in lanes.chunk_by(|one, next| one.group == next.group) {
                h3 { (group[0].group) }
                @if group[0].layers.len() > 1 {
                    figcaption.ranks { i.thin {} "productive " i.inner {} "overhead, wasted or other " i.outer {} "idle" }
                }
                @for Lane { name, unit, layers, .. } in group.iter().take(MAX_ROWS) {
                    div.lane.ranks[layers.len() > 1] data-unit=(words::name(unit))
                        data-layers=(serde_json::to_string(layers).unwrap_or_default())
                    { span { (words::name(name)) } }
                }
                @if group.len() > MAX_ROWS { p.note { "Only some of these " (group.len()) " rows are drawn." } }
            }
        }
    }
}
