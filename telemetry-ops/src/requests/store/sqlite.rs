//! Writes rows to a SQLite database.

use std::path::Path;
use std::{fs, io};

use rusqlite::types::{ToSqlOutput, ValueRef};
use rusqlite::{Connection, Result, ToSql, Transaction, params_from_iter};
use telemetry_core::__ops::LineFile;

use super::{AppendFailure, Store};
use crate::requests::__contract::{COLUMNS, ColumnType, RUN_KEY};
use crate::requests::queue::Counts;
use crate::requests::row::{Row, Value};

pub(super) struct Sqlite {
    connection: Connection,
    insert: String,
}

impl Sqlite {
    pub(super) fn create(path: &Path, columns: &[&str], run: Option<&str>) -> io::Result<Self> {
        // The tables are made under another name, so that no kill leaves a database without them.
        // A relative path that starts with `file:` would be read as a URI.
        let path = std::path::absolute(path)?;
        let next = path.with_extension("tmp");
        // SQLite gives its journals the permissions of the database.
        LineFile::private_options()
            .write(true)
            .create_new(true)
            .open(&next)?;
        let made = make_tables(&next, columns, run).map_err(io::Error::other);
        made.and_then(|()| fs::rename(&next, &path))
            .inspect_err(|_| _ = fs::remove_file(&next))?;
        // Left behind, the database would pass for that of an engine that was killed.
        let opened = Self::open(&path, columns).map_err(io::Error::other);
        opened.inspect_err(|_| _ = fs::remove_file(&path))
    }

    fn open(path: &Path, columns: &[&str]) -> Result<Self> {
        let connection = Connection::open(path)?;
        connection.execute_batch("PRAGMA synchronous = NORMAL")?;
        let places = vec!["?"; columns.len()].join(",");
        let insert = format!("INSERT INTO requests VALUES ({places})");
        let mut store = Self { connection, insert };
        store.update(Counts::default())?;
        Ok(store)
    }

    fn insert(&mut self, rows: &[Row]) -> Result<()> {
        let transaction = self.connection.transaction()?;
        let mut insert = transaction.prepare(&self.insert)?;
        let columns = insert.parameter_count();
        for row in rows {
            insert.execute(params_from_iter(row.values().take(columns)))?;
        }
        drop(insert);
        commit_with_room_to_close(transaction)
    }

    fn update(&mut self, counts: Counts) -> Result<()> {
        let transaction = self.connection.transaction()?;
        for pair in super::meta(counts) {
            transaction.execute("UPDATE meta SET value = ?2 WHERE key = ?1", pair)?;
        }
        if !counts.closed {
            return commit_with_room_to_close(transaction);
        }
        transaction.commit()?;
        // This leaves one file, which opens on read-only media too. It fails on a full disk or
        // beside a reader, and then the log stays, with nothing lost.
        let _ = self
            .connection
            .execute_batch("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE");
        Ok(())
    }
}

impl Store for Sqlite {
    fn append(&mut self, rows: &[Row]) -> Result<(), AppendFailure> {
        let inserted = self.insert(rows).map_err(io::Error::other);
        inserted.map_err(|cause| AppendFailure { kept: 0, cause })
    }

    fn record(&mut self, counts: Counts) -> io::Result<()> {
        self.update(counts).map_err(io::Error::other)
    }
}

/// In WAL mode a reader never holds up the writer, and a killed writer's file opens read-only.
fn make_tables(path: &Path, columns: &[&str], run: Option<&str>) -> Result<()> {
    let declaration = |(position, name): (usize, &&str)| {
        // The host's columns have no type, so that SQLite converts none of their values.
        let kind = COLUMNS
            .get(position)
            .map_or("", |column| match column.kind {
                ColumnType::Integer => " INTEGER",
                ColumnType::Number | ColumnType::Duration => " REAL",
                ColumnType::Text => " TEXT",
            });
        format!("\"{}\"{kind}", name.replace('"', "\"\""))
    };
    let columns: Vec<String> = columns.iter().enumerate().map(declaration).collect();
    let connection = Connection::open(path)?;
    connection.execute_batch(&format!(
        "BEGIN; CREATE TABLE requests ({}); CREATE TABLE meta (key TEXT PRIMARY KEY, value)",
        columns.join(", "),
    ))?;
    for pair in super::meta(Counts::default()) {
        connection.execute("INSERT INTO meta VALUES (?, ?)", pair)?;
    }
    if let Some(run) = run {
        connection.execute("INSERT INTO meta VALUES (?, ?)", (RUN_KEY, run))?;
    }
    connection.execute_batch("COMMIT; PRAGMA journal_mode = WAL")
}

/// Even the closing counts need a page of the log, which a full disk would refuse. So each commit
/// first writes a few pages past its own end and takes them back. The log keeps its length.
fn commit_with_room_to_close(transaction: Transaction) -> Result<()> {
    transaction.execute_batch("SAVEPOINT room; INSERT INTO meta VALUES ('', zeroblob(32768))")?;
    transaction.cache_flush()?;
    transaction.execute_batch("ROLLBACK TO room")?;
    transaction.commit()
}

impl ToSql for Value {
    fn to_sql(&self) -> Result<ToSqlOutput<'_>> {
        Ok(ToSqlOutput::Borrowed(match self {
            Self::Null => ValueRef::Null,
            Self::Bool(value) => ValueRef::Integer((*value).into()),
            Self::Integer(value) => ValueRef::Integer(*value),
            Self::Number(value) => ValueRef::Real(*value),
            Self::Text(text) | Self::Json(text) => ValueRef::Text(text.as_bytes()),
        }))
    }
}
