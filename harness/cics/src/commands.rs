//! The commands that are modelled, with their options. The translation refuses any other.

use crate::Condition;

/// The program that a translated command calls.
pub const ENTRY: &str = "DFHEI1";
/// What a program with a label for abends gives that as it begins.
pub const BEGUN: &str = "BEGUN";
/// The field of the EIB by which a program goes to the label that handles what a command raised.
pub const LABEL_FIELD: &str = "DFHEIGDI";

/// The options that give the start of some data.
pub const AREAS: [&str; 4] = ["COMMAREA", "FROM", "INTO", "RIDFLD"];
/// The option that the translation adds after one of those, for the record that it is in.
pub const WITHIN: &str = "WITHIN";
/// The options that name what a command works on, each with the most letters of that name.
pub const RESOURCES: [(&str, usize); 7] =
    [("FILE", 8), ("QUEUE", 16), ("CONTAINER", 16), ("COUNTER", 16), ("MAP", 7), ("PROGRAM", 8), ("TRANSID", 4)];

/// One command.
pub struct Command {
    /// Its verb, and the option that tells it from others with that verb.
    pub name: &'static str,
    /// Its `EIBFN`.
    pub code: u16,
    /// Its options. `NAME!` must be given with an argument and `NAME=` has one. `NAME?` may have one, and any other has none.
    options: &'static str,
    /// The conditions that its surroundings can bring about, which a hunt has it fail with.
    pub faults: &'static [Condition],
}

const fn command(name: &'static str, code: u16, options: &'static str, faults: &'static [Condition]) -> Command {
    Command { name, code, options, faults }
}

const FILE: &[Condition] = &[Condition::IOERR, Condition::NOTOPEN];
const ADDED: &[Condition] = &[Condition::IOERR, Condition::NOTOPEN, Condition::NOSPACE];
const PROGRAM: &[Condition] = &[Condition::PGMIDERR];

/// Of two with one verb, the one with the longer name comes first.
#[rustfmt::skip]
pub const ALL: &[Command] = &[
    command("ABEND", 0x0E0C, "ABCODE= CANCEL NODUMP", &[]),
    command("ASKTIME", 0x4A02, "ABSTIME=", &[]),
    command("ASSIGN", 0x0208, "ABCODE= APPLID= CHANNEL= INVOKINGPROG= PRINSYSID= PROGRAM= STARTCODE= SYSID= USERID=", &[]),
    command("BIF DEEDIT", 0x2002, "DEEDIT FIELD! LENGTH=", &[]),
    command("DEFINE COUNTER", 0x2004, "COUNTER! POOL= VALUE=", &[]),
    command("DELAY", 0x1004, "FOR HOURS= INTERVAL= MILLISECS= MINUTES= SECONDS=", &[]),
    command("DELETE COUNTER", 0x200A, "COUNTER! POOL=", &[]),
    command("DELETE", 0x0608, "FILE! GENERIC KEYLENGTH= NUMREC= RIDFLD= TOKEN=", FILE),
    command("DELETEQ TS", 0x0A06, "TS QUEUE!", &[]),
    command("DEQ", 0x1206, "RESOURCE! LENGTH= TASK UOW", &[]),
    command("ENDBR", 0x0612, "FILE! REQID=", &[]),
    command("ENQ", 0x1204, "RESOURCE! LENGTH= NOSUSPEND TASK UOW", &[]),
    command("FETCH ANY", 0x3444, "ANY! ABCODE= CHANNEL= COMPSTATUS= NOSUSPEND", &[]),
    command("FORMATTIME", 0x4A04, "ABSTIME! DATESEP? DAYOFMONTH= DAYOFWEEK= DDMMYY= DDMMYYYY= MILLISECONDS= MMDDYY= \
        MMDDYYYY= MONTHOFYEAR= TIME= TIMESEP? YEAR= YYDDD= YYDDMM= YYMMDD= YYYYDDD= YYYYDDMM= YYYYMMDD=", &[]),
    command("GET CONTAINER", 0x3414, "CONTAINER! CHANNEL= FLENGTH= INTO= NODATA", &[]),
    command("GET COUNTER", 0x2006, "COUNTER! INCREMENT= POOL= VALUE!", &[Condition::INVREQ]),
    command("HANDLE ABEND", 0x0E0E, "ABEND CANCEL LABEL= RESET", &[]),
    command("HANDLE AID", 0x0206, "AID", &[]),
    command("HANDLE CONDITION", 0x0204, "CONDITION", &[]),
    command("IGNORE CONDITION", 0x020A, "CONDITION", &[]),
    command("INQUIRE ASSOCIATION", 0xC402, "ASSOCIATION! ODAPPLID= ODFACILNAME= ODFACILTYPE= ODNETWORKID= ODUSERID=", &[]),
    command("INQUIRE PROGRAM", 0x4E02, "PROGRAM! STATUS=", PROGRAM),
    command("INQUIRE TERMINAL", 0x5202, "TERMINAL! UCTRANST=", &[]),
    command("LINK", 0x0E02, "PROGRAM! CHANNEL= COMMAREA= LENGTH= SYNCONRETURN", PROGRAM),
    command("PUT CONTAINER", 0x3416, "CONTAINER! BIT CHANNEL= CHAR FLENGTH= FROM!", &[]),
    command("QUERY COUNTER", 0x2010, "COUNTER! POOL= VALUE=", &[Condition::INVREQ]),
    command("READ", 0x0602, "FILE! EQUAL GENERIC GTEQ INTO! KEYLENGTH= LENGTH= RIDFLD! TOKEN= UPDATE", FILE),
    command("READNEXT", 0x060E, "FILE! INTO! KEYLENGTH= LENGTH= REQID= RIDFLD!", FILE),
    command("READPREV", 0x0610, "FILE! INTO! KEYLENGTH= LENGTH= REQID= RIDFLD!", FILE),
    command("READQ TD", 0x0804, "TD INTO! LENGTH= NOSUSPEND QUEUE!", &[Condition::IOERR]),
    command("READQ TS", 0x0A04, "TS INTO! ITEM= LENGTH= NEXT NUMITEMS= QUEUE!", &[Condition::IOERR]),
    command("RECEIVE MAP", 0x1802, "MAP! ASIS INTO= MAPSET= TERMINAL", &[]),
    command("RECEIVE", 0x0402, "ASIS INTO= LENGTH= MAXLENGTH=", &[]),
    command("RESETBR", 0x0614, "FILE! EQUAL GENERIC GTEQ KEYLENGTH= REQID= RIDFLD!", FILE),
    command("RETRIEVE", 0x100A, "INTO! LENGTH=", &[]),
    command("RETURN", 0x0E08, "CHANNEL= COMMAREA= IMMEDIATE LENGTH= TRANSID=", &[]),
    command("REWRITE", 0x0606, "FILE! FROM! LENGTH= TOKEN=", FILE),
    command("RUN TRANSID", 0x343E, "TRANSID! CHANNEL= CHILD!", &[Condition::TRANSIDERR]),
    command("SEND CONTROL", 0x1812, "CONTROL ALARM CURSOR= ERASE ERASEAUP FREEKB FRSET TERMINAL WAIT", &[]),
    command("SEND MAP", 0x1804, "MAP! ALARM CURSOR? DATAONLY ERASE ERASEAUP FREEKB FROM= FRSET LENGTH= MAPONLY MAPSET= \
        TERMINAL WAIT", &[]),
    command("SEND TEXT", 0x1806, "TEXT ALARM CURSOR= ERASE FREEKB FROM! LENGTH= TERMINAL WAIT", &[]),
    command("SEND", 0x0404, "ERASE FROM! LENGTH= WAIT", &[]),
    command("SET TERMINAL", 0x5204, "TERMINAL! UCTRANST!", &[]),
    command("START", 0x1008, "AFTER FROM= HOURS= INTERVAL= LENGTH= MINUTES= SECONDS= TRANSID!", &[Condition::TRANSIDERR]),
    command("STARTBR", 0x060C, "FILE! EQUAL GENERIC GTEQ KEYLENGTH= REQID= RIDFLD!", FILE),
    command("SYNCPOINT", 0x1602, "ROLLBACK", &[]),
    command("UNLOCK", 0x060A, "FILE! TOKEN=", &[]),
    command("WRITE", 0x0604, "FILE! FROM! KEYLENGTH= LENGTH= RIDFLD!", ADDED),
    command("WRITEQ TD", 0x0802, "TD FROM! LENGTH= QUEUE!", &[Condition::IOERR, Condition::NOSPACE]),
    command("WRITEQ TS", 0x0A02, "TS AUXILIARY FROM! ITEM= LENGTH= MAIN NOSUSPEND NUMITEMS= QUEUE! REWRITE", &[Condition::IOERR]),
    command("XCTL", 0x0E04, "PROGRAM! CHANNEL= COMMAREA= LENGTH=", PROGRAM),
];

/// An option by its usual name.
pub fn usual(option: &str) -> &str {
    match option {
        "DATASET" => "FILE",
        "QNAME" => "QUEUE",
        option => option,
    }
}

impl Command {
    /// The number of the one with this verb and these options. The word after the verb decides, and else any option.
    pub fn find(verb: &str, options: &[&str]) -> Option<usize> {
        let with = |is_it: &dyn Fn(Option<&str>) -> bool| {
            ALL.iter().position(|command| {
                let mut words = command.name.split(' ');
                words.next() == Some(verb) && is_it(words.next())
            })
        };
        with(&|second| second.is_some() && second == options.first().copied())
            .or_else(|| with(&|second| second.is_some_and(|second| options.contains(&second))))
            // A queue is temporary storage unless it is said not to be.
            .or_else(|| with(&|second| second.is_none() || second == Some("TS")))
    }

    /// Whether each option that it does not list names a label.
    pub fn names_labels(&self) -> bool {
        matches!(self.name, "HANDLE AID" | "HANDLE CONDITION")
    }

    /// Says what is wrong with its options, each given with whether it has an argument.
    pub fn check(&self, given: &[(&str, bool)]) -> Result<(), String> {
        let known = || self.options.split_whitespace().chain(["RESP=", "RESP2=", "NOHANDLE"]);
        let name = self.name;
        for (index, &(option, has_argument)) in given.iter().enumerate() {
            let mark = known().find_map(|it| it.strip_prefix(option).filter(|mark| ["", "!", "=", "?"].contains(mark)));
            let mark = mark.or(match name {
                "HANDLE AID" => {
                    crate::keys().any(|(key, _)| key == option).then_some("?").or((option == "ANYKEY").then_some("?"))
                }
                "HANDLE CONDITION" => Condition::named(option).map(|_| "?"),
                "IGNORE CONDITION" => Condition::named(option).map(|_| ""),
                _ => None,
            });
            match (mark, has_argument) {
                (None, _) => return Err(format!("the option {option} of {name} is not modelled")),
                (_, true) if given[..index].iter().any(|it| it.0 == option) => {
                    return Err(format!("{name} has {option} twice"));
                }
                (Some(""), true) => return Err(format!("{option} takes no argument in {name}")),
                (Some("!" | "="), false) => return Err(format!("{option} needs an argument in {name}")),
                _ => {}
            }
        }
        let mut needed = known().filter_map(|it| it.strip_suffix('!'));
        needed
            .find(|it| given.iter().all(|(option, _)| option != it))
            .map_or(Ok(()), |it| Err(format!("{name} needs {it}")))
    }
}
