use yang_twin::prelude::*;

#[logic]
fn fact(n: u64) -> u64 {
    if n == 0 { 1 } else { n * fact(n - 1) }
}

/// `u` is cleared on each outer pass, so it gains `v` once too few. The invariants say just that.
#[requires(1 <= n && n <= 20)]
#[ensures(result == fact(n))] // refuted: postcondition
pub fn factorial(n: u64) -> u64 {
    let mut r = 1;
    let mut u = 1;
    while r < n {
        invariant!(1 <= r && r <= n);
        invariant!(u == fact(r - 1));
        variant!(n - r);
        let v = u;
        u = 0;
        let mut s = 1;
        while s <= r {
            invariant!(1 <= s && s <= r + 1);
            invariant!(u == (s - 1) * v);
            variant!(r + 1 - s);
            u += v;
            s += 1;
        }
        r += 1;
    }
    u
}
