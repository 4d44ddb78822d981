//! Just enough C to follow what cobc writes: tokens nested by their brackets, statements, and edits
//! that leave every other byte of the file as it was.

use std::ops::Range;

/// The sorts of [`Token`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    Literal,
    Symbol,
    Comment,
    Parens,
    Braces,
    Brackets,
}

/// A token, or a bracketed group of them.
#[derive(Debug)]
pub struct Token<'c> {
    pub kind: Kind,
    /// All of its text, brackets included.
    pub text: &'c str,
    pub start: usize,
    pub inner: Vec<Token<'c>>,
}

/// A run of tokens. An expression is never empty.
pub type Expr<'t> = &'t [Token<'t>];

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is(&self, text: &str) -> bool {
        self.text == text
    }

    /// What stands between the marks of a comment.
    pub fn comment(&self) -> Option<&str> {
        Some(self.text.strip_prefix("/*")?.strip_suffix("*/")?.trim())
    }
}

/// Reads a whole file. Preprocessor lines are left out.
pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let bytes = text.as_bytes();
    let run =
        |from: usize, belongs: fn(u8) -> bool| from + bytes[from..].iter().take_while(|&&byte| belongs(byte)).count();
    let in_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
    let (mut open, mut list, mut start) = (Vec::new(), Vec::new(), 0);
    while let Some(&byte) = bytes.get(start) {
        let (kind, end) = match (byte, bytes.get(start + 1).copied().unwrap_or(0)) {
            (b'#', _) => (None, run(start, |byte| byte != b'\n')),
            (b'(' | b'{' | b'[', _) => {
                open.push((start, std::mem::take(&mut list)));
                (None, start + 1)
            }
            (b')' | b'}' | b']', _) => {
                if let Some((first, outer)) = open.pop() {
                    let kind = match byte {
                        b')' => Kind::Parens,
                        b'}' => Kind::Braces,
                        _ => Kind::Brackets,
                    };
                    let inner = std::mem::replace(&mut list, outer);
                    list.push(Token { kind, text: &text[first..=start], start: first, inner });
                }
                (None, start + 1)
            }
            (b'/', b'*') => {
                let end = text[start + 2..].find("*/").map_or(text.len(), |at| start + at + 4);
                (Some(Kind::Comment), end)
            }
            (b'"' | b'\'', _) => {
                let mut end = start + 1;
                while bytes.get(end).is_some_and(|&inside| inside != byte) {
                    end += if bytes[end] == b'\\' { 2 } else { 1 };
                }
                (Some(Kind::Literal), (end + 1).min(text.len()))
            }
            (b'0'..=b'9', _) => (Some(Kind::Number), run(start, in_word)),
            _ if in_word(byte) => (Some(Kind::Word), run(start, in_word)),
            _ if byte.is_ascii_whitespace() => (None, start + 1),
            (b'=' | b'!' | b'<' | b'>', b'=') | (b'|', b'|') | (b'&', b'&') | (b'-', b'>') => {
                (Some(Kind::Symbol), start + 2)
            }
            _ => (Some(Kind::Symbol), start + 1),
        };
        if let Some(kind) = kind {
            list.push(Token { kind, text: &text[start..end], start, inner: Vec::new() });
        }
        start = end;
    }
    list
}

pub fn span(expr: Expr<'_>) -> Range<usize> {
    expr[0].start..expr[expr.len() - 1].end()
}

/// The parts of `tokens` between this symbol.
pub fn split<'t>(tokens: Expr<'t>, symbol: &str) -> Vec<Expr<'t>> {
    tokens.split(|token| token.is(symbol)).filter(|part| !part.is_empty()).collect()
}

/// What stands inside any parentheses that enclose all of `expr`.
pub fn unwrapped(mut expr: Expr<'_>) -> Expr<'_> {
    while let [only] = expr
        && only.kind == Kind::Parens
        && !only.inner.is_empty()
    {
        expr = &only.inner;
    }
    expr
}

/// The value of an integer constant, such as `-3`, `12LL` or `0x10`.
pub fn integer(expr: Expr<'_>) -> Option<i64> {
    match unwrapped(expr) {
        [minus, rest @ ..] if minus.is("-") => integer(rest).map(|value| -value),
        [number] if number.kind == Kind::Number => {
            let digits = number.text.trim_end_matches(['L', 'U']);
            match digits.strip_prefix("0x") {
                Some(hex) => i64::from_str_radix(hex, 16).ok(),
                None => digits.parse().ok(),
            }
        }
        _ => None,
    }
}

/// Whether a token at any depth passes the test.
pub fn any(tokens: Expr<'_>, test: &impl Fn(&Token<'_>) -> bool) -> bool {
    tokens.iter().any(|token| test(token) || any(&token.inner, test))
}

/// The names of the functions and macros that are called, at any depth.
pub fn calls<'t>(tokens: Expr<'t>) -> Vec<&'t str> {
    let own = (0..tokens.len()).filter_map(|at| Call::at(&tokens[at..])).map(|call| call.name);
    own.chain(tokens.iter().flat_map(|token| calls(&token.inner))).collect()
}

/// A call of a function or macro by its name.
pub struct Call<'t> {
    pub name: &'t str,
    pub whole: Expr<'t>,
    pub args: Vec<Expr<'t>>,
}

impl<'t> Call<'t> {
    /// The call with which `tokens` start.
    pub fn at(tokens: Expr<'t>) -> Option<Self> {
        let whole @ [name, args] = tokens.get(..2)? else {
            return None;
        };
        (name.kind == Kind::Word && args.kind == Kind::Parens).then(|| Self {
            name: name.text,
            whole,
            args: split(&args.inner, ","),
        })
    }
}

/// A statement, a label or a comment.
pub struct Node<'t> {
    pub tokens: Expr<'t>,
    pub form: Form<'t>,
}

/// The sorts of [`Node`].
pub enum Form<'t> {
    Comment(&'t str),
    Label,
    /// `case 1:`, with its value.
    Case(Expr<'t>),
    Block(Vec<Node<'t>>),
    If(If<'t>),
    /// A `for` or `while` loop, with what stands in its parentheses.
    Loop(&'t Token<'t>, Box<Node<'t>>),
    Switch(&'t Token<'t>, Box<Node<'t>>),
    /// Anything else, without its semicolon.
    Simple(Expr<'t>),
}

/// An `if` statement.
pub struct If<'t> {
    /// The condition, in its parentheses.
    pub test: &'t Token<'t>,
    pub then: Box<Node<'t>>,
    pub otherwise: Option<Box<Node<'t>>>,
}

impl<'t> Node<'t> {
    /// The statements of a block.
    pub fn list(mut tokens: Expr<'t>) -> Vec<Self> {
        std::iter::from_fn(|| Self::take(&mut tokens)).collect()
    }

    fn take(rest: &mut Expr<'t>) -> Option<Self> {
        let all = *rest;
        let (first, after) = all.split_first()?;
        *rest = after;
        let until = |symbol: &str| all.iter().position(|token| token.is(symbol));
        let form = match (first.kind, first.text) {
            (Kind::Comment, _) => Form::Comment(first.comment().unwrap_or_default()),
            (Kind::Braces, _) => Form::Block(Self::list(&first.inner)),
            (Kind::Word, "if") => {
                let (test, then) = (rest.split_off_first()?, Self::body(rest)?);
                let next = rest.iter().position(|token| token.kind != Kind::Comment);
                let otherwise = next.filter(|&at| rest[at].is("else")).and_then(|at| {
                    *rest = &rest[at + 1..];
                    Self::body(rest)
                });
                Form::If(If { test, then, otherwise })
            }
            (Kind::Word, "for" | "while") => Form::Loop(rest.split_off_first()?, Self::body(rest)?),
            (Kind::Word, "switch") => Form::Switch(rest.split_off_first()?, Self::body(rest)?),
            (Kind::Word, "case") => {
                let colon = until(":")?;
                *rest = &all[colon + 1..];
                Form::Case(&all[1..colon])
            }
            (Kind::Word, _) if after.first().is_some_and(|next| next.is(":")) => {
                *rest = &after[1..];
                Form::Label
            }
            _ => {
                let end = until(";").unwrap_or(all.len());
                *rest = all.get(end + 1..).unwrap_or_default();
                Form::Simple(&all[..end])
            }
        };
        Some(Self { tokens: &all[..all.len() - rest.len()], form })
    }

    fn body(rest: &mut Expr<'t>) -> Option<Box<Self>> {
        while rest.first()?.kind == Kind::Comment {
            *rest = &rest[1..];
        }
        Self::take(rest).map(Box::new)
    }

    /// The statements of a block, or else the node itself.
    pub fn statements(&self) -> &[Self] {
        match &self.form {
            Form::Block(nodes) => nodes,
            _ => std::slice::from_ref(self),
        }
    }
}

/// Changes to a file. Where several meet at one offset, those that were made first lie outermost.
#[derive(Default)]
pub struct Edits {
    /// The range to replace, the order among equal ranges, and the new text.
    list: Vec<(Range<usize>, isize, String)>,
}

impl Edits {
    /// Inserts text that belongs to what follows.
    pub fn before(&mut self, offset: usize, text: impl Into<String>) {
        self.list.push((offset..offset, 1 + self.list.len() as isize, text.into()));
    }

    /// Inserts text that belongs to what precedes.
    pub fn after(&mut self, offset: usize, text: impl Into<String>) {
        self.list.push((offset..offset, -1 - self.list.len() as isize, text.into()));
    }

    pub fn wrap(&mut self, expr: Expr<'_>, before: impl Into<String>, after: impl Into<String>) {
        self.before(span(expr).start, before);
        self.after(span(expr).end, after);
    }

    /// Turns `name (args)` into `opening, name, args)`.
    pub fn pass_to(&mut self, opening: &str, call: &Call<'_>) {
        self.before(call.whole[0].start, format!("{opening}, "));
        let parenthesis = call.whole[1].start;
        self.replace(parenthesis..parenthesis + 1, ", ");
    }

    /// Turns `name (args)` into `opening args)`.
    pub fn redirect(&mut self, call: &Call<'_>, opening: String) {
        self.replace(call.whole[0].start..call.whole[1].start + 1, opening);
    }

    pub fn replace(&mut self, range: Range<usize>, text: impl Into<String>) {
        self.list.push((range, isize::MAX, text.into()));
    }

    pub fn apply(mut self, original: &[u8], out: &mut Vec<u8>) {
        self.list.sort_by_key(|(range, order, _)| (range.start, *order));
        let mut done = 0;
        for (range, _, text) in self.list {
            out.extend(&original[done..range.start]);
            out.extend(text.as_bytes());
            done = range.end;
        }
        out.extend(&original[done..]);
    }
}
