//! Turns `proto/` into Rust types for the binary form, and into a table of fields for the text form.

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

use prost_types::field_descriptor_proto::Type;
use prost_types::{DescriptorProto, FileDescriptorSet};

/// Messages that are left encoded until they are needed, to be decoded one at a time or never.
const DEFERRED: [&str; 3] = [
    ".tensorflow.NodeDef",
    ".tensorflow.AttrValue",
    ".tensorflow.FunctionDef",
];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let mut files = protox::compile(["saved_model.proto", "checkpoint.proto"], ["proto"])?;
    fs::write(
        PathBuf::from(env::var("OUT_DIR")?).join("fields.rs"),
        field_table(&files)?,
    )?;

    let messages = files
        .file
        .iter_mut()
        .flat_map(|file| &mut file.message_type);
    for field in messages.flat_map(|message| &mut message.field) {
        if DEFERRED.contains(&field.type_name()) {
            field.set_type(Type::Bytes);
            field.type_name = None;
        }
    }
    Ok(prost_build::Config::new().bytes(["."]).compile_fds(files)?)
}

/// The expression for `MESSAGES` in `src/import/text/mod.rs`.
fn field_table(files: &FileDescriptorSet) -> Result<String, Box<dyn Error>> {
    let messages: Vec<&DescriptorProto> = files
        .file
        .iter()
        .flat_map(|file| &file.message_type)
        .collect();
    let mut table = String::from("&[\n");
    for message in &messages {
        writeln!(table, "Message {{ name: {:?}, fields: &[", message.name())?;
        for field in &message.field {
            let kind = match field.r#type() {
                Type::Message => {
                    let name = field.type_name().trim_start_matches(".tensorflow.");
                    let index = messages.iter().position(|message| message.name() == name);
                    format!("Message({})", index.ok_or("messages must not be nested")?)
                }
                Type::String | Type::Bytes => "Bytes".into(),
                Type::Enum => "DataType".into(),
                other @ (Type::Float | Type::Double | Type::Bool | Type::Int32) => {
                    format!("{other:?}")
                }
                _ => "Integer".into(),
            };
            let (name, number) = (field.name(), field.number());
            writeln!(
                table,
                "Field {{ name: {name:?}, number: {number}, kind: FieldKind::{kind} }},"
            )?;
        }
        table.push_str("] },\n");
    }
    Ok(table + "]")
}
