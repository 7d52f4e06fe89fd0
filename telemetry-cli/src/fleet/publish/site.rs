//! The folder of `--out`. A week's file appears whole, once, and never changes.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::page::{BODY_ID, newest_week};
use super::week::{PublishedWeek, Week};
use crate::fleet::inbox::disk;
use crate::fleet::report::write_whole;
use crate::output;

/// In `weeks/`: a week that is being written.
const DRAFT: &str = ".draft";

pub(super) struct Site {
    /// From the oldest on.
    pub(super) weeks: Vec<PublishedWeek>,
    folder: PathBuf,
    page: PathBuf,
    _lock: File,
}

impl Site {
    pub(super) fn open(out: &Path, may_start: bool) -> Result<Self> {
        let (folder, page) = (out.join("weeks"), out.join("index.html"));
        let no_weeks = || {
            format!(
                "{} holds no published week. If the site exists, restore its folder: a week that is \
                 drawn twice gives more away. For a new site, add --start",
                out.display()
            )
        };
        ensure!(may_start || folder.is_dir(), no_weeks());
        let old_page = fs::read_to_string(&page).unwrap_or_default();
        ensure!(
            folder.is_dir() || !page.exists() || old_page.contains(BODY_ID),
            "{} is another page, and would be overwritten; name another folder with --out",
            page.display()
        );
        let cannot = || format!("cannot write to {}", out.display());
        fs::create_dir_all(&folder).with_context(cannot)?;
        let lock = disk::lock(out).with_context(cannot)?.with_context(|| {
            format!(
                "another `telemetry publish` is writing to {}; wait for it to end",
                out.display()
            )
        })?;
        let mut this = Self {
            weeks: Vec::new(),
            folder,
            page,
            _lock: lock,
        };
        this.finish_draft().with_context(cannot)?;
        this.read_weeks()?;
        ensure!(may_start || !this.weeks.is_empty(), no_weeks());
        if let Some(shown) = newest_week(&old_page)
            && this.weeks.last().is_none_or(|last| last.week < shown)
        {
            bail!(
                "{} is missing, but the page has shown that week. Restore the file: a week that \
                 is drawn twice gives more away",
                this.path(shown).display()
            );
        }
        Ok(this)
    }

    pub(super) fn add(&mut self, drawn: PublishedWeek) -> Result<()> {
        let text = output::json(&drawn)?;
        let write = || {
            File::create_new(self.folder.join(DRAFT))?.write_all(text.as_bytes())?;
            self.move_draft(drawn.week)
        };
        write().with_context(|| format!("cannot write {}", self.path(drawn.week).display()))?;
        self.weeks.push(drawn);
        Ok(())
    }

    /// Returns its path.
    pub(super) fn write_page(&self, page: &str) -> Result<&Path> {
        write_whole(&self.page, page).map(|()| &*self.page)
    }

    fn path(&self, week: Week) -> PathBuf {
        self.folder.join(format!("{week}.json"))
    }

    /// A killed run's draft may have been seen, so a whole one is kept, and not drawn again.
    fn finish_draft(&self) -> io::Result<()> {
        let draft = self.folder.join(DRAFT);
        match fs::read(&draft).map(|bytes| serde_json::from_slice::<PublishedWeek>(&bytes)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            Err(error) => Err(error),
            Ok(Ok(drawn)) if !self.path(drawn.week).exists() => self.move_draft(drawn.week),
            Ok(_) => fs::remove_file(draft),
        }
    }

    fn move_draft(&self, week: Week) -> io::Result<()> {
        let draft = self.folder.join(DRAFT);
        File::options().write(true).open(&draft)?.sync_all()?;
        fs::rename(draft, self.path(week))?;
        disk::sync_parent(&self.path(week))
    }

    fn read_weeks(&mut self) -> Result<()> {
        let cannot = |path: &Path| format!("cannot read {}", path.display());
        for entry in fs::read_dir(&self.folder).with_context(|| cannot(&self.folder))? {
            let path = entry.with_context(|| cannot(&self.folder))?.path();
            let name = path.file_name().and_then(|name| name.to_str());
            let Some(week) = name.and_then(|name| Week::parse(name.strip_suffix(".json")?)) else {
                continue;
            };
            let text = fs::read_to_string(&path).with_context(|| cannot(&path))?;
            let damaged = || {
                format!(
                    "{} is not the published file of {week}; restore it, as a week is never drawn again",
                    path.display()
                )
            };
            let drawn: PublishedWeek =
                serde_json::from_str(text.trim_start_matches('\u{feff}')).with_context(damaged)?;
            ensure!(drawn.week == week, damaged());
            self.weeks.push(drawn);
        }
        self.weeks.sort_by_key(|drawn| drawn.week);
        Ok(())
    }
}
