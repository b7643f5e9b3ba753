//! Cuts planus's output down to what tflconv uses, since every build compiles it.

use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, ImplItem, Item, ItemImpl, ItemMod, Type};

use crate::Result;

pub fn prune(code: &str) -> Result<String> {
    // The derives would make serde a dependency of every device.
    let mut code = code.to_owned();
    for derive in ["::serde::Serialize", "::serde::Deserialize"] {
        code = code.replace(&format!("{derive},"), "").replace(derive, "");
    }

    // The comments only repeat the names, with line numbers that any edit of the schema changes.
    let lines = code
        .lines()
        .filter(|line| !line.trim_start().starts_with("///"));
    let mut file = syn::parse_file(&lines.collect::<Vec<_>>().join("\n"))?;

    Pruner.visit_file_mut(&mut file);
    Ok(prettyplease::unparse(&file))
}

struct Pruner;

impl VisitMut for Pruner {
    fn visit_item_mod_mut(&mut self, module: &mut ItemMod) {
        if let Some((_, items)) = &mut module.content {
            items.retain(|item| !is_unused(item));
            let readers: Vec<_> = items.iter().filter_map(union_reader).collect();
            items.extend(readers);
        }
        visit_mut::visit_item_mod_mut(self, module);
    }

    fn visit_item_struct_mut(&mut self, table: &mut syn::ItemStruct) {
        if matches!(table.fields, syn::Fields::Named(_)) {
            table.attrs = vec![owned_derives()];
        }
    }

    fn visit_item_enum_mut(&mut self, item: &mut syn::ItemEnum) {
        let is_union = item
            .variants
            .iter()
            .any(|variant| !variant.fields.is_empty());
        if is_union && item.generics.params.is_empty() {
            item.attrs = vec![owned_derives()];
        }
    }

    fn visit_item_impl_mut(&mut self, block: &mut ItemImpl) {
        block
            .items
            .retain(|item| !matches!(item, ImplItem::Fn(f) if f.sig.ident == "builder"));
        for item in &mut block.items {
            if let ImplItem::Fn(function) = item {
                // The whole module is exempt from lints.
                function.attrs.retain(|attribute| !allows_clippy(attribute));
            }
        }
    }
}

/// Owned tables and unions are never ordered or hashed.
fn owned_derives() -> Attribute {
    syn::parse_quote!(#[derive(Clone, Debug, PartialEq)])
}

/// For the borrowed form of a union. planus would read the table in each arm, which for the options
/// of operators is 13 kB of code.
fn union_reader(item: &Item) -> Option<Item> {
    let Item::Enum(union) = item else {
        return None;
    };
    union.generics.lifetimes().next()?;

    // The schema gives no member a number of its own.
    let mut arms = Vec::<syn::Arm>::new();
    for (variant, tag) in union.variants.iter().zip(1u8..) {
        let Type::Path(ty) = &variant.fields.iter().next()?.ty else {
            return None;
        };
        let member = &variant.ident;
        let table = &ty.path.segments.last()?.ident;
        arms.push(syn::parse_quote!(#tag => Self::#member(#table(table)),));
    }

    let name = &union.ident;
    Some(syn::parse_quote! {
        impl<'a> ::planus::TableReadUnion<'a> for #name<'a> {
            fn from_buffer(
                buffer: ::planus::SliceWithStartOffset<'a>,
                tag: u8,
                field_offset: usize,
            ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
                use ::core::result::Result::{Err, Ok};
                let table = ::planus::table_reader::Table::from_buffer(buffer, field_offset)?;
                Ok(match tag {
                    #(#arms)*
                    _ => return Err(::planus::errors::ErrorKind::UnknownUnionTag { tag }),
                })
            }
        }
    })
}

fn is_unused(item: &Item) -> bool {
    match item {
        // Tables are written from their owned structs, not through typed builders.
        Item::Struct(item) => item.ident.to_string().ends_with("Builder"),
        Item::Impl(block) => is_unused_impl(block),
        _ => false,
    }
}

fn is_unused_impl(block: &ItemImpl) -> bool {
    let last_name = |path: &syn::Path| path.segments[path.segments.len() - 1].ident.to_string();
    let Type::Path(ty) = &*block.self_ty else {
        return false;
    };
    let name = last_name(&ty.path);
    if name.ends_with("Builder") {
        return true;
    }

    let Some((implemented, ..)) = &block.trait_ else {
        return false;
    };
    match last_name(implemented).as_str() {
        "ReadAsRoot" => name != "ModelRef",
        // `union_reader` stands in for the first, and the schema has no vectors of unions.
        "TableReadUnion" | "VectorReadUnion" => true,
        // An options table is only ever the member of a union.
        "VectorReadInner" | "VectorWrite" | "WriteAs" | "WriteAsOptional" => {
            name.trim_end_matches("Ref").ends_with("Options")
        }
        _ => false,
    }
}

fn allows_clippy(attribute: &Attribute) -> bool {
    let list = attribute.meta.require_list();
    list.is_ok_and(|list| list.tokens.to_string().starts_with("clippy"))
}
