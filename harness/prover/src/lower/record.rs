//! Notes how code was read, for the compiler to confirm.

use syn::Expr as Written;

use super::body::{Body, Mode};
use crate::{
    ir::{Expr, Kind},
    reading::{Held, Read, Reading},
    source::Span,
    ty::Ty,
    value::Value,
};

fn dereferenced(written: &Written) -> Option<&Written> {
    match written {
        Written::Unary(unary) if matches!(unary.op, syn::UnOp::Deref(_)) => Some(super::bare(&unary.expr)),
        _ => None,
    }
}

impl Body<'_, '_> {
    pub fn record_reading(&mut self, span: Span, kind: Read) {
        if self.mode == Mode::Code {
            self.readings.push(Reading { span, kind });
        }
    }

    /// Every expression of code comes through here, so a new form is confirmed unless it is listed.
    pub fn record_type(&mut self, written: &Written, lowered: &Expr) {
        let is_implied = match written {
            // These pass on the type of an expression inside them, or have no value.
            Written::Block(_)
            | Written::If(_)
            | Written::Match(_)
            | Written::Loop(_)
            | Written::While(_)
            | Written::ForLoop(_)
            | Written::Break(_)
            | Written::Continue(_)
            | Written::Return(_)
            | Written::Assign(_)
            | Written::Macro(_) => true,
            Written::Reference(reference) => reference.mutability.is_none(),
            Written::Lit(literal) => !matches!(literal.lit, syn::Lit::Int(_)),
            // The operands decide, and a long sum would nest too deep for the compiler.
            Written::Binary(binary) => self.head(lowered) == Ty::Bool || matches!(*binary.left, Written::Binary(_)),
            _ => false,
        };
        if is_implied || self.mode != Mode::Code {
            return;
        }
        // In `**it`, what lies between may be a `&mut` behind a `&`, as in the closure of `iter_mut().find`.
        if let Some(between) = dereferenced(written).filter(|inner| dereferenced(inner).is_some()) {
            let is_its =
                |reading: &mut Reading| reading.span == Span::of(between) && matches!(reading.kind, Read::Typed(..));
            self.readings.pop_if(is_its);
        }
        let held = match (written, &lowered.kind) {
            _ if self.is_mutable_reference(written) || self.is_lending(Span::of(written)) => Held::Mutable,
            (Written::Tuple(_) | Written::Call(_), Kind::Record(_) | Kind::Variant(..)) => Held::Built,
            _ => Held::Plain,
        };
        self.record_reading(Span::of(written), Read::Typed(lowered.ty.clone(), held));
    }

    /// Lowers literals that must stay bare: in a pattern, or where a cast gives them their type.
    pub fn untyped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let known = self.readings.len();
        let lowered = lower(self);
        let new = self.readings.split_off(known);
        self.readings.extend(new.into_iter().filter(|reading| !matches!(reading.kind, Read::Typed(..))));
        lowered
    }

    /// The path at `span` was taken for a constant, or for a variant with no fields.
    pub fn record_constant(&mut self, span: Span, constant: &Expr) {
        let value = match (&constant.kind, &constant.ty) {
            (Kind::Literal(value), _) => value.clone(),
            (Kind::Variant(tag, _), Ty::Named(_)) => Value::variant(*tag, []),
            // `None` and a unit struct are known by their types.
            _ => return,
        };
        self.record_reading(self.statement, Read::Constant(span, constant.ty.clone(), value));
    }
}
