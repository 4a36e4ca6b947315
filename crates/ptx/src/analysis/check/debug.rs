//! Debug information: the indexes of files, the labels and data of sections, and inlined locations.

use foldhash::{HashMap, HashSet};
use isaforge_core::{Diagnostic, Span};

use crate::analysis::symbols::EachName;
use crate::{
    Constant, Data, Error, ErrorKind, Loc, Modifier, Name, Role, Section, SourceFile,
    SourcePosition, StatementKind, Visit,
};

/// The option of `.target` that promises DWARF sections.
pub(crate) const DEBUG_OPTION: &str = "debug";

#[derive(Default)]
pub(super) struct DebugInformation<'m> {
    files: HashMap<u32, Span>,
    /// The labels of the sections, which share one space of names.
    labels: HashMap<&'m str, Span>,
    has_section: bool,
    /// The `.target` that says `debug`.
    debug_target: Option<Span>,
    positions: HashSet<SourcePosition>,
    /// The labels that `function_name` names, which may be defined later.
    function_names: HashMap<Name, Span>,
}

impl<'m> DebugInformation<'m> {
    pub(super) fn target(&mut self, words: &[Name], span: Span) {
        if words.iter().any(|word| word == DEBUG_OPTION) {
            self.debug_target = Some(span);
        }
    }

    pub(super) fn file(&mut self, file: &SourceFile, span: Span) -> Result<(), Error> {
        match self.files.insert(file.index, span) {
            Some(earlier) => Err(twice(format!("file {}", file.index), span, earlier)),
            None => Ok(()),
        }
    }

    pub(super) fn loc(&mut self, loc: &Loc, span: Span) -> Result<(), Error> {
        self.positions.insert(loc.position);
        let Some(inlined) = &loc.inlined else { return Ok(()) };
        let mut note = EachName(|name: &Name| {
            // A name with a dot is that of a section.
            if !name.starts_with('.') {
                self.function_names.entry(name.clone()).or_insert(span);
            }
        });
        note.visit_operand(Role::Named, &inlined.function_name);
        if self.positions.contains(&inlined.at) {
            return Ok(());
        }
        let SourcePosition { file, line, column } = inlined.at;
        let message = format!("`inlined_at {file} {line} {column}` names no earlier `.loc`");
        Err(ErrorKind::Declaration.at(span, message))
    }

    pub(super) fn section(&mut self, section: &'m Section, errors: &mut Vec<Error>) {
        self.has_section = true;
        for statement in &section.body {
            let span = statement.span;
            match &statement.kind {
                StatementKind::Label(name) => {
                    let earlier = self.labels.insert(name, span);
                    errors.extend(earlier.map(|earlier| twice(format!("`{name}`"), span, earlier)));
                }
                StatementKind::Data(data) => {
                    errors.extend(data_fault(data).map(|why| ErrorKind::Constant.at(span, why)));
                }
                _ => {}
            }
        }
    }

    pub(super) fn finish(self, errors: &mut Vec<Error>) {
        for (name, span) in self.function_names {
            if !self.labels.contains_key(name.as_str()) {
                errors.push(ErrorKind::Name.at(span, format!("no section has the label `{name}`")));
            }
        }
        if let Some(span) = self.debug_target.filter(|_| !self.has_section) {
            errors.push(ErrorKind::Name.at(span, "`debug` needs sections of debug information"));
        }
    }
}

fn twice(what: String, span: Span, earlier: Span) -> Error {
    let diagnostic = Diagnostic::error(span, format!("{what} is defined twice"));
    ErrorKind::Name.of(diagnostic.with_related(earlier, "first defined here"))
}

fn data_fault(data: &Data) -> Option<String> {
    let bits = data.ty.size()? as u32 * 8;
    let fits = |value: Option<Constant>| match value {
        _ if bits >= 64 => true,
        Some(Constant::Signed(value)) => (-(1 << (bits - 1))..1 << bits).contains(&value),
        Some(other) => other.bits().is_some_and(|value| value >> bits == 0),
        // An address.
        None => bits >= 32,
    };
    let value = data.values.iter().find(|value| !fits(value.constant()))?;
    Some(format!("`{value}` does not fit in a `.{}`", data.ty.as_str()))
}
