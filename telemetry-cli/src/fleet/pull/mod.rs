//! `telemetry pull`: fetches the bodies that the Worker has stored, and keeps them as `receive` would.

mod worker;

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use telemetry_format::check::Checker;

use self::worker::{BodyPage, Worker};
use crate::fleet::day::Day;
use crate::fleet::inbox::WaitingQuota;
use crate::fleet::inbox::body::{self, Kept};
use crate::fleet::inbox::folder::{Additions, Folder, Shelf};
use crate::fleet::inbox::waiting::{NamedDigests, Settled};
use crate::fleet::log::log;
use crate::fleet::manifests::Manifests;
use crate::output;

/// Holds the Worker's cursor. It changes in one step with the reports of each page.
const CURSOR: &str = ".pulled";
const PROGRESS_EVERY: Duration = Duration::from_secs(2);

/// Fetch the new reports from your Worker, check them, and append them to a file for each day
#[derive(clap::Args)]
#[command(after_help = "\
TELEMETRY_PULL_TOKEN holds the Worker's secret. A pull can be stopped, and run again, at any time.
DIR/.pulled records how far it has come, so no report is lost or doubled. It refuses a folder that
is in use, or that was filled from another Worker's database.

Example:
  TELEMETRY_PULL_TOKEN=... telemetry pull https://usage.example.com --manifest telemetry --out reports")]
pub(crate) struct Args {
    /// The Worker's address
    url: String,
    #[command(flatten)]
    manifests: Manifests,
    /// The folder for the .jsonl files; it is made if it is missing
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    waiting_quota: WaitingQuota,
    /// Print no count and nothing that a sender chose, as a public log must not have them
    #[arg(long)]
    quiet: bool,
}

pub(crate) fn run(args: &Args) -> Result<ExitCode> {
    let mut worker = Worker::at(&args.url)?;
    let reading = args.manifests.read_some()?;
    reading.passed_over().iter().for_each(|line| log(line));
    let (checker, folder) = (reading.checker, Folder::open(&args.out)?);
    let tell = |line: String| {
        if !args.quiet {
            log(&line);
        }
    };

    let mut settled = Settled::default();
    for day in Shelf::Waiting.days(&args.out)? {
        settled.settle(&folder, day, &checker, Day::today())?;
    }
    settled.news().for_each(tell);

    let (mut counts, mut shown) = (Fetched::default(), Instant::now());
    let mut cursor = cursor(&args.out)?;
    while let Some(page) = worker.page_after(&cursor)? {
        let (day, additions) = (page.day(), counts.check(&page, &checker, &tell));
        ensure!(
            additions.size(Shelf::Waiting, day) == 0
                || folder.size(Shelf::Waiting, day) < args.waiting_quota.bytes,
            "the reports of {day} whose manifest is unknown have reached --waiting-quota; \
             add their manifest or raise the quota, and pull again"
        );
        let written = folder.append_and_replace(&additions, CURSOR.as_ref(), &page.cursor);
        written.with_context(|| {
            let out = args.out.display();
            format!("cannot write to {out}; nothing is lost, so mend the cause and pull again")
        })?;
        if page.has_gap {
            output::warn(
                "the last pull is older than the Worker's KEEP_DAYS, so it may have deleted reports \
                 that were never pulled; pull more often, or raise KEEP_DAYS",
            );
        }
        if page.is_last {
            break;
        } else if shown.elapsed() >= PROGRESS_EVERY {
            tell(format!("up to {day}: {counts}"));
            shown = Instant::now();
        }
        cursor = page.cursor;
    }
    if !args.quiet {
        output::print(&format!("{counts}\n"))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// The cursor is empty before the first pull.
fn cursor(folder: &Path) -> Result<String> {
    let path = folder.join(CURSOR);
    match fs::read_to_string(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        read => read.with_context(|| format!("cannot read {}", path.display())),
    }
}

/// What became of the reports that this run has fetched.
#[derive(Default)]
struct Fetched {
    stored: u64,
    waiting: u64,
    invalid: u64,
    named: NamedDigests,
}

impl Fetched {
    /// An invalid report does not take the rest of its body along, as nobody will send that again.
    fn check(&mut self, page: &BodyPage, checker: &Checker, tell: &dyn Fn(String)) -> Additions {
        let mut additions = Additions::default();
        for body in page.bodies() {
            for (_, report) in body::split(&body) {
                let Ok(kept) = body::check(checker, report) else {
                    self.invalid += 1;
                    continue;
                };
                additions.push(kept.shelf(), page.day(), kept.line());
                match kept {
                    Kept::Checked(_) => self.stored += 1,
                    Kept::Waiting { digest, .. } => {
                        self.waiting += 1;
                        self.named.news(&digest).into_iter().for_each(tell);
                    }
                }
            }
        }
        additions
    }
}

impl std::fmt::Display for Fetched {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (stored, waiting, invalid) = (self.stored, self.waiting, self.invalid);
        write!(
            formatter,
            "{stored} stored, {waiting} waiting for a manifest, {invalid} invalid"
        )
    }
}
