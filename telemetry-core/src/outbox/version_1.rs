//! Takes over a folder of version 1. What waits in it leaves as it was counted, in reports of version 2.
//!
//! Its reports, answers, log and manifests need no change.

use std::io;

use telemetry_format::json::Json;

use super::entry::{Entry, FileKind};
use super::lock::Locked;
use super::runs::listed_facts;
use crate::seal::{Marker, Sealed};

impl Locked<'_> {
    /// Makes a report of each dead session, run and day's totals.
    pub(super) fn migrate(&mut self, facts: &dyn Fn() -> String) -> io::Result<()> {
        for totals in self.select(&|entry| entry.kind == FileKind::OldTotals) {
            self.read_and_remove_taken(&totals)?;
        }
        for old in
            self.select(&|entry| (FileKind::OldSession..=FileKind::OldTotals).contains(&entry.kind))
        {
            if self.outbox.store.is_locked(&old.to_string()) {
                continue;
            }
            let mut sealed = self.outbox.read_sealed(&old)?;
            if old.kind != FileKind::OldSession {
                sealed = self.finish_daily_report(&old, &sealed.json, facts)?;
            }
            self.keep(sealed, &old)?;
        }
        Ok(())
    }

    /// Adds what the uploader would have: the marks, and the machine's facts.
    fn finish_daily_report(
        &mut self,
        old: &Entry,
        report: &str,
        facts: &dyn Fn() -> String,
    ) -> io::Result<Sealed> {
        let manifest = self.outbox.manifest_of(&old.manifest)?;
        let (Some(manifest), Ok(Json::Object(mut report))) = (manifest, Json::parse(report)) else {
            // It fails the check before it is sent.
            return Ok(Sealed::default());
        };
        let age_s = old.time.saturating_sub(self.state.created);
        let mut marker = Marker::new(self.spent()?, old.time);
        let (first, age) = marker.periods(age_s);
        let added = [
            ("first", first),
            ("age", age.into()),
            ("remembered", true.into()),
        ];
        for (key, value) in added
            .into_iter()
            .filter(|(_, value)| !matches!(value, Json::Null))
        {
            report.retain(|(own, _)| own != key);
            report.push((key.into(), value));
        }
        if let Some((_, system)) = report.iter_mut().find(|(key, _)| key == "system") {
            *system = Json::written(listed_facts(&facts(), &manifest));
        }
        Ok(Sealed {
            json: Json::Object(report).canonical(),
            time: old.time,
            marks: marker.set,
            events: 0,
        })
    }
}
