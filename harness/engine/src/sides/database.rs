//! The database of a COBOL side with SQL, and whether its statements fit that.

use std::collections::HashMap;

use yang_cobol::{Cobol, sql::Database};
use yang_side::Via;
use yang_sql::Schema;

use super::Request;
use crate::{Error, Result, data::tables};

/// The side's database and its schema, if it has one.
pub(super) fn of(request: &Request) -> Result<Option<(Database, Schema)>> {
    let ports = request.setting.ports.iter().zip(&request.sets).enumerate();
    let ports = ports.filter(|(_, (port, _))| port.via == Via::Table);
    let tables = Vec::from_iter(ports.map(|(number, (_, (set, _)))| (set.name.clone(), number)));
    if request.spec.schema.is_empty() && tables.is_empty() {
        return Ok(None);
    } else if !request.spec.is_for_zos() {
        return Err(request.error("platform", r#"Db2 is modelled as it is on z/OS; write "zos", and give a `schema`"#));
    }
    let (schema, texts) = tables::schema(&request.file.root, request.spec)?;
    if let Some((name, _)) = tables.iter().find(|(name, _)| schema.find(name).is_none()) {
        return Err(request.error("schema", format!("it has no table {name}; add the DDL of that")));
    }
    let faults = request.setting.ports.iter().position(|port| port.via == Via::Fault);
    Ok(Some((Database { files: request.spec.schema.to_vec(), texts, tables, faults }, schema)))
}

/// Refuses a statement that cannot be typed, and one whose tables would go unloaded or uncompared.
pub(super) fn check(request: &Request, cobol: &Cobol, (database, schema): &(Database, Schema)) -> Result<()> {
    let mut qualifiers = HashMap::new();
    for (at, text) in cobol.sql() {
        let reach = yang_sql::check(schema, text).map_err(|problem| Error::data(problem).at(at))?;
        for (name, own) in reach.qualified.into_iter().filter(|(name, _)| schema.find(name).is_some()) {
            if let Some(other) = qualifiers.insert(name.clone(), own.clone()).filter(|other| *other != own) {
                return Err(Error::data(format!(
                    "two tables of one name, {own}.{name} and {other}.{name}, are not modelled"
                ))
                .at(at));
            }
        }
        for &number in &reach.used {
            let (name, is_changed) = (&schema.tables[number].name, reach.changed.contains(&number));
            let role = if is_changed { "update" } else { "input" };
            match database.tables.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)) {
                Some((own, port)) if is_changed && !request.setting.ports[*port].role.is_written() => {
                    let problem = format!(r#"the statement at {at} may change {name}; make its role "update""#);
                    return Err(request.file.error(&format!("data.{own}.role"), problem));
                }
                Some(_) => {}
                None => {
                    let remedy = format!(r#"Add [data.{name}] with role = "{role}" and via = "table""#);
                    return Err(Error::data(format!("this statement depends on the table {name}. {remedy}")).at(at));
                }
            }
        }
    }
    Ok(())
}
