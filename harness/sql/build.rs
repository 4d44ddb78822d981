//! Says where this crate lies, since `yang-cobol` compiles it again as part of the run-time library.

fn main() -> Result<(), std::env::VarError> {
    let folder = std::env::var("CARGO_MANIFEST_DIR")?;
    // With the whole path, Cargo also runs this again when the checkout has moved.
    println!("cargo::rerun-if-changed={folder}/build.rs");
    println!("cargo::metadata=folder={folder}");
    Ok(())
}
