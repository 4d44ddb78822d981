//! Queries.

use super::{
    Planner, Range,
    expression::{Typed, common},
};
use crate::{
    Refusable,
    parse::DUMMY,
    tree::{Expression, Item, Query, Rows, Select},
    value::Type,
};

/// Views may not lie deeper than this, so that one which names itself is refused.
const DEEPEST: usize = 64;

/// A query whose rows a program gets.
pub(crate) struct Selection {
    pub sql: String,
    /// The columns that the program sees. Any others are there to sort by.
    pub columns: Vec<Type>,
    /// The columns of its `ORDER BY`.
    pub keys: Vec<usize>,
    pub limit: Option<usize>,
    /// Where each row is one of a table's, that table. The last column is then its `rowid`.
    pub table: Option<usize>,
}

/// One `SELECT`, in pieces.
struct Core {
    head: &'static str,
    /// Each with its name, or with none.
    columns: Vec<(String, Typed)>,
    /// All from `FROM` on.
    tail: String,
}

impl Planner<'_> {
    /// A query within a statement, with the names and the types of its columns.
    pub(super) fn subquery(&mut self, query: &Query) -> Refusable<(String, Vec<(String, Type)>)> {
        let (rows, names) = self.query(query, false)?;
        let shown = Vec::from_iter((0..names.len()).map(|number| format!("c{number}")));
        let limit = rows.limit.map(|count| format!(" LIMIT {count}")).unwrap_or_default();
        Ok((
            format!("SELECT {} FROM ({}{limit})", shown.join(", "), rows.sql),
            names.into_iter().zip(rows.columns).collect(),
        ))
    }

    /// One at the top of a statement. That of a cursor `may_change` its rows.
    pub(super) fn selection(&mut self, query: &Query, may_change: bool) -> Refusable<Selection> {
        self.query(query, may_change).map(|(rows, _)| rows)
    }

    fn query(&mut self, query: &Query, may_change: bool) -> Refusable<(Selection, Vec<String>)> {
        let (outer, first) = (self.scopes.len(), &query.selects[0].1);
        let mut cores = vec![self.core(first)?];
        let (names, is_simple) =
            (Vec::from_iter(cores[0].columns.iter().map(|it| it.0.clone())), query.selects.len() == 1);
        let mut keys = Vec::new();
        for (key, _) in &query.order {
            keys.push(self.key(key, &mut cores[0].columns, &names, is_simple && !first.is_distinct)?);
        }
        let is_plain = may_change && is_simple && !first.is_distinct && first.groups.is_empty();
        let table = match &first.from[..] {
            [only] if is_plain => {
                if let Rows::Named(name) = &only.rows {
                    self.schema.find(name)
                } else {
                    None
                }
            }
            _ => None,
        };
        let rowid = table.map(|_| Typed::new(format!("{}rowid", self.scopes[outer][0].prefix), Type::Null));
        cores[0].columns.extend(rowid.map(|rowid| (String::new(), rowid)));
        self.scopes.truncate(outer);
        for (_, select) in &query.selects[1..] {
            cores.push(
                self.core(select)
                    .ok()
                    .filter(|it| it.columns.len() == names.len())
                    .map_or_else(|| self.unequal(select), Ok)?,
            );
            self.scopes.truncate(outer);
        }
        let columns = (0..names.len()).map(|at| common(cores.iter().map(|core| core.columns[at].1.of)));
        let columns = columns.collect::<Refusable<Vec<_>>>()?;
        let mut sql = String::new();
        for ((operator, _), Core { head, columns: own, tail }) in query.selects.iter().zip(cores) {
            let column = |(number, (_, typed)): (usize, (String, Typed))| {
                let typed = match columns.get(number) {
                    Some(&of) => typed.widened(of)?,
                    None => typed,
                };
                Ok(format!("{} AS c{number}", typed.collated()))
            };
            let own = own.into_iter().enumerate().map(column).collect::<Refusable<Vec<_>>>()?;
            sql += &format!(" {operator} {head} {} {tail}", own.join(", "));
        }
        for (index, (key, (_, descends))) in keys.iter().zip(&query.order).enumerate() {
            // A null is greater than any value.
            let way = if *descends { "DESC NULLS FIRST" } else { "NULLS LAST" };
            sql += &format!("{} {} {way}", if index == 0 { " ORDER BY" } else { "," }, key + 1);
        }
        Ok((Selection { sql, columns, keys, limit: query.limit.map(|count| count as usize), table }, names))
    }

    /// Why a later part of a `UNION` does not do.
    fn unequal(&mut self, select: &Select) -> Refusable<Core> {
        self.core(select).and(Err("the parts of this query have different numbers of columns".into()))
    }

    /// The number of the column that an `ORDER BY` means. If it `may_add` one, that need not be among the results.
    fn key(
        &mut self,
        key: &Expression,
        columns: &mut Vec<(String, Typed)>,
        names: &[String],
        may_add: bool,
    ) -> Refusable<usize> {
        let known = match key {
            Expression::Number(number, _) => {
                let position = number.to_scaled(0).map(|it| it as usize).filter(|it| (1..=names.len()).contains(it));
                return position.map(|it| it - 1).ok_or_else(|| format!("there is no column {number} to order by"));
            }
            Expression::Column(None, name) => names.iter().position(|own| own == name),
            _ => None,
        };
        if let Some(known) = known {
            return Ok(known);
        }
        let typed = self.value(key)?;
        let known = columns.iter().position(|(_, own)| own.sql == typed.sql);
        columns.extend((known.is_none() && may_add).then(|| (String::new(), typed)));
        known.or(may_add.then_some(columns.len() - 1)).ok_or("this query can be ordered only by its own columns".into())
    }

    /// Leaves its tables open, for an `ORDER BY`.
    fn core(&mut self, select: &Select) -> Refusable<Core> {
        let (mut tail, scope) = (String::from("FROM"), self.scopes.len());
        if scope > DEEPEST {
            return Err(format!("its views are nested more than {DEEPEST} deep"));
        }
        self.scopes.push(Vec::new());
        for source in &select.from {
            let (sql, columns) = self.rows(&source.rows)?;
            self.ranges += 1;
            tail += &format!(" {} {sql} AS r{}", source.join, self.ranges);
            self.scopes[scope].push(Range { name: source.name.clone(), prefix: format!("r{}.", self.ranges), columns });
            tail += &self.clause("ON", &source.on)?;
        }
        let mut columns = Vec::new();
        for item in &select.items {
            match item {
                Item::One(value, name) => {
                    let own = if let Expression::Column(_, name) = value { name } else { "" };
                    columns.push((name.as_deref().unwrap_or(own).to_owned(), self.value(value)?));
                }
                Item::All(table) => {
                    let ranges =
                        self.scopes[scope].iter().filter(|it| table.as_ref().is_none_or(|name| *name == it.name));
                    columns.extend(ranges.flat_map(|range| {
                        (0..range.columns.len()).map(|at| (range.columns[at].0.clone(), range.column(at)))
                    }));
                }
            }
        }
        tail += &self.clause("WHERE", &select.filter)?;
        for (index, group) in select.groups.iter().enumerate() {
            tail += &format!("{} {}", if index == 0 { " GROUP BY" } else { "," }, self.value(group)?.collated());
        }
        tail += &self.clause("HAVING", &select.having)?;
        Ok(Core { head: if select.is_distinct { "SELECT DISTINCT" } else { "SELECT" }, columns, tail })
    }

    fn clause(&mut self, keyword: &str, condition: &Option<Expression>) -> Refusable<String> {
        condition.as_ref().map_or(Ok(String::new()), |it| Ok(format!(" {keyword} {}", self.condition(it)?)))
    }

    fn rows(&mut self, rows: &Rows) -> Refusable<(String, Vec<(String, Type)>)> {
        let schema = self.schema;
        let (query, names) = match rows {
            Rows::Query(query) => (query, &[][..]),
            Rows::Named(name) if name == DUMMY => {
                return Ok(("(SELECT 'Y' AS c0)".into(), vec![("IBMREQD".into(), Type::Char(1))]));
            }
            Rows::Named(name) => match schema.views.iter().rfind(|view| view.0 == *name) {
                Some((_, names, query)) => {
                    (query.as_ref().map_err(|problem| format!("in the view {name}, {problem}"))?, &names[..])
                }
                None => {
                    let table = self.named_table(name)?;
                    return Ok((
                        format!("t{table}"),
                        schema.tables[table].columns.iter().map(|it| (it.name.clone(), it.of)).collect(),
                    ));
                }
            },
        };
        let (sql, mut columns) = self.subquery(query)?;
        columns.iter_mut().zip(names).for_each(|((own, _), name)| own.clone_from(name));
        Ok((format!("({sql})"), columns))
    }
}

impl Range {
    pub(super) fn column(&self, number: usize) -> Typed {
        Typed::new(format!("{}c{number}", self.prefix), self.columns[number].1)
    }
}
