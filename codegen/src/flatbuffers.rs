//! Turns `tflite.fbs` into planus bindings, and into the table of fields that drives the verifier.

use std::fmt::Write;

use planus_types::intermediate::{DeclarationKind, Declarations, SimpleType, TypeKind};

use crate::prune::prune;
use crate::{Output, Result};

const SOURCE: &str = "schema/tflite.fbs";

pub fn generate() -> Result<Vec<Output>> {
    let schema = planus_translation::translate_files(&[SOURCE]).ok_or("the schema is invalid")?;
    let bindings = prune(&planus_codegen::generate_rust(&schema, false)?)?;

    let output = |name: &str, code| Output {
        path: format!("schema/generated/{name}.rs").into(),
        sources: vec![SOURCE.into()],
        code,
    };
    Ok(vec![
        output("bindings", bindings),
        output("layouts", layouts(&schema)?),
    ])
}

/// For each declaration by index: a table's `(slot, Field)` pairs, or nothing for the other kinds.
fn layouts(schema: &Declarations) -> Result<String> {
    let mut text = String::from("const LAYOUTS: &[&[(u16, Field)]] = &[\n");
    let mut unions = Vec::new();
    let mut root = 0;
    for (index, path, declaration) in schema.iter_declarations() {
        if path.to_string() == "Model" {
            root = index.0;
        }

        let mut fields = Vec::new();
        if let DeclarationKind::Table(table) = &declaration.kind {
            for field in table.fields.values().filter(|field| !field.deprecated) {
                let kind = describe(schema, &field.type_.kind, &mut unions);
                fields.push(format!("({}, {kind})", field.vtable_index));
            }
        }
        writeln!(text, "    &[{}], // {path}", fields.join(", "))?;
    }

    writeln!(text, "];\nconst UNIONS: &[&[u8]] = &[")?;
    for members in unions {
        writeln!(text, "    &{members:?},")?;
    }
    writeln!(text, "];\nconst ROOT: u8 = {root};")?;
    Ok(text)
}

/// The tables that a union may hold are added to `unions`.
fn describe(schema: &Declarations, kind: &TypeKind, unions: &mut Vec<Vec<usize>>) -> String {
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
                unreachable!("the type of a union names a union")
            };
            let members = union
                .variants
                .values()
                .map(|member| match member.type_.kind {
                    TypeKind::Table(table) => table.0,
                    _ => panic!("the verifier has only unions of tables"),
                });
            unions.push(members.collect());
            format!("Field::Union({})", unions.len() - 1)
        }
        TypeKind::Array(..) => panic!("the verifier has no arrays"),
    }
}

fn width(scalar: &SimpleType) -> u32 {
    match scalar {
        SimpleType::Integer(integer) => integer.byte_size(),
        SimpleType::Float(float) => float.byte_size(),
        // Every enum of the schema is a byte.
        SimpleType::Bool | SimpleType::Enum(_) => 1,
        SimpleType::Struct(_) => panic!("the verifier has no structs"),
    }
}
