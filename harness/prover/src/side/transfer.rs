//! From a case's bytes to the entry function's arguments, and between its results and the outputs.

use num_traits::ToPrimitive;
use yang_side::{Ending, Feed, Observation};

use super::{
    Twin,
    binding::{Argument, Count, Data, Output},
    cell::{Fit, Record},
};
use crate::{
    ty::{Length, Ty},
    value::Value,
};

/// The exit code of a refusal that carries none.
const REFUSED: i32 = 1;

impl Argument {
    /// The data set that it writes.
    pub(super) fn written(&self) -> Option<&Data> {
        match self {
            Self::Read(_) => None,
            Self::Changed(data) => Some(data),
            Self::Fixed(_, data) => data.as_ref(),
        }
    }
}

impl Twin {
    fn read(&self, data: &Data, bytes: &[u8]) -> Fit<Value> {
        let (format, name) = (&self.formats[data.port], &self.setting.ports[data.port].name);
        let Some((count, cell)) = &data.records else {
            return Ok(Value::bytes(bytes));
        };
        let mut scratch = Vec::new();
        let records = format.records(bytes).map(|bytes| {
            let bytes = bytes.map_err(|error| format!("{name}: {error}"))?;
            cell.read(&Record { format, bytes, slots: format.slots(bytes, &mut scratch) })
        });
        let mut records = records.collect::<Fit<Vec<_>>>()?;
        match (*count, records.len()) {
            (Count::One, 1) => Ok(records.remove(0)),
            (Count::Optional, found @ (0 | 1)) => Ok(Value::variant(found, records)),
            (Count::Many(length), found) if !matches!(length, Length::Array(wanted) if wanted != found) => {
                Ok(Value::list(records))
            }
            _ => Err(format!("{name} does not hold the number of records that the twin takes")),
        }
    }

    fn write(&self, data: &Data, value: &Value, feed: &Feed) -> Fit<Vec<u8>> {
        let format = &self.formats[data.port];
        let Some((count, cell)) = &data.records else {
            return Ok(value.to_bytes());
        };
        let mut before = data.is_in_place.then(|| format.records(feed.inputs[data.port]));
        let (mut file, mut record) = (Vec::new(), Vec::new());
        for value in if *count == Count::One { std::slice::from_ref(value) } else { value.parts() } {
            let read = before.as_mut().and_then(Iterator::next).and_then(Result::ok).unwrap_or_default();
            record.clear();
            record.extend(read.iter().chain(format.blank().iter().skip(read.len())));
            cell.write(format, value, &mut record)?;
            format.append(format.used(&record), &mut file).map_err(|error| error.to_string())?;
        }
        Ok(file)
    }

    pub(super) fn arguments(&self, feed: &Feed) -> Fit<Vec<Value>> {
        let function = &self.program.functions[self.binding.entry];
        let argument = |((argument, param), ty): ((&Argument, &crate::ir::Param), &Ty)| {
            let value = match argument {
                Argument::Read(data) | Argument::Changed(data) => self.read(data, feed.inputs[data.port])?,
                Argument::Fixed(value, _) => value.clone(),
            };
            // A binary field can hold more than its picture says.
            if !self.program.types.admits(ty, &value) {
                return Err(format!("a value does not fit the type of `{}`", function.locals[param.local].name));
            }
            Ok(value)
        };
        self.binding.arguments.iter().zip(&function.params).zip(function.param_types()).map(argument).collect()
    }

    /// What a run that returned `values`, its result and then its `&mut` arguments, leaves behind.
    pub(super) fn observe(&self, values: &[Value], feed: &Feed) -> Fit<Observation> {
        let ports = &self.setting.ports;
        let mut seen = Observation::ended(Ending::Exit(0), ports.len());
        let result = match (&self.binding.refusal, &values[0]) {
            (None, result) => result,
            (Some(_), Value::Parts(0, result)) => &result[0],
            (Some(ty), error) => {
                let error = &error.parts()[0];
                let code = match (self.program.types.codes(ty), error) {
                    (Some(codes), _) => codes[error.tag()].discriminant.to_i32(),
                    (_, Value::Int(code)) => code.to_i32(),
                    _ => Some(REFUSED),
                };
                seen.ending =
                    Ending::Exit(code.filter(|code| *code != 0).ok_or("it refused with a code that is 0 or no `i32`")?);
                seen.log = format!("refused: {}\n", self.program.types.show(ty, error));
                // A refusal writes nothing, and leaves each data set that it would update as it was.
                seen.outputs = ports
                    .iter()
                    .zip(&feed.inputs)
                    .map(|(port, input)| port.role.is_written().then(|| input.to_vec()))
                    .collect();
                return Ok(seen);
            }
        };
        self.put(&self.binding.result, result, feed, &mut seen)?;
        for (data, value) in self.binding.arguments.iter().filter_map(Argument::written).zip(&values[1..]) {
            seen.outputs[data.port] = Some(self.write(data, value, feed)?);
        }
        Ok(seen)
    }

    fn put(&self, output: &Output, value: &Value, feed: &Feed, seen: &mut Observation) -> Fit<()> {
        match output {
            Output::Data(data) => seen.outputs[data.port] = Some(self.write(data, value, feed)?),
            Output::Exit => seen.ending = Ending::Exit(value.number().to_i32().ok_or("its exit code is no `i32`")?),
            Output::Parts(parts) => {
                parts.iter().zip(value.parts()).try_for_each(|(part, value)| self.put(part, value, feed, seen))?
            }
        }
        Ok(())
    }

    pub(super) fn read_back(&self, data: &Data, seen: &Observation) -> Option<Value> {
        self.read(data, seen.outputs[data.port].as_ref()?).ok()
    }

    /// The result that the twin would have to return for this to be observed of it.
    pub(super) fn result_of(&self, seen: &Observation) -> Option<Value> {
        let Ending::Exit(code) = seen.ending else {
            return None;
        };
        let Some(ty) = &self.binding.refusal else {
            return self.get(&self.binding.result, code, seen);
        };
        let error = match self.program.types.codes(ty) {
            _ if code == 0 => None,
            Some(codes) => {
                codes.iter().position(|variant| variant.discriminant == code.into()).map(|tag| Value::variant(tag, []))
            }
            None if ty.is_integer() => Some(Value::int(code)),
            None => self
                .program
                .types
                .fields(ty)
                .filter(|fields| fields.is_empty() && code == REFUSED)
                .map(|_| Value::unit()),
        };
        Some(match error {
            Some(error) => Value::variant(1, [error]),
            None => Value::variant(0, [self.get(&self.binding.result, code, seen)?]),
        })
    }

    fn get(&self, output: &Output, code: i32, seen: &Observation) -> Option<Value> {
        match output {
            Output::Data(data) => self.read_back(data, seen),
            Output::Exit => Some(Value::int(code)),
            Output::Parts(parts) => {
                parts.iter().map(|part| self.get(part, code, seen)).collect::<Option<Vec<_>>>().map(Value::list)
            }
        }
    }
}
