//! The options of a listing, and the order of its parts.

use std::fmt;
use std::io::{self, Write};

use foldhash::HashMap;
use isaforge_core::sort;
use object::elf;

use super::comments::{self, SourceReader};
use super::insertion::{Insertion, Slot};
use super::listing::Listing;
use super::names::{MADE_BY_LINKER, Names, is_listed};
use super::references::{self, Found};
use super::text::quoted;
use super::walk::Walk;
use crate::binary::lines::LineTable;
use crate::binary::{Section, Spot, VERSION, descriptor};
use crate::{CodeObject, Function, Target};

/// Writes listings of code objects.
///
/// ```
/// use isaforge_amdgpu::{Assembler, Disassembler, Target};
/// let text = ".type f,@function\nf: v_add_f32 v0, v0, v1\ns_endpgm";
/// let object = Assembler::new().target(Target::GFX900).parse(text)?;
/// let mut listing = Vec::new();
/// Disassembler::new().live(true).write(&object, &mut listing)?;
/// assert!(String::from_utf8(listing)?.contains("; live: 2 vector, 0 scalar"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Disassembler {
    offsets: bool,
    live: bool,
    lines: Option<SourceReader>,
    parallel: bool,
}

impl Disassembler {
    /// Creates a disassembler for the plain listing, which a [`CodeObject`] also displays as.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds each instruction's address and bytes as a comment.
    #[must_use]
    pub fn offsets(mut self, offsets: bool) -> Self {
        self.offsets = offsets;
        self
    }

    /// Adds to each instruction of a function how many registers are live before it, in the view of
    /// [one thread](crate::Lanes::Active).
    #[must_use]
    pub fn live(mut self, live: bool) -> Self {
        self.live = live;
        self
    }

    /// Adds the file and the line that the code came from as comments, if the object has a line
    /// table and the feature `dwarf` is on. `read` returns the text of a source file by its path, so
    /// that the line itself can be shown too. It is not asked for a file that the table embeds.
    #[must_use]
    pub fn source_lines(mut self, read: fn(&str) -> Option<String>) -> Self {
        self.lines = Some(read);
        self
    }

    /// Lets the functions of an object be listed on every core. The listing stays the same. It
    /// costs a few milliseconds of CPU time for each core, so it suits megabytes of code.
    #[must_use]
    pub fn parallel(mut self, parallel: bool) -> Self {
        self.parallel = parallel;
        self
    }

    /// Streams the listing to `out` in large pieces.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write(&self, object: &CodeObject<'_>, mut out: impl Write) -> io::Result<()> {
        let mut plan = Plan::new(object);
        if self.live || self.lines.is_some() {
            self.add_comments(&mut plan, &object.functions().collect::<Vec<_>>());
        }
        plan.write_all(self, &mut out)
    }

    /// Streams a listing of some `functions` of `object` alone, each with its descriptor if it is a
    /// kernel. It need not assemble, since it lacks what they point at.
    ///
    /// # Errors
    /// If `out` fails.
    ///
    /// # Panics
    /// It may, if a function is not one of `object`.
    pub fn write_functions(
        &self,
        object: &CodeObject<'_>,
        functions: &[Function<'_>],
        mut out: impl Write,
    ) -> io::Result<()> {
        let mut plan = Plan::new(object);
        self.add_comments(&mut plan, functions);
        plan.write_functions(functions, self, &mut out)
    }

    /// Streams a listing of bare `code` to `out`, with labels for the targets of its branches.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_raw(&self, target: Target, code: &[u8], out: impl Write) -> io::Result<()> {
        let mut text =
            Section::new(".text", elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_EXECINSTR);
        text.data = code.into();
        self.write(&CodeObject::relocatable(target.into(), VERSION, vec![text], Vec::new()), out)
    }

    fn add_comments(&self, plan: &mut Plan<'_>, functions: &[Function<'_>]) {
        if let (Some(read), Some(table)) = (self.lines, &plan.lines) {
            comments::source_lines(table, functions, read, &mut plan.insertions);
        }
        if self.live {
            comments::live_counts(functions, self.parallel, &mut plan.insertions);
        }
    }
}

impl fmt::Display for CodeObject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&unparse_object(self))
    }
}

/// Returns the plain listing of `object`. [`Disassembler`] has the options, and streams.
pub fn unparse_object(object: &CodeObject<'_>) -> String {
    Plan::new(object).into_text()
}

/// A listing with edits in it, and without the debug sections that they would outdate.
pub(crate) struct EditedListing {
    pub(crate) text: String,
    /// The places where code may read its own address for a use that the listing cannot keep right.
    pub(crate) unfollowed: Vec<Spot>,
}

pub(crate) fn edited_listing(object: &CodeObject<'_>, insertions: Vec<Insertion>) -> EditedListing {
    let mut plan = Plan::new(object);
    let unfollowed = plan.insertions.iter().map(|comment| comment.spot).collect();
    plan.insertions = insertions;
    plan.keeps_debug_sections = false;
    EditedListing { text: plan.into_text(), unfollowed }
}

/// All that must be known of an object before the first line is written.
struct Plan<'p> {
    object: &'p CodeObject<'p>,
    names: Names<'p>,
    /// By section.
    found: Vec<Found>,
    lines: Option<LineTable>,
    insertions: Vec<Insertion>,
    keeps_debug_sections: bool,
}

impl<'p> Plan<'p> {
    fn new(object: &'p CodeObject<'p>) -> Self {
        let mut names = Names::new(object);
        let lines = object.line_table();
        let found = references::find(object, &mut names, lines.is_some());
        names.finish();
        let mut insertions = Vec::new();
        for (section, found) in found.iter().enumerate() {
            insertions.extend(found.unfollowed.iter().map(|&offset| {
                Insertion {
                    spot: Spot { section, offset },
                    slot: Slot::Comment,
                    text:
                        "this address is not followed, so an edit may outdate what is added to it"
                            .into(),
                }
            }));
        }
        // A linked object's debug sections hold addresses that no relocation marks any more.
        Self { object, names, found, lines, insertions, keeps_debug_sections: !object.is_linked }
    }

    fn into_text(mut self) -> String {
        let mut text = Vec::new();
        self.write_all(&Disassembler::new(), &mut text).expect("a vector takes every byte");
        String::from_utf8_lossy(&text).into_owned()
    }

    fn start<'l>(
        &'l self,
        options: &Disassembler,
        out: &'l mut dyn Write,
    ) -> io::Result<Listing<'l>> {
        let mut listing = Listing::new(self.object, &self.names, self.lines.as_ref(), out);
        listing.shows_offsets = options.offsets;
        listing.deferred = options.parallel.then(Vec::new);
        listing.target_header()?;
        Ok(listing)
    }

    fn walk(&self, start: Spot, end: u64) -> Walk<'_> {
        let rows = self.lines.as_ref().map_or(&[][..], |table| table.rows_in(start.section));
        Walk::new(
            self.object,
            &self.names,
            start,
            end,
            &self.found[start.section],
            rows,
            &self.insertions,
        )
    }

    fn write_all(&mut self, options: &Disassembler, out: &mut dyn Write) -> io::Result<()> {
        sort::by_key(&mut self.insertions, |insertion| insertion.spot);
        let mut listing = self.start(options, out)?;
        listing.sectionless_symbols()?;
        // Code comes first and the metadata last, as in a compiler's output.
        let mut sections: Vec<_> = self.object.sections.iter().enumerate().collect();
        sort::by_key(&mut sections, |(_, section)| {
            (!section.is_code(), section.kind == elf::SHT_NOTE)
        });
        let mut namesakes: HashMap<_, usize> = HashMap::default();
        for (index, section) in sections {
            let start = Spot { section: index, offset: 0 };
            let is_line_table = self.lines.is_some() && section.name == ".debug_line";
            if !is_listed(self.object, section) || section.is_debug() && !self.keeps_debug_sections
            {
                if !is_line_table && !MADE_BY_LINKER.contains(&&*section.name) {
                    let name = quoted(&section.name);
                    writeln!(listing.text, "\n; {name} is left out: a new link would outdate it.")?;
                }
                continue;
            }
            let count = namesakes.entry((&section.name, section.group)).or_default();
            *count += 1;
            if *count == 1 && listing.notes(index)? {
                continue;
            }
            listing.section_header(section, *count - 1)?;
            if is_line_table {
                // The assembler makes the table anew, and other sections point at its start.
                listing.marks(&mut self.walk(start, 0), 1)?;
            } else {
                listing.contents(self.walk(start, section.size()))?;
            }
        }
        listing.finish()
    }

    fn write_functions(
        &mut self,
        functions: &[Function<'_>],
        options: &Disassembler,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        sort::by_key(&mut self.insertions, |insertion| insertion.spot);
        let mut listing = self.start(options, out)?;
        for function in functions {
            let end = function.spot().offset + function.code().len() as u64;
            let start = function.symbol.spot().unwrap_or(function.spot());
            listing.section_header(function.section(), 0)?;
            listing.contents(self.walk(start, end))?;
            // An old kernel has its descriptor in a header before its code.
            let apart = function.described.map(|kernel| kernel.spot).filter(|&spot| spot != start);
            if let Some(spot) = apart {
                listing.section_header(&self.object.sections[spot.section], 0)?;
                listing.contents(self.walk(spot, spot.offset + descriptor::SIZE as u64))?;
            }
        }
        listing.finish()
    }
}
