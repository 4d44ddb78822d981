//! A mapset, and the records that stand for what is typed at a terminal and what it then shows.

use yang_zos::packed;

use crate::attributes::Look;

/// The size of the screen.
pub const ROWS: usize = 24;
pub const COLUMNS: usize = 80;

packed! {
    /// One `DFHMSD`.
    #[derive(Clone, Debug, Default)]
    pub struct Mapset {
        /// Its name.
        pub name: String,
        /// Whether each symbolic map has storage of its own. Otherwise all share the first one's.
        pub is_apart: bool,
        /// Whether it has symbolic maps for input, and for output.
        pub modes: (bool, bool),
        /// Its maps.
        pub maps: Vec<Map>,
    }
}

packed! {
    /// One `DFHMDI`.
    #[derive(Clone, Debug, Default)]
    pub struct Map {
        /// Its name.
        pub name: String,
        /// The bytes before its first field in the symbolic map.
        pub prefix: usize,
        /// The letter of each extended attribute that a field has in the symbolic map.
        pub extended: String,
        /// Whether sending it resets all modified tags first.
        pub resets_tags: bool,
        /// Its fields, with one for each occurrence.
        pub fields: Vec<Field>,
    }
}

packed! {
    /// One `DFHMDF`.
    #[derive(Clone, Debug, Default)]
    pub struct Field {
        /// Its name, or nothing.
        pub name: String,
        /// Which occurrence it is, from 1, and of how many.
        pub occurs: Option<(usize, usize)>,
        /// The number of its column in the records of a terminal.
        pub column: usize,
        /// Where on the screen its attribute is. Its data follows that.
        pub at: usize,
        /// The bytes of its data.
        pub length: usize,
        /// Its `ATTRB`, `COLOR` and `HILIGHT`.
        pub look: Look,
        /// Whether it has `IC`.
        pub has_cursor: bool,
        /// Whether input goes to its right, and whether that is padded with zeros.
        pub justify: (bool, bool),
        /// Its `INITIAL`, in Latin-1.
        pub initial: Vec<u8>,
        /// Whether that is an `XINIT`, in EBCDIC.
        pub is_hex: bool,
        /// Its `PICIN` and `PICOUT`, where it has them.
        pub pictures: (String, String),
    }
}

impl Map {
    /// Each field, with the offset of its length in the symbolic map if it has a name.
    pub fn laid_out(&self) -> impl Iterator<Item = (&Field, Option<usize>)> {
        self.fields.iter().scan(self.prefix, |offset, field| {
            let own = (!field.name.is_empty()).then_some(*offset);
            *offset += own.map_or(0, |_| self.head() + field.length);
            Some((field, own))
        })
    }

    /// The bytes before each field's data in the symbolic map.
    pub fn head(&self) -> usize {
        3 + self.extended.len()
    }
}

impl Field {
    /// Its name in the records of a terminal.
    pub fn column_name(&self) -> String {
        match self.occurs {
            Some((number, _)) => format!("{}-{number}", self.name),
            None if [columns::KEY, columns::MAP].contains(&&*self.name) => format!("{}-FIELD", self.name),
            None => self.name.clone(),
        }
    }
}

/// The names of the columns that are no fields of a map.
#[allow(missing_docs, reason = "the manual's table of them says what each is")]
pub mod columns {
    pub const TRANSACTION: &str = "TRANSACTION";
    pub const KEY: &str = "AID";
    pub const ERASED: &str = "ERASED-FIELDS";
    pub const MAP: &str = "MAP";
    pub const TEXT: &str = "SCREEN-TEXT";
    pub const CURSOR: &str = "CURSOR-AT";
    pub const NEXT: &str = "NEXT-TRANSACTION";
    pub const LABELS: &str = "SCREEN-LABELS";
    /// What follows a field's name in that of its attributes.
    pub const LOOK: &str = "-ATTRB";

    /// Whether a rewrite has not given a column of a screen, and need not, where that is blank or else not even named.
    pub fn is_optional(name: &str, is_named: bool) -> bool {
        [CURSOR, LABELS].contains(&name) || name.ends_with(LOOK) || (name == NEXT && !is_named)
    }
}

packed! {
    /// The fields of one name, on whichever map.
    #[derive(Clone, Debug, Default)]
    pub struct Column {
        /// Their name.
        pub name: String,
        /// The bytes of all columns before it.
        pub offset: usize,
        /// The bytes of the longest.
        pub length: usize,
    }
}

packed! {
    /// The two kinds of record of a terminal: a turn, and the screen after it.
    #[derive(Clone, Debug, Default)]
    pub struct Terminal {
        /// In the order of the maps.
        pub columns: Vec<Column>,
    }
}

impl Terminal {
    /// The columns that a turn has before those of the maps.
    pub(crate) const TURN: [(&str, usize); 4] =
        [(columns::TRANSACTION, 79), (columns::KEY, 5), (columns::CURSOR, 32), (columns::ERASED, 79)];
    /// The same for a screen.
    pub(crate) const SCREEN: [(&str, usize); 5] =
        [(columns::MAP, 8), (columns::TEXT, 1920), (columns::CURSOR, 32), (columns::NEXT, 4), (columns::LABELS, 8)];

    /// That which can show any of these maps. Each of their fields is told its column.
    pub fn of<'m>(mapsets: impl IntoIterator<Item = &'m mut Mapset>) -> Self {
        let mut columns: Vec<Column> = Vec::new();
        let fields = mapsets.into_iter().flat_map(|set| &mut set.maps).flat_map(|map| &mut map.fields);
        for field in fields.filter(|field| !field.name.is_empty()) {
            let name = field.column_name();
            field.column = columns.iter().position(|column| column.name == name).unwrap_or(columns.len());
            match columns.get_mut(field.column) {
                Some(column) => column.length = column.length.max(field.length),
                None => columns.push(Column { name, offset: 0, length: field.length }),
            }
        }
        let mut offset = 0;
        for column in &mut columns {
            (column.offset, offset) = (offset, offset + column.length);
        }
        Self { columns }
    }

    /// The bytes of all the maps' columns.
    pub(crate) fn width(&self) -> usize {
        self.columns.last().map_or(0, |last| last.offset + last.length)
    }

    /// The name of a turn's record or, with `is_screen`, of a screen's, and the name and the picture of each field.
    pub fn fields(&self, is_screen: bool) -> (&'static str, Vec<(String, String)>) {
        let own = if is_screen { &Self::SCREEN[..] } else { &Self::TURN }
            .iter()
            .map(|&(name, length)| (name.to_owned(), length));
        let texts = self.columns.iter().map(|column| (column.name.clone(), column.length));
        let looks = self.columns.iter().filter(|_| is_screen).map(|it| (it.name.clone() + columns::LOOK, Look::WIDTH));
        let fields = own.chain(texts).chain(looks).map(|(name, length)| (name, format!("X({length})")));
        (if is_screen { yang_wire::names::SCREEN_RECORD } else { "TURN-TYPED" }, fields.collect())
    }
}
