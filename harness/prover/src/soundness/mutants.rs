//! Soundness by mutation: a changed example either fails to prove, or meets its contract when its
//! compiled code is run.

use std::{fs, path::Path, time::Duration};

use rayon::prelude::*;

use super::in_doubt;
use crate::{
    build::{Build, Ended, Executable, Probe, Replay},
    concrete::{Activation, Inputs, Machine},
    ir::{Program, Role},
    lower::lower,
    source::Source,
};

const CHANGES: [(&str, &str); 20] = [
    (" < ", " <= "),
    (" <= ", " < "),
    (" > ", " >= "),
    (" >= ", " > "),
    (" == ", " != "),
    (" != ", " == "),
    (" + ", " - "),
    (" - ", " + "),
    (" * ", " + "),
    (" / ", " % "),
    (" += ", " -= "),
    (" *= ", " += "),
    (" && ", " || "),
    (" || ", " && "),
    (" 0;", " 1;"),
    (" 1;", " 2;"),
    (" 1;", " 0;"),
    ("0..", "1.."),
    ("false", "true"),
    ("truncated", "rounded"),
];

/// Each change at each place in a function's body, outside its loops' contracts.
fn mutants(text: &str) -> Vec<String> {
    let is_code = |at: usize| {
        let line = &text[text[..at].rfind('\n').map_or(0, |end| end + 1)..at];
        let function = &text[text[..at].rfind("\n\n").unwrap_or(0)..at];
        line.starts_with("    ")
            && !line.contains("variant!")
            && !line.contains("assert!")
            && function.contains("fn ")
            && !function.contains("#[logic]")
    };
    let changed = |&(old, new): &(&'static str, &'static str)| {
        let places = text.match_indices(old).filter(|(at, _)| is_code(*at));
        places.map(move |(at, _)| format!("{}{new}{}", &text[..at], &text[at + old.len()..]))
    };
    CHANGES.iter().flat_map(changed).collect()
}

fn is_proved(program: &Program) -> bool {
    let own: Vec<_> = (0..program.functions.len()).filter(|&id| program.functions[id].role != Role::Model).collect();
    in_doubt(program, &own, |_| true).is_empty()
}

/// The number of calls that were made, all of which kept every contract.
fn run_checked(source: &Source, program: &Program) -> usize {
    let mut calls = Vec::new();
    for id in program.roots() {
        let mut inputs = Inputs::new(program, &program.functions[id]);
        let is_admitted =
            |args: &Vec<_>| Machine::new(program).meets_precondition(&mut Activation::new(program, id, args)).is_ok();
        calls.extend((0..400).filter_map(|_| inputs.draw()).filter(is_admitted).map(|args| (id, args)));
    }
    let calls: Vec<_> = calls.iter().map(|(id, args)| (*id, &args[..])).collect();
    let executable = Executable::build(source, program, Build::Checked(None), None).unwrap();
    let mut replay = Replay::new(source, program, None);
    for (run, call) in executable.run_once(&calls, Duration::from_secs(60)).unwrap().iter().zip(&calls) {
        let broken = replay.follow(&run.events, &mut String::new()).map(|broken| broken.fault);
        assert!(
            broken.is_none() && matches!(run.ended, Ended::Returned(_)),
            "proved, but {broken:?} on {call:?}:\n{}",
            source.text
        );
    }
    calls.len()
}

#[test]
fn a_mutant_that_proves_meets_its_contract() {
    let twins = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/twins");
    let classics = fs::read_dir(twins.join("classics")).unwrap().map(|entry| entry.unwrap().path());
    let files = classics.chain(["records", "decimals"].map(|name| twins.join(format!("proved/{name}.rs"))));
    let mutants: Vec<_> = files.flat_map(|file| mutants(&fs::read_to_string(file).unwrap())).collect();
    let calls = mutants.par_iter().map(|text| {
        let source = Source::new("mutant.rs", text);
        let program =
            lower(&source).ok().filter(|program| is_proved(program) && Probe::build(&source, program).is_ok());
        program.map_or(0, |program| run_checked(&source, &program))
    });
    let survivors = calls.filter(|calls| *calls > 0).count();
    assert!(survivors > 0 && survivors < mutants.len() / 4, "{survivors} of {} mutants proved", mutants.len());
}
