//! The files that a log makes, and when it makes none.

use std::path::Path;
use std::thread;

use serde_json::{Value, json};
use telemetry_ops::requests::{Format, Handle, Outcome, RequestLog};

use crate::written::{FORMATS, Folder, read};

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/frozen/v1/requests");

#[test]
fn todays_files_have_the_samples_columns() {
    let keys = |object: &Value| Vec::from_iter(object.as_object().unwrap().keys().cloned());
    for format in FORMATS {
        let folder = Folder::new();
        let log = folder.log(format).start().unwrap();
        let path = log.path().unwrap().to_owned();
        log.begin("t").finish(Outcome::Ok);
        drop(log);
        let sample = Path::new(SAMPLES)
            .join("sample")
            .with_extension(path.extension().unwrap());
        let ((rows, meta), (mut sample_rows, sample_meta)) = (read(&path), read(&sample));
        sample_rows[0]
            .as_object_mut()
            .unwrap()
            .retain(|name, _| name != "cold_start");
        assert_eq!(
            [keys(&rows[0]), keys(&meta)],
            [keys(&sample_rows[0]), keys(&sample_meta)]
        );
    }
}

#[test]
fn a_reader_never_sees_half_a_meta() {
    let folder = Folder::new();
    let log = folder.log(Format::JsonLines).start().unwrap();
    let meta = log.path().unwrap().with_extension("meta.json");
    let writer = thread::spawn(move || {
        for _ in 0..200 {
            log.begin("t").finish(Outcome::Ok);
            log.flush();
        }
    });
    while !writer.is_finished() {
        let meta: Value = std::fs::read_to_string(&meta).unwrap().parse().unwrap();
        assert_eq!(meta["rows_dropped"], 0);
    }
    writer.join().unwrap();
}

#[test]
fn a_meta_is_written_in_place_where_no_new_file_can_be() {
    let folder = Folder::new();
    let log = folder.log(Format::JsonLines).start().unwrap();
    let path = log.path().unwrap().to_owned();
    std::fs::create_dir(path.with_extension("meta.tmp")).unwrap();
    log.begin("t").finish(Outcome::Ok);
    assert!(log.shutdown().closed);
    let meta = json!({"schema_version": 1, "rows_written": 1, "rows_dropped": 0, "closed": 1});
    assert_eq!(read(&path).1, meta);
}

#[test]
fn a_folder_that_cannot_be_written_fails_the_start() {
    let folder = Folder::new();
    let file = folder.write("a file", "");
    for format in FORMATS {
        let error = folder
            .log(format)
            .folder(file.join("rows"))
            .start()
            .unwrap_err()
            .to_string();
        assert!(
            error.contains("a file") && error.contains("TELEMETRY_DIR"),
            "{error}"
        );
    }
}

#[test]
fn without_a_folder_nothing_is_kept() {
    fn shared<T: Send + Sync + 'static>(value: T) -> T {
        value
    }
    let log = shared(RequestLog::builder().folder("").start().unwrap());
    let handle: Handle = shared(log.handle());
    shared(handle.begin("t")).tokens(1);
    assert_eq!(log.path(), None);
    assert_eq!(log.shutdown(), Default::default());
}

#[cfg(unix)]
#[test]
fn rows_and_their_new_folder_are_for_their_user_alone() {
    use std::os::unix::fs::PermissionsExt;
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    for format in FORMATS {
        let parent = Folder::new();
        let folder = parent.path().join("rows");
        let log = RequestLog::builder()
            .folder(&folder)
            .format(format)
            .start()
            .unwrap();
        log.begin("t").finish(Outcome::Ok);
        drop(log);
        let files = folder
            .read_dir()
            .unwrap()
            .map(|file| mode(&file.unwrap().path()));
        assert_eq!((mode(&folder), files.max()), (0o700, Some(0o600)));
    }
}
