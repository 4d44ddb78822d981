//! How the lowering read each piece of a twin's code. The compiler is asked to confirm every one of
//! these: see `build::confirm`.

use crate::{ir::FunctionId, source::Span, ty::Ty, value::Value};

#[derive(Clone, Debug)]
pub(crate) struct Reading {
    pub span: Span,
    pub kind: Read,
}

#[derive(Clone, Debug)]
pub(crate) enum Read {
    /// An expression has this type, once its references are erased.
    Typed(Ty, Held),
    /// A name in a pattern binds a variable.
    Binding,
    /// A name in a pattern is a constant or a variant, and binds nothing.
    NoBinding,
    /// A field is written in short, as in `Point { x }`, with this name.
    Shorthand(String),
    /// Within this statement, the path at that span has this value.
    Constant(Span, Ty, Value),
    /// The bracket that closes the parameters of a function, and whether a comma must come first.
    Parameters(FunctionId, bool),
    /// The same for the arguments of a call of that function.
    Arguments(FunctionId, bool),
    /// A path that is passed in place of a closure names that function, which takes one argument or none.
    Callback(FunctionId, bool),
    /// A function's body, with the text of its result type.
    Body(FunctionId, String),
    /// A closure's body.
    Closure,
    /// The right side of `+=` or its like, and whether it is a reference.
    Addend(bool),
}

/// How an expression holds its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Held {
    /// No `&mut` is within its reach, so nothing can be changed through a copy of it.
    Plain,
    /// The same, and it is a tuple or a call of a constructor.
    Built,
    /// It names a variable that the lowering tracks as a `&mut`.
    Mutable,
}
