//! The proxy variables are honoured, and never passed over.

use telemetry_tests::reporting::server::Server;
use telemetry_tests::reporting::tls::Authority;

use crate::{LISTED, host};

#[test]
fn https_goes_through_the_proxy_which_sees_no_header() {
    let authority = Authority::default();
    for variable in ["HTTPS_PROXY", "https_proxy", "ALL_PROXY"] {
        let [proxy, direct] = [(); 2].map(|()| Server::https(authority.certify("127.0.0.1")));
        let host = host()
            .with_file("root.pem", &authority.pem())
            .env(variable, format!("http://{}", proxy.address))
            .env("KEY", "sesame");
        let script = format!(
            "declare={} root=root.pem header=x-key:KEY start wait",
            direct.url()
        );
        host.run_until(&script, &proxy, 1);

        let seen = proxy.finish();
        assert!(seen.tunnels[0].starts_with(&format!("CONNECT {} ", direct.address)));
        assert!(!seen.tunnels[0].contains("sesame"));
        assert_eq!(seen.requests[0].head.matches("x-key: sesame").count(), 1);
        assert!(seen.requests[0].body.contains(r#""kind":"start""#));
        assert_eq!(direct.finish().connections, 0);
    }
}

#[test]
fn http_goes_through_its_own_proxy() {
    let (proxy, direct) = (Server::accepting(), Server::accepting());
    let host = host().to(&direct);
    let host = host.env("http_proxy", proxy.address.to_string());
    host.run_until("start wait", &proxy, 1);
    assert_eq!(LISTED.reports(proxy.finish().bodies())[0]["kind"], "start");
    assert_eq!(direct.finish().connections, 0);
}

#[test]
fn no_proxy_makes_an_exception() {
    for list in ["*", "other.test, 127.0.0.1", "127.0.0.0/8"] {
        let (proxy, direct) = (Server::accepting(), Server::accepting());
        let host = host()
            .to(&direct)
            .env("ALL_PROXY", proxy.address.to_string());
        host.env("NO_PROXY", list)
            .run_until("start wait", &direct, 1);
        assert_eq!(proxy.finish().connections, 0);
    }
}

#[test]
fn with_a_proxy_that_cannot_be_used_nothing_is_sent() {
    for scheme in ["socks5", "socks5h", "ftp", "not a"] {
        let (proxy, direct) = (Server::accepting(), Server::accepting());
        let host = host().to(&direct);
        let host = host.env("ALL_PROXY", format!("{scheme}://{}", proxy.address));
        let ended = host.run("log=info start sleep=100 status threads");
        assert_eq!(
            (ended.said("status"), ended.number("threads")),
            ("off UnusableProxy", 1)
        );
        assert_eq!(ended.stderr, "");
        let status = host.run("telemetry=status").stdout;
        assert!(
            status.contains("is off: the proxy variables name no"),
            "{status}"
        );
        assert_eq!(
            (proxy.finish().connections, direct.finish().connections),
            (0, 0)
        );
    }
}
