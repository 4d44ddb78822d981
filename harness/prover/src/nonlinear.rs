//! Whether nonlinear arithmetic is what keeps the solver from an answer.
//!
//! Most business logic multiplies a balance by a rate somewhere, so a product in the script says little. The
//! script is tried again with something linear for each product. If that is no easier, the fault lies elsewhere.

use std::time::Duration;

use rayon::prelude::*;
use yang_side::Result;

use crate::{
    prove::Attempt,
    solver::{Answer, PLAIN, Solver, whole},
};

/// What stands in for the product of two variables. The first commutes as it does, and the second distributes.
const STAND_INS: [fn(&str, &str) -> String; 2] = [|left, right| format!("(+ {left} {right})"), |left, _| left.into()];

/// Clears `is_nonlinear` in the scripts of each open attempt whose obstacle is something else.
pub(crate) fn rule_out(attempts: &mut [Attempt], z3: &Solver, limit: Duration) -> Result<()> {
    let open = attempts.iter_mut().filter(|it| it.outcome.is_none() && it.scripts.iter().any(|it| it.is_nonlinear));
    open.collect::<Vec<_>>().into_par_iter().try_for_each(|attempt| {
        // The first script is the smallest, and the last says most.
        for script in attempt.scripts.first().into_iter().chain(attempt.scripts[1..].last()) {
            // Without quantifiers and unfoldings, nothing else can keep the solver from deciding.
            let is_decidable =
                !script.is_abstract && !["(forall ", "(exists "].iter().any(|it| script.text.contains(it));
            for stand_in in STAND_INS {
                match z3.check(&whole(PLAIN, &linear(&script.text, stand_in)), limit)? {
                    Answer::Unsat => return Ok(()),
                    Answer::Sat if is_decidable => return Ok(()),
                    _ => {}
                }
            }
        }
        attempt.scripts.iter_mut().for_each(|script| script.is_nonlinear = false);
        Ok(())
    })
}

/// The script with no product of two variables, and no division by one.
fn linear(script: &str, product: fn(&str, &str) -> String) -> String {
    let is_variable = |term: &str| !term.chars().all(|letter| letter.is_ascii_digit() || "(- )".contains(letter));
    // The terms so far of each bracket that is open.
    let mut open = vec![Vec::new()];
    for token in script.replace('(', " ( ").replace(')', " ) ").split_whitespace() {
        let term = match token {
            "(" => {
                open.push(Vec::new());
                continue;
            }
            ")" => match &open.pop().unwrap_or_default().iter().map(String::as_str).collect::<Vec<_>>()[..] {
                ["*", left, right] if is_variable(left) && is_variable(right) => product(left, right),
                [head @ ("div" | "mod"), left, right] if is_variable(right) => format!("({head} {left} 2)"),
                terms => format!("({})", terms.join(" ")),
            },
            word => word.to_owned(),
        };
        open.last_mut().expect("the brackets of a script match").push(term);
    }
    open.concat().join("\n") + "\n"
}
