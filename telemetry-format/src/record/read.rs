//! Reads a part of a manifest from its file's JSON.

use std::borrow::Cow;

use super::{NOTES, Unknown};
use crate::json::Json;

type Members = Vec<(Cow<'static, str>, Json<'static>)>;

/// A part of a manifest.
pub(crate) trait FromJson {
    /// Fills a default value. `version` is the manifest's, and the error says what is wrong where.
    fn read(&mut self, json: Json<'static>, version: u64) -> Result<(), String>;
}

/// Fills the known properties, and gives the others. Notes that a later release has added are
/// among those, as `notes`.
pub(crate) fn object(
    known: &mut [(&'static str, &mut dyn FromJson)],
    optional: &[&str],
    json: Json<'static>,
    version: u64,
) -> Result<Unknown, String> {
    let (mut members, mut notes) = (members_of(json)?, Members::new());
    let nests_notes = version > 1 && known.iter().any(|(name, _)| NOTES.contains(name));
    if nests_notes {
        if let Some((name, _)) = members.iter().find(|(name, _)| NOTES.contains(&&**name)) {
            return Err(format!("`{name}` belongs under `notes`"));
        }
        if let Some(json) = take(&mut members, "notes") {
            notes = members_of(json).map_err(|error| format!("`notes`: {error}"))?;
        }
    }
    for (name, property) in known {
        let found = match nests_notes && NOTES.contains(name) {
            true => take(&mut notes, name),
            false => take(&mut members, name),
        };
        match found {
            Some(json) => {
                (property.read(json, version)).map_err(|error| format!("`{name}`: {error}"))?;
            }
            None if optional.contains(name) || property.read(Json::Null, version).is_ok() => {}
            None => return Err(format!("missing field `{name}`")),
        }
    }
    if !notes.is_empty() {
        members.push(("notes".into(), Json::Object(notes)));
    }
    let members = members.into_iter();
    Ok(Unknown(
        members.map(|(name, value)| (name.into(), value)).collect(),
    ))
}

fn members_of(json: Json<'static>) -> Result<Members, &'static str> {
    match json {
        Json::Object(members) => Ok(members),
        _ => Err("expected an object"),
    }
}

fn take(members: &mut Members, name: &str) -> Option<Json<'static>> {
    let position = members.iter().position(|(own, _)| own == name)?;
    Some(members.remove(position).1)
}

impl FromJson for bool {
    fn read(&mut self, json: Json<'static>, _: u64) -> Result<(), String> {
        let Json::Bool(value) = json else {
            return Err("expected `true` or `false`".to_owned());
        };
        *self = value;
        Ok(())
    }
}

impl FromJson for u64 {
    fn read(&mut self, json: Json<'static>, _: u64) -> Result<(), String> {
        *self = json.as_u64().ok_or("expected a whole number")?;
        Ok(())
    }
}

impl FromJson for String {
    fn read(&mut self, json: Json<'static>, _: u64) -> Result<(), String> {
        *self = json.as_str().ok_or("expected text")?.to_owned();
        Ok(())
    }
}

impl<T: FromJson + Default> FromJson for Option<T> {
    fn read(&mut self, json: Json<'static>, version: u64) -> Result<(), String> {
        match json {
            Json::Null => Ok(()),
            json => self.insert(T::default()).read(json, version),
        }
    }
}

impl<T: FromJson + Default> FromJson for Vec<T> {
    fn read(&mut self, json: Json<'static>, version: u64) -> Result<(), String> {
        let Json::Array(items) = json else {
            return Err("expected a list".to_owned());
        };
        for (number, json) in (1_usize..).zip(items) {
            let mut item = T::default();
            (item.read(json, version)).map_err(|error| format!("item {number}: {error}"))?;
            self.push(item);
        }
        Ok(())
    }
}
