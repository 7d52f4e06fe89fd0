//! Starts the reporter at the import, and ends it with the interpreter.

use std::sync::OnceLock;

use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use telemetry_core::{App, Outcome, Reason, Reporter, Telemetry};

#[derive(Telemetry)]
struct Config {
    /// The 12 of Python 3.12.
    #[telemetry]
    python_minor: u8,
}

#[derive(Telemetry)]
pub enum Event {
    /// The words of a text were counted.
    Counted {
        /// Whether the text was all ASCII.
        #[telemetry]
        ascii: bool,
    },
}

const APP: App<Config, Event> = App::new("example-python", env!("CARGO_PKG_VERSION"))
    .reviewed(&[include_str!("../telemetry/manifest.json")]);

static REPORTER: OnceLock<Reporter<Config, Event>> = OnceLock::new();

pub fn start(py: Python<'_>) -> PyResult<()> {
    // A forked worker may be the first to import us. It ends with `os._exit`, which reads as a crash.
    let modules = py.import("sys")?.getattr("modules")?;
    if let Ok(multiprocessing) = modules.get_item("multiprocessing") {
        if !multiprocessing.call_method0("parent_process")?.is_none() {
            return Ok(());
        }
    }
    let mut builder = APP.reporter();
    // A notebook shows what is written to `sys.stderr`, and not the process's own stderr.
    if modules.contains("ipykernel")? {
        builder = builder.notice(|text| {
            let shown = Python::attach(|py| print_to_stderr(py, text));
            // After a panic the notice stays due, and nothing is counted.
            shown.expect("a notebook has a stderr");
        });
    }
    let python_minor = py.version_info().minor;
    py.detach(|| REPORTER.get_or_init(|| builder.start(&Config { python_minor })));
    let finish = wrap_pyfunction!(finish, py)?;
    py.import("atexit")?.call_method1("register", (finish,))?;
    Ok(())
}

fn print_to_stderr(py: Python<'_>, text: &str) -> PyResult<()> {
    let stderr = py.import("sys")?.getattr("stderr")?;
    stderr.call_method1("write", (format!("{text}\n"),))?;
    Ok(())
}

#[pyfunction]
fn finish(py: Python<'_>) -> PyResult<()> {
    let sys = py.import("sys")?;
    // Python keeps an uncaught exception there. At a prompt, that does not end the run.
    let outcome = match sys.getattr("last_value") {
        Ok(_) if sys.hasattr("ps1")? => Outcome::Unknown,
        Ok(error) if error.is_instance_of::<PyKeyboardInterrupt>() => Outcome::Terminated,
        Ok(_) => Outcome::Error,
        // Python does not tell whether the script ran to its end, or called `sys.exit(1)`.
        Err(_) => Outcome::Unknown,
    };
    if let Some(reporter) = REPORTER.get() {
        // This may wait for the network, and Python's other threads must not.
        py.detach(|| reporter.finish(outcome));
    }
    Ok(())
}

pub fn record(event: &Event) {
    if let Some(reporter) = REPORTER.get() {
        reporter.record(event);
    }
}

pub fn status() -> String {
    match REPORTER.get() {
        Some(reporter) => reporter.status().to_string(),
        None => format!("off: {}", Reason::Worker),
    }
}

#[test]
fn telemetry_is_reviewed() {
    telemetry_core::review::assert_current(&APP, "telemetry");
}
