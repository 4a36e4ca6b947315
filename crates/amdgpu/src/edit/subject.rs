//! The functions that are being edited, each with the analyses that its sites share.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use isaforge_core::flow::{Access, BitSet, RegisterId};
use isaforge_core::{Diagnostic, Location};

use crate::analysis::mode::Modes;
use crate::binary::Spot;
use crate::binary::descriptor::PRELOADED;
use crate::binary::lines::LineTable;
use crate::{CodeObject, Error, ErrorKind, Flow, Function, Instruction, Lanes};

/// With preloaded arguments, the hardware enters a kernel this far after its start.
const PRELOAD_PROLOGUE: usize = 256;

/// Where the code of a function lies. Several symbols may name the same code, or parts of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Extent {
    pub(super) start: Spot,
    pub(super) end: Spot,
}

impl Extent {
    pub(super) fn of(function: &Function<'_>) -> Self {
        let start = function.spot();
        Self { start, end: start.after(function.code().len() as u64) }
    }
}

/// The subjects of one object. Each is analysed when it is first asked for.
pub(super) struct Subjects<'a> {
    object: &'a CodeObject<'a>,
    lines: Option<Arc<LineTable>>,
    /// By the start of their code.
    kernels: HashMap<Spot, Function<'a>>,
    analysed: HashMap<Extent, Arc<Subject<'a>>>,
}

impl<'a> Subjects<'a> {
    pub(super) fn new(object: &'a CodeObject<'a>) -> Self {
        let kernels = object.functions().filter(Function::is_kernel);
        Self {
            object,
            lines: object.line_table().map(Arc::new),
            kernels: kernels.map(|kernel| (kernel.spot(), kernel)).collect(),
            analysed: HashMap::default(),
        }
    }

    pub(super) fn of(&mut self, function: &Function<'a>) -> Arc<Subject<'a>> {
        assert!(std::ptr::eq(function.object, self.object), "the function is of another object");
        // Another name for a kernel has no descriptor, but its code still runs as that kernel.
        let function = match self.kernels.get(&function.spot()) {
            Some(kernel) if !function.is_kernel() => kernel,
            _ => function,
        };
        let analyse = || Arc::new(Subject::new(*function, self.lines.clone()));
        self.analysed.entry(Extent::of(function)).or_insert_with(analyse).clone()
    }
}

pub(super) struct Subject<'a> {
    pub(super) function: Function<'a>,
    /// In the view of all lanes, since an edit must keep the values of those that are off too.
    pub(super) flow: Flow,
    /// By position.
    pub(super) modes: Vec<Modes>,
    pub(super) lines: Option<Arc<LineTable>>,
    live: OnceLock<Vec<Live>>,
    loaded: OnceLock<BitSet<RegisterId>>,
}

/// The registers that are live on both sides of an instruction.
#[derive(Clone, Default)]
pub(super) struct Live {
    pub(super) before: BitSet<RegisterId>,
    pub(super) after: BitSet<RegisterId>,
}

impl<'a> Subject<'a> {
    fn new(function: Function<'a>, lines: Option<Arc<LineTable>>) -> Self {
        let flow = function.flow_of(Lanes::All);
        Self {
            function,
            modes: flow.modes(),
            flow,
            lines,
            live: OnceLock::new(),
            loaded: OnceLock::new(),
        }
    }

    /// Where the instruction at `position` starts, or else where the function ends.
    pub(super) fn spot(&self, position: usize) -> Spot {
        let offset =
            self.flow.steps().get(position).map_or(self.function.code().len(), |step| step.offset);
        self.function.spot().after(offset as u64)
    }

    /// The instruction at `position`, unless it is unknown or the function has ended.
    pub(super) fn instruction(&self, position: usize) -> Option<Instruction> {
        self.flow.steps().get(position)?.instruction
    }

    pub(super) fn has(&self, position: usize, options: u128) -> bool {
        self.instruction(position).is_some_and(|instruction| instruction.has(options))
    }

    /// The position at which the hardware enters the function.
    pub(super) fn entry_position(&self) -> usize {
        match self.function.kernel_descriptor().and_then(|descriptor| descriptor.get(PRELOADED)) {
            None | Some(0) => 0,
            // A kernel written by hand may lack the prologue, and then has no instruction there.
            Some(_) => self.flow.position_at(PRELOAD_PROLOGUE).unwrap_or(0),
        }
    }

    pub(super) fn live(&self, position: usize) -> &Live {
        let all = self.live.get_or_init(|| {
            let (graph, liveness) = (self.flow.graph(), self.flow.liveness());
            let mut all = vec![Live::default(); self.flow.steps().len()];
            for block in graph.blocks() {
                let mut cursor = liveness.cursor(graph, self.flow.accesses(), block);
                for position in graph.range(block).rev() {
                    let after = cursor.move_before(position + 1).clone();
                    all[position] = Live { before: cursor.move_before(position).clone(), after };
                }
            }
            all
        });
        &all[position]
    }

    /// The registers that some load writes. Even where one is dead, its load may still be on its
    /// way, and would overwrite a new value.
    pub(super) fn loaded(&self) -> &BitSet<RegisterId> {
        self.loaded.get_or_init(|| {
            let mut loaded = BitSet::new();
            for (position, step) in self.flow.steps().iter().enumerate() {
                let flags = step.instruction.map(|instruction| instruction.flags());
                if !flags.is_some_and(|flags| flags.may_load() || flags.side_effects()) {
                    continue;
                }
                for (register, access) in self.flow.accesses().at(position) {
                    if access != Access::Read {
                        loaded.insert(register);
                    }
                }
            }
            loaded
        })
    }

    /// Names the instruction at `position`, for an error.
    pub(super) fn describe(&self, position: usize) -> String {
        let name = isaforge_core::text::excerpt(self.function.name());
        let Some(step) = self.flow.steps().get(position) else {
            return format!("the end of `{name}`");
        };
        match step.instruction {
            Some(instruction) => format!("`{instruction}` at `{name}`+{:#x}", step.offset),
            None => format!("the unknown instruction at `{name}`+{:#x}", step.offset),
        }
    }
}

/// The error for an edit that cannot be made.
pub(super) fn refusal(message: String) -> Error {
    Error::new(ErrorKind::Edit, Diagnostic::error(Location::Whole, message))
}
