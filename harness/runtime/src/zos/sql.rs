//! The host variables and the SQLCA of a statement of SQL.

use yang_number::Number;
use yang_sql::{Code, Hosts, Outcome};
use yang_zos::{Flaw, Item, Kind, Rule, Type};

use super::Run;

struct Slots<'r, 'a>(&'r mut Run<'a>, &'r [Item]);

impl Hosts for Slots<'_, '_> {
    fn number(&mut self, slot: usize) -> Option<Number> {
        let (number, flaw) = self.0.read(&self.1[slot]);
        flaw.is_none_or(|flaw| flaw == Flaw::OtherSign).then_some(number)
    }

    fn text(&mut self, slot: usize) -> String {
        self.0.bytes(&self.1[slot]).iter().copied().map(char::from).collect()
    }

    fn put_number(&mut self, slot: usize, number: &Number) {
        let target = &self.1[slot];
        self.0.put_number(target, &number.truncate(target.of.scale), number, false);
    }

    fn put_text(&mut self, slot: usize, text: &str) {
        self.0.put(&self.1[slot], &Vec::from_iter(text.chars().map(|letter| letter.try_into().unwrap_or(b'?'))));
    }

    fn reverses_ties(&mut self) -> bool {
        self.0.chooses_other(Rule::RowOrder, || ("rows in one order".into(), "rows in the reverse".into()))
    }
}

impl Run<'_> {
    pub(super) fn sql(&mut self, text: &str, slots: &[Item]) {
        let page = self.page;
        let Outcome { code, count, is_cut, has_more_columns, may_warn } =
            crate::sql::execute(text, &mut Slots(self, slots), page);
        let is_usual = [Code::OK, Code::NOT_FOUND].contains(&code);
        let has_words = !is_usual && self.chooses_other(Rule::SqlMessage, || ("none".into(), "some".into()));
        let warns =
            may_warn != [false; 2] && !self.chooses_other(Rule::SqlMessage, || ("a warning".into(), "none".into()));
        let [drops_nulls, moves_day] = may_warn.map(|may| may && warns);
        let binary = |number: i32| number.to_be_bytes().map(|byte| page.to_memory[usize::from(byte)]);
        let (words, detail) = if has_words { (b'?', 7) } else { (b' ', 0) };
        let warned = |is_so: bool| if is_so { b'W' } else { b' ' };
        let state = match code {
            Code::OK if is_cut => "01004",
            Code::OK if has_more_columns => "01503",
            Code::OK if drops_nulls => "01003",
            Code::OK if moves_day => "01506",
            // Each kind of such an error has its own.
            Code::ARITHMETIC if has_words => "22012",
            _ => code.about().unwrap_or_default().0,
        };
        let parts: [&[u8]; 9] = [
            b"SQLCA   ",
            &binary(136),
            &binary(code.0),
            &binary(detail)[2..],
            &[words; 70 + 8],
            &[detail, detail, count as i32, detail, detail, detail].map(binary).concat(),
            &[is_cut || has_more_columns || warns, is_cut, drops_nulls, has_more_columns, false, false, moves_day]
                .map(warned),
            &[b' '; 4],
            state.as_bytes(),
        ];
        let area = Item { argument: 0, offset: 0, of: Type { kind: Kind::Text, ..Type::default() }, site: self.site };
        self.put(&area, &parts.concat());
    }
}
