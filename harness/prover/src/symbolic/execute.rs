//! Symbolic execution of expressions. Paths are merged where they meet, so that a function's
//! obligations grow with its length and not with the number of its paths.

use super::{
    Query,
    logic::{Application, Descent},
    shape::{ITEMS, LENGTH, Symbolic, TAG, Tree, within},
    symbols::Symbols,
    term::{Sort, Term},
};
use crate::{
    ObligationKind,
    ir::{CheckId, ClaimId, Expr, Function, Kind, LoopId, Program},
    ty::{Form, Ty},
};

/// The most expressions that are evaluated for one function, those of inlined calls included.
const MOST_STEPS: usize = 1 << 19;
/// A quantifier over no more values than this is written out.
const UNROLLED: i8 = 12;

#[derive(Clone)]
pub(super) struct State {
    /// When execution gets here.
    pub path: Term,
    pub locals: Vec<Option<Symbolic>>,
    /// What was assumed on the ways here, in rising order. Each holds its own path as a guard.
    pub facts: Vec<usize>,
}

/// A state and the value that it ends with.
pub(super) type Outcome = (State, Symbolic);

/// The evaluation of one body or one claim.
pub(super) struct Frame<'p> {
    pub function: &'p Function,
    pub state: State,
    /// Whether this is the code under proof. Anywhere else a check only adds to `defined`.
    pub proves: bool,
    pub defined: Vec<Term>,
    pub result: &'p Ty,
    pub returns: Vec<Outcome>,
    pub breaks: Vec<(LoopId, State)>,
    pub continues: Vec<(LoopId, State)>,
}

impl<'p> Frame<'p> {
    pub fn new(function: &'p Function, locals: Vec<Option<Symbolic>>, result: &'p Ty) -> Self {
        let state = State {
            path: Term::truth(true),
            locals,
            facts: Vec::new(),
        };
        Self {
            function,
            state,
            proves: false,
            defined: Vec::new(),
            result,
            returns: Vec::new(),
            breaks: Vec::new(),
            continues: Vec::new(),
        }
    }
}

/// What an expression means, where nothing is proved of it.
pub(super) struct Meaning {
    pub value: Symbolic,
    /// When it would not panic.
    pub defined: Term,
    pub locals: Vec<Option<Symbolic>>,
}

pub(super) struct Executor<'p> {
    pub program: &'p Program,
    pub symbols: Symbols,
    pub frame: Frame<'p>,
    /// The frames that wait for this one.
    outer: Vec<Frame<'p>>,
    pub facts: Vec<Term>,
    /// Where edges are sought and not a proof: queries whose models lie at the edge of a comparison.
    pub edges: Option<Vec<Query>>,
    pub queries: Vec<(CheckId, Query)>,
    /// Loops and recursions that have no variant.
    pub unbounded: Vec<CheckId>,
    /// Applications of recursive `#[logic]` functions that are still to be unfolded.
    pub applications: Vec<Application>,
    /// Set while a recursive `#[logic]` function is itself examined.
    pub descent: Option<Descent>,
    /// The cycles whose general laws are being stated, and the functions that have one.
    pub generalising: Vec<usize>,
    pub generalised: Vec<usize>,
    /// How many quantifiers are open.
    pub quantifiers: usize,
    steps: usize,
}

impl<'p> Executor<'p> {
    pub fn new(program: &'p Program, function: &'p Function) -> Self {
        Self {
            program,
            symbols: Symbols::default(),
            frame: Frame::new(function, Vec::new(), function.result_ty()),
            outer: Vec::new(),
            facts: Vec::new(),
            edges: None,
            queries: Vec::new(),
            unbounded: Vec::new(),
            applications: Vec::new(),
            descent: None,
            generalising: Vec::new(),
            generalised: Vec::new(),
            quantifiers: 0,
            steps: 0,
        }
    }

    /// Whether evaluation was cut short, so that nothing it found may be used.
    pub fn is_exhausted(&self) -> bool {
        self.steps > MOST_STEPS
    }

    pub fn assume(&mut self, fact: &Term) {
        let fact = self.frame.state.path.implies(fact);
        if !fact.is(true) {
            self.frame.state.facts.push(self.facts.len());
            self.facts.push(fact);
        }
    }

    /// Makes `goal` an obligation here, and from then on a fact.
    pub fn prove(&mut self, check: CheckId, goal: &Term) {
        let state = &self.frame.state;
        let guarded = state.path.implies(goal);
        let is_known =
            || guarded.is(true) || state.facts.iter().any(|&fact| self.facts[fact] == guarded);
        let kind = self.program.checks[check].kind;
        if !(kind.is_panic() || kind == ObligationKind::Defined) || !is_known() {
            self.queries.push((
                check,
                Query {
                    facts: state.facts.clone(),
                    goal: guarded,
                },
            ));
            self.assume(goal);
        }
    }

    /// Something without which evaluation panics.
    pub fn demand(&mut self, check: Option<CheckId>, condition: &Term) {
        match check {
            Some(check) if self.frame.proves => self.prove(check, condition),
            _ if self.frame.proves || self.descent.as_ref().is_some_and(Descent::is_measured) => {}
            _ => self
                .frame
                .defined
                .push(self.frame.state.path.implies(condition)),
        }
    }

    pub fn meaning(
        &mut self,
        function: &'p Function,
        locals: Vec<Option<Symbolic>>,
        expr: &'p Expr,
    ) -> Meaning {
        self.outer.push(std::mem::replace(
            &mut self.frame,
            Frame::new(function, locals, &expr.ty),
        ));
        let value = self.eval(expr);
        let (state, value) = self
            .gather_returns(value)
            .unwrap_or_else(|| (self.frame.state.clone(), self.program.types.any(&expr.ty)));
        let frame = std::mem::replace(
            &mut self.frame,
            self.outer.pop().expect("it was pushed above"),
        );
        Meaning {
            value,
            defined: Term::all(frame.defined),
            locals: state.locals,
        }
    }

    /// A scalar claim's value, and when it is defined.
    pub fn claim(
        &mut self,
        function: &'p Function,
        locals: &[Option<Symbolic>],
        claim: ClaimId,
    ) -> (Term, Term) {
        let Meaning { value, defined, .. } =
            self.meaning(function, locals.to_vec(), &function.claims[claim]);
        (value.leaf().clone(), defined)
    }

    pub fn claim_here(&mut self, claim: ClaimId) -> (Term, Term) {
        self.claim(self.frame.function, &self.frame.state.locals.clone(), claim)
    }

    /// Proves a claim, and that it is defined. Only the claim is worth keeping as a fact.
    pub fn prove_claim(&mut self, check: CheckId, (value, defined): (Term, Term)) {
        let state = &self.frame.state;
        let goal = state.path.implies(&defined.and(&value));
        self.queries.push((
            check,
            Query {
                facts: state.facts.clone(),
                goal,
            },
        ));
        self.assume(&value);
    }

    /// Joins every way out of the frame. `value` is that of its end, if that is reached.
    pub fn gather_returns(&mut self, value: Option<Symbolic>) -> Option<Outcome> {
        let mut outcomes = std::mem::take(&mut self.frame.returns);
        outcomes.extend(value.map(|value| (self.frame.state.clone(), value)));
        self.gather(outcomes)
    }

    /// Joins outcomes whose paths exclude one another.
    pub fn gather(&mut self, outcomes: Vec<Outcome>) -> Option<Outcome> {
        outcomes
            .into_iter()
            .rev()
            .reduce(|later, earlier| self.merge(&earlier.0.path.clone(), earlier, later))
    }

    fn merge(
        &mut self,
        first: &Term,
        (mut state, value): Outcome,
        (other, other_value): Outcome,
    ) -> Outcome {
        let Self { symbols, frame, .. } = self;
        let mut choose = |name: &str, ours: &Symbolic, theirs: &Symbolic| {
            ours.zip(theirs, &mut |ours, theirs| {
                if ours == theirs {
                    ours.clone()
                } else {
                    symbols.shared(name, &first.choose(ours, theirs))
                }
            })
        };
        for ((ours, theirs), local) in state
            .locals
            .iter_mut()
            .zip(other.locals)
            .zip(&frame.function.locals)
        {
            match (&*ours, theirs) {
                (Some(mine), Some(theirs)) if *mine != theirs => {
                    *ours = Some(choose(&local.name, mine, &theirs))
                }
                // A variable that only one path has set is read only after that path.
                (None, theirs) => *ours = theirs,
                _ => {}
            }
        }
        let value = choose("", &value, &other_value);
        state.path = symbols.shared("path", &state.path.or(&other.path));
        state.facts.extend(other.facts);
        state.facts.sort_unstable();
        state.facts.dedup();
        (state, value)
    }

    /// Narrows the path. Gives `None` if nothing is left of it.
    pub fn narrow(&mut self, condition: &Term) -> Option<()> {
        self.frame.state.path = self
            .symbols
            .shared("path", &self.frame.state.path.and(condition));
        (!self.frame.state.path.is(false)).then_some(())
    }

    fn branch(&mut self, [test, then, otherwise]: &'p [Expr; 3]) -> Option<Symbolic> {
        let test = self.scalar(test)?;
        let test = self.symbols.shared("test", &test);
        let before = self.frame.state.clone();
        // Whether both arms reach their ends on all of their paths, so that the path is as it was.
        let mut is_whole = true;
        let [then, otherwise] =
            [(test.clone(), then), (test.not(), otherwise)].map(|(condition, arm)| {
                self.frame.state = before.clone();
                self.narrow(&condition)?;
                let path = self.frame.state.path.clone();
                let value = self.eval(arm)?;
                is_whole &= path == self.frame.state.path;
                Some((self.frame.state.clone(), value))
            });
        let (mut state, value) = match (then, otherwise) {
            (Some(then), Some(otherwise)) => self.merge(&test, then, otherwise),
            (then, otherwise) => {
                is_whole = false;
                then.or(otherwise)?
            }
        };
        if is_whole {
            state.path = before.path;
        }
        self.frame.state = state;
        Some(value)
    }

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
            Kind::Arithmetic(operator, parts) => {
                let (left, right) = (self.scalar(&parts[0])?, self.scalar(&parts[1])?);
                leaf(self.symbols.arithmetic(*operator, &left, &right))
            }
            Kind::Less(parts) => self
                .compared(parts)
                .and_then(|sides| leaf(sides[0].leaf().less(sides[1].leaf()))),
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
            Kind::Variant(tag, parts) => {
                Some(types.variant(&expr.ty, *tag, Tree::node(self.each(parts)?)))
            }
            Kind::List(parts) => match types.form(&expr.ty) {
                Form::Seq(_, item) => Some(types.list(&item, self.each(parts)?)),
                _ => unreachable!("a list is a sequence"),
            },
            Kind::Repeat(parts) => {
                let items = self.eval(&parts[0])?.map(&mut Term::throughout);
                Some(Symbolic::sequence(self.scalar(&parts[1])?, items))
            }
            Kind::Resize(parts) => Some(
                self.eval(&parts[0])?
                    .with_child(LENGTH, self.eval(&parts[1])?),
            ),
            Kind::Field(whole, index) => Some(self.eval(whole)?.child(*index).clone()),
            Kind::Tag(whole) => Some(self.eval(whole)?.child(TAG).clone()),
            Kind::Payload(whole, tag, index) => {
                Some(self.eval(whole)?.child(1 + tag).child(*index).clone())
            }
            Kind::Len(items) => leaf(self.eval(items)?.length().clone()),
            Kind::Index(parts, check) => self
                .indexed(parts, *check)
                .map(|(items, index)| items.item(&index)),
            Kind::Slice(parts, check) => {
                let (items, start, end) = (
                    self.eval(&parts[0])?,
                    self.scalar(&parts[1])?,
                    self.scalar(&parts[2])?,
                );
                self.demand(
                    *check,
                    &Term::all([
                        Term::int(0).at_most(&start),
                        start.at_most(&end),
                        end.at_most(items.length()),
                    ]),
                );
                Some(Symbolic::sequence(
                    end.minus(&start),
                    items
                        .child(ITEMS)
                        .map(&mut |array| self.symbols.shifted(array, &start)),
                ))
            }
            Kind::Assign(parts, _) => {
                let value = self.eval(&parts[0])?;
                self.write(&parts[1], value).map(|()| Symbolic::unit())
            }
            Kind::Block(steps) => steps
                .iter()
                .try_fold(Symbolic::unit(), |_, step| self.eval(step)),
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
            Kind::Break(_) | Kind::Continue(_) | Kind::Return(_) | Kind::Panic(_) => {
                self.jump(expr).and(None)
            }
        }
    }

    fn compared(&mut self, operands: &'p [Expr; 2]) -> Option<Vec<Symbolic>> {
        let sides = self.each(operands)?;
        if let (Some(edges), [Tree::Leaf(left), Tree::Leaf(right)]) = (&mut self.edges, &sides[..])
            && !left.sort.is_bool
        {
            let states = || {
                self.outer
                    .iter()
                    .chain([&self.frame])
                    .map(|frame| &frame.state)
            };
            let (path, gap) = (
                Term::all(states().map(|state| state.path.clone())),
                left.minus(right),
            );
            if gap.as_int().is_none() && path.and(&gap.equal(&Term::int(0))).free.is_none() {
                let facts = states()
                    .flat_map(|state| state.facts.clone())
                    .collect::<Vec<_>>();
                edges.extend((-1..=1).map(|apart| Query {
                    facts: facts.clone(),
                    goal: path.and(&gap.equal(&Term::int(apart))).not(),
                }));
            }
        }
        Some(sides)
    }

    fn jump(&mut self, expr: &'p Expr) -> Option<()> {
        let value = match &expr.kind {
            Kind::Break(id) => {
                return Some(self.frame.breaks.push((*id, self.frame.state.clone())));
            }
            Kind::Continue(id) => {
                return Some(self.frame.continues.push((*id, self.frame.state.clone())));
            }
            Kind::Return(value) => self.eval(value)?,
            Kind::Panic(check) => {
                self.demand(*check, &Term::truth(false));
                // A meaning is total, so it has some value even here.
                Some(self.program.types.any(self.frame.result)).filter(|_| !self.frame.proves)?
            }
            _ => unreachable!("only jumps come here"),
        };
        self.frame.returns.push((self.frame.state.clone(), value));
        Some(())
    }

    pub fn shared(&mut self, name: &str, value: &Symbolic) -> Symbolic {
        value.map(&mut |term| self.symbols.shared(name, term))
    }

    fn indexed(
        &mut self,
        [items, index]: &'p [Expr; 2],
        check: Option<CheckId>,
    ) -> Option<(Symbolic, Term)> {
        let (items, index) = (self.eval(items)?, self.scalar(index)?);
        self.demand(check, &index.lies_in(&Term::int(0), items.length()));
        Some((items, index))
    }

    pub fn write(&mut self, place: &'p Expr, value: Symbolic) -> Option<()> {
        let whole = match &place.kind {
            Kind::Local(local) => {
                self.frame.state.locals[*local] =
                    Some(self.shared(&self.frame.function.locals[*local].name, &value));
                return Some(());
            }
            Kind::Field(whole, index) => self.eval(whole)?.with_child(*index, value),
            Kind::Index(parts, check) => self
                .indexed(parts, *check)
                .map(|(items, index)| items.with_item(&index, &value))?,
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
            let Meaning { value, defined, .. } =
                executor.meaning(executor.frame.function, locals, body);
            executor.quantifiers -= 1;
            (value.leaf().clone(), defined)
        };
        let count = end
            .minus(&start)
            .as_int()
            .and_then(num_traits::ToPrimitive::to_i8);
        let (holds, defined) = match count.filter(|count| *count <= UNROLLED) {
            Some(count) => {
                let (holds, defined): (Vec<_>, Vec<_>) = (0..count)
                    .map(|step| at(self, start.plus(&Term::int(step))))
                    .unzip();
                (Term::all(holds), Term::all(defined))
            }
            None => {
                let bound = self.symbols.variable(Sort::INT);
                let (holds, defined) = at(self, bound.clone());
                let throughout = |claim: Term| {
                    bound
                        .lies_in(&start, &end)
                        .implies(&claim)
                        .for_all(vec![bound.clone()], None)
                };
                (throughout(holds), throughout(defined))
            }
        };
        if !self.frame.proves {
            self.frame
                .defined
                .push(self.frame.state.path.implies(&defined));
        }
        Some(holds)
    }
}
