//! Reads environment variables as users type them, and tells what has started the process.

use std::env;
use std::ffi::OsStr;
use std::path::PathBuf;

pub(crate) const NO: [&str; 4] = ["0", "false", "no", "off"];

/// Whether a value is one of `words`, ignoring case and surrounding spaces.
pub(crate) fn is_any(value: &OsStr, words: &[&str]) -> bool {
    value.to_str().is_some_and(|text| {
        words
            .iter()
            .any(|word| word.eq_ignore_ascii_case(text.trim()))
    })
}

/// Whether a switch such as `DO_NOT_TRACK` is on: anything but empty or a plain no.
pub(crate) fn is_on(value: &OsStr) -> bool {
    !is_any(value, &[""]) && !is_any(value, &NO)
}

/// The path in a variable, made whole.
pub(crate) fn path(variable: &str) -> Option<PathBuf> {
    std::path::absolute(env::var_os(variable)?).ok()
}

/// Each of these is set by one CI system, test runner or package build.
#[rustfmt::skip]
const AUTOMATION: &[&str] = &[
    // The CI systems that the npm package ci-info knows.
    "CI", "CONTINUOUS_INTEGRATION", "CI_NAME", "CI_APP_ID", "CI_BUILD_ID", "CI_BUILD_NUMBER",
    "AC_APPCIRCLE", "AGOLA_GIT_REF", "ALPIC_HOST", "APPCENTER_BUILD_ID", "APPVEYOR",
    "bamboo_planKey", "BITBUCKET_COMMIT", "BITRISE_IO", "BUDDY_WORKSPACE_ID", "BUILDER_OUTPUT",
    "BUILDKITE", "CF_BUILD_ID", "CF_PAGES", "CIRCLECI", "CIRRUS_CI", "CI_XCODE_PROJECT",
    "CM_BUILD_ID", "CODEBUILD_BUILD_ARN", "CODEBUILD_BUILD_ID", "DRONE", "DSARI", "EARTHLY_CI",
    "EAS_BUILD", "GERRIT_PROJECT", "GITEA_ACTIONS", "GITHUB_ACTIONS", "GITLAB_CI",
    "GO_PIPELINE_LABEL", "HARNESS_BUILD_ID", "HUDSON_URL", "JENKINS_URL", "LAYERCI", "MAGNUM",
    "NETLIFY", "NEVERCODE", "NOW_BUILDER", "PROW_JOB_ID", "RELEASE_BUILD_ID", "RENDER", "SAILCI",
    "SCREWDRIVER", "SEMAPHORE", "STRIDER", "TEAMCITY_VERSION", "TF_BUILD", "TRAVIS", "VELA",
    "VERCEL", "WORKERS_CI", "XCS",
    // Test runners.
    "PYTEST_CURRENT_TEST", "PYTEST_VERSION", "BAZEL_TEST", "TEST_SRCDIR", "AUTOPKGTEST_TMP",
    // Package builds. Users' own profiles set `DEB_BUILD_OPTIONS` and `HOMEBREW_PREFIX`.
    "DEB_BUILD_ARCH", "DEB_HOST_ARCH", "RPM_BUILD_ROOT", "RPM_PACKAGE_NAME",
    "HOMEBREW_FORMULA_PREFIX", "HOMEBREW_BREW_FILE",
    // These need a second look, which `shows_automation` takes.
    "NIX_BUILD_TOP", "PWD", "TASK_ID", "NODE",
];

/// The variable which shows that CI, a test runner or a package's build started this process.
pub(crate) fn automation() -> Option<&'static str> {
    let is_set = |name: &str| env::var_os(name).is_some();
    let found = env::vars_os().filter_map(|(name, value)| shows_automation(&name, &value, &is_set));
    found.min_by_key(|name| AUTOMATION.iter().position(|known| known == name))
}

fn shows_automation(
    name: &OsStr,
    value: &OsStr,
    is_set: &dyn Fn(&str) -> bool,
) -> Option<&'static str> {
    let name = *AUTOMATION.iter().find(|known| match cfg!(windows) {
        true => name.eq_ignore_ascii_case(known),
        false => name == **known,
    })?;
    let is_sure = match name {
        // `nix-shell` and `nix develop` give a person the environment of a build.
        "NIX_BUILD_TOP" => !is_set("IN_NIX_SHELL"),
        // Bazel sets no variable of its own for a build's actions.
        "PWD" => value.to_string_lossy().contains("/execroot/"),
        // Taskcluster.
        "TASK_ID" => is_set("RUN_ID"),
        // A build on Heroku.
        "NODE" => value
            .to_string_lossy()
            .contains("/app/.heroku/node/bin/node"),
        _ => true,
    };
    (is_sure && is_on(value)).then_some(name)
}

/// Whether Python's `multiprocessing` has started this process, by `spawn` or by `forkserver`. Such
/// a worker imports its parent's modules again, and so would start its parent's reporter.
pub(crate) fn is_python_worker() -> bool {
    let mut arguments = env::args_os().skip_while(|argument| argument != "-c");
    let code = arguments.nth(1).unwrap_or_default();
    let code = code.to_string_lossy();
    code.contains("from multiprocessing.spawn import")
        || code.contains("from multiprocessing.forkserver import")
}

#[cfg(test)]
mod tests {
    fn automation(variables: &str) -> Option<&'static str> {
        let pairs = || variables.split(' ').filter_map(|pair| pair.split_once('='));
        let is_set = |wanted: &str| pairs().any(|(name, _)| name == wanted);
        pairs().find_map(|(name, value)| {
            super::shows_automation(name.as_ref(), value.as_ref(), &is_set)
        })
    }

    #[test]
    fn ci_test_runners_and_package_builds_are_automation() {
        for variables in [
            "CI=True GITHUB_ACTIONS=true",
            "bamboo_planKey=ACME-MAIN",
            "GO_PIPELINE_LABEL=12 CI=false",
            "PYTEST_CURRENT_TEST=test_cli.py::test_help",
            "NIX_BUILD_TOP=/build",
            "DEB_BUILD_ARCH=amd64",
            "RPM_PACKAGE_NAME=acme",
            "HOMEBREW_FORMULA_PREFIX=/opt/homebrew/Cellar/acme/1.0 HOMEBREW_PREFIX=/opt/homebrew",
            "BAZEL_TEST=1",
            "PWD=/cache/bazel/1f/sandbox/linux-sandbox/3/execroot/_main",
            // Taskcluster counts a task's runs from zero.
            "TASK_ID=fN1SbArXTPSVFNUvaOlinQ RUN_ID=0",
        ] {
            assert_eq!(automation(variables), variables.split('=').next());
        }
    }

    #[test]
    fn a_users_own_shell_is_not() {
        for variables in [
            "CI=false TRAVIS= DRONE=0",
            "NIX_BUILD_TOP=/run/user/1000 IN_NIX_SHELL=impure NIX_STORE=/nix/store",
            "HOMEBREW_PREFIX=/opt/homebrew HOMEBREW_CELLAR=/opt/homebrew/Cellar",
            "DEB_BUILD_OPTIONS=parallel=8 DEBEMAIL=me SOURCE_DATE_EPOCH=1",
            "RUN_ID=sweep-7 BUILD_ID=3 NODE=/usr/bin/node PWD=/home/me",
            "TASK_ID=3",
        ] {
            assert_eq!(automation(variables), None, "{variables}");
        }
    }
}
