//! Turns `.proto` files into Rust types for the binary form, and a table of fields for the text
//! form.

use std::fmt::Write;

use prost_build::{Config, Module};
use prost_types::field_descriptor_proto::Type;
use prost_types::{DescriptorProto, FileDescriptorSet};

use crate::{Output, Result};

const FOLDER: &str = "converter/proto";

/// The files of one protobuf package, which become `converter/generated/NAME.rs`.
pub struct Package {
    pub name: &'static str,
    /// The files that no other imports.
    pub roots: &'static [&'static str],
    /// Messages that are left encoded until they are needed, to be decoded one at a time or never.
    pub deferred: &'static [&'static str],
    /// Whether to write `NAME_fields.rs` too.
    pub has_text_form: bool,
}

impl Package {
    pub fn generate(&self) -> Result<Vec<Output>> {
        let files = protox::compile(self.roots, [FOLDER])?;
        let sources: Vec<String> = files
            .file
            .iter()
            .map(|file| format!("{FOLDER}/{}", file.name()))
            .collect();
        let output = |suffix: &str, code| Output {
            path: format!("converter/generated/{}{suffix}.rs", self.name).into(),
            sources: sources.clone(),
            code,
        };

        let mut outputs = Vec::new();
        if self.has_text_form {
            outputs.push(output("_fields", self.field_table(&files)?));
        }
        outputs.push(output("", self.types(files)?));
        Ok(outputs)
    }

    /// The name of a message of this package, from the full one that a field refers to it by.
    fn local_name<'a>(&self, type_name: &'a str) -> &'a str {
        type_name
            .strip_prefix(&format!(".{}.", self.name))
            .unwrap_or(type_name)
    }

    fn types(&self, mut files: FileDescriptorSet) -> Result<String> {
        // On the wire, a message within a message looks just like a field of bytes.
        for message in files
            .file
            .iter_mut()
            .flat_map(|file| &mut file.message_type)
        {
            for field in &mut message.field {
                if self.deferred.contains(&self.local_name(field.type_name())) {
                    field.set_type(Type::Bytes);
                    field.type_name = None;
                }
            }
        }

        let module = Module::from_protobuf_package_name(self.name);
        let requests = files.file.into_iter().map(|file| (module.clone(), file));
        let mut modules = Config::new().bytes(["."]).generate(requests.collect())?;
        let code = modules
            .remove(&module)
            .ok_or("the package has no messages")?;
        Ok(prettyplease::unparse(&syn::parse_file(&code)?))
    }

    /// The expression for `MESSAGES` in the reader of the text form.
    fn field_table(&self, files: &FileDescriptorSet) -> Result<String> {
        let messages: Vec<&DescriptorProto> = files
            .file
            .iter()
            .flat_map(|file| &file.message_type)
            .collect();

        let mut table = String::from("&[\n");
        for message in &messages {
            writeln!(
                table,
                "    Message {{ name: {:?}, fields: &[",
                message.name()
            )?;
            for field in &message.field {
                let kind = match field.r#type() {
                    Type::Message => {
                        let name = self.local_name(field.type_name());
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
                writeln!(
                    table,
                    "        Field {{ name: {:?}, number: {}, kind: FieldKind::{kind} }},",
                    field.name(),
                    field.number()
                )?;
            }
            table.push_str("    ] },\n");
        }
        Ok(table + "]\n")
    }
}
