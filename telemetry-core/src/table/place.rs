//! Where a value stands within its root.

use telemetry_format::Layer;

use crate::shape::{Choices, Measures, Notes};

/// Where a value stands, and what the fields on the way to it have said about it.
#[derive(Clone, Default)]
pub(super) struct Place {
    /// The key of the value itself.
    pub(super) key: String,
    /// The sequences between the key and the value.
    pub(super) sequences: usize,
    /// In place of the prefix, where the fields of a struct join those of its parent.
    pub(super) joined: Option<String>,
    /// Whether `joined` comes from serde's `flatten` rather than from being the root.
    pub(super) flattened: bool,
    /// The arrays around the value.
    pub(super) layers: Vec<Layer>,
    /// Whether the key as a whole may be `null`.
    pub(super) nullable: bool,
    /// Whether the value is in an `Option` that is not yet accounted for above.
    pub(super) optional: bool,
    pub(super) reducers: Vec<&'static str>,
    pub(super) choices: Choices,
    pub(super) measures: Measures,
    pub(super) summary: Option<&'static str>,
    pub(super) survey: bool,
    /// The notes on the value itself. The outermost field's notes win, since that field knows the
    /// use.
    pub(super) notes: Notes,
    /// The notes of the nearest struct or enum that has them.
    pub(super) inherited: Notes,
    pub(super) origin: [&'static str; 3],
    /// How many bytes at the key's start were renamed, and what they were in an earlier release.
    pub(super) was: Option<(usize, String)>,
}

impl Place {
    pub(super) fn root() -> Self {
        Self {
            key: "value".to_owned(),
            joined: Some(String::new()),
            ..Self::default()
        }
    }

    /// What the keys of its fields start with: the key, `[]` for each sequence, and a dot.
    pub(super) fn prefix(&self) -> String {
        [&self.key, &*"[]".repeat(self.sequences), "."].concat()
    }

    /// The place of something named `name` within this value.
    pub(super) fn within(&self, prefix: &str, name: &str) -> Self {
        Self {
            key: [prefix, name].concat(),
            layers: self.layers.clone(),
            reducers: self.reducers.clone(),
            inherited: self.notes.or(self.inherited),
            was: self.was.clone(),
            ..Self::default()
        }
    }

    /// What a key at or under this place was in an earlier release, if it has changed.
    pub(super) fn old_key(&self, key: &str) -> Option<String> {
        let (length, start) = self.was.as_ref()?;
        Some([start, key.get(*length..)?].concat())
    }

    /// `old` is a name within `prefix`, or a whole key if it has a dot.
    pub(super) fn rename_from(&mut self, old: &str, prefix: &str) {
        let old = match old.contains('.') {
            true => old.trim_start_matches('.').to_owned(),
            false => self.old_key(prefix).unwrap_or_else(|| prefix.to_owned()) + old,
        };
        self.was = Some(match self.flattened {
            true => (prefix.len(), old + "."),
            false => (self.key.len(), old),
        });
    }

    /// From here on a value may be missing. That makes a cell of a column `null`, and any other
    /// key absent.
    pub(super) fn may_be_missing(&mut self) {
        if let Some(layer) = self.layers.last_mut() {
            layer.nullable = true;
        }
    }

    /// Lets a pending `Option` make the value itself `null`.
    pub(super) fn settled(mut self) -> Self {
        if std::mem::take(&mut self.optional) {
            self.nullable |= self.layers.is_empty();
            self.may_be_missing();
        }
        self
    }
}
