//! Turns If, Loop and Scan into regions.
//!
//! Both loops get the form that the loop passes know: an `i32` counter, and a list for each scan output.
//!
//! ```text
//! last, ys = Loop(trips, go, first) {body}      while (k < trips && go) {
//!                                                   go, value, y = body(k, go, value)
//!                                                   list = list.push(list, y); k += 1
//!                                               }
//!                                               ys = list.stack(list)
//! ```

use std::sync::Arc;

use tflconv_schema::{DType, Op};

use super::nodes::Call;
use super::proto::{GraphProto, ValueInfoProto};
use super::tensors::declared_type;
use super::{Importer, Scope};
use crate::error::{Result, bail, ensure};
use crate::ir::{Attr, Constant, Kind, ListOp, Origin, RegionId, SourceOp, Type, Value};

// Steps that need the types of their operands are ops of our own, which are lowered with the others.

/// `(count)`: a 64-bit trip count as an `i32` scalar.
pub(crate) const TRIP_COUNT: &str = "Loop.TripCount";
/// `(inputs...) {axes}`: the size that all scan inputs have on their axes.
pub(crate) const STEPS: &str = "Scan.Steps";
/// `(list) {axis, reverse}`: a scan output.
pub(crate) const STACKED: &str = "Scan.Stacked";

/// How a scan reads an input, or writes an output.
#[derive(Clone, Copy, Default)]
struct Sweep {
    axis: i64,
    is_reversed: bool,
}

/// A loop apart from its body.
struct Frame {
    /// An `i32` scalar.
    trips: Option<Value>,
    /// Whether the first of `carried` says whether to go on.
    has_condition: bool,
    carried: Vec<Value>,
    collected: Vec<(DType, Sweep)>,
}

/// Given the scope of a loop's body, the counter and the carried values, gives their next ones and
/// then a row of each scan output.
type Body<'a, 'm> =
    &'a dyn Fn(&mut Importer<'m>, &mut Scope<'m, '_>, Value, &[Value]) -> Result<Vec<Value>>;

impl<'m> Importer<'m> {
    pub(super) fn branch(&mut self, call: &Call<'m>, scope: &Scope<'m, '_>) -> Result<Vec<Value>> {
        call.allow_only(&["then_branch", "else_branch"])?;
        let [Some(condition)] = call.inputs[..] else {
            bail!("it needs one input")
        };
        let graphs = [call.graph("then_branch")?, call.graph("else_branch")?];
        let result_count = graphs[0].output.len();
        ensure!(
            graphs[1].output.len() == result_count,
            "its branches have different numbers of outputs"
        );

        let regions = [self.func.add_region(), self.func.add_region()];
        for (graph, region) in graphs.into_iter().zip(regions) {
            self.func[region].yields =
                self.subgraph(graph, &[], &mut scope.inner(region, &call.origin)?)?;
        }

        let condition = self.reshape(scope.region, condition, &[], &call.origin);
        Ok(self.append_control(
            scope.region,
            Kind::If,
            &[condition],
            result_count,
            regions,
            &call.origin,
        ))
    }

    pub(super) fn general_loop(
        &mut self,
        call: &Call<'m>,
        scope: &Scope<'m, '_>,
    ) -> Result<Vec<Value>> {
        call.allow_only(&["body"])?;
        let graph = call.graph("body")?;
        let origin = &call.origin;
        let values = call.required_from(2)?;
        ensure!(
            graph.input.len() == 2 + values.len() && graph.output.len() > values.len(),
            "its body does not fit its {} values",
            values.len()
        );

        let mut trips = call.inputs.first().copied().flatten();
        if let Some(count) = &mut trips {
            *count = self.step(scope.region, TRIP_COUNT, [], &[*count], origin);
        }
        let goes_on = match call.inputs.get(1) {
            Some(&Some(condition)) => self.reshape(scope.region, condition, &[], origin),
            _ => self
                .func
                .add_constant(Constant::from_integers(DType::Bool, &[], [1])),
        };

        let scanned = &graph.output[1 + values.len()..];
        let frame = Frame {
            trips,
            has_condition: true,
            carried: [&[goes_on], &values[..]].concat(),
            collected: scanned
                .iter()
                .map(|output| (row_type(graph, output), Sweep::default()))
                .collect(),
        };
        let results = self.while_loop(frame, scope, origin, &|this, inner, counter, carried| {
            let iteration = this.builtin(
                inner.region,
                Op::Cast { to: DType::I64 },
                &[counter],
                origin,
            );
            let mut arguments = [&[iteration], carried].concat();

            // The body may declare these two as vectors of one element.
            for (argument, input) in arguments.iter_mut().zip(&graph.input).take(2) {
                if declared_type(input).is_ok_and(|ty| ty.rank() == Some(1)) {
                    *argument = this.reshape(inner.region, *argument, &[1], origin);
                }
            }

            let mut next = this.subgraph(graph, &arguments, inner)?;
            next[0] = this.reshape(inner.region, next[0], &[], origin);
            Ok(next)
        })?;
        Ok(results[1..].to_vec())
    }

    pub(super) fn scan(&mut self, call: &Call<'m>, scope: &Scope<'m, '_>) -> Result<Vec<Value>> {
        let has_batch = call.opset < 9;
        let graph = call.graph("body")?;
        let inputs = call.required_from(usize::from(has_batch))?;
        let input_count = call
            .attribute("num_scan_inputs")
            .map_or(0, |count| count.i());
        ensure!(
            (1..=inputs.len() as i64).contains(&input_count),
            "num_scan_inputs = {input_count} does not fit its inputs"
        );

        let state_count = inputs.len() - input_count as usize;
        ensure!(
            graph.input.len() == inputs.len() && graph.output.len() >= state_count,
            "its body does not fit its inputs"
        );
        let types: Vec<DType> = graph
            .output
            .iter()
            .map(|output| row_type(graph, output))
            .collect();

        let directions = if has_batch {
            "directions"
        } else {
            "scan_input_directions"
        };
        call.allow_only(&[
            "body",
            "num_scan_inputs",
            directions,
            "scan_input_axes",
            "scan_output_axes",
            "scan_output_directions",
        ])?;
        let reads = sweeps(call, "scan_input_axes", directions, input_count as usize)?;
        let writes = sweeps(
            call,
            "scan_output_axes",
            "scan_output_directions",
            types.len() - state_count,
        )?;

        let scan_sequence = |this: &mut Self, scope: &Scope<'m, '_>, inputs: &[Value]| {
            let collected = types[state_count..]
                .iter()
                .copied()
                .zip(writes.iter().copied())
                .collect();
            this.sweep(
                inputs,
                &reads,
                collected,
                scope,
                &call.origin,
                &|this, inner, _, arguments| this.subgraph(graph, arguments, inner),
            )
        };
        if !has_batch {
            return scan_sequence(self, scope, &inputs);
        }

        // The first form has a batch on axis 0 of everything, which is one more scan.
        ensure!(
            call.inputs[0].is_none(),
            "sequence_lens is not supported; export the model with opset 9 or later"
        );
        let collected = types
            .iter()
            .map(|&dtype| (dtype, Sweep::default()))
            .collect();
        let samples = vec![Sweep::default(); inputs.len()];
        self.sweep(
            &inputs,
            &samples,
            collected,
            scope,
            &call.origin,
            &|this, inner, _, sample| scan_sequence(this, inner, sample),
        )
    }

    /// A loop over the last of `inputs`, one for each of `reads`. `body` gets the states and then their rows.
    fn sweep(
        &mut self,
        inputs: &[Value],
        reads: &[Sweep],
        collected: Vec<(DType, Sweep)>,
        scope: &Scope<'m, '_>,
        origin: &Origin,
        body: Body<'_, 'm>,
    ) -> Result<Vec<Value>> {
        let (states, sequences) = inputs.split_at(inputs.len() - reads.len());
        let axes = Attr::List(reads.iter().map(|read| Attr::Int(read.axis)).collect());
        let steps = self.step(scope.region, STEPS, [("axes", axes)], sequences, origin);
        let one = self.int(1);
        let last = self.builtin(scope.region, Op::SUB, &[steps, one], origin);

        let frame = Frame {
            trips: Some(steps),
            has_condition: false,
            carried: states.into(),
            collected,
        };
        self.while_loop(frame, scope, origin, &|this, inner, counter, states| {
            let mut arguments = states.to_vec();
            for (&sequence, read) in sequences.iter().zip(reads) {
                let index = if read.is_reversed {
                    this.builtin(inner.region, Op::SUB, &[last, counter], origin)
                } else {
                    counter
                };
                let gather = Op::Gather {
                    axis: read.axis as i32,
                    batch_dims: 0,
                };
                arguments.push(this.builtin(inner.region, gather, &[sequence, index], origin));
            }
            body(this, inner, counter, &arguments)
        })
    }

    /// Returns the last of the carried values, and then the scan outputs.
    fn while_loop(
        &mut self,
        frame: Frame,
        scope: &Scope<'m, '_>,
        origin: &Origin,
        body: Body<'_, 'm>,
    ) -> Result<Vec<Value>> {
        let zero = self.int(0);
        let mut inits = [&[zero], &frame.carried[..]].concat();
        let first_list = inits.len();
        let list_origin =
            |index: usize| scope.origin(&format!("{}/scan_output_{index}", origin.name()));
        for (index, &(dtype, _)) in frame.collected.iter().enumerate() {
            inits.extend(self.append(
                scope.region,
                Kind::List(ListOp::New(dtype)),
                &[zero],
                1,
                list_origin(index),
            ));
        }

        let regions @ [cond_region, body_region] = [self.func.add_region(), self.func.add_region()];
        let [tested, arguments] = regions.map(|region| -> Vec<Value> {
            inits
                .iter()
                .map(|_| self.func.add_argument(region, Type::Unknown))
                .collect()
        });

        let goes_on = match frame.trips {
            None => tested[1],
            Some(trips) => {
                let is_early = self.builtin(cond_region, Op::Less, &[tested[0], trips], origin);
                if frame.has_condition {
                    self.builtin(cond_region, Op::LogicalAnd, &[is_early, tested[1]], origin)
                } else {
                    is_early
                }
            }
        };
        self.func[cond_region].yields = vec![goes_on];

        let mut next = body(
            self,
            &mut scope.inner(body_region, origin)?,
            arguments[0],
            &arguments[1..first_list],
        )?;
        let one = self.int(1);
        next.insert(
            0,
            self.builtin(body_region, Op::ADD, &[arguments[0], one], origin),
        );
        for (index, (row, &list)) in next.iter_mut().zip(&arguments).skip(first_list).enumerate() {
            *row = self.append(
                body_region,
                Kind::List(ListOp::Push),
                &[list, *row],
                1,
                list_origin(index),
            )[0];
        }
        self.func[body_region].yields = next;

        let mut results = self.append_control(
            scope.region,
            Kind::While,
            &inits,
            inits.len(),
            regions,
            origin,
        );
        for (list, (_, write)) in results[first_list..].iter_mut().zip(frame.collected) {
            let attrs = [
                ("axis", Attr::Int(write.axis)),
                ("reverse", Attr::Bool(write.is_reversed)),
            ];
            *list = self.step(scope.region, STACKED, attrs, &[*list], origin);
        }
        Ok(results[1..].to_vec())
    }

    fn subgraph(
        &mut self,
        graph: &'m GraphProto,
        arguments: &[Value],
        scope: &mut Scope<'m, '_>,
    ) -> Result<Vec<Value>> {
        self.growth.add_bytes(
            size_of::<Value>() * (graph.initializer.len() + graph.input.len() + graph.output.len()),
        )?;
        self.initializers(graph, scope);
        for (input, &argument) in graph.input.iter().zip(arguments) {
            scope.values.insert(input.name(), argument);
        }
        self.nodes_and_outputs(graph, scope)
    }

    fn append_control(
        &mut self,
        region: RegionId,
        kind: Kind,
        operands: &[Value],
        result_count: usize,
        regions: [RegionId; 2],
        origin: &Origin,
    ) -> Vec<Value> {
        if self.seals_regions {
            for (&inner, label) in regions.iter().zip(kind.region_labels()) {
                self.func[inner].sealed_as = Some(format!("{}/{label}", origin.name()).into());
            }
        }

        let op = self.func.append(
            region,
            kind,
            operands,
            vec![Type::Unknown; result_count],
            origin.clone(),
        );
        self.func[op].regions = regions.into();
        self.func[op].results.to_vec()
    }

    fn step<const N: usize>(
        &mut self,
        region: RegionId,
        name: &str,
        attrs: [(&str, Attr); N],
        operands: &[Value],
        origin: &Origin,
    ) -> Value {
        let kind = Kind::Onnx(Arc::new(SourceOp::new(name, attrs)));
        self.append(region, kind, operands, 1, origin.clone())[0]
    }

    fn builtin(&mut self, region: RegionId, op: Op, operands: &[Value], origin: &Origin) -> Value {
        self.append(region, Kind::Tfl(op), operands, 1, origin.clone())[0]
    }

    fn reshape(&mut self, region: RegionId, x: Value, sizes: &[i64], origin: &Origin) -> Value {
        let sizes = self.func.add_constant(Constant::from_integers(
            DType::I32,
            &[sizes.len()],
            sizes.iter().copied(),
        ));
        self.builtin(region, Op::Reshape, &[x, sizes], origin)
    }

    fn int(&mut self, number: i64) -> Value {
        self.func
            .add_constant(Constant::from_integers(DType::I32, &[], [number]))
    }
}

fn sweeps(call: &Call, axes: &str, directions: &str, count: usize) -> Result<Vec<Sweep>> {
    let list = |name: &str| {
        let Some(attribute) = call.attribute(name) else {
            return Ok(vec![0; count]);
        };
        let fits = attribute.ints.len() == count
            && attribute
                .ints
                .iter()
                .all(|&entry| i32::try_from(entry).is_ok());
        ensure!(fits, "{name} needs {count} small integers");
        Ok(attribute.ints.clone())
    };

    let pairs = list(axes)?.into_iter().zip(list(directions)?);
    Ok(pairs
        .map(|(axis, direction)| Sweep {
            axis,
            is_reversed: direction != 0,
        })
        .collect())
}

/// The element type of a body's output. Without a declared one, this is a first try that `rows` corrects.
fn row_type(graph: &GraphProto, output: &ValueInfoProto) -> DType {
    let declarations = [output].into_iter().chain(
        graph
            .value_info
            .iter()
            .filter(|info| info.name == output.name),
    );
    declarations
        .flat_map(declared_type)
        .next()
        .map_or(DType::F32, |ty| ty.dtype)
}
