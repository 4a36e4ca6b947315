//! The way from sample bytes to their text and back, for a grammar without hooks.
//!
//! The generator tries it whenever it loads a grammar. It lies here, and is not generic, so that it
//! runs as optimized code even though the generator does not.

use super::{Engine, NoHooks, Raw};
use crate::Error;
use crate::bits::{Encoded, ErrorKind};
use crate::text::Discard;

/// Bytes whose text does not assemble to them.
#[derive(Debug)]
pub struct Misreading {
    pub bytes: Encoded,
    pub text: String,
    /// What the text gives instead.
    pub parsed: Result<Encoded, Error<ErrorKind>>,
}

impl Engine {
    /// The first of `count` samples of a form that does not come back from its text.
    #[inline(never)]
    pub fn find_misreading(
        &self,
        form: u16,
        count: usize,
        mut random: &mut dyn FnMut() -> u64,
    ) -> Option<Misreading> {
        let mut samples = (0..count).map_while(|_| self.sample(form, &mut NoHooks, &mut random));
        samples.find_map(|sample| self.misreading(sample))
    }

    fn misreading(&self, sample: Raw) -> Option<Misreading> {
        let encode = |raw: Raw| raw.bits.encode(raw.size.into());
        let context = self.context_of(sample.form);
        // The bytes may decode as another form, whose text is the one that a user sees.
        let decoded = self.decode(context, &encode(sample), &mut NoHooks, &mut Discard).ok()?;
        let (bytes, text) = (encode(decoded), self.text(&decoded, &mut NoHooks));
        let parsed = self.parse_alone(Some(context), &text, &mut NoHooks).map(encode);
        let is_faithful = parsed.as_ref().is_ok_and(|parsed| *parsed == bytes);
        (!is_faithful).then_some(Misreading { bytes, text, parsed })
    }
}
