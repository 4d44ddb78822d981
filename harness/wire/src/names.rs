//! Names that the harness and the run-time library must agree on. Chief among them is the data
//! set that an `ASSIGN` clause means.

/// A host's reason for not starting a case that needs a safer way of running.
pub const DECLINED: &str = "it needs a process of its own";
/// The file, in a case's folder, in which a process that ran one case leaves its answer.
pub const ANSWER: &str = ".answer";

/// The file, in that folder, with the lengths of the records of each indexed or relative input.
pub const LENGTHS: &str = ".lengths";
/// What the names of the databases begin with that libcob's handler keeps there.
pub const DATABASE: &str = ".indexed-";

/// What opens the line that ends a log, where a program's last file operation failed: its verb, file and status.
pub const FAILED_OPERATION: &str = "\nyang: last file operation: ";

/// The kind of effect, in an answer, of writing a file that the spec does not declare.
pub const WORK_FILE: u64 = 0;
/// That of changing an input.
pub const CHANGED_INPUT: u64 = 1;
/// That of writing records whose lengths the flat file does not show.
pub const RECORD_LENGTHS: u64 = 2;
/// That of taking one reading of a rule of z/OS.
pub const CHOICE: u64 = 3;
/// That of ending a case in a program with switched edits: its steps, and then each value that was watched.
pub const MEASURED: u64 = 4;
/// That of calls of a subprogram which returned different codes.
pub const CODES_DIFFER: u64 = 5;
/// That of a subprogram which ended the whole run instead of returning.
pub const ENDED_RUN: u64 = 6;
/// That of a queue, a counter or a container which is left behind, and is no data set.
pub const LEFT: u64 = 7;

/// The data set that takes a subprogram's code from each call, and the field of a stand-in's answer that gives one.
pub const RETURN_CODE: &str = "RETURN-CODE";

/// The `EXTERNAL` record that holds the switches and the values of such a program.
pub const SWITCHBOARD: &str = "YANG-EDITS";
/// The integer and the decimal places of the number at the start of that record, which has a sign before them.
pub const RESULT_PLACES: (usize, usize) = (18, 12);

/// The position among `names` of the one that a file goes by: its `ASSIGN` name as it stands, then
/// without folders, an extension or a prefix such as `UT-S-`, then its `SELECT` name. Case does not
/// count, nor the choice between `-`, `_` and `.`.
pub fn position<'a>(names: impl Iterator<Item = &'a str> + Clone, assign: &str, select: &str) -> Option<usize> {
    let find = |wanted: &str| names.clone().position(|name| same(name, wanted));
    find(assign).or_else(|| {
        let file = file_name(assign);
        let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
        [file, stem, without_prefix(file), select].into_iter().find_map(find)
    })
}

/// The name that a spec would give the data set.
pub fn dd_name(assign: &str) -> &str {
    without_prefix(file_name(assign))
}

fn file_name(assign: &str) -> &str {
    let file = assign.rsplit(['/', '\\']).next().unwrap_or(assign);
    let file = file.trim_start_matches('$');
    ["DD_", "DD:", "dd_"].iter().find_map(|prefix| file.strip_prefix(prefix)).unwrap_or(file)
}

/// IBM's compilers take `label-S-NAME`, `label-AS-NAME` and their older kin to mean `NAME`.
fn without_prefix(name: &str) -> &str {
    let Some((prefix, last)) = name.rsplit_once('-') else {
        return name;
    };
    let class = prefix.rsplit('-').next().unwrap_or(prefix);
    let known = ["S", "AS", "D", "I", "R", "UT", "UR", "DA", "VSAM"];
    if known.iter().any(|known| same(known, class)) { last } else { name }
}

/// Whether two names differ only in case and punctuation.
pub fn same(left: &str, right: &str) -> bool {
    let fold = |byte: u8| match byte {
        b'_' | b'.' => b'-',
        _ => byte.to_ascii_uppercase(),
    };
    left.len() == right.len() && left.bytes().map(fold).eq(right.bytes().map(fold))
}

/// The Language Environment's services that the run-time library supplies.
pub const SERVICES: [&str; 13] = [
    "CEE3ABD", "CEE3AB2", "ILBOABN0", "CEEDAYS", "CEECBLDY", "CEEDATE", "CEEDYWK", "CEESECS", "CEEDATM", "CEELOCT",
    "CEEGMT", "CEEUTC", "CEEGMTO",
];

/// What to tell the user about a `CALL` that nothing answers.
pub fn missing_subprogram(name: &str) -> String {
    format!(
        "CALL '{name}' finds no such program. Add its source, or a stub of your own, to the side's \
         `cobol` list; or give its answers as a data set with via = \"call\"; or use `recorded` outputs"
    )
}

/// The record of a screen of CICS. A side need give only some of its fields.
pub const SCREEN_RECORD: &str = "SCREEN-SHOWN";
