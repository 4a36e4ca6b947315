//! What the passes share: removing statements at any depth, and refusing what they cannot know.

use foldhash::HashSet;
use isaforge_core::Diagnostic;
use isaforge_core::text::excerpt;

use crate::analysis::symbols::EachName;
use crate::{Error, ErrorKind, Module, Name, Statement, StatementKind, Visit};

/// Calls `keep` with each statement, those in functions and blocks too, in the order of the text.
/// One for which it returns `false` is removed with the comment at the end of its line.
pub(super) fn retain(
    statements: &mut Vec<Statement>,
    keep: &mut dyn FnMut(&mut Statement) -> bool,
) {
    let mut was_removed = false;
    statements.retain_mut(|statement| {
        was_removed = was_removed && is_trailing(statement) || !keep(statement);
        match &mut statement.kind {
            _ if was_removed => {}
            StatementKind::Block(body) => retain(body, keep),
            StatementKind::Function(function) => {
                function.body.iter_mut().for_each(|body| retain(body, keep));
            }
            _ => {}
        }
        !was_removed
    });
}

/// Like [`retain`] for the top level alone, where the comments above a statement go with it too.
pub(super) fn retain_top_level(module: &mut Module, mut keep: impl FnMut(&mut Statement) -> bool) {
    let mut kept: Vec<Statement> = Vec::new();
    let mut was_removed = false;
    for mut statement in std::mem::take(&mut module.statements) {
        if was_removed && is_trailing(&statement) {
            continue;
        }
        was_removed = !keep(&mut statement);
        if was_removed {
            while kept.pop_if(|last| last.is_comment() && !is_trailing(last)).is_some() {}
        } else {
            kept.push(statement);
        }
    }
    module.statements = kept;
}

/// Whether `statement` is DWARF in the syntax of PTX 1, which the tree keeps as text.
pub(super) fn is_old_dwarf(statement: &Statement) -> bool {
    matches!(&statement.kind, StatementKind::Verbatim(text) if text.starts_with("@@"))
}

/// Fails if a lenient parse has kept something as text, whose meaning `pass` would need to know.
pub(super) fn refuse_unknown(module: &Module, pass: &str) -> Result<(), Error> {
    for statement in module.walk().filter(|statement| !is_old_dwarf(statement)) {
        if let StatementKind::Verbatim(text) = &statement.kind {
            let message = format!("cannot {pass} a module with the unknown `{}`", excerpt(&**text));
            return Err(ErrorKind::Edit.of(Diagnostic::error(statement.span, message)));
        }
    }
    Ok(())
}

/// The labels, variables and functions that the debug sections name and do not define.
pub(super) fn named_by_sections(module: &Module) -> HashSet<Name> {
    let (mut named, mut own) = (HashSet::default(), Vec::new());
    for statement in &module.statements {
        let StatementKind::Section(section) = &statement.kind else { continue };
        for item in &section.body {
            match &item.kind {
                StatementKind::Label(name) => own.push(name),
                _ => EachName(|name: &Name| named.extend([name.clone()])).visit_statement(item),
            }
        }
    }
    for name in own {
        named.remove(name);
    }
    named
}

/// The names that `statement` defines, with the labels, parameters and variables of a function.
pub(super) fn defined_names(statement: &Statement) -> Vec<&Name> {
    let mut names = Vec::new();
    let inner = statement.as_function().into_iter().flat_map(|function| function.walk());
    for each in std::iter::once(statement).chain(inner) {
        match &each.kind {
            StatementKind::Label(name) => names.push(name),
            StatementKind::Declaration(declaration) => {
                names.extend(declaration.variables.iter().map(|variable| &variable.name));
            }
            StatementKind::Function(function) => {
                let parameters = function.signature.declarations().flat_map(|own| &own.variables);
                names.push(&function.name);
                names.extend(parameters.map(|parameter| &parameter.name));
            }
            _ => {}
        }
    }
    names
}

/// Where the comments and pragmas start that end `statements`, and that belong to whatever follows.
pub(super) fn start_of_preamble(statements: &[Statement]) -> usize {
    let is_above = |statement: &Statement| statement.is_comment() && !is_trailing(statement);
    let mut start = statements.len();
    for (index, statement) in statements.iter().enumerate().rev() {
        if is_above(statement) || statement.describes_next() {
            start = index;
        } else if !is_trailing(statement) {
            break;
        }
    }
    start
}

pub(super) fn is_trailing(statement: &Statement) -> bool {
    matches!(&statement.kind, StatementKind::Comment(comment) if comment.is_trailing())
}
