//! The SQLCODEs that a statement can end with.

/// An `SQLCODE`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Code(pub i32);

/// What comes of something that may fail with one.
pub(crate) type Done<T = ()> = Result<T, Code>;

macro_rules! codes {
    ($($name:ident $code:literal $state:literal $meaning:literal,)*) => {
        impl Code {
            $(#[doc = $meaning] pub const $name: Self = Self($code);)*

            /// Its `SQLSTATE`, and what it means.
            pub fn about(self) -> Option<(&'static str, &'static str)> {
                match self.0 {
                    $($code => Some(($state, $meaning)),)*
                    _ => None,
                }
            }
        }
    };
}

codes! {
    OK 0 "00000" "it was done",
    NOT_FOUND 100 "02000" "there is no row",
    HOST_RANGE_TOLD 304 "01515" "the value is out of the range of a host variable that has an indicator",
    SUBSTRING -138 "22011" "a substring is out of range",
    BAD_DATE_FORM -180 "22007" "it is no date, time or timestamp",
    BAD_DATE -181 "22007" "there is no such date or time",
    DATE_RANGE -183 "22008" "a date is out of range",
    HOST_TOO_LARGE -302 "22001" "a host variable is too large for its use",
    HOST_TYPE -303 "42806" "a host variable has a type that cannot take the value",
    HOST_RANGE -304 "22003" "the value is out of the range of a host variable",
    NO_INDICATOR -305 "22002" "a null has no indicator variable",
    HOST_DECIMAL -310 "22023" "a host variable holds no decimal number",
    HOST_LENGTH -311 "22501" "the length of a host variable is negative or too great",
    TOO_LONG -404 "22001" "it is too long",
    TOO_LARGE -406 "22003" "it is out of range",
    NULL -407 "23502" "it may not be null",
    CONVERSION -413 "22003" "a conversion overflows",
    BAD_NUMBER -420 "22018" "it is no number",
    NOT_OPEN -501 "24501" "the cursor is not open",
    OPEN -502 "24502" "the cursor is open already",
    NOT_OPEN_TO_CHANGE -507 "24501" "the cursor of the change is not open",
    NOT_ON_A_ROW -508 "24504" "the cursor is not on a row",
    NO_PARENT -530 "23503" "a foreign key has no parent",
    PARENT_KEY -531 "23504" "a parent key has dependents",
    HAS_DEPENDENTS -532 "23504" "the row has dependents",
    CHECK -545 "23513" "a check constraint does not hold",
    ARITHMETIC -802 "22003" "an operation overflows, or divides by zero",
    DUPLICATE -803 "23505" "a unique key is there already",
    SEVERAL_ROWS -811 "21000" "there is more than one row",
    UNAVAILABLE -904 "57011" "a resource is not available",
    ROLLED_BACK -911 "40001" "a deadlock or a timeout has undone the unit of work",
    DEADLOCK -913 "57033" "there was a deadlock or a timeout",
    COMMIT_IN_CICS -925 "2D521" "COMMIT is not allowed under CICS",
    ROLLBACK_IN_CICS -926 "2D521" "ROLLBACK is not allowed under CICS",
}
