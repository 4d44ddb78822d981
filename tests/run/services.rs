//! A side that is a web service, against real servers.

use std::{
    fs,
    process::Stdio,
    time::{Duration, Instant},
};

use serde_json::Value;

use crate::{
    common::{Outcome, Project},
    pair::{append, outline, prepend},
};

/// A server around a function `answer(it, path, body)`, which returns a status, a body and any headers.
const SERVER: &str = r#"
import json, os, subprocess, sys, time
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

def dump(it):
    if isinstance(it, dict): return '{' + ','.join(json.dumps(k) + ':\n' + dump(v) for k, v in it.items()) + '}'
    if isinstance(it, list): return '[' + ','.join(map(dump, it)) + ']'
    return str(it) if isinstance(it, Decimal) else json.dumps(it)

class Handler(BaseHTTPRequestHandler):
    protocol_version = 'HTTP/1.1'
    def log_message(self, *_): pass
    def serve(self):
        body = self.rfile.read(int(self.headers.get('Content-Length', 0))).decode()
        if self.headers.get('Content-Type') == 'application/json': body = json.loads(body, parse_float=Decimal)
        path = [unquote(part) for part in urlsplit(self.path).path.split('/')[1:]]
        status, body, *headers = (200, {}) if path == ['health'] else answer(self, path, body)
        body = body if isinstance(body, bytes) else dump(body).encode()
        self.send_response(status)
        for header in [('Content-Length', len(body)), *headers]: self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)
    do_GET = do_POST = do_PUT = do_DELETE = serve

state = {}
def answer(it, path, body):
LOGIC
ThreadingHTTPServer(('127.0.0.1', int(os.environ['PORT'])), Handler).serve_forever()
"#;

fn server(logic: &str) -> String {
    SERVER.replace("LOGIC", &logic.lines().map(|line| format!("    {line}\n")).collect::<String>())
}

const PAY: &str = "       IDENTIFICATION DIVISION.
       PROGRAM-ID. PAY.
       ENVIRONMENT DIVISION. INPUT-OUTPUT SECTION. FILE-CONTROL.
           SELECT ACCOUNTS ASSIGN TO 'ACCOUNTS' ORGANIZATION INDEXED
               ACCESS RANDOM RECORD KEY ACCT-ID.
       DATA DIVISION. FILE SECTION.
       FD ACCOUNTS.
       01 ACCOUNT.
           05 ACCT-ID PIC 9(2).
           05 OWNER PIC X(4).
           05 BALANCE PIC S9(16)V99.
       LINKAGE SECTION.
       01 PAYMENT. 05 PAY-ACCOUNT PIC 9(2). 05 PAY-AMOUNT PIC 9(3)V99.
       01 RECEIPT. 05 OUTCOME PIC X(4). 05 LEFT-OVER PIC S9(16)V99.
       PROCEDURE DIVISION USING PAYMENT RECEIPT.
           OPEN I-O ACCOUNTS
           MOVE PAY-ACCOUNT TO ACCT-ID
           READ ACCOUNTS INVALID KEY
               MOVE 'NONE' TO OUTCOME  MOVE 0 TO LEFT-OVER
               MOVE 8 TO RETURN-CODE
           NOT INVALID KEY
               SUBTRACT PAY-AMOUNT FROM BALANCE
               REWRITE ACCOUNT
               MOVE 'PAID' TO OUTCOME  MOVE BALANCE TO LEFT-OVER
               MOVE 0 TO RETURN-CODE
           END-READ
           CLOSE ACCOUNTS
           GOBACK.
";

const BANK: &str = "\
if it.command == 'PUT':
    state.clear()
    state.update({a['ACCT-ID']: {'acctId': a['ACCT-ID'], 'owner': a['OWNER'], 'balance': a['BALANCE']} for a in body})
    return 204, b''
if it.command == 'GET': return 200, {'accounts': list(state.values()), 'count': len(state)}
account = state.get(int(path[1]))
if account is None: return 404, b'no such account'
account['balance'] -= body['amount']
return 200, {'balance': account['balance']}, ('Yang-Marks', 'found, paid')";

/// The manual's example, with a balance that no binary float holds.
fn bank() -> Project {
    let page = include_str!("../../docs/services.md");
    let spec = page.split("```").nth(1).unwrap().strip_prefix("toml").unwrap();
    let project = Project::with(&[("yang.toml", spec), ("PAY.cbl", PAY), ("app.py", &server(BANK))]);
    for (case, payments) in [("one", "1,0.10\n"), ("several", "2,5\n1,999.99\n2,0.01\n"), ("unknown", "9,1\n")] {
        project.write(&format!("cases/{case}/PAYMENT.csv"), format!("PAY-ACCOUNT,PAY-AMOUNT\n{payments}"));
        let accounts = "ACCT-ID,OWNER,BALANCE\n1,ANN,1234567890123456.78\n2,BOB,3\n";
        project.write(&format!("cases/{case}/ACCOUNTS.csv"), accounts);
    }
    project
}

/// A service against `cp`, with a case for each text. `requests` are the replacement's tables.
fn echo(requests: &str, logic: &str, texts: &[&str]) -> Project {
    let spec = format!(
        "[original]\ncommand = ['cp', '{{GIVEN}}', '{{RESULT}}']\n[data]\n\
         GIVEN = {{ role = 'input', layout = 'R.cpy', encoding = 'utf-8' }}\n\
         RESULT = {{ role = 'output', layout = 'R.cpy', encoding = 'utf-8' }}\n[corpus]\nfiles = ['cases.jsonl']\n\
         [replacement]\nservice = ['python3', '-S', '{{root}}/app.py']\n[[replacement.request]]\n{requests}\n"
    );
    let case = |(text, number)| serde_json::json!({"case": format!("c{number}"), "NOTE": text}).to_string() + "\n";
    let cases: String = texts.iter().zip(1..).map(case).collect();
    let layout = "       01 R. 05 NOTE PIC X(40). 05 CODE-1 PIC 9(3).\n";
    Project::with(&[("yang.toml", &spec), ("R.cpy", layout), ("app.py", &server(logic)), ("cases.jsonl", &cases)])
}

const POST: &str = "path = '/echo'\nbody = '{GIVEN}'\ninto = 'RESULT'";

fn run(project: &Project, code: i32) -> Outcome {
    project.yang(&["run", "--jobs", "1", "--format", "json"]).exits(code)
}

/// Each finding's cause and cases.
fn causes(result: &Value) -> Vec<String> {
    let short = |line: String| format!("{}:{}", line.split(' ').nth(1).unwrap(), line.split_once(':').unwrap().1);
    outline(result).into_iter().map(short).collect()
}

#[test]
fn the_example_in_the_manual_passes_and_a_slip_in_it_is_found() {
    let project = bank();
    let outcome = run(&project, 0).says("/count of GET /accounts").says("the body of POST /accounts/{PAY-ACCOUNT}");
    let claim = &outcome.json()["claim"]["steps"][0]["replacement"];
    assert_eq!((&claim["way"], &claim["points"][1]["name"]), (&"resident".into(), &"paid".into()));

    project.edit("app.py", "account['balance'] -= body['amount']", "account['balance'] -= min(body['amount'], 999)");
    let result = project.run(1);
    assert!(causes(&result).iter().all(|line| line.ends_with(": several")), "{:?}", outline(&result));
    project.yang(&["replay", "several"]).exits(1);
    let kept = project.read(".yang/replay/several/replacement/requests.txt");
    assert!(kept.contains(r#"{"amount":999.99}"#) && kept.contains("1234567890123456.78"), "{kept}");
    project.yang(&["shrink", result["findings"][0]["id"].as_str().unwrap()]).exits(0);
}

#[test]
fn a_hunt_finds_what_the_corpus_lacks() {
    let project = echo(POST, "if int(body['CODE-1']) > 500: body['CODE-1'] = 500\nreturn 200, body", &["A"]);
    project.run(0);
    project.yang(&["hunt", "--cases", "100", "--jobs", "1"]).exits(1).says("CODE-1");
}

#[test]
fn a_field_that_nothing_fills_does_not_agree_with_a_blank_one() {
    let project = echo(POST, "return 200, {'note': body['NOTE']}", &["A"]);
    assert_eq!(causes(&project.run(1)), ["missing-field: c1"]);
    project.edit("yang.toml", "into = 'RESULT'", "into.RESULT.rest = 'blank'");
    project.run(0);

    // Nor do two services agree on it.
    project.edit("yang.toml", "into.RESULT.rest = 'blank'", "into = 'RESULT'");
    project.edit("yang.toml", "command = ['cp', '{GIVEN}', '{RESULT}']", "service = ['python3', '{root}/app.py']");
    append(&project, &format!("[[original.request]]\n{POST}"));
    run(&project, 1).says("gives no CODE-1 of RESULT");
}

#[test]
fn an_update_starts_from_what_it_was_given_only_if_the_spec_says_so() {
    let project = bank();
    project.edit("app.py", "'owner': a['OWNER'], ", "");
    project.edit("app.py", "list(state.values())", "list(state.values())[::-1]");
    assert_eq!(causes(&project.run(1)), ["missing-field: one several unknown"]);
    project.edit("yang.toml", "into.ACCOUNTS.each", "into.ACCOUNTS.rest = 'given'\ninto.ACCOUNTS.each");
    project.yang(&["run"]).exits(0).says("is taken to be unchanged");
    let app = project.read("app.py");
    project.edit("app.py", "[::-1]", "[1:] + [{**next(iter(state.values())), 'owner': 'ANN'}]");
    assert!(causes(&project.run(1)).iter().any(|it| it.starts_with("missing-field")));
    project.write("app.py", app);
    project.edit("yang.toml", "into.ACCOUNTS.each", "into.ACCOUNTS.fields.OWNER = '/owner'\ninto.ACCOUNTS.each");
    project.run(1);
}

#[test]
fn tables_go_and_come_back_under_the_sides_own_names() {
    let logic = "assert body['rows'][1] == {'amount': Decimal('0.00')} and body['RATE'] == 0\nreturn 200, body";
    let project = echo(&POST.replace("GIVEN", "GIVEN:number"), logic, &["A"]);
    let more = "       05 RATE COMP-2. 05 ITEM OCCURS 2. 10 AMT PIC S9V99 COMP-3.\n";
    project.write("R.cpy", project.read("R.cpy") + more);
    project.edit("yang.toml", "'utf-8' }", "'utf-8', replacement.names = { ITEM = 'rows', AMT = 'amount' } }");
    project.run(0);
}

#[test]
fn values_stay_text_wherever_they_go() {
    let requests = "path = '/a/{NOTE}/{CODE-1:padded}'\nquery = { q = '{NOTE}', last = 1 }\ninto = 'RESULT'\n\
                    body = { text = '<{NOTE}>', number = '{NOTE:number}', list = [true, '{{{CODE-1}}}'] }\n\
                    [[replacement.request]]\npath = '/form'\nform = { q = '{NOTE}' }";
    let logic = "if path == ['form']: return (200 if parse_qs(body, True) == {'q': [state['note']]} else 400), {}
state['note'] = note = body['text'][1:-1]
assert path == ['a', note or ' ', '000'] and body['list'] == [True, '{0}'] and str(body['number']) == note
assert parse_qs(urlsplit(it.path).query, True) == {'q': [note], 'last': ['1']}
return 200, {'note': note, 'code1': 0}";
    let texts = ["../../x", "a/b?c=d&last=2#e", "%2F + é", "\"},\"x\":\\", "a\r\nX-More: 1", "{CODE-1}", "", "1.10"];
    run(&echo(requests, logic, &texts), 0);

    let project = echo(
        &POST.replace("/echo'", "/{NOTE}'\nheaders.X-Note = '{NOTE}'"),
        "return 200, body",
        &["plain", "a\r\nX-More: 1", ".."],
    );
    let result = run(&project, 1).says("the header X-Note cannot carry").says("would change the path").json();
    assert_eq!(
        outline(&result).iter().filter(|it| it.contains("comparison-fault")).count(),
        2,
        "{:?}",
        outline(&result)
    );
}

#[test]
fn no_redirect_is_followed_and_no_proxy_is_used() {
    let logic = "if body and body['NOTE'] == 'MOVED': return 302, b'', ('Location', '/health')
return (500, {'error': 'out of cheese'}) if body['NOTE'] == 'BAD' else (200, body)";
    let project = echo(POST, logic, &["A", "MOVED", "BAD"]);
    let proxy = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut command = project.command(&["run"]);
    for name in ["http_proxy", "HTTP_PROXY", "ALL_PROXY"] {
        command.env(name, format!("http://{}", proxy.local_addr().unwrap()));
    }
    let outcome = Outcome::of(command.env_remove("NO_PROXY").env_remove("no_proxy")).exits(1);
    outcome.says("HTTP status 302").says("HTTP status 500").says("out of cheese");
    proxy.set_nonblocking(true).unwrap();
    assert!(proxy.accept().is_err());
}

#[test]
fn tokens_and_cookies_last_for_one_case() {
    let requests = format!(
        "method = 'POST'\npath = '/login'\nkeep = {{ token = '@header.X-Token', context = '/context' }}\n\
         [[replacement.request]]\nheaders.Authorization = 'Bearer {{token}}'\n{}",
        POST.replace("'{GIVEN}'", "{ record = '{GIVEN}', context = '{context}' }")
    );
    let logic = "if path == ['login']:
    assert 'Cookie' not in it.headers
    state['id'] = str(time.time_ns())
    return 200, {'context': {'n': [Decimal('1.10')]}}, ('X-Token', state['id']), ('Set-Cookie', f'id={state[\"id\"]}; Path=/')
assert it.headers['Cookie'] == 'id=' + state['id'] and it.headers['Authorization'] == 'Bearer ' + state['id']
assert str(body['context']['n'][0]) == '1.10'
return 200, body['record']";
    let project = echo(&requests.replace("'@header.X-Token'", "'{@header.X-Token}'"), logic, &["A", "B", "C"]);
    // Nor does it matter that each response closes its connection.
    project.edit("app.py", "HTTP/1.1", "HTTP/1.0");
    assert_eq!(run(&project, 0).json()["claim"]["steps"][0]["replacement"]["way"], "resident");
}

#[test]
fn records_go_in_their_order_to_the_requests_that_take_them() {
    let request = |keys: &str, path: &str| format!("for_each = 'GIVEN'\n{keys}\n{}\n", POST.replace("echo", path));
    let requests = [request("when.CODE-1 = ['001', 3]", "odd"), request("when = { CODE-1 = 2, NOTE = 'B' }", "even")];
    let logic = "assert path == [['other', 'odd', 'even', 'odd'][int(body['CODE-1'])]]\nreturn 200, body";
    let project = echo(&requests.join("[[replacement.request]]\n"), logic, &[]);
    project.edit("yang.toml", "files = ['cases.jsonl']", "folders = ['cases/*']");
    project.write("cases/taken/GIVEN.csv", "NOTE,CODE-1\nA,1\nB,2\nC,3\n");
    project.write("cases/stray/GIVEN.csv", "NOTE,CODE-1\nA,1\nZ,0\n");
    let result = run(&project, 1).says("no request takes a record of GIVEN").json();
    assert!(matches!(&causes(&result)[..], [only] if only.ends_with(": stray")));
    append(&project, &format!("[[replacement.request]]\n{}", request("otherwise = true", "other")));
    project.run(0);
}

#[test]
fn data_sets_that_no_request_names_are_files() {
    let logic = "text = open(os.environ['DD_GIVEN']).read()
if 'SKIP' not in text: open(os.environ['DD_RESULT'], 'w').write(text)
if 'HARM' in text: os.remove(os.environ['DD_GIVEN'])
return 200, {}";
    let project = echo("method = 'POST'\npath = '/run'", logic, &["A", "SKIP", "HARM", "B"]);
    assert_eq!(causes(&run(&project, 1).json()), ["changed-input: c3", "missing-output: c2"]);
}

#[test]
fn state_between_cases_is_caught() {
    let logic =
        "if body['NOTE'] == 'BARE': body['NOTE'] = state.get('seen', 'LOST')\nstate['seen'] = 'BARE'\nreturn 200, body";
    let result = run(&echo(POST, logic, &["A", "A", "BARE", "A"]), 1).says("carries state").json();
    assert_eq!(causes(&result), ["different-value: c3"]);
}

#[test]
fn a_failure_spoils_only_its_own_case() {
    let logic = "note = body['NOTE']
if note == 'LOUD': print('x' * 300000, flush=True); print('y' * 300000, file=sys.stderr)
if note == 'DIE': print('out of cheese', file=sys.stderr, flush=True); os._exit(3)
if note == 'HANG': time.sleep(600)
if note == 'RAISE': raise ValueError('no luck')
if note == 'HTML': return 200, b'<html>'
if note == 'TWICE': return 200, b'{\"note\": \"X\", \"note\": \"TWICE\", \"code1\": 0}'
if note == 'ALIKE': return 200, {'note': 'X', 'NOTE': note, 'code1': 0}
return 200, body";
    let texts = ["DIE", "LOUD", "HANG", "A", "RAISE", "HTML", "TWICE", "ALIKE", "B"];
    let project = echo(POST, logic, &texts);
    prepend(&project, "timeout = '3s'");
    let outcome = run(&project, 1).says("the service ended with exit 3").says("out of cheese").says("timeout");
    let mut cases: Vec<_> =
        causes(&outcome.json()).iter().map(|it| it.split_once(": ").unwrap().1.to_owned()).collect();
    cases.sort();
    assert_eq!(cases, ["c1 c5 c6 c7 c8", "c3"]);
}

#[test]
fn a_service_that_never_gets_ready_stops_the_run() {
    let project = echo(POST, "return 503, {}", &["A"]);
    project.edit("yang.toml", "[[replacement", "ready = '/other'\nready_within = '3s'\n[[replacement");
    run(&project, 2).says("not ready within 3s: /other answered 503");
    project.write("app.py", "import time\nprint('warming up', flush=True)\ntime.sleep(600)");
    run(&project, 2).says("not ready within 3s").says("warming up");
    project.write("app.py", "import no_such_module");
    run(&project, 2).says("ended with exit 1 before it was ready").says("No module named 'no_such_module'");
    prepend(&project, "sensitive = ['NOTE']");
    assert!(!run(&project, 2).stderr.contains("no_such_module"));
}

#[test]
fn no_sensitive_value_is_shown() {
    let logic = "note = body['NOTE']
print(note, flush=True)
if note[-1] == '1': return 500, {'error': note}
if note[-1] == '2': return 200, ('{\"%s\": 1, \"%s\": 2}' % (note, note)).encode()
return 200, {**body, note: 1}";
    let project =
        echo(&POST.replace("echo", "{NOTE}"), logic, &["4929173650284411", "4929173650284412", "4929173650284413"]);
    prepend(&project, "sensitive = ['NOTE']");
    let outcome = run(&project, 1).says("HTTP status 500");
    assert!(!format!("{outcome:?}").contains("49291736"), "{outcome:?}");
}

#[test]
fn no_process_is_left_after_a_run_or_an_interrupt() {
    let logic = "child = subprocess.Popen(['sleep', '600'])
with open(os.environ['PIDS'], 'a') as pids: print(os.getpid(), child.pid, file=pids)
if body['NOTE'] == 'HANG': time.sleep(600)
return 200, body";
    for text in ["A", "HANG"] {
        let project = echo(POST, logic, &[text]);
        project.edit("yang.toml", "[[replacement", "env.PIDS = '{root}/pids'\n[[replacement");
        let mut yang = project.command(&["run"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        soon(|| fs::read_to_string(project.path("pids")).is_ok_and(|pids| pids.ends_with('\n')));
        if text == "HANG" {
            Outcome::of(std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", yang.id())])).exits(0);
        }
        soon(|| yang.try_wait().unwrap().is_some());
        assert_eq!(yang.wait().unwrap().success(), text == "A");
        let is_gone = |pid| fs::read_to_string(format!("/proc/{pid}/stat")).map_or(true, |stat| stat.contains(") Z"));
        let pids = project.read("pids");
        soon(|| pids.split_whitespace().all(is_gone));
    }
}

#[track_caller]
fn soon(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !holds() {
        assert!(Instant::now() < deadline);
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn a_service_may_be_the_original_of_a_step_and_be_recorded() {
    let spec = "[data]\nGIVEN.layout = 'R.cpy'\nMIDDLE.layout = 'R.cpy'\nLINES = {}\n[corpus]\nfiles = ['cases.jsonl']
[[step]]\nname = 'ONE'\ndata = { GIVEN = 'input', MIDDLE = 'output' }
replacement.command = ['cp', '{GIVEN}', '{MIDDLE}']\noriginal.service = ['{root}/start.sh', '{root}/app.py']
[[step.original.request]]\npath = '/echo'\nbody = '{GIVEN}'\ninto = 'MIDDLE'
[[step]]\nname = 'TWO'\ndata = { MIDDLE = 'input', LINES = 'output' }
original.command = ['sh', '-c', 'cut -c1 $DD_MIDDLE > $DD_LINES']\nreplacement.service = ['python3', '{root}/app.py']
[[step.replacement.request]]\npath = '/lines'\nbody = '{MIDDLE:all}'\ninto.LINES.each = ''";
    let project = echo("", "return 200, [it['NOTE'] for it in body] if path == ['lines'] else body", &["A", "B"]);
    project.write("yang.toml", spec);
    project.write("start.sh", "#!/bin/sh\nexec python3 \"$@\"\n");
    fs::set_permissions(project.path("start.sh"), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    project.yang(&["run", "--record"]).exits(0);
    project.yang(&["run", "--recorded"]).exits(0);
    project.edit("yang.toml", "/echo", "/other");
    project.yang(&["run", "--recorded"]).exits(2);

    project.edit("app.py", "else body\n", "else {**body, 'extra': [{'id': 1}]}\n");
    assert_eq!(causes(&run(&project, 1).says("/extra/*/id of POST /other").json()), ["undeclared-output: c1 c2"]);
}

#[test]
fn a_service_in_java_answers() {
    let project = echo(POST, "pass", &["A", "B"]);
    let source = r#"public class App { public static void main(String[] words) throws Exception {
        var at = new java.net.InetSocketAddress("127.0.0.1", Integer.parseInt(words[0]));
        var server = com.sun.net.httpserver.HttpServer.create(at, 0);
        server.createContext("/echo", it -> {
            byte[] body = it.getRequestBody().readAllBytes();
            it.sendResponseHeaders(200, 0);
            try (var out = it.getResponseBody()) { out.write(body); }
        });
        server.start();
    } }"#;
    project.write("App.java", source);
    project.edit("yang.toml", "'python3', '-S', '{root}/app.py'", "'java', '{root}/App.java', '{port}'");
    run(&project, 0);
}

#[test]
fn each_mistake_is_refused_at_its_line() {
    let mistakes = [
        ("for_each = 'GIVN'", "did you mean GIVEN?"),
        ("for_each = 'RESULT'", "there is no input RESULT"),
        ("when.NOTE = 'A'", "add `for_each`"),
        ("when.CODE-1 = 'A'\nfor_each = 'GIVEN'", "cannot hold such a value"),
        ("otherwise = true", "no request with the same `for_each`"),
        ("method = 'POTS'", "did you mean POST?"),
        ("method = 'GET'\nbody = {}", "GET has no body"),
        ("query.a = '{NOET}'", "did you mean NOTE?"),
        ("query.a = '{NOTE'", "stands alone"),
        ("query.a = '{GIVEN}'", "must be a whole string of `body`"),
        ("query.a = '{token}'\nkeep.token = '/token'", "no earlier response keeps it"),
        ("query.a = '{@status}'", "part of a response"),
        ("body.a = ['{NOTE:numbr}']", "did you mean number?"),
        ("body.a = '{NOTE:padded}'", "is for a numeric field"),
        ("headers.Host = 'x'", "yang itself looks after Host"),
        ("headers.'a b' = 'x'", "cannot be the name of a header"),
        ("status = 99", "99 is no status"),
        ("on.4xx = {}", "4xx is no status"),
        ("exit = 'code'", "a JSON pointer such as"),
        ("keep.note = '/a'", "cannot name a kept value"),
        ("into = 'RESLT'", "did you mean RESULT?"),
        ("into.RESULT.form = ''", "unknown field `form`"),
        ("into.RESULT.each = 'items'", r#"write "/items""#),
        ("into.RESULT.rest = 'given'", "is no update"),
        ("on.404.into.RESULT.fields.NOET = 'x'", "did you mean NOTE?"),
        ("into.RESULT.fields.NOTE = '{@stats}'", "did you mean @status?"),
    ];
    let refused = |keys: &str, said| echo(keys, "pass", &["A"]).yang(&["run"]).exits(2).says("yang.toml:11").says(said);
    for (keys, said) in mistakes {
        refused(&format!("{keys}\npath = '/a'"), said);
    }
    refused("path = 'a'", "begins with `/`");
    refused("path = '/a?b={NOTE}'", "give its parameters in `query`");

    let project = bank();
    project.edit("yang.toml", "into.ACCOUNTS.each = \"/accounts\"", "");
    project.yang(&["run"]).exits(2).says("ACCOUNTS is an update, and no response gives it back");
    project.edit("yang.toml", "service =", "worker =");
    project.yang(&["run"]).exits(2).says("`ready` is for a service");
}
