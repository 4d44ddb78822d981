//! Putting calls of the probe into a class: at each method's start, in place of each test, and before each switch.

use std::collections::BTreeSet;

use super::{
    class::{Additions, Class},
    code::{Code, IFEQ, IFNE, Instruction, Operands},
    source::{Condition, Kind, Source},
    stateless::{SYNTHETIC, is_initialiser, is_stateless},
};
use crate::decisions::{Form, Site};

const PROBE: &str = "yang/Probe";
const ACONST_NULL: u8 = 1;
const ICONST_0: u8 = 3;
const LDC_W: u8 = 19;
const DUP: u8 = 89;
const GETSTATIC: u8 = 178;
const INVOKESPECIAL: u8 = 183;
const INVOKESTATIC: u8 = 184;
const NEW: u8 = 187;
/// The keys of a switch must fit one string of the pool.
const MOST_KEYS: usize = 7000;

/// A class with the probe's calls in it.
pub struct Instrumented {
    pub bytes: Vec<u8>,
    pub sites: Vec<Site>,
    /// Whether it reaches a standard stream in a way that the probe cannot stand in for.
    pub has_own_streams: bool,
    pub is_stateless: bool,
}

struct Instrumenter<'c, 's> {
    class: &'c Class<'c>,
    source: Option<&'s Source>,
    added: Additions,
    sites: Vec<Site>,
    /// The number of the next event.
    events: usize,
    /// The conditions that have been given to a jump: in the method in hand, or in any lambda.
    used: BTreeSet<usize>,
    /// How many jumps there were, and how many stood for no condition.
    counts: [usize; 2],
    function: String,
    has_own_streams: bool,
}

/// Rewrites a class whose events begin at `first_event`.
pub fn instrument(class: &Class, source: Option<&Source>, first_event: usize) -> Option<Instrumented> {
    let (sites, used, counts, function) = Default::default();
    let added = class.additions();
    let mut it = Instrumenter {
        class,
        source,
        added,
        sites,
        events: first_event,
        used,
        counts,
        function,
        has_own_streams: false,
    };
    let mut codes = Vec::new();
    let is_stateless = is_stateless(class);
    for method in &class.methods {
        let (code, before) = (class.attribute(&method.attributes, "Code"), (it.sites.len(), it.events));
        // What runs only in a host's first case must log nothing.
        let code = code.filter(|_| !is_stateless || !is_initialiser(class, method));
        let written = code.and_then(|code| it.method(method.head, Code::read(class, code)?));
        if written.is_none() {
            it.sites.truncate(before.0);
            it.events = before.1;
        }
        codes.push(written);
    }
    // A compiler adds few jumps of its own. With so many, this is not the source that the class was made from.
    if source.is_some() && it.counts[1] > 20 + it.counts[0] * 3 / 4 {
        return instrument(class, None, first_event);
    }
    Some(Instrumented {
        bytes: class.write(&it.added, &codes)?,
        sites: it.sites,
        has_own_streams: it.has_own_streams,
        is_stateless,
    })
}

/// For a conditional jump: its comparison, what must be pushed to make it one of two operands, and whether those are objects.
fn comparison(opcode: u8) -> Option<(u8, Option<u8>, bool)> {
    Some(match opcode {
        IFEQ..159 => (opcode - IFEQ, Some(ICONST_0), false),
        159..165 => (opcode - 159, None, false),
        165 | 166 => (opcode - 165, None, true),
        198 | 199 => (opcode - 198, Some(ACONST_NULL), true),
        _ => return None,
    })
}

impl<'s> Instrumenter<'_, 's> {
    fn site(&mut self, line: u32, form: Form) -> usize {
        let first = self.events;
        self.events += form.events();
        self.sites.push(Site { line, function: self.function.clone(), form });
        first
    }

    /// The instructions that push a number, and call a method of the probe.
    fn call(&mut self, number: usize, name: &str, descriptor: &str) -> Vec<u8> {
        [&[LDC_W][..], &self.added.integer(number), &[INVOKESTATIC], &self.added.method(PROBE, name, descriptor)]
            .concat()
    }

    fn method(&mut self, [flags, name, _]: [usize; 3], mut code: Code) -> Option<Vec<u8>> {
        let (name, owner) = (self.class.text(name), self.class.name().rsplit('/').next()?.replace('$', "."));
        let lambda = name.strip_prefix("lambda$").and_then(|rest| rest.split('$').next());
        let own_name = lambda.unwrap_or(name).replace("<init>", "new").replace("<clinit>", "static");
        self.function = format!("{owner}.{own_name}");
        self.redirect(&mut code);
        // What the compiler adds holds no decision of the user's.
        if flags & SYNTHETIC != 0 && lambda.is_none() {
            return code.write(self.class, &[]);
        }
        let (first, last) = (code.line(0), code.last_line());
        let methods = self.source.iter().flat_map(|it| &it.methods).filter(|it| it.contains(&first));
        let (line, last) = methods.max_by_key(|it| it.start()).map_or((first, last), |it| it.clone().into_inner());
        let begins = self.site(line, if lambda.is_some() { Form::Round } else { Form::Function { last } });
        self.used.retain(|&used| self.source.is_some_and(|it| it.conditions[used].is_in_lambda));
        for position in 0..code.instructions.len() {
            let line = code.line(code.instructions[position].at);
            match &code.instructions[position].operands {
                Operands::Jump(_) => self.jump(&mut code, position, line, lambda.is_some()),
                Operands::Switch(..) => self.switch(&mut code, position, line, lambda.is_some()),
                Operands::Bytes(_) => {}
            }
        }
        let prologue = self.call(begins, "pass", "(I)V");
        code.write(self.class, &prologue)
    }

    /// Leads `System.exit`, and streams that are made on a standard descriptor, to the probe.
    fn redirect(&mut self, code: &mut Code) {
        let class = self.class;
        let uses = |it: &Instruction, opcode| (it.opcode == opcode).then(|| class.member(it.constant()));
        for position in 0..code.instructions.len() {
            let instruction = &code.instructions[position];
            let mut changes = Vec::new();
            if uses(instruction, INVOKESTATIC) == Some(["java/lang/System", "exit", "(I)V"]) {
                let is_guarded = code.handlers.iter().any(|it| (it[0]..it[1]).contains(&instruction.at));
                changes.push((position, self.added.method(PROBE, if is_guarded { "exit" } else { "leave" }, "(I)V")));
            } else if let Some(["java/io/FileDescriptor", stream, _]) = uses(instruction, GETSTATIC) {
                let (usual, own) = match stream {
                    "in" => ("java/io/FileInputStream", "yang/Probe$In"),
                    _ => ("java/io/FileOutputStream", "yang/Probe$Out"),
                };
                match code.instructions.get(position.wrapping_sub(2)..position + 2) {
                    Some([new, _, _, made])
                        if new.opcode == NEW && uses(made, INVOKESPECIAL).is_some_and(|it| it[0] == usual) =>
                    {
                        changes.push((position - 2, self.added.class(own)));
                        changes.push((position + 1, self.added.method(own, "<init>", "(Ljava/io/FileDescriptor;)V")));
                    }
                    _ => self.has_own_streams = true,
                }
            }
            changes
                .into_iter()
                .for_each(|(at, constant)| code.instructions[at].operands = Operands::Bytes(constant.to_vec().into()));
        }
    }

    /// The first condition on a line that fits and has no jump yet. Of the copies of a `finally`, the first is watched.
    fn condition(&mut self, line: u32, is_in_lambda: bool, fits: impl Fn(&Kind) -> bool) -> Option<&'s Condition> {
        let conditions = self.source?.conditions.iter().enumerate();
        let mut fitting =
            conditions.filter(|(_, it)| it.lines.contains(&line) && it.is_in_lambda == is_in_lambda && fits(&it.kind));
        let (number, found) = fitting.find(|(number, _)| !self.used.contains(number))?;
        self.used.insert(number);
        Some(found)
    }

    fn jump(&mut self, code: &mut Code, position: usize, line: u32, is_in_lambda: bool) {
        let Some((jumps_on, pushed, is_of_objects)) = comparison(code.instructions[position].opcode) else { return };
        let last = code.instructions[..position].last().filter(|it| matches!(it.opcode, 182 | 185));
        let called = last.map(|it| self.class.member(it.constant())[1]);
        // Comparisons come in pairs, each the opposite of the other.
        let fits = |kind: &Kind| match kind {
            Kind::Test(holds_on, _) => holds_on / 2 == jumps_on / 2 && (!is_of_objects || *holds_on < 2),
            Kind::Each => called == Some("hasNext") || jumps_on == 3,
            Kind::Switch(..) => false,
        };
        self.counts[0] += 1;
        let mut leads = [None; 2];
        let (line, text, holds_on) = match self.condition(line, is_in_lambda, fits) {
            Some(Condition { line, text, kind: Kind::Test(holds_on, lines), .. }) => {
                leads = *lines;
                (*line, text.clone(), *holds_on)
            }
            // It counts as a test for input, which has no points.
            Some(_) => (line, "hasNext()".to_owned(), jumps_on ^ 1),
            None if self.source.is_some() => return self.counts[1] += 1,
            None => match called.filter(|_| jumps_on < 2 && !is_of_objects) {
                Some(called) => (line, format!("….{called}()"), 1),
                None => {
                    let right = if pushed == Some(ACONST_NULL) { "null" } else { "…" };
                    (
                        line,
                        format!("… {} {right}", ["==", "!=", "<", ">=", ">", "<="][usize::from(jumps_on ^ 1)]),
                        jumps_on ^ 1,
                    )
                }
            },
        };
        let event = self.site(line, Form::Test { text, leads });
        let descriptor = if is_of_objects { "(Ljava/lang/Object;Ljava/lang/Object;I)Z" } else { "(III)Z" };
        let call = self.call(event << 3 | usize::from(holds_on), "test", descriptor);
        let instruction = &mut code.instructions[position];
        instruction.before = pushed.into_iter().chain(call).collect();
        instruction.opcode = if holds_on == jumps_on { IFNE } else { IFEQ };
    }

    fn switch(&mut self, code: &mut Code, position: usize, line: u32, is_in_lambda: bool) {
        let Operands::Switch(default, keys) = &code.instructions[position].operands else { return };
        // A switch on a string first goes by its hash, and then has another that chooses the arm.
        let last = code.instructions[..position].last().filter(|it| it.opcode == 182);
        if keys.len() > MOST_KEYS || last.is_some_and(|it| self.class.member(it.constant())[1] == "hashCode") {
            return;
        }
        let mut targets = Vec::from_iter(keys.iter().map(|it| it.1).chain([*default]).collect::<BTreeSet<_>>());
        let (line, text, mut arms) = match self.condition(line, is_in_lambda, |kind| matches!(kind, Kind::Switch(..))) {
            Some(Condition { line, text, kind: Kind::Switch(arms, own_default), .. }) => {
                let mut arms = arms.clone();
                // With no default of its own, it goes on or, where the compiler knows that it cannot come there, throws.
                if let (None, Ok(at)) = (own_default, targets.binary_search(default)) {
                    let throws = code.instructions.iter().any(|it| it.at == *default && it.opcode == NEW && at == 0);
                    if throws {
                        _ = targets.remove(at)
                    } else {
                        arms.insert(at.min(arms.len()), ("no case".into(), *line, None))
                    }
                }
                (*line, text.clone(), arms)
            }
            _ => (line, "switch".to_owned(), Vec::new()),
        };
        if arms.len() != targets.len() {
            let label = |(number, target): (usize, &usize)| {
                if target == default { "default".into() } else { format!("case {}", number + 1) }
            };
            arms = targets.iter().enumerate().map(|it| (label(it), code.line(*it.1), None)).collect();
        }
        let arm = |target: &usize| targets.binary_search(target).unwrap_or_default() as u16;
        let table =
            keys.iter().flat_map(|(key, target)| [(key >> 16) as u16, *key as u16, arm(target)]).chain([arm(default)]);
        let (table, event) = (self.added.string(table), self.site(line, Form::Choice { text, arms }));
        let call = self.call(event, "choose", "(ILjava/lang/String;I)V");
        code.instructions[position].before = [&[DUP, LDC_W][..], &table, &call].concat();
    }
}
