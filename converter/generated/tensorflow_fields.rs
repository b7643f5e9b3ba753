// Written by `cargo codegen`. Do not edit.
// Source: converter/proto/graph.proto 46613265
// Source: converter/proto/saved_model.proto a57d7d05
// Source: converter/proto/checkpoint.proto 3f7359ab

&[
    Message { name: "GraphDef", fields: &[
        Field { name: "node", number: 1, kind: FieldKind::Message(2) },
        Field { name: "library", number: 2, kind: FieldKind::Message(10) },
        Field { name: "version", number: 3, kind: FieldKind::Int32 },
        Field { name: "versions", number: 4, kind: FieldKind::Message(1) },
    ] },
    Message { name: "VersionDef", fields: &[
        Field { name: "producer", number: 1, kind: FieldKind::Int32 },
    ] },
    Message { name: "NodeDef", fields: &[
        Field { name: "name", number: 1, kind: FieldKind::Bytes },
        Field { name: "op", number: 2, kind: FieldKind::Bytes },
        Field { name: "input", number: 3, kind: FieldKind::Bytes },
        Field { name: "attr", number: 5, kind: FieldKind::Message(3) },
    ] },
    Message { name: "AttrEntry", fields: &[
        Field { name: "key", number: 1, kind: FieldKind::Bytes },
        Field { name: "value", number: 2, kind: FieldKind::Message(4) },
    ] },
    Message { name: "AttrValue", fields: &[
        Field { name: "list", number: 1, kind: FieldKind::Message(5) },
        Field { name: "s", number: 2, kind: FieldKind::Bytes },
        Field { name: "i", number: 3, kind: FieldKind::Integer },
        Field { name: "f", number: 4, kind: FieldKind::Float },
        Field { name: "b", number: 5, kind: FieldKind::Bool },
        Field { name: "type", number: 6, kind: FieldKind::DataType },
        Field { name: "shape", number: 7, kind: FieldKind::Message(7) },
        Field { name: "tensor", number: 8, kind: FieldKind::Message(9) },
        Field { name: "placeholder", number: 9, kind: FieldKind::Bytes },
        Field { name: "func", number: 10, kind: FieldKind::Message(6) },
    ] },
    Message { name: "ListValue", fields: &[
        Field { name: "s", number: 2, kind: FieldKind::Bytes },
        Field { name: "i", number: 3, kind: FieldKind::Integer },
        Field { name: "f", number: 4, kind: FieldKind::Float },
        Field { name: "b", number: 5, kind: FieldKind::Bool },
        Field { name: "type", number: 6, kind: FieldKind::DataType },
        Field { name: "shape", number: 7, kind: FieldKind::Message(7) },
        Field { name: "tensor", number: 8, kind: FieldKind::Message(9) },
        Field { name: "func", number: 9, kind: FieldKind::Message(6) },
    ] },
    Message { name: "NameAttrList", fields: &[
        Field { name: "name", number: 1, kind: FieldKind::Bytes },
    ] },
    Message { name: "TensorShapeProto", fields: &[
        Field { name: "dim", number: 2, kind: FieldKind::Message(8) },
        Field { name: "unknown_rank", number: 3, kind: FieldKind::Bool },
    ] },
    Message { name: "Dimension", fields: &[
        Field { name: "size", number: 1, kind: FieldKind::Integer },
    ] },
    Message { name: "TensorProto", fields: &[
        Field { name: "dtype", number: 1, kind: FieldKind::DataType },
        Field { name: "tensor_shape", number: 2, kind: FieldKind::Message(7) },
        Field { name: "tensor_content", number: 4, kind: FieldKind::Bytes },
        Field { name: "float_val", number: 5, kind: FieldKind::Float },
        Field { name: "double_val", number: 6, kind: FieldKind::Double },
        Field { name: "int_val", number: 7, kind: FieldKind::Int32 },
        Field { name: "string_val", number: 8, kind: FieldKind::Bytes },
        Field { name: "scomplex_val", number: 9, kind: FieldKind::Float },
        Field { name: "int64_val", number: 10, kind: FieldKind::Integer },
        Field { name: "bool_val", number: 11, kind: FieldKind::Bool },
        Field { name: "dcomplex_val", number: 12, kind: FieldKind::Double },
        Field { name: "half_val", number: 13, kind: FieldKind::Int32 },
        Field { name: "uint32_val", number: 16, kind: FieldKind::Integer },
        Field { name: "uint64_val", number: 17, kind: FieldKind::Integer },
    ] },
    Message { name: "FunctionDefLibrary", fields: &[
        Field { name: "function", number: 1, kind: FieldKind::Message(11) },
    ] },
    Message { name: "FunctionDef", fields: &[
        Field { name: "signature", number: 1, kind: FieldKind::Message(12) },
        Field { name: "node_def", number: 3, kind: FieldKind::Message(2) },
        Field { name: "ret", number: 4, kind: FieldKind::Message(14) },
        Field { name: "control_ret", number: 6, kind: FieldKind::Message(14) },
    ] },
    Message { name: "OpDef", fields: &[
        Field { name: "name", number: 1, kind: FieldKind::Bytes },
        Field { name: "input_arg", number: 2, kind: FieldKind::Message(13) },
        Field { name: "output_arg", number: 3, kind: FieldKind::Message(13) },
    ] },
    Message { name: "ArgDef", fields: &[
        Field { name: "name", number: 1, kind: FieldKind::Bytes },
        Field { name: "type", number: 3, kind: FieldKind::DataType },
    ] },
    Message { name: "StringEntry", fields: &[
        Field { name: "key", number: 1, kind: FieldKind::Bytes },
        Field { name: "value", number: 2, kind: FieldKind::Bytes },
    ] },
    Message { name: "FunctionHeader", fields: &[
        Field { name: "signature", number: 1, kind: FieldKind::Message(6) },
    ] },
    Message { name: "SavedModel", fields: &[
        Field { name: "saved_model_schema_version", number: 1, kind: FieldKind::Integer },
        Field { name: "meta_graphs", number: 2, kind: FieldKind::Message(17) },
    ] },
    Message { name: "MetaGraphDef", fields: &[
        Field { name: "meta_info_def", number: 1, kind: FieldKind::Message(25) },
        Field { name: "graph_def", number: 2, kind: FieldKind::Message(0) },
        Field { name: "saver_def", number: 3, kind: FieldKind::Message(26) },
        Field { name: "collection_def", number: 4, kind: FieldKind::Message(27) },
        Field { name: "signature_def", number: 5, kind: FieldKind::Message(32) },
        Field { name: "asset_file_def", number: 6, kind: FieldKind::Message(36) },
        Field { name: "object_graph_def", number: 7, kind: FieldKind::Message(18) },
    ] },
    Message { name: "SavedObjectGraph", fields: &[
        Field { name: "nodes", number: 1, kind: FieldKind::Message(19) },
    ] },
    Message { name: "SavedObject", fields: &[
        Field { name: "children", number: 1, kind: FieldKind::Message(20) },
        Field { name: "user_object", number: 4, kind: FieldKind::Message(21) },
        Field { name: "bare_concrete_function", number: 8, kind: FieldKind::Message(22) },
    ] },
    Message { name: "ObjectReference", fields: &[
        Field { name: "node_id", number: 1, kind: FieldKind::Int32 },
        Field { name: "local_name", number: 2, kind: FieldKind::Bytes },
    ] },
    Message { name: "SavedUserObject", fields: &[
        Field { name: "metadata", number: 3, kind: FieldKind::Bytes },
    ] },
    Message { name: "SavedBareConcreteFunction", fields: &[
        Field { name: "concrete_function_name", number: 1, kind: FieldKind::Bytes },
    ] },
    Message { name: "KerasMetadata", fields: &[
        Field { name: "nodes", number: 1, kind: FieldKind::Message(24) },
    ] },
    Message { name: "KerasObject", fields: &[
        Field { name: "node_path", number: 3, kind: FieldKind::Bytes },
        Field { name: "metadata", number: 5, kind: FieldKind::Bytes },
    ] },
    Message { name: "MetaInfoDef", fields: &[
        Field { name: "tags", number: 4, kind: FieldKind::Bytes },
    ] },
    Message { name: "SaverDef", fields: &[
        Field { name: "restore_op_name", number: 3, kind: FieldKind::Bytes },
    ] },
    Message { name: "CollectionEntry", fields: &[
        Field { name: "key", number: 1, kind: FieldKind::Bytes },
        Field { name: "value", number: 2, kind: FieldKind::Message(28) },
    ] },
    Message { name: "CollectionDef", fields: &[
        Field { name: "node_list", number: 1, kind: FieldKind::Message(29) },
        Field { name: "any_list", number: 5, kind: FieldKind::Message(30) },
    ] },
    Message { name: "NodeList", fields: &[
        Field { name: "value", number: 1, kind: FieldKind::Bytes },
    ] },
    Message { name: "AnyList", fields: &[
        Field { name: "value", number: 1, kind: FieldKind::Message(31) },
    ] },
    Message { name: "Any", fields: &[
        Field { name: "value", number: 2, kind: FieldKind::Bytes },
    ] },
    Message { name: "SignatureEntry", fields: &[
        Field { name: "key", number: 1, kind: FieldKind::Bytes },
        Field { name: "value", number: 2, kind: FieldKind::Message(33) },
    ] },
    Message { name: "SignatureDef", fields: &[
        Field { name: "inputs", number: 1, kind: FieldKind::Message(34) },
        Field { name: "outputs", number: 2, kind: FieldKind::Message(34) },
    ] },
    Message { name: "TensorEntry", fields: &[
        Field { name: "key", number: 1, kind: FieldKind::Bytes },
        Field { name: "value", number: 2, kind: FieldKind::Message(35) },
    ] },
    Message { name: "TensorInfo", fields: &[
        Field { name: "name", number: 1, kind: FieldKind::Bytes },
        Field { name: "dtype", number: 2, kind: FieldKind::DataType },
        Field { name: "tensor_shape", number: 3, kind: FieldKind::Message(7) },
    ] },
    Message { name: "AssetFileDef", fields: &[
        Field { name: "tensor_info", number: 1, kind: FieldKind::Message(35) },
        Field { name: "filename", number: 2, kind: FieldKind::Bytes },
    ] },
    Message { name: "CheckpointState", fields: &[
        Field { name: "model_checkpoint_path", number: 1, kind: FieldKind::Bytes },
    ] },
    Message { name: "BundleHeaderProto", fields: &[
        Field { name: "num_shards", number: 1, kind: FieldKind::Int32 },
        Field { name: "endianness", number: 2, kind: FieldKind::Int32 },
    ] },
    Message { name: "BundleEntryProto", fields: &[
        Field { name: "dtype", number: 1, kind: FieldKind::DataType },
        Field { name: "shape", number: 2, kind: FieldKind::Message(7) },
        Field { name: "shard_id", number: 3, kind: FieldKind::Int32 },
        Field { name: "offset", number: 4, kind: FieldKind::Integer },
        Field { name: "size", number: 5, kind: FieldKind::Integer },
        Field { name: "crc32c", number: 6, kind: FieldKind::Integer },
        Field { name: "slices", number: 7, kind: FieldKind::Message(40) },
    ] },
    Message { name: "TensorSliceProto", fields: &[
        Field { name: "extent", number: 1, kind: FieldKind::Message(41) },
    ] },
    Message { name: "Extent", fields: &[
        Field { name: "start", number: 1, kind: FieldKind::Integer },
        Field { name: "length", number: 2, kind: FieldKind::Integer },
    ] },
    Message { name: "SavedTensorSlices", fields: &[
        Field { name: "meta", number: 1, kind: FieldKind::Message(43) },
        Field { name: "data", number: 2, kind: FieldKind::Message(45) },
    ] },
    Message { name: "SavedTensorSliceMeta", fields: &[
        Field { name: "tensor", number: 1, kind: FieldKind::Message(44) },
    ] },
    Message { name: "SavedSliceMeta", fields: &[
        Field { name: "name", number: 1, kind: FieldKind::Bytes },
        Field { name: "shape", number: 2, kind: FieldKind::Message(7) },
        Field { name: "type", number: 3, kind: FieldKind::DataType },
    ] },
    Message { name: "SavedSlice", fields: &[
        Field { name: "name", number: 1, kind: FieldKind::Bytes },
        Field { name: "slice", number: 2, kind: FieldKind::Message(40) },
        Field { name: "data", number: 3, kind: FieldKind::Message(9) },
    ] },
]
