//! Where a command reads and writes: standard streams, and files that are replaced whole or not at
//! all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use isaforge_tools::{Failure, Input, Outcome, Source};
use serde_json::Value;

/// As many symbolic links in a row as Linux follows.
const MAX_LINKS: usize = 40;

pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// The file at `path`, or all of standard input for `-`.
pub(crate) fn source(path: &Path) -> Outcome<Source<'_>> {
    if !is_standard_stream(path) {
        return Ok(Source::File(path));
    }
    let mut bytes = Vec::new();
    match io::stdin().read_to_end(&mut bytes) {
        Ok(_) => Ok(Source::Memory(Input::new("<stdin>", bytes))),
        Err(error) => Err(Failure::Io("<stdin>".to_owned(), error)),
    }
}

/// Fails if writing `output` would destroy `input`, by whatever name the two reach one file.
pub(crate) fn protect_input(input: &Path, output: &Path) -> Outcome {
    if is_standard_stream(output) || !output.is_file() {
        return Ok(());
    }
    let read = if is_standard_stream(input) {
        same_file::Handle::stdin()
    } else if input.is_file() {
        same_file::Handle::from_path(input)
    } else {
        return Ok(());
    };
    match (read, same_file::Handle::from_path(output)) {
        (Ok(read), Ok(written)) if read == written => Err(Failure::Usage(format!(
            "{} is the input, and would be lost: name another file with -o",
            output.display()
        ))),
        _ => Ok(()),
    }
}

/// Lets `produce` stream to `path`. The stream has no buffer of its own: write large pieces. If
/// `produce` fails, a file keeps its old content.
pub(crate) fn write(path: &Path, produce: impl FnOnce(&mut dyn Write) -> Outcome) -> Outcome {
    if is_standard_stream(path) {
        let mut stdout = io::stdout().lock();
        let outcome = produce(&mut stdout);
        stdout.flush()?;
        return outcome;
    }
    let mut file = LazyFile { path, opened: None };
    produce(&mut file).and_then(|()| Ok(file.commit()?)).map_err(|failure| match failure {
        Failure::Output(error) => Failure::Io(path.display().to_string(), error),
        other => other,
    })
}

/// Like [`write`], but does not wait for the disk. That takes three syncs, which is most of the time
/// of `extract`, and its files can be made again.
pub(crate) fn write_unsynced(path: &Path, bytes: &[u8]) -> Outcome {
    if fs::symlink_metadata(path).is_ok_and(|found| !found.is_file()) {
        return write(path, |out| Ok(out.write_all(bytes)?));
    }
    let draft = path.with_extension(format!("{}.tmp", std::process::id()));
    let failure = |error| Failure::Io(path.display().to_string(), error);
    let mut file = File::create_new(&draft).map_err(failure)?;
    let put_in_place = |()| {
        // ext4 starts to write a file out if it is renamed over another.
        _ = fs::remove_file(path);
        fs::rename(&draft, path)
    };
    file.write_all(bytes).and_then(put_in_place).map_err(|error| {
        _ = fs::remove_file(&draft);
        failure(error)
    })
}

/// Prints the answer of `info`, `explain` or `extract`.
pub(crate) fn print_sheet(sheet: &Value, as_json: bool) -> Outcome {
    write(Path::new("-"), |stream| {
        if !as_json {
            return Ok(isaforge_tools::write_sheet(sheet, stream)?);
        }
        let mut stream = BufWriter::new(stream);
        serde_json::to_writer_pretty(&mut stream, sheet).map_err(io::Error::from)?;
        writeln!(stream)?;
        Ok(stream.flush()?)
    })
}

/// A file that is opened by the first write, so that errors in the input come first and a refused
/// input does not touch a pipe or a device.
struct LazyFile<'a> {
    path: &'a Path,
    opened: Option<Opened>,
}

enum Opened {
    Stream(File),
    Replacement(AtomicWriteFile),
}

impl LazyFile<'_> {
    fn file(&mut self) -> io::Result<&mut File> {
        let opened = match self.opened.take() {
            Some(opened) => opened,
            None => open(self.path)?,
        };
        Ok(match self.opened.insert(opened) {
            Opened::Stream(file) => file,
            Opened::Replacement(file) => file.as_file_mut(),
        })
    }

    fn commit(mut self) -> io::Result<()> {
        self.file()?;
        match self.opened {
            Some(Opened::Replacement(file)) => file.commit(),
            _ => Ok(()),
        }
    }
}

impl Write for LazyFile<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file()?.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file()?.flush()
    }
}

/// Links are followed by hand, so that their target is replaced even if it does not exist yet.
fn open(path: &Path) -> io::Result<Opened> {
    let mut target = path.to_owned();
    for _ in 0..MAX_LINKS {
        if names_a_descriptor(&target) {
            return open_descriptor(&target).map(Opened::Stream);
        }
        match fs::read_link(&target) {
            Ok(next) => target = target.parent().unwrap_or(Path::new("")).join(next),
            Err(_) if target.exists() && !target.is_file() => {
                return File::create(target).map(Opened::Stream);
            }
            Err(_) => return AtomicWriteFile::open(target).map(Opened::Replacement),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// Whether `path` stands for a file that this process has open, as `/dev/stdout` does in the end.
/// The shell has decided what becomes of that file's old content.
fn names_a_descriptor(path: &Path) -> bool {
    let folder: Option<PathBuf> = path.parent().and_then(|folder| folder.canonicalize().ok());
    folder.is_some_and(|folder| {
        folder == Path::new("/dev/fd") || (folder.starts_with("/proc") && folder.ends_with("fd"))
    })
}

fn open_descriptor(path: &Path) -> io::Result<File> {
    // A copy of the descriptor shares its position with whatever else the shell sends there.
    #[cfg(unix)]
    {
        use std::os::fd::AsFd;
        if path.ends_with("1") {
            return io::stdout().as_fd().try_clone_to_owned().map(File::from);
        }
        if path.ends_with("2") {
            return io::stderr().as_fd().try_clone_to_owned().map(File::from);
        }
    }
    File::options().append(true).open(path)
}
