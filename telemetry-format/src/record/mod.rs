//! Declares an object of a manifest once, for its digest, its file and its schema.
//!
//! Every host reads and writes manifests. serde's derives for them would add 170 KiB to it, so all
//! objects share one reader and one writer.

#[cfg(feature = "read")]
pub(crate) mod read;
pub(crate) mod write;

use crate::json::Json;

/// The properties that only describe. No digest covers them, and from version 2 on they are
/// written under `notes`.
pub(crate) const NOTES: [&str; 10] = [
    "description",
    "purpose",
    "owner",
    "expires",
    "was",
    "docs_url",
    "contact",
    "retention",
    "opt_out_hint",
    "subcommand",
];

/// Properties that this release does not know. Only what was read from a file can have any.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Unknown(pub(crate) Vec<(String, Json<'static>)>);

impl Unknown {
    /// Their names.
    pub fn keys(&self) -> impl Iterator<Item = &String> {
        self.0.iter().map(|(name, _)| name)
    }
}

/// A property that ends in `= optional` is left out while it has its default.
macro_rules! record {
    ($(#[doc = $about:literal])* pub struct $name:ident {$(
        $(#[$attribute:meta])*
        pub $property:ident: $type:ty $(= optional $($never:lifetime)?)?,
    )*}) => {
        $(#[doc = $about])*
        #[derive(Clone, Debug, Default, PartialEq)]
        #[cfg_attr(feature = "schemas", derive(schemars::JsonSchema))]
        pub struct $name {
            $(
                $(#[$attribute])*
                // A repetition has to name a variable, so `$never` stands in for the bare word.
                $($($never)? #[cfg_attr(
                    feature = "schemas",
                    schemars(default, skip_serializing_if = "crate::record::is_default")
                )])?
                pub $property: $type,
            )*
            /// Properties that this release does not know.
            #[cfg_attr(feature = "schemas", schemars(skip))]
            pub unknown: $crate::record::Unknown,
        }

        impl $crate::record::write::ToJson for $name {
            fn to_json(&self, view: $crate::record::write::View) -> $crate::json::Json<'_> {
                let known = [$((
                    stringify!($property),
                    Some(&self.$property as &dyn $crate::record::write::ToJson)
                        $($($never)? .filter(|_| !$crate::record::is_default(&self.$property)))?,
                )),*];
                $crate::record::write::object(&known, &self.unknown, view)
            }
        }

        #[cfg(feature = "read")]
        impl $crate::record::read::FromJson for $name {
            fn read(&mut self, json: $crate::json::Json<'static>, version: u64) -> Result<(), String> {
                let optional = [$($($($never)? stringify!($property),)?)*];
                let mut known = [$((
                    stringify!($property),
                    &mut self.$property as &mut dyn $crate::record::read::FromJson,
                )),*];
                self.unknown = $crate::record::read::object(&mut known, &optional, json, version)?;
                Ok(())
            }
        }
    };
}
pub(crate) use record;

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
