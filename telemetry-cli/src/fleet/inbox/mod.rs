//! What `receive` and `pull` share: the check of a request's body, and the folder that they fill.

pub(super) mod body;
pub(super) mod disk;
pub(super) mod folder;
pub(super) mod waiting;

use bytesize::ByteSize;

/// The room for reports that wait for their manifest.
#[derive(Clone, Copy, clap::Args)]
pub(super) struct WaitingQuota {
    /// The most that is kept of a day's reports whose manifest is unknown
    #[arg(long = "waiting-quota", value_name = "SIZE", default_value = "64MiB", value_parser = size)]
    pub(super) bytes: u64,
}

/// A bare number is refused: whoever types `500` or `0` means neither 500 bytes nor none.
pub(super) fn size(text: &str) -> Result<u64, &'static str> {
    let text = text.trim();
    match text.parse() {
        Ok(ByteSize(bytes @ 1..)) if text.ends_with(char::is_alphabetic) => Ok(bytes),
        _ => Err("give a size above zero with its unit, such as 500MB or 4GiB"),
    }
}
