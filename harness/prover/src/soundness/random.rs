//! Seeded random programs never prove a claim that running them disproves. `YANG_PROGRAMS` says how many
//! to try, and `YANG_SEED` gives the seed of the first file of them.

use fastrand::Rng;

use super::{
    generator::{Generated, Generator, SIGNATURE},
    in_doubt,
    native::{Function, Module, Sample, sample},
};
use crate::{
    DEEP_STACK, ObligationKind,
    build::Probe,
    ir::Program,
    lower::lower,
    source::{Objection, Source},
    with_stack,
};

/// The programs that share one seed and one set of items, and the files in one call of the compiler.
const PER_FILE: usize = 50;
const FILES_PER_BUILD: usize = 10;
const POINTS: &[i32] = &[-7, 0, 2, 13, 127];

/// The programs of one seed.
struct File {
    seed: u64,
    items: String,
    programs: Vec<Generated>,
}

#[derive(Debug, Default)]
struct Tally {
    refused: usize,
    judged: usize,
    false_proofs: Vec<String>,
}

impl File {
    fn new(seed: u64) -> Self {
        let mut generator = Generator(Rng::with_seed(seed));
        Self { seed, items: generator.items(), programs: (0..PER_FILE).map(|at| generator.program(at)).collect() }
    }

    fn module(&self) -> Module {
        let function = |program: &Generated| Function { signature: SIGNATURE.into(), body: program.body.clone() };
        let own: String = self.programs.iter().map(|program| &*program.items).collect();
        Module { items: own + &self.items, functions: self.programs.iter().map(function).collect() }
    }

    /// A line for each program, held to one input: there its result is, or is not, the one that was seen.
    /// Where the program panics, any claim is false.
    fn claims(&self, samples: &[Vec<Sample>], comparison: &str) -> Vec<String> {
        let mut random = Rng::with_seed(self.seed);
        let claims = self.programs.iter().zip(samples).enumerate().map(|(at, (Generated { items, body }, samples))| {
            let (a, b, result) = &samples[random.usize(..samples.len())];
            let ensures = result.as_ref().map_or("true".into(), |result| format!("result {comparison} {result}"));
            format!(
                "{items} #[requires(a == {a} && b == {b})] #[ensures({ensures})] fn claim{at}{SIGNATURE} {{ {body} }}\n"
            )
        });
        claims.collect()
    }

    /// Lowers the claims, and takes out those that are refused.
    fn lowered(&self, claims: &mut Vec<String>) -> (Source, Program) {
        let source_of = |claims: &[String]| {
            Source::new("claims.rs", &format!("{}use yang_twin::prelude::*; {}", claims.concat(), self.items))
        };
        let mut source = source_of(claims);
        let program = lower(&source).or_else(|first| {
            let line = |objection: &Objection| source.line(objection.span.start) as usize - 1;
            let refused: Vec<_> = first.others.iter().chain([&first]).map(line).collect();
            *claims = (0..claims.len()).filter(|at| !refused.contains(at)).map(|at| claims[at].clone()).collect();
            source = source_of(claims);
            lower(&source)
        });
        let program = program.map_err(|objection| source.error(objection)).unwrap();
        (source, program)
    }

    fn judge(&self, samples: &[Vec<Sample>]) -> Tally {
        let mut claims = self.claims(samples, "!=");
        let (source, program) = self.lowered(&mut claims);
        let shown = |line: u32| format!("seed {}: {}{}", self.seed, claims[line as usize - 1], self.items);
        let false_proofs = proved(&source, &program).into_iter().map(shown).collect();
        Tally { refused: PER_FILE - claims.len(), judged: claims.len(), false_proofs }
    }
}

/// The lines of the claims that the solver proves whole. Most fall at their postconditions, so those go first.
fn proved(source: &Source, program: &Program) -> Vec<u32> {
    let mut standing: Vec<_> = (0..program.functions.len()).collect();
    standing.retain(|&id| program.functions[id].name.starts_with("claim"));
    for is_first in [true, false] {
        let fallen = in_doubt(program, &standing, |kind| (kind == ObligationKind::Postcondition) == is_first);
        standing.retain(|id| !fallen.contains(id));
    }
    standing.into_iter().map(|id| source.line(program.functions[id].span.start)).collect()
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().expect("a whole number"))
}

#[test]
fn no_false_claim_is_proved() {
    let (first, programs) = (setting("YANG_SEED", 1), setting("YANG_PROGRAMS", 200));
    let seeds: Vec<_> = (first..first + programs.div_ceil(PER_FILE as u64)).collect();
    // One after another: the solver's batches need rayon's threads, so none of those may wait here.
    let tallies = seeds.chunks(FILES_PER_BUILD).flat_map(|seeds| {
        let files: Vec<_> = seeds.iter().map(|&seed| File::new(seed)).collect();
        let samples = sample(&files.iter().map(File::module).collect::<Vec<_>>(), POINTS);
        let judge = || files.iter().zip(samples.chunks(PER_FILE)).map(|(file, samples)| file.judge(samples)).collect();
        with_stack::<Vec<_>>(DEEP_STACK, judge).unwrap()
    });
    let mut all = Tally::default();
    for tally in tallies {
        all.refused += tally.refused;
        all.judged += tally.judged;
        all.false_proofs.extend(tally.false_proofs);
    }
    println!("{} judged, {} refused, {} false proofs", all.judged, all.refused, all.false_proofs.len());
    assert!(all.false_proofs.is_empty(), "false, and proved:\n{}", all.false_proofs.join("\n\n"));
    assert!(all.refused < all.judged / 4, "too many programs are refused to show anything");
}

/// Without this, a prover that proves nothing would pass the test above.
#[test]
fn true_claims_are_proved_and_the_compiler_confirms_their_reading() {
    let file = File::new(setting("YANG_SEED", 1));
    let mut claims = file.claims(&sample(&[file.module()], POINTS), "==");
    let check = || {
        let (source, program) = file.lowered(&mut claims);
        Probe::build(&source, &program).unwrap_or_else(|error| panic!("{error}"));
        proved(&source, &program).len()
    };
    assert!(with_stack(DEEP_STACK, check).unwrap() > PER_FILE / 3);
}
