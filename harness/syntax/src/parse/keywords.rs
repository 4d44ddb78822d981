//! The reserved words that stand between the operands of statements.

/// Words that a statement may have or not, with no change to its meaning.
pub(super) fn is_noise(word: &str) -> bool {
    matches!(
        word,
        "IS" | "ARE"
            | "ON"
            | "AT"
            | "IN"
            | "OF"
            | "WITH"
            | "KEY"
            | "THAN"
            | "RECORD"
            | "ADVANCING"
            | "LINE"
            | "LINES"
            | "PROCEED"
    )
}

/// The usual spelling of a word that begins a phrase. Any other word is taken for an operand.
pub(super) fn keyword(word: &str) -> Option<&'static str> {
    macro_rules! among {
        ($($keyword:literal)*) => {
            match word {
                "THROUGH" => Some("THRU"),
                "CORR" => Some("CORRESPONDING"),
                "EQUAL" | "EQUALS" => Some("="),
                "GREATER" => Some(">"),
                "LESS" => Some("<"),
                $($keyword => Some($keyword),)*
                _ => None,
            }
        };
    }
    among! {
        "=" "<" ">" "<=" ">=" "<>" "AFTER" "ALL" "ALPHABETIC" "ALPHANUMERIC" "ALPHANUMERIC-EDITED" "ALSO" "ANY"
        "ASCENDING" "BEFORE" "BY" "CHARACTERS" "COLLATING" "CONTENT" "CONVERTING" "CORRESPONDING" "COUNT" "CYCLE" "DATA"
        "DEFAULT" "DELIMITED" "DELIMITER" "DEPENDING" "DESCENDING" "DOWN" "DUPLICATES" "EXTEND" "FALSE" "FILE" "FILLER"
        "FIRST" "FOR" "FOREVER" "FROM" "GIVING" "I-O" "INITIAL" "INPUT" "INTO" "LEADING" "LOCK" "NEXT" "NO" "NOT" "NUMERIC"
        "NUMERIC-EDITED" "OFF" "OMITTED" "OR" "ORDER" "OTHER" "OUTPUT" "PAGE" "PARAGRAPH" "POINTER" "PREVIOUS" "PROCEDURE"
        "PROGRAM" "REEL" "REFERENCE" "REMAINDER" "REMOVAL" "REPLACING" "RETURNING" "REVERSED" "REWIND" "RUN" "SECTION"
        "SENTENCE" "SEQUENCE" "SIZE" "TALLYING" "TEST" "THEN" "THRU" "TIMES" "TO" "TRAILING" "TRUE" "UNIT" "UNTIL" "UP"
        "UPON" "USING" "VALUE" "VARYING"
    }
}

/// The words of a test of class or sign, other than `ZERO` and the classes that a program defines.
pub(super) fn is_class(word: &str) -> bool {
    matches!(
        word,
        "NUMERIC"
            | "ALPHABETIC"
            | "ALPHABETIC-LOWER"
            | "ALPHABETIC-UPPER"
            | "DBCS"
            | "KANJI"
            | "POSITIVE"
            | "NEGATIVE"
            | "OMITTED"
    )
}
