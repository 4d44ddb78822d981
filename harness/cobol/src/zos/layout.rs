//! Where Enterprise COBOL puts each item, and which items cobc must not see for what they are.

use std::collections::{HashMap, HashSet};

use yang_records::{Compiler, Picture, Usage};
use yang_syntax::{Declared, Item, Tree};
use yang_zos::{Kind, Options, Trunc, Type};

use super::NOT_IBM;

/// The usages of GnuCOBOL alone that the tree does not tell from IBM's.
const OTHER_USAGES: [&str; 4] = ["BINARY-CHAR", "BINARY-SHORT", "BINARY-LONG", "BINARY-DOUBLE"];

/// One item, as it is laid out.
#[derive(Clone, Debug, Default)]
pub struct Laid {
    /// From the start of its record, with every table at its greatest.
    pub offset: usize,
    /// Its type, with the length of one occurrence. That of a group or of text is of the kind `Text`.
    pub of: Type,
    pub role: Role,
    /// The slack bytes before it, and at the end of each occurrence.
    pub slack: [usize; 2],
    /// Whether it holds a table with `DEPENDING ON`.
    pub varies: bool,
    /// How it shows zero, if it is edited in a way that libcob may get wrong.
    pub zero: Option<Vec<u8>>,
}

/// What an item is to the translation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Group,
    Text,
    /// Text of two bytes a character, or a number written as a float.
    Unmodelled,
    Edited,
    /// A number that cobc stores as z/OS does: an unsigned zoned one, or an index.
    Plain,
    /// A number or a pointer that is declared as text.
    Hidden,
    /// A hidden number that counts a table, and so is declared as a number that cobc can read.
    Count,
}

impl Laid {
    pub fn is_hidden(&self) -> bool {
        matches!(self.role, Role::Hidden | Role::Count)
    }

    pub fn is_number(&self) -> bool {
        self.is_hidden() || self.role == Role::Plain
    }
}

/// By each item's address in the tree.
pub struct Layouts(HashMap<*const Item, Laid>);

/// What is wrong, and the token at which its entry begins.
type Problem = (usize, String);

struct Builder<'a> {
    tree: &'a Tree,
    options: &'a Options,
    counts: HashSet<*const Item>,
    laid: HashMap<*const Item, Laid>,
}

impl Layouts {
    pub fn of(tree: &Tree, options: &Options) -> Result<Self, Problem> {
        let mut builder = Builder { tree, options, counts: HashSet::new(), laid: HashMap::new() };
        for (number, program) in tree.programs.iter().enumerate() {
            let names = program
                .items
                .iter()
                .flat_map(Item::walk)
                .filter_map(|item| item.occurs.as_ref()?.depending_on.as_ref());
            for mut words in names.map(|name| name.split(" OF ").map(str::to_owned)) {
                let id = tree.resolve(number, &words.next().unwrap_or_default(), &words.collect::<Vec<_>>());
                builder.counts.extend(id.and_then(|id| tree.item(id)).map(std::ptr::from_ref));
            }
        }
        tree.records().try_for_each(|record| builder.lay(record, 0).map(drop))?;
        Ok(Self(builder.laid))
    }

    pub fn get(&self, item: &Item) -> &Laid {
        &self.0[&std::ptr::from_ref(item)]
    }
}

impl Builder<'_> {
    /// Lays an item out from `offset` on. Gives its end, and the largest boundary that anything in it needs.
    fn lay(&mut self, item: &Item, offset: usize) -> Result<(usize, usize), Problem> {
        let picture = self.picture(item)?;
        let mut laid = picture.as_ref().map_or(Ok(Laid::default()), |picture| self.elementary(item, picture))?;
        let mut boundary = picture
            .filter(|_| item.synchronized && item.redefines.is_none())
            .map_or(1, |it| it.boundary(Compiler::Ibm));
        laid.offset = offset.next_multiple_of(boundary);
        laid.slack[0] = laid.offset - offset;
        let (mut end, mut redefined) = (laid.offset + laid.of.length, laid.offset);
        for child in &item.children {
            let (child_end, needed) = self.lay(child, if child.redefines.is_some() { redefined } else { end })?;
            let child_laid = &self.laid[&std::ptr::from_ref(child)];
            laid.varies |= child_laid.varies || child.occurs.as_ref().is_some_and(|it| it.depending_on.is_some());
            (redefined, end, boundary) = (child_laid.offset, end.max(child_end), boundary.max(needed));
        }
        let (count, length) = (item.occurs.as_ref().map_or(1, |occurs| occurs.max), end - laid.offset);
        laid.of.length = if count > 1 { length.next_multiple_of(boundary) } else { length };
        laid.slack[1] = laid.of.length - length;
        let end = laid.offset.saturating_add(laid.of.length.saturating_mul(count)).min(1 << 40);
        self.laid.insert(item, laid);
        Ok((end, boundary))
    }

    /// A picture may have a currency symbol of the program's own.
    fn picture(&self, item: &Item) -> Result<Option<Picture>, Problem> {
        Picture::of(item).or_else(|_| {
            let mut item = item.clone();
            item.clauses.picture = item.clauses.picture.map(|text| text.replace(is_currency, "$"));
            Picture::of(&item).map_err(|_| (item.span.start, "this picture is not modelled for z/OS".to_owned()))
        })
    }

    fn elementary(&self, item: &Item, picture: &Picture) -> Result<Laid, Problem> {
        let tokens = &self.tree.source.tokens[item.span.clone()];
        let is_other = matches!(picture.usage, Usage::Comp6 | Usage::CompX)
            || (picture.usage.is_binary() && picture.text.contains('X'));
        if is_other
            || tokens.iter().skip(2).any(|token| token.is_any(&OTHER_USAGES))
            || (picture.usage.is_binary() && picture.length > 8)
        {
            return Err((
                item.span.start,
                format!("{NOT_IBM} as the usage of {}", item.name.as_deref().unwrap_or("this item")),
            ));
        }
        let is_wide = item.clauses.usage == Some(Declared::Stored(Usage::National));
        let (kind, role) = match (picture.usage, item.clauses.usage) {
            (_, Some(Declared::Integer(4, false))) => (Kind::Pointer, Role::Hidden),
            (_, Some(Declared::Integer(4, true))) => (Kind::Libcob, Role::Plain),
            (_, Some(Declared::Integer(..))) | (Usage::Text, _) => (Kind::Text, Role::Text),
            (Usage::Edited, _) if !is_wide => (Kind::Libcob, Role::Edited),
            (Usage::Zoned, _) if !is_wide => {
                let kind = Kind::Zoned { leads: picture.sign.leading, is_apart: picture.sign.separate };
                (kind, if picture.signed { Role::Hidden } else { Role::Plain })
            }
            (Usage::Packed, _) => (Kind::Packed, Role::Hidden),
            (Usage::Binary, _) => (Kind::Binary { fills_bytes: self.options.trunc == Trunc::Bin }, Role::Hidden),
            (Usage::Comp5, _) => (Kind::Binary { fills_bytes: true }, Role::Hidden),
            (Usage::Comp1 | Usage::Comp2, _) => (Kind::Float, Role::Hidden),
            _ => (Kind::Text, Role::Unmodelled),
        };
        if picture.digits > 31 {
            return Err((item.span.start, format!("{NOT_IBM} as a number of {} digits", picture.digits)));
        }
        let role =
            if role == Role::Hidden && self.counts.contains(&std::ptr::from_ref(item)) { Role::Count } else { role };
        let of = Type {
            kind,
            digits: picture.digits,
            scale: picture.scale,
            is_signed: picture.signed,
            length: picture.length,
        };
        Ok(Laid { of, role, zero: shown_zero(item, picture), ..Laid::default() })
    }
}

fn is_currency(letter: char) -> bool {
    !"ABCDENPRSVXZ0123456789()+-*/,.".contains(letter)
}

/// libcob errs at a sign before a currency symbol, and at a `/` or a `0` among suppressed zeros.
fn shown_zero(item: &Item, picture: &Picture) -> Option<Vec<u8>> {
    let letters: String = item.clauses.picture.as_ref()?.split(['(', ')']).step_by(2).collect();
    let has_signed_currency = letters.strip_prefix(['+', '-']).is_some_and(|rest| rest.starts_with(is_currency));
    let is_doubtful = has_signed_currency || (letters.contains(['/', '0']) && !letters.starts_with('9'));
    let text = picture.mask.as_ref().filter(|_| is_doubtful)?.edit(0);
    Some(text.replace('$', &letters.chars().find(|&it| is_currency(it)).unwrap_or('$').to_string()).into())
}
