//! Checks that bytes are a well-formed FlatBuffer of our schema, of bounded depth and apparent
//! size.
//!
//! planus checks bounds as it reads, but has no budget: tables that share offsets could make a
//! small file list millions of tensors. `flatbuffers` has the budget, and a generated table drives
//! it.

use flatbuffers::{InvalidFlatbuffer, Verifiable, Verifier, VerifierOptions};

type Verified<T = ()> = Result<T, InvalidFlatbuffer>;

/// Sizes are in bytes, tables are indices into `LAYOUTS`, and unions into `UNIONS`.
#[derive(Clone, Copy)]
enum Field {
    Scalar(u8),
    Scalars(u8),
    Text,
    Table(u8),
    Tables(u8),
    Union(u8),
}

include!("../generated/layouts.rs");

/// Where in a vtable the field in `slot` is described.
pub(crate) fn vtable_offset(slot: u16) -> u16 {
    4 + 2 * slot
}

pub(crate) fn verify(bytes: &[u8]) -> Verified {
    let options = VerifierOptions {
        // An honest table takes at least 8 bytes, and is visited once; vtables are shared.
        max_tables: bytes.len() / 8 + 16,
        max_apparent_size: bytes.len().saturating_mul(16).saturating_add(1 << 16),
        ..VerifierOptions::default()
    };
    let verifier = &mut Verifier::new(&options, bytes);
    let root = follow(verifier, 0)?;
    table(verifier, root, ROOT)
}

fn follow(verifier: &mut Verifier, at: usize) -> Verified<usize> {
    Ok(at.saturating_add(verifier.get_uoffset(at)? as usize))
}

fn table(verifier: &mut Verifier, at: usize, layout: u8) -> Verified {
    let mut visit = verifier.visit_table(at)?;
    for &(slot, field) in LAYOUTS[usize::from(layout)] {
        let place = visit.deref(vtable_offset(slot))?;
        if let Field::Union(union) = field {
            // The tag is in `slot`, and the value in the next.
            let tag = match place {
                Some(at) => usize::from(visit.verifier().get_u8(at)?),
                None => 0,
            };
            let value = visit.deref(vtable_offset(slot + 1))?;
            if tag == 0 {
                continue;
            }

            let Some(at) = value else {
                return InvalidFlatbuffer::new_inconsistent_union("tag", "value");
            };
            // A member from a newer schema is never read, so it needs no check.
            if let Some(&member) = UNIONS[usize::from(union)].get(tag - 1) {
                self::field(visit.verifier(), at, Field::Table(member))?;
            }
        } else if let Some(at) = place {
            self::field(visit.verifier(), at, field)?;
        }
    }
    visit.finish();
    Ok(())
}

fn field(verifier: &mut Verifier, at: usize, field: Field) -> Verified {
    if let Field::Scalar(size) = field {
        return verifier.range_in_buffer(at, size.into());
    }

    // Every other field holds an offset to its contents.
    let at = follow(verifier, at)?;
    match field {
        Field::Text => <&str>::run_verifier(verifier, at),
        Field::Table(layout) => table(verifier, at, layout),
        Field::Scalars(size) => {
            let count = verifier.get_uoffset(at)? as usize;
            verifier.range_in_buffer(at + 4, count.saturating_mul(size.into()))
        }
        Field::Tables(layout) => {
            for index in 0..verifier.get_uoffset(at)? as usize {
                let element = follow(verifier, at + 4 + 4 * index)?;
                table(verifier, element, layout)?;
            }
            Ok(())
        }
        Field::Scalar(_) | Field::Union(_) => unreachable!("handled by the callers above"),
    }
}
