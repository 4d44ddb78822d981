//! Sorts, merges, joins and reformats EBCDIC records as DFSORT's control statements say. What is not modelled is
//! refused by name, with its line.
//!
//! Each module uses only those above it.
//!
//! | Module | Job |
//! |---|---|
//! | `problem` | why cards are refused, and why a run stops |
//! | `stream` | the shapes of records, and reading them |
//! | `field` | fields and the numbers in them |
//! | `cards` | cutting cards into statements |
//! | `symbols` | `SYMNAMES` |
//! | `tokens` | cutting operands into tokens |
//! | `parser` | taking tokens, constants and fields |
//! | `condition` | logical expressions |
//! | `edit` | edit masks and patterns |
//! | `form` | writing a number, edited or converted |
//! | `arithmetic` | arithmetic expressions |
//! | `item` | what each item of `BUILD` and `OVERLAY` writes |
//! | `line` | lists of items, and their columns |
//! | `group` | `WHEN=GROUP` |
//! | `reformat` | `BUILD`, `OVERLAY` and `IFTHEN` on whole records |
//! | `report` | `HEADER1` and `TRAILER1` |
//! | `outfil` | the `OUTFIL` statement |
//! | `key` | control fields, as bytes that compare in their order |
//! | `sorter` | sorting, in memory and through a temporary file |
//! | `ties` | other orders for records with equal keys |
//! | `sum` | `SUM`, and noticing ties |
//! | `task` | the statements of one deck |
//! | `intake` | what happens to a record before it is sorted |
//! | `join` | `JOINKEYS`, `JOIN` and `REFORMAT` |
//! | `writer` | what happens to a record after it is sorted |
//! | `sort` | all the decks together, the data sets that they need, and a run |

#![forbid(unsafe_code)]

mod arithmetic;
mod cards;
mod condition;
mod edit;
mod field;
mod form;
mod group;
mod intake;
mod item;
mod join;
mod key;
mod line;
mod outfil;
mod parser;
mod problem;
mod reformat;
mod report;
mod sort;
mod sorter;
mod stream;
mod sum;
mod symbols;
mod task;
mod ties;
mod tokens;
mod writer;

pub use problem::{Deck, Refusal};
pub use sort::{Cards, Options, Outcome, Sort};
pub use stream::{Input, Output, Shape};
