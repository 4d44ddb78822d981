//! The resources of a region, and the data sets of the spec that they are. Each data set goes by the number of its port.

use yang_zos::packed;

use crate::maps::{Mapset, Terminal};

/// The record of a fault. It has a command fail with a condition, for one resource or any, on one occasion or all.
pub const FAULT_LAYOUT: &str = "01 FAULT. 05 COMMAND PIC X(20). 05 RESOURCE PIC X(16). 05 OCCURRENCE PIC 9(4). \
    05 CONDITION PIC X(12). 05 RESP2 PIC 9(4).";
/// Its bytes.
pub const FAULT_LENGTH: usize = 56;
/// The one record of a named counter.
pub const VALUE_LAYOUT: &str = "01 COUNTER. 05 COUNTER-VALUE PIC 9(10).";

packed! {
    /// All that is fixed before a case runs.
    #[derive(Clone, Debug, Default)]
    pub struct Region {
        /// Those that have source. The first is the one that a case links to.
        pub programs: Vec<Program>,
        /// Each with its program.
        pub transactions: Vec<(String, String)>,
        /// The kind and the name of each resource in the CSD, if there is one.
        pub defined: Option<Vec<(String, String)>>,
        /// What the CSD says of files, each as its name, an attribute and a value: `ACCOUNTS ADD NO`.
        pub settings: Vec<String>,
        /// Its maps.
        pub mapsets: Vec<Mapset>,
        /// How turns and screens are laid out.
        pub terminal: Terminal,
        /// The port of the turns.
        pub turns: Option<usize>,
        /// The port of the screens.
        pub screens: Option<usize>,
        /// The port of the commarea, and the length of its records.
        pub commarea: Option<(usize, usize)>,
        /// The name of the channel that has the `containers`.
        pub channel: String,
        /// Those that are data sets.
        pub containers: Vec<Queue>,
        /// Its files.
        pub files: Vec<File>,
        /// The queues that are data sets.
        pub queues: Vec<Queue>,
        /// The starts of the names of the queues that a rollback undoes.
        pub recoverable: Vec<String>,
        /// The counters that are data sets, each with its port.
        pub counters: Vec<(String, usize)>,
        /// The port of the faults.
        pub faults: Option<usize>,
    }
}

packed! {
    /// A program with source.
    #[derive(Clone, Debug, Default)]
    pub struct Program {
        /// Its `PROGRAM-ID`.
        pub name: String,
        /// The name of its file, which is its load module's on z/OS.
        pub member: String,
    }
}

packed! {
    /// A keyed file, whose records have one length.
    #[derive(Clone, Debug, Default)]
    pub struct File {
        /// Its data set.
        pub port: usize,
        /// The bytes of a record.
        pub length: usize,
        /// Whether a rollback undoes its changes.
        pub is_recoverable: bool,
        /// Its own key, and then that of each path over it.
        pub keys: Vec<Key>,
    }
}

packed! {
    /// A way to the records of a file.
    #[derive(Clone, Debug, Default)]
    pub struct Key {
        /// What commands give as `FILE`.
        pub name: String,
        /// The bytes before the key.
        pub offset: usize,
        /// Its bytes.
        pub length: usize,
    }
}

packed! {
    /// A queue or a container.
    #[derive(Clone, Debug, Default)]
    pub struct Queue {
        /// Its name.
        pub name: String,
        /// Its data set.
        pub port: usize,
        /// The bytes of a record. With 0, its records are lines.
        pub length: usize,
    }
}

impl Region {
    /// Whether the CSD has a resource of this kind and name. With no CSD, that is not known.
    pub(crate) fn defines(&self, kind: &str, name: &str) -> Option<bool> {
        Some(self.defined.as_ref()?.iter().any(|(own, its)| own == kind && its == name))
    }

    /// Whether it has a resource of any kind with this name.
    pub(crate) fn has(&self, name: &str) -> bool {
        let files = self.files.iter().flat_map(|file| &file.keys).map(|key| &key.name);
        let queues = self.queues.iter().chain(&self.containers).map(|it| &it.name);
        let maps = self.mapsets.iter().flat_map(|set| &set.maps).map(|map| &map.name);
        let others = self.counters.iter().map(|it| &it.0).chain(self.transactions.iter().map(|it| &it.0));
        let defined = self.defined.iter().flatten().map(|it| &it.1);
        self.program(name).is_some()
            || files.chain(queues).chain(maps).chain(others).chain(defined).any(|it| it == name)
    }

    /// The number of the program with this name.
    pub fn program(&self, name: &str) -> Option<usize> {
        let programs = || self.programs.iter();
        programs().position(|it| it.name == name).or_else(|| programs().position(|it| it.member == name))
    }
}
