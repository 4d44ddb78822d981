//! What a hunt steers by.

use yang_side::Ask;

use super::Probed;
use crate::fixture::{Fixture, describe};

fn watch() -> Ask {
    Ask { watch: true, ..Ask::default() }
}

#[test]
fn both_operands_of_each_form_of_comparison_are_seen() {
    let probed = Probed::new(Fixture::simple(
        "01 A PIC 999 VALUE 12. 01 M PIC S9(3)V99 VALUE -1.5. 01 P PIC S9(5) COMP-3 VALUE -40. 01 B PIC S9(4) COMP VALUE 300.
         01 WORD PIC X(4) VALUE 'ABCD'. 01 C PIC X VALUE 'y'. 01 T. 05 E PIC X OCCURS 9 INDEXED BY I.",
        "IF A * 7 = 3451 OR A = 493 OR M > 2.25 OR P = 41 OR B < 9 OR I > 5 OR WORD = 'WXYZ' OR WORD = 'Q' OR C = 'n'
           DISPLAY 'in' END-IF
         IF FUNCTION RANDOM (7) > 2 CONTINUE END-IF DISPLAY FUNCTION RANDOM",
    ));
    let (watched, quiet) = (probed.ask(&[b""], &watch()), probed.ask(&[b""], &Ask::default()));
    assert_eq!(describe(&watched), describe(&quiet));
    assert!(quiet.trace.comparisons.is_empty());
    let seen: Vec<_> = (watched.trace.comparisons.iter())
        .map(|seen| (seen.numeric, seen.left.as_str(), seen.right.trim_end()))
        .collect();
    let numbers = [("84", "3451"), ("12", "493"), ("-1.50", "2.25"), ("-40", "41"), ("300", "9"), ("1", "5")];
    assert_eq!(seen[..6], numbers.map(|(left, right)| (true, left, right)));
    assert_eq!(seen[6..], [(false, "ABCD", "WXYZ"), (false, "ABCD", "Q"), (false, "y", "n")]);
}

#[test]
fn stores_give_the_value_before_rounding_and_only_the_first_few() {
    let probed = Probed::new(Fixture::simple(
        "01 BALANCE PIC S9(5)V99 VALUE 100.40. 01 X PIC S9(5)V99. 01 N PIC 999 VALUE 0.",
        "COMPUTE X ROUNDED = BALANCE * 15 / 1200
         DIVIDE 8 INTO X ON SIZE ERROR CONTINUE END-DIVIDE
         PERFORM 100 TIMES ADD 1 TO N END-PERFORM",
    ));
    let stores = probed.ask(&[b""], &watch()).trace.stores;
    let seen: Vec<_> = stores.iter().map(|store| (&*store.exact, &*store.stored, store.digits, store.scale)).collect();
    assert_eq!(seen[..3], [("1.255", "1.26", 7, 2), ("0.1575", "0.15", 7, 2), ("1", "1", 3, 0)]);
    assert_eq!(seen.len(), 10);
    assert!(probed.line(stores[1].at.line).starts_with("DIVIDE"));
}
