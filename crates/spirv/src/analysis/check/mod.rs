//! Testing a module against the grammar and against the structural rules of the specification.
//!
//! The rules run in stages: single instructions, then their order, then what ids refer to. A stage
//! runs only on a module that passed those before it, so that one mistake does not cause many errors.
//! No rule here is stricter than `spirv-val`.

mod dominance;
mod grammar;
mod layout;
mod references;

use isaforge_core::text::excerpt;
use isaforge_core::{Diagnostic, Location, Span};

use super::needs::{Declared, visit_needs};
use crate::binary::{HEADER_WORDS, opcode_label};
use crate::{Error, ErrorKind, Errors, Instruction, Module, Version};

impl Module {
    /// Tests the module for the mistakes that a rewriter can make:
    ///
    /// - every instruction is known and has its operands, and every id is defined once;
    /// - every capability, extension and version that is needed is declared;
    /// - the sections are in order, there is one memory model, and every block has a terminator;
    /// - definitions dominate their uses, and each `OpPhi` fits its block's predecessors;
    /// - entry points list the variables that they use, and no simple type is declared twice.
    ///
    /// The last three give [`ErrorKind::Structure`], which a caller may drop to test a fragment.
    /// The types of operands, structured control flow and an API's rules are left to `spirv-val`.
    ///
    /// # Errors
    /// With every fault, at its byte offset.
    pub fn check(&self) -> Result<(), Errors> {
        Errors::check(faults(self, None))
    }

    /// Like [`Module::check`], and also refuses a module that is newer than `latest`.
    /// [`environments`](crate::grammar::environments) gives that for names such as `vulkan1.2`.
    ///
    /// # Errors
    /// With every fault, at its byte offset.
    pub fn check_for(&self, latest: Version) -> Result<(), Errors> {
        let mut errors = faults(self, None);
        let version = self.header().version;
        if version > latest {
            let message =
                format!("the module has SPIR-V {version}, and the target takes up to {latest}");
            errors.push(ErrorKind::Undeclared.at(VERSION_WORD, message));
        }
        Errors::check(errors)
    }
}

const VERSION_WORD: Location = Location::Offset(4);

/// The text that a module was assembled from.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub(crate) text: &'a [u8],
    /// Where each word after the header came from.
    pub(crate) spans: &'a [Span],
}

pub(crate) fn faults(module: &Module, source: Option<Source<'_>>) -> Vec<Error> {
    let mut checker = Checker { source, errors: Vec::new() };
    grammar::check(&mut checker, module);
    if checker.errors.is_empty() {
        layout::check(&mut checker, module);
    }
    if checker.errors.is_empty() {
        references::check(&mut checker, module);
        dominance::check(&mut checker, module);
    }
    checker.version(module.header().version);
    let declared = Declared::of(module);
    visit_needs(module, &declared, |instruction, need| {
        for lack in declared.lacks(&need).into_iter().filter(|_| need.is_enforced) {
            let message = format!("{} {lack}", need.name);
            checker.report(ErrorKind::Undeclared, instruction, need.position, message);
        }
    });
    checker.errors
}

/// Collects errors, at their places in the text if there is one, or else in the binary.
struct Checker<'a> {
    source: Option<Source<'a>>,
    errors: Vec<Error>,
}

impl Checker<'_> {
    fn version(&mut self, version: Version) {
        if !(Version::new(1, 0)..=Version::LATEST).contains(&version) || version.0 & 0xff != 0 {
            let location = if self.source.is_some() { Location::Whole } else { VERSION_WORD };
            let message = format!(
                "unknown version {version} ({:#010x}); the latest is {}",
                version.0,
                Version::LATEST
            );
            self.errors.push(ErrorKind::BadOperand.at(location, message));
        }
    }

    fn span(&self, instruction: Instruction<'_>, position: usize) -> Option<Span> {
        self.source?.spans.get(instruction.offset() / 4 - HEADER_WORDS + position).copied()
    }

    fn diagnostic(
        &self,
        instruction: Instruction<'_>,
        position: usize,
        message: String,
    ) -> Diagnostic {
        let offset = Location::Offset(instruction.offset() + position * 4);
        Diagnostic::error(self.span(instruction, position).map_or(offset, Location::Text), message)
    }

    fn report(
        &mut self,
        kind: ErrorKind,
        instruction: Instruction<'_>,
        position: usize,
        message: String,
    ) {
        self.errors.push(Error::new(kind, self.diagnostic(instruction, position, message)));
    }

    /// The id in the word at `position`, as the text spells it.
    fn name(&self, instruction: Instruction<'_>, position: usize) -> String {
        match self.source.zip(self.span(instruction, position)) {
            Some((source, span)) => excerpt(&source.text[span.range()]),
            None => instruction.id_at(position).unwrap_or_default().to_string(),
        }
    }

    /// Reports a structural fault of a whole instruction. `why` goes on from its name.
    fn misplaced(&mut self, instruction: Instruction<'_>, why: &str) {
        let message = format!("{} {why}", opcode_label(instruction.opcode()));
        self.report(ErrorKind::Structure, instruction, 0, message);
    }

    /// Reports a structural fault of the id at `position`. `why` goes on from its name.
    fn bad_use(&mut self, instruction: Instruction<'_>, position: usize, why: &str) {
        let message = format!("`{}` {why}", self.name(instruction, position));
        self.report(ErrorKind::Structure, instruction, position, message);
    }

    /// Reports that the module lacks something.
    fn report_module(&mut self, message: &str) {
        let location = if self.source.is_some() { Location::Whole } else { Location::Offset(0) };
        self.errors.push(ErrorKind::Structure.at(location, message));
    }
}
