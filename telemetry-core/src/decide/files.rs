//! The files `do_not_track` and `survey`.

use std::env::{var, var_os};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::status::Reason;
use crate::environment;
use crate::os::user;

pub(crate) const DO_NOT_TRACK: &str = "do_not_track";
pub(crate) const SURVEY: &str = "survey";

/// The app's folders in which those files count.
#[derive(Clone)]
pub(crate) struct OptOutFiles {
    /// The user's own folders.
    pub(crate) user: Vec<PathBuf>,
    /// The machine's, and that of the user who ran `sudo`.
    others: Vec<PathBuf>,
}

impl OptOutFiles {
    pub(crate) fn of(app: &str) -> Self {
        let on_windows = |variable| cfg!(windows).then(|| environment::path(variable))?;
        let in_home = |folder| user::home().map(|home| home.join(folder));
        // `disable` writes to the first, so that folder must not vary with the shell. On Windows,
        // MSYS2 and its like set a `HOME` of their own.
        let folders = [
            on_windows("APPDATA"),
            on_windows("USERPROFILE").map(|profile| profile.join(".config")),
            in_home(".config"),
            environment::path("XDG_CONFIG_HOME"),
            in_home("Library/Application Support").filter(|_| cfg!(target_os = "macos")),
        ];
        let mut user = Vec::from_iter(folders.iter().flatten().map(|folder| folder.join(app)));
        user.dedup();
        let of_machine = match cfg!(windows) {
            true => environment::path("ProgramData").unwrap_or_else(|| r"C:\ProgramData".into()),
            false => "/etc".into(),
        };
        let others = vec![of_machine.join(app)];
        Self { user, others }
    }

    /// Adds the homes that only the user database knows: that of a service without `HOME`, and that
    /// of the user who ran `sudo`, `doas` or `pkexec`. The lookup can open a socket, so it is left
    /// until nothing else has turned reporting off. Says whether it has added any.
    pub(crate) fn add_account_homes(&mut self, app: &str) -> bool {
        let own = user::home().is_none().then(std::env::home_dir).flatten();
        let callers = ["SUDO_USER", "SUDO_UID", "DOAS_USER", "PKEXEC_UID"].into_iter();
        let caller = callers
            .filter_map(|name| var(name).ok())
            .find_map(|user| user::home_of(user.trim()));
        let homes = [own, caller, var_os("SUDO_HOME").map(PathBuf::from)];
        let homes = homes
            .into_iter()
            .flatten()
            .filter(|home| home.is_absolute());
        let before = self.others.len();
        self.others
            .extend(homes.map(|home| home.join(".config").join(app)));
        self.others.len() > before
    }

    /// A folder or a dangling link counts. So does a place that cannot be looked into.
    pub(crate) fn opt_out(&self) -> Option<Reason> {
        self.files(DO_NOT_TRACK)
            .find_map(|path| match exists(&path) {
                Some(false) => None,
                Some(true) => Some(Reason::OptOutFile(path)),
                None => Some(Reason::UnreadableOptOutFile(path)),
            })
    }

    pub(crate) fn survey(&self) -> Option<PathBuf> {
        self.files(SURVEY).find(|path| exists(path) != Some(false))
    }

    pub(crate) fn files(&self, name: &str) -> impl Iterator<Item = PathBuf> {
        let folders = self.user.iter().chain(&self.others);
        folders.map(move |folder| folder.join(name))
    }
}

/// `None` if the folder cannot be looked into.
fn exists(path: &Path) -> Option<bool> {
    match path.symlink_metadata().map_err(|error| error.kind()) {
        Ok(_) => Some(true),
        Err(ErrorKind::NotFound | ErrorKind::NotADirectory) => Some(false),
        Err(_) => None,
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::path::Path;

    use super::{OptOutFiles, Reason};

    #[test]
    fn the_administrators_file_counts() {
        let others = OptOutFiles::of("acme-engine").others;
        assert_eq!(others, [Path::new("/etc/acme-engine")]);

        let etc = tempfile::tempdir().unwrap();
        let files = OptOutFiles {
            user: Vec::new(),
            others: vec![etc.path().to_owned()],
        };
        assert_eq!(files.opt_out(), None);
        let file = etc.path().join("do_not_track");
        std::fs::write(&file, "").unwrap();
        assert_eq!(files.opt_out(), Some(Reason::OptOutFile(file)));
    }
}
