//! From the parts of a form's text to what the engine parses and prints.
//!
//! The engine has a quick loop for a mnemonic and a list of operands, each with the text before it.
//! [`as_list`] fits a text to that. Where the loop would misread what it prints, or the text is no
//! such list, [`Operands::as_template`] gives the elements that the engine matches with backtracking.

use isaforge_core::bits::cursor::is_word_byte;
use isaforge_core::bits::v1::Shape;

use super::model::{Element, Entry, Kind, Operand};

/// The bytes that an expression would take for its own.
const OPERATORS: &[u8] = b"+-*/%<>=!&|^.";

/// A part of a form's text on one target. An operand is known by its place among the form's.
#[derive(Clone, Debug)]
pub(super) enum Part {
    Text(String),
    Mnemonic,
    Modifiers,
    Operand(usize),
    Group(Vec<Part>),
}

/// An operand of a list, or text that stands in the list as if it were one.
pub(super) enum Listed {
    Operand { place: usize, before: String },
    Text { before: String, keyword: String },
}

/// Splits text into the blanks and commas that it starts with, and the rest.
fn split_separator(text: &str) -> (&str, &str) {
    text.split_at(text.len() - text.trim_start_matches([',', ' ']).len())
}

/// Splits text before its last comma.
pub(super) fn split_last_comma(text: &str) -> (&str, &str) {
    text.split_at(text.rfind(',').unwrap_or(0))
}

/// The text that follows a mnemonic as a list, if it has only text and operands.
pub(super) fn as_list(parts: &[Part]) -> Option<Vec<Listed>> {
    let mut list = Vec::new();
    let mut pending = String::new();
    // The first item has a blank in place of a comma.
    let separator = |list: &[Listed], written: &str| {
        if list.is_empty() {
            format!(" {}", written.strip_prefix(',').map_or(written, str::trim_start))
        } else {
            written.to_owned()
        }
    };
    let flush = |list: &mut Vec<Listed>, pending: &mut String| {
        let (before, keyword) = split_separator(pending);
        if !keyword.is_empty() {
            list.push(Listed::Text {
                before: separator(list, before),
                keyword: keyword.to_owned(),
            });
        }
        pending.clear();
    };
    for part in parts {
        match part {
            Part::Text(text) => {
                for character in text.chars() {
                    if character == ',' {
                        flush(&mut list, &mut pending);
                    }
                    pending.push(character);
                }
            }
            &Part::Operand(place) => {
                list.push(Listed::Operand { place, before: separator(&list, &pending) });
                pending.clear();
            }
            Part::Mnemonic | Part::Modifiers | Part::Group(_) => return None,
        }
    }
    flush(&mut list, &mut pending);
    Some(list)
}

/// The operands of one form, and the tables that their names come from.
#[derive(Clone, Copy)]
pub(super) struct Operands<'o> {
    pub(super) all: &'o [(Operand, Kind)],
    pub(super) tables: &'o [Vec<Entry>],
}

impl Operands<'_> {
    fn kind(&self, place: usize) -> &Kind {
        let (_, kind) = &self.all[place];
        kind
    }

    /// Whether the loop over a list reads back all that it prints for these parts.
    pub(super) fn suit_list(&self, parts: &[Part]) -> bool {
        parts.iter().enumerate().all(|(index, part)| {
            let &Part::Operand(place) = part else { return true };
            let (kind, after) = (self.kind(place), &parts[index + 1..]);
            let is_glued_to_word = matches!(parts[..index].last(), Some(Part::Text(text)) if ends_word(text));
            // An optional number after another is truly ambiguous, and backtracking would only guess.
            let is_ambiguous = matches!(after, [Part::Text(blank), Part::Operand(next)] if blank.trim().is_empty() && self.kind(*next).optional);
            let swallows = !is_ambiguous && !self.until(kind, &[after]).is_empty();
            !is_glued_to_word && !swallows && (after.is_empty() || !kind.optional)
        })
    }

    /// The elements for a whole line.
    pub(super) fn as_template(&self, parts: Vec<Part>) -> Vec<Element> {
        self.elements(&self.group_optional(parts), &[])
    }

    /// Puts each optional operand that stands in no group into one of its own.
    fn group_optional(&self, parts: Vec<Part>) -> Vec<Part> {
        let mut grouped = Vec::new();
        let mut parts = parts.into_iter().peekable();
        while let Some(part) = parts.next() {
            if !matches!(part, Part::Operand(place) if self.kind(place).optional) {
                grouped.push(part);
                continue;
            }
            let next_text = match parts.peek() {
                Some(Part::Text(text)) => text.as_str(),
                Some(Part::Modifiers) | None => " ",
                Some(_) => "",
            };
            let stands_alone = next_text.starts_with([',', ' ']);
            let is_first =
                matches!(&grouped[..], [.., Part::Mnemonic, Part::Text(blank)] if blank == " ");
            let mut group = Vec::new();
            if is_first && next_text.starts_with(',') {
                // It takes the comma after it along, as it has none before it.
                let (separator, rest) = split_separator(next_text);
                let (separator, rest) = (separator.to_owned(), rest.to_owned());
                parts.next();
                grouped.push(Part::Group(vec![part, Part::Text(separator)]));
                grouped.extend((!rest.is_empty()).then_some(Part::Text(rest)));
                continue;
            }
            let follows_operand = matches!(&grouped[..], [.., Part::Operand(_), Part::Text(_)]);
            if let Some(Part::Text(before)) = grouped.last_mut() {
                // `, 4` goes with its comma and `[r1+4]` with its plus, but `, -r2` leaves the comma.
                let is_link = follows_operand
                    && before.trim().bytes().all(|byte| OPERATORS.contains(&byte))
                    && !before.trim().is_empty();
                if stands_alone || is_link {
                    let (kept, _) = split_last_comma(before);
                    group.push(Part::Text(before.split_off(kept.len())));
                }
                if before.is_empty() {
                    grouped.pop();
                }
            }
            group.push(part);
            grouped.push(Part::Group(group));
        }
        grouped
    }

    /// `outer` is what follows the groups around `parts`, from the innermost out.
    fn elements(&self, parts: &[Part], outer: &[&[Part]]) -> Vec<Element> {
        let element = |(index, part): (usize, &Part)| {
            let after = [&[&parts[index + 1..]], outer].concat();
            match part {
                Part::Text(text)
                    if ends_word(text)
                        && self
                            .first_bytes(&after)
                            .iter()
                            .any(|next| next.is_glued && is_word_byte(next.byte)) =>
                {
                    Element::Prefix(text.clone())
                }
                Part::Text(text) => Element::Text(text.clone()),
                Part::Mnemonic => Element::Mnemonic,
                Part::Modifiers => Element::Modifiers,
                &Part::Operand(place) => {
                    Element::Operand { place, until: self.until(self.kind(place), &after) }
                }
                Part::Group(inner) => Element::Group(self.elements(inner, &after)),
            }
        };
        parts.iter().enumerate().map(element).collect()
    }

    /// The bytes that may follow an operand, and that it could take for its own.
    fn until(&self, kind: &Kind, after: &[&[Part]]) -> String {
        let is_expression = matches!(kind.shape, Shape::Number(_) | Shape::Names { numbers: true });
        let is_taken = |next: &Next| {
            (next.is_glued && is_word_byte(next.byte) && !matches!(kind.shape, Shape::List { .. }))
                || (is_expression && OPERATORS.contains(&next.byte))
        };
        let mut bytes: Vec<_> =
            self.first_bytes(after).into_iter().filter(is_taken).map(|next| next.byte).collect();
        bytes.sort_unstable();
        bytes.dedup();
        bytes.into_iter().map(char::from).collect()
    }

    /// Each byte that the text of `after` may start with.
    fn first_bytes(&self, after: &[&[Part]]) -> Vec<Next> {
        let (mut bytes, mut is_glued) = (Vec::new(), true);
        for parts in after {
            if self.collect_first(parts, &mut is_glued, &mut bytes) {
                break;
            }
        }
        bytes
    }

    /// Tells whether `parts` always have some text, so that nothing after them can come first.
    fn collect_first(&self, parts: &[Part], is_glued: &mut bool, bytes: &mut Vec<Next>) -> bool {
        for part in parts {
            let mut add = |byte, is_glued| bytes.push(Next { byte, is_glued });
            match part {
                Part::Text(text) => {
                    *is_glued &= !text.starts_with(' ');
                    if let Some(first) = text.trim_start().bytes().next() {
                        add(first, *is_glued);
                        return true;
                    }
                }
                &Part::Operand(place) => {
                    self.starts_of(self.kind(place))
                        .into_iter()
                        .for_each(|first| add(first, *is_glued));
                    if !self.kind(place).optional {
                        return true;
                    }
                }
                Part::Group(inner) => _ = self.collect_first(inner, &mut { *is_glued }, bytes),
                Part::Mnemonic => return true,
                Part::Modifiers => {}
            }
        }
        false
    }

    /// The bytes that an operand may start with.
    fn starts_of(&self, kind: &Kind) -> Vec<u8> {
        if let Some(first) = kind.keyword.trim_start().bytes().next() {
            return vec![first];
        }
        let mut starts = Vec::new();
        if matches!(kind.shape, Shape::Names { .. } | Shape::Range) {
            let table = &self.tables[usize::from(kind.table)];
            starts.extend(table.iter().filter_map(|entry| entry.name.bytes().next()));
        }
        match kind.shape {
            Shape::Number(number) => {
                starts.extend((number.min < 0).then_some(b'-'));
                starts.extend(if kind.notation.sign.is_empty() {
                    &b"0123456789"[..]
                } else {
                    b"+"
                });
            }
            Shape::Float(_) => starts.extend(b"-0123456789"),
            Shape::Names { numbers: true } => starts.extend(b"0123456789"),
            _ => {}
        }
        starts
    }
}

/// A byte that may come next, and whether it then comes with no blank before it.
struct Next {
    byte: u8,
    is_glued: bool,
}

fn ends_word(text: &str) -> bool {
    text.bytes().last().is_some_and(is_word_byte)
}
