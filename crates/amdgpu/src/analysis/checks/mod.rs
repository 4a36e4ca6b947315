//! Finds the mistakes that assemble and then compute wrong numbers now and then.
//!
//! What an instruction raises, waits for or needs a distance to comes from the tags and hazards of
//! the grammar. [`body`] lays a function out once, and each other module is one kind of finding.

mod body;
mod budget;
mod end;
mod hazards;
mod operands;
mod remedy;
mod waits;

use isaforge_core::sort;

use super::{Function, Kernel};
use crate::Instruction;
use body::Body;
use remedy::Remedies;

/// A likely mistake in a function.
///
/// ```
/// use isaforge_amdgpu::{Assembler, FindingKind, Target};
/// let text = ".type f,@function
///     f: global_load_dword v1, v[2:3], off
///        global_load_dword v4, v[2:3], off offset:4
///        v_add_f32 v0, v1, v1";
/// let object = Assembler::new().target(Target::GFX900).parse(text)?;
/// let findings = object.functions().next().unwrap().findings();
/// assert_eq!((findings[0].kind, findings[0].offset), (FindingKind::MissingWait, 16));
/// assert_eq!(findings[0].remedy[0].to_string(), "s_waitcnt vmcnt(1)");
/// # Ok::<(), isaforge_amdgpu::Errors>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// What sort of mistake it is.
    pub kind: FindingKind,
    /// Where the instruction at fault starts in [`Function::code`].
    pub offset: usize,
    /// Where the instruction starts that it follows too soon.
    pub cause: Option<usize>,
    /// What is wrong, as a phrase in lower case.
    pub message: String,
    /// The least that mends it if it is inserted before the instruction. It is empty if no insertion
    /// would.
    pub remedy: Vec<Instruction>,
}

/// The sorts of [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FindingKind {
    /// A register is used while a memory instruction may still write or read it.
    MissingWait,
    /// Too few wait states lie between two instructions.
    Hazard,
    /// A kernel uses more registers than its descriptor asks for, or its metadata says otherwise.
    RegisterBudget,
    /// A path goes past a kernel's last instruction.
    RunsOffEnd,
    /// The operands have an encoding, but break a rule of the hardware.
    OperandRule,
}

impl FindingKind {
    /// Returns the stable name that `isaforge check` gives it, such as `missing-wait`.
    pub fn code(self) -> &'static str {
        match self {
            Self::MissingWait => "missing-wait",
            Self::Hazard => "hazard",
            Self::RegisterBudget => "register-budget",
            Self::RunsOffEnd => "runs-off-end",
            Self::OperandRule => "operand-rule",
        }
    }
}

impl Finding {
    fn new(kind: FindingKind, offset: usize, message: String) -> Self {
        Self { kind, offset, cause: None, message, remedy: Vec::new() }
    }
}

impl Function<'_> {
    /// Checks the function, and returns what it finds in the order of the code.
    ///
    /// It reports only what it can see. Nothing is taken to be outstanding at the entry, after a
    /// call, after a jump that it cannot follow, or after bytes that do not decode.
    pub fn findings(&self) -> Vec<Finding> {
        let (body, remedies) = (Body::new(self), Remedies::new(self.target()));
        let mut findings = waits::check(&body, &remedies);
        findings.extend(hazards::check(&body, &remedies));
        findings.extend(operands::check(&body));
        if let Some(descriptor) = &self.kernel_descriptor() {
            findings.extend(budget::check_code(&body, descriptor));
            findings.extend(end::check(&body));
        }
        sort::by_key(&mut findings, |finding| finding.offset);
        findings
    }
}

impl Kernel<'_> {
    /// Returns where its metadata disagrees with its descriptor, at offset 0. [`Function::findings`]
    /// checks its code.
    pub fn metadata_findings(&self) -> Vec<Finding> {
        budget::check_metadata(self)
    }
}
