//! Values: names with their subscripts, constants, functions and arithmetic.

use foldhash::HashSet;

use super::procedure::Parser;
use crate::{
    Arithmetic, Expression, Form, Literal, Meaning, Modification, Reference, Result, cursor::Cursor, limits,
    source::Gap,
};

/// Whether other operands may follow a value with no word between. It decides what `A -1` is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Context {
    /// Two operands, as in `ADD A -1 TO B`.
    List,
    /// A subtraction, as in `COMPUTE B = A -1`.
    Alone,
}

impl Parser<'_> {
    pub fn node(&self, start: usize, form: Form) -> Expression {
        Expression { span: start..self.cursor.at, form }
    }

    /// Goes one level deeper. The caller puts `depth` back once it has what lies there.
    pub fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        match self.depth > limits::NESTING {
            true => Err(self.cursor.place().error(format!("this is nested more than {} deep", limits::NESTING))),
            false => Ok(()),
        }
    }

    /// A value with any arithmetic.
    pub fn value(&mut self, context: Context) -> Result<Expression> {
        self.arithmetic(0, context)
    }

    /// Reads operators that bind at least as tightly as `level`. All of them go from left to right, `**` too.
    fn arithmetic(&mut self, level: u8, context: Context) -> Result<Expression> {
        let (start, depth) = (self.cursor.at, self.depth);
        let mut left = self.signed()?;
        while let Some((operator, binds)) = self.operator(context).filter(|&(_, binds)| binds >= level) {
            self.descend()?;
            let at = self.cursor.at;
            // A number's own sign is the operator, so the number is read without it.
            self.drops_sign = self.cursor.word(0).len() > 1 && binds == 0;
            self.cursor.at += usize::from(!self.drops_sign);
            let operands = Box::new([left, self.arithmetic(binds + 1, context)?]);
            left = self.node(start, Form::Arithmetic { operator, at, operands });
        }
        self.depth = depth;
        Ok(left)
    }

    /// The operator that is next, and how tightly it binds.
    fn operator(&self, context: Context) -> Option<(Arithmetic, u8)> {
        let token = self.cursor.peek()?;
        let is_operator = |sign| {
            let is_joined = token.gap == Gap::None || (context == Context::Alone && !token.gap.is_comma());
            token.text.starts_with(sign) && is_joined && matches!(Literal::of(token), Some(Literal::Number(_)))
        };
        Some(match self.cursor.word(0) {
            "+" | "-" if token.gap.is_comma() => return None,
            "+" => (Arithmetic::Add, 0),
            "-" => (Arithmetic::Subtract, 0),
            "*" => (Arithmetic::Multiply, 1),
            "/" => (Arithmetic::Divide, 1),
            "**" | "^" => (Arithmetic::Power, 2),
            _ if is_operator('+') => (Arithmetic::Add, 0),
            _ if is_operator('-') => (Arithmetic::Subtract, 0),
            _ => return None,
        })
    }

    /// A sign binds more tightly than `**` does, so `- A ** 2` is positive.
    fn signed(&mut self) -> Result<Expression> {
        let (start, depth) = (self.cursor.at, self.depth);
        self.descend()?;
        let value = if self.cursor.eat(&["-"]) {
            let inner = Box::new(self.signed()?);
            self.node(start, Form::Negative(inner))
        } else if self.cursor.eat(&["+"]) {
            let form = self.signed()?.form;
            self.node(start, form)
        } else {
            let form = self.primary()?;
            self.node(start, form)
        };
        self.depth = depth;
        Ok(value)
    }

    fn primary(&mut self) -> Result<Form> {
        let drops_sign = std::mem::take(&mut self.drops_sign);
        if let Some(literal) = Literal::read(&mut self.cursor, |_| None) {
            return Ok(Form::Literal(match literal {
                Literal::Number(number) if drops_sign => Literal::Number(number.abs()),
                literal => literal,
            }));
        }
        let word = self.cursor.word(0);
        if self.cursor.eat(&["("]) {
            let inner = self.raw_condition()?;
            self.cursor.require(")")?;
            Ok(inner.form)
        } else if self.cursor.eat(&["FUNCTION"]) {
            let name = self.cursor.take_word().ok_or_else(|| self.cursor.expected("the name of a function"))?;
            let (arguments, modification) = self.parentheses()?;
            Ok(Form::Function { name, arguments, modification })
        } else if matches!(word, "LENGTH" | "ADDRESS") && self.meaning(word).is_none() {
            self.cursor.at += 1;
            self.cursor.skip(&["OF"]);
            Ok(Form::Function { name: format!("{word} OF"), arguments: vec![self.signed()?], modification: None })
        } else {
            self.reference().map(Form::Reference)
        }
    }

    fn reference(&mut self) -> Result<Reference> {
        let is_reserved = self.ends_head() || matches!(self.cursor.word(0), "AND" | "OR" | "THEN" | "ALSO");
        let name = (!is_reserved).then(|| self.cursor.take_word()).flatten();
        let name = name.ok_or_else(|| self.cursor.expected("a name or a value"))?;
        let mut qualifiers = Vec::new();
        // `IN` also opens `IN ORDER`, and others of its kind.
        while self.cursor.word(0) == "OF" || (self.cursor.word(0) == "IN" && self.keyword_at(1).is_none()) {
            self.cursor.at += 1;
            qualifiers.push(self.cursor.take_word().ok_or_else(|| self.cursor.expected("the name of a group"))?);
        }
        let declaration = self.names.resolve(self.program, &name, &qualifiers);
        let is_constant = matches!(declaration.map(|id| &self.names.get(id).meaning), Some(Meaning::Constant(_)));
        while is_constant && self.cursor.eat(&["&"]) {
            self.cursor.take(Some);
        }
        let (subscripts, modification) = self.parentheses()?;
        Ok(Reference { name, qualifiers, subscripts, modification, declaration })
    }

    /// The subscripts or arguments after a name, and then its modification. It may have either, both or neither.
    fn parentheses(&mut self) -> Result<(Vec<Expression>, Option<Box<Modification>>)> {
        let mut list = Vec::new();
        if self.opens_own_parenthesis() && !self.opens_modification() {
            self.cursor.at += 1;
            while !self.cursor.eat(&[")"]) {
                list.push(self.value(Context::List)?);
            }
        }
        if !(self.opens_own_parenthesis() && self.opens_modification()) {
            return Ok((list, None));
        }
        self.cursor.at += 1;
        let start = self.value(Context::Alone)?;
        self.cursor.require(":")?;
        let length = (self.cursor.word(0) != ")").then(|| self.value(Context::Alone)).transpose()?;
        self.cursor.require(")")?;
        Ok((list, Some(Box::new(Modification { start, length }))))
    }

    /// After a comma, a parenthesis begins the next argument.
    fn opens_own_parenthesis(&self) -> bool {
        self.cursor.peek().is_some_and(|next| next.is("(") && !next.gap.is_comma())
    }

    fn opens_modification(&self) -> bool {
        self.modifications.contains(&self.cursor.at)
    }
}

/// The opening parentheses that hold a colon of their own, among all that `cursor` has ahead.
pub(super) fn modifications(mut cursor: Cursor) -> HashSet<usize> {
    let (mut open, mut found) = (Vec::new(), HashSet::default());
    while !cursor.is_done() {
        match cursor.word(0) {
            "(" => open.push(cursor.at),
            ")" => _ = open.pop(),
            ":" => found.extend(open.last()),
            _ => {}
        }
        cursor.at += 1;
    }
    found
}
