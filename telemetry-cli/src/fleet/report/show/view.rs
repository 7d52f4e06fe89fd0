//! What a served page shows, as the query of its address.

use anyhow::{Result, anyhow, bail};
use form_urlencoded::Serializer;
use telemetry_format::text::line;

use crate::fleet::report::select::filter::Condition;

/// Each part is as the option of its name takes it.
#[derive(Clone, Default)]
pub(crate) struct View {
    pub(crate) conditions: Vec<String>,
    pub(crate) by: Option<String>,
    pub(crate) since: Option<String>,
    pub(crate) until: Option<String>,
}

impl View {
    pub(crate) fn parse(query: &str) -> Result<Self> {
        let mut view = Self::default();
        let pairs = form_urlencoded::parse(query.as_bytes());
        // A form also sends the fields that were left empty.
        for (name, value) in pairs.filter(|(_, value)| !value.trim().is_empty()) {
            match &*name {
                "where" => view.conditions.push(value.into()),
                "by" => view.by = Some(value.into()),
                "since" => view.since = Some(value.into()),
                "until" => view.until = Some(value.into()),
                _ => bail!(
                    "the address takes where, by, since and until, and not {}",
                    line(&name)
                ),
            }
        }
        Ok(view)
    }

    pub(crate) fn parsed_conditions(&self) -> Result<Vec<Condition>> {
        let parse = |text: &String| {
            text.parse()
                .map_err(|remedy: &str| anyhow!("{}: {remedy}", line(text)))
        };
        self.conditions.iter().map(parse).collect()
    }

    /// Relative to the page, so that it holds no secret.
    pub(crate) fn address(&self) -> String {
        let mut query = Serializer::new(String::new());
        query.extend_pairs(self.conditions.iter().map(|one| ("where", one)));
        for (name, value) in [
            ("by", &self.by),
            ("since", &self.since),
            ("until", &self.until),
        ] {
            query.extend_pairs(value.iter().map(|value| (name, value)));
        }
        format!("?{}", query.finish())
    }
}
