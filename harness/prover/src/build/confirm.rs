//! Has the compiler confirm the prover's reading of a twin.
//!
//! A copy of the twin is compiled beside it, in which each [`Reading`] is stated so that a wrong one
//! is an error. No name is changed and no statement sways inference, so the compiler reads the copy
//! as it reads the twin. Each body of the copy begins with `loop {}`: what follows is checked for
//! names and types but not for borrows, which lets any expression be wrapped as `*plain(&(it))`.

use std::fmt::Write;

use super::instrument::{Edit, apply, erasure, raw};
use crate::{
    ir::{Function, Passing, Program},
    reading::{Held, Read, Reading},
    source::{Source, Span},
    ty::{Form, IntTy, Length, Picture, Ty, Types},
    value::Value,
};

pub(super) const COPY: &str = "__yang_reading.rs";
/// The items of a constant sequence that are confirmed at each use.
const MOST_ITEMS: usize = 32;

/// An error in the twin is one in the copy too, so the copy's count only where the twin has none.
pub(super) fn explain(source: &Source, said: &str) -> String {
    let (in_copy, others): (Vec<_>, Vec<_>) = said.lines().partition(|line| line.starts_with(COPY));
    let is_in_twin = |line: &&str| source.files.iter().any(|it| line.starts_with(&format!("{}:", it.file)));
    if in_copy.is_empty() || others.iter().any(is_in_twin) {
        let is_count = |line: &&str| line.starts_with("error: aborting");
        return others.into_iter().filter(|line| !is_count(line)).collect::<Vec<_>>().join("\n");
    }
    let mut errors: Vec<_> = in_copy.iter().filter_map(|line| line_and_message(line)).collect();
    errors.sort_by_key(|(line, _)| *line);
    errors.dedup_by_key(|(line, _)| *line);
    let mut text = format!(
        "rustc reads {} otherwise than the prover does, so nothing is proved; on each line below, write out the types and give each path in full",
        source.name
    );
    for (line, message) in errors {
        let line = source.compiled_line(line);
        let message = match message.contains("`!: Erase") {
            true => "nothing here gives a value its type; in place of `Err(e)?;` write `return Err(e);`",
            false => message,
        };
        _ = write!(text, "\n{}: `{}`\n  {message}", source.place(line), source.excerpt(line).line.trim());
    }
    text
}

/// Takes apart `FILE:LINE:COLUMN: MESSAGE`.
fn line_and_message(error: &str) -> Option<(usize, &str)> {
    let mut parts = error.splitn(4, ':');
    Some((parts.nth(1)?.parse().ok()?, parts.nth(1)?.trim()))
}

pub(super) fn copy(source: &Source, program: &Program) -> String {
    let mut edits: Vec<_> = program.hooks.iter().filter_map(erasure).collect();
    let (mut types, mut appended) = (Types(program.types.0.clone()), String::new());
    for declared in types.0.iter_mut().filter(|declared| !declared.is_built_in) {
        let name = raw(&declared.name);
        let after = format!(" impl<const __YANG: bool> crate::erased::Erase<__YANG> for {name} {{ type To = Self; }}");
        // A type in a module is named by its path, and may be private to it.
        match source.flattening.types.get(&declared.name) {
            Some((modules, span)) => {
                edits.push(Edit { span: *span, before: String::new(), after, erases: false });
                declared.name.insert_str(0, modules);
            }
            None => appended += &after,
        }
    }
    edits.extend(program.readings.iter().map(|reading| stated(source, program, &types, reading)));
    edits.iter_mut().for_each(|edit| edit.span = source.widened(edit.span));
    apply(&source.written, &edits) + "\n" + &appended
}

fn stated(source: &Source, program: &Program, types: &Types, Reading { span, kind }: &Reading) -> Edit {
    let comma = |is_needed: &bool| if *is_needed { "," } else { "" };
    let (before, after) = match kind {
        Read::Typed(ty, held) => typed(types, ty, *held),
        // Only a variable can stand before `@`, and no variable can stand in just one alternative.
        Read::Binding => (String::new(), " @ _"),
        Read::NoBinding => ("(".into(), " | _)"),
        Read::Shorthand(name) => (format!("{}: ", raw(name)), ""),
        Read::Constant(path, ty, value) => (has_value(source, types, *path, ty, value), ""),
        // An argument more changes no lookup, and fails any call that reaches another function.
        Read::Parameters(id, follows) => (format!("{} _: crate::erased::Function<{id}>", comma(follows)), ""),
        Read::Arguments(id, follows) => (format!("{} crate::erased::Function::<{id}>", comma(follows)), ""),
        Read::Callback(id, takes_one) => {
            let (param, arg) = if *takes_one { ("__yang", "__yang,") } else { ("", "") };
            let (before, after) = (format!("|{param}| "), format!("({arg} crate::erased::Function::<{id}>)"));
            return Edit { span: *span, before, after, erases: false };
        }
        Read::Body(id, result) => (signature(types, &program.functions[*id], result), " }"),
        Read::Closure => ("{ loop {}; ".into(), " }"),
        Read::Addend(true) => ("crate::erased::reference(".into(), ")"),
        Read::Addend(false) => ("crate::erased::scalar(".into(), ")"),
    };
    Edit { span: *span, before, after: after.into(), erases: false }
}

/// What goes before and after an expression of this type.
fn typed(types: &Types, ty: &Ty, held: Held) -> (String, &'static str) {
    let ty = erased(types, ty);
    match held {
        Held::Plain => (format!("(*crate::erased::plain::<{ty}, _>(&("), ")))"),
        Held::Mutable => (format!("(*crate::erased::mutable::<{ty}, _>(&("), ")))"),
        // By value, so that the type which is expected of it still coerces its parts.
        Held::Built => (format!("crate::erased::built::<{ty}, _>("), ")"),
    }
}

/// Opens a function's body, and states the types that its contract was read with.
fn signature(types: &Types, function: &Function, result: &str) -> String {
    let mut text = format!("{{ loop {{}}; let __yang_result: {result}; ");
    let params = function.params.iter().map(|param| {
        let local = &function.locals[param.local];
        (raw(&local.name), &local.ty, if param.passing == Passing::Mutable { Held::Mutable } else { Held::Plain })
    });
    for (name, ty, held) in params.chain([("__yang_result".into(), function.result_ty(), Held::Plain)]) {
        let (before, after) = typed(types, ty, held);
        _ = write!(text, "{before}{name}{after}; ");
    }
    text
}

/// A statement that compiles only if the constant at `path` has this value.
fn has_value(source: &Source, types: &Types, path: Span, ty: &Ty, value: &Value) -> String {
    // On one line and without comments, so that the copy keeps the twin's line numbers.
    let path = source.written[source.widened(path).range()].parse::<proc_macro2::TokenStream>().unwrap_or_default();
    let (subject, pattern) = match ty {
        Ty::Decimal(_) => (format!("{path}.units()"), value.number().to_string()),
        Ty::Seq(Length::Text, _) => (format!("{path}.as_bytes()"), items(types, &Ty::Int(IntTy::U8), value)),
        _ => (format!("&{path}"), pattern(types, ty, value)),
    };
    format!("let _: [(); 1] = [(); match {subject} {{ {pattern} => 1, _ => 0 }}]; ")
}

/// A pattern that matches `value`. What a constant pattern cannot look into is left open.
fn pattern(types: &Types, ty: &Ty, value: &Value) -> String {
    let first = |name: &str, ty: &Ty| format!("::core::{name}({})", pattern(types, ty, &value.parts()[0]));
    match (ty, types.form(ty)) {
        (Ty::Bool, _) => value.is_true().to_string(),
        (Ty::Int(_), _) => types.show(ty, value),
        (Ty::Tuple(parts), _) => {
            let parts = parts.iter().zip(value.parts()).map(|(ty, part)| pattern(types, ty, part) + ",");
            format!("({})", parts.collect::<String>())
        }
        (_, Form::Seq(Length::Array(_) | Length::Slice, item)) => items(types, &item, value),
        (Ty::Option(_), _) if value.tag() == 0 => "::core::option::Option::None".into(),
        (Ty::Option(some), _) => first("option::Option::Some", some),
        (Ty::Result(ok, _), _) if value.tag() == 0 => first("result::Result::Ok", ok),
        (Ty::Result(_, error), _) => first("result::Result::Err", error),
        (Ty::Named(id), _) => {
            let variant = &types.0[*id].variants[value.tag()];
            let mut path = erased(types, ty);
            if types.0[*id].is_enum {
                _ = write!(path, "::{}", raw(&variant.name));
            }
            let fields = variant.fields.iter().zip(value.parts());
            let fields = fields.map(|((name, ty), part)| format!("{}: {},", raw(name), pattern(types, ty, part)));
            format!("{path} {{ {} .. }}", fields.collect::<String>())
        }
        _ => "_".into(),
    }
}

fn items(types: &Types, item: &Ty, value: &Value) -> String {
    let shown: String = value.parts().iter().take(MOST_ITEMS).map(|part| pattern(types, item, part) + ",").collect();
    format!("[{shown}{}]", if value.parts().len() > MOST_ITEMS { ".." } else { "" })
}

/// The path by which a module inside the twin calls a function.
pub(super) fn callee(types: &Types, function: &Function) -> String {
    let path = |ty| erased(types, ty).replace("crate::reading::", "super::");
    match (function.is_of_trait, function.param_types().next()) {
        (false, _) => format!("super::{}", function.name.split("::").map(raw).collect::<Vec<_>>().join("::")),
        (true, None) => format!("<{} as ::core::default::Default>::default", path(function.result_ty())),
        (true, Some(from)) => {
            format!("<{} as ::core::convert::From<{}>>::from", path(function.result_ty()), path(from))
        }
    }
}

/// What `Erase` gives for a type. One that it does not know fails to compile, and so is refused.
fn erased(types: &Types, ty: &Ty) -> String {
    let part = |ty: &Ty| erased(types, ty);
    match ty {
        Ty::Bool | Ty::Int(_) | Ty::Math | Ty::Unknown(_) => format!("::core::primitive::{}", types.name(ty)),
        Ty::Decimal(Picture { whole, scale, signed }) => format!("crate::Decimal<{whole}, {scale}, {signed}>"),
        Ty::Exact => "crate::Exact".into(),
        Ty::Tuple(parts) => format!("({})", parts.iter().map(|ty| part(ty) + ",").collect::<String>()),
        Ty::Seq(Length::Array(length), item) => format!("[{}; {length}]", part(item)),
        Ty::Seq(Length::Slice | Length::Vec, item) => format!("::std::vec::Vec<{}>", part(item)),
        Ty::Seq(Length::Table, entry) => format!("crate::table::__YangEntries<{}>", part(entry)),
        Ty::Seq(Length::Text, _) => "::std::string::String".into(),
        Ty::Option(some) => format!("::core::option::Option<{}>", part(some)),
        Ty::Result(ok, error) => format!("::core::result::Result<{}, {}>", part(ok), part(error)),
        Ty::Named(id) => match (&*types.0[*id].name, types.0[*id].is_built_in) {
            (name, false) => format!("crate::reading::{}", raw(name)),
            ("Ordering", true) => "::core::cmp::Ordering".into(),
            ("TryFromIntError", true) => "::core::num::TryFromIntError".into(),
            (name, true) => format!("crate::prelude::{name}"),
        },
    }
}
