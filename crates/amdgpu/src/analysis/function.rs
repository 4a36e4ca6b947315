//! The functions of a code object, which its symbols mark out.

use std::fmt;
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use isaforge_core::sort;
use object::elf;

use crate::binary::descriptor::Descriptor;
use crate::binary::entries::Described;
use crate::binary::{Section, Spot, Symbol, legacy};
use crate::{CodeObject, Instruction, Instructions, Target};

/// A function, or the code of a kernel.
#[derive(Clone, Copy)]
pub struct Function<'a> {
    pub(crate) object: &'a CodeObject<'a>,
    pub(crate) symbol: &'a Symbol<'a>,
    spot: Spot,
    target: Target,
    code: &'a [u8],
    /// A kernel's descriptor, and where that lies.
    pub(crate) described: Option<Described<'a>>,
}

impl fmt::Debug for Function<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Function")
            .field("name", &self.name())
            .field("address", &self.address())
            .field("target", &self.target)
            .finish_non_exhaustive()
    }
}

impl CodeObject<'_> {
    /// Returns its functions and the code of its kernels, in the order of their addresses.
    pub fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        let descriptors: HashMap<&str, Described<'_>> =
            self.descriptors().map(|kernel| (kernel.name, kernel)).collect();
        let targets: HashMap<String, Target> =
            self.stated_targets().into_iter().map(|stated| (stated.name, stated.target)).collect();
        let mut starts = Vec::new();
        for symbol in &self.symbols {
            if symbol.kind == elf::STT_FUNC || descriptors.contains_key(&*symbol.name) {
                let start = symbol.spot().filter(|&spot| self.contains(spot));
                starts.extend(start.map(|spot| (spot, symbol)));
            }
        }
        sort::by_key(&mut starts, |&(spot, _)| spot);

        let mut functions = Vec::with_capacity(starts.len());
        for &(start, symbol) in &starts {
            let mut end = self.sections[start.section].size();
            if symbol.size != 0 {
                end = end.min(start.offset.saturating_add(symbol.size));
            } else if let Some((next, _)) =
                starts.get(starts.partition_point(|&(spot, _)| spot <= start))
                && next.section == start.section
            {
                end = next.offset;
            }
            let header_size = self.legacy_header(symbol).map_or(0, |_| legacy::HEADER_SIZE);
            let spot = start.after(header_size);
            let Some(code) = self.bytes(spot, end.saturating_sub(spot.offset)) else { continue };
            let target = targets.get(&*symbol.name).copied().unwrap_or(self.target());
            let described = descriptors.get(&*symbol.name).copied();
            functions.push(Function { object: self, symbol, spot, target, code, described });
        }
        functions.into_iter()
    }

    /// Returns, for each section of code in which no function starts, all of it as a function whose
    /// name is empty. A file of bare instructions has such code.
    pub fn loose_code(&self) -> impl Iterator<Item = Function<'_>> {
        static UNNAMED: LazyLock<Symbol<'static>> = LazyLock::new(Symbol::default);
        let taken: HashSet<usize> =
            self.functions().map(|function| function.spot.section).collect();
        self.sections.iter().enumerate().filter_map(move |(index, section)| {
            let spot = Spot { section: index, offset: 0 };
            let code = self
                .bytes(spot, section.size())
                .filter(|_| section.is_code() && !taken.contains(&index))?;
            Some(Function {
                object: self,
                symbol: &UNNAMED,
                spot,
                target: self.target(),
                code,
                described: None,
            })
        })
    }
}

impl<'a> Function<'a> {
    /// Returns the name of its symbol.
    pub fn name(&self) -> &'a str {
        &self.symbol.name
    }

    /// Returns the address of its code; in a relocatable object, the offset in its section.
    pub fn address(&self) -> u64 {
        self.section().address.wrapping_add(self.spot.offset)
    }

    /// Returns the processor, with the wave size that the code runs with.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Returns whether the host can launch it, so that it is one of
    /// [`CodeObject::kernels`].
    pub fn is_kernel(&self) -> bool {
        self.described.is_some()
    }

    /// Returns its bytes. If its symbol has no size, they run up to the next function.
    pub fn code(&self) -> &'a [u8] {
        self.code
    }

    /// Returns its instructions, each with its offset in [`Function::code`].
    pub fn instructions(&self) -> Instructions<'a> {
        Instruction::decode_all(self.target, self.code)
    }

    /// Its descriptor, if it is a kernel.
    pub(crate) fn kernel_descriptor(&self) -> Option<Descriptor> {
        self.described.map(|kernel| kernel.descriptor)
    }

    /// Where its code starts.
    pub(crate) fn spot(&self) -> Spot {
        self.spot
    }

    pub(crate) fn section(&self) -> &'a Section<'a> {
        &self.object.sections[self.spot.section]
    }
}
