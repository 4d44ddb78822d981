//! Telling whether a class can remember anything of a case. One that cannot need not be loaded anew for the next, so
//! the JVM keeps what it has compiled of it.

use super::{
    class::{Class, Member},
    code::{Code, Instruction, Operands},
};

const STATIC: usize = 0x8;
const FINAL: usize = 0x10;
pub const SYNTHETIC: usize = 0x1000;
const ENUM: usize = 0x4000;

/// Classes whose objects never change, and depend only on what they are made from.
const VALUES: [&str; 9] = [
    "java/lang/Enum",
    "java/lang/String",
    "java/math/BigDecimal",
    "java/math/BigInteger",
    "java/math/MathContext",
    "java/math/RoundingMode",
    "java/nio/charset/StandardCharsets",
    "java/time/format/DateTimeFormatter",
    "java/util/regex/Pattern",
];
/// Classes of which that is true where `of` or `valueOf` has made them.
const MADE_VALUES: [&str; 7] = [
    "java/lang/Character",
    "java/lang/Integer",
    "java/lang/Long",
    "java/time/LocalDate",
    "java/util/List",
    "java/util/Map",
    "java/util/Set",
];

/// Whether a method runs when its class is loaded, or when another is that switches on it.
pub fn is_initialiser(class: &Class, method: &Member) -> bool {
    let name = class.text(method.head[1]);
    name == "<clinit>" || (class.flags & ENUM != 0 && ["<init>", "$values", "values"].contains(&name))
}

/// Whether all its static fields are constants, worked out with no decision and from nothing but other constants.
pub fn is_stateless(class: &Class) -> bool {
    let (is_enum, is_made_up) = (class.flags & ENUM != 0, class.flags & SYNTHETIC != 0);
    let is_pure = |instruction: &Instruction| {
        let [owner, name, _] = class.member(instruction.constant());
        match instruction.opcode {
            // Reading a static field. Another class of the program's is held to all this too.
            178 => VALUES.contains(&owner) || !(owner.starts_with("java") || owner.starts_with("jdk/")),
            // Calls. The compiler's table for a switch asks an enum for its values.
            182..=185 => {
                VALUES.contains(&owner) && !["toCharArray", "getBytes", "split", "matcher"].contains(&name)
                    || MADE_VALUES.contains(&owner) && ["of", "valueOf"].contains(&name)
                    || is_enum && (name == "clone" || owner == class.name() && ["<init>", "$values"].contains(&name))
                    || is_made_up && ["values", "ordinal"].contains(&name)
            }
            // Arrays, which only the compiler's own are sure never to change.
            188 => is_made_up,
            189 => is_enum && class.class_name(instruction.constant()) == class.name(),
            186 | 197 => false,
            167 => true,
            _ => matches!(instruction.operands, Operands::Bytes(_)),
        }
    };
    let is_constant = |field: &Member| field.head[0] & FINAL != 0 || (field.head[0] & STATIC == 0 && !is_enum);
    let mut initialisers = class.methods.iter().filter(|it| is_initialiser(class, it));
    class.fields.iter().all(is_constant)
        && initialisers.all(|it| {
            let code = class.attribute(&it.attributes, "Code").and_then(|code| Code::read(class, code));
            code.is_some_and(|code| code.instructions.iter().all(is_pure))
        })
}
