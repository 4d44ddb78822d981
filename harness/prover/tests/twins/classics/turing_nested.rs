use yang_twin::prelude::*;

#[logic]
fn fact(n: u64) -> u64 {
    if n == 0 { 1 } else { n * fact(n - 1) }
}

#[requires(n <= 20)]
#[ensures(result == fact(n))]
pub fn factorial(n: u64) -> u64 {
    let mut r = 0;
    let mut u = 1;
    while r < n {
        invariant!(r <= n);
        invariant!(u == fact(r));
        variant!(n - r);
        let v = u;
        let mut s = 1;
        while s <= r {
            invariant!(1 <= s && s <= r + 1);
            invariant!(u == s * v);
            variant!(r + 1 - s);
            u += v;
            s += 1;
        }
        r += 1;
    }
    u
}
