//! Small modules with the verdicts that they must get. `tests/check.rs` holds this crate to them, and
//! the workspace's `spirv_tools.rs` holds `spirv-val` to the same.

const VALID: &str = "OpCapability Shader ;capability
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main \"main\"
OpExecutionMode %main LocalSize 1 1 1 ;annotation
%void = OpTypeVoid %type = OpTypeFunction %void %bool = OpTypeBool %uint = OpTypeInt 32 0
%one = OpConstant %uint 1 %yes = OpConstantTrue %bool %local = OpTypePointer Function %uint ;declaration
%main = OpFunction %void None %type
%entry = OpLabel ;start
OpSelectionMerge %join None OpBranchConditional %yes %then %join
%then = OpLabel %sum = OpIAdd %uint %one %one OpBranch %join
%join = OpLabel %either = OpPhi %uint %one %entry %sum %then ;code
OpReturn OpFunctionEnd ;end";

/// A valid module of SPIR-V 1.`minor` with each first text replaced by the second. A first text
/// such as `;code` is a mark, which the second is put before.
pub(crate) fn changed(minor: u8, changes: &[(&str, &str)]) -> String {
    let mut text = format!("; Version: 1.{minor}\n{VALID}");
    for (old, new) in changes {
        assert!(text.contains(old), "{old}");
        let mark = if old.starts_with(';') { old } else { "" };
        text = text.replacen(old, &format!("{new} {mark}"), 1);
    }
    text
}

type Changes = &'static [(&'static str, &'static str)];

/// The one error of each change, in SPIR-V 1.3.
pub(crate) const MISTAKES: &[(&str, Changes)] = &[
    ("the module has no OpMemoryModel", &[("OpMemoryModel Logical GLSL450", "")]),
    ("OpMemoryModel comes twice", &[("GLSL450", "GLSL450 OpMemoryModel Logical GLSL450")]),
    (
        "OpName belongs to the section Names, which comes before Declarations",
        &[(";declaration", "OpName %one \"\"")],
    ),
    ("OpTypeFloat cannot stand within a function", &[(";code", "%float = OpTypeFloat 32")]),
    ("OpIAdd stands outside any function", &[(";declaration", "%two = OpIAdd %uint %one %one")]),
    ("OpLabel follows a block that has no terminator", &[("OpBranch %join", "")]),
    ("OpNop stands outside any block", &[("OpReturn", "OpReturn OpNop")]),
    ("its function has no OpFunctionEnd", &[("OpFunctionEnd", "")]),
    ("OpVariable must come first", &[(";code", "%late = OpVariable %local Function")]),
    ("OpPhi must come first", &[("%either =", "OpNop %either =")]),
    ("OpSelectionMerge must directly precede", &[("%join None", "%join None OpNop")]),
    (
        "ends a function with no body",
        &[(";end", "%other = OpFunction %void None %type OpFunctionEnd")],
    ),
    (
        "`%float` is used before it is defined",
        &[(";declaration", "%pair = OpTypeVector %float 2 %float = OpTypeFloat 32")],
    ),
    ("`%sum` is not defined on every path", &[(";code", "%copy = OpCopyObject %uint %sum")]),
    ("`%sum` is not defined on every path", &[("%one %entry", "%sum %entry")]),
    ("one value for each of the 2 blocks", &[("%sum %then", "")]),
    ("one value for each of the 2 blocks", &[("%sum %then", "%one %entry")]),
    ("`%join` does not branch to this OpPhi's block", &[("%sum %then", "%sum %join")]),
    ("`%entry` starts its function", &[("OpReturn", "OpBranch %entry")]),
    (
        "`%sum` is defined in another function",
        &[(
            ";end",
            "%other = OpFunction %void None %type %a = OpLabel %b = OpCopyObject %uint %sum OpReturn OpFunctionEnd",
        )],
    ),
    ("`%twin` declares the same type as `%uint`", &[(";declaration", "%twin = OpTypeInt 32 0")]),
    (
        "uses the variable `%in`, but does not list it",
        &[
            (";declaration", "%input = OpTypePointer Input %uint %in = OpVariable %input Input"),
            (";code", "%read = OpLoad %uint %in"),
        ],
    ),
    ("takes OpExecutionModeId", &[("LocalSize 1 1 1", "LocalSizeId %one %one %one")]),
    (
        "a 64-bit float needs the capability Float64",
        &[(";declaration", "%double = OpTypeFloat 64")],
    ),
    (
        "SPV_EXT_mesh_shader needs SPIR-V 1.4",
        &[(";capability", "OpExtension \"SPV_EXT_mesh_shader\"")],
    ),
    (
        "OpTerminateInvocation needs SPIR-V 1.6 or",
        &[
            ("GLCompute", "Fragment"),
            ("LocalSize 1 1 1", "OriginUpperLeft"),
            ("OpReturn", "OpTerminateInvocation"),
        ],
    ),
];

/// The lowest minor version at which each change is valid.
pub(crate) const LOWEST_VERSIONS: &[(u8, Changes)] = &[
    (0, &[]),
    (
        0,
        &[
            (";capability", "OpExtension \"SPV_AMD_shader_ballot\""),
            (";declaration", "%three = OpConstant %uint 3"),
            (";code", "%all = OpGroupIAddNonUniformAMD %uint %three Reduce %one"),
        ],
    ),
    (
        3,
        &[
            ("GLCompute", "Vertex"),
            ("OpExecutionMode %main LocalSize 1 1 1", ""),
            (";declaration", "%zero = OpConstant %uint 0 %three = OpConstant %uint 3"),
            (";code", "OpControlBarrier %three %three %zero"),
        ],
    ),
    (
        4,
        &[
            ("\"main\"", "\"main\" %own"),
            (
                ";declaration",
                "%private = OpTypePointer Private %uint %own = OpVariable %private Private",
            ),
        ],
    ),
    (
        4,
        &[
            (
                ";declaration",
                "%pair = OpTypeVector %uint 2 %ones = OpConstantComposite %pair %one %one",
            ),
            (";code", "%pick = OpSelect %pair %yes %ones %ones"),
        ],
    ),
    (
        4,
        &[
            (";start", "%a = OpVariable %local Function %b = OpVariable %local Function"),
            (";code", "OpCopyMemory %a %b None Volatile"),
        ],
    ),
    (
        4,
        &[
            (";annotation", "OpDecorate %a NonWritable"),
            (";start", "%a = OpVariable %local Function"),
        ],
    ),
    (
        4,
        &[
            (";capability", "OpCapability Int64"),
            (
                ";declaration",
                "%ulong = OpTypeInt 64 0 %wide = OpSpecConstantOp %ulong UConvert %one",
            ),
        ],
    ),
    (
        5,
        &[
            (";capability", "OpCapability GroupNonUniformBallot"),
            (";declaration", "%three = OpConstant %uint 3"),
            (";code", "%same = OpGroupNonUniformBroadcast %uint %three %one %either"),
        ],
    ),
    (6, &[(";capability", "%printf = OpExtInstImport \"NonSemantic.DebugPrintf\"")]),
];

/// The operands of each `OpSpecConstantOp` on `%a` = -7, `%b` = 3 and `%v` = (`%a`, `%b`), with its
/// result type and value.
pub(crate) const OPERATIONS: &[(&str, &str)] = &[
    ("%int IAdd %a %b", "-4"),
    ("%int ISub %b %a", "10"),
    ("%int IMul %a %b", "-21"),
    ("%int SDiv %a %b", "-2"),
    ("%int SRem %a %b", "-1"),
    ("%int SMod %a %b", "2"),
    ("%int UDiv %a %b", "1431655763"),
    ("%int UMod %a %b", "0"),
    ("%int SNegate %a", "7"),
    ("%int Not %b", "-4"),
    ("%int ShiftLeftLogical %a %b", "-56"),
    ("%int ShiftRightLogical %a %b", "536870911"),
    ("%int ShiftRightArithmetic %a %b", "-1"),
    ("%int BitwiseAnd %a %b", "1"),
    ("%int BitwiseOr %a %b", "-5"),
    ("%int BitwiseXor %a %b", "-6"),
    ("%bool SLessThan %a %b", "true"),
    ("%bool ULessThan %a %b", "false"),
    ("%bool SGreaterThanEqual %a %b", "false"),
    ("%bool INotEqual %a %b", "true"),
    ("%bool LogicalNot %yes", "false"),
    ("%bool LogicalEqual %yes %yes", "true"),
    ("%int Select %yes %a %b", "-7"),
    ("%int CompositeExtract %v 1", "3"),
];

/// A module whose last instruction is the `OpSpecConstantOp` with these operands.
pub(crate) fn with_operation(operands: &str) -> String {
    format!(
        "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450 OpDecorate %a SpecId 4
        %bool = OpTypeBool %int = OpTypeInt 32 1 %pair = OpTypeVector %int 2 %yes = OpConstantTrue %bool
        %a = OpSpecConstant %int -7 %b = OpConstant %int 3 %v = OpSpecConstantComposite %pair %a %b
        %result = OpSpecConstantOp {operands}"
    )
}
