//! `dis`, `asm`, `check`, `info` and `explain` on R600.

use snapbox::cmd::Command;

const LISTING: &str = "\
.target cayman

.program
    ALU alu0 KC0[CB2:0-15]
    CF_END
alu0: .alu
    { y: MUL R3.y, KC0[1].x, (2.5).x }
";

fn isaforge(args: &str) -> Command {
    Command::new(env!("CARGO_BIN_EXE_isaforge")).args(args.split(' '))
}

fn assembled() -> Vec<u8> {
    let done = isaforge("asm --target cayman --raw -o -").stdin(LISTING).assert().success();
    done.get_output().stdout.clone()
}

#[test]
fn bare_code_goes_both_ways() {
    isaforge("dis --target cayman --raw").stdin(assembled()).assert().success().stdout_eq(LISTING);
    isaforge("asm --target cayman -o -").stdin(LISTING).assert().code(2);
    isaforge("asm --target r600 --raw -o -").stdin(LISTING).assert().code(1).stdout_eq("");
}

#[test]
fn cut_code_gets_its_offset_and_no_listing() {
    isaforge("dis --target aruba --raw --message-format short")
        .stdin(&assembled()[..24])
        .assert()
        .code(1)
        .stdout_eq("")
        .stderr_eq(
            "<stdin>: byte 0x0: error: \
            the clause at 0x10..0x20 lies outside the program, which ends at 0x18\n",
        );
}

#[test]
fn a_listing_is_told_by_its_target() {
    isaforge("check -").stdin(LISTING).assert().success();
    isaforge("check --message-format short -")
        .stdin(LISTING.replace("ALU alu0", "ALU alu1"))
        .assert()
        .code(1)
        .stderr_eq("<stdin>:4:9: error: unknown label `alu1` (did you mean `alu0`?)\n");

    let done = isaforge("info --json -").stdin(LISTING).assert().success();
    let sheet: serde_json::Value = serde_json::from_slice(&done.get_output().stdout).unwrap();
    assert_eq!(sheet["kernels"][0]["gprs"], 4);
    assert_eq!(sheet["kernels"][0]["constant_buffers"], serde_json::json!([2]));
}
