//! Writing a result: to standard output, or to a file that is replaced whole or not at all.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

use crate::failure::{Failure, Outcome};
use crate::input::is_standard_stream;

/// Lets `produce` stream to `path`. The stream has no buffer of its own: write large pieces.
pub(crate) fn write(
    path: &Path,
    produce: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Outcome {
    if is_standard_stream(path) {
        let mut stdout = io::stdout().lock();
        let written = produce(&mut stdout).and_then(|()| stdout.flush());
        return written.map_err(stdout_failure);
    }
    replace(path, produce).map_err(|error| Failure::Io(path.display().to_string(), error))
}

pub(crate) fn stdout_failure(error: io::Error) -> Failure {
    Failure::Io("<stdout>".to_owned(), error)
}

fn replace(path: &Path, produce: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    // A device or a pipe is written to, and a link's target is replaced, not the link.
    if path.exists() && !path.is_file() {
        return produce(&mut File::create(path)?);
    }
    let mut file = AtomicWriteFile::open(path.canonicalize().as_deref().unwrap_or(path))?;
    produce(&mut file)?;
    file.commit()
}
