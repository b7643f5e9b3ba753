//! Variables and hash tables. A handle is the id of the value that holds the contents.

use tflconv_schema::{DType, Op, linked};

use super::{Context, Machine};
use crate::buffer::{cast, cast_mut};
use crate::error::{Result, ensure, error};
use crate::program::{Step, Storage, ValueId};
use crate::tensor::Layout;

pub(super) const ARE_LINKED: bool = linked::AssignVariable
    || linked::ReadVariable
    || linked::HashtableFind
    || linked::HashtableImport
    || linked::HashtableSize;

impl Machine {
    pub(super) fn access(&mut self, context: Context, step: &Step) -> Result {
        let model = context.model;
        let handle = self.memory[step.operands[0]].word as ValueId;
        let op = step
            .origin
            .expect("an access is an operator")
            .op(&model.graph);

        let storage = if matches!(op, Op::ReadVariable | Op::AssignVariable) {
            Storage::Variable
        } else {
            Storage::Table
        };
        ensure!(
            model.program.values[handle as usize].storage == storage,
            Operator,
            "its handle names another kind of thing"
        );

        let is_assigned = self.is_assigned[handle as usize];
        match (op, &step.operands[1..], &step.results[..]) {
            (Op::AssignVariable, &[value], _) => {
                self.journal.forget(handle);
                self.assign(model, value, handle, false);
            }
            // As in LiteRT, a table is filled once.
            (Op::HashtableImport, ..) if is_assigned => {}
            (Op::HashtableImport, &[keys, values], _) if linked::HashtableImport => {
                self.import(context, handle, keys, values)?
            }
            (Op::HashtableSize, _, &[size]) => {
                let count = if is_assigned {
                    self.memory[handle].layout.count()
                } else {
                    0
                };
                self.reshape(model, size, Layout::new(DType::I64, &[1])?);
                self.memory[size].word = count as u64;
                return Ok(());
            }
            _ if !is_assigned => {
                return Err(error!(Operator, "it reads what was never assigned"));
            }
            (Op::HashtableFind, &[keys, default], &[found]) if linked::HashtableFind => {
                self.find(context, handle, keys, default, found)?
            }
            (.., &[result]) => {
                self.check_type(handle, result)?;
                self.journal.undo(handle, &mut self.memory, context.file)?;
                self.memory.note_variable(handle);
                self.assign(model, handle, result, false);
            }
            _ => unreachable!("the operands were checked at load"),
        }

        self.is_assigned[handle as usize] = true;
        self.release_dead(step);
        Ok(())
    }

    fn check_type(&self, held: ValueId, wanted: ValueId) -> Result {
        let [held, wanted] = [held, wanted].map(|id| self.memory[id].layout.dtype);
        ensure!(
            held == wanted,
            Operator,
            "the resource holds {held}, not {wanted}"
        );
        Ok(())
    }

    /// Keys and values are 64-bit integers or string ids. Of equal keys, the first counts.
    fn import(
        &mut self,
        Context { model, file, .. }: Context,
        table: ValueId,
        keys: ValueId,
        values: ValueId,
    ) -> Result {
        ensure!(
            self.memory[keys].size == self.memory[values].size,
            Operator,
            "keys and values differ in number"
        );

        let [key_list, value_list] =
            [keys, values].map(|id| cast::<u64>(self.memory.bytes(id, file)));
        let mut pairs: Vec<[u64; 2]> = key_list
            .iter()
            .zip(value_list)
            .map(|(&key, &value)| [key, value])
            .collect();
        pairs.sort_by_key(|pair| pair[0]);
        pairs.dedup_by_key(|pair| pair[0]);

        for (column, (target, source)) in
            [(table, keys), (table + 1, values)].into_iter().enumerate()
        {
            self.reshape(
                model,
                target,
                Layout::new(self.memory[source].layout.dtype, &[pairs.len()])?,
            );
            self.memory.write(target, |_, y| {
                for (y, pair) in cast_mut(y).iter_mut().zip(&pairs) {
                    *y = pair[column];
                }
            })?;
        }
        Ok(())
    }

    fn find(
        &mut self,
        context: Context,
        table: ValueId,
        keys: ValueId,
        default: ValueId,
        found: ValueId,
    ) -> Result {
        self.check_type(table, keys)?;
        self.check_type(table + 1, found)?;
        ensure!(
            self.memory[default].layout.count() == 1,
            Operator,
            "its default must be one element"
        );

        let layout = Layout {
            dtype: self.memory[found].layout.dtype,
            shape: self.memory[keys].layout.shape.clone(),
        };
        self.reshape(context.model, found, layout);

        self.memory.write(found, |memory, y| {
            let [known, values, keys] =
                [table, table + 1, keys].map(|id| cast::<u64>(memory.bytes(id, context.file)));
            for (y, key) in cast_mut(y).iter_mut().zip(keys) {
                *y = match known.binary_search(key) {
                    Ok(position) => values[position],
                    Err(_) => memory[default].word,
                };
            }
        })
    }
}
