//! The list of supported ops, for `tflconv ops` and the manual.

use super::FAMILIES;

/// The ops that are gone before lowering, by group. Older versions and `Ref` forms of them are taken too.
const RESOLVED_EARLIER: &[(&str, &str)] = &[
    (
        "Inputs, constants and identities",
        "Const Identity IdentityN NoOp Placeholder PlaceholderWithDefault PreventGradient \
         Print PrintV2 Snapshot StopGradient",
    ),
    (
        "Control flow and calls",
        "Case Enter Exit If LoopCond Merge NextIteration PartitionedCall StatefulPartitionedCall StatelessCase \
         StatelessIf StatelessWhile Switch While XlaCallModule",
    ),
    (
        "Variables and tables",
        "AnonymousHashTable Assign AssignAdd AssignAddVariableOp AssignSub AssignSubVariableOp AssignVariableOp HashTableV2 \
         InitializeTableFromTextFileV2 InitializeTableV2 LookupTableFindV2 LookupTableImportV2 LookupTableSizeV2 \
         ReadVariableOp ResourceGather ResourceGatherNd ResourceScatterAdd ResourceScatterMax ResourceScatterMin \
         ResourceScatterNdAdd ResourceScatterNdMax ResourceScatterNdMin ResourceScatterNdSub \
         ResourceScatterNdUpdate ResourceScatterSub \
         ResourceScatterUpdate ResourceStridedSliceAssign VarHandleOp VarIsInitializedOp VariableShape VariableV2",
    ),
    (
        "Tensor arrays and stacks",
        "StackPopV2 StackPushV2 StackV2 TensorArrayConcatV3 TensorArrayGatherV3 TensorArrayGradV3 \
         TensorArrayReadV3 TensorArrayScatterV3 TensorArraySizeV3 TensorArraySplitV3 TensorArrayV3 \
         TensorArrayWriteV3",
    ),
];

/// The TensorFlow ops that can be converted: the title of each group, and its ops in alphabetical order.
pub fn supported_ops() -> impl Iterator<Item = (&'static str, Vec<&'static str>)> {
    let earlier = RESOLVED_EARLIER
        .iter()
        .map(|(title, names)| (*title, names.split(' ').collect()));
    earlier.chain(crate::frontend::lowering::catalog(FAMILIES))
}

#[cfg(test)]
mod tests {
    use expect_test::expect_file;

    use super::*;

    #[test]
    fn no_op_is_listed_twice() {
        let mut names: Vec<&str> = supported_ops().flat_map(|(_, names)| names).collect();
        names.sort_unstable();
        assert_eq!(names.windows(2).find(|pair| pair[0] == pair[1]), None);
    }

    #[test]
    fn the_manual_ends_with_the_list() {
        const HEADER: &str = "| Group | Ops |\n|---|---|\n";
        let page = expect_file!["../../../../../docs/operators.md"];
        let text = page.data();
        let (prose, _) = text.split_once(HEADER).unwrap();
        let rows =
            supported_ops().map(|(title, names)| format!("| {title} | {} |\n", names.join(", ")));
        page.assert_eq(&format!("{prose}{HEADER}{}", rows.collect::<String>()));
    }
}
