//! Generated files in memory, and bringing a folder into line with them.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::emit::MARK;
use crate::load::files_below;
use crate::{Error, Messages};

/// The files that a grammar becomes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Output {
    files: BTreeMap<String, String>,
    warnings: Messages,
}

/// A file of the folder that is out of date.
struct Change<'o> {
    path: PathBuf,
    /// What it should hold; nothing if the grammar no longer yields it.
    text: Option<&'o str>,
}

impl Output {
    pub(crate) fn add(&mut self, path: impl Into<String>, text: String) {
        self.files.insert(path.into(), text);
    }

    pub(crate) fn with_warnings(self, warnings: Messages) -> Self {
        Self { warnings, ..self }
    }

    /// What is doubtful in the grammar although code was generated.
    pub fn warnings(&self) -> &Messages {
        &self.warnings
    }

    /// Each file's path, with `/` between its parts, and its text; sorted by path.
    pub fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        self.files.iter().map(|(path, text)| (path.as_str(), text.as_str()))
    }

    /// The files of `folder` that [`Output::write`] would create, replace or remove.
    ///
    /// # Errors
    /// If the folder exists and cannot be read.
    pub fn stale(&self, folder: impl AsRef<Path>) -> Result<Vec<PathBuf>, Error> {
        Ok(self.changes(folder.as_ref())?.into_iter().map(|change| change.path).collect())
    }

    /// Writes the files that differ, removes generated files that the grammar no longer yields,
    /// and returns the paths of both. Each file is replaced whole or not at all.
    ///
    /// # Errors
    /// If a file cannot be read, written or removed, or if one that the generator did not write is
    /// in the way.
    pub fn write(&self, folder: impl AsRef<Path>) -> Result<Vec<PathBuf>, Error> {
        let mut changed = Vec::new();
        for Change { path, text } in self.changes(folder.as_ref())? {
            let done = match text {
                Some(text) => replace(&path, text),
                None => std::fs::remove_file(&path),
            };
            done.map_err(|error| Error::io(&path, error))?;
            changed.push(path);
        }
        Ok(changed)
    }

    fn changes(&self, folder: &Path) -> Result<Vec<Change<'_>>, Error> {
        let mut present = BTreeMap::new();
        for name in if folder.exists() { files_below(folder)? } else { Vec::new() } {
            let path = folder.join(&name);
            let bytes = std::fs::read(&path).map_err(|error| Error::io(&path, error))?;
            // Git may check files out with CRLF.
            present.insert(name, String::from_utf8_lossy(&bytes).replace("\r\n", "\n"));
        }
        let is_foreign = |name: &&String| {
            self.files[*name].starts_with(MARK)
                && present.get(*name).is_some_and(|text| !text.starts_with(MARK))
        };
        if let Some(name) = self.files.keys().find(is_foreign) {
            return Err(Error::io(
                &folder.join(name),
                io::Error::other("the file was not generated, so it is not replaced"),
            ));
        }
        let changed = self
            .files
            .iter()
            .filter(|&(name, text)| present.get(name) != Some(text))
            .map(|(name, text)| Change { path: folder.join(name), text: Some(text) });
        // Only a file with our mark is ours to remove.
        let orphans = present
            .iter()
            .filter(|&(name, text)| text.starts_with(MARK) && !self.files.contains_key(name))
            .map(|(name, _)| Change { path: folder.join(name), text: None });
        Ok(changed.chain(orphans).collect())
    }
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
    let mut file = AtomicWriteFile::open(path)?;
    file.write_all(text.as_bytes())?;
    file.commit()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_changes_are_written_and_only_our_orphans_removed() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name| folder.path().join(name);
        std::fs::write(at("same.rs"), "one\r\n").unwrap();
        std::fs::write(at("orphan.rs"), MARK).unwrap();
        std::fs::write(at("theirs.rs"), "// by hand").unwrap();
        let mut output = Output::default();
        output.add("same.rs", "one\n".into());
        output.add("new/file.rs", "two\n".into());

        assert_eq!(output.write(&folder).unwrap(), [at("new/file.rs"), at("orphan.rs")]);
        assert_eq!(files_below(folder.path()).unwrap(), ["new/file.rs", "same.rs", "theirs.rs"]);
        assert_eq!(output.stale(&folder).unwrap(), [] as [PathBuf; 0]);

        output.add("theirs.rs", MARK.into());
        assert!(output.write(&folder).unwrap_err().to_string().ends_with("is not replaced"));
    }
}
