//! From one source to the C that cobc generates for it.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    process::Command,
    thread,
};

use yang_side::{Error, Result, note_read, relative};
use yang_syntax::{Columns, Reading, Style, Tree};
use yang_zos::Rule;

use crate::{
    Options, Toolchain,
    generated::Generated,
    options::flag_for,
    toolchain,
    translate::{missing_system, place_of, translate},
    zos::{self, Tables},
};

/// The compiler, set up for one build.
pub struct Cobc<'a> {
    pub toolchain: &'a Toolchain,
    pub options: &'a Options,
    pub root: &'a Path,
    pub scratch: &'a Path,
}

impl Cobc<'_> {
    pub fn command(&self) -> Command {
        let mut command = self.toolchain.command(self.root, self.scratch);
        command.args(self.options.cobc_flags());
        command
    }

    /// Turns `source` into the file `c`, and leaves its headers and its listing beside that.
    ///
    /// The harness's reader knows the true lines, and takes more of what IBM's compiler does. But a program that cobc
    /// takes by itself must stay the same program. So wherever the two read other words, cobc's reading is tried first.
    pub fn generate(&self, source: &str, c: &Path, earlier: &Tables) -> Result<Generated> {
        let Self { options, root, .. } = *self;
        let own = options.read(root, source.as_ref());
        // cobc's preprocessor knows neither CICS nor SQL.
        if options.cics.is_some() || options.sql.is_some() {
            let unusable = |error: yang_syntax::Error| {
                Error::Unusable(error.to_string().replace(&format!("{}/", root.display()), ""))
            };
            let tree = Tree::parse(own.map_err(unusable)?);
            tree.source.files.iter().chain(&tree.source.sought).for_each(|path| note_read(path));
            self.refusal(&tree).map_or(Ok(()), |refusal| Err(Error::Unusable(refusal)))?;
            tree.source.require_whole().map_err(unusable)?;
            let tables = self.compile(&tree, c, &tree.source.option_cards, earlier)?.map_err(Error::Unusable)?;
            return read_generated(tree, tables, c);
        }
        let own = own.ok();
        let cards = own.as_ref().map(|own| own.option_cards.clone()).unwrap_or_default();
        let compile = |tree: &Tree| self.compile(tree, c, &cards, earlier);
        own.iter().flat_map(|own| own.files.iter().chain(&own.sought)).for_each(|path| note_read(path));
        let columns = own.as_ref().map(|own| own.columns);
        let is_complete =
            own.as_ref().is_some_and(|it| it.missing.is_empty() && !it.has_directives && !options.needs_preprocessor());
        // They nearly always agree, so the harness's reading is compiled while cobc's is made, unwatched.
        let (own, compiled, theirs) = thread::scope(|scope| {
            let theirs = is_complete.then(|| scope.spawn(|| self.preprocess(source, columns, c)));
            let own = own.map(Tree::parse);
            let compiled = own.as_ref().filter(|_| is_complete).map(compile);
            let theirs = theirs.map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            Ok::<_, Error>((own, compiled.transpose()?, theirs.transpose()?))
        })?;
        let refusal = own.as_ref().and_then(|own| self.refusal(own));
        let finish = |tree: Tree, compiled: Outcome<Tables>| match compiled {
            Ok(tables) => read_generated(tree, tables, c),
            Err(message) => Err(Error::Unusable(refusal.clone().or(self.refusal(&tree)).unwrap_or(message))),
        };
        let own = match (own, compiled, theirs) {
            (Some(own), Some(compiled), Some(Ok(theirs))) if own.source.has_words_of(&theirs) => {
                return finish(own, compiled);
            }
            (own, ..) => own.filter(|_| is_complete),
        };
        let tree = match (self.preprocess(source, columns, c)?.map(Tree::parse), own) {
            (Err(message), None) => return Err(Error::Unusable(refusal.unwrap_or(message))),
            (Ok(theirs), Some(own)) => match compile(&theirs)? {
                Ok(tables) => return finish(theirs, Ok(tables)),
                Err(_) => own,
            },
            (_, Some(tree)) | (Ok(tree), None) => tree,
        };
        let compiled = compile(&tree)?;
        finish(tree, compiled)
    }

    /// The same for the `text` that holds the edits of `source`.
    pub fn generate_edited(&self, source: &str, text: &[u8], c: &Path, earlier: &Tables) -> Result<Generated> {
        let unusable = |error: yang_syntax::Error| Error::Unusable(error.to_string());
        let cards = self.options.read(self.root, source.as_ref()).map_err(unusable)?.option_cards;
        let reading = Reading { style: Style::Preprocessed, ..Reading::default() };
        let tree = Tree::parse(yang_syntax::Source::parse(source.as_ref(), text, &reading).map_err(unusable)?);
        let tables = self.compile(&tree, c, &cards, earlier)?.map_err(Error::Unusable)?;
        write(c, [crate::edits::PRELUDE.as_bytes(), &fs::read(c).map_err(Error::file("read", c))?].concat())?;
        read_generated(tree, tables, c)
    }

    /// Why cobc is bound to refuse a program, where its own message would not say.
    fn refusal(&self, tree: &Tree) -> Option<String> {
        let block = tree.embedded.first()?;
        let at = place_of(tree.token(block.span.start), self.root);
        Some(format!("{at}: {}", missing_system(&block.language)))
    }

    /// What cobc's preprocessor makes of `source`, or else its message.
    fn preprocess(&self, source: &str, columns: Option<Columns>, c: &Path) -> Result<Outcome<yang_syntax::Source>> {
        let (mut command, text) = (self.command(), c.with_extension("words"));
        command.args(columns.filter(|&columns| columns == Columns::Free).map(flag_for));
        for folder in self.options.named_copy_folders(self.root) {
            command.arg("-I").arg(folder);
        }
        let argument = if source.starts_with('-') { format!("./{source}") } else { source.to_owned() };
        if let Err(message) = toolchain::run(command.args(["-E", "-o"]).arg(&text).arg(argument))? {
            return Ok(Err(message));
        }
        let bytes = fs::read(&text).map_err(Error::file("read", &text))?;
        let reading = Reading { style: Style::Preprocessed, ..Reading::default() };
        Ok(yang_syntax::Source::parse(source.as_ref(), &bytes, &reading).map_err(|error| error.to_string()))
    }

    /// Has cobc generate `c` from the translation of `tree`, or else gives its message. For z/OS, `cards` are its
    /// options, and the result is what the `earlier` sources gathered with what this one adds.
    fn compile(&self, tree: &Tree, c: &Path, cards: &[String], earlier: &Tables) -> Result<Outcome<Tables>> {
        let (mut command, text) = (self.command(), c.with_extension("i"));
        let (collates, has_flag) = (self.options.ebcdic_collation, !self.toolchain.is_old());
        let (translated, tables) = match self.options.zos.map(|it| zos::translate(tree, self.root, &it, cards, earlier))
        {
            Some(Err(refusal)) => return Ok(Err(refusal)),
            Some(Ok(translation)) => translation,
            None => (translate(tree, self.root, collates && !has_flag), Tables::default()),
        };
        write(&text, translated)?;
        // This flag also has a group with its own count receive at its current length, so it is given only at need.
        command.args(tables.rules.contains_key(Rule::Sliding.name()).then_some("-fodoslide"));
        command.args((collates && has_flag).then_some("-fdefault-colseq=EBCDIC"));
        // The text has no columns any more, so cobc must not look for area A.
        command.args(["-free", "-ftsymbols", "-fno-tsource", "--tlines=0", "-T"]).arg(c.with_extension("lst"));
        if let Err(message) = toolchain::run(command.args(["-C", "-o"]).arg(c).arg(&text))? {
            // A few of cobc's messages name the text that it was given, though with the user's line.
            let source = relative(self.root, &tree.source.files[0]);
            return Ok(Err(message.replace(&*text.to_string_lossy(), &source)));
        }
        Ok(Ok(tables))
    }
}

fn read_generated(tree: Tree, tables: Tables, c: &Path) -> Result<Generated> {
    let beside = entries(c.parent().unwrap_or(c));
    let headers = beside.iter().filter(|it| stem(it) == stem(c) && it.extension().is_some_and(|kind| kind == "h"));
    let variables = headers.map(|header| read_text(header)).collect::<Result<_>>()?;
    Ok(Generated { tree, tables, c: read_text(c)?, variables })
}

/// What cobc made, or else its message.
type Outcome<T> = std::result::Result<T, String>;

pub fn read_text(path: &Path) -> Result<String> {
    let bytes = fs::read(path).map_err(Error::file("read", path))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    fs::write(path, bytes).map_err(Error::file("write", path))
}

/// The files in `folder`, in order. A folder that cannot be read has none.
pub fn entries(folder: &Path) -> BTreeSet<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).collect()
}

pub fn stem(path: &Path) -> String {
    path.file_prefix().unwrap_or_default().to_string_lossy().to_uppercase()
}
