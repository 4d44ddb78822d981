//! `#[logic]` functions. One that does not recurse is replaced by its body. One that does is an
//! uninterpreted function, whose definition is unfolded a few times around each use. Such a
//! definition could prove anything if its recursion did not end, so that is an obligation too.

use num_traits::Zero;

use super::{
    execute::Executor,
    modular::{entered, falls},
    shape::{Symbolic, Tree},
    symbols::Fact,
    term::Term,
};
use crate::{
    concrete::Machine,
    ir::{Expr, Function, FunctionId, Kind},
    ty::Ty,
    value::Value,
};

/// The rounds of unfolding that are prepared, and the most applications in one.
pub(super) const UNFOLDINGS: u8 = 3;
const MOST_APPLICATIONS: usize = 500;
/// The earlier applications that a new one is compared with.
const MOST_COMPARED: usize = 8;
/// A table runs from 0 to this, or until the values outgrow every machine integer.
const LAST_IN_TABLE: u32 = 100;

/// The name of a recursive function where nothing may be assumed of it.
const OPAQUE: &str = "$any";
/// Its name inside its own general law.
const SPENT: &str = "$inner";

#[derive(Clone)]
pub(super) struct Application {
    function: FunctionId,
    args: Vec<Symbolic>,
    result: Symbolic,
}

/// A variant for a function that states none.
#[derive(Clone, Copy)]
pub(super) struct Guess {
    /// The parameter whose value or length falls.
    falling: usize,
    /// The parameter that rises toward it.
    rising: Option<usize>,
}

/// What is being shown of the recursive calls in a `#[logic]` function.
pub(super) enum Descent {
    /// That each one lowers the variant, which on entry has these terms.
    Ends(usize, Option<Guess>, Vec<Term>),
    /// That the postcondition holds, given that it does of each one.
    Ensures(usize),
}

impl Descent {
    pub fn is_measured(&self) -> bool {
        matches!(self, Self::Ends(..))
    }
}

impl Guess {
    pub fn all(function: &Function) -> Vec<Self> {
        let types: Vec<_> = function.param_types().collect();
        let with = |wanted: fn(&Ty) -> bool| (0..types.len()).filter(|&at| wanted(types[at])).collect::<Vec<_>>();
        let (sized, numbers) = (with(|ty| ty.is_integer() || matches!(ty, Ty::Seq(..))), with(Ty::is_integer));
        let rising = [None].into_iter().chain(numbers.into_iter().map(Some));
        let pairs = rising.flat_map(|rising| sized.iter().map(move |&falling| Self { falling, rising }));
        pairs.filter(|guess| Some(guess.falling) != guess.rising).collect()
    }

    fn term(self, args: &[Symbolic]) -> Term {
        let size = |param: Option<usize>| match param.map(|param| &args[param]) {
            None => Term::int(0),
            Some(Tree::Leaf(number)) => number.clone(),
            Some(items) => items.length().clone(),
        };
        size(Some(self.falling)).minus(&size(self.rising))
    }
}

fn scalar(value: &Symbolic) -> Option<Value> {
    match value {
        Tree::Leaf(term) if term.sort.is_bool => {
            [true, false].into_iter().find(|&truth| term.is(truth)).map(Value::Bool)
        }
        Tree::Leaf(term) => term.as_int().cloned().map(Value::Int),
        Tree::Node(_) => None,
    }
}

impl<'p> Executor<'p> {
    /// That no unsigned part of a value is negative. Integers have no upper bound here.
    fn is_natural(&self, ty: &Ty, value: &Symbolic) -> Term {
        let leaves = self.program.types.shape(ty).zip(value, &mut |leaf, term| match &leaf.bounds {
            Some(bounds) if leaf.sort.depth == 0 && bounds.low == bounds.high => {
                term.equal(&Term::int(bounds.low.clone()))
            }
            Some(bounds) if leaf.sort.depth == 0 && bounds.low.is_zero() => Term::int(0).at_most(term),
            _ => Term::truth(true),
        });
        Term::all(leaves.leaves())
    }

    /// Where a function's definition applies.
    pub fn domain(&mut self, function: &'p Function, args: &[Symbolic]) -> Term {
        let natural = Term::all(function.param_types().zip(args).map(|(ty, arg)| self.is_natural(ty, arg)));
        let locals = entered(function, args);
        natural.and(&Term::all(function.requires.iter().map(|clause| self.claim(function, &locals, clause.claim).0)))
    }

    pub fn variant_at(&mut self, function: &'p Function, guess: Option<Guess>, args: &[Symbolic]) -> Vec<Term> {
        match guess {
            Some(guess) => vec![guess.term(args)],
            None => self.measure(function, &entered(function, args), &function.variant).0,
        }
    }

    fn postcondition(&mut self, function: &'p Function, args: &[Symbolic], result: &Symbolic) -> Term {
        let mut locals = entered(function, args);
        locals[function.result] = Some(result.clone());
        Term::all(function.ensures.iter().map(|clause| self.claim(function, &locals, clause.claim).0))
    }

    /// The function applied, under one of several names that mean the same.
    fn uninterpreted(&mut self, id: FunctionId, alias: &str, args: &[Symbolic]) -> Symbolic {
        let function = &self.program.functions[id];
        let leaves: Vec<_> = args.iter().flat_map(Tree::leaves).collect();
        let mut part = 0;
        self.program.types.shape(function.result_ty()).map(&mut |leaf| {
            part += 1;
            let name =
                format!("{}{alias}{}", function.name, if part == 1 { String::new() } else { format!("${part}") });
            self.symbols.apply(&name, leaves.clone(), leaf.sort, Some(id).filter(|_| alias != OPAQUE)).0
        })
    }

    pub fn apply(&mut self, id: FunctionId, args: Vec<Symbolic>, written: &[Expr]) -> Symbolic {
        let function = &self.program.functions[id];
        let Some(cycle) = function.cycle else {
            let locals = entered(function, &args);
            for clause in &function.requires {
                let (holds, _) = self.claim(function, &locals, clause.claim);
                self.demand(None, &holds);
            }
            let meaning = self.meaning(function, locals, &function.body);
            self.demand(None, &meaning.defined);
            return meaning.value;
        };
        let types = &self.program.types;
        let args: Vec<_> = function.param_types().zip(&args).map(|(ty, arg)| types.canonical(ty, arg)).collect();
        if matches!(self.descent, Some(Descent::Ends(own, ..) | Descent::Ensures(own)) if own == cycle) {
            return self.descend(id, &args, written);
        }
        if let Some(value) = self.computed(id, &args, &mut Machine::new(self.program)) {
            return self.program.types.literal(function.result_ty(), &value);
        }
        if self.generalising.last() == Some(&cycle) {
            return self.uninterpreted(id, SPENT, &args);
        }
        let result = self.uninterpreted(id, "", &args);
        if args.iter().flat_map(Tree::leaves).any(|term| term.free.is_some()) {
            self.generalise(id, &result);
            return result;
        }
        let mut is_new = false;
        let result = result.map(&mut |term| {
            let (symbol, new) = self.symbols.define(&function.name, term);
            is_new |= new;
            symbol
        });
        if is_new {
            let application = Application { function: id, args, result: result.clone() };
            if self.laws == 0 {
                self.compare(&application);
            }
            self.applications.push(application);
        }
        result
    }

    /// States that equal arguments give equal results. The solver does not see that for itself where
    /// two sequences are equal up to their lengths, and hold anything beyond.
    fn compare(&mut self, new: &Application) {
        let (function, types) = (&self.program.functions[new.function], &self.program.types);
        let has_other_items = |old: &&Application| {
            let leaves = |it: &Application| it.args.iter().flat_map(Tree::leaves).collect::<Vec<_>>();
            old.function == new.function
                && leaves(old).iter().zip(leaves(new)).any(|(ours, theirs)| ours.sort.depth > 0 && *ours != theirs)
        };
        for old in self.applied.iter().rev().filter(has_other_items).take(MOST_COMPARED) {
            let pairs = function.param_types().zip(old.args.iter().zip(&new.args));
            let same = Term::all(pairs.map(|(ty, (old, new))| types.equal(ty, old, new, &mut self.symbols)));
            let fact = same.implies(&types.equal(function.result_ty(), &old.result, &new.result, &mut self.symbols));
            for term in new.result.leaves() {
                self.symbols.note(&term, Fact::Successor, fact.clone());
            }
        }
        self.applied.push(new.clone());
    }

    /// A recursive call within the function that is being examined, of which nothing is known yet.
    fn descend(&mut self, id: FunctionId, args: &[Symbolic], written: &[Expr]) -> Symbolic {
        let function = &self.program.functions[id];
        let (result, domain) = (self.uninterpreted(id, OPAQUE, args), self.domain(function, args));
        let path = self.frame.state.path.clone();
        if let Some(Descent::Ends(_, guess, before)) = &self.descent {
            let (guess, before) = (*guess, before.clone());
            let mut ends = domain.implies(&falls(&before, &self.variant_at(function, guess, args)));
            // Falling out of the domain would end the recursion too, but shows that it has no base.
            for ((ty, arg), written) in function.param_types().zip(args).zip(written) {
                let mut is_plain = ty.is_integer();
                written.walk(&[], &mut |part| {
                    is_plain &= matches!(part.kind, Kind::Arithmetic(..) | Kind::Literal(_))
                        || self
                            .frame
                            .function
                            .params
                            .iter()
                            .any(|param| matches!(part.kind, Kind::Local(local) if local == param.local))
                });
                if is_plain {
                    ends = ends.and(&self.is_natural(ty, arg));
                }
            }
            self.frame.defined.push(path.implies(&ends));
        } else {
            let hypothesis = path.and(&domain).implies(&self.postcondition(function, args, &result));
            self.assume_of_call(hypothesis);
        }
        result
    }

    /// Inside a quantifier the path is not the whole way to the call, so the hypothesis is dropped.
    fn assume_of_call(&mut self, hypothesis: Term) {
        if self.quantifiers == 0 {
            self.facts.push(hypothesis);
        }
    }

    fn computed(&self, id: FunctionId, args: &[Symbolic], machine: &mut Machine) -> Option<Value> {
        let mut values = args.iter().map(scalar).collect::<Option<Vec<_>>>()?;
        machine.fuel = 20_000;
        machine.call(id, &mut values).ok()
    }

    /// What the definition says of one application, and what the postcondition says.
    fn law(&mut self, id: FunctionId, args: &[Symbolic], result: &Symbolic) -> (Term, Term) {
        let function = &self.program.functions[id];
        self.laws += 1;
        let domain = self.domain(function, args);
        let body = self.meaning(function, entered(function, args), &function.body).value;
        let is_body = Term::all(result.zip(&body, &mut Term::equal).leaves());
        let ensures = self.postcondition(function, args, result);
        self.laws -= 1;
        (domain.implies(&is_body), domain.implies(&ensures))
    }

    /// States the definition for all arguments. Calls in its body go by another name, so that the
    /// solver unfolds each use once and not without end.
    fn generalise(&mut self, id: FunctionId, used: &Symbolic) {
        let function = &self.program.functions[id];
        if self.generalised.contains(&id) {
            return;
        }
        self.generalised.push(id);
        let types = &self.program.types;
        let args: Vec<_> = function
            .param_types()
            .map(|ty| types.shape(ty).map(&mut |leaf| self.symbols.variable(leaf.sort)))
            .collect();
        let (result, spent) = (self.uninterpreted(id, "", &args), self.uninterpreted(id, SPENT, &args));
        self.generalising.extend(function.cycle);
        let (definition, ensures) = self.law(id, &args, &result);
        self.generalising.pop();
        let law = Term::all(result.zip(&spent, &mut Term::equal).leaves()).and(&definition).and(&ensures);
        let variables: Vec<_> = args.iter().flat_map(Tree::leaves).collect();
        used.zip(&result, &mut |used, pattern| {
            self.symbols.note(used, Fact::Always, law.for_all(variables.clone(), Some(pattern.clone())))
        });
    }

    /// Unfolds every application so far, and those that this brings in, a few times over.
    pub fn unfold(&mut self) {
        let mut machine = Machine::new(self.program);
        for round in 0..UNFOLDINGS {
            for Application { function, args, result } in
                std::mem::take(&mut self.applications).into_iter().take(MOST_APPLICATIONS)
            {
                let (definition, ensures) = self.law(function, &args, &result);
                let table = self.table(function, &args, &result, &mut machine);
                let successors = if round == 0 { self.successors(function, &args) } else { Term::truth(true) };
                for term in result.leaves() {
                    self.symbols.note(&term, Fact::Successor, successors.clone());
                    self.symbols.note(&term, Fact::Unfolding, definition.and(&ensures));
                    self.symbols.note(&term, Fact::Table, table.clone());
                }
            }
        }
    }

    /// The definition where one of the integers among `args` is one greater.
    fn successors(&mut self, id: FunctionId, args: &[Symbolic]) -> Term {
        let types = self.program.functions[id].param_types().enumerate();
        Term::all(types.filter(|(_, ty)| ty.is_integer()).map(|(at, _)| {
            let mut next = args.to_vec();
            next[at] = Tree::Leaf(args[at].leaf().plus(&Term::int(1)));
            let result = self.apply(id, next.clone(), &[]);
            self.law(id, &next, &result).0
        }))
    }

    /// The values at 0, 1, 2 and so on, where just one argument is not a constant. They give the
    /// bounds that would otherwise need a lemma by induction.
    fn table(&self, id: FunctionId, args: &[Symbolic], result: &Symbolic, machine: &mut Machine) -> Term {
        let open: Vec<_> = (0..args.len()).filter(|&at| scalar(&args[at]).is_none()).collect();
        let (&[at], Tree::Leaf(result)) = (&open[..], result) else {
            return Term::truth(true);
        };
        let mut rows = Vec::new();
        for argument in (0..=LAST_IN_TABLE).map(Term::int) {
            let Tree::Leaf(open) = &args[at] else { break };
            let mut args = args.to_vec();
            args[at] = Tree::Leaf(argument.clone());
            match Some(()).filter(|()| !open.sort.is_bool).and_then(|()| self.computed(id, &args, machine)) {
                Some(Value::Int(value)) if value.bits() <= 136 => rows.push((open, argument, Term::int(value))),
                None if rows.is_empty() && argument == Term::int(0) => {}
                _ => break,
            }
        }
        // Said as bounds, each row also tells the solver where to split.
        Term::all(rows.iter().map(|(open, argument, value)| {
            open.at_most(argument).and(&argument.at_most(open)).implies(&result.equal(value))
        }))
    }
}
