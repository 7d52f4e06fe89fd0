//! At the survey's level, one answer leaves in each period, and nothing else.

use serde_json::json;
use telemetry_core::__simulation::Response;
use telemetry_core::Outcome;
use telemetry_tests::reporting::listed::column;

use crate::site::*;

fn taking_the_survey(release: &'static str) -> Site {
    let mut site = Site::new(release, 1);
    site.computer.is_survey = true;
    site.run();
    site
}

#[test]
fn the_first_answer_comes_after_a_week_and_the_next_after_92_to_122_days() {
    for release in ["", "daily"] {
        let site = taking_the_survey(release);
        for (day, answers) in [(6, 0), (8, 1), (8, 0), (-200, 0), (99, 0), (131, 1)] {
            let run = site.at(noon(day)).start();
            run.record(&search(3));
            end(run, Outcome::Error);
            let reports = site.received();
            assert_eq!(
                column(&reports, "kind"),
                json!(vec!["survey"; answers]),
                "day {day}"
            );
            assert_eq!(
                column(&reports, "time"),
                json!(vec![unix(day * DAY_S); answers])
            );
        }
        let kinds = site
            .files("")
            .into_iter()
            .map(|name| name.split(['-', '.']).next().unwrap().to_owned());
        let counts = ["running", "ended", "sum", "spent", "report", "marked"];
        assert!(kinds.into_iter().all(|kind| !counts.contains(&&*kind)));
    }
}

#[test]
fn an_answer_that_was_not_delivered_is_repeated_by_any_run_and_never_drawn_again() {
    let mut site = taking_the_survey("");
    site.server().answer = Response::None;
    site.server().stores_anyway = true;
    (8..20).for_each(|day| _ = site.at(noon(day)).run());
    site.server().answer = ONLINE;
    site.release = "daily wider patch";
    site.at(noon(20)).run();
    assert_eq!(site.server().requests.len(), 13);
    assert_eq!(site.received().len(), 1);
}

#[test]
fn a_server_that_never_restarts_answers_at_a_heartbeat() {
    let site = taking_the_survey("");
    site.start().run_until(unix(noon(9)));
    assert_eq!(column(&site.received(), "kind"), json!(["survey"]));
}

#[test]
fn a_kill_at_any_moment_or_a_damaged_state_never_adds_an_answer() {
    let answers = Vec::from_iter((0..30).map(|operations| {
        let site = taking_the_survey("");
        let run = site.at(noon(8)).start();
        run.kill_after(operations);
        end(run, Outcome::Ok);
        (9..11).for_each(|day| _ = site.at(noon(day)).run());
        site.computer.write_file("state.json", "");
        [12, 30, 99]
            .into_iter()
            .for_each(|day| _ = site.at(noon(day)).run());
        site.received().len()
    }));
    // The period is spent first, so a kill just after that loses the answer.
    assert!(
        answers.contains(&0) && answers.iter().max() == Some(&1),
        "{answers:?}"
    );
}
