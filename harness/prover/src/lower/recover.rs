//! Going on after an objection, so that one run reports them all.
//!
//! What was refused takes the type [`Ty::REFUSED`], which fits everywhere. An error in an expression
//! with such an operand is only an echo of the first, and is left out.

use proc_macro2::{TokenStream, TokenTree};

use super::{
    Lowerer, Result,
    body::{Body, Mode},
    name_of,
};
use crate::{
    ir::{Access, Expr, Local},
    source::{Objection, Span, refuse},
    ty::Ty,
};

/// Fails for a reason that has been reported already.
pub(super) fn echo<T>() -> Result<T> {
    refuse(Span::default(), "")
}

pub(super) fn refused() -> Expr {
    Expr { ty: Ty::REFUSED, ..Expr::default() }
}

impl Lowerer<'_> {
    /// The value, or `None` once the objection is noted.
    pub(super) fn tolerate<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|objection| self.objections.push(objection)).ok()
    }

    /// Fails with all that was refused, in the order of the source and once for each place.
    pub(super) fn verdict(&mut self) -> Result<()> {
        let mut objections = std::mem::take(&mut self.objections);
        objections.sort_by_key(|objection| (objection.message.is_empty(), objection.span.start));
        objections.dedup_by(|later, earlier| later.message.is_empty() || later.span.start == earlier.span.start);
        let mut objections = objections.into_iter();
        objections.next().map_or(Ok(()), |first| Err(Objection { others: objections.collect(), ..first }))
    }
}

impl Body<'_, '_> {
    /// Runs `lower`, and gives `None` if it is refused. A model or a constant fails as a whole.
    pub fn recovering<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        let outer = std::mem::take(&mut self.has_refused_operand);
        let (floor, loops, in_old) = (self.floor, self.enclosing.len(), self.in_old);
        let lowered = lower(self);
        let is_echo = std::mem::replace(&mut self.has_refused_operand, outer);
        let Err(objection) = lowered else {
            return lowered.map(Some);
        };
        if matches!(self.mode, Mode::Model | Mode::Constant) {
            return if is_echo { echo() } else { Err(objection) };
        }
        (self.floor, self.in_old) = (floor, in_old);
        self.enclosing.truncate(loops);
        self.file.tolerate::<()>(if is_echo { echo() } else { Err(objection) });
        Ok(None)
    }

    /// Declares each name in a pattern that was refused, so that its uses are not refused too.
    pub fn declare_refused(&mut self, pattern: TokenStream) {
        for token in pattern {
            match token {
                TokenTree::Group(group) => self.declare_refused(group.stream()),
                TokenTree::Ident(name) if !name_of(&name).starts_with(char::is_uppercase) => {
                    let span = Span::of(&name);
                    self.declare(Local { name: name_of(&name), ty: Ty::REFUSED, span, access: Access::Owned });
                }
                _ => {}
            }
        }
    }
}
