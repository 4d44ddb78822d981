//! A seeded property: random sensitive values, copied and mangled in random ways, turn up in nothing that is
//! printed or written.

use std::{fs, path::Path};

use crate::{common::Project, fixtures::FORMATS};

/// A person's sensitive values.
struct Person {
    number: String,
    name: String,
}

impl Person {
    fn random(random: &mut fastrand::Rng) -> Self {
        let number = (0..9).map(|_| random.char('1'..='9')).collect();
        Self { number, name: (0..10).map(|_| random.char('G'..='Z')).collect() }
    }

    /// The start or the end of either value, in any letter case and with any separators, is a leak.
    fn is_in(&self, bytes: &[u8]) -> bool {
        let letters: String = bytes
            .iter()
            .filter(|byte| !b" -".contains(byte))
            .map(|&byte| char::from(byte).to_ascii_uppercase())
            .collect();
        [&self.number, &self.name]
            .iter()
            .any(|value| letters.contains(&value[..7]) || letters.contains(&value[value.len() - 7..]))
    }
}

/// Runs `command` and all that draws on it, and searches what they print and every file that they leave.
#[track_caller]
fn check(project: &Project, command: &[&str], people: &[Person]) {
    let mut written = Vec::new();
    let mut call = |words: &[&str]| {
        let outcome = project.yang(words);
        assert!(outcome.code < 2, "{words:?}: {}", outcome.stderr);
        written.push((words.join(" "), (outcome.stdout.clone() + &outcome.stderr).into_bytes()));
        outcome
    };
    call(command).exits(1);
    let result = call(&["report", "--format", "json"]).json();
    for finding in result["findings"].as_array().unwrap() {
        let id = finding["id"].as_str().unwrap();
        call(&["show", id]);
        call(&["explain", id, "--as", "comparison-fault", "--why", "Looked into."]);
    }
    if command == ["run"] {
        call(&["replay", result["findings"][0]["cases"][0].as_str().unwrap()]);
    }
    FORMATS.iter().for_each(|format| _ = call(&["report", "--current-verdicts", "--format", format]));
    call(command).exits(0);
    gather(&project.path(".yang"), &mut written);
    gather(&project.path("verdicts.toml"), &mut written);
    for (name, bytes) in written {
        let line = bytes.split(|&byte| byte == b'\n').find(|line| people.iter().any(|person| person.is_in(line)));
        assert_eq!(line.map(String::from_utf8_lossy), None, "in {name}");
    }
}

/// Adds every path under `path`, and every file's content.
fn gather(path: &Path, found: &mut Vec<(String, Vec<u8>)>) {
    let name = path.display().to_string();
    found.push((name.clone(), name.clone().into_bytes()));
    match fs::read_dir(path) {
        Ok(entries) => entries.for_each(|entry| gather(&entry.unwrap().path(), found)),
        Err(_) => found.push((name, fs::read(path).unwrap())),
    }
}

const JOB: &str = "
sensitive = ['SSN', 'NAME']
[data.PEOPLE]
layout = 'PERSON.cpy'
framing = 'lines'
[data.PASSED]
layout = 'COPY.cpy'
framing = 'lines'
[data.LAST]
layout = 'PARTS.cpy'
framing = 'lines'
[data.PRINTED]
[data.EVENTS]
framing = 'jsonl'
[[step]]
name = 'FIRST'
data = { PEOPLE = 'input', PASSED = 'output' }
original = { command = ['cp', '{PEOPLE}', '{PASSED}'] }
replacement = { command = ['sh', '-c', 'cat PEOPLE > PASSED'] }
[[step]]
name = 'SECOND'
data = { PASSED = 'input', LAST = 'output', PRINTED = 'output', EVENTS = 'output' }
original = { command = ['sh', '{root}/old.sh'] }
replacement = { command = ['sh', '{root}/new.sh'] }
[corpus]
folders = ['cases/*']
";

const FAITHFUL: &str = r#"n=$(cut -c1-9 PASSED); name=$(cut -c10-19 PASSED)
cp PASSED LAST; echo "DEAR $name, $n OWES 10" > PRINTED; echo '{"sum":10}' > EVENTS"#;

/// What a replacement may do with a value, in a step that does not know it to be sensitive.
const SLIPS: [&str; 13] = [
    r#"echo "{\"sum\":10,\"by\":{\"$name\":1}}" > EVENTS"#,
    "sed s/10$/17/ PASSED > LAST",
    "sed 's/^/000/; s/...$//' PASSED > LAST",
    "sed 's/^./0/; s/.$//' PASSED >> LAST",
    r#"echo "dear $name $n" | tr A-Z a-z > PRINTED"#,
    r#"echo $n | sed 's/\(...\)\(..\)/\1-\2-/' >> PRINTED"#,
    r#"echo "{\"sum\":10,\"$n\":\"$name\"}" > EVENTS"#,
    r#"echo "{\"sum\":$n" > EVENTS"#,
    r#"echo "seen-$n" >> "$YANG_MARKS"; echo "for $name" >> "$YANG_MARKS"; echo more >> PRINTED"#,
    r#"echo "no such customer: $n $name" >&2; exit 3"#,
    "rm EVENTS; head -c 12 PASSED > LAST",
    r#"echo "$n" > "$name-$n.log"; echo more >> PRINTED"#,
    r#"echo "$n" >> PASSED; echo "$name"; echo more >> PRINTED"#,
];

fn layout(fields: &[&str]) -> String {
    format!("       01 R.\n{}", fields.iter().map(|field| format!("           05 {field}.\n")).collect::<String>())
}

#[test]
fn no_value_gets_out_of_a_job() {
    for seed in 0..2 {
        let mut random = fastrand::Rng::with_seed(seed);
        let people: Vec<_> = SLIPS.iter().map(|_| Person::random(&mut random)).collect();
        let project = Project::with(&[
            ("yang.toml", JOB),
            ("old.sh", FAITHFUL),
            ("PERSON.cpy", &layout(&["SSN PIC 9(9)", "NAME PIC X(10)", "AMOUNT PIC 9(5)"])),
            ("COPY.cpy", &layout(&["TAX-ID PIC 9(9)", "HOLDER PIC X(10)", "AMOUNT PIC 9(5)"])),
            ("PARTS.cpy", &layout(&["P1 PIC X(3)", "P2 PIC X(7)", "P3 PIC X(7)", "P4 PIC X(7)"])),
        ]);
        let mut slips = String::new();
        for (index, (person, slip)) in people.iter().zip(SLIPS).enumerate() {
            let other = &people[random.usize(..people.len())];
            let folder = [&person.number, &person.name, &other.number, "plain"][random.usize(..4)];
            project
                .write(&format!("cases/{index}-{folder}/PEOPLE"), format!("{}{}00010\n", person.number, person.name));
            slips += &format!("{}) {slip} ;;\n", person.number);
        }
        project.write("new.sh", format!("{FAITHFUL}\ncase $n in\n{slips}esac"));
        check(&project, &["run"], &people);
    }
}

#[test]
fn no_value_gets_out_of_two_files() {
    type Slip = fn(&Person) -> String;
    let slips: [Slip; 8] = [
        |it| format!("{},{},11,paid", it.name, it.number),
        |it| format!("Smith, {},{},10,paid", it.name, it.number),
        |it| format!("{},10,paid", it.number),
        |it| format!("{},10,{},paid", it.name, it.number),
        |it| format!("{},{},10,sent to {}", it.name, it.number, it.name.to_lowercase()),
        |it| format!("{};{};10;paid", it.name, it.number),
        |it| format!("\"{},{}\",10,paid", it.name, it.number),
        |it| format!("{},{},{}.00,paid", it.name, it.number, it.number),
    ];
    for seed in 0..4 {
        let mut random = fastrand::Rng::with_seed(seed);
        let people: Vec<_> = (0..24).map(|_| Person::random(&mut random)).collect();
        let [mut old, mut new] = [(); 2].map(|()| "id,name,ssn,amount,note\n".to_owned());
        for (id, person) in people.iter().enumerate() {
            // Some are in the replacement's file alone.
            let is_extra = id >= 20;
            old += &if is_extra { String::new() } else { format!("{id},{},{},10,paid\n", person.name, person.number) };
            new += &format!("{id},{}\n", slips[random.usize(..if is_extra { 3 } else { slips.len() })](person));
        }
        let name = format!("{}.csv", [&people[0].number, &people[0].name][seed as usize % 2]);
        let project = Project::with(&[(&name, &old), ("new.csv", &new)]);
        let key: &[&str] = if seed < 2 { &["--key", "id"] } else { &[] };
        check(&project, &[&["diff", &name, "new.csv", "--sensitive", "ssn,name"], key].concat(), &people);
    }
}

#[test]
fn no_value_gets_out_as_a_member_an_unsplit_row_or_a_numbered_column() {
    let people = [Person::random(&mut fastrand::Rng::with_seed(9))];
    let files = [
        ("jsonl", "cards", r#"{"cards":{"@":10}}"#, r#"{"cards":{"@":11}}"#),
        ("csv", "card", "id,card,n\n1,55001111,5\n", "id,card,n\n1,55001111,5\n2;@;6,,\n"),
        ("csv", "column 2", "1,@,5\n2,55001111,6\n", "2,55001111,6\n"),
    ];
    for (ending, mark, old, new) in files {
        let names = ["old", "new"].map(|side| format!("{side}.{ending}"));
        let [old, new] = [old, new].map(|text| text.replace('@', &people[0].number));
        let project = Project::with(&[(&names[0], &old), (&names[1], &new)]);
        check(&project, &["diff", &names[0], &names[1], "--sensitive", mark], &people);
    }
}

/// Short sensitive values, and what programs make of them.
struct Holder {
    pin: u32,
    card: String,
    born: [u32; 3],
    salary: u32,
}

impl Holder {
    fn random(random: &mut fastrand::Rng) -> Self {
        let card = (0..16).map(|_| random.char('1'..='9')).collect();
        let born = [random.u32(1940..2000), random.u32(10..13), random.u32(13..29)];
        Self { pin: random.u32(311..990), card, born, salary: random.u32(20_000..90_000) }
    }

    fn row(&self) -> String {
        let [year, month, day] = self.born;
        format!("{},{},{year}{month}{day},{}", self.pin, self.card, self.salary)
    }

    fn copies(&self) -> [String; 3] {
        let [year, month, day] = self.born;
        [self.pin.to_string(), self.card[12..].to_owned(), format!("{day}/{month}/{year}")]
    }
}

/// No word of any report on the last run is one of `secrets`, and `kept` still is one.
#[track_caller]
fn check_words(project: &Project, secrets: &[String], kept: &str) {
    let result = project.yang(&["report", "--format", "json"]).json();
    let mut shown = vec![result["findings"].to_string(), project.yang(&["report", "--format", "csv"]).stdout];
    for finding in result["findings"].as_array().unwrap() {
        shown.push(project.yang(&["show", finding["id"].as_str().unwrap()]).stdout);
    }
    for text in &shown {
        let mut words = text.split(|c: char| !c.is_alphanumeric() && c != '/');
        assert_eq!(words.find(|word| secrets.iter().any(|secret| secret == word)), None, "in {text}");
    }
    assert!(shown[0].contains(kept), "{}", shown[0]);
}

const DERIVING: &str =
    r#"{ print $1, substr($2, 13), substr($3, 7) "/" substr($3, 5, 2) "/" substr($3, 1, 4), $4 * 7 + fee, 41 + fee }"#;

#[test]
fn no_short_or_computed_value_gets_out_of_a_job() {
    // Each way to bring the rows, with what makes them plain CSV again.
    let inputs = [
        ("framing = 'csv'", "tail -n +2"),
        ("framing = 'jsonl'\nlayout = 'IN.cpy'", "tr -cd '0-9,\\n'"),
        ("framing = 'lines'\nlayout = 'IN.cpy'", r"sed -E 's/(.{3})(.{16})(.{8})/\1,\2,\3,/'"),
    ];
    for (seed, (format, to_rows)) in (0..).zip(inputs) {
        let mut random = fastrand::Rng::with_seed(seed);
        let holders: Vec<_> = (0..3).map(|_| Holder::random(&mut random)).collect();
        let spec = format!(
            "sensitive = ['PIN', 'CARD', 'BORN', 'SALARY']\n[data.IN]\n{format}\n[data.MADE]\nframing = 'csv'\n\
             [data.PRINTED]\n[corpus]\nfolders = ['cases/*']\n\
             [[step]]\nname = 'MAKE'\ndata = {{ IN = 'input', MADE = 'output' }}\n\
             original = {{ command = ['sh', '{{root}}/make.sh', '0'] }}\n\
             replacement = {{ command = ['sh', '{{root}}/make.sh', '1'] }}\n\
             [[step]]\nname = 'PRINT'\ndata = {{ MADE = 'input', PRINTED = 'output' }}\n\
             original = {{ command = ['sh', '{{root}}/print.sh', 'DUE'] }}\n\
             replacement = {{ command = ['sh', '{{root}}/print.sh', 'OWED'] }}\n"
        );
        let make = format!(
            "echo code,tail,day,pay,fee > MADE; cat IN | {to_rows} | awk -F, -v OFS=, -v fee=$1 '{DERIVING}' >> MADE\n\
             echo pay-$(tail -1 MADE | cut -d, -f4) >> \"$YANG_MARKS\""
        );
        let project = Project::with(&[
            ("yang.toml", &spec),
            ("make.sh", &make),
            ("print.sh", "tail -n +2 MADE | cut -d, -f2,4 | sed \"s/,/ $1 /\" > PRINTED"),
            ("IN.cpy", &layout(&["PIN PIC 999", "CARD PIC X(16)", "BORN PIC 9(8)", "SALARY PIC 9(5)"])),
        ]);
        let rows: String = holders.iter().map(|holder| holder.row() + "\n").collect();
        project.write("cases/one/IN.csv", format!("PIN,CARD,BORN,SALARY\n{rows}"));
        project.run(1);
        let pay = |holder: &Holder| [0, 1].map(|fee| (holder.salary * 7 + fee).to_string());
        let secrets: Vec<_> = holders.iter().flat_map(|it| it.copies().into_iter().chain(pay(it))).collect();
        check_words(&project, &secrets, r#""42""#);
        check_words(&project, &secrets, "[sensitive] OWED [sensitive]");
    }
}

#[test]
fn no_short_or_respelt_copy_gets_out_of_two_files() {
    for seed in 0..4 {
        let mut random = fastrand::Rng::with_seed(seed);
        let holders: Vec<_> = (0..8).map(|_| Holder::random(&mut random)).collect();
        let [mut old, mut new] = [(); 2].map(|()| "id,pin,card,born,salary,code,tail,day,note,fee\n".to_owned());
        for (id, holder) in holders.iter().enumerate() {
            let (row, copies) = (format!("{id},{}", holder.row()), holder.copies());
            old += &format!("{row},{},paid,41\n", copies.join(","));
            new += &match id {
                0 => String::new(),
                1 => format!("{row},,,,paid,42\n"),
                2 => format!("{row},{},ending {},41\n", copies.join(","), copies[random.usize(..3)]),
                _ => format!("{row},{},paid,41\n", copies.join(",")),
            };
        }
        let project = Project::with(&[("old.csv", &old), ("new.csv", &new)]);
        project.yang(&["diff", "old.csv", "new.csv", "--key", "id", "--sensitive", "pin,card,born,salary"]).exits(1);
        check_words(&project, &holders.iter().flat_map(Holder::copies).collect::<Vec<_>>(), r#""42""#);
    }
}

#[test]
fn no_short_copy_gets_out_after_letters_or_in_a_name() {
    let row = |fee| format!(r#"{{"card":"4539148803436467","shown":"VISA6467 {fee}","fees":{{"6467":{fee}}}}}"#);
    let project = Project::with(&[("old.jsonl", &row(41)), ("new.jsonl", &row(42))]);
    project.yang(&["diff", "old.jsonl", "new.jsonl", "--sensitive", "card"]).exits(1);
    check_words(&project, &["6467".into(), "VISA6467".into()], "[sensitive]");

    let side = |fee| format!(r#"['sh', '-c', 'read n; echo "{{\"tax\":{{\"$((n * 3))\":{fee}}}}}"']"#);
    let spec = format!(
        "sensitive = ['SALARY']\n[original]\ncommand = {}\n[replacement]\ncommand = {}\n[data.IN]\nrole = 'input'\n\
         via = 'stdin'\nlayout = 'IN.cpy'\nfile = 'IN'\n[data.OUT]\nrole = 'output'\nvia = 'stdout'\nframing = 'jsonl'",
        side(41),
        side(42)
    );
    let project =
        Project::with(&[("yang.toml", &spec), ("IN.cpy", "       01 R. 05 SALARY PIC 9(5)."), ("IN", "21111")]);
    project.run(1);
    check_words(&project, &["63333".into()], "[sensitive]");
}

#[test]
fn no_made_up_value_is_given_to_a_side_that_reaches_a_server() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let script = format!(
        "import socket, sys\nsocket.create_connection(('127.0.0.1', {})).sendall(sys.stdin.buffer.read())\nprint(5)",
        server.local_addr().unwrap().port()
    );
    let spec = "sensitive = ['ACCOUNT']\n[original]\ncommand = ['python3', '{root}/old.py']\n[replacement]\n\
                command = ['echo', '6']\n[data.IN]\nrole = 'input'\nvia = 'stdin'\nlayout = 'IN.cpy'\nfile = 'IN'\n\
                [data.OUT]\nrole = 'output'\nvia = 'stdout'";
    let layout = "       01 R. 05 ACCOUNT PIC 9(9).";
    Project::with(&[("yang.toml", spec), ("old.py", &script), ("IN.cpy", layout), ("IN", "900111222")]).run(1);
    server.set_nonblocking(true).unwrap();
    let sent: Vec<_> = server.incoming().map_while(Result::ok).flat_map(std::io::read_to_string).collect();
    assert!(!sent.is_empty() && sent.iter().all(|account| account.trim() == "900111222"), "{sent:?}");
}

#[test]
fn a_mark_that_names_no_field_is_an_error() {
    let spec = "sensitive = ['snn']\n[original]\ncommand = ['cat', '{root}/old.csv']\n[replacement]\n\
                command = ['cat', '{root}/new.csv']\n[data.IN]\nrole = 'input'\nfile = 'old.csv'\n\
                [data.OUT]\nrole = 'output'\nvia = 'stdout'\nframing = 'csv'";
    let project = Project::with(&[
        ("yang.toml", spec),
        ("old.csv", "id,ssn\n1,900111222\n"),
        ("new.csv", "id,ssn\n1,900111223\n"),
    ]);
    let diff = ["diff", "old.csv", "new.csv"];
    for words in [
        &["run"][..],
        &["replay", "shared"],
        &[&diff[..], &["--spec", "."]].concat(),
        &[&diff[..], &["--sensitive", "snn"]].concat(),
    ] {
        project.yang(words).exits(2).says("snn is marked as sensitive");
    }
    let mut written = Vec::new();
    gather(&project.path(".yang"), &mut written);
    assert!(written.iter().all(|(_, bytes)| !String::from_utf8_lossy(bytes).contains("9001112")));
}
