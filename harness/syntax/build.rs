//! Tells the crates that cache what they make of a tree where this one's source is, so that they can digest it.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=source={}/src", env!("CARGO_MANIFEST_DIR"));
}
