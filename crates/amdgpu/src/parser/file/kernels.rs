//! `.amdhsa_kernel` blocks. Their values may depend on later symbols, so a block only takes its
//! room when it is read, and gets its bytes at the end.

use std::collections::BTreeMap;

use isaforge_asm::{Cursor, Directive, Place, SymbolId, Term, lexical};
use isaforge_core::Diagnostic;
use isaforge_core::text::excerpt;
use object::elf;

use super::references::References;
use super::statement::{Assembly, Result};
use super::symbols::{Attributes, Size};
use crate::binary::Spot;
use crate::binary::descriptor::{self, Descriptor, SettingError, Settings};
use crate::{Error, ErrorKind, Target, TargetId};

const PREFIX: &str = ".amdhsa_";

struct Setting {
    term: Term,
    place: Place,
}

struct Block {
    code: SymbolId,
    id: TargetId,
    place: Place,
    settings: BTreeMap<&'static str, Setting>,
}

/// A block that has ended, and the room that its descriptor has taken.
struct Closed {
    spot: Spot,
    block: Block,
}

#[derive(Default)]
pub(super) struct Kernels {
    open: Option<Block>,
    closed: Vec<Closed>,
}

impl Kernels {
    pub(super) fn is_empty(&self) -> bool {
        self.closed.is_empty()
    }

    /// Whether some block states its wave size, and each that does asks for waves of 64.
    pub(super) fn are_all_wave64(&self, assembly: &Assembly<'_>) -> bool {
        let stated =
            self.closed.iter().filter_map(|closed| closed.block.settings.get(descriptor::WAVE32));
        let mut values = stated.map(|setting| assembly.symbols().number(setting.term)).peekable();
        values.peek().is_some() && values.all(|value| matches!(value, Ok(0)))
    }

    /// `.amdhsa_kernel NAME`
    pub(super) fn open(
        &mut self,
        assembly: &mut Assembly<'_>,
        id: TargetId,
        directive: Directive<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Result {
        let code = assembly.symbols_mut().intern(&lexical::name(cursor)?);
        self.refuse_open_block(assembly);
        let place = assembly.place(directive.span);
        self.open = Some(Block { code, id, place, settings: BTreeMap::new() });
        Ok(())
    }

    fn refuse_open_block(&mut self, assembly: &mut Assembly<'_>) {
        if let Some(block) = self.open.take() {
            let message = "`.amdhsa_kernel` has no `.end_amdhsa_kernel`";
            assembly.report(block.place, ErrorKind::Directive, message);
        }
    }

    /// `.amdhsa_FIELD VALUE`
    pub(super) fn setting(
        &mut self,
        assembly: &mut Assembly<'_>,
        target: Target,
        directive: Directive<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Result {
        let written = &directive.name[PREFIX.len()..];
        let Some(name) = descriptor::directives(target).find(|&known| known == written) else {
            return Err(unknown_setting(target, directive).into());
        };
        let start = cursor.position();
        let term = assembly.expression(cursor, false)?;
        let place = assembly.place(cursor.since(start));
        let Some(block) = &mut self.open else {
            return Err(directive.error("the directive stands in no `.amdhsa_kernel`"));
        };
        match block.settings.insert(name, Setting { term, place }) {
            Some(_) => Err(directive.error("the directive comes twice")),
            None => Ok(()),
        }
    }

    /// `.end_amdhsa_kernel`, which defines the symbol `NAME.kd`.
    pub(super) fn close(
        &mut self,
        assembly: &mut Assembly<'_>,
        attributes: &mut Attributes,
        directive: Directive<'_>,
    ) -> Result {
        let Some(block) = self.open.take() else {
            return Err(directive.error("`.end_amdhsa_kernel` closes nothing"));
        };
        let name = [assembly.symbols().name(block.code), descriptor::SUFFIX].concat();
        let symbol = assembly.define_label(&name, directive.span)?;
        let spot = assembly.reserve(descriptor::SIZE, directive.span)?;

        let of_code = attributes.get(block.code);
        let own = attributes.get_mut(symbol);
        own.binding = of_code.binding;
        own.visibility = of_code.visibility;
        own.kind = elf::STT_OBJECT;
        // The linker fills in the distance to the code, so no other module may replace that.
        if of_code.visibility == elf::STV_DEFAULT {
            attributes.get_mut(block.code).visibility = elf::STV_PROTECTED;
        }
        let term = (descriptor::SIZE as i64).into();
        attributes.sizes.push(Size { symbol, term, place: block.place });
        self.closed.push(Closed { spot, block });
        Ok(())
    }

    /// Fills in every descriptor, once the text has ended.
    pub(super) fn write(&mut self, assembly: &mut Assembly<'_>, references: &mut References) {
        self.refuse_open_block(assembly);
        for Closed { spot, block } in &self.closed {
            match block.build(assembly) {
                Ok(descriptor) => assembly.patch(*spot, &descriptor.bytes),
                Err(error) => {
                    let setting = block.settings.get(error.name);
                    let place = setting.map_or(block.place, |setting| setting.place);
                    assembly.report(place, ErrorKind::Directive, error.message);
                }
            }
            let field = spot.after(descriptor::ENTRY as u64);
            references.add_entry(field, assembly.symbols().term(block.code), block.place);
        }
    }
}

impl Block {
    fn build(&self, assembly: &Assembly<'_>) -> std::result::Result<Descriptor, SettingError> {
        let symbols = assembly.symbols();
        let mut settings = Settings::new();
        for (&name, setting) in &self.settings {
            match symbols.number(setting.term) {
                Ok(value) => settings.insert(name, value as u64),
                Err(error) => return Err(SettingError { name, message: symbols.explain(error) }),
            };
        }
        Descriptor::build(self.id, &settings)
    }
}

#[cold]
fn unknown_setting(target: Target, directive: Directive<'_>) -> Error {
    let known: Vec<String> =
        descriptor::directives(target).map(|name| format!("{PREFIX}{name}")).collect();
    let message = format!("{target} has no directive `{}`", excerpt(directive.name));
    let unknown = Diagnostic::error(directive.span, message)
        .with_nearest(directive.name, known.iter().map(String::as_str));
    Error::new(ErrorKind::Directive, unknown)
}
