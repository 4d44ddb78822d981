//! Writing an outline as a commented spec.

use std::path::{Path, PathBuf};

use yang_engine::spec::marks::MARK;
use yang_jcl::{Content, utility::Utility};
use yang_records::{Encoding, FormatOptions, Framing};
use yang_side::{Role, Via, relative};

use crate::{
    catalogue::{Set, Use},
    original::Original,
    outline::{Outline, Step, Work},
    region::Region,
    samples::{Found, Sample},
    source::member_name,
};

const WIDTH: usize = 100;
/// The folder, beside the spec, for the data that the JCL itself holds.
pub const IN_STREAM: &str = "in-stream";
const ON_ZOS: &str = r#"platform = "zos"  # it computes, compares and abends as Enterprise COBOL does"#;
const ON_EITHER: &str = r#"# platform = "zos"  # or "gnucobol": where the original runs in production"#;

/// A spec as it is being written.
pub struct Page<'a> {
    outline: &'a Outline<'a>,
    samples: &'a [Option<Sample>],
    /// The spec's folder.
    root: &'a Path,
    /// Where the programs that were in a job's stream lie for now.
    scratch: &'a Path,
    /// The encoding and signs that the samples show, which all other data is taken to share.
    usual: FormatOptions,
    pub text: String,
    /// The files that go beside it.
    pub files: Vec<(PathBuf, String)>,
}

fn quoted(text: &str) -> String {
    toml_edit::Value::from(text).to_string()
}

fn list<Text: AsRef<str>>(items: impl IntoIterator<Item = Text>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| quoted(item.as_ref())).collect();
    match items.iter().map(String::len).sum::<usize>() > WIDTH && items.len() > 2 {
        true => format!("[\n{}]", String::from_iter(items.iter().map(|item| format!("    {item},\n")))),
        false => format!("[{}]", items.join(", ")),
    }
}

fn key(name: &str) -> String {
    toml_edit::Key::new(name).to_string()
}

fn word(value: impl serde::Serialize) -> String {
    serde_json::json!(value).to_string()
}

impl<'a> Page<'a> {
    pub fn write(
        outline: &'a Outline,
        samples: &'a [Option<Sample>],
        sources: &[PathBuf],
        [root, scratch]: [&'a Path; 2],
    ) -> Self {
        let seen = || samples.iter().flatten().map(|sample| &sample.options);
        let encoding = seen().find_map(|options| options.encoding);
        let signs = seen().find_map(|options| options.signs).filter(|_| encoding.is_none());
        let usual = FormatOptions { encoding, signs, ..FormatOptions::default() };
        let mut page = Self { outline, samples, root, scratch, usual, text: String::new(), files: Vec::new() };
        page.head(sources);
        if let Some(only) = page.only_step() {
            page.settings(only);
            page.sides(only, "");
        } else {
            page.comment(
                "Each step of both sides starts from what the original left. To let each side go on from its own:",
            );
            page.line("# end_to_end = true");
            outline.steps.iter().for_each(|step| page.step(step));
        }
        for (index, (set, sample)) in outline.catalogue.sets.iter().zip(samples).enumerate() {
            if set.has_records {
                page.set(index, set, sample.as_ref());
            }
        }
        page.tail();
        page
    }

    /// The step of a spec that needs no `[[step]]`.
    fn only_step(&self) -> Option<&'a Step> {
        let is_plain =
            |used: &Use| self.plain_use(used) && self.outline.catalogue.sets[used.sets[0]].role == Some(used.role);
        let only = self.outline.steps.first().filter(|_| self.outline.steps.len() == 1);
        only.filter(|step| step.original().is_some() && step.uses.iter().all(is_plain))
    }

    /// Whether a use is of the one data set that has its DD name.
    fn plain_use(&self, used: &Use) -> bool {
        matches!(used.sets[..], [set] if self.outline.catalogue.sets[set].name == used.dd) && !used.appends
    }

    fn line(&mut self, line: impl AsRef<str>) {
        self.text += line.as_ref();
        self.text.push('\n');
    }

    fn comment(&mut self, text: &str) {
        let mut line = String::from("#");
        for word in text.split(|c: char| c == ' ' || c.is_control()).filter(|word| !word.is_empty()) {
            if line.len() > 1 && line.len() + word.len() >= WIDTH {
                self.line(std::mem::replace(&mut line, "#".into()));
            }
            line += &format!(" {word}");
        }
        self.line(line);
    }

    fn path(&self, path: &Path) -> String {
        let path =
            &path.strip_prefix(self.scratch).map_or(path.to_owned(), |name| self.root.join(IN_STREAM).join(name));
        Some(relative(self.root, path)).filter(|path| !path.is_empty()).unwrap_or_else(|| ".".into())
    }

    fn paths(&self, paths: &[PathBuf]) -> String {
        list(paths.iter().map(|path| self.path(path)))
    }

    fn head(&mut self, sources: &[PathBuf]) {
        self.comment(&format!(
            "Drafted from {}. Paths start at this folder. What only you can say is marked {MARK}, and `yang run` lists the marks that are left.",
            sources.iter().map(|source| self.path(source)).collect::<Vec<_>>().join(", ")
        ));
        for gap in &self.outline.gaps {
            self.line("#");
            self.comment(&format!("NOTE {gap}"));
        }
        let name = sources.iter().map(|source| member_name(source).to_lowercase());
        self.line(format!("\nname = {}", quoted(&name.collect::<Vec<_>>().join("-"))));
        self.line(r#"# clock = "2024-01-31T12:00:00"  # what both sides take for "now""#);
    }

    fn step(&mut self, step: &Step) {
        self.line("");
        self.comment(&format!("EXEC PGM={} at {}", step.exec.program, step.exec.at));
        self.line(format!("[[step]]\nname = {}", quoted(&step.name)));
        if self.outline.jobs.len() > 1 {
            self.line(format!("job = {}", quoted(&step.job.0)));
        }
        self.settings(step);
        let names: Vec<_> = self.outline.steps.iter().map(|step| &*step.name).collect();
        let (skip_if, run_if) = step.schedule.written(&names, &step.job.1);
        if !skip_if.is_empty() {
            self.line(format!("skip_if = {}", list(skip_if)));
        }
        let unknown =
            (!step.exec.unread.is_empty()).then(|| format!("{MARK}: when {} runs; see the note on it", step.name));
        unknown.or(run_if).inspect(|text| self.line(format!("run_if = {}", quoted(text))));
        if step.schedule.after_abend && !step.job.1.is_empty() {
            self.line("after_abend = true");
        }
        if !step.uses.is_empty() {
            self.line("\n[step.data]");
        }
        for used in &step.uses {
            let sets: Vec<_> = used.sets.iter().map(|&set| &self.outline.catalogue.sets[set].name).collect();
            let data = match sets[..] {
                [only] if *only == used.dd => String::new(),
                [only] => format!(", data = {}", quoted(only)),
                _ => format!(", data = {}", list(sets)),
            };
            let (role, append) = (word(used.role), if used.appends { ", append = true" } else { "" });
            let how = if self.plain_use(used) { role } else { format!("{{ role = {role}{data}{append} }}") };
            self.line(format!("{} = {how}", key(&used.dd)));
        }
        self.sides(step, "step.");
    }

    fn settings(&mut self, step: &Step) {
        let Some(original) = step.original() else {
            if step.exits != [0] {
                self.line(format!("exits = {:?}", step.exits));
            }
            return;
        };
        // Whatever a subprogram returns is an answer.
        if self.is_called() || self.outline.region.is_some() {
            return;
        }
        self.parm(step, original);
        let others: std::collections::BTreeSet<_> =
            original.return_codes().filter(|code| !step.exits.contains(code)).collect();
        let others = others.iter().map(i32::to_string).collect::<Vec<_>>().join(", ");
        let remark = if others.is_empty() { String::new() } else { format!("; the program also sets {others}") };
        self.line(format!("exits = {:?}  # the return codes that count as normal{remark}", step.exits));
    }

    /// Whether the spec is that of a subprogram.
    fn is_called(&self) -> bool {
        self.outline.catalogue.sets.iter().any(|set| set.via == Via::Parameter)
    }

    fn parm(&mut self, step: &Step, original: &Original) {
        // The system or a scheduler fills these in when the job is submitted.
        let has_symbol = |parm: &str| {
            parm.contains("%%")
                || parm.replace("&&", "").split('&').skip(1).any(|rest| rest.starts_with(char::is_alphabetic))
        };
        let from_dd = step.exec.parm_dd.as_ref().map(|name| match step.exec.dd(name).map(|dd| &dd.parts[..]) {
            Some([Content::InStream(lines, _)]) => lines.lines().map(str::trim_end).collect(),
            _ => format!("{MARK}: the text of {name}"),
        });
        let parm = match (from_dd, &step.exec.parm, original.programs[0].parameters.first()) {
            (Some(text), ..) => text,
            (None, Some(parm), _) if has_symbol(parm) => format!("{MARK}: {parm}, with its symbols filled in"),
            (None, Some(parm), _) => parm.replace("&&", "&"),
            (None, None, Some(parameter)) if step.exec.dds.is_empty() => {
                format!("{MARK}: the PARM that {} takes", parameter.at)
            }
            (None, None, _) => return,
        };
        // A replacement has no use for the options of Language Environment.
        let own = yang_zos::program_parm(&parm);
        match parm.strip_prefix(own).filter(|options| !options.is_empty() && yang_zos::program_parm(own) == own) {
            Some(options) => self.line(format!("parm = {}  # without the run-time options, {options}", quoted(own))),
            None => self.line(format!("parm = {}", quoted(&parm))),
        }
    }

    fn sides(&mut self, step: &Step, prefix: &str) {
        self.line(format!("\n[{prefix}original]"));
        let (original, options) = match &step.work {
            Work::Program(original, options) => (original, options),
            Work::Utility(prepared) => {
                self.line(format!("utility = {}", quoted(prepared.name)));
                if let Utility::Idcams(idcams) = &prepared.utility
                    && !idcams.absent.is_empty()
                {
                    self.line(format!("absent = {}  # an earlier step has deleted it", list(&idcams.absent)));
                }
                return prepared.keys().for_each(|(key, cards)| self.line(format!("{key} = {}", quoted(&cards))));
            }
        };
        let sources = original.programs.iter().map(|program| self.path(&program.path));
        let stubs = original.missing.iter().map(|name| format!("{MARK}: the source of {name}, or a stub for it"));
        let (cobol, main) =
            (format!("cobol = {}", list(sources.chain(stubs))), member_name(&original.programs[0].path));
        let name = if step.exec.program.starts_with("*.") { &main } else { &step.exec.program };
        if original.is_embedded {
            self.comment("GnuCOBOL cannot run this program as it stands; see the note on it.");
            self.line(format!(
                "# {}\n# {ON_ZOS}\nrecorded = \"{MARK}: a folder of outputs captured where {name} runs\"",
                cobol.replace('\n', "\n# ")
            ));
        } else {
            self.line(cobol);
            let folders = original.copy_folders();
            if !folders.is_empty() {
                self.line(format!("copybooks = {}", self.paths(&folders)));
            }
            if original.programs.iter().flat_map(|program| &program.files).any(|file| file.is_own_dd) {
                self.line(r#"flags = ["-fassign-clause=external"]  # an ASSIGN names a DD, and no variable"#);
            }
            let is_from_zos = !self.outline.jobs.is_empty()
                || self.outline.region.is_some()
                || original.schema.is_some()
                || self.usual.encoding.is_some_and(Encoding::is_ebcdic)
                || original.programs.iter().any(|program| program.has_option_card);
            self.line(if is_from_zos { ON_ZOS } else { ON_EITHER });
            options.iter().for_each(|it| self.line(format!("options = {}  # as the job compiles it", quoted(it))));
            match original.schema.as_deref() {
                Some([]) => self.line(format!("schema = {}", list([format!("{MARK}: the DDL of its tables")]))),
                Some(files) => self.line(format!("schema = {}", self.paths(files))),
                None => {}
            }
            self.outline.region.iter().for_each(|region| self.region(region));
        }
        self.line(format!("\n[{prefix}replacement]"));
        self.comment(match self.is_called() {
            true => "{root} is this folder. The command finds each parameter in the file DD_<NAME>, with a record for each call, and exits with the last call's RETURN-CODE.",
            false if self.outline.region.is_some() => "{root} is this folder. The command finds each data set's path in DD_<NAME>. For a web service, write `service` and its requests in its place.",
            false => "{root} is this folder. The command finds each data set's path in DD_<NAME>, the PARM in YANG_PARM and the time in YANG_CLOCK.",
        });
        self.line(format!(
            "command = {}",
            list([format!("{MARK}: the program that replaces {name}, then its arguments")])
        ));
    }

    fn region(&mut self, region: &Region) {
        self.line("\n[original.cics]");
        let files = |paths: &[PathBuf]| (!paths.is_empty()).then(|| self.paths(paths));
        self.keys([
            ("csd", files(&region.csd)),
            ("maps", files(&region.maps)),
            ("channel", region.channel.as_deref().map(quoted)),
        ]);
        for (name, program) in &region.transactions {
            self.line(format!("transactions.{} = {}", key(name), quoted(program)));
        }
        for (name, (file, field)) in &region.paths {
            self.line(format!("paths.{} = {{ file = {}, key = {} }}", key(name), quoted(file), quoted(field)));
        }
    }

    fn set(&mut self, index: usize, set: &Set, sample: Option<&Sample>) {
        self.line("");
        set.about.iter().for_each(|sentence| self.comment(sentence));
        let loaded_at = sample.and_then(|sample| sample.loaded_at.as_ref());
        loaded_at.inspect(|at| self.comment(&format!("It starts as the step at {at} loads it.")));
        self.line(format!("[data.{}]", key(&set.name)));
        let keys = [
            ("role", set.role.filter(|_| self.only_step().is_some()).map(word)),
            ("via", (set.via != Via::File).then(|| word(set.via))),
            ("program", set.program.as_deref().filter(|&program| program != set.name).map(quoted)),
            ("dsn", set.dsn.as_deref().filter(|_| set.is_named_in_cards).map(quoted)),
        ];
        self.keys(keys);
        let lines = set
            .given
            .as_ref()
            .or(sample.and_then(|it| if let Found::Lines(lines) = &it.content { Some(lines) } else { None }));
        self.format(&self.format_of(set, sample, lines.is_some()));
        let utilities = || {
            let steps =
                self.outline.steps.iter().filter(|step| step.uses.iter().any(|used| used.sets.contains(&index)));
            steps.filter_map(
                |step| if let Work::Utility(prepared) = &step.work { Some(&prepared.utility) } else { None },
            )
        };
        let (is_sorted, meets_utility) =
            (utilities().any(|it| matches!(it, Utility::Sort(_))), utilities().next().is_some());
        if is_sorted && set.shape.records().is_none() && set.role != Some(Role::Output) {
            self.line(format!(
                "record_length = {}",
                quoted(&format!("{MARK}: the LRECL of {}, with no quotes", set.name))
            ));
        }
        if let [first, second, ..] = &set.shape.types[..] {
            let types = set.shape.types.join(", ");
            self.comment(&format!(
                "Its records are of several types: {types}. To convert and compare each by its own fields:"
            ));
            self.line(format!(
                "# type_field = \"FIELD\"\n# types = {{ A = {}, B = {} }}",
                quoted(first),
                quoted(second)
            ));
        }
        if !set.shape.key.is_empty() {
            self.line(format!("key = {}", list(&set.shape.key)));
        } else if let Some(key) = set.cluster.as_ref().and_then(|it| it.key.as_ref()).filter(|_| meets_utility) {
            self.line(format!("key_bytes = {{ length = {}, offset = {} }}", key.len(), key.start));
        }
        self.keys([("allow_invalid", sample.filter(|it| it.is_invalid).map(|_| word(true)))]);
        self.file(set, sample, lines);
        if let Some(first) = set.ignored.first() {
            let (all, field) = (set.ignored.join(", "), quoted(&format!("{}.{first}", set.name)));
            self.comment(&format!("If no call passes anything in {all}, give each a rule like this:"));
            self.line(format!("# [[rule]]\n# field = {field}\n# ignore = true\n# why = \"It only takes the answer.\""));
        }
    }

    /// A set's own format, with the encoding of its sample or else of the others.
    fn format_of(&self, set: &Set, sample: Option<&Sample>, is_in_stream: bool) -> FormatOptions {
        let mut format = sample.map(|sample| sample.options.clone()).unwrap_or_default().or(&set.shape.format);
        if is_in_stream && format.layout.is_none() && format.framing == Some(Framing::Fixed) {
            format.framing = Some(Framing::Lines);
        }
        let is_text = (format.framing.is_none() && format.layout.is_none())
            || matches!(format.framing, Some(Framing::Text | Framing::Lines));
        // A sample with no negative number fits either convention of signs.
        let is_ascii = sample.is_some_and(|sample| sample.options.encoding.is_none()) || is_text || is_in_stream;
        if format.encoding.is_none() {
            // With no fields to go by, packed bytes can only stay as z/OS has them.
            let of_zos = (set.shape.has_binary && format.layout.is_none()).then_some(Encoding::CP037);
            format.encoding = self.usual.encoding.or(of_zos).filter(|_| !is_ascii);
            format.signs = format.signs.or(self.usual.signs.filter(|_| format.layout.is_some()));
        }
        format
    }

    fn file(&mut self, set: &Set, sample: Option<&Sample>, lines: Option<&String>) {
        match (lines, sample.map(|sample| &sample.content)) {
            (Some(lines), _) => {
                let path = match set.via {
                    Via::Terminal | Via::Table => PathBuf::from(format!("{}.csv", set.name)),
                    _ => Path::new(IN_STREAM).join(format!("{}.txt", set.name)),
                };
                self.line(format!("file = {}", quoted(&path.to_string_lossy())));
                self.files.push((path, lines.clone()));
            }
            (None, Some(Found::File(path))) => self.line(format!("file = {}", quoted(&self.path(path)))),
            (None, _) if set.program.is_some() && set.is_wanted() => {
                let wanted = format!(
                    "{MARK}: a CSV file with a row for each answer of {}, and a column for each field",
                    set.name
                );
                self.line(format!("file = {}", quoted(&wanted)));
            }
            (None, _) if set.is_wanted() => {
                let wanted = format!("{MARK}: a file that holds {}", set.dsn.as_ref().unwrap_or(&set.name));
                self.line(format!("# file = {}", quoted(&wanted)));
            }
            (None, _) => {}
        }
    }

    fn keys<const N: usize>(&mut self, keys: [(&str, Option<String>); N]) {
        for (key, value) in keys {
            value.inspect(|value| self.line(format!("{key} = {value}")));
        }
    }

    fn format(&mut self, format: &FormatOptions) {
        let keys = [
            ("layout", format.layout.as_ref().map(|path| quoted(&self.path(path)))),
            ("record", format.record.as_deref().map(quoted)),
            ("copybooks", format.copybooks.as_ref().map(|folders| self.paths(folders))),
            ("framing", format.framing.map(word)),
            ("record_length", format.record_length.map(word)),
            ("encoding", format.encoding.map(word)),
            ("signs", format.signs.map(word)),
        ];
        self.keys(keys);
    }

    fn tail(&mut self) {
        let (originals, sets) = (|| self.outline.steps.iter().filter_map(Step::original), &self.outline.catalogue.sets);
        let is_unsaid = |name: &str| sets.iter().all(|set| set.name != name);
        let has_codes = originals().flat_map(Original::return_codes).any(|code| code != 0);
        if originals().any(|original| original.displayer().is_some()) && is_unsaid("SYSOUT") {
            self.line("");
            let listed = if self.only_step().is_none() { r#", and SYSOUT = "output" to the step's data"# } else { "" };
            self.comment(&format!(
                "What the original prints with DISPLAY is shown, but not compared. To compare it, add this{listed}:"
            ));
            self.line("# [data.SYSOUT]\n# role = \"output\"\n# via = \"stdout\"");
        }
        if self.is_called() && has_codes && is_unsaid("RETURN-CODE") {
            self.line("");
            self.comment("Where a case is several calls, this compares the code of each:");
            self.line("# [data.RETURN-CODE]\n# role = \"output\"\n# via = \"parameter\"");
        }
        if self.outline.region.is_some() || originals().any(|original| original.schema.is_some()) {
            self.line("");
            self.comment(
                "To let a case or a hunt make commands fail, where the replacement can fail in the same ways:",
            );
            self.line("# [data.FAULTS]\n# role = \"input\"\n# via = \"fault\"");
        }
        if self.samples.iter().all(Option::is_none) {
            self.line("");
            self.comment(r#"Data is taken to be ASCII. For a mainframe's, add encoding = "cp037" to each data set; for ASCII that keeps the signs { and A to R, signs = "ebcdic". `yang init --data FOLDER` works both out."#);
        }
        self.line("");
        if self.is_called() || sets.iter().any(|set| set.via == Via::Commarea) {
            self.comment("`yang hunt` needs no cases. To give some, write a table with a row for each call and a column for each field that is read:");
            return self.line("# [corpus]\n# files = [\"calls.csv\"]");
        }
        self.comment("The files above make one case. For more, give each a folder that holds the inputs in which it differs, named after their data sets:");
        self.line("# [corpus]\n# folders = [\"cases/*\"]");
    }
}
