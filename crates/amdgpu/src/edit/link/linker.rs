//! The linker's options, and its steps in order.

use super::inputs::{Input, common_platform};
use super::relocations::Relocations;
use super::sections::Sections;
use super::symbols::Symbols;
use super::{image, notes};
use crate::{CodeObject, Errors};

/// Makes a loadable code object of relocatable ones, with no `ld.lld`.
///
/// ```
/// use isaforge_amdgpu::{Assembler, CodeObject, Linker, Target};
/// let assemble = |text| Assembler::new().target(Target::GFX900).parse(text);
/// let caller = assemble(".globl helper\n.hidden helper\ns_call_b64 s[30:31], helper")?;
/// let callee = assemble(".globl helper\nhelper: s_setpc_b64 s[30:31]")?;
/// let file = Linker::new().input("caller.o", &caller).input("callee.o", &callee).link()?;
/// assert!(CodeObject::decode(&file)?.is_linked());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Linker<'a> {
    inputs: Vec<Input<'a>>,
    allows_undefined: bool,
}

impl<'a> Linker<'a> {
    /// Creates a linker with no inputs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a relocatable object, which errors call `name`.
    #[must_use]
    pub fn input(mut self, name: &'a str, object: &'a CodeObject<'a>) -> Self {
        self.inputs.push(Input { name, object });
        self
    }

    /// Leaves it to the loader to find a symbol that no input defines, as `ld.lld -shared` does.
    /// Without this, only a weak symbol may stay undefined.
    #[must_use]
    pub fn allow_undefined(mut self, allows: bool) -> Self {
        self.allows_undefined = allows;
        self
    }

    /// Links the inputs, and returns the ELF file.
    ///
    /// # Errors
    /// If a symbol is undefined or defined twice, an input is linked already or is for another
    /// target, or a relocation cannot be applied. The messages name the inputs.
    pub fn link(&self) -> Result<Vec<u8>, Errors> {
        let inputs = &self.inputs;
        let platform = common_platform(inputs)?;
        let mut sections = Sections::join(inputs)?;
        let symbols = Symbols::resolve(inputs, &mut sections)?;
        notes::merge(inputs, &mut sections, &symbols)?;
        let relocations = Relocations::scan(inputs, &sections, &symbols, self.allows_undefined)?;
        image::write(platform, &sections, &symbols, &relocations)
    }
}

impl CodeObject<'_> {
    /// Links this relocatable object alone, and returns the loadable file. [`Linker`] takes several.
    ///
    /// # Errors
    /// If it is linked already, or needs a symbol that it does not define.
    pub fn link(&self) -> Result<Vec<u8>, Errors> {
        Linker::new().input("the object", self).link()
    }
}
