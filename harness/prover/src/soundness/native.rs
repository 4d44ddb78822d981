//! What code really does, found by compiling it with nothing of the prover's in between.

use std::{fs, process::Command};

/// A function of `a` and `b`, each of 8 bits.
pub struct Function {
    /// Such as `(a: i8, b: u8) -> i32`.
    pub signature: String,
    pub body: String,
}

/// Functions, and the items that they use.
pub struct Module {
    pub items: String,
    pub functions: Vec<Function>,
}

/// The arguments, and the result as Rust would write it. `None` is a panic.
pub type Sample = (i32, i32, Option<String>);

const MAIN: &str = r#"
fn sample<A: TryFrom<i32>, B: TryFrom<i32>, R: std::fmt::Debug>(f: fn(A, B) -> R) {
    for (x, y) in POINTS.iter().flat_map(|x| POINTS.iter().map(move |y| (*x, *y))) {
        if let (Ok(a), Ok(b)) = (A::try_from(x), B::try_from(y)) {
            let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| f(a, b)));
            print!("{x}|{y}|{};", result.map_or("panic".into(), |result| format!("{result:?}")));
        }
    }
    println!();
}
"#;

/// Each function on every pair of `points` that its types can hold.
pub fn sample(modules: &[Module], points: &[i32]) -> Vec<Vec<Sample>> {
    let mut text =
        format!("mod decimal {{ {} }}\nconst POINTS: &[i32] = &{points:?};{MAIN}", yang_twin::DECIMAL_SOURCE);
    text += &format!("mod table {{ {} }}\n", yang_twin::TABLE_SOURCE);
    text += "macro_rules! invariant { ($($t:tt)*) => {} }\nmacro_rules! variant { ($($t:tt)*) => {} }\n";
    let mut main = String::from("fn main() { std::panic::set_hook(Box::new(|_| {}));\n");
    for (module, Module { items, functions }) in modules.iter().enumerate() {
        text += &format!("mod m{module} {{ use crate::{{decimal::*, table::*}}; {items}\n");
        for (at, Function { signature, body }) in functions.iter().enumerate() {
            text += &format!("pub fn f{at}{signature} {{ {body} }}\n");
            main += &format!("sample(m{module}::f{at});\n");
        }
        text += "}\n";
    }
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("native.rs"), text + &main + "}").unwrap();
    let built = Command::new("rustc")
        .args(["--edition=2024", "--cap-lints=allow", "native.rs"])
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let printed = String::from_utf8(Command::new(folder.path().join("native")).output().unwrap().stdout).unwrap();
    let read = |sample: &str| {
        let parts: Vec<_> = sample.split('|').collect();
        (
            parts[0].parse().unwrap(),
            parts[1].parse().unwrap(),
            Some(parts[2].to_owned()).filter(|result| result != "panic"),
        )
    };
    let samples: Vec<_> = printed.lines().map(|line| line.split_terminator(';').map(read).collect()).collect();
    assert_eq!(samples.len(), modules.iter().map(|module| module.functions.len()).sum::<usize>());
    samples
}
