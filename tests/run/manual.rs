//! The manual's examples, run.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use crate::{
    common::{Outcome, Project},
    pair::shell,
};

fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Every page, with its text.
fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(checkout("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages =
        docs.chain([checkout("README.md")]).filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// A page's code blocks in one language.
fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

fn block(page: &str, language: &str) -> String {
    blocks(&fs::read_to_string(checkout(page)).unwrap(), language)[0].to_owned()
}

/// Runs a line as a shell in the project would, with `yang` on its path.
fn typed(project: &Project, line: &str) -> Outcome {
    let yang = project.command(&[]);
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("yang() {{ \"$0\" \"$@\"; }}; {line}")]).arg(yang.get_program());
    shell.current_dir(project.path("")).envs(yang.get_envs().filter_map(|(name, value)| Some((name, value?))));
    Outcome::of(&mut shell)
}

#[test]
fn the_readme_leads_to_a_finding_and_through_the_gate() {
    let project = Project::with(&[]);
    let mut codes = Vec::new();
    for step in block("README.md", "console").split("$ ").skip(1) {
        let (line, shown) = step.split_once('\n').unwrap();
        let outcome = typed(&project, line);
        assert!(outcome.stdout.starts_with(shown.trim_end_matches("...\n")), "{line}: {outcome:?}");
        codes.push(outcome.code);
    }
    assert_eq!(codes, [0, 1, 0, 0]);
}

#[test]
fn every_command_and_flag_in_the_manual_exists() {
    let project = Project::with(&[]);
    let mut helps = std::collections::HashMap::new();
    for (path, page) in pages() {
        let page = page.replace("\\\n", " ");
        let code = page.split('`').skip(1).step_by(2).flat_map(str::lines);
        for line in code.filter_map(|line| line.trim_start_matches(['$', ' ']).strip_prefix("yang ")) {
            let mut words = line.split_whitespace().take_while(|word| !matches!(*word, "|" | "||" | "&&" | "#"));
            let command = words.next().unwrap().to_owned();
            let help =
                helps.entry(command).or_insert_with_key(|command| project.yang(&[command, "--help"]).exits(0).stdout);
            for flag in words.map(|word| word.trim_matches(['[', ']'])).filter(|word| word.starts_with("--")) {
                // Each format flag of `diff` has a twin for either side, which its help does not repeat.
                let flag = flag.replace("--original-", "--").replace("--replacement-", "--");
                assert!(help.contains(&flag), "{}: yang {line}", path.display());
            }
        }
    }
    assert!(helps.len() > 10);
}

#[test]
fn every_spec_in_the_manual_is_well_formed() {
    let project = Project::with(&[]);
    for (path, page) in pages() {
        for spec in blocks(&page, "toml")
            .into_iter()
            .filter(|block| !block.contains("[[verdict]]") && !block.contains("dependencies]"))
        {
            project.write("yang.toml", spec);
            let read = yang_engine::SpecFile::read(&project.path("yang.toml"));
            assert!(read.is_ok(), "{}: {}\n{spec}", path.display(), read.unwrap_err());
        }
    }
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    for (path, page) in pages() {
        let prose: String = page.split('`').step_by(2).collect();
        for link in
            prose.split("](").skip(1).filter_map(|rest| rest.split(')').next()).filter(|link| !link.contains("://"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            assert!(target.exists(), "{}: {link}", path.display());
            let slug = |heading: &str| {
                heading.to_lowercase().replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && c != '-', "")
            };
            let has_anchor = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line.trim_start_matches(['#', ' '])) == anchor)
            };
            assert!(anchor.is_empty() || has_anchor(), "{}: {link}", path.display());
        }
    }
}

#[test]
fn the_recipes_for_marks_report_them() {
    let project = shell("cat", "python3 $HERE/marks.py && java -cp $HERE Main && cat", &[("one", "1\n")]);
    project.edit("yang.toml", "[corpus]", &format!("env = {{ HERE = {:?} }}\n[corpus]", project.path("")));
    project.write("marks.py", block("docs/audit.md", "python") + "mark('from-python')\n");
    project.write(
        "Main.java",
        block("docs/audit.md", "java")
            + r#"class Main { public static void main(String[] a) { Marks.mark("from-java"); } }"#,
    );
    typed(&project, "javac Main.java").exits(0);
    let result = project.run(0);
    let marks = result["claim"]["steps"][0]["replacement"]["points"].as_array().unwrap();
    assert_eq!(marks.iter().map(|mark| &mark["name"]).collect::<Vec<_>>(), ["from-java", "from-python"]);
}

#[test]
fn the_worker_in_the_manual_answers() {
    let project = Project::with(&[("pay.py", &block("docs/sides.md", "python"))]);
    project.write("asked", block("docs/sides.md", "json").lines().next().unwrap());
    assert_eq!(typed(&project, "python3 pay.py < asked").json()["outputs"]["PAYMENT"][0]["AMOUNT"], "12.50");
}

#[test]
fn shards_merge_as_the_manual_says() {
    let project = Project::example("bill-payment");
    let page = fs::read_to_string(checkout("docs/long-runs.md")).unwrap();
    typed(&project, &blocks(&page, "sh").concat()).exits(1).says("9 cases");
    assert!(project.path("whole/run.json").exists());
}
