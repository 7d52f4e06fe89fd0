//! Checks that a report is well formed, and holds only what a manifest's file lists.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use serde_json::Value;

use super::app::CANARY;
use crate::oracle::{Schema, canonical, sha256};

static SCHEMA: LazyLock<Schema> = LazyLock::new(|| Schema::of("report"));

pub struct Listed(pub Value);

impl Listed {
    pub fn by(manifest: impl AsRef<Path>) -> Self {
        Self(fs::read_to_string(manifest).unwrap().parse().unwrap())
    }

    /// The reports, each of which has passed.
    #[track_caller]
    pub fn reports<'a>(&self, bodies: impl IntoIterator<Item = &'a str>) -> Vec<Value> {
        let checked = |body: &str| {
            let report: Value = body.parse().unwrap();
            assert_eq!(canonical(&report), body);
            SCHEMA.assert_valid(&report);
            assert!(!body.contains(CANARY), "{body}");
            assert_eq!(self.unlisted(&report), [""; 0], "{body}");
            report
        };
        bodies.into_iter().map(checked).collect()
    }

    /// The parts of a report that the manifest does not account for.
    pub fn unlisted(&self, report: &Value) -> Vec<&'static str> {
        let manifest = &self.0;
        let named = |value: &Value, list| value.is_null() || items(&manifest[list]).contains(value);
        let config = &report["config"];
        let is_summary = |(name, value): (&String, &Value)| {
            find(&manifest["summaries"], "name", name)
                .is_some_and(|summary| config[summary["key"].as_str().unwrap()] == *value)
        };
        let is_event = |event: &Value| {
            find(&manifest["events"], "name", event["name"].as_str().unwrap())
                .is_some_and(|listed| fits_table(&event["fields"], &listed["fields"]))
        };
        let meta_fits = |meta: &Value| {
            let is_key = |key: &Value| items(&manifest["config"]).iter().any(|f| f["key"] == *key);
            meta["args_class"] == manifest["args_class"]
                && meta["schema_digest"] == manifest["schema_digest"]
                && meta["config_digest"] == sha256(&canonical(config))
                && items(&meta["excluded_keys"]).iter().all(is_key)
        };
        let parts = [
            ("app", report["app"] == manifest["app"]),
            ("digest", report["manifest_digest"] == manifest["digest"]),
            ("role", named(&report["role"], "roles")),
            ("entry", named(&report["entry"], "entries")),
            ("config", fits_table(config, &manifest["config"])),
            ("system", fits_table(&report["system"], &manifest["system"])),
            ("features", members(&report["features"]).all(is_summary)),
            ("events", items(&report["events"]).iter().all(is_event)),
            ("meta", report.get("meta").is_none_or(meta_fits)),
        ];
        let failed = parts.into_iter().filter(|(_, fits)| !fits);
        failed.map(|(part, _)| part).collect()
    }
}

pub fn items(array: &Value) -> &[Value] {
    array.as_array().unwrap()
}

/// One key of each report.
pub fn column(reports: &[Value], key: &str) -> Value {
    reports.iter().map(|report| report[key].clone()).collect()
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn find<'a>(list: &'a Value, property: &str, wanted: &str) -> Option<&'a Value> {
    items(list).iter().find(|item| item[property] == wanted)
}

fn fits_table(object: &Value, table: &Value) -> bool {
    members(object).all(|(key, value)| {
        find(table, "key", key).is_some_and(|field| match value {
            Value::Null => field["nullable"] == true,
            _ => fits(value, field["kind"].as_str().unwrap(), &field["allowed"]),
        })
    })
}

fn fits(value: &Value, kind: &str, allowed: &Value) -> bool {
    if let Some(kind) = kind.strip_suffix('?') {
        return value.is_null() || fits(value, kind, allowed);
    }
    let item = kind.strip_prefix('[').and_then(|k| k.strip_suffix(']'));
    match (value, item) {
        (Value::Array(cells), Some(item)) => {
            let sized = item.rsplit_once("; ").filter(|(_, n)| !n.contains(']'));
            let item = sized.map_or(item, |(item, _)| item);
            cells.iter().all(|cell| fits(cell, item, allowed))
        }
        (Value::Bool(_), None) => kind == "bool",
        (Value::Number(_), None) => !["bool", "enum"].contains(&kind),
        (Value::String(_), None) if kind == "enum" => items(allowed).contains(value),
        (Value::String(digits), None) => {
            ["u64", "i64"].contains(&kind) && digits.parse().is_ok_and(|n: i128| n.abs() >= 1 << 53)
        }
        _ => false,
    }
}
