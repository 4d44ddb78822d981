//! Checks subscripts and reference modifications just where the program evaluates them, so that one
//! which a condition skips is not reported. cobc's own checks would change the code and stop the run.

use super::{
    c::{self, Call, Expr, Kind},
    data::{Address, Reading},
    walk::{Scope, Walker},
};

impl Walker<'_> {
    pub fn bounds_in_call(&mut self, scope: &Scope, call: &Call<'_>) {
        let length = match (call.name, &call.args[..]) {
            ("COB_SET_FLD", &[_, length, ..])
            | ("memcpy" | "memmove" | "cob_move_ibm" | "memcmp" | "memset", &[_, _, length]) => Some(length),
            _ => None,
        };
        self.own_check(scope, call);
        call.args.iter().for_each(|arg| _ = self.bounds(scope, arg, length));
    }

    /// Reports ahead of one of cobc's own checks, which ends the run.
    fn own_check(&mut self, scope: &Scope, call: &Call<'_>) -> Option<()> {
        let name = |literal: Expr<'_>| Some(literal.last()?.text.trim_matches('"').to_owned());
        match (call.name, &call.args[..]) {
            ("cob_check_subscript", &[subscript, occurs, item, ..]) => {
                let (occurs, site) = (self.copy(occurs)?, self.site(scope, None, name(item)));
                self.edits.wrap(subscript, format!("YANG_SUBSCRIPT ({site}, {occurs}, "), ")");
            }
            ("cob_check_ref_mod_detailed", &[item, _, _, size, start, length])
            | ("cob_check_ref_mod", &[start, length, size, item]) => {
                let (size, length) = (self.copy(size)?, self.copy(length)?);
                let site = self.site(scope, None, name(item));
                self.edits.wrap(start, format!("YANG_START ({site}, {size}, {length}, "), ")");
            }
            _ => {}
        }
        Some(())
    }

    /// Checks an expression, if it is the address of `length` bytes in a table or a modified item.
    pub fn bounds(&mut self, scope: &Scope, sum: Expr<'_>, length: Option<Expr<'_>>) -> Option<()> {
        if matches!(sum, [only] if only.kind == Kind::Parens) {
            return None;
        }
        let address = Address::parse(sum)?;
        let size = length.and_then(c::integer);
        // Where redefinition lets an address be read in several ways, the widest raises no false alarm.
        let reach = |reading: &Reading<'_>| {
            let limits = reading.tables.iter().map(|table| table.occurs).chain([reading.item.size]);
            limits.map(|limit| limit.unwrap_or(i64::MAX)).collect::<Vec<_>>()
        };
        let reading = self.data.readings(&scope.uses, &address, size).into_iter().max_by_key(reach)?;
        let name = Some(reading.name.to_owned());

        for (table, (_, subscript)) in reading.tables.iter().zip(&address.terms) {
            let (occurs, site) = (table.occurs.unwrap_or(i32::MAX.into()), self.site(scope, None, name.clone()));
            self.edits.wrap(subscript, format!("YANG_SUBSCRIPT ({site}, {occurs}, "), ")");
        }

        let (fixed_start, whole) = (reading.start?, reading.item.size?);
        let start = address.terms.get(reading.tables.len()).map(|&(_, start)| start);
        match (start, length.filter(|_| size.is_none())) {
            (Some(start), length) => {
                let length = match length {
                    Some(length) => self.copy(length)?.to_owned(),
                    None => size.unwrap_or(1).to_string(),
                };
                let site = self.site(scope, None, name);
                self.edits.wrap(start, format!("YANG_START ({site}, {whole}, {length}, "), ")");
            }
            (None, Some(length)) => {
                let site = self.site(scope, None, name);
                self.edits.wrap(length, format!("YANG_LENGTH ({site}, {whole}, {fixed_start}, "), ")");
            }
            (None, None) => {}
        }
        Some(())
    }
}
