//! Gives each word of a spelling, such as `ld.global.f32`, to a slot of a form.
//!
//! ptxas takes modifiers in any order, with two exceptions: the words of the mnemonic keep their
//! place, and within an ordered class (types, say) the order tells which is which.

use super::{Choice, Descriptor};
use crate::generated::tables::{IGNORED, ORDERED, REPEATABLE};

/// No form has half as many words, so the rest of a longer spelling need not be looked at.
const MAX_WORDS: usize = 64;

pub(super) struct Word<'s> {
    pub(super) text: &'s str,
    /// Its ordered class.
    class: Option<usize>,
}

/// The words of `spelling`, if it is not absurdly long.
pub(super) fn words(spelling: &str) -> Option<Vec<Word<'_>>> {
    let word = |text| Word { text, class: ORDERED.iter().position(|class| class.contains(&text)) };
    let words: Vec<_> = spelling.split('.').take(MAX_WORDS + 1).map(word).collect();
    (words.len() <= MAX_WORDS).then_some(words)
}

/// The forms with the longest mnemonic that `words` start with, each with its mnemonic chosen.
pub(super) fn candidates(words: &[Word<'_>], added: &[&'static Descriptor]) -> Vec<Binding> {
    let forms = Descriptor::starting_with(words[0].text).iter().chain(added);
    let mut found: Vec<_> = forms.filter_map(|form| Binding::of_mnemonic(form, words)).collect();
    let longest = found.iter().map(|binding| binding.mnemonic_words).max();
    found.retain(|binding| Some(binding.mnemonic_words) == longest);
    found
}

/// An attempt to put the words of a spelling into the slots of one form.
pub(super) struct Binding {
    pub(super) choice: Choice,
    pub(super) mnemonic_words: usize,
    /// The words that have no effect, and that ptxas lets pass.
    pub(super) idle: Vec<usize>,
    /// The words that found no slot.
    pub(super) unbound: Vec<usize>,
}

impl Binding {
    fn of_mnemonic(form: &'static Descriptor, words: &[Word<'_>]) -> Option<Self> {
        let mut chosen = Vec::new();
        let mut mnemonic_words = 0;
        for slot in &form.slots[..form.mnemonic] {
            let taken = words.get(mnemonic_words).and_then(|word| slot.take(word.text));
            mnemonic_words += usize::from(taken.is_some());
            if taken.is_none() && !slot.optional {
                return None;
            }
            chosen.push(taken.unwrap_or_default());
        }
        chosen.resize(form.slots.len(), "");
        let choice = Choice { form, words: chosen, given: None };
        Some(Self { choice, mnemonic_words, idle: Vec::new(), unbound: Vec::new() })
    }

    /// Binds the words after the mnemonic. Unless `thorough`, it stops at one that fits nowhere.
    pub(super) fn bind(&mut self, words: &[Word<'_>], thorough: bool) {
        let form = self.choice.form;
        let mut class_starts = vec![form.mnemonic; ORDERED.len()];
        for (index, word) in words.iter().enumerate().skip(self.mnemonic_words) {
            let chosen = &mut self.choice.words;
            let start = word.class.map_or(form.mnemonic, |class| class_starts[class]);
            let mut free = (start..form.slots.len()).filter(|&at| chosen[at].is_empty());
            if let Some((at, own)) = free.find_map(|at| Some((at, form.slots[at].take(word.text)?)))
            {
                chosen[at] = own;
                if let Some(class) = word.class {
                    class_starts[class] = at + 1;
                }
            } else if self.is_idle(word.text) {
                self.idle.push(index);
            } else {
                self.unbound.push(index);
                if !thorough {
                    return;
                }
            }
        }
    }

    fn is_idle(&self, word: &str) -> bool {
        let form = self.choice.form;
        let mut family = (Descriptor::starting_with(self.choice.words[0]).iter())
            .filter(|other| other.opcode == form.opcode);
        REPEATABLE.contains(&word) && self.choice.words[form.mnemonic..].contains(&word)
            || IGNORED.contains(&word) && !family.any(|other| other.takes(word))
    }

    /// The required slots that got no word.
    pub(super) fn missing(&self) -> impl Iterator<Item = usize> {
        let Choice { form, words, .. } = &self.choice;
        (0..words.len()).filter(|&at| words[at].is_empty() && !form.slots[at].optional)
    }

    pub(super) fn is_complete(&self) -> bool {
        self.unbound.is_empty() && self.missing().next().is_none() && self.choice.keeps_rules()
    }
}

impl Descriptor {
    pub(super) fn takes(&self, word: &str) -> bool {
        self.slots.iter().any(|slot| slot.take(word).is_some())
    }
}
