//! A host that links more than most: NVML, and both of the crypto providers of rustls.

use std::process::ExitCode;
use std::{env, fs, io};

use rustls::crypto::{CryptoProvider, aws_lc_rs};
use telemetry_tests::frozen;
use telemetry_tests::hosts::{as_reviewed, review_despite_faults};
use telemetry_tests::reporting::app::{APP, Config};

fn main() -> ExitCode {
    let app = match env::var("APP").as_deref() {
        Ok("frozen") => return review_despite_faults(&frozen::APP),
        Ok("gpu") => APP.gpu_facts(),
        _ => APP,
    };
    if env::args().len() > 1 {
        return review_despite_faults(&app);
    }
    let app = as_reviewed(app);
    let builder = match fs::read("root.pem") {
        Ok(pem) => app.reporter().root_certificate(pem),
        Err(_) => app.reporter(),
    };
    let _reporter = builder.start(&Config::default());
    io::stdin().read_line(&mut String::new()).unwrap();

    assert!(CryptoProvider::get_default().is_none());
    aws_lc_rs::default_provider().install_default().unwrap();
    ExitCode::SUCCESS
}
