//! Writing the checks as COBOL programs, and the JCL that compiles, links and runs them.

use indexmap::IndexMap;

use super::checks::{CARDS, CHECKS, Check, PROGRAMS, Program};

const AREA_A: &str = "       ";
const AREA_B: &str = "           ";
/// The compiler needs `SYSUT1` to `SYSUT15`.
const WORK_FILES: usize = 15;

/// The name and the text of each file for the mainframe. The first is the job, which holds a copy of the others.
pub fn files() -> Vec<(String, String)> {
    let sources = PROGRAMS.map(|program| (format!("{}.cbl", program.name), source(program)));
    std::iter::once(("YANGSITE.jcl".to_owned(), job())).chain(sources).collect()
}

/// The checks of each step that runs `program`.
fn steps(program: &Program) -> IndexMap<&'static str, Vec<&'static Check>> {
    let mut steps = IndexMap::<_, Vec<_>>::new();
    for check in CHECKS.iter().filter(|check| check.program == program) {
        steps.entry(check.step()).or_default().push(check);
    }
    steps
}

fn source(program: &Program) -> String {
    let (mut choices, mut sections) = (String::new(), String::new());
    for (step, checks) in steps(program) {
        choices += &format!("{AREA_B}WHEN '{step}'\n");
        for check in checks {
            choices += &format!("{AREA_B}    PERFORM CHECK-{}\n", check.name);
            sections += &section(check);
        }
    }
    // Either way a record has 21 bytes, since ADV adds one for the control character.
    let print_length = if program.options.contains("NOADV") { "21" } else { "20" };
    include_str!("program.cbl")
        .replace("?OPTIONS?", program.options)
        .replace("?NAME?", program.name)
        .replace("?PRINT-LENGTH?", print_length)
        .replace("?CHOICES?\n", &choices)
        .replace("?CHECKS?\n", &sections)
}

fn section(check: &Check) -> String {
    let Check { name, code, shows, .. } = check;
    let mut text = format!("      * {}\n{AREA_A}CHECK-{name} SECTION.\n", check.rule.name());
    text += &format!("{AREA_A}MAKE-{name}.\n");
    if check.alone.is_some() {
        // An abend counts as this check's answer only if the check is known to have begun.
        text += &format!("{AREA_B}DISPLAY W-TAG '{name} BEGINS'\n");
    }
    for statement in code.split("; ") {
        match statement.strip_suffix(':') {
            Some(paragraph) => text = format!("{}.\n{AREA_A}{paragraph}.\n", text.trim_end()),
            None => text += &format!("{AREA_B}{statement}\n"),
        }
    }
    // One that has gone astray must not run on into the next section.
    let end = if check.alone.is_some() { " GOBACK." } else { "." };
    text + &format!("{AREA_B}DISPLAY W-TAG '{name}='\n{AREA_B}    {shows} ';'{end}\n")
}

fn job() -> String {
    let work_file = |number| format!("//SYSUT{number:<3} DD UNIT=SYSALLDA,SPACE=(CYL,(1,1))\n");
    let mut job =
        include_str!("job.jcl").replace("?WORK-FILES?\n", &(1..=WORK_FILES).map(work_file).collect::<String>());
    for (number, program) in (1..).zip(PROGRAMS) {
        job += &format!("//BUILD{number}   EXEC BUILD,MEMBER={}\n", program.name);
        job += &format!("//COMPILE.SYSIN DD *\n{}/*\n", source(program));
    }
    for program in PROGRAMS {
        steps(program).iter().for_each(|(step, checks)| job += &go_step(step, checks[0]));
    }
    job
}

fn go_step(step: &str, first: &Check) -> String {
    let (program, parm) = (first.program.name, first.alone.unwrap_or_default());
    let mut text = format!(
        "//{step:<8} EXEC PGM={program},COND=EVEN,\n\
         //             PARM='{step}{parm}'\n\
         //STEPLIB  DD DSN=&&LOAD,DISP=(OLD,PASS)\n\
         //         DD DSN=&LE..SCEERUN,DISP=SHR\n\
         //         DD DSN=&LE..SCEERUN2,DISP=SHR\n\
         //SYSOUT   DD SYSOUT=*\n\
         //CEEDUMP  DD DUMMY\n"
    );
    if first.code.contains("PRINT-FILE") {
        text += "//PRINTED  DD UNIT=SYSALLDA,SPACE=(TRK,(1,1))\n";
    }
    if first.code.contains("SHORT-FILE") {
        text += "//VARIED   DD UNIT=SYSALLDA,SPACE=(TRK,(1,1))\n";
    }
    if first.code.contains("ACCEPT") {
        text += &format!("//SYSIN    DD *\n{CARDS}/*\n");
    }
    text
}
