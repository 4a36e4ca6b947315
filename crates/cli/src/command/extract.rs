//! `isaforge extract`: the members of a container, as a list or as files.

use std::fs;
use std::path::PathBuf;

use isaforge_tools::{Failure, Outcome};

use crate::flags::{Choice, run_job};
use crate::output;
use crate::report::Reporter;

/// Lists or writes the PTX modules, cubins and AMD code objects in a library, an archive, a fat
/// binary or a bundle
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  isaforge extract libnvjpeg.so\n  isaforge extract --isa ptx libnvjpeg.so -o modules"
)]
pub(crate) struct Extract {
    file: PathBuf,
    /// The folder to write each entry to, instead of listing them; `-` joins them on standard output
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    choice: Choice,
    /// Print the list as one JSON object
    #[arg(long, conflicts_with = "output")]
    json: bool,
}

impl Extract {
    pub(crate) fn run(self, reporter: &Reporter) -> Outcome {
        run_job(self.choice.into_options(), None, reporter, |job| {
            let source = output::source(&self.file)?;
            let Some(folder) = &self.output else {
                return output::print_sheet(&job.contents(source)?, self.json);
            };
            if output::is_standard_stream(folder) {
                return job.extract(source, |member| {
                    output::write(folder, |out| Ok(out.write_all(&member.bytes)?))
                });
            }
            job.extract(source, |member| {
                let failure = |error| Failure::Io(folder.display().to_string(), error);
                fs::create_dir_all(folder).map_err(failure)?;
                let path = folder.join(&member.name);
                output::protect_input(&self.file, &path)?;
                output::write_unsynced(&path, &member.bytes)
            })
        })
    }
}
