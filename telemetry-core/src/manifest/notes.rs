//! What describes a key or an event to its reader.

use std::fmt;

use super::{Event, Field};

pub(crate) struct Notes<'a> {
    pub(crate) description: &'a String,
    pub(crate) purpose: Option<&'a String>,
    pub(crate) owner: Option<&'a String>,
    pub(crate) expires: Option<&'a String>,
}

macro_rules! has_notes {
    ($($ty:ty),*) => {$(
        impl $ty {
            pub(crate) fn notes(&self) -> Notes<'_> {
                Notes {
                    description: &self.description,
                    purpose: self.purpose.as_ref(),
                    owner: self.owner.as_ref(),
                    expires: self.expires.as_ref(),
                }
            }

            /// The description, followed by the purpose, owner and expiry.
            pub fn description_with_notes(&self) -> String {
                self.notes().to_string().trim_start().to_owned()
            }
        }
    )*};
}

has_notes!(Field, Event);

impl fmt::Display for Notes<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.description)?;
        let notes = [
            ("Purpose:", self.purpose),
            ("Owner:", self.owner),
            ("Expires in version", self.expires),
        ];
        for (label, note) in notes {
            if let Some(note) = note {
                write!(formatter, " {label} {}.", note.trim_end_matches('.'))?;
            }
        }
        Ok(())
    }
}

/// Joins the lines of each paragraph, so that neither rewrapping nor CRLF changes a description.
pub(super) fn description(docs: &str) -> String {
    let lines: Vec<&str> = docs.lines().map(str::trim).collect();
    let paragraphs = lines
        .split(|line| line.is_empty())
        .filter(|lines| !lines.is_empty());
    paragraphs
        .map(|lines| lines.join(" "))
        .collect::<Vec<_>>()
        .join("\n\n")
}
