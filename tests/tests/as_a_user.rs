//! The examples and the tutorial, outside the workspace.

use std::fs;

use isaforge_tests::{cargo, copy, workspace_path};

#[test]
#[ignore = "compiles the generator again"]
fn the_examples_build_outside_the_workspace() {
    for name in ["rv32i", "spirv-vendor"] {
        let folder = tempfile::tempdir().unwrap();
        copy(&workspace_path("examples").join(name), folder.path());
        let manifest = fs::read_to_string(folder.path().join("Cargo.toml")).unwrap();
        let root = workspace_path("").display().to_string();
        fs::write(folder.path().join("Cargo.toml"), manifest.replace("../../", &root)).unwrap();
        assert!(cargo(folder.path(), &["test", "--doc"]).contains("... ok"));
    }
}

/// Each block of code in the tutorial is a file that the line before it names, or a session in a
/// shell with its output.
#[test]
#[ignore = "compiles the generator again"]
fn the_tutorial_works_word_for_word() {
    let (parent, mut outputs) = (tempfile::tempdir().unwrap(), 0);
    let tutorial =
        fs::read_to_string(workspace_path("docs/tutorial.md")).unwrap().replace("\r\n", "\n");
    let tutorial = tutorial.replace("../isaforge/", &workspace_path("").display().to_string());
    let (parts, mut folder) = (Vec::from_iter(tutorial.split("```")), parent.path().to_owned());
    for pair in parts.chunks_exact(2) {
        let (language, block) = pair[1].split_once('\n').unwrap();
        if language != "console" {
            let path = folder.join(pair[0].rsplit('`').nth(1).unwrap());
            fs::create_dir_all(path.parent().unwrap())
                .and_then(|()| fs::write(path, block))
                .unwrap();
            continue;
        }
        for (line, expected) in
            block.split("$ ").skip(1).map(|command| command.split_once('\n').unwrap())
        {
            match &Vec::from_iter(line.split(' '))[..] {
                ["cd", name] => folder.push(name),
                ["mkdir", name] => fs::create_dir(folder.join(name)).unwrap(),
                ["cargo", arguments @ ..] => assert_eq!(cargo(&folder, arguments), expected),
                ["isaforge", arguments @ ..] => {
                    let manifest = workspace_path("crates/cli/Cargo.toml").display().to_string();
                    let run = ["run", "-q", "--manifest-path", &manifest, "--"];
                    assert_eq!(cargo(&folder, &[&run, arguments].concat()), expected);
                }
                _ => panic!("cannot run {line}"),
            }
            outputs += usize::from(!expected.is_empty());
        }
    }
    assert!(outputs > 0);
}
