//! The one list of verbs.

use std::fmt;

macro_rules! verbs {
    ($($verb:ident $word:literal $(| $other:literal)?,)*) => {
        /// What a statement does, by its first word.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Verb {
            $(#[doc = concat!("`", $word, "`.")] $verb,)*
        }

        impl Verb {
            /// The verb that a word in upper case spells.
            pub fn of(word: &str) -> Option<Self> {
                match word {
                    $($word $(| $other)? => Some(Self::$verb),)*
                    _ => None,
                }
            }

            /// Its first word.
            pub fn word(self) -> &'static str {
                match self {
                    $(Self::$verb => $word,)*
                }
            }
        }
    };
}

verbs! {
    Accept "ACCEPT", Add "ADD", Allocate "ALLOCATE", Alter "ALTER", Call "CALL", Cancel "CANCEL", Close "CLOSE",
    Commit "COMMIT", Compute "COMPUTE", Continue "CONTINUE", Delete "DELETE", Disable "DISABLE", Display "DISPLAY",
    Divide "DIVIDE", Enable "ENABLE", Entry "ENTRY", Evaluate "EVALUATE", Exec "EXEC" | "EXECUTE", Exhibit "EXHIBIT",
    Exit "EXIT", Free "FREE", Generate "GENERATE", Go "GO", Goback "GOBACK", If "IF",
    Initialize "INITIALIZE" | "INITIALISE", Initiate "INITIATE", Inspect "INSPECT", Invoke "INVOKE", Json "JSON",
    Merge "MERGE", Move "MOVE", Multiply "MULTIPLY", NextSentence "NEXT", Open "OPEN", Perform "PERFORM", Purge "PURGE",
    Read "READ", Ready "READY", Receive "RECEIVE", Release "RELEASE", Reset "RESET", Return "RETURN",
    Rewrite "REWRITE", Rollback "ROLLBACK", Search "SEARCH", Send "SEND", Set "SET", Sort "SORT", Start "START",
    Stop "STOP", String "STRING", Subtract "SUBTRACT", Suppress "SUPPRESS", Terminate "TERMINATE",
    Transform "TRANSFORM", Unlock "UNLOCK", Unstring "UNSTRING", Use "USE", Write "WRITE", Xml "XML",
}

impl Verb {
    /// Whether it is one of the five that compute.
    pub fn is_arithmetic(self) -> bool {
        matches!(self, Self::Add | Self::Subtract | Self::Multiply | Self::Divide | Self::Compute)
    }

    /// Whether some compiler leaves the word free, so that a program may have a paragraph of that name.
    pub(crate) fn may_be_a_name(self) -> bool {
        use Verb::*;
        matches!(
            self,
            Allocate | Commit | Exhibit | Free | Invoke | Json | Ready | Reset | Rollback | Transform | Unlock | Xml
        )
    }
}

impl fmt::Display for Verb {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.word())
    }
}
