//! The files that `yang` proves are ordinary Rust: Cargo builds them against `yang-twin`, unchanged.

macro_rules! twins {
    ($($name:ident $path:literal)*) => {$(
        #[allow(unused, clippy::all, reason = "these are examples of what can be proved")]
        #[path = $path]
        mod $name;
    )*};
}

twins! {
    turing "../twins/classics/turing.rs"
    binary_search "../twins/classics/binary_search.rs"
    recursive_search "../twins/classics/recursive_search.rs"
    annotated_factorial "../twins/classics/annotated_factorial.rs"
    integers "../twins/proved/integers.rs"
    loops "../twins/proved/loops.rs"
    sequences "../twins/proved/sequences.rs"
    records "../twins/proved/records.rs"
    decimals "../twins/proved/decimals.rs"
}

#[test]
fn twins_run_under_cargo() {
    assert_eq!(turing::factorial(20), 2_432_902_008_176_640_000);
    assert_eq!(annotated_factorial::factorial(5), 120);
    assert_eq!(binary_search::search(&[1, 3, 5], 5), Some(2));
    assert_eq!(recursive_search::find(&[7, 8, 9], 7, 2), 0);
}
