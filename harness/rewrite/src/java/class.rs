//! A class file, read as far as rewriting its code needs. Chapter 4 of the JVM's specification has the format.

/// Big-endian numbers and runs of bytes, taken from the front.
#[derive(Clone, Copy)]
pub struct Bytes<'a>(pub &'a [u8]);

impl<'a> Bytes<'a> {
    pub fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    pub fn number(&mut self, size: usize) -> Option<usize> {
        Some(self.take(size)?.iter().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    }

    /// A list behind its count of two bytes.
    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.number(2)?).map(|_| read(self)).collect()
    }

    pub fn attributes(&mut self) -> Option<Vec<Attribute<'a>>> {
        self.list(|bytes| Some((bytes.number(2)?, bytes.number(4).and_then(|length| bytes.take(length))?)))
    }
}

/// Appends a number of `size` bytes, if it fits them.
pub fn put(out: &mut Vec<u8>, size: usize, number: usize) -> Option<()> {
    (number >> (8 * size) == 0).then(|| out.extend(&number.to_be_bytes()[size_of::<usize>() - size..]))
}

pub fn put_attributes(out: &mut Vec<u8>, attributes: &[(usize, impl AsRef<[u8]>)]) -> Option<()> {
    put(out, 2, attributes.len())?;
    attributes.iter().try_for_each(|(name, bytes)| {
        put(out, 2, *name).and(put(out, 4, bytes.as_ref().len())).map(|()| out.extend(bytes.as_ref()))
    })
}

/// The number of its name in the pool, and its content.
pub type Attribute<'a> = (usize, &'a [u8]);

const TEXT: u8 = 1;
const INTEGER: u8 = 3;
const CLASS: u8 = 7;
const STRING: u8 = 8;
const METHOD: u8 = 10;
const NAME_AND_TYPE: u8 = 12;

pub struct Member<'a> {
    /// Its flags, and the numbers of its name and its descriptor.
    pub head: [usize; 3],
    pub attributes: Vec<Attribute<'a>>,
}

pub struct Class<'a> {
    bytes: &'a [u8],
    /// By its number, each constant's tag and content.
    pool: Vec<(u8, &'a [u8])>,
    /// Where the pool ends, where the methods begin, and where they end.
    bounds: [usize; 3],
    this: usize,
    pub flags: usize,
    pub fields: Vec<Member<'a>>,
    pub methods: Vec<Member<'a>>,
    attributes: Vec<Attribute<'a>>,
}

impl<'a> Class<'a> {
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let mut rest = Bytes(bytes.strip_prefix(b"\xCA\xFE\xBA\xBE")?.get(4..)?);
        let (count, mut pool) = (rest.number(2)?, vec![(0, &[][..])]);
        while pool.len() < count {
            let tag = rest.number(1)? as u8;
            let length = match tag {
                TEXT => rest.number(2)?,
                CLASS | STRING | 16 | 19 | 20 => 2,
                15 => 3,
                INTEGER | 4 | 9..=12 | 17 | 18 => 4,
                5 | 6 => 8,
                _ => return None,
            };
            pool.push((tag, rest.take(length)?));
            // A long or a double takes two numbers.
            pool.extend(matches!(tag, 5 | 6).then_some((0, &[][..])));
        }
        let position = |rest: Bytes| bytes.len() - rest.0.len();
        let member = |rest: &mut Bytes<'a>| {
            Some(Member { head: [rest.number(2)?, rest.number(2)?, rest.number(2)?], attributes: rest.attributes()? })
        };
        let (pool_end, flags, this, _parent) = (position(rest), rest.number(2)?, rest.number(2)?, rest.take(2)?);
        let (_interfaces, fields) = (rest.list(|rest| rest.take(2))?, rest.list(member)?);
        let (start, methods) = (position(rest), rest.list(member)?);
        Some(Self {
            bytes,
            pool,
            bounds: [pool_end, start, position(rest)],
            this,
            flags,
            fields,
            methods,
            attributes: rest.attributes()?,
        })
    }

    /// A text of the pool. One that the JVM spells otherwise than UTF-8 does is empty.
    pub fn text(&self, number: usize) -> &'a str {
        self.pool.get(number).filter(|it| it.0 == TEXT).and_then(|it| str::from_utf8(it.1).ok()).unwrap_or_default()
    }

    /// The number that a constant holds at this position.
    fn link(&self, number: usize, position: usize) -> usize {
        self.pool.get(number).and_then(|it| Bytes(it.1.get(2 * position..)?).number(2)).unwrap_or_default()
    }

    pub fn class_name(&self, number: usize) -> &'a str {
        self.text(self.link(number, 0))
    }

    pub fn name(&self) -> &'a str {
        self.class_name(self.this)
    }

    /// The class, the name and the descriptor of a field or a method that the code uses.
    pub fn member(&self, number: usize) -> [&'a str; 3] {
        let named = self.link(number, 1);
        [self.class_name(self.link(number, 0)), self.text(self.link(named, 0)), self.text(self.link(named, 1))]
    }

    fn numbers(&self, tag: u8) -> impl Iterator<Item = usize> {
        (0..self.pool.len()).filter(move |&number| self.pool[number].0 == tag)
    }

    /// The classes that it names.
    pub fn classes(&self) -> impl Iterator<Item = &'a str> {
        self.numbers(CLASS).map(|number| self.class_name(number))
    }

    /// The [members](Self::member) of classes that it calls.
    pub fn called(&self) -> impl Iterator<Item = [&'a str; 3]> {
        self.numbers(METHOD).map(|number| self.member(number))
    }

    pub fn texts(&self) -> impl Iterator<Item = &'a str> {
        self.numbers(TEXT).map(|number| self.text(number))
    }

    pub fn attribute(&self, attributes: &[Attribute<'a>], name: &str) -> Option<&'a [u8]> {
        attributes.iter().find(|it| self.text(it.0) == name).map(|it| it.1)
    }

    /// The name of the file that it was compiled from.
    pub fn source_file(&self) -> Option<&'a str> {
        Some(self.text(Bytes(self.attribute(&self.attributes, "SourceFile")?).number(2)?))
    }

    /// Where constants are added to its pool.
    pub fn additions(&self) -> Additions {
        Additions { first: self.pool.len(), constants: Default::default() }
    }

    /// The class with more constants, and with other code in the methods that are given some.
    pub fn write(&self, added: &Additions, codes: &[Option<Vec<u8>>]) -> Option<Vec<u8>> {
        let ([pool_end, start, end], mut out) = (self.bounds, self.bytes[..8].to_vec());
        put(&mut out, 2, added.first + added.constants.len())?;
        out.extend(&self.bytes[10..pool_end]);
        out.extend(added.constants.iter().flatten().chain(&self.bytes[pool_end..start + 2]));
        for (method, code) in self.methods.iter().zip(codes) {
            method.head.iter().try_for_each(|&number| put(&mut out, 2, number))?;
            let replaced = |&(name, bytes): &Attribute<'a>| {
                (name, code.as_deref().filter(|_| self.text(name) == "Code").unwrap_or(bytes))
            };
            put_attributes(&mut out, &method.attributes.iter().map(replaced).collect::<Vec<_>>())?;
        }
        Some([&out, &self.bytes[end..]].concat())
    }
}

/// Constants to follow a pool's own. Each method gives the number of one. With too many, the class cannot be written.
pub struct Additions {
    first: usize,
    constants: indexmap::IndexSet<Vec<u8>>,
}

impl Additions {
    fn add(&mut self, tag: u8, parts: &[&[u8]]) -> [u8; 2] {
        ((self.first + self.constants.insert_full([&[tag][..], &parts.concat()].concat()).0) as u16).to_be_bytes()
    }

    /// The JVM spells each UTF-16 unit by itself, and zero in two bytes.
    fn text(&mut self, units: impl Iterator<Item = u16>) -> [u8; 2] {
        let spell = |unit: u16| match unit {
            1..0x80 => vec![unit as u8],
            0 | 0x80..0x800 => vec![0xC0 | (unit >> 6) as u8, 0x80 | unit as u8 & 63],
            _ => vec![0xE0 | (unit >> 12) as u8, 0x80 | (unit >> 6) as u8 & 63, 0x80 | unit as u8 & 63],
        };
        let bytes: Vec<_> = units.flat_map(spell).collect();
        self.add(TEXT, &[&(bytes.len() as u16).to_be_bytes(), &bytes])
    }

    pub fn integer(&mut self, number: usize) -> [u8; 2] {
        self.add(INTEGER, &[&(number as u32).to_be_bytes()])
    }

    pub fn string(&mut self, units: impl Iterator<Item = u16>) -> [u8; 2] {
        let text = self.text(units);
        self.add(STRING, &[&text])
    }

    pub fn class(&mut self, name: &str) -> [u8; 2] {
        let name = self.text(name.encode_utf16());
        self.add(CLASS, &[&name])
    }

    pub fn method(&mut self, class: &str, name: &str, descriptor: &str) -> [u8; 2] {
        let [name, descriptor] = [name, descriptor].map(|text| self.text(text.encode_utf16()));
        let (class, named) = (self.class(class), self.add(NAME_AND_TYPE, &[&name, &descriptor]));
        self.add(METHOD, &[&class, &named])
    }
}
