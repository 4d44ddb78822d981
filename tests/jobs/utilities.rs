//! Utilities as steps, the conditions of JCL, and chains of jobs.

use serde_json::Value;

use crate::{common::Project, fixture::cobol};

/// Prints each record of `IN`, and ends as its PARM says.
const SHOW: &str = "IDENTIFICATION DIVISION. PROGRAM-ID. SHOW.
    ENVIRONMENT DIVISION. INPUT-OUTPUT SECTION. FILE-CONTROL.
    SELECT IN-FILE ASSIGN TO INDD.
    DATA DIVISION. FILE SECTION.
    FD IN-FILE. 01 ITEM. 05 SKU PIC XX. 05 PRICE PIC S999 COMP-3.
    WORKING-STORAGE SECTION. 01 SHOWN PIC 999.
    01 USER-CODE PIC S9(9) COMP VALUE 100.
    LINKAGE SECTION. 01 PARM. 05 LEN PIC S9(4) COMP. 05 HOW PIC X.
    PROCEDURE DIVISION USING PARM.
    OPEN INPUT IN-FILE
    PERFORM FOREVER
    READ IN-FILE AT END EXIT PERFORM END-READ
    MOVE PRICE TO SHOWN DISPLAY SKU SHOWN
    END-PERFORM
    CLOSE IN-FILE
    IF HOW = 'A' CALL 'CEE3ABD' USING USER-CODE END-IF
    IF HOW = '8' MOVE 8 TO RETURN-CODE END-IF
    GOBACK.";

/// Records of `ITEM` in ASCII, from such as `AA1`.
fn items(text: &str) -> Vec<u8> {
    text.split(' ')
        .flat_map(|item| [item.as_bytes()[0], item.as_bytes()[1], 0, (item.as_bytes()[2] - b'0') << 4 | 0xC])
        .collect()
}

/// The draft of these jobs, each of which may begin with more of its `JOB` card, in which each replacement prints `printed`. `A.ONE` and `A.TWO` are there.
fn drafted(jobs: &[&str], printed: &str) -> Project {
    let project = Project::with(&[("SHOW.cbl", &cobol(SHOW))]);
    project.write("data/A.ONE", items("B12 AA1 bb3"));
    project.write("data/A.TWO", items("AA5 1C4"));
    let names: Vec<_> = (0..jobs.len()).map(|number| format!("J{number}.jcl")).collect();
    for (number, (name, job)) in names.iter().zip(jobs).enumerate() {
        project.write(
            name,
            format!(
                "//J{number} JOB {}\n{}\n",
                if job.starts_with("// ") { "1," } else { "" },
                job.lines().map(str::trim_start).collect::<Vec<_>>().join("\n").replace("\n>", "\n ")
            ),
        );
    }
    project.yang(&["init"].into_iter().chain(names.iter().map(String::as_str)).collect::<Vec<_>>()).exits(0);
    let lines = printed.replace(' ', "\\n");
    let spec = project.read("yang.toml");
    let spec = spec
        .replace("\"FILL IN: the program that replaces SHOW, then its arguments\"", &format!("'printf', '{lines}\\n'"));
    project.write("yang.toml", spec);
    project
}

fn findings(result: &Value) -> Vec<String> {
    let line = |it: &Value| format!("{} {} {} {}", it["step"], it["kind"], it["cause"], it["class"]).replace('"', "");
    result["findings"].as_array().unwrap().iter().map(line).collect()
}

const SORT: &str = "//ORDER EXEC PGM=SORT
    //SORTIN DD DSN=A.ONE,DISP=SHR
    //       DD DSN=A.TWO,DISP=SHR
    //SORTOUT DD DSN=&&SORTED,DISP=(NEW,PASS)
    //SYSIN DD *
    > SORT FIELDS=(1,2,CH,A),EQUALS
    > OMIT COND=(3,2,PD,EQ,2)
    //LIST EXEC PGM=SHOW
    //INDD DD DSN=&&SORTED,DISP=(OLD,DELETE)";

#[test]
fn a_sort_of_ascii_data_gives_the_order_of_zos_and_keeps_packed_bytes() {
    let project = drafted(&[SORT], "bb003 AA001 AA005 1C004");
    project.run(0);
    project.edit("yang.toml", "OMIT COND=(3,2,PD,EQ,2)", "OUTREC FINDREP=(IN=C'A',OUT=C'B')");
    let line = project.read("yang.toml").lines().position(|line| line.contains("FINDREP")).unwrap() + 1;
    project.yang(&["run"]).exits(2).says(&format!("yang.toml:{line}: ")).says("FINDREP");
}

#[test]
fn an_output_that_depends_on_ties_is_flagged_live_and_from_a_recording() {
    let project = drafted(&[&SORT.replace(",EQUALS", "")], "bb003 AA001 AA005 1C004");
    let flagged = ["LIST accidental-agreement tie-order original-defect"];
    assert_eq!(findings(&project.run(1)), flagged);
    project.yang(&["run", "--record"]).exits(1);
    assert_eq!(findings(&project.yang(&["run", "--recorded", "--format", "json"]).exits(1).json()), flagged);
    // The ties are still there, but nothing shows their order.
    project.edit("yang.toml", " OMIT COND=(3,2,PD,EQ,2)", " OUTREC OVERLAY=(3:X'000C')");
    project.edit("yang.toml", "bb003\\nAA001\\nAA005\\n1C004", "bb000\\nAA000\\nAA000\\nB1000\\n1C000");
    project.run(0);
}

#[test]
fn a_sort_may_have_a_replacement_which_is_not_blamed_for_another_order_of_ties() {
    let project = drafted(&[&SORT.replace(",EQUALS", "")], "bb003 AA001 AA005 1C004");
    project.edit(
        "yang.toml",
        "\n\"\"\"\n",
        "\n\"\"\"\n[step.replacement]\ncommand = ['cp', '{root}/sorted', '{SORTOUT}']\n",
    );
    project.write("sorted", items("bb3 AA5 AA1 1C4"));
    assert_eq!(findings(&project.run(1))[0], "ORDER divergence tie-order comparison-fault");
    // No order of ties gives any of these, and a key does not excuse the last.
    for wrong in ["bb9 AA1 AA5 1C4", "bb3 AA7 AA1 1C4", "bb3 AA5 1C4 AA1", "1C4 AA1 AA5 bb3"] {
        project.write("sorted", items(wrong));
        assert!(findings(&project.run(1)).iter().any(|it| it.ends_with("replacement-defect")), "{wrong}");
        if wrong.ends_with("1C4 AA1") {
            project.edit("yang.toml", "[data.INDD]\n", "[data.INDD]\nkey = ['SKU', 'PRICE']\n");
        }
    }
}

const LOAD: &str = "//MAKE EXEC PGM=IDCAMS
    //SYSIN DD *
    > DELETE A.MASTER CLUSTER
    > IF MAXCC <= 8 THEN SET MAXCC = 0
    > DEFINE CLUSTER (NAME(A.MASTER) /* by SKU */ -
    >   KEYS(2 0) RECORDSIZE(4,4))
    > REPRO INDATASET(A.TWO) OUTDATASET(A.MASTER)
    //MORE EXEC PGM=IDCAMS
    //NEW DD DSN=A.ONE,DISP=SHR
    //OLD DD DSN=A.MASTER,DISP=OLD
    //SYSIN DD *
    > REPRO INFILE(NEW) OUTFILE(OLD) SKIP(1) COUNT(1) REPLACE
    //COPY EXEC PGM=IEBGENER
    //SYSIN DD DUMMY
    //SYSUT1 DD DSN=A.MASTER,DISP=SHR
    //SYSUT2 DD DSN=A.BACKUP(+1),DISP=(NEW,CATLG)";

#[test]
fn a_cluster_takes_records_by_key_and_the_next_job_finds_the_new_generation() {
    let list = "//LIST EXEC PGM=SHOW,COND=(0,NE)\n//INDD DD DSN=A.BACKUP(0),DISP=SHR";
    let project = drafted(&[LOAD, list], "AA001 1C004");
    let spec = project.read("yang.toml");
    let keys: Vec<_> = spec.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    insta::assert_snapshot!(keys.join("\n"));
    project.run(0);
    project.edit("yang.toml", " REPLACE", "");
    project.yang(&["run"]).exits(1).says("This step failed (exit 8)").says("has a key that is there already");
}

#[test]
fn a_load_job_gives_the_starting_data_and_alone_holds_the_gate() {
    let project = drafted(&[LOAD], "");
    assert_eq!(findings(&project.run(1)), ["MAKE not-compared nothing-compared comparison-fault"]);
    project.write("LIST.jcl", "//LIST JOB\n//LIST EXEC PGM=SHOW\n//INDD DD DSN=A.MASTER,DISP=SHR\n");
    project.yang(&["init", "LIST.jcl", "--dir", "list"]).exits(0);
    assert!(project.read("list/yang.toml").contains("file = \"../data/A.TWO\""));
}

#[test]
fn mod_adds_to_a_data_set_until_it_is_deleted() {
    let add = |name: &str| copy(name, "A.LOG,DISP=(MOD,CATLG)");
    let (delete, list) = ("//DROP EXEC PGM=IEFBR14\n//LOG DD DSN=A.LOG,DISP=(MOD,DELETE)\n", &*list("A.LOG"));
    drafted(&[&[&add("A.ONE"), &add("A.TWO"), list].concat()], "B1002 AA001 bb003 AA005 1C004").run(0);
    drafted(&[&[&add("A.ONE"), delete, &add("A.TWO"), list].concat()], "AA005 1C004").run(0);
}

fn copy(from: &str, to: &str) -> String {
    format!("//COPY EXEC PGM=IEBGENER\n//SYSUT1 DD DSN={from},DISP=SHR\n//SYSUT2 DD DSN={to}\n")
}

fn list(name: &str) -> String {
    format!("//LIST EXEC PGM=SHOW\n//INDD DD DSN={name},DISP=SHR\n")
}

fn idcams(commands: &str) -> String {
    format!("//AMS EXEC PGM=IDCAMS\n//SYSIN DD *\n> {commands}\n")
}

#[test]
fn what_is_added_to_keeps_its_own_file_and_a_load_does_not_start_from_its_source() {
    drafted(&[&(copy("A.ONE", "A.TWO,DISP=MOD") + &list("A.TWO"))], "AA005 1C004 B1002 AA001 bb003").run(0);
    let load = idcams("REPRO INDATASET(A.TWO) OUTDATASET(A.TWO.KSDS)") + &list("A.TWO.KSDS");
    let project = drafted(&[&load], "AA005 1C004");
    project.write(
        "DEFINE.jcl",
        "//D JOB\n".to_owned() + &idcams("DEFINE CLUSTER (NAME(A.TWO.KSDS) KEYS(2 0) RECSZ(4 4))").replace('>', ""),
    );
    project.yang(&["init", "J0.jcl", "--dir", "again"]).exits(0).says("is taken to start empty");
    assert_eq!(project.read("again/yang.toml").matches("\nfile = ").count(), 1);
}

#[test]
fn generations_are_deleted_and_roll_off() {
    let [one, two] = ["A.ONE", "A.TWO"].map(|name| copy(name, "A.G(+1),DISP=(,CATLG)"));
    let drop = |name: &str| format!("//DROP EXEC PGM=IEFBR14\n//OLD DD DSN={name},DISP=(OLD,DELETE)\n");
    let (first, second) = ("B1002 AA001 bb003", "AA005 1C004");
    drafted(&[&one, &two, &list("A.G")], &format!("{second} {first}")).run(0);
    drafted(&[&one, &two, &drop("A.G(0)"), &list("A.G(0)")], first).run(0);
    drafted(&[&one, &drop("A.G"), &two, &list("A.G")], second).run(0);
    drafted(&[&one, &idcams("DELETE A.G GDG FORCE"), &two, &list("A.G")], second).run(0);
    drafted(&[&idcams("DEFINE GDG (NAME(A.G) LIMIT(1))"), &one, &two, &list("A.G")], second).run(0);
    drafted(&[&idcams("DEFINE GDG (NAME(A.G) LIMIT(5) FIFO)"), &one, &two, &list("A.G")], &format!("{first} {second}"))
        .run(0);
    drafted(&[&one, &two, &list("A.G,GDGORDER=FIFO")], &format!("{first} {second}")).run(0);
    drafted(&[&idcams("DEFINE GDG (NAME(A.G) LIMIT(2) EMPTY)"), &one, &one, &two, &list("A.G")], second).run(0);
    drafted(&[&format!("// GDGBIAS=STEP\n{one}{two}{}", list("A.G(-1)"))], first).run(0);
    let rolled_off = drafted(&[&idcams("DEFINE GDG (NAME(A.G) LIMIT(1))"), &one, &two, &list("A.G(-1)")], first);
    assert!(rolled_off.read("yang.toml").contains("A.G has a LIMIT of 1"));
    rolled_off.yang(&["run"]).exits(2).says("needs a file that holds A.G(-1)");
    for lost in [",DISP=(,PASS)", ",DISP=NEW", ",DISP=(,UNCATLG)"] {
        drafted(&[&one, &two.replace(",DISP=(,CATLG)", lost), &list("A.G(0)")], first).run(0);
    }
    let either = format!("{}// IF RC = 4 THEN\n{one}// ELSE\n{two}// ENDIF", one.replace("A.G(+1)", "A.X"));
    drafted(&[&either, &list("A.G(0)")], second).run(0);
    // With no new generation, (0) is not the one that the spec has.
    let skipped = one.replace("A.G(+1)", "A.X") + &two.replace("IEBGENER", "IEBGENER,COND=(0,EQ)");
    let project = drafted(&[&skipped, &list("A.G(0)")], "");
    project.yang(&["run"]).exits(1).says("nothing-compared");
}

#[test]
fn a_skipped_step_is_not_taken_to_have_run_or_to_have_made_its_output() {
    let first = list("A.TWO");
    let job = format!("{first}//NONE EXEC PGM=IEFBR14,COND=(0,EQ)\n// IF NONE.RUN THEN\n{}// ENDIF", list("A.ONE"));
    drafted(&[&job], "AA005 1C004").run(0);
    let job = [first, copy("A.ONE", "A.NEW,DISP=(,CATLG)").replace("IEBGENER", "IEBGENER,COND=(0,EQ)"), list("A.NEW")]
        .concat();
    let result = drafted(&[&job], "AA005 1C004").run(0);
    assert_eq!(result["blind_spots"][1]["summary"], "No case came to the step LIST-2.", "{result}");
}

#[test]
fn a_data_set_that_zos_would_not_find_is_asked_for_and_is_never_empty() {
    let make = |disp: &str| copy("A.ONE", &format!("A.NEW{disp}"));
    let (kept, drop) = (make(",DISP=(,CATLG)"), "//DROP EXEC PGM=IEFBR14\n//OLD DD DSN=A.NEW,DISP=(OLD,DELETE)\n");
    for (before, why) in [
        (kept.clone() + drop, "DROP deletes it"),
        (kept.clone() + &idcams("DELETE A.NEW"), "AMS deletes it"),
        (make(""), "COPY makes it with a DISP that does not keep it"),
        (make(",DISP=(NEW,PASS)"), "COPY passes it, and no step keeps it"),
        (kept.repeat(2), "COPY and COPY both make A.NEW"),
    ] {
        let project = drafted(&[&before, &list("A.NEW")], "");
        assert!(project.read("yang.toml").contains(why), "{why}");
        project.yang(&["run"]).exits(2).says("a file that holds A.NEW");
    }
    let keeps = make(",DISP=(NEW,PASS)") + &drop.replace("DELETE", "CATLG");
    drafted(&[&keeps, &list("A.NEW")], "B1002 AA001 bb003").run(0);
    drafted(&[&[&kept, drop, &kept, &list("A.NEW")].concat()], "B1002 AA001 bb003").run(0);
}

#[test]
fn a_step_does_not_run_once_a_condition_or_an_abend_has_deleted_its_input() {
    let make = list("A.TWO") + &copy("A.TWO", "A.NEW,DISP=(,CATLG)");
    let abends = "//FAIL EXEC PGM=SHOW,PARM=A\n//INDD DD DSN=A.NEW,DISP=(OLD,KEEP,DELETE)\n";
    let drop = "//DROP EXEC PGM=IEFBR14,COND=(0,NE)\n//OLD DD DSN=A.NEW,DISP=(OLD,DELETE)\n";
    let last = "//LAST EXEC PGM=SHOW,COND=EVEN\n//INDD DD DSN=A.NEW,DISP=SHR\n";
    for (step, runs) in
        [(abends, false), (&abends.replace(",DELETE", ""), true), (drop, false), (&drop.replace("NE)", "EQ)"), true)]
    {
        let result = drafted(&[&[&make, step, last].concat()], "wrong").run(1);
        assert_eq!(findings(&result).iter().any(|it| it.starts_with("LAST")), runs, "{step}");
    }
}

#[test]
fn a_second_delete_returns_8_and_a_restart_leaves_out_the_steps_before_it() {
    let job = format!("{}// IF RC = 8 THEN\n{}// ENDIF", idcams("DELETE A.NEW").repeat(2), list("A.TWO"));
    drafted(&[&job], "AA005 1C004").run(0);
    let last = "//LAST EXEC PGM=SHOW,COND=(0,EQ,LIST)\n//INDD DD DSN=A.TWO,DISP=SHR\n";
    drafted(&[&format!("// RESTART=LAST\n{}{last}", list("A.ONE"))], "AA005 1C004").run(0);
}

#[test]
fn any_record_of_a_group_of_ties_may_come_first() {
    let job = SORT.replace(",EQUALS", "").replace("OMIT COND=(3,2,PD,EQ,2)", "INCLUDE COND=(1,2,CH,EQ,C'AA')");
    let project = drafted(&[&job], "AA001 AA005 AA001");
    project.write("data/A.TWO", items("AA5 AA1"));
    assert_eq!(findings(&project.run(1)), ["LIST accidental-agreement tie-order original-defect"]);
    project.edit(
        "yang.toml",
        "\n\"\"\"\n",
        "\n SUM FIELDS=NONE\n\"\"\"\n[step.replacement]\ncommand = ['cp', '{root}/kept', '{SORTOUT}']\n",
    );
    project.write("data/A.TWO", items("AA5 AA6 AA7 AA8"));
    for (kept, class) in [("AA7", "comparison-fault"), ("AA9", "replacement-defect")] {
        project.write("kept", items(kept));
        assert!(
            findings(&project.run(1)).iter().any(|it| it.starts_with("ORDER divergence") && it.ends_with(class)),
            "{kept}"
        );
    }
}

#[test]
fn a_job_can_ask_whether_a_data_set_is_empty() {
    let make = "//MAKE EXEC PGM=IEFBR14\n//NEW DD DSN=A.NONE,DISP=(NEW,CATLG),LRECL=4\n";
    let count = idcams("REPRO INDATASET(A.NONE) OUTFILE(OUT) COUNT(1)\n//OUT DD DUMMY");
    let sort = "//S EXEC PGM=SORT\n//SORTIN DD DSN=A.NONE,DISP=SHR\n//SORTOUT DD DUMMY\n//SYSIN DD *\n> OPTION COPY,NULLOUT=RC4\n";
    let by_parm = sort.replace(",NULLOUT=RC4", "").replace("=SORT\n", "=SORT,PARM='DYNALLOC=(SYSDA,4),NULLOUT=RC4'\n");
    for test in [&count, sort, &by_parm] {
        drafted(&[&format!("{make}{test}// IF RC = 4 THEN\n{}// ENDIF", list("A.TWO"))], "AA005 1C004").run(0);
    }
}

#[test]
fn members_come_from_the_library_that_the_job_names_and_a_file_is_one_data_set() {
    let project = drafted(&[&list("A.TWO")], "");
    for (library, order) in [("prod", "A"), ("test", "D")] {
        project.write(&format!("{library}/cntl/S.ctl"), format!(" SORT FIELDS=(1,2,CH,{order})\n"));
        let step =
            "//S EXEC PGM=SORT\n//SORTIN DD DSN=A.G(0),DISP=SHR\n// DD DSN=A.G(-1),DISP=SHR\n//SORTOUT DD DSN=&&S";
        project.write(
            &format!("{library}/proclib/P.prc"),
            format!("//P PROC\n{step}\n//SYSIN DD DSN={library}.CNTL(S)\n"),
        );
    }
    project.write("data/A.G", items("AA1"));
    let job = |card: &str| format!("//J JOB\n{card}//GO EXEC P\n{}", list("&&S"));
    project.write("J0.jcl", job("// JCLLIB ORDER=(TEST.PROCLIB,PROD.PROCLIB)\n"));
    project.yang(&["init", "J0.jcl", "--dir", "named"]).exits(0).says("a file that holds A.G(0)");
    assert!(project.read("named/yang.toml").contains("(1,2,CH,D)"));
    project.write("J0.jcl", job(""));
    project.yang(&["init", "J0.jcl", "--dir", "unnamed"]).exits(0).says("was taken, and not test/proclib/P.prc");
}

#[test]
fn steps_run_as_their_conditions_say_after_a_code_and_after_an_abend() {
    let step = |name: &str, more: &str| format!("//{name} EXEC PGM=SHOW{more}\n//INDD DD DSN=A.TWO,DISP=SHR\n");
    let job = [
        step("FIRST", ",PARM='0/RPTOPTS(ON)'"),
        "// IF FIRST.RC = 8 | ABENDCC = U0100 THEN\n".to_owned(),
        step("MEND", ""),
        "// ELSE\n".to_owned(),
        step("USUAL", ",COND=(0,NE)"),
        "// ENDIF\n".to_owned(),
        step("PLAIN", ""),
        step("EVEN", ",COND=((4,LT,FIRST),EVEN)"),
        step("ONLY", ",COND=ONLY"),
    ];
    // No replacement is right, so each step that runs has a finding.
    let project = drafted(&[&job.concat()], "wrong");
    let spec = project.read("yang.toml");
    for (how, ran) in [("0", "EVEN FIRST PLAIN USUAL"), ("8", "FIRST MEND PLAIN"), ("A", "EVEN FIRST MEND ONLY")] {
        project.write("yang.toml", spec.replace("parm = \"0\"", &format!("parm = '{how}'")));
        let steps: std::collections::BTreeSet<_> =
            findings(&project.run(1)).iter().map(|it| it.split(' ').next().unwrap().to_owned()).collect();
        assert_eq!(Vec::from_iter(steps).join(" "), ran, "{how}");
    }
}

#[test]
fn a_survey_lists_what_can_be_run_and_what_is_in_the_way() {
    let project = drafted(&[SORT, LOAD], "");
    project.write(
        "ONLINE.cbl",
        cobol("IDENTIFICATION DIVISION. PROGRAM-ID. ONLINE.\nPROCEDURE DIVISION. EXEC CICS RETURN END-EXEC."),
    );
    project.write(
        "LOST.cbl",
        cobol("IDENTIFICATION DIVISION. PROGRAM-ID. LOST.\nDATA DIVISION. WORKING-STORAGE SECTION. COPY NONE."),
    );
    project.write("SUB.cbl", cobol("IDENTIFICATION DIVISION. PROGRAM-ID. SUB.\nDATA DIVISION. LINKAGE SECTION. 01 A PIC X.\nPROCEDURE DIVISION USING A. CALL 'ASM' USING A GOBACK."));
    project.write(
        "LISTING.jcl",
        "//L JOB\n//S EXEC PGM=IDCAMS\n//SYSIN DD *\n DELETE A.B\n LISTCAT ALL\n//T EXEC PGM=LOST\n",
    );
    project.write("NODATA.jcl", "//N JOB\n//S EXEC PGM=SHOW\n//INDD DD DSN=A.THREE,DISP=SHR\n");
    insta::assert_snapshot!(project.yang(&["survey"]).exits(0).stdout);
    assert_eq!(project.yang(&["survey", "--json"]).exits(0).json()[2]["obstacles"][1]["at"], "LISTING.jcl:5");
    project.yang(&["survey", "data"]).exits(2).says("has no job and no COBOL program");
}
