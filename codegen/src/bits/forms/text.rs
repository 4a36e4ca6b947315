//! A form's text, as a list of operands where that will do, and otherwise as a template.

use isaforge_core::bits::Role;

use super::operands::Position;
use super::{Builder, Draft};
use crate::bits::kinds::Kind;
use crate::bits::model::{self, Element, Operand};
use crate::bits::signatures::Combination;
use crate::bits::source::Word;
use crate::bits::syntax::{self, Node};
use crate::bits::template::{Listed, Operands, Part, as_list, split_last_comma};

impl<'a> Builder<'a> {
    /// Adds the operands that stand in order. Gives the template, which is empty if a list will do.
    pub(super) fn add_text(
        &mut self,
        draft: &mut Draft<'_, '_, 'a>,
        combination: &Combination<'a>,
        is_line: bool,
        has_twins: bool,
    ) -> Option<Vec<Element>> {
        let (source, encoding) = (draft.view.source(), draft.encoding.clone());
        let nodes_of = |text: Option<Word<'a>>| match text {
            Some(text) => syntax::parse(text, false, source.report),
            None => Some(Vec::new()),
        };
        let prefix = self.parts(draft, &nodes_of(encoding.prefix)?)?;
        let body = self.parts(draft, &combination.nodes)?;
        let postfix = self.parts(draft, &nodes_of(encoding.postfix)?)?;

        let operands = Operands { all: &draft.operands, tables: &self.tables };
        let starts_with_mnemonic = !is_line && prefix.is_empty() && draft.call.spelling.is_none();
        // Hooks read their operands as they like, so only their frame knows what suits them.
        let has_hooks = !source.hooks.items.is_empty();
        if starts_with_mnemonic
            && !has_twins
            && postfix.is_empty()
            && let Some(list) = as_list(&body)
            && (has_hooks || operands.suit_list(&body))
        {
            let listed = list.into_iter().map(|listed| list_item(listed, &draft.operands));
            draft.operands = listed.collect::<Option<_>>()?;
            return Some(Vec::new());
        }

        let mut line = Vec::new();
        for part in prefix.into_iter().chain(whole_line(body, is_line)).chain(postfix) {
            match (part, draft.call.spelling) {
                (Part::Mnemonic, Some(spelling)) => {
                    push_part(&mut line, Part::Text(spelling.to_owned()))
                }
                (part, _) => push_part(&mut line, part),
            }
        }
        Some(operands.as_template(line))
    }

    /// Adds the operands among `nodes`. One that is dropped takes the comma before it along.
    fn parts(&mut self, draft: &mut Draft<'_, '_, 'a>, nodes: &[Node<'a>]) -> Option<Vec<Part>> {
        let mut parts = Vec::new();
        for node in nodes {
            let part = match node {
                Node::Text(text) => Part::Text(text.clone()),
                Node::Mnemonic => Part::Mnemonic,
                Node::Modifiers => Part::Modifiers,
                Node::Group(inner) => Part::Group(self.parts(draft, inner)?),
                Node::Operand(spec) => {
                    let place = draft.operands.len();
                    self.add_operand(draft, spec, Position::InOrder)?;
                    if draft.operands.len() == place {
                        if let Some(Part::Text(before)) = parts.last_mut() {
                            let (kept, _) = split_last_comma(before);
                            before.truncate(kept.len());
                        }
                        parts.pop_if(|last| matches!(last, Part::Text(text) if text.is_empty()));
                        continue;
                    }
                    match spec.flag {
                        Some(_) => Part::Group(vec![Part::Operand(place)]),
                        None => Part::Operand(place),
                    }
                }
            };
            push_part(&mut parts, part);
        }
        Some(parts)
    }
}

/// The operand for an item of a list. Mere text becomes a flag that has no bits.
fn list_item(
    listed: Listed,
    operands: &[(Operand, model::Kind)],
) -> Option<(Operand, model::Kind)> {
    match listed {
        Listed::Operand { place, before } => {
            let (operand, kind) = operands[place].clone();
            Some((Operand { before, ..operand }, kind))
        }
        Listed::Text { before, keyword } => {
            let operand = Operand {
                name: String::new(),
                before,
                role: Role::Read,
                kind: 0,
                base: 0,
                owned: Vec::new(),
                watched: Vec::new(),
            };
            Some((operand, Kind::flag(&keyword).finish("", 0, false).ok()?))
        }
    }
}

/// Puts the mnemonic before a `syntax`, and the modifiers after a text that does not place them.
fn whole_line(mut body: Vec<Part>, is_line: bool) -> Vec<Part> {
    if !is_line {
        match body.first_mut() {
            Some(Part::Text(first)) => {
                *first = format!(" {}", first.trim_start_matches([',', ' ']))
            }
            Some(_) => body.insert(0, Part::Text(" ".to_owned())),
            None => {}
        }
        body.insert(0, Part::Mnemonic);
    }
    if !body.iter().any(|part| matches!(part, Part::Modifiers)) {
        body.push(Part::Modifiers);
    }
    body
}

/// Appends `part`, so that no two texts are neighbours.
fn push_part(parts: &mut Vec<Part>, part: Part) {
    match (parts.last_mut(), part) {
        (Some(Part::Text(last)), Part::Text(text)) => last.push_str(&text),
        (_, part) => parts.push(part),
    }
}
