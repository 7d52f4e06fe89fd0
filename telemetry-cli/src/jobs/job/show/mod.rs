//! Prints the answer in each format. The text and the page share `findings` and `sections`.

mod findings;
mod lanes;
mod page;
mod perfetto;
mod sections;

use anyhow::Result;

use self::findings::Finding;
use super::answer::JobReport;
use super::data::RunData;
use crate::output::{self, DOUBTFUL, HEADING, paint};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub(super) enum Format {
    #[default]
    Text,
    Json,
    Html,
    /// The spans alone, for a trace viewer
    Perfetto,
}

pub(super) fn print(format: Format, answer: &JobReport, data: &RunData) -> Result<()> {
    match format {
        Format::Text => output::print(&text(answer)),
        Format::Json => output::print_json(answer),
        Format::Html => output::print(&page::render(answer, data)),
        Format::Perfetto => perfetto::print(data),
    }
}

fn text(answer: &JobReport) -> String {
    let mut text = paint(HEADING, &sections::title(answer)) + "\n";
    for finding in findings::all(answer) {
        text += &match finding {
            Finding::Bad(sentence) => paint(DOUBTFUL, &sentence) + "\n",
            Finding::Neutral(sentence) => sentence + "\n",
        };
    }
    for section in sections::all(answer) {
        text += &format!("\n{}", section.text());
    }
    text
}
