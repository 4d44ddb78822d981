//! Temporary storage, transient data and named counters.

use super::{Case, store::Items};
use crate::{
    conditions::Condition,
    request::{Done, Request, Stop, raise},
};

const LONGEST_ITEM: usize = 32_763;
const MOST_ITEMS: usize = 32_767;

impl Case<'_> {
    fn change_queue(&mut self, name: &str) -> &mut Items {
        let work = &mut self.tasks.last_mut().expect("a task is running").work;
        self.store.change_queue(work, name)
    }

    /// The two kinds of queue are apart in CICS, and here they go by their names alone.
    fn claim(&mut self, name: String, is_transient: bool) -> Done<String> {
        // A name is often made with EIBTRMID, which is nulls where there is no terminal.
        let name = name.trim_end_matches(['\0', ' ']).to_owned();
        let defined = self.region.defines("TDQUEUE", &name) == Some(true);
        if *self.store.transient.entry(name.clone()).or_insert(is_transient || defined) != is_transient {
            return Err(Stop::Unknown(format!(
                "{name} is a temporary and a transient queue at once, which is not modelled"
            )))?;
        }
        Ok(name)
    }

    /// The name of a temporary queue. One that is to be there already must have items.
    fn temporary(&mut self, request: &Request, is_there: bool) -> Done<String> {
        let name = request.name("QUEUE", if request.has("LONG") { 16 } else { 8 });
        if name.chars().all(|letter| letter == '\0') && !name.is_empty() {
            return raise(Condition::INVREQ, 0);
        }
        let name = self.claim(name, false)?;
        let is_missing = is_there && self.store.queues.get(&name).is_none_or(|it| it.all.is_empty());
        if is_missing { raise(Condition::QIDERR, 0) } else { Ok(name) }
    }

    pub(super) fn write_temporary(&mut self, request: &Request) -> Done {
        let (name, item) = (self.temporary(request, request.has("REWRITE"))?, request.sent("FROM", "LENGTH")?);
        if !(1..=LONGEST_ITEM).contains(&item.len()) {
            return raise(Condition::LENGERR, 0);
        }
        let items = &mut self.change_queue(&name).all;
        if request.has("REWRITE") {
            let old = items.get_mut((request.number("ITEM").unwrap_or(0) as usize).wrapping_sub(1));
            return old.map(|old| *old = item).map_or(raise(Condition::ITEMERR, 0), Ok);
        } else if items.len() == MOST_ITEMS {
            return raise(Condition::ITEMERR, 0);
        }
        items.push(item);
        ["ITEM", "NUMITEMS"].iter().for_each(|option| request.set_number(option, items.len() as i64));
        Ok(())
    }

    pub(super) fn read_temporary(&mut self, request: &Request) -> Done {
        let name = self.temporary(request, true)?;
        let items = self.store.queues.entry(name).or_default();
        let number =
            request.number("ITEM").filter(|_| !request.has("NEXT")).map_or(items.last_read + 1, |it| it as usize);
        let Some(item) = items.all.get(number.wrapping_sub(1)) else { return raise(Condition::ITEMERR, 0) };
        items.last_read = number;
        request.set_number("NUMITEMS", items.all.len() as i64);
        request.deliver(item, request.length("INTO", "LENGTH"), "LENGTH", 0)
    }

    pub(super) fn delete_queue(&mut self, request: &Request) -> Done {
        let name = self.temporary(request, true)?;
        *self.change_queue(&name) = Items::default();
        Ok(())
    }

    /// With no CSD any queue may be written, so that one which the spec lacks is seen.
    fn transient(&mut self, request: &Request) -> Done<String> {
        let name = request.name("QUEUE", 4);
        // CICS's own begin with C, and an application's CSD leaves them out.
        let is_known = self.store.queues.contains_key(&name) || name.starts_with('C');
        if is_known || self.region.defines("TDQUEUE", &name) != Some(false) {
            self.claim(name, true)
        } else {
            raise(Condition::QIDERR, 0)
        }
    }

    pub(super) fn write_transient(&mut self, request: &Request) -> Done {
        let (name, item) = (self.transient(request)?, request.sent("FROM", "LENGTH")?);
        if item.is_empty() {
            return raise(Condition::LENGERR, 0);
        }
        self.change_queue(&name).all.push(item);
        Ok(())
    }

    pub(super) fn read_transient(&mut self, request: &Request) -> Done {
        let name = self.transient(request)?;
        let items = &mut self.change_queue(&name).all;
        if items.is_empty() {
            return raise(Condition::QZERO, 0);
        }
        request.deliver(&items.remove(0), request.length("INTO", "LENGTH"), "LENGTH", 0)
    }

    pub(super) fn count(&mut self, request: &Request) -> Done {
        let (name, counters) = (request.name("COUNTER", 16), &mut self.store.counters);
        let is_name =
            |name: &str| name.chars().all(|it| it.is_ascii_uppercase() || it.is_ascii_digit() || "$@#_".contains(it));
        if !is_name(&request.name("POOL", 8)) {
            return raise(Condition::INVREQ, 403);
        } else if !is_name(&name) || name.starts_with(|it: char| it.is_ascii_digit() || it == '_') || name.is_empty() {
            return raise(Condition::INVREQ, 404);
        }
        match (request.command.name, counters.get_mut(&name)) {
            ("DEFINE COUNTER", Some(_)) => return raise(Condition::INVREQ, 202),
            ("DEFINE COUNTER", None) => match request.number("VALUE").unwrap_or(0) {
                ..0 => return raise(Condition::INVREQ, 406),
                value => _ = counters.insert(name, value),
            },
            (_, None) => return raise(Condition::INVREQ, 201),
            ("DELETE COUNTER", _) => _ = counters.remove(&name),
            ("GET COUNTER", Some(value)) => {
                let next = *value + request.number("INCREMENT").unwrap_or(1).max(0);
                if next - 1 > i32::MAX.into() {
                    return raise(Condition::SUPPRESSED, 101);
                }
                request.set_number("VALUE", std::mem::replace(value, next));
            }
            (_, Some(value)) => request.set_number("VALUE", *value),
        }
        Ok(())
    }
}
