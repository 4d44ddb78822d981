use yang_twin::prelude::*;

const DAYS: [u8; 12] = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

#[requires(1 <= month && month <= 12)]
#[ensures(28 <= result && result <= 31)]
fn days(month: u8) -> u8 {
    DAYS[(month - 1) as usize]
}

#[logic]
fn sum(items: &[u32], n: usize) -> u64 {
    if n == 0 { 0 } else { sum(items, n - 1) + items[n - 1] as u64 }
}

#[requires(items.len() <= 1000)]
#[ensures(result == sum(items, items.len()))]
fn total(items: &[u32]) -> u64 {
    let mut total = 0;
    for (i, item) in items.iter().enumerate() {
        invariant!(total == sum(items, i) && total <= i as u64 * u32::MAX as u64);
        total += u64::from(*item);
    }
    total
}

#[ensures(result == text.iter().all(|byte| byte.is_ascii_digit()))]
fn is_numeric(text: &[u8]) -> bool {
    for i in 0..text.len() {
        invariant!(forall(0..i, |k| b'0' <= text[k] && text[k] <= b'9'));
        if !matches!(text[i], b'0'..=b'9') {
            return false;
        }
    }
    true
}

#[ensures(items.len() == old(items.len()))]
#[ensures(forall(0..items.len(), |k| items[k] == old(items[items.len() - 1 - k])))]
fn reverse(items: &mut [i32]) {
    let n = items.len();
    for i in 0..n / 2 {
        invariant!(forall(0..i, |k| items[k] == old(items)[n - 1 - k]));
        invariant!(forall(i..n - i, |k| items[k] == old(items)[k]));
        invariant!(forall(n - i..n, |k| items[k] == old(items)[n - 1 - k]));
        items.swap(i, n - 1 - i);
    }
}

#[logic]
fn sorted(items: &[i32], end: usize) -> bool {
    forall(0..end, |j| forall(0..j, |i| items[i] <= items[j]))
}

#[ensures(sorted(items, items.len()))]
fn selection_sort(items: &mut [i32]) {
    let n = items.len();
    for i in 0..n {
        invariant!(sorted(items, i));
        invariant!(forall(0..i, |p| forall(i..n, |q| items[p] <= items[q])));
        let mut least = i;
        for j in i + 1..n {
            invariant!(i <= least && least < j);
            invariant!(forall(i..j, |k| items[least] <= items[k]));
            if items[j] < items[least] {
                least = j;
            }
        }
        items.swap(i, least);
    }
}

#[ensures(result.len() <= items.len() && forall(0..result.len(), |k| result[k] > 0))]
fn positive(items: &[i8]) -> Vec<i8> {
    let mut kept = Vec::new();
    for i in 0..items.len() {
        invariant!(kept.len() <= i && forall(0..kept.len(), |k| kept[k] > 0));
        if items[i] > 0 {
            kept.push(items[i]);
        }
    }
    kept
}

#[ensures(result == items.contains(&key))]
#[variant(items.len())]
fn holds(items: &[u8], key: u8) -> bool {
    match items {
        [] => false,
        [first, rest @ ..] => *first == key || holds(rest, key),
    }
}

#[requires(record.len() >= 4)]
#[ensures(result == (record[1] == b'O' && record[2] == b'K'))]
fn is_ok(record: &[u8]) -> bool {
    &record[1..3] == b"OK"
}

#[requires(row < 3 && column < 3)]
#[ensures(result[row][column] == 7 && result[(row + 1) % 3][column] == 0)]
fn marked(row: usize, column: usize) -> [[u8; 3]; 3] {
    let mut grid = [[0; 3]; 3];
    grid[row][column] = 7;
    grid
}

/// No term in the code names the next partial sum, which is what bounds the addition.
#[requires(forall(0..=items.len(), |k| sum(items, k) <= u32::MAX as u64))]
#[ensures(result as u64 == sum(items, items.len()))]
fn narrow_total(items: &[u32]) -> u32 {
    let mut total = 0;
    for i in 0..items.len() {
        invariant!(total as u64 == sum(items, i));
        total += items[i];
    }
    total
}
