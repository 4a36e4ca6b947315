//! What a listing calls each symbol, and each place that something points at.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use isaforge_core::interner::Interner;
use isaforge_core::sort;
use isaforge_core::text::Sink;
use object::elf;

use super::text::{is_plain, quoted, string};
use crate::binary::descriptor::{self, Descriptor};
use crate::binary::{Home, MemoryMap, Section, Spot, relocation};
use crate::syntax::{NoSymbols, Syntax};
use crate::{CodeObject, Target};

/// The sections of a linked object that the next link makes anew.
pub(super) const MADE_BY_LINKER: [&str; 4] = [".got", ".got.plt", ".relro_padding", ".comment"];

/// How many of the symbols at one place are tried as its name.
const MAX_TRIED: usize = 8;

pub(super) fn is_listed(object: &CodeObject<'_>, section: &Section<'_>) -> bool {
    !object.is_linked || !(section.is_debug() || MADE_BY_LINKER.contains(&&*section.name))
}

/// A symbol that lies in a section.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Placed {
    pub(super) spot: Spot,
    pub(super) symbol: usize,
}

/// A kernel descriptor that an `.amdhsa_kernel` block gives exactly.
pub(super) struct KernelBlock {
    /// The symbol of the kernel's code.
    pub(super) code: usize,
    pub(super) settings: Vec<(&'static str, u64)>,
}

pub(super) struct Names<'l> {
    object: &'l CodeObject<'l>,
    /// `None` for a symbol that the listing leaves out.
    symbols: Vec<Option<Cow<'l, str>>>,
    /// In the order of their places.
    pub(super) placed: Vec<Placed>,
    /// For each section, the offsets that get a label of the listing's own.
    pub(super) labels: Vec<Vec<u64>>,
    /// What those labels start with, which no symbol does.
    prefix: String,
    /// The section whose labels need not show its number.
    first_text: Option<usize>,
    pub(super) map: MemoryMap,
    /// By the symbol of the descriptor.
    pub(super) blocks: HashMap<usize, KernelBlock>,
    /// The kernels that their block makes protected, and whose descriptor is not.
    pub(super) protected_by_block: HashSet<usize>,
    /// The target of each kernel and shader, by the symbol of its code.
    pub(super) targets: HashMap<usize, Target>,
}

/// Gives each symbol that is listed a name of its own, in quotes where it needs them.
fn spell_symbols<'l>(
    object: &'l CodeObject<'l>,
    taken: &mut Interner,
) -> Vec<Option<Cow<'l, str>>> {
    let mut spellings = vec![None; object.symbols.len()];
    let mut syntax = Syntax::new(object.target(), NoSymbols);
    // Local symbols may share a name. They come first, so the global one keeps it.
    for (index, symbol) in object.symbols.iter().enumerate().rev() {
        let is_shown = match symbol.home {
            Home::In(spot) => is_listed(object, &object.sections[spot.section]),
            Home::Undefined => symbol.binding != elf::STB_LOCAL,
            _ => true,
        };
        if !is_shown
            || symbol.name.is_empty()
            || [elf::STT_SECTION, elf::STT_FILE].contains(&symbol.kind)
        {
            continue;
        }
        let mut name = Cow::Borrowed(&*symbol.name);
        // A label of digits would be a numbered one.
        while name.bytes().all(|byte| byte.is_ascii_digit())
            || taken.find(name.as_bytes()).is_some()
        {
            name = format!("{name}.{index}").into();
        }
        taken.insert(name.as_bytes());
        let is_bare = is_plain(&name) && !syntax.is_reserved(&name);
        spellings[index] = Some(if is_bare { name } else { string(name.as_bytes()).into() });
    }
    spellings
}

/// `.L`, with enough underscores that no label of the listing's own has one of the names `taken`.
fn label_prefix(taken: &Interner) -> String {
    let mut underscores = 0;
    for rest in (0..taken.len()).filter_map(|number| taken.name(number).strip_prefix(b".L")) {
        if rest.iter().all(|&byte| byte.is_ascii_hexdigit() || byte == b'_') {
            underscores =
                underscores.max(1 + rest.iter().take_while(|&&byte| byte == b'_').count());
        }
    }
    format!(".L{}", "_".repeat(underscores))
}

impl<'l> Names<'l> {
    pub(super) fn new(object: &'l CodeObject<'l>) -> Self {
        let mut taken = Interner::default();
        let symbols = spell_symbols(object, &mut taken);
        let mut placed = Vec::new();
        let mut labels = vec![Vec::new(); object.sections.len()];
        for (symbol, entry) in object.symbols.iter().enumerate() {
            let (Some(spot), Some(_)) = (entry.spot(), &symbols[symbol]) else { continue };
            if object.contains(spot) {
                placed.push(Placed { spot, symbol });
            } else {
                // It is written as a distance from the start of its section.
                labels[spot.section].push(0);
            }
        }
        sort::ascending(&mut placed);
        let mut names = Self {
            object,
            symbols,
            placed,
            labels,
            prefix: label_prefix(&taken),
            first_text: object.sections.iter().position(Section::is_code),
            map: object.memory_map(),
            blocks: HashMap::default(),
            protected_by_block: HashSet::default(),
            targets: HashMap::default(),
        };
        names.find_kernels();
        names
    }

    fn find_kernels(&mut self) {
        let symbols = &self.object.symbols;
        let stated = self.object.stated_targets();
        let stated: HashMap<&str, Target> =
            stated.iter().map(|stated| (&*stated.name, stated.target)).collect();
        let mut by_name: HashMap<&str, usize> = HashMap::default();
        for &Placed { symbol, .. } in &self.placed {
            if let Some(&target) = stated.get(&*symbols[symbol].name) {
                self.targets.insert(symbol, target);
                by_name.insert(&symbols[symbol].name, symbol);
            }
        }
        for (index, &Placed { symbol, .. }) in self.placed.iter().enumerate() {
            let name = symbols[symbol].name.strip_suffix(descriptor::SUFFIX);
            let Some(&code) = name.and_then(|name| by_name.get(name)) else { continue };
            let Some(settings) = self.settings_of(index, code) else { continue };
            self.blocks.insert(symbol, KernelBlock { code, settings });
            if symbols[symbol].visibility == elf::STV_DEFAULT
                && symbols[code].visibility == elf::STV_PROTECTED
            {
                self.protected_by_block.insert(code);
            }
        }
    }

    /// The directives of the descriptor that is `placed[index]`, if a block for the kernel `code`
    /// gives exactly its bytes and its symbol.
    fn settings_of(&self, index: usize, code: usize) -> Option<Vec<(&'static str, u64)>> {
        let Placed { spot, symbol } = self.placed[index];
        let (own, kernel) = (&self.object.symbols[symbol], &self.object.symbols[code]);
        let bytes = self.object.bytes(spot, own.size)?.try_into().ok()?;
        let is_alone =
            self.placed.get(index + 1).is_none_or(|next| next.spot >= spot.after(own.size));
        let keeps_names = self.of(symbol) == Some(&quoted(&own.name))
            && self.of(code)?.trim_matches('"') == kernel.name;
        if !is_alone
            || !keeps_names
            || own.binding != kernel.binding
            || self.entry_of(spot) != kernel.spot()
        {
            return None;
        }
        Descriptor::new(self.object.id, bytes).settings()
    }

    /// Where the code starts that the descriptor at `spot` points at.
    pub(super) fn entry_of(&self, spot: Spot) -> Option<Spot> {
        let (section, field) =
            (&self.object.sections[spot.section], spot.after(descriptor::ENTRY as u64));
        let distance = u64::from_le_bytes(self.object.bytes(field, 8)?.try_into().ok()?);
        if self.object.is_linked {
            return self.map.find(section.address.wrapping_add(spot.offset).wrapping_add(distance));
        }
        let found = section.relocation_at(field.offset)?;
        let base = self.object.symbols[found.symbol?].spot()?;
        let code = base.after((found.addend as u64).wrapping_sub(descriptor::ENTRY as u64));
        (found.kind == relocation::REL64 && distance == 0).then_some(code)
    }

    pub(super) fn of(&self, symbol: usize) -> Option<&str> {
        self.symbols[symbol].as_deref()
    }

    /// Writes the name of a label, whether or not there is one at `spot`.
    pub(super) fn write_label(&self, spot: Spot, out: &mut impl Sink) {
        out.put(&self.prefix);
        if self.first_text != Some(spot.section) {
            out.put_unsigned(spot.section as u64);
            out.put_byte(b'_');
        }
        out.put_hex_digits(self.object.sections[spot.section].address.wrapping_add(spot.offset), 0);
    }

    /// Puts a label at `spot`, and returns whether that lies in a section of the listing.
    pub(super) fn mark(&mut self, spot: Spot) -> bool {
        let section = &self.object.sections[spot.section];
        let is_there = spot.offset <= section.size() && is_listed(self.object, section);
        if is_there {
            self.labels[spot.section].push(spot.offset);
        }
        is_there
    }

    /// Puts a label at `spot`, and returns its name.
    pub(super) fn label(&mut self, spot: Spot) -> Option<String> {
        let mut label = String::new();
        self.write_label(spot, &mut label);
        self.mark(spot).then_some(label)
    }

    /// A symbol at `spot` that no other module can replace, or else a label there.
    pub(super) fn name(&mut self, spot: Spot) -> Option<String> {
        let later = &self.placed[self.placed.partition_point(|placed| placed.spot < spot)..];
        for placed in later.iter().take(MAX_TRIED).take_while(|placed| placed.spot == spot) {
            let symbol = &self.object.symbols[placed.symbol];
            let is_bound = self.object.is_linked && symbol.visibility != elf::STV_DEFAULT;
            if symbol.binding == elf::STB_LOCAL || is_bound {
                return self.of(placed.symbol).map(str::to_owned);
            }
        }
        self.label(spot)
    }

    /// Comes after the last new label.
    pub(super) fn finish(&mut self) {
        for labels in &mut self.labels {
            labels.sort_unstable();
            labels.dedup();
        }
    }
}
