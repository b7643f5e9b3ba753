//! Where an op comes from. JAX writes the names of the scopes around it, and the Python stack, innermost first.

use super::{Bytecode, Operation};
use crate::error::Result;

/// The first frame is never deeper, and a damaged location may contain itself.
const MAX_STEPS: usize = 16;

#[derive(Default)]
pub(crate) struct Location<'a> {
    /// As in `jit(apply)/Dense_0/dot_general`.
    pub name: Option<&'a str>,
    /// A file and a line.
    pub source: Option<(&'a str, u64)>,
}

impl<'a> Bytecode<'a> {
    pub fn location(&self, op: &Operation) -> Location<'a> {
        // A location changes no number, so one that is damaged counts for as much of it as can be read.
        let mut location = Location::default();
        _ = self.follow(op.location, &mut location);
        location
    }

    fn follow(&self, mut index: usize, location: &mut Location<'a>) -> Result<()> {
        const CALL_SITE: u64 = 10;
        const POSITION: u64 = 11;
        const NAMED: u64 = 14;
        const RANGE: u64 = 22;

        for _ in 0..MAX_STEPS {
            let ("builtin", code, mut fields) = self.open(index)? else {
                break;
            };
            match code {
                // A name that ends in a colon is the kind of op, and stands before that of the op.
                NAMED => {
                    let name = self.text(fields.index()?)?;
                    if location.name.is_none() && !name.ends_with(':') {
                        location.name = Some(name);
                    }
                }
                POSITION | RANGE => {
                    let file = self.text(fields.index()?)?;
                    if code == RANGE {
                        let _count_of_numbers = fields.index()?;
                    }
                    location.source = Some((file, fields.number()?));
                    break;
                }
                CALL_SITE => {}
                _ => break,
            }
            index = fields.index()?;
        }
        Ok(())
    }
}
