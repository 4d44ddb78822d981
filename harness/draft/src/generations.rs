//! Which generation of a group a relative number stands for, as the jobs go on.

use std::collections::BTreeSet;

/// One group. Its generations are counted from 0, the newest before the first job.
#[derive(Clone, Default)]
pub struct Group {
    /// The highest that had been made when this job began, and the highest now.
    highest: [i32; 2],
    /// Those that had been deleted when this job began, and those that are now.
    deleted: [BTreeSet<i32>; 2],
}

/// The group and the relative number of a name such as `A.B(+1)`.
pub fn generation(name: &str) -> Option<(&str, i32)> {
    let (group, number) = name.strip_suffix(')')?.split_once('(')?;
    // JCL allows no more than 255 either way.
    Some((group, number.parse::<i16>().ok()?.into()))
}

impl Group {
    /// The generation with a relative number. That stays the same throughout a job.
    pub fn at(&self, relative: i32) -> i32 {
        let mut older = (i32::MIN..=self.highest[0]).rev().filter(|it| !self.deleted[0].contains(it));
        match relative {
            1.. => self.highest[0] + relative,
            _ => older.nth(relative.unsigned_abs() as usize).unwrap_or(i32::MIN),
        }
    }

    pub fn make(&mut self, relative: i32) {
        self.highest[1] = self.highest[1].max(self.at(relative));
        self.deleted[1].remove(&self.at(relative));
    }

    pub fn delete(&mut self, relative: i32) {
        self.deleted[1].insert(self.at(relative));
    }

    /// The relative numbers of those from 0 on that have not been deleted, the newest first.
    pub fn known(&self) -> impl Iterator<Item = i32> {
        let relatives = (-self.highest[0]..=self.highest[1] - self.highest[0]).rev();
        relatives.filter(|&relative| !self.deleted[1].contains(&self.at(relative)))
    }

    pub fn renumber(&mut self) {
        (self.highest[0], self.deleted[0]) = (self.highest[1], self.deleted[1].clone());
    }
}
