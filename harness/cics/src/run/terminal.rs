//! The turns of a conversation, and the commands of terminal control and BMS.

use super::{Case, Host, eib, system::TERMINAL, text_of};
use crate::{
    attributes::{CLEAR, ENTER, is_short, keys},
    conditions::{Condition, value_named},
    definition::Region,
    maps::{COLUMNS, Map, ROWS, Terminal},
    request::{Done, Failure, Request, Stop, put_number, raise},
    screen::{self, Sending},
};

/// The order that comes before each field which a terminal sends.
const SET_ADDRESS: u8 = 0x11;

/// What a key sends: the text of a screen with no fields, and the modified fields of any other.
type Sent = (Vec<u8>, Vec<(usize, Vec<u8>)>);

/// What the user has typed.
#[derive(Default)]
pub struct Keyboard {
    turns: Vec<u8>,
    /// How many have been taken, and how many screens shown for them.
    taken: usize,
    shown: usize,
    /// The key that ended the latest.
    pub key: u8,
    /// What that sent, until it is received.
    sent: Option<Sent>,
    /// Its `UCTRANST`, unless that is `NOUCTRAN`.
    translation: Option<i64>,
}

impl Keyboard {
    pub fn new(region: &Region, host: &dyn Host) -> Self {
        region.screens.inspect(|&port| _ = host.take(port));
        Self { turns: region.turns.map_or(Vec::new(), |port| host.take(port)), ..Self::default() }
    }

    /// For a task that no key has started.
    pub fn forget(&mut self) {
        (self.sent, self.key) = (None, 0);
    }
}

impl<'r> Case<'r> {
    /// Keeps the screen as the latest turn has left it.
    pub(super) fn show(&mut self) {
        if let Some(port) = self.region.screens.filter(|_| self.keyboard.shown < self.keyboard.taken) {
            self.keyboard.shown = self.keyboard.taken;
            let next = self.due.pending.as_ref().map_or("", |pending| &pending.transaction);
            self.host.add(port, &self.screen.record(&self.region.terminal, next), false);
        }
    }

    /// Types the next turn, if there is one. Gives the transaction that it names, if it names one.
    pub(super) fn take_turn(&mut self, is_as_typed: bool) -> Result<Option<Option<String>>, Stop> {
        self.show();
        let (terminal, [line, key, cursor, erased]) = (&self.region.terminal, Terminal::TURN.map(|(_, length)| length));
        let turn =
            self.keyboard.turns.chunks_exact(line + key + cursor + erased + terminal.width()).nth(self.keyboard.taken);
        let number = if turn.is_some() { self.keyboard.taken + 1 } else { 0 };
        self.region.turns.inspect(|&port| self.host.reach(port, number as u32));
        let Some(turn) = turn else { return Ok(None) };
        let (line, turn) = (turn[..line].trim_ascii(), &turn[line..]);
        let (name, turn) = (text_of(&turn[..key]).to_uppercase(), &turn[key..]);
        let (cursor, erased, fields) =
            (text_of(&turn[..cursor]), text_of(&turn[cursor..][..erased]), &turn[cursor + erased..]);
        let key = keys().find(|(own, _)| *own == name).map(|(_, key)| key).or(name.is_empty().then_some(ENTER));
        let key = key.ok_or_else(|| {
            Stop::Untypable("a turn's AID is no key; write ENTER, CLEAR, PA1 to PA3, or PF1 to PF24".into())
        })?;
        if !line.is_empty() {
            self.screen.erase();
            self.screen.type_line(line);
        }
        let erased: Vec<_> = erased.split([' ', ',']).filter(|it| !it.is_empty()).collect();
        if erased.iter().any(|name| terminal.columns.iter().all(|it| !it.name.eq_ignore_ascii_case(name))) {
            return Err(Stop::Untypable("ERASED-FIELDS names what is no field".into()));
        }
        for (index, column) in terminal.columns.iter().enumerate() {
            let text = fields[column.offset..][..column.length].trim_ascii_end();
            if !text.is_empty() || erased.iter().any(|name| column.name.eq_ignore_ascii_case(name)) {
                self.screen
                    .type_in(index, text)
                    .map_err(|why| Stop::Untypable(format!("a turn types in {}, which {why}", column.name)))?;
            }
        }
        if !cursor.is_empty() {
            let unknown =
                || Stop::Untypable("a turn's CURSOR-AT is no field of the screen, and no `line,column`".into());
            self.screen.cursor = self.screen.place(terminal, &cursor).ok_or_else(unknown)?;
        }
        let mut sent =
            if is_short(key) { Default::default() } else { (self.screen.unformatted(), self.screen.modified()) };
        let mut transaction = text_of(line.split(|&byte| byte == b' ').next().unwrap_or_default());
        transaction = transaction.chars().take(4).collect();
        if self.keyboard.translation.is_some() {
            transaction.make_ascii_uppercase();
        }
        if !is_as_typed && self.keyboard.translation == value_named("UCTRAN") {
            sent.1.iter_mut().map(|(_, data)| data).chain([&mut sent.0]).for_each(|data| data.make_ascii_uppercase());
        }
        if key == CLEAR {
            self.screen.erase();
        }
        let keyboard = &mut self.keyboard;
        (keyboard.taken, keyboard.key, keyboard.sent) = (number, key, Some(sent));
        Ok(Some(Some(transaction).filter(|it| !it.is_empty())))
    }

    pub(super) fn tell_key(&mut self) {
        let (page, key, cursor, task) = (self.page, self.keyboard.key, self.screen.cursor, self.task());
        put_number(eib!(task, "EIBAID"), key.into(), page);
        put_number(eib!(task, "EIBCPOSN"), cursor as i64, page);
    }

    fn require_terminal(&mut self) -> Done {
        if self.task().has_terminal() { Ok(()) } else { raise(Condition::INVREQ, 200) }
    }

    fn map(&self, request: &Request) -> Done<&'r Map> {
        let name = request.name("MAP", 7);
        let set = if request.has("MAPSET") { request.name("MAPSET", 8) } else { name.clone() };
        match self.region.mapsets.iter().find(|it| it.name == set) {
            Some(set) => set.maps.iter().find(|map| map.name == name).ok_or(Failure::Abend("ABM0".into())),
            None if self.region.defines("MAPSET", &set) == Some(false) || set.is_empty() => {
                Err(Failure::Abend("APCT".into()))
            }
            None => Err(Stop::Lacking(format!("it uses the mapset {set}; add its source to `cics.maps`")))?,
        }
    }

    pub(super) fn send(&mut self, request: &Request) -> Done {
        self.require_terminal()?;
        let map = request.has("MAP").then(|| self.map(request)).transpose()?;
        let text = map.is_none().then(|| request.sent("FROM", "LENGTH")).transpose()?;
        // What a key has sent cannot be received once something has been written.
        self.keyboard.sent = None;
        if request.has("FRSET")
            || (map.is_some_and(|map| map.resets_tags) && !request.has("FREEKB") && !request.has("ALARM"))
        {
            self.screen.reset_tags();
        }
        if request.has("ERASE") {
            self.screen.erase();
        } else if request.has("ERASEAUP") {
            self.screen.erase_unprotected();
        }
        text.inspect(|text| self.screen.show_text(text));
        if let Some(map) = map {
            let area = request.room("FROM");
            let data = &area[..request.length("FROM", "LENGTH").unwrap_or(0).min(area.len())];
            let (data, seeks_cursor) = ((!request.has("MAPONLY")).then_some(data), request.has("CURSOR"));
            self.screen.send(map, &Sending { data, is_data_only: request.has("DATAONLY"), seeks_cursor }, self.page);
        }
        request
            .number("CURSOR")
            .and_then(|it| usize::try_from(it).ok())
            .inspect(|&it| self.screen.cursor = it % (ROWS * COLUMNS));
        Ok(())
    }

    pub(super) fn receive(&mut self, request: &Request) -> Done {
        self.require_terminal()?;
        // A program that has had what its turn sent waits for the next.
        if self.keyboard.sent.is_none() {
            if self.take_turn(request.has("ASIS"))?.ok_or(Stop::Over)?.is_some() {
                return Err(Stop::Untypable("a turn names a transaction while a program waits for input".into()))?;
            }
            self.tell_key();
        }
        let (mut data, fields) = self.keyboard.sent.take().unwrap_or_default();
        if request.has("MAP") {
            let map = self.map(request)?;
            if fields.is_empty() {
                return raise(Condition::MAPFAIL, 0);
            }
            let area = screen::receive(map, &fields, self.page);
            return request.deliver(&area, Some(area.len()), "LENGTH", 0);
        }
        for (at, text) in fields {
            let mut order = [SET_ADDRESS, address_code((at + 1) >> 6), address_code(at + 1)];
            self.page.bring_in(&mut order);
            data.extend(order.into_iter().chain(text));
        }
        let most = request.length("INTO", if request.has("MAXLENGTH") { "MAXLENGTH" } else { "LENGTH" });
        request
            .deliver(&data, if request.has("INTO") { most } else { Some(0) }, "LENGTH", 0)
            .or_else(|it| if request.has("INTO") { Err(it) } else { Ok(()) })
    }

    pub(super) fn ask_terminal(&mut self, request: &Request) -> Done {
        let is_set = request.command.name == "SET TERMINAL";
        if request.name("TERMINAL", 4) != TERMINAL {
            return raise(Condition::TERMIDERR, if is_set { 23 } else { 1 });
        }
        let (wanted, none) = (request.number("UCTRANST"), value_named("NOUCTRAN"));
        if !is_set {
            request.set_number("UCTRANST", self.keyboard.translation.or(none).unwrap_or(0));
        } else if [none, value_named("UCTRAN"), value_named("TRANIDONLY")].contains(&wanted) {
            self.keyboard.translation = wanted.filter(|_| wanted != none);
        } else {
            return raise(Condition::INVREQ, 43);
        }
        Ok(())
    }
}

/// The low six bits of a number as a 3270 sends them, which is as a printable character.
fn address_code(number: usize) -> u8 {
    let bits = number as u8 & 0x3F;
    bits | if ((1..=9).contains(&(bits & 15)) && bits != 0x21) || bits == 0x30 { 0xC0 } else { 0x40 }
}
