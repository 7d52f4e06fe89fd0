//! The configs of the hosts that the `review-host` program can be.

pub mod faulty;
pub mod kinds;
pub mod releases;
pub mod written;

/// As `review::main`, for the apps that hold every case, and so also those that the review refuses.
pub fn review_despite_faults<C, E>(app: &telemetry_core::App<C, E>) -> std::process::ExitCode {
    let mut folder = telemetry_core::review::folder_of(app, "telemetry".as_ref());
    folder.faults.clear();
    folder.run_as_main()
}

/// The app, as if its maintainers had committed this build's manifest.
pub fn as_reviewed<C: telemetry_core::Telemetry, E: telemetry_core::Telemetry>(
    app: telemetry_core::App<C, E>,
) -> telemetry_core::App<C, E> {
    let (_, manifest) = telemetry_core::review::folder_of(&app, "".as_ref())
        .files
        .remove(0);
    app.reviewed(vec![&*manifest.leak()].leak())
}
