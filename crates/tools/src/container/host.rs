//! Searching a host's files for GPU code: ELF, PE and COFF files, and archives.

use std::ops::Range;

use isaforge_amdgpu::{Bundle, CodeObject};
use isaforge_core::{Diagnostic, Location};
use isaforge_ptx::fatbin;
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection, ReadCache};

use super::store::Store;
use super::{Content, Findings, HEAD};

/// The sections that hold fat binaries. A PE file cuts a name to eight bytes.
const CUDA_SECTIONS: [&str; 4] = [".nv_fatbin", "__nv_relfatbin", ".nv_fatb", "__nv_rel"];
const HIP_SECTIONS: [&str; 2] = [".hip_fatbin", ".hip_fat"];

const ARCHIVE: &[u8] = b"!<arch>\n";
const THIN_ARCHIVE: &[u8] = b"!<thin>\n";

pub(super) fn may_be_container(head: &[u8]) -> bool {
    fatbin::is_fat_binary(head)
        || head.starts_with(ARCHIVE)
        || head.starts_with(THIN_ARCHIVE)
        || is_host_file(head)
}

fn is_host_file(head: &[u8]) -> bool {
    use object::elf::{EM_AMDGPU, EM_CUDA};

    match head {
        [0x7f, b'E', b'L', b'F', ..] => {
            let machine = head.get(18..).and_then(<[u8]>::first_chunk).copied();
            let for_gpus = [EM_AMDGPU, EM_CUDA].map(|machine| machine.0.to_le_bytes());
            machine.is_some_and(|machine| !for_gpus.contains(&machine))
        }
        // The zero tells a program from a text that starts with these letters.
        [b'M', b'Z', _, 0, ..] => true,
        // A COFF object for x86-64 or AArch64, or one in the format for many sections.
        [0x64, 0x86 | 0xaa, ..] | [0, 0, 0xff, 0xff, 2, 0, ..] => true,
        _ => false,
    }
}

pub(super) fn search(store: &Store, findings: &mut Findings) {
    let whole = 0..store.size();
    let head = head_of(store, &whole);
    if head.starts_with(THIN_ARCHIVE) {
        // Following its paths would read files that the user never named.
        let message = "the file is a thin archive, which holds only the paths of its members";
        let help = "name the members themselves, which `ar t` lists";
        return findings.damage.push(Diagnostic::error(Location::Whole, message).with_help(help));
    }
    if !head.starts_with(ARCHIVE) {
        return search_file(store, whole, findings);
    }
    if let Err(error) = search_archive(store, findings) {
        let message = format!("the archive is damaged: {error}");
        findings.damage.push(Diagnostic::error(Location::Whole, message));
    }
}

fn head_of(store: &Store, range: &Range<u64>) -> Vec<u8> {
    store.read(range.start..range.end.min(range.start + HEAD)).unwrap_or_default()
}

fn search_archive(store: &Store, findings: &mut Findings) -> object::Result<()> {
    let whole = 0..store.size();
    let headers = ReadCache::new(store.window(whole.clone()));
    for member in ArchiveFile::parse(&headers)?.members() {
        let (offset, size) = member?.file_range();
        if let Some(range) = part_of(&whole, offset, size, "a member of the archive", findings) {
            search_file(store, range, findings);
        }
    }
    Ok(())
}

/// Searches a file that is no archive. One with no GPU code adds nothing.
fn search_file(store: &Store, range: Range<u64>, findings: &mut Findings) {
    let head = head_of(store, &range);
    if fatbin::is_fat_binary(&head) {
        search_fat_binaries(store, range, findings);
    } else if is_host_file(&head) {
        if let Err(error) = search_sections(store, &range, findings) {
            let message = format!("the object file is damaged or cut short: {error}");
            findings
                .damage
                .push(Diagnostic::error(Location::Offset(range.start as usize), message));
        }
    } else if CodeObject::is_object(&head) {
        findings.contents.push(Content::Object(range));
    } else if Bundle::is_bundle(&head) {
        findings.bundles.push(range);
    }
}

fn search_sections(
    store: &Store,
    file: &Range<u64>,
    findings: &mut Findings,
) -> object::Result<()> {
    let headers = ReadCache::new(store.window(file.clone()));
    for section in object::File::parse(&headers)?.sections() {
        let (Ok(name), Some((offset, size))) = (section.name(), section.file_range()) else {
            continue;
        };
        let is_cuda = CUDA_SECTIONS.contains(&name);
        if !is_cuda && !HIP_SECTIONS.contains(&name) {
            continue;
        }
        match part_of(file, offset, size, &format!("the section {name}"), findings) {
            Some(range) if is_cuda => search_fat_binaries(store, range, findings),
            Some(range) => findings.bundles.push(range),
            None => {}
        }
    }
    Ok(())
}

fn search_fat_binaries(store: &Store, range: Range<u64>, findings: &mut Findings) {
    for entry in fatbin::read_entries(store.window(0..store.size()), range) {
        match entry {
            Ok(entry) => findings.contents.push(Content::Entry(entry)),
            Err(error) => findings.damage.push(error.diagnostic().clone()),
        }
    }
}

/// The `size` bytes at `offset` in `file`, or as many as it has. The rest is reported.
fn part_of(
    file: &Range<u64>,
    offset: u64,
    size: u64,
    what: &str,
    findings: &mut Findings,
) -> Option<Range<u64>> {
    let start = file.start.saturating_add(offset).min(file.end);
    let end = start.saturating_add(size);
    if end > file.end {
        let message = format!("{what} reaches past the end of the file");
        findings.damage.push(Diagnostic::error(Location::Offset(start as usize), message));
    }
    Some(start..end.min(file.end)).filter(|range| !range.is_empty())
}
