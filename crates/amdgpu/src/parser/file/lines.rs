//! `.file` with a number, and `.loc`: the rows of the table in `.debug_line`.

use std::collections::BTreeMap;

use isaforge_asm::{Cursor, Directive, Place, lexical};
use isaforge_core::bits::cursor::Reason;

use super::references::Pending;
use super::sections::Sections;
use super::statement::{Assembly, FirstWarning, Result, read_u32};
use crate::binary::lines::{LineTable, Row, SourceFile};

#[derive(Default)]
pub(super) struct Lines {
    files: BTreeMap<u32, SourceFile>,
    /// The `.file` with the highest number.
    last_file: Option<Place>,
    rows: Vec<Row>,
    /// The row of the last `.loc`, which waits for the next instruction.
    waiting: Option<Row>,
    /// Whether the last `.loc` marked no statement. That holds until another says otherwise.
    is_within_statement: bool,
    warning: FirstWarning,
}

impl Lines {
    /// `.file NUMBER ["FOLDER"] "NAME" [md5 DIGEST] [source "TEXT"]`
    pub(super) fn file(
        &mut self,
        assembly: &mut Assembly<'_>,
        directive: Directive<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Result {
        let number = read_u32(assembly, cursor)?;
        let mut file = SourceFile { name: lexical::string(cursor)?, ..SourceFile::default() };
        if cursor.peek() == b'"' {
            file.folder = std::mem::replace(&mut file.name, lexical::string(cursor)?);
        }
        if cursor.eat_text("md5") {
            let word = lexical::peek_name(cursor);
            let digest =
                word.strip_prefix("0x").and_then(|digits| u128::from_str_radix(digits, 16).ok());
            let expected = cursor.fault(Reason::Expected("a hexadecimal number of 128 bits"));
            file.md5 = Some(digest.ok_or(expected)?.to_be_bytes());
            cursor.advance(word.len());
        }
        if cursor.eat_text("source") {
            file.text = Some(lexical::string(cursor)?);
        }
        if [&file.name, &file.folder].into_iter().chain(&file.text).any(|text| text.contains(&0)) {
            return Err(directive.error("a line table holds no text with a NUL"));
        }
        if self.files.get(&number).is_some_and(|earlier| *earlier != file) {
            return Err(directive.error(format!("the file number {number} is already taken")));
        }
        if !cfg!(feature = "dwarf") {
            self.warning.give(assembly, directive, "line information needs the feature `dwarf`");
        }
        self.files.insert(number, file);
        let place = assembly.place(directive.span);
        if self.files.keys().next_back() == Some(&number) {
            self.last_file = Some(place);
        }
        Ok(())
    }

    /// `.loc FILE LINE [COLUMN] [OPTION]...`
    pub(super) fn location(
        &mut self,
        assembly: &mut Assembly<'_>,
        cursor: &mut Cursor<'_>,
    ) -> Result {
        let start = cursor.position();
        let mut row = Row { file: read_u32(assembly, cursor)?, ..Row::default() };
        if !self.files.contains_key(&row.file) {
            return Err(cursor
                .fault_since(start, Reason::Plain("no `.file` has this number"))
                .into());
        }
        for field in [&mut row.line, &mut row.column] {
            if cursor.peek().is_ascii_digit() {
                *field = read_u32(assembly, cursor)?;
            }
        }
        while !assembly.dialect().at_end(cursor) {
            let unknown = cursor.fault(Reason::Unknown("option of `.loc`"));
            match lexical::word(cursor)? {
                "basic_block" => row.starts_block = true,
                "prologue_end" => row.ends_prologue = true,
                "epilogue_begin" => row.starts_epilogue = true,
                "is_stmt" => self.is_within_statement = assembly.bounded(cursor, 0, 1)? == 0,
                "isa" => row.isa = read_u32(assembly, cursor)?,
                "discriminator" => row.discriminator = read_u32(assembly, cursor)?,
                _ => return Err(unknown.into()),
            }
        }
        row.is_statement = !self.is_within_statement;
        // Rows are kept until the end, and taking a place counts this one against the limit.
        assembly.place(cursor.since(start));
        self.start_row(assembly);
        self.waiting = Some(row);
        Ok(())
    }

    /// `.loc_label NAME`, which points into the middle of the table.
    pub(super) fn label(
        &mut self,
        assembly: &mut Assembly<'_>,
        directive: Directive<'_>,
        cursor: &mut Cursor<'_>,
    ) {
        assembly.dialect().rest_of_statement(cursor);
        self.warning.give(assembly, directive, "`.loc_label` is ignored");
    }

    /// Gives the row that waits the address of the next byte.
    #[inline]
    pub(super) fn start_row(&mut self, assembly: &Assembly<'_>) {
        if let Some(row) = self.waiting {
            self.rows.push(Row { spot: assembly.here(), ..row });
            self.waiting = None;
        }
    }

    /// Writes the table, once the text has ended.
    #[cfg_attr(not(feature = "dwarf"), allow(unused_variables, clippy::ptr_arg))]
    pub(super) fn write(
        &mut self,
        assembly: &mut Assembly<'_>,
        sections: &mut Sections,
        relocations: &mut Vec<Pending>,
    ) {
        let Some(place) = self.last_file else { return };
        // Other debug sections name files by their numbers, so there can be no gaps.
        let first_number = u32::from(!self.files.contains_key(&0));
        let mut numbers = (first_number..).zip(self.files.keys());
        if let Some((missing, _)) = numbers.find(|&(wanted, &number)| wanted != number) {
            let message = format!("no `.file` has the lower number {missing}");
            return assembly.report(place, crate::ErrorKind::Directive, message);
        }
        let files = std::mem::take(&mut self.files).into_values().collect();
        let table = LineTable::new(first_number, files, std::mem::take(&mut self.rows));
        #[cfg(feature = "dwarf")]
        {
            let size_of = |section: usize| assembly.sections()[section].size();
            let written = crate::binary::dwarf::write_lines(&table, size_of);
            super::debug::add_section(assembly, sections, ".debug_line", written, relocations);
        }
    }
}
