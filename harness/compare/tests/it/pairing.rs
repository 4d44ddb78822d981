//! Which record is compared with which.

use crate::{Check, hex};

/// A CSV of `id,name,amount` with a row for each id.
fn rows(ids: impl IntoIterator<Item = usize>, amount: impl Fn(usize) -> usize) -> String {
    let rows = ids.into_iter().map(|id| format!("{id},name {id},{}\n", amount(id)));
    std::iter::once("id,name,amount\n".to_owned()).chain(rows).collect()
}

fn count(slugs: &[&str], slug: &str) -> usize {
    slugs.iter().filter(|&&found| found == slug).count()
}

#[test]
fn duplicate_keys_pair_as_multisets() {
    let check = Check::csv().key(&["k"]);
    check.gives("k,v\nk,1\nk,2\n", "k,v\nk,1\n", &["[k] k,2 -> - (missing-record)"]);
    check.gives("k,v\nk,2\nk,1\n", "k,v\nk,1\n", &["[k] k,2 -> - (missing-record)"]);
    check.gives("k,v\nk,1\nk,2\n", "k,v\nk,2\nk,1\n", &[]);
    check.gives("k,v\nk,1\n", "k,v\nk,1\nk,1\n", &["[k] - -> k,1 (extra-record)"]);
    check.gives(
        "k,a,v\nk,x,1\nk,y,2\n",
        "k,a,v\nk,y,7\nk,x,8\n",
        &["[k] v: 1 -> 8 (different-value)", "[k] v: 2 -> 7 (different-value)"],
    );
}

#[test]
fn the_parts_of_a_key_do_not_run_together() {
    Check::csv().key(&["a", "b"]).gives(
        "a,b,c\n2,34,x\n",
        "a,b,c\n23,4,x\n",
        &["[2|34] 2,34,x -> - (missing-record)", "[23|4] - -> 23,4,x (extra-record)"],
    );
}

#[test]
fn a_key_must_name_a_field() {
    let error = Check::of(&["ACCT-ID PIC 9"], "").key(&["ACT-ID"]).comparer().err().unwrap();
    assert_eq!(error.to_string(), "the key `ACT-ID` names no field; did you mean `ACCT-ID`?");
}

#[test]
fn another_collation_is_one_difference_and_a_shuffle_is_none() {
    let check = Check::of(&["K PIC X(2)"], "encoding=cp037");
    let (ebcdic, ascii) = (hex("81 F1 C1 F1 F1 F1"), hex("F1 F1 C1 F1 81 F1"));
    assert_eq!(check.slugs(&ebcdic, &ascii), ["order"]);
    let keyed = check.key(&["K"]);
    keyed.gives(&ebcdic, &ascii, &["sorted in EBCDIC order -> sorted in ASCII order (order:collation)"]);
    keyed.gives(&ebcdic, hex("C1 F1 F1 F1 81 F1"), &[]);
    assert_eq!(Check::csv().key(&["k"]).slugs("k\n2\n9\n10\n", "k\n10\n2\n9\n"), ["order"]);
}

#[test]
fn position_finds_its_place_again() {
    let original = rows(0..500, |id| id * 3);
    let replacement =
        rows((0..100).chain(300..400).chain(1000..1002).chain(400..500), |id| id * 3 + usize::from(id == 399) * 50);
    let slugs = Check::csv().slugs(original, replacement);
    assert_eq!([count(&slugs, "missing-record"), count(&slugs, "extra-record"), slugs.len()], [200, 2, 203]);
}

#[test]
fn position_finds_its_place_again_when_every_record_differs() {
    let replacement = rows((0..300).filter(|id| ![0, 150, 151].contains(id)), |id| id * 2 + 10_001);
    let found = Check::csv().differences(rows(0..300, |id| id * 2), replacement);
    assert_eq!(found.iter().filter(|difference| difference.field.as_deref() == Some("amount")).count(), 297);
    assert_eq!(found.len(), 300);
}

#[test]
fn values_that_meet_by_chance_do_not_shift_the_alignment() {
    let text = Check::text();
    text.gives("Y\nN\nY\nN\nN\n", "Y\nY\nY\nY\nN\n", &["line: N -> Y (different-value)"; 2]);
    let found = text.differences("11\n22\n33\n44\n55\n", "12\n23\n34\n45\n11\n");
    assert!(found.iter().all(|difference| difference.original.record == difference.replacement.record));
}

#[test]
fn lines_with_nothing_in_common_pair_in_place() {
    let lines = |end: &str| (0..1500).map(|n| format!("{n}{end}\n")).collect::<String>();
    let slugs = Check::text().slugs(lines(""), lines("x"));
    assert!(slugs == ["different-value"; 1500]);
}

#[test]
fn a_reordering_is_one_difference() {
    let shuffled = || (0..500).map(|id| id * 7 % 500);
    let check = Check::csv();
    assert_eq!(check.slugs(rows(0..500, |id| id), rows(shuffled(), |id| id)), ["order"]);
    let changed = rows(shuffled(), |id| id + usize::from(id == 9) * 4);
    assert_eq!(check.slugs(rows(0..500, |id| id), changed), ["order", "different-value"]);
    let text = Check::text();
    assert_ne!(text.differences("a\nb\nc\nd\n", "b\na\nc\nd\n"), text.differences("a\nb\nc\nd\n", "b\na\nd\nc\n"));
}

#[test]
fn unordered_records_are_a_multiset() {
    let check = Check::csv().unordered();
    check.gives("a,b\n1,2\n3,4\n1,2\n", "a,b\n3,4\n1,2\n1,2\n", &[]);
    check.gives("a,b\n1,2\n1,2\n", "a,b\n2,1\n1,2\n", &["1,2 -> - (missing-record)", "- -> 2,1 (extra-record)"]);
}

#[test]
fn large_files_give_the_same_events_on_any_number_of_threads() {
    // Quoted line breaks fall across the places where the file is cut for splitting.
    let row = |id: usize, change: usize| format!("{id},\"{}\n\"\"7\"\",x\n\",{}\n", "y\n".repeat(id % 90), id + change);
    let file = |rows: Vec<String>| format!("id,note,n\n{}", rows.concat());
    let original = file((0..30_000).map(|id| row(id, 0)).collect());
    let replacement =
        file((0..30_000).map(|id| id * 7919 % 30_000).map(|id| row(id, usize::from(id % 7 == 0))).collect());
    let check = Check::csv().key(&["id"]);
    let on = |threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| check.run(&original, &replacement))
    };
    let (events, compared) = on(1);
    assert_eq!((events.len(), compared.records), (4286, 30_000));
    assert_eq!([&compared.totals[0].original, &compared.totals[0].replacement], ["449985000", "449989286"]);
    assert!(on(3) == (events, compared));
}
