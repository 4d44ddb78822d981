//! What a program has asked to happen at a condition, a key or an abend.
//!
//! A label is a number among those of its program, which goes there by `DFHEIGDI`. A program that is called has handlers
//! of its own, as under `CBLPSHPOP(ON)`.

use std::collections::HashMap;

use super::{Case, Flow, eib};
use crate::{
    attributes::{ENTER, keys},
    conditions::Condition,
    request::{Request, Stop, put_text},
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Action {
    Label(i64),
    Ignore,
    /// What CICS does by itself, whatever handles `ERROR`.
    Usual,
}

/// Those of one link level.
#[derive(Default)]
pub struct Handlers {
    /// By program, and by the name of a condition or a key.
    actions: HashMap<(usize, &'static str), Action>,
    /// The program and the label for an abend, and whether that is active.
    abend: Option<(usize, i64, bool)>,
}

impl Case<'_> {
    pub(super) fn handle(&mut self, owner: usize, request: &Request) {
        let handlers = &mut self.level().handlers;
        if request.command.name == "HANDLE ABEND" {
            let reset = handlers.abend.map(|(owner, label, _)| (owner, label, request.has("RESET")));
            handlers.abend = request.number("LABEL").map(|label| (owner, label, true)).or(reset);
            return;
        }
        for option in request.names() {
            let key = keys().map(|(key, _)| key).chain(["ANYKEY"]).find(|key| *key == option);
            let unlabelled = if request.command.name == "IGNORE CONDITION" { Action::Ignore } else { Action::Usual };
            let action = request.number(option).map_or(unlabelled, Action::Label);
            handlers
                .actions
                .extend(key.or(Condition::named(option).map(Condition::name)).map(|name| ((owner, name), action)));
        }
    }

    /// Has the running program go to a label when it next looks. With 0 it goes on.
    pub fn go_to(&mut self, label: i64) -> Flow {
        put_text(eib!(self.task(), "DFHEIGDI"), &format!("{label:02}"));
        Flow::On
    }

    pub(super) fn obey_handlers(
        &mut self,
        owner: usize,
        request: &Request,
        condition: Condition,
    ) -> Result<Flow, Stop> {
        let (key, actions) = (self.keyboard.key, &self.level().handlers.actions);
        let action = |name: &'static str| actions.get(&(owner, name)).copied();
        // A key comes before a condition.
        let by_key = keys().find(|(_, own)| *own == key).filter(|_| request.command.name.starts_with("RECEIVE"));
        let by_key = by_key.and_then(|(name, _)| action(name).or(action("ANYKEY").filter(|_| key != ENTER)));
        let by_condition = action(condition.name()).or(condition.abend().and(action("ERROR")));
        match (by_key, by_condition.filter(|_| condition != Condition::NORMAL), condition.abend()) {
            (Some(Action::Label(label)), ..) | (_, Some(Action::Label(label)), _) => Ok(self.go_to(label)),
            (_, Some(Action::Ignore), _) | (.., None) => Ok(Flow::On),
            (.., Some(code)) => {
                let (command, resource, name) = (request.command.name, request.resource(), condition.name());
                self.host.log(&format!("{command} {resource} raised {name}, and nothing handled that."));
                self.abend(owner, code, false)
            }
        }
    }

    pub(super) fn abend(&mut self, owner: usize, code: &str, cancels: bool) -> Result<Flow, Stop> {
        let task = self.task();
        (task.abend_code, task.is_abending) = (code.to_owned(), true);
        task.levels.iter_mut().filter(|_| cancels).for_each(|level| level.handlers.abend = None);
        self.seek_abend_handler(owner)
    }

    /// Abends with ASRA in the program `owner`, which has this name, if a label or a parent task will take that. With
    /// [`Flow::On`], the [next program](Self::next_program) is the same one, which is to begin again and go to its label.
    pub fn program_check(&mut self, owner: usize, name: &str) -> Result<Option<Flow>, Stop> {
        let is_taken = self.task().levels.iter().any(|level| matches!(level.handlers.abend, Some((.., true))));
        if !is_taken && self.tasks.len() == 1 {
            return Ok(None);
        }
        let flow = self.abend(owner, "ASRA", false)?;
        if flow == Flow::On && self.region.program(name) != Some(self.level().program) {
            return Err(Stop::Unknown(
                "a program check goes to a called program's label, which is not modelled".into(),
            ));
        }
        self.level().is_due = flow == Flow::On;
        Ok(Some(flow))
    }

    /// Goes to the label for an abend if this level has one, and else leaves the level.
    pub(super) fn seek_abend_handler(&mut self, owner: usize) -> Result<Flow, Stop> {
        match &mut self.level().handlers.abend {
            Some((own, label, is_active @ true)) if *own == owner => {
                *is_active = false;
                let label = *label;
                self.task().is_abending = false;
                Ok(self.go_to(label))
            }
            Some((.., true)) => Err(Stop::Unknown(
                "an abend in a called program goes to its caller's label, which is not modelled".into(),
            )),
            _ => Ok(Flow::Leave),
        }
    }
}
