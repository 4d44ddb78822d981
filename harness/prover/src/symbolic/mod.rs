//! From a function to its obligations, as SMT-LIB scripts.
//!
//! Machine integers are the solver's unbounded ones, with an obligation wherever a result must fit.

mod execute;
mod expr;
mod logic;
mod model;
mod modular;
mod order;
mod range;
mod shape;
mod symbols;
mod term;

pub(crate) use symbols::{Effort, Script};

use self::{
    execute::Executor,
    logic::{Descent, Guess},
    modular::entered,
    shape::Symbolic,
    symbols::Symbols,
    term::Term,
};
use crate::{
    ir::{Branch, CheckId, Function, Program, Role},
    source::{Objection, refuse},
};

const MOST_EDGES: usize = 300;

impl Effort {
    pub const QUICK: Self = Self { unfoldings: 1, tables: false, successors: false };
    pub const FULL: Self = Self { unfoldings: logic::UNFOLDINGS, tables: true, successors: false };
    pub const WIDE: Self = Self { successors: true, ..Self::FULL };
}

/// A goal, and the facts from which it is to follow.
#[derive(Clone)]
pub(crate) struct Query {
    facts: Vec<usize>,
    goal: Term,
}

pub(crate) enum Goal {
    /// One of these must be valid.
    Valid(Vec<Query>),
    /// This must not be: it says that no input meets the precondition.
    Invalid(Query),
    /// A loop or a recursion has no variant.
    Unbounded,
}

/// The obligations of one function.
pub(crate) struct Conditions<'p> {
    program: &'p Program,
    pub function: &'p Function,
    pub goals: Vec<(CheckId, Goal)>,
    symbols: Symbols,
    facts: Vec<Term>,
    inputs: Vec<Symbolic>,
}

impl<'p> Conditions<'p> {
    pub fn of(program: &'p Program, function: &'p Function) -> Result<Self, Objection> {
        let mut executor = Executor::new(program, function);
        let mut goals = Vec::new();
        let inputs = match function.role {
            Role::Logic => executor.examine(function, &mut goals),
            _ => executor.verify(function, &mut goals),
        };
        executor.unfold();
        if executor.is_exhausted() {
            let message = format!(
                "`{}` grows too large with its calls written out; give its helpers postconditions",
                function.name
            );
            return refuse(function.span, message);
        }
        let Executor { symbols, facts, queries, mut unbounded, .. } = executor;
        unbounded.dedup();
        goals.extend(queries.into_iter().map(|(check, query)| (check, Goal::Valid(vec![query]))));
        goals.extend(unbounded.into_iter().map(|check| (check, Goal::Unbounded)));
        Ok(Self { program, function, goals, symbols, facts, inputs })
    }

    /// Queries whose models are inputs at the edge of each comparison that the function makes.
    pub fn edges(program: &'p Program, function: &'p Function) -> (Self, Vec<Query>) {
        let mut executor = Executor::new(program, function);
        executor.edges = Some(Vec::new());
        let inputs = executor.verify(function, &mut Vec::new());
        let mut edges = executor.edges.take().unwrap_or_default();
        executor.unfold();
        let mut asked = foldhash::HashSet::default();
        edges.retain(|edge| asked.len() < MOST_EDGES && asked.insert(edge.goal.clone()));
        let Executor { symbols, facts, .. } = executor;
        (Self { program, function, goals: Vec::new(), symbols, facts, inputs }, edges)
    }

    /// Queries whose models take each branch of the function, or with no branch just meet its precondition.
    pub fn branches(program: &'p Program, function: &'p Function) -> (Self, Vec<(Option<Branch>, Query)>) {
        let (mut executor, mut goals) = (Executor::new(program, function), Vec::new());
        executor.branches = Some(Vec::new());
        let inputs = executor.verify(function, &mut goals);
        let branches = executor.branches.take().unwrap_or_default();
        executor.unfold();
        let entry = goals.into_iter().filter_map(|(_, goal)| match goal {
            Goal::Invalid(query) => Some((None, query)),
            _ => None,
        });
        let queries = entry.chain(branches.into_iter().map(|(branch, query)| (Some(branch), query))).collect();
        let Executor { symbols, facts, .. } = executor;
        (Self { program, function, goals: Vec::new(), symbols, facts, inputs }, queries)
    }

    fn assertions(&self, query: &Query) -> Vec<Term> {
        query.facts.iter().map(|&fact| self.facts[fact].clone()).chain([query.goal.not()]).collect()
    }

    /// A script that has no model if the query is valid. `None` if it would be too large.
    pub fn script(&self, query: &Query, effort: Effort) -> Option<Script> {
        Some(self.symbols.script(&self.assertions(query), &[], effort)?.0)
    }
}

impl<'p> Executor<'p> {
    fn verify(&mut self, function: &'p Function, goals: &mut Vec<(CheckId, Goal)>) -> Vec<Symbolic> {
        let locals = function.params.iter().map(|param| &function.locals[param.local]);
        let inputs: Vec<_> =
            locals.map(|local| self.program.types.fresh(&local.name, &local.ty, &mut self.symbols)).collect();
        self.frame.state.locals = entered(function, &inputs);
        self.frame.proves = true;

        let requires: Vec<_> = function.requires.iter().map(|clause| self.claim_here(clause.claim)).collect();
        for (holds, _) in &requires {
            self.assume(holds);
        }
        if !requires.is_empty() {
            let query = Query { facts: self.frame.state.facts.clone(), goal: Term::truth(false) };
            goals.push((function.feasible, Goal::Invalid(query)));
        }
        for (clause, (_, defined)) in function.requires.iter().zip(&requires) {
            self.prove(clause.check, defined);
        }

        let value = self.eval(&function.body);
        if let Some((state, result)) = self.gather_returns(value) {
            self.frame.state = state;
            self.ensure(function, result);
        }
        inputs
    }

    fn ensure(&mut self, function: &'p Function, result: Symbolic) {
        self.frame.state.locals[function.result] = Some(result);
        for clause in &function.ensures {
            let claim = self.claim_here(clause.claim);
            self.prove_claim(clause.check, claim);
        }
    }

    /// The obligations of a `#[logic]` function: that it ends, and its postcondition by induction.
    fn examine(&mut self, function: &'p Function, goals: &mut Vec<(CheckId, Goal)>) -> Vec<Symbolic> {
        let types = &self.program.types;
        let locals = function.params.iter().map(|param| &function.locals[param.local]);
        let inputs: Vec<_> = locals
            .map(|local| types.shape(&local.ty).map(&mut |leaf| self.symbols.fresh(&local.name, leaf.sort)))
            .collect();
        self.frame.state.locals = entered(function, &inputs);
        let domain = self.domain(function, &inputs);
        self.assume(&domain);
        // A contract may pass numbers beyond the parameters' types. That does no harm where each use is
        // replaced by the body, but the postcondition of a recursive function is assumed of those too.
        if function.cycle.is_none() {
            for (ty, input) in function.param_types().zip(&inputs) {
                let fits = types.holds(ty, input, true, &mut self.symbols);
                self.assume(&fits);
            }
        }

        if let Some(cycle) = function.cycle {
            let is_alone = self.program.functions.iter().filter(|other| other.cycle == Some(cycle)).count() == 1;
            let guesses = match (function.variant.is_empty(), is_alone) {
                (false, _) => vec![None],
                (true, true) => Guess::all(function).into_iter().map(Some).collect(),
                (true, false) => Vec::new(),
            };
            let queries = guesses.into_iter().map(|guess| {
                self.descent = Some(Descent::Ends(cycle, guess, self.variant_at(function, guess, &inputs)));
                let goal = self.meaning(function, entered(function, &inputs), &function.body).defined;
                Query { facts: self.frame.state.facts.clone(), goal }
            });
            let queries: Vec<_> = queries.collect();
            goals.push((function.ends, if queries.is_empty() { Goal::Unbounded } else { Goal::Valid(queries) }));
        }
        if !function.ensures.is_empty() {
            self.descent = function.cycle.map(Descent::Ensures);
            let known = self.facts.len();
            let result = self.meaning(function, entered(function, &inputs), &function.body).value;
            self.frame.state.facts.extend(known..self.facts.len());
            self.ensure(function, result);
        }
        self.descent = None;
        inputs
    }
}
