//! The order of values, and what is known of a table from the order of its keys.

use num_traits::ToPrimitive;

use super::{
    shape::{ITEMS, LENGTH, Symbolic, TAG, Tree, UNROLLED},
    symbols::{Fact, Symbols},
    term::{Head, Sort, Term},
};
use crate::{
    ir::Shift,
    ty::{Form, Ty, Types},
};

/// The keys of a table, as a sequence.
fn keys(table: &Symbolic) -> Symbolic {
    table.with_child(ITEMS, table.child(ITEMS).child(0).clone())
}

impl Types {
    /// The symbolic form of [`Types::order`]: whether `left` comes first.
    pub(super) fn less(&self, ty: &Ty, left: &Symbolic, right: &Symbolic, symbols: &mut Symbols) -> Term {
        match self.form(ty) {
            Form::Bool => left.leaf().not().and(right.leaf()),
            Form::Number(_) => left.leaf().less(right.leaf()),
            Form::Record(types) => self.fields_less(&types, left, right, symbols),
            Form::Choice(variants) => {
                let (ours, theirs) = (left.child(TAG).leaf(), right.child(TAG).leaf());
                let code = |tag: &Term| {
                    (1..variants.len()).fold(Term::int(self.discriminant(ty, 0)), |other, at| {
                        tag.equal(&Term::int(at)).choose(&Term::int(self.discriminant(ty, at)), &other)
                    })
                };
                variants.iter().enumerate().fold(code(ours).less(&code(theirs)), |less, (at, types)| {
                    let are_this = ours.equal(&Term::int(at)).and(&theirs.equal(&Term::int(at)));
                    less.or(&are_this.and(&self.fields_less(types, left.child(1 + at), right.child(1 + at), symbols)))
                })
            }
            Form::Seq(_, item) => self.items_less(&item, left, right, symbols),
        }
    }

    fn fields_less(&self, types: &[Ty], left: &Symbolic, right: &Symbolic, symbols: &mut Symbols) -> Term {
        types.iter().enumerate().rev().fold(Term::truth(false), |later, (at, ty)| {
            self.less_or_later(ty, left.child(at), right.child(at), &later, symbols)
        })
    }

    /// That `left` comes first, or that the two are equal and `later` holds.
    fn less_or_later(&self, ty: &Ty, left: &Symbolic, right: &Symbolic, later: &Term, symbols: &mut Symbols) -> Term {
        self.less(ty, left, right, symbols).or(&self.equal(ty, left, right, symbols).and(later))
    }

    fn items_less(&self, item: &Ty, left: &Symbolic, right: &Symbolic, symbols: &mut Symbols) -> Term {
        let is_shorter = left.length().less(right.length());
        let is_in_both = |at: &Term| at.less(left.length()).and(&at.less(right.length()));
        let known = left.length().as_int().or(right.length().as_int()).and_then(ToPrimitive::to_usize);
        if let Some(length) = known.filter(|length| *length <= UNROLLED) {
            return (0..length).rev().map(Term::int).fold(is_shorter.clone(), |later, at| {
                let less = self.less_or_later(item, &left.item(&at), &right.item(&at), &later, symbols);
                is_in_both(&at).choose(&less, &is_shorter)
            });
        }
        // Either no item differs and `left` is shorter, or the first that differs decides.
        let [first, at] = [Sort::INT; 2].map(|sort| symbols.variable(sort));
        let same = self.equal(item, &left.item(&at), &right.item(&at), symbols);
        let agree_before = |end: &Term| at.lies_in(&Term::int(0), end).implies(&same).for_all(vec![at.clone()], None);
        let is_lower = self.less(item, &left.item(&first), &right.item(&first), symbols);
        let decides = Term::all([Term::int(0).at_most(&first), is_in_both(&first), is_lower, agree_before(&first)]);
        is_shorter.and(&agree_before(left.length())).or(&decides.not().for_all(vec![first], None).not())
    }

    /// Notes that the keys rise in each table of a fresh value, but for those inside a sequence.
    pub(super) fn note_order(&self, ty: &Ty, value: &Symbolic, symbols: &mut Symbols) {
        let mut fields = |types: &[Ty], value: &Symbolic| {
            types.iter().zip(value.children()).for_each(|(ty, part)| self.note_order(ty, part, symbols))
        };
        match (self.form(ty), ty.as_table()) {
            (Form::Record(types), _) => fields(&types, value),
            (Form::Choice(variants), _) => {
                variants.iter().zip(&value.children()[1..]).for_each(|(types, value)| fields(types, value))
            }
            (_, Some((key, _))) => {
                let (keys, [low, high]) = (keys(value), [Sort::INT; 2].map(|sort| symbols.variable(sort)));
                let are_entries = low.lies_in(&Term::int(0), &high).and(&high.less(keys.length()));
                let rise = are_entries.implies(&self.less(key, &keys.item(&low), &keys.item(&high), symbols));
                let mut arrays = keys.child(ITEMS).leaves().into_iter();
                if let Some(array) = arrays.find(|array| matches!(array.head, Head::Symbol(_))) {
                    symbols.note(&array, Fact::Always, rise.for_all(vec![low, high], None));
                }
            }
            _ => {}
        }
    }

    /// When a table gains or loses `key`, every other entry stays, and those above it move. This follows from the
    /// order of its keys, but under a quantifier the solver does not find the way. So it holds only of real tables.
    pub(super) fn ranks_move(
        &self,
        ty: &Ty,
        [before, after]: [&Symbolic; 2],
        key: &Symbolic,
        symbols: &mut Symbols,
    ) -> Term {
        let other = self.shape(ty).map(&mut |leaf| leaf.only_value().unwrap_or_else(|| symbols.variable(leaf.sort)));
        let variables = other.leaves().into_iter().filter(|term| term.free.is_some()).collect();
        // A pattern must hold no arithmetic.
        let after = after.map(&mut |term| {
            if term.args.is_empty() || term.head == Head::Constant { term.clone() } else { symbols.define("", term).0 }
        });
        let [old, new] = [before, &after].map(|table| self.rank(ty, table, &other, symbols));
        let moved = self.less(ty, key, &other, symbols).choose(&after.length().minus(before.length()), &Term::int(0));
        let [was_there, is_there] = [(before, &old), (&after, &new)].map(|(table, rank)| {
            rank.less(table.length()).and(&self.equal(ty, table.item(rank).child(0), &other, symbols))
        });
        let is_same = Term::all(before.item(&old).zip(&after.item(&new), &mut Term::equal).leaves());
        let stays = was_there.equal(&is_there).and(&was_there.implies(&is_same));
        let law = new.equal(&old.plus(&moved)).and(&self.equal(ty, key, &other, symbols).or(&stays));
        law.for_all(variables, Some(new))
    }

    /// The first index whose key is not below `key`, or else the length. Any sequence has one, in order or not,
    /// so what is said of it here can contradict nothing. `ty` is the type of the keys.
    pub(super) fn rank(&self, ty: &Ty, table: &Symbolic, key: &Symbolic, symbols: &mut Symbols) -> Term {
        let name = format!("$rank.{}", &yang_side::digest([format!("{ty:?}")]).replace(':', "."));
        let applied = |keys: &Symbolic, key: &Symbolic, symbols: &mut Symbols| {
            symbols.apply(&name, [keys.leaves(), key.leaves()].concat(), Sort::INT, None).0
        };
        let law = |rank: &Term, keys: &Symbolic, key: &Symbolic, symbols: &mut Symbols| {
            let (zero, length, at) = (Term::int(0), keys.length(), symbols.variable(Sort::INT));
            let is_below = at.lies_in(&zero, rank).implies(&self.less(ty, &keys.item(&at), key, symbols));
            Term::all([
                zero.at_most(rank),
                zero.at_most(length).implies(&rank.at_most(length)),
                is_below.for_all(vec![at], None),
                rank.less(length).implies(&self.less(ty, &keys.item(rank), key, symbols).not()),
            ])
        };
        let (keys, key) = (keys(table), key.clone());
        let rank = applied(&keys, &key, symbols);
        if rank.free.is_none() {
            let (rank, is_new) = symbols.define("rank", &rank);
            if is_new {
                let law = law(&rank, &keys, &key, symbols);
                symbols.note(&rank, Fact::Always, law);
            }
            return rank;
        }
        // Under a quantifier, the law is stated for every value of each argument that varies.
        let mut variables = Vec::new();
        let [keys, key] = [keys, key].map(|value| {
            value.map(&mut |term| match (term.as_int(), term.free) {
                (Some(_), _) => term.clone(),
                (_, None) if term.head == Head::Constant || matches!(term.head, Head::Symbol(_)) => term.clone(),
                _ => {
                    variables.push(symbols.variable(term.sort));
                    variables[variables.len() - 1].clone()
                }
            })
        });
        let general = applied(&keys, &key, symbols);
        let law = law(&general, &keys, &key, symbols);
        symbols.note(&rank, Fact::Always, law.for_all(variables, Some(general)));
        rank
    }
}

impl Symbolic {
    /// This sequence with a gap opened at `at`, or with that item gone.
    pub(super) fn shifted(&self, shift: Shift, at: &Term, symbols: &mut Symbols) -> Self {
        let by = Term::int(if shift == Shift::Open { 1 } else { -1 });
        let items = self.child(ITEMS).map(&mut |array| {
            if array.head == Head::Constant {
                return array.clone();
            }
            let name = format!("${shift:?}.{}.{}", array.sort.depth, array.sort.is_bool);
            let (shifted, is_new) = symbols.apply(&name, vec![array.clone(), at.clone()], array.sort, None);
            if is_new {
                let [old, at, index] = [array.sort, Sort::INT, Sort::INT].map(|sort| symbols.variable(sort));
                let item = symbols.apply(&name, vec![old.clone(), at.clone()], array.sort, None).0.select(&index);
                let law = item.equal(&old.select(&index.less(&at).choose(&index, &index.minus(&by))));
                symbols.note(&shifted, Fact::Always, law.for_all(vec![old, at, index], Some(item)));
            }
            shifted
        });
        self.with_child(LENGTH, Tree::Leaf(self.length().plus(&by))).with_child(ITEMS, items)
    }
}
