//! Small C functions that do a watched call together with its watching.
//!
//! cobc makes one function of a whole program, and the C compiler's time grows with each branch and variable in it.
//! So a watched statement stays one call, to a function that all statements of its kind share.

use std::collections::BTreeMap;

/// By result type, parameters and body, the number of each function.
#[derive(Default)]
pub struct Helpers(BTreeMap<(&'static str, String, String), usize>);

/// The parameters that a helper takes after the site: `a0`, `a1` and so on, pointers first and then integers.
#[derive(Clone, Copy)]
pub struct Parameters {
    pub pointers: usize,
    pub all: usize,
}

impl Parameters {
    /// Their names from the `first` on, with commas between.
    pub fn names(self, first: usize) -> String {
        (first..self.all).map(|number| format!("a{number}")).collect::<Vec<_>>().join(", ")
    }

    fn declarations(self) -> String {
        let kind = |number| if number < self.pointers { "void *" } else { "long long " };
        (0..self.all).map(|number| format!(", {}a{number}", kind(number))).collect()
    }
}

impl Helpers {
    /// The name of the function that has this body.
    pub fn name(&mut self, result: &'static str, parameters: Parameters, body: String) -> String {
        let next = self.0.len();
        format!("yang_{}", self.0.entry((result, parameters.declarations(), body)).or_insert(next))
    }

    /// Their declarations, for the head of the file, and their definitions, for its end. Only there are cobc's own
    /// helpers sure to be known.
    pub fn text(&self) -> [String; 2] {
        let (mut declarations, mut definitions) = (String::new(), String::new());
        for ((result, parameters, body), number) in &self.0 {
            let head = format!("YANG_HELPER {result} yang_{number} (unsigned site{parameters})");
            declarations += &format!("{head};\n");
            definitions += &format!("{head} {{ {body} }}\n");
        }
        [declarations, definitions]
    }
}
