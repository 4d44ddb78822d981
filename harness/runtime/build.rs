//! Tells `yang-cobol` where this crate lies, and each crate of the workspace that it uses.

use std::env;

fn main() -> Result<(), env::VarError> {
    let own = env::var("CARGO_MANIFEST_DIR")?;
    // With the whole path, Cargo also runs this again when the checkout has moved.
    println!("cargo::rerun-if-changed={own}/build.rs");
    println!("cargo::metadata=runtime={own}");
    for (variable, folder) in env::vars_os() {
        let name = variable.to_str().and_then(|name| name.strip_prefix("DEP_YANG_")?.strip_suffix("_FOLDER"));
        if let Some(name) = name {
            println!("cargo::metadata={name}={}", folder.display());
        }
    }
    Ok(())
}
