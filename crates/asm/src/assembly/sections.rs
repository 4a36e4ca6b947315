//! Writing bytes to the sections, and changing those that were written.

use isaforge_core::Span;
use isaforge_core::bits::Bits;
use isaforge_core::text::put_start;

use super::Assembly;
use crate::error::{ErrorKind, Result, StatementError};
use crate::limits::MAX_RESERVED;
use crate::section::{Address, Section, range_of};

impl<K: Copy + PartialEq + From<ErrorKind>> Assembly<'_, K> {
    /// Returns the address of the next byte, which `.` stands for.
    #[inline]
    pub fn here(&self) -> Address {
        let section = self.current_section;
        Address { section, offset: self.sections[section].size() }
    }

    /// Returns the sections so far.
    pub fn sections(&self) -> &[Section] {
        &self.sections
    }

    /// Returns the section that is being written to.
    #[inline]
    pub fn section_mut(&mut self) -> &mut Section {
        &mut self.sections[self.current_section]
    }

    /// Adds a section, and returns its index.
    pub fn add_section(&mut self, section: Section) -> usize {
        self.sections.push(section);
        self.sections.len() - 1
    }

    /// Writes to the section with this index from now on, and returns that of the one before.
    ///
    /// # Panics
    /// If there is no such section.
    pub fn switch_to(&mut self, section: usize) -> usize {
        assert!(section < self.sections.len(), "there is no section {section}");
        std::mem::replace(&mut self.current_section, section)
    }

    /// Appends `bytes`, which the text at `span` stands for.
    ///
    /// # Errors
    /// If the section holds only zeros, and these are not.
    #[inline]
    pub fn emit(&mut self, bytes: &[u8], span: Span) -> Result<(), K> {
        let section = self.section_mut();
        if !section.only_zeros {
            section.bytes.extend_from_slice(bytes);
            return Ok(());
        }
        self.fill(bytes, 1, span)
    }

    /// Appends the first `size` bytes of an instruction's bits.
    #[doc(hidden)]
    #[inline(always)]
    pub fn emit_encoded(&mut self, bits: Bits, size: u8, span: Span) -> Result<(), K> {
        let (bytes, size) = (bits.encode(Bits::CAPACITY), usize::from(size));
        let section = self.section_mut();
        if section.only_zeros {
            return self.fill(&bytes[..size], 1, span);
        }
        put_start::<{ Bits::CAPACITY }>(&mut section.bytes, &bytes, size);
        Ok(())
    }

    /// Appends `size` zeros that will be [patched](Assembly::patch), and returns their address.
    ///
    /// # Errors
    /// If the section holds only zeros.
    pub fn reserve(&mut self, size: usize, span: Span) -> Result<Address, K> {
        self.require_bytes(span)?;
        let address = self.here();
        let bytes = &mut self.section_mut().bytes;
        bytes.resize(bytes.len() + size, 0);
        Ok(address)
    }

    /// Appends `pattern` `count` times.
    ///
    /// # Errors
    /// Past [`MAX_FILL`](crate::MAX_FILL), or if the section holds only zeros and the pattern has others.
    pub fn fill(&mut self, pattern: &[u8], count: u64, span: Span) -> Result<(), K> {
        let size = count.saturating_mul(pattern.len() as u64);
        let section = self.section_mut();
        if section.only_zeros && pattern.iter().all(|&byte| byte == 0) {
            if size > MAX_RESERVED - section.unstored {
                let message = "the section is larger than any memory";
                return Err(StatementError::new(ErrorKind::Limit, span, message));
            }
            section.unstored += size;
            return Ok(());
        }
        self.require_bytes(span)?;
        self.spend_fill(size, span)?;
        let bytes = &mut self.section_mut().bytes;
        bytes.reserve(size as usize);
        bytes.extend(pattern.iter().cycle().take(size as usize));
        Ok(())
    }

    /// Pads the section to a multiple of `align`, with its own [padding](Section::padding).
    ///
    /// # Errors
    /// Past [`MAX_FILL`](crate::MAX_FILL).
    pub fn align(&mut self, align: u64, span: Span) -> Result<(), K> {
        let section = self.section_mut();
        section.align = section.align.max(align);
        let gap = section.size().wrapping_neg() % align.max(1);
        let padding = section.padding.clone();
        // Zeros come first, so that the instructions that follow them are aligned.
        let whole = gap.checked_div(padding.len() as u64).unwrap_or(0);
        self.fill(&[0], gap - whole * padding.len() as u64, span)?;
        self.fill(&padding, whole, span)
    }

    /// Overwrites bytes that were emitted earlier.
    ///
    /// # Panics
    /// If the section does not store those bytes.
    pub fn patch(&mut self, address: Address, bytes: &[u8]) {
        let stored = &mut self.sections[address.section].bytes;
        stored[address.offset as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    /// Overwrites `size` bytes, from 1 to 8, with `number` in the dialect's byte order.
    ///
    /// # Errors
    /// With a message, if the number fits neither as a signed nor as an unsigned one.
    ///
    /// # Panics
    /// If the section does not store those bytes.
    pub fn patch_integer(
        &mut self,
        address: Address,
        size: u8,
        number: i64,
    ) -> std::result::Result<(), String> {
        let (min, max) = range_of(size);
        if !(min..=max).contains(&number) {
            return Err(format!("the value, {number}, is out of range: {min} to {max} fit"));
        }
        self.patch(address, &self.dialect.encode(number as u128, size)[..size.into()]);
        Ok(())
    }

    fn require_bytes(&self, span: Span) -> Result<(), K> {
        let section = &self.sections[self.current_section];
        if !section.only_zeros {
            return Ok(());
        }
        let message = format!("`{}` can hold only zeros", section.name.escape_debug());
        Err(StatementError::new(ErrorKind::Directive, span, message))
    }
}
