//! The executable on which a proof is tested: the twin as it was written, with every function callable.
//! The same call of the compiler confirms the prover's reading.

use std::{collections::BTreeSet, fmt::Write, process::Command, time::Duration};

use num_bigint::BigInt;
use num_traits::ToPrimitive;
use yang_side::{Ending, Error, Result, cache_folder, run_process};

use super::{
    Build, PRELUDE, confirm, find_rustc,
    instrument::{raw, rewrite},
    run_rustc,
};
use crate::{
    ir::{Function, FunctionId, Passing, Program},
    source::Source,
    ty::{Declared, Form, IntTy, Ty, Types},
    value::Value,
};

const FLAGS: [&str; 4] = ["-Copt-level=0", "-Cpanic=abort", "-Cstrip=symbols", "-Cdebug-assertions=off"];
const RUN_LIMIT: Duration = Duration::from_secs(30);
const OUTPUT_CAP: u64 = 1 << 30;

/// What `bare.rs` and `erased.rs` need for the decimals. Compiling those takes time, so a twin that
/// names none goes without.
const DECIMALS: &str = "
use crate::{bare::*, erased::Erase};
crate::bare_value! {
    <> [const W: u32, const S: u32, const N: bool] for Decimal<W, S, N>:
        match Self::from_units(i128::take()) { Ok(it) => it, Err(_) => Self::ZERO }, |this| this.units().give();
    <> for Exact: Exact::from(i128::take()) / i128::take(), |this| { this.terms().0.give(); this.terms().1.give() };
    <> for SizeError: SizeError, |_this| ();
}
impl<const M: bool, const W: u32, const S: u32, const N: bool> Erase<M> for Decimal<W, S, N> { type To = Self; }
impl<const M: bool> Erase<M> for Exact { type To = Self; }
impl<const M: bool> Erase<M> for SizeError { type To = Self; }
";

pub(crate) struct Probe<'p> {
    program: &'p Program,
    folder: tempfile::TempDir,
}

impl<'p> Probe<'p> {
    /// Fails if the twin does not compile, or if the compiler reads it otherwise than the prover.
    pub fn build(source: &Source, program: &'p Program) -> Result<Self> {
        let twin = rewrite(source, program, Build::Plain, None).0 + &driver(program);
        let root = format!(
            "{PRELUDE}mod bare; mod erased; #[path = {:?}] mod reading; fn main() {{ twin::__yang::serve() }}",
            confirm::COPY
        );
        let decimal =
            if program.uses_decimals { yang_twin::DECIMAL_SOURCE.to_owned() + DECIMALS } else { String::new() };
        let files = [
            ("main.rs", &*root),
            ("twin.rs", &twin),
            (confirm::COPY, &confirm::copy(source, program)),
            ("erased.rs", include_str!("erased.rs")),
            ("bare.rs", include_str!("bare.rs")),
            ("decimal.rs", &decimal),
            ("table.rs", &super::table_for_probe(source)),
        ];
        // The proof is what is cached, so this is needed only once.
        let parent = cache_folder("probes")?;
        let folder = tempfile::tempdir_in(&parent).map_err(Error::file("make a folder in", &parent))?;
        match run_rustc(&find_rustc()?, source, &files, &FLAGS, folder.path()) {
            Err(Error::Unusable(said)) => Err(Error::Unusable(confirm::explain(source, &said))),
            compiled => compiled.map(|()| Self { program, folder }),
        }
    }

    /// For each call, its result and then its `&mut` arguments. The list ends at the first call that
    /// does not return, with what happened to it.
    pub fn call(&self, calls: &[(FunctionId, &[Value])]) -> Result<Vec<std::result::Result<Vec<Value>, String>>> {
        let (types, mut words) = (&self.program.types, Vec::new());
        for &(id, args) in calls {
            words.push(id as u128);
            for (ty, arg) in self.program.functions[id].param_types().zip(args) {
                put(types, ty, arg, &mut words);
            }
        }
        let input: Vec<_> = words.into_iter().flat_map(u128::to_le_bytes).collect();
        // Large arrays need more stack than usual, and a thread would take long to compile.
        let mut command = Command::new("/bin/sh");
        command.args(["-c", "ulimit -s 65000; exec ./twin"]).current_dir(&self.folder).env("RUST_BACKTRACE", "0");
        let finished = run_process(&mut command, &input, RUN_LIMIT, OUTPUT_CAP)?;
        let mut words = finished.stdout.as_chunks().0.iter().copied().map(u128::from_le_bytes);
        let mut answers = Vec::new();
        for &(id, _) in calls {
            let outputs = self.program.functions[id].outputs().map(|(_, ty)| take(types, ty, &mut words));
            // A word follows each answer, since a result may have none.
            let Some(outputs) = outputs.collect::<Option<_>>().filter(|_| words.next().is_some()) else {
                let panic = finished.stderr.lines().skip_while(|line| !line.contains("panicked at")).nth(1);
                answers.push(Err(match (panic, finished.ending) {
                    (Some(message), _) => format!("panics: {message}"),
                    (None, Ending::NotStarted(reason)) => {
                        return Err(Error::Unusable(format!("cannot start {reason}")));
                    }
                    (None, ending) => format!("does not return: {ending}"),
                }));
                break;
            };
            answers.push(Ok(outputs));
        }
        Ok(answers)
    }
}

fn put(types: &Types, ty: &Ty, value: &Value, words: &mut Vec<u128>) {
    let parts = match types.form(ty) {
        Form::Bool => return words.push(value.is_true().into()),
        Form::Number(_) => return words.extend((value.number() & BigInt::from(u128::MAX)).to_u128()),
        Form::Record(parts) => parts,
        Form::Choice(mut variants) => {
            words.push(value.tag() as u128);
            variants.swap_remove(value.tag())
        }
        Form::Seq(_, item) => {
            words.push(value.parts().len() as u128);
            vec![item; value.parts().len()]
        }
    };
    parts.iter().zip(value.parts()).for_each(|(ty, part)| put(types, ty, part, words));
}

fn take(types: &Types, ty: &Ty, words: &mut dyn Iterator<Item = u128>) -> Option<Value> {
    let (tag, parts) = match types.form(ty) {
        Form::Bool => return Some(Value::Bool(words.next()? == 1)),
        Form::Number(_) if matches!(ty, Ty::Int(IntTy { name: "u128", .. })) => return words.next().map(Value::int),
        Form::Number(_) => return Some(Value::int(words.next()?.cast_signed())),
        Form::Record(parts) => (0, parts),
        Form::Choice(variants) => {
            let tag = words.next()? as usize;
            (tag, variants.get(tag)?.clone())
        }
        Form::Seq(_, item) => {
            return (0..words.next()?).map(|_| take(types, &item, words)).collect::<Option<Vec<_>>>().map(Value::list);
        }
    };
    Some(Value::variant(tag, parts.iter().map(|ty| take(types, ty, words)).collect::<Option<Vec<_>>>()?))
}

/// The module that calls the twin's functions. It stands inside the twin, to reach what is private.
fn driver(program: &Program) -> String {
    let own = || program.types.0.iter().filter(|declared| !declared.is_built_in);
    let functions = || program.functions.iter().enumerate().filter(|(_, function)| function.runs());
    let fields = own().flat_map(|declared| &declared.variants).flat_map(|variant| &variant.fields).map(|(_, ty)| ty);
    let passed = functions().flat_map(|(_, function)| function.param_types().chain([function.result_ty()]));
    let mut sizes = BTreeSet::new();
    fields.chain(passed).for_each(|ty| tuple_sizes(ty, &mut sizes));

    let values: String = own().map(conversion).chain(sizes.into_iter().map(tuple)).collect();
    let calls: String =
        functions().map(|(id, function)| format!("{id} => {{ {} }}\n", call(&program.types, function))).collect();
    format!(
        "\npub mod __yang {{ use crate::bare::*;\ncrate::bare_value! {{\n{values}}}
        pub fn serve() {{ loop {{ match take_word() {{\n{calls}_ => {{}} }} give_word(0); end_call(); }} }} }}\n"
    )
}

fn tuple_sizes(ty: &Ty, sizes: &mut BTreeSet<usize>) {
    match ty {
        Ty::Tuple(parts) => {
            sizes.insert(parts.len());
            parts.iter().for_each(|part| tuple_sizes(part, sizes));
        }
        Ty::Seq(_, part) | Ty::Option(part) => tuple_sizes(part, sizes),
        Ty::Result(ok, error) => [ok, error].into_iter().for_each(|part| tuple_sizes(part, sizes)),
        _ => {}
    }
}

fn tuple(size: usize) -> String {
    let types = (0..size).map(|at| format!("T{at}")).collect::<Vec<_>>();
    let (parts, taken) = (types.iter().map(|ty| format!("{ty},")).collect::<String>(), "Take::take(),".repeat(size));
    let given: String = (0..size).map(|at| format!("Give::give(&this.{at});")).collect();
    format!("<{}> for ({parts}): ({taken}), |this| {{ {given} }};\n", types.join(","))
}

fn conversion(declared: &Declared) -> String {
    let (mut taken, mut given) = (String::new(), String::new());
    for (tag, variant) in declared.variants.iter().enumerate() {
        let (path, head) = match declared.is_enum {
            true => (format!("Self::{}", raw(&variant.name)), format!("give_word({tag});")),
            false => ("Self".into(), String::new()),
        };
        let fields = || variant.fields.iter().map(|(name, _)| raw(name)).enumerate();
        let filled: String = fields().map(|(_, name)| format!("{name}: Take::take(),")).collect();
        let (pattern, parts): (String, String) =
            fields().map(|(at, name)| (format!("{name}: part{at},"), format!("Give::give(part{at});"))).unzip();
        let label = if tag + 1 == declared.variants.len() { "_".into() } else { tag.to_string() };
        _ = write!(taken, "{label} => {path} {{ {filled} }},");
        _ = write!(given, "{path} {{ {pattern} }} => {{ {head} {parts} }}");
    }
    let tag = if declared.is_enum { "take_word()" } else { "()" };
    format!("<> for super::{}: match {tag} {{ {taken} }}, |this| match this {{ {given} }};\n", raw(&declared.name))
}

/// Reads the arguments, calls the function, and writes its result and then its `&mut` arguments.
fn call(types: &Types, function: &Function) -> String {
    let (mut steps, mut args, mut changed) = (String::new(), String::new(), String::new());
    for (at, param) in function.params.iter().enumerate() {
        let owner = if param.passing == Passing::Mutable && param.keeps_length { "Vec<_>" } else { "_" };
        _ = write!(steps, "let mut arg{at}: {owner} = Take::take(); ");
        if param.passing == Passing::Mutable {
            args += "&mut ";
            _ = write!(changed, "Give::give(&arg{at}); ");
        }
        _ = write!(args, "arg{at},");
    }
    format!("{steps} Give::give(&{}({args})); {changed}", confirm::callee(types, function))
}
