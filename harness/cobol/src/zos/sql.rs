//! Statements of SQL, once [`crate::sql`] has made calls of them. Each host variable gets its type and its slots.

use yang_sql::{Host, Type};
use yang_syntax::{Expression, Literal, Statement};
use yang_zos::{Item, Kind, Step};

use super::{Call, Translator, layout::Role};
use crate::sql::{INDICATOR, verb};

/// The bytes of an SQLCA.
const SQLCA: usize = 136;
/// The level of the two parts of a `VARCHAR`.
const VARYING: u8 = 49;

/// A host variable, or why a statement has none that Db2 takes.
type Found<T> = Result<T, String>;

/// An operand of the statement: the item that it names, and the argument that it is.
type Named<'t> = (&'t yang_syntax::Item, usize);

impl<'t> Translator<'t> {
    pub fn sql(&mut self, statement: &Statement) {
        let operands = Vec::from_iter(statement.expressions().skip(1));
        self.begin(statement.span.start, &format!("SQL {}", verb(statement).unwrap_or_default()));
        let mut call = Call::default();
        match self.typed(&mut call, &operands) {
            Ok((text, slots)) => {
                self.tables.sql.push((self.place(), text.clone()));
                let doing = self.doing(call.with(Step::Sql { text, slots }), "a column");
                self.edits.replace(statement.span.clone(), doing);
            }
            Err(problem) => _ = self.refusal.get_or_insert(format!("{}: {problem}", self.place())),
        }
    }

    /// The text that `yang-sql` takes, and its slots.
    fn typed(&mut self, call: &mut Call, operands: &[&Expression]) -> Found<(String, Vec<Item>)> {
        let area = operands.first().filter(|it| self.laid(it).is_some_and(|laid| laid.of.length == SQLCA));
        call.argument(self.text(area.ok_or("this program has no SQLCA; add EXEC SQL INCLUDE SQLCA")?));
        let (mut text, mut slots, mut rest) = (String::new(), Vec::new(), &operands[1..]);
        while let [first, after @ ..] = rest {
            rest = after;
            if let Some(words) = text_of(first) {
                text += &format!("{words} ");
                continue;
            }
            let (variable, mut indicator) = (self.named(call, first)?, None);
            if let [word, name, after @ ..] = rest
                && text_of(word) == Some(INDICATOR)
            {
                (indicator, rest) = (Some(self.named(call, name)?), after);
            }
            let hosts = self.hosts(variable, indicator, &mut slots)?;
            text += &format!("{} ", Vec::from_iter(hosts.iter().map(Host::to_string)).join(", "));
        }
        Ok((text, slots))
    }

    fn named(&mut self, call: &mut Call, operand: &Expression) -> Found<Named<'t>> {
        let name = self.tree.source.excerpt(operand.span.clone());
        let item =
            self.item_of(operand).ok_or_else(|| format!("the host variable {name} is not declared, or not once"))?;
        let first = if item.occurs.is_some() { " (1)" } else { "" };
        Ok((item, call.argument(self.text(operand) + first)))
    }

    /// One host variable, or those of a structure.
    fn hosts(&mut self, variable: Named, indicator: Option<Named>, slots: &mut Vec<Item>) -> Found<Vec<Host>> {
        let is_structure = !variable.0.children.is_empty() && varying(variable.0).is_none();
        let members = if is_structure { &variable.0.children[..] } else { std::slice::from_ref(variable.0) };
        let mut hosts = Vec::new();
        for (number, member) in members.iter().enumerate() {
            let parts = varying(member).map_or(std::slice::from_ref(member), |parts| &parts[..]);
            let slot = slots.len();
            slots.extend(parts.iter().map(|part| self.slot(part, variable, 0)));
            let of = match (self.host_type(&parts[0]), parts.get(1).map(|text| self.host_type(text))) {
                (Some(of), None) if member.occurs.is_none() => of,
                (Some(Type::Integer(16)), Some(Some(Type::Char(most)))) => Type::Varchar(most),
                _ => return Err(format!("a host variable like {} is not modelled", name_of(member))),
            };
            let mut told = None;
            if let Some(named) = indicator {
                // An array may be named by the group that holds it.
                let own = if let [only] = &named.0.children[..] { only } else { named.0 };
                if self.host_type(own) != Some(Type::Integer(16)) {
                    return Err(format!("the indicator {} is no PIC S9(4) COMP", name_of(own)));
                } else if number < own.occurs.as_ref().map_or(1, |it| it.max) {
                    told = Some(slots.len());
                    slots.push(self.slot(own, named, number));
                }
            }
            hosts.push(Host { slot, indicator: told, of });
        }
        Ok(hosts)
    }

    /// An occurrence of an item that lies in an operand.
    fn slot(&mut self, item: &yang_syntax::Item, (operand, argument): Named, occurrence: usize) -> Item {
        let (laid, start) = (self.layouts.get(item), self.layouts.get(operand).offset);
        // Db2 goes by the bytes of a binary item, and not by its picture.
        let kind =
            if let Kind::Binary { .. } = laid.of.kind { Kind::Binary { fills_bytes: true } } else { laid.of.kind };
        let (of, offset) = (yang_zos::Type { kind, ..laid.of }, laid.offset - start + occurrence * laid.of.length);
        Item { argument, offset, of, site: self.site(None, name_of(item).to_owned()) }
    }

    fn host_type(&self, item: &yang_syntax::Item) -> Option<Type> {
        let laid = self.layouts.get(item);
        let scale = u32::try_from(laid.of.scale).ok().filter(|&scale| scale <= laid.of.digits);
        match laid.of.kind {
            Kind::Text if laid.role == Role::Text => Some(Type::Char(laid.of.length as u32)),
            Kind::Binary { .. } if scale == Some(0) => Some(Type::Integer(8 * laid.of.length as u32)),
            Kind::Packed | Kind::Zoned { .. } => Some(Type::Decimal(laid.of.digits, scale?)),
            _ => None,
        }
    }
}

fn text_of(operand: &Expression) -> Option<&str> {
    if let Some(Literal::Text(text)) = operand.literal() { Some(text) } else { None }
}

fn name_of(item: &yang_syntax::Item) -> &str {
    item.name.as_deref().unwrap_or("FILLER")
}

/// The length and the text of a `VARCHAR`.
fn varying(item: &yang_syntax::Item) -> Option<&[yang_syntax::Item; 2]> {
    item.children.first_chunk().filter(|_| item.children.len() == 2 && item.children[0].level == VARYING)
}
