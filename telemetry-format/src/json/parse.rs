//! Reads JSON in any spelling, refusing what its canonical form would hide.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde::ser::{Error, Serialize, Serializer};
use serde_json::value::RawValue;

use super::write::Json;
use crate::sort;

const MAX_DEPTH: usize = 32;
/// The length of `-0.0000012345678901234567`, the longest text that a float needs.
const MAX_NUMBER_BYTES: usize = 25;

/// Why text cannot be made canonical. It quotes nothing of the text.
#[derive(Debug, PartialEq, Eq)]
pub enum ParseError {
    /// It is no JSON.
    NotJson(String),
    /// It is JSON, of which the canonical form would lose a part.
    Lossy(&'static str),
}

impl fmt::Display for ParseError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::NotJson(message) => message,
            Self::Lossy(message) => message,
        })
    }
}

impl std::error::Error for ParseError {}

impl Json<'static> {
    /// Objects keep the order of their members, and each number is `Written`.
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        Self::of(parse(text)?, 0)
    }

    fn of(value: &RawValue, depth: usize) -> Result<Self, ParseError> {
        if depth > MAX_DEPTH {
            return Err(ParseError::Lossy("nested too deep"));
        }
        let (text, inner) = (value.get(), |value| Self::of(value, depth + 1));
        match text.bytes().next() {
            Some(b'{') => {
                let Members(members) = parse(text)?;
                let mut keys = Vec::from_iter(members.iter().map(|(key, _)| key));
                if sort::repeated(&mut keys).is_some() {
                    return Err(ParseError::Lossy("an object has the same key twice"));
                }
                let members = members
                    .into_iter()
                    .map(|(key, value)| Ok((key.into(), inner(value)?)));
                members.collect::<Result<_, _>>().map(Self::Object)
            }
            Some(b'[') => {
                let items = parse::<Vec<&RawValue>>(text)?.into_iter().map(inner);
                items.collect::<Result<_, _>>().map(Self::Array)
            }
            Some(b'"') => Ok(Self::Text(parse::<String>(text)?.into())),
            Some(b'-' | b'0'..=b'9') => match text.parse::<f64>() {
                Ok(number) if number.is_finite() && text.len() <= MAX_NUMBER_BYTES => {
                    Ok(Self::float(number))
                }
                _ => Err(ParseError::Lossy(
                    "a number has more digits than any field can",
                )),
            },
            Some(b'n') => Ok(Self::Null),
            _ => Ok(Self::Bool(text == "true")),
        }
    }
}

impl Json<'_> {
    /// The member of that name, if this is an object.
    pub fn get(&self, key: &str) -> Option<&Self> {
        match self {
            Self::Object(members) => Some(&members.iter().find(|(own, _)| own == key)?.1),
            _ => None,
        }
    }

    /// The text, if this is a string.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The number, if this is a whole one that fits.
    pub fn as_u64(&self) -> Option<u64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Written(json) => json.parse().ok(),
            _ => None,
        }
    }
}

/// In the order of the members, for a file that people read.
impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Array(items) => out.collect_seq(items),
            Self::Object(members) => {
                out.collect_map(members.iter().map(|(key, value)| (key, value)))
            }
            scalar => RawValue::from_string(scalar.clone().canonical())
                .map_err(Error::custom)?
                .serialize(out),
        }
    }
}

/// serde's own message could quote the input, so only its place is kept.
fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, ParseError> {
    serde_json::from_str(text).map_err(|error| {
        ParseError::NotJson(match (error.line(), error.column()) {
            _ if error.is_eof() => "empty or cut short, so not a whole JSON value".to_owned(),
            (1, column) => format!("not JSON, at column {column}"),
            (line, column) => format!("not JSON, at line {line}, column {column}"),
        })
    })
}

/// An object's members. A map would drop those whose key repeats.
struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
