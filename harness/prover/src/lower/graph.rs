//! Who calls whom: which functions are recursive, and which a contract may name.

use super::Result;
use crate::{
    ir::{Call, Expr, Function, FunctionId, Kind, Passing, Program, Role},
    source::{Objection, refuse},
};

fn calls<'p>(function: &'p Function, roots: impl IntoIterator<Item = &'p Expr>) -> Vec<&'p Call> {
    let mut calls = Vec::new();
    for root in roots {
        root.walk(&function.loops, &mut |part| {
            if let Kind::Call(call) = &part.kind {
                calls.push(&**call);
            }
        });
    }
    calls
}

/// The claims that are read wherever the function is used in a contract.
fn header(function: &Function) -> impl Iterator<Item = &Expr> {
    let ensures = function.ensures.iter().filter(|_| function.role == Role::Logic);
    let claims = function.requires.iter().chain(ensures).map(|clause| &clause.claim);
    claims.chain(&function.variant).map(|&claim| &function.claims[claim])
}

fn callees(function: &Function) -> Vec<FunctionId> {
    let calls = calls(function, header(function).chain([&function.body]));
    let mut callees: Vec<_> = calls.iter().map(|call| call.callee).collect();
    if let Role::Computed(logic) = function.role {
        callees.push(logic);
    }
    callees
}

/// Every function that each one leads to, in order of id.
fn reachable(program: &Program) -> Vec<Vec<FunctionId>> {
    let callees: Vec<_> = program.functions.iter().map(callees).collect();
    let from = |first: &Vec<FunctionId>| {
        let mut found = std::collections::BTreeSet::new();
        let mut waiting = first.clone();
        while let Some(next) = waiting.pop() {
            if found.insert(next) {
                waiting.extend(&callees[next]);
            }
        }
        found.into_iter().collect()
    };
    callees.iter().map(from).collect()
}

pub(super) fn analyse(program: &mut Program) -> Vec<Objection> {
    let reachable = reachable(program);
    for (id, function) in program.functions.iter_mut().enumerate() {
        let leads_back = |other: &&FunctionId| reachable[**other].binary_search(&id).is_ok();
        function.cycle = reachable[id].iter().find(leads_back).copied();
    }
    // Recursion among `#[logic]` functions is unfolded on demand, so it hides nothing.
    let is_plain =
        |function: &Function| function.role != Role::Code || (function.loops.is_empty() && function.cycle.is_none());
    let plain: Vec<_> = program.functions.iter().map(is_plain).collect();
    for (id, function) in program.functions.iter_mut().enumerate() {
        function.is_transparent = plain[id] && reachable[id].iter().all(|&other| plain[other]);
    }
    program.functions.iter().filter_map(|function| check_contracts(program, function).err()).collect()
}

fn check_contracts(program: &Program, function: &Function) -> Result<()> {
    let body = Some(&function.body).filter(|_| function.role == Role::Logic);
    for call in calls(function, function.claims.iter().chain(body)) {
        let callee = &program.functions[call.callee];
        let changes = callee.params.iter().any(|param| param.passing == Passing::Mutable);
        if callee.role == Role::Code && (!callee.is_transparent || changes) {
            let name = &callee.name;
            return refuse(
                call.span,
                format!(
                    "a contract cannot call `{name}`, which loops, recurses or takes `&mut`; write a `#[logic]` function for it"
                ),
            );
        }
    }
    let is_circular = |call: &&Call| function.cycle.is_some() && program.functions[call.callee].cycle == function.cycle;
    match calls(function, header(function)).into_iter().find(is_circular) {
        Some(call) => refuse(
            call.span,
            format!("the contract of `{}` depends on the function itself; state it without this call", function.name),
        ),
        None => Ok(()),
    }
}
