//! Work must grow with the size of the input, and no faster. Allocated bytes stand in for time,
//! because they are the same in every run.

use isaforge_amdgpu::{Assembler, Target};
use isaforge_tools::{Collector, Input, Job, Options, Source};

/// An offload bundle with one code object, padded as a host's linker pads it.
fn bundle(code_object: &[u8]) -> Vec<u8> {
    const ID: &str = "hipv4-amdgcn-amd-amdhsa--gfx900";
    const START: usize = 128;
    let mut bytes = b"__CLANG_OFFLOAD_BUNDLE__".to_vec();
    for number in [1, START, code_object.len(), ID.len()] {
        bytes.extend((number as u64).to_le_bytes());
    }
    bytes.extend(ID.bytes());
    bytes.resize(START, 0);
    bytes.extend(code_object);
    bytes.resize(bytes.len().next_multiple_of(4096), 0);
    bytes
}

#[test]
fn checking_many_bundles_takes_linear_work() {
    let text =
        ".type f,@function\nf: global_load_dword v1, v[2:3], off\nv_mov_b32 v0, v1\ns_endpgm";
    let one = bundle(&Assembler::new().target(Target::GFX900).parse(text).unwrap().encode());
    let [few, many] = [100, 1000].map(|count| {
        let (options, messages) = (Options::default(), Collector::default());
        let job = Job::new(&options, &messages).unwrap();
        let source = Source::Memory(Input::new("all.co", one.repeat(count)));
        let allocated = allocation_counter::measure(|| job.check(source).unwrap());
        assert_eq!(messages.take().len(), count, "each object lacks a wait");
        allocated.bytes_total
    });
    assert!(many < 15 * few, "{few} bytes for 100 objects, and {many} for 1,000");
}
