//! JSON Schemas of the grammar formats, for editors.

use schemars::{JsonSchema, SchemaGenerator};
use serde_json::json;

use crate::load::FORMAT;
use crate::{Output, bits, text, words};

/// Gives a type that reads itself by hand the schema of any one of some others.
macro_rules! like {
    ($ty:ty => $($other:ty),+) => {
        impl<T: schemars::JsonSchema> schemars::JsonSchema for $ty {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                std::any::type_name::<Self>().into()
            }

            fn inline_schema() -> bool {
                true
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                match &[$(generator.subschema_for::<$other>()),+][..] {
                    [only] => only.clone(),
                    choices => schemars::json_schema!({ "anyOf": choices }),
                }
            }
        }
    };
}
pub(crate) use like;

/// A schema for each kind of file.
pub fn schemas() -> Output {
    let mut output = Output::default();
    output.add("bits.json", file::<bits::Document>("A file of a bits grammar"));
    output.add("text-common.json", file::<text::Common>("A file under common/ of a text grammar"));
    output.add("text-family.json", file::<text::Family>("A family of a text grammar"));
    output.add("words.json", file::<words::Manifest>("The isa.toml of a words grammar"));
    output
}

fn file<T: JsonSchema>(title: &str) -> String {
    let generator = SchemaGenerator::new(schemars::generate::SchemaSettings::draft07());
    let mut schema = generator.into_root_schema_for::<T>().to_value();
    schema["title"] = json!(title);
    schema["properties"]["$schema"] = json!({ "type": "string" });
    schema["properties"]["format"] = json!({ "type": "integer", "minimum": 1, "maximum": FORMAT });
    let required = schema["required"].as_array().into_iter().flatten().cloned();
    schema["required"] = required.chain([json!("format")]).collect();
    format!("{schema:#}\n")
}
