//! The generator's templates for keyed tables and for the order of values that have parts.

/// Each gives an `i16`.
pub const NUMBERS: &[&str] = &[
    "({ let mut m = Table::<u8, i16>::new(); let _ = m.insert(b % 3, $N); let _ = m.insert(1, $N); m.get(&($K % 3)).copied().unwrap_or($N) })",
    "({ let mut m = Table::<(i8, bool), i16>::new(); let _ = m.insert((a, true), $N); let _ = m.insert(($K, false), $N); m[0].1 })",
    "({ let mut m = Table::new(); let _ = m.insert([b, 1], $N); let was = m.update(&[$K, 1], $N); was.unwrap_or(0) + m[0].1 })",
    "({ let mut m = Table::new(); let _ = m.insert($N, $N); let _ = m.insert($N, x); m.remove(&y); m[m.len() - 1].1 })",
    "({ let mut m = Table::new(); let _ = m.insert($N, ()); let _ = m.insert($N, ()); m.rank(&$N) as i16 })",
    "(($N, $N).max(($N, $N)).1)",
    "(std::cmp::min([$N, $N], [$N, $N])[1])",
    "i16::from((Some($N), b > $K) <= (a.checked_abs().map(|n| n as i16), true))",
    "i16::from(t[..at] < [$N, $N][..])",
    "i16::from([b, $K].cmp(b\"\\x05\\x09\").is_lt())",
];
