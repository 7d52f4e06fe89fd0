//! Writes a part of a manifest as JSON, for its file or for its digest.

use std::borrow::Cow;

use super::{NOTES, Unknown};
use crate::json::Json;

/// What the JSON is for.
#[derive(Clone, Copy)]
pub(crate) struct View {
    /// The manifest's version.
    pub(crate) version: u64,
    /// A digest covers neither the notes nor itself.
    pub(crate) is_for_digest: bool,
}

/// A part of a manifest.
pub(crate) trait ToJson {
    fn to_json(&self, view: View) -> Json<'_>;
}

/// A known property is `None` if it is left out.
pub(crate) fn object<'a>(
    known: &[(&'static str, Option<&'a dyn ToJson>)],
    unknown: &'a Unknown,
    view: View,
) -> Json<'a> {
    let nests_notes = view.version > 1 && known.iter().any(|(name, _)| NOTES.contains(name));
    let (mut members, mut notes) = (Vec::<(Cow<str>, Json)>::new(), Vec::new());
    for &(name, value) in known {
        let Some(value) = value else { continue };
        let is_note = NOTES.contains(&name);
        let list = match view.is_for_digest {
            true if is_note || name == "digest" => continue,
            false if is_note && nests_notes => &mut notes,
            _ => &mut members,
        };
        list.push((name.into(), value.to_json(view)));
    }
    for (name, value) in &unknown.0 {
        match value.to_json(view) {
            _ if view.is_for_digest && (view.version == 1 || name == "notes") => {}
            Json::Object(mut later) if nests_notes && name == "notes" => notes.append(&mut later),
            value => members.push((name.into(), value)),
        }
    }
    if nests_notes && !view.is_for_digest {
        members.push(("notes".into(), Json::Object(notes)));
    }
    Json::Object(members)
}

impl ToJson for bool {
    fn to_json(&self, _: View) -> Json<'_> {
        Json::Bool(*self)
    }
}

impl ToJson for u64 {
    fn to_json(&self, _: View) -> Json<'_> {
        Json::Number(*self)
    }
}

impl ToJson for String {
    fn to_json(&self, _: View) -> Json<'_> {
        self.as_str().into()
    }
}

impl<T: ToJson> ToJson for Option<T> {
    fn to_json(&self, view: View) -> Json<'_> {
        self.as_ref().map(|value| value.to_json(view)).into()
    }
}

impl<T: ToJson> ToJson for Vec<T> {
    fn to_json(&self, view: View) -> Json<'_> {
        Json::array(self.iter().map(|item| item.to_json(view)))
    }
}

/// The value of an unknown property, which can have notes of its own.
impl ToJson for Json<'static> {
    fn to_json(&self, view: View) -> Json<'_> {
        match self {
            Self::Array(items) => items.to_json(view),
            Self::Object(members) => {
                let members = members.iter();
                let kept = members.filter(|(name, _)| !view.is_for_digest || name != "notes");
                Json::object(kept.map(|(name, value)| (&**name, value.to_json(view))))
            }
            scalar => scalar.clone(),
        }
    }
}
