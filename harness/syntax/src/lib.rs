//! The one reader of COBOL. Text becomes a [`Source`] of tokens, and those become a [`Tree`].
//!
//! Every node has a [`Span`] of tokens, and every token has the [`Place`] where the user wrote it. The tree
//! drops no token, so a program is translated by [`Edits`] to spans and then printed. The compiler stays the
//! judge of what is valid: the parser notes what it cannot follow, and goes on.
//!
//! ```
//! use yang_syntax::{Reading, Source, Tree, Verb};
//!
//! let text = "PROGRAM-ID. P. DATA DIVISION. WORKING-STORAGE SECTION. 01 N PIC 99.
//!     PROCEDURE DIVISION. IF N > 5 ADD 1 TO N.";
//! let tree = Tree::parse(Source::parse("P.cbl".as_ref(), text.as_bytes(), &Reading::default())?);
//! let add = tree.statements().find(|statement| statement.verb == Verb::Add).unwrap();
//! let target = tree.item_of(&add.targets()[0].expression).unwrap();
//! assert_eq!(target.clauses.picture.as_deref(), Some("99"));
//! # Ok::<(), yang_syntax::Error>(())
//! ```

#![forbid(unsafe_code)]

mod clauses;
mod cursor;
mod error;
mod expression;
mod files;
mod items;
pub mod limits;
mod literal;
mod names;
mod parse;
mod print;
mod source;
mod statement;
mod tree;
mod verb;

pub use clauses::{Clauses, Declared, SignClause, Usage, picture_runs};
pub use error::{Error, Result};
pub use expression::{Arithmetic, Connective, Expression, Form, Modification, Reference, Relation, Relational};
pub use files::{Assign, File, FileUse, Organization};
pub use items::{Condition, Item, Occurs, Rename, Section};
pub use literal::{Literal, parse_hex};
pub use names::{Declaration, Meaning, NameId};
pub use print::Edits;
pub use source::{Columns, Place, Reading, Source, Span, Style, Token, TokenKind};
pub use statement::{Branch, Handler, Operand, Outcome, Phrase, Statement};
pub use tree::{Embedded, Paragraph, Procedure, Program, Tree};
pub use verb::Verb;
