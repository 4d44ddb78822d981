//! One run: from the inputs through the sort to the outputs, and how it ended.

use std::io::{self, ErrorKind};

use super::{SORTIN, Sort};
use crate::{
    intake::{Disorder, Intake, Sink},
    join::{File, Join},
    problem::{Ran, Stop},
    stream::{Input, Output, Shape},
    sum::Summed,
    writer::Writer,
};

const FAILED: i32 = 16;

/// How to run.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Unless the cards say `EQUALS`, the order of each group of records with equal keys: 0 as they came, 1 reversed,
    /// 2 from the second on and then the first, 3 from the third on, and so on.
    pub tie_order: usize,
    /// About how many bytes of records are held at once. The rest go through a temporary file.
    pub memory: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self { tie_order: 0, memory: 192 << 20 }
    }
}

/// How a run ended.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// The return code: 0, 4 or 16. After 16 the outputs hold nothing that can be relied on.
    pub code: i32,
    /// `0x0C7` where z/OS would take a data exception. The code is then 16.
    pub abend: Option<i32>,
    /// Why it failed, or what DFSORT would warn of. It never holds a value of the data.
    pub message: String,
    /// The cards do not say `EQUALS`, and two records that differ had equal keys.
    pub has_ties: bool,
}

impl Outcome {
    fn note(&mut self, code: i32, message: &str) {
        self.code = self.code.max(code);
        if !self.message.is_empty() {
            self.message.push_str("; ");
        }
        self.message.push_str(message);
    }

    fn note_overflow(&mut self, summed: &Summed, code: i32) {
        if summed.has_overflowed {
            self.note(code, "a total of SUM would overflow its field, so some records with equal keys are left apart");
        }
    }
}

impl Sort {
    /// Reads the inputs and writes the outputs. What [`Self::check`] refuses ends with the code 16.
    ///
    /// # Errors
    ///
    /// When a stream or the temporary file fails, and with [`ErrorKind::Unsupported`] at a record for which DFSORT's
    /// behaviour is not modelled.
    pub fn run(&self, inputs: &mut [Input], outputs: &mut [Output], options: &Options) -> io::Result<Outcome> {
        let (abend, message) = match self.try_run(inputs, outputs, options) {
            Ok(outcome) => return Ok(outcome),
            Err(Stop::Io(error)) => return Err(error),
            Err(Stop::Unmodelled(message)) => return Err(io::Error::new(ErrorKind::Unsupported, message)),
            Err(Stop::Failed(message)) => (None, message),
            Err(Stop::DataException(message)) => (Some(0x0C7), message),
        };
        Ok(Outcome { code: FAILED, abend, message, has_ties: false })
    }

    fn try_run(&self, inputs: &mut [Input], outputs: &mut [Output], options: &Options) -> Ran<Outcome> {
        let mut named: Vec<_> = inputs.iter().map(|input| (input.name, input.shape)).collect();
        let shapes = self.shapes(&named)?;
        self.check_outputs(shapes.written, &outputs.iter().map(|it| (it.name, it.shape)).collect::<Vec<_>>())?;

        let (main, mut outcome) = (&self.main, Outcome::default());
        let leaves_ties_open = main.equals != Some(true);
        let memory = options.memory / if self.join.is_some() { 3 } else { 1 };
        let disorder = if main.is_merge { Disorder::Fail } else { Disorder::Sort };
        let mut intake = Intake::new(main, shapes.sorted, self.counters, disorder, memory);
        let mut writer = Writer::new(main, shapes.written, self.counters, outputs)?;
        let copied = &mut |record: &[u8]| writer.put(record);

        if let (Some(join), Some(shapes)) = (&self.join, shapes.files) {
            let [left, right] = &join.files;
            let left = self.sort_file(left, shapes[0], inputs, memory)?;
            let right = self.sort_file(right, shapes[1], inputs, memory)?;
            if let (Some(left), Some(right)) = (left, right) {
                let mut files = [left, right];
                read_joined(join, &mut files, shapes, &mut intake, copied)?;
                files.iter().for_each(|file| outcome.note_overflow(file, 0));
            }
        } else if main.is_merge {
            named.sort_by_key(|&(name, _)| name);
            named.dedup_by_key(|&mut (name, _)| name);
            for (name, _) in named.iter().filter(|(name, _)| self.reads(name)) {
                intake.read(name, inputs, copied)?;
            }
        } else {
            intake.read(SORTIN, inputs, copied)?;
        }

        if let Some(mut sorted) = intake.finish(if leaves_ties_open { options.tie_order } else { 0 })? {
            let mut number = 1;
            while let Some((_, record)) = sorted.current() {
                writer.put(record).map_err(|stop| stop.at("the sorted records", number))?;
                sorted.advance()?;
                number += 1;
            }
            outcome.has_ties = sorted.has_ties && leaves_ties_open;
            outcome.note_overflow(&sorted, main.codes.overflow);
        }
        writer.finish(|code, name, what| {
            if code != 0 {
                outcome.note(code, &format!("{name} {what}"));
            }
        })?;
        Ok(outcome)
    }

    /// DFSORT sorts each file of a join with `EQUALS`.
    fn sort_file<'a>(
        &self,
        file: &'a File,
        shape: Shape,
        inputs: &mut [Input],
        memory: usize,
    ) -> Ran<Option<Summed<'a>>> {
        let mut intake = Intake::new(&file.task, shape, self.counters, file.disorder, memory);
        intake.read(&file.name, inputs, &mut |_| Ok(()))?;
        intake.finish(0)
    }
}

fn read_joined(
    join: &Join,
    files: &mut [Summed; 2],
    shapes: [Shape; 2],
    intake: &mut Intake,
    copied: &mut Sink,
) -> Ran<()> {
    let mut number = 0;
    join.run(files, shapes, |record| {
        number += 1;
        intake.take(record, copied).map_err(|stop| stop.at("the joined records", number))?;
        Ok(!intake.is_full())
    })
}
