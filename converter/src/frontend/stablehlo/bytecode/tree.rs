//! The tree of ops, blocks and values.

use super::cursor::{Cursor, entry};
use super::{Bytecode, OpName, section, version};
use crate::error::{Result, bail, ensure};

/// Reading recurses on regions.
const MAX_DEPTH: usize = 64;

/// The bits that say which parts an op has.
mod has {
    pub const ATTRIBUTES: u8 = 1 << 0;
    pub const RESULTS: u8 = 1 << 1;
    pub const OPERANDS: u8 = 1 << 2;
    pub const SUCCESSORS: u8 = 1 << 3;
    pub const REGIONS: u8 = 1 << 4;
    pub const USE_ORDERS: u8 = 1 << 5;
    pub const PROPERTIES: u8 = 1 << 6;
}

/// Unique in the module.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct ValueId(usize);

/// The only block of a region.
#[derive(Default)]
pub(crate) struct Block<'a> {
    /// Each with the index of its type.
    pub arguments: Vec<(ValueId, usize)>,
    pub ops: Vec<Operation<'a>>,
}

pub(crate) struct Operation<'a> {
    pub name: OpName<'a>,
    pub operands: Vec<ValueId>,
    /// Each with the index of its type.
    pub results: Vec<(ValueId, usize)>,
    pub regions: Vec<Block<'a>>,
    pub(super) location: usize,
    pub(super) dictionary: Option<usize>,
    pub(super) properties: Option<usize>,
}

pub(super) fn read<'a>(code: &Bytecode<'a>, mut cursor: Cursor<'a>) -> Result<Block<'a>> {
    let mut reader = Reader {
        code,
        visible: FileValues::default(),
        count: 0,
        depth: 0,
    };
    reader.block(&mut cursor)
}

/// The values as the file numbers them: a region reserves a run of numbers after those of the regions around it.
#[derive(Default)]
struct FileValues {
    /// For each open region, the first number of its run and the values defined so far.
    regions: Vec<(usize, Vec<ValueId>)>,
    end: usize,
}

impl FileValues {
    fn get(&self, number: usize) -> Result<ValueId> {
        let mut regions = self.regions.iter().rev();
        if let Some((first, values)) = regions.find(|(first, _)| *first <= number)
            && let Some(&value) = values.get(number - first)
        {
            return Ok(value);
        }
        bail!("value {number} is used before it is defined")
    }
}

struct Reader<'c, 'a> {
    code: &'c Bytecode<'a>,
    visible: FileValues,
    count: usize,
    depth: usize,
}

impl<'a> Reader<'_, 'a> {
    fn define(&mut self, ty: usize) -> (ValueId, usize) {
        let id = ValueId(self.count);
        self.count += 1;
        if let Some((_, values)) = self.visible.regions.last_mut() {
            values.push(id);
        }
        (id, ty)
    }

    fn region(&mut self, cursor: &mut Cursor<'a>) -> Result<Block<'a>> {
        let block_count = cursor.index()?;
        if block_count == 0 {
            return Ok(Block::default());
        }
        ensure!(block_count == 1, "a region has {block_count} blocks");
        ensure!(
            self.depth < MAX_DEPTH,
            "regions nest more than {MAX_DEPTH} deep"
        );

        let first = self.visible.end;
        self.visible.end = first.saturating_add(cursor.index()?);
        self.visible.regions.push((first, Vec::new()));
        self.depth += 1;

        let block = self.block(cursor)?;

        self.depth -= 1;
        self.visible.regions.pop();
        self.visible.end = first;
        Ok(block)
    }

    fn block(&mut self, cursor: &mut Cursor<'a>) -> Result<Block<'a>> {
        let mut block = Block::default();
        let (op_count, has_arguments) = cursor.flagged()?;
        if has_arguments {
            block.arguments = cursor.list(|cursor| self.argument(cursor))?;
            if self.code.version >= version::USE_ORDERS && cursor.byte()? != 0 {
                skip_use_orders(cursor, block.arguments.len())?;
            }
        }

        for _ in 0..op_count {
            block.ops.push(self.operation(cursor)?);
        }
        Ok(block)
    }

    fn argument(&mut self, cursor: &mut Cursor) -> Result<(ValueId, usize)> {
        let (ty, has_location) = self
            .code
            .flagged_since(version::OPTIONAL_LOCATIONS, cursor)?;
        if has_location || self.code.version < version::OPTIONAL_LOCATIONS {
            cursor.index()?;
        }
        Ok(self.define(ty))
    }

    fn operation(&mut self, cursor: &mut Cursor<'a>) -> Result<Operation<'a>> {
        let name = *entry(&self.code.op_names, cursor.index()?, "op name")?;
        let parts = cursor.byte()?;
        let mut op = Operation {
            name,
            operands: Vec::new(),
            results: Vec::new(),
            regions: Vec::new(),
            location: cursor.index()?,
            dictionary: None,
            properties: None,
        };

        if parts & has::ATTRIBUTES != 0 {
            op.dictionary = Some(cursor.index()?);
        }
        if parts & has::PROPERTIES != 0 {
            op.properties = Some(cursor.index()?);
        }
        let mut types = Vec::new();
        if parts & has::RESULTS != 0 {
            types = cursor.list(Cursor::index)?;
        }
        if parts & has::OPERANDS != 0 {
            op.operands = cursor.list(|cursor| self.visible.get(cursor.index()?))?;
        }
        ensure!(parts & has::SUCCESSORS == 0, "an op jumps to a block");
        if parts & has::USE_ORDERS != 0 {
            skip_use_orders(cursor, types.len())?;
        }
        if parts & has::REGIONS != 0 {
            op.regions = self.regions(cursor)?;
        }

        // Only now, as an op's regions cannot read its results.
        op.results = types.into_iter().map(|ty| self.define(ty)).collect();
        Ok(op)
    }

    /// Regions that read nothing from outside number their values anew, and are in a section of their own.
    fn regions(&mut self, cursor: &mut Cursor<'a>) -> Result<Vec<Block<'a>>> {
        let (count, is_isolated) = cursor.flagged()?;
        if !is_isolated {
            return (0..count).map(|_| self.region(cursor)).collect();
        }

        let mut nested;
        let mut cursor = cursor;
        if self.code.version >= version::NESTED_SECTIONS {
            let number;
            (number, nested) = cursor.section()?;
            ensure!(number == section::OPS, "a region is in section {number}");
            cursor = &mut nested;
        }

        let outer = std::mem::take(&mut self.visible);
        let regions = (0..count).map(|_| self.region(cursor)).collect();
        self.visible = outer;
        regions
    }
}

/// The order in which MLIR lists the uses of each of `value_count` values, which has no meaning.
fn skip_use_orders(cursor: &mut Cursor, value_count: usize) -> Result<()> {
    let has_several = value_count > 1;
    let order_count = if has_several { cursor.index()? } else { 1 };

    for _ in 0..order_count {
        if has_several {
            cursor.index()?;
        }
        for _ in 0..cursor.flagged()?.0 {
            cursor.index()?;
        }
    }
    Ok(())
}
