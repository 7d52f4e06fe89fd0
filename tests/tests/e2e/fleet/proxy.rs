//! The nginx config of the docs, in front of a receiver.

use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use telemetry_tests::programs::{installed, root, scrubbed};
use tempfile::TempDir;

use super::receiver::{Server, receive, sample};
use super::{engine_manifest, stdout, telemetry};

/// Like Debian's `nginx.conf`, it turns both logs on. Temporary files fail, as their folder is removed.
const MAIN_CONFIG: &str = "
daemon off; master_process off; pid nginx.pid; error_log error.log info;
events {}
http {
    access_log access.log;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    include site.conf;
}";

/// The proxy and its address.
fn nginx(folder: &Path, receiver: &str) -> (Server, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();

    let page = fs::read_to_string(root().join("docs/how-to/run-the-receiver.md")).unwrap();
    let block = page
        .split("```")
        .find_map(|block| block.strip_prefix("nginx"));
    let mut site = block.unwrap().to_owned();
    for (theirs, ours) in [
        ("127.0.0.1:8470", receiver),
        ("listen 443", &format!("listen {address}")),
        ("listen [::]:443", "#"),
        ("/etc/letsencrypt/live/usage.example.com/", ""),
    ] {
        assert!(site.contains(theirs), "{theirs}");
        site = site.replace(theirs, ours);
    }
    let certified = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    for (name, text) in [
        ("nginx.conf", MAIN_CONFIG),
        ("site.conf", &site),
        ("fullchain.pem", &certified.cert.pem()),
        ("privkey.pem", &certified.signing_key.serialize_pem()),
    ] {
        fs::write(folder.join(name), text).unwrap();
    }
    let mut nginx = scrubbed(installed("nginx"), folder);
    nginx.args(["-c", "nginx.conf", "-p"]).arg(folder);
    drop(listener);
    let mut server = Server(nginx.spawn().unwrap());
    // It writes this file once the port is its own.
    while !folder.join("nginx.pid").exists() {
        assert_eq!(server.0.try_wait().unwrap(), None, "nginx has ended");
        sleep(Duration::from_millis(20));
    }
    (server, address)
}

#[test]
fn the_documented_proxy_passes_reports_limits_them_and_logs_no_client() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    let report = sample(folder);
    let (_receiver, upstream) = receive(folder);
    let (_proxy, address) = nginx(folder, &upstream);
    // A status code for each request.
    let post = |scheme: &str, path: &str, body: &str| {
        fs::write(folder.join("body"), body).unwrap();
        let mut curl = scrubbed(installed("curl"), folder);
        curl.args(
            "-sS -m 60 -o /dev/null -w %{http_code}, --cacert fullchain.pem --data-binary @body"
                .split(' '),
        );
        stdout(
            curl.arg(format!("{scheme}://{address}{path}"))
                .current_dir(folder),
        )
    };

    assert_eq!(post("https", "/v1/reports", &report), "204,");
    fs::remove_dir(folder.join("temp")).unwrap();
    let largest = " ".repeat((256 << 10) - report.len()) + &report;
    assert_eq!(post("https", "/v1/reports", &largest), "204,");
    assert_eq!(post("https", "/v1/reports", &(largest + " ")), "413,");
    let many = format!("{}\n", report.trim_end()).repeat(20);
    assert_eq!(post("https", "/v1/reports", &many), "204,");
    assert_eq!(post("https", "/v1/reports", "{}"), "422,");
    assert_eq!(post("https", "/{metrics,health}", ""), "404,404,");
    assert_eq!(post("http", "/v1/reports", &report), "400,");
    let flood = post("https", "/v1/reports?[1-1000]", "{}");
    assert!(
        flood.starts_with(&"422,".repeat(190)) && flood.contains("429,"),
        "{flood}"
    );
    let mut validate = telemetry(folder, &engine_manifest(), &["validate", "out"]);
    assert_eq!(stdout(&mut validate), "22 valid, 0 bad\n");

    for log in ["access.log", "error.log"] {
        let log = fs::read_to_string(folder.join(log)).unwrap();
        assert!(!log.contains("127.0.0.1"), "{log}");
    }
}
