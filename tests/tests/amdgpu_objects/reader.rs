//! Reading the bundles and the kernels that LLVM's tools have written.

use isaforge_amdgpu::{Bundle, CodeObject};
use isaforge_tests::output_of;

use super::{TARGETS, assemble, compile, link};

#[test]
#[ignore = "needs LLVM 22"]
fn clangs_bundles_are_read_plain_and_compressed() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    let objects = ["gfx900", "gfx1100"].map(|target| {
        let file = link(&assemble(&compile("program.ll", target, &[])));
        std::fs::write(path(target), &file).unwrap();
        file
    });
    let targets = "--targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--gfx900,hipv4-amdgcn-amd-amdhsa--gfx1100";
    let common = [
        "--type=o",
        targets,
        "--input=/dev/null",
        "--input",
        &path("gfx900"),
        "--input",
        &path("gfx1100"),
        "--output",
        &path("all"),
    ];
    for options in [&["--bundle-align=4096"][..], &["--compress"]] {
        output_of("clang-offload-bundler-22", &[&common, options].concat(), b"");
        let file = std::fs::read(path("all")).unwrap();
        assert!(Bundle::decode(&file).unwrap().entries().map(|(_, bytes)| bytes).eq(&objects));
        assert!(Bundle::decode(&file[..file.len() - 1]).is_err());
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_highest_vgpr_is_the_compilers_count() {
    for target in TARGETS {
        let file = link(&assemble(&compile("program.ll", target, &[])));
        let object = CodeObject::decode(&file).unwrap();
        let kernel = object.kernels().find(|kernel| kernel.name() == "scale").unwrap();
        assert_eq!(Some(highest_vgpr::count(&kernel).unwrap()), kernel.vgpr_count(), "{target}");
        assert_eq!((kernel.lds_size(), kernel.arguments().nth(1).unwrap().offset), (256, 8));
    }
}

#[path = "../../../crates/amdgpu/examples/highest_vgpr.rs"]
#[allow(dead_code, reason = "the example's `main`")]
mod highest_vgpr;
