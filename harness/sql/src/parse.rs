//! Reading statements. Whatever is not modelled is refused by the word at which reading stops.

use crate::{
    Refusable,
    tokens::{Cursor, Token},
    tree::{Expression, Item, Move, Query, Rows, Select, Source, Statement, Target},
    value::{MOST_DIGITS, Type},
};

/// The words that may follow a table or a column, and so are no name for it.
const KEYWORDS: &str = "CROSS EXCEPT FETCH FOR FROM FULL GROUP HAVING INNER INTERSECT INTO JOIN LEFT LIMIT OFFSET ON OPTIMIZE \
    ORDER QUERYNO RIGHT SET SKIP UNION WHERE WITH";
const UNITS: [&str; 7] = ["YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND", "MICROSECOND"];
/// The table of one row.
pub(crate) const DUMMY: &str = "SYSDUMMY1";

/// A statement, and its [qualified](Cursor::qualified) names.
pub(crate) fn statement(text: &str) -> Refusable<(Statement, Vec<(String, String)>)> {
    let mut cursor = Cursor::new(text);
    let statement = cursor.statement()?;
    cursor.hints()?;
    if cursor.peek(0).is_some() { Err(cursor.stray()) } else { Ok((statement, cursor.qualified)) }
}

impl Cursor {
    fn statement(&mut self) -> Refusable<Statement> {
        let verbs = [
            "OPEN",
            "FETCH",
            "CLOSE",
            "INSERT INTO",
            "UPDATE",
            "DELETE FROM",
            "COMMIT",
            "ROLLBACK",
            "LOCK TABLE",
            "SET",
            "VALUES",
        ];
        Ok(match self.eat_any(&verbs).unwrap_or_default() {
            "OPEN" => {
                let cursor = self.name()?;
                while self.eat_any(&["NO SCROLL", "ASENSITIVE", "INSENSITIVE", "SCROLL"]).is_some() {}
                self.expect("CURSOR")?;
                let is_held = self.eat_any(&["WITH HOLD", "WITHOUT HOLD"]) == Some("WITH HOLD");
                self.expect("FOR")?;
                Statement::Open { cursor, is_held, query: self.query()? }
            }
            "FETCH" => {
                let step = match self.eat_any(&["FIRST", "LAST", "PRIOR", "CURRENT", "NEXT"]) {
                    Some("FIRST") => Move::First,
                    Some("LAST") => Move::Last,
                    Some("PRIOR") => Move::By(-1),
                    Some("CURRENT") => Move::By(0),
                    _ => Move::By(1),
                };
                self.eat("FROM");
                Statement::Fetch(self.name()?, step, if self.eat("INTO") { self.list(Self::host)? } else { Vec::new() })
            }
            "CLOSE" => Statement::Close(self.name()?),
            "INSERT INTO" => {
                let table = self.table()?;
                let has_names = self.word(0) == "(" && self.word(1) != "SELECT";
                let columns = if has_names { self.within(|it| it.list(Self::name))? } else { Vec::new() };
                let rows = if self.eat("VALUES") { Ok(self.row()?) } else { Err(self.query()?) };
                Statement::Insert(table, columns, rows)
            }
            "UPDATE" => {
                let table = self.named_table()?;
                self.expect("SET")?;
                let settings = self.list(|it| it.setting(Self::table))?.concat();
                Statement::Update(self.target(table)?, settings)
            }
            "DELETE FROM" => self.named_table().and_then(|table| self.target(table)).map(Statement::Delete)?,
            verb @ ("COMMIT" | "ROLLBACK") => {
                self.eat("WORK");
                Statement::End(verb == "ROLLBACK")
            }
            "LOCK TABLE" => {
                self.table()?;
                self.eat_any(&["IN SHARE MODE", "IN EXCLUSIVE MODE"])
                    .map(|_| Statement::Idle)
                    .ok_or_else(|| self.stray())?
            }
            "SET" => {
                let (into, values) = self.list(|it| it.setting(Self::host))?.into_iter().flatten().unzip();
                of_no_table(values, into)
            }
            "VALUES" => {
                let values = self.row()?;
                self.expect("INTO")?;
                of_no_table(values, self.list(Self::host)?)
            }
            _ => Statement::Select(self.query()?),
        })
    }

    /// The clauses that bear only on locks and on speed.
    fn hints(&mut self) -> Refusable<()> {
        let idle = ["FOR FETCH ONLY", "FOR READ ONLY", "WITH UR", "WITH CS", "WITH RS", "WITH RR", "SKIP LOCKED DATA"];
        loop {
            if self.eat("USE AND KEEP") {
                self.name().and_then(|_| self.expect("LOCKS"))?;
            } else if self.eat("FOR UPDATE OF") {
                self.list(Self::name)?;
            } else if self.eat_any(&["OPTIMIZE FOR", "QUERYNO"]).is_some() {
                self.count()?;
                self.eat_any(&["ROWS", "ROW"]);
            } else if self.eat_any(&idle).is_none() && !self.eat("FOR UPDATE") {
                return Ok(());
            }
        }
    }

    fn row(&mut self) -> Refusable<Vec<Expression>> {
        if self.word(0) == "(" { self.within(|it| it.list(Self::value)) } else { Ok(vec![self.value()?]) }
    }

    /// `A = 1`, or `(A, B) = (1, 2)`.
    fn setting<T>(&mut self, target: fn(&mut Self) -> Refusable<T>) -> Refusable<Vec<(T, Expression)>> {
        let is_row = self.word(0) == "(";
        let targets = if is_row { self.within(|it| it.list(target))? } else { vec![target(self)?] };
        self.expect("=")?;
        let values = if is_row { self.row()? } else { vec![self.value()?] };
        let fits = targets.len() == values.len();
        fits.then(|| targets.into_iter().zip(values).collect())
            .ok_or("SET has more targets than values, or fewer".into())
    }

    /// A table, and the name by which the statement knows it.
    fn named_table(&mut self) -> Refusable<(String, String)> {
        let table = self.table()?;
        Ok((table.clone(), self.alias()?.unwrap_or(table)))
    }

    fn alias(&mut self) -> Refusable<Option<String>> {
        let is_free = |word: &str| word.starts_with(char::is_alphabetic) && KEYWORDS.split(' ').all(|it| it != word);
        let is_next = self.eat("AS") || is_free(self.word(0)) || matches!(self.peek(0), Some(Token::Name(_)));
        is_next.then(|| self.name()).transpose()
    }

    fn target(&mut self, (table, name): (String, String)) -> Refusable<Target> {
        let cursor = self.eat("WHERE CURRENT OF").then(|| self.name()).transpose()?;
        Ok(Target { table, name, cursor, filter: self.clause("WHERE")? })
    }

    fn clause(&mut self, keyword: &str) -> Refusable<Option<Expression>> {
        self.eat(keyword).then(|| self.expression()).transpose()
    }

    pub fn query(&mut self) -> Refusable<Query> {
        if self.word(0) == "(" {
            return self.within(Self::query);
        }
        let mut selects = vec![("", self.select()?)];
        while let Some(operator) = self.eat_any(&["UNION ALL", "UNION", "EXCEPT"]) {
            selects.push((operator, self.select()?));
        }
        let key = |it: &mut Self| Ok((it.value()?, it.eat_any(&["ASC", "DESC"]) == Some("DESC")));
        let order = if self.eat("ORDER BY") { self.list(key)? } else { Vec::new() };
        self.hints()?;
        let limit = self.eat("FETCH FIRST").then(|| self.count().unwrap_or(1));
        if limit.is_some() && self.eat_any(&["ROWS ONLY", "ROW ONLY"]).is_none() {
            return Err(self.stray());
        }
        Ok(Query { selects, order, limit })
    }

    fn select(&mut self) -> Refusable<Select> {
        if !self.eat("SELECT") {
            return Err(self.stray());
        }
        let is_distinct = self.eat_any(&["ALL", "DISTINCT"]) == Some("DISTINCT");
        let items = self.list(Self::item)?;
        let into = if self.eat("INTO") { self.list(Self::host)? } else { Vec::new() };
        self.expect("FROM")?;
        let mut from = vec![self.source("")?];
        let joins = [",", "CROSS JOIN", "JOIN", "INNER JOIN", "LEFT JOIN", "LEFT OUTER JOIN"];
        while let Some(join) = self.eat_any(&joins).or_else(|| self.outer_join(&from)) {
            from.push(self.source(join)?);
        }
        let filter = self.clause("WHERE")?;
        let groups = if self.eat("GROUP BY") { self.list(Self::value)? } else { Vec::new() };
        Ok(Select { is_distinct, items, into, from, filter, groups, having: self.clause("HAVING")? })
    }

    /// To SQLite a comma binds as tightly as a join, which would change what these give.
    fn outer_join(&mut self, before: &[Source]) -> Option<&'static str> {
        before.iter().all(|it| it.join != ",").then_some(())?;
        self.eat_any(&["RIGHT JOIN", "RIGHT OUTER JOIN", "FULL JOIN", "FULL OUTER JOIN"])
    }

    fn item(&mut self) -> Refusable<Item> {
        let table = (self.word(1) == "." && self.word(2) == "*").then(|| self.name()).transpose()?;
        Ok(if self.eat_any(&["*", ". *"]).is_some() {
            Item::All(table)
        } else {
            Item::One(self.value()?, self.alias()?)
        })
    }

    fn source(&mut self, join: &'static str) -> Refusable<Source> {
        let (rows, name) = match self.word(0) {
            "(" => (Rows::Query(self.query()?), self.alias()?.unwrap_or_default()),
            _ => self.named_table().map(|(table, name)| (Rows::Named(table), name))?,
        };
        Ok(Source { join, rows, name, on: self.clause("ON")? })
    }

    /// A condition or a value. Only what is in a parenthesis tells which that holds.
    pub fn expression(&mut self) -> Refusable<Expression> {
        self.joined("OR", |it| it.joined("AND", Self::predicate))
    }

    fn joined(&mut self, word: &'static str, part: fn(&mut Self) -> Refusable<Expression>) -> Refusable<Expression> {
        let mut parts = vec![part(self)?];
        while self.eat(word) {
            parts.push(part(self)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { Expression::Test(word, parts) })
    }

    fn predicate(&mut self) -> Refusable<Expression> {
        let not = |test| Expression::Test("NOT", vec![test]);
        if self.eat("NOT") {
            return self.deeper(Self::predicate).map(not);
        } else if self.eat("EXISTS") {
            return Ok(Expression::Test("EXISTS", vec![Expression::Query(self.query()?.into())]));
        }
        let mut operands = vec![self.value()?];
        let is_denied = self.eat_any(&["IS NOT", "NOT", "IS"]).is_some_and(|words| words != "IS");
        let signs = ["=", "<>", "<", "<=", ">", ">=", "!=", "^=", "¬=", "NULL", "BETWEEN", "IN", "LIKE"];
        let test = match self.eat_any(&signs) {
            None if is_denied => return Err(self.stray()),
            None => return Ok(operands.remove(0)),
            Some("!=" | "^=" | "¬=") => "<>",
            Some(test) => test,
        };
        match test {
            "NULL" => {}
            "IN" if self.word(1) != "SELECT" => operands.extend(self.row()?),
            _ => operands.push(self.value()?),
        }
        if (test == "BETWEEN" && self.expect("AND").map(|()| true)?) || (test == "LIKE" && self.eat("ESCAPE")) {
            operands.push(self.value()?);
        }
        Ok(if is_denied { not(Expression::Test(test, operands)) } else { Expression::Test(test, operands) })
    }

    pub fn value(&mut self) -> Refusable<Expression> {
        self.operations(&["+", "-"], |it| it.operations(&["*", "/", "||", "CONCAT"], Self::operand))
    }

    fn operations(&mut self, signs: &[&str], part: fn(&mut Self) -> Refusable<Expression>) -> Refusable<Expression> {
        /// Each is one level of the tree.
        const MOST: usize = 200;
        let mut left = part(self)?;
        for _ in 0..MOST {
            let Some(sign) = self.eat_any(signs) else { return Ok(left) };
            left = Expression::Call(sign.replace("||", "CONCAT"), vec![left, part(self)?]);
        }
        Err(format!("it has more than {MOST} operators in a row"))
    }

    fn operand(&mut self) -> Refusable<Expression> {
        let operand = match self.eat_any(&["-", "+"]) {
            Some("-") => return Ok(Expression::Call("-".into(), vec![self.deeper(Self::operand)?])),
            _ => self.primary()?,
        };
        let unit = UNITS.into_iter().find(|unit| self.word(0).strip_suffix('S').unwrap_or(self.word(0)) == *unit);
        Ok(match unit.inspect(|_| self.at += 1) {
            Some(unit) => Expression::Duration(operand.into(), unit),
            None => operand,
        })
    }

    fn primary(&mut self) -> Refusable<Expression> {
        let registers = [("DATE", Type::Date), ("TIME", Type::Time), ("TIMESTAMP", Type::Timestamp)];
        for (name, of) in registers.into_iter().filter(|_| self.word(0).starts_with("CURRENT")).collect::<Vec<_>>() {
            if self.eat_any(&[&format!("CURRENT {name}"), &format!("CURRENT_{name}")]).is_some() {
                return Ok(Expression::Now(of));
            }
        }
        match (self.peek(0), self.word(1)) {
            (Some(Token::Text(_) | Token::Number(_)), _) => return self.constant(),
            (Some(Token::Word(word)), next) => match (&**word, next) {
                ("{", _) => return self.host().map(Expression::Host),
                ("(", "SELECT") => return Ok(Expression::Query(self.query()?.into())),
                ("(", _) => return self.within(Self::expression),
                ("CASE", _) => return self.deeper(Self::case),
                ("CURRENT" | "NEXT" | "PREVIOUS", next) => return Err(format!("{word} {next} is not modelled")),
                (_, "(") => return self.call(),
                _ => {}
            },
            _ => {}
        }
        if let Some(word) = self.eat_any(&["NULL", "DEFAULT"]) {
            return Ok(if word == "NULL" { Expression::Null } else { Expression::Default });
        }
        let (mut table, mut name) = (None, self.name()?);
        while self.eat(".") {
            table = Some(std::mem::replace(&mut name, self.name()?));
        }
        Ok(Expression::Column(table, name))
    }

    fn constant(&mut self) -> Refusable<Expression> {
        let digits = match self.next() {
            Some(Token::Number(digits)) => digits,
            Some(Token::Text(text)) => return Ok(Expression::Text(text)),
            _ => return Err(self.stray()),
        };
        let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
        let count = (whole.len() + fraction.len()) as u32;
        let is_exact = count <= MOST_DIGITS && whole.bytes().chain(fraction.bytes()).all(|it| it.is_ascii_digit());
        let number = format!("0{whole}.{fraction}0").parse::<yang_number::Number>().ok().filter(|_| is_exact);
        let number =
            number.ok_or_else(|| format!("the number {digits} is not modelled"))?.truncate(fraction.len() as i32);
        let of = match (digits.parse::<i32>(), digits.parse::<i64>()) {
            (Ok(_), _) => Type::Integer(32),
            (_, Ok(_)) => Type::Integer(64),
            _ => Type::Decimal(count, fraction.len() as u32),
        };
        Ok(Expression::Number(number, of))
    }

    fn case(&mut self) -> Refusable<Expression> {
        self.expect("CASE")?;
        let (subject, mut arms) = ((self.word(0) != "WHEN").then(|| self.value()).transpose()?, Vec::new());
        while self.eat("WHEN") {
            let test = match &subject {
                Some(subject) => Expression::Test("=", vec![subject.clone(), self.value()?]),
                None => self.expression()?,
            };
            self.expect("THEN")?;
            arms.push((test, self.value()?));
        }
        let otherwise = self.clause("ELSE")?.unwrap_or(Expression::Null);
        self.expect("END").map(|()| Expression::Case(arms, otherwise.into()))
    }

    /// The arguments of `TRIM` or `STRIP`, as a call of `TRIM`, `LTRIM` or `RTRIM` with the character last.
    fn trimming(&mut self) -> Refusable<Expression> {
        const ENDS: [&str; 6] = ["BOTH", "LEADING", "TRAILING", "B", "L", "T"];
        let mut end = self.eat_any(&ENDS[..3]);
        let first = (self.word(0) != "FROM").then(|| self.value()).transpose()?;
        let mut operands = Vec::from_iter(self.clause("FROM")?.into_iter().chain(first));
        if self.eat(",") {
            end = Some(self.eat_any(&ENDS).ok_or_else(|| self.stray())?);
            operands.extend(self.clause(",")?);
        }
        let side = end.map_or("", |end| {
            if end.starts_with('L') {
                "L"
            } else if end.starts_with('T') {
                "R"
            } else {
                ""
            }
        });
        Ok(Expression::Call(format!("{side}TRIM"), operands))
    }

    fn call(&mut self) -> Refusable<Expression> {
        let name = self.name()?;
        self.within(|it| match &*name {
            "CAST" => {
                let value = it.value()?;
                it.expect("AS")?;
                Ok(Expression::Cast(value.into(), it.data_type()?))
            }
            "TRIM" | "STRIP" => it.trimming(),
            "COUNT" if it.eat("*") => Ok(Expression::Aggregate(name.clone(), false, None)),
            "AVG" | "COUNT" | "MAX" | "MIN" | "SUM" => {
                let is_distinct = it.eat_any(&["ALL", "DISTINCT"]) == Some("DISTINCT");
                Ok(Expression::Aggregate(name.clone(), is_distinct, Some(it.value()?.into())))
            }
            _ => Ok(Expression::Call(name.clone(), if it.word(0) == ")" { Vec::new() } else { it.list(Self::value)? })),
        })
    }
}

/// A `SELECT INTO` of some values.
fn of_no_table(values: Vec<Expression>, into: Vec<crate::Host>) -> Statement {
    let items = values.into_iter().map(|value| Item::One(value, None)).collect();
    let from = vec![Source { join: "", rows: Rows::Named(DUMMY.into()), name: DUMMY.into(), on: None }];
    let select = Select { is_distinct: false, items, into, from, filter: None, groups: Vec::new(), having: None };
    Statement::Select(Query { selects: vec![("", select)], order: Vec::new(), limit: None })
}
