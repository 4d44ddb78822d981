//! What the run-time library is to do for one statement, or for one operand of a statement.
//!
//! The translated program calls it with the recipe's number and some fields, which are the recipe's *arguments*.

use yang_number::Number;

use crate::{Options, Rule, Type, packed};

packed! {
    /// The steps of one call. The call's result is that of the last.
    #[derive(Clone, Debug)]
    pub struct Recipe {
        /// The probe's site for what concerns no one item.
        pub site: u32,
        /// Those of its program.
        pub options: Options,
        /// What to do.
        pub steps: Vec<Step>,
    }
}

packed! {
    /// An operand in storage.
    #[derive(Clone, Copy, Debug)]
    pub struct Item {
        /// The argument that it is, or that it lies in.
        pub argument: usize,
        /// Where it begins in that.
        pub offset: usize,
        /// Its type.
        pub of: Type,
        /// The probe's site for it.
        pub site: u32,
    }
}

packed! {
    /// An operation on two values.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Operator {
        /// `+`.
        Add,
        /// `-`.
        Subtract,
        /// `*`.
        Multiply,
        /// `/`.
        Divide,
        /// `**`.
        Power,
        /// `FUNCTION MOD`.
        Modulo,
    }
}

packed! {
    /// A value, or an arithmetic expression.
    #[derive(Clone, Debug)]
    pub enum Term {
        /// What an item holds.
        Item { item: Item },
        /// A literal, with the places that it is written with.
        Constant { value: Number },
        /// What [`Step::Keep`] put in this slot, which was then the value of `term`.
        Kept { slot: usize, term: Box<Term> },
        /// The length of an argument.
        Length { argument: usize },
        /// The address of an argument.
        Address { argument: usize },
        /// The position of an argument's first character in the collating sequence, from 1.
        Ordinal { argument: usize },
        /// The result of a date function, for which libcob gives 0 where the date is bad.
        Date { term: Box<Term> },
        /// A value with its sign changed.
        Negative { term: Box<Term> },
        /// What a division leaves over once its quotient is cut to `scale` places.
        Remainder { dividend: Box<Term>, divisor: Box<Term>, scale: i32 },
        /// An operation.
        Operation { operator: Operator, left: Box<Term>, right: Box<Term> },
    }
}

packed! {
    /// A term, with what its statement says about how to work it out.
    #[derive(Clone, Debug)]
    pub struct Formula {
        /// The term.
        pub term: Term,
        /// IBM's `dmax`: the decimal places that a quotient keeps at least.
        pub places: i32,
        /// Whether `ROUNDED` may add one more.
        pub may_have_another_place: bool,
        /// The bytes of each intermediate result, where the arithmetic is floating.
        pub float: Option<usize>,
    }
}

packed! {
    /// Bytes to put in each occurrence of an item.
    #[derive(Clone, Debug)]
    pub struct Fill {
        /// Its first occurrence.
        pub item: Item,
        /// The count and the stride of each table around it, outermost first.
        pub tables: Vec<(usize, usize)>,
        /// The bytes as they lie in memory. One alone is repeated.
        pub bytes: Vec<u8>,
    }
}

packed! {
    /// The arguments that a function is meant for.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Domain {
        /// Zero or more.
        NotNegative,
        /// More than zero.
        Positive,
        /// From -1 to 1.
        Unit,
        /// Text that spells a number.
        Numeral,
        /// The same, with any currency sign and commas.
        Money,
    }
}

packed! {
    /// Which occurrences of its pattern an operand of `INSPECT` takes.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum Occurrences {
        /// `ALL` or `CHARACTERS`.
        All,
        /// `LEADING`.
        Leading,
        /// `FIRST`.
        First,
    }
}

packed! {
    /// An operand of `INSPECT`. The numbers are those of arguments.
    #[derive(Clone, Debug)]
    pub struct Inspection {
        /// Which occurrences it takes.
        pub takes: Occurrences,
        /// What it looks for. `CHARACTERS` has none.
        pub pattern: Option<usize>,
        /// What follows `BEFORE`.
        pub before: Option<usize>,
        /// What follows `AFTER`.
        pub after: Option<usize>,
        /// What follows `BY`.
        pub replacement: Option<usize>,
        /// What counts them.
        pub counter: Option<Item>,
    }
}

packed! {
    /// One key that `SEARCH ALL` tests.
    #[derive(Clone, Debug)]
    pub struct Sought {
        /// Its first occurrence.
        pub key: Item,
        /// Whether the table is in descending order of it.
        pub is_descending: bool,
        /// The step that compares it with the value that is sought.
        pub comparison: Step,
    }
}

packed! {
    /// One thing to do.
    #[derive(Clone, Debug)]
    pub enum Step {
        /// Works out a value for the next [`Step::Store`]s. With `is_guarded`, the statement has `ON SIZE ERROR`.
        Compute { formula: Formula, is_guarded: bool },
        /// Works out a value for a [`Term::Kept`].
        Keep { formula: Formula, slot: usize },
        /// Stores the last value. One that is a `remainder` is not stored after a size error.
        Store { target: Item, is_rounded: bool, is_guarded: bool, is_remainder: bool },
        /// Gives a number too large for one digit if the statement has met a size error, and else 0.
        Failure,
        /// Moves a number, or moves to one.
        Move { source: Item, target: Item },
        /// Moves as libcob does.
        Copy { source: usize, target: usize },
        /// Gives -1, 0 or 1 as the left number is less, equal or greater.
        Compare { left: Formula, right: Formula },
        /// The same for characters.
        CompareText { left: Item, right: Item },
        /// Gives the occurrence that `SEARCH ALL` finds among `count`, or one more than that.
        Search { sought: Vec<Sought>, stride: usize, count: Formula, most: usize },
        /// Gives the figurative constant `ALL` of these characters.
        Repeated { pattern: Vec<u8> },
        /// Gives 1 if an item is numeric, and else 0.
        IsNumeric { item: Item },
        /// Gives a number, for a statement or a function that libcob carries out.
        Value { formula: Formula },
        /// Gives a number for a function, where the places that it keeps are in doubt.
        Argument { formula: Formula },
        /// Gives the first argument, for a function that is meant for this domain. A second is its currency sign.
        Admit { domain: Domain },
        /// Gives the first argument, which is libcob's random number.
        Random,
        /// Tallies or replaces in an argument.
        Inspect { subject: usize, operands: Vec<Inspection> },
        /// Gives the character at this position in the collating sequence.
        Character { formula: Formula },
        /// Gives a subscript or a position, and abends unless it and `length` lie within `most`.
        Within { formula: Formula, length: Option<Formula>, most: usize },
        /// Gives what `DISPLAY` shows of a number.
        Display { item: Item },
        /// Reads cards into an argument.
        Accept { target: usize },
        /// Has the next `WRITE` give its record a control character.
        Print,
        /// Has the next `SORT` or `MERGE` go by these keys, each of which may be descending.
        Order { keys: Vec<(Item, bool)>, doubts_ties: bool },
        /// Ends the recipe, unless this argument is as its `VALUE` left it. It then no longer is.
        Once { flag: usize },
        /// Gives items their first values, or initializes them.
        Fill { fills: Vec<Fill> },
        /// Does so only in the other reading of storage that is never set.
        Garble { fills: Vec<Fill> },
        /// Does so only in the other reading of a rule, such as one by which a file's operation leaves storage undefined.
        Forget { rule: Rule, fills: Vec<Fill> },
        /// Says that a sort with procedures begins, or that it is over.
        Sorting { is_under_way: bool },
        /// Says that the program is about to return, or with `is_stop` to end the run.
        Leave { is_stop: bool },
        /// Copies an item's value to a stand-in that libcob can read and write.
        Lend { item: Item, stand_in: usize },
        /// Copies back all that was lent and has changed.
        TakeBack,
        /// Runs a statement of SQL, with an item for each of its slots. The first argument is the SQLCA.
        Sql { text: String, slots: Vec<Item> },
    }
}

impl Term {
    /// An operation.
    pub fn operation(left: Self, operator: Operator, right: Self) -> Self {
        Self::Operation { operator, left: left.into(), right: right.into() }
    }

    /// Whether it, or any term in it, passes a test.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Date { term } | Self::Negative { term } | Self::Kept { term, .. } => term.any(test),
                Self::Operation { left, right, .. } | Self::Remainder { dividend: left, divisor: right, .. } => {
                    left.any(test) || right.any(test)
                }
                _ => false,
            }
    }

    /// Whether it has one of these operators.
    pub fn has(&self, operators: &[Operator]) -> bool {
        self.any(&|term| matches!(term, Self::Operation { operator, .. } if operators.contains(operator)))
    }

    /// The most decimal places of any operand that is not a divisor or an exponent. Those in a divisor that is an
    /// expression do count.
    pub fn most_places(&self) -> i32 {
        match self {
            Self::Item { item } => item.of.scale.max(0),
            Self::Constant { value } => value.scale().cast_signed(),
            Self::Negative { term } | Self::Kept { term, .. } => term.most_places(),
            Self::Operation { operator, left, right } => match (operator, &**right) {
                (Operator::Modulo, _) => 0,
                (Operator::Power, _) => left.most_places(),
                (Operator::Divide, divisor) if !divisor.any(&|part| matches!(part, Self::Operation { .. })) => {
                    left.most_places()
                }
                _ => left.most_places().max(right.most_places()),
            },
            _ => 0,
        }
    }
}

impl Formula {
    /// The formulas for the terms of one statement or comparison, whose results go to `receivers`. Each of those
    /// may be rounded.
    pub fn all<const N: usize>(terms: [Term; N], receivers: &[(Type, bool)], options: &Options) -> [Self; N] {
        let of_operands = terms.iter().map(Term::most_places).max().unwrap_or(0);
        let of_receivers =
            receivers.iter().map(|(of, is_rounded)| of.scale + i32::from(*is_rounded)).max().unwrap_or(0);
        let places = of_operands.max(of_receivers);
        let any = |test: &dyn Fn(&Term) -> bool| terms.iter().any(|term| term.any(&test));
        let any_type = |test: &dyn Fn(&Type) -> bool| {
            receivers.iter().any(|(of, _)| test(of))
                || any(&|term| matches!(term, Term::Item { item } if test(&item.of)))
        };
        let has_broken_exponent = any(&|term| match term {
            Term::Operation { operator: Operator::Power, right, .. } => {
                right.any(&|part| part.most_places() > 0)
                    || (places > 0 && right.has(&[Operator::Divide, Operator::Power]))
            }
            _ => false,
        });
        let float = (any_type(&Type::is_float) || has_broken_exponent).then(|| {
            let multiplies = terms.iter().any(|term| term.has(&[Operator::Multiply, Operator::Power]));
            let is_mixed =
                any_type(&|of| of.kind != crate::Kind::Float) || any(&|term| matches!(term, Term::Constant { .. }));
            match is_mixed || multiplies {
                true => options.float_length(),
                false => {
                    if any_type(&|of| of.length == 8) {
                        8
                    } else {
                        4
                    }
                }
            }
        });
        let may_have_another_place = receivers.iter().any(|&(of, is_rounded)| is_rounded && of.scale < of_operands);
        terms.map(|term| Self { term, places, may_have_another_place, float })
    }

    /// The formula for a term that stands alone, as a subscript does.
    pub fn alone(term: Term, options: &Options) -> Self {
        let [formula] = Self::all([term], &[], options);
        formula
    }
}
