//! The comments that a listing may add: counts of live registers, and lines of the source.

use std::convert::Infallible;

use foldhash::HashMap;
use isaforge_core::parallel::map_in_order;

use super::insertion::{Insertion, Slot};
use crate::binary::lines::{LineTable, SourceFile};
use crate::{Function, RegisterFile};

pub(super) type SourceReader = fn(&str) -> Option<String>;

/// How many characters of a path or of a source line are shown.
const MAX_SHOWN: usize = 200;

/// Those of `functions`, which are in order, that overlap no earlier one.
fn distinct<'f>(functions: &'f [Function<'f>]) -> impl Iterator<Item = &'f Function<'f>> {
    let mut end = Default::default();
    functions.iter().filter(move |function| {
        let is_new = function.spot() >= end;
        if is_new {
            end = function.spot().after(function.code().len() as u64);
        }
        is_new
    })
}

pub(super) fn live_counts(
    functions: &[Function<'_>],
    is_parallel: bool,
    insertions: &mut Vec<Insertion>,
) {
    let functions: Vec<Function<'_>> = distinct(functions).copied().collect();
    if !is_parallel {
        return insertions.extend(functions.iter().flat_map(live_counts_of));
    }
    let Ok(()) = map_in_order(&functions, live_counts_of, |_, found| {
        insertions.extend(found);
        Ok::<(), Infallible>(())
    });
}

fn live_counts_of(function: &Function<'_>) -> Vec<Insertion> {
    let flow = function.flow();
    let (graph, liveness) = (flow.graph(), flow.liveness());
    let files = [RegisterFile::Vector, RegisterFile::Scalar, RegisterFile::Accumulation];
    let [vector, scalar, accumulation] = files.map(|file| flow.counter(file));
    let has_accumulators = flow.used(RegisterFile::Accumulation) != 0;
    let heading = if liveness.is_exact() { "live:" } else { "live, at most:" };
    let mut insertions = Vec::with_capacity(flow.steps().len());
    for block in graph.blocks() {
        let mut cursor = liveness.cursor(graph, flow.accesses(), block);
        for position in graph.range(block).rev() {
            let live = cursor.move_before(position);
            let mut text = format!("{heading} {} vector, {} scalar", vector(live), scalar(live));
            if has_accumulators {
                text += &format!(", {} accumulation", accumulation(live));
            }
            let spot = function.spot().after(flow.steps()[position].offset as u64);
            insertions.push(Insertion { spot, slot: Slot::Comment, text });
        }
    }
    insertions
}

/// A source file's path, and its lines if they could be read.
struct Source {
    path: String,
    lines: Vec<String>,
}

impl Source {
    fn read(table: &LineTable, file: &SourceFile, read: SourceReader) -> Self {
        let path = table.path_of(file);
        let embedded = file.text.as_ref().map(|text| String::from_utf8_lossy(text).into_owned());
        let text = embedded.or_else(|| read(&path)).unwrap_or_default();
        Self { path: printable(&path), lines: text.lines().map(printable).collect() }
    }
}

/// The start of `text`, with nothing that could end its comment.
fn printable(text: &str) -> String {
    let characters = text.trim().chars().take(MAX_SHOWN);
    characters.map(|character| if character.is_control() { ' ' } else { character }).collect()
}

pub(super) fn source_lines(
    table: &LineTable,
    functions: &[Function<'_>],
    read: SourceReader,
    insertions: &mut Vec<Insertion>,
) {
    let mut sources: HashMap<u32, Source> = HashMap::default();
    for function in distinct(functions) {
        let (start, mut shown) = (function.spot(), None);
        let end = start.after(function.code().len() as u64);
        let later = &table.rows[table.rows.partition_point(|row| row.spot < start)..];
        for row in later.iter().take_while(|row| row.spot < end) {
            // Line 0 marks code that belongs to no line.
            if row.line == 0 || shown.replace((row.file, row.line)) == Some((row.file, row.line)) {
                continue;
            }
            let source = sources
                .entry(row.file)
                .or_insert_with(|| Source::read(table, table.file_of(row), read));
            let text = match source.lines.get(row.line as usize - 1) {
                Some(line) => format!("; {}:{}: {line}\n", source.path, row.line),
                None => format!("; {}:{}\n", source.path, row.line),
            };
            insertions.push(Insertion { spot: row.spot, slot: Slot::Before, text });
        }
    }
}
