//! Compiles the run-time library, which this crate embeds, and digests all that shapes a build.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
    process::Command,
};

use yang_side::{WIRE_SOURCE, digest};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=runtime");
    println!("cargo::rerun-if-changed=src");
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    let shared = [WIRE_SOURCE.into(), fs::read("build.rs")?];
    let runtime = digest(contents("runtime".as_ref())?.iter().chain(&shared));
    println!("cargo::rustc-env=RUNTIME_DIGEST={runtime}");
    let builder = digest(contents("src".as_ref())?);
    println!("cargo::rustc-env=BUILDER_DIGEST={builder}");

    let stamp = out.join("compiled");
    if fs::read_to_string(&stamp).is_ok_and(|compiled| compiled == runtime) {
        return Ok(());
    }
    fs::write(&stamp, "")?;
    // The library takes nothing from `yang_side` but the protocol, so this stands in for it.
    fs::write(out.join("wire.rs"), WIRE_SOURCE)?;
    fs::write(out.join("yang_side.rs"), "pub mod wire;")?;
    let mut protocol = rustc("rlib");
    protocol.arg(out.join("yang_side.rs"));
    run(protocol.arg("--out-dir").arg(&out))?;

    let mut library = rustc("cdylib");
    library.args(["runtime/lib.rs", "--crate-name=yang_cobol"]);
    library.arg("-Clink-arg=-Wl,-soname,libyang_cobol.so");
    library.args(["--extern", "yang_side", "-L"]).arg(&out);
    run(library.arg("--out-dir").arg(&out))?;
    fs::write(stamp, runtime)
}

/// The bytes of every file under `folder`, in the order of their paths.
fn contents(folder: &Path) -> io::Result<Vec<Vec<u8>>> {
    let entries = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    let mut all = Vec::new();
    for path in paths {
        match path.is_dir() {
            true => all.extend(contents(&path)?),
            false => all.push(fs::read(path)?),
        }
    }
    Ok(all)
}

fn rustc(kind: &str) -> Command {
    let mut command = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    command.args(["--edition=2024", "--crate-type", kind, "--cap-lints=allow"]);
    command.args(["-Copt-level=2", "-Ccodegen-units=1", "-Cpanic=abort", "-Cstrip=debuginfo"]);
    command.args(env::var("TARGET").map(|target| format!("--target={target}")));
    command.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    command
}

fn run(command: &mut Command) -> io::Result<()> {
    match command.status()?.success() {
        true => Ok(()),
        false => Err(io::Error::other("the run-time library does not compile")),
    }
}
