//! A job as the system would run it: symbols filled in, and procedures and members in their places.

use std::{collections::HashMap, path::Path};

use crate::{
    At, Condition, Content, Dd, Error, Gap, Job, Step,
    cards::{self, Operands, Statement, items, substitute, unquote},
    earlier::Earlier,
    problem::Result,
};

/// The limits of z/OS itself.
const DEEPEST: usize = 15;
const MOST_STEPS: usize = 255;
/// These keep members that include one another, or symbols that double, from growing without end.
const MOST_STATEMENTS: usize = 100_000;
const LONGEST_SYMBOL: usize = 255;
/// The steps of IBM's procedures that compile, bind and run, which few checkouts have. IGYWC has the first, and IGYWCL two.
const BUILD_STEPS: [&str; 3] =
    ["//COBOL EXEC PGM=IGYCRCTL", "//LKED EXEC PGM=IEWBLINK", "//GO EXEC PGM=*.LKED.SYSLMOD"];
/// What the name in a `DDNAME` stands behind, until the step's other statements have been read.
const LATER: &str = "DDNAME=";

/// Where catalogued procedures and `INCLUDE` members are found.
pub trait Library {
    /// The file and the text of the member with this name, in the first of `libraries` that has it.
    /// A doubt about which file is meant is added to `gaps`.
    fn member(&self, name: &str, libraries: &[String], at: &At, gaps: &mut Vec<Gap>) -> Option<(&Path, String)>;
}

/// Whether `text` is JCL and not COBOL.
pub fn is_job(text: &str) -> bool {
    let mut lines = text.trim_start_matches('\u{feff}').lines();
    lines.any(|line| line.starts_with("//"))
}

/// The jobs of a file. Whatever else it holds that has a bearing on their steps is added to `gaps`.
pub fn read(file: &Path, text: &str, library: &dyn Library, gaps: &mut Vec<Gap>) -> Result<Vec<Job>> {
    let (statements, mut jobs) = (cards::read(file, text)?, Vec::new());
    for (index, part) in statements.chunk_by(|_, next| next.operation != "JOB").enumerate() {
        let first = part.iter().position(|statement| matches!(statement.operation.as_str(), "JOB" | "EXEC"));
        let end = first.and_then(|first| (first..part.len()).find(|&at| part[at].operation.is_empty()));
        let (job, after) = part.split_at(end.unwrap_or(part.len()));
        if let Some(next) = after.iter().find(|statement| statement.operation == "EXEC") {
            gaps.push(Gap::new(&next.at, "The job has ended before this line, so z/OS does not run what follows."));
        }
        // Symbols that are set above the first JOB statement go with it.
        let above = statements.iter().take_while(|it| index == 1 && jobs.is_empty() && it.operation != "JOB");
        let job = read_job(above.chain(job).cloned().collect(), library, gaps)?;
        jobs.extend(Some(job).filter(|job| !job.steps.is_empty()));
    }
    Ok(jobs)
}

fn read_job(mut statements: Vec<Statement>, library: &dyn Library, gaps: &mut Vec<Gap>) -> Result<Job> {
    let (libraries, steps, procedures, guards, count) = Default::default();
    let mut reader = Reader { library, libraries, gaps, steps, procedures, guards, count };
    let mut scope = Scope::default();
    // A catalogued procedure may be given in a job's place.
    if let Some(header) = statements.first().filter(|first| first.operation == "PROC")
        && statements.iter().rev().skip(1).all(|statement| statement.operation != "PEND")
    {
        scope.define(&Operands::parse(&header.operands));
        statements.remove(0);
    }
    reader.carry_out(&statements, &mut scope)?;
    let mut steps = reader.steps;
    let card = statements.iter().find(|statement| statement.operation == "JOB");
    for index in 0..steps.len() {
        if let Some(card) = card
            && let Some(cond) = Operands::parse(&card.operands).get("COND")
        {
            match (Earlier { steps: &steps[..index], caller: "" }).cond(cond) {
                Ok(cond) => steps[index].skip_if.extend(cond.skip_if),
                Err(problem) => steps[index].unread.push((card.at.clone(), problem)),
            }
        }
        fill_in_ddnames(&mut steps[index]);
    }
    let Some(card) = card else { return Ok(Job { steps, ..Job::default() }) };
    let operands = Operands::parse(&card.operands);
    if let Some(name) = operands.get("RESTART").map(|value| items(value)[0]).filter(|&name| name != "*") {
        let first = (Earlier { steps: &steps, caller: "" }).find(name);
        let unknown = || Error::at(&card.at, format!("RESTART names {name}, and the job has no such step; correct it"));
        restart(&mut steps, first.ok_or_else(unknown)?);
        gaps.push(Gap::new(&card.at, format!("The job restarts at {name}, so the steps before that are left out.")));
    }
    let renumbers_by_step = operands.get("GDGBIAS").is_some_and(|bias| bias.eq_ignore_ascii_case("STEP"));
    Ok(Job { name: Some(card.name.clone()).filter(|name| !name.is_empty()), renumbers_by_step, steps })
}

/// Takes away the steps before `first`. To a condition, they have not run.
fn restart(steps: &mut Vec<Step>, first: usize) {
    steps.drain(..first);
    for condition in steps.iter_mut().flat_map(|step| step.skip_if.iter_mut().chain(&mut step.run_if)) {
        *condition = condition.with_facts(&|steps, fact| match steps.end.saturating_sub(first) {
            0 => Condition::constant(fact.holds(std::iter::empty())),
            end => Condition::Of(steps.start.saturating_sub(first)..end, fact),
        });
    }
}

/// Gives each `DDNAME` what the statement of that name has, which is then no DD of its own. With no such statement it is a dummy.
fn fill_in_ddnames(step: &mut Step) {
    let mut given_up = Vec::new();
    for index in 0..step.dds.len() {
        let filled = |part: &Content| match part {
            Content::Named(name) if name.starts_with(LATER) => {
                given_up.push(name[LATER.len()..].to_owned());
                step.dd(&name[LATER.len()..]).map_or(vec![Content::Dummy], |dd| dd.parts.clone())
            }
            _ => vec![part.clone()],
        };
        let first = step.dds[index].parts.first();
        let meant =
            first.and_then(|it| if let Content::Named(name) = it { step.dd(name.strip_prefix(LATER)?) } else { None });
        let disp = meant.unwrap_or(&step.dds[index]).disp.clone();
        step.dds[index].parts = step.dds[index].parts.iter().flat_map(filled).collect();
        step.dds[index].disp = disp;
    }
    step.dds.retain(|dd| !given_up.contains(&dd.name));
}

/// What the statements of the job, or of one call of a procedure, can see.
#[derive(Clone, Default)]
struct Scope {
    symbols: HashMap<String, String>,
    /// The step that called the procedure.
    caller: String,
    depth: usize,
    /// The steps that the latest `EXEC` gave.
    latest: std::ops::Range<usize>,
    /// The step, its `DD` and the part of that which the latest `DD` statement gave.
    cursor: Option<(usize, usize, usize)>,
}

impl Scope {
    fn define(&mut self, operands: &Operands) {
        let named = operands.0.iter().filter(|(key, value)| !key.is_empty() && value.len() <= LONGEST_SYMBOL);
        self.symbols.extend(named.map(|(key, value)| (key.clone(), unquote(value))));
    }
}

/// An `IF` that is open.
struct Guard {
    at: At,
    /// What must hold for the steps that follow, or why that cannot be read.
    condition: std::result::Result<Condition, String>,
}

struct Reader<'a> {
    library: &'a dyn Library,
    /// The names in its `JCLLIB`.
    libraries: Vec<String>,
    gaps: &'a mut Vec<Gap>,
    steps: Vec<Step>,
    /// The in-stream procedures.
    procedures: HashMap<String, Vec<Statement>>,
    guards: Vec<Guard>,
    count: usize,
}

impl Reader<'_> {
    fn carry_out(&mut self, statements: &[Statement], scope: &mut Scope) -> Result<()> {
        let mut statements = statements.iter();
        while let Some(statement) = statements.next() {
            let Statement { at, name, operation, .. } = statement;
            self.count += 1;
            if scope.depth > DEEPEST || self.steps.len() > MOST_STEPS || self.count > MOST_STATEMENTS {
                let limits = format!("{MOST_STEPS} steps, {MOST_STATEMENTS} statements or {DEEPEST} levels");
                return Err(Error::at(
                    at,
                    format!("the job has more than {limits}; see whether a procedure or member calls itself"),
                ));
            }
            let text = substitute(&statement.operands, &scope.symbols);
            let operands = Operands::parse(&text);
            let earlier = Earlier { steps: &self.steps, caller: &scope.caller };
            match operation.as_str() {
                "SET" => scope.define(&operands),
                "PROC" => {
                    let body = statements.by_ref().take_while(|inner| inner.operation != "PEND");
                    self.procedures.insert(name.clone(), std::iter::once(statement).chain(body).cloned().collect());
                }
                "INCLUDE" => self.include(at, operands.get("MEMBER").unwrap_or_default(), scope)?,
                "IF" => {
                    let condition = Condition::parse(&text, &|name| earlier.all_of(name));
                    self.guards.push(Guard { at: at.clone(), condition });
                }
                "ELSE" | "ENDIF" => {
                    let guard = self.guards.pop();
                    let guard = guard.ok_or_else(|| Error::at(at, format!("this {operation} has no IF; remove it")))?;
                    let condition = guard.condition.map(|condition| Condition::Not(condition.into()));
                    self.guards.extend((operation == "ELSE").then_some(Guard { condition, at: guard.at }));
                }
                "EXEC" => self.exec(statement, &operands, scope)?,
                "DD" => self.dd(statement, &operands, scope),
                "JCLLIB" => {
                    self.libraries = items(operands.get("ORDER").unwrap_or_default()).into_iter().map(unquote).collect()
                }
                "JOB" if operands.get("TYPRUN").is_some() => {
                    self.gaps.push(Gap::new(at, "TYPRUN keeps z/OS from running the job. It is drafted as if it ran."));
                }
                // These change no data.
                "JOB" | "OUTPUT" | "EXPORT" | "PEND" | "" => {}
                _ => self.gaps.push(Gap::new(at, format!("{operation} statements are not modelled. If this one changes what a step reads, give that step its data by hand."))),
            }
        }
        Ok(())
    }

    fn member(&mut self, name: &str, at: &At) -> Result<Option<Vec<Statement>>> {
        self.library
            .member(name, &self.libraries, at, self.gaps)
            .map(|(path, text)| cards::read(path, &text))
            .transpose()
    }

    fn include(&mut self, at: &At, member: &str, scope: &mut Scope) -> Result<()> {
        let Some(statements) = self.member(member, at)? else {
            let ways = "Name its folder with --search, or put its statements in this one's place.";
            self.gaps.push(Gap::blocking(at, format!("The INCLUDE member {member} was not found. {ways}")));
            return Ok(());
        };
        scope.depth += 1;
        self.carry_out(&statements, scope)?;
        scope.depth -= 1;
        Ok(())
    }

    fn exec(&mut self, statement: &Statement, operands: &Operands, scope: &mut Scope) -> Result<()> {
        let (first, at) = (self.steps.len(), &statement.at);
        let own = if statement.name.is_empty() { format!("STEP{}", first + 1) } else { statement.name.clone() };
        let name = if scope.caller.is_empty() { own } else { format!("{}.{own}", scope.caller) };
        let step = |program: &str, guards: &[Guard]| Step {
            name: name.clone(),
            is_unnamed: statement.name.is_empty(),
            at: at.clone(),
            program: program.to_uppercase(),
            run_if: guards.iter().filter_map(|guard| guard.condition.clone().ok()).collect(),
            unread: guards.iter().filter_map(|it| Some((it.at.clone(), it.condition.clone().err()?))).collect(),
            ..Step::default()
        };
        match (operands.get("PGM"), operands.get("PROC").or(operands.get(""))) {
            (Some(program), _) => self.steps.push(step(program, &self.guards)),
            (None, None | Some("")) => {
                return Err(Error::at(at, "this EXEC names nothing to run; write PGM=NAME"));
            }
            (None, Some(procedure)) => match self.procedure(procedure, at)? {
                Some(body) => self.call(&body, &name, operands, scope)?,
                None => self.steps.push(Step { is_lost_procedure: true, ..step(procedure, &self.guards) }),
            },
        }
        (scope.latest, scope.cursor) = (first..self.steps.len(), None);
        for index in scope.latest.clone() {
            let (earlier, steps) = self.steps.split_at_mut(index);
            let step = &mut steps[0];
            let within = step.name.rsplit('.').next().unwrap_or_default().to_owned();
            let own = |keyword: &str| operands.get(&format!("{keyword}.{within}"));
            // A call's PARM goes to the procedure's first step, and takes away those of the others.
            if let Some(parm) = own("PARM").or(operands.get("PARM").map(|parm| if index == first { parm } else { "" }))
            {
                step.parm = (!parm.is_empty()).then(|| parm_text(parm));
            }
            if let Some(cond) = own("COND").or(operands.get("COND")) {
                match (Earlier { steps: earlier, caller: &scope.caller }).cond(cond) {
                    Ok(cond) => (step.skip_if, step.after_abend) = (cond.skip_if, cond.after_abend),
                    Err(problem) => step.unread.push((at.clone(), problem)),
                }
            }
            step.parm_dd = own("PARMDD").or(operands.get("PARMDD")).map(str::to_uppercase).or(step.parm_dd.take());
        }
        Ok(())
    }

    fn procedure(&mut self, name: &str, at: &At) -> Result<Option<Vec<Statement>>> {
        match self.procedures.get(&name.to_uppercase()) {
            Some(body) => Ok(Some(body.clone())),
            None => {
                let count = ["IGYWC", "IGYWCL", "IGYWCLG"].iter().position(|known| known.eq_ignore_ascii_case(name));
                let supplied = count.map(|last| cards::read(name.as_ref(), &BUILD_STEPS[..=last].join("\n")));
                self.member(name, at)?.map(Ok).or(supplied).transpose()
            }
        }
    }

    fn call(&mut self, body: &[Statement], caller: &str, given: &Operands, outer: &Scope) -> Result<()> {
        let mut scope = Scope {
            symbols: outer.symbols.clone(),
            caller: caller.to_owned(),
            depth: outer.depth + 1,
            ..Scope::default()
        };
        let header = body.first().filter(|first| first.operation == "PROC");
        scope.define(&Operands::parse(&substitute(header.map_or("", |header| &header.operands), &outer.symbols)));
        scope.define(given);
        self.carry_out(&body[usize::from(header.is_some())..], &mut scope)
    }

    fn dd(&mut self, statement: &Statement, operands: &Operands, scope: &mut Scope) {
        // Before the first EXEC there are only libraries.
        if scope.latest.is_empty() {
            return;
        }
        let (within, name) = statement.name.rsplit_once('.').unwrap_or(("", &statement.name));
        let is_meant = |&index: &usize| {
            self.steps[index].is_lost_procedure || self.steps[index].name.ends_with(&format!(".{within}"))
        };
        let step = match within {
            "" => Some(scope.cursor.map_or(scope.latest.start, |(step, ..)| step)),
            _ => scope.latest.clone().find(is_meant),
        };
        let Some(step) = step else {
            self.gaps.push(Gap::new(
                &statement.at,
                format!("The procedure has no step {within}, so this DD was left out. Correct its name."),
            ));
            return;
        };
        let content = self.content(statement, operands, step, scope);
        let dds = &mut self.steps[step].dds;
        let (index, part) = match (name, scope.cursor) {
            ("", Some((_, index, part))) => (index, part + 1),
            _ => (dds.iter().position(|dd| dd.name == name).unwrap_or(dds.len()), 0),
        };
        scope.cursor = Some((step, index, part));
        if index == dds.len() {
            dds.push(Dd { name: name.to_owned(), at: statement.at.clone(), ..Dd::default() });
        }
        // A DD that overrides a procedure's changes only what it names.
        let dd = &mut dds[index];
        match (dd.parts.get_mut(part), content) {
            (Some(old), Some(content)) => *old = content,
            (Some(_), None) => {}
            (None, content) => dd.parts.push(content.unwrap_or(Content::Nameless)),
        }
        if part == 0 {
            let dcb = Operands::parse(&items(operands.get("DCB").unwrap_or_default()).join(","));
            let attribute = |keyword| operands.get(keyword).or(dcb.get(keyword)).map(str::to_uppercase);
            // A UNIX file is kept, and has no DISP.
            if let Some(disp) = attribute("DISP").or(operands.get("PATH").map(|_| "(,KEEP)".to_owned())) {
                dd.disp = [0, 1, 2].map(|word| items(&disp).get(word).copied().unwrap_or_default().to_owned());
            }
            dd.order = attribute("GDGORDER").or(dd.order.take());
            dd.recfm = attribute("RECFM").or(dd.recfm.take());
            dd.lrecl = attribute("LRECL").and_then(|length| length.parse().ok()).or(dd.lrecl);
        }
    }

    fn content(&mut self, statement: &Statement, operands: &Operands, step: usize, scope: &Scope) -> Option<Content> {
        if let Some((data, line)) = &statement.data {
            let filled = operands.get("SYMBOLS").map(|_| substitute(data, &scope.symbols));
            return Some(Content::InStream(
                filled.unwrap_or_else(|| data.clone()),
                At { line: *line, ..statement.at.clone() },
            ));
        }
        let name = ["DSN", "DSNAME"]
            .into_iter()
            .find_map(|keyword| operands.get(keyword))
            .map(|name| unquote(name).to_uppercase());
        if operands.has("DUMMY") || name.as_deref() == Some("NULLFILE") {
            return Some(Content::Dummy);
        }
        let Some(name) = name.or(operands.get("PATH").map(unquote)) else {
            let later = operands.get("DDNAME").map(|name| Content::Named(LATER.to_owned() + &name.to_uppercase()));
            let printed =
                |class: &str| if class.to_uppercase().contains("INTRDR") { Content::Reader } else { Content::Nameless };
            return operands.get("SYSOUT").map(printed).or(later);
        };
        let Some(reference) = name.strip_prefix("*.") else {
            return Some(Content::Named(name.replace("(+0)", "(0)")));
        };
        let (step, dd) = match reference.rsplit_once('.') {
            Some((other, dd)) => (Earlier { steps: &self.steps, caller: &scope.caller }.find(other), dd),
            None => (Some(step), reference),
        };
        let meant =
            step.and_then(|step| self.steps[step].dds.iter_mut().find(|other| other.name == dd)?.parts.first_mut());
        Some(match meant {
            Some(content @ Content::Nameless) => {
                *content = Content::Named(name.clone());
                content.clone()
            }
            Some(content) => content.clone(),
            None => Content::Named(name.clone()),
        })
    }
}

/// What a program receives: the value without its parentheses or quotes.
fn parm_text(value: &str) -> String {
    items(value).into_iter().map(unquote).collect::<Vec<_>>().join(",")
}
