//! Refreshing a grammar's facts from an upstream package or tool.

mod amdgpu;
mod spirv;

use std::path::Path;

#[derive(clap::Subcommand)]
pub(crate) enum Import {
    /// From llvm-mc, by asking it about every opcode of every target.
    Amdgpu(amdgpu::Amdgpu),
    /// From the JSON grammars and the registry of SPIRV-Headers.
    Spirv(spirv::Spirv),
}

impl Import {
    /// `root` is the workspace's folder.
    pub(crate) fn run(self, root: &Path) -> anyhow::Result<()> {
        match self {
            Self::Amdgpu(import) => import.run(&root.join("grammars")),
            Self::Spirv(import) => import.run(root),
        }
    }
}
