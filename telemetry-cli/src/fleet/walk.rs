//! Walks a folder that a user has named.

use std::path::Path;

use walkdir::{DirEntry, WalkDir};

/// All that is in the folder at any depth, by name and through links. Editors, copying programs
/// and the receiver hide the files that nobody should read, so hidden ones are passed over.
pub(super) fn visible(folder: &Path) -> impl Iterator<Item = walkdir::Result<DirEntry>> {
    let is_visible = move |path: &Path| {
        let name = path.file_name().unwrap_or_default();
        path == folder || !name.as_encoded_bytes().starts_with(b".")
    };
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name();
    let entries = walk
        .into_iter()
        .filter_entry(move |entry| is_visible(entry.path()));
    // Emacs locks a file with a hidden link to nothing, and errors get past `filter_entry`.
    entries.filter(move |entry| match entry {
        Ok(_) => true,
        Err(error) => error.path().is_none_or(is_visible),
    })
}
