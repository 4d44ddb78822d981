use yang_twin::prelude::*;

#[requires(rest.len() > 0)]
#[ensures(rest.len() == old(rest.len()) - 1)]
fn advance(rest: &mut &[u8]) {
    *rest = &rest[1..];
}

/// Were the length taken to stay, the callee's postcondition would prove anything.
#[requires(rest.len() > 0)]
fn second(mut rest: &[u8]) -> u8 {
    advance(&mut rest);
    rest[0] // unproved: index in bounds
}
