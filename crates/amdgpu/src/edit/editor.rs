//! The editor, and the methods that say where code goes.
//!
//! These only collect edits. `registers` finds room for the inserted code, and `apply` makes the
//! new object.

use std::fmt;
use std::sync::Arc;

use isaforge_core::flow::{BlockId, Dominators};

use super::code::Code;
use super::registers::Supply;
use super::site::Site;
use super::subject::{Subject, Subjects, refusal};
use crate::tables::option;
use crate::unparser::Slot;
use crate::{CodeObject, Error, Function};

/// Changes the instructions of a code object, and makes a loadable one.
///
/// Edits are collected, and [`Editor::apply`] makes them all at once. Branches, addresses that code
/// builds from its own, the sizes of symbols, the line table, and the counts of registers in the
/// descriptors and the metadata are kept right. An `s_clause` or `s_delay_alu` that an edit would
/// outdate is removed. Debug sections other than the line table are dropped.
///
/// ```
/// use isaforge_amdgpu::{Assembler, CodeObject, Editor, Target};
/// let text = ".type f,@function\nf: s_nop 1\ns_cbranch_scc0 f\ns_endpgm\n.size f, .-f";
/// let object = Assembler::new().target(Target::GFX900).parse(text)?;
/// let function = object.functions().next().unwrap();
///
/// let mut editor = Editor::new(&object);
/// let sites = editor.sites(&function);
/// editor.replace(&sites[0], "s_sleep 1\ns_sleep 2");
/// editor.before_exits(&function, "s_waitcnt 0");
/// let file = editor.apply()?;
///
/// let edited = CodeObject::decode(&file)?;
/// assert_eq!(edited.functions().next().unwrap().instructions().count(), 5);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Editor<'a> {
    pub(super) object: &'a CodeObject<'a>,
    pub(super) subjects: Subjects<'a>,
    pub(super) edits: Vec<Edit<'a>>,
    pub(super) appended: Vec<Code>,
    pub(super) supply: Supply,
    /// The edits that are refused so far. [`Editor::apply`] reports them all together.
    pub(super) errors: Vec<Error>,
}

/// Code that goes before, after or in place of the instruction at `position`.
pub(super) struct Edit<'a> {
    pub(super) subject: Arc<Subject<'a>>,
    pub(super) position: usize,
    pub(super) slot: Slot,
    pub(super) code: Code,
}

impl fmt::Debug for Editor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Editor").field("edits", &self.edits.len()).finish_non_exhaustive()
    }
}

/// Finding places, and editing there. Edits at one place stand in the order of the calls.
impl<'a> Editor<'a> {
    /// Creates an editor for a relocatable or a linked object.
    pub fn new(object: &'a CodeObject<'a>) -> Self {
        Self {
            object,
            subjects: Subjects::new(object),
            edits: Vec::new(),
            appended: Vec::new(),
            supply: Supply::default(),
            errors: Vec::new(),
        }
    }

    /// Returns a site for each instruction of `function`, in order.
    ///
    /// # Panics
    /// If the function is of another object. So do the other methods that take one.
    pub fn sites(&mut self, function: &Function<'a>) -> Vec<Site<'a>> {
        let subject = self.subjects.of(function);
        let steps = subject.flow.steps().iter().enumerate();
        let site = |position, instruction| Site { subject: subject.clone(), position, instruction };
        steps.filter_map(|(position, step)| Some(site(position, step.instruction?))).collect()
    }

    fn add(&mut self, subject: &Arc<Subject<'a>>, position: usize, slot: Slot, code: Code) {
        assert!(
            std::ptr::eq(subject.function.object, self.object),
            "the site is of another object"
        );
        self.edits.push(Edit { subject: subject.clone(), position, slot, code });
    }

    /// Inserts `code` before `site`, so that it runs on every path there.
    pub fn insert_before(&mut self, site: &Site<'a>, code: impl Into<Code>) {
        self.add(&site.subject, site.position, Slot::Before, code.into());
    }

    /// Inserts `code` after `site`. It does not run if `site` branches away, nor if another branch
    /// leads to the next instruction.
    pub fn insert_after(&mut self, site: &Site<'a>, code: impl Into<Code>) {
        // The label after such an instruction is the address that it reads, and must stay with it.
        if site.instruction.has(option::GETS_PC | option::ADDS_TO_PC) {
            return self.add(&site.subject, site.position + 1, Slot::Before, code.into());
        }
        self.add(&site.subject, site.position, Slot::After, code.into());
    }

    /// Puts `code` in place of `site`.
    pub fn replace(&mut self, site: &Site<'a>, code: impl Into<Code>) {
        self.add(&site.subject, site.position, Slot::Instead, code.into());
    }

    /// Removes `site`. A branch to it then leads to what follows.
    pub fn remove(&mut self, site: &Site<'a>) {
        self.replace(site, Code::default());
    }

    /// Inserts `code` that runs once as `function` starts, even if a loop starts there too.
    pub fn at_entry(&mut self, function: &Function<'a>, code: impl Into<Code>) {
        let subject = self.subjects.of(function);
        let position = subject.entry_position();
        if position == 0 {
            return self.add(&subject, 0, Slot::Entry, code.into());
        }
        // The prologue jumps to this place, so the code must follow its label.
        let graph = subject.flow.graph();
        let block = graph.block_at(position).filter(|&block| graph.range(block).start == position);
        if block.is_some_and(|block| graph.predecessors(block).iter().any(|&from| from >= block)) {
            let place = subject.describe(position);
            self.errors.push(refusal(format!(
                "cannot insert code at the entry: a loop starts at {place}"
            )));
        }
        self.add(&subject, position, Slot::Before, code.into());
    }

    /// Inserts `code` before each instruction by which `function` ends, returns or jumps away.
    pub fn before_exits(&mut self, function: &Function<'a>, code: impl Into<Code>) {
        let (subject, code) = (self.subjects.of(function), code.into());
        let graph = subject.flow.graph();
        let dominators = Dominators::new(graph);
        for block in graph.exits().filter(|&block| dominators.is_reachable(block)) {
            self.before_exit(&subject, block, code.clone());
        }
    }

    /// Inserts `code` at the last place in `block` where the function still runs.
    fn before_exit(&mut self, subject: &Arc<Subject<'a>>, block: BlockId, code: Code) {
        let graph = subject.flow.graph();
        let range = graph.range(block);
        let last = range.end - 1;
        let flags = subject.instruction(last).map(|last| last.flags()).unwrap_or_default();
        if graph.has_unknown_successors(block) || flags.conditional() {
            let place = subject.describe(last);
            self.errors.push(refusal(format!("cannot tell whether {place} leaves the function")));
        } else if !flags.branch() && !flags.ends_program() {
            self.add(subject, last, Slot::After, code);
        } else if range.len() > 1 && subject.has(last - 1, option::MAY_RELEASE) {
            // Code that came after the release of the VGPRs would have none.
            self.add(subject, last - 1, Slot::Before, code);
        } else {
            self.add(subject, last, Slot::Before, code);
        }
    }

    /// Adds assembly after all that the object has, such as a variable that inserted code names.
    /// It should start by naming its section.
    pub fn append(&mut self, text: impl Into<Code>) {
        self.appended.push(text.into());
    }
}
