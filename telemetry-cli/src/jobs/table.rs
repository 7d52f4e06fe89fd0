//! The tables of every answer, and their layout in a terminal.

use comfy_table::{CellAlignment, presets};

use crate::output::{HEADING, paint};

#[derive(Default)]
pub(super) struct Section {
    /// Its anchor on a page.
    pub(super) id: &'static str,
    pub(super) title: String,
    pub(super) tables: Vec<Table>,
    pub(super) note: String,
}

#[derive(Default)]
pub(super) struct Table {
    pub(super) caption: String,
    /// The nanosecond that the caption is about.
    pub(super) time: Option<u64>,
    pub(super) columns: Vec<String>,
    /// The first cell of each row is its label, and the others are figures.
    pub(super) rows: Vec<Vec<String>>,
}

impl Section {
    pub(super) fn new(id: &'static str, title: &str, tables: Vec<Table>) -> Self {
        Self {
            id,
            title: title.to_owned(),
            tables,
            note: String::new(),
        }
    }

    pub(super) fn with_note(self, note: impl Into<String>) -> Self {
        let note = note.into();
        Self { note, ..self }
    }

    pub(super) fn text(&self) -> String {
        let note = self.note.trim();
        let note = (!note.is_empty()).then(|| format!("  {note}\n"));
        let parts = self.tables.iter().map(Table::text).chain(note);
        let parts = Vec::from_iter(parts.filter(|part| !part.is_empty()));
        format!("{}\n{}", paint(HEADING, &self.title), parts.join("\n"))
    }
}

impl Table {
    pub(super) fn new<Row: Into<Vec<String>>>(
        columns: &[&str],
        rows: impl IntoIterator<Item = Row>,
    ) -> Self {
        Self {
            columns: columns.iter().map(|&name| name.to_owned()).collect(),
            rows: rows.into_iter().map(Into::into).collect(),
            ..Self::default()
        }
    }

    fn text(&self) -> String {
        let mut table = comfy_table::Table::new();
        table.load_preset(presets::NOTHING).add_rows(&self.rows);
        if !self.columns.is_empty() && !self.rows.is_empty() {
            table.set_header(&self.columns);
        }
        let indent = if self.caption.is_empty() { 2 } else { 4 };
        for column in table.column_iter_mut() {
            let (space, side) = match column.index {
                0 => (indent, CellAlignment::Left),
                _ => (2, CellAlignment::Right),
            };
            column.set_padding((space, 0)).set_cell_alignment(side);
        }
        let caption = (!self.caption.is_empty()).then(|| format!("  {}", self.caption));
        let lines = caption.into_iter().chain(table.lines());
        lines.map(|line| format!("{}\n", line.trim_end())).collect()
    }
}
