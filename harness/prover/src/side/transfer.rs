//! From a case's bytes to the entry function's arguments, and between its results and the outputs.

use std::sync::Arc;

use num_traits::ToPrimitive;
use yang_side::{Ending, Feed, Observation};

use super::{
    Twin, abend,
    binding::{Argument, Data, Output},
    cell::Fit,
};
use crate::{
    concrete::{Activation, CONTRACT_STEPS, Fault, Machine},
    ty::Ty,
    value::Value,
};

/// The exit code of an objection that carries none.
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

    /// The arguments as the compiled code takes them. `None` if that is just as they are.
    pub(super) fn with_origins(&self, args: &[Value], feed: &Feed) -> Option<Vec<Value>> {
        let mut marked = None;
        for (at, argument) in self.binding.arguments.iter().enumerate() {
            if let Argument::Read(data) | Argument::Changed(data) = argument
                && let Some((count, _)) = data.records
                && self.groups(data).next().is_some()
            {
                let records = count.records_mut(&mut marked.get_or_insert_with(|| args.to_vec())[at]);
                self.mark_origins(data, records, feed.inputs[data.port]);
            }
        }
        marked
    }

    /// What a run on `args` that returned `values`, its result and then its `&mut` arguments, leaves behind.
    pub(super) fn observe(&self, args: &[Value], mut values: Vec<Value>, feed: &Feed) -> Fit<Observation> {
        let ports = &self.setting.ports;
        let mut seen = Observation::ended(Ending::Exit(0), ports.len());
        let (result, changed) = values.split_first_mut().expect("a call gives its result");
        let mut is_exact = match (&self.binding.objection, result) {
            (None, result) => self.put(&self.binding.result, result, feed, &mut seen)?,
            (Some(_), Value::Parts(0, ok)) => {
                self.put(&self.binding.result, &mut Arc::make_mut(ok)[0], feed, &mut seen)?
            }
            (Some(ty), error) => {
                let (types, error) = (&self.program.types, &error.parts()[0]);
                // An error has no records, so what the result would have written is as it was.
                let as_given = ports.iter().zip(&feed.inputs);
                seen.outputs = as_given.map(|(port, input)| port.role.is_written().then(|| input.to_vec())).collect();
                let Some(code) = abend::code(types, ty, error)? else {
                    seen.ending = Ending::Exit(self.exit_code(ty, error)?);
                    seen.log = format!("refused: {}\n", types.show(ty, error));
                    // Nothing is written, so the `&mut` arguments are as they came, whatever the twin did to them.
                    let given = self.binding.arguments.iter().zip(args).filter(|(it, _)| it.written().is_some());
                    let given: Vec<_> = given.map(|(_, value)| value.clone()).collect();
                    if *changed != *given {
                        changed.clone_from_slice(&given);
                        self.hold_to_contract(args, values, &mut seen);
                    }
                    return Ok(seen);
                };
                seen.ending = Ending::Abend(code);
                true
            }
        };
        for (data, value) in self.binding.arguments.iter().filter_map(Argument::written).zip(changed) {
            is_exact &= self.put_data(data, value, feed, &mut seen)?;
        }
        if !is_exact {
            self.hold_to_contract(args, values, &mut seen);
        }
        Ok(seen)
    }

    /// The proof is of the twin's values. Where the records hold other `values`, it says nothing of them.
    fn hold_to_contract(&self, args: &[Value], values: Vec<Value>, seen: &mut Observation) {
        seen.ending = match self.postcondition(args, values) {
            Ok(()) => return,
            Err(Fault::Failed(check)) => {
                let span = self.program.checks[check].span;
                let at = self.source.place(span);
                let fault = format!("{at}: `{}` does not hold of the records as written", self.source.quote(span));
                seen.trace.stopped_at = Some(at);
                Ending::BrokenContract(fault)
            }
            Err(_) => {
                Ending::BrokenContract("the postcondition could not be evaluated on the records as written".into())
            }
        };
    }

    /// Evaluates the postcondition on a result and then the `&mut` arguments.
    pub(super) fn postcondition(&self, args: &[Value], values: Vec<Value>) -> Result<(), Fault> {
        let function = &self.program.functions[self.binding.entry];
        let params = function.params.iter().zip(&self.binding.arguments);
        let changed = params.filter(|(_, argument)| argument.written().is_some()).map(|(param, _)| param.local);
        let mut activation = Activation::new(&self.program, self.binding.entry, args);
        for (local, value) in [function.result].into_iter().chain(changed).zip(values) {
            activation.locals[local] = Some(value);
        }
        let mut machine = Machine::new(&self.program);
        machine.fuel = CONTRACT_STEPS;
        machine.leave(&mut activation)
    }

    fn exit_code(&self, ty: &Ty, error: &Value) -> Fit<i32> {
        let code = match (self.program.types.codes(ty), error) {
            (Some(codes), _) => codes[error.tag()].discriminant.to_i32(),
            (_, Value::Int(code)) => code.to_i32(),
            _ => Some(REFUSED),
        };
        Ok(code.filter(|code| *code != 0).ok_or("it refused with a code that is 0 or no `i32`")?)
    }

    /// Whether the outputs hold just `value`. If not, `value` becomes what they hold.
    fn put(&self, output: &Output, value: &mut Value, feed: &Feed, seen: &mut Observation) -> Fit<bool> {
        let mut is_exact = true;
        match (output, value) {
            (Output::Data(data), value) => is_exact = self.put_data(data, value, feed, seen)?,
            (Output::Parts(parts), Value::Parts(_, values)) => {
                for (part, value) in parts.iter().zip(Arc::make_mut(values)) {
                    is_exact &= self.put(part, value, feed, seen)?;
                }
            }
            (_, code) => seen.ending = Ending::Exit(code.number().to_i32().ok_or("its exit code is no `i32`")?),
        }
        Ok(is_exact)
    }

    fn put_data(&self, data: &Data, value: &mut Value, feed: &Feed, seen: &mut Observation) -> Fit<bool> {
        let (bytes, is_exact) = self.write(data, value, feed)?;
        seen.outputs[data.port] = Some(bytes);
        Ok(is_exact)
    }

    pub(super) fn read_back(&self, data: &Data, seen: &Observation) -> Option<Value> {
        self.read(data, seen.outputs[data.port].as_ref()?).ok()
    }

    /// The result that the twin would have to return for this to be observed of it.
    pub(super) fn result_of(&self, seen: &Observation) -> Option<Value> {
        let code = match seen.ending {
            Ending::Exit(code) => code,
            Ending::Abend(code) => {
                let error = abend::with_code(&self.program.types, self.binding.objection.as_ref()?, code)?;
                return Some(Value::variant(1, [error]));
            }
            _ => return None,
        };
        let Some(ty) = &self.binding.objection else {
            return self.get(&self.binding.result, code, seen);
        };
        let error = match self.program.types.codes(ty) {
            _ if code == 0 || abend::is_named(&self.program.types, ty) => None,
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
