//! Fat binaries and the files that hold them, against `fatbinary`, `cuobjdump` and LLVM's tools.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use isaforge_ptx::fatbin::{self, Builder};
use isaforge_tests::output_of;
use isaforge_tools::{Collector, Input, Job, Member, MemberKind, Options, Source};

/// Written as `fatbinary` leaves it, which drops comments and indentation.
fn module(target: &str) -> String {
    format!(".version 8.8\n.target {target}\n.address_size 64\n.visible .entry k() {{\nret;\n}}\n")
}

/// The members that could be read, and the messages about the others.
fn extract(source: Source<'_>) -> (Vec<Member>, Vec<String>) {
    let (options, messages, mut members) = (Options::default(), Collector::default(), Vec::new());
    let outcome = Job::new(&options, &messages).unwrap().extract(source, |member| {
        members.push(member.clone());
        Ok(())
    });
    let messages: Vec<String> = messages.take().into_iter().map(|message| message.text).collect();
    assert_eq!(outcome.is_ok(), messages.is_empty());
    (members, messages)
}

fn contents(path: &Path) -> Vec<Vec<u8>> {
    let (members, messages) = extract(Source::File(path));
    assert_eq!(messages, [""; 0], "{}", path.display());
    members.into_iter().map(|member| member.bytes).collect()
}

/// Runs a vendor's tool in `folder`.
fn run_in(folder: &Path, line: &str) {
    let words: Vec<&str> = line.split(' ').collect();
    let done = Command::new(words[0]).args(&words[1..]).current_dir(folder).output().expect(line);
    assert!(done.status.success(), "{line}: {}", String::from_utf8_lossy(&done.stderr));
}

/// The files that `cuobjdump` extracts, sorted.
fn dumped(file: &Path) -> Vec<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    run_in(folder.path(), &format!("cuobjdump -xptx all -xelf all {}", file.display()));
    let files = folder.path().read_dir().unwrap().map(|entry| entry.unwrap().path());
    sorted(files.map(|path| fs::read(path).unwrap()).collect())
}

fn sorted(mut files: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
    files.sort();
    files
}

fn two_modules() -> Vec<u8> {
    let plain = Builder::new().add_ptx(&module("sm_80")).unwrap();
    plain.compress(true).add_ptx(&module("sm_100f")).unwrap().finish()
}

#[test]
fn an_archive_gives_the_modules_of_all_its_members() {
    let member = |name: &str, bytes: &[u8]| {
        [format!("{name:48}{:<10}`\n", bytes.len()).as_bytes(), bytes].concat()
    };
    let (fat, notes) = (member("a.fatbin/", &two_modules()), member("notes/", b"hi"));
    let archive = [&b"!<arch>\n"[..], &fat, &notes, &fat].concat();
    let (members, messages) = extract(Source::Memory(Input::new("lib/x.a", archive)));
    let names: Vec<&str> = members.iter().map(|member| &*member.name).collect();
    assert_eq!(names, ["x.1.sm_80.ptx", "x.2.sm_100f.ptx", "x.3.sm_80.ptx", "x.4.sm_100f.ptx"]);
    assert_eq!((&members[3].bytes[..], messages.len()), (module("sm_100f").as_bytes(), 0));
}

#[test]
fn no_cut_goes_unnoticed_and_no_damage_panics() {
    let file = two_modules();
    for length in 4..file.len() {
        let (members, messages) = extract(Source::Memory(Input::new("cut", &file[..length])));
        assert!(members.len() < 2 && !messages.is_empty(), "cut at {length}");
    }
    for (at, byte) in (0..file.len()).flat_map(|at| [(at, 0), (at, 1), (at, 0xff)]) {
        let mut damaged = [&file[..], &file].concat();
        damaged[at] = byte;
        let sound = fatbin::entries(&damaged).into_iter().flatten();
        let sound = sound.filter(|entry| entry.unpack_from(&damaged).is_ok());
        assert!(sound.count() >= 2, "{byte} at {at} hides the next fat binary");
    }
}

#[test]
fn the_builder_refuses_what_is_no_image() {
    let target = "sm_80".parse().unwrap();
    let errors = [Builder::new().add_ptx("ret;"), Builder::new().add_cubin(target, b"\x7fELF")];
    assert_eq!(errors.map(|result| result.unwrap_err().kind()), [fatbin::ErrorKind::BadImage; 2]);
}

#[test]
#[ignore = "needs fatbinary, ptxas and cuobjdump"]
fn we_write_what_fatbinary_writes() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    for number in ["75", "90a", "100f", "120"] {
        let (target, text) = (format!("sm_{number}"), module(&format!("sm_{number}")));
        fs::write(path("k.ptx"), &text).unwrap();
        run_in(folder.path(), &format!("ptxas -arch={target} k.ptx -o k.cubin"));
        // An entry that is not compressed does not tell its padding from its content.
        let exact = fs::read(path("k.cubin")).unwrap();
        let mut cubin = exact.clone();
        cubin.resize(cubin.len().next_multiple_of(8), 0);
        fs::write(path("k.cubin"), &cubin).unwrap();
        let ours = |compress| {
            let builder = Builder::new().compress(compress).add_ptx(&text).unwrap();
            builder.add_cubin(target.parse().unwrap(), &cubin).unwrap().finish()
        };
        let both = [text.clone().into_bytes(), cubin.clone()];
        let images = format!(
            "--image3=kind=ptx,sm={number},file=k.ptx --image3=kind=elf,sm={number},file=k.cubin"
        );
        for mode in ["size --concat", "speed --concat", "size", "balance", "speed", "none"] {
            let flags = format!("-64 --create=theirs --compress-all --compress-mode={mode}");
            run_in(folder.path(), &format!("fatbinary {flags} {images}"));
            assert_eq!(contents(&path("theirs")), both, "{target} {mode}");
        }
        assert_eq!(ours(false), fs::read(path("theirs")).unwrap(), "{target}");
        run_in(
            folder.path(),
            &format!("fatbinary -64 --create=theirs --concat --compress-all {images} {images}"),
        );
        assert_eq!(
            sorted(contents(&path("theirs"))),
            sorted([both.clone(), both.clone()].concat()),
            "{target}"
        );
        fs::write(path("ours.fatbin"), ours(true)).unwrap();
        assert_eq!(dumped(&path("ours.fatbin")), [text.into_bytes(), exact], "{target}");
    }
}

#[test]
#[ignore = "needs LLVM"]
fn every_kind_of_host_file_is_searched() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let code_object = output_of(
        "llvm-mc-22",
        &["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-filetype=obj"],
        b"s_endpgm",
    );
    fs::write(path("k.co"), &code_object).unwrap();
    fs::write(path("k.fatbin"), two_modules()).unwrap();
    let bundler =
        "clang-offload-bundler-22 --type=o --output=k.bundle --input=/dev/null --input=k.co";
    let targets = "--targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--gfx90a";
    run_in(folder.path(), &format!("{bundler} {targets}"));
    let hosts = [
        ("x86_64-linux", ".nv_fatbin", "a", "ld.lld-22 -shared k.o -o k.lib"),
        ("i386-linux", "__nv_relfatbin", "a", "ld.lld-22 -e 0 k.o -o k.lib"),
        ("aarch64-linux", ".nv_fatbin", "a", "llvm-ar-22 rc k.lib k.o"),
        ("x86_64-windows", ".nv_fatb", "dr", "lld-link-22 /dll /noentry k.o /out:k.lib"),
        ("x86_64-windows", "__nv_relfatbin", "dr", "llvm-lib-22 k.o /out:k.lib"),
    ];
    let expected = [module("sm_80").into_bytes(), module("sm_100f").into_bytes(), code_object];
    for (triple, section, flags, link) in hosts {
        let embed = |section, file| format!(".section {section},\"{flags}\"\n.incbin \"{file}\"\n");
        fs::write(path("k.s"), embed(section, "k.fatbin") + &embed(".hip_fatbin", "k.bundle"))
            .unwrap();
        run_in(folder.path(), &format!("llvm-mc-22 -triple={triple} -filetype=obj k.s -o k.o"));
        run_in(folder.path(), link);
        assert_eq!(contents(&path("k.o")), expected, "{triple}");
        assert_eq!(contents(&path("k.lib")), expected, "{link}");
        fs::remove_file(path("k.lib")).unwrap();
    }
}

#[test]
#[ignore = "needs cuobjdump and nvJPEG"]
fn nvjpeg_has_the_modules_that_cuobjdump_finds() {
    let library =
        std::env::var_os("ISAFORGE_NVJPEG").expect("`tests/with-tools` names the library");
    let library = PathBuf::from(library);
    let (members, messages) = extract(Source::File(&library));
    let modules = members.iter().filter(|member| member.kind == MemberKind::Ptx).count();
    assert_eq!((modules, members.len(), messages.len()), (10, 110, 0));
    assert!(sorted(members.into_iter().map(|member| member.bytes).collect()) == dumped(&library));

    let (options, messages) = (Options::default(), Collector::default());
    let outcome = Job::new(&options, &messages).unwrap().check(Source::File(&library));
    assert!(outcome.is_ok(), "{:?}", messages.take());
}
