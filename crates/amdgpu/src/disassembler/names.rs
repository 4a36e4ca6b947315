//! What a listing calls each symbol, and each place that something points at.

use std::borrow::Cow;

use ::object::elf;
use foldhash::{HashMap, HashSet};
use isaforge_core::interner::Interner;
use isaforge_core::text::Sink;

use super::{data, is_listed};
use crate::CodeObject;
use crate::object::descriptor::{self, Descriptor};
use crate::object::{Home, MemoryMap, Spot, relocation};
use crate::syntax::{NoSymbols, Syntax};

fn is_plain(name: &str) -> bool {
    let is_number =
        name.trim_start_matches('.').bytes().next().is_none_or(|it| it.is_ascii_digit());
    !is_number && name.bytes().all(|it| it.is_ascii_alphanumeric() || b"_.$".contains(&it))
}

/// `name`, in quotes if it is no plain word.
pub(super) fn quoted(name: &str) -> Cow<'_, str> {
    if is_plain(name) { name.into() } else { data::string(name.as_bytes()).into() }
}

/// A kernel descriptor that an `.amdhsa_kernel` block gives exactly.
pub(super) struct Block {
    /// The symbol of the kernel's code.
    pub(super) kernel: usize,
    pub(super) settings: Vec<(&'static str, u64)>,
}

pub(super) struct Names<'l> {
    object: &'l CodeObject<'l>,
    /// Nothing for a symbol that the listing leaves out.
    symbols: Vec<Option<Cow<'l, str>>>,
    /// The symbols that lie in a section, in the order of their places.
    pub(super) placed: Vec<(Spot, usize)>,
    /// For each section, the offsets that get a label of the listing's own.
    pub(super) labels: Vec<Vec<u64>>,
    /// What those labels start with, which no symbol does.
    prefix: String,
    /// The section whose labels need not show its number.
    first_text: Option<usize>,
    pub(super) map: MemoryMap,
    /// By the symbol of the descriptor.
    pub(super) blocks: HashMap<usize, Block>,
    /// The kernels that their block makes protected, and whose descriptor is not.
    pub(super) protected_by_block: HashSet<usize>,
    /// The target of each kernel, by the symbol of its code.
    pub(super) kernels: HashMap<usize, crate::Target>,
}

impl<'l> Names<'l> {
    pub(super) fn new(object: &'l CodeObject<'l>) -> Self {
        let mut symbols = vec![None; object.symbols.len()];
        let (mut taken, mut syntax) =
            (Interner::default(), Syntax::new(object.target(), NoSymbols));
        // Local symbols may share a name. They come first, so the global one keeps it.
        for (index, symbol) in object.symbols.iter().enumerate().rev() {
            let is_shown = match symbol.home {
                Home::In(spot) => is_listed(object, &object.sections[spot.section]),
                Home::Undefined => symbol.binding != elf::STB_LOCAL,
                _ => true,
            };
            if is_shown
                && !symbol.name.is_empty()
                && ![elf::STT_SECTION, elf::STT_FILE].contains(&symbol.kind)
            {
                let mut name = Cow::Borrowed(&*symbol.name);
                // A label of digits would be a numbered one.
                while name.bytes().all(|it| it.is_ascii_digit()) || !taken.insert(name.as_bytes()).1
                {
                    name = format!("{name}.{index}").into();
                }
                let is_bare = is_plain(&name) && !syntax.is_reserved(&name);
                symbols[index] =
                    Some(if is_bare { name } else { data::string(name.as_bytes()).into() });
            }
        }
        let shown = object.symbols.iter().enumerate().filter(|it| symbols[it.0].is_some());
        let mut placed: Vec<_> =
            shown.filter_map(|(index, symbol)| Some((symbol.spot()?, index))).collect();
        placed.sort_unstable();
        let rivals = (0..taken.len())
            .filter_map(|number| taken.name(number).strip_prefix(b".L"))
            .filter(|rest| rest.iter().all(|&byte| byte.is_ascii_hexdigit() || byte == b'_'));
        let underscores =
            rivals.map(|rest| 1 + rest.iter().take_while(|&&byte| byte == b'_').count()).max();
        let (prefix, labels) = (
            format!(".L{}", "_".repeat(underscores.unwrap_or(0))),
            vec![Vec::new(); object.sections.len()],
        );
        let (first_text, map) =
            (object.sections.iter().position(|it| it.is_code()), object.memory_map());
        let mut this = Self {
            object,
            symbols,
            placed,
            labels,
            prefix,
            first_text,
            map,
            blocks: HashMap::default(),
            protected_by_block: HashSet::default(),
            kernels: HashMap::default(),
        };
        this.find_kernels();
        this
    }

    fn find_kernels(&mut self) {
        let (object, symbols) = (self.object, &self.object.symbols);
        let names = self.placed.iter().map(|it| (&*symbols[it.1].name, it.1));
        let wanted: HashSet<&str> =
            names.clone().filter_map(|it| it.0.strip_suffix(descriptor::SUFFIX)).collect();
        let by_name: HashMap<&str, usize> = names.filter(|it| wanted.contains(it.0)).collect();
        for (at, &(spot, index)) in self.placed.iter().enumerate() {
            let own = &symbols[index];
            let kernel =
                own.name.strip_suffix(descriptor::SUFFIX).and_then(|name| by_name.get(name));
            let bytes = object.bytes(spot, own.size).and_then(|bytes| bytes.try_into().ok());
            let (Some(&kernel), Some(bytes)) = (kernel, bytes) else { continue };
            let descriptor = Descriptor::new(object.id, bytes);
            self.kernels.insert(kernel, descriptor.target());
            let end = Spot { offset: spot.offset + own.size, ..spot };
            let is_alone = self.placed.get(at + 1).is_none_or(|next| next.0 >= end);
            let keeps_name = |index: usize| self.of(index) == Some(&quoted(&symbols[index].name));
            let is_alike = own.binding == symbols[kernel].binding
                && keeps_name(index)
                && self.of(kernel).is_some_and(|it| it.trim_matches('"') == symbols[kernel].name);
            if let (true, Some(settings)) = (
                is_alone && is_alike && self.entry_of(spot) == symbols[kernel].spot(),
                descriptor.settings(),
            ) {
                self.blocks.insert(index, Block { kernel, settings });
                let visibilities = (own.visibility, symbols[kernel].visibility);
                if visibilities == (elf::STV_DEFAULT, elf::STV_PROTECTED) {
                    self.protected_by_block.insert(kernel);
                }
            }
        }
    }

    /// Where the code starts that the descriptor at `spot` points at.
    pub(super) fn entry_of(&self, spot: Spot) -> Option<Spot> {
        let (section, field) =
            (&self.object.sections[spot.section], spot.offset + descriptor::ENTRY as u64);
        let distance = u64::from_le_bytes(
            self.object.bytes(Spot { offset: field, ..spot }, 8)?.try_into().ok()?,
        );
        if self.object.is_linked {
            return self.map.find(section.address.wrapping_add(spot.offset).wrapping_add(distance));
        }
        let relocation = section
            .relocation_at(field)
            .filter(|it| it.kind == relocation::REL64 && distance == 0)?;
        let base = self.object.symbols[relocation.symbol?].spot()?;
        Some(Spot {
            offset: base
                .offset
                .wrapping_add_signed(relocation.addend)
                .wrapping_sub(descriptor::ENTRY as u64),
            ..base
        })
    }

    pub(super) fn of(&self, symbol: usize) -> Option<&str> {
        self.symbols[symbol].as_deref()
    }

    /// The name of a label, whether or not there is one at `spot`.
    pub(super) fn write_label(&self, spot: Spot, out: &mut impl Sink) {
        out.put(&self.prefix);
        if self.first_text != Some(spot.section) {
            out.put_unsigned(spot.section as u64);
            out.put_byte(b'_');
        }
        out.put_hex_digits(self.object.sections[spot.section].address.wrapping_add(spot.offset), 0);
    }

    /// Puts a label at `spot`, if that lies in a section of the listing.
    pub(super) fn mark(&mut self, spot: Spot) -> Option<()> {
        let section = &self.object.sections[spot.section];
        (spot.offset <= section.size() && is_listed(self.object, section))
            .then(|| self.labels[spot.section].push(spot.offset))
    }

    pub(super) fn label(&mut self, spot: Spot) -> Option<String> {
        let mut label = String::new();
        self.mark(spot).map(|()| self.write_label(spot, &mut label)).map(|()| label)
    }

    /// A symbol at `spot` that no other module can replace, or else a label there.
    pub(super) fn name(&mut self, spot: Spot) -> Option<String> {
        let here = self.placed[self.placed.partition_point(|it| it.0 < spot)..]
            .iter()
            .take_while(|it| it.0 == spot)
            .take(8);
        let is_fixed = |index: &usize| {
            let symbol = &self.object.symbols[*index];
            symbol.binding == elf::STB_LOCAL
                || self.object.is_linked && symbol.visibility != elf::STV_DEFAULT
        };
        let symbol =
            here.map(|it| it.1).find(is_fixed).and_then(|index| self.of(index)).map(str::to_owned);
        symbol.or_else(|| self.label(spot))
    }

    /// Comes after the last new label.
    pub(super) fn finish(&mut self) {
        for labels in &mut self.labels {
            labels.sort_unstable();
            labels.dedup();
        }
    }
}
