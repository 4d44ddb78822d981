//! The rules of the model. `docs/zos.md` gives each with its source.

use crate::packed;

macro_rules! rules {
    ($($rule:ident $name:literal $is_in_doubt:literal $subject:literal,)*) => {
        packed! {
            /// One way in which z/OS differs from GnuCOBOL, or in which it is not known what z/OS does.
            #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
            pub enum Rule { $(#[doc = $subject] $rule,)* }
        }

        impl Rule {
            /// All of them.
            pub const ALL: &[Self] = &[$(Self::$rule),*];

            /// What reports and the manual call it. Ids take it in, so it must never change.
            pub fn name(self) -> &'static str {
                match self { $(Self::$rule => $name,)* }
            }

            /// Whether IBM leaves the result undefined, or the model is not sure of it.
            pub fn is_in_doubt(self) -> bool {
                match self { $(Self::$rule => $is_in_doubt,)* }
            }

            /// What it is about, to follow "depends on".
            pub fn subject(self) -> &'static str {
                match self { $(Self::$rule => $subject,)* }
            }
        }
    };
}

rules! {
    Intermediate "intermediate-results" false "the places that an intermediate result keeps",
    Truncation "binary-truncation" false "how a binary item is cut",
    FloatRounding "float-rounding" false "the rounding of a floating-point result",
    DataException "data-exception" false "the abend on invalid decimal data",
    DivideException "divide-exception" false "the abend on a division by zero",
    Signs "signs" false "the sign that a zoned number is stored with",
    Collation "collation" false "the order of characters",
    Bytes "ebcdic-bytes" false "the bytes behind a hex literal, ORD, CHAR or a redefinition",
    Layout "binary-layout" false "the size and the alignment of binary items and pointers",
    Sliding "sliding" false "the place of what follows a table with DEPENDING ON",
    Display "display" false "how DISPLAY shows a number",
    Accept "accept" false "how ACCEPT reads cards",
    Advancing "advancing" false "how WRITE advances a print file",
    PerformExit "perform-exit" false "a GO TO that leaves one PERFORM for the exit of another",
    Range "range-check" false "the abend on a subscript out of range under SSRANGE",
    Parm "parm" false "the run-time options that are taken off the PARM",
    Inspect "inspect" false "the one scan that INSPECT makes for all its operands",
    ReadInto "read-into" false "the spaces that READ INTO puts after a short record",
    CreditSign "credit-sign" false "the CR or DB at the very end of the argument of NUMVAL",
    DuplicateKey "duplicate-key" false "the status 02 of a READ by an alternate key",
    LongRecord "long-record" false "the status 44 of a record that is longer than its file allows",
    Editing "editing" false "how an edited picture shows a number",
    Leaving "leaving" false "the abend of a main program that runs past its last line, or of one that ends within a sort",
    NeverSet "never-set" true "storage that the original never sets",
    ZonedData "zoned-data" true "a zoned number that holds spaces or letters",
    MovedPacked "moved-packed" true "whether invalid packed data abends where it is only moved or displayed",
    OtherSign "other-sign" true "a sign that NUMPROC(PFD) takes for granted is not there",
    FloatDigits "float-digits" true "the last digits of a floating-point number",
    RoundedPlace "rounded-place" true "whether ROUNDED adds a place to a quotient that has more than the receiver",
    ArgumentPlaces "argument-places" true "the places of a quotient that is a function's argument",
    BeyondPicture "beyond-picture" true "a binary value beyond its picture, under TRUNC(OPT) or with ON SIZE ERROR",
    WideResult "wide-result" true "an intermediate result with more digits than are carried",
    Overlap "overlap" true "a MOVE whose operands overlap",
    BadArgument "bad-argument" true "what a function does with an argument that it is not meant for",
    Random "random" true "the numbers that FUNCTION RANDOM gives",
    RecordArea "record-area" true "what a record area holds after a WRITE or a CLOSE, or beyond a short record",
    SortTies "sort-ties" true "the order of records with equal keys, in a SORT without DUPLICATES",
    SearchOrder "search-order" true "what SEARCH ALL finds in a table that is out of order or has equal keys",
    VsamStatus "vsam-status" true "VSAM's own codes, in a second FILE STATUS item",
    ControlBlock "control-block" true "z/OS control blocks, which are not here",
    RowOrder "row-order" true "the order of rows that no ORDER BY settles",
    SqlMessage "sql-message" true "Db2's own words and codes, in SQLERRM, SQLERRP and SQLERRD",
}

impl Rule {
    /// The rule with this [name](Rule::name).
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|rule| rule.name() == name)
    }
}
