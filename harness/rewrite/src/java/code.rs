//! A method's instructions, and writing them again with others between. No type on the stack or in a variable changes
//! at any jump, so the frames that the verifier needs are only moved.

use super::class::{Attribute, Bytes, Class, put, put_attributes};

pub const IFEQ: u8 = 153;
pub const IFNE: u8 = 154;
const GOTO_W: u8 = 200;
const TABLESWITCH: u8 = 170;
const LOOKUPSWITCH: u8 = 171;

#[derive(Clone)]
pub struct Instruction<'a> {
    /// Where it begins in the code as it was read.
    pub at: usize,
    pub opcode: u8,
    pub operands: Operands<'a>,
    /// The instructions to put before it. A jump to it comes to these.
    pub before: Vec<u8>,
}

#[derive(Clone)]
pub enum Operands<'a> {
    Bytes(std::borrow::Cow<'a, [u8]>),
    Jump(usize),
    /// The default's target, and each key with its own.
    Switch(usize, Vec<(i32, usize)>),
}

impl Instruction<'_> {
    /// The number of the constant that it uses, if it is one that does.
    pub fn constant(&self) -> usize {
        let Operands::Bytes(bytes) = &self.operands else { return 0 };
        Bytes(bytes).number(2).unwrap_or_default()
    }
}

pub struct Code<'a> {
    /// The most values on its stack, and its count of variables.
    sizes: [usize; 2],
    length: usize,
    pub instructions: Vec<Instruction<'a>>,
    /// The start, the end, the target and the class of each handler.
    pub handlers: Vec<[usize; 4]>,
    attributes: Vec<Attribute<'a>>,
    /// Where the code of each line begins, in order.
    lines: Vec<(usize, u32)>,
}

fn instruction<'a>(rest: &mut Bytes<'a>, at: usize) -> Option<Instruction<'a>> {
    let opcode = rest.number(1)? as u8;
    let signed = |rest: &mut Bytes| rest.number(4).map(|it| it as i32);
    let target = |offset: i32| at.checked_add_signed(offset as isize);
    let operands = match opcode {
        IFEQ..=168 | 198 | 199 => Operands::Jump(target((rest.number(2)? as i16).into())?),
        GOTO_W | 201 => Operands::Jump(target(signed(rest)?)?),
        TABLESWITCH | LOOKUPSWITCH => {
            let (_padding, default, first) = (rest.take(3 - at % 4)?, target(signed(rest)?)?, signed(rest)?);
            let keys = match opcode {
                TABLESWITCH => {
                    (first..=signed(rest)?).map(|key| Some((key, target(signed(rest)?)?))).collect::<Option<_>>()
                }
                _ => (0..first).map(|_| Some((signed(rest)?, target(signed(rest)?)?))).collect(),
            };
            Operands::Switch(default, keys?)
        }
        _ => Operands::Bytes(
            rest.take(match opcode {
                16 | 18 | 21..=25 | 54..=58 | 169 | 188 => 1,
                17 | 19 | 20 | 132 | 178..=184 | 187 | 189 | 192 | 193 => 2,
                // `wide`, before `iinc` or before another.
                196 if rest.0.first() == Some(&132) => 5,
                196 | 197 => 3,
                185 | 186 => 4,
                202.. => return None,
                _ => 0,
            })?
            .into(),
        ),
    };
    Some(Instruction { at, opcode, operands, before: Vec::new() })
}

impl<'a> Code<'a> {
    pub fn read(class: &Class<'a>, attribute: &'a [u8]) -> Option<Self> {
        let mut rest = Bytes(attribute);
        let (sizes, length) = ([rest.number(2)?, rest.number(2)?], rest.number(4)?);
        let (mut code, mut instructions) = (Bytes(rest.take(length)?), Vec::new());
        while !code.0.is_empty() {
            let at = length - code.0.len();
            instructions.push(instruction(&mut code, at)?);
        }
        let handlers = rest.list(|it| Some([it.number(2)?, it.number(2)?, it.number(2)?, it.number(2)?]))?;
        let attributes = rest.attributes()?;
        let table = class.attribute(&attributes, "LineNumberTable");
        let mut lines =
            table.and_then(|it| Bytes(it).list(|it| Some((it.number(2)?, it.number(2)? as u32)))).unwrap_or_default();
        lines.sort();
        Some(Self { sizes, length, instructions, handlers, attributes, lines })
    }

    /// The line of the instruction at an offset, or 0.
    pub fn line(&self, at: usize) -> u32 {
        self.lines[..self.lines.partition_point(|it| it.0 <= at)].last().map_or(0, |it| it.1)
    }

    pub fn last_line(&self) -> u32 {
        self.lines.iter().map(|it| it.1).max().unwrap_or_default()
    }

    /// The attribute, with a `prologue` to which no jump returns. There is none if the code has grown too long.
    pub fn write(&self, class: &Class, prologue: &[u8]) -> Option<Vec<u8>> {
        // The first round finds where each instruction goes, and the second can then write the jumps.
        let (mut moved, mut code) = (vec![0; self.length + 1], Vec::new());
        for is_final in [false, true] {
            code = prologue.to_vec();
            for Instruction { at, opcode, operands, before } in &self.instructions {
                moved[*at] = code.len();
                code.extend(before);
                let here = code.len();
                let offset =
                    |target: &usize| Some(if is_final { *moved.get(*target)? as i32 - here as i32 } else { 0 });
                code.push(*opcode);
                match operands {
                    Operands::Bytes(bytes) => code.extend(bytes.iter()),
                    Operands::Jump(target) if *opcode >= GOTO_W => code.extend(offset(target)?.to_be_bytes()),
                    Operands::Jump(target) => code.extend(i16::try_from(offset(target)?).ok()?.to_be_bytes()),
                    Operands::Switch(default, keys) => {
                        code.resize(code.len().next_multiple_of(4), 0);
                        let is_table = *opcode == TABLESWITCH;
                        let mut numbers = vec![offset(default)?];
                        numbers.extend(if is_table {
                            vec![keys.first()?.0, keys.last()?.0]
                        } else {
                            vec![keys.len() as i32]
                        });
                        for (key, target) in keys {
                            numbers.extend((!is_table).then_some(*key).into_iter().chain([offset(target)?]));
                        }
                        code.extend(numbers.into_iter().flat_map(i32::to_be_bytes));
                    }
                }
            }
            moved[self.length] = code.len();
        }
        let (mut out, moved) = (Vec::new(), |at: usize| moved.get(at).copied());
        // A call of the probe has at most three arguments of its own.
        put(&mut out, 2, self.sizes[0] + 3)?;
        put(&mut out, 2, self.sizes[1])?;
        put(&mut out, 4, u16::try_from(code.len()).ok()?.into())?;
        out.extend(code);
        put(&mut out, 2, self.handlers.len())?;
        for &[start, end, target, caught] in &self.handlers {
            [moved(start)?, moved(end)?, moved(target)?, caught].into_iter().try_for_each(|it| put(&mut out, 2, it))?;
        }
        let mut attributes = Vec::new();
        for &(name, bytes) in &self.attributes {
            let (mut rest, mut table) = (Bytes(bytes), bytes.get(..2)?.to_vec());
            match class.text(name) {
                "StackMapTable" => move_frames(rest, &moved, &mut table)?,
                "LineNumberTable" => {
                    _ = rest
                        .list(|it| put(&mut table, 2, moved(it.number(2)?)?).and(put(&mut table, 2, it.number(2)?)))?
                }
                "LocalVariableTable" | "LocalVariableTypeTable" => {
                    _ = rest.list(|it| {
                        let (start, length) = (it.number(2)?, it.number(2)?);
                        put(&mut table, 2, moved(start)?)?;
                        put(&mut table, 2, moved(start + length)?.checked_sub(moved(start)?)?)?;
                        it.take(6).map(|rest| table.extend(rest))
                    })?
                }
                // The rest, such as annotations on types in the code, cannot be read by a running program.
                _ => continue,
            }
            attributes.push((name, table));
        }
        put_attributes(&mut out, &attributes).map(|()| out)
    }
}

/// Each frame is placed by its distance from the one before. All are written in the forms that have two bytes for that.
fn move_frames(mut rest: Bytes, moved: &dyn Fn(usize) -> Option<usize>, out: &mut Vec<u8>) -> Option<()> {
    const SAME_WITH_ONE: usize = 247;
    const SAME: usize = 251;
    const FULL: usize = 255;
    let types = |rest: &mut Bytes, count: usize, out: &mut Vec<u8>| {
        (0..count).try_for_each(|_| {
            let tag = rest.number(1)?;
            put(out, 1, tag)?;
            match tag {
                7 => put(out, 2, rest.number(2)?),
                // An object that is not yet constructed goes by the offset of its `new`.
                8 => put(out, 2, moved(rest.number(2)?)?),
                _ => Some(()),
            }
        })
    };
    let (mut old_next, mut new_next) = (0, 0);
    for _ in 0..rest.number(2)? {
        let (form, distance) = match rest.number(1)? {
            form @ ..64 => (SAME, form),
            form @ 64..128 => (SAME_WITH_ONE, form - 64),
            form => (form, rest.number(2)?),
        };
        let at = moved(old_next + distance)?;
        put(out, 1, form).and(put(out, 2, at.checked_sub(new_next)?))?;
        (old_next, new_next) = (old_next + distance + 1, at + 1);
        match form {
            SAME_WITH_ONE => types(&mut rest, 1, out)?,
            FULL => (0..2).try_for_each(|_| {
                let count = rest.number(2)?;
                put(out, 2, count).and_then(|()| types(&mut rest, count, out))
            })?,
            form => types(&mut rest, form.saturating_sub(SAME), out)?,
        }
    }
    Some(())
}
