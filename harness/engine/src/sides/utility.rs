//! A side that is one of IBM's utilities. It runs inside the harness, on each data set as z/OS would hold it.

use std::{io::ErrorKind, ops::Range};

use yang_jcl::{
    sort::{Cards, Deck, Refusal, Shape},
    utility::{File, Kind, Utility},
};
use yang_records::{ByteOrder, Encoding, Format, FormatOptions, Framing};
use yang_side::{Ask, Effect, Ending, Error, Feed, Identity, Observation, Point, Runner, Side, SideKind, Way};

use super::{Built, Keyed, Request, zos::as_on_zos};
use crate::{Result, data::DataSet};

/// The longest variable record, with its descriptor word.
const LONGEST_RECORD: usize = 32_756;
const DESCRIPTOR: usize = 4;

pub(super) fn build(request: &Request, program: &str) -> Result<Built> {
    let spec = request.spec;
    let name = Utility::name_of(program).ok_or_else(|| {
        request.error("utility", format!("{program} is not modelled; those that are: {}", Utility::NAMES.join(", ")))
    })?;
    let decks =
        [&spec.cards, &spec.symbols, &spec.join1_cards, &spec.join2_cards].map(|it| it.as_deref().unwrap_or_default());
    let [control, symbols, join1, join2] = decks;
    let page = request.formats.iter().map(Format::encoding).find(|it| it.is_ebcdic()).unwrap_or(Encoding::CP037);
    let refuse = |refusal| refused(request, refusal);
    let utility = match Utility::parse(name, &Cards { control, symbols, join1, join2 }, page).map_err(refuse)? {
        Utility::Sort(sort) if request.formats.iter().any(is_all_text) => {
            Utility::Sort(sort.on_translated_data().into())
        }
        Utility::Idcams(mut idcams) => {
            idcams.absent.clone_from(&spec.absent);
            Utility::Idcams(idcams)
        }
        utility => utility,
    };

    let (mut formats, mut ports) = (Vec::new(), Vec::new());
    for ((port, (set, _)), format) in request.setting.ports.iter().zip(&request.sets).zip(&request.formats) {
        let refuse = |problem: String| request.file.error(&format!("data.{}", set.name), problem);
        let format = on_zos(format, page).map_err(|error| refuse(error.to_string()))?;
        let longest = Some(format.record_length()).filter(|&it| it > 0).map_or(LONGEST_RECORD, |it| it + DESCRIPTOR);
        ports.push(Port {
            dd: port.name.to_uppercase(),
            dsn: set.spec.dsn.clone(),
            shape: format.stride().map_or(Shape::Variable(longest), Shape::Fixed),
            kind: kind_of(set, &format).map_err(refuse)?,
            is_written: port.role.is_written(),
            appends: request.uses[ports.len()].appends,
        });
        formats.push(format);
    }
    let side = Prepared { utility, ports, name };
    side.utility.check(&side.files(&[])).map_err(refuse)?;
    check_data(request, &side)?;
    // Only a keyed file can have records of several lengths and still be flat.
    let keyed = side.ports.iter().map(|port| if port.kind == Kind::Sequential { Keyed::No } else { Keyed::Varying });
    let program_parts = decks.into_iter().chain([name]).map(str::to_owned).chain(spec.absent.clone());
    Ok(Built { formats, keyed: keyed.collect(), ..request.built(side, program_parts) })
}

/// An error at the line of the spec that holds a card.
fn refused(request: &Request, Refusal { deck, line, problem }: Refusal) -> crate::Error {
    let key = match deck {
        _ if line == 0 => "utility",
        Deck::Control => "cards",
        Deck::Symbols => "symbols",
        Deck::Join1 => "join1_cards",
        Deck::Join2 => "join2_cards",
    };
    request.file.error_within(&format!("{}.{key}", request.key), line, problem)
}

/// Refuses data that the utility would misread, and a data set that it would pass over.
fn check_data(request: &Request, side: &Prepared) -> Result<()> {
    let has_numbers = request.formats.iter().any(Format::has_binary_fields)
        || matches!(&side.utility, Utility::Sort(sort) if sort.uses_binary());
    // Lines that are read can only be text, and a join takes them apart from its other file.
    let is_join = matches!(&side.utility, Utility::Sort(sort) if sort.is_join());
    let is_apart = |port: &Port, format: &Format| is_join && !port.is_written && format.framing() == Framing::Lines;
    let mut sets = request.sets.iter().zip(side.ports.iter().zip(&request.formats));
    let misread = sets.find(|(_, (port, format))| is_all_text(format) && !is_apart(port, format));
    if let Some(((set, _), _)) = misread.filter(|_| has_numbers && side.is_one_flow()) {
        let problem = format!(
            "{} meets packed or binary fields, so z/OS's bytes cannot be told from text; give {} a `layout` that shows them, or an EBCDIC `encoding`",
            side.name, set.name
        );
        return Err(request.file.error(&format!("data.{}", set.name), problem));
    }
    let Utility::Idcams(idcams) = &side.utility else { return Ok(()) };
    for (line, entry) in idcams.entries() {
        // A name with a generation is another data set in another job, so only the step can say which it deletes.
        let is_it = |dsn: &str| dsn.eq_ignore_ascii_case(entry);
        let is_listed = |dsn: &Option<String>| side.ports.iter().any(|port| port.dsn == *dsn && port.is_written);
        let mut sets = request.file.spec.data.iter();
        if let Some((name, _)) = sets.find(|(_, set)| set.dsn.as_deref().is_some_and(is_it) && !is_listed(&set.dsn)) {
            let problem = format!(r#"this changes {name}; add {name} = "output" to the step's data"#);
            return Err(refused(request, Refusal { deck: Deck::Control, line, problem }));
        }
    }
    Ok(())
}

/// Whether a data set reaches a utility translated byte by byte, since nothing tells its fields.
fn is_all_text(format: &Format) -> bool {
    format.layout().is_none() && !format.encoding().is_ebcdic()
}

/// `format` in EBCDIC, as fixed records or as records behind descriptor words.
fn on_zos(format: &Format, page: Encoding) -> yang_records::Result<Format> {
    let has_length = format.record_length() > 0 && !format.states_lengths() && format.framing() != Framing::Depending;
    let mut options = FormatOptions {
        encoding: Some(if format.encoding().is_ebcdic() { format.encoding() } else { page }),
        framing: Some(if format.framing().is_fixed() { format.framing() } else { Framing::Fixed }),
        ..FormatOptions::default()
    };
    if !has_length {
        (options.framing, options.rdw_order, options.rdw_counts_header) =
            (Some(Framing::Rdw), Some(ByteOrder::Big), Some(true));
    }
    as_on_zos(&format.with(options)?)
}

fn kind_of(set: &DataSet, format: &Format) -> std::result::Result<Kind, String> {
    if let Some(key) = &set.spec.key_bytes {
        return Ok(Kind::Keyed(key.offset..key.offset.saturating_add(key.length)));
    }
    let parts: Vec<Range<_>> =
        set.key.iter().map(|&it| &format.fields()[it]).map(|it| it.offset..it.offset + it.length).collect();
    match (format.framing(), parts.first().zip(parts.last())) {
        (Framing::Indexed, Some((first, last))) if parts.windows(2).all(|pair| pair[0].end == pair[1].start) => {
            Ok(Kind::Keyed(first.start..last.end))
        }
        (Framing::Indexed, _) => {
            Err("a utility needs its key as one run of bytes; give it such a `key`, or `key_bytes`".into())
        }
        (Framing::Relative, _) => Ok(Kind::Relative),
        _ => Ok(Kind::Sequential),
    }
}

/// A [`File`] with no content.
struct Port {
    dd: String,
    dsn: Option<String>,
    shape: Shape,
    kind: Kind,
    is_written: bool,
    appends: bool,
}

struct Prepared {
    name: &'static str,
    utility: Utility,
    ports: Vec<Port>,
}

impl Prepared {
    /// Whether all of its data sets hold the same records, or parts of them.
    fn is_one_flow(&self) -> bool {
        matches!(self.utility, Utility::Sort(_)) || (self.utility.copies().len() == 1 && self.ports.len() == 2)
    }

    fn files<'a>(&'a self, inputs: &[&'a [u8]]) -> Vec<File<'a>> {
        let file = |(index, port): (usize, &'a Port)| File {
            dd: &port.dd,
            dsn: port.dsn.as_deref(),
            shape: port.shape,
            kind: port.kind.clone(),
            is_written: port.is_written,
            appends: port.appends,
            bytes: inputs.get(index).copied().unwrap_or_default().into(),
        };
        self.ports.iter().enumerate().map(file).collect()
    }

    fn observe(&self, feed: &Feed, ask: &Ask) -> yang_side::Result<Observation> {
        // Any further inputs are the lengths of records that were padded to be flat.
        if let Some((port, _)) = self.ports.iter().zip(&feed.inputs[self.ports.len()..]).find(|(_, it)| !it.is_empty())
        {
            let why =
                format!("{} has keyed records of several lengths, which is not modelled for {}", port.dd, self.name);
            return Ok(Observation::ended(Ending::Unknown(why), self.ports.len()));
        }
        let mut files = self.files(&feed.inputs);
        let outcome = match self.utility.run(&mut files, ask.tie_order) {
            // What DFSORT gives for this data is not known.
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                return Ok(Observation::ended(Ending::Unknown(error.to_string()), self.ports.len()));
            }
            outcome => outcome.map_err(Error::system("sort"))?,
        };
        Ok(Observation {
            outputs: files.into_iter().map(|file| file.is_written.then(|| file.bytes.into_owned())).collect(),
            log: outcome.log,
            effects: Vec::from_iter(outcome.has_ties.then_some(Effect::Ties)),
            ..Observation::ended(outcome.abend.map_or(Ending::Exit(outcome.code), Ending::SystemAbend), 0)
        })
    }
}

impl Side for Prepared {
    fn identity(&self) -> Identity {
        Identity { kind: SideKind::Utility, name: self.name.to_owned(), ..Identity::default() }
    }

    fn fastest(&self) -> Way {
        Way::Resident
    }

    fn runner(&self, _: Way) -> yang_side::Result<Box<dyn Runner + '_>> {
        Ok(Box::new(self))
    }

    fn points(&self) -> Vec<Point> {
        Vec::new()
    }
}

impl Runner for &Prepared {
    fn run(&mut self, feeds: &[Feed<'_>], ask: &Ask) -> yang_side::Result<Vec<Observation>> {
        feeds.iter().map(|feed| self.observe(feed, ask)).collect()
    }
}
