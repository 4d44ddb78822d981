use yang_twin::prelude::*;

#[logic]
#[variant(n)]
fn fact(n: u64) -> u64 {
    if n == 0 { 1 } else { n * fact(n - 1) }
}

#[requires(n <= 20)]
#[ensures(result == fact(n))]
pub fn factorial(n: u64) -> u64 {
    let mut i = 0;
    assert!(i == 0 && i <= n);
    let mut product = 1;
    assert!(product == fact(i));
    while i < n {
        invariant!(i <= n && product == fact(i));
        variant!(n - i);
        assert!(i < n && product == fact(i));
        i += 1;
        assert!(i <= n && product == fact(i - 1));
        product *= i;
        assert!(product == fact(i));
    }
    assert!(i == n);
    product
}
