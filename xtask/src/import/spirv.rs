//! Copies the facts of Khronos's grammar files, one instruction a line.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

const FOLDER: &str = "grammars/spirv";

/// What the generator knows of the core when it reads a vendor's set alone.
const CORE_KINDS: &str = "codegen/src/words/core_kinds.json";

/// Keys that hold the specification's prose, not facts.
const PROSE: [&str; 2] = ["doc", "instruction_printing_class"];

#[derive(clap::Args)]
pub(crate) struct Spirv {
    /// A checkout of SPIRV-Headers, or a prefix where it is installed: the folder above `include`
    dir: PathBuf,
    /// The release to record; a conda prefix tells its own
    #[arg(long)]
    release: Option<String>,
}

/// JSON whose keys keep their order.
#[derive(Clone, Deserialize, Serialize)]
#[serde(untagged)]
enum Json {
    Object(IndexMap<String, Json>),
    Array(Vec<Json>),
    Scalar(serde_json::Value),
}

impl Spirv {
    pub(crate) fn run(self, root: &Path) -> Result<()> {
        let headers = self.dir.join("include/spirv");
        let names = file_names(&headers.join("unified1"))?;
        let release = self.release.or_else(|| conda_release(&self.dir));
        let release = release.context("cannot tell the release: pass --release")?;

        let mut files = Vec::new();
        for name in names.iter().filter(|name| name.ends_with(".grammar.json")) {
            let path = headers.join("unified1").join(name);
            let mut grammar: Json = serde_json::from_str(&read(&path)?)
                .with_context(|| format!("{} is not JSON", path.display()))?;
            grammar.remove(&PROSE);
            files.push((format!("{FOLDER}/{name}"), grammar.to_text()?));
            if name == "spirv.core.grammar.json" {
                grammar.remove(&["instructions", "enumerants"]);
                files.push((CORE_KINDS.to_owned(), grammar.to_text()?));
            }
        }
        let has_core = files.iter().any(|(name, _)| name == CORE_KINDS);
        ensure!(has_core, "{} holds no spirv.core.grammar.json", headers.display());
        let registry = read(&headers.join("spir-v.xml"))?;
        files.push((format!("{FOLDER}/upstream.toml"), upstream(&release, &registry)?));

        for (name, text) in &files {
            std::fs::write(root.join(name), text)
                .with_context(|| format!("cannot write {name}"))?;
        }
        eprintln!("spirv: {} files from spirv-headers {release}", files.len());
        Ok(())
    }
}

fn read(path: &Path) -> Result<String> {
    std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

fn file_names(folder: &Path) -> Result<Vec<String>> {
    let entries = folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))?;
    entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
}

/// Conda records a package as `conda-meta/NAME-VERSION-BUILD.json`.
fn conda_release(prefix: &Path) -> Option<String> {
    let records = file_names(&prefix.join("conda-meta")).ok()?;
    let record = records.iter().find_map(|name| name.strip_prefix("spirv-headers-"))?;
    Some(record.split_once('-')?.0.to_owned())
}

/// The source of the JSON files, and the generators that `registry` lists.
fn upstream(release: &str, registry: &str) -> Result<String> {
    // A JSON string is a TOML string.
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    let mut text = format!(
        "# `cargo xtask import spirv` writes this file and the JSON files beside it.\n\
         format = 1\n\
         source = \"https://github.com/KhronosGroup/SPIRV-Headers\"\n\
         release = {}\n\
         licence = \"MIT\"\n\n\
         # From spir-v.xml, copyright The Khronos Group Inc.\n\
         generators = [\n",
        quoted(release)
    );
    let registry = roxmltree::Document::parse(registry).context("spir-v.xml is not XML")?;
    let vendors = registry.descendants().filter(|node| node.attribute("type") == Some("vendor"));
    for tool in vendors.flat_map(|ids| ids.children()).filter(|node| node.has_tag_name("id")) {
        let id: u16 = tool.attribute("value").context("a generator has no value")?.parse()?;
        let name: Vec<_> =
            ["vendor", "tool"].iter().filter_map(|&key| tool.attribute(key)).collect();
        writeln!(text, "    [{id}, {}],", quoted(&name.join(" ")))?;
    }
    Ok(text + "]\n")
}

impl Json {
    fn remove(&mut self, keys: &[&str]) {
        match self {
            Self::Object(object) => {
                object.retain(|key, _| !keys.contains(&key.as_str()));
                object.values_mut().for_each(|value| value.remove(keys));
            }
            Self::Array(items) => items.iter_mut().for_each(|item| item.remove(keys)),
            Self::Scalar(_) => {}
        }
    }

    fn to_text(&self) -> Result<String> {
        Ok(self.lay_out(0)? + "\n")
    }

    /// The file, its lists and each list of enumerants are spread out; all else takes one line.
    fn lay_out(&self, depth: usize) -> Result<String> {
        let lines = |lines: Result<Vec<String>>, open, close| -> Result<String> {
            let body = lines?.join(",\n").replace('\n', "\n  ");
            Ok(format!("{open}\n  {body}\n{close}"))
        };
        match self {
            Self::Object(object) if depth == 0 || object.contains_key("enumerants") => {
                let entries = object.iter().map(|(key, value)| {
                    Ok(format!("{}: {}", serde_json::to_string(key)?, value.lay_out(depth + 1)?))
                });
                lines(entries.collect(), '{', '}')
            }
            Self::Array(items) if !items.is_empty() => {
                lines(items.iter().map(|item| item.lay_out(depth + 1)).collect(), '[', ']')
            }
            other => Ok(serde_json::to_string(other)?),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_instruction_takes_one_line_and_prose_is_left_out() {
        let source = r#"{"revision": 1, "instructions": [
            {"opname": "B", "doc": "Words.", "operands": [{"kind": "IdRef"}]}, {"opname": "A"}]}"#;
        let mut grammar: Json = serde_json::from_str(source).unwrap();
        grammar.remove(&PROSE);
        let expected = r#"{
  "revision": 1,
  "instructions": [
    {"opname":"B","operands":[{"kind":"IdRef"}]},
    {"opname":"A"}
  ]
}
"#;
        assert_eq!(grammar.to_text().unwrap(), expected);
    }

    #[test]
    fn a_generator_is_named_by_its_vendor_and_tool() {
        let registry =
            r#"<r><ids type="vendor"><id value="3" vendor="A" tool="b &quot;c"/></ids></r>"#;
        assert!(upstream("1", registry).unwrap().ends_with("[3, \"A b \\\"c\"],\n]\n"));
    }
}
