use yang_twin::prelude::*;

#[requires(x > 5 && x < 3)] // unproved: precondition is satisfiable
#[ensures(result == 42)]
fn vacuous(x: i32) -> i32 {
    x
}

#[logic]
fn endless(n: u64) -> u64 { // unproved: variant
    endless(n) + 1
}

#[ensures(result == endless(0))] // unproved: postcondition
fn from_endless() -> u64 {
    0
}

#[logic]
#[variant(n)] // unproved: variant
fn baseless(n: u64) -> u64 {
    baseless(n - 1) + 1
}

#[ensures(result == 0)]
fn no_variant(mut n: u32) -> u32 {
    while n > 0 { // unproved: variant
        n -= 1;
    }
    n
}

#[ensures(false)]
fn circular(n: u32) { // unproved: variant
    circular(n)
}

#[variant(n)]
fn climbs(n: u8) -> u8 {
    if n > 200 { 0 } else { climbs(n + 1) } // refuted: variant
}

/// True, but the invariant is too weak to show it, so no input can refute it.
#[ensures(result == n)] // unproved: postcondition
fn weak(n: u8) -> u8 {
    let mut i = 0;
    while i < n {
        variant!(n - i);
        i += 1;
    }
    i
}

#[requires(x > 0)]
#[ensures(result < x)]
fn previous(x: u32) -> u32 {
    x - 1
}

fn careless(x: u32) -> u32 {
    previous(x) // refuted: precondition
}

#[requires(items[at] > 0)] // unproved: precondition is defined
fn unguarded(items: &[i32], at: usize) {}

#[ensures(forall(0..=items.len(), |k| items[k] <= 255))] // refuted: postcondition
fn past_the_end(items: &[u8]) {}

/// `n` in a postcondition is the caller's, whatever the body does to its copy.
#[ensures(result == n)] // refuted: postcondition
fn changes_its_copy(mut n: u8) -> u8 {
    n /= 2;
    n
}

#[ensures(*x == old(*x))] // refuted: postcondition
fn changes_in_a_loop(x: &mut u8) {
    for _ in 0..2 {
        clear(x);
    }
}

fn clear(x: &mut u8) {
    *x = 0;
}

#[requires(true)]
fn asserts(x: u8) {
    assert!(x + 1 <= 255); // refuted: assertion
}

fn unwraps(items: &[u8]) -> u8 {
    *items.first().unwrap() // refuted: no panic
}

fn reaches(x: u8) -> u8 {
    match x {
        0..=127 => x,
        129.. => 0,
        _ => unreachable!("{}", x), // refuted: unreachable
    }
}

fn reads_too_far(items: &[u8]) -> u8 {
    let mut most = 0;
    for i in 0..=items.len() {
        most = items[i].max(most); // refuted: index in bounds
    }
    most
}

fn skips_a_step(n: u8) {
    let mut i = 0;
    while i < n {
        variant!(n - i); // refuted: variant
        if i == 3 {
            continue;
        }
        i += 1;
    }
}

const ZERO: u8 = 0;

#[ensures(result)] // refuted: postcondition
fn constant_is_no_binding(x: u8) -> bool {
    match x {
        ZERO => true,
        _ => false,
    }
}

#[depends(result: a)] // unproved: depends
fn leaks_by_control(a: u8, secret: bool) -> u8 {
    if secret {
        return 0;
    }
    a
}

#[depends(result: a)] // unproved: depends
fn leaks_by_loop(a: u8, secret: u8) -> u8 {
    let mut out = a;
    for i in 0..3 {
        if i == secret {
            break;
        }
        out /= 2;
    }
    out
}

#[depends(result: a, b)] // unproved: depends
fn ignores(a: u8, b: u8) -> u8 {
    let mut out = b;
    out = a;
    out
}

fn set(place: &mut u8, value: u8) {
    *place = value;
}

/// The index is checked before `?` can leave.
#[requires(value.is_none() || !items.is_empty())]
fn borrows_first(items: &mut [u8], value: Option<u8>) -> Option<()> {
    set(&mut items[0], value?); // refuted: index in bounds
    Some(())
}

/// With no contract attribute, Cargo's build runs these, in the machine's arithmetic.
fn asserts_as_code(x: u8) {
    assert!(x + 1 > x); // refuted: no overflow
    assert_ne!(x, 7); // refuted: assertion
}

#[ensures(result == x.len())] // refuted: postcondition
fn exchanges_slices<'a>(mut x: &'a [u8], mut y: &'a [u8]) -> usize {
    for _ in 0..1 {
        std::mem::swap(&mut x, &mut y);
    }
    x.len()
}
