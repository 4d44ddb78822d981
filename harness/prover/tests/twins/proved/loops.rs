use yang_twin::prelude::*;

#[requires(n <= 1_000_000)]
#[ensures(2 * result == n * (n + 1))]
fn triangle(n: u64) -> u64 {
    let mut sum = 0;
    for i in 1..=n {
        invariant!(2 * sum == i * (i - 1));
        sum += i;
    }
    sum
}

#[ensures(result * result <= n && n < (result + 1) * (result + 1))]
fn root(n: u32) -> u64 {
    let mut r: u64 = 0;
    while (r + 1) * (r + 1) <= n as u64 {
        invariant!(r * r <= n);
        variant!(n - r);
        r += 1;
    }
    r
}

#[logic]
fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

#[ensures(result == gcd(a, b))]
fn euclid(mut a: u64, mut b: u64) -> u64 {
    while b != 0 {
        invariant!(gcd(a, b) == gcd(old(a), old(b)));
        variant!(b);
        (a, b) = (b, a % b);
    }
    a
}

#[logic]
fn fib(n: u32) -> u64 {
    match n {
        0 | 1 => n as u64,
        _ => fib(n - 1) + fib(n - 2),
    }
}

#[requires(n <= 90)]
#[ensures(result == fib(n))]
fn fibonacci(n: u32) -> u64 {
    let (mut a, mut b) = (0, 1);
    for i in 0..n {
        invariant!(a == fib(i) && b == fib(i + 1));
        (a, b) = (b, a + b);
    }
    a
}

#[logic]
fn power(base: u64, n: u32) -> u64 {
    if n == 0 { 1 } else { base * power(base, n - 1) }
}

#[requires(n < 64)]
#[ensures(result == power(2, n))]
#[variant(n)]
fn doubled(n: u32) -> u64 {
    if n == 0 { 1 } else { 2 * doubled(n - 1) }
}

/// A lemma: nothing but a contract and the steps of its proof.
#[ensures(power(3, n) > n)]
#[variant(n)]
fn power_grows(n: u32) {
    if n > 0 {
        power_grows(n - 1);
    }
}

#[ensures(result <= n && result % 7 == 0)]
fn down_to_multiple(n: u8) -> u8 {
    let mut at = n;
    loop {
        invariant!(at <= n);
        variant!(at);
        if at % 7 == 0 {
            break at;
        }
        at -= 1;
    }
}

#[ensures(result <= 100)]
fn pairs(n: u8) -> u32 {
    let mut count = 0;
    'rows: for i in (0..10).rev() {
        invariant!(count <= 10 * (9 - i));
        for j in (0..20).step_by(2) {
            invariant!(2 * count <= 20 * (9 - i) + j);
            if i + j == n {
                continue 'rows;
            }
            count += 1;
        }
    }
    count
}

#[ensures(result == (n % 2 == 0))]
#[variant(n)]
fn is_even(n: u8) -> bool {
    n == 0 || is_odd(n - 1)
}

#[ensures(result == (n % 2 == 1))]
#[variant(n)]
fn is_odd(n: u8) -> bool {
    n != 0 && is_even(n - 1)
}
