//! One case with a service: its requests in order, and the records that the responses make.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexMap;
use yang_side::{Effect, Ending};

use super::{
    Service,
    http::{Client, Response},
    json::{Json, Value},
    message,
    records::{Values, decimal},
    replies::{Reply, Target},
    scope::{Origin, Scope, Stop, not_plain},
    script::{Call, Stage},
};
use crate::spec::service::Rest;

/// The header in which a response may give marks, with commas between them.
const MARKS: &str = "yang-marks";
/// How many bytes of an unexpected response go into the log.
const QUOTED: usize = 400;

pub(super) struct Conversation<'a> {
    service: &'a Service,
    scope: Scope<'a>,
    cookies: IndexMap<String, String>,
    /// For each port, how many records it has been given by responses.
    counts: Vec<usize>,
    /// For each update with a key, the index of the record that it was given under each.
    keys: HashMap<usize, HashMap<Vec<String>, usize>>,
    /// The return code of each record, or of each request that is sent once, where the spec gives codes.
    codes: Vec<i32>,
    /// What the responses have that nothing maps.
    unused: BTreeSet<String>,
    /// For each port, the records that responses have made.
    pub outputs: Vec<Vec<u8>>,
    pub marks: Vec<String>,
    /// What a response that ended the case said.
    pub last_said: String,
    /// All that was sent and received, where that is wanted.
    pub transcript: Option<Vec<u8>>,
}

impl<'a> Conversation<'a> {
    pub fn new(service: &'a Service, scope: Scope<'a>) -> Self {
        let ports = service.shapes.len();
        Self {
            service,
            scope,
            cookies: IndexMap::new(),
            counts: vec![0; ports],
            keys: HashMap::new(),
            codes: Vec::new(),
            unused: BTreeSet::new(),
            outputs: vec![Vec::new(); ports],
            marks: Vec::new(),
            last_said: String::new(),
            transcript: None,
        }
    }

    /// Sends every request, or as many as can be.
    pub fn hold(&mut self, client: &Client) -> yang_side::Result<Ending> {
        match self.service.stages.iter().try_for_each(|stage| self.stage(stage, client)) {
            Ok(()) => Ok(Ending::Exit(self.codes.last().copied().unwrap_or_default())),
            Err(Stop::Unsendable(why)) => Ok(Ending::NotSent(why)),
            Err(Stop::Unreadable(why)) => Ok(Ending::NoAnswer(format!("a response {why}"))),
            Err(Stop::Ended(ending)) => Ok(ending),
            Err(Stop::Failed(error)) => Err(error),
        }
    }

    /// What it has shown that no output holds.
    pub fn effects(&self) -> impl Iterator<Item = Effect> {
        let has_several_codes = self.codes.iter().any(|code| *code != self.codes[0]);
        self.unused.iter().cloned().map(Effect::Said).chain(has_several_codes.then_some(Effect::CodesDiffer))
    }

    fn stage(&mut self, stage: &'a Stage, client: &Client) -> Result<(), Stop> {
        let gives_codes = stage.calls.iter().flat_map(|call| &call.replies).any(|reply| reply.exit.is_some());
        let is_driving = stage.for_each.is_some() && stage.for_each == self.service.driver;
        for index in 0..stage.for_each.map_or(1, |port| self.scope.inputs[port].len()) {
            self.scope.current = stage.for_each.map(|port| (port, index));
            self.codes.extend(gives_codes.then_some(0));
            self.marks.extend(is_driving.then(|| "#record".to_owned()));
            let mut is_taken = false;
            for call in &stage.calls {
                if !(call.is_otherwise && is_taken) && self.is_due(call)? {
                    self.exchange(call, client)?;
                    is_taken = true;
                }
            }
            if let (false, Some(port)) = (is_taken, stage.for_each) {
                let name = &self.service.shapes[port].name;
                return Err(Stop::Unsendable(format!("no request takes a record of {name}; add one for it")));
            }
        }
        self.marks.extend(is_driving.then(|| "#end".to_owned()));
        Ok(())
    }

    fn is_due(&self, call: &Call) -> Result<bool, Stop> {
        call.when.iter().try_fold(true, |is_due, condition| Ok(is_due && self.scope.holds(condition)?))
    }

    fn exchange(&mut self, call: &'a Call, client: &Client) -> Result<(), Stop> {
        let mut message = message::make(call, &self.scope)?;
        if !self.cookies.is_empty() {
            let cookies: Vec<_> = self.cookies.iter().map(|(name, value)| format!("{name}={value}")).collect();
            message.headers.push(("Cookie".to_owned(), cookies.join("; ")));
        }
        self.transcript.iter_mut().for_each(|transcript| message.show(transcript));
        let response = client.send(&message, &call.label)?;
        self.transcript.iter_mut().for_each(|transcript| response.show(transcript));
        response.header("set-cookie").for_each(|cookie| self.set_cookie(&cookie));
        for marks in response.header(MARKS) {
            self.marks.extend(marks.split(',').map(str::to_owned));
        }
        let has_status = |reply: &&Reply| reply.statuses.iter().any(|it| it.contains(&response.status));
        let taken = match call.replies.iter().find(has_status) {
            Some(reply) => self.take(reply, &response, &call.label),
            None => Err(Stop::Ended(Ending::Status(response.status))),
        };
        taken.map_err(|stop| {
            let body = String::from_utf8_lossy(&response.body[..response.body.len().min(QUOTED)]);
            let body = body.split_whitespace().collect::<Vec<_>>().join(" ");
            self.last_said = format!("{} answered {} {body}\n", call.label, response.status);
            match stop {
                Stop::Unreadable(why) => Stop::Ended(Ending::NoAnswer(format!("the response to {} {why}", call.label))),
                stop => stop,
            }
        })
    }

    fn set_cookie(&mut self, header: &str) {
        let mut parts = header.split(';').map(|part| part.trim().split_once('='));
        let Some((name, value)) = parts.next().flatten() else { return };
        // No case lasts long enough for a cookie to expire, unless it is being removed.
        let is_removed = parts.flatten().any(|(attribute, value)| match &*attribute.to_ascii_lowercase() {
            "max-age" => value.parse::<i64>().is_ok_and(|seconds| seconds <= 0),
            "expires" => value.contains("1970"),
            _ => false,
        });
        if is_removed {
            self.cookies.shift_remove(name);
        } else {
            self.cookies.insert(name.to_owned(), value.to_owned());
        }
    }

    fn take(&mut self, reply: &'a Reply, response: &Response, label: &str) -> Result<(), Stop> {
        let json = if response.body.is_empty() { Err("has no body".to_owned()) } else { Json::parse(&response.body) };
        let origin = Origin { response, json: json.as_ref() };
        for (name, template) in &reply.keep {
            match self.scope.value(template, Some(origin))? {
                Some(value) => self.scope.kept.insert(name, value),
                None => self.scope.kept.remove(&**name),
            };
        }
        for target in &reply.targets {
            self.add_records(target, origin)?;
        }
        if let (Some(template), Some(code)) = (&reply.exit, self.codes.last_mut()) {
            let value = self.scope.value(template, Some(origin))?;
            let number = value.as_ref().and_then(Json::text).and_then(decimal);
            let whole = number.and_then(|number| number.to_string().parse().ok());
            *code = whole.ok_or_else(|| Stop::Unreadable("has no whole number for `exit`".to_owned()))?;
        }
        let mut unused = BTreeSet::new();
        match &json {
            _ if response.is_taken_whole() || response.body.trim_ascii().is_empty() => {}
            Ok(json) => json.add_unused("", &mut unused),
            Err(_) => _ = unused.insert(String::new()),
        }
        for pointer in unused {
            self.unused.insert(format!("{} of {label}", if pointer.is_empty() { "the body" } else { &pointer }));
        }
        Ok(())
    }

    fn add_records(&mut self, target: &Target, origin: Origin) -> Result<(), Stop> {
        if !target.reads_json() {
            return self.add_record(target, origin, &[]);
        }
        let place = if target.pointer.is_empty() { "its top" } else { &target.pointer };
        let json = origin.json()?.at(&target.pointer);
        let json = json.ok_or_else(|| Stop::Unreadable(format!("has nothing at {place}")))?;
        let items = match (&json.value, target.is_array) {
            (Value::Array(items), true) => &items[..],
            // Some libraries write an empty list so.
            (Value::Null, true) => &[],
            (_, true) => return Err(Stop::Unreadable(format!("has no array at {place}"))),
            (_, false) => std::slice::from_ref(json),
        };
        if items.is_empty() {
            json.take();
        }
        let mut answered = BTreeSet::new();
        for item in
            items.iter().filter(|_| target.rest == Some(Rest::Given) && target.has_like_names && target.is_array)
        {
            answered
                .extend((0..).zip(self.by_like_names(target, item)?).filter_map(|(field, value)| value.map(|_| field)));
        }
        let answered = Vec::from_iter(answered);
        items.iter().try_for_each(|item| self.add_record(target, Origin { json: Ok(item), ..origin }, &answered))
    }

    /// `answered` are the fields that the response gives for some record.
    fn add_record(&mut self, target: &Target, origin: Origin, answered: &[usize]) -> Result<(), Stop> {
        let (port, shape) = (target.port, &self.service.shapes[target.port]);
        let mut values =
            if target.has_like_names { self.by_like_names(target, origin.json()?)? } else { shape.unfilled() };
        for (field, template) in &target.fields {
            values[*field] = self.scope.value(template, Some(origin))?;
            if values[*field].as_ref().is_some_and(|value| !value.is_plain()) {
                return Err(not_plain(shape.name_of(*field)));
            }
        }
        match target.rest {
            Some(Rest::Blank) => {
                values.iter_mut().for_each(|value| _ = value.take_if(|value| value.is_null()));
                shape.complete(&mut values, &shape.blank());
            }
            Some(Rest::Given) => {
                if let Some(mut given) = self.given(target, &values) {
                    // A field that the spec looks for in the response must be there, and so must one that another record has.
                    target.fields.iter().map(|(field, _)| field).chain(answered).for_each(|&field| given[field] = None);
                    shape.complete(&mut values, &given);
                }
            }
            None => {}
        }
        // The comparer finds a field that one side lacks, but not one that both do.
        if let Some(field) = shape.first_unfilled(&values).filter(|_| self.service.is_original) {
            return Err(Stop::Unreadable(format!("gives no {field} of {}; map it, or set `rest`", shape.name)));
        }
        shape.write(&values, &mut self.outputs[port]).map_err(Stop::Unreadable)?;
        self.counts[port] += 1;
        let is_too_long = self.outputs[port].len() as u64 > self.service.files.output_cap;
        if is_too_long { Err(Stop::Ended(Ending::OutputCap)) } else { Ok(()) }
    }

    /// The fields that have the names of the members of `json`, but for those that the spec fills otherwise.
    fn by_like_names(&self, target: &Target, json: &Json) -> Result<Values, Stop> {
        let shape = &self.service.shapes[target.port];
        let (bound, mut values) = (shape.bind(json, &self.scope.bindings[target.port][1]), shape.unfilled());
        if !matches!(json.value, Value::Object(_)) && (!json.is_plain() || bound[0].0.is_none()) {
            return Err(Stop::Unreadable(format!("has no object for {}; point `from` or `each` at it", shape.name)));
        }
        for (field, member) in bound.into_iter().filter_map(|(field, member)| Some((field?, member))) {
            if target.fields.iter().all(|(own, _)| *own != field) && values[field].replace(member.take()).is_some() {
                return Err(Stop::Unreadable(format!("has two members for {}", shape.name_of(field))));
            }
        }
        Ok(values)
    }

    /// The record that an update was given: the one that is being sent, the one with the key of `values`, or else
    /// the one in the place of its next record.
    fn given(&mut self, target: &Target, values: &Values) -> Option<Values> {
        let port = target.port;
        let (shape, records) = (&self.service.shapes[port], &self.scope.inputs[port]);
        let by_key = || records.iter().map(|record| shape.key_of(&record.values)).zip(0..).collect();
        let index = match self.scope.current {
            Some((sent, index)) if sent == port && !target.is_array => index,
            _ if shape.key.is_empty() => self.counts[port],
            _ => *self.keys.entry(port).or_insert_with(by_key).get(&shape.key_of(values))?,
        };
        records.get(index).map(|record| record.values.clone())
    }
}
