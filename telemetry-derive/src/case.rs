//! Spells field and variant names the way serde's `rename_all` does.

#[derive(Clone, Copy)]
pub(crate) enum Case {
    Lower,
    Upper,
    Pascal,
    Camel,
    /// Lower-case words, joined by this separator.
    Joined(&'static str),
    /// Upper-case words, joined by this separator.
    Screaming(&'static str),
}

const NAMED: [(&str, Case); 8] = [
    ("lowercase", Case::Lower),
    ("UPPERCASE", Case::Upper),
    ("PascalCase", Case::Pascal),
    ("camelCase", Case::Camel),
    ("snake_case", Case::Joined("_")),
    ("SCREAMING_SNAKE_CASE", Case::Screaming("_")),
    ("kebab-case", Case::Joined("-")),
    ("SCREAMING-KEBAB-CASE", Case::Screaming("-")),
];

impl Case {
    pub(crate) fn named(name: &str) -> Option<Self> {
        let found = NAMED.iter().find(|(known, _)| *known == name);
        found.map(|(_, case)| *case)
    }

    pub(crate) fn names() -> String {
        NAMED.map(|(name, _)| format!("\"{name}\"")).join(", ")
    }

    /// A field's words are parted by `_`, and taken to be in lower case already.
    pub(crate) fn field(self, name: &str) -> String {
        match self {
            Self::Lower => name.to_owned(),
            Self::Upper => name.to_ascii_uppercase(),
            Self::Pascal => name
                .split('_')
                .map(|word| with_initial(word, char::to_ascii_uppercase))
                .collect(),
            Self::Camel => with_initial(&Self::Pascal.field(name), char::to_ascii_lowercase),
            Self::Joined(separator) => name.replace('_', separator),
            Self::Screaming(separator) => name.replace('_', separator).to_ascii_uppercase(),
        }
    }

    /// Each capital of a variant starts a word.
    pub(crate) fn variant(self, name: &str) -> String {
        match self {
            Self::Lower => name.to_ascii_lowercase(),
            Self::Upper => name.to_ascii_uppercase(),
            Self::Pascal => name.to_owned(),
            Self::Camel => with_initial(name, char::to_ascii_lowercase),
            Self::Joined(_) | Self::Screaming(_) => {
                let parted = name.chars().enumerate().flat_map(|(position, letter)| {
                    let gap = (position > 0 && letter.is_uppercase()).then_some('_');
                    gap.into_iter().chain([letter.to_ascii_lowercase()])
                });
                self.field(&parted.collect::<String>())
            }
        }
    }
}

fn with_initial(word: &str, change: fn(&char) -> char) -> String {
    let mut letters = word.chars();
    let initial = letters.next().as_ref().map(change);
    initial.into_iter().chain(letters).collect()
}
