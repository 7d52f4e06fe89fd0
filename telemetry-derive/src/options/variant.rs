//! The options of `#[telemetry(..)]` on a variant.

use syn::{Attribute, LitStr};

use super::GivenOption;
use super::notes::Notes;
use crate::errors::Errors;

#[derive(Default)]
pub(crate) struct VariantOptions {
    pub(crate) rename: Option<GivenOption<LitStr>>,
    pub(crate) skip: Option<GivenOption<()>>,
    /// `tally` or `snapshot`.
    pub(crate) counting: Option<GivenOption<()>>,
    pub(crate) notes: Notes,
}

impl VariantOptions {
    pub(crate) fn parse(attrs: &[Attribute], errors: &Errors) -> Self {
        let found = super::read(attrs, &["telemetry"], errors);
        let mut this = Self {
            notes: Notes::from_docs(attrs),
            ..Self::default()
        };
        for mark in found.bare {
            let message = "a variant's name is reported without a mark; \
                           to report its payload, put `#[telemetry]` on the payload's fields";
            errors.at(mark, message);
        }
        for entry in &found.entries {
            match entry.name.to_string().as_str() {
                "rename" => entry.store(&mut this.rename, entry.text("\"name\"", errors), errors),
                "skip" => entry.store(&mut this.skip, entry.flag(errors), errors),
                "tally" | "snapshot" => match &this.counting {
                    Some(given) if given.name != entry.name => {
                        errors.at(&entry.name, "a `snapshot` is a kind of `tally`; remove one");
                    }
                    _ => entry.store(&mut this.counting, entry.flag(errors), errors),
                },
                "description" => this.notes.take_description(entry, errors),
                _ => entry.unknown("variant", super::VARIANT_OPTIONS, errors),
            }
        }
        this
    }
}
