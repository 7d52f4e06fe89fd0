//! Reads a JSON Lines file of rows, and the meta file beside it.

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::Result;
use serde::Deserializer as _;
use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;
use telemetry_format::text;
use telemetry_ops::requests::__contract as contract;

use super::python;
use super::row::{Entry, Meta, Reader, Row, Value};
use crate::lines::Lines;

pub(crate) const MAX_LINE_BYTES: usize = 4 << 20;

pub(crate) struct JsonLines<'a>(pub(super) &'a Path);

impl Reader for JsonLines<'_> {
    fn meta(&mut self) -> Result<Meta, String> {
        let path = contract::meta_path(self.0);
        let name = text::line(&path.file_name().unwrap_or_default().to_string_lossy());
        let mut bytes = Vec::new();
        File::open(&path)
            .and_then(|file| file.take(MAX_LINE_BYTES as u64).read_to_end(&mut bytes))
            .map_err(|error| match error.kind() {
                io::ErrorKind::NotFound => format!("there is no {name}, to count lost rows"),
                _ => format!("cannot read {name}: {error}"),
            })?;
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let mut meta = Meta::default();
        read_object(bytes, Meta::position, &mut meta.0)
            .map_err(|error| format!("{name} is no JSON object: {error}"))?;
        Ok(meta)
    }

    fn entries(&mut self, each: &mut dyn FnMut(u64, Entry)) -> Result<()> {
        let mut lines = Lines::open(self.0, MAX_LINE_BYTES)?;
        // A garbled line is held back, since a last line may only be unfinished.
        let mut garbled = None;
        while let Some(line) = lines.next()? {
            if let Some((number, cause)) = garbled.take() {
                each(number, Entry::Garbled(cause));
            }
            let Some(bytes) = line.bytes else {
                each(line.number, Entry::Garbled(too_long()));
                continue;
            };
            let mut row = Row::default();
            match read_object(bytes, Row::position, &mut row.0) {
                Ok(()) => each(line.number, Entry::Row(&row)),
                Err(error) => {
                    let cause = format!("the line is no JSON object: {}", cause(&error));
                    garbled = Some((line.number, cause));
                }
            }
        }
        match garbled {
            Some((number, cause)) if ends_its_line(self.0)? => each(number, Entry::Garbled(cause)),
            Some((number, cause)) => each(number, Entry::Unfinished(cause)),
            None => {}
        }
        Ok(())
    }
}

pub(crate) fn too_long() -> String {
    format!("the line is longer than {} MiB", MAX_LINE_BYTES >> 20)
}

/// An error in one line, without the "line 1" that the parser gives it. It may quote the line.
pub(crate) fn cause(error: &serde_json::Error) -> String {
    let message = error.to_string().replace(" at line 1 column ", " at byte ");
    text::line(&message.chars().take(200).collect::<String>())
}

fn ends_its_line(path: &Path) -> io::Result<bool> {
    let (mut file, mut last) = (File::open(path)?, [0]);
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut last)?;
    Ok(last == *b"\n")
}

type Position = fn(&str) -> Option<usize>;

/// Fills `values` from the keys that have a position. The other keys' values are never built.
fn read_object(json: &[u8], position: Position, values: &mut [Value]) -> serde_json::Result<()> {
    python::parse(json, "1e999", |json| {
        let mut parser = serde_json::Deserializer::from_slice(json);
        parser.deserialize_map(Object { position, values })?;
        parser.end()
    })
}

struct Object<'a> {
    position: Position,
    values: &'a mut [Value],
}

impl<'de> Visitor<'de> for Object<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(position) = map.next_key_seed(Key(self.position))? {
            match position {
                Some(position) => self.values[position] = value(map.next_value()?),
                None => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }
}

struct Key(Position);

impl<'de> DeserializeSeed<'de> for Key {
    type Value = Option<usize>;

    fn deserialize<D: serde::Deserializer<'de>>(self, key: D) -> Result<Self::Value, D::Error> {
        key.deserialize_str(self)
    }
}

impl Visitor<'_> for Key {
    type Value = Option<usize>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a key")
    }

    fn visit_str<E>(self, key: &str) -> Result<Self::Value, E> {
        Ok(self.0(key))
    }
}

/// Parses the raw text, so that a value which no Rust type can hold breaks only its own column.
fn value(json: &RawValue) -> Value {
    let json = json.get();
    match json.bytes().next() {
        Some(b'n') => Value::Null,
        Some(b't' | b'f') => Value::Other("a boolean"),
        Some(b'[') => Value::Other("an array"),
        Some(b'{') => Value::Other("an object"),
        Some(b'"') => {
            serde_json::from_str(json).map_or(Value::Other("half a surrogate pair"), Value::Text)
        }
        _ => match json.parse() {
            Ok(integer) => Value::Integer(integer),
            Err(_) => match json.parse::<f64>() {
                Ok(number) if number.is_finite() => Value::Number(number),
                _ => Value::Other("NaN or infinite"),
            },
        },
    }
}
