//! Stored reports of version 2 in `telemetry report`: installs, their ages and daily reports.

use serde_json::{Value, json};
use telemetry_core::App;
use telemetry_core::testing::TestReporter;

use crate::figures::{assert_has, with};
use crate::host::{Draft, Place, assert_fits, parse};
use crate::marking::MONDAY;
use crate::report::FORMATS;

const APP: App<Draft> = App::new("acme", "1.0.0").entries(&["build", "test"]);

/// A session so many days after that. With an age, it is the first of its week.
fn run(tokens: u8, day: u32, age: Option<&str>) -> Vec<Value> {
    let reports = parse(TestReporter::start(&APP, &Draft { tokens }).stop());
    let mut reports = with(reports, "time", MONDAY + day * 86_400);
    if let Some(age) = age {
        reports[0]["age"] = json!(age);
        reports[0]["first"] = json!(["day", "week", "month"][..if day < 7 { 3 } else { 2 }]);
    }
    reports
}

fn place(sessions: impl IntoIterator<Item = Vec<Value>>) -> Place {
    let place = Place::new();
    let lines = place.in_version(2, &APP);
    place.write("a.jsonl", lines(Vec::from_iter(sessions).concat()));
    place
}

#[test]
fn a_month_of_120_installs_with_a_crash_loop_reads_as_120_a_week() {
    let mut sessions = Vec::new();
    for week in 0..4 {
        for install in 0..120 {
            let (tokens, restarts) = if install == 0 {
                (213, 10)
            } else {
                (1, install % 2)
            };
            let age = if week == 0 && install < 20 {
                "new"
            } else {
                "<4w"
            };
            let day = week * 7 + install % 5;
            sessions.push(run(tokens, day, Some(age)));
            sessions.extend((0..restarts).map(|_| run(tokens, day, None)));
        }
    }
    sessions.extend((0..40).map(|_| with(run(1, 0, None), "remembered", false)));
    let place = place(sessions);
    for week in 10..14 {
        assert_has(
            &place,
            "--format csv",
            &[&format!("weeks,installs,value,2026-W{week},,,120,,\n")],
        );
    }
    let rows = [
        "about,unit,value,installs,",
        "Outside any install: 40 of 800 runs (5.0%)",
        "config,tokens,value,213,44,0.008333,,4,0\n",
        "days,installs,value,2026-03-03,,,24,,\n",
        "weeks,new_installs,value,2026-W10,,,20,,\n",
        "weeks,returning_installs,value,2026-W10,,,100,,\n",
        "months,installs,value,2026-03,,,120,,\n",
    ];
    assert_has(&place, "--format csv --min-count 1", &rows);
    assert_has(
        &place,
        "--format csv --unit deployments",
        &["config,tokens,value,213,44,0.055000,"],
    );
    assert_has(
        &place,
        "",
        &["tokens (480 install-weeks)", "0.8%", "Installs in weeks"],
    );
    for format in FORMATS {
        let out = place.run(&format!("report a.jsonl --format {format}")).out;
        assert!(
            !out.contains("213") && out.contains("install-weeks"),
            "{format}"
        );
    }
    let answer = place.run("report a.jsonl --format json").out;
    assert_fits("usage", [serde_json::from_str(&answer).unwrap()]);
}

#[test]
fn installs_show_on_their_first_day() {
    let place = place((0..30).map(|_| run(7, 0, Some("new"))));
    assert_has(&place, "", &["tokens (30 install-weeks)\n    7  "]);
}

#[test]
fn a_server_counts_in_each_week_with_its_age_then() {
    let mut server = run(1, 0, Some("new"));
    (server[1]["first"], server[1]["age"]) = (json!(["day", "week"]), json!("<4w"));
    server[1]["time"] = json!(MONDAY + 7 * 86_400);
    let place = place([server, run(2, 8, Some("older"))]);
    for (options, row) in [
        (
            "--where version=1.0.0",
            "config,tokens,value,1,1,0.666667,,2,0\n",
        ),
        ("--where age=new", "config,tokens,total,,1,,,1,\n"),
        (
            "--where age!=new",
            "config,tokens,value,1,1,0.500000,,1,0\n",
        ),
        ("--by age", "config,tokens,total,,1,,,1,,<4w\n"),
        ("--by week", "config,tokens,total,,2,,,2,,2026-W11\n"),
        ("--since 2026-03-09", "totals,install_weeks,total,,,,2,,\n"),
    ] {
        assert_has(
            &place,
            &format!("--format csv --min-count 1 {options}"),
            &[row],
        );
    }
}

#[test]
fn daily_reports_count_their_runs_and_leave_recent_days_incomplete() {
    let daily = |day| {
        let mut reports = run(1, day, Some("older"));
        reports.truncate(1);
        reports[0]["kind"] = json!("daily");
        reports[0]["runs"] = json!([
            {"count": 9, "entry": "build", "outcome": "ok"},
            {"count": 1, "entry": "test", "outcome": "error"},
        ]);
        reports
    };
    let place = place([daily(0), daily(28)]);
    let rows = [
        "session,outcome,value,ok,2,1.000000,18\n",
        "session,entry,value,test,2,1.000000,2\n",
        "totals,runs,total,,,,20\n",
        "days,installs,incomplete,2026-03-30,",
        "months,installs,incomplete,2026-03,",
    ];
    assert_has(
        &place,
        "--format csv --min-count 1 --where outcome=error --where entry=test",
        &rows,
    );
    assert!(
        !place
            .run("report a.jsonl --format csv --min-count 1")
            .out
            .contains("incomplete,2026-W10")
    );
    for format in FORMATS {
        let words = ["runs again, so the days from 2026-03-10 on are incomplete"];
        assert_has(&place, &format!("--format {format} --min-count 1"), &words);
    }
}

#[test]
fn a_period_that_is_cut_is_incomplete() {
    let place = place([0, 6, 7].map(|day| run(1, day, Some("older"))));
    for (options, expected) in [
        ("", "2026-W11 2026-03"),
        ("--until 2026-03-08", "2026-03"),
        ("--until 2026-03-07", "2026-W10 2026-03"),
        ("--since 2026-03-03", "2026-W10 2026-W11 2026-03"),
    ] {
        let ran = place.run(format!("report a.jsonl --format csv --min-count 1 {options}").trim());
        let rows = ran
            .out
            .lines()
            .filter_map(|row| row.split_once(",installs,incomplete,"));
        let periods = Vec::from_iter(rows.map(|(_, rest)| rest.trim_end_matches(',')));
        assert_eq!(periods.join(" "), expected, "{options}");
    }
}

#[test]
fn a_week_in_which_the_reports_begin_is_incomplete() {
    let place = place([6, 7, 13, 14].map(|day| run(1, day, Some("older"))));
    let csv = place.run("report a.jsonl --format csv").out;
    assert!(csv.contains("incomplete,2026-W10") && !csv.contains("incomplete,2026-W11"));
}

#[test]
fn a_selection_of_later_runs_has_their_figures() {
    let later = || with(run(2, 1, None), "entry", "test");
    let place = place((0..6).flat_map(|_| [run(1, 0, Some("older")), later()]));
    for options in [
        "--where entry=test",
        "--where tokens=2",
        "--by entry",
        "--by day",
    ] {
        assert_has(&place, options, &["tokens (6 sessions)\n    2  "]);
    }
    assert_has(&place, "--by entry --unit installs", &["this misses many"]);
    assert_has(&place, "--min-count 1", &["but in 6 runs"]);
}

#[test]
fn a_real_stop_beats_a_lost_one_with_the_same_seq() {
    let mut real = run(1, 0, None);
    (real[1]["outcome"], real[1]["events_dropped"]) = (json!("ok"), json!(7));
    let mut lost = with(real[1..].to_vec(), "outcome", "lost");
    lost[0]["events_dropped"] = json!(0);
    for sessions in [[lost.clone(), real.clone()], [real, lost]] {
        let rows = [
            "outcome,total,,1,,1\nsession,outcome,value,ok,1,",
            "events_dropped,total,,,,7\n",
        ];
        assert_has(&place(sessions), "--format csv", &rows);
    }
}

#[test]
fn restarts_later_weeks_and_containers_do_not_hide_a_fingerprint() {
    let installs = (0..7).flat_map(|install: u8| {
        let runs = [
            (0, Some("older")),
            (1, None),
            (7, Some("older")),
            (7, Some("new")),
        ];
        runs.map(|(day, age)| run(install.min(3), day, age))
    });
    let place = place(installs);
    assert_has(
        &place,
        "--fingerprints",
        &["42.9%: 3 of the 7 installs of 2026-W11"],
    );
    assert_has(
        &place,
        "--fingerprints --unit deployments",
        &["0 of the 28 deployments"],
    );
    assert_has(
        &place,
        "--fingerprints --min-count 8 --where tokens=0",
        &["nothing is shown"],
    );
}
