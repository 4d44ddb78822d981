//! File control, on keyed files and the paths over them.

use std::cmp::Ordering;

use super::{Case, store::compare};
use crate::{
    conditions::Condition,
    definition::Key,
    request::{Done, Request, Stop, put, raise},
};

/// A file as a command names it: its table, and the number of its key.
type Way = (usize, usize);

/// A record that has been read for update.
pub struct Hold {
    way: Way,
    token: Option<i64>,
    key: Vec<u8>,
}

pub struct Browse {
    way: Way,
    id: i64,
    /// What `RIDFLD` held when the last command ended. If it is changed, the browse skips there.
    position: Vec<u8>,
    is_exact: bool,
    /// How much of the key counts.
    length: usize,
    /// The record that was given last, and whether by `READNEXT`.
    last: Option<(Vec<u8>, bool)>,
}

fn not_found<T>() -> Done<T> {
    raise(Condition::NOTFND, 80)
}

fn invalid<T>(resp2: i64) -> Done<T> {
    raise(Condition::INVREQ, resp2)
}

/// How much of `key` a command gives.
fn key_length(request: &Request, key: &Key) -> Done<usize> {
    let length = request.number("KEYLENGTH").unwrap_or(key.length as i64);
    match (request.has("GENERIC"), usize::try_from(length)) {
        (true, Err(_)) => invalid(42),
        (true, Ok(length)) if length >= key.length => invalid(25),
        (true, Ok(length)) => Ok(length),
        (false, own) => own.ok().filter(|&own| own == key.length).map_or(invalid(26), Ok),
    }
}

/// The attribute of a file's definition that allows a command.
fn right_needed(request: &Request) -> &'static str {
    match request.command.name {
        "WRITE" => "ADD",
        "DELETE" => "DELETE",
        "STARTBR" => "BROWSE",
        "READ" if request.has("UPDATE") || request.has("TOKEN") => "UPDATE",
        _ => "",
    }
}

impl<'r> Case<'r> {
    fn has_setting(&self, request: &Request, attribute: &str, value: &str) -> bool {
        !self.region.settings.is_empty()
            && self.region.settings.contains(&format!("{} {attribute} {value}", request.name("FILE", 8)))
    }

    fn way(&mut self, request: &Request) -> Done<(Way, &'r Key)> {
        let name = request.name("FILE", 8);
        let mut keys = (0..)
            .zip(&self.region.files)
            .flat_map(|(table, it)| (0..).zip(&it.keys).map(move |(n, key)| ((table, n), key)));
        match (keys.find(|(_, key)| key.name == name), self.region.defines("FILE", &name)) {
            (Some(_), _) if self.has_setting(request, right_needed(request), "NO") => invalid(20),
            (Some((way, key)), _) => {
                self.store.tables[way.0].prepare(way.1, self.page);
                Ok((way, key))
            }
            (None, Some(true)) => Err(Stop::Lacking(format!(
                "it uses the file {name}, which the spec does not declare. Add [data.{name}] with framing = \"indexed\""
            )))?,
            (None, _) => {
                self.host.log(&format!("{name} is no data set, so {} raised FILENOTFOUND.", request.command.name));
                raise(Condition::FILENOTFOUND, 1)
            }
        }
    }

    /// The record at a place in the order of a key.
    fn at(&self, (table, key): Way, place: usize) -> Option<&[u8]> {
        let table = &self.store.tables[table];
        table.order(key).get(place).map(|&number| table.record(number))
    }

    /// The first place whose record is not `before` what is sought.
    fn place(&self, (table, key): Way, before: impl Fn(&[u8]) -> bool) -> usize {
        let table = &self.store.tables[table];
        table.order(key).partition_point(|&number| before(table.record(number)))
    }

    /// The place of the first record whose key begins with `sought` or, unless that `is_exact`, comes after it.
    fn find(&self, way: Way, key: &Key, sought: &[u8], is_exact: bool) -> Done<usize> {
        let place = self.place(way, |record| compare(key.of(record), sought, self.page).is_lt());
        let found = self.at(way, place).filter(|record| !is_exact || key.of(record).starts_with(sought));
        found.map_or(not_found(), |_| Ok(place))
    }

    /// Gives a command the record at a place. It is told if the one `beside` that has the same key.
    fn give(&self, request: &Request, way: Way, key: &Key, place: usize, beside: usize) -> Done {
        let record = self.at(way, place).unwrap_or_default();
        let (length, is_fixed) = (request.length("INTO", "LENGTH"), self.has_setting(request, "RECORDFORMAT", "F"));
        request.deliver(record, length, "LENGTH", if is_fixed { 13 } else { 11 })?;
        if is_fixed && length != Some(record.len()) {
            return raise(Condition::LENGERR, 13);
        }
        let is_shared = self.at(way, beside).is_some_and(|other| key.of(other) == key.of(record));
        if is_shared { raise(Condition::DUPKEY, 140) } else { Ok(()) }
    }

    fn own_key(&self, way: Way, record: &[u8]) -> Vec<u8> {
        self.region.files[way.0].keys[0].of(record).to_vec()
    }

    fn set(&mut self, way: Way, key: &[u8], record: Option<&[u8]>) {
        let work = &mut self.tasks.last_mut().expect("a task is running").work;
        self.store.set(work, way.0, key, record, self.page);
    }

    pub(super) fn read(&mut self, request: &Request) -> Done {
        let (way, key) = self.way(request)?;
        let sought = request.bytes("RIDFLD", key_length(request, key)?);
        let is_update = request.has("UPDATE") || request.has("TOKEN");
        if is_update && !request.has("TOKEN") && self.task().holds.iter().any(|it| it.way == way && it.token.is_none())
        {
            return invalid(28);
        }
        let place = self.find(way, key, &sought, !request.has("GTEQ"))?;
        if is_update {
            let (key, task) = (self.own_key(way, self.at(way, place).unwrap_or_default()), self.task());
            let token =
                request.has("TOKEN").then(|| task.holds.iter().filter_map(|it| it.token).max().unwrap_or(0) + 1);
            request.set_number("TOKEN", token.unwrap_or(0));
            task.holds.push(Hold { way, token, key });
        }
        self.give(request, way, key, place, place + 1)
    }

    /// Lets go of the record that a command means, and gives its key.
    fn release(&mut self, request: &Request, way: Way, resp2: i64) -> Done<Vec<u8>> {
        let (token, holds) = (request.number("TOKEN"), &mut self.task().holds);
        let held = holds.iter().position(|hold| hold.way == way && hold.token == token);
        held.map_or(invalid(if token.is_some() { 47 } else { resp2 }), |held| Ok(holds.remove(held).key))
    }

    /// The record that a command writes. One of another length is cut or padded, and the command is told so in the end.
    fn record_from(&self, request: &Request, way: Way) -> Done<(Vec<u8>, Done)> {
        let (mut record, length) = (request.sent("FROM", "LENGTH")?, self.region.files[way.0].length);
        let done = match record.len().cmp(&length) {
            Ordering::Less => raise(Condition::LENGERR, 14),
            Ordering::Equal => Ok(()),
            Ordering::Greater => raise(Condition::LENGERR, 12),
        };
        record.resize(length, 0);
        Ok((record, done))
    }

    pub(super) fn write(&mut self, request: &Request) -> Done {
        let (way, key) = self.way(request)?;
        let (sought, (record, done)) =
            (request.bytes("RIDFLD", key_length(request, key)?), self.record_from(request, way)?);
        if key.of(&record) != sought {
            return invalid(23);
        }
        let own = self.own_key(way, &record);
        self.store.tables[way.0].prepare(0, self.page);
        if self.find((way.0, 0), &self.region.files[way.0].keys[0], &own, true).is_ok() {
            return raise(Condition::DUPREC, 150);
        }
        self.set(way, &own, Some(&record));
        done
    }

    pub(super) fn rewrite(&mut self, request: &Request) -> Done {
        let (way, _) = self.way(request)?;
        let (held, (record, done)) = (self.release(request, way, 30)?, self.record_from(request, way)?);
        if self.own_key(way, &record) != held {
            return raise(Condition::ILLOGIC, 110);
        }
        self.set(way, &held, Some(&record));
        done
    }

    pub(super) fn unlock(&mut self, request: &Request) -> Done {
        let (way, _) = self.way(request)?;
        self.release(request, way, 0)
            .map(drop)
            .or_else(|failure| if request.has("TOKEN") { Err(failure) } else { Ok(()) })
    }

    pub(super) fn delete(&mut self, request: &Request) -> Done {
        let (way, key) = self.way(request)?;
        if !request.has("RIDFLD") {
            let held = self.release(request, way, 31)?;
            self.set(way, &held, None);
            return Ok(());
        }
        let sought = request.bytes("RIDFLD", key_length(request, key)?);
        let places = self.find(way, key, &sought, true)?..;
        let matching = places.map_while(|place| self.at(way, place).filter(|it| key.of(it).starts_with(&sought)));
        let keys: Vec<_> = matching.map(|record| self.own_key(way, record)).collect();
        let count = if request.has("GENERIC") { keys.len() } else { 1 };
        keys[..count].iter().for_each(|key| self.set(way, key, None));
        request.set_number("NUMREC", count as i64);
        if count < keys.len() { raise(Condition::DUPKEY, 140) } else { Ok(()) }
    }

    /// The position among the task's of the browse that a command means.
    fn browse_of(&mut self, request: &Request, way: Way) -> Option<usize> {
        let id = request.number("REQID").unwrap_or(0);
        self.task().browses.iter().position(|browse| browse.way == way && browse.id == id)
    }

    pub(super) fn start_browse(&mut self, request: &Request) -> Done {
        let (way, key) = self.way(request)?;
        let known = self.browse_of(request, way);
        match (request.command.name, known) {
            ("STARTBR", Some(_)) => return invalid(33),
            ("RESETBR", None) => return invalid(36),
            _ => {}
        }
        let (length, is_exact) = (key_length(request, key)?, request.has("EQUAL"));
        let position = request.bytes("RIDFLD", length);
        // A key of high-values stands for the end of the file.
        if length < key.length || position.iter().any(|&byte| byte != 0xFF) {
            self.find(way, key, &position, is_exact)?;
        }
        let browses = &mut self.task().browses;
        known.inspect(|&known| _ = browses.remove(known));
        browses.push(Browse { way, id: request.number("REQID").unwrap_or(0), position, is_exact, length, last: None });
        Ok(())
    }

    pub(super) fn end_browse(&mut self, request: &Request) -> Done {
        let (way, _) = self.way(request)?;
        let Some(known) = self.browse_of(request, way) else { return invalid(35) };
        self.task().browses.remove(known);
        Ok(())
    }

    pub(super) fn browse(&mut self, request: &Request, is_forward: bool) -> Done {
        let (way, key) = self.way(request)?;
        let Some(known) = self.browse_of(request, way) else { return invalid(if is_forward { 34 } else { 41 }) };
        let browse = &self.tasks[self.tasks.len() - 1].browses[known];
        let is_generic = browse.length < key.length;
        if is_generic && !is_forward {
            return invalid(24);
        } else if !is_generic {
            key_length(request, key)?;
        }
        let given = request.bytes("RIDFLD", browse.position.len());
        let to_last = |record: &[u8], last: &[u8]| self.store.tables[way.0].compare(way.1, record, last, self.page);
        let sought = &given[..browse.length];
        let place = match &browse.last {
            // After a turn or a skip, RIDFLD says where to go on, so a turn gives the same record again.
            Some((last, was_forward)) if *was_forward == is_forward && given == browse.position => match is_forward {
                true => self.place(way, |record| to_last(record, last).is_le()),
                false => self.place(way, |record| to_last(record, last).is_lt()).wrapping_sub(1),
            },
            _ if is_forward && browse.is_exact && given.iter().any(|&byte| byte != 0xFF) => {
                self.find(way, key, sought, true)?
            }
            _ if is_forward => self.find(way, key, sought, false).unwrap_or(usize::MAX),
            _ if given.iter().all(|&byte| byte == 0xFF) => self.place(way, |_| true).wrapping_sub(1),
            _ => self.find(way, key, sought, true)?,
        };
        let Some(record) = self.at(way, place).map(<[u8]>::to_vec) else { return raise(Condition::ENDFILE, 90) };
        put(request.room("RIDFLD"), key.of(&record));
        let done = self.give(request, way, key, place, if is_forward { place + 1 } else { place.wrapping_sub(1) });
        let (position, browse) = (request.bytes("RIDFLD", key.length), &mut self.task().browses[known]);
        (browse.position, browse.last) = (position, Some((record, is_forward)));
        done
    }
}
