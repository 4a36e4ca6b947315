//! The editor. It collects edits, writes the object's listing with them in it, and has the
//! assembler and the linker make the result. So all that a listing keeps right stays right.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::{Arc, OnceLock};

use isaforge_core::SourceMap;
use isaforge_core::flow::Dominators;

use super::allocate::Allocator;
use super::code::Code;
use super::link::Linker;
use super::site::Site;
use super::subject::{Subject, refusal};
use super::{counts, hints};
use crate::analysis::Allocation;
use crate::binary::Spot;
use crate::binary::descriptor::PRELOADED;
use crate::binary::lines::LineTable;
use crate::tables::option;
use crate::unparser::{Insertion, Slot, edited_listing};
use crate::{Assembler, CodeObject, Error, Errors, Flow, Function, RegisterFile, Registers};

/// The comments around inserted code in the listing, by which an error finds its edit.
const OPENER: &str = "; isaforge: edit ";
const CLOSER: &str = "; isaforge: end of edit\n";

/// With preloaded arguments, the hardware enters a kernel this far after its start.
const PRELOAD_PROLOGUE: usize = 256;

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
    object: &'a CodeObject<'a>,
    lines: Option<Arc<LineTable>>,
    subjects: BTreeMap<Spot, Arc<Subject<'a>>>,
    edits: Vec<Edit<'a>>,
    appended: Vec<Code>,
    allocator: Allocator,
    /// How many scalar, vector and accumulation registers any function of the object uses.
    used_by_all: OnceLock<[u16; 3]>,
    errors: Vec<Error>,
}

struct Edit<'a> {
    subject: Arc<Subject<'a>>,
    position: usize,
    slot: Slot,
    code: Code,
}

const FILES: [RegisterFile; 3] =
    [RegisterFile::Scalar, RegisterFile::Vector, RegisterFile::Accumulation];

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
            lines: object.line_table().map(Arc::new),
            subjects: BTreeMap::new(),
            edits: Vec::new(),
            appended: Vec::new(),
            allocator: Allocator::default(),
            used_by_all: OnceLock::new(),
            errors: Vec::new(),
        }
    }

    fn subject(&mut self, function: &Function<'a>) -> Arc<Subject<'a>> {
        assert!(std::ptr::eq(function.object, self.object), "the function is of another object");
        let new = || Arc::new(Subject::new(*function, self.lines.clone()));
        self.subjects.entry(function.spot()).or_insert_with(new).clone()
    }

    /// Returns a site for each instruction of `function`, in order.
    ///
    /// # Panics
    /// If the function is of another object. So do the other methods that take one.
    pub fn sites(&mut self, function: &Function<'a>) -> Vec<Site<'a>> {
        let subject = self.subject(function);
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
        let subject = self.subject(function);
        let position = entry_position(&subject);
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
        let (subject, code) = (self.subject(function), code.into());
        let graph = subject.flow.graph();
        let dominators = Dominators::new(graph);
        for block in graph.exits().filter(|&block| dominators.is_reachable(block)) {
            let range = graph.range(block);
            let last = subject.flow.steps()[range.end - 1]
                .instruction
                .map(|instruction| instruction.flags());
            if graph.has_unknown_successors(block) || last.is_some_and(|flags| flags.conditional())
            {
                let place = subject.describe(range.end - 1);
                self.errors
                    .push(refusal(format!("cannot tell whether {place} leaves the function")));
            } else if last.is_some_and(|flags| flags.branch() || flags.ends_program()) {
                // Code that came after the release of the VGPRs would have none.
                let releases = range.len() > 1 && subject.has(range.end - 2, option::MAY_RELEASE);
                self.add(
                    &subject,
                    range.end - 1 - usize::from(releases),
                    Slot::Before,
                    code.clone(),
                );
            } else {
                self.add(&subject, range.end - 1, Slot::After, code.clone());
            }
        }
    }

    /// Adds assembly after all that the object has, such as a variable that inserted code names.
    /// It should start by naming its section.
    pub fn append(&mut self, text: impl Into<Code>) {
        self.appended.push(text.into());
    }
}

/// The position at which the hardware enters the function.
fn entry_position(subject: &Subject<'_>) -> usize {
    let preloaded =
        subject.function.descriptor.and_then(|(_, descriptor)| descriptor.get(PRELOADED));
    match preloaded {
        None | Some(0) => 0,
        // A kernel written by hand may lack the prologue, and then has no padding before that place.
        Some(_) => subject.flow.position_at(PRELOAD_PROLOGUE).unwrap_or(0),
    }
}

/// Registers for inserted code. Whichever registers it names, the counts are raised to hold them.
impl<'a> Editor<'a> {
    /// Returns `count` registers in a row that nothing else in `function` or its callees touches,
    /// so that they keep a value from one edit to another.
    ///
    /// # Errors
    /// If the file has no such registers left.
    pub fn reserve(
        &mut self,
        function: &Function<'a>,
        file: RegisterFile,
        count: u16,
    ) -> Result<Registers, Error> {
        let subject = self.subject(function);
        let found =
            self.allocator.reserve(&subject, self.first_unused(&subject, file), file, count);
        found.ok_or_else(|| {
            refusal(format!(
                "`{}` has no {count} unused {} registers",
                function.name(),
                file_name(file)
            ))
        })
    }

    /// Returns `count` registers in a row that code before or after `site` may overwrite. Each call
    /// for one site returns others. They are dead ones if there are any, and otherwise unused ones.
    ///
    /// # Errors
    /// If the file has no such registers left.
    pub fn free(
        &mut self,
        site: &Site<'a>,
        file: RegisterFile,
        count: u16,
    ) -> Result<Registers, Error> {
        let unused = self.first_unused(&site.subject, file);
        self.allocator.lend(&site.subject, site.position, unused, file, count).ok_or_else(|| {
            refusal(format!(
                "no {count} {} registers are free at {}",
                file_name(file),
                site.subject.describe(site.position)
            ))
        })
    }

    /// The lowest number from which nothing but the operands of `subject` touches a register of
    /// `file` while it runs.
    fn first_unused(&self, subject: &Subject<'_>, file: RegisterFile) -> u16 {
        if subject.function.is_kernel() && !subject.flow.has_calls() {
            return used_unnamed(&subject.function, &subject.flow, file);
        }
        let used_by_all = self.used_by_all.get_or_init(|| {
            let mut most = [0; 3];
            let mut functions: Vec<_> = self.object.functions().collect();
            functions.dedup_by_key(|function| (function.spot(), function.is_kernel()));
            for function in functions {
                let flow = function.flow();
                for (count, file) in most.iter_mut().zip(FILES) {
                    *count = used_unnamed(&function, &flow, file)
                        .max(flow.used(file) as u16)
                        .max(*count);
                }
            }
            most
        });
        FILES.iter().position(|&own| own == file).map_or(u16::MAX, |index| used_by_all[index])
    }
}

fn file_name(file: RegisterFile) -> String {
    format!("{file:?}").to_lowercase()
}

/// How many registers of `file` may be in use in `function` without being named there.
fn used_unnamed(function: &Function<'_>, flow: &Flow, file: RegisterFile) -> u16 {
    let Some((_, descriptor)) = function.descriptor else { return 0 };
    let Allocation { vgprs, agprs, sgprs } = Allocation::of(&descriptor);
    // An index may reach any register that the kernel has, and a callee of another object too.
    let reaches_all = !flow.accesses().unknown().is_empty() || flow.has_calls();
    let (allocated, set_at_entry) = match file {
        RegisterFile::Vector => (vgprs, descriptor.entry_vgprs()),
        RegisterFile::Accumulation => (agprs, 0),
        _ => (
            sgprs.map_or(0, |sgprs| sgprs.saturating_sub(descriptor.most_reserved_sgprs())),
            descriptor.entry_sgprs(),
        ),
    };
    let highest = (flow.used(file) as u16).max(allocated as u16);
    set_at_entry.max(if reaches_all { highest } else { 0 })
}

/// Applying the edits.
impl Editor<'_> {
    /// Makes all the edits, and returns a loadable ELF file.
    ///
    /// # Errors
    /// If inserted code does not assemble, a branch no longer reaches its target, or a kernel has
    /// no room for the registers. Also if the meaning of the code could not be kept: it reads its
    /// own address for a use that cannot be followed, or an edited function has an unknown
    /// instruction. Each message names the function and the instruction.
    pub fn apply(mut self) -> Result<Vec<u8>, Errors> {
        let insertions = self.insertions();
        let (mut text, unfollowed) = edited_listing(self.object, insertions);
        self.refuse_unfollowed(&unfollowed);
        let check = |errors| Errors::check_sources(&SourceMap::default(), errors);
        check(std::mem::take(&mut self.errors))?;
        for (number, code) in (self.edits.len()..).zip(&self.appended) {
            text += &format!("{OPENER}{number}\n{}{CLOSER}", code.text);
        }
        let mut object = match Assembler::new().parse(&text) {
            Ok(object) => object,
            Err(errors) => return check(self.explain(&errors, &text)).map(|()| Vec::new()),
        };
        let edited = self.edits.iter().map(|edit| edit.subject.function.name()).collect();
        counts::raise(&mut object, &edited)?;
        // What the object left to the loader before, it may leave to it again.
        Linker::new().input("the edited object", &object).allow_undefined(true).link()
    }

    fn insertions(&mut self) -> Vec<Insertion> {
        let mut insertions = Vec::new();
        let mut gaps: BTreeMap<Spot, BTreeSet<usize>> = BTreeMap::new();
        let mut replaced = BTreeSet::new();
        for (number, edit) in self.edits.iter().enumerate() {
            let (subject, position) = (&edit.subject, edit.position);
            let gap = position + usize::from(edit.slot == Slot::After);
            let own = gaps.entry(subject.function.spot()).or_default();
            own.insert(gap);
            let is_second = edit.slot == Slot::Instead && !replaced.insert(subject.spot(position));
            match edit
                .wrapped_text()
                .and_then(|text| if is_second { Err("it is replaced twice") } else { Ok(text) })
            {
                Ok(text) => {
                    let text = format!("{OPENER}{number}\n{text}{CLOSER}");
                    insertions.push(Insertion { spot: subject.spot(gap), slot: edit.slot, text });
                }
                Err(cause) => self
                    .errors
                    .push(refusal(format!("cannot edit {}: {cause}", subject.describe(position)))),
            }
        }
        for (start, gaps) in gaps {
            let subject = &self.subjects[&start];
            self.errors.extend(unknown_instruction(subject));
            for position in hints::stale(subject, &gaps) {
                let spot = subject.spot(position);
                if !replaced.contains(&spot) {
                    insertions.push(Insertion { spot, slot: Slot::Instead, text: String::new() });
                }
            }
        }
        insertions
    }

    /// Any edit moves every later address, so this holds for all functions.
    fn refuse_unfollowed(&mut self, unfollowed: &[Spot]) {
        if unfollowed.is_empty() {
            return;
        }
        for function in self.object.functions() {
            let start = function.spot();
            let later = &unfollowed[unfollowed.partition_point(|&spot| spot < start)..];
            for spot in
                later.iter().take_while(|&&spot| spot < start.after(function.code().len() as u64))
            {
                let subject = self.subject(&function);
                // A literal may look like such an instruction.
                if let Some(position) =
                    subject.flow.position_at((spot.offset - start.offset) as usize)
                {
                    let place = subject.describe(position);
                    self.errors.push(refusal(format!(
                        "cannot move code: where {place} leads is not known"
                    )));
                }
            }
        }
    }

    /// Says of each error in the listing `text` which edit it is in.
    fn explain(&self, errors: &Errors, text: &str) -> Vec<Error> {
        let explain = |error: &Error| {
            // The last related span is the statement that expanded a macro.
            let call = error.diagnostic().related.last().map(|&(span, _)| span);
            let at = call.or(error.span()).map_or(0, |span| span.start()).min(text.len());
            let line_start = text[..at].rfind('\n').map_or(0, |end| end + 1);
            let line = text[line_start..].lines().next().unwrap_or_default().trim();
            let opened = text[..at].rsplit_once("; isaforge: ").map(|(_, rest)| rest);
            let number = opened
                .and_then(|rest| rest.strip_prefix("edit ")?.lines().next()?.parse::<usize>().ok());
            let place = match number.map(|number| self.edits.get(number)) {
                Some(Some(edit)) => {
                    format!("the code for {}", edit.subject.describe(edit.position))
                }
                Some(None) => "the appended text".to_owned(),
                None => "the edited object".to_owned(),
            };
            let mut diagnostic = error.diagnostic().clone();
            diagnostic.message = format!("in {place}: `{line}`: {}", diagnostic.message);
            diagnostic.location = isaforge_core::Location::Whole;
            diagnostic.related.clear();
            Error::new(error.kind(), diagnostic)
        };
        errors.iter().map(explain).collect()
    }
}

impl Edit<'_> {
    /// The code, with what makes its registers mean what they say, or why it cannot stand here.
    fn wrapped_text(&self) -> Result<String, &'static str> {
        let (subject, text) = (&self.subject, &self.code.text);
        if subject.function.object.legacy_header(subject.function.symbol).is_some() {
            return Err("its kernel has the header of code object version 2");
        }
        if self.position + usize::from(self.slot == Slot::After) < entry_position(subject) {
            return Err("it lies in the prologue for preloaded arguments, whose size is fixed");
        }
        let Some(&[before, after]) = subject.modes.get(self.position) else {
            return Ok(text.clone());
        };
        let mode = if self.slot == Slot::After { after } else { before };
        match mode.banks {
            // A replacement is read as the instruction was.
            _ if self.slot == Slot::Instead || self.slot == Slot::Entry => Ok(text.clone()),
            _ if mode.may_index => Err("`m0` is added to the numbers of the VGPRs there"),
            None => Err("the banks of the VGPRs there depend on the path"),
            Some(0) => Ok(text.clone()),
            // The upper byte of the operand repeats the banks before.
            Some(banks) => {
                let set = subject
                    .function
                    .object
                    .id
                    .target
                    .mnemonic_with(crate::tables::option::SETS_BANKS);
                let set = set.ok_or("the target has no instruction that sets the banks")?;
                Ok(format!("{set} {:#x}\n{text}{set} {banks:#x}\n", u16::from(banks) << 8))
            }
        }
    }
}

/// Refuses a function in which an unknown instruction may run, since that may be a branch.
fn unknown_instruction(subject: &Subject<'_>) -> Option<Error> {
    let graph = subject.flow.graph();
    let mut is_reached = vec![false; graph.block_count()];
    let mut waiting = Vec::from_iter(graph.entry());
    while let Some(block) = waiting.pop() {
        if std::mem::replace(&mut is_reached[block.index()], true) {
            continue;
        }
        if let Some(position) = graph
            .range(block)
            .find(|&position| subject.flow.steps()[position].instruction.is_none())
        {
            return Some(refusal(format!(
                "cannot move code past {}, which may be a branch",
                subject.describe(position)
            )));
        }
        waiting.extend(graph.successors(block));
    }
    None
}
