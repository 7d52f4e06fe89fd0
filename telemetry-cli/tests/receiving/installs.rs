//! Installs, their ages and daily reports in `telemetry report`.

use serde_json::{Value, json};
use telemetry_core::App;
use telemetry_core::testing::TestReporter;

use crate::figures::{assert_has, with};
use crate::host::{Draft, Place, assert_fits, parse};
use crate::report::FORMATS;

const APP: App<Draft> = App::new("acme", "1.0.0").entries(&["build", "test"]);
/// 2026-03-02, the Monday of week 10.
const MONDAY: u32 = 1_772_409_600;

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
    let lines = place.remembering(&APP);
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
            &[&format!("weeks,installs,value,2026-W{week},,,120,\n")],
        );
    }
    let rows = [
        "about,unit,value,installs,",
        "5.0% of sessions could not remember",
        "config,tokens,value,213,44,0.008333,,4\n",
        "days,installs,value,2026-03-03,,,24,\n",
        "weeks,new_installs,value,2026-W10,,,20,\n",
        "weeks,returning_installs,value,2026-W10,,,100,\n",
        "months,installs,value,2026-03,,,120,\n",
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
        let out = place
            .run(&format!("report a.jsonl --format {format} --min-count 2"))
            .out;
        assert!(
            !out.contains("213") && out.contains("install-weeks"),
            "{format}"
        );
    }
    let answer = place.run("report a.jsonl --format json").out;
    assert_fits("usage", [serde_json::from_str(&answer).unwrap()]);
}

#[test]
fn throwaway_containers_name_nothing() {
    let place = place((0..30).map(|_| run(7, 0, Some("new"))));
    assert_has(
        &place,
        "",
        &[
            "Fewer than 5 returning installs a week",
            "--unit deployments",
        ],
    );
    assert_has(&place, "--min-count 1", &["tokens (30 install-weeks)"]);
    let ran = Place::new().run("report a.jsonl --unit installs");
    assert!(
        ran.code == 2 && ran.err.contains("App::remember"),
        "{}",
        ran.err
    );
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
            "config,tokens,value,1,1,0.666667,,2\n",
        ),
        ("--where age=new", "config,tokens,total,,1,,,1\n"),
        ("--where age!=new", "config,tokens,value,1,1,0.500000,,1\n"),
        ("--by age", "config,tokens,total,,1,,,1,<4w\n"),
        ("--by week", "config,tokens,total,,2,,,2,2026-W11\n"),
        ("--since 2026-03-09", "totals,install_weeks,total,,,,2,\n"),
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
        "session,outcome,value,ok,2,1.000000,18,\n",
        "session,entry,value,test,2,1.000000,2,\n",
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
        let words = ["runs again within 21 days, so the days from 2026-03-10 on are incomplete"];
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
fn a_split_query_says_what_it_leaves_out() {
    let out = Place::new().run("sql --by week --only queries").out;
    assert!(
        out.starts_with("-- Left out: events, tallies, outcomes"),
        "{out}"
    );
}

#[test]
fn an_answer_says_when_it_sees_only_the_first_sessions_of_installs() {
    let place = place([run(1, 0, Some("older")), run(1, 1, None)]);
    for (options, is_said) in [
        ("--where outcome=unknown", true),
        ("--by day", true),
        ("--by entry", true),
        ("--by day --unit deployments", false),
        ("--by week --where tokens=1", false),
    ] {
        let out = place
            .run(&format!("report a.jsonl --min-count 1 {options}"))
            .out;
        assert_eq!(
            out.contains("first session of a week"),
            is_said,
            "{options}"
        );
    }
    let advice =
        "Fewer than 1 deployment, so nothing is shown. Try a wider --where, --since or --until.\n";
    assert_has(&place, "--min-count 1 --where tokens=2", &[advice]);
}

#[test]
fn later_runs_show_their_outcomes_and_each_fold_says_what_it_holds() {
    let mut sessions = Vec::new();
    for (week, install) in (0..2).flat_map(|week| (0..20).map(move |install| (week, install))) {
        let day = week * 7 + install.max(17) - 17;
        let mut failed = with(run(1, day, None), "entry", "test");
        failed[1]["outcome"] = json!("error");
        sessions.extend([run(1, day, Some("older")), failed]);
    }
    let place = place(sessions);
    let rows = [
        "session,outcome,value,error,40,0.500000,40,\n",
        "session,entry,other,,40,",
        "may hold a common one: try --unit deployments",
        "days,installs,value,2026-03-09,,,18,\n",
        "days,installs,other,,,,4,\n",
    ];
    assert_has(&place, "--format csv", &rows);
    assert_has(
        &place,
        "--format html",
        &["4 in days with too few", "in their first run"],
    );
    assert_has(
        &place,
        "--where outcome=error",
        &["first session of the week among these"],
    );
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
        &["42.9%: 3 of the 7 returning installs of 2026-W11"],
    );
    assert_has(
        &place,
        "--fingerprints --unit deployments",
        &["0 of the 28 deployments"],
    );
    assert_has(
        &place,
        "--fingerprints --min-count 8",
        &["nothing is shown"],
    );
}
