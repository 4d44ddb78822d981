//! Lists the worked examples' files, so that `yang init --example` carries them with it.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
};

fn main() -> io::Result<()> {
    let root = env::current_dir()?;
    let mut list = String::from("&[\n");
    for example in entries(&root.join("specs"))?.into_iter().filter(|path| path.is_dir()) {
        let name = example.file_name().unwrap_or_default();
        for (folder, prefix) in [(example.clone(), ""), (root.join("corpora").join(name), "corpus")] {
            // A newcomer should meet the findings unexplained.
            for file in files_under(&folder)?.into_iter().filter(|file| !file.ends_with("verdicts.toml")) {
                let within = Path::new(prefix).join(file.strip_prefix(&folder).unwrap_or(&file));
                list += &format!("({name:?}, {within:?}, include_bytes!({file:?})),\n");
            }
        }
    }
    println!("cargo::rerun-if-changed=specs\ncargo::rerun-if-changed=corpora");
    let path = Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("examples.rs");
    fs::write(path, list + "]")
}

/// What a folder holds, in order and without hidden files.
fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| !path.file_name().unwrap_or_default().to_string_lossy().starts_with('.'));
    paths.sort();
    Ok(paths)
}

fn files_under(path: &Path) -> io::Result<Vec<PathBuf>> {
    if path.is_file() {
        return Ok(vec![path.to_owned()]);
    }
    Ok(entries(path)?.iter().map(|entry| files_under(entry)).collect::<io::Result<Vec<_>>>()?.concat())
}
