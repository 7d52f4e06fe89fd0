//! The survey's answers in `telemetry report` and `validate`.

use serde_json::Value;
use telemetry_core::review::folder_of;
use telemetry_format::manifest::{Manifest, Question, Survey};
use telemetry_format::survey::Answer;

use crate::figures::assert_has;
use crate::host::{APP, Place, assert_fits, lines, session, usual};
use crate::report::FORMATS;

/// 2026-03-01.
const DAY: u32 = 20_513;
const FLAG: &[&str] = &["false", "true", "absent"];

/// Writes a manifest with these questions, and returns its survey's digest.
fn release(place: &Place, file: &str, questions: &[(&str, &[&str])]) -> String {
    let mut manifest = Manifest::parse(&folder_of(&APP, &place.path("")).files[0].1).unwrap();
    let questions = questions.iter().map(|(key, answers)| Question {
        key: (*key).to_owned(),
        answers: answers.iter().map(|one| (*one).to_owned()).collect(),
        ..Question::default()
    });
    let survey = manifest.survey.insert(Survey::of(questions.collect()));
    let digest = survey.survey_digest.clone();
    manifest.manifest_version = 2;
    manifest.digest = manifest.compute_digest();
    place.write(file, manifest.to_file());
    digest
}

/// So many of each answer, each of which arrives twice.
fn answers(survey_digest: &str, question: &str, day: u32, counts: &[(&str, usize)]) -> String {
    let all = counts
        .iter()
        .flat_map(|(answer, count)| vec![*answer; *count]);
    let lines = all.map(|answer| {
        let (app, session) = ("acme", fastrand::u128(..));
        let answer = Answer {
            app,
            survey_digest,
            question,
            answer,
            session,
            day,
        };
        (answer.to_json() + "\n").repeat(2)
    });
    lines.collect()
}

#[test]
fn answers_alone_give_estimates_in_every_format() {
    let place = Place::new();
    let digest = release(&place, "new.json", &[("draft", FLAG), ("fails", FLAG)]);
    let many = answers(
        &digest,
        "fails",
        DAY,
        &[("true", 300), ("false", 620), ("absent", 80)],
    );
    place.write(
        "a.jsonl",
        many + &answers(&digest, "draft", DAY + 92, &[("true", 4)]),
    );
    assert_eq!(place.run("validate a.jsonl").out, "2008 valid, 0 bad\n");
    // Wilson's interval of 300 in 1,000 is 0.272407 to 0.329124; p is 0.786986 and q 0.106507.
    let rows = [
        "survey,fails,total,,,,1000\nsurvey,fails,value,false,,0.7546",
        "survey,fails,value,true,,0.2843",
        "survey,fails,low,true,,0.2437",
        "survey,fails,high,true,,0.3271",
        "survey,fails,value,absent,,0.000000",
        "survey,fails,high,absent,,0.030",
        "survey,draft,total,,,,4\nsurvey,draft,too_few,,,,\n",
    ];
    assert_has(&place, "--format csv", &rows);
    for format in ["text", "html"] {
        let words = [
            "24.4% to 32.7%",
            "4 answers: too few to tell",
            "up to 2 times",
        ];
        assert_has(&place, &format!("--format {format}"), &words);
    }
    for format in FORMATS {
        assert_has(
            &place,
            &format!("--format {format}"),
            &["Only the survey is shown"],
        );
    }
    let json = |options: &str| -> Value {
        let out = place
            .run(&format!("report a.jsonl --format json {options}"))
            .out;
        serde_json::from_str(&out).unwrap()
    };
    let few = json("--min-count 4 --since 2026-03-02");
    let [question] = &few["survey"]["questions"].as_array().unwrap()[..] else {
        panic!("{few}");
    };
    assert!(question["too_few"] == true && question["values"][1]["share"] == 1.0);
    assert_eq!(json("--until 2026-03-01")["survey"]["answers"], 1000);
    assert_fits("usage", [few]);
}

#[test]
fn only_questions_with_the_same_answers_are_pooled_and_none_is_a_session() {
    let place = Place::new();
    let [two, three]: [&[&str]; 2] = [&["triton", "absent"], &["other", "triton", "absent"]];
    let mut all = lines(&session(&usual()));
    for (file, backends) in [("old.json", two), ("two.json", three)] {
        let digest = release(&place, file, &[("backend", backends), ("fails", FLAG)]);
        all += &answers(&digest, "backend", DAY, &[("triton", 60), ("absent", 40)]);
        all += &answers(&digest, "fails", DAY, &[("true", 3)]);
    }
    place.write("a.jsonl", all);
    let options = "--manifest old.json --manifest two.json --min-count 1 --format csv";
    let rows = [
        "totals,sessions,total,,,,1\n",
        "survey,backend[absent|triton],value,triton,,0.6313",
        "survey,backend[absent|other|triton],value,triton,,0.7252",
        "survey,fails,total,,,,6\n",
    ];
    assert_has(&place, options, &rows);
    for narrow in ["--where fails=false", "--by week"] {
        let out = place.run(&format!("report a.jsonl {options} {narrow}")).out;
        assert!(
            out.contains("cannot apply") && !out.contains("\nsurvey,"),
            "{out}"
        );
    }
}
