use yang_twin::prelude::*;

#[logic]
#[variant(n)]
fn fact(n: u64) -> u64 {
    if n == 0 { 1 } else { n * fact(n - 1) }
}

/// Factorial on a machine that can only add: `u` grows by `v`, `r` times over.
#[requires(n <= 20)]
#[ensures(result == fact(n))]
pub fn factorial(n: u64) -> u64 {
    let (mut r, mut s) = (1, 1);
    let (mut u, mut v) = (1, 1);
    while r < n {
        invariant!(1 <= r && (r <= n || r == 1));
        invariant!(1 <= s && s <= r);
        invariant!(v == fact(r) && u == s * v);
        variant!(n - r, r - s);
        u += v;
        s += 1;
        if s > r {
            r += 1;
            s = 1;
            v = u;
        }
    }
    v
}
