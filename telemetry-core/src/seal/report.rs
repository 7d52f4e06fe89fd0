//! Writes one report.

use serde::{Deserialize, Serialize};
use telemetry_format::json::Json;
use telemetry_format::limits::MAX_REPORT_BYTES;
use telemetry_format::manifest::Manifest;
use telemetry_format::report::{Report, ReportKey};
use telemetry_format::sort;

use super::marks::Marker;
use super::spent::Spent;
use super::values::Values;
use crate::count::{Ending, Tally, Usage};
use crate::machine::start_of_day;

/// Bytes set aside for the keys that are written after the room for `marks` has been worked out.
const SPARE_BYTES: usize = 1024;

/// Why a report is made.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Occasion {
    Start,
    Heartbeat,
    Stop,
    /// A day's short runs with one setup are added up.
    Daily,
}

/// Where a report will wait.
#[derive(Clone, Copy)]
pub(crate) enum Standing<'a> {
    InMemory,
    /// A folder that has not lasted an hour. It may be gone in a moment, so it sets no marks.
    YoungFolder,
    Install {
        created: u64,
        spent: &'a Spent,
    },
}

/// A report, which never changes again, and what the outbox has to know of it.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Sealed {
    #[serde(skip)]
    pub(crate) json: String,
    #[serde(skip)]
    pub(crate) time: u64,
    /// The report's marks. They are spent while the report waits, and for good once it is
    /// delivered.
    pub(crate) marks: Spent,
    /// How many events are lost if the report is given up.
    pub(crate) events: u64,
}

/// The report includes the config if no earlier report of the session did, or if the report has
/// marks.
pub(crate) fn seal(
    mut usage: Usage,
    occasion: Occasion,
    standing: Standing,
    manifest: &Manifest,
) -> Sealed {
    usage.counts.events.cut_to_bounds();
    let report = |has_config| unmarked(&usage, occasion, has_config, standing, manifest);
    let needs_config = !usage.is_config_reported;
    let (mut json, mut marks) = (String::new(), Spent::default());
    if let Standing::Install { created, spent } = standing {
        report(true).write(&mut json);
        let room = MAX_REPORT_BYTES.saturating_sub(json.len() + SPARE_BYTES);
        let has_endings = matches!(occasion, Occasion::Stop | Occasion::Daily);
        let mut marker = Marker::new(spent, usage.time);
        let (first, age) = marker.periods(usage.time.saturating_sub(created));
        let values = Values::of(&usage, has_endings, manifest);
        let values = marker.values(values, &usage.setup.version, room);
        let (setup, [setup_outcomes, setup_sites]) = match usage.setup.config {
            Some(_) => marker.setup(&usage, has_endings),
            None => (None, [Json::Null, Json::Null]),
        };
        marks = marker.set;
        json.clear();
        Report {
            first,
            age,
            marks: values,
            setup,
            setup_outcomes,
            setup_sites,
            ..report(needs_config || !marks.is_empty())
        }
        .write(&mut json);
    } else {
        report(needs_config).write(&mut json);
    }
    Sealed {
        json,
        time: usage.time,
        marks,
        events: usage.counts.total(),
    }
}

fn unmarked<'a>(
    usage: &'a Usage,
    occasion: Occasion,
    has_config: bool,
    standing: Standing,
    manifest: &'a Manifest,
) -> Report<'a> {
    let (setup, counts) = (&usage.setup, &usage.counts);
    let has = |key: ReportKey| manifest.has_key(key.key());
    let snapshots = counts.snapshots.iter().flat_map(|taken| taken.iter());
    let mut tallies = Vec::from_iter(counts.tallies.iter().chain(snapshots));
    sort::by(&mut tallies, |one, other| one.name.cmp(&other.name));
    let tallies = Json::array(tallies.into_iter().map(Tally::json));
    let mut report = Report {
        report_version: manifest.manifest_version,
        kind: ["start", "heartbeat", "stop", "daily"][occasion as usize],
        seq: usage.seq,
        app: &manifest.app,
        version: &setup.version,
        manifest_digest: &manifest.digest,
        session: &usage.session,
        deployment: &usage.deployment,
        role: setup.role.as_deref(),
        entry: setup.entry.as_deref(),
        time: usage.time - usage.time % 60,
        uptime_s: usage.uptime_s,
        events: counts.events.json(),
        events_dropped: counts.events.dropped,
        tallies: has(ReportKey::tallies).then_some(tallies).into(),
        panics: has(ReportKey::panics).then_some(usage.earlier_panics + counts.panics),
        panic_sites: counts.sites.json(),
        remembered: has(ReportKey::remembered).then_some(!matches!(standing, Standing::InMemory)),
        ..Report::default()
    };
    if let Some(config) = setup.config.as_ref().filter(|_| has_config) {
        report.config = Json::written(&config.json);
        report.meta = Json::written(&config.meta);
        report.features = Json::written(&config.features);
        report.system = Json::written(usage.system.as_deref().unwrap_or("{}"));
        let overridden = config.overridden.as_ref();
        let overridden = overridden.map(|keys| Json::array(keys.iter().map(String::as_str)));
        report.overridden = overridden.into();
    }
    // A plain null would leave the key out.
    let phase = |ending: &Ending| {
        let phase = Json::from(ending.phase.as_deref()).canonical();
        has(ReportKey::phase).then(|| Json::written(phase))
    };
    match occasion {
        Occasion::Start | Occasion::Heartbeat => {}
        Occasion::Stop => {
            let ending = usage.endings.keys().next();
            report.outcome = ending.map(|ending| &*ending.outcome);
            report.phase = ending.and_then(phase).into();
        }
        Occasion::Daily => {
            report.deployment = report.session;
            (report.time, report.uptime_s) = (start_of_day(usage.time), 0);
            report.runs = Json::array(usage.endings.iter().map(|(ending, count)| {
                let mut runs = vec![
                    ("count", Json::from(*count)),
                    ("entry", setup.entry.as_deref().into()),
                    ("outcome", ending.outcome.as_str().into()),
                ];
                runs.extend(has(ReportKey::panics).then(|| ("panicked", ending.panicked.into())));
                runs.extend(phase(ending).map(|phase| ("phase", phase)));
                Json::object(runs)
            }));
        }
    }
    report
}
