//! The notice and a user's yes are tied to the manifest.

use crate::install::*;

const NEWS: &str = "New in this release: report `panics` is now";

#[test]
fn the_notice_shows_once_and_again_with_what_is_new_when_a_release_widens() {
    let install = Install::of("");
    let notice = |traits: &str| install.serve(&format!("RELEASE={traits}"), 1).stderr;
    let first = notice("");
    assert!(
        first.contains("in a small folder with no id") && !first.contains("New in"),
        "{first}"
    );
    assert_eq!(
        [notice(""), notice("patch"), notice("narrower")],
        ["", "", ""]
    );

    let status = || {
        install
            .run("RELEASE=narrower+wider telemetry status")
            .stdout
    };
    assert!(status().contains(NEWS), "{}", status());
    let second = notice("narrower+wider");
    assert!(
        second.contains("reports its usage") && second.contains(NEWS),
        "{second}"
    );
    assert_eq!(second.matches("New in").count(), 1);
    assert_eq!(notice("narrower+wider"), "");
    assert!(status().contains(NEWS));
    assert_eq!([notice("narrower"), notice("narrower+wider")], ["", ""]);
}

#[test]
fn a_run_that_shows_no_notice_does_not_use_it_up() {
    let install = Install::of("");
    assert_eq!(install.serve("SCRIPTED_HOST_TELEMETRY=on", 1).stderr, "");
    let unheard = install
        .host
        .command("")
        .stderr(std::process::Stdio::null())
        .status();
    assert!(unheard.unwrap().success());
    assert!(install.serve("", 1).stderr.contains("reports its usage"));
}

#[test]
fn a_yes_lasts_until_a_release_widens_or_the_user_says_no() {
    let install = Install::of("opt-in");
    let reason = |script: &str| {
        install
            .run(&format!("{script} status"))
            .said("status")
            .to_owned()
    };
    assert_eq!(reason(""), "NotOptedIn");
    assert!(!install.folder().exists());

    assert!(install.run("telemetry enable").stdout.contains("is on"));
    assert_eq!(install.serve("", 1).stderr, "");
    assert_eq!(reason("RELEASE=opt-in+narrower"), "Default");
    assert_eq!(reason("RELEASE=opt-in+wider"), "OptInLapsed");
    assert_eq!(reason("RELEASE=opt-in+wider CHOICE=true"), "Default");
    assert!(reason("RELEASE=opt-in+wider SCRIPTED_HOST_TELEMETRY=on").starts_with("Requested"));
    let status = install.run("RELEASE=opt-in+wider telemetry status").stdout;
    assert!(
        status.contains(NEWS) && status.contains("run `telemetry enable`"),
        "{status}"
    );

    install.run("RELEASE=opt-in+wider telemetry enable");
    assert_eq!(reason("RELEASE=opt-in+wider"), "Default");
    install.run("telemetry disable");
    std::fs::remove_dir_all(install.host.place(".config")).unwrap();
    assert_eq!(reason(""), "NotOptedIn");
}

#[test]
fn only_an_app_that_has_them_knows_the_further_words() {
    use telemetry_core::Command;
    use telemetry_tests::{remembering::release, reporting::app::APP};

    assert_eq!(release("").command(" LOG "), Ok(Command::Log));
    assert_eq!(release("daily").command("upload"), Ok(Command::Upload));
    assert!(release("").command("upload").is_err() && APP.command("log").is_err());
    let help = release("daily").help();
    assert!(APP.command("survey").is_err() && help.contains("\nsurvey "));
    assert!(help.contains("\nlog ") && !help.contains("upload"));
}
