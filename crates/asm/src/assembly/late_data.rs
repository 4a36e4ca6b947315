//! Data whose value depends on a later symbol. It gets its room at once, and its value at the end.

use super::Assembly;
use crate::error::ErrorKind;
use crate::section::{Address, leb128};
use crate::source::Place;
use crate::value::{Term, Value};

/// The size of a LEB128 number whose value comes later, since no size may change afterwards.
pub(crate) const LATE_LEB128_SIZE: usize = 5;

/// Data whose value was not known when room was made for it.
pub(crate) struct LateData {
    pub(crate) address: Address,
    pub(crate) format: DataFormat,
    pub(crate) term: Term,
    pub(crate) place: Place,
}

#[derive(Clone, Copy)]
pub(crate) enum DataFormat {
    Integer { size: u8 },
    Leb128 { is_signed: bool },
}

/// Data that holds an address, which only a linker can fill in. Its bytes are zero.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct DataReference {
    /// Where its bytes start.
    pub address: Address,
    /// How many bytes it has.
    pub size: u8,
    /// What belongs there.
    pub value: Value,
    /// The expression in the text.
    pub place: Place,
}

impl<K: Copy + PartialEq + From<ErrorKind>> Assembly<'_, K> {
    /// Ends the definitions, fills in the data that depended on later symbols, and returns the data
    /// that needs a relocation. After this, an undefined symbol counts as another object's.
    pub fn resolve(&mut self) -> Vec<DataReference> {
        self.symbols.close();
        let mut references = Vec::new();
        if self.is_abandoned {
            return references;
        }
        for (term, place) in std::mem::take(&mut self.late_assignments) {
            if let Err(error) = self.symbols.value(term) {
                self.report(place, ErrorKind::Symbol.into(), self.symbols.explain(error));
            }
        }
        for data in std::mem::take(&mut self.late_data) {
            match self.fill_in(&data) {
                Ok(reference) => references.extend(reference),
                Err(message) => self.report(data.place, ErrorKind::Symbol.into(), message),
            }
        }
        references
    }

    fn fill_in(&mut self, data: &LateData) -> Result<Option<DataReference>, String> {
        let &LateData { address, format, term, place } = data;
        if let (DataFormat::Integer { size }, Ok(value)) = (format, self.symbols.value(term))
            && value.number().is_none()
            && self.dialect.is_relocatable
        {
            return Ok(Some(DataReference { address, size, value, place }));
        }
        let number = self.symbols.number(term).map_err(|error| self.symbols.explain(error))?;
        match format {
            DataFormat::Integer { size } => self.patch_integer(address, size, number)?,
            DataFormat::Leb128 { is_signed } => {
                let bytes = leb128(number, is_signed, LATE_LEB128_SIZE);
                if bytes.len() > LATE_LEB128_SIZE {
                    return Err("a value that comes later must fit in 35 bits".into());
                }
                self.patch(address, &bytes);
            }
        }
        Ok(None)
    }
}
