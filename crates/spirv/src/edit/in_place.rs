//! Changing one instruction at a time, in place. An edit that fails changes nothing.

use isaforge_core::Location;

use crate::binary::{
    Caches, Instruction, MAX_WORD_COUNT, MAX_WORDS, Module, SET_WORD, Section, first_word,
    opcode_of, word_count_of,
};
use crate::grammar::{self, InstructionSet};
use crate::types::{Op, OpExtInstImport, OpExtInstWithForwardRefsKHR, Output};
use crate::unparser::Writer;
use crate::{Error, ErrorKind, Header, Id};

impl Header {
    /// Takes the next id from the bound.
    pub(crate) fn fresh_id(&mut self) -> Result<Id, Error> {
        let id = Id(self.bound.max(1));
        let exhausted = || ErrorKind::TooLarge.at(Location::Whole, "the module has no ids left");
        self.bound = id.0.checked_add(1).ok_or_else(exhausted)?;
        Ok(id)
    }

    /// Gives `instruction` a result if it asks for one, keeps the bound above it, and returns it.
    pub(crate) fn assign_result(&mut self, instruction: &mut [u32]) -> Result<Id, Error> {
        let Some(result) = result_mut(instruction) else { return Ok(Id::NONE) };
        if *result == 0 {
            *result = self.fresh_id()?.0;
        }
        self.bound = self.bound.max(result.saturating_add(1));
        Ok(Id(*result))
    }
}

pub(super) fn result_mut(instruction: &mut [u32]) -> Option<&mut u32> {
    let info = grammar::core_instruction(opcode_of(instruction[0]))?;
    instruction.get_mut(usize::from(info.result_word)).filter(|_| info.result_word != 0)
}

/// What is known of an instruction once it is ready to be stored.
struct Prepared {
    /// Its place, which an inserted import may have moved.
    index: usize,
    result: Id,
}

impl Module {
    /// An id that nothing uses yet.
    ///
    /// # Errors
    /// If the bound is at its limit.
    pub fn fresh_id(&mut self) -> Result<Id, Error> {
        self.header.fresh_id()
    }

    /// Puts `op` before the instruction at `index`, and returns its result. If its set is not
    /// imported yet, the import is inserted too.
    ///
    /// It shifts the later indexes, and the next look-up indexes the module again. For more than a
    /// few edits use [`Module::editor`], which does neither.
    ///
    /// # Errors
    /// If `op` has no encoding: it is too long, has a zero byte in a string, or has an operand
    /// after an optional one that it leaves out.
    ///
    /// # Panics
    /// If `index` is past the end.
    pub fn insert<T: Op>(&mut self, index: usize, op: T) -> Result<T::Output, Error> {
        assert!(index <= self.starts.len(), "there is no instruction {index}");
        let mut words = Writer::instruction(&op)?;
        let Prepared { index, result } = self.prepare(T::SET, index, &mut words)?;
        let start = self.store(&words);
        self.starts.insert(index, start);
        self.caches = Caches::default();
        Ok(Output::from_result(result))
    }

    /// Puts `op` in place of the instruction at `index`, in constant time. If its result is
    /// [`Id::NONE`], it takes that of the old instruction.
    ///
    /// # Errors
    /// As for [`Module::insert`].
    ///
    /// # Panics
    /// If there is no instruction at `index`.
    pub fn replace<T: Op>(&mut self, index: usize, op: T) -> Result<T::Output, Error> {
        self.replace_words(T::SET, index, Writer::instruction(&op)?).map(Output::from_result)
    }

    fn replace_words(
        &mut self,
        set: Option<&'static InstructionSet>,
        index: usize,
        mut words: Vec<u32>,
    ) -> Result<Id, Error> {
        let old = self.instruction(index).expect("an instruction to replace");
        if set.is_some() && old.is::<OpExtInstWithForwardRefsKHR>() {
            words[0] = first_word(old.opcode(), words.len());
        }
        if let Some(result @ 0) = result_mut(&mut words) {
            *result = old.result().unwrap_or_default().0;
        }
        let Prepared { index, result } = self.prepare(set, index, &mut words)?;
        self.overwrite(index, &words);
        Ok(result)
    }

    /// Lets `change` edit every instruction that reads as a `T`.
    ///
    /// # Errors
    /// As for [`Module::insert`]. The instructions before the faulty one stay changed.
    pub fn update<T: Op>(&mut self, mut change: impl FnMut(&mut T)) -> Result<(), Error> {
        // Counted from the end, since an import may be inserted on the way.
        for from_end in (1..=self.starts.len()).rev() {
            let index = self.starts.len() - from_end;
            let Some(old) = self.instruction(index) else { continue };
            let Some(mut op) = old.to() else { continue };
            change(&mut op);
            let words = Writer::instruction(&op)?;
            // An id of 0, which a damaged module may have, would be taken as a wish for one.
            if words[1..] != old.words()[1..] {
                self.replace_words(T::SET, index, words)?;
            }
        }
        Ok(())
    }

    /// Removes the instruction at `index`. [`Module::retain`] removes many in one pass.
    ///
    /// # Panics
    /// If there is no instruction at `index`.
    pub fn remove(&mut self, index: usize) {
        let start = self.starts.remove(index);
        self.caches = Caches::default();
        self.discard(word_count_of(self.words[start as usize]));
    }

    /// Removes the instructions that `keep` refuses. It sees the module as it was.
    pub fn retain(&mut self, keep: impl FnMut(Instruction<'_>) -> bool) {
        let is_kept: Vec<_> = self.instructions().map(keep).collect();
        self.retain_flagged(&is_kept);
    }

    /// Removes each instruction whose flag is false, and closes the gaps.
    pub(super) fn retain_flagged(&mut self, is_kept: &[bool]) {
        let mut flags = is_kept.iter();
        self.starts.retain(|_| flags.next() == Some(&true));
        // Words that are in order only move down, which needs no second buffer.
        let source = self.is_scattered.then(|| self.words.clone());
        let mut end = 0;
        for start in &mut self.starts {
            let from = *start as usize;
            let from = from..from + word_count_of(source.as_ref().unwrap_or(&self.words)[from]);
            *start = end as u32;
            match &source {
                Some(source) => {
                    self.words[end..end + from.len()].copy_from_slice(&source[from.clone()])
                }
                None if from.start != end => self.words.copy_within(from.clone(), end),
                None => {}
            }
            end += from.len();
        }
        self.words.truncate(end);
        self.garbage = 0;
        self.is_scattered = false;
        self.caches = Caches::default();
    }

    /// Lets `change` overwrite the operand words of each instruction. It sees the module as it was.
    pub(crate) fn patch(&mut self, mut change: impl FnMut(Instruction<'_>, &mut [u32])) {
        let mut words = self.words.clone();
        for (instruction, &start) in self.instructions().zip(&self.starts) {
            change(instruction, &mut words[start as usize..][..instruction.words().len()]);
        }
        self.words = words;
        self.caches = Caches::default();
    }

    /// Fills in the result of `words`, and the import of their `set` if they have one.
    fn prepare(
        &mut self,
        set: Option<&'static InstructionSet>,
        mut index: usize,
        words: &mut [u32],
    ) -> Result<Prepared, Error> {
        // With room for an import.
        if (self.words.len() + words.len() + MAX_WORD_COUNT) as u64 > MAX_WORDS {
            return Err(ErrorKind::TooLarge.at(Location::Whole, "a module holds less than 16 GiB"));
        }
        let old_header = self.header;
        let result = self.header.assign_result(words)?;
        if let Some(set) = set {
            if words[SET_WORD] == 0 {
                let count = self.starts.len();
                words[SET_WORD] =
                    self.import(set, index).inspect_err(|_| self.header = old_header)?.0;
                index += self.starts.len() - count;
            }
            self.register(set);
        }
        Ok(Prepared { index, result })
    }

    /// The id of an import of `set`, which is inserted, at `latest` or before, if there is none.
    fn import(&mut self, set: &InstructionSet, latest: usize) -> Result<Id, Error> {
        let imports = self.imports().iter().filter(|(_, import)| set.matches(&import.name));
        match imports.min_by_key(|(_, import)| import.index) {
            Some((&id, _)) => Ok(Id(id)),
            None => {
                let end = self.section(Section::Imports).indexes().end;
                self.insert(end.min(latest), OpExtInstImport::new(set.name()))
            }
        }
    }

    /// Appends `words` to the buffer, wherever they stand in the module, and returns their start.
    fn store(&mut self, words: &[u32]) -> u32 {
        self.is_scattered = true;
        self.words.extend(words);
        (self.words.len() - words.len()) as u32
    }

    pub(super) fn overwrite(&mut self, index: usize, words: &[u32]) {
        let identity = |module: &Self| {
            let instruction = module.instruction(index).expect("the caller checked the index");
            (instruction.result(), instruction.is::<OpExtInstImport>())
        };
        let (old_result, was_import) = identity(self);
        self.caches.indexes = Default::default();
        let start = self.starts[index] as usize;
        let old_count = word_count_of(self.words[start]);
        if old_count == words.len() {
            self.words[start..start + old_count].copy_from_slice(words);
        } else {
            self.starts[index] = self.store(words);
            self.caches.packed_starts.take();
            self.discard(old_count);
        }
        // Keeping the index makes a loop of look-ups and replacements linear.
        if was_import || identity(self) != (old_result, false) {
            self.caches = Caches::default();
        }
    }

    /// Counts words as unused, and closes the gaps once they are half of all, which stays linear.
    fn discard(&mut self, word_count: usize) {
        self.is_scattered = true;
        self.garbage += word_count;
        if self.garbage > self.words.len() / 2 {
            self.retain(|_| true);
        }
    }
}
