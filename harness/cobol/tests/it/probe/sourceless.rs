//! Executables that come with no source.

use std::process::Command;

use yang_cobol::{Cobol, Toolchain};
use yang_side::{Ask, Nudge, Toward};

use super::Probed;
use crate::fixture::{Fixture, describe, program};

fn compiled(flags: &[&str]) -> Probed {
    let mut fixture = Fixture::simple(
        "01 BIG PIC S9(10)V99 VALUE 1000000000. 01 AMOUNT PIC S9(9)V99. 01 N PIC 99 VALUE 50. 01 NONE PIC 9 VALUE 0.",
        "MOVE BIG TO AMOUNT DISPLAY AMOUNT
         COMPUTE N = N * 3 ON SIZE ERROR CONTINUE END-COMPUTE
         COMPUTE N = N - 57
         DIVIDE NONE INTO N
         ACCEPT N FROM DATE CALL 'LATER' GOBACK",
    );
    fixture.write("LATER.cbl", &program("LATER", "01 M PIC 9 VALUE 5.", "MULTIPLY 3 BY M GOBACK"));
    for (form, source) in [("-x", "MAIN.cbl"), ("-m", "LATER.cbl")] {
        let mut cobc = Command::new(Toolchain::find().unwrap().cobc);
        cobc.args([form, "-free", source]).args(flags).env("COB_CC", "cc");
        assert!(cobc.current_dir(fixture.root()).status().unwrap().success());
    }
    let folder = fixture.root().to_str().unwrap().to_owned();
    let command = [format!("{folder}/MAIN")];
    fixture.setting.env.insert("COB_LIBRARY_PATH".into(), folder);
    let side = Cobol::executable(&command, fixture.setting.clone()).unwrap();
    Probed { fixture, side }
}

fn losses(probed: &Probed) -> Vec<String> {
    let show = |loss: &yang_side::Loss| {
        format!("{} {} {:?} {} [{}]", loss.at, loss.verb, loss.kind, loss.true_value, loss.stored)
    };
    probed.trace(&[b""]).losses.iter().map(show).collect()
}

#[test]
fn losses_have_lines_where_the_executable_keeps_them_and_can_be_nudged() {
    let probed = compiled(&["-fsource-location"]);
    let expected = [
        "MAIN.cbl:10 MOVE HighOrderTruncation 1000000000.00 [0.00]",
        "MAIN.cbl:12 COMPUTE LostSign -7 [7]",
        "MAIN.cbl:13 DIVIDE DivisionByZero 7 / 0 [7]",
        "LATER.cbl:10 MULTIPLY HighOrderTruncation 15 [5]",
    ];
    assert_eq!(losses(&probed), expected);

    let first = probed.trace(&[b""]).losses.remove(0);
    assert_eq!(first.target, "a field of 11 digits, 2 after the point");
    let nudge = Some(Nudge { at: first.at, toward: Toward::Nearest });
    assert_eq!(describe(&probed.ask(&[b""], &Ask { nudge, ..Ask::default() })), "+999999999.99\n");
}

#[test]
fn without_source_locations_a_loss_has_only_its_program() {
    assert_eq!(losses(&compiled(&[]))[0], "MAIN.cbl:0 MOVE HighOrderTruncation 1000000000.00 [0.00]");
}
