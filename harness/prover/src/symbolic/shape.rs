//! Symbolic values. Every value is a tree of terms, so the solver meets only integers, booleans and
//! arrays: a record is its fields, an enum is a tag and the fields of every variant, and a sequence is
//! a length and its item's tree with each leaf made an array.

use std::rc::Rc;

use num_bigint::BigInt;
use num_traits::{ToPrimitive, Zero};

use super::{
    symbols::{Fact, Symbols},
    term::{Sort, Term},
};
use crate::{
    ty::{Bounds, Form, Length, Ty, Types},
    value::Value,
};

/// Where a sequence keeps its length and its items, and an enum its tag.
pub(super) const LENGTH: usize = 0;
pub(super) const ITEMS: usize = 1;
pub(super) const TAG: usize = 0;

/// Sequences of a known length up to this are compared item by item.
pub(super) const UNROLLED: usize = 64;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Tree<T> {
    Leaf(T),
    Node(Rc<[Tree<T>]>),
}

pub(super) type Symbolic = Tree<Term>;

impl<T: Clone> Tree<T> {
    pub fn node(children: impl IntoIterator<Item = Self>) -> Self {
        Self::Node(children.into_iter().collect())
    }

    pub fn leaf(&self) -> &T {
        match self {
            Self::Leaf(leaf) => leaf,
            Self::Node(_) => unreachable!("types were checked, and this is no scalar"),
        }
    }

    pub fn children(&self) -> &[Self] {
        match self {
            Self::Leaf(_) => &[],
            Self::Node(children) => children,
        }
    }

    pub fn child(&self, index: usize) -> &Self {
        &self.children()[index]
    }

    pub fn with_child(&self, index: usize, child: Self) -> Self {
        let mut children = self.children().to_vec();
        children[index] = child;
        Self::Node(children.into())
    }

    /// This, with the subtree at `path` taken from `other`.
    pub fn grafted(&self, path: &[usize], other: &Self) -> Self {
        match path {
            [] => other.clone(),
            [step, rest @ ..] => self.with_child(*step, self.child(*step).grafted(rest, other.child(*step))),
        }
    }

    pub fn leaves(&self) -> Vec<T> {
        let mut leaves = Vec::new();
        self.map(&mut |leaf| leaves.push(leaf.clone()));
        leaves
    }

    pub fn map<U: Clone>(&self, change: &mut impl FnMut(&T) -> U) -> Tree<U> {
        self.zip(self, &mut |leaf, _| change(leaf))
    }

    pub fn zip<U: Clone, V: Clone>(&self, other: &Tree<U>, join: &mut impl FnMut(&T, &U) -> V) -> Tree<V> {
        match self {
            Self::Leaf(leaf) => Tree::Leaf(join(leaf, other.leaf())),
            Self::Node(children) => {
                assert_eq!(children.len(), other.children().len(), "values of one type have one shape");
                Tree::node(children.iter().zip(other.children()).map(|(ours, theirs)| ours.zip(theirs, join)))
            }
        }
    }
}

impl Symbolic {
    pub fn unit() -> Self {
        Self::node([])
    }

    pub fn sequence(length: Term, items: Self) -> Self {
        Self::node([Self::Leaf(length), items])
    }

    pub fn length(&self) -> &Term {
        self.child(LENGTH).leaf()
    }

    pub fn item(&self, index: &Term) -> Self {
        self.child(ITEMS).map(&mut |array| array.select(index))
    }

    pub fn with_item(&self, index: &Term, item: &Self) -> Self {
        self.with_child(ITEMS, self.child(ITEMS).zip(item, &mut |array, item| array.store(index, item)))
    }
}

/// What one leaf of a type can hold.
#[derive(Clone)]
pub(super) struct Leaf {
    pub sort: Sort,
    pub bounds: Option<Bounds>,
}

impl Leaf {
    fn number(bounds: Option<Bounds>) -> Tree<Self> {
        Tree::Leaf(Self { sort: Sort::INT, bounds })
    }

    fn any(&self) -> Term {
        let scalar = match &self.bounds {
            _ if self.sort.is_bool => Term::truth(false),
            Some(bounds) if !bounds.contains(&BigInt::zero()) => Term::int(bounds.low.clone()),
            _ => Term::int(0),
        };
        (0..self.sort.depth).fold(scalar, |term, _| term.throughout())
    }

    /// Its value, if it can have just one, as the length of an array can.
    pub fn only_value(&self) -> Option<Term> {
        self.bounds.as_ref().filter(|bounds| bounds.low == bounds.high).map(|_| self.any())
    }

    /// That `term`, or each item of it, is within the bounds.
    pub fn admits(&self, term: &Term, symbols: &mut Symbols) -> Term {
        let Some(bounds) = &self.bounds else {
            return Term::truth(true);
        };
        let indexes: Vec<_> = (0..self.sort.depth).map(|_| symbols.variable(Sort::INT)).collect();
        let item = indexes.iter().fold(term.clone(), |array, index| array.select(index));
        within(&item, bounds).for_all(indexes, None)
    }
}

pub(super) fn within(term: &Term, bounds: &Bounds) -> Term {
    Term::int(bounds.low.clone()).at_most(term).and(&term.at_most(&Term::int(bounds.high.clone())))
}

impl Types {
    pub(super) fn shape(&self, ty: &Ty) -> Tree<Leaf> {
        let record = |types: &Vec<Ty>| Tree::node(types.iter().map(|ty| self.shape(ty)));
        match self.form(ty) {
            _ if *ty == Ty::Exact => {
                Tree::node([i128::MIN, 1].map(|low| Leaf::number(Some(Bounds::new(low, i128::MAX)))))
            }
            Form::Bool => Tree::Leaf(Leaf { sort: Sort::BOOL, bounds: None }),
            Form::Number(bounds) => Leaf::number(bounds),
            Form::Record(types) => record(&types),
            Form::Choice(variants) => {
                let tag = Leaf::number(Some(Bounds::new(0, variants.len() - 1)));
                Tree::node([tag].into_iter().chain(variants.iter().map(record)))
            }
            Form::Seq(length, item) => {
                // No value in Rust is larger than `isize::MAX` bytes.
                let bounds = match length {
                    Length::Array(length) => Bounds::new(length, length),
                    _ => Bounds::new(0, isize::MAX),
                };
                let items = self.shape(&item).map(&mut |leaf| Leaf { sort: leaf.sort.lifted(1), ..leaf.clone() });
                Tree::node([Leaf::number(Some(bounds)), items])
            }
        }
    }

    /// Some value of the type, for the parts of a tree that nothing reads.
    pub(super) fn any(&self, ty: &Ty) -> Symbolic {
        self.shape(ty).map(&mut Leaf::any)
    }

    /// Every value of the type at once.
    pub(super) fn fresh(&self, name: &str, ty: &Ty, symbols: &mut Symbols) -> Symbolic {
        let value = self.shape(ty).map(&mut |leaf| {
            if let Some(value) = leaf.only_value() {
                return value;
            }
            let symbol = symbols.bounded(name, leaf.sort, leaf.bounds.clone());
            let admitted = leaf.admits(&symbol, symbols);
            symbols.note(&symbol, Fact::Always, admitted);
            symbol
        });
        self.note_order(ty, &value, symbols);
        value
    }

    pub(super) fn variant(&self, ty: &Ty, tag: usize, fields: Symbolic) -> Symbolic {
        self.any(ty).with_child(TAG, Tree::Leaf(Term::int(tag))).with_child(1 + tag, fields)
    }

    pub(super) fn list(&self, item: &Ty, items: Vec<Symbolic>) -> Symbolic {
        let empty = Symbolic::sequence(Term::int(items.len()), self.any(item).map(&mut Term::throughout));
        items.iter().enumerate().fold(empty, |list, (at, item)| list.with_item(&Term::int(at), item))
    }

    pub(super) fn literal(&self, ty: &Ty, value: &Value) -> Symbolic {
        let record =
            |types: &[Ty]| Tree::node(types.iter().zip(value.parts()).map(|(ty, part)| self.literal(ty, part)));
        match (value, self.form(ty)) {
            (Value::Bool(truth), _) => Tree::Leaf(Term::truth(*truth)),
            (Value::Parts(..), Form::Record(types)) => record(&types),
            (Value::Parts(tag, _), Form::Choice(variants)) => self.variant(ty, *tag, record(&variants[*tag])),
            (Value::Parts(_, items), Form::Seq(_, item)) => match items.first() {
                Some(first) if items.iter().all(|other| other == first) => {
                    Symbolic::sequence(Term::int(items.len()), self.literal(&item, first).map(&mut Term::throughout))
                }
                _ => self.list(&item, items.iter().map(|part| self.literal(&item, part)).collect()),
            },
            _ => Tree::Leaf(Term::int(value.number().clone())),
        }
    }

    /// The same value, with fixed contents in the parts that nothing reads: past the end of a short
    /// array, and in the fields of other variants. Equal keys then have equal terms.
    pub(super) fn canonical(&self, ty: &Ty, value: &Symbolic) -> Symbolic {
        let record = |types: &[Ty], value: &Symbolic| {
            Tree::node(types.iter().zip(value.children()).map(|(ty, part)| self.canonical(ty, part)))
        };
        match self.form(ty) {
            Form::Record(types) => record(&types, value),
            Form::Choice(variants) => variants.iter().enumerate().fold(value.clone(), |whole, (tag, types)| {
                let is_this = value.child(TAG).leaf().equal(&Term::int(tag));
                let (fields, unread) = (record(types, value.child(1 + tag)), self.any(ty));
                let fields = fields.zip(unread.child(1 + tag), &mut |field, unread| is_this.choose(field, unread));
                whole.with_child(1 + tag, fields)
            }),
            Form::Seq(Length::Array(length), item) if length <= UNROLLED && item.bounds().is_some() => {
                let items = self.list(&item, (0..length).map(|at| value.item(&Term::int(at))).collect());
                value.with_child(ITEMS, items.child(ITEMS).clone())
            }
            _ => value.clone(),
        }
    }

    /// Rust's `==`, which looks at no field of another variant and at no item past the end.
    pub(super) fn equal(&self, ty: &Ty, left: &Symbolic, right: &Symbolic, symbols: &mut Symbols) -> Term {
        let mut record = |types: &[Ty], left: &Symbolic, right: &Symbolic| {
            Term::all(types.iter().enumerate().map(|(at, ty)| self.equal(ty, left.child(at), right.child(at), symbols)))
        };
        match self.form(ty) {
            _ if left == right => Term::truth(true),
            Form::Bool | Form::Number(_) => left.leaf().equal(right.leaf()),
            Form::Record(types) => record(&types, left, right),
            Form::Choice(variants) => {
                let (ours, theirs) = (left.child(TAG).leaf(), right.child(TAG).leaf());
                let tag = if theirs.as_int().is_some() { theirs } else { ours };
                let fields = variants.iter().enumerate().map(|(at, types)| {
                    tag.equal(&Term::int(at)).implies(&record(types, left.child(1 + at), right.child(1 + at)))
                });
                ours.equal(theirs).and(&Term::all(fields))
            }
            Form::Seq(_, item) => {
                let known = left.length().as_int().or(right.length().as_int()).and_then(ToPrimitive::to_usize);
                let same =
                    |at: &Term, symbols: &mut Symbols| self.equal(&item, &left.item(at), &right.item(at), symbols);
                let items = match known.filter(|length| *length <= UNROLLED) {
                    Some(length) => Term::all((0..length).map(|at| same(&Term::int(at), symbols))),
                    None => {
                        let at = symbols.variable(Sort::INT);
                        at.lies_in(&Term::int(0), left.length()).implies(&same(&at, symbols)).for_all(vec![at], None)
                    }
                };
                left.length().equal(right.length()).and(&items)
            }
        }
    }

    /// That a value is one of its type, looking only at the parts that can be read. With `deep`
    /// false, the items of sequences are left out.
    pub(super) fn holds(&self, ty: &Ty, value: &Symbolic, deep: bool, symbols: &mut Symbols) -> Term {
        let mut record = |types: &[Ty], value: &Symbolic| {
            Term::all(types.iter().enumerate().map(|(at, ty)| self.holds(ty, value.child(at), deep, symbols)))
        };
        match self.form(ty) {
            Form::Bool | Form::Number(None) => Term::truth(true),
            Form::Number(Some(bounds)) => within(value.leaf(), &bounds),
            Form::Record(types) => record(&types, value),
            Form::Choice(variants) => Term::all(variants.iter().enumerate().map(|(at, types)| {
                value.child(TAG).leaf().equal(&Term::int(at)).implies(&record(types, value.child(1 + at)))
            })),
            Form::Seq(_, item) => {
                let length = self.shape(ty).child(LENGTH).leaf().admits(value.length(), symbols);
                let at = symbols.variable(Sort::INT);
                let item = if deep { self.holds(&item, &value.item(&at), deep, symbols) } else { Term::truth(true) };
                length.and(&at.lies_in(&Term::int(0), value.length()).implies(&item).for_all(vec![at], None))
            }
        }
    }
}
