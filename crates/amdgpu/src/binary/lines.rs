//! A line table in memory: which line of which source file each piece of code came from.

#![cfg_attr(not(feature = "dwarf"), allow(dead_code, reason = "only DWARF stores a table"))]

use isaforge_core::sort;

use super::object::Spot;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct SourceFile {
    pub(crate) folder: Vec<u8>,
    pub(crate) name: Vec<u8>,
    pub(crate) md5: Option<[u8; 16]>,
    /// The source itself, if the compiler embedded it.
    pub(crate) text: Option<Vec<u8>>,
}

/// What one `.loc` says. It holds up to the next row of its section.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Row {
    pub(crate) spot: Spot,
    pub(crate) file: u32,
    pub(crate) line: u32,
    pub(crate) column: u32,
    pub(crate) discriminator: u32,
    pub(crate) isa: u32,
    pub(crate) is_statement: bool,
    pub(crate) starts_block: bool,
    pub(crate) ends_prologue: bool,
    pub(crate) starts_epilogue: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct LineTable {
    /// The number of the first file: 0 from DWARF 5 on, and 1 before.
    pub(crate) first_number: u32,
    pub(crate) files: Vec<SourceFile>,
    /// In the order of their places. Each names one of the files.
    pub(crate) rows: Vec<Row>,
}

impl LineTable {
    pub(crate) fn new(first_number: u32, files: Vec<SourceFile>, mut rows: Vec<Row>) -> Self {
        sort::by_key(&mut rows, |row| row.spot);
        Self { first_number, files, rows }
    }

    pub(crate) fn file_of(&self, row: &Row) -> &SourceFile {
        &self.files[(row.file - self.first_number) as usize]
    }

    /// The path of `file`. From DWARF 5 on, a relative folder lies in that of the first file.
    pub(crate) fn path_of(&self, file: &SourceFile) -> String {
        let root = &self.files[0].folder;
        let root: &[u8] = if self.first_number == 0 && *root != file.folder { root } else { b"" };
        let mut path = std::path::PathBuf::new();
        for part in [root, &file.folder, &file.name] {
            if part != b"." {
                path.push(&*String::from_utf8_lossy(part));
            }
        }
        path.to_string_lossy().into_owned()
    }

    /// The rows of one section.
    pub(crate) fn rows_in(&self, section: usize) -> &[Row] {
        let start = self.rows.partition_point(|row| row.spot.section < section);
        &self.rows[start..self.rows.partition_point(|row| row.spot.section <= section)]
    }

    /// The row that holds at `spot`.
    pub(crate) fn row_at(&self, spot: Spot) -> Option<&Row> {
        let earlier = &self.rows[..self.rows.partition_point(|row| row.spot <= spot)];
        earlier.last().filter(|row| row.spot.section == spot.section)
    }
}
