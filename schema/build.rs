//! Generates the planus bindings from `tflite.fbs`, and the table of fields that drives the verifier.

use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

use planus_types::intermediate::{DeclarationKind, Declarations, SimpleType, TypeKind};

fn main() {
    println!("cargo::rerun-if-changed=tflite.fbs");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let schema = planus_translation::translate_files(&["tflite.fbs"]).expect("tflite.fbs is valid");
    let bindings =
        planus_codegen::generate_rust(&schema, false).expect("planus generates bindings");
    // The derives would make serde a dependency of every device.
    let bindings = bindings
        .replace("::serde::Serialize,", "")
        .replace("::serde::Deserialize,", "");
    let bindings = bindings
        .replace("::serde::Serialize", "")
        .replace("::serde::Deserialize", "");
    fs::write(out.join("bindings.rs"), bindings).expect("OUT_DIR is writable");
    fs::write(out.join("layouts.rs"), layouts(&schema)).expect("OUT_DIR is writable");
}

/// For each declaration by index: a table's `(slot, Field)` pairs, or nothing for the other kinds.
fn layouts(schema: &Declarations) -> String {
    let mut text = String::from("const LAYOUTS: &[&[(u16, Field)]] = &[\n");
    let mut root = 0;
    for (index, path, declaration) in schema.iter_declarations() {
        if path.to_string() == "Model" {
            root = index.0;
        }
        text += "&[";
        if let DeclarationKind::Table(table) = &declaration.kind {
            for field in table.fields.values().filter(|field| !field.deprecated) {
                write!(
                    text,
                    "({}, {}),",
                    field.vtable_index,
                    describe(schema, &field.type_.kind)
                )
                .unwrap();
            }
        }
        text += "],\n";
    }
    text + &format!("];\nconst ROOT: usize = {root};\n")
}

fn describe(schema: &Declarations, kind: &TypeKind) -> String {
    match kind {
        TypeKind::SimpleType(scalar) => format!("Field::Scalar({})", width(scalar)),
        TypeKind::String => "Field::Text".into(),
        TypeKind::Table(table) => format!("Field::Table({table})"),
        TypeKind::Vector(element) => match &element.kind {
            TypeKind::SimpleType(scalar) => format!("Field::Scalars({})", width(scalar)),
            TypeKind::Table(table) => format!("Field::Tables({table})"),
            other => panic!("the verifier has no vectors of {other:?}"),
        },
        TypeKind::Union(union) => {
            let DeclarationKind::Union(union) = &schema.get_declaration(*union).1.kind else {
                unreachable!()
            };
            let members = union
                .variants
                .values()
                .map(|member| match member.type_.kind {
                    TypeKind::Table(table) => table.0,
                    _ => panic!("the verifier has only unions of tables"),
                });
            format!("Field::Union(&{:?})", members.collect::<Vec<_>>())
        }
        TypeKind::Array(..) => panic!("the verifier has no arrays"),
    }
}

fn width(scalar: &SimpleType) -> u32 {
    match scalar {
        SimpleType::Integer(integer) => integer.byte_size(),
        SimpleType::Float(float) => float.byte_size(),
        SimpleType::Bool | SimpleType::Enum(_) => 1,
        SimpleType::Struct(_) => panic!("the verifier has no structs"),
    }
}
