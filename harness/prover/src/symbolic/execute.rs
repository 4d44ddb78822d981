//! The state of symbolic execution. Paths are merged where they meet, so that a function's
//! obligations grow with its length and not with the number of its paths.

use super::{
    Query,
    logic::{Application, Descent},
    shape::Symbolic,
    symbols::Symbols,
    term::Term,
};
use crate::{
    ObligationKind,
    ir::{self, Branch, CheckId, ClaimId, Expr, Function, LoopId, Program, Role},
    ty::Ty,
};

/// The most expressions that are evaluated for one function, those of inlined calls included.
const MOST_STEPS: usize = 1 << 19;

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
        let state = State { path: Term::truth(true), locals, facts: Vec::new() };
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

/// The path through every open frame, and what was assumed on it.
pub(super) fn way_here(outer: &[Frame], frame: &Frame) -> (Term, Vec<usize>) {
    let states = || outer.iter().chain([frame]).map(|frame| &frame.state);
    (Term::all(states().map(|state| state.path.clone())), states().flat_map(|state| state.facts.clone()).collect())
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
    pub outer: Vec<Frame<'p>>,
    pub facts: Vec<Term>,
    /// Where edges are sought and not a proof: queries whose models lie at the edge of a comparison.
    pub edges: Option<Vec<Query>>,
    /// Where witnesses are sought: for each branch, a query whose models take it.
    pub branches: Option<Vec<(Branch, Query)>>,
    pub queries: Vec<(CheckId, Query)>,
    /// Loops and recursions that have no variant.
    pub unbounded: Vec<CheckId>,
    /// Applications of recursive `#[logic]` functions that are still to be unfolded.
    pub applications: Vec<Application>,
    /// Those that have been made so far, unfolded or not.
    pub applied: Vec<Application>,
    /// How many laws of such functions are being stated.
    pub laws: usize,
    /// Set while a recursive `#[logic]` function is itself examined.
    pub descent: Option<Descent>,
    /// The cycles whose general laws are being stated, and the functions that have one.
    pub generalising: Vec<usize>,
    pub generalised: Vec<usize>,
    /// How many quantifiers are open.
    pub quantifiers: usize,
    pub steps: usize,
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
            branches: None,
            applied: Vec::new(),
            laws: 0,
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
        let is_known = || guarded.is(true) || state.facts.iter().any(|&fact| self.facts[fact] == guarded);
        let kind = self.program.checks[check].kind;
        if !(kind.is_panic() || kind == ObligationKind::Defined) || !is_known() {
            self.queries.push((check, Query { facts: state.facts.clone(), goal: guarded }));
            self.assume(goal);
        }
    }

    /// Something without which evaluation panics.
    pub fn demand(&mut self, check: Option<CheckId>, condition: &Term) {
        match check {
            Some(check) if self.frame.proves => self.prove(check, condition),
            _ if self.frame.proves || self.descent.as_ref().is_some_and(Descent::is_measured) => {}
            _ => self.frame.defined.push(self.frame.state.path.implies(condition)),
        }
    }

    pub fn meaning(&mut self, function: &'p Function, locals: Vec<Option<Symbolic>>, expr: &'p Expr) -> Meaning {
        self.outer.push(std::mem::replace(&mut self.frame, Frame::new(function, locals, &expr.ty)));
        let value = self.eval(expr);
        let (state, value) =
            self.gather_returns(value).unwrap_or_else(|| (self.frame.state.clone(), self.program.types.any(&expr.ty)));
        let frame = std::mem::replace(&mut self.frame, self.outer.pop().expect("it was pushed above"));
        Meaning { value, defined: Term::all(frame.defined), locals: state.locals }
    }

    /// A scalar claim's value, and when it is defined.
    pub fn claim(&mut self, function: &'p Function, locals: &[Option<Symbolic>], claim: ClaimId) -> (Term, Term) {
        let Meaning { value, defined, .. } = self.meaning(function, locals.to_vec(), &function.claims[claim]);
        (value.leaf().clone(), defined)
    }

    pub fn claim_here(&mut self, claim: ClaimId) -> (Term, Term) {
        self.claim(self.frame.function, &self.frame.state.locals.clone(), claim)
    }

    /// Proves a claim, and that it is defined. Only the claim is worth keeping as a fact.
    pub fn prove_claim(&mut self, check: CheckId, (value, defined): (Term, Term)) {
        let state = &self.frame.state;
        let goal = state.path.implies(&defined.and(&value));
        self.queries.push((check, Query { facts: state.facts.clone(), goal }));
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
        outcomes.into_iter().rev().reduce(|later, earlier| self.merge(&earlier.0.path.clone(), earlier, later))
    }

    fn merge(&mut self, first: &Term, (mut state, value): Outcome, (other, other_value): Outcome) -> Outcome {
        let Self { symbols, frame, .. } = self;
        let mut choose = |name: &str, ours: &Symbolic, theirs: &Symbolic| {
            ours.zip(theirs, &mut |ours, theirs| {
                if ours == theirs { ours.clone() } else { symbols.shared(name, &first.choose(ours, theirs)) }
            })
        };
        for ((ours, theirs), local) in state.locals.iter_mut().zip(other.locals).zip(&frame.function.locals) {
            match (&*ours, theirs) {
                (Some(mine), Some(theirs)) if *mine != theirs => *ours = Some(choose(&local.name, mine, &theirs)),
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
        self.frame.state.path = self.symbols.shared("path", &self.frame.state.path.and(condition));
        (!self.frame.state.path.is(false)).then_some(())
    }

    /// Notes a branch of the code under proof, or of a library method that it calls.
    fn note_branch(&mut self, branch: Branch) {
        let is_code = self.frame.proves || (self.frame.function.role == Role::Model && self.outer.len() == 1);
        if let Some(branches) = self.branches.as_mut().filter(|_| is_code) {
            let (path, facts) = way_here(&self.outer, &self.frame);
            branches.push((branch, Query { facts, goal: path.not() }));
        }
    }

    pub fn branch(&mut self, parts: &'p [Expr; 3]) -> Option<Symbolic> {
        let [test, then, otherwise] = parts;
        let test = self.scalar(test)?;
        let test = self.symbols.shared("test", &test);
        let before = self.frame.state.clone();
        // Whether both arms reach their ends on all of their paths, so that the path is as it was.
        let mut is_whole = true;
        let [then, otherwise] = [(true, then), (false, otherwise)].map(|(holds, arm)| {
            self.frame.state = before.clone();
            self.narrow(&if holds { test.clone() } else { test.not() })?;
            self.note_branch(ir::branch(parts, holds));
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
}
