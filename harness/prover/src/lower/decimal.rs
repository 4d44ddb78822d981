//! The operations on decimals that are made of others.

use num_bigint::BigInt;
use num_traits::Zero;
use syn::Expr as Written;

use super::{Result, body::Body};
use crate::{
    ir::{Expr, Kind},
    source::{Span, refuse},
    ty::{Picture, Ty},
    value::Value,
};

impl Body<'_, '_> {
    /// What `+=` or `-=` stores in `place`. A decimal must hold all of it.
    pub fn stored(&mut self, value: Expr, place: &Expr, span: Span) -> Result<Expr> {
        let Ty::Decimal(_) = self.head(place) else {
            return Ok(value);
        };
        let fitted = self.model(place.ty.clone(), "exact", vec![value], span)?;
        self.model(fitted.ty.clone(), "unwrap", vec![fitted], span)
    }

    /// `min` or `max` of an `Exact`.
    pub fn extreme(&mut self, is_least: bool, own: Expr, other: &Written, span: Span) -> Result<Expr> {
        let (mut steps, other) = (Vec::new(), self.expr(other)?);
        let other = self.fraction(other, span)?;
        let (own, other) = (self.hold(own, &mut steps), self.hold(other, &mut steps));
        let is_less = self.comparison(&syn::BinOp::Lt(Default::default()), own.clone(), other.clone(), span)?;
        Ok(Expr::block(steps, if is_least { is_less.choose(own, other) } else { is_less.choose(other, own) }))
    }

    /// A constant text as a decimal, read by the library's own parser.
    pub fn parsed(&mut self, written: &Written, picture: Picture) -> Result<Expr> {
        type Wide = yang_twin::Signed<20, 18>;
        let (span, text) = (Span::of(written), self.coerced(written, &Ty::text())?);
        let Kind::Literal(text) = &text.kind else {
            return refuse(span, "only a constant text is read as a decimal; take a numeric field as a decimal itself");
        };
        let text: String =
            text.parts().iter().filter_map(|byte| u8::try_from(byte.number()).ok()).map(char::from).collect();
        let unit = BigInt::from(10).pow(18);
        let scaled = text.parse::<Wide>().ok().map(|wide| wide.units() * picture.unit());
        let Some(scaled) = scaled.filter(|scaled| (scaled % &unit).is_zero()) else {
            return refuse(span, format!("this is no number with at most {} places; write one", picture.scale.min(18)));
        };
        let units = scaled / unit;
        if !Ty::Decimal(picture).bounds().is_some_and(|bounds| bounds.contains(&units)) {
            return refuse(span, "this number does not fit the picture; widen the picture");
        }
        let units = Expr::literal(Value::Int(units), Ty::Int(crate::ty::IntTy::I128));
        self.model(Ty::Decimal(picture), "from_units", vec![units], span)
    }
}
