//! `.if` and its kin.

use isaforge_core::bits::cursor::Cursor;

use super::place::{Place, Step};
use super::statement::Directive;
use super::{Session, lexical};
use crate::ErrorKind;

pub(super) const OPENERS: &[&str] = &[
    ".if",
    ".ifne",
    ".ifeq",
    ".ifgt",
    ".ifge",
    ".iflt",
    ".ifle",
    ".ifdef",
    ".ifndef",
    ".ifnotdef",
    ".ifb",
    ".ifnb",
    ".ifc",
    ".ifnc",
    ".ifeqs",
    ".ifnes",
];

/// An `.if` whose `.endif` is yet to come.
pub(super) struct Condition {
    place: Place,
    /// Whether one of its branches has been read.
    is_taken: bool,
    has_else: bool,
}

impl Session<'_, '_> {
    pub(super) fn open_condition(
        &mut self,
        directive: Directive<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Step {
        self.conditions.push(Condition {
            place: self.place(directive.span),
            is_taken: false,
            has_else: false,
        });
        self.branch(directive, cursor)
    }

    pub(super) fn continue_condition(
        &mut self,
        directive: Directive<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Step {
        let own = &mut self.conditions[self.expansion.outer_conditions..];
        let open = own
            .last_mut()
            .ok_or_else(|| directive.wrong(format!("`{}` has no `.if`", directive.name)))?;
        if directive.name == ".endif" {
            self.conditions.pop();
            return Ok(());
        }
        if std::mem::replace(&mut open.has_else, directive.name == ".else") {
            return Err(directive.wrong(format!("`{}` comes after `.else`", directive.name)));
        }
        if open.is_taken { self.skip_branch(cursor) } else { self.branch(directive, cursor) }
    }

    /// Skips the branch that starts here unless its test holds. After a wrong test, all are skipped.
    fn branch(&mut self, directive: Directive<'_>, cursor: &mut Cursor<'_>) -> Step {
        let test = self
            .test(directive.name, cursor)
            .and_then(|holds| Ok(lexical::expect_end(cursor).map(|()| holds)?));
        let holds = self.attempt(test, cursor.text())?;
        self.conditions
            .last_mut()
            .into_iter()
            .for_each(|open| open.is_taken = holds != Some(false));
        if holds == Some(true) { Ok(()) } else { self.skip_branch(cursor) }
    }

    fn test(&mut self, name: &str, cursor: &mut Cursor<'_>) -> Step<bool> {
        let found = match name {
            ".else" => true,
            ".ifdef" | ".ifndef" | ".ifnotdef" => {
                self.syntax.symbols.is_defined(&lexical::name(cursor)?)
            }
            ".ifb" | ".ifnb" => lexical::rest_of_statement(cursor, false).is_empty(),
            ".ifc" | ".ifnc" | ".ifeqs" | ".ifnes" => {
                let first = lexical::rest_of_statement(cursor, true);
                cursor.expect(",")?;
                first == lexical::rest_of_statement(cursor, false)
            }
            ".ifeq" | ".ifne" => self.constant(cursor)? == 0,
            ".ifgt" => self.constant(cursor)? > 0,
            ".ifge" => self.constant(cursor)? >= 0,
            ".iflt" => self.constant(cursor)? < 0,
            ".ifle" => self.constant(cursor)? <= 0,
            _ => self.constant(cursor)? != 0,
        };
        Ok(found != name.starts_with(".ifn"))
    }

    /// Goes to the end of the last statement before the next branch or the `.endif`.
    fn skip_branch(&mut self, cursor: &mut Cursor<'_>) -> Step {
        let mut depth = 0_usize;
        self.skip_until(cursor, |word| {
            let is = |name: &&str| name.eq_ignore_ascii_case(word);
            let stops = depth == 0 && [".elseif", ".else", ".endif"].iter().any(is);
            depth =
                (depth + usize::from(OPENERS.iter().any(is))).saturating_sub(is(&".endif").into());
            stops
        });
        Ok(())
    }

    /// Goes to the end of the last statement before one whose directive `stops` holds for, and gives
    /// the place of that directive. Without one, it goes to the end of the text.
    pub(super) fn skip_until(
        &mut self,
        cursor: &mut Cursor<'_>,
        mut stops: impl FnMut(&str) -> bool,
    ) -> Option<usize> {
        loop {
            if cursor.peek() != b'#' {
                lexical::rest_of_statement(cursor, false);
            }
            let mut ahead = *cursor;
            let lines = lexical::next_statement(&mut ahead).unwrap_or_default();
            if ahead.peek() == b'.' && stops(lexical::peek_name(&ahead)) {
                if cursor.peek() == b'#' {
                    cursor.advance(lexical::line_length(cursor.rest()));
                }
                return Some(ahead.position());
            }
            (*cursor, self.line) = (ahead, self.line + lines);
            cursor.rest().first()?;
        }
    }

    /// Forgets the conditions that the text at hand has left open, which is a fault at its end.
    pub(super) fn drop_open_conditions(&mut self, is_at_end: bool) {
        let open = self.conditions.split_off(self.expansion.outer_conditions);
        if let (Some(first), true) = (open.first(), is_at_end) {
            self.fail_at(first.place, ErrorKind::Directive, "the condition has no `.endif`");
        }
    }
}
