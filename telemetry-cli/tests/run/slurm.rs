//! One collector for a job, given the variables that Slurm would set.

use std::fs;
use std::net::TcpListener;

use nix::sys::signal::Signal;

use crate::render::stamp;
use crate::site::{BASE, Outcome, Run, Site, run};

fn task(site: &Site, number: &str, job: &str) -> Run {
    Run::start(site.command(&[], job).envs([
        ("SLURM_JOB_ID", "77"),
        ("SLURM_STEP_ID", "0"),
        ("SLURM_STEP_NUM_TASKS", "3"),
        ("SLURM_PROCID", number),
    ]))
}

#[test]
fn a_job_on_one_node_stays_on_loopback() {
    let site = Site::new("");
    let config = site.rendered(&[
        ("SLURM_JOB_ID", "0077"),
        ("SLURM_JOB_NODELIST", "gpu08"),
        ("SLURMD_NODENAME", "gpu08"),
        ("SLURM_PROCID", "0"),
        ("SLURM_NTASKS", "8"),
    ]);
    assert!(!config.to_string().contains("0.0.0.0"));
    assert_eq!(stamp(&config, "slurm.job.id"), "0077");
    assert_eq!(stamp(&config, "job.run_id"), "slurm-0077");
}

/// The plan of a job whose first node is this machine. No name in it needs a name server.
fn plan_with(site: &Site, other_nodes: &str) -> Outcome {
    run(site.command(&["--dry-run"], "true").envs([
        ("SLURM_JOB_ID", "77"),
        ("SLURM_JOB_NODELIST", &format!("gpu09,{other_nodes}")),
        ("SLURMD_NODENAME", "gpu09"),
    ]))
    .exited(0)
}

#[test]
fn a_job_on_several_nodes_listens_only_where_they_reach_it_and_scrapes_each() {
    let site = Site::new("scrape.dcgm_exporter = true");
    let plan = plan_with(&site, "127.0.0.[1,1]").stdout;
    assert!(!plan.contains("0.0.0.0"), "{plan}");
    for part in [
        &format!("ENDPOINT=http://127.0.0.1:{}\n", site.ports[1]),
        "//gpu09:9400/metrics",
        "//127.0.0.1:9400/metrics",
    ] {
        assert!(plan.contains(part), "{plan}");
    }
}

#[test]
fn nodes_with_no_known_address_reach_the_job_by_its_name_and_grpc_only_if_they_use_it() {
    let site = Site::new("");
    for (env, open_ports) in [("", 1), ("env.GRPC = '{grpc}'", 2)] {
        fs::write(site.path("job.toml"), format!("{BASE}{env}")).unwrap();
        let plan = plan_with(&site, "no..name").said("every interface").stdout;
        assert!(plan.contains("ENDPOINT=http://gpu09:"), "{plan}");
        assert_eq!(plan.matches("listens    0.0.0.0:").count(), open_ports);
    }
}

#[test]
fn the_tasks_of_a_step_share_a_collector_until_the_last_has_ended() {
    let site = Site::new("");
    let report = "echo $OTEL_EXPORTER_OTLP_ENDPOINT $OTEL_RESOURCE_ATTRIBUTES";
    let early = task(&site, "1", &format!("{report}; exit 3"));
    let first = task(&site, "0", &format!("{report}; echo >first"));
    let early = early.finish().exited(3);
    site.wait_for("first");
    let late = task(
        &site,
        "2",
        &format!("{report}; sleep 0.5; echo late >>events"),
    );
    let (first, late) = (first.finish().exited(0), late.finish().exited(0));
    assert_eq!(site.events(), "validated ready late flushed");
    assert!(first.stdout.starts_with("http://127.0.0.1:"));
    assert_eq!([&early.stdout, &late.stdout], [&first.stdout; 2]);
}

#[test]
fn a_collector_that_fails_stops_every_task() {
    let site = Site::new("");
    site.collector("sleep 0.5; exit 1");
    let [one, two, first] = ["1", "2", "0"].map(|number| task(&site, number, "touch ran"));
    first.finish().exited(2).said("ended before it was healthy");
    for other in [one, two] {
        other.finish().exited(2).said("task 0 could not start");
    }
    assert!(!site.path("ran").exists());
}

#[test]
fn a_task_that_finds_no_first_task_gives_up() {
    let site = Site::new("collector.health_timeout_s = 0.2");
    task(&site, "1", "true")
        .finish()
        .exited(2)
        .said("task 0 did not answer");
    assert_eq!(site.events(), "");
}

#[test]
fn a_taken_port_for_the_tasks_stops_only_a_job_that_requires_its_collector() {
    let site = Site::new("");
    let _other = TcpListener::bind(("127.0.0.1", site.ports[3])).unwrap();
    let first = || task(&site, "0", "exit 3").finish();
    first().exited(2).said("`ports.tasks`");
    site.configure(&format!("{BASE}required = false"));
    first().exited(3).said("going on without a collector");
}

#[test]
fn a_mistake_that_only_task_0_sees_stops_every_task() {
    let site = Site::new("collector.binary = 'absent'");
    let [other, first] = ["1", "0"].map(|number| task(&site, number, "touch ran"));
    first.finish().exited(2).said("no collector");
    other.finish().exited(2).said("task 0 could not start");
}

/// `tests/slurm/run` has the real `squeue` and `srun`.
#[test]
fn srun_is_spared_a_sigterm_only_when_slurm_ends_the_job() {
    for (state, stopped, events) in [
        ("COMPLETING TimeLimit", "out_of_time", "script saved"),
        ("COMPLETING None", "cancelled", "script saved"),
        ("RUNNING None", "cancelled", "script"),
    ] {
        let site = Site::new("export = false\ncollector.built_in = true");
        site.program(
            "squeue",
            &format!("echo '770 TIMEOUT TimeLimit'; echo '77 {state}'"),
        );
        site.program(
            "srun",
            "echo >began; until [ -e events ]; do sleep 0.02; done; echo saved >>events",
        );
        let job = "trap 'sleep 0.2; echo script >>events; wait; exit 0' TERM; srun & wait";
        let running = Run::start(site.command(&[], job).env("SLURM_JOB_ID", "77"));
        site.wait_for("began");
        running.signal(Signal::SIGTERM);
        running.finish().exited(0);
        assert_eq!(site.events(), events);
        assert_eq!(site.record("job/run.json")["stopped"], stopped);
    }
}

#[test]
fn a_run_inside_a_run_uses_the_same_collector() {
    let site = Site::new("");
    fs::write(
        site.path("report"),
        "echo $OTEL_RESOURCE_ATTRIBUTES $OTEL_EXPORTER_OTLP_ENDPOINT",
    )
    .unwrap();
    let telemetry = env!("CARGO_BIN_EXE_telemetry");
    let job = format!("sh report; '{telemetry}' run --config job.toml -- sh report");
    let printed = site.run(&job).exited(0).stdout;
    let (outer, inner) = printed.split_once('\n').unwrap();
    assert_eq!(outer, inner.trim_end());
    assert_eq!(site.events(), "validated ready flushed");
}

#[test]
fn a_heterogeneous_job_has_the_nodes_of_all_its_components() {
    let site = Site::new("scrape.node_exporter = true");
    let plan = run(site.command(&["--dry-run"], "true").envs([
        ("SLURM_JOB_ID", "77"),
        ("SLURM_JOB_NODELIST", "cpu1"),
        ("SLURM_JOB_NODELIST_HET_GROUP_0", "cpu1"),
        ("SLURM_JOB_NODELIST_HET_GROUP_1", "gpu..[1-2]"),
        ("SLURMD_NODENAME", "cpu1"),
    ]))
    .exited(0)
    .stdout;
    for part in ["0.0.0.0", "cpu1:9100", "gpu..1:9100", "gpu..2:9100"] {
        assert!(plan.contains(part), "{plan}");
    }
}

#[test]
fn a_run_that_is_typed_into_an_interactive_step_waits_for_no_other_task() {
    let step = [
        ("SLURM_JOB_ID", "77"),
        ("SLURM_STEP_NUM_TASKS", "4"),
        ("SLURM_PROCID", "0"),
        ("SLURM_PTY_PORT", "1"),
    ];
    let site = Site::new("");
    let outcome = run(site.command(&[], "true").envs(step)).exited(0);
    assert!(!outcome.stderr.contains("tasks"), "{}", outcome.stderr);
}

#[test]
fn a_second_run_of_one_job_in_one_folder_has_an_id_of_its_own_in_every_task() {
    let site = Site::new("export = false\ncollector.built_in = true");
    for id in ["slurm-77", "slurm-77.2", "slurm-77.3"] {
        let job = format!("echo $TELEMETRY_OUTER_RUN $OTEL_RESOURCE_ATTRIBUTES; echo >{id}");
        let first = task(&site, "0", &job);
        site.wait_for(id);
        for task in [task(&site, "1", &job), task(&site, "2", &job), first] {
            let printed = task.finish().exited(0).stdout;
            assert!(
                printed.starts_with(&format!("{id} job.run_id={id},")),
                "{printed}"
            );
        }
    }
}
