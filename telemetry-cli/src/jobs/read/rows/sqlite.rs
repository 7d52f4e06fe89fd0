//! Reads a SQLite file of rows, and leaves the operator's files as they are.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};
use tempfile::TempDir;

use super::row::{Entry, Meta, Reader, Row, Value};

/// The endings of the files that may hold part of a database.
const LOGS: [&str; 2] = ["-wal", "-journal"];

pub(crate) struct Sqlite {
    connection: Connection,
    /// Declared after the connection, so that the connection closes before the copy is deleted.
    _copy: Option<TempDir>,
}

impl Sqlite {
    /// Even read-only, SQLite makes and changes files beside a database in WAL mode, and it
    /// refuses one whose journal must be rolled back. Such databases are recovered in a copy.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        // A relative path that starts with `file:` would be read as a URI.
        let path = std::path::absolute(path)?;
        let has_log = LOGS.iter().any(|ending| beside(&path, ending).exists());
        let (path, access, copy) = if has_log || is_in_wal_mode(&path)? {
            let folder = tempfile::tempdir().context("cannot make a folder in TMPDIR")?;
            let copy = folder.path().join("rows");
            copy_at_rest(&path, &copy)?;
            (copy, OpenFlags::SQLITE_OPEN_READ_WRITE, Some(folder))
        } else {
            (path, OpenFlags::SQLITE_OPEN_READ_ONLY, None)
        };
        let connection =
            Connection::open_with_flags(path, access | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        // In one transaction, the meta and the rows are of the same moment.
        connection.execute_batch("PRAGMA trusted_schema = OFF; BEGIN")?;
        let file = Self {
            connection,
            _copy: copy,
        };
        file.require_table("requests")?;
        Ok(file)
    }

    /// A view is refused, since it can be a query that never ends.
    fn require_table(&self, name: &str) -> Result<()> {
        let query = "SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?";
        let mut tables = self.connection.prepare(query).map_err(plain)?;
        ensure!(tables.exists([name])?, "there is no table `{name}`");
        Ok(())
    }

    fn read_meta(&self) -> Result<Meta> {
        self.require_table("meta")?;
        let query = self.connection.prepare("SELECT key, value FROM meta");
        let mut query = query.map_err(plain)?;
        let (mut pairs, mut meta) = (query.query([])?, Meta::default());
        while let Some(pair) = pairs.next().map_err(plain)? {
            if let Some(position) = pair.get_ref(0)?.as_str().ok().and_then(Meta::position) {
                meta.0[position] = value(pair.get_ref(1)?);
            }
        }
        Ok(meta)
    }
}

impl Reader for Sqlite {
    fn meta(&mut self) -> Result<Meta, String> {
        self.read_meta().map_err(|error| error.to_string())
    }

    fn entries(&mut self, each: &mut dyn FnMut(u64, Entry)) -> Result<()> {
        let query = self.connection.prepare("SELECT * FROM requests");
        let mut query = query.map_err(plain)?;
        let names = query.column_names().into_iter().enumerate();
        let places: Vec<(usize, usize)> = names
            .filter_map(|(index, name)| Some((index, Row::position(name)?)))
            .collect();
        let (mut stored, mut row, mut number) = (query.query([])?, Row::default(), 0);
        while let Some(stored) = stored.next().map_err(plain)? {
            for &(index, position) in &places {
                row.0[position] = value(stored.get_ref(index)?);
            }
            number += 1;
            each(number, Entry::Row(&row));
        }
        Ok(())
    }
}

/// The error without its source, which says the same again.
fn plain(error: rusqlite::Error) -> anyhow::Error {
    anyhow::anyhow!("{error}")
}

/// SQLite types each value, so what a column was declared as does not matter.
fn value(stored: ValueRef) -> Value {
    match stored {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(value) => Value::Integer(value.into()),
        ValueRef::Real(value) if value.is_finite() => Value::Number(value),
        ValueRef::Real(_) => Value::Other("infinite"),
        ValueRef::Text(bytes) => match str::from_utf8(bytes) {
            Ok(text) => Value::Text(text.to_owned()),
            Err(_) => Value::Other("bytes that are no UTF-8"),
        },
        ValueRef::Blob(_) => Value::Other("a blob"),
    }
}

fn beside(database: &Path, ending: &str) -> PathBuf {
    let mut path = database.as_os_str().to_owned();
    path.push(ending);
    path.into()
}

/// Byte 19 of the header is the format's read version, which is 2 for WAL.
fn is_in_wal_mode(path: &Path) -> io::Result<bool> {
    let mut header = Vec::new();
    File::open(path)?.take(20).read_to_end(&mut header)?;
    Ok(header.get(19) == Some(&2))
}

/// Copies a database and its logs. They fit together unless a running engine wrote to the
/// database itself meanwhile.
fn copy_at_rest(database: &Path, copy: &Path) -> Result<()> {
    let state = || fs::metadata(database).and_then(|file| Ok((file.len(), file.modified()?)));
    for _ in 0..5 {
        let before = state()?;
        for ending in [""].into_iter().chain(LOGS) {
            // `fs::copy` would keep a read-only mode, which stops the recovery.
            let mut to = File::create(beside(copy, ending))?;
            match File::open(beside(database, ending)) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                from => _ = io::copy(&mut from?, &mut to).context("cannot copy it to TMPDIR")?,
            }
        }
        if state()? == before {
            return Ok(());
        }
    }
    bail!("it keeps changing; read it once the engine is idle or has stopped")
}
