//! The symbols of one function's obligations, and the scripts that are cut from them.
//!
//! What is said of a symbol here is true on every path. A script holds only the symbols that its
//! goal leads to, and leaving a fact out can lose a proof but never make one.

use std::{
    collections::{BTreeMap, VecDeque},
    fmt::Write,
};

use foldhash::HashMap;
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

use super::{
    range::range,
    shape::within,
    term::{Head, Sort, SymbolId, Term},
};
use crate::{
    ir::{FunctionId, Operator},
    ty::Bounds,
};

/// No script has more nodes than this.
const LARGEST: usize = 1 << 21;

/// How much a script says about recursive `#[logic]` functions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Effort {
    pub unfoldings: u8,
    /// Whether their values at small arguments are listed.
    pub tables: bool,
    /// Whether each is unfolded at the next argument too, which may be a term that a fact needs, and
    /// is said to give equal results on equal sequences.
    pub successors: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fact {
    Always,
    Unfolding,
    Table,
    Successor,
}

struct Symbol {
    name: String,
    params: Vec<Sort>,
    sort: Sort,
    definition: Option<Term>,
    /// What it, or each item of it, lies within.
    bounds: Option<Bounds>,
    facts: Vec<(Fact, Term)>,
    /// The `#[logic]` function that it stands for.
    logic: Option<FunctionId>,
}

/// Declarations and assertions, without `(check-sat)`.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Script {
    pub text: String,
    pub is_nonlinear: bool,
    /// Whether it holds a function that it does not define, so that a model may be no real input.
    pub is_abstract: bool,
    /// The recursive `#[logic]` functions that it takes to be well defined.
    pub logic: Vec<FunctionId>,
}

#[derive(Default)]
pub(super) struct Symbols {
    symbols: Vec<Symbol>,
    defined: HashMap<Term, Term>,
    functions: HashMap<String, SymbolId>,
    variables: usize,
}

impl Symbols {
    fn add(&mut self, name: &str, params: Vec<Sort>, sort: Sort) -> SymbolId {
        let name = if name.is_empty() { "t".into() } else { name.replace("::", ".") };
        self.symbols.push(Symbol {
            name,
            params,
            sort,
            definition: None,
            bounds: None,
            facts: Vec::new(),
            logic: None,
        });
        self.symbols.len() - 1
    }

    pub fn fresh(&mut self, name: &str, sort: Sort) -> Term {
        Term::new(Head::Symbol(self.add(name, Vec::new(), sort)), Vec::new(), sort)
    }

    pub fn bounded(&mut self, name: &str, sort: Sort, bounds: Option<Bounds>) -> Term {
        let symbol = self.fresh(name, sort);
        self.symbols.last_mut().expect("it was just added").bounds = bounds;
        symbol
    }

    pub fn variable(&mut self, sort: Sort) -> Term {
        self.variables += 1;
        Term::new(Head::Bound(self.variables), Vec::new(), sort)
    }

    /// A symbol for `term`, and whether it is new. A term with a free variable cannot have one.
    pub fn define(&mut self, name: &str, term: &Term) -> (Term, bool) {
        if term.free.is_some() {
            return (term.clone(), false);
        }
        if let Some(known) = self.defined.get(term) {
            return (known.clone(), false);
        }
        let bounds = range(term, &|symbol| self.symbols[symbol].bounds.clone());
        let symbol = self.bounded(name, term.sort, bounds.clone());
        if let (Some(bounds), Head::Builtin("ite"), 0) = (bounds, &term.head, term.sort.depth) {
            self.note(&symbol, Fact::Always, within(&symbol, &bounds));
        }
        self.symbols.last_mut().expect("it was just added").definition = Some(term.clone());
        self.defined.insert(term.clone(), symbol.clone());
        (symbol, true)
    }

    /// The same value, in a term that stays small however often it is used.
    pub fn shared(&mut self, name: &str, term: &Term) -> Term {
        let is_small = term.size <= if term.sort.depth > 0 { 1 } else { 5 };
        if is_small || term.is_quantified { term.clone() } else { self.define(name, term).0 }
    }

    /// Notes something that is true of the symbol at the head of `term`.
    pub fn note(&mut self, term: &Term, kind: Fact, fact: Term) {
        if let (Head::Symbol(symbol), None, false) = (&term.head, fact.free, fact.is(true)) {
            self.symbols[*symbol].facts.push((kind, fact));
        }
    }

    /// An application of the uninterpreted function `name`, and whether that is new.
    pub fn apply(&mut self, name: &str, args: Vec<Term>, sort: Sort, logic: Option<FunctionId>) -> (Term, bool) {
        let known = self.functions.get(name).copied();
        let symbol = known.unwrap_or_else(|| self.add(name, args.iter().map(|arg| arg.sort).collect(), sort));
        self.functions.insert(name.into(), symbol);
        self.symbols[symbol].logic = logic;
        (Term::new(Head::Symbol(symbol), args, sort), known.is_none())
    }

    /// The array whose item 0 is item `start` of `items`.
    pub fn shifted(&mut self, items: &Term, start: &Term) -> Term {
        if *start == Term::int(0) {
            return items.clone();
        }
        let name = format!("$from.{}.{}", items.sort.depth, items.sort.is_bool);
        let (shifted, is_new) = self.apply(&name, vec![items.clone(), start.clone()], items.sort, None);
        if is_new {
            let [whole, start, at] = [items.sort, Sort::INT, Sort::INT].map(|sort| self.variable(sort));
            let part = self.apply(&name, vec![whole.clone(), start.clone()], items.sort, None).0;
            let same = part.select(&at).equal(&whole.select(&at.plus(&start)));
            self.note(&shifted, Fact::Always, same.for_all(vec![whole, start, at.clone()], Some(part.select(&at))));
        }
        let (named, is_new) = self.define("part", &shifted);
        if is_new {
            let at = self.variable(Sort::INT);
            let same = items.select(&at).equal(&named.select(&at.minus(start)));
            self.note(
                &named,
                Fact::Always,
                same.for_all(vec![at.clone()], matches!(items.head, Head::Symbol(_)).then(|| items.select(&at))),
            );
        }
        named
    }

    pub fn arithmetic(&mut self, operator: Operator, left: &Term, right: &Term) -> Term {
        let known = left
            .as_int()
            .zip(right.as_int())
            .and_then(|(left, right)| crate::concrete::arithmetic(operator, left, right));
        match (known, operator) {
            (Some(value), _) => Term::int(value),
            (_, Operator::CommonDivisor) => Term::int(1),
            (_, Operator::Power) => self.power(left, right),
            (_, Operator::BitAnd) => self.bit_and(left, right),
            (_, Operator::Divide | Operator::Remainder) => {
                self.shared("", left).apply(operator, &self.shared("", right))
            }
            _ => left.apply(operator, right),
        }
    }

    fn power(&mut self, base: &Term, exponent: &Term) -> Term {
        let (zero, one, base) = (Term::int(0), Term::int(1), &self.shared("", base));
        if let Some(count) = exponent.as_int().and_then(ToPrimitive::to_u8) {
            return (0..count).fold(one, |product, _| product.times(base));
        }
        let mut raised = |exponent: Term| self.apply("$power", vec![base.clone(), exponent], Sort::INT, None).0;
        let (power, lower) = (raised(exponent.clone()), raised(exponent.minus(&one)));
        let (power, is_new) = self.define("power", &power);
        let mut facts = vec![
            exponent.equal(&zero).implies(&power.equal(&one)),
            zero.less(exponent).implies(&power.equal(&base.times(&lower))),
            zero.at_most(exponent).and(&zero.less(base)).implies(&zero.less(&power)),
        ];
        if let Some(base) = base.as_int().filter(|base| **base > 1.into()) {
            let values = (0..).map(|count| (count, base.pow(count))).take_while(|(_, value)| value.bits() <= 130);
            for (count, value) in values.map(|(count, value)| (Term::int(count), Term::int(value))) {
                facts.push(count.at_most(exponent).implies(&value.at_most(&power)));
                facts.push(exponent.lies_in(&zero, &count.plus(&one)).implies(&power.at_most(&value)));
            }
        }
        for fact in facts.into_iter().filter(|_| is_new) {
            self.note(&power, Fact::Always, fact);
        }
        power
    }

    /// Exact where one side is a constant. Otherwise only some of its laws are stated.
    fn bit_and(&mut self, left: &Term, right: &Term) -> Term {
        let (left, right) = (&self.shared("", left), &self.shared("", right));
        match (left.as_int(), right.as_int()) {
            (_, Some(mask)) => return masked(left, mask),
            (Some(mask), _) => return masked(right, mask),
            _ if left == right => return left.clone(),
            _ => {}
        }
        let mut both =
            |left: &Term, right: &Term| self.apply("$and", vec![left.clone(), right.clone()], Sort::INT, None).0;
        let (and, swapped, zero) = (both(left, right), both(right, left), Term::int(0));
        let (and, is_new) = self.define("and", &and);
        let bounded = |side: &Term| zero.at_most(side).implies(&zero.at_most(&and).and(&and.at_most(side)));
        let same = left.equal(right).implies(&and.equal(left));
        let or = left.plus(right).minus(&and);
        let is_narrow = |bits: u32| {
            let fits = |term: &Term| term.lies_in(&zero, &Term::int(BigInt::from(1) << bits));
            fits(left).and(&fits(right)).implies(&fits(&or))
        };
        let laws = [bounded(left), bounded(right), same, and.equal(&swapped)]
            .into_iter()
            .chain([8, 16, 32, 64].map(is_narrow));
        if is_new {
            self.note(&and, Fact::Always, Term::all(laws));
        }
        and
    }

    /// A script that asserts `assertions`, and the texts of `shown` within it. `None` if too large.
    pub fn script(&self, assertions: &[Term], shown: &[Term], effort: Effort) -> Option<(Script, Vec<String>)> {
        let mut script = Script::default();
        // Each symbol that is reached, with the fewest unfoldings that lead to it.
        let mut reached = BTreeMap::new();
        let mut facts = Vec::new();
        let mut waiting: VecDeque<_> = assertions.iter().chain(shown).map(|term| (term, 0)).collect();
        let mut budget = LARGEST;
        while let Some((term, depth)) = waiting.pop_front() {
            budget = budget.checked_sub(1)?;
            for arg in &term.args {
                waiting.push_front((arg, depth));
            }
            let is_variable = |side: usize| term.args[side].as_int().is_none();
            script.is_nonlinear |= match term.head {
                Head::Builtin("*") => is_variable(0) && is_variable(1),
                Head::Builtin("div" | "mod") => is_variable(1),
                _ => false,
            };
            let Head::Symbol(id) = term.head else {
                continue;
            };
            if reached.contains_key(&id) {
                continue;
            }
            reached.insert(id, 0);
            let symbol = &self.symbols[id];
            script.is_abstract |= !symbol.params.is_empty() || symbol.logic.is_some();
            script.logic.extend(symbol.logic);
            if let Some(definition) = &symbol.definition {
                waiting.push_front((definition, depth));
            }
            for (kind, fact) in &symbol.facts {
                match kind {
                    Fact::Unfolding if depth < effort.unfoldings => waiting.push_back((fact, depth + 1)),
                    Fact::Table if effort.tables => waiting.push_front((fact, depth)),
                    Fact::Successor if effort.successors && depth == 0 => {
                        waiting.push_back((fact, effort.unfoldings - 1))
                    }
                    Fact::Always => waiting.push_front((fact, depth)),
                    _ => continue,
                }
                facts.push((id, fact));
            }
        }
        // Numbered afresh, so that a change elsewhere in the function leaves this script as it was.
        for (number, slot) in reached.values_mut().enumerate() {
            *slot = number;
        }
        let name = |id: SymbolId, out: &mut String| _ = write!(out, "{}@{}", self.symbols[id].name, reached[&id]);
        let written = |term: &Term| {
            let mut text = String::new();
            term.write(&name, &mut text);
            text
        };
        for (&id, number) in &reached {
            let Symbol { name, params, sort, definition, .. } = &self.symbols[id];
            let params: Vec<_> = params.iter().map(Sort::to_string).collect();
            _ = writeln!(script.text, "(declare-fun {name}@{number} ({}) {sort})", params.join(" "));
            if let Some(definition) = definition {
                _ = writeln!(script.text, "(assert (= {name}@{number} {}))", written(definition));
            }
        }
        facts.sort_by_key(|(id, _)| *id);
        for assertion in facts.into_iter().map(|(_, fact)| fact).chain(assertions) {
            _ = writeln!(script.text, "(assert {})", written(assertion));
        }
        Some((script, shown.iter().map(written).collect()))
    }
}

/// `value & mask` in two's complement, as a sum over the mask's runs of ones.
fn masked(value: &Term, mask: &BigInt) -> Term {
    if mask.is_negative() {
        return value.minus(&masked(value, &!mask));
    }
    let low = |bits: u64| value.apply(Operator::Modulo, &Term::int(BigInt::from(1) << bits));
    let edges = (0..=mask.bits()).filter(|&bit| mask.bit(bit) != (bit > 0 && mask.bit(bit - 1)));
    edges.fold(Term::int(0), |sum, bit| if mask.bit(bit) { sum.minus(&low(bit)) } else { sum.plus(&low(bit)) })
}
