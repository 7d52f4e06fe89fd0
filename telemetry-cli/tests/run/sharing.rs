//! Runs that share a machine or a folder, with each other and with other users.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::site::{BASE, Run, Site, run, wait_until};

/// Each job ends once all have begun.
fn together(count: usize) -> String {
    format!("touch began/$$; until [ $(ls began | wc -l) = {count} ]; do sleep 0.02; done")
}

#[test]
fn no_other_user_can_read_what_a_run_writes() {
    let site = Site::new("");
    // An earlier release left this folder open.
    fs::create_dir_all(site.path("old/otel")).unwrap();
    let open_to_others = |folder| {
        let find = ["-perm", "/077", "-printf", "%p "];
        run(site.scrubbed("find").arg(folder).args(find))
            .exited(0)
            .stdout
    };
    let running = Run::start(&mut site.command(&["--keep-output"], crate::site::WAITING));
    site.wait_for("url");
    assert_eq!(site.post("{}"), 200);
    assert_eq!(open_to_others("job"), "");
    fs::write(site.path("done"), "").unwrap();
    running.finish().exited(0);

    fs::set_permissions(site.path("old"), PermissionsExt::from_mode(0o755)).unwrap();
    run(&mut site.bare(&["--job-dir", "old"], "true")).exited(0);
    assert_eq!(open_to_others("old"), "old ");
}

#[test]
fn runs_at_once_in_one_slurm_job_each_keep_a_record_an_id_and_an_output() {
    let site = Site::new("");
    site.program("squeue", "echo 77 RUNNING None");
    fs::create_dir(site.path("began")).unwrap();
    let runs = [1, 2, 3, 4, 5, 6].map(|code| {
        let job = format!("{}; echo {code}; exit {code}", together(6));
        Run::start(
            site.bare(&["--keep-output"], &job)
                .env("SLURM_JOB_ID", "77"),
        )
    });
    (1..)
        .zip(runs)
        .for_each(|(code, run)| drop(run.finish().exited(code)));

    let folder = "telemetry-jobs/slurm-77";
    let (mut codes, mut ids) = (BTreeSet::new(), BTreeSet::new());
    for entry in fs::read_dir(site.path(folder)).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        if name.starts_with("run.") {
            let record = site.record(&format!("{folder}/{name}"));
            let output = site.read(&format!("{folder}/{}", record["output"].as_str().unwrap()));
            assert_eq!(output, format!("{}\n", record["exit_code"]));
            codes.insert(output);
            ids.insert(record["run_id"].to_string());
        }
    }
    assert_eq!((codes.len(), ids.len()), (6, 6));
}

#[test]
fn runs_at_once_in_one_folder_each_count_their_own_dropped_rows() {
    let site = Site::new("");
    fs::create_dir(site.path("began")).unwrap();
    let runs = [2, 3].map(|rows| {
        let job = format!(
            r#"touch started.{rows}; until [ -e started.2 -a -e started.3 ]; do sleep 0.02; done
            touch $TELEMETRY_DIR/{rows}.jsonl
            printf '{{"schema_version":1,"rows_written":0,"rows_dropped":{rows},"closed":1,"run_id":"%s"}}' \
                $TELEMETRY_OUTER_RUN >$TELEMETRY_DIR/{rows}.meta.json
            {}; exit {rows}"#,
            together(2)
        );
        (rows, Run::start(&mut site.bare(&["--job-dir", "both"], &job)))
    });
    for (rows, run) in runs {
        run.finish().exited(rows);
    }
    for record in ["both/run.json", "both/run.1.json"].map(|file| site.record(file)) {
        let loss = format!(
            "{} request row(s), by the engine's own count",
            record["exit_code"]
        );
        assert_eq!(record["dropped"], serde_json::json!([loss]));
    }
}

#[test]
fn two_steps_on_one_node_need_no_ports_of_their_own() {
    let site = Site::new("");
    site.program("squeue", "true");
    fs::write(
        site.path("job.toml"),
        format!("{BASE}export = false\ncollector.built_in = true"),
    )
    .unwrap();
    fs::create_dir(site.path("began")).unwrap();
    let tasks = [("7", "0"), ("7", "1"), ("8", "0"), ("8", "1")].map(|(job, task)| {
        let mut command = site.command(&[], &format!("{}; echo $TELEMETRY_JOB_TOKEN", together(4)));
        Run::start(command.envs([
            ("SLURM_JOB_ID", job),
            ("SLURM_PROCID", task),
            ("SLURM_STEP_NUM_TASKS", "2"),
        ]))
    });
    wait_until("all four", || {
        site.path("began").read_dir().unwrap().count() == 4
    });
    let [a0, a1, b0, b1] = tasks.map(|task| task.finish().exited(0).stdout);
    assert!(a0 == a1 && b0 == b1 && a0 != b0);
}

#[test]
fn a_run_that_requires_nothing_takes_a_free_port_for_one_that_is_taken() {
    let site = Site::new("required = false");
    let _other = std::net::TcpListener::bind(("127.0.0.1", site.ports[1])).unwrap();
    site.run("test -n \"$OTEL_EXPORTER_OTLP_ENDPOINT\"")
        .exited(0)
        .said("taking a free port");
}
