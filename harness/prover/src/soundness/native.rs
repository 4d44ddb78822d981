//! What code really does, found by compiling it with nothing of the prover's in between.

use std::{fs, process::Command};

/// A function of `a` and `b`, each of 8 bits.
pub struct Function {
    /// Such as `(a: i8, b: u8) -> i32`.
    pub signature: String,
    pub body: String,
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
pub fn sample(functions: &[Function], points: &[i32]) -> Vec<Vec<Sample>> {
    let mut text = format!(
        "mod decimal {{ {} }}\nuse decimal::*;\nconst POINTS: &[i32] = &{points:?};{MAIN}",
        yang_twin::DECIMAL_SOURCE
    );
    text += "macro_rules! invariant { ($($t:tt)*) => {} }\nfn main() { std::panic::set_hook(Box::new(|_| {}));\n";
    for Function { signature, body } in functions {
        text += &format!("{{ fn f{signature} {{ {body} }} sample(f); }}\n");
    }
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("native.rs"), text + "}").unwrap();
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
    assert_eq!(samples.len(), functions.len());
    samples
}
