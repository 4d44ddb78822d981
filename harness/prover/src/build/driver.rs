//! The module that is appended to a twin, through which the run-time part calls its functions. It
//! stands inside the twin so that private functions and fields are within its reach.

use std::fmt::Write;

use super::instrument::raw;
use crate::{
    ir::{Function, FunctionId, Passing, Program},
    ty::{Declared, Length, Ty},
};

pub(super) fn driver(program: &Program, entry: Option<FunctionId>) -> String {
    let mut out = String::from("\npub mod __yang {\nuse crate::{runtime::*, wire::Reader};\n");
    for declared in program.types.0.iter().filter(|declared| !declared.is_built_in) {
        conversions(declared, &mut out);
    }
    out += "pub fn dispatch(function: u64, input: &mut Reader, out: &mut Vec<u8>) -> Option<()> { match function {\n";
    for (id, function) in program.functions.iter().enumerate() {
        if function.runs() && entry.is_none_or(|entry| entry == id) {
            _ = writeln!(out, "{id} => {{ {} }}", call(&program.types, function));
        }
    }
    out + "_ => None } } }\n"
}

fn conversions(declared: &Declared, out: &mut String) {
    let ty = format!("super::{}", raw(&declared.name));
    let (mut shown, mut taken) = (String::new(), String::new());
    for (tag, variant) in declared.variants.iter().enumerate() {
        let path = if declared.is_enum { format!("Self::{}", raw(&variant.name)) } else { "Self".into() };
        let each = |write: fn(String, usize) -> String| {
            variant.fields.iter().enumerate().map(|(at, (name, _))| write(raw(name), at)).collect::<String>()
        };
        let (pattern, parts) = (each(|name, at| format!("{name}: part{at},")), each(|_, at| format!("part{at},")));
        _ = write!(shown, "{path} {{ {pattern} }} => put_parts(out, {tag}, &[{parts}]),");
        _ = write!(taken, "{tag} => {path} {{ {} }},", each(|name, _| format!("{name}: take(input)?,")));
    }
    _ = writeln!(out, "impl Show for {ty} {{ fn show(&self, out: &mut Vec<u8>) {{ match self {{ {shown} }} }} }}");
    _ = writeln!(
        out,
        "impl Take for {ty} {{ fn take(input: &mut Reader) -> Option<Self> {{ Some(match take_head(input)?.0 {{ {taken} _ => return None }}) }} }}"
    );
}

/// Reads the arguments, calls the function, and writes its result and then its `&mut` arguments.
fn call(types: &crate::ty::Types, function: &Function) -> String {
    let (mut steps, mut args, mut changed) = (String::new(), String::new(), String::new());
    for (at, (param, ty)) in function.params.iter().zip(function.param_types()).enumerate() {
        let owner = match (param.passing, ty) {
            (Passing::Value, _) => "_",
            (_, Ty::Seq(Length::Slice, _)) => "Vec<_>",
            (_, Ty::Seq(Length::Text, _)) => "String",
            _ => "_",
        };
        _ = write!(steps, "let mut arg{at}: {owner} = take(input)?; ");
        match param.passing {
            Passing::Value => _ = write!(args, "arg{at},"),
            Passing::Shared => _ = write!(args, "&arg{at},"),
            Passing::Mutable => {
                _ = write!(args, "&mut arg{at},");
                _ = write!(changed, "Show::show(&arg{at}, out); ");
            }
        }
    }
    format!("{steps} Show::show(&{}({args}), out); {changed} Some(())", super::confirm::callee(types, function))
}
