//! What a report may say of the app's version.

use semver::Version;

/// The pre-releases that are named. Any other could be a branch or a person.
const STAGES: [&str; 6] = ["alpha", "beta", "rc", "pre", "dev", "nightly"];

/// The version as it is sent: `major.minor.patch`, and a pre-release such as `rc.2` or else
/// `other`. `None` if it does not start with those three numbers.
pub fn public(version: &str) -> Option<String> {
    let version = version.trim().trim_start_matches(['v', 'V']);
    let version = version.split('+').next()?.to_ascii_lowercase();
    let (release, stage) = version.split_once('-').unwrap_or((&version, ""));
    Version::parse(release).ok()?;
    let is_number = |text: &str| text.parse::<u32>().is_ok_and(|n| n.to_string() == text);
    let is_named = STAGES
        .iter()
        .filter_map(|name| stage.strip_prefix(name))
        .any(|rest| rest.is_empty() || is_number(rest.strip_prefix('.').unwrap_or(rest)));
    Some(match stage {
        "" => release.to_owned(),
        _ if is_named => version.clone(),
        _ => format!("{release}-other"),
    })
    .filter(|version| version.len() <= 64)
}

/// Whether a report of this format version may carry it. Before version 3 it was sent whole.
pub fn may_be_sent(version: &str, report_version: u64) -> bool {
    match report_version {
        ..3 => version.len() <= 64 && Version::parse(version).is_ok(),
        // Nearly every version is three numbers, which need no copy to be checked.
        _ if version
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'.')) =>
        {
            version.len() <= 64 && Version::parse(version).is_ok()
        }
        _ => public(version).is_some_and(|public| public == version),
    }
}

#[cfg(test)]
mod tests {
    use super::{may_be_sent, public};

    #[test]
    fn no_name_is_sent() {
        for (declared, sent) in [
            ("1.4.0", "1.4.0"),
            ("v1.0.0", "1.0.0"),
            ("1.4.0+alice-laptop", "1.4.0"),
            ("1.0.0-rc.2+abc", "1.0.0-rc.2"),
            ("1.0.0-RC2", "1.0.0-rc2"),
            ("1.0.0-nightly", "1.0.0-nightly"),
            ("1.0.0-7-g1a2b3c4-jdoe-pilot-dirty", "1.0.0-other"),
            ("1.0.0-rc.2.jdoe", "1.0.0-other"),
            ("1.0.0-rc.02", "1.0.0-other"),
            ("1.0.0-preview", "1.0.0-other"),
            ("1.0.0-feature/my_branch", "1.0.0-other"),
        ] {
            assert_eq!(public(declared).as_deref(), Some(sent));
            assert!(may_be_sent(sent, 3) && may_be_sent(sent, 2));
            assert_eq!(may_be_sent(declared, 3), declared == sent);
        }
        for declared in ["", "1.4", "main", "1.4.0.1", "1.4.0 (jdoe)"] {
            assert_eq!(public(declared), None, "{declared}");
        }
    }
}
