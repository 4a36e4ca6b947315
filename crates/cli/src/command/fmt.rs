//! `isaforge fmt`: prints PTX, or compares or replaces a file with what would be printed.

use std::path::{Path, PathBuf};

use isaforge_core::{Diagnostic, Span};
use isaforge_tools::{Failure, Job, Options, Outcome};

use crate::flags::{isa_names, run_job};
use crate::report::Reporter;
use crate::{batch, output};

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Parses and prints PTX, keeping its comments
#[derive(clap::Args)]
#[command(after_help = "Example:\n  isaforge fmt --write kernel.ptx")]
pub(crate) struct Fmt {
    /// Files, and folders to search for .ptx files
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The instruction set; only PTX has a formatter
    #[arg(long, value_parser = isa_names())]
    isa: Option<String>,
    /// The processor whose modules to pick from a container
    #[arg(long)]
    target: Option<String>,
    /// Print nothing, and fail if a file is not formatted
    #[arg(long, conflicts_with = "write")]
    check: bool,
    /// Replace each file with its formatted text
    #[arg(long)]
    write: bool,
    /// Keep an unknown instruction or directive as it is written
    #[arg(long)]
    lenient: bool,
}

impl Fmt {
    pub(crate) fn run(self, reporter: &Reporter) -> Outcome {
        if self.isa.as_ref().is_some_and(|isa| isa != "ptx") {
            return Err(Failure::usage("`fmt` reads PTX only"));
        }
        let mut options = Options::default();
        options.isa = Some("ptx".to_owned());
        options.target = self.target.clone();
        options.lenient = self.lenient;
        run_job(options, None, reporter, |job| {
            batch::run(&self.files, &job.extensions(), job, reporter, |job, path, stdout| {
                if self.check || (self.write && !output::is_standard_stream(path)) {
                    self.compare(job, path)
                } else {
                    job.format(output::source(path)?, stdout)
                }
            })
        })
    }

    /// Replaces or reports a file that is not formatted. Its line ends and its byte-order mark are
    /// the user's choice, and make no difference.
    fn compare(&self, job: &Job<'_>, path: &Path) -> Outcome {
        let input = output::source(path)?.read()?;
        let formatted = job.formatted(&input)?;
        let text = job.text(&input)?;
        let old_lines = text.trim_start_matches(BYTE_ORDER_MARK).lines();
        if formatted.lines().eq(old_lines.clone()) {
            return Ok(());
        }
        if self.write {
            let saved = saved_like(text, &formatted);
            return output::write(path, |file| Ok(file.write_all(saved.as_bytes())?));
        }
        let same = formatted.lines().zip(old_lines).take_while(|(new, old)| new == old).count();
        let at = text.split_inclusive('\n').take(same).map(str::len).sum();
        let unformatted = Diagnostic::error(Span::new(at, at), "the file is not formatted");
        Err(job.fail(&input, [&unformatted.with_help("run `isaforge fmt --write`")]))
    }
}

/// `formatted`, with the byte-order mark of `original` and the line end of its first line.
fn saved_like(original: &str, formatted: &str) -> String {
    let mark = if original.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
    let has_crlf = original.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
    let line_end = if has_crlf { "\r\n" } else { "\n" };
    let lines = formatted.lines().flat_map(|line| [line, line_end]);
    [mark].into_iter().chain(lines).collect()
}
