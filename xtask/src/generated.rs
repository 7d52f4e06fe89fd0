//! The one list of generated files, which is both written and checked.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use telemetry_core::__ops::Folder;
use telemetry_core::review::folder_of;

fn folders(root: &Path) -> Vec<Folder> {
    vec![
        folder_of(
            &example_engine::APP,
            &root.join("examples/engine/telemetry"),
        ),
        telemetry_ops::review::folder_of(
            &example_engine::signals::CATALOG,
            &root.join("examples/engine/signals"),
        ),
        telemetry_ops::requests::review::folder_of::<example_engine::rows::Columns>(
            &root.join("examples/engine/request-rows"),
        ),
        folder_of(&example_tool::APP, &root.join("examples/tool/telemetry")),
        Folder::new(&root.join("schemas"), crate::schemas::files()),
    ]
}

pub(crate) fn generate(root: &Path) -> Result<u8> {
    let mut code = 0;
    for folder in folders(root) {
        // These folders hold nothing but generated files.
        for path in folder.left_over().map_err(|message| anyhow!(message))? {
            fs::remove_file(&path).with_context(|| format!("cannot delete {}", path.display()))?;
            println!("deleted {}", path.display());
        }
        code = code.max(folder.generate().print());
    }
    Ok(code)
}

pub(crate) fn check(root: &Path) -> u8 {
    let check = |folder: Folder| folder.check("cargo xtask generate").print();
    folders(root).into_iter().map(check).max().unwrap_or(0)
}
