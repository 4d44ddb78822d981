//! Carries a data set between the form in which the engine has it and the form in which a z/OS program does.

use std::borrow::Cow;

use yang_records::{BinarySize, ByteOrder, Compiler, Encoding, Floats, Format, FormatOptions, Framing, Signs, Usage};
use yang_zos::Page;

/// The character that ends a line of EBCDIC, as it lies in memory.
const NEXT_LINE: u8 = 0x85;

/// `format` with numbers stored and placed as on z/OS.
pub(in crate::sides) fn as_on_zos(format: &Format) -> yang_records::Result<Format> {
    let options = FormatOptions {
        signs: Some(Signs::Ebcdic),
        floats: Some(Floats::Hex),
        native: Some(ByteOrder::Big),
        binary_size: Some(BinarySize::Ibm),
        compiler: Some(Compiler::Ibm),
        ..FormatOptions::default()
    };
    format.with(options)
}

/// One port.
#[derive(Clone)]
pub(in crate::sides) struct Bridge {
    /// How the engine has it.
    outer: Format,
    /// How z/OS has it, but that text which is not EBCDIC stays as it is. Absent where that is the same.
    inner: Option<Format>,
}

impl Bridge {
    pub fn new(outer: Format, inner: Format) -> Self {
        let shape = |format: &Format| {
            let fields = format.fields().iter().map(|field| (field.offset, field.length));
            (format.encoding(), format.framing(), format.is_print_file(), fields.collect::<Vec<_>>())
        };
        let differs_by_machine = |field: &yang_records::Field| match field.picture.usage {
            Usage::Zoned => field.picture.signed && outer.signs() != inner.signs(),
            usage => matches!(usage, Usage::Comp5 | Usage::Comp1 | Usage::Comp2),
        };
        let is_same = shape(&outer) == shape(&inner)
            && (outer.same_files(&inner) || !outer.fields().iter().any(differs_by_machine));
        Self { outer, inner: (!is_same).then_some(inner) }
    }

    fn inner(&self) -> &Format {
        self.inner.as_ref().unwrap_or(&self.outer)
    }

    fn is_plain(&self) -> bool {
        let has_bytes = self.outer.has_binary_fields() && !self.outer.framing().is_named();
        self.inner.is_none() && !self.outer.encoding().is_ebcdic() && !has_bytes
    }

    pub fn bring_in<'b>(&self, bytes: &'b [u8], page: &Page) -> yang_records::Result<Cow<'b, [u8]>> {
        if bytes.is_empty() || self.is_plain() {
            return Ok(bytes.into());
        }
        let converted =
            self.inner.as_ref().map(|inner| yang_records::convert(&self.outer, inner, bytes)).transpose()?;
        let (mut bytes, inner) = (converted.unwrap_or(bytes.into()).into_owned(), self.inner());
        inner.replace_mainframe_bytes(&mut bytes, &page.to_memory, false);
        if inner.encoding().is_ebcdic() && matches!(inner.framing(), Framing::Lines | Framing::Text) {
            bytes.iter_mut().filter(|byte| **byte == NEXT_LINE).for_each(|byte| *byte = b'\n');
        }
        Ok(bytes.into())
    }

    /// What cannot be converted, such as half a record, is left for the comparer to find fault with.
    pub fn take_out(&self, bytes: &mut Vec<u8>, page: &Page) {
        if self.is_plain() {
            return;
        }
        self.inner().replace_mainframe_bytes(bytes, &page.to_zos, true);
        if let Some(Ok(converted)) = self.inner.as_ref().map(|inner| yang_records::convert(inner, &self.outer, bytes)) {
            *bytes = converted.into_owned();
        }
    }

    /// Whether two outputs are plainly the same. Converting pads lines.
    pub fn is_same(&self, one: &[u8], other: &[u8]) -> bool {
        fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
            bytes.split(|&byte| byte == b'\n').map(|line| Encoding::ASCII.trim_end(line))
        }
        one == other || (self.inner.is_some() && self.outer.framing() == Framing::Lines && lines(one).eq(lines(other)))
    }
}
