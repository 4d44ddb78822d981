use std::cmp::{Ordering, max};
use yang_twin::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Grade { High = 9, Low = 2, Middle = 5 }

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Due { Never, On(u16, bool) }

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key { branch: [u8; 3], number: i32 }

#[ensures(result == matches!(grade, Grade::Low))]
fn variants_go_by_discriminant(grade: Grade) -> bool { grade < Grade::Middle }

#[ensures(result >= left && result >= right && result >= Due::Never)]
fn later(left: Due, right: Due) -> Due { max(left, right) }

#[ensures(result.branch <= left.branch && result.branch <= right.branch)]
fn first(left: Key, right: Key) -> Key { left.min(right) }

#[requires(a < b && b <= c)]
#[ensures(matches!(result, Ordering::Less))]
fn keys_are_transitive(a: [u8; 16], b: [u8; 16], c: [u8; 16]) -> Ordering { a.cmp(&c) }

#[ensures(result == (a.0 < b.0 || (a.0 == b.0 && !a.1 && b.1)))]
fn pairs(a: (u8, bool), b: (u8, bool)) -> bool { a < b }

#[ensures(result)]
fn nothing_comes_first(n: u8) -> bool { None < Some(n) && "AB" < "ABC" && "B" > "ABC" }

#[ensures(!result || text.len() > 0)]
fn is_late(text: &str) -> bool { text >= "M" }

#[ensures(!(result && b < a))]
fn slices(a: &[u8], b: &[u8]) -> bool { a < b }
