//! Inserts the waits and the wait states that the checks ask for.

use super::Editor;
use crate::{CodeObject, Errors, Function};

impl<'a> Editor<'a> {
    /// Inserts the remedy of each [finding](Function::findings) of `function` that has one, and
    /// returns how many those are. It looks at the code as it was before any edit.
    pub fn mend(&mut self, function: &Function<'a>) -> usize {
        let mut findings = function.findings();
        findings.retain(|finding| !finding.remedy.is_empty());
        if findings.is_empty() {
            return 0;
        }
        let sites = self.sites(function);
        for finding in &findings {
            let site = &sites[sites.partition_point(|site| site.offset() < finding.offset)];
            self.insert_before(site, finding.remedy.as_slice());
        }
        findings.len()
    }

    /// Makes all the edits as [`Editor::apply`] does, and then [mends](Editor::mend) every function.
    /// So inserted code needs no waits of its own.
    ///
    /// ```
    /// use isaforge_amdgpu::{Assembler, CodeObject, Editor, Target};
    /// let object = Assembler::new().target(Target::GFX900).parse(".type f,@function\nf: s_endpgm")?;
    /// let mut editor = Editor::new(&object);
    /// editor.at_entry(&object.functions().next().unwrap(), "s_memtime s[8:9]\nv_mov_b32 v1, s8");
    /// let file = editor.apply_with_waits()?;
    ///
    /// let edited = CodeObject::decode(&file)?;
    /// let (_, second) = edited.functions().next().unwrap().instructions().nth(1).unwrap()?;
    /// assert_eq!(second.to_string(), "s_waitcnt lgkmcnt(0)");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As [`Editor::apply`].
    pub fn apply_with_waits(self) -> Result<Vec<u8>, Errors> {
        let file = self.apply()?;
        let object = CodeObject::decode(&file)?;
        let mut functions: Vec<Function<'_>> = object.functions().collect();
        functions.dedup_by_key(|function| function.spot());
        let mut editor = Editor::new(&object);
        let mended: usize = functions.iter().map(|function| editor.mend(function)).sum();
        if mended == 0 { Ok(file.clone()) } else { editor.apply() }
    }
}
