//! Type inference within one function, by unification. As in Rust, a literal takes its type from
//! any of its uses, and is `i32` if none says.

use std::sync::Arc;

use crate::ty::{IntTy, Ty};

#[derive(Clone)]
enum Slot {
    Free,
    Integer,
    Known(Ty),
    /// That of [`Ty::REFUSED`], which fits any type and is never settled.
    Refused,
}

pub(super) struct Inference(Vec<Slot>);

impl Default for Inference {
    fn default() -> Self {
        Self(vec![Slot::Refused])
    }
}

impl Inference {
    pub fn unknown(&mut self) -> Ty {
        self.0.push(Slot::Free);
        Ty::Unknown(self.0.len() - 1)
    }

    /// The type as far as it is known at the top.
    pub fn head(&self, ty: &Ty) -> Ty {
        let mut ty = ty;
        while let Ty::Unknown(id) = ty
            && let Slot::Known(known) = &self.0[*id]
        {
            ty = known;
        }
        ty.clone()
    }

    /// The type as far as it is known throughout.
    pub fn resolved(&self, ty: &Ty) -> Ty {
        let part = |part: &Ty| Arc::new(self.resolved(part));
        match self.head(ty) {
            Ty::Tuple(parts) => Ty::Tuple(parts.iter().map(|part| self.resolved(part)).collect()),
            Ty::Seq(length, item) => Ty::Seq(length, part(&item)),
            Ty::Option(some) => Ty::Option(part(&some)),
            Ty::Result(ok, error) => Ty::Result(part(&ok), part(&error)),
            other => other,
        }
    }

    pub fn is_integer(&self, ty: &Ty) -> bool {
        match self.head(ty) {
            Ty::Unknown(id) => matches!(self.0[id], Slot::Integer),
            known => known.is_integer(),
        }
    }

    /// Whether `ty` can be an integer, which from now on it is.
    pub fn make_integer(&mut self, ty: &Ty) -> bool {
        match self.head(ty) {
            refused if refused == Ty::REFUSED => return true,
            Ty::Unknown(id) => self.0[id] = Slot::Integer,
            _ => {}
        }
        self.is_integer(ty)
    }

    /// Makes two types the same, if they can be. `loosely`, as in a contract, all integers are one
    /// type, and so are all sequences of one item.
    pub fn unify(&mut self, left: &Ty, right: &Ty, loosely: bool) -> bool {
        match (self.head(left), self.head(right)) {
            (left, right) if left == right => true,
            (refused, other) | (other, refused) if refused == Ty::REFUSED => {
                for (id, slot) in self.0.iter_mut().enumerate().skip(1) {
                    if other.holds(&|part| *part == Ty::Unknown(id)) && !matches!(slot, Slot::Known(_)) {
                        *slot = Slot::Known(Ty::REFUSED);
                    }
                }
                true
            }
            (Ty::Unknown(id), other) | (other, Ty::Unknown(id)) => {
                let fits = !matches!(self.0[id], Slot::Integer) || self.make_integer(&other);
                let fits = fits && !self.resolved(&other).holds(&|part| *part == Ty::Unknown(id));
                if fits {
                    self.0[id] = Slot::Known(other);
                }
                fits
            }
            (Ty::Tuple(left), Ty::Tuple(right)) => {
                left.len() == right.len()
                    && left.iter().zip(&*right).all(|(left, right)| self.unify(left, right, loosely))
            }
            (Ty::Seq(left_length, left), Ty::Seq(right_length, right)) => {
                (loosely || left_length == right_length) && self.unify(&left, &right, loosely)
            }
            (Ty::Option(left), Ty::Option(right)) => self.unify(&left, &right, loosely),
            (Ty::Result(left_ok, left_error), Ty::Result(ok, error)) => {
                self.unify(&left_ok, &ok, loosely) && self.unify(&left_error, &error, loosely)
            }
            (left, right) => loosely && left.is_integer() && right.is_integer(),
        }
    }

    /// Settles whatever is still open.
    pub fn fall_back(&mut self, loosely: bool) {
        for slot in &mut self.0 {
            *slot = match slot {
                Slot::Free => Slot::Known(Ty::unit()),
                Slot::Integer if loosely => Slot::Known(Ty::Math),
                Slot::Integer => Slot::Known(Ty::Int(IntTy::I32)),
                Slot::Known(_) | Slot::Refused => continue,
            };
        }
    }
}
