//! The survey's questions in the manifest and the field docs, and an answer at the receiver.

use serde_json::{Value, json};
use telemetry_core::{App, Telemetry, review};
use telemetry_format::check::{Checked, Checker, Reason};
use telemetry_format::manifest::Manifest;
use telemetry_tests::oracle::{Schema, canonical, sha256};

#[derive(Telemetry)]
struct Config {
    #[telemetry(survey)]
    eager: Option<bool>,
    #[telemetry(survey, bucket = [2, 8])]
    gpus: u8,
    #[telemetry(survey)]
    draft: Option<Draft>,
    #[telemetry]
    steps: u64,
}

#[derive(Telemetry)]
struct Draft {
    #[telemetry(survey, presence)]
    path: String,
}

const APP: App<Config> = App::new("acme", "1.0.0");

fn file<C, E>(app: &App<C, E>, position: usize) -> String {
    review::folder_of(app, "".as_ref()).files[position]
        .1
        .clone()
}

fn survey<C>(app: &App<C>) -> Value {
    file(app, 0).parse::<Value>().unwrap()["survey"].take()
}

#[test]
fn the_manifest_and_the_docs_list_each_answer_and_the_digest_covers_nothing_else() {
    let questions = json!([
        {"key": "draft", "answers": ["false", "true", "absent"]},
        {"key": "draft.path", "answers": ["false", "true", "absent"]},
        {"key": "eager", "answers": ["false", "true", "null", "absent"]},
        {"key": "gpus", "answers": ["<2", "2..8", ">=8", "absent"]},
    ]);
    assert_eq!(survey(&APP)["questions"], questions);
    assert_eq!(
        survey(&APP)["survey_digest"],
        sha256(&canonical(&questions))
    );
    assert_eq!(survey(&APP.survey_by_default()), survey(&APP));
    assert!(file(&APP, 1).contains("| `draft` | `false`, `true`, `absent` | 79% |"));
    Schema::of("manifest").assert_valid(&file(&APP, 0).parse().unwrap());
}

#[test]
fn the_check_names_what_cannot_be_asked() {
    #[derive(Telemetry)]
    struct Faulty {
        #[telemetry(survey, bucket = [1, 2, 3, 4, 5, 6, 7])]
        many: u8,
        #[telemetry(survey, allow = ["absent"])]
        clash: String,
        #[telemetry]
        drafts: Vec<Draft>,
    }
    #[derive(Telemetry)]
    enum Event {
        Loaded(#[telemetry(survey)] bool),
    }
    #[derive(Telemetry)]
    #[telemetry(all)]
    struct Three<T> {
        a: T,
        b: T,
        c: T,
    }
    fn faults<C, E>(app: App<C, E>) -> String {
        review::folder_of(&app, "".as_ref()).faults.join("\n")
    }
    fn app<C: Telemetry>() -> App<C> {
        App::new("acme", "1.0.0")
    }
    let all = faults(App::<Faulty, Event>::new("acme", "1.0.0"));
    for part in [
        "2 to 8 answers",
        "spelled like",
        "inside a sequence",
        "part of an event",
    ] {
        assert_eq!(all.matches(part).count(), 1, "{all}");
    }
    assert!(faults(app::<Config>().without_state()).contains("`.without_state()`"));
    assert!(faults(app::<Three<bool>>().survey_by_default()).contains("has no question"));
    assert!(faults(app::<Three<Three<Three<Draft>>>>()).contains("27 questions"));
    assert_eq!(faults(APP.reviewed(&[""])), "");
}

#[test]
fn a_receiver_takes_nothing_but_a_declared_answer() {
    let mut checker = Checker::default();
    checker
        .add(Manifest::parse(&file(&APP, 0)).unwrap())
        .unwrap();
    let answer = json!({
        "answer": "2..8", "app": "acme", "kind": "survey", "question": "gpus", "report_version": 2,
        "session": "0123456789abcdef0123456789abcdef", "time": 86_400,
        "survey_digest": survey(&APP)["survey_digest"],
    });
    Schema::of("report").assert_valid(&answer);
    let pretty = format!("{answer:#}");
    let Ok(Checked::Answer(checked)) = checker.check(pretty.as_bytes()) else {
        panic!("{pretty}");
    };
    assert_eq!(
        (checked.question, checked.answer, checked.json),
        (3, 1, canonical(&answer))
    );

    for (key, value) in [
        ("answer", json!("true")),
        ("answer", json!("CANARY")),
        ("question", json!("steps")),
        ("app", json!("CANARY")),
        ("kind", json!("start")),
        ("report_version", json!(1)),
        ("session", json!("CANARY")),
        ("session", json!("0123456789ABCDEF0123456789ABCDEF")),
        ("survey_digest", json!("0".repeat(64))),
        ("time", json!(86_460)),
        ("version", json!("1.0.0")),
    ] {
        let mut changed = answer.clone();
        changed[key] = value;
        let fault = checker
            .check(changed.to_string().as_bytes())
            .expect_err(key);
        assert!(!fault.to_string().contains("CANARY"));
        assert_eq!(
            fault.reason == Reason::UnknownManifest,
            ["app", "survey_digest"].contains(&key)
        );
    }
}
