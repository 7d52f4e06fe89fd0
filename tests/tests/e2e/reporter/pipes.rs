//! Whether a pipe counts as a log depends on whether the host is in a container.

use std::process::Stdio;

use telemetry_tests::programs::{built, installed};
use telemetry_tests::reporting::host::Host;
use telemetry_tests::reporting::server::Server;

/// Runs the script under a root with no container's marker. Gives whether it printed the notice,
/// and how many reports it sent.
fn piped(variables: &[(&str, &str)], script: &str) -> (bool, usize) {
    let (server, host) = (
        Server::accepting(),
        Host::new(installed("bwrap")).envs(variables),
    );
    let mut command = host.command("--proc /proc --dev /dev --ro-bind /usr /usr --ro-bind /lib /lib --ro-bind-try /lib64 /lib64 --bind");
    command
        .args([host.home(), host.home()])
        .arg("--ro-bind")
        .arg(built("reporter-host"));
    command
        .args(["/host", "/host", &format!("declare={}", server.url())])
        .args(script.split(' '));
    let ended = command.stderr(Stdio::piped()).output().unwrap();
    let stderr = String::from_utf8(ended.stderr).unwrap();
    assert!(ended.status.success(), "{stderr}");
    let is_told = stderr.contains("reports its usage");
    assert_eq!(host.home_is_empty(), !is_told);
    (is_told, server.finish().bodies().count())
}

#[test]
fn a_pipe_is_a_log_in_a_container_in_a_slurm_job_or_after_ten_seconds() {
    assert_eq!(piped(&[], "start record=1 sleep=500"), (false, 0));
    assert_eq!(piped(&[], "start record=1 sleep=11000"), (true, 2));
    assert_eq!(piped(&[("container", "podman")], "start"), (true, 2));
    assert_eq!(piped(&[("SLURM_JOB_ID", "7")], "start"), (true, 2));
}
