//! The symbolic value of each kind of expression.

use super::{
    Query,
    execute::{Executor, Meaning, way_here},
    shape::{ITEMS, LENGTH, Symbolic, TAG, Tree, within},
    term::{Sort, Term},
};
use crate::{
    ir::{CheckId, Expr, Kind, Operator},
    ty::Form,
};

/// A quantifier over no more values than this is written out.
const UNROLLED: i8 = 12;

impl<'p> Executor<'p> {
    pub fn scalar(&mut self, expr: &'p Expr) -> Option<Term> {
        Some(self.eval(expr)?.leaf().clone())
    }

    pub fn each(&mut self, parts: &'p [Expr]) -> Option<Vec<Symbolic>> {
        parts.iter().map(|part| self.eval(part)).collect()
    }

    /// The value of an expression, or `None` if no path reaches its end.
    pub fn eval(&mut self, expr: &'p Expr) -> Option<Symbolic> {
        self.steps += 1;
        let types = &self.program.types;
        let leaf = |term| Some(Tree::Leaf(term));
        match &expr.kind {
            _ if self.is_exhausted() => None,
            Kind::Literal(value) => Some(self.shared("constant", &types.literal(&expr.ty, value))),
            Kind::Local(local) => {
                let known = self.frame.state.locals[*local].clone();
                Some(known.unwrap_or_else(|| types.fresh("unset", &expr.ty, &mut self.symbols)))
            }
            // Laws of one function must agree on its terms, whichever of its arguments are constants.
            Kind::Arithmetic(Operator::CommonDivisor, _) if self.laws > 0 => leaf(Term::int(1)),
            Kind::Arithmetic(operator, parts) => {
                let (left, right) = (self.scalar(&parts[0])?, self.scalar(&parts[1])?);
                leaf(self.symbols.arithmetic(*operator, &left, &right))
            }
            Kind::Less(parts) => {
                let sides = self.compared(parts)?;
                leaf(types.less(&parts[0].ty, &sides[0], &sides[1], &mut self.symbols))
            }
            Kind::Equal(parts) => {
                let sides = self.compared(parts)?;
                leaf(types.equal(&parts[0].ty, &sides[0], &sides[1], &mut self.symbols))
            }
            Kind::Not(truth) => leaf(self.scalar(truth)?.not()),
            Kind::Fit(number, check) => {
                let value = self.scalar(number)?;
                let value = self.symbols.shared("", &value);
                if let Some(bounds) = expr.ty.bounds().filter(|_| !number.ty.is_within(&expr.ty)) {
                    self.demand(Some(*check), &within(&value, &bounds));
                }
                leaf(value)
            }
            Kind::Record(parts) => self.each(parts).map(Tree::node),
            Kind::Variant(tag, parts) => Some(types.variant(&expr.ty, *tag, Tree::node(self.each(parts)?))),
            Kind::List(parts) => match types.form(&expr.ty) {
                Form::Seq(_, item) => Some(types.list(&item, self.each(parts)?)),
                _ => unreachable!("a list is a sequence"),
            },
            Kind::Repeat(parts) => {
                let items = self.eval(&parts[0])?.map(&mut Term::throughout);
                Some(Symbolic::sequence(self.scalar(&parts[1])?, items))
            }
            Kind::Resize(parts) => Some(self.eval(&parts[0])?.with_child(LENGTH, self.eval(&parts[1])?)),
            Kind::Shift(shift, parts) => {
                let (items, at) = (self.eval(&parts[0])?, self.scalar(&parts[1])?);
                Some(items.shifted(*shift, &at, &mut self.symbols))
            }
            Kind::Rank(parts) => {
                let (table, key) = (self.eval(&parts[0])?, self.eval(&parts[1])?);
                let (ty, _) = parts[0].ty.as_table().expect("only a table has ranks");
                leaf(types.rank(ty, &table, &types.canonical(ty, &key), &mut self.symbols))
            }
            Kind::Field(whole, index) => Some(self.eval(whole)?.child(*index).clone()),
            Kind::Tag(whole) => Some(self.eval(whole)?.child(TAG).clone()),
            Kind::Payload(whole, tag, index) => Some(self.eval(whole)?.child(1 + tag).child(*index).clone()),
            Kind::Len(items) => leaf(self.eval(items)?.length().clone()),
            Kind::Index(parts, check) => self.indexed(parts, *check).map(|(items, index)| items.item(&index)),
            Kind::Slice(parts, check) => {
                let (items, start, end) = (self.eval(&parts[0])?, self.scalar(&parts[1])?, self.scalar(&parts[2])?);
                self.demand(
                    *check,
                    &Term::all([Term::int(0).at_most(&start), start.at_most(&end), end.at_most(items.length())]),
                );
                Some(Symbolic::sequence(
                    end.minus(&start),
                    items.child(ITEMS).map(&mut |array| self.symbols.shifted(array, &start)),
                ))
            }
            Kind::Assign(parts, _) => {
                let value = self.eval(&parts[0])?;
                self.write(&parts[1], value).map(|()| Symbolic::unit())
            }
            Kind::Block(steps) => steps.iter().try_fold(Symbolic::unit(), |_, step| self.eval(step)),
            Kind::If(parts) => self.branch(parts),
            Kind::Forall(variable, parts) => self.for_all(*variable, parts).map(Tree::Leaf),
            Kind::Call(call) => self.call(call, &expr.ty),
            Kind::Loop(id) => self.repeat(*id),
            Kind::Assert(clause) => {
                if self.frame.proves {
                    let claim = self.claim_here(clause.claim);
                    self.prove_claim(clause.check, claim);
                }
                Some(Symbolic::unit())
            }
            Kind::Break(id) => {
                self.frame.breaks.push((*id, self.frame.state.clone()));
                None
            }
            Kind::Continue(id) => {
                self.frame.continues.push((*id, self.frame.state.clone()));
                None
            }
            Kind::Return(value) => self.eval(value).and_then(|value| self.leave(value)),
            Kind::Panic(check) => {
                self.demand(*check, &Term::truth(false));
                // A meaning is total, so it has some value even here.
                (!self.frame.proves).then(|| types.any(self.frame.result)).and_then(|any| self.leave(any))
            }
        }
    }

    fn compared(&mut self, operands: &'p [Expr; 2]) -> Option<Vec<Symbolic>> {
        let sides = self.each(operands)?;
        if let (Some(edges), [Tree::Leaf(left), Tree::Leaf(right)]) = (&mut self.edges, &sides[..])
            && !left.sort.is_bool
        {
            let ((path, facts), gap) = (way_here(&self.outer, &self.frame), left.minus(right));
            if gap.as_int().is_none() && path.and(&gap.equal(&Term::int(0))).free.is_none() {
                edges.extend(
                    (-1..=1).map(|apart| Query {
                        facts: facts.clone(),
                        goal: path.and(&gap.equal(&Term::int(apart))).not(),
                    }),
                );
            }
        }
        Some(sides)
    }

    /// Returns from the frame, so that no path goes on from here.
    fn leave(&mut self, value: Symbolic) -> Option<Symbolic> {
        self.frame.returns.push((self.frame.state.clone(), value));
        None
    }

    pub fn shared(&mut self, name: &str, value: &Symbolic) -> Symbolic {
        value.map(&mut |term| self.symbols.shared(name, term))
    }

    fn indexed(&mut self, [items, index]: &'p [Expr; 2], check: Option<CheckId>) -> Option<(Symbolic, Term)> {
        let (items, index) = (self.eval(items)?, self.scalar(index)?);
        self.demand(check, &index.lies_in(&Term::int(0), items.length()));
        Some((items, index))
    }

    pub fn write(&mut self, place: &'p Expr, value: Symbolic) -> Option<()> {
        let whole = match &place.kind {
            Kind::Local(local) => {
                self.frame.state.locals[*local] = Some(self.shared(&self.frame.function.locals[*local].name, &value));
                return Some(());
            }
            Kind::Field(whole, index) => self.eval(whole)?.with_child(*index, value),
            Kind::Index(parts, check) => {
                self.indexed(parts, *check).map(|(items, index)| items.with_item(&index, &value))?
            }
            _ => unreachable!("only places are assigned to"),
        };
        self.write(&place.parts()[0], whole)
    }

    fn for_all(&mut self, variable: usize, [start, end, body]: &'p [Expr; 3]) -> Option<Term> {
        let (start, end) = (self.scalar(start)?, self.scalar(end)?);
        let at = |executor: &mut Self, value: Term| {
            let mut locals = executor.frame.state.locals.clone();
            locals[variable] = Some(Tree::Leaf(value));
            executor.quantifiers += 1;
            let Meaning { value, defined, .. } = executor.meaning(executor.frame.function, locals, body);
            executor.quantifiers -= 1;
            (value.leaf().clone(), defined)
        };
        let count = end.minus(&start).as_int().and_then(num_traits::ToPrimitive::to_i8);
        let (holds, defined) = match count.filter(|count| *count <= UNROLLED) {
            Some(count) => {
                let (holds, defined): (Vec<_>, Vec<_>) =
                    (0..count).map(|step| at(self, start.plus(&Term::int(step)))).unzip();
                (Term::all(holds), Term::all(defined))
            }
            None => {
                let bound = self.symbols.variable(Sort::INT);
                let (holds, defined) = at(self, bound.clone());
                let throughout =
                    |claim: Term| bound.lies_in(&start, &end).implies(&claim).for_all(vec![bound.clone()], None);
                (throughout(holds), throughout(defined))
            }
        };
        if !self.frame.proves {
            self.frame.defined.push(self.frame.state.path.implies(&defined));
        }
        Some(holds)
    }
}
