//! SMT solvers as child processes. Only a clean `unsat` is ever a proof.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    sync::OnceLock,
    time::Duration,
};

use yang_side::{Ending, Error, Finished, Result, cache_folder, digest, find_program, run_process};

use crate::value::Value;

const OUTPUT_CAP: u64 = 16 << 20;
/// How long a solver has, beyond its own limit, to start and to say that it gave up.
const SLACK: Duration = Duration::from_secs(1);

/// Two starts of a script. After a `push`, z3 takes another engine, as it does for a batch.
pub(crate) const PLAIN: &str = "(set-logic ALL)\n";
pub(crate) const INCREMENTAL: &str = "(set-logic ALL)\n(push 1)\n";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    Unsat,
    Sat,
    /// It gave up, or ran out of time.
    Unknown,
    Error(String),
}

pub(crate) struct Solver {
    name: &'static str,
    path: PathBuf,
    /// Changes when the executable does.
    pub stamp: String,
    version: OnceLock<String>,
}

/// What tells one file at `path` from another, without reading it.
pub(crate) fn stamp(path: &Path) -> String {
    let file = fs::metadata(path).ok().map(|file| (file.len(), file.modified().ok()));
    format!("{} {file:?}", path.display())
}

/// What tells this build of the prover from another.
pub(crate) fn own_stamp() -> Result<String> {
    Ok(stamp(&env::current_exe().map_err(Error::system("find this program"))?))
}

/// The program that `variable` names, or else `name` on the PATH.
pub(crate) fn find_tool(name: &str, variable: &str, remedy: &str) -> Result<PathBuf> {
    let wanted = env::var_os(variable).filter(|path| !path.is_empty()).unwrap_or(name.into());
    find_program(&wanted)
        .ok_or_else(|| Error::Unusable(format!("cannot find {}; {remedy}, or name it in {variable}", wanted.display())))
}

/// A script that stands on its own.
pub(crate) fn whole(start: &str, body: &str) -> String {
    format!("{start}{body}(check-sat)\n")
}

impl Solver {
    pub fn z3() -> Result<Self> {
        Self::find("z3", "YANG_Z3", "install it with `apt-get install z3` or `pip install z3-solver`")
    }

    pub fn cvc5() -> Result<Self> {
        Self::find("cvc5", "YANG_CVC5", "install it with `apt-get install cvc5`")
    }

    fn find(name: &'static str, variable: &str, remedy: &str) -> Result<Self> {
        let path = find_tool(name, variable, remedy)?;
        Ok(Self { name, stamp: stamp(&path), path, version: OnceLock::new() })
    }

    /// Its name and version, once it has answered.
    pub fn described(&self) -> Option<String> {
        self.version.get().map(|version| format!("{} {version}", self.name).trim_end().to_owned())
    }

    /// `limit` is for each of `checks`.
    fn start(&self, script: &str, limit: Duration, checks: u32) -> Result<Finished> {
        let mut command = Command::new(&self.path);
        match self.name {
            "z3" => command.args(["-in", "-smt2", &format!("-t:{}", limit.as_millis())]),
            _ => command.args(["--lang=smt2", &format!("--tlimit-per={}", limit.as_millis())]),
        };
        run_process(&mut command, script.as_bytes(), limit * checks + SLACK, OUTPUT_CAP)
    }

    /// What it printed, or why that is not to be believed.
    fn run(&self, script: &str, limit: Duration, checks: u32) -> Result<std::result::Result<String, Answer>> {
        let finished = self.start(&format!("(get-info :version)\n{script}"), limit, checks)?;
        let printed = String::from_utf8_lossy(&finished.stdout);
        let (version, answers) = match printed.split_once('\n') {
            Some((first, rest)) if first.starts_with("(:version") => {
                (first.split('"').nth(1).unwrap_or_default(), rest)
            }
            _ => ("", &*printed),
        };
        self.version.get_or_init(|| version.into());
        let complaint = answers.lines().chain(finished.stderr.lines()).find(|line| line.contains("(error"));
        Ok(match (finished.ending, complaint) {
            (Ending::NotStarted(reason), _) => {
                return Err(Error::Unusable(format!("cannot start {reason}")));
            }
            (_, Some(complaint)) => Err(Answer::Error(complaint.into())),
            (Ending::Exit(0), None) => Ok(answers.into()),
            (Ending::Timeout, None) => Err(Answer::Unknown),
            (ending, None) => Err(Answer::Error(ending.to_string())),
        })
    }

    fn answers(&self, script: &str, limit: Duration, checks: usize) -> Result<Vec<Answer>> {
        let answer = |line| match line {
            "unsat" => Some(Answer::Unsat),
            "sat" => Some(Answer::Sat),
            "unknown" | "timeout" => Some(Answer::Unknown),
            _ => None,
        };
        Ok(match self.run(script, limit, checks as u32)? {
            Err(failure) => vec![failure; checks],
            Ok(printed) => match printed.lines().map(answer).collect::<Option<Vec<_>>>() {
                Some(answers) if answers.len() == checks => answers,
                _ => vec![
                    Answer::Error(format!("it answered {:?}", printed.chars().take(80).collect::<String>()));
                    checks
                ],
            },
        })
    }

    /// Where it is noted that this solver found no model of `script`.
    fn record(&self, folder: &Path, script: &str) -> PathBuf {
        folder.join(digest([&self.stamp, script]))
    }

    /// Checks whole scripts. Those that it has refuted before are not checked again.
    fn remembering(&self, scripts: &[&str], check: impl FnOnce(&[&str]) -> Result<Vec<Answer>>) -> Result<Vec<Answer>> {
        let folder = cache_folder("obligations")?;
        let recall = |script: &&str| {
            let version = fs::read_to_string(self.record(&folder, script)).ok()?;
            self.version.get_or_init(|| version);
            Some(Answer::Unsat)
        };
        let known: Vec<_> = scripts.iter().map(recall).collect();
        let open: Vec<_> =
            scripts.iter().zip(&known).filter(|(_, known)| known.is_none()).map(|(script, _)| *script).collect();
        let answers = if open.is_empty() { Vec::new() } else { check(&open)? };
        for (script, _) in open.iter().zip(&answers).filter(|(_, answer)| **answer == Answer::Unsat) {
            let record = self.record(&folder, script);
            fs::write(&record, self.version.get().map_or("", String::as_str)).map_err(Error::file("write", &record))?;
        }
        let mut answers = answers.into_iter();
        Ok(known.into_iter().map(|known| known.or_else(|| answers.next()).unwrap_or(Answer::Unknown)).collect())
    }

    pub fn check(&self, script: &str, limit: Duration) -> Result<Answer> {
        Ok(self.remembering(&[script], |_| self.answers(script, limit, 1))?.remove(0))
    }

    /// Checks many scripts' bodies in one process, which for easy ones is most of the cost.
    pub fn check_together(&self, bodies: &[&str], limit: Duration) -> Result<Vec<Answer>> {
        self.remembering(bodies, |open| {
            let script: String = open.iter().map(|body| format!("(push)\n{body}(check-sat)\n(pop)\n")).collect();
            self.answers(&format!("{PLAIN}{script}"), limit, open.len())
        })
    }

    /// The values of `terms` in a model of `body`, or in the solver's best guess at one.
    pub fn model(&self, body: &str, terms: &[String], limit: Duration) -> Result<Option<Vec<Value>>> {
        Ok(self.models(&[(body, terms)], limit)?.remove(0))
    }

    /// The same for many bodies in one process. A model is only ever an input to try, so an error, as
    /// from asking for the values where there is no model, just gives none.
    pub fn models(&self, questions: &[(&str, &[String])], limit: Duration) -> Result<Vec<Option<Vec<Value>>>> {
        const END: &str = "$end";
        if questions.is_empty() {
            return Ok(Vec::new());
        }
        let mut script = String::from(PLAIN);
        let (push, pop) = if questions.len() > 1 { ("(push)\n", "(pop)\n") } else { ("", "") };
        for (body, terms) in questions {
            let asked = if terms.is_empty() { String::new() } else { format!("(get-value ({}))\n", terms.join(" ")) };
            script += &format!("{}{asked}{pop}(echo \"{END}\")\n", whole(push, body));
        }
        let finished = self.start(&script, limit, questions.len() as u32)?;
        let printed = String::from_utf8_lossy(&finished.stdout);
        let mut answers = printed.split(END);
        let models = questions.iter().map(|(_, terms)| {
            let (answer, pairs) = answers.next()?.trim_start().split_once('\n')?;
            let has_model = matches!(answer, "sat" | "unknown") && !pairs.contains("(error");
            values_in(pairs).filter(|values| has_model && values.len() == terms.len())
        });
        Ok(models.collect())
    }
}

/// The second halves of `((term value) (term value) ...)`.
fn values_in(pairs: &str) -> Option<Vec<Value>> {
    let spaced = pairs.replace('(', " ( ").replace(')', " ) ");
    let tokens: Vec<_> = spaced.split_whitespace().collect();
    let (mut depth, mut values) = (0, Vec::new());
    for (at, &token) in tokens.iter().enumerate() {
        depth += i32::from(token == "(") - i32::from(token == ")");
        if token == ")" && depth == 1 {
            values.push(match tokens[..at] {
                [.., "true"] => Value::Bool(true),
                [.., "false"] => Value::Bool(false),
                [.., "(", "-", digits, ")"] => Value::Int(-digits.parse::<num_bigint::BigInt>().ok()?),
                [.., digits] => Value::Int(digits.parse().ok()?),
                [] => return None,
            });
        }
    }
    Some(values)
}
