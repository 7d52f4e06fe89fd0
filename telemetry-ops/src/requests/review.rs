//! Keeps `COLUMNS.md`, the list of all that a host's rows can hold, current.
//!
//! It works as `telemetry_core::review` does for a manifest. Give the file a folder of its own.

use std::path::Path;
use std::process::ExitCode;

use telemetry_core::__ops::Folder;
use telemetry_core::Telemetry;
use telemetry_format::diff::Diff;
use telemetry_format::manifest::Field;
use telemetry_format::manifest::page::table;

use super::__contract::{COLUMNS, ColumnType, OTEL_TRACE_ID};
use super::columns::Columns;
use super::{Builder, MAX_TRACE_ID_BYTES};

/// An `xtask`: the argument `generate` writes the list, and `check` compares it.
///
/// ```no_run
/// # #[derive(telemetry_core::Telemetry)] struct Columns {}
/// fn main() -> std::process::ExitCode {
///     telemetry_ops::requests::review::main::<Columns>("request-rows")
/// }
/// ```
#[must_use = "return the exit code from `main`, or a failed check passes"]
pub fn main<C: Telemetry + ?Sized>(folder: impl AsRef<Path>) -> ExitCode {
    folder_of::<C>(folder.as_ref()).run_as_main()
}

/// Fails a test unless the list is current. Outside CI, `TELEMETRY_UPDATE=1` rewrites it.
///
/// ```no_run
/// # #[derive(telemetry_core::Telemetry)] struct Columns {}
/// // In a `#[test]`:
/// telemetry_ops::requests::review::assert_current::<Columns>("request-rows");
/// ```
///
/// # Panics
///
/// If the list is stale or missing, or a column's name is taken.
#[track_caller]
pub fn assert_current<C: Telemetry + ?Sized>(folder: impl AsRef<Path>) {
    folder_of::<C>(folder.as_ref()).run_as_test();
}

/// As [`main`], for the log that this builder starts. The list has a traced log's column only if
/// the log is traced.
#[must_use = "return the exit code from `main`, or a failed check passes"]
pub fn main_for<C: Telemetry + ?Sized>(log: &Builder<C>, folder: impl AsRef<Path>) -> ExitCode {
    listing(log.all_columns(), false, folder.as_ref()).run_as_main()
}

/// As [`assert_current`], for the log that this builder starts. The list has a traced log's
/// column only if the log is traced.
///
/// # Panics
///
/// If the list is stale or missing, or a column's name is taken.
#[track_caller]
pub fn assert_current_for<C: Telemetry + ?Sized>(log: &Builder<C>, folder: impl AsRef<Path>) {
    listing(log.all_columns(), false, folder.as_ref()).run_as_test();
}

#[doc(hidden)]
pub fn folder_of<C: Telemetry + ?Sized>(path: &Path) -> Folder {
    // The type does not say whether its log is traced.
    listing(Columns::of::<C>(false), true, path)
}

fn listing(columns: Columns, may_be_traced: bool, path: &Path) -> Folder {
    let files = vec![("COLUMNS.md".to_owned(), page(&columns, may_be_traced))];
    Folder {
        faults: columns.faults(),
        compare: Some(|found, wanted| Ok(Some(Diff::between_columns(found, wanted)))),
        ..Folder::new(path, files)
    }
}

fn page(columns: &Columns, may_be_traced: bool) -> String {
    let only = if may_be_traced {
        " Only a traced log has this column."
    } else {
        ""
    };
    let of_trace = (columns.is_traced || may_be_traced).then(|| Field {
        key: OTEL_TRACE_ID.to_owned(),
        kind: "id".to_owned(),
        nullable: true,
        description: format!("The id of the request's trace, if that was recorded.{only}"),
        ..Field::default()
    });
    let own = match &Vec::from_iter(of_trace.into_iter().chain(columns.own.clone()))[..] {
        [] => "There are none.\n".to_owned(),
        fields => table(fields),
    };
    let shared = COLUMNS.map(|column| {
        let kind = match column.kind {
            ColumnType::Integer => "integer",
            ColumnType::Number => "number",
            ColumnType::Duration => "seconds",
            ColumnType::Text => "text",
        };
        format!("| `{}` | {kind} | {} |\n", column.name, column.meaning)
    });
    format!(
        "# What a request row holds\n\n\
         <!-- Generated from the source. Edit the doc comments there. -->\n\n\
         Rows are written only to a folder that is named for them, as by `TELEMETRY_DIR`, and are \
         sent nowhere. They hold no prompt and no output. The only free text is `trace_id`, which \
         the client chooses: its first {MAX_TRACE_ID_BYTES} bytes. Null means not measured.\n\n\
         ## This engine's columns\n\n{own}\n\
         ## The columns of the request-trace contract\n\n\
         | Column | Kind | Description |\n|---|---|---|\n{}",
        shared.concat(),
    )
}
