//! How values get into and out of a machine.

use tflconv_schema::DType;

use super::memory::Memory;
use super::{Machine, Plan};
use crate::buffer::{cast, is_aligned};
use crate::error::{ErrorKind, Result};
use crate::model::Loaded;
use crate::program::{Origin, Step, Storage, ValueId, declared, legacy_shape};
use crate::simd::Simd;
use crate::strings::Strings;
use crate::tensor::{Layout, Tensor, TensorView, element_size};

impl Machine {
    pub fn new(model: &Loaded, simd: Option<Simd>, memory_limit: usize) -> Result<Self> {
        let program = &model.program;
        let mut machine = Self {
            memory: Memory::new(program.values.iter().map(|info| info.dtype), memory_limit),
            journal: Default::default(),
            plans: program.steps.iter().map(|_| Plan::default()).collect(),
            is_assigned: vec![false; program.values.len()],
            strings: Strings::default(),
            string_limit: 0,
            simd,
            work: 0,
            timings: None,
            observer: None,
            loans: Vec::new(),
            operand_list: Vec::new(),
            result_list: Vec::new(),
        };

        // Value 0 stands for an absent operand.
        for id in 1..program.values.len() as ValueId {
            machine.load_constant(model, id)?;
        }
        machine.reset(model)?;
        Ok(machine)
    }

    fn load_constant(&mut self, model: &Loaded, id: ValueId) -> Result {
        let info = &model.program.values[id as usize];
        let file = model.file();
        match (info.storage, info.tensor(&model.graph)) {
            (Storage::Stored(buffer), Some(tensor)) => {
                self.reshape(model, id, Layout::new(info.dtype, &tensor.shape)?);
                let Some(range) = buffer.map(|buffer| model.buffers[buffer].clone()) else {
                    return Ok(());
                };

                // Weights are read where they lie in the file, unless their form forbids it.
                if info.dtype == DType::String {
                    let strings = TensorView::from_bytes(info.dtype, &tensor.shape, &file[range]);
                    self.set(
                        model,
                        id,
                        strings.map_err(|error| error.with_kind(ErrorKind::InvalidModel))?,
                    )
                } else if info.dtype == DType::I4
                    || is_aligned(&file[range.clone()], element_size(info.dtype))
                {
                    self.memory.map(id, range.start, file)
                } else {
                    self.memory.store(id, &file[range][..self.memory[id].size])
                }
            }
            (Storage::Word(word), _) => {
                self.reshape(model, id, Layout::new(info.dtype, &[])?);
                self.memory[id].word = word.into();
                Ok(())
            }
            (Storage::LegacyShape(origin), _) => {
                let graph = &model.graph.subgraphs[origin.subgraph];
                let sizes = legacy_shape(graph, &graph.operators[origin.index]).unwrap_or_default();
                self.set(model, id, TensorView::new(&[sizes.len()], sizes)?)
            }
            _ => Ok(()),
        }
    }

    /// Puts variables, tables and the state of operators back as they were at the start.
    pub fn reset(&mut self, model: &Loaded) -> Result {
        for (id, info) in (0..).zip(&model.program.values) {
            if matches!(info.storage, Storage::Variable | Storage::Table) {
                self.memory.release(id);
                self.is_assigned[id as usize] = false;
            } else if info.storage == Storage::State {
                self.clear_state(model, id)?;
            }
        }
        Ok(())
    }

    /// Fills a state with what stands for zero.
    fn clear_state(&mut self, model: &Loaded, id: ValueId) -> Result {
        let info = &model.program.values[id as usize];
        // A state without a tensor is a scalar, such as the position in a random stream.
        let mut shape: &[usize] = &[];
        let mut zero = 0;
        if let Some(tensor) = info.tensor(&model.graph) {
            shape = &tensor.shape;
            if element_size(info.dtype) == 1
                && let Some(params) = declared(tensor).quantization
                && let Some(&zero_point) = params.zero_points.first()
            {
                zero = zero_point as u8;
            }
        }

        self.reshape(model, id, Layout::new(info.dtype, shape)?);
        self.memory.write(id, |_, bytes| bytes.fill(zero))
    }

    /// Copies `tensor`, which has the value's element type.
    pub fn set(&mut self, model: &Loaded, id: ValueId, tensor: TensorView) -> Result {
        self.is_assigned[id as usize] = false;
        if self.memory[id].layout.shape[..] != *tensor.shape {
            self.reshape(model, id, Layout::new(tensor.dtype, tensor.shape)?);
        }

        if tensor.dtype == DType::String {
            self.drop_unused_strings(model);
            self.memory.store(id, &self.strings.intern(tensor)?)?;
        } else {
            self.memory.store(id, tensor.bytes)?;
        }
        self.is_assigned[id as usize] = true;
        Ok(())
    }

    pub fn is_set(&self, id: ValueId) -> bool {
        self.is_assigned[id as usize]
    }

    /// Keeps a long-lived interpreter from remembering every string that it was ever given.
    fn drop_unused_strings(&mut self, model: &Loaded) {
        if self.strings.len() > self.string_limit {
            let holders = (0..)
                .zip(&self.memory.values)
                .filter(|(_, value)| value.layout.dtype == DType::String);
            self.strings.retain(
                holders
                    .flat_map(|(id, _)| cast::<u64>(self.memory.bytes(id, model.file())))
                    .copied(),
            );

            // Doubling keeps the cost of these sweeps proportional to the strings that come in.
            self.string_limit = 2 * self.strings.len() + self.memory.values.len();
        }
    }

    /// The contents of a value, with strings as ids.
    pub fn get<'a>(&'a self, model: &'a Loaded, id: ValueId) -> TensorView<'a> {
        let Layout { dtype, shape } = &self.memory[id].layout;
        TensorView {
            dtype: *dtype,
            shape,
            bytes: self.memory.bytes(id, model.file()),
        }
    }

    #[cold]
    pub(super) fn observe(&mut self, model: &Loaded, step: &Step, tensor: Origin) {
        if let Some(mut observer) = self.observer.take() {
            observer(
                tensor.subgraph,
                tensor.index,
                self.get(model, step.operands[0]),
            );
            self.observer = Some(observer);
        }
        self.release_dead(step);
    }

    pub fn get_strings(&self, model: &Loaded, id: ValueId) -> Result<Tensor> {
        let ids = self.get(model, id);
        self.strings
            .resolve(ids.shape, ids.bytes, self.memory.pool.available())
    }
}
