//! Ten times the job takes about ten times the memory, counted as all that is ever allocated.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use crate::{Check, format};

thread_local! {
    static ALLOCATED: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call goes on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATED.set(ALLOCATED.get() + layout.size());
        // SAFETY: the caller's promises are those that this needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// `job` gives a comparison of some size. Those here are small enough to stay on the calling thread.
#[track_caller]
fn assert_linear(small: usize, job: impl Fn(usize) -> (Check, [String; 2])) {
    let [small, large] = [small, small * 10].map(|size| {
        let (check, [original, replacement]) = job(size);
        let (comparer, mut events, before) = (check.comparer().unwrap(), 0, ALLOCATED.get());
        comparer.compare(original.as_bytes(), replacement.as_bytes(), &mut |_| events += 1);
        assert!(events >= size);
        ALLOCATED.get() - before
    });
    assert!(large < small * 16, "{small} bytes grew to {large}");
}

#[test]
fn a_flood_of_extra_lines() {
    for check in [Check::text(), Check::text().unordered()] {
        assert_linear(400, |lines| (check.clone(), ["x\n".into(), "y\n".repeat(lines)]));
    }
}

#[test]
fn one_record_in_which_every_field_differs() {
    let object = |count: usize, value: u8| {
        let members: Vec<_> = (1..=count).map(|at| format!("\"F{at}\":{value}")).collect();
        format!("{{{}}}\n", members.join(","))
    };
    let fields =
        |count: usize| (1..=count).flat_map(|at| [format!("F{at} PIC 9"), format!("R{at} REDEFINES F{at} PIC X")]);
    let laid_out =
        |count, options| format(&Vec::from_iter(fields(count).collect::<Vec<_>>().iter().map(String::as_str)), options);
    assert_linear(100, |count| {
        (Check::between(laid_out(count, ""), laid_out(count, "")), ["7".repeat(count), "8".repeat(count)])
    });
    assert_linear(100, |count| {
        (Check::between(laid_out(count, ""), laid_out(count, "framing=jsonl")), ["7".repeat(count), object(count, 8)])
    });
    assert_linear(100, |count| (Check::of(&[], "framing=jsonl"), [7, 8].map(|value| object(count, value))));
}
