//! The `serde` feature.

use isaforge_spirv::types::{Decoration, OpDecorate};
use isaforge_spirv::{ByteOrder, Id, Module, parse};

#[test]
fn a_module_comes_back_with_its_header() {
    let mut module = parse(include_str!("fixtures/shader.spvasm")).unwrap();
    module.header_mut().byte_order = ByteOrder::Big;
    let json = serde_json::to_string(&module).unwrap();
    assert_eq!(serde_json::from_str::<Module>(&json).unwrap(), module);
    assert!(serde_json::from_str::<Module>("\"OpNope\"").is_err());
}

#[test]
fn an_instruction_is_its_fields() {
    let op = OpDecorate::new(Id(4), Decoration::Binding(2));
    let json = serde_json::to_string(&op).unwrap();
    assert_eq!(json, r#"{"target":4,"decoration":{"Binding":2}}"#);
    assert_eq!(serde_json::from_str::<OpDecorate>(&json).unwrap(), op);
}
