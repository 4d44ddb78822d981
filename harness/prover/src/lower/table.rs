//! The models of `yang_twin::Table`, and the intrinsics that they are written with.

use crate::{
    ir::{Expr, Kind, Shift},
    ty::Ty,
};

pub(super) const MODELS: &str = include_str!("table.txt");

pub(super) fn intrinsic(name: &str, args: &[Expr]) -> Option<Expr> {
    let parts = Box::new(<&[Expr; 2]>::try_from(args).ok()?.clone());
    Some(match name {
        "rank" => Expr::new(Kind::Rank(parts), Ty::USIZE),
        "opened" => Expr::new(Kind::Shift(Shift::Open, parts), args[0].ty.clone()),
        "closed" => Expr::new(Kind::Shift(Shift::Close, parts), args[0].ty.clone()),
        _ => return None,
    })
}
