//! Turns a value into its config JSON and meta blob.

#[allow(missing_docs, reason = "public for `telemetry-ops` alone")]
mod cell;
pub(crate) mod read;
pub(crate) mod write;

pub use self::cell::Cell;
use crate::shape::{Recorder, Shape, Telemetry, Token};
use crate::table::Table;
use telemetry_format::json::{self, Json};
use telemetry_format::report::Meta;

/// What may be reported of a config: its marked fields, and a meta blob about them.
///
/// Both are canonical JSON (RFC 8785), so equal configs give equal bytes on every machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Capture {
    config: String,
    meta: String,
    digest: String,
    succeeded: bool,
}

/// Captures the marked fields of a config. Nothing is sent, and unmarked fields are not read.
///
/// It does not panic. If a `with` function does, or two fields share a key, the config is `{}`
/// and [`Capture::succeeded`] is false.
///
/// ```
/// #[derive(telemetry_core::Telemetry)]
/// struct Config {
///     api_key: String,
///     #[telemetry]
///     threads: u32,
/// }
///
/// let capture = telemetry_core::capture(&Config { api_key: "secret".into(), threads: 8 });
/// assert_eq!(capture.config_json(), r#"{"threads":8}"#);
/// assert!(capture.meta_json().contains(r#""args_class":"Config""#));
/// ```
#[must_use]
pub fn capture<T: Telemetry + ?Sized>(config: &T) -> Capture {
    Recording::of(config).capture().0
}

impl Capture {
    /// The marked fields, as one flat object with dotted keys.
    #[must_use]
    pub fn config_json(&self) -> &str {
        &self.config
    }

    /// The versions, digests and counts, and which keys were dropped.
    #[must_use]
    pub fn meta_json(&self) -> &str {
        &self.meta
    }

    /// The SHA-256 of [`config_json`](Self::config_json), in lower-case hex.
    #[must_use]
    pub fn config_digest(&self) -> &str {
        &self.digest
    }

    /// False if a `with` function panicked or two fields share a key.
    #[must_use]
    pub fn succeeded(&self) -> bool {
        self.succeeded
    }
}

/// A value that has been read, but not yet written out.
pub(crate) struct Recording {
    pub(crate) shape: &'static Shape,
    /// `None` if the host's code panicked.
    tape: Option<Vec<Token>>,
}

impl Recording {
    pub(crate) fn of<T: Telemetry + ?Sized>(value: &T) -> Self {
        const { T::SHAPE.refuse_bytes() };
        const { T::SHAPE.refuse_measures(false) };
        let mut recorder = Recorder::new();
        recorder.tape.reserve(512);
        Self {
            shape: T::SHAPE,
            tape: recorder.record_value(value).then_some(recorder.tape),
        }
    }

    /// The capture, and the cells that it holds.
    pub(crate) fn capture(&self) -> (Capture, Vec<Cell>) {
        let table = Table::of(self.shape);
        let cells = self
            .tape
            .as_deref()
            .and_then(|tape| read::cells(table, tape));
        let succeeded = cells.is_some();
        let mut cells = cells.unwrap_or_else(|| table.keys.iter().map(|_| Cell::Absent).collect());

        let write::Written {
            json: config,
            keys,
            excluded,
            cut,
            shrunk,
        } = write::bounded(table, &mut cells);
        let digest = json::digest(&config);
        let mut meta = String::with_capacity(512);
        Meta {
            capture_version: 1,
            field_policy_version: 1,
            args_class: self.shape.name,
            source: "typed_config",
            config_digest: &digest,
            schema_digest: &table.digest,
            capturable_field_count: table.keys.len() as u64,
            captured_field_count: keys as u64,
            excluded_field_count: excluded.len() as u64,
            excluded_keys: Json::array(excluded.iter().map(|&slot| &*table.keys[slot].name)),
            unsafe_excluded: !excluded.is_empty(),
            sequence_truncated: cut,
            payload_truncated: shrunk,
            capture_succeeded: succeeded,
        }
        .write(&mut meta);
        let capture = Capture {
            meta,
            config,
            digest,
            succeeded,
        };
        (capture, cells)
    }
}
