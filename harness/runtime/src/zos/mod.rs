//! Carries out the recipes of a program that was translated for z/OS. `yang-zos` says what each step means, and how
//! the program's bytes lie in memory.

mod editing;
mod functions;
mod inspect;
mod moves;
mod numbers;
mod order;
pub mod results;
mod search;
mod sql;
mod storage;

use std::{cmp::Ordering, collections::BTreeMap, ffi::c_int, slice, sync::OnceLock};

use yang_wire::{End, Reader};
use yang_zos::{Choice, Item, Options, Pack, Page, Reading, Recipe, Rule, Step, Value};

use crate::{
    Shared, case, files,
    libcob::{Field, global},
};

/// The system completion codes of a data exception, and of a division by zero in binary, decimal and floating point.
const DATA_EXCEPTION: End = End::SystemAbend(0x0C7);
const BINARY_DIVIDE: End = End::SystemAbend(0x0C9);
const DECIMAL_DIVIDE: End = End::SystemAbend(0x0CB);
const FLOAT_DIVIDE: End = End::SystemAbend(0x0CF);
/// The abend of a condition that the Language Environment finds nobody to handle.
pub const UNHANDLED: End = End::Abend(4038);

/// Whether a step was done, or else how it ends the program.
type Done<T = ()> = Result<T, End<'static>>;

/// What was built into the executable. Most recipes never run, so each is unpacked when it first does.
struct Model {
    page: Page,
    recipes: Vec<(&'static [u8], OnceLock<Recipe>)>,
}

static MODEL: OnceLock<Model> = OnceLock::new();
static STATE: Shared<Option<State>> = Shared::new(None);

/// What lasts from one call to the next, within a case.
#[derive(Default)]
struct State {
    reading: Reading,
    choices: Vec<Choice>,
    /// What the last `Compute` gave. It is absent after a size error.
    outcome: Option<numbers::Outcome>,
    kept: [Value; 2],
    has_failed: bool,
    /// Whether the other reading of [`Rule::ArgumentPlaces`] has been taken.
    has_exact_argument: bool,
    loans: Vec<storage::Loan>,
    /// Where each stretch of memory begins that a pointer has pointed into.
    stretches: Vec<usize>,
    keys: Vec<order::Key>,
    /// The recipe of the sort that is under way, if the order of its ties is open.
    ties: Option<u32>,
    /// The program whose sort is in one of its procedures.
    sorter: Option<usize>,
    /// By the recipe of each `SEARCH ALL`.
    surveys: BTreeMap<u32, search::Survey>,
    /// Whether the main program has come to a statement that ends it.
    has_left: bool,
}

/// One call.
struct Run<'a> {
    state: &'a mut State,
    page: &'static Page,
    options: &'static Options,
    recipe: u32,
    site: u32,
    arguments: &'a [&'a Field],
    /// How an operand that was read has ended the program.
    ending: Option<End<'static>>,
    /// Whether operands are being read only to be compared.
    compares: bool,
    /// Whether binary operands have the digits of their pictures, and not of their bytes.
    counts_by_pictures: bool,
}

/// Called first by the driver of a translated program, with its page and then its recipes.
///
/// # Safety
/// `bytes` are so many, and last for ever.
#[unsafe(no_mangle)]
unsafe extern "C" fn yang_zos_offer(bytes: *const u8, length: usize) {
    // SAFETY: as the caller promises.
    let Some((page, recipes)) = unsafe { slice::from_raw_parts(bytes, length) }.split_first_chunk() else { return };
    let mut recipes = Reader(recipes);
    let recipes = std::iter::from_fn(|| Some((recipes.bytes()?, OnceLock::new()))).collect();
    _ = MODEL.set(Model { page: Page::of_zos(*page), recipes });
}

/// How memory lies, if the program was translated.
pub fn page() -> Option<&'static Page> {
    MODEL.get().map(|model| &model.page)
}

/// Starts a case, which is to take the [`Reading`] that is packed in `reading`.
pub fn begin(reading: &[u8]) {
    if page().is_some() {
        let reading = Reading::unpack(&mut Reader(reading)).unwrap_or_default();
        STATE.with(|state| *state = Some(State { reading, ..State::default() }));
    }
}

/// Whether this run takes the other reading of all storage that is never set.
pub fn garbles() -> bool {
    STATE.with(|state| state.as_ref().is_some_and(|state| state.takes_other(Rule::NeverSet, u32::MAX)))
}

/// Ends a case, and gives its choices.
///
/// # Safety
/// No call that has begun is ever returned to.
pub unsafe fn finish() -> Vec<Choice> {
    // SAFETY: as the caller promises.
    unsafe { STATE.abandon_task() };
    STATE.with(Option::take).map_or_else(Vec::new, |state| state.choices)
}

/// Carries out the recipe whose number is spelled by the first field. The others are its arguments.
///
/// # Safety
/// `fields` are so many, and at least one.
#[unsafe(no_mangle)]
unsafe extern "C" fn yang_zos_run(count: c_int, fields: *const &Field) -> *const Field {
    // SAFETY: as the caller promises.
    let fields = unsafe { slice::from_raw_parts(fields, count as usize) };
    let number = fields[0].bytes().iter().fold(0, |number, digit| number * 10 + u32::from(digit - b'0'));
    let Model { page, recipes } = MODEL.get().expect("the driver offers the recipes");
    let (packed, recipe) = &recipes[number as usize];
    let Recipe { site, options, steps } =
        recipe.get_or_init(|| Recipe::unpack(&mut Reader(packed)).expect("the harness packed it"));
    let done = STATE.with(|state| {
        let (state, arguments) = (state.get_or_insert_default(), &fields[1..]);
        Run {
            state,
            page,
            options,
            recipe: number,
            site: *site,
            arguments,
            ending: None,
            compares: false,
            counts_by_pictures: false,
        }
        .all(steps)
    });
    done.unwrap_or_else(|end| {
        if let End::SystemAbend(_) = end {
            crate::cics::program_check();
        }
        case::stop(end)
    })
}

/// Called when a main program that is declared to be of z/OS has returned. It may not just have run out of statements.
#[unsafe(no_mangle)]
extern "C" fn yang_zos_returned() {
    if STATE.with(|state| state.as_ref().is_some_and(|state| !state.has_left)) {
        case::stop(UNHANDLED);
    }
}

/// What stands for the running program, and whether that is the main one.
fn running() -> (Option<usize>, bool) {
    let module = global(|global| global.module);
    (module.map(|it| std::ptr::from_ref(it).addr()), module.is_some_and(|it| it.caller.is_none()))
}

impl<'a> Run<'a> {
    fn all(&mut self, steps: &'static [Step]) -> Done<*const Field> {
        for step in steps {
            match step {
                Step::Search { sought, stride, count, most } => {
                    return self.search(sought, *stride, count, *most).map(results::integer);
                }
                Step::Sorting { is_under_way } => self.state.sorter = running().0.filter(|_| *is_under_way),
                Step::Leave { is_stop } => self.leave(*is_stop)?,
                Step::Repeated { pattern } => return Ok(results::repeated(pattern)),
                Step::Compute { formula, is_guarded } => self.compute(formula, *is_guarded)?,
                Step::Keep { formula, slot } => self.state.kept[*slot] = self.value_of(formula)?,
                Step::Store { is_remainder: true, .. } if self.state.has_failed => {}
                Step::Store { target, is_rounded, is_guarded, .. } => self.store(target, *is_rounded, *is_guarded)?,
                Step::Move { source, target } => self.move_number(source, target)?,
                Step::Copy { source, target } => self.copy(*source, *target),
                Step::Accept { target } => self.accept(*target),
                Step::Print => files::print_next(self.options.has_control_in_record),
                Step::Order { keys, doubts_ties } => self.order_by(keys, *doubts_ties),
                Step::Inspect { subject, operands } => self.inspect(*subject, operands)?,
                Step::Once { flag } if !self.is_first_time(*flag) => break,
                Step::Once { .. } => {}
                Step::Fill { fills } => self.fill(fills),
                Step::Garble { fills } if self.takes_other(Rule::NeverSet) => self.fill(fills),
                Step::Garble { .. } => {}
                Step::Forget { rule, fills } => self.forget(*rule, fills),
                Step::Admit { domain } => return self.admit(*domain),
                Step::Random => return Ok(self.random()),
                Step::Lend { item, stand_in } => self.lend(item, *stand_in),
                Step::Sql { text, slots } => self.sql(text, slots),
                Step::TakeBack => self.take_back(),
                Step::Failure => {
                    return Ok(results::integer(10 * i64::from(std::mem::take(&mut self.state.has_failed))));
                }
                Step::Compare { left, right } => return self.compare(left, right).map(results::order),
                Step::CompareText { left, right } => return self.compare_text(left, right).map(results::order),
                Step::IsNumeric { item } => return Ok(results::order(self.is_numeric(item).cmp(&false))),
                Step::Value { formula } => return Ok(results::number(&self.number_of(formula)?)),
                Step::Argument { formula } => return Ok(results::number(&self.argument(formula)?)),
                Step::Character { formula } => return self.character(formula).map(|byte| results::text(&[byte])),
                Step::Within { formula, length, most } => {
                    return self.within(formula, length.as_ref(), *most).map(results::integer);
                }
                Step::Display { item } => return self.display(item).map(|text| results::text(&text)),
            }
        }
        Ok(results::order(Ordering::Equal))
    }

    fn leave(&mut self, is_stop: bool) -> Done {
        let (program, is_main) = running();
        self.state.has_left |= is_main;
        let ends_sort = self.state.sorter.is_some() && (is_stop || self.state.sorter == program);
        let abends = ends_sort && !self.chooses_other(Rule::Leaving, || ("abend U4038".into(), "no abend".into()));
        if abends { Err(UNHANDLED) } else { Ok(()) }
    }

    /// The bytes of an item, as they lie in memory.
    fn bytes(&self, item: &Item) -> &'a [u8] {
        let (start, length) = self.extent(item);
        // SAFETY: the item lies in its argument. At a bad address the program stops, as it would under libcob.
        unsafe { slice::from_raw_parts(start, length) }
    }

    fn extent(&self, item: &Item) -> (*mut u8, usize) {
        let field = self.arguments[item.argument];
        // A negative length in a reference modification arrives as a huge size.
        let length = if item.of.length == 0 { field.size.get() as i32 } else { item.of.length as i32 };
        // No slice may begin at null, and the next address is just as bad.
        (field.data.wrapping_add(item.offset).map_addr(|address| address.max(1)), length.max(0) as usize)
    }

    /// Puts bytes in an item, as they are to lie in memory.
    fn put(&self, item: &Item, bytes: &[u8]) {
        let (start, length) = self.extent(item);
        // SAFETY: as in `bytes`. No slice of the item is in use.
        unsafe { start.copy_from(bytes.as_ptr(), bytes.len().min(length)) };
    }

    fn takes_other(&self, rule: Rule) -> bool {
        self.state.takes_other(rule, self.recipe)
    }

    /// Whether it is worth working out what GnuCOBOL would do under this rule.
    fn weighs(&self, rule: Rule) -> bool {
        self.state.reading.tells_differences || self.takes_other(rule)
    }

    fn chooses_other(&mut self, rule: Rule, values: impl FnOnce() -> (String, String)) -> bool {
        self.state.chooses_other(rule, self.recipe, values)
    }
}

impl State {
    fn takes_other(&self, rule: Rule, recipe: u32) -> bool {
        let Reading { doubts_all, only, .. } = &self.reading;
        let is_named =
            |(named, recipes): &(Rule, Vec<u32>)| *named == rule && (recipes.is_empty() || recipes.contains(&recipe));
        (*doubts_all && rule.is_in_doubt()) || only.as_ref().is_some_and(is_named)
    }

    /// Notes that the two readings of a rule give these `values` in a recipe, and tells whether the other is to be taken.
    fn chooses_other(&mut self, rule: Rule, recipe: u32, values: impl FnOnce() -> (String, String)) -> bool {
        const MOST: usize = 64;
        if (rule.is_in_doubt() || self.reading.tells_differences)
            && self.choices.len() < MOST
            && !self.choices.iter().any(|choice| choice.rule == rule && choice.recipe == recipe)
        {
            self.choices.push(Choice { rule, recipe, values: values() });
        }
        self.takes_other(rule, recipe)
    }
}
