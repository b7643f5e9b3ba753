// Written by `cargo codegen`. Do not edit.
// Source: schema/tflite.fbs 70f87ca2

pub use root::*;
const _: () = ::planus::check_version_compatibility("planus-1.3.0");
#[no_implicit_prelude]
#[allow(clippy::needless_lifetimes)]
mod root {
    #[derive(Clone, Debug, PartialEq)]
    pub struct Model {
        pub version: u32,
        pub operator_codes: ::planus::alloc::vec::Vec<self::OperatorCode>,
        pub subgraphs: ::planus::alloc::vec::Vec<self::Subgraph>,
        pub description: ::core::option::Option<::planus::alloc::string::String>,
        pub buffers: ::planus::alloc::vec::Vec<self::Buffer>,
        pub metadata: ::core::option::Option<::planus::alloc::vec::Vec<self::Metadata>>,
        pub signatures: ::planus::alloc::vec::Vec<self::Signature>,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for Model {
        fn default() -> Self {
            Self {
                version: 0,
                operator_codes: ::core::default::Default::default(),
                subgraphs: ::core::default::Default::default(),
                description: ::core::default::Default::default(),
                buffers: ::core::default::Default::default(),
                metadata: ::core::default::Default::default(),
                signatures: ::core::default::Default::default(),
            }
        }
    }
    impl Model {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_version: impl ::planus::WriteAsDefault<u32, u32>,
            field_operator_codes: impl ::planus::WriteAsDefault<
                ::planus::Offset<[::planus::Offset<self::OperatorCode>]>,
                (),
            >,
            field_subgraphs: impl ::planus::WriteAsDefault<
                ::planus::Offset<[::planus::Offset<self::Subgraph>]>,
                (),
            >,
            field_description: impl ::planus::WriteAsOptional<
                ::planus::Offset<::core::primitive::str>,
            >,
            field_buffers: impl ::planus::WriteAsDefault<
                ::planus::Offset<[::planus::Offset<self::Buffer>]>,
                (),
            >,
            field_metadata: impl ::planus::WriteAsOptional<
                ::planus::Offset<[::planus::Offset<self::Metadata>]>,
            >,
            field_signatures: impl ::planus::WriteAsDefault<
                ::planus::Offset<[::planus::Offset<self::Signature>]>,
                (),
            >,
        ) -> ::planus::Offset<Self> {
            let prepared_version = field_version.prepare(builder, &0);
            let prepared_operator_codes = field_operator_codes.prepare(builder, &());
            let prepared_subgraphs = field_subgraphs.prepare(builder, &());
            let prepared_description = field_description.prepare(builder);
            let prepared_buffers = field_buffers.prepare(builder, &());
            let prepared_metadata = field_metadata.prepare(builder);
            let prepared_signatures = field_signatures.prepare(builder, &());
            let mut table_writer: ::planus::table_writer::TableWriter<20> = ::core::default::Default::default();
            if prepared_version.is_some() {
                table_writer.write_entry::<u32>(0);
            }
            if prepared_operator_codes.is_some() {
                table_writer
                    .write_entry::<
                        ::planus::Offset<[::planus::Offset<self::OperatorCode>]>,
                    >(1);
            }
            if prepared_subgraphs.is_some() {
                table_writer
                    .write_entry::<
                        ::planus::Offset<[::planus::Offset<self::Subgraph>]>,
                    >(2);
            }
            if prepared_description.is_some() {
                table_writer.write_entry::<::planus::Offset<str>>(3);
            }
            if prepared_buffers.is_some() {
                table_writer
                    .write_entry::<
                        ::planus::Offset<[::planus::Offset<self::Buffer>]>,
                    >(4);
            }
            if prepared_metadata.is_some() {
                table_writer
                    .write_entry::<
                        ::planus::Offset<[::planus::Offset<self::Metadata>]>,
                    >(6);
            }
            if prepared_signatures.is_some() {
                table_writer
                    .write_entry::<
                        ::planus::Offset<[::planus::Offset<self::Signature>]>,
                    >(7);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_version) = prepared_version {
                                object_writer.write::<_, _, 4>(&prepared_version);
                            }
                            if let ::core::option::Option::Some(
                                prepared_operator_codes,
                            ) = prepared_operator_codes {
                                object_writer.write::<_, _, 4>(&prepared_operator_codes);
                            }
                            if let ::core::option::Option::Some(prepared_subgraphs) = prepared_subgraphs {
                                object_writer.write::<_, _, 4>(&prepared_subgraphs);
                            }
                            if let ::core::option::Option::Some(prepared_description) = prepared_description {
                                object_writer.write::<_, _, 4>(&prepared_description);
                            }
                            if let ::core::option::Option::Some(prepared_buffers) = prepared_buffers {
                                object_writer.write::<_, _, 4>(&prepared_buffers);
                            }
                            if let ::core::option::Option::Some(prepared_metadata) = prepared_metadata {
                                object_writer.write::<_, _, 4>(&prepared_metadata);
                            }
                            if let ::core::option::Option::Some(prepared_signatures) = prepared_signatures {
                                object_writer.write::<_, _, 4>(&prepared_signatures);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAs<::planus::Offset<Model>> for Model {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> ::planus::Offset<Model> {
            ::planus::WriteAsOffset::prepare(self, builder)
        }
    }
    impl ::planus::WriteAsOptional<::planus::Offset<Model>> for Model {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::core::option::Option<::planus::Offset<Model>> {
            ::core::option::Option::Some(::planus::WriteAsOffset::prepare(self, builder))
        }
    }
    impl ::planus::WriteAsOffset<Model> for Model {
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> ::planus::Offset<Model> {
            Model::create(
                builder,
                self.version,
                &self.operator_codes,
                &self.subgraphs,
                &self.description,
                &self.buffers,
                &self.metadata,
                &self.signatures,
            )
        }
    }
    #[derive(Copy, Clone)]
    pub struct ModelRef<'a>(#[allow(dead_code)] ::planus::table_reader::Table<'a>);
    impl<'a> ModelRef<'a> {
        #[inline]
        pub fn version(&self) -> ::planus::Result<u32> {
            ::core::result::Result::Ok(
                self.0.access(0, "Model", "version")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn operator_codes(
            &self,
        ) -> ::planus::Result<
            ::planus::Vector<'a, ::planus::Result<self::OperatorCodeRef<'a>>>,
        > {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(1, "Model", "operator_codes")?
                    .unwrap_or(::planus::Vector::new_empty()),
            )
        }
        #[inline]
        pub fn subgraphs(
            &self,
        ) -> ::planus::Result<
            ::planus::Vector<'a, ::planus::Result<self::SubgraphRef<'a>>>,
        > {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(2, "Model", "subgraphs")?
                    .unwrap_or(::planus::Vector::new_empty()),
            )
        }
        #[inline]
        pub fn description(
            &self,
        ) -> ::planus::Result<::core::option::Option<&'a ::core::primitive::str>> {
            self.0.access(3, "Model", "description")
        }
        #[inline]
        pub fn buffers(
            &self,
        ) -> ::planus::Result<
            ::planus::Vector<'a, ::planus::Result<self::BufferRef<'a>>>,
        > {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(4, "Model", "buffers")?
                    .unwrap_or(::planus::Vector::new_empty()),
            )
        }
        #[inline]
        pub fn metadata(
            &self,
        ) -> ::planus::Result<
            ::core::option::Option<
                ::planus::Vector<'a, ::planus::Result<self::MetadataRef<'a>>>,
            >,
        > {
            self.0.access(6, "Model", "metadata")
        }
        #[inline]
        pub fn signatures(
            &self,
        ) -> ::planus::Result<
            ::planus::Vector<'a, ::planus::Result<self::SignatureRef<'a>>>,
        > {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(7, "Model", "signatures")?
                    .unwrap_or(::planus::Vector::new_empty()),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for ModelRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("ModelRef");
            f.field("version", &self.version());
            f.field("operator_codes", &self.operator_codes());
            f.field("subgraphs", &self.subgraphs());
            if let ::core::option::Option::Some(field_description) = self
                .description()
                .transpose()
            {
                f.field("description", &field_description);
            }
            f.field("buffers", &self.buffers());
            if let ::core::option::Option::Some(field_metadata) = self
                .metadata()
                .transpose()
            {
                f.field("metadata", &field_metadata);
            }
            f.field("signatures", &self.signatures());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<ModelRef<'a>> for Model {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: ModelRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                version: ::core::convert::TryInto::try_into(value.version()?)?,
                operator_codes: value.operator_codes()?.to_vec_result()?,
                subgraphs: value.subgraphs()?.to_vec_result()?,
                description: value.description()?.map(::core::convert::Into::into),
                buffers: value.buffers()?.to_vec_result()?,
                metadata: if let ::core::option::Option::Some(metadata) = value
                    .metadata()?
                {
                    ::core::option::Option::Some(metadata.to_vec_result()?)
                } else {
                    ::core::option::Option::None
                },
                signatures: value.signatures()?.to_vec_result()?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for ModelRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    impl<'a> ::planus::VectorReadInner<'a> for ModelRef<'a> {
        type Error = ::planus::Error;
        const STRIDE: usize = 4;
        unsafe fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::planus::Result<Self> {
            ::planus::TableRead::from_buffer(buffer, offset)
                .map_err(|error_kind| {
                    error_kind
                        .with_error_location(
                            "[ModelRef]",
                            "get",
                            buffer.offset_from_start,
                        )
                })
        }
    }
    unsafe impl ::planus::VectorWrite<::planus::Offset<Model>> for Model {
        type Value = ::planus::Offset<Model>;
        const STRIDE: usize = 4;
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> Self::Value {
            ::planus::WriteAs::prepare(self, builder)
        }
        #[inline]
        unsafe fn write_values(
            values: &[::planus::Offset<Model>],
            bytes: *mut ::core::mem::MaybeUninit<u8>,
            buffer_position: u32,
        ) {
            let bytes = bytes as *mut [::core::mem::MaybeUninit<u8>; 4];
            for (i, v) in ::core::iter::Iterator::enumerate(values.iter()) {
                ::planus::WriteAsPrimitive::write(
                    v,
                    ::planus::Cursor::new(unsafe { &mut *bytes.add(i) }),
                    buffer_position - (Self::STRIDE * i) as u32,
                );
            }
        }
    }
    impl<'a> ::planus::ReadAsRoot<'a> for ModelRef<'a> {
        fn read_as_root(slice: &'a [u8]) -> ::planus::Result<Self> {
            ::planus::TableRead::from_buffer(
                    ::planus::SliceWithStartOffset {
                        buffer: slice,
                        offset_from_start: 0,
                    },
                    0,
                )
                .map_err(|error_kind| {
                    error_kind.with_error_location("[ModelRef]", "read_as_root", 0)
                })
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct OperatorCode {
        pub short_code: i8,
        pub custom_name: ::core::option::Option<::planus::alloc::string::String>,
        pub version: i32,
        pub code: i32,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for OperatorCode {
        fn default() -> Self {
            Self {
                short_code: 0,
                custom_name: ::core::default::Default::default(),
                version: 1,
                code: 0,
            }
        }
    }
    impl OperatorCode {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_short_code: impl ::planus::WriteAsDefault<i8, i8>,
            field_custom_name: impl ::planus::WriteAsOptional<
                ::planus::Offset<::core::primitive::str>,
            >,
            field_version: impl ::planus::WriteAsDefault<i32, i32>,
            field_code: impl ::planus::WriteAsDefault<i32, i32>,
        ) -> ::planus::Offset<Self> {
            let prepared_short_code = field_short_code.prepare(builder, &0);
            let prepared_custom_name = field_custom_name.prepare(builder);
            let prepared_version = field_version.prepare(builder, &1);
            let prepared_code = field_code.prepare(builder, &0);
            let mut table_writer: ::planus::table_writer::TableWriter<12> = ::core::default::Default::default();
            if prepared_custom_name.is_some() {
                table_writer.write_entry::<::planus::Offset<str>>(1);
            }
            if prepared_version.is_some() {
                table_writer.write_entry::<i32>(2);
            }
            if prepared_code.is_some() {
                table_writer.write_entry::<i32>(3);
            }
            if prepared_short_code.is_some() {
                table_writer.write_entry::<i8>(0);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_custom_name) = prepared_custom_name {
                                object_writer.write::<_, _, 4>(&prepared_custom_name);
                            }
                            if let ::core::option::Option::Some(prepared_version) = prepared_version {
                                object_writer.write::<_, _, 4>(&prepared_version);
                            }
                            if let ::core::option::Option::Some(prepared_code) = prepared_code {
                                object_writer.write::<_, _, 4>(&prepared_code);
                            }
                            if let ::core::option::Option::Some(prepared_short_code) = prepared_short_code {
                                object_writer.write::<_, _, 1>(&prepared_short_code);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAs<::planus::Offset<OperatorCode>> for OperatorCode {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<OperatorCode> {
            ::planus::WriteAsOffset::prepare(self, builder)
        }
    }
    impl ::planus::WriteAsOptional<::planus::Offset<OperatorCode>> for OperatorCode {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::core::option::Option<::planus::Offset<OperatorCode>> {
            ::core::option::Option::Some(::planus::WriteAsOffset::prepare(self, builder))
        }
    }
    impl ::planus::WriteAsOffset<OperatorCode> for OperatorCode {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<OperatorCode> {
            OperatorCode::create(
                builder,
                self.short_code,
                &self.custom_name,
                self.version,
                self.code,
            )
        }
    }
    #[derive(Copy, Clone)]
    pub struct OperatorCodeRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> OperatorCodeRef<'a> {
        #[inline]
        pub fn short_code(&self) -> ::planus::Result<i8> {
            ::core::result::Result::Ok(
                self.0.access(0, "OperatorCode", "short_code")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn custom_name(
            &self,
        ) -> ::planus::Result<::core::option::Option<&'a ::core::primitive::str>> {
            self.0.access(1, "OperatorCode", "custom_name")
        }
        #[inline]
        pub fn version(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(2, "OperatorCode", "version")?.unwrap_or(1),
            )
        }
        #[inline]
        pub fn code(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(3, "OperatorCode", "code")?.unwrap_or(0),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for OperatorCodeRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("OperatorCodeRef");
            f.field("short_code", &self.short_code());
            if let ::core::option::Option::Some(field_custom_name) = self
                .custom_name()
                .transpose()
            {
                f.field("custom_name", &field_custom_name);
            }
            f.field("version", &self.version());
            f.field("code", &self.code());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<OperatorCodeRef<'a>> for OperatorCode {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: OperatorCodeRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                short_code: ::core::convert::TryInto::try_into(value.short_code()?)?,
                custom_name: value.custom_name()?.map(::core::convert::Into::into),
                version: ::core::convert::TryInto::try_into(value.version()?)?,
                code: ::core::convert::TryInto::try_into(value.code()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for OperatorCodeRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    impl<'a> ::planus::VectorReadInner<'a> for OperatorCodeRef<'a> {
        type Error = ::planus::Error;
        const STRIDE: usize = 4;
        unsafe fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::planus::Result<Self> {
            ::planus::TableRead::from_buffer(buffer, offset)
                .map_err(|error_kind| {
                    error_kind
                        .with_error_location(
                            "[OperatorCodeRef]",
                            "get",
                            buffer.offset_from_start,
                        )
                })
        }
    }
    unsafe impl ::planus::VectorWrite<::planus::Offset<OperatorCode>> for OperatorCode {
        type Value = ::planus::Offset<OperatorCode>;
        const STRIDE: usize = 4;
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> Self::Value {
            ::planus::WriteAs::prepare(self, builder)
        }
        #[inline]
        unsafe fn write_values(
            values: &[::planus::Offset<OperatorCode>],
            bytes: *mut ::core::mem::MaybeUninit<u8>,
            buffer_position: u32,
        ) {
            let bytes = bytes as *mut [::core::mem::MaybeUninit<u8>; 4];
            for (i, v) in ::core::iter::Iterator::enumerate(values.iter()) {
                ::planus::WriteAsPrimitive::write(
                    v,
                    ::planus::Cursor::new(unsafe { &mut *bytes.add(i) }),
                    buffer_position - (Self::STRIDE * i) as u32,
                );
            }
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct Subgraph {
        pub tensors: ::core::option::Option<::planus::alloc::vec::Vec<self::Tensor>>,
        pub inputs: ::core::option::Option<::planus::alloc::vec::Vec<i32>>,
        pub outputs: ::core::option::Option<::planus::alloc::vec::Vec<i32>>,
        pub operators: ::core::option::Option<::planus::alloc::vec::Vec<self::Operator>>,
        pub name: ::core::option::Option<::planus::alloc::string::String>,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for Subgraph {
        fn default() -> Self {
            Self {
                tensors: ::core::default::Default::default(),
                inputs: ::core::default::Default::default(),
                outputs: ::core::default::Default::default(),
                operators: ::core::default::Default::default(),
                name: ::core::default::Default::default(),
            }
        }
    }
    impl Subgraph {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_tensors: impl ::planus::WriteAsOptional<
                ::planus::Offset<[::planus::Offset<self::Tensor>]>,
            >,
            field_inputs: impl ::planus::WriteAsOptional<::planus::Offset<[i32]>>,
            field_outputs: impl ::planus::WriteAsOptional<::planus::Offset<[i32]>>,
            field_operators: impl ::planus::WriteAsOptional<
                ::planus::Offset<[::planus::Offset<self::Operator>]>,
            >,
            field_name: impl ::planus::WriteAsOptional<
                ::planus::Offset<::core::primitive::str>,
            >,
        ) -> ::planus::Offset<Self> {
            let prepared_tensors = field_tensors.prepare(builder);
            let prepared_inputs = field_inputs.prepare(builder);
            let prepared_outputs = field_outputs.prepare(builder);
            let prepared_operators = field_operators.prepare(builder);
            let prepared_name = field_name.prepare(builder);
            let mut table_writer: ::planus::table_writer::TableWriter<14> = ::core::default::Default::default();
            if prepared_tensors.is_some() {
                table_writer
                    .write_entry::<
                        ::planus::Offset<[::planus::Offset<self::Tensor>]>,
                    >(0);
            }
            if prepared_inputs.is_some() {
                table_writer.write_entry::<::planus::Offset<[i32]>>(1);
            }
            if prepared_outputs.is_some() {
                table_writer.write_entry::<::planus::Offset<[i32]>>(2);
            }
            if prepared_operators.is_some() {
                table_writer
                    .write_entry::<
                        ::planus::Offset<[::planus::Offset<self::Operator>]>,
                    >(3);
            }
            if prepared_name.is_some() {
                table_writer.write_entry::<::planus::Offset<str>>(4);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_tensors) = prepared_tensors {
                                object_writer.write::<_, _, 4>(&prepared_tensors);
                            }
                            if let ::core::option::Option::Some(prepared_inputs) = prepared_inputs {
                                object_writer.write::<_, _, 4>(&prepared_inputs);
                            }
                            if let ::core::option::Option::Some(prepared_outputs) = prepared_outputs {
                                object_writer.write::<_, _, 4>(&prepared_outputs);
                            }
                            if let ::core::option::Option::Some(prepared_operators) = prepared_operators {
                                object_writer.write::<_, _, 4>(&prepared_operators);
                            }
                            if let ::core::option::Option::Some(prepared_name) = prepared_name {
                                object_writer.write::<_, _, 4>(&prepared_name);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAs<::planus::Offset<Subgraph>> for Subgraph {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<Subgraph> {
            ::planus::WriteAsOffset::prepare(self, builder)
        }
    }
    impl ::planus::WriteAsOptional<::planus::Offset<Subgraph>> for Subgraph {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::core::option::Option<::planus::Offset<Subgraph>> {
            ::core::option::Option::Some(::planus::WriteAsOffset::prepare(self, builder))
        }
    }
    impl ::planus::WriteAsOffset<Subgraph> for Subgraph {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<Subgraph> {
            Subgraph::create(
                builder,
                &self.tensors,
                &self.inputs,
                &self.outputs,
                &self.operators,
                &self.name,
            )
        }
    }
    #[derive(Copy, Clone)]
    pub struct SubgraphRef<'a>(#[allow(dead_code)] ::planus::table_reader::Table<'a>);
    impl<'a> SubgraphRef<'a> {
        #[inline]
        pub fn tensors(
            &self,
        ) -> ::planus::Result<
            ::core::option::Option<
                ::planus::Vector<'a, ::planus::Result<self::TensorRef<'a>>>,
            >,
        > {
            self.0.access(0, "Subgraph", "tensors")
        }
        #[inline]
        pub fn inputs(
            &self,
        ) -> ::planus::Result<::core::option::Option<::planus::Vector<'a, i32>>> {
            self.0.access(1, "Subgraph", "inputs")
        }
        #[inline]
        pub fn outputs(
            &self,
        ) -> ::planus::Result<::core::option::Option<::planus::Vector<'a, i32>>> {
            self.0.access(2, "Subgraph", "outputs")
        }
        #[inline]
        pub fn operators(
            &self,
        ) -> ::planus::Result<
            ::core::option::Option<
                ::planus::Vector<'a, ::planus::Result<self::OperatorRef<'a>>>,
            >,
        > {
            self.0.access(3, "Subgraph", "operators")
        }
        #[inline]
        pub fn name(
            &self,
        ) -> ::planus::Result<::core::option::Option<&'a ::core::primitive::str>> {
            self.0.access(4, "Subgraph", "name")
        }
    }
    impl<'a> ::core::fmt::Debug for SubgraphRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("SubgraphRef");
            if let ::core::option::Option::Some(field_tensors) = self
                .tensors()
                .transpose()
            {
                f.field("tensors", &field_tensors);
            }
            if let ::core::option::Option::Some(field_inputs) = self.inputs().transpose()
            {
                f.field("inputs", &field_inputs);
            }
            if let ::core::option::Option::Some(field_outputs) = self
                .outputs()
                .transpose()
            {
                f.field("outputs", &field_outputs);
            }
            if let ::core::option::Option::Some(field_operators) = self
                .operators()
                .transpose()
            {
                f.field("operators", &field_operators);
            }
            if let ::core::option::Option::Some(field_name) = self.name().transpose() {
                f.field("name", &field_name);
            }
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<SubgraphRef<'a>> for Subgraph {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: SubgraphRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                tensors: if let ::core::option::Option::Some(tensors) = value.tensors()?
                {
                    ::core::option::Option::Some(tensors.to_vec_result()?)
                } else {
                    ::core::option::Option::None
                },
                inputs: if let ::core::option::Option::Some(inputs) = value.inputs()? {
                    ::core::option::Option::Some(inputs.to_vec()?)
                } else {
                    ::core::option::Option::None
                },
                outputs: if let ::core::option::Option::Some(outputs) = value.outputs()?
                {
                    ::core::option::Option::Some(outputs.to_vec()?)
                } else {
                    ::core::option::Option::None
                },
                operators: if let ::core::option::Option::Some(operators) = value
                    .operators()?
                {
                    ::core::option::Option::Some(operators.to_vec_result()?)
                } else {
                    ::core::option::Option::None
                },
                name: value.name()?.map(::core::convert::Into::into),
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for SubgraphRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    impl<'a> ::planus::VectorReadInner<'a> for SubgraphRef<'a> {
        type Error = ::planus::Error;
        const STRIDE: usize = 4;
        unsafe fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::planus::Result<Self> {
            ::planus::TableRead::from_buffer(buffer, offset)
                .map_err(|error_kind| {
                    error_kind
                        .with_error_location(
                            "[SubgraphRef]",
                            "get",
                            buffer.offset_from_start,
                        )
                })
        }
    }
    unsafe impl ::planus::VectorWrite<::planus::Offset<Subgraph>> for Subgraph {
        type Value = ::planus::Offset<Subgraph>;
        const STRIDE: usize = 4;
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> Self::Value {
            ::planus::WriteAs::prepare(self, builder)
        }
        #[inline]
        unsafe fn write_values(
            values: &[::planus::Offset<Subgraph>],
            bytes: *mut ::core::mem::MaybeUninit<u8>,
            buffer_position: u32,
        ) {
            let bytes = bytes as *mut [::core::mem::MaybeUninit<u8>; 4];
            for (i, v) in ::core::iter::Iterator::enumerate(values.iter()) {
                ::planus::WriteAsPrimitive::write(
                    v,
                    ::planus::Cursor::new(unsafe { &mut *bytes.add(i) }),
                    buffer_position - (Self::STRIDE * i) as u32,
                );
            }
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct Operator {
        pub code_index: u32,
        pub inputs: ::core::option::Option<::planus::alloc::vec::Vec<i32>>,
        pub outputs: ::core::option::Option<::planus::alloc::vec::Vec<i32>>,
        pub options: ::core::option::Option<self::Options>,
        pub custom_options: ::core::option::Option<::planus::alloc::vec::Vec<u8>>,
        pub custom_options_format: i8,
        pub mutated_inputs: ::core::option::Option<::planus::alloc::vec::Vec<bool>>,
        pub intermediates: ::core::option::Option<::planus::alloc::vec::Vec<i32>>,
        pub custom_options_offset: u64,
        pub custom_options_size: u64,
        pub later_options: ::core::option::Option<self::LaterOptions>,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for Operator {
        fn default() -> Self {
            Self {
                code_index: 0,
                inputs: ::core::default::Default::default(),
                outputs: ::core::default::Default::default(),
                options: ::core::default::Default::default(),
                custom_options: ::core::default::Default::default(),
                custom_options_format: 0,
                mutated_inputs: ::core::default::Default::default(),
                intermediates: ::core::default::Default::default(),
                custom_options_offset: 0,
                custom_options_size: 0,
                later_options: ::core::default::Default::default(),
            }
        }
    }
    impl Operator {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_code_index: impl ::planus::WriteAsDefault<u32, u32>,
            field_inputs: impl ::planus::WriteAsOptional<::planus::Offset<[i32]>>,
            field_outputs: impl ::planus::WriteAsOptional<::planus::Offset<[i32]>>,
            field_options: impl ::planus::WriteAsOptionalUnion<self::Options>,
            field_custom_options: impl ::planus::WriteAsOptional<::planus::Offset<[u8]>>,
            field_custom_options_format: impl ::planus::WriteAsDefault<i8, i8>,
            field_mutated_inputs: impl ::planus::WriteAsOptional<
                ::planus::Offset<[bool]>,
            >,
            field_intermediates: impl ::planus::WriteAsOptional<::planus::Offset<[i32]>>,
            field_custom_options_offset: impl ::planus::WriteAsDefault<u64, u64>,
            field_custom_options_size: impl ::planus::WriteAsDefault<u64, u64>,
            field_later_options: impl ::planus::WriteAsOptionalUnion<self::LaterOptions>,
        ) -> ::planus::Offset<Self> {
            let prepared_code_index = field_code_index.prepare(builder, &0);
            let prepared_inputs = field_inputs.prepare(builder);
            let prepared_outputs = field_outputs.prepare(builder);
            let prepared_options = field_options.prepare(builder);
            let prepared_custom_options = field_custom_options.prepare(builder);
            let prepared_custom_options_format = field_custom_options_format
                .prepare(builder, &0);
            let prepared_mutated_inputs = field_mutated_inputs.prepare(builder);
            let prepared_intermediates = field_intermediates.prepare(builder);
            let prepared_custom_options_offset = field_custom_options_offset
                .prepare(builder, &0);
            let prepared_custom_options_size = field_custom_options_size
                .prepare(builder, &0);
            let prepared_later_options = field_later_options.prepare(builder);
            let mut table_writer: ::planus::table_writer::TableWriter<30> = ::core::default::Default::default();
            if prepared_custom_options_offset.is_some() {
                table_writer.write_entry::<u64>(9);
            }
            if prepared_custom_options_size.is_some() {
                table_writer.write_entry::<u64>(10);
            }
            if prepared_code_index.is_some() {
                table_writer.write_entry::<u32>(0);
            }
            if prepared_inputs.is_some() {
                table_writer.write_entry::<::planus::Offset<[i32]>>(1);
            }
            if prepared_outputs.is_some() {
                table_writer.write_entry::<::planus::Offset<[i32]>>(2);
            }
            if prepared_options.is_some() {
                table_writer.write_entry::<::planus::Offset<self::Options>>(4);
            }
            if prepared_custom_options.is_some() {
                table_writer.write_entry::<::planus::Offset<[u8]>>(5);
            }
            if prepared_mutated_inputs.is_some() {
                table_writer.write_entry::<::planus::Offset<[bool]>>(7);
            }
            if prepared_intermediates.is_some() {
                table_writer.write_entry::<::planus::Offset<[i32]>>(8);
            }
            if prepared_later_options.is_some() {
                table_writer.write_entry::<::planus::Offset<self::LaterOptions>>(12);
            }
            if prepared_options.is_some() {
                table_writer.write_entry::<u8>(3);
            }
            if prepared_custom_options_format.is_some() {
                table_writer.write_entry::<i8>(6);
            }
            if prepared_later_options.is_some() {
                table_writer.write_entry::<u8>(11);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(
                                prepared_custom_options_offset,
                            ) = prepared_custom_options_offset {
                                object_writer
                                    .write::<_, _, 8>(&prepared_custom_options_offset);
                            }
                            if let ::core::option::Option::Some(
                                prepared_custom_options_size,
                            ) = prepared_custom_options_size {
                                object_writer
                                    .write::<_, _, 8>(&prepared_custom_options_size);
                            }
                            if let ::core::option::Option::Some(prepared_code_index) = prepared_code_index {
                                object_writer.write::<_, _, 4>(&prepared_code_index);
                            }
                            if let ::core::option::Option::Some(prepared_inputs) = prepared_inputs {
                                object_writer.write::<_, _, 4>(&prepared_inputs);
                            }
                            if let ::core::option::Option::Some(prepared_outputs) = prepared_outputs {
                                object_writer.write::<_, _, 4>(&prepared_outputs);
                            }
                            if let ::core::option::Option::Some(prepared_options) = prepared_options {
                                object_writer.write::<_, _, 4>(&prepared_options.offset());
                            }
                            if let ::core::option::Option::Some(
                                prepared_custom_options,
                            ) = prepared_custom_options {
                                object_writer.write::<_, _, 4>(&prepared_custom_options);
                            }
                            if let ::core::option::Option::Some(
                                prepared_mutated_inputs,
                            ) = prepared_mutated_inputs {
                                object_writer.write::<_, _, 4>(&prepared_mutated_inputs);
                            }
                            if let ::core::option::Option::Some(
                                prepared_intermediates,
                            ) = prepared_intermediates {
                                object_writer.write::<_, _, 4>(&prepared_intermediates);
                            }
                            if let ::core::option::Option::Some(
                                prepared_later_options,
                            ) = prepared_later_options {
                                object_writer
                                    .write::<_, _, 4>(&prepared_later_options.offset());
                            }
                            if let ::core::option::Option::Some(prepared_options) = prepared_options {
                                object_writer.write::<_, _, 1>(&prepared_options.tag());
                            }
                            if let ::core::option::Option::Some(
                                prepared_custom_options_format,
                            ) = prepared_custom_options_format {
                                object_writer
                                    .write::<_, _, 1>(&prepared_custom_options_format);
                            }
                            if let ::core::option::Option::Some(
                                prepared_later_options,
                            ) = prepared_later_options {
                                object_writer
                                    .write::<_, _, 1>(&prepared_later_options.tag());
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAs<::planus::Offset<Operator>> for Operator {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<Operator> {
            ::planus::WriteAsOffset::prepare(self, builder)
        }
    }
    impl ::planus::WriteAsOptional<::planus::Offset<Operator>> for Operator {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::core::option::Option<::planus::Offset<Operator>> {
            ::core::option::Option::Some(::planus::WriteAsOffset::prepare(self, builder))
        }
    }
    impl ::planus::WriteAsOffset<Operator> for Operator {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<Operator> {
            Operator::create(
                builder,
                self.code_index,
                &self.inputs,
                &self.outputs,
                &self.options,
                &self.custom_options,
                self.custom_options_format,
                &self.mutated_inputs,
                &self.intermediates,
                self.custom_options_offset,
                self.custom_options_size,
                &self.later_options,
            )
        }
    }
    #[derive(Copy, Clone)]
    pub struct OperatorRef<'a>(#[allow(dead_code)] ::planus::table_reader::Table<'a>);
    impl<'a> OperatorRef<'a> {
        #[inline]
        pub fn code_index(&self) -> ::planus::Result<u32> {
            ::core::result::Result::Ok(
                self.0.access(0, "Operator", "code_index")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn inputs(
            &self,
        ) -> ::planus::Result<::core::option::Option<::planus::Vector<'a, i32>>> {
            self.0.access(1, "Operator", "inputs")
        }
        #[inline]
        pub fn outputs(
            &self,
        ) -> ::planus::Result<::core::option::Option<::planus::Vector<'a, i32>>> {
            self.0.access(2, "Operator", "outputs")
        }
        #[inline]
        pub fn options(
            &self,
        ) -> ::planus::Result<::core::option::Option<self::OptionsRef<'a>>> {
            self.0.access_union(3, "Operator", "options")
        }
        #[inline]
        pub fn custom_options(
            &self,
        ) -> ::planus::Result<::core::option::Option<&'a [u8]>> {
            self.0.access(5, "Operator", "custom_options")
        }
        #[inline]
        pub fn custom_options_format(&self) -> ::planus::Result<i8> {
            ::core::result::Result::Ok(
                self.0.access(6, "Operator", "custom_options_format")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn mutated_inputs(
            &self,
        ) -> ::planus::Result<::core::option::Option<::planus::Vector<'a, bool>>> {
            self.0.access(7, "Operator", "mutated_inputs")
        }
        #[inline]
        pub fn intermediates(
            &self,
        ) -> ::planus::Result<::core::option::Option<::planus::Vector<'a, i32>>> {
            self.0.access(8, "Operator", "intermediates")
        }
        #[inline]
        pub fn custom_options_offset(&self) -> ::planus::Result<u64> {
            ::core::result::Result::Ok(
                self.0.access(9, "Operator", "custom_options_offset")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn custom_options_size(&self) -> ::planus::Result<u64> {
            ::core::result::Result::Ok(
                self.0.access(10, "Operator", "custom_options_size")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn later_options(
            &self,
        ) -> ::planus::Result<::core::option::Option<self::LaterOptionsRef<'a>>> {
            self.0.access_union(11, "Operator", "later_options")
        }
    }
    impl<'a> ::core::fmt::Debug for OperatorRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("OperatorRef");
            f.field("code_index", &self.code_index());
            if let ::core::option::Option::Some(field_inputs) = self.inputs().transpose()
            {
                f.field("inputs", &field_inputs);
            }
            if let ::core::option::Option::Some(field_outputs) = self
                .outputs()
                .transpose()
            {
                f.field("outputs", &field_outputs);
            }
            if let ::core::option::Option::Some(field_options) = self
                .options()
                .transpose()
            {
                f.field("options", &field_options);
            }
            if let ::core::option::Option::Some(field_custom_options) = self
                .custom_options()
                .transpose()
            {
                f.field("custom_options", &field_custom_options);
            }
            f.field("custom_options_format", &self.custom_options_format());
            if let ::core::option::Option::Some(field_mutated_inputs) = self
                .mutated_inputs()
                .transpose()
            {
                f.field("mutated_inputs", &field_mutated_inputs);
            }
            if let ::core::option::Option::Some(field_intermediates) = self
                .intermediates()
                .transpose()
            {
                f.field("intermediates", &field_intermediates);
            }
            f.field("custom_options_offset", &self.custom_options_offset());
            f.field("custom_options_size", &self.custom_options_size());
            if let ::core::option::Option::Some(field_later_options) = self
                .later_options()
                .transpose()
            {
                f.field("later_options", &field_later_options);
            }
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<OperatorRef<'a>> for Operator {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: OperatorRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                code_index: ::core::convert::TryInto::try_into(value.code_index()?)?,
                inputs: if let ::core::option::Option::Some(inputs) = value.inputs()? {
                    ::core::option::Option::Some(inputs.to_vec()?)
                } else {
                    ::core::option::Option::None
                },
                outputs: if let ::core::option::Option::Some(outputs) = value.outputs()?
                {
                    ::core::option::Option::Some(outputs.to_vec()?)
                } else {
                    ::core::option::Option::None
                },
                options: if let ::core::option::Option::Some(options) = value.options()?
                {
                    ::core::option::Option::Some(
                        ::core::convert::TryInto::try_into(options)?,
                    )
                } else {
                    ::core::option::Option::None
                },
                custom_options: value.custom_options()?.map(|v| v.to_vec()),
                custom_options_format: ::core::convert::TryInto::try_into(
                    value.custom_options_format()?,
                )?,
                mutated_inputs: if let ::core::option::Option::Some(mutated_inputs) = value
                    .mutated_inputs()?
                {
                    ::core::option::Option::Some(mutated_inputs.to_vec()?)
                } else {
                    ::core::option::Option::None
                },
                intermediates: if let ::core::option::Option::Some(intermediates) = value
                    .intermediates()?
                {
                    ::core::option::Option::Some(intermediates.to_vec()?)
                } else {
                    ::core::option::Option::None
                },
                custom_options_offset: ::core::convert::TryInto::try_into(
                    value.custom_options_offset()?,
                )?,
                custom_options_size: ::core::convert::TryInto::try_into(
                    value.custom_options_size()?,
                )?,
                later_options: if let ::core::option::Option::Some(later_options) = value
                    .later_options()?
                {
                    ::core::option::Option::Some(
                        ::core::convert::TryInto::try_into(later_options)?,
                    )
                } else {
                    ::core::option::Option::None
                },
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for OperatorRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    impl<'a> ::planus::VectorReadInner<'a> for OperatorRef<'a> {
        type Error = ::planus::Error;
        const STRIDE: usize = 4;
        unsafe fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::planus::Result<Self> {
            ::planus::TableRead::from_buffer(buffer, offset)
                .map_err(|error_kind| {
                    error_kind
                        .with_error_location(
                            "[OperatorRef]",
                            "get",
                            buffer.offset_from_start,
                        )
                })
        }
    }
    unsafe impl ::planus::VectorWrite<::planus::Offset<Operator>> for Operator {
        type Value = ::planus::Offset<Operator>;
        const STRIDE: usize = 4;
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> Self::Value {
            ::planus::WriteAs::prepare(self, builder)
        }
        #[inline]
        unsafe fn write_values(
            values: &[::planus::Offset<Operator>],
            bytes: *mut ::core::mem::MaybeUninit<u8>,
            buffer_position: u32,
        ) {
            let bytes = bytes as *mut [::core::mem::MaybeUninit<u8>; 4];
            for (i, v) in ::core::iter::Iterator::enumerate(values.iter()) {
                ::planus::WriteAsPrimitive::write(
                    v,
                    ::planus::Cursor::new(unsafe { &mut *bytes.add(i) }),
                    buffer_position - (Self::STRIDE * i) as u32,
                );
            }
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct Tensor {
        pub shape: ::core::option::Option<::planus::alloc::vec::Vec<i32>>,
        pub dtype: self::DType,
        pub buffer: u32,
        pub name: ::core::option::Option<::planus::alloc::string::String>,
        pub quantization: ::core::option::Option<
            ::planus::alloc::boxed::Box<self::Quantization>,
        >,
        pub is_variable: bool,
        pub sparsity: ::core::option::Option<
            ::planus::alloc::boxed::Box<self::Sparsity>,
        >,
        pub shape_signature: ::core::option::Option<::planus::alloc::vec::Vec<i32>>,
        pub has_rank: bool,
        pub variant_tensors: ::core::option::Option<
            ::planus::alloc::vec::Vec<self::Unread>,
        >,
        pub external_buffer: u32,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for Tensor {
        fn default() -> Self {
            Self {
                shape: ::core::default::Default::default(),
                dtype: self::DType::F32,
                buffer: 0,
                name: ::core::default::Default::default(),
                quantization: ::core::default::Default::default(),
                is_variable: false,
                sparsity: ::core::default::Default::default(),
                shape_signature: ::core::default::Default::default(),
                has_rank: false,
                variant_tensors: ::core::default::Default::default(),
                external_buffer: 0,
            }
        }
    }
    impl Tensor {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_shape: impl ::planus::WriteAsOptional<::planus::Offset<[i32]>>,
            field_dtype: impl ::planus::WriteAsDefault<self::DType, self::DType>,
            field_buffer: impl ::planus::WriteAsDefault<u32, u32>,
            field_name: impl ::planus::WriteAsOptional<
                ::planus::Offset<::core::primitive::str>,
            >,
            field_quantization: impl ::planus::WriteAsOptional<
                ::planus::Offset<self::Quantization>,
            >,
            field_is_variable: impl ::planus::WriteAsDefault<bool, bool>,
            field_sparsity: impl ::planus::WriteAsOptional<
                ::planus::Offset<self::Sparsity>,
            >,
            field_shape_signature: impl ::planus::WriteAsOptional<
                ::planus::Offset<[i32]>,
            >,
            field_has_rank: impl ::planus::WriteAsDefault<bool, bool>,
            field_variant_tensors: impl ::planus::WriteAsOptional<
                ::planus::Offset<[::planus::Offset<self::Unread>]>,
            >,
            field_external_buffer: impl ::planus::WriteAsDefault<u32, u32>,
        ) -> ::planus::Offset<Self> {
            let prepared_shape = field_shape.prepare(builder);
            let prepared_dtype = field_dtype.prepare(builder, &self::DType::F32);
            let prepared_buffer = field_buffer.prepare(builder, &0);
            let prepared_name = field_name.prepare(builder);
            let prepared_quantization = field_quantization.prepare(builder);
            let prepared_is_variable = field_is_variable.prepare(builder, &false);
            let prepared_sparsity = field_sparsity.prepare(builder);
            let prepared_shape_signature = field_shape_signature.prepare(builder);
            let prepared_has_rank = field_has_rank.prepare(builder, &false);
            let prepared_variant_tensors = field_variant_tensors.prepare(builder);
            let prepared_external_buffer = field_external_buffer.prepare(builder, &0);
            let mut table_writer: ::planus::table_writer::TableWriter<26> = ::core::default::Default::default();
            if prepared_shape.is_some() {
                table_writer.write_entry::<::planus::Offset<[i32]>>(0);
            }
            if prepared_buffer.is_some() {
                table_writer.write_entry::<u32>(2);
            }
            if prepared_name.is_some() {
                table_writer.write_entry::<::planus::Offset<str>>(3);
            }
            if prepared_quantization.is_some() {
                table_writer.write_entry::<::planus::Offset<self::Quantization>>(4);
            }
            if prepared_sparsity.is_some() {
                table_writer.write_entry::<::planus::Offset<self::Sparsity>>(6);
            }
            if prepared_shape_signature.is_some() {
                table_writer.write_entry::<::planus::Offset<[i32]>>(7);
            }
            if prepared_variant_tensors.is_some() {
                table_writer
                    .write_entry::<
                        ::planus::Offset<[::planus::Offset<self::Unread>]>,
                    >(9);
            }
            if prepared_external_buffer.is_some() {
                table_writer.write_entry::<u32>(10);
            }
            if prepared_dtype.is_some() {
                table_writer.write_entry::<self::DType>(1);
            }
            if prepared_is_variable.is_some() {
                table_writer.write_entry::<bool>(5);
            }
            if prepared_has_rank.is_some() {
                table_writer.write_entry::<bool>(8);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_shape) = prepared_shape {
                                object_writer.write::<_, _, 4>(&prepared_shape);
                            }
                            if let ::core::option::Option::Some(prepared_buffer) = prepared_buffer {
                                object_writer.write::<_, _, 4>(&prepared_buffer);
                            }
                            if let ::core::option::Option::Some(prepared_name) = prepared_name {
                                object_writer.write::<_, _, 4>(&prepared_name);
                            }
                            if let ::core::option::Option::Some(prepared_quantization) = prepared_quantization {
                                object_writer.write::<_, _, 4>(&prepared_quantization);
                            }
                            if let ::core::option::Option::Some(prepared_sparsity) = prepared_sparsity {
                                object_writer.write::<_, _, 4>(&prepared_sparsity);
                            }
                            if let ::core::option::Option::Some(
                                prepared_shape_signature,
                            ) = prepared_shape_signature {
                                object_writer.write::<_, _, 4>(&prepared_shape_signature);
                            }
                            if let ::core::option::Option::Some(
                                prepared_variant_tensors,
                            ) = prepared_variant_tensors {
                                object_writer.write::<_, _, 4>(&prepared_variant_tensors);
                            }
                            if let ::core::option::Option::Some(
                                prepared_external_buffer,
                            ) = prepared_external_buffer {
                                object_writer.write::<_, _, 4>(&prepared_external_buffer);
                            }
                            if let ::core::option::Option::Some(prepared_dtype) = prepared_dtype {
                                object_writer.write::<_, _, 1>(&prepared_dtype);
                            }
                            if let ::core::option::Option::Some(prepared_is_variable) = prepared_is_variable {
                                object_writer.write::<_, _, 1>(&prepared_is_variable);
                            }
                            if let ::core::option::Option::Some(prepared_has_rank) = prepared_has_rank {
                                object_writer.write::<_, _, 1>(&prepared_has_rank);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAs<::planus::Offset<Tensor>> for Tensor {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> ::planus::Offset<Tensor> {
            ::planus::WriteAsOffset::prepare(self, builder)
        }
    }
    impl ::planus::WriteAsOptional<::planus::Offset<Tensor>> for Tensor {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::core::option::Option<::planus::Offset<Tensor>> {
            ::core::option::Option::Some(::planus::WriteAsOffset::prepare(self, builder))
        }
    }
    impl ::planus::WriteAsOffset<Tensor> for Tensor {
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> ::planus::Offset<Tensor> {
            Tensor::create(
                builder,
                &self.shape,
                self.dtype,
                self.buffer,
                &self.name,
                &self.quantization,
                self.is_variable,
                &self.sparsity,
                &self.shape_signature,
                self.has_rank,
                &self.variant_tensors,
                self.external_buffer,
            )
        }
    }
    #[derive(Copy, Clone)]
    pub struct TensorRef<'a>(#[allow(dead_code)] ::planus::table_reader::Table<'a>);
    impl<'a> TensorRef<'a> {
        #[inline]
        pub fn shape(
            &self,
        ) -> ::planus::Result<::core::option::Option<::planus::Vector<'a, i32>>> {
            self.0.access(0, "Tensor", "shape")
        }
        #[inline]
        pub fn dtype(&self) -> ::planus::Result<self::DType> {
            ::core::result::Result::Ok(
                self.0.access(1, "Tensor", "dtype")?.unwrap_or(self::DType::F32),
            )
        }
        #[inline]
        pub fn buffer(&self) -> ::planus::Result<u32> {
            ::core::result::Result::Ok(
                self.0.access(2, "Tensor", "buffer")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn name(
            &self,
        ) -> ::planus::Result<::core::option::Option<&'a ::core::primitive::str>> {
            self.0.access(3, "Tensor", "name")
        }
        #[inline]
        pub fn quantization(
            &self,
        ) -> ::planus::Result<::core::option::Option<self::QuantizationRef<'a>>> {
            self.0.access(4, "Tensor", "quantization")
        }
        #[inline]
        pub fn is_variable(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self.0.access(5, "Tensor", "is_variable")?.unwrap_or(false),
            )
        }
        #[inline]
        pub fn sparsity(
            &self,
        ) -> ::planus::Result<::core::option::Option<self::SparsityRef<'a>>> {
            self.0.access(6, "Tensor", "sparsity")
        }
        #[inline]
        pub fn shape_signature(
            &self,
        ) -> ::planus::Result<::core::option::Option<::planus::Vector<'a, i32>>> {
            self.0.access(7, "Tensor", "shape_signature")
        }
        #[inline]
        pub fn has_rank(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self.0.access(8, "Tensor", "has_rank")?.unwrap_or(false),
            )
        }
        #[inline]
        pub fn variant_tensors(
            &self,
        ) -> ::planus::Result<
            ::core::option::Option<
                ::planus::Vector<'a, ::planus::Result<self::UnreadRef<'a>>>,
            >,
        > {
            self.0.access(9, "Tensor", "variant_tensors")
        }
        #[inline]
        pub fn external_buffer(&self) -> ::planus::Result<u32> {
            ::core::result::Result::Ok(
                self.0.access(10, "Tensor", "external_buffer")?.unwrap_or(0),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for TensorRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("TensorRef");
            if let ::core::option::Option::Some(field_shape) = self.shape().transpose() {
                f.field("shape", &field_shape);
            }
            f.field("dtype", &self.dtype());
            f.field("buffer", &self.buffer());
            if let ::core::option::Option::Some(field_name) = self.name().transpose() {
                f.field("name", &field_name);
            }
            if let ::core::option::Option::Some(field_quantization) = self
                .quantization()
                .transpose()
            {
                f.field("quantization", &field_quantization);
            }
            f.field("is_variable", &self.is_variable());
            if let ::core::option::Option::Some(field_sparsity) = self
                .sparsity()
                .transpose()
            {
                f.field("sparsity", &field_sparsity);
            }
            if let ::core::option::Option::Some(field_shape_signature) = self
                .shape_signature()
                .transpose()
            {
                f.field("shape_signature", &field_shape_signature);
            }
            f.field("has_rank", &self.has_rank());
            if let ::core::option::Option::Some(field_variant_tensors) = self
                .variant_tensors()
                .transpose()
            {
                f.field("variant_tensors", &field_variant_tensors);
            }
            f.field("external_buffer", &self.external_buffer());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<TensorRef<'a>> for Tensor {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: TensorRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                shape: if let ::core::option::Option::Some(shape) = value.shape()? {
                    ::core::option::Option::Some(shape.to_vec()?)
                } else {
                    ::core::option::Option::None
                },
                dtype: ::core::convert::TryInto::try_into(value.dtype()?)?,
                buffer: ::core::convert::TryInto::try_into(value.buffer()?)?,
                name: value.name()?.map(::core::convert::Into::into),
                quantization: if let ::core::option::Option::Some(quantization) = value
                    .quantization()?
                {
                    ::core::option::Option::Some(
                        ::planus::alloc::boxed::Box::new(
                            ::core::convert::TryInto::try_into(quantization)?,
                        ),
                    )
                } else {
                    ::core::option::Option::None
                },
                is_variable: ::core::convert::TryInto::try_into(value.is_variable()?)?,
                sparsity: if let ::core::option::Option::Some(sparsity) = value
                    .sparsity()?
                {
                    ::core::option::Option::Some(
                        ::planus::alloc::boxed::Box::new(
                            ::core::convert::TryInto::try_into(sparsity)?,
                        ),
                    )
                } else {
                    ::core::option::Option::None
                },
                shape_signature: if let ::core::option::Option::Some(shape_signature) = value
                    .shape_signature()?
                {
                    ::core::option::Option::Some(shape_signature.to_vec()?)
                } else {
                    ::core::option::Option::None
                },
                has_rank: ::core::convert::TryInto::try_into(value.has_rank()?)?,
                variant_tensors: if let ::core::option::Option::Some(variant_tensors) = value
                    .variant_tensors()?
                {
                    ::core::option::Option::Some(variant_tensors.to_vec_result()?)
                } else {
                    ::core::option::Option::None
                },
                external_buffer: ::core::convert::TryInto::try_into(
                    value.external_buffer()?,
                )?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for TensorRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    impl<'a> ::planus::VectorReadInner<'a> for TensorRef<'a> {
        type Error = ::planus::Error;
        const STRIDE: usize = 4;
        unsafe fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::planus::Result<Self> {
            ::planus::TableRead::from_buffer(buffer, offset)
                .map_err(|error_kind| {
                    error_kind
                        .with_error_location(
                            "[TensorRef]",
                            "get",
                            buffer.offset_from_start,
                        )
                })
        }
    }
    unsafe impl ::planus::VectorWrite<::planus::Offset<Tensor>> for Tensor {
        type Value = ::planus::Offset<Tensor>;
        const STRIDE: usize = 4;
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> Self::Value {
            ::planus::WriteAs::prepare(self, builder)
        }
        #[inline]
        unsafe fn write_values(
            values: &[::planus::Offset<Tensor>],
            bytes: *mut ::core::mem::MaybeUninit<u8>,
            buffer_position: u32,
        ) {
            let bytes = bytes as *mut [::core::mem::MaybeUninit<u8>; 4];
            for (i, v) in ::core::iter::Iterator::enumerate(values.iter()) {
                ::planus::WriteAsPrimitive::write(
                    v,
                    ::planus::Cursor::new(unsafe { &mut *bytes.add(i) }),
                    buffer_position - (Self::STRIDE * i) as u32,
                );
            }
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct Quantization {
        pub min: ::core::option::Option<::planus::alloc::vec::Vec<f32>>,
        pub max: ::core::option::Option<::planus::alloc::vec::Vec<f32>>,
        pub scales: ::core::option::Option<::planus::alloc::vec::Vec<f32>>,
        pub zero_points: ::core::option::Option<::planus::alloc::vec::Vec<i64>>,
        pub details: ::core::option::Option<self::QuantizationDetails>,
        pub axis: i32,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for Quantization {
        fn default() -> Self {
            Self {
                min: ::core::default::Default::default(),
                max: ::core::default::Default::default(),
                scales: ::core::default::Default::default(),
                zero_points: ::core::default::Default::default(),
                details: ::core::default::Default::default(),
                axis: 0,
            }
        }
    }
    impl Quantization {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_min: impl ::planus::WriteAsOptional<::planus::Offset<[f32]>>,
            field_max: impl ::planus::WriteAsOptional<::planus::Offset<[f32]>>,
            field_scales: impl ::planus::WriteAsOptional<::planus::Offset<[f32]>>,
            field_zero_points: impl ::planus::WriteAsOptional<::planus::Offset<[i64]>>,
            field_details: impl ::planus::WriteAsOptionalUnion<
                self::QuantizationDetails,
            >,
            field_axis: impl ::planus::WriteAsDefault<i32, i32>,
        ) -> ::planus::Offset<Self> {
            let prepared_min = field_min.prepare(builder);
            let prepared_max = field_max.prepare(builder);
            let prepared_scales = field_scales.prepare(builder);
            let prepared_zero_points = field_zero_points.prepare(builder);
            let prepared_details = field_details.prepare(builder);
            let prepared_axis = field_axis.prepare(builder, &0);
            let mut table_writer: ::planus::table_writer::TableWriter<18> = ::core::default::Default::default();
            if prepared_min.is_some() {
                table_writer.write_entry::<::planus::Offset<[f32]>>(0);
            }
            if prepared_max.is_some() {
                table_writer.write_entry::<::planus::Offset<[f32]>>(1);
            }
            if prepared_scales.is_some() {
                table_writer.write_entry::<::planus::Offset<[f32]>>(2);
            }
            if prepared_zero_points.is_some() {
                table_writer.write_entry::<::planus::Offset<[i64]>>(3);
            }
            if prepared_details.is_some() {
                table_writer
                    .write_entry::<::planus::Offset<self::QuantizationDetails>>(5);
            }
            if prepared_axis.is_some() {
                table_writer.write_entry::<i32>(6);
            }
            if prepared_details.is_some() {
                table_writer.write_entry::<u8>(4);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_min) = prepared_min {
                                object_writer.write::<_, _, 4>(&prepared_min);
                            }
                            if let ::core::option::Option::Some(prepared_max) = prepared_max {
                                object_writer.write::<_, _, 4>(&prepared_max);
                            }
                            if let ::core::option::Option::Some(prepared_scales) = prepared_scales {
                                object_writer.write::<_, _, 4>(&prepared_scales);
                            }
                            if let ::core::option::Option::Some(prepared_zero_points) = prepared_zero_points {
                                object_writer.write::<_, _, 4>(&prepared_zero_points);
                            }
                            if let ::core::option::Option::Some(prepared_details) = prepared_details {
                                object_writer.write::<_, _, 4>(&prepared_details.offset());
                            }
                            if let ::core::option::Option::Some(prepared_axis) = prepared_axis {
                                object_writer.write::<_, _, 4>(&prepared_axis);
                            }
                            if let ::core::option::Option::Some(prepared_details) = prepared_details {
                                object_writer.write::<_, _, 1>(&prepared_details.tag());
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAs<::planus::Offset<Quantization>> for Quantization {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<Quantization> {
            ::planus::WriteAsOffset::prepare(self, builder)
        }
    }
    impl ::planus::WriteAsOptional<::planus::Offset<Quantization>> for Quantization {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::core::option::Option<::planus::Offset<Quantization>> {
            ::core::option::Option::Some(::planus::WriteAsOffset::prepare(self, builder))
        }
    }
    impl ::planus::WriteAsOffset<Quantization> for Quantization {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<Quantization> {
            Quantization::create(
                builder,
                &self.min,
                &self.max,
                &self.scales,
                &self.zero_points,
                &self.details,
                self.axis,
            )
        }
    }
    #[derive(Copy, Clone)]
    pub struct QuantizationRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> QuantizationRef<'a> {
        #[inline]
        pub fn min(
            &self,
        ) -> ::planus::Result<::core::option::Option<::planus::Vector<'a, f32>>> {
            self.0.access(0, "Quantization", "min")
        }
        #[inline]
        pub fn max(
            &self,
        ) -> ::planus::Result<::core::option::Option<::planus::Vector<'a, f32>>> {
            self.0.access(1, "Quantization", "max")
        }
        #[inline]
        pub fn scales(
            &self,
        ) -> ::planus::Result<::core::option::Option<::planus::Vector<'a, f32>>> {
            self.0.access(2, "Quantization", "scales")
        }
        #[inline]
        pub fn zero_points(
            &self,
        ) -> ::planus::Result<::core::option::Option<::planus::Vector<'a, i64>>> {
            self.0.access(3, "Quantization", "zero_points")
        }
        #[inline]
        pub fn details(
            &self,
        ) -> ::planus::Result<::core::option::Option<self::QuantizationDetailsRef<'a>>> {
            self.0.access_union(4, "Quantization", "details")
        }
        #[inline]
        pub fn axis(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(6, "Quantization", "axis")?.unwrap_or(0),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for QuantizationRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("QuantizationRef");
            if let ::core::option::Option::Some(field_min) = self.min().transpose() {
                f.field("min", &field_min);
            }
            if let ::core::option::Option::Some(field_max) = self.max().transpose() {
                f.field("max", &field_max);
            }
            if let ::core::option::Option::Some(field_scales) = self.scales().transpose()
            {
                f.field("scales", &field_scales);
            }
            if let ::core::option::Option::Some(field_zero_points) = self
                .zero_points()
                .transpose()
            {
                f.field("zero_points", &field_zero_points);
            }
            if let ::core::option::Option::Some(field_details) = self
                .details()
                .transpose()
            {
                f.field("details", &field_details);
            }
            f.field("axis", &self.axis());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<QuantizationRef<'a>> for Quantization {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: QuantizationRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                min: if let ::core::option::Option::Some(min) = value.min()? {
                    ::core::option::Option::Some(min.to_vec()?)
                } else {
                    ::core::option::Option::None
                },
                max: if let ::core::option::Option::Some(max) = value.max()? {
                    ::core::option::Option::Some(max.to_vec()?)
                } else {
                    ::core::option::Option::None
                },
                scales: if let ::core::option::Option::Some(scales) = value.scales()? {
                    ::core::option::Option::Some(scales.to_vec()?)
                } else {
                    ::core::option::Option::None
                },
                zero_points: if let ::core::option::Option::Some(zero_points) = value
                    .zero_points()?
                {
                    ::core::option::Option::Some(zero_points.to_vec()?)
                } else {
                    ::core::option::Option::None
                },
                details: if let ::core::option::Option::Some(details) = value.details()?
                {
                    ::core::option::Option::Some(
                        ::core::convert::TryInto::try_into(details)?,
                    )
                } else {
                    ::core::option::Option::None
                },
                axis: ::core::convert::TryInto::try_into(value.axis()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for QuantizationRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    impl<'a> ::planus::VectorReadInner<'a> for QuantizationRef<'a> {
        type Error = ::planus::Error;
        const STRIDE: usize = 4;
        unsafe fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::planus::Result<Self> {
            ::planus::TableRead::from_buffer(buffer, offset)
                .map_err(|error_kind| {
                    error_kind
                        .with_error_location(
                            "[QuantizationRef]",
                            "get",
                            buffer.offset_from_start,
                        )
                })
        }
    }
    unsafe impl ::planus::VectorWrite<::planus::Offset<Quantization>> for Quantization {
        type Value = ::planus::Offset<Quantization>;
        const STRIDE: usize = 4;
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> Self::Value {
            ::planus::WriteAs::prepare(self, builder)
        }
        #[inline]
        unsafe fn write_values(
            values: &[::planus::Offset<Quantization>],
            bytes: *mut ::core::mem::MaybeUninit<u8>,
            buffer_position: u32,
        ) {
            let bytes = bytes as *mut [::core::mem::MaybeUninit<u8>; 4];
            for (i, v) in ::core::iter::Iterator::enumerate(values.iter()) {
                ::planus::WriteAsPrimitive::write(
                    v,
                    ::planus::Cursor::new(unsafe { &mut *bytes.add(i) }),
                    buffer_position - (Self::STRIDE * i) as u32,
                );
            }
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub enum QuantizationDetails {
        Custom(::planus::alloc::boxed::Box<self::Unread>),
        Blockwise(::planus::alloc::boxed::Box<self::Blockwise>),
        MultiAxis(::planus::alloc::boxed::Box<self::Unread>),
    }
    impl QuantizationDetails {
        #[inline]
        pub fn create_custom(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(1, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_blockwise(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Blockwise>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(2, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_multi_axis(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(3, value.prepare(builder).downcast())
        }
    }
    impl ::planus::WriteAsUnion<QuantizationDetails> for QuantizationDetails {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::UnionOffset<Self> {
            match self {
                Self::Custom(value) => Self::create_custom(builder, value),
                Self::Blockwise(value) => Self::create_blockwise(builder, value),
                Self::MultiAxis(value) => Self::create_multi_axis(builder, value),
            }
        }
    }
    impl ::planus::WriteAsOptionalUnion<QuantizationDetails> for QuantizationDetails {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::core::option::Option<::planus::UnionOffset<Self>> {
            ::core::option::Option::Some(::planus::WriteAsUnion::prepare(self, builder))
        }
    }
    #[derive(Copy, Clone, Debug)]
    pub enum QuantizationDetailsRef<'a> {
        Custom(self::UnreadRef<'a>),
        Blockwise(self::BlockwiseRef<'a>),
        MultiAxis(self::UnreadRef<'a>),
    }
    impl<'a> ::core::convert::TryFrom<QuantizationDetailsRef<'a>>
    for QuantizationDetails {
        type Error = ::planus::Error;
        fn try_from(value: QuantizationDetailsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(
                match value {
                    QuantizationDetailsRef::Custom(value) => {
                        Self::Custom(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    QuantizationDetailsRef::Blockwise(value) => {
                        Self::Blockwise(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    QuantizationDetailsRef::MultiAxis(value) => {
                        Self::MultiAxis(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                },
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct Blockwise {
        pub scales: i32,
        pub zero_points: i32,
        pub block_size: i32,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for Blockwise {
        fn default() -> Self {
            Self {
                scales: 0,
                zero_points: 0,
                block_size: 0,
            }
        }
    }
    impl Blockwise {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_scales: impl ::planus::WriteAsDefault<i32, i32>,
            field_zero_points: impl ::planus::WriteAsDefault<i32, i32>,
            field_block_size: impl ::planus::WriteAsDefault<i32, i32>,
        ) -> ::planus::Offset<Self> {
            let prepared_scales = field_scales.prepare(builder, &0);
            let prepared_zero_points = field_zero_points.prepare(builder, &0);
            let prepared_block_size = field_block_size.prepare(builder, &0);
            let mut table_writer: ::planus::table_writer::TableWriter<10> = ::core::default::Default::default();
            if prepared_scales.is_some() {
                table_writer.write_entry::<i32>(0);
            }
            if prepared_zero_points.is_some() {
                table_writer.write_entry::<i32>(1);
            }
            if prepared_block_size.is_some() {
                table_writer.write_entry::<i32>(2);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_scales) = prepared_scales {
                                object_writer.write::<_, _, 4>(&prepared_scales);
                            }
                            if let ::core::option::Option::Some(prepared_zero_points) = prepared_zero_points {
                                object_writer.write::<_, _, 4>(&prepared_zero_points);
                            }
                            if let ::core::option::Option::Some(prepared_block_size) = prepared_block_size {
                                object_writer.write::<_, _, 4>(&prepared_block_size);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAs<::planus::Offset<Blockwise>> for Blockwise {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<Blockwise> {
            ::planus::WriteAsOffset::prepare(self, builder)
        }
    }
    impl ::planus::WriteAsOptional<::planus::Offset<Blockwise>> for Blockwise {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::core::option::Option<::planus::Offset<Blockwise>> {
            ::core::option::Option::Some(::planus::WriteAsOffset::prepare(self, builder))
        }
    }
    impl ::planus::WriteAsOffset<Blockwise> for Blockwise {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<Blockwise> {
            Blockwise::create(builder, self.scales, self.zero_points, self.block_size)
        }
    }
    #[derive(Copy, Clone)]
    pub struct BlockwiseRef<'a>(#[allow(dead_code)] ::planus::table_reader::Table<'a>);
    impl<'a> BlockwiseRef<'a> {
        #[inline]
        pub fn scales(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(0, "Blockwise", "scales")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn zero_points(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(1, "Blockwise", "zero_points")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn block_size(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(2, "Blockwise", "block_size")?.unwrap_or(0),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for BlockwiseRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("BlockwiseRef");
            f.field("scales", &self.scales());
            f.field("zero_points", &self.zero_points());
            f.field("block_size", &self.block_size());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<BlockwiseRef<'a>> for Blockwise {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: BlockwiseRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                scales: ::core::convert::TryInto::try_into(value.scales()?)?,
                zero_points: ::core::convert::TryInto::try_into(value.zero_points()?)?,
                block_size: ::core::convert::TryInto::try_into(value.block_size()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for BlockwiseRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    impl<'a> ::planus::VectorReadInner<'a> for BlockwiseRef<'a> {
        type Error = ::planus::Error;
        const STRIDE: usize = 4;
        unsafe fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::planus::Result<Self> {
            ::planus::TableRead::from_buffer(buffer, offset)
                .map_err(|error_kind| {
                    error_kind
                        .with_error_location(
                            "[BlockwiseRef]",
                            "get",
                            buffer.offset_from_start,
                        )
                })
        }
    }
    unsafe impl ::planus::VectorWrite<::planus::Offset<Blockwise>> for Blockwise {
        type Value = ::planus::Offset<Blockwise>;
        const STRIDE: usize = 4;
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> Self::Value {
            ::planus::WriteAs::prepare(self, builder)
        }
        #[inline]
        unsafe fn write_values(
            values: &[::planus::Offset<Blockwise>],
            bytes: *mut ::core::mem::MaybeUninit<u8>,
            buffer_position: u32,
        ) {
            let bytes = bytes as *mut [::core::mem::MaybeUninit<u8>; 4];
            for (i, v) in ::core::iter::Iterator::enumerate(values.iter()) {
                ::planus::WriteAsPrimitive::write(
                    v,
                    ::planus::Cursor::new(unsafe { &mut *bytes.add(i) }),
                    buffer_position - (Self::STRIDE * i) as u32,
                );
            }
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct Sparsity {
        pub order: ::planus::alloc::vec::Vec<i32>,
        pub blocked_axes: ::planus::alloc::vec::Vec<i32>,
        pub levels: ::planus::alloc::vec::Vec<self::SparseLevel>,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for Sparsity {
        fn default() -> Self {
            Self {
                order: ::core::default::Default::default(),
                blocked_axes: ::core::default::Default::default(),
                levels: ::core::default::Default::default(),
            }
        }
    }
    impl Sparsity {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_order: impl ::planus::WriteAsDefault<::planus::Offset<[i32]>, ()>,
            field_blocked_axes: impl ::planus::WriteAsDefault<
                ::planus::Offset<[i32]>,
                (),
            >,
            field_levels: impl ::planus::WriteAsDefault<
                ::planus::Offset<[::planus::Offset<self::SparseLevel>]>,
                (),
            >,
        ) -> ::planus::Offset<Self> {
            let prepared_order = field_order.prepare(builder, &());
            let prepared_blocked_axes = field_blocked_axes.prepare(builder, &());
            let prepared_levels = field_levels.prepare(builder, &());
            let mut table_writer: ::planus::table_writer::TableWriter<10> = ::core::default::Default::default();
            if prepared_order.is_some() {
                table_writer.write_entry::<::planus::Offset<[i32]>>(0);
            }
            if prepared_blocked_axes.is_some() {
                table_writer.write_entry::<::planus::Offset<[i32]>>(1);
            }
            if prepared_levels.is_some() {
                table_writer
                    .write_entry::<
                        ::planus::Offset<[::planus::Offset<self::SparseLevel>]>,
                    >(2);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_order) = prepared_order {
                                object_writer.write::<_, _, 4>(&prepared_order);
                            }
                            if let ::core::option::Option::Some(prepared_blocked_axes) = prepared_blocked_axes {
                                object_writer.write::<_, _, 4>(&prepared_blocked_axes);
                            }
                            if let ::core::option::Option::Some(prepared_levels) = prepared_levels {
                                object_writer.write::<_, _, 4>(&prepared_levels);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAs<::planus::Offset<Sparsity>> for Sparsity {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<Sparsity> {
            ::planus::WriteAsOffset::prepare(self, builder)
        }
    }
    impl ::planus::WriteAsOptional<::planus::Offset<Sparsity>> for Sparsity {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::core::option::Option<::planus::Offset<Sparsity>> {
            ::core::option::Option::Some(::planus::WriteAsOffset::prepare(self, builder))
        }
    }
    impl ::planus::WriteAsOffset<Sparsity> for Sparsity {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<Sparsity> {
            Sparsity::create(builder, &self.order, &self.blocked_axes, &self.levels)
        }
    }
    #[derive(Copy, Clone)]
    pub struct SparsityRef<'a>(#[allow(dead_code)] ::planus::table_reader::Table<'a>);
    impl<'a> SparsityRef<'a> {
        #[inline]
        pub fn order(&self) -> ::planus::Result<::planus::Vector<'a, i32>> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(0, "Sparsity", "order")?
                    .unwrap_or(::planus::Vector::new_empty()),
            )
        }
        #[inline]
        pub fn blocked_axes(&self) -> ::planus::Result<::planus::Vector<'a, i32>> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(1, "Sparsity", "blocked_axes")?
                    .unwrap_or(::planus::Vector::new_empty()),
            )
        }
        #[inline]
        pub fn levels(
            &self,
        ) -> ::planus::Result<
            ::planus::Vector<'a, ::planus::Result<self::SparseLevelRef<'a>>>,
        > {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(2, "Sparsity", "levels")?
                    .unwrap_or(::planus::Vector::new_empty()),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for SparsityRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("SparsityRef");
            f.field("order", &self.order());
            f.field("blocked_axes", &self.blocked_axes());
            f.field("levels", &self.levels());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<SparsityRef<'a>> for Sparsity {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: SparsityRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                order: value.order()?.to_vec()?,
                blocked_axes: value.blocked_axes()?.to_vec()?,
                levels: value.levels()?.to_vec_result()?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for SparsityRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    impl<'a> ::planus::VectorReadInner<'a> for SparsityRef<'a> {
        type Error = ::planus::Error;
        const STRIDE: usize = 4;
        unsafe fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::planus::Result<Self> {
            ::planus::TableRead::from_buffer(buffer, offset)
                .map_err(|error_kind| {
                    error_kind
                        .with_error_location(
                            "[SparsityRef]",
                            "get",
                            buffer.offset_from_start,
                        )
                })
        }
    }
    unsafe impl ::planus::VectorWrite<::planus::Offset<Sparsity>> for Sparsity {
        type Value = ::planus::Offset<Sparsity>;
        const STRIDE: usize = 4;
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> Self::Value {
            ::planus::WriteAs::prepare(self, builder)
        }
        #[inline]
        unsafe fn write_values(
            values: &[::planus::Offset<Sparsity>],
            bytes: *mut ::core::mem::MaybeUninit<u8>,
            buffer_position: u32,
        ) {
            let bytes = bytes as *mut [::core::mem::MaybeUninit<u8>; 4];
            for (i, v) in ::core::iter::Iterator::enumerate(values.iter()) {
                ::planus::WriteAsPrimitive::write(
                    v,
                    ::planus::Cursor::new(unsafe { &mut *bytes.add(i) }),
                    buffer_position - (Self::STRIDE * i) as u32,
                );
            }
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct SparseLevel {
        pub is_compressed: bool,
        pub size: i32,
        pub starts: ::core::option::Option<self::Positions>,
        pub indices: ::core::option::Option<self::Positions>,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for SparseLevel {
        fn default() -> Self {
            Self {
                is_compressed: false,
                size: 0,
                starts: ::core::default::Default::default(),
                indices: ::core::default::Default::default(),
            }
        }
    }
    impl SparseLevel {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_is_compressed: impl ::planus::WriteAsDefault<bool, bool>,
            field_size: impl ::planus::WriteAsDefault<i32, i32>,
            field_starts: impl ::planus::WriteAsOptionalUnion<self::Positions>,
            field_indices: impl ::planus::WriteAsOptionalUnion<self::Positions>,
        ) -> ::planus::Offset<Self> {
            let prepared_is_compressed = field_is_compressed.prepare(builder, &false);
            let prepared_size = field_size.prepare(builder, &0);
            let prepared_starts = field_starts.prepare(builder);
            let prepared_indices = field_indices.prepare(builder);
            let mut table_writer: ::planus::table_writer::TableWriter<16> = ::core::default::Default::default();
            if prepared_size.is_some() {
                table_writer.write_entry::<i32>(1);
            }
            if prepared_starts.is_some() {
                table_writer.write_entry::<::planus::Offset<self::Positions>>(3);
            }
            if prepared_indices.is_some() {
                table_writer.write_entry::<::planus::Offset<self::Positions>>(5);
            }
            if prepared_is_compressed.is_some() {
                table_writer.write_entry::<bool>(0);
            }
            if prepared_starts.is_some() {
                table_writer.write_entry::<u8>(2);
            }
            if prepared_indices.is_some() {
                table_writer.write_entry::<u8>(4);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_size) = prepared_size {
                                object_writer.write::<_, _, 4>(&prepared_size);
                            }
                            if let ::core::option::Option::Some(prepared_starts) = prepared_starts {
                                object_writer.write::<_, _, 4>(&prepared_starts.offset());
                            }
                            if let ::core::option::Option::Some(prepared_indices) = prepared_indices {
                                object_writer.write::<_, _, 4>(&prepared_indices.offset());
                            }
                            if let ::core::option::Option::Some(
                                prepared_is_compressed,
                            ) = prepared_is_compressed {
                                object_writer.write::<_, _, 1>(&prepared_is_compressed);
                            }
                            if let ::core::option::Option::Some(prepared_starts) = prepared_starts {
                                object_writer.write::<_, _, 1>(&prepared_starts.tag());
                            }
                            if let ::core::option::Option::Some(prepared_indices) = prepared_indices {
                                object_writer.write::<_, _, 1>(&prepared_indices.tag());
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAs<::planus::Offset<SparseLevel>> for SparseLevel {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<SparseLevel> {
            ::planus::WriteAsOffset::prepare(self, builder)
        }
    }
    impl ::planus::WriteAsOptional<::planus::Offset<SparseLevel>> for SparseLevel {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::core::option::Option<::planus::Offset<SparseLevel>> {
            ::core::option::Option::Some(::planus::WriteAsOffset::prepare(self, builder))
        }
    }
    impl ::planus::WriteAsOffset<SparseLevel> for SparseLevel {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<SparseLevel> {
            SparseLevel::create(
                builder,
                self.is_compressed,
                self.size,
                &self.starts,
                &self.indices,
            )
        }
    }
    #[derive(Copy, Clone)]
    pub struct SparseLevelRef<'a>(#[allow(dead_code)] ::planus::table_reader::Table<'a>);
    impl<'a> SparseLevelRef<'a> {
        #[inline]
        pub fn is_compressed(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self.0.access(0, "SparseLevel", "is_compressed")?.unwrap_or(false),
            )
        }
        #[inline]
        pub fn size(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(1, "SparseLevel", "size")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn starts(
            &self,
        ) -> ::planus::Result<::core::option::Option<self::PositionsRef<'a>>> {
            self.0.access_union(2, "SparseLevel", "starts")
        }
        #[inline]
        pub fn indices(
            &self,
        ) -> ::planus::Result<::core::option::Option<self::PositionsRef<'a>>> {
            self.0.access_union(4, "SparseLevel", "indices")
        }
    }
    impl<'a> ::core::fmt::Debug for SparseLevelRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("SparseLevelRef");
            f.field("is_compressed", &self.is_compressed());
            f.field("size", &self.size());
            if let ::core::option::Option::Some(field_starts) = self.starts().transpose()
            {
                f.field("starts", &field_starts);
            }
            if let ::core::option::Option::Some(field_indices) = self
                .indices()
                .transpose()
            {
                f.field("indices", &field_indices);
            }
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<SparseLevelRef<'a>> for SparseLevel {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: SparseLevelRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                is_compressed: ::core::convert::TryInto::try_into(
                    value.is_compressed()?,
                )?,
                size: ::core::convert::TryInto::try_into(value.size()?)?,
                starts: if let ::core::option::Option::Some(starts) = value.starts()? {
                    ::core::option::Option::Some(
                        ::core::convert::TryInto::try_into(starts)?,
                    )
                } else {
                    ::core::option::Option::None
                },
                indices: if let ::core::option::Option::Some(indices) = value.indices()?
                {
                    ::core::option::Option::Some(
                        ::core::convert::TryInto::try_into(indices)?,
                    )
                } else {
                    ::core::option::Option::None
                },
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for SparseLevelRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    impl<'a> ::planus::VectorReadInner<'a> for SparseLevelRef<'a> {
        type Error = ::planus::Error;
        const STRIDE: usize = 4;
        unsafe fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::planus::Result<Self> {
            ::planus::TableRead::from_buffer(buffer, offset)
                .map_err(|error_kind| {
                    error_kind
                        .with_error_location(
                            "[SparseLevelRef]",
                            "get",
                            buffer.offset_from_start,
                        )
                })
        }
    }
    unsafe impl ::planus::VectorWrite<::planus::Offset<SparseLevel>> for SparseLevel {
        type Value = ::planus::Offset<SparseLevel>;
        const STRIDE: usize = 4;
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> Self::Value {
            ::planus::WriteAs::prepare(self, builder)
        }
        #[inline]
        unsafe fn write_values(
            values: &[::planus::Offset<SparseLevel>],
            bytes: *mut ::core::mem::MaybeUninit<u8>,
            buffer_position: u32,
        ) {
            let bytes = bytes as *mut [::core::mem::MaybeUninit<u8>; 4];
            for (i, v) in ::core::iter::Iterator::enumerate(values.iter()) {
                ::planus::WriteAsPrimitive::write(
                    v,
                    ::planus::Cursor::new(unsafe { &mut *bytes.add(i) }),
                    buffer_position - (Self::STRIDE * i) as u32,
                );
            }
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub enum Positions {
        Words(::planus::alloc::boxed::Box<self::Words>),
        Shorts(::planus::alloc::boxed::Box<self::Shorts>),
        Bytes(::planus::alloc::boxed::Box<self::Octets>),
    }
    impl Positions {
        #[inline]
        pub fn create_words(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Words>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(1, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_shorts(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Shorts>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(2, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_bytes(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Octets>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(3, value.prepare(builder).downcast())
        }
    }
    impl ::planus::WriteAsUnion<Positions> for Positions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::UnionOffset<Self> {
            match self {
                Self::Words(value) => Self::create_words(builder, value),
                Self::Shorts(value) => Self::create_shorts(builder, value),
                Self::Bytes(value) => Self::create_bytes(builder, value),
            }
        }
    }
    impl ::planus::WriteAsOptionalUnion<Positions> for Positions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::core::option::Option<::planus::UnionOffset<Self>> {
            ::core::option::Option::Some(::planus::WriteAsUnion::prepare(self, builder))
        }
    }
    #[derive(Copy, Clone, Debug)]
    pub enum PositionsRef<'a> {
        Words(self::WordsRef<'a>),
        Shorts(self::ShortsRef<'a>),
        Bytes(self::OctetsRef<'a>),
    }
    impl<'a> ::core::convert::TryFrom<PositionsRef<'a>> for Positions {
        type Error = ::planus::Error;
        fn try_from(value: PositionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(
                match value {
                    PositionsRef::Words(value) => {
                        Self::Words(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    PositionsRef::Shorts(value) => {
                        Self::Shorts(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    PositionsRef::Bytes(value) => {
                        Self::Bytes(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                },
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct Words {
        pub values: ::planus::alloc::vec::Vec<i32>,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for Words {
        fn default() -> Self {
            Self {
                values: ::core::default::Default::default(),
            }
        }
    }
    impl Words {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_values: impl ::planus::WriteAsDefault<::planus::Offset<[i32]>, ()>,
        ) -> ::planus::Offset<Self> {
            let prepared_values = field_values.prepare(builder, &());
            let mut table_writer: ::planus::table_writer::TableWriter<6> = ::core::default::Default::default();
            if prepared_values.is_some() {
                table_writer.write_entry::<::planus::Offset<[i32]>>(0);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_values) = prepared_values {
                                object_writer.write::<_, _, 4>(&prepared_values);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAs<::planus::Offset<Words>> for Words {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> ::planus::Offset<Words> {
            ::planus::WriteAsOffset::prepare(self, builder)
        }
    }
    impl ::planus::WriteAsOptional<::planus::Offset<Words>> for Words {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::core::option::Option<::planus::Offset<Words>> {
            ::core::option::Option::Some(::planus::WriteAsOffset::prepare(self, builder))
        }
    }
    impl ::planus::WriteAsOffset<Words> for Words {
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> ::planus::Offset<Words> {
            Words::create(builder, &self.values)
        }
    }
    #[derive(Copy, Clone)]
    pub struct WordsRef<'a>(#[allow(dead_code)] ::planus::table_reader::Table<'a>);
    impl<'a> WordsRef<'a> {
        #[inline]
        pub fn values(&self) -> ::planus::Result<::planus::Vector<'a, i32>> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(0, "Words", "values")?
                    .unwrap_or(::planus::Vector::new_empty()),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for WordsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("WordsRef");
            f.field("values", &self.values());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<WordsRef<'a>> for Words {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: WordsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                values: value.values()?.to_vec()?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for WordsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    impl<'a> ::planus::VectorReadInner<'a> for WordsRef<'a> {
        type Error = ::planus::Error;
        const STRIDE: usize = 4;
        unsafe fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::planus::Result<Self> {
            ::planus::TableRead::from_buffer(buffer, offset)
                .map_err(|error_kind| {
                    error_kind
                        .with_error_location(
                            "[WordsRef]",
                            "get",
                            buffer.offset_from_start,
                        )
                })
        }
    }
    unsafe impl ::planus::VectorWrite<::planus::Offset<Words>> for Words {
        type Value = ::planus::Offset<Words>;
        const STRIDE: usize = 4;
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> Self::Value {
            ::planus::WriteAs::prepare(self, builder)
        }
        #[inline]
        unsafe fn write_values(
            values: &[::planus::Offset<Words>],
            bytes: *mut ::core::mem::MaybeUninit<u8>,
            buffer_position: u32,
        ) {
            let bytes = bytes as *mut [::core::mem::MaybeUninit<u8>; 4];
            for (i, v) in ::core::iter::Iterator::enumerate(values.iter()) {
                ::planus::WriteAsPrimitive::write(
                    v,
                    ::planus::Cursor::new(unsafe { &mut *bytes.add(i) }),
                    buffer_position - (Self::STRIDE * i) as u32,
                );
            }
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct Shorts {
        pub values: ::planus::alloc::vec::Vec<u16>,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for Shorts {
        fn default() -> Self {
            Self {
                values: ::core::default::Default::default(),
            }
        }
    }
    impl Shorts {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_values: impl ::planus::WriteAsDefault<::planus::Offset<[u16]>, ()>,
        ) -> ::planus::Offset<Self> {
            let prepared_values = field_values.prepare(builder, &());
            let mut table_writer: ::planus::table_writer::TableWriter<6> = ::core::default::Default::default();
            if prepared_values.is_some() {
                table_writer.write_entry::<::planus::Offset<[u16]>>(0);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_values) = prepared_values {
                                object_writer.write::<_, _, 4>(&prepared_values);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAs<::planus::Offset<Shorts>> for Shorts {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> ::planus::Offset<Shorts> {
            ::planus::WriteAsOffset::prepare(self, builder)
        }
    }
    impl ::planus::WriteAsOptional<::planus::Offset<Shorts>> for Shorts {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::core::option::Option<::planus::Offset<Shorts>> {
            ::core::option::Option::Some(::planus::WriteAsOffset::prepare(self, builder))
        }
    }
    impl ::planus::WriteAsOffset<Shorts> for Shorts {
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> ::planus::Offset<Shorts> {
            Shorts::create(builder, &self.values)
        }
    }
    #[derive(Copy, Clone)]
    pub struct ShortsRef<'a>(#[allow(dead_code)] ::planus::table_reader::Table<'a>);
    impl<'a> ShortsRef<'a> {
        #[inline]
        pub fn values(&self) -> ::planus::Result<::planus::Vector<'a, u16>> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(0, "Shorts", "values")?
                    .unwrap_or(::planus::Vector::new_empty()),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for ShortsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("ShortsRef");
            f.field("values", &self.values());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<ShortsRef<'a>> for Shorts {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: ShortsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                values: value.values()?.to_vec()?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for ShortsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    impl<'a> ::planus::VectorReadInner<'a> for ShortsRef<'a> {
        type Error = ::planus::Error;
        const STRIDE: usize = 4;
        unsafe fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::planus::Result<Self> {
            ::planus::TableRead::from_buffer(buffer, offset)
                .map_err(|error_kind| {
                    error_kind
                        .with_error_location(
                            "[ShortsRef]",
                            "get",
                            buffer.offset_from_start,
                        )
                })
        }
    }
    unsafe impl ::planus::VectorWrite<::planus::Offset<Shorts>> for Shorts {
        type Value = ::planus::Offset<Shorts>;
        const STRIDE: usize = 4;
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> Self::Value {
            ::planus::WriteAs::prepare(self, builder)
        }
        #[inline]
        unsafe fn write_values(
            values: &[::planus::Offset<Shorts>],
            bytes: *mut ::core::mem::MaybeUninit<u8>,
            buffer_position: u32,
        ) {
            let bytes = bytes as *mut [::core::mem::MaybeUninit<u8>; 4];
            for (i, v) in ::core::iter::Iterator::enumerate(values.iter()) {
                ::planus::WriteAsPrimitive::write(
                    v,
                    ::planus::Cursor::new(unsafe { &mut *bytes.add(i) }),
                    buffer_position - (Self::STRIDE * i) as u32,
                );
            }
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct Octets {
        pub values: ::planus::alloc::vec::Vec<u8>,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for Octets {
        fn default() -> Self {
            Self {
                values: ::core::default::Default::default(),
            }
        }
    }
    impl Octets {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_values: impl ::planus::WriteAsDefault<::planus::Offset<[u8]>, ()>,
        ) -> ::planus::Offset<Self> {
            let prepared_values = field_values.prepare(builder, &());
            let mut table_writer: ::planus::table_writer::TableWriter<6> = ::core::default::Default::default();
            if prepared_values.is_some() {
                table_writer.write_entry::<::planus::Offset<[u8]>>(0);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_values) = prepared_values {
                                object_writer.write::<_, _, 4>(&prepared_values);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAs<::planus::Offset<Octets>> for Octets {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> ::planus::Offset<Octets> {
            ::planus::WriteAsOffset::prepare(self, builder)
        }
    }
    impl ::planus::WriteAsOptional<::planus::Offset<Octets>> for Octets {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::core::option::Option<::planus::Offset<Octets>> {
            ::core::option::Option::Some(::planus::WriteAsOffset::prepare(self, builder))
        }
    }
    impl ::planus::WriteAsOffset<Octets> for Octets {
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> ::planus::Offset<Octets> {
            Octets::create(builder, &self.values)
        }
    }
    #[derive(Copy, Clone)]
    pub struct OctetsRef<'a>(#[allow(dead_code)] ::planus::table_reader::Table<'a>);
    impl<'a> OctetsRef<'a> {
        #[inline]
        pub fn values(&self) -> ::planus::Result<&'a [u8]> {
            ::core::result::Result::Ok(
                self.0.access(0, "Octets", "values")?.unwrap_or(&[]),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for OctetsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("OctetsRef");
            f.field("values", &self.values());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<OctetsRef<'a>> for Octets {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: OctetsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                values: value.values()?.to_vec(),
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for OctetsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    impl<'a> ::planus::VectorReadInner<'a> for OctetsRef<'a> {
        type Error = ::planus::Error;
        const STRIDE: usize = 4;
        unsafe fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::planus::Result<Self> {
            ::planus::TableRead::from_buffer(buffer, offset)
                .map_err(|error_kind| {
                    error_kind
                        .with_error_location(
                            "[OctetsRef]",
                            "get",
                            buffer.offset_from_start,
                        )
                })
        }
    }
    unsafe impl ::planus::VectorWrite<::planus::Offset<Octets>> for Octets {
        type Value = ::planus::Offset<Octets>;
        const STRIDE: usize = 4;
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> Self::Value {
            ::planus::WriteAs::prepare(self, builder)
        }
        #[inline]
        unsafe fn write_values(
            values: &[::planus::Offset<Octets>],
            bytes: *mut ::core::mem::MaybeUninit<u8>,
            buffer_position: u32,
        ) {
            let bytes = bytes as *mut [::core::mem::MaybeUninit<u8>; 4];
            for (i, v) in ::core::iter::Iterator::enumerate(values.iter()) {
                ::planus::WriteAsPrimitive::write(
                    v,
                    ::planus::Cursor::new(unsafe { &mut *bytes.add(i) }),
                    buffer_position - (Self::STRIDE * i) as u32,
                );
            }
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct Buffer {
        pub data: ::core::option::Option<::planus::alloc::vec::Vec<u8>>,
        pub offset: u64,
        pub size: u64,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for Buffer {
        fn default() -> Self {
            Self {
                data: ::core::default::Default::default(),
                offset: 0,
                size: 0,
            }
        }
    }
    impl Buffer {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_data: impl ::planus::WriteAsOptional<::planus::Offset<[u8]>>,
            field_offset: impl ::planus::WriteAsDefault<u64, u64>,
            field_size: impl ::planus::WriteAsDefault<u64, u64>,
        ) -> ::planus::Offset<Self> {
            let prepared_data = field_data.prepare(builder);
            let prepared_offset = field_offset.prepare(builder, &0);
            let prepared_size = field_size.prepare(builder, &0);
            let mut table_writer: ::planus::table_writer::TableWriter<10> = ::core::default::Default::default();
            if prepared_offset.is_some() {
                table_writer.write_entry::<u64>(1);
            }
            if prepared_size.is_some() {
                table_writer.write_entry::<u64>(2);
            }
            if prepared_data.is_some() {
                table_writer.write_entry::<::planus::Offset<[u8]>>(0);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_offset) = prepared_offset {
                                object_writer.write::<_, _, 8>(&prepared_offset);
                            }
                            if let ::core::option::Option::Some(prepared_size) = prepared_size {
                                object_writer.write::<_, _, 8>(&prepared_size);
                            }
                            if let ::core::option::Option::Some(prepared_data) = prepared_data {
                                object_writer.write::<_, _, 4>(&prepared_data);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAs<::planus::Offset<Buffer>> for Buffer {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> ::planus::Offset<Buffer> {
            ::planus::WriteAsOffset::prepare(self, builder)
        }
    }
    impl ::planus::WriteAsOptional<::planus::Offset<Buffer>> for Buffer {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::core::option::Option<::planus::Offset<Buffer>> {
            ::core::option::Option::Some(::planus::WriteAsOffset::prepare(self, builder))
        }
    }
    impl ::planus::WriteAsOffset<Buffer> for Buffer {
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> ::planus::Offset<Buffer> {
            Buffer::create(builder, &self.data, self.offset, self.size)
        }
    }
    #[derive(Copy, Clone)]
    pub struct BufferRef<'a>(#[allow(dead_code)] ::planus::table_reader::Table<'a>);
    impl<'a> BufferRef<'a> {
        #[inline]
        pub fn data(&self) -> ::planus::Result<::core::option::Option<&'a [u8]>> {
            self.0.access(0, "Buffer", "data")
        }
        #[inline]
        pub fn offset(&self) -> ::planus::Result<u64> {
            ::core::result::Result::Ok(
                self.0.access(1, "Buffer", "offset")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn size(&self) -> ::planus::Result<u64> {
            ::core::result::Result::Ok(self.0.access(2, "Buffer", "size")?.unwrap_or(0))
        }
    }
    impl<'a> ::core::fmt::Debug for BufferRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("BufferRef");
            if let ::core::option::Option::Some(field_data) = self.data().transpose() {
                f.field("data", &field_data);
            }
            f.field("offset", &self.offset());
            f.field("size", &self.size());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<BufferRef<'a>> for Buffer {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: BufferRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                data: value.data()?.map(|v| v.to_vec()),
                offset: ::core::convert::TryInto::try_into(value.offset()?)?,
                size: ::core::convert::TryInto::try_into(value.size()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for BufferRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    impl<'a> ::planus::VectorReadInner<'a> for BufferRef<'a> {
        type Error = ::planus::Error;
        const STRIDE: usize = 4;
        unsafe fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::planus::Result<Self> {
            ::planus::TableRead::from_buffer(buffer, offset)
                .map_err(|error_kind| {
                    error_kind
                        .with_error_location(
                            "[BufferRef]",
                            "get",
                            buffer.offset_from_start,
                        )
                })
        }
    }
    unsafe impl ::planus::VectorWrite<::planus::Offset<Buffer>> for Buffer {
        type Value = ::planus::Offset<Buffer>;
        const STRIDE: usize = 4;
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> Self::Value {
            ::planus::WriteAs::prepare(self, builder)
        }
        #[inline]
        unsafe fn write_values(
            values: &[::planus::Offset<Buffer>],
            bytes: *mut ::core::mem::MaybeUninit<u8>,
            buffer_position: u32,
        ) {
            let bytes = bytes as *mut [::core::mem::MaybeUninit<u8>; 4];
            for (i, v) in ::core::iter::Iterator::enumerate(values.iter()) {
                ::planus::WriteAsPrimitive::write(
                    v,
                    ::planus::Cursor::new(unsafe { &mut *bytes.add(i) }),
                    buffer_position - (Self::STRIDE * i) as u32,
                );
            }
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct Metadata {
        pub name: ::core::option::Option<::planus::alloc::string::String>,
        pub buffer: u32,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for Metadata {
        fn default() -> Self {
            Self {
                name: ::core::default::Default::default(),
                buffer: 0,
            }
        }
    }
    impl Metadata {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_name: impl ::planus::WriteAsOptional<
                ::planus::Offset<::core::primitive::str>,
            >,
            field_buffer: impl ::planus::WriteAsDefault<u32, u32>,
        ) -> ::planus::Offset<Self> {
            let prepared_name = field_name.prepare(builder);
            let prepared_buffer = field_buffer.prepare(builder, &0);
            let mut table_writer: ::planus::table_writer::TableWriter<8> = ::core::default::Default::default();
            if prepared_name.is_some() {
                table_writer.write_entry::<::planus::Offset<str>>(0);
            }
            if prepared_buffer.is_some() {
                table_writer.write_entry::<u32>(1);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_name) = prepared_name {
                                object_writer.write::<_, _, 4>(&prepared_name);
                            }
                            if let ::core::option::Option::Some(prepared_buffer) = prepared_buffer {
                                object_writer.write::<_, _, 4>(&prepared_buffer);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAs<::planus::Offset<Metadata>> for Metadata {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<Metadata> {
            ::planus::WriteAsOffset::prepare(self, builder)
        }
    }
    impl ::planus::WriteAsOptional<::planus::Offset<Metadata>> for Metadata {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::core::option::Option<::planus::Offset<Metadata>> {
            ::core::option::Option::Some(::planus::WriteAsOffset::prepare(self, builder))
        }
    }
    impl ::planus::WriteAsOffset<Metadata> for Metadata {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<Metadata> {
            Metadata::create(builder, &self.name, self.buffer)
        }
    }
    #[derive(Copy, Clone)]
    pub struct MetadataRef<'a>(#[allow(dead_code)] ::planus::table_reader::Table<'a>);
    impl<'a> MetadataRef<'a> {
        #[inline]
        pub fn name(
            &self,
        ) -> ::planus::Result<::core::option::Option<&'a ::core::primitive::str>> {
            self.0.access(0, "Metadata", "name")
        }
        #[inline]
        pub fn buffer(&self) -> ::planus::Result<u32> {
            ::core::result::Result::Ok(
                self.0.access(1, "Metadata", "buffer")?.unwrap_or(0),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for MetadataRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("MetadataRef");
            if let ::core::option::Option::Some(field_name) = self.name().transpose() {
                f.field("name", &field_name);
            }
            f.field("buffer", &self.buffer());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<MetadataRef<'a>> for Metadata {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: MetadataRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                name: value.name()?.map(::core::convert::Into::into),
                buffer: ::core::convert::TryInto::try_into(value.buffer()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for MetadataRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    impl<'a> ::planus::VectorReadInner<'a> for MetadataRef<'a> {
        type Error = ::planus::Error;
        const STRIDE: usize = 4;
        unsafe fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::planus::Result<Self> {
            ::planus::TableRead::from_buffer(buffer, offset)
                .map_err(|error_kind| {
                    error_kind
                        .with_error_location(
                            "[MetadataRef]",
                            "get",
                            buffer.offset_from_start,
                        )
                })
        }
    }
    unsafe impl ::planus::VectorWrite<::planus::Offset<Metadata>> for Metadata {
        type Value = ::planus::Offset<Metadata>;
        const STRIDE: usize = 4;
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> Self::Value {
            ::planus::WriteAs::prepare(self, builder)
        }
        #[inline]
        unsafe fn write_values(
            values: &[::planus::Offset<Metadata>],
            bytes: *mut ::core::mem::MaybeUninit<u8>,
            buffer_position: u32,
        ) {
            let bytes = bytes as *mut [::core::mem::MaybeUninit<u8>; 4];
            for (i, v) in ::core::iter::Iterator::enumerate(values.iter()) {
                ::planus::WriteAsPrimitive::write(
                    v,
                    ::planus::Cursor::new(unsafe { &mut *bytes.add(i) }),
                    buffer_position - (Self::STRIDE * i) as u32,
                );
            }
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct Signature {
        pub inputs: ::core::option::Option<::planus::alloc::vec::Vec<self::NamedTensor>>,
        pub outputs: ::core::option::Option<
            ::planus::alloc::vec::Vec<self::NamedTensor>,
        >,
        pub key: ::core::option::Option<::planus::alloc::string::String>,
        pub subgraph: u32,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for Signature {
        fn default() -> Self {
            Self {
                inputs: ::core::default::Default::default(),
                outputs: ::core::default::Default::default(),
                key: ::core::default::Default::default(),
                subgraph: 0,
            }
        }
    }
    impl Signature {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_inputs: impl ::planus::WriteAsOptional<
                ::planus::Offset<[::planus::Offset<self::NamedTensor>]>,
            >,
            field_outputs: impl ::planus::WriteAsOptional<
                ::planus::Offset<[::planus::Offset<self::NamedTensor>]>,
            >,
            field_key: impl ::planus::WriteAsOptional<
                ::planus::Offset<::core::primitive::str>,
            >,
            field_subgraph: impl ::planus::WriteAsDefault<u32, u32>,
        ) -> ::planus::Offset<Self> {
            let prepared_inputs = field_inputs.prepare(builder);
            let prepared_outputs = field_outputs.prepare(builder);
            let prepared_key = field_key.prepare(builder);
            let prepared_subgraph = field_subgraph.prepare(builder, &0);
            let mut table_writer: ::planus::table_writer::TableWriter<14> = ::core::default::Default::default();
            if prepared_inputs.is_some() {
                table_writer
                    .write_entry::<
                        ::planus::Offset<[::planus::Offset<self::NamedTensor>]>,
                    >(0);
            }
            if prepared_outputs.is_some() {
                table_writer
                    .write_entry::<
                        ::planus::Offset<[::planus::Offset<self::NamedTensor>]>,
                    >(1);
            }
            if prepared_key.is_some() {
                table_writer.write_entry::<::planus::Offset<str>>(2);
            }
            if prepared_subgraph.is_some() {
                table_writer.write_entry::<u32>(4);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_inputs) = prepared_inputs {
                                object_writer.write::<_, _, 4>(&prepared_inputs);
                            }
                            if let ::core::option::Option::Some(prepared_outputs) = prepared_outputs {
                                object_writer.write::<_, _, 4>(&prepared_outputs);
                            }
                            if let ::core::option::Option::Some(prepared_key) = prepared_key {
                                object_writer.write::<_, _, 4>(&prepared_key);
                            }
                            if let ::core::option::Option::Some(prepared_subgraph) = prepared_subgraph {
                                object_writer.write::<_, _, 4>(&prepared_subgraph);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAs<::planus::Offset<Signature>> for Signature {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<Signature> {
            ::planus::WriteAsOffset::prepare(self, builder)
        }
    }
    impl ::planus::WriteAsOptional<::planus::Offset<Signature>> for Signature {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::core::option::Option<::planus::Offset<Signature>> {
            ::core::option::Option::Some(::planus::WriteAsOffset::prepare(self, builder))
        }
    }
    impl ::planus::WriteAsOffset<Signature> for Signature {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<Signature> {
            Signature::create(
                builder,
                &self.inputs,
                &self.outputs,
                &self.key,
                self.subgraph,
            )
        }
    }
    #[derive(Copy, Clone)]
    pub struct SignatureRef<'a>(#[allow(dead_code)] ::planus::table_reader::Table<'a>);
    impl<'a> SignatureRef<'a> {
        #[inline]
        pub fn inputs(
            &self,
        ) -> ::planus::Result<
            ::core::option::Option<
                ::planus::Vector<'a, ::planus::Result<self::NamedTensorRef<'a>>>,
            >,
        > {
            self.0.access(0, "Signature", "inputs")
        }
        #[inline]
        pub fn outputs(
            &self,
        ) -> ::planus::Result<
            ::core::option::Option<
                ::planus::Vector<'a, ::planus::Result<self::NamedTensorRef<'a>>>,
            >,
        > {
            self.0.access(1, "Signature", "outputs")
        }
        #[inline]
        pub fn key(
            &self,
        ) -> ::planus::Result<::core::option::Option<&'a ::core::primitive::str>> {
            self.0.access(2, "Signature", "key")
        }
        #[inline]
        pub fn subgraph(&self) -> ::planus::Result<u32> {
            ::core::result::Result::Ok(
                self.0.access(4, "Signature", "subgraph")?.unwrap_or(0),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for SignatureRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("SignatureRef");
            if let ::core::option::Option::Some(field_inputs) = self.inputs().transpose()
            {
                f.field("inputs", &field_inputs);
            }
            if let ::core::option::Option::Some(field_outputs) = self
                .outputs()
                .transpose()
            {
                f.field("outputs", &field_outputs);
            }
            if let ::core::option::Option::Some(field_key) = self.key().transpose() {
                f.field("key", &field_key);
            }
            f.field("subgraph", &self.subgraph());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<SignatureRef<'a>> for Signature {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: SignatureRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                inputs: if let ::core::option::Option::Some(inputs) = value.inputs()? {
                    ::core::option::Option::Some(inputs.to_vec_result()?)
                } else {
                    ::core::option::Option::None
                },
                outputs: if let ::core::option::Option::Some(outputs) = value.outputs()?
                {
                    ::core::option::Option::Some(outputs.to_vec_result()?)
                } else {
                    ::core::option::Option::None
                },
                key: value.key()?.map(::core::convert::Into::into),
                subgraph: ::core::convert::TryInto::try_into(value.subgraph()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for SignatureRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    impl<'a> ::planus::VectorReadInner<'a> for SignatureRef<'a> {
        type Error = ::planus::Error;
        const STRIDE: usize = 4;
        unsafe fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::planus::Result<Self> {
            ::planus::TableRead::from_buffer(buffer, offset)
                .map_err(|error_kind| {
                    error_kind
                        .with_error_location(
                            "[SignatureRef]",
                            "get",
                            buffer.offset_from_start,
                        )
                })
        }
    }
    unsafe impl ::planus::VectorWrite<::planus::Offset<Signature>> for Signature {
        type Value = ::planus::Offset<Signature>;
        const STRIDE: usize = 4;
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> Self::Value {
            ::planus::WriteAs::prepare(self, builder)
        }
        #[inline]
        unsafe fn write_values(
            values: &[::planus::Offset<Signature>],
            bytes: *mut ::core::mem::MaybeUninit<u8>,
            buffer_position: u32,
        ) {
            let bytes = bytes as *mut [::core::mem::MaybeUninit<u8>; 4];
            for (i, v) in ::core::iter::Iterator::enumerate(values.iter()) {
                ::planus::WriteAsPrimitive::write(
                    v,
                    ::planus::Cursor::new(unsafe { &mut *bytes.add(i) }),
                    buffer_position - (Self::STRIDE * i) as u32,
                );
            }
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct NamedTensor {
        pub name: ::core::option::Option<::planus::alloc::string::String>,
        pub tensor: u32,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for NamedTensor {
        fn default() -> Self {
            Self {
                name: ::core::default::Default::default(),
                tensor: 0,
            }
        }
    }
    impl NamedTensor {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_name: impl ::planus::WriteAsOptional<
                ::planus::Offset<::core::primitive::str>,
            >,
            field_tensor: impl ::planus::WriteAsDefault<u32, u32>,
        ) -> ::planus::Offset<Self> {
            let prepared_name = field_name.prepare(builder);
            let prepared_tensor = field_tensor.prepare(builder, &0);
            let mut table_writer: ::planus::table_writer::TableWriter<8> = ::core::default::Default::default();
            if prepared_name.is_some() {
                table_writer.write_entry::<::planus::Offset<str>>(0);
            }
            if prepared_tensor.is_some() {
                table_writer.write_entry::<u32>(1);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_name) = prepared_name {
                                object_writer.write::<_, _, 4>(&prepared_name);
                            }
                            if let ::core::option::Option::Some(prepared_tensor) = prepared_tensor {
                                object_writer.write::<_, _, 4>(&prepared_tensor);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAs<::planus::Offset<NamedTensor>> for NamedTensor {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<NamedTensor> {
            ::planus::WriteAsOffset::prepare(self, builder)
        }
    }
    impl ::planus::WriteAsOptional<::planus::Offset<NamedTensor>> for NamedTensor {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::core::option::Option<::planus::Offset<NamedTensor>> {
            ::core::option::Option::Some(::planus::WriteAsOffset::prepare(self, builder))
        }
    }
    impl ::planus::WriteAsOffset<NamedTensor> for NamedTensor {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<NamedTensor> {
            NamedTensor::create(builder, &self.name, self.tensor)
        }
    }
    #[derive(Copy, Clone)]
    pub struct NamedTensorRef<'a>(#[allow(dead_code)] ::planus::table_reader::Table<'a>);
    impl<'a> NamedTensorRef<'a> {
        #[inline]
        pub fn name(
            &self,
        ) -> ::planus::Result<::core::option::Option<&'a ::core::primitive::str>> {
            self.0.access(0, "NamedTensor", "name")
        }
        #[inline]
        pub fn tensor(&self) -> ::planus::Result<u32> {
            ::core::result::Result::Ok(
                self.0.access(1, "NamedTensor", "tensor")?.unwrap_or(0),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for NamedTensorRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("NamedTensorRef");
            if let ::core::option::Option::Some(field_name) = self.name().transpose() {
                f.field("name", &field_name);
            }
            f.field("tensor", &self.tensor());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<NamedTensorRef<'a>> for NamedTensor {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: NamedTensorRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                name: value.name()?.map(::core::convert::Into::into),
                tensor: ::core::convert::TryInto::try_into(value.tensor()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for NamedTensorRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    impl<'a> ::planus::VectorReadInner<'a> for NamedTensorRef<'a> {
        type Error = ::planus::Error;
        const STRIDE: usize = 4;
        unsafe fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::planus::Result<Self> {
            ::planus::TableRead::from_buffer(buffer, offset)
                .map_err(|error_kind| {
                    error_kind
                        .with_error_location(
                            "[NamedTensorRef]",
                            "get",
                            buffer.offset_from_start,
                        )
                })
        }
    }
    unsafe impl ::planus::VectorWrite<::planus::Offset<NamedTensor>> for NamedTensor {
        type Value = ::planus::Offset<NamedTensor>;
        const STRIDE: usize = 4;
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> Self::Value {
            ::planus::WriteAs::prepare(self, builder)
        }
        #[inline]
        unsafe fn write_values(
            values: &[::planus::Offset<NamedTensor>],
            bytes: *mut ::core::mem::MaybeUninit<u8>,
            buffer_position: u32,
        ) {
            let bytes = bytes as *mut [::core::mem::MaybeUninit<u8>; 4];
            for (i, v) in ::core::iter::Iterator::enumerate(values.iter()) {
                ::planus::WriteAsPrimitive::write(
                    v,
                    ::planus::Cursor::new(unsafe { &mut *bytes.add(i) }),
                    buffer_position - (Self::STRIDE * i) as u32,
                );
            }
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct Unread {}
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for Unread {
        fn default() -> Self {
            Self {}
        }
    }
    impl Unread {
        pub fn create(builder: &mut ::planus::Builder) -> ::planus::Offset<Self> {
            let table_writer: ::planus::table_writer::TableWriter<4> = ::core::default::Default::default();
            unsafe {
                table_writer.finish(builder, |_table_writer| {});
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAs<::planus::Offset<Unread>> for Unread {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> ::planus::Offset<Unread> {
            ::planus::WriteAsOffset::prepare(self, builder)
        }
    }
    impl ::planus::WriteAsOptional<::planus::Offset<Unread>> for Unread {
        type Prepared = ::planus::Offset<Self>;
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::core::option::Option<::planus::Offset<Unread>> {
            ::core::option::Option::Some(::planus::WriteAsOffset::prepare(self, builder))
        }
    }
    impl ::planus::WriteAsOffset<Unread> for Unread {
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> ::planus::Offset<Unread> {
            Unread::create(builder)
        }
    }
    #[derive(Copy, Clone)]
    pub struct UnreadRef<'a>(#[allow(dead_code)] ::planus::table_reader::Table<'a>);
    impl<'a> UnreadRef<'a> {}
    impl<'a> ::core::fmt::Debug for UnreadRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("UnreadRef");
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<UnreadRef<'a>> for Unread {
        type Error = ::planus::Error;
        fn try_from(_value: UnreadRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {})
        }
    }
    impl<'a> ::planus::TableRead<'a> for UnreadRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    impl<'a> ::planus::VectorReadInner<'a> for UnreadRef<'a> {
        type Error = ::planus::Error;
        const STRIDE: usize = 4;
        unsafe fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::planus::Result<Self> {
            ::planus::TableRead::from_buffer(buffer, offset)
                .map_err(|error_kind| {
                    error_kind
                        .with_error_location(
                            "[UnreadRef]",
                            "get",
                            buffer.offset_from_start,
                        )
                })
        }
    }
    unsafe impl ::planus::VectorWrite<::planus::Offset<Unread>> for Unread {
        type Value = ::planus::Offset<Unread>;
        const STRIDE: usize = 4;
        #[inline]
        fn prepare(&self, builder: &mut ::planus::Builder) -> Self::Value {
            ::planus::WriteAs::prepare(self, builder)
        }
        #[inline]
        unsafe fn write_values(
            values: &[::planus::Offset<Unread>],
            bytes: *mut ::core::mem::MaybeUninit<u8>,
            buffer_position: u32,
        ) {
            let bytes = bytes as *mut [::core::mem::MaybeUninit<u8>; 4];
            for (i, v) in ::core::iter::Iterator::enumerate(values.iter()) {
                ::planus::WriteAsPrimitive::write(
                    v,
                    ::planus::Cursor::new(unsafe { &mut *bytes.add(i) }),
                    buffer_position - (Self::STRIDE * i) as u32,
                );
            }
        }
    }
    #[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
    #[repr(i8)]
    pub enum DType {
        F32 = 0,
        F16 = 1,
        I32 = 2,
        U8 = 3,
        I64 = 4,
        String = 5,
        Bool = 6,
        I16 = 7,
        C64 = 8,
        I8 = 9,
        F64 = 10,
        C128 = 11,
        U64 = 12,
        Resource = 13,
        Variant = 14,
        U32 = 15,
        U16 = 16,
        I4 = 17,
        Bf16 = 18,
    }
    impl DType {
        pub const ENUM_VALUES: [Self; 19] = [
            Self::F32,
            Self::F16,
            Self::I32,
            Self::U8,
            Self::I64,
            Self::String,
            Self::Bool,
            Self::I16,
            Self::C64,
            Self::I8,
            Self::F64,
            Self::C128,
            Self::U64,
            Self::Resource,
            Self::Variant,
            Self::U32,
            Self::U16,
            Self::I4,
            Self::Bf16,
        ];
    }
    impl ::core::convert::TryFrom<i8> for DType {
        type Error = ::planus::errors::UnknownEnumTagKind;
        #[inline]
        fn try_from(
            value: i8,
        ) -> ::core::result::Result<Self, ::planus::errors::UnknownEnumTagKind> {
            #[allow(clippy::match_single_binding)]
            match value {
                0 => ::core::result::Result::Ok(DType::F32),
                1 => ::core::result::Result::Ok(DType::F16),
                2 => ::core::result::Result::Ok(DType::I32),
                3 => ::core::result::Result::Ok(DType::U8),
                4 => ::core::result::Result::Ok(DType::I64),
                5 => ::core::result::Result::Ok(DType::String),
                6 => ::core::result::Result::Ok(DType::Bool),
                7 => ::core::result::Result::Ok(DType::I16),
                8 => ::core::result::Result::Ok(DType::C64),
                9 => ::core::result::Result::Ok(DType::I8),
                10 => ::core::result::Result::Ok(DType::F64),
                11 => ::core::result::Result::Ok(DType::C128),
                12 => ::core::result::Result::Ok(DType::U64),
                13 => ::core::result::Result::Ok(DType::Resource),
                14 => ::core::result::Result::Ok(DType::Variant),
                15 => ::core::result::Result::Ok(DType::U32),
                16 => ::core::result::Result::Ok(DType::U16),
                17 => ::core::result::Result::Ok(DType::I4),
                18 => ::core::result::Result::Ok(DType::Bf16),
                _ => {
                    ::core::result::Result::Err(::planus::errors::UnknownEnumTagKind {
                        tag: value as i128,
                    })
                }
            }
        }
    }
    impl ::core::convert::From<DType> for i8 {
        #[inline]
        fn from(value: DType) -> Self {
            value as i8
        }
    }
    unsafe impl ::planus::Primitive for DType {
        const ALIGNMENT: usize = 1;
        const SIZE: usize = 1;
    }
    impl ::planus::WriteAsPrimitive<DType> for DType {
        #[inline]
        fn write<const N: usize>(
            &self,
            cursor: ::planus::Cursor<'_, N>,
            buffer_position: u32,
        ) {
            (*self as i8).write(cursor, buffer_position);
        }
    }
    impl ::planus::WriteAs<DType> for DType {
        type Prepared = Self;
        #[inline]
        fn prepare(&self, _builder: &mut ::planus::Builder) -> DType {
            *self
        }
    }
    impl ::planus::WriteAsDefault<DType, DType> for DType {
        type Prepared = Self;
        #[inline]
        fn prepare(
            &self,
            _builder: &mut ::planus::Builder,
            default: &DType,
        ) -> ::core::option::Option<DType> {
            if self == default {
                ::core::option::Option::None
            } else {
                ::core::option::Option::Some(*self)
            }
        }
    }
    impl ::planus::WriteAsOptional<DType> for DType {
        type Prepared = Self;
        #[inline]
        fn prepare(
            &self,
            _builder: &mut ::planus::Builder,
        ) -> ::core::option::Option<DType> {
            ::core::option::Option::Some(*self)
        }
    }
    impl<'buf> ::planus::TableRead<'buf> for DType {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'buf>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            let n: i8 = ::planus::TableRead::from_buffer(buffer, offset)?;
            ::core::result::Result::Ok(::core::convert::TryInto::try_into(n)?)
        }
    }
    impl<'buf> ::planus::VectorReadInner<'buf> for DType {
        type Error = ::planus::errors::UnknownEnumTag;
        const STRIDE: usize = 1;
        #[inline]
        unsafe fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'buf>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::UnknownEnumTag> {
            let value = unsafe { *buffer.buffer.get_unchecked(offset) as i8 };
            let value: ::core::result::Result<Self, _> = ::core::convert::TryInto::try_into(
                value,
            );
            value
                .map_err(|error_kind| {
                    error_kind
                        .with_error_location(
                            "DType",
                            "VectorRead::from_buffer",
                            buffer.offset_from_start,
                        )
                })
        }
    }
    unsafe impl ::planus::VectorWrite<DType> for DType {
        const STRIDE: usize = 1;
        type Value = Self;
        #[inline]
        fn prepare(&self, _builder: &mut ::planus::Builder) -> Self {
            *self
        }
        #[inline]
        unsafe fn write_values(
            values: &[Self],
            bytes: *mut ::core::mem::MaybeUninit<u8>,
            buffer_position: u32,
        ) {
            let bytes = bytes as *mut [::core::mem::MaybeUninit<u8>; 1];
            for (i, v) in ::core::iter::Iterator::enumerate(values.iter()) {
                ::planus::WriteAsPrimitive::write(
                    v,
                    ::planus::Cursor::new(unsafe { &mut *bytes.add(i) }),
                    buffer_position - i as u32,
                );
            }
        }
    }
    #[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
    #[repr(i8)]
    pub enum Padding {
        Same = 0,
        Valid = 1,
    }
    impl Padding {
        pub const ENUM_VALUES: [Self; 2] = [Self::Same, Self::Valid];
    }
    impl ::core::convert::TryFrom<i8> for Padding {
        type Error = ::planus::errors::UnknownEnumTagKind;
        #[inline]
        fn try_from(
            value: i8,
        ) -> ::core::result::Result<Self, ::planus::errors::UnknownEnumTagKind> {
            #[allow(clippy::match_single_binding)]
            match value {
                0 => ::core::result::Result::Ok(Padding::Same),
                1 => ::core::result::Result::Ok(Padding::Valid),
                _ => {
                    ::core::result::Result::Err(::planus::errors::UnknownEnumTagKind {
                        tag: value as i128,
                    })
                }
            }
        }
    }
    impl ::core::convert::From<Padding> for i8 {
        #[inline]
        fn from(value: Padding) -> Self {
            value as i8
        }
    }
    unsafe impl ::planus::Primitive for Padding {
        const ALIGNMENT: usize = 1;
        const SIZE: usize = 1;
    }
    impl ::planus::WriteAsPrimitive<Padding> for Padding {
        #[inline]
        fn write<const N: usize>(
            &self,
            cursor: ::planus::Cursor<'_, N>,
            buffer_position: u32,
        ) {
            (*self as i8).write(cursor, buffer_position);
        }
    }
    impl ::planus::WriteAs<Padding> for Padding {
        type Prepared = Self;
        #[inline]
        fn prepare(&self, _builder: &mut ::planus::Builder) -> Padding {
            *self
        }
    }
    impl ::planus::WriteAsDefault<Padding, Padding> for Padding {
        type Prepared = Self;
        #[inline]
        fn prepare(
            &self,
            _builder: &mut ::planus::Builder,
            default: &Padding,
        ) -> ::core::option::Option<Padding> {
            if self == default {
                ::core::option::Option::None
            } else {
                ::core::option::Option::Some(*self)
            }
        }
    }
    impl ::planus::WriteAsOptional<Padding> for Padding {
        type Prepared = Self;
        #[inline]
        fn prepare(
            &self,
            _builder: &mut ::planus::Builder,
        ) -> ::core::option::Option<Padding> {
            ::core::option::Option::Some(*self)
        }
    }
    impl<'buf> ::planus::TableRead<'buf> for Padding {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'buf>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            let n: i8 = ::planus::TableRead::from_buffer(buffer, offset)?;
            ::core::result::Result::Ok(::core::convert::TryInto::try_into(n)?)
        }
    }
    impl<'buf> ::planus::VectorReadInner<'buf> for Padding {
        type Error = ::planus::errors::UnknownEnumTag;
        const STRIDE: usize = 1;
        #[inline]
        unsafe fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'buf>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::UnknownEnumTag> {
            let value = unsafe { *buffer.buffer.get_unchecked(offset) as i8 };
            let value: ::core::result::Result<Self, _> = ::core::convert::TryInto::try_into(
                value,
            );
            value
                .map_err(|error_kind| {
                    error_kind
                        .with_error_location(
                            "Padding",
                            "VectorRead::from_buffer",
                            buffer.offset_from_start,
                        )
                })
        }
    }
    unsafe impl ::planus::VectorWrite<Padding> for Padding {
        const STRIDE: usize = 1;
        type Value = Self;
        #[inline]
        fn prepare(&self, _builder: &mut ::planus::Builder) -> Self {
            *self
        }
        #[inline]
        unsafe fn write_values(
            values: &[Self],
            bytes: *mut ::core::mem::MaybeUninit<u8>,
            buffer_position: u32,
        ) {
            let bytes = bytes as *mut [::core::mem::MaybeUninit<u8>; 1];
            for (i, v) in ::core::iter::Iterator::enumerate(values.iter()) {
                ::planus::WriteAsPrimitive::write(
                    v,
                    ::planus::Cursor::new(unsafe { &mut *bytes.add(i) }),
                    buffer_position - i as u32,
                );
            }
        }
    }
    #[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
    #[repr(i8)]
    pub enum Activation {
        None = 0,
        Relu = 1,
        ReluN1To1 = 2,
        Relu6 = 3,
        Tanh = 4,
    }
    impl Activation {
        pub const ENUM_VALUES: [Self; 5] = [
            Self::None,
            Self::Relu,
            Self::ReluN1To1,
            Self::Relu6,
            Self::Tanh,
        ];
    }
    impl ::core::convert::TryFrom<i8> for Activation {
        type Error = ::planus::errors::UnknownEnumTagKind;
        #[inline]
        fn try_from(
            value: i8,
        ) -> ::core::result::Result<Self, ::planus::errors::UnknownEnumTagKind> {
            #[allow(clippy::match_single_binding)]
            match value {
                0 => ::core::result::Result::Ok(Activation::None),
                1 => ::core::result::Result::Ok(Activation::Relu),
                2 => ::core::result::Result::Ok(Activation::ReluN1To1),
                3 => ::core::result::Result::Ok(Activation::Relu6),
                4 => ::core::result::Result::Ok(Activation::Tanh),
                _ => {
                    ::core::result::Result::Err(::planus::errors::UnknownEnumTagKind {
                        tag: value as i128,
                    })
                }
            }
        }
    }
    impl ::core::convert::From<Activation> for i8 {
        #[inline]
        fn from(value: Activation) -> Self {
            value as i8
        }
    }
    unsafe impl ::planus::Primitive for Activation {
        const ALIGNMENT: usize = 1;
        const SIZE: usize = 1;
    }
    impl ::planus::WriteAsPrimitive<Activation> for Activation {
        #[inline]
        fn write<const N: usize>(
            &self,
            cursor: ::planus::Cursor<'_, N>,
            buffer_position: u32,
        ) {
            (*self as i8).write(cursor, buffer_position);
        }
    }
    impl ::planus::WriteAs<Activation> for Activation {
        type Prepared = Self;
        #[inline]
        fn prepare(&self, _builder: &mut ::planus::Builder) -> Activation {
            *self
        }
    }
    impl ::planus::WriteAsDefault<Activation, Activation> for Activation {
        type Prepared = Self;
        #[inline]
        fn prepare(
            &self,
            _builder: &mut ::planus::Builder,
            default: &Activation,
        ) -> ::core::option::Option<Activation> {
            if self == default {
                ::core::option::Option::None
            } else {
                ::core::option::Option::Some(*self)
            }
        }
    }
    impl ::planus::WriteAsOptional<Activation> for Activation {
        type Prepared = Self;
        #[inline]
        fn prepare(
            &self,
            _builder: &mut ::planus::Builder,
        ) -> ::core::option::Option<Activation> {
            ::core::option::Option::Some(*self)
        }
    }
    impl<'buf> ::planus::TableRead<'buf> for Activation {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'buf>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            let n: i8 = ::planus::TableRead::from_buffer(buffer, offset)?;
            ::core::result::Result::Ok(::core::convert::TryInto::try_into(n)?)
        }
    }
    impl<'buf> ::planus::VectorReadInner<'buf> for Activation {
        type Error = ::planus::errors::UnknownEnumTag;
        const STRIDE: usize = 1;
        #[inline]
        unsafe fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'buf>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::UnknownEnumTag> {
            let value = unsafe { *buffer.buffer.get_unchecked(offset) as i8 };
            let value: ::core::result::Result<Self, _> = ::core::convert::TryInto::try_into(
                value,
            );
            value
                .map_err(|error_kind| {
                    error_kind
                        .with_error_location(
                            "Activation",
                            "VectorRead::from_buffer",
                            buffer.offset_from_start,
                        )
                })
        }
    }
    unsafe impl ::planus::VectorWrite<Activation> for Activation {
        const STRIDE: usize = 1;
        type Value = Self;
        #[inline]
        fn prepare(&self, _builder: &mut ::planus::Builder) -> Self {
            *self
        }
        #[inline]
        unsafe fn write_values(
            values: &[Self],
            bytes: *mut ::core::mem::MaybeUninit<u8>,
            buffer_position: u32,
        ) {
            let bytes = bytes as *mut [::core::mem::MaybeUninit<u8>; 1];
            for (i, v) in ::core::iter::Iterator::enumerate(values.iter()) {
                ::planus::WriteAsPrimitive::write(
                    v,
                    ::planus::Cursor::new(unsafe { &mut *bytes.add(i) }),
                    buffer_position - i as u32,
                );
            }
        }
    }
    #[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
    #[repr(i8)]
    pub enum Combiner {
        Sum = 0,
        Mean = 1,
        SqrtN = 2,
    }
    impl Combiner {
        pub const ENUM_VALUES: [Self; 3] = [Self::Sum, Self::Mean, Self::SqrtN];
    }
    impl ::core::convert::TryFrom<i8> for Combiner {
        type Error = ::planus::errors::UnknownEnumTagKind;
        #[inline]
        fn try_from(
            value: i8,
        ) -> ::core::result::Result<Self, ::planus::errors::UnknownEnumTagKind> {
            #[allow(clippy::match_single_binding)]
            match value {
                0 => ::core::result::Result::Ok(Combiner::Sum),
                1 => ::core::result::Result::Ok(Combiner::Mean),
                2 => ::core::result::Result::Ok(Combiner::SqrtN),
                _ => {
                    ::core::result::Result::Err(::planus::errors::UnknownEnumTagKind {
                        tag: value as i128,
                    })
                }
            }
        }
    }
    impl ::core::convert::From<Combiner> for i8 {
        #[inline]
        fn from(value: Combiner) -> Self {
            value as i8
        }
    }
    unsafe impl ::planus::Primitive for Combiner {
        const ALIGNMENT: usize = 1;
        const SIZE: usize = 1;
    }
    impl ::planus::WriteAsPrimitive<Combiner> for Combiner {
        #[inline]
        fn write<const N: usize>(
            &self,
            cursor: ::planus::Cursor<'_, N>,
            buffer_position: u32,
        ) {
            (*self as i8).write(cursor, buffer_position);
        }
    }
    impl ::planus::WriteAs<Combiner> for Combiner {
        type Prepared = Self;
        #[inline]
        fn prepare(&self, _builder: &mut ::planus::Builder) -> Combiner {
            *self
        }
    }
    impl ::planus::WriteAsDefault<Combiner, Combiner> for Combiner {
        type Prepared = Self;
        #[inline]
        fn prepare(
            &self,
            _builder: &mut ::planus::Builder,
            default: &Combiner,
        ) -> ::core::option::Option<Combiner> {
            if self == default {
                ::core::option::Option::None
            } else {
                ::core::option::Option::Some(*self)
            }
        }
    }
    impl ::planus::WriteAsOptional<Combiner> for Combiner {
        type Prepared = Self;
        #[inline]
        fn prepare(
            &self,
            _builder: &mut ::planus::Builder,
        ) -> ::core::option::Option<Combiner> {
            ::core::option::Option::Some(*self)
        }
    }
    impl<'buf> ::planus::TableRead<'buf> for Combiner {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'buf>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            let n: i8 = ::planus::TableRead::from_buffer(buffer, offset)?;
            ::core::result::Result::Ok(::core::convert::TryInto::try_into(n)?)
        }
    }
    impl<'buf> ::planus::VectorReadInner<'buf> for Combiner {
        type Error = ::planus::errors::UnknownEnumTag;
        const STRIDE: usize = 1;
        #[inline]
        unsafe fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'buf>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::UnknownEnumTag> {
            let value = unsafe { *buffer.buffer.get_unchecked(offset) as i8 };
            let value: ::core::result::Result<Self, _> = ::core::convert::TryInto::try_into(
                value,
            );
            value
                .map_err(|error_kind| {
                    error_kind
                        .with_error_location(
                            "Combiner",
                            "VectorRead::from_buffer",
                            buffer.offset_from_start,
                        )
                })
        }
    }
    unsafe impl ::planus::VectorWrite<Combiner> for Combiner {
        const STRIDE: usize = 1;
        type Value = Self;
        #[inline]
        fn prepare(&self, _builder: &mut ::planus::Builder) -> Self {
            *self
        }
        #[inline]
        unsafe fn write_values(
            values: &[Self],
            bytes: *mut ::core::mem::MaybeUninit<u8>,
            buffer_position: u32,
        ) {
            let bytes = bytes as *mut [::core::mem::MaybeUninit<u8>; 1];
            for (i, v) in ::core::iter::Iterator::enumerate(values.iter()) {
                ::planus::WriteAsPrimitive::write(
                    v,
                    ::planus::Cursor::new(unsafe { &mut *bytes.add(i) }),
                    buffer_position - i as u32,
                );
            }
        }
    }
    #[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
    #[repr(i8)]
    pub enum LshKind {
        Unknown = 0,
        Sparse = 1,
        Dense = 2,
    }
    impl LshKind {
        pub const ENUM_VALUES: [Self; 3] = [Self::Unknown, Self::Sparse, Self::Dense];
    }
    impl ::core::convert::TryFrom<i8> for LshKind {
        type Error = ::planus::errors::UnknownEnumTagKind;
        #[inline]
        fn try_from(
            value: i8,
        ) -> ::core::result::Result<Self, ::planus::errors::UnknownEnumTagKind> {
            #[allow(clippy::match_single_binding)]
            match value {
                0 => ::core::result::Result::Ok(LshKind::Unknown),
                1 => ::core::result::Result::Ok(LshKind::Sparse),
                2 => ::core::result::Result::Ok(LshKind::Dense),
                _ => {
                    ::core::result::Result::Err(::planus::errors::UnknownEnumTagKind {
                        tag: value as i128,
                    })
                }
            }
        }
    }
    impl ::core::convert::From<LshKind> for i8 {
        #[inline]
        fn from(value: LshKind) -> Self {
            value as i8
        }
    }
    unsafe impl ::planus::Primitive for LshKind {
        const ALIGNMENT: usize = 1;
        const SIZE: usize = 1;
    }
    impl ::planus::WriteAsPrimitive<LshKind> for LshKind {
        #[inline]
        fn write<const N: usize>(
            &self,
            cursor: ::planus::Cursor<'_, N>,
            buffer_position: u32,
        ) {
            (*self as i8).write(cursor, buffer_position);
        }
    }
    impl ::planus::WriteAs<LshKind> for LshKind {
        type Prepared = Self;
        #[inline]
        fn prepare(&self, _builder: &mut ::planus::Builder) -> LshKind {
            *self
        }
    }
    impl ::planus::WriteAsDefault<LshKind, LshKind> for LshKind {
        type Prepared = Self;
        #[inline]
        fn prepare(
            &self,
            _builder: &mut ::planus::Builder,
            default: &LshKind,
        ) -> ::core::option::Option<LshKind> {
            if self == default {
                ::core::option::Option::None
            } else {
                ::core::option::Option::Some(*self)
            }
        }
    }
    impl ::planus::WriteAsOptional<LshKind> for LshKind {
        type Prepared = Self;
        #[inline]
        fn prepare(
            &self,
            _builder: &mut ::planus::Builder,
        ) -> ::core::option::Option<LshKind> {
            ::core::option::Option::Some(*self)
        }
    }
    impl<'buf> ::planus::TableRead<'buf> for LshKind {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'buf>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            let n: i8 = ::planus::TableRead::from_buffer(buffer, offset)?;
            ::core::result::Result::Ok(::core::convert::TryInto::try_into(n)?)
        }
    }
    impl<'buf> ::planus::VectorReadInner<'buf> for LshKind {
        type Error = ::planus::errors::UnknownEnumTag;
        const STRIDE: usize = 1;
        #[inline]
        unsafe fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'buf>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::UnknownEnumTag> {
            let value = unsafe { *buffer.buffer.get_unchecked(offset) as i8 };
            let value: ::core::result::Result<Self, _> = ::core::convert::TryInto::try_into(
                value,
            );
            value
                .map_err(|error_kind| {
                    error_kind
                        .with_error_location(
                            "LshKind",
                            "VectorRead::from_buffer",
                            buffer.offset_from_start,
                        )
                })
        }
    }
    unsafe impl ::planus::VectorWrite<LshKind> for LshKind {
        const STRIDE: usize = 1;
        type Value = Self;
        #[inline]
        fn prepare(&self, _builder: &mut ::planus::Builder) -> Self {
            *self
        }
        #[inline]
        unsafe fn write_values(
            values: &[Self],
            bytes: *mut ::core::mem::MaybeUninit<u8>,
            buffer_position: u32,
        ) {
            let bytes = bytes as *mut [::core::mem::MaybeUninit<u8>; 1];
            for (i, v) in ::core::iter::Iterator::enumerate(values.iter()) {
                ::planus::WriteAsPrimitive::write(
                    v,
                    ::planus::Cursor::new(unsafe { &mut *bytes.add(i) }),
                    buffer_position - i as u32,
                );
            }
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub enum Options {
        Conv2d(::planus::alloc::boxed::Box<self::Conv2dOptions>),
        DepthwiseConv2d(::planus::alloc::boxed::Box<self::DepthwiseConv2dOptions>),
        ConcatEmbeddings(::planus::alloc::boxed::Box<self::Unread>),
        LshProjection(::planus::alloc::boxed::Box<self::LshProjectionOptions>),
        Pool2d(::planus::alloc::boxed::Box<self::Pool2dOptions>),
        Svdf(::planus::alloc::boxed::Box<self::SvdfOptions>),
        Rnn(::planus::alloc::boxed::Box<self::RnnOptions>),
        FullyConnected(::planus::alloc::boxed::Box<self::FullyConnectedOptions>),
        Softmax(::planus::alloc::boxed::Box<self::SoftmaxOptions>),
        Concatenation(::planus::alloc::boxed::Box<self::ConcatenationOptions>),
        Add(::planus::alloc::boxed::Box<self::AdditiveOptions>),
        L2Norm(::planus::alloc::boxed::Box<self::FusedOptions>),
        LocalResponseNormalization(
            ::planus::alloc::boxed::Box<self::LocalResponseNormalizationOptions>,
        ),
        Lstm(::planus::alloc::boxed::Box<self::LstmOptions>),
        ResizeBilinear(::planus::alloc::boxed::Box<self::ResizeBilinearOptions>),
        Call(::planus::alloc::boxed::Box<self::Unread>),
        Reshape(::planus::alloc::boxed::Box<self::ReshapeOptions>),
        SkipGram(::planus::alloc::boxed::Box<self::SkipGramOptions>),
        SpaceToDepth(::planus::alloc::boxed::Box<self::BlockOptions>),
        EmbeddingLookupSparse(::planus::alloc::boxed::Box<self::CombinerOptions>),
        Mul(::planus::alloc::boxed::Box<self::FusedOptions>),
        Pad(::planus::alloc::boxed::Box<self::Unread>),
        Gather(::planus::alloc::boxed::Box<self::GatherOptions>),
        BatchToSpaceNd(::planus::alloc::boxed::Box<self::Unread>),
        SpaceToBatchNd(::planus::alloc::boxed::Box<self::Unread>),
        Transpose(::planus::alloc::boxed::Box<self::Unread>),
        Reducer(::planus::alloc::boxed::Box<self::ReducerOptions>),
        Sub(::planus::alloc::boxed::Box<self::AdditiveOptions>),
        Div(::planus::alloc::boxed::Box<self::FusedOptions>),
        Squeeze(::planus::alloc::boxed::Box<self::SqueezeOptions>),
        SequenceRnn(::planus::alloc::boxed::Box<self::SequenceRnnOptions>),
        StridedSlice(::planus::alloc::boxed::Box<self::StridedSliceOptions>),
        Exp(::planus::alloc::boxed::Box<self::Unread>),
        TopKv2(::planus::alloc::boxed::Box<self::Unread>),
        Split(::planus::alloc::boxed::Box<self::SplitOptions>),
        LogSoftmax(::planus::alloc::boxed::Box<self::Unread>),
        Cast(::planus::alloc::boxed::Box<self::Unread>),
        Dequantize(::planus::alloc::boxed::Box<self::Unread>),
        MaximumMinimum(::planus::alloc::boxed::Box<self::Unread>),
        ArgMax(::planus::alloc::boxed::Box<self::IndexOptions>),
        Less(::planus::alloc::boxed::Box<self::Unread>),
        Neg(::planus::alloc::boxed::Box<self::Unread>),
        PadV2(::planus::alloc::boxed::Box<self::Unread>),
        Greater(::planus::alloc::boxed::Box<self::Unread>),
        GreaterEqual(::planus::alloc::boxed::Box<self::Unread>),
        LessEqual(::planus::alloc::boxed::Box<self::Unread>),
        Select(::planus::alloc::boxed::Box<self::Unread>),
        Slice(::planus::alloc::boxed::Box<self::Unread>),
        TransposeConv(::planus::alloc::boxed::Box<self::TransposeConvOptions>),
        SparseToDense(::planus::alloc::boxed::Box<self::SparseToDenseOptions>),
        Tile(::planus::alloc::boxed::Box<self::Unread>),
        ExpandDims(::planus::alloc::boxed::Box<self::Unread>),
        Equal(::planus::alloc::boxed::Box<self::Unread>),
        NotEqual(::planus::alloc::boxed::Box<self::Unread>),
        Shape(::planus::alloc::boxed::Box<self::IndexOptions>),
        Pow(::planus::alloc::boxed::Box<self::Unread>),
        ArgMin(::planus::alloc::boxed::Box<self::IndexOptions>),
        FakeQuant(::planus::alloc::boxed::Box<self::FakeQuantOptions>),
        Pack(::planus::alloc::boxed::Box<self::PackOptions>),
        LogicalOr(::planus::alloc::boxed::Box<self::Unread>),
        OneHot(::planus::alloc::boxed::Box<self::OneHotOptions>),
        LogicalAnd(::planus::alloc::boxed::Box<self::Unread>),
        LogicalNot(::planus::alloc::boxed::Box<self::Unread>),
        Unpack(::planus::alloc::boxed::Box<self::PackOptions>),
        FloorDiv(::planus::alloc::boxed::Box<self::Unread>),
        Square(::planus::alloc::boxed::Box<self::Unread>),
        ZerosLike(::planus::alloc::boxed::Box<self::Unread>),
        Fill(::planus::alloc::boxed::Box<self::Unread>),
        BidirectionalSequenceLstm(
            ::planus::alloc::boxed::Box<self::BidirectionalSequenceLstmOptions>,
        ),
        BidirectionalSequenceRnn(
            ::planus::alloc::boxed::Box<self::BidirectionalSequenceRnnOptions>,
        ),
        UnidirectionalSequenceLstm(
            ::planus::alloc::boxed::Box<self::UnidirectionalSequenceLstmOptions>,
        ),
        FloorMod(::planus::alloc::boxed::Box<self::Unread>),
        Range(::planus::alloc::boxed::Box<self::Unread>),
        ResizeNearestNeighbor(
            ::planus::alloc::boxed::Box<self::ResizeNearestNeighborOptions>,
        ),
        LeakyRelu(::planus::alloc::boxed::Box<self::LeakyReluOptions>),
        SquaredDifference(::planus::alloc::boxed::Box<self::Unread>),
        MirrorPad(::planus::alloc::boxed::Box<self::MirrorPadOptions>),
        Abs(::planus::alloc::boxed::Box<self::Unread>),
        SplitV(::planus::alloc::boxed::Box<self::SplitOptions>),
        Unique(::planus::alloc::boxed::Box<self::UniqueOptions>),
        ReverseV2(::planus::alloc::boxed::Box<self::Unread>),
        AddN(::planus::alloc::boxed::Box<self::Unread>),
        GatherNd(::planus::alloc::boxed::Box<self::Unread>),
        Cos(::planus::alloc::boxed::Box<self::Unread>),
        Where(::planus::alloc::boxed::Box<self::Unread>),
        Rank(::planus::alloc::boxed::Box<self::Unread>),
        ReverseSequence(::planus::alloc::boxed::Box<self::ReverseSequenceOptions>),
        MatrixDiag(::planus::alloc::boxed::Box<self::Unread>),
        Quantize(::planus::alloc::boxed::Box<self::Unread>),
        MatrixSetDiag(::planus::alloc::boxed::Box<self::Unread>),
        HardSwish(::planus::alloc::boxed::Box<self::Unread>),
        If(::planus::alloc::boxed::Box<self::IfOptions>),
        While(::planus::alloc::boxed::Box<self::WhileOptions>),
        DepthToSpace(::planus::alloc::boxed::Box<self::BlockOptions>),
        NonMaxSuppressionV4(::planus::alloc::boxed::Box<self::Unread>),
        NonMaxSuppressionV5(::planus::alloc::boxed::Box<self::Unread>),
        ScatterNd(::planus::alloc::boxed::Box<self::Unread>),
        SelectV2(::planus::alloc::boxed::Box<self::Unread>),
        Densify(::planus::alloc::boxed::Box<self::Unread>),
        SegmentSum(::planus::alloc::boxed::Box<self::Unread>),
        BatchMatMul(::planus::alloc::boxed::Box<self::BatchMatMulOptions>),
        Cumsum(::planus::alloc::boxed::Box<self::CumsumOptions>),
        CallOnce(::planus::alloc::boxed::Box<self::CallOnceOptions>),
        BroadcastTo(::planus::alloc::boxed::Box<self::Unread>),
        Rfft2d(::planus::alloc::boxed::Box<self::Unread>),
        Conv3d(::planus::alloc::boxed::Box<self::Conv3dOptions>),
        Hashtable(::planus::alloc::boxed::Box<self::HashtableOptions>),
        HashtableFind(::planus::alloc::boxed::Box<self::Unread>),
        HashtableImport(::planus::alloc::boxed::Box<self::Unread>),
        HashtableSize(::planus::alloc::boxed::Box<self::Unread>),
        VarHandle(::planus::alloc::boxed::Box<self::VarHandleOptions>),
        ReadVariable(::planus::alloc::boxed::Box<self::Unread>),
        AssignVariable(::planus::alloc::boxed::Box<self::Unread>),
        Random(::planus::alloc::boxed::Box<self::RandomOptions>),
        Bucketize(::planus::alloc::boxed::Box<self::BucketizeOptions>),
        Gelu(::planus::alloc::boxed::Box<self::GeluOptions>),
        DynamicUpdateSlice(::planus::alloc::boxed::Box<self::Unread>),
        UnsortedSegmentProd(::planus::alloc::boxed::Box<self::Unread>),
        UnsortedSegmentMax(::planus::alloc::boxed::Box<self::Unread>),
        UnsortedSegmentMin(::planus::alloc::boxed::Box<self::Unread>),
        UnsortedSegmentSum(::planus::alloc::boxed::Box<self::Unread>),
        Atan2(::planus::alloc::boxed::Box<self::Unread>),
        Sign(::planus::alloc::boxed::Box<self::Unread>),
        Bitcast(::planus::alloc::boxed::Box<self::Unread>),
        BitwiseXor(::planus::alloc::boxed::Box<self::Unread>),
        RightShift(::planus::alloc::boxed::Box<self::Unread>),
    }
    impl Options {
        #[inline]
        pub fn create_conv2d(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Conv2dOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(1, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_depthwise_conv2d(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::DepthwiseConv2dOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(2, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_concat_embeddings(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(3, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_lsh_projection(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::LshProjectionOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(4, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_pool2d(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Pool2dOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(5, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_svdf(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::SvdfOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(6, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_rnn(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::RnnOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(7, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_fully_connected(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::FullyConnectedOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(8, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_softmax(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::SoftmaxOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(9, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_concatenation(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::ConcatenationOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(10, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_add(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::AdditiveOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(11, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_l2_norm(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::FusedOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(12, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_local_response_normalization(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::LocalResponseNormalizationOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(13, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_lstm(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::LstmOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(14, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_resize_bilinear(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::ResizeBilinearOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(15, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_call(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(16, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_reshape(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::ReshapeOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(17, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_skip_gram(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::SkipGramOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(18, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_space_to_depth(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::BlockOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(19, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_embedding_lookup_sparse(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::CombinerOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(20, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_mul(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::FusedOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(21, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_pad(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(22, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_gather(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::GatherOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(23, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_batch_to_space_nd(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(24, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_space_to_batch_nd(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(25, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_transpose(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(26, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_reducer(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::ReducerOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(27, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_sub(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::AdditiveOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(28, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_div(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::FusedOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(29, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_squeeze(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::SqueezeOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(30, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_sequence_rnn(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::SequenceRnnOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(31, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_strided_slice(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::StridedSliceOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(32, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_exp(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(33, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_top_kv2(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(34, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_split(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::SplitOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(35, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_log_softmax(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(36, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_cast(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(37, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_dequantize(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(38, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_maximum_minimum(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(39, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_arg_max(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::IndexOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(40, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_less(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(41, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_neg(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(42, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_pad_v2(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(43, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_greater(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(44, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_greater_equal(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(45, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_less_equal(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(46, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_select(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(47, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_slice(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(48, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_transpose_conv(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::TransposeConvOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(49, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_sparse_to_dense(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::SparseToDenseOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(50, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_tile(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(51, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_expand_dims(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(52, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_equal(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(53, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_not_equal(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(54, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_shape(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::IndexOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(55, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_pow(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(56, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_arg_min(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::IndexOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(57, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_fake_quant(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::FakeQuantOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(58, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_pack(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::PackOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(59, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_logical_or(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(60, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_one_hot(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::OneHotOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(61, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_logical_and(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(62, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_logical_not(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(63, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_unpack(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::PackOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(64, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_floor_div(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(65, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_square(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(66, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_zeros_like(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(67, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_fill(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(68, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_bidirectional_sequence_lstm(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::BidirectionalSequenceLstmOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(69, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_bidirectional_sequence_rnn(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::BidirectionalSequenceRnnOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(70, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_unidirectional_sequence_lstm(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::UnidirectionalSequenceLstmOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(71, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_floor_mod(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(72, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_range(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(73, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_resize_nearest_neighbor(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::ResizeNearestNeighborOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(74, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_leaky_relu(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::LeakyReluOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(75, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_squared_difference(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(76, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_mirror_pad(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::MirrorPadOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(77, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_abs(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(78, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_split_v(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::SplitOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(79, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_unique(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::UniqueOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(80, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_reverse_v2(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(81, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_add_n(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(82, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_gather_nd(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(83, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_cos(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(84, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_where(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(85, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_rank(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(86, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_reverse_sequence(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::ReverseSequenceOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(87, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_matrix_diag(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(88, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_quantize(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(89, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_matrix_set_diag(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(90, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_hard_swish(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(91, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_if(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::IfOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(92, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_while(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::WhileOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(93, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_depth_to_space(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::BlockOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(94, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_non_max_suppression_v4(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(95, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_non_max_suppression_v5(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(96, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_scatter_nd(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(97, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_select_v2(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(98, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_densify(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(99, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_segment_sum(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(100, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_batch_mat_mul(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::BatchMatMulOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(101, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_cumsum(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::CumsumOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(102, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_call_once(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::CallOnceOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(103, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_broadcast_to(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(104, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_rfft2d(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(105, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_conv3d(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Conv3dOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(106, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_hashtable(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::HashtableOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(107, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_hashtable_find(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(108, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_hashtable_import(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(109, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_hashtable_size(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(110, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_var_handle(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::VarHandleOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(111, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_read_variable(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(112, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_assign_variable(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(113, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_random(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::RandomOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(114, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_bucketize(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::BucketizeOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(115, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_gelu(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::GeluOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(116, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_dynamic_update_slice(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(117, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_unsorted_segment_prod(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(118, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_unsorted_segment_max(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(119, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_unsorted_segment_min(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(120, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_unsorted_segment_sum(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(121, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_atan2(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(122, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_sign(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(123, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_bitcast(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(124, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_bitwise_xor(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(125, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_right_shift(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(126, value.prepare(builder).downcast())
        }
    }
    impl ::planus::WriteAsUnion<Options> for Options {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::UnionOffset<Self> {
            match self {
                Self::Conv2d(value) => Self::create_conv2d(builder, value),
                Self::DepthwiseConv2d(value) => {
                    Self::create_depthwise_conv2d(builder, value)
                }
                Self::ConcatEmbeddings(value) => {
                    Self::create_concat_embeddings(builder, value)
                }
                Self::LshProjection(value) => Self::create_lsh_projection(builder, value),
                Self::Pool2d(value) => Self::create_pool2d(builder, value),
                Self::Svdf(value) => Self::create_svdf(builder, value),
                Self::Rnn(value) => Self::create_rnn(builder, value),
                Self::FullyConnected(value) => {
                    Self::create_fully_connected(builder, value)
                }
                Self::Softmax(value) => Self::create_softmax(builder, value),
                Self::Concatenation(value) => Self::create_concatenation(builder, value),
                Self::Add(value) => Self::create_add(builder, value),
                Self::L2Norm(value) => Self::create_l2_norm(builder, value),
                Self::LocalResponseNormalization(value) => {
                    Self::create_local_response_normalization(builder, value)
                }
                Self::Lstm(value) => Self::create_lstm(builder, value),
                Self::ResizeBilinear(value) => {
                    Self::create_resize_bilinear(builder, value)
                }
                Self::Call(value) => Self::create_call(builder, value),
                Self::Reshape(value) => Self::create_reshape(builder, value),
                Self::SkipGram(value) => Self::create_skip_gram(builder, value),
                Self::SpaceToDepth(value) => Self::create_space_to_depth(builder, value),
                Self::EmbeddingLookupSparse(value) => {
                    Self::create_embedding_lookup_sparse(builder, value)
                }
                Self::Mul(value) => Self::create_mul(builder, value),
                Self::Pad(value) => Self::create_pad(builder, value),
                Self::Gather(value) => Self::create_gather(builder, value),
                Self::BatchToSpaceNd(value) => {
                    Self::create_batch_to_space_nd(builder, value)
                }
                Self::SpaceToBatchNd(value) => {
                    Self::create_space_to_batch_nd(builder, value)
                }
                Self::Transpose(value) => Self::create_transpose(builder, value),
                Self::Reducer(value) => Self::create_reducer(builder, value),
                Self::Sub(value) => Self::create_sub(builder, value),
                Self::Div(value) => Self::create_div(builder, value),
                Self::Squeeze(value) => Self::create_squeeze(builder, value),
                Self::SequenceRnn(value) => Self::create_sequence_rnn(builder, value),
                Self::StridedSlice(value) => Self::create_strided_slice(builder, value),
                Self::Exp(value) => Self::create_exp(builder, value),
                Self::TopKv2(value) => Self::create_top_kv2(builder, value),
                Self::Split(value) => Self::create_split(builder, value),
                Self::LogSoftmax(value) => Self::create_log_softmax(builder, value),
                Self::Cast(value) => Self::create_cast(builder, value),
                Self::Dequantize(value) => Self::create_dequantize(builder, value),
                Self::MaximumMinimum(value) => {
                    Self::create_maximum_minimum(builder, value)
                }
                Self::ArgMax(value) => Self::create_arg_max(builder, value),
                Self::Less(value) => Self::create_less(builder, value),
                Self::Neg(value) => Self::create_neg(builder, value),
                Self::PadV2(value) => Self::create_pad_v2(builder, value),
                Self::Greater(value) => Self::create_greater(builder, value),
                Self::GreaterEqual(value) => Self::create_greater_equal(builder, value),
                Self::LessEqual(value) => Self::create_less_equal(builder, value),
                Self::Select(value) => Self::create_select(builder, value),
                Self::Slice(value) => Self::create_slice(builder, value),
                Self::TransposeConv(value) => Self::create_transpose_conv(builder, value),
                Self::SparseToDense(value) => {
                    Self::create_sparse_to_dense(builder, value)
                }
                Self::Tile(value) => Self::create_tile(builder, value),
                Self::ExpandDims(value) => Self::create_expand_dims(builder, value),
                Self::Equal(value) => Self::create_equal(builder, value),
                Self::NotEqual(value) => Self::create_not_equal(builder, value),
                Self::Shape(value) => Self::create_shape(builder, value),
                Self::Pow(value) => Self::create_pow(builder, value),
                Self::ArgMin(value) => Self::create_arg_min(builder, value),
                Self::FakeQuant(value) => Self::create_fake_quant(builder, value),
                Self::Pack(value) => Self::create_pack(builder, value),
                Self::LogicalOr(value) => Self::create_logical_or(builder, value),
                Self::OneHot(value) => Self::create_one_hot(builder, value),
                Self::LogicalAnd(value) => Self::create_logical_and(builder, value),
                Self::LogicalNot(value) => Self::create_logical_not(builder, value),
                Self::Unpack(value) => Self::create_unpack(builder, value),
                Self::FloorDiv(value) => Self::create_floor_div(builder, value),
                Self::Square(value) => Self::create_square(builder, value),
                Self::ZerosLike(value) => Self::create_zeros_like(builder, value),
                Self::Fill(value) => Self::create_fill(builder, value),
                Self::BidirectionalSequenceLstm(value) => {
                    Self::create_bidirectional_sequence_lstm(builder, value)
                }
                Self::BidirectionalSequenceRnn(value) => {
                    Self::create_bidirectional_sequence_rnn(builder, value)
                }
                Self::UnidirectionalSequenceLstm(value) => {
                    Self::create_unidirectional_sequence_lstm(builder, value)
                }
                Self::FloorMod(value) => Self::create_floor_mod(builder, value),
                Self::Range(value) => Self::create_range(builder, value),
                Self::ResizeNearestNeighbor(value) => {
                    Self::create_resize_nearest_neighbor(builder, value)
                }
                Self::LeakyRelu(value) => Self::create_leaky_relu(builder, value),
                Self::SquaredDifference(value) => {
                    Self::create_squared_difference(builder, value)
                }
                Self::MirrorPad(value) => Self::create_mirror_pad(builder, value),
                Self::Abs(value) => Self::create_abs(builder, value),
                Self::SplitV(value) => Self::create_split_v(builder, value),
                Self::Unique(value) => Self::create_unique(builder, value),
                Self::ReverseV2(value) => Self::create_reverse_v2(builder, value),
                Self::AddN(value) => Self::create_add_n(builder, value),
                Self::GatherNd(value) => Self::create_gather_nd(builder, value),
                Self::Cos(value) => Self::create_cos(builder, value),
                Self::Where(value) => Self::create_where(builder, value),
                Self::Rank(value) => Self::create_rank(builder, value),
                Self::ReverseSequence(value) => {
                    Self::create_reverse_sequence(builder, value)
                }
                Self::MatrixDiag(value) => Self::create_matrix_diag(builder, value),
                Self::Quantize(value) => Self::create_quantize(builder, value),
                Self::MatrixSetDiag(value) => {
                    Self::create_matrix_set_diag(builder, value)
                }
                Self::HardSwish(value) => Self::create_hard_swish(builder, value),
                Self::If(value) => Self::create_if(builder, value),
                Self::While(value) => Self::create_while(builder, value),
                Self::DepthToSpace(value) => Self::create_depth_to_space(builder, value),
                Self::NonMaxSuppressionV4(value) => {
                    Self::create_non_max_suppression_v4(builder, value)
                }
                Self::NonMaxSuppressionV5(value) => {
                    Self::create_non_max_suppression_v5(builder, value)
                }
                Self::ScatterNd(value) => Self::create_scatter_nd(builder, value),
                Self::SelectV2(value) => Self::create_select_v2(builder, value),
                Self::Densify(value) => Self::create_densify(builder, value),
                Self::SegmentSum(value) => Self::create_segment_sum(builder, value),
                Self::BatchMatMul(value) => Self::create_batch_mat_mul(builder, value),
                Self::Cumsum(value) => Self::create_cumsum(builder, value),
                Self::CallOnce(value) => Self::create_call_once(builder, value),
                Self::BroadcastTo(value) => Self::create_broadcast_to(builder, value),
                Self::Rfft2d(value) => Self::create_rfft2d(builder, value),
                Self::Conv3d(value) => Self::create_conv3d(builder, value),
                Self::Hashtable(value) => Self::create_hashtable(builder, value),
                Self::HashtableFind(value) => Self::create_hashtable_find(builder, value),
                Self::HashtableImport(value) => {
                    Self::create_hashtable_import(builder, value)
                }
                Self::HashtableSize(value) => Self::create_hashtable_size(builder, value),
                Self::VarHandle(value) => Self::create_var_handle(builder, value),
                Self::ReadVariable(value) => Self::create_read_variable(builder, value),
                Self::AssignVariable(value) => {
                    Self::create_assign_variable(builder, value)
                }
                Self::Random(value) => Self::create_random(builder, value),
                Self::Bucketize(value) => Self::create_bucketize(builder, value),
                Self::Gelu(value) => Self::create_gelu(builder, value),
                Self::DynamicUpdateSlice(value) => {
                    Self::create_dynamic_update_slice(builder, value)
                }
                Self::UnsortedSegmentProd(value) => {
                    Self::create_unsorted_segment_prod(builder, value)
                }
                Self::UnsortedSegmentMax(value) => {
                    Self::create_unsorted_segment_max(builder, value)
                }
                Self::UnsortedSegmentMin(value) => {
                    Self::create_unsorted_segment_min(builder, value)
                }
                Self::UnsortedSegmentSum(value) => {
                    Self::create_unsorted_segment_sum(builder, value)
                }
                Self::Atan2(value) => Self::create_atan2(builder, value),
                Self::Sign(value) => Self::create_sign(builder, value),
                Self::Bitcast(value) => Self::create_bitcast(builder, value),
                Self::BitwiseXor(value) => Self::create_bitwise_xor(builder, value),
                Self::RightShift(value) => Self::create_right_shift(builder, value),
            }
        }
    }
    impl ::planus::WriteAsOptionalUnion<Options> for Options {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::core::option::Option<::planus::UnionOffset<Self>> {
            ::core::option::Option::Some(::planus::WriteAsUnion::prepare(self, builder))
        }
    }
    #[derive(Copy, Clone, Debug)]
    pub enum OptionsRef<'a> {
        Conv2d(self::Conv2dOptionsRef<'a>),
        DepthwiseConv2d(self::DepthwiseConv2dOptionsRef<'a>),
        ConcatEmbeddings(self::UnreadRef<'a>),
        LshProjection(self::LshProjectionOptionsRef<'a>),
        Pool2d(self::Pool2dOptionsRef<'a>),
        Svdf(self::SvdfOptionsRef<'a>),
        Rnn(self::RnnOptionsRef<'a>),
        FullyConnected(self::FullyConnectedOptionsRef<'a>),
        Softmax(self::SoftmaxOptionsRef<'a>),
        Concatenation(self::ConcatenationOptionsRef<'a>),
        Add(self::AdditiveOptionsRef<'a>),
        L2Norm(self::FusedOptionsRef<'a>),
        LocalResponseNormalization(self::LocalResponseNormalizationOptionsRef<'a>),
        Lstm(self::LstmOptionsRef<'a>),
        ResizeBilinear(self::ResizeBilinearOptionsRef<'a>),
        Call(self::UnreadRef<'a>),
        Reshape(self::ReshapeOptionsRef<'a>),
        SkipGram(self::SkipGramOptionsRef<'a>),
        SpaceToDepth(self::BlockOptionsRef<'a>),
        EmbeddingLookupSparse(self::CombinerOptionsRef<'a>),
        Mul(self::FusedOptionsRef<'a>),
        Pad(self::UnreadRef<'a>),
        Gather(self::GatherOptionsRef<'a>),
        BatchToSpaceNd(self::UnreadRef<'a>),
        SpaceToBatchNd(self::UnreadRef<'a>),
        Transpose(self::UnreadRef<'a>),
        Reducer(self::ReducerOptionsRef<'a>),
        Sub(self::AdditiveOptionsRef<'a>),
        Div(self::FusedOptionsRef<'a>),
        Squeeze(self::SqueezeOptionsRef<'a>),
        SequenceRnn(self::SequenceRnnOptionsRef<'a>),
        StridedSlice(self::StridedSliceOptionsRef<'a>),
        Exp(self::UnreadRef<'a>),
        TopKv2(self::UnreadRef<'a>),
        Split(self::SplitOptionsRef<'a>),
        LogSoftmax(self::UnreadRef<'a>),
        Cast(self::UnreadRef<'a>),
        Dequantize(self::UnreadRef<'a>),
        MaximumMinimum(self::UnreadRef<'a>),
        ArgMax(self::IndexOptionsRef<'a>),
        Less(self::UnreadRef<'a>),
        Neg(self::UnreadRef<'a>),
        PadV2(self::UnreadRef<'a>),
        Greater(self::UnreadRef<'a>),
        GreaterEqual(self::UnreadRef<'a>),
        LessEqual(self::UnreadRef<'a>),
        Select(self::UnreadRef<'a>),
        Slice(self::UnreadRef<'a>),
        TransposeConv(self::TransposeConvOptionsRef<'a>),
        SparseToDense(self::SparseToDenseOptionsRef<'a>),
        Tile(self::UnreadRef<'a>),
        ExpandDims(self::UnreadRef<'a>),
        Equal(self::UnreadRef<'a>),
        NotEqual(self::UnreadRef<'a>),
        Shape(self::IndexOptionsRef<'a>),
        Pow(self::UnreadRef<'a>),
        ArgMin(self::IndexOptionsRef<'a>),
        FakeQuant(self::FakeQuantOptionsRef<'a>),
        Pack(self::PackOptionsRef<'a>),
        LogicalOr(self::UnreadRef<'a>),
        OneHot(self::OneHotOptionsRef<'a>),
        LogicalAnd(self::UnreadRef<'a>),
        LogicalNot(self::UnreadRef<'a>),
        Unpack(self::PackOptionsRef<'a>),
        FloorDiv(self::UnreadRef<'a>),
        Square(self::UnreadRef<'a>),
        ZerosLike(self::UnreadRef<'a>),
        Fill(self::UnreadRef<'a>),
        BidirectionalSequenceLstm(self::BidirectionalSequenceLstmOptionsRef<'a>),
        BidirectionalSequenceRnn(self::BidirectionalSequenceRnnOptionsRef<'a>),
        UnidirectionalSequenceLstm(self::UnidirectionalSequenceLstmOptionsRef<'a>),
        FloorMod(self::UnreadRef<'a>),
        Range(self::UnreadRef<'a>),
        ResizeNearestNeighbor(self::ResizeNearestNeighborOptionsRef<'a>),
        LeakyRelu(self::LeakyReluOptionsRef<'a>),
        SquaredDifference(self::UnreadRef<'a>),
        MirrorPad(self::MirrorPadOptionsRef<'a>),
        Abs(self::UnreadRef<'a>),
        SplitV(self::SplitOptionsRef<'a>),
        Unique(self::UniqueOptionsRef<'a>),
        ReverseV2(self::UnreadRef<'a>),
        AddN(self::UnreadRef<'a>),
        GatherNd(self::UnreadRef<'a>),
        Cos(self::UnreadRef<'a>),
        Where(self::UnreadRef<'a>),
        Rank(self::UnreadRef<'a>),
        ReverseSequence(self::ReverseSequenceOptionsRef<'a>),
        MatrixDiag(self::UnreadRef<'a>),
        Quantize(self::UnreadRef<'a>),
        MatrixSetDiag(self::UnreadRef<'a>),
        HardSwish(self::UnreadRef<'a>),
        If(self::IfOptionsRef<'a>),
        While(self::WhileOptionsRef<'a>),
        DepthToSpace(self::BlockOptionsRef<'a>),
        NonMaxSuppressionV4(self::UnreadRef<'a>),
        NonMaxSuppressionV5(self::UnreadRef<'a>),
        ScatterNd(self::UnreadRef<'a>),
        SelectV2(self::UnreadRef<'a>),
        Densify(self::UnreadRef<'a>),
        SegmentSum(self::UnreadRef<'a>),
        BatchMatMul(self::BatchMatMulOptionsRef<'a>),
        Cumsum(self::CumsumOptionsRef<'a>),
        CallOnce(self::CallOnceOptionsRef<'a>),
        BroadcastTo(self::UnreadRef<'a>),
        Rfft2d(self::UnreadRef<'a>),
        Conv3d(self::Conv3dOptionsRef<'a>),
        Hashtable(self::HashtableOptionsRef<'a>),
        HashtableFind(self::UnreadRef<'a>),
        HashtableImport(self::UnreadRef<'a>),
        HashtableSize(self::UnreadRef<'a>),
        VarHandle(self::VarHandleOptionsRef<'a>),
        ReadVariable(self::UnreadRef<'a>),
        AssignVariable(self::UnreadRef<'a>),
        Random(self::RandomOptionsRef<'a>),
        Bucketize(self::BucketizeOptionsRef<'a>),
        Gelu(self::GeluOptionsRef<'a>),
        DynamicUpdateSlice(self::UnreadRef<'a>),
        UnsortedSegmentProd(self::UnreadRef<'a>),
        UnsortedSegmentMax(self::UnreadRef<'a>),
        UnsortedSegmentMin(self::UnreadRef<'a>),
        UnsortedSegmentSum(self::UnreadRef<'a>),
        Atan2(self::UnreadRef<'a>),
        Sign(self::UnreadRef<'a>),
        Bitcast(self::UnreadRef<'a>),
        BitwiseXor(self::UnreadRef<'a>),
        RightShift(self::UnreadRef<'a>),
    }
    impl<'a> ::core::convert::TryFrom<OptionsRef<'a>> for Options {
        type Error = ::planus::Error;
        fn try_from(value: OptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(
                match value {
                    OptionsRef::Conv2d(value) => {
                        Self::Conv2d(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::DepthwiseConv2d(value) => {
                        Self::DepthwiseConv2d(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::ConcatEmbeddings(value) => {
                        Self::ConcatEmbeddings(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::LshProjection(value) => {
                        Self::LshProjection(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Pool2d(value) => {
                        Self::Pool2d(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Svdf(value) => {
                        Self::Svdf(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Rnn(value) => {
                        Self::Rnn(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::FullyConnected(value) => {
                        Self::FullyConnected(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Softmax(value) => {
                        Self::Softmax(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Concatenation(value) => {
                        Self::Concatenation(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Add(value) => {
                        Self::Add(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::L2Norm(value) => {
                        Self::L2Norm(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::LocalResponseNormalization(value) => {
                        Self::LocalResponseNormalization(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Lstm(value) => {
                        Self::Lstm(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::ResizeBilinear(value) => {
                        Self::ResizeBilinear(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Call(value) => {
                        Self::Call(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Reshape(value) => {
                        Self::Reshape(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::SkipGram(value) => {
                        Self::SkipGram(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::SpaceToDepth(value) => {
                        Self::SpaceToDepth(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::EmbeddingLookupSparse(value) => {
                        Self::EmbeddingLookupSparse(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Mul(value) => {
                        Self::Mul(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Pad(value) => {
                        Self::Pad(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Gather(value) => {
                        Self::Gather(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::BatchToSpaceNd(value) => {
                        Self::BatchToSpaceNd(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::SpaceToBatchNd(value) => {
                        Self::SpaceToBatchNd(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Transpose(value) => {
                        Self::Transpose(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Reducer(value) => {
                        Self::Reducer(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Sub(value) => {
                        Self::Sub(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Div(value) => {
                        Self::Div(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Squeeze(value) => {
                        Self::Squeeze(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::SequenceRnn(value) => {
                        Self::SequenceRnn(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::StridedSlice(value) => {
                        Self::StridedSlice(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Exp(value) => {
                        Self::Exp(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::TopKv2(value) => {
                        Self::TopKv2(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Split(value) => {
                        Self::Split(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::LogSoftmax(value) => {
                        Self::LogSoftmax(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Cast(value) => {
                        Self::Cast(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Dequantize(value) => {
                        Self::Dequantize(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::MaximumMinimum(value) => {
                        Self::MaximumMinimum(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::ArgMax(value) => {
                        Self::ArgMax(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Less(value) => {
                        Self::Less(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Neg(value) => {
                        Self::Neg(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::PadV2(value) => {
                        Self::PadV2(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Greater(value) => {
                        Self::Greater(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::GreaterEqual(value) => {
                        Self::GreaterEqual(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::LessEqual(value) => {
                        Self::LessEqual(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Select(value) => {
                        Self::Select(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Slice(value) => {
                        Self::Slice(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::TransposeConv(value) => {
                        Self::TransposeConv(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::SparseToDense(value) => {
                        Self::SparseToDense(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Tile(value) => {
                        Self::Tile(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::ExpandDims(value) => {
                        Self::ExpandDims(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Equal(value) => {
                        Self::Equal(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::NotEqual(value) => {
                        Self::NotEqual(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Shape(value) => {
                        Self::Shape(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Pow(value) => {
                        Self::Pow(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::ArgMin(value) => {
                        Self::ArgMin(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::FakeQuant(value) => {
                        Self::FakeQuant(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Pack(value) => {
                        Self::Pack(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::LogicalOr(value) => {
                        Self::LogicalOr(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::OneHot(value) => {
                        Self::OneHot(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::LogicalAnd(value) => {
                        Self::LogicalAnd(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::LogicalNot(value) => {
                        Self::LogicalNot(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Unpack(value) => {
                        Self::Unpack(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::FloorDiv(value) => {
                        Self::FloorDiv(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Square(value) => {
                        Self::Square(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::ZerosLike(value) => {
                        Self::ZerosLike(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Fill(value) => {
                        Self::Fill(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::BidirectionalSequenceLstm(value) => {
                        Self::BidirectionalSequenceLstm(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::BidirectionalSequenceRnn(value) => {
                        Self::BidirectionalSequenceRnn(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::UnidirectionalSequenceLstm(value) => {
                        Self::UnidirectionalSequenceLstm(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::FloorMod(value) => {
                        Self::FloorMod(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Range(value) => {
                        Self::Range(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::ResizeNearestNeighbor(value) => {
                        Self::ResizeNearestNeighbor(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::LeakyRelu(value) => {
                        Self::LeakyRelu(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::SquaredDifference(value) => {
                        Self::SquaredDifference(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::MirrorPad(value) => {
                        Self::MirrorPad(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Abs(value) => {
                        Self::Abs(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::SplitV(value) => {
                        Self::SplitV(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Unique(value) => {
                        Self::Unique(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::ReverseV2(value) => {
                        Self::ReverseV2(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::AddN(value) => {
                        Self::AddN(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::GatherNd(value) => {
                        Self::GatherNd(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Cos(value) => {
                        Self::Cos(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Where(value) => {
                        Self::Where(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Rank(value) => {
                        Self::Rank(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::ReverseSequence(value) => {
                        Self::ReverseSequence(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::MatrixDiag(value) => {
                        Self::MatrixDiag(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Quantize(value) => {
                        Self::Quantize(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::MatrixSetDiag(value) => {
                        Self::MatrixSetDiag(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::HardSwish(value) => {
                        Self::HardSwish(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::If(value) => {
                        Self::If(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::While(value) => {
                        Self::While(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::DepthToSpace(value) => {
                        Self::DepthToSpace(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::NonMaxSuppressionV4(value) => {
                        Self::NonMaxSuppressionV4(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::NonMaxSuppressionV5(value) => {
                        Self::NonMaxSuppressionV5(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::ScatterNd(value) => {
                        Self::ScatterNd(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::SelectV2(value) => {
                        Self::SelectV2(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Densify(value) => {
                        Self::Densify(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::SegmentSum(value) => {
                        Self::SegmentSum(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::BatchMatMul(value) => {
                        Self::BatchMatMul(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Cumsum(value) => {
                        Self::Cumsum(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::CallOnce(value) => {
                        Self::CallOnce(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::BroadcastTo(value) => {
                        Self::BroadcastTo(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Rfft2d(value) => {
                        Self::Rfft2d(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Conv3d(value) => {
                        Self::Conv3d(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Hashtable(value) => {
                        Self::Hashtable(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::HashtableFind(value) => {
                        Self::HashtableFind(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::HashtableImport(value) => {
                        Self::HashtableImport(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::HashtableSize(value) => {
                        Self::HashtableSize(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::VarHandle(value) => {
                        Self::VarHandle(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::ReadVariable(value) => {
                        Self::ReadVariable(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::AssignVariable(value) => {
                        Self::AssignVariable(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Random(value) => {
                        Self::Random(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Bucketize(value) => {
                        Self::Bucketize(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Gelu(value) => {
                        Self::Gelu(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::DynamicUpdateSlice(value) => {
                        Self::DynamicUpdateSlice(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::UnsortedSegmentProd(value) => {
                        Self::UnsortedSegmentProd(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::UnsortedSegmentMax(value) => {
                        Self::UnsortedSegmentMax(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::UnsortedSegmentMin(value) => {
                        Self::UnsortedSegmentMin(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::UnsortedSegmentSum(value) => {
                        Self::UnsortedSegmentSum(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Atan2(value) => {
                        Self::Atan2(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Sign(value) => {
                        Self::Sign(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::Bitcast(value) => {
                        Self::Bitcast(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::BitwiseXor(value) => {
                        Self::BitwiseXor(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    OptionsRef::RightShift(value) => {
                        Self::RightShift(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                },
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub enum LaterOptions {
        Concatenate(::planus::alloc::boxed::Box<self::Unread>),
        BroadcastInDim(::planus::alloc::boxed::Box<self::Unread>),
        Slice(::planus::alloc::boxed::Box<self::Unread>),
        Convolution(::planus::alloc::boxed::Box<self::Unread>),
        CustomCall(::planus::alloc::boxed::Box<self::Unread>),
        Reduce(::planus::alloc::boxed::Box<self::Unread>),
        Scatter(::planus::alloc::boxed::Box<self::HloScatterOptions>),
        Compare(::planus::alloc::boxed::Box<self::Unread>),
        DynamicSlice(::planus::alloc::boxed::Box<self::Unread>),
        Pad(::planus::alloc::boxed::Box<self::HloPadOptions>),
        Iota(::planus::alloc::boxed::Box<self::Unread>),
        DotGeneral(::planus::alloc::boxed::Box<self::Unread>),
        ReduceWindow(::planus::alloc::boxed::Box<self::HloWindowOptions>),
        Sort(::planus::alloc::boxed::Box<self::Unread>),
        While(::planus::alloc::boxed::Box<self::Unread>),
        Gather(::planus::alloc::boxed::Box<self::HloGatherOptions>),
        Transpose(::planus::alloc::boxed::Box<self::Unread>),
        Dilate(::planus::alloc::boxed::Box<self::Unread>),
        RandomBits(::planus::alloc::boxed::Box<self::HloRandomOptions>),
        OldReduceWindow(::planus::alloc::boxed::Box<self::Unread>),
        Composite(::planus::alloc::boxed::Box<self::HloCompositeOptions>),
        ShiftLeft(::planus::alloc::boxed::Box<self::Unread>),
        Case(::planus::alloc::boxed::Box<self::HloCaseOptions>),
    }
    impl LaterOptions {
        #[inline]
        pub fn create_concatenate(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(1, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_broadcast_in_dim(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(2, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_slice(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(3, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_convolution(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(4, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_custom_call(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(5, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_reduce(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(6, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_scatter(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::HloScatterOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(7, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_compare(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(8, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_dynamic_slice(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(9, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_pad(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::HloPadOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(10, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_iota(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(11, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_dot_general(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(12, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_reduce_window(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::HloWindowOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(13, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_sort(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(14, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_while(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(15, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_gather(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::HloGatherOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(16, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_transpose(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(17, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_dilate(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(18, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_random_bits(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::HloRandomOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(19, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_old_reduce_window(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(20, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_composite(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::HloCompositeOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(21, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_shift_left(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::Unread>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(22, value.prepare(builder).downcast())
        }
        #[inline]
        pub fn create_case(
            builder: &mut ::planus::Builder,
            value: impl ::planus::WriteAsOffset<self::HloCaseOptions>,
        ) -> ::planus::UnionOffset<Self> {
            ::planus::UnionOffset::new(23, value.prepare(builder).downcast())
        }
    }
    impl ::planus::WriteAsUnion<LaterOptions> for LaterOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::UnionOffset<Self> {
            match self {
                Self::Concatenate(value) => Self::create_concatenate(builder, value),
                Self::BroadcastInDim(value) => {
                    Self::create_broadcast_in_dim(builder, value)
                }
                Self::Slice(value) => Self::create_slice(builder, value),
                Self::Convolution(value) => Self::create_convolution(builder, value),
                Self::CustomCall(value) => Self::create_custom_call(builder, value),
                Self::Reduce(value) => Self::create_reduce(builder, value),
                Self::Scatter(value) => Self::create_scatter(builder, value),
                Self::Compare(value) => Self::create_compare(builder, value),
                Self::DynamicSlice(value) => Self::create_dynamic_slice(builder, value),
                Self::Pad(value) => Self::create_pad(builder, value),
                Self::Iota(value) => Self::create_iota(builder, value),
                Self::DotGeneral(value) => Self::create_dot_general(builder, value),
                Self::ReduceWindow(value) => Self::create_reduce_window(builder, value),
                Self::Sort(value) => Self::create_sort(builder, value),
                Self::While(value) => Self::create_while(builder, value),
                Self::Gather(value) => Self::create_gather(builder, value),
                Self::Transpose(value) => Self::create_transpose(builder, value),
                Self::Dilate(value) => Self::create_dilate(builder, value),
                Self::RandomBits(value) => Self::create_random_bits(builder, value),
                Self::OldReduceWindow(value) => {
                    Self::create_old_reduce_window(builder, value)
                }
                Self::Composite(value) => Self::create_composite(builder, value),
                Self::ShiftLeft(value) => Self::create_shift_left(builder, value),
                Self::Case(value) => Self::create_case(builder, value),
            }
        }
    }
    impl ::planus::WriteAsOptionalUnion<LaterOptions> for LaterOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::core::option::Option<::planus::UnionOffset<Self>> {
            ::core::option::Option::Some(::planus::WriteAsUnion::prepare(self, builder))
        }
    }
    #[derive(Copy, Clone, Debug)]
    pub enum LaterOptionsRef<'a> {
        Concatenate(self::UnreadRef<'a>),
        BroadcastInDim(self::UnreadRef<'a>),
        Slice(self::UnreadRef<'a>),
        Convolution(self::UnreadRef<'a>),
        CustomCall(self::UnreadRef<'a>),
        Reduce(self::UnreadRef<'a>),
        Scatter(self::HloScatterOptionsRef<'a>),
        Compare(self::UnreadRef<'a>),
        DynamicSlice(self::UnreadRef<'a>),
        Pad(self::HloPadOptionsRef<'a>),
        Iota(self::UnreadRef<'a>),
        DotGeneral(self::UnreadRef<'a>),
        ReduceWindow(self::HloWindowOptionsRef<'a>),
        Sort(self::UnreadRef<'a>),
        While(self::UnreadRef<'a>),
        Gather(self::HloGatherOptionsRef<'a>),
        Transpose(self::UnreadRef<'a>),
        Dilate(self::UnreadRef<'a>),
        RandomBits(self::HloRandomOptionsRef<'a>),
        OldReduceWindow(self::UnreadRef<'a>),
        Composite(self::HloCompositeOptionsRef<'a>),
        ShiftLeft(self::UnreadRef<'a>),
        Case(self::HloCaseOptionsRef<'a>),
    }
    impl<'a> ::core::convert::TryFrom<LaterOptionsRef<'a>> for LaterOptions {
        type Error = ::planus::Error;
        fn try_from(value: LaterOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(
                match value {
                    LaterOptionsRef::Concatenate(value) => {
                        Self::Concatenate(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    LaterOptionsRef::BroadcastInDim(value) => {
                        Self::BroadcastInDim(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    LaterOptionsRef::Slice(value) => {
                        Self::Slice(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    LaterOptionsRef::Convolution(value) => {
                        Self::Convolution(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    LaterOptionsRef::CustomCall(value) => {
                        Self::CustomCall(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    LaterOptionsRef::Reduce(value) => {
                        Self::Reduce(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    LaterOptionsRef::Scatter(value) => {
                        Self::Scatter(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    LaterOptionsRef::Compare(value) => {
                        Self::Compare(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    LaterOptionsRef::DynamicSlice(value) => {
                        Self::DynamicSlice(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    LaterOptionsRef::Pad(value) => {
                        Self::Pad(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    LaterOptionsRef::Iota(value) => {
                        Self::Iota(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    LaterOptionsRef::DotGeneral(value) => {
                        Self::DotGeneral(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    LaterOptionsRef::ReduceWindow(value) => {
                        Self::ReduceWindow(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    LaterOptionsRef::Sort(value) => {
                        Self::Sort(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    LaterOptionsRef::While(value) => {
                        Self::While(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    LaterOptionsRef::Gather(value) => {
                        Self::Gather(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    LaterOptionsRef::Transpose(value) => {
                        Self::Transpose(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    LaterOptionsRef::Dilate(value) => {
                        Self::Dilate(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    LaterOptionsRef::RandomBits(value) => {
                        Self::RandomBits(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    LaterOptionsRef::OldReduceWindow(value) => {
                        Self::OldReduceWindow(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    LaterOptionsRef::Composite(value) => {
                        Self::Composite(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    LaterOptionsRef::ShiftLeft(value) => {
                        Self::ShiftLeft(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                    LaterOptionsRef::Case(value) => {
                        Self::Case(
                            ::planus::alloc::boxed::Box::new(
                                ::core::convert::TryFrom::try_from(value)?,
                            ),
                        )
                    }
                },
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct HloCaseOptions {
        pub branches: ::planus::alloc::vec::Vec<i32>,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for HloCaseOptions {
        fn default() -> Self {
            Self {
                branches: ::core::default::Default::default(),
            }
        }
    }
    impl HloCaseOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_branches: impl ::planus::WriteAsDefault<::planus::Offset<[i32]>, ()>,
        ) -> ::planus::Offset<Self> {
            let prepared_branches = field_branches.prepare(builder, &());
            let mut table_writer: ::planus::table_writer::TableWriter<6> = ::core::default::Default::default();
            if prepared_branches.is_some() {
                table_writer.write_entry::<::planus::Offset<[i32]>>(0);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_branches) = prepared_branches {
                                object_writer.write::<_, _, 4>(&prepared_branches);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<HloCaseOptions> for HloCaseOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<HloCaseOptions> {
            HloCaseOptions::create(builder, &self.branches)
        }
    }
    #[derive(Copy, Clone)]
    pub struct HloCaseOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> HloCaseOptionsRef<'a> {
        #[inline]
        pub fn branches(&self) -> ::planus::Result<::planus::Vector<'a, i32>> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(0, "HloCaseOptions", "branches")?
                    .unwrap_or(::planus::Vector::new_empty()),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for HloCaseOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("HloCaseOptionsRef");
            f.field("branches", &self.branches());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<HloCaseOptionsRef<'a>> for HloCaseOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: HloCaseOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                branches: value.branches()?.to_vec()?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for HloCaseOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct HloCompositeOptions {
        pub name: ::core::option::Option<::planus::alloc::string::String>,
        pub decomposition: i32,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for HloCompositeOptions {
        fn default() -> Self {
            Self {
                name: ::core::default::Default::default(),
                decomposition: 0,
            }
        }
    }
    impl HloCompositeOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_name: impl ::planus::WriteAsOptional<
                ::planus::Offset<::core::primitive::str>,
            >,
            field_decomposition: impl ::planus::WriteAsDefault<i32, i32>,
        ) -> ::planus::Offset<Self> {
            let prepared_name = field_name.prepare(builder);
            let prepared_decomposition = field_decomposition.prepare(builder, &0);
            let mut table_writer: ::planus::table_writer::TableWriter<8> = ::core::default::Default::default();
            if prepared_name.is_some() {
                table_writer.write_entry::<::planus::Offset<str>>(0);
            }
            if prepared_decomposition.is_some() {
                table_writer.write_entry::<i32>(1);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_name) = prepared_name {
                                object_writer.write::<_, _, 4>(&prepared_name);
                            }
                            if let ::core::option::Option::Some(
                                prepared_decomposition,
                            ) = prepared_decomposition {
                                object_writer.write::<_, _, 4>(&prepared_decomposition);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<HloCompositeOptions> for HloCompositeOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<HloCompositeOptions> {
            HloCompositeOptions::create(builder, &self.name, self.decomposition)
        }
    }
    #[derive(Copy, Clone)]
    pub struct HloCompositeOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> HloCompositeOptionsRef<'a> {
        #[inline]
        pub fn name(
            &self,
        ) -> ::planus::Result<::core::option::Option<&'a ::core::primitive::str>> {
            self.0.access(0, "HloCompositeOptions", "name")
        }
        #[inline]
        pub fn decomposition(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(1, "HloCompositeOptions", "decomposition")?.unwrap_or(0),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for HloCompositeOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("HloCompositeOptionsRef");
            if let ::core::option::Option::Some(field_name) = self.name().transpose() {
                f.field("name", &field_name);
            }
            f.field("decomposition", &self.decomposition());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<HloCompositeOptionsRef<'a>>
    for HloCompositeOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: HloCompositeOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                name: value.name()?.map(::core::convert::Into::into),
                decomposition: ::core::convert::TryInto::try_into(
                    value.decomposition()?,
                )?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for HloCompositeOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct HloGatherOptions {
        pub window_axes: ::planus::alloc::vec::Vec<i64>,
        pub collapsed_axes: ::planus::alloc::vec::Vec<i64>,
        pub indexed_axes: ::planus::alloc::vec::Vec<i64>,
        pub vector_axis: i64,
        pub sizes: ::planus::alloc::vec::Vec<i64>,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for HloGatherOptions {
        fn default() -> Self {
            Self {
                window_axes: ::core::default::Default::default(),
                collapsed_axes: ::core::default::Default::default(),
                indexed_axes: ::core::default::Default::default(),
                vector_axis: 0,
                sizes: ::core::default::Default::default(),
            }
        }
    }
    impl HloGatherOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_window_axes: impl ::planus::WriteAsDefault<
                ::planus::Offset<[i64]>,
                (),
            >,
            field_collapsed_axes: impl ::planus::WriteAsDefault<
                ::planus::Offset<[i64]>,
                (),
            >,
            field_indexed_axes: impl ::planus::WriteAsDefault<
                ::planus::Offset<[i64]>,
                (),
            >,
            field_vector_axis: impl ::planus::WriteAsDefault<i64, i64>,
            field_sizes: impl ::planus::WriteAsDefault<::planus::Offset<[i64]>, ()>,
        ) -> ::planus::Offset<Self> {
            let prepared_window_axes = field_window_axes.prepare(builder, &());
            let prepared_collapsed_axes = field_collapsed_axes.prepare(builder, &());
            let prepared_indexed_axes = field_indexed_axes.prepare(builder, &());
            let prepared_vector_axis = field_vector_axis.prepare(builder, &0);
            let prepared_sizes = field_sizes.prepare(builder, &());
            let mut table_writer: ::planus::table_writer::TableWriter<14> = ::core::default::Default::default();
            if prepared_vector_axis.is_some() {
                table_writer.write_entry::<i64>(3);
            }
            if prepared_window_axes.is_some() {
                table_writer.write_entry::<::planus::Offset<[i64]>>(0);
            }
            if prepared_collapsed_axes.is_some() {
                table_writer.write_entry::<::planus::Offset<[i64]>>(1);
            }
            if prepared_indexed_axes.is_some() {
                table_writer.write_entry::<::planus::Offset<[i64]>>(2);
            }
            if prepared_sizes.is_some() {
                table_writer.write_entry::<::planus::Offset<[i64]>>(4);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_vector_axis) = prepared_vector_axis {
                                object_writer.write::<_, _, 8>(&prepared_vector_axis);
                            }
                            if let ::core::option::Option::Some(prepared_window_axes) = prepared_window_axes {
                                object_writer.write::<_, _, 4>(&prepared_window_axes);
                            }
                            if let ::core::option::Option::Some(
                                prepared_collapsed_axes,
                            ) = prepared_collapsed_axes {
                                object_writer.write::<_, _, 4>(&prepared_collapsed_axes);
                            }
                            if let ::core::option::Option::Some(prepared_indexed_axes) = prepared_indexed_axes {
                                object_writer.write::<_, _, 4>(&prepared_indexed_axes);
                            }
                            if let ::core::option::Option::Some(prepared_sizes) = prepared_sizes {
                                object_writer.write::<_, _, 4>(&prepared_sizes);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<HloGatherOptions> for HloGatherOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<HloGatherOptions> {
            HloGatherOptions::create(
                builder,
                &self.window_axes,
                &self.collapsed_axes,
                &self.indexed_axes,
                self.vector_axis,
                &self.sizes,
            )
        }
    }
    #[derive(Copy, Clone)]
    pub struct HloGatherOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> HloGatherOptionsRef<'a> {
        #[inline]
        pub fn window_axes(&self) -> ::planus::Result<::planus::Vector<'a, i64>> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(0, "HloGatherOptions", "window_axes")?
                    .unwrap_or(::planus::Vector::new_empty()),
            )
        }
        #[inline]
        pub fn collapsed_axes(&self) -> ::planus::Result<::planus::Vector<'a, i64>> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(1, "HloGatherOptions", "collapsed_axes")?
                    .unwrap_or(::planus::Vector::new_empty()),
            )
        }
        #[inline]
        pub fn indexed_axes(&self) -> ::planus::Result<::planus::Vector<'a, i64>> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(2, "HloGatherOptions", "indexed_axes")?
                    .unwrap_or(::planus::Vector::new_empty()),
            )
        }
        #[inline]
        pub fn vector_axis(&self) -> ::planus::Result<i64> {
            ::core::result::Result::Ok(
                self.0.access(3, "HloGatherOptions", "vector_axis")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn sizes(&self) -> ::planus::Result<::planus::Vector<'a, i64>> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(4, "HloGatherOptions", "sizes")?
                    .unwrap_or(::planus::Vector::new_empty()),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for HloGatherOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("HloGatherOptionsRef");
            f.field("window_axes", &self.window_axes());
            f.field("collapsed_axes", &self.collapsed_axes());
            f.field("indexed_axes", &self.indexed_axes());
            f.field("vector_axis", &self.vector_axis());
            f.field("sizes", &self.sizes());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<HloGatherOptionsRef<'a>> for HloGatherOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: HloGatherOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                window_axes: value.window_axes()?.to_vec()?,
                collapsed_axes: value.collapsed_axes()?.to_vec()?,
                indexed_axes: value.indexed_axes()?.to_vec()?,
                vector_axis: ::core::convert::TryInto::try_into(value.vector_axis()?)?,
                sizes: value.sizes()?.to_vec()?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for HloGatherOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct HloPadOptions {
        pub low: ::planus::alloc::vec::Vec<i64>,
        pub high: ::planus::alloc::vec::Vec<i64>,
        pub interior: ::planus::alloc::vec::Vec<i64>,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for HloPadOptions {
        fn default() -> Self {
            Self {
                low: ::core::default::Default::default(),
                high: ::core::default::Default::default(),
                interior: ::core::default::Default::default(),
            }
        }
    }
    impl HloPadOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_low: impl ::planus::WriteAsDefault<::planus::Offset<[i64]>, ()>,
            field_high: impl ::planus::WriteAsDefault<::planus::Offset<[i64]>, ()>,
            field_interior: impl ::planus::WriteAsDefault<::planus::Offset<[i64]>, ()>,
        ) -> ::planus::Offset<Self> {
            let prepared_low = field_low.prepare(builder, &());
            let prepared_high = field_high.prepare(builder, &());
            let prepared_interior = field_interior.prepare(builder, &());
            let mut table_writer: ::planus::table_writer::TableWriter<10> = ::core::default::Default::default();
            if prepared_low.is_some() {
                table_writer.write_entry::<::planus::Offset<[i64]>>(0);
            }
            if prepared_high.is_some() {
                table_writer.write_entry::<::planus::Offset<[i64]>>(1);
            }
            if prepared_interior.is_some() {
                table_writer.write_entry::<::planus::Offset<[i64]>>(2);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_low) = prepared_low {
                                object_writer.write::<_, _, 4>(&prepared_low);
                            }
                            if let ::core::option::Option::Some(prepared_high) = prepared_high {
                                object_writer.write::<_, _, 4>(&prepared_high);
                            }
                            if let ::core::option::Option::Some(prepared_interior) = prepared_interior {
                                object_writer.write::<_, _, 4>(&prepared_interior);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<HloPadOptions> for HloPadOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<HloPadOptions> {
            HloPadOptions::create(builder, &self.low, &self.high, &self.interior)
        }
    }
    #[derive(Copy, Clone)]
    pub struct HloPadOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> HloPadOptionsRef<'a> {
        #[inline]
        pub fn low(&self) -> ::planus::Result<::planus::Vector<'a, i64>> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(0, "HloPadOptions", "low")?
                    .unwrap_or(::planus::Vector::new_empty()),
            )
        }
        #[inline]
        pub fn high(&self) -> ::planus::Result<::planus::Vector<'a, i64>> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(1, "HloPadOptions", "high")?
                    .unwrap_or(::planus::Vector::new_empty()),
            )
        }
        #[inline]
        pub fn interior(&self) -> ::planus::Result<::planus::Vector<'a, i64>> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(2, "HloPadOptions", "interior")?
                    .unwrap_or(::planus::Vector::new_empty()),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for HloPadOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("HloPadOptionsRef");
            f.field("low", &self.low());
            f.field("high", &self.high());
            f.field("interior", &self.interior());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<HloPadOptionsRef<'a>> for HloPadOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: HloPadOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                low: value.low()?.to_vec()?,
                high: value.high()?.to_vec()?,
                interior: value.interior()?.to_vec()?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for HloPadOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct HloRandomOptions {
        pub algorithm: i8,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for HloRandomOptions {
        fn default() -> Self {
            Self { algorithm: 0 }
        }
    }
    impl HloRandomOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_algorithm: impl ::planus::WriteAsDefault<i8, i8>,
        ) -> ::planus::Offset<Self> {
            let prepared_algorithm = field_algorithm.prepare(builder, &0);
            let mut table_writer: ::planus::table_writer::TableWriter<6> = ::core::default::Default::default();
            if prepared_algorithm.is_some() {
                table_writer.write_entry::<i8>(0);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_algorithm) = prepared_algorithm {
                                object_writer.write::<_, _, 1>(&prepared_algorithm);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<HloRandomOptions> for HloRandomOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<HloRandomOptions> {
            HloRandomOptions::create(builder, self.algorithm)
        }
    }
    #[derive(Copy, Clone)]
    pub struct HloRandomOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> HloRandomOptionsRef<'a> {
        #[inline]
        pub fn algorithm(&self) -> ::planus::Result<i8> {
            ::core::result::Result::Ok(
                self.0.access(0, "HloRandomOptions", "algorithm")?.unwrap_or(0),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for HloRandomOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("HloRandomOptionsRef");
            f.field("algorithm", &self.algorithm());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<HloRandomOptionsRef<'a>> for HloRandomOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: HloRandomOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                algorithm: ::core::convert::TryInto::try_into(value.algorithm()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for HloRandomOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct HloScatterOptions {
        pub is_sorted: bool,
        pub window_axes: ::planus::alloc::vec::Vec<i64>,
        pub collapsed_axes: ::planus::alloc::vec::Vec<i64>,
        pub indexed_axes: ::planus::alloc::vec::Vec<i64>,
        pub vector_axis: i64,
        pub is_unique: bool,
        pub body: i32,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for HloScatterOptions {
        fn default() -> Self {
            Self {
                is_sorted: false,
                window_axes: ::core::default::Default::default(),
                collapsed_axes: ::core::default::Default::default(),
                indexed_axes: ::core::default::Default::default(),
                vector_axis: 0,
                is_unique: false,
                body: 0,
            }
        }
    }
    impl HloScatterOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_is_sorted: impl ::planus::WriteAsDefault<bool, bool>,
            field_window_axes: impl ::planus::WriteAsDefault<
                ::planus::Offset<[i64]>,
                (),
            >,
            field_collapsed_axes: impl ::planus::WriteAsDefault<
                ::planus::Offset<[i64]>,
                (),
            >,
            field_indexed_axes: impl ::planus::WriteAsDefault<
                ::planus::Offset<[i64]>,
                (),
            >,
            field_vector_axis: impl ::planus::WriteAsDefault<i64, i64>,
            field_is_unique: impl ::planus::WriteAsDefault<bool, bool>,
            field_body: impl ::planus::WriteAsDefault<i32, i32>,
        ) -> ::planus::Offset<Self> {
            let prepared_is_sorted = field_is_sorted.prepare(builder, &false);
            let prepared_window_axes = field_window_axes.prepare(builder, &());
            let prepared_collapsed_axes = field_collapsed_axes.prepare(builder, &());
            let prepared_indexed_axes = field_indexed_axes.prepare(builder, &());
            let prepared_vector_axis = field_vector_axis.prepare(builder, &0);
            let prepared_is_unique = field_is_unique.prepare(builder, &false);
            let prepared_body = field_body.prepare(builder, &0);
            let mut table_writer: ::planus::table_writer::TableWriter<18> = ::core::default::Default::default();
            if prepared_vector_axis.is_some() {
                table_writer.write_entry::<i64>(4);
            }
            if prepared_window_axes.is_some() {
                table_writer.write_entry::<::planus::Offset<[i64]>>(1);
            }
            if prepared_collapsed_axes.is_some() {
                table_writer.write_entry::<::planus::Offset<[i64]>>(2);
            }
            if prepared_indexed_axes.is_some() {
                table_writer.write_entry::<::planus::Offset<[i64]>>(3);
            }
            if prepared_body.is_some() {
                table_writer.write_entry::<i32>(6);
            }
            if prepared_is_sorted.is_some() {
                table_writer.write_entry::<bool>(0);
            }
            if prepared_is_unique.is_some() {
                table_writer.write_entry::<bool>(5);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_vector_axis) = prepared_vector_axis {
                                object_writer.write::<_, _, 8>(&prepared_vector_axis);
                            }
                            if let ::core::option::Option::Some(prepared_window_axes) = prepared_window_axes {
                                object_writer.write::<_, _, 4>(&prepared_window_axes);
                            }
                            if let ::core::option::Option::Some(
                                prepared_collapsed_axes,
                            ) = prepared_collapsed_axes {
                                object_writer.write::<_, _, 4>(&prepared_collapsed_axes);
                            }
                            if let ::core::option::Option::Some(prepared_indexed_axes) = prepared_indexed_axes {
                                object_writer.write::<_, _, 4>(&prepared_indexed_axes);
                            }
                            if let ::core::option::Option::Some(prepared_body) = prepared_body {
                                object_writer.write::<_, _, 4>(&prepared_body);
                            }
                            if let ::core::option::Option::Some(prepared_is_sorted) = prepared_is_sorted {
                                object_writer.write::<_, _, 1>(&prepared_is_sorted);
                            }
                            if let ::core::option::Option::Some(prepared_is_unique) = prepared_is_unique {
                                object_writer.write::<_, _, 1>(&prepared_is_unique);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<HloScatterOptions> for HloScatterOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<HloScatterOptions> {
            HloScatterOptions::create(
                builder,
                self.is_sorted,
                &self.window_axes,
                &self.collapsed_axes,
                &self.indexed_axes,
                self.vector_axis,
                self.is_unique,
                self.body,
            )
        }
    }
    #[derive(Copy, Clone)]
    pub struct HloScatterOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> HloScatterOptionsRef<'a> {
        #[inline]
        pub fn is_sorted(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self.0.access(0, "HloScatterOptions", "is_sorted")?.unwrap_or(false),
            )
        }
        #[inline]
        pub fn window_axes(&self) -> ::planus::Result<::planus::Vector<'a, i64>> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(1, "HloScatterOptions", "window_axes")?
                    .unwrap_or(::planus::Vector::new_empty()),
            )
        }
        #[inline]
        pub fn collapsed_axes(&self) -> ::planus::Result<::planus::Vector<'a, i64>> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(2, "HloScatterOptions", "collapsed_axes")?
                    .unwrap_or(::planus::Vector::new_empty()),
            )
        }
        #[inline]
        pub fn indexed_axes(&self) -> ::planus::Result<::planus::Vector<'a, i64>> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(3, "HloScatterOptions", "indexed_axes")?
                    .unwrap_or(::planus::Vector::new_empty()),
            )
        }
        #[inline]
        pub fn vector_axis(&self) -> ::planus::Result<i64> {
            ::core::result::Result::Ok(
                self.0.access(4, "HloScatterOptions", "vector_axis")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn is_unique(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self.0.access(5, "HloScatterOptions", "is_unique")?.unwrap_or(false),
            )
        }
        #[inline]
        pub fn body(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(6, "HloScatterOptions", "body")?.unwrap_or(0),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for HloScatterOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("HloScatterOptionsRef");
            f.field("is_sorted", &self.is_sorted());
            f.field("window_axes", &self.window_axes());
            f.field("collapsed_axes", &self.collapsed_axes());
            f.field("indexed_axes", &self.indexed_axes());
            f.field("vector_axis", &self.vector_axis());
            f.field("is_unique", &self.is_unique());
            f.field("body", &self.body());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<HloScatterOptionsRef<'a>> for HloScatterOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: HloScatterOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                is_sorted: ::core::convert::TryInto::try_into(value.is_sorted()?)?,
                window_axes: value.window_axes()?.to_vec()?,
                collapsed_axes: value.collapsed_axes()?.to_vec()?,
                indexed_axes: value.indexed_axes()?.to_vec()?,
                vector_axis: ::core::convert::TryInto::try_into(value.vector_axis()?)?,
                is_unique: ::core::convert::TryInto::try_into(value.is_unique()?)?,
                body: ::core::convert::TryInto::try_into(value.body()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for HloScatterOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct HloWindowOptions {
        pub sizes: ::planus::alloc::vec::Vec<i64>,
        pub strides: ::planus::alloc::vec::Vec<i64>,
        pub base_dilations: ::planus::alloc::vec::Vec<i64>,
        pub dilations: ::planus::alloc::vec::Vec<i64>,
        pub padding: ::planus::alloc::vec::Vec<i64>,
        pub body: i32,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for HloWindowOptions {
        fn default() -> Self {
            Self {
                sizes: ::core::default::Default::default(),
                strides: ::core::default::Default::default(),
                base_dilations: ::core::default::Default::default(),
                dilations: ::core::default::Default::default(),
                padding: ::core::default::Default::default(),
                body: 0,
            }
        }
    }
    impl HloWindowOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_sizes: impl ::planus::WriteAsDefault<::planus::Offset<[i64]>, ()>,
            field_strides: impl ::planus::WriteAsDefault<::planus::Offset<[i64]>, ()>,
            field_base_dilations: impl ::planus::WriteAsDefault<
                ::planus::Offset<[i64]>,
                (),
            >,
            field_dilations: impl ::planus::WriteAsDefault<::planus::Offset<[i64]>, ()>,
            field_padding: impl ::planus::WriteAsDefault<::planus::Offset<[i64]>, ()>,
            field_body: impl ::planus::WriteAsDefault<i32, i32>,
        ) -> ::planus::Offset<Self> {
            let prepared_sizes = field_sizes.prepare(builder, &());
            let prepared_strides = field_strides.prepare(builder, &());
            let prepared_base_dilations = field_base_dilations.prepare(builder, &());
            let prepared_dilations = field_dilations.prepare(builder, &());
            let prepared_padding = field_padding.prepare(builder, &());
            let prepared_body = field_body.prepare(builder, &0);
            let mut table_writer: ::planus::table_writer::TableWriter<16> = ::core::default::Default::default();
            if prepared_sizes.is_some() {
                table_writer.write_entry::<::planus::Offset<[i64]>>(0);
            }
            if prepared_strides.is_some() {
                table_writer.write_entry::<::planus::Offset<[i64]>>(1);
            }
            if prepared_base_dilations.is_some() {
                table_writer.write_entry::<::planus::Offset<[i64]>>(2);
            }
            if prepared_dilations.is_some() {
                table_writer.write_entry::<::planus::Offset<[i64]>>(3);
            }
            if prepared_padding.is_some() {
                table_writer.write_entry::<::planus::Offset<[i64]>>(4);
            }
            if prepared_body.is_some() {
                table_writer.write_entry::<i32>(5);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_sizes) = prepared_sizes {
                                object_writer.write::<_, _, 4>(&prepared_sizes);
                            }
                            if let ::core::option::Option::Some(prepared_strides) = prepared_strides {
                                object_writer.write::<_, _, 4>(&prepared_strides);
                            }
                            if let ::core::option::Option::Some(
                                prepared_base_dilations,
                            ) = prepared_base_dilations {
                                object_writer.write::<_, _, 4>(&prepared_base_dilations);
                            }
                            if let ::core::option::Option::Some(prepared_dilations) = prepared_dilations {
                                object_writer.write::<_, _, 4>(&prepared_dilations);
                            }
                            if let ::core::option::Option::Some(prepared_padding) = prepared_padding {
                                object_writer.write::<_, _, 4>(&prepared_padding);
                            }
                            if let ::core::option::Option::Some(prepared_body) = prepared_body {
                                object_writer.write::<_, _, 4>(&prepared_body);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<HloWindowOptions> for HloWindowOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<HloWindowOptions> {
            HloWindowOptions::create(
                builder,
                &self.sizes,
                &self.strides,
                &self.base_dilations,
                &self.dilations,
                &self.padding,
                self.body,
            )
        }
    }
    #[derive(Copy, Clone)]
    pub struct HloWindowOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> HloWindowOptionsRef<'a> {
        #[inline]
        pub fn sizes(&self) -> ::planus::Result<::planus::Vector<'a, i64>> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(0, "HloWindowOptions", "sizes")?
                    .unwrap_or(::planus::Vector::new_empty()),
            )
        }
        #[inline]
        pub fn strides(&self) -> ::planus::Result<::planus::Vector<'a, i64>> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(1, "HloWindowOptions", "strides")?
                    .unwrap_or(::planus::Vector::new_empty()),
            )
        }
        #[inline]
        pub fn base_dilations(&self) -> ::planus::Result<::planus::Vector<'a, i64>> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(2, "HloWindowOptions", "base_dilations")?
                    .unwrap_or(::planus::Vector::new_empty()),
            )
        }
        #[inline]
        pub fn dilations(&self) -> ::planus::Result<::planus::Vector<'a, i64>> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(3, "HloWindowOptions", "dilations")?
                    .unwrap_or(::planus::Vector::new_empty()),
            )
        }
        #[inline]
        pub fn padding(&self) -> ::planus::Result<::planus::Vector<'a, i64>> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(4, "HloWindowOptions", "padding")?
                    .unwrap_or(::planus::Vector::new_empty()),
            )
        }
        #[inline]
        pub fn body(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(5, "HloWindowOptions", "body")?.unwrap_or(0),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for HloWindowOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("HloWindowOptionsRef");
            f.field("sizes", &self.sizes());
            f.field("strides", &self.strides());
            f.field("base_dilations", &self.base_dilations());
            f.field("dilations", &self.dilations());
            f.field("padding", &self.padding());
            f.field("body", &self.body());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<HloWindowOptionsRef<'a>> for HloWindowOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: HloWindowOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                sizes: value.sizes()?.to_vec()?,
                strides: value.strides()?.to_vec()?,
                base_dilations: value.base_dilations()?.to_vec()?,
                dilations: value.dilations()?.to_vec()?,
                padding: value.padding()?.to_vec()?,
                body: ::core::convert::TryInto::try_into(value.body()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for HloWindowOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct AdditiveOptions {
        pub activation: self::Activation,
        pub power_of_two: bool,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for AdditiveOptions {
        fn default() -> Self {
            Self {
                activation: self::Activation::None,
                power_of_two: true,
            }
        }
    }
    impl AdditiveOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_activation: impl ::planus::WriteAsDefault<
                self::Activation,
                self::Activation,
            >,
            field_power_of_two: impl ::planus::WriteAsDefault<bool, bool>,
        ) -> ::planus::Offset<Self> {
            let prepared_activation = field_activation
                .prepare(builder, &self::Activation::None);
            let prepared_power_of_two = field_power_of_two.prepare(builder, &true);
            let mut table_writer: ::planus::table_writer::TableWriter<8> = ::core::default::Default::default();
            if prepared_activation.is_some() {
                table_writer.write_entry::<self::Activation>(0);
            }
            if prepared_power_of_two.is_some() {
                table_writer.write_entry::<bool>(1);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_activation) = prepared_activation {
                                object_writer.write::<_, _, 1>(&prepared_activation);
                            }
                            if let ::core::option::Option::Some(prepared_power_of_two) = prepared_power_of_two {
                                object_writer.write::<_, _, 1>(&prepared_power_of_two);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<AdditiveOptions> for AdditiveOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<AdditiveOptions> {
            AdditiveOptions::create(builder, self.activation, self.power_of_two)
        }
    }
    #[derive(Copy, Clone)]
    pub struct AdditiveOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> AdditiveOptionsRef<'a> {
        #[inline]
        pub fn activation(&self) -> ::planus::Result<self::Activation> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(0, "AdditiveOptions", "activation")?
                    .unwrap_or(self::Activation::None),
            )
        }
        #[inline]
        pub fn power_of_two(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self.0.access(1, "AdditiveOptions", "power_of_two")?.unwrap_or(true),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for AdditiveOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("AdditiveOptionsRef");
            f.field("activation", &self.activation());
            f.field("power_of_two", &self.power_of_two());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<AdditiveOptionsRef<'a>> for AdditiveOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: AdditiveOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                activation: ::core::convert::TryInto::try_into(value.activation()?)?,
                power_of_two: ::core::convert::TryInto::try_into(value.power_of_two()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for AdditiveOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct BatchMatMulOptions {
        pub adj_x: bool,
        pub adj_y: bool,
        pub asymmetric_inputs: bool,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for BatchMatMulOptions {
        fn default() -> Self {
            Self {
                adj_x: false,
                adj_y: false,
                asymmetric_inputs: false,
            }
        }
    }
    impl BatchMatMulOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_adj_x: impl ::planus::WriteAsDefault<bool, bool>,
            field_adj_y: impl ::planus::WriteAsDefault<bool, bool>,
            field_asymmetric_inputs: impl ::planus::WriteAsDefault<bool, bool>,
        ) -> ::planus::Offset<Self> {
            let prepared_adj_x = field_adj_x.prepare(builder, &false);
            let prepared_adj_y = field_adj_y.prepare(builder, &false);
            let prepared_asymmetric_inputs = field_asymmetric_inputs
                .prepare(builder, &false);
            let mut table_writer: ::planus::table_writer::TableWriter<10> = ::core::default::Default::default();
            if prepared_adj_x.is_some() {
                table_writer.write_entry::<bool>(0);
            }
            if prepared_adj_y.is_some() {
                table_writer.write_entry::<bool>(1);
            }
            if prepared_asymmetric_inputs.is_some() {
                table_writer.write_entry::<bool>(2);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_adj_x) = prepared_adj_x {
                                object_writer.write::<_, _, 1>(&prepared_adj_x);
                            }
                            if let ::core::option::Option::Some(prepared_adj_y) = prepared_adj_y {
                                object_writer.write::<_, _, 1>(&prepared_adj_y);
                            }
                            if let ::core::option::Option::Some(
                                prepared_asymmetric_inputs,
                            ) = prepared_asymmetric_inputs {
                                object_writer.write::<_, _, 1>(&prepared_asymmetric_inputs);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<BatchMatMulOptions> for BatchMatMulOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<BatchMatMulOptions> {
            BatchMatMulOptions::create(
                builder,
                self.adj_x,
                self.adj_y,
                self.asymmetric_inputs,
            )
        }
    }
    #[derive(Copy, Clone)]
    pub struct BatchMatMulOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> BatchMatMulOptionsRef<'a> {
        #[inline]
        pub fn adj_x(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self.0.access(0, "BatchMatMulOptions", "adj_x")?.unwrap_or(false),
            )
        }
        #[inline]
        pub fn adj_y(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self.0.access(1, "BatchMatMulOptions", "adj_y")?.unwrap_or(false),
            )
        }
        #[inline]
        pub fn asymmetric_inputs(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(2, "BatchMatMulOptions", "asymmetric_inputs")?
                    .unwrap_or(false),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for BatchMatMulOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("BatchMatMulOptionsRef");
            f.field("adj_x", &self.adj_x());
            f.field("adj_y", &self.adj_y());
            f.field("asymmetric_inputs", &self.asymmetric_inputs());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<BatchMatMulOptionsRef<'a>> for BatchMatMulOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: BatchMatMulOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                adj_x: ::core::convert::TryInto::try_into(value.adj_x()?)?,
                adj_y: ::core::convert::TryInto::try_into(value.adj_y()?)?,
                asymmetric_inputs: ::core::convert::TryInto::try_into(
                    value.asymmetric_inputs()?,
                )?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for BatchMatMulOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct BidirectionalSequenceLstmOptions {
        pub activation: self::Activation,
        pub cell_clip: f32,
        pub projection_clip: f32,
        pub merge_outputs: bool,
        pub time_major: bool,
        pub asymmetric_inputs: bool,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for BidirectionalSequenceLstmOptions {
        fn default() -> Self {
            Self {
                activation: self::Activation::None,
                cell_clip: 0.0,
                projection_clip: 0.0,
                merge_outputs: false,
                time_major: true,
                asymmetric_inputs: false,
            }
        }
    }
    impl BidirectionalSequenceLstmOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_activation: impl ::planus::WriteAsDefault<
                self::Activation,
                self::Activation,
            >,
            field_cell_clip: impl ::planus::WriteAsDefault<f32, f32>,
            field_projection_clip: impl ::planus::WriteAsDefault<f32, f32>,
            field_merge_outputs: impl ::planus::WriteAsDefault<bool, bool>,
            field_time_major: impl ::planus::WriteAsDefault<bool, bool>,
            field_asymmetric_inputs: impl ::planus::WriteAsDefault<bool, bool>,
        ) -> ::planus::Offset<Self> {
            let prepared_activation = field_activation
                .prepare(builder, &self::Activation::None);
            let prepared_cell_clip = field_cell_clip.prepare(builder, &0.0);
            let prepared_projection_clip = field_projection_clip.prepare(builder, &0.0);
            let prepared_merge_outputs = field_merge_outputs.prepare(builder, &false);
            let prepared_time_major = field_time_major.prepare(builder, &true);
            let prepared_asymmetric_inputs = field_asymmetric_inputs
                .prepare(builder, &false);
            let mut table_writer: ::planus::table_writer::TableWriter<16> = ::core::default::Default::default();
            if prepared_cell_clip.is_some() {
                table_writer.write_entry::<f32>(1);
            }
            if prepared_projection_clip.is_some() {
                table_writer.write_entry::<f32>(2);
            }
            if prepared_activation.is_some() {
                table_writer.write_entry::<self::Activation>(0);
            }
            if prepared_merge_outputs.is_some() {
                table_writer.write_entry::<bool>(3);
            }
            if prepared_time_major.is_some() {
                table_writer.write_entry::<bool>(4);
            }
            if prepared_asymmetric_inputs.is_some() {
                table_writer.write_entry::<bool>(5);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_cell_clip) = prepared_cell_clip {
                                object_writer.write::<_, _, 4>(&prepared_cell_clip);
                            }
                            if let ::core::option::Option::Some(
                                prepared_projection_clip,
                            ) = prepared_projection_clip {
                                object_writer.write::<_, _, 4>(&prepared_projection_clip);
                            }
                            if let ::core::option::Option::Some(prepared_activation) = prepared_activation {
                                object_writer.write::<_, _, 1>(&prepared_activation);
                            }
                            if let ::core::option::Option::Some(
                                prepared_merge_outputs,
                            ) = prepared_merge_outputs {
                                object_writer.write::<_, _, 1>(&prepared_merge_outputs);
                            }
                            if let ::core::option::Option::Some(prepared_time_major) = prepared_time_major {
                                object_writer.write::<_, _, 1>(&prepared_time_major);
                            }
                            if let ::core::option::Option::Some(
                                prepared_asymmetric_inputs,
                            ) = prepared_asymmetric_inputs {
                                object_writer.write::<_, _, 1>(&prepared_asymmetric_inputs);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<BidirectionalSequenceLstmOptions>
    for BidirectionalSequenceLstmOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<BidirectionalSequenceLstmOptions> {
            BidirectionalSequenceLstmOptions::create(
                builder,
                self.activation,
                self.cell_clip,
                self.projection_clip,
                self.merge_outputs,
                self.time_major,
                self.asymmetric_inputs,
            )
        }
    }
    #[derive(Copy, Clone)]
    pub struct BidirectionalSequenceLstmOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> BidirectionalSequenceLstmOptionsRef<'a> {
        #[inline]
        pub fn activation(&self) -> ::planus::Result<self::Activation> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(0, "BidirectionalSequenceLstmOptions", "activation")?
                    .unwrap_or(self::Activation::None),
            )
        }
        #[inline]
        pub fn cell_clip(&self) -> ::planus::Result<f32> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(1, "BidirectionalSequenceLstmOptions", "cell_clip")?
                    .unwrap_or(0.0),
            )
        }
        #[inline]
        pub fn projection_clip(&self) -> ::planus::Result<f32> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(2, "BidirectionalSequenceLstmOptions", "projection_clip")?
                    .unwrap_or(0.0),
            )
        }
        #[inline]
        pub fn merge_outputs(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(3, "BidirectionalSequenceLstmOptions", "merge_outputs")?
                    .unwrap_or(false),
            )
        }
        #[inline]
        pub fn time_major(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(4, "BidirectionalSequenceLstmOptions", "time_major")?
                    .unwrap_or(true),
            )
        }
        #[inline]
        pub fn asymmetric_inputs(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(5, "BidirectionalSequenceLstmOptions", "asymmetric_inputs")?
                    .unwrap_or(false),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for BidirectionalSequenceLstmOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("BidirectionalSequenceLstmOptionsRef");
            f.field("activation", &self.activation());
            f.field("cell_clip", &self.cell_clip());
            f.field("projection_clip", &self.projection_clip());
            f.field("merge_outputs", &self.merge_outputs());
            f.field("time_major", &self.time_major());
            f.field("asymmetric_inputs", &self.asymmetric_inputs());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<BidirectionalSequenceLstmOptionsRef<'a>>
    for BidirectionalSequenceLstmOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(
            value: BidirectionalSequenceLstmOptionsRef<'a>,
        ) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                activation: ::core::convert::TryInto::try_into(value.activation()?)?,
                cell_clip: ::core::convert::TryInto::try_into(value.cell_clip()?)?,
                projection_clip: ::core::convert::TryInto::try_into(
                    value.projection_clip()?,
                )?,
                merge_outputs: ::core::convert::TryInto::try_into(
                    value.merge_outputs()?,
                )?,
                time_major: ::core::convert::TryInto::try_into(value.time_major()?)?,
                asymmetric_inputs: ::core::convert::TryInto::try_into(
                    value.asymmetric_inputs()?,
                )?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for BidirectionalSequenceLstmOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct BidirectionalSequenceRnnOptions {
        pub time_major: bool,
        pub activation: self::Activation,
        pub merge_outputs: bool,
        pub asymmetric_inputs: bool,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for BidirectionalSequenceRnnOptions {
        fn default() -> Self {
            Self {
                time_major: false,
                activation: self::Activation::None,
                merge_outputs: false,
                asymmetric_inputs: false,
            }
        }
    }
    impl BidirectionalSequenceRnnOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_time_major: impl ::planus::WriteAsDefault<bool, bool>,
            field_activation: impl ::planus::WriteAsDefault<
                self::Activation,
                self::Activation,
            >,
            field_merge_outputs: impl ::planus::WriteAsDefault<bool, bool>,
            field_asymmetric_inputs: impl ::planus::WriteAsDefault<bool, bool>,
        ) -> ::planus::Offset<Self> {
            let prepared_time_major = field_time_major.prepare(builder, &false);
            let prepared_activation = field_activation
                .prepare(builder, &self::Activation::None);
            let prepared_merge_outputs = field_merge_outputs.prepare(builder, &false);
            let prepared_asymmetric_inputs = field_asymmetric_inputs
                .prepare(builder, &false);
            let mut table_writer: ::planus::table_writer::TableWriter<12> = ::core::default::Default::default();
            if prepared_time_major.is_some() {
                table_writer.write_entry::<bool>(0);
            }
            if prepared_activation.is_some() {
                table_writer.write_entry::<self::Activation>(1);
            }
            if prepared_merge_outputs.is_some() {
                table_writer.write_entry::<bool>(2);
            }
            if prepared_asymmetric_inputs.is_some() {
                table_writer.write_entry::<bool>(3);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_time_major) = prepared_time_major {
                                object_writer.write::<_, _, 1>(&prepared_time_major);
                            }
                            if let ::core::option::Option::Some(prepared_activation) = prepared_activation {
                                object_writer.write::<_, _, 1>(&prepared_activation);
                            }
                            if let ::core::option::Option::Some(
                                prepared_merge_outputs,
                            ) = prepared_merge_outputs {
                                object_writer.write::<_, _, 1>(&prepared_merge_outputs);
                            }
                            if let ::core::option::Option::Some(
                                prepared_asymmetric_inputs,
                            ) = prepared_asymmetric_inputs {
                                object_writer.write::<_, _, 1>(&prepared_asymmetric_inputs);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<BidirectionalSequenceRnnOptions>
    for BidirectionalSequenceRnnOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<BidirectionalSequenceRnnOptions> {
            BidirectionalSequenceRnnOptions::create(
                builder,
                self.time_major,
                self.activation,
                self.merge_outputs,
                self.asymmetric_inputs,
            )
        }
    }
    #[derive(Copy, Clone)]
    pub struct BidirectionalSequenceRnnOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> BidirectionalSequenceRnnOptionsRef<'a> {
        #[inline]
        pub fn time_major(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(0, "BidirectionalSequenceRnnOptions", "time_major")?
                    .unwrap_or(false),
            )
        }
        #[inline]
        pub fn activation(&self) -> ::planus::Result<self::Activation> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(1, "BidirectionalSequenceRnnOptions", "activation")?
                    .unwrap_or(self::Activation::None),
            )
        }
        #[inline]
        pub fn merge_outputs(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(2, "BidirectionalSequenceRnnOptions", "merge_outputs")?
                    .unwrap_or(false),
            )
        }
        #[inline]
        pub fn asymmetric_inputs(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(3, "BidirectionalSequenceRnnOptions", "asymmetric_inputs")?
                    .unwrap_or(false),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for BidirectionalSequenceRnnOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("BidirectionalSequenceRnnOptionsRef");
            f.field("time_major", &self.time_major());
            f.field("activation", &self.activation());
            f.field("merge_outputs", &self.merge_outputs());
            f.field("asymmetric_inputs", &self.asymmetric_inputs());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<BidirectionalSequenceRnnOptionsRef<'a>>
    for BidirectionalSequenceRnnOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(
            value: BidirectionalSequenceRnnOptionsRef<'a>,
        ) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                time_major: ::core::convert::TryInto::try_into(value.time_major()?)?,
                activation: ::core::convert::TryInto::try_into(value.activation()?)?,
                merge_outputs: ::core::convert::TryInto::try_into(
                    value.merge_outputs()?,
                )?,
                asymmetric_inputs: ::core::convert::TryInto::try_into(
                    value.asymmetric_inputs()?,
                )?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for BidirectionalSequenceRnnOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct BlockOptions {
        pub block: i32,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for BlockOptions {
        fn default() -> Self {
            Self { block: 0 }
        }
    }
    impl BlockOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_block: impl ::planus::WriteAsDefault<i32, i32>,
        ) -> ::planus::Offset<Self> {
            let prepared_block = field_block.prepare(builder, &0);
            let mut table_writer: ::planus::table_writer::TableWriter<6> = ::core::default::Default::default();
            if prepared_block.is_some() {
                table_writer.write_entry::<i32>(0);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_block) = prepared_block {
                                object_writer.write::<_, _, 4>(&prepared_block);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<BlockOptions> for BlockOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<BlockOptions> {
            BlockOptions::create(builder, self.block)
        }
    }
    #[derive(Copy, Clone)]
    pub struct BlockOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> BlockOptionsRef<'a> {
        #[inline]
        pub fn block(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(0, "BlockOptions", "block")?.unwrap_or(0),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for BlockOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("BlockOptionsRef");
            f.field("block", &self.block());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<BlockOptionsRef<'a>> for BlockOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: BlockOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                block: ::core::convert::TryInto::try_into(value.block()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for BlockOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct BucketizeOptions {
        pub boundaries: ::planus::alloc::vec::Vec<f32>,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for BucketizeOptions {
        fn default() -> Self {
            Self {
                boundaries: ::core::default::Default::default(),
            }
        }
    }
    impl BucketizeOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_boundaries: impl ::planus::WriteAsDefault<::planus::Offset<[f32]>, ()>,
        ) -> ::planus::Offset<Self> {
            let prepared_boundaries = field_boundaries.prepare(builder, &());
            let mut table_writer: ::planus::table_writer::TableWriter<6> = ::core::default::Default::default();
            if prepared_boundaries.is_some() {
                table_writer.write_entry::<::planus::Offset<[f32]>>(0);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_boundaries) = prepared_boundaries {
                                object_writer.write::<_, _, 4>(&prepared_boundaries);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<BucketizeOptions> for BucketizeOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<BucketizeOptions> {
            BucketizeOptions::create(builder, &self.boundaries)
        }
    }
    #[derive(Copy, Clone)]
    pub struct BucketizeOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> BucketizeOptionsRef<'a> {
        #[inline]
        pub fn boundaries(&self) -> ::planus::Result<::planus::Vector<'a, f32>> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(0, "BucketizeOptions", "boundaries")?
                    .unwrap_or(::planus::Vector::new_empty()),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for BucketizeOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("BucketizeOptionsRef");
            f.field("boundaries", &self.boundaries());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<BucketizeOptionsRef<'a>> for BucketizeOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: BucketizeOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                boundaries: value.boundaries()?.to_vec()?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for BucketizeOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct CallOnceOptions {
        pub subgraph: i32,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for CallOnceOptions {
        fn default() -> Self {
            Self { subgraph: 0 }
        }
    }
    impl CallOnceOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_subgraph: impl ::planus::WriteAsDefault<i32, i32>,
        ) -> ::planus::Offset<Self> {
            let prepared_subgraph = field_subgraph.prepare(builder, &0);
            let mut table_writer: ::planus::table_writer::TableWriter<6> = ::core::default::Default::default();
            if prepared_subgraph.is_some() {
                table_writer.write_entry::<i32>(0);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_subgraph) = prepared_subgraph {
                                object_writer.write::<_, _, 4>(&prepared_subgraph);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<CallOnceOptions> for CallOnceOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<CallOnceOptions> {
            CallOnceOptions::create(builder, self.subgraph)
        }
    }
    #[derive(Copy, Clone)]
    pub struct CallOnceOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> CallOnceOptionsRef<'a> {
        #[inline]
        pub fn subgraph(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(0, "CallOnceOptions", "subgraph")?.unwrap_or(0),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for CallOnceOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("CallOnceOptionsRef");
            f.field("subgraph", &self.subgraph());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<CallOnceOptionsRef<'a>> for CallOnceOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: CallOnceOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                subgraph: ::core::convert::TryInto::try_into(value.subgraph()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for CallOnceOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct CombinerOptions {
        pub combiner: self::Combiner,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for CombinerOptions {
        fn default() -> Self {
            Self {
                combiner: self::Combiner::Sum,
            }
        }
    }
    impl CombinerOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_combiner: impl ::planus::WriteAsDefault<self::Combiner, self::Combiner>,
        ) -> ::planus::Offset<Self> {
            let prepared_combiner = field_combiner
                .prepare(builder, &self::Combiner::Sum);
            let mut table_writer: ::planus::table_writer::TableWriter<6> = ::core::default::Default::default();
            if prepared_combiner.is_some() {
                table_writer.write_entry::<self::Combiner>(0);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_combiner) = prepared_combiner {
                                object_writer.write::<_, _, 1>(&prepared_combiner);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<CombinerOptions> for CombinerOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<CombinerOptions> {
            CombinerOptions::create(builder, self.combiner)
        }
    }
    #[derive(Copy, Clone)]
    pub struct CombinerOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> CombinerOptionsRef<'a> {
        #[inline]
        pub fn combiner(&self) -> ::planus::Result<self::Combiner> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(0, "CombinerOptions", "combiner")?
                    .unwrap_or(self::Combiner::Sum),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for CombinerOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("CombinerOptionsRef");
            f.field("combiner", &self.combiner());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<CombinerOptionsRef<'a>> for CombinerOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: CombinerOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                combiner: ::core::convert::TryInto::try_into(value.combiner()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for CombinerOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct ConcatenationOptions {
        pub axis: i32,
        pub activation: self::Activation,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for ConcatenationOptions {
        fn default() -> Self {
            Self {
                axis: 0,
                activation: self::Activation::None,
            }
        }
    }
    impl ConcatenationOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_axis: impl ::planus::WriteAsDefault<i32, i32>,
            field_activation: impl ::planus::WriteAsDefault<
                self::Activation,
                self::Activation,
            >,
        ) -> ::planus::Offset<Self> {
            let prepared_axis = field_axis.prepare(builder, &0);
            let prepared_activation = field_activation
                .prepare(builder, &self::Activation::None);
            let mut table_writer: ::planus::table_writer::TableWriter<8> = ::core::default::Default::default();
            if prepared_axis.is_some() {
                table_writer.write_entry::<i32>(0);
            }
            if prepared_activation.is_some() {
                table_writer.write_entry::<self::Activation>(1);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_axis) = prepared_axis {
                                object_writer.write::<_, _, 4>(&prepared_axis);
                            }
                            if let ::core::option::Option::Some(prepared_activation) = prepared_activation {
                                object_writer.write::<_, _, 1>(&prepared_activation);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<ConcatenationOptions> for ConcatenationOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<ConcatenationOptions> {
            ConcatenationOptions::create(builder, self.axis, self.activation)
        }
    }
    #[derive(Copy, Clone)]
    pub struct ConcatenationOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> ConcatenationOptionsRef<'a> {
        #[inline]
        pub fn axis(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(0, "ConcatenationOptions", "axis")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn activation(&self) -> ::planus::Result<self::Activation> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(1, "ConcatenationOptions", "activation")?
                    .unwrap_or(self::Activation::None),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for ConcatenationOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("ConcatenationOptionsRef");
            f.field("axis", &self.axis());
            f.field("activation", &self.activation());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<ConcatenationOptionsRef<'a>>
    for ConcatenationOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: ConcatenationOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                axis: ::core::convert::TryInto::try_into(value.axis()?)?,
                activation: ::core::convert::TryInto::try_into(value.activation()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for ConcatenationOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct Conv2dOptions {
        pub padding: self::Padding,
        pub stride_w: i32,
        pub stride_h: i32,
        pub activation: self::Activation,
        pub dilation_w: i32,
        pub dilation_h: i32,
        pub bias_type: self::DType,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for Conv2dOptions {
        fn default() -> Self {
            Self {
                padding: self::Padding::Same,
                stride_w: 0,
                stride_h: 0,
                activation: self::Activation::None,
                dilation_w: 1,
                dilation_h: 1,
                bias_type: self::DType::F32,
            }
        }
    }
    impl Conv2dOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_padding: impl ::planus::WriteAsDefault<self::Padding, self::Padding>,
            field_stride_w: impl ::planus::WriteAsDefault<i32, i32>,
            field_stride_h: impl ::planus::WriteAsDefault<i32, i32>,
            field_activation: impl ::planus::WriteAsDefault<
                self::Activation,
                self::Activation,
            >,
            field_dilation_w: impl ::planus::WriteAsDefault<i32, i32>,
            field_dilation_h: impl ::planus::WriteAsDefault<i32, i32>,
            field_bias_type: impl ::planus::WriteAsDefault<self::DType, self::DType>,
        ) -> ::planus::Offset<Self> {
            let prepared_padding = field_padding.prepare(builder, &self::Padding::Same);
            let prepared_stride_w = field_stride_w.prepare(builder, &0);
            let prepared_stride_h = field_stride_h.prepare(builder, &0);
            let prepared_activation = field_activation
                .prepare(builder, &self::Activation::None);
            let prepared_dilation_w = field_dilation_w.prepare(builder, &1);
            let prepared_dilation_h = field_dilation_h.prepare(builder, &1);
            let prepared_bias_type = field_bias_type.prepare(builder, &self::DType::F32);
            let mut table_writer: ::planus::table_writer::TableWriter<18> = ::core::default::Default::default();
            if prepared_stride_w.is_some() {
                table_writer.write_entry::<i32>(1);
            }
            if prepared_stride_h.is_some() {
                table_writer.write_entry::<i32>(2);
            }
            if prepared_dilation_w.is_some() {
                table_writer.write_entry::<i32>(4);
            }
            if prepared_dilation_h.is_some() {
                table_writer.write_entry::<i32>(5);
            }
            if prepared_padding.is_some() {
                table_writer.write_entry::<self::Padding>(0);
            }
            if prepared_activation.is_some() {
                table_writer.write_entry::<self::Activation>(3);
            }
            if prepared_bias_type.is_some() {
                table_writer.write_entry::<self::DType>(6);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_stride_w) = prepared_stride_w {
                                object_writer.write::<_, _, 4>(&prepared_stride_w);
                            }
                            if let ::core::option::Option::Some(prepared_stride_h) = prepared_stride_h {
                                object_writer.write::<_, _, 4>(&prepared_stride_h);
                            }
                            if let ::core::option::Option::Some(prepared_dilation_w) = prepared_dilation_w {
                                object_writer.write::<_, _, 4>(&prepared_dilation_w);
                            }
                            if let ::core::option::Option::Some(prepared_dilation_h) = prepared_dilation_h {
                                object_writer.write::<_, _, 4>(&prepared_dilation_h);
                            }
                            if let ::core::option::Option::Some(prepared_padding) = prepared_padding {
                                object_writer.write::<_, _, 1>(&prepared_padding);
                            }
                            if let ::core::option::Option::Some(prepared_activation) = prepared_activation {
                                object_writer.write::<_, _, 1>(&prepared_activation);
                            }
                            if let ::core::option::Option::Some(prepared_bias_type) = prepared_bias_type {
                                object_writer.write::<_, _, 1>(&prepared_bias_type);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<Conv2dOptions> for Conv2dOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<Conv2dOptions> {
            Conv2dOptions::create(
                builder,
                self.padding,
                self.stride_w,
                self.stride_h,
                self.activation,
                self.dilation_w,
                self.dilation_h,
                self.bias_type,
            )
        }
    }
    #[derive(Copy, Clone)]
    pub struct Conv2dOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> Conv2dOptionsRef<'a> {
        #[inline]
        pub fn padding(&self) -> ::planus::Result<self::Padding> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(0, "Conv2dOptions", "padding")?
                    .unwrap_or(self::Padding::Same),
            )
        }
        #[inline]
        pub fn stride_w(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(1, "Conv2dOptions", "stride_w")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn stride_h(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(2, "Conv2dOptions", "stride_h")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn activation(&self) -> ::planus::Result<self::Activation> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(3, "Conv2dOptions", "activation")?
                    .unwrap_or(self::Activation::None),
            )
        }
        #[inline]
        pub fn dilation_w(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(4, "Conv2dOptions", "dilation_w")?.unwrap_or(1),
            )
        }
        #[inline]
        pub fn dilation_h(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(5, "Conv2dOptions", "dilation_h")?.unwrap_or(1),
            )
        }
        #[inline]
        pub fn bias_type(&self) -> ::planus::Result<self::DType> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(6, "Conv2dOptions", "bias_type")?
                    .unwrap_or(self::DType::F32),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for Conv2dOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("Conv2dOptionsRef");
            f.field("padding", &self.padding());
            f.field("stride_w", &self.stride_w());
            f.field("stride_h", &self.stride_h());
            f.field("activation", &self.activation());
            f.field("dilation_w", &self.dilation_w());
            f.field("dilation_h", &self.dilation_h());
            f.field("bias_type", &self.bias_type());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<Conv2dOptionsRef<'a>> for Conv2dOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: Conv2dOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                padding: ::core::convert::TryInto::try_into(value.padding()?)?,
                stride_w: ::core::convert::TryInto::try_into(value.stride_w()?)?,
                stride_h: ::core::convert::TryInto::try_into(value.stride_h()?)?,
                activation: ::core::convert::TryInto::try_into(value.activation()?)?,
                dilation_w: ::core::convert::TryInto::try_into(value.dilation_w()?)?,
                dilation_h: ::core::convert::TryInto::try_into(value.dilation_h()?)?,
                bias_type: ::core::convert::TryInto::try_into(value.bias_type()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for Conv2dOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct Conv3dOptions {
        pub padding: self::Padding,
        pub stride_d: i32,
        pub stride_w: i32,
        pub stride_h: i32,
        pub activation: self::Activation,
        pub dilation_d: i32,
        pub dilation_w: i32,
        pub dilation_h: i32,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for Conv3dOptions {
        fn default() -> Self {
            Self {
                padding: self::Padding::Same,
                stride_d: 0,
                stride_w: 0,
                stride_h: 0,
                activation: self::Activation::None,
                dilation_d: 1,
                dilation_w: 1,
                dilation_h: 1,
            }
        }
    }
    impl Conv3dOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_padding: impl ::planus::WriteAsDefault<self::Padding, self::Padding>,
            field_stride_d: impl ::planus::WriteAsDefault<i32, i32>,
            field_stride_w: impl ::planus::WriteAsDefault<i32, i32>,
            field_stride_h: impl ::planus::WriteAsDefault<i32, i32>,
            field_activation: impl ::planus::WriteAsDefault<
                self::Activation,
                self::Activation,
            >,
            field_dilation_d: impl ::planus::WriteAsDefault<i32, i32>,
            field_dilation_w: impl ::planus::WriteAsDefault<i32, i32>,
            field_dilation_h: impl ::planus::WriteAsDefault<i32, i32>,
        ) -> ::planus::Offset<Self> {
            let prepared_padding = field_padding.prepare(builder, &self::Padding::Same);
            let prepared_stride_d = field_stride_d.prepare(builder, &0);
            let prepared_stride_w = field_stride_w.prepare(builder, &0);
            let prepared_stride_h = field_stride_h.prepare(builder, &0);
            let prepared_activation = field_activation
                .prepare(builder, &self::Activation::None);
            let prepared_dilation_d = field_dilation_d.prepare(builder, &1);
            let prepared_dilation_w = field_dilation_w.prepare(builder, &1);
            let prepared_dilation_h = field_dilation_h.prepare(builder, &1);
            let mut table_writer: ::planus::table_writer::TableWriter<20> = ::core::default::Default::default();
            if prepared_stride_d.is_some() {
                table_writer.write_entry::<i32>(1);
            }
            if prepared_stride_w.is_some() {
                table_writer.write_entry::<i32>(2);
            }
            if prepared_stride_h.is_some() {
                table_writer.write_entry::<i32>(3);
            }
            if prepared_dilation_d.is_some() {
                table_writer.write_entry::<i32>(5);
            }
            if prepared_dilation_w.is_some() {
                table_writer.write_entry::<i32>(6);
            }
            if prepared_dilation_h.is_some() {
                table_writer.write_entry::<i32>(7);
            }
            if prepared_padding.is_some() {
                table_writer.write_entry::<self::Padding>(0);
            }
            if prepared_activation.is_some() {
                table_writer.write_entry::<self::Activation>(4);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_stride_d) = prepared_stride_d {
                                object_writer.write::<_, _, 4>(&prepared_stride_d);
                            }
                            if let ::core::option::Option::Some(prepared_stride_w) = prepared_stride_w {
                                object_writer.write::<_, _, 4>(&prepared_stride_w);
                            }
                            if let ::core::option::Option::Some(prepared_stride_h) = prepared_stride_h {
                                object_writer.write::<_, _, 4>(&prepared_stride_h);
                            }
                            if let ::core::option::Option::Some(prepared_dilation_d) = prepared_dilation_d {
                                object_writer.write::<_, _, 4>(&prepared_dilation_d);
                            }
                            if let ::core::option::Option::Some(prepared_dilation_w) = prepared_dilation_w {
                                object_writer.write::<_, _, 4>(&prepared_dilation_w);
                            }
                            if let ::core::option::Option::Some(prepared_dilation_h) = prepared_dilation_h {
                                object_writer.write::<_, _, 4>(&prepared_dilation_h);
                            }
                            if let ::core::option::Option::Some(prepared_padding) = prepared_padding {
                                object_writer.write::<_, _, 1>(&prepared_padding);
                            }
                            if let ::core::option::Option::Some(prepared_activation) = prepared_activation {
                                object_writer.write::<_, _, 1>(&prepared_activation);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<Conv3dOptions> for Conv3dOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<Conv3dOptions> {
            Conv3dOptions::create(
                builder,
                self.padding,
                self.stride_d,
                self.stride_w,
                self.stride_h,
                self.activation,
                self.dilation_d,
                self.dilation_w,
                self.dilation_h,
            )
        }
    }
    #[derive(Copy, Clone)]
    pub struct Conv3dOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> Conv3dOptionsRef<'a> {
        #[inline]
        pub fn padding(&self) -> ::planus::Result<self::Padding> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(0, "Conv3dOptions", "padding")?
                    .unwrap_or(self::Padding::Same),
            )
        }
        #[inline]
        pub fn stride_d(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(1, "Conv3dOptions", "stride_d")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn stride_w(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(2, "Conv3dOptions", "stride_w")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn stride_h(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(3, "Conv3dOptions", "stride_h")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn activation(&self) -> ::planus::Result<self::Activation> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(4, "Conv3dOptions", "activation")?
                    .unwrap_or(self::Activation::None),
            )
        }
        #[inline]
        pub fn dilation_d(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(5, "Conv3dOptions", "dilation_d")?.unwrap_or(1),
            )
        }
        #[inline]
        pub fn dilation_w(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(6, "Conv3dOptions", "dilation_w")?.unwrap_or(1),
            )
        }
        #[inline]
        pub fn dilation_h(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(7, "Conv3dOptions", "dilation_h")?.unwrap_or(1),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for Conv3dOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("Conv3dOptionsRef");
            f.field("padding", &self.padding());
            f.field("stride_d", &self.stride_d());
            f.field("stride_w", &self.stride_w());
            f.field("stride_h", &self.stride_h());
            f.field("activation", &self.activation());
            f.field("dilation_d", &self.dilation_d());
            f.field("dilation_w", &self.dilation_w());
            f.field("dilation_h", &self.dilation_h());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<Conv3dOptionsRef<'a>> for Conv3dOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: Conv3dOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                padding: ::core::convert::TryInto::try_into(value.padding()?)?,
                stride_d: ::core::convert::TryInto::try_into(value.stride_d()?)?,
                stride_w: ::core::convert::TryInto::try_into(value.stride_w()?)?,
                stride_h: ::core::convert::TryInto::try_into(value.stride_h()?)?,
                activation: ::core::convert::TryInto::try_into(value.activation()?)?,
                dilation_d: ::core::convert::TryInto::try_into(value.dilation_d()?)?,
                dilation_w: ::core::convert::TryInto::try_into(value.dilation_w()?)?,
                dilation_h: ::core::convert::TryInto::try_into(value.dilation_h()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for Conv3dOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct CumsumOptions {
        pub exclusive: bool,
        pub reverse: bool,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for CumsumOptions {
        fn default() -> Self {
            Self {
                exclusive: false,
                reverse: false,
            }
        }
    }
    impl CumsumOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_exclusive: impl ::planus::WriteAsDefault<bool, bool>,
            field_reverse: impl ::planus::WriteAsDefault<bool, bool>,
        ) -> ::planus::Offset<Self> {
            let prepared_exclusive = field_exclusive.prepare(builder, &false);
            let prepared_reverse = field_reverse.prepare(builder, &false);
            let mut table_writer: ::planus::table_writer::TableWriter<8> = ::core::default::Default::default();
            if prepared_exclusive.is_some() {
                table_writer.write_entry::<bool>(0);
            }
            if prepared_reverse.is_some() {
                table_writer.write_entry::<bool>(1);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_exclusive) = prepared_exclusive {
                                object_writer.write::<_, _, 1>(&prepared_exclusive);
                            }
                            if let ::core::option::Option::Some(prepared_reverse) = prepared_reverse {
                                object_writer.write::<_, _, 1>(&prepared_reverse);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<CumsumOptions> for CumsumOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<CumsumOptions> {
            CumsumOptions::create(builder, self.exclusive, self.reverse)
        }
    }
    #[derive(Copy, Clone)]
    pub struct CumsumOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> CumsumOptionsRef<'a> {
        #[inline]
        pub fn exclusive(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self.0.access(0, "CumsumOptions", "exclusive")?.unwrap_or(false),
            )
        }
        #[inline]
        pub fn reverse(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self.0.access(1, "CumsumOptions", "reverse")?.unwrap_or(false),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for CumsumOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("CumsumOptionsRef");
            f.field("exclusive", &self.exclusive());
            f.field("reverse", &self.reverse());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<CumsumOptionsRef<'a>> for CumsumOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: CumsumOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                exclusive: ::core::convert::TryInto::try_into(value.exclusive()?)?,
                reverse: ::core::convert::TryInto::try_into(value.reverse()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for CumsumOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct DepthwiseConv2dOptions {
        pub padding: self::Padding,
        pub stride_w: i32,
        pub stride_h: i32,
        pub multiplier: i32,
        pub activation: self::Activation,
        pub dilation_w: i32,
        pub dilation_h: i32,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for DepthwiseConv2dOptions {
        fn default() -> Self {
            Self {
                padding: self::Padding::Same,
                stride_w: 0,
                stride_h: 0,
                multiplier: 0,
                activation: self::Activation::None,
                dilation_w: 1,
                dilation_h: 1,
            }
        }
    }
    impl DepthwiseConv2dOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_padding: impl ::planus::WriteAsDefault<self::Padding, self::Padding>,
            field_stride_w: impl ::planus::WriteAsDefault<i32, i32>,
            field_stride_h: impl ::planus::WriteAsDefault<i32, i32>,
            field_multiplier: impl ::planus::WriteAsDefault<i32, i32>,
            field_activation: impl ::planus::WriteAsDefault<
                self::Activation,
                self::Activation,
            >,
            field_dilation_w: impl ::planus::WriteAsDefault<i32, i32>,
            field_dilation_h: impl ::planus::WriteAsDefault<i32, i32>,
        ) -> ::planus::Offset<Self> {
            let prepared_padding = field_padding.prepare(builder, &self::Padding::Same);
            let prepared_stride_w = field_stride_w.prepare(builder, &0);
            let prepared_stride_h = field_stride_h.prepare(builder, &0);
            let prepared_multiplier = field_multiplier.prepare(builder, &0);
            let prepared_activation = field_activation
                .prepare(builder, &self::Activation::None);
            let prepared_dilation_w = field_dilation_w.prepare(builder, &1);
            let prepared_dilation_h = field_dilation_h.prepare(builder, &1);
            let mut table_writer: ::planus::table_writer::TableWriter<18> = ::core::default::Default::default();
            if prepared_stride_w.is_some() {
                table_writer.write_entry::<i32>(1);
            }
            if prepared_stride_h.is_some() {
                table_writer.write_entry::<i32>(2);
            }
            if prepared_multiplier.is_some() {
                table_writer.write_entry::<i32>(3);
            }
            if prepared_dilation_w.is_some() {
                table_writer.write_entry::<i32>(5);
            }
            if prepared_dilation_h.is_some() {
                table_writer.write_entry::<i32>(6);
            }
            if prepared_padding.is_some() {
                table_writer.write_entry::<self::Padding>(0);
            }
            if prepared_activation.is_some() {
                table_writer.write_entry::<self::Activation>(4);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_stride_w) = prepared_stride_w {
                                object_writer.write::<_, _, 4>(&prepared_stride_w);
                            }
                            if let ::core::option::Option::Some(prepared_stride_h) = prepared_stride_h {
                                object_writer.write::<_, _, 4>(&prepared_stride_h);
                            }
                            if let ::core::option::Option::Some(prepared_multiplier) = prepared_multiplier {
                                object_writer.write::<_, _, 4>(&prepared_multiplier);
                            }
                            if let ::core::option::Option::Some(prepared_dilation_w) = prepared_dilation_w {
                                object_writer.write::<_, _, 4>(&prepared_dilation_w);
                            }
                            if let ::core::option::Option::Some(prepared_dilation_h) = prepared_dilation_h {
                                object_writer.write::<_, _, 4>(&prepared_dilation_h);
                            }
                            if let ::core::option::Option::Some(prepared_padding) = prepared_padding {
                                object_writer.write::<_, _, 1>(&prepared_padding);
                            }
                            if let ::core::option::Option::Some(prepared_activation) = prepared_activation {
                                object_writer.write::<_, _, 1>(&prepared_activation);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<DepthwiseConv2dOptions> for DepthwiseConv2dOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<DepthwiseConv2dOptions> {
            DepthwiseConv2dOptions::create(
                builder,
                self.padding,
                self.stride_w,
                self.stride_h,
                self.multiplier,
                self.activation,
                self.dilation_w,
                self.dilation_h,
            )
        }
    }
    #[derive(Copy, Clone)]
    pub struct DepthwiseConv2dOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> DepthwiseConv2dOptionsRef<'a> {
        #[inline]
        pub fn padding(&self) -> ::planus::Result<self::Padding> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(0, "DepthwiseConv2dOptions", "padding")?
                    .unwrap_or(self::Padding::Same),
            )
        }
        #[inline]
        pub fn stride_w(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(1, "DepthwiseConv2dOptions", "stride_w")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn stride_h(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(2, "DepthwiseConv2dOptions", "stride_h")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn multiplier(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(3, "DepthwiseConv2dOptions", "multiplier")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn activation(&self) -> ::planus::Result<self::Activation> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(4, "DepthwiseConv2dOptions", "activation")?
                    .unwrap_or(self::Activation::None),
            )
        }
        #[inline]
        pub fn dilation_w(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(5, "DepthwiseConv2dOptions", "dilation_w")?.unwrap_or(1),
            )
        }
        #[inline]
        pub fn dilation_h(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(6, "DepthwiseConv2dOptions", "dilation_h")?.unwrap_or(1),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for DepthwiseConv2dOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("DepthwiseConv2dOptionsRef");
            f.field("padding", &self.padding());
            f.field("stride_w", &self.stride_w());
            f.field("stride_h", &self.stride_h());
            f.field("multiplier", &self.multiplier());
            f.field("activation", &self.activation());
            f.field("dilation_w", &self.dilation_w());
            f.field("dilation_h", &self.dilation_h());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<DepthwiseConv2dOptionsRef<'a>>
    for DepthwiseConv2dOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: DepthwiseConv2dOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                padding: ::core::convert::TryInto::try_into(value.padding()?)?,
                stride_w: ::core::convert::TryInto::try_into(value.stride_w()?)?,
                stride_h: ::core::convert::TryInto::try_into(value.stride_h()?)?,
                multiplier: ::core::convert::TryInto::try_into(value.multiplier()?)?,
                activation: ::core::convert::TryInto::try_into(value.activation()?)?,
                dilation_w: ::core::convert::TryInto::try_into(value.dilation_w()?)?,
                dilation_h: ::core::convert::TryInto::try_into(value.dilation_h()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for DepthwiseConv2dOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct FakeQuantOptions {
        pub min: f32,
        pub max: f32,
        pub bits: i32,
        pub narrow_range: bool,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for FakeQuantOptions {
        fn default() -> Self {
            Self {
                min: 0.0,
                max: 0.0,
                bits: 0,
                narrow_range: false,
            }
        }
    }
    impl FakeQuantOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_min: impl ::planus::WriteAsDefault<f32, f32>,
            field_max: impl ::planus::WriteAsDefault<f32, f32>,
            field_bits: impl ::planus::WriteAsDefault<i32, i32>,
            field_narrow_range: impl ::planus::WriteAsDefault<bool, bool>,
        ) -> ::planus::Offset<Self> {
            let prepared_min = field_min.prepare(builder, &0.0);
            let prepared_max = field_max.prepare(builder, &0.0);
            let prepared_bits = field_bits.prepare(builder, &0);
            let prepared_narrow_range = field_narrow_range.prepare(builder, &false);
            let mut table_writer: ::planus::table_writer::TableWriter<12> = ::core::default::Default::default();
            if prepared_min.is_some() {
                table_writer.write_entry::<f32>(0);
            }
            if prepared_max.is_some() {
                table_writer.write_entry::<f32>(1);
            }
            if prepared_bits.is_some() {
                table_writer.write_entry::<i32>(2);
            }
            if prepared_narrow_range.is_some() {
                table_writer.write_entry::<bool>(3);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_min) = prepared_min {
                                object_writer.write::<_, _, 4>(&prepared_min);
                            }
                            if let ::core::option::Option::Some(prepared_max) = prepared_max {
                                object_writer.write::<_, _, 4>(&prepared_max);
                            }
                            if let ::core::option::Option::Some(prepared_bits) = prepared_bits {
                                object_writer.write::<_, _, 4>(&prepared_bits);
                            }
                            if let ::core::option::Option::Some(prepared_narrow_range) = prepared_narrow_range {
                                object_writer.write::<_, _, 1>(&prepared_narrow_range);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<FakeQuantOptions> for FakeQuantOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<FakeQuantOptions> {
            FakeQuantOptions::create(
                builder,
                self.min,
                self.max,
                self.bits,
                self.narrow_range,
            )
        }
    }
    #[derive(Copy, Clone)]
    pub struct FakeQuantOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> FakeQuantOptionsRef<'a> {
        #[inline]
        pub fn min(&self) -> ::planus::Result<f32> {
            ::core::result::Result::Ok(
                self.0.access(0, "FakeQuantOptions", "min")?.unwrap_or(0.0),
            )
        }
        #[inline]
        pub fn max(&self) -> ::planus::Result<f32> {
            ::core::result::Result::Ok(
                self.0.access(1, "FakeQuantOptions", "max")?.unwrap_or(0.0),
            )
        }
        #[inline]
        pub fn bits(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(2, "FakeQuantOptions", "bits")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn narrow_range(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self.0.access(3, "FakeQuantOptions", "narrow_range")?.unwrap_or(false),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for FakeQuantOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("FakeQuantOptionsRef");
            f.field("min", &self.min());
            f.field("max", &self.max());
            f.field("bits", &self.bits());
            f.field("narrow_range", &self.narrow_range());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<FakeQuantOptionsRef<'a>> for FakeQuantOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: FakeQuantOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                min: ::core::convert::TryInto::try_into(value.min()?)?,
                max: ::core::convert::TryInto::try_into(value.max()?)?,
                bits: ::core::convert::TryInto::try_into(value.bits()?)?,
                narrow_range: ::core::convert::TryInto::try_into(value.narrow_range()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for FakeQuantOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct FullyConnectedOptions {
        pub activation: self::Activation,
        pub shuffled_weights: bool,
        pub keep_dims: bool,
        pub asymmetric_inputs: bool,
        pub bias_type: self::DType,
        pub quantization_spec: ::core::option::Option<::planus::alloc::vec::Vec<u8>>,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for FullyConnectedOptions {
        fn default() -> Self {
            Self {
                activation: self::Activation::None,
                shuffled_weights: false,
                keep_dims: false,
                asymmetric_inputs: false,
                bias_type: self::DType::F32,
                quantization_spec: ::core::default::Default::default(),
            }
        }
    }
    impl FullyConnectedOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_activation: impl ::planus::WriteAsDefault<
                self::Activation,
                self::Activation,
            >,
            field_shuffled_weights: impl ::planus::WriteAsDefault<bool, bool>,
            field_keep_dims: impl ::planus::WriteAsDefault<bool, bool>,
            field_asymmetric_inputs: impl ::planus::WriteAsDefault<bool, bool>,
            field_bias_type: impl ::planus::WriteAsDefault<self::DType, self::DType>,
            field_quantization_spec: impl ::planus::WriteAsOptional<
                ::planus::Offset<[u8]>,
            >,
        ) -> ::planus::Offset<Self> {
            let prepared_activation = field_activation
                .prepare(builder, &self::Activation::None);
            let prepared_shuffled_weights = field_shuffled_weights
                .prepare(builder, &false);
            let prepared_keep_dims = field_keep_dims.prepare(builder, &false);
            let prepared_asymmetric_inputs = field_asymmetric_inputs
                .prepare(builder, &false);
            let prepared_bias_type = field_bias_type.prepare(builder, &self::DType::F32);
            let prepared_quantization_spec = field_quantization_spec.prepare(builder);
            let mut table_writer: ::planus::table_writer::TableWriter<16> = ::core::default::Default::default();
            if prepared_quantization_spec.is_some() {
                table_writer.write_entry::<::planus::Offset<[u8]>>(5);
            }
            if prepared_activation.is_some() {
                table_writer.write_entry::<self::Activation>(0);
            }
            if prepared_shuffled_weights.is_some() {
                table_writer.write_entry::<bool>(1);
            }
            if prepared_keep_dims.is_some() {
                table_writer.write_entry::<bool>(2);
            }
            if prepared_asymmetric_inputs.is_some() {
                table_writer.write_entry::<bool>(3);
            }
            if prepared_bias_type.is_some() {
                table_writer.write_entry::<self::DType>(4);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(
                                prepared_quantization_spec,
                            ) = prepared_quantization_spec {
                                object_writer.write::<_, _, 4>(&prepared_quantization_spec);
                            }
                            if let ::core::option::Option::Some(prepared_activation) = prepared_activation {
                                object_writer.write::<_, _, 1>(&prepared_activation);
                            }
                            if let ::core::option::Option::Some(
                                prepared_shuffled_weights,
                            ) = prepared_shuffled_weights {
                                object_writer.write::<_, _, 1>(&prepared_shuffled_weights);
                            }
                            if let ::core::option::Option::Some(prepared_keep_dims) = prepared_keep_dims {
                                object_writer.write::<_, _, 1>(&prepared_keep_dims);
                            }
                            if let ::core::option::Option::Some(
                                prepared_asymmetric_inputs,
                            ) = prepared_asymmetric_inputs {
                                object_writer.write::<_, _, 1>(&prepared_asymmetric_inputs);
                            }
                            if let ::core::option::Option::Some(prepared_bias_type) = prepared_bias_type {
                                object_writer.write::<_, _, 1>(&prepared_bias_type);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<FullyConnectedOptions> for FullyConnectedOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<FullyConnectedOptions> {
            FullyConnectedOptions::create(
                builder,
                self.activation,
                self.shuffled_weights,
                self.keep_dims,
                self.asymmetric_inputs,
                self.bias_type,
                &self.quantization_spec,
            )
        }
    }
    #[derive(Copy, Clone)]
    pub struct FullyConnectedOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> FullyConnectedOptionsRef<'a> {
        #[inline]
        pub fn activation(&self) -> ::planus::Result<self::Activation> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(0, "FullyConnectedOptions", "activation")?
                    .unwrap_or(self::Activation::None),
            )
        }
        #[inline]
        pub fn shuffled_weights(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(1, "FullyConnectedOptions", "shuffled_weights")?
                    .unwrap_or(false),
            )
        }
        #[inline]
        pub fn keep_dims(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self.0.access(2, "FullyConnectedOptions", "keep_dims")?.unwrap_or(false),
            )
        }
        #[inline]
        pub fn asymmetric_inputs(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(3, "FullyConnectedOptions", "asymmetric_inputs")?
                    .unwrap_or(false),
            )
        }
        #[inline]
        pub fn bias_type(&self) -> ::planus::Result<self::DType> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(4, "FullyConnectedOptions", "bias_type")?
                    .unwrap_or(self::DType::F32),
            )
        }
        #[inline]
        pub fn quantization_spec(
            &self,
        ) -> ::planus::Result<::core::option::Option<&'a [u8]>> {
            self.0.access(5, "FullyConnectedOptions", "quantization_spec")
        }
    }
    impl<'a> ::core::fmt::Debug for FullyConnectedOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("FullyConnectedOptionsRef");
            f.field("activation", &self.activation());
            f.field("shuffled_weights", &self.shuffled_weights());
            f.field("keep_dims", &self.keep_dims());
            f.field("asymmetric_inputs", &self.asymmetric_inputs());
            f.field("bias_type", &self.bias_type());
            if let ::core::option::Option::Some(field_quantization_spec) = self
                .quantization_spec()
                .transpose()
            {
                f.field("quantization_spec", &field_quantization_spec);
            }
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<FullyConnectedOptionsRef<'a>>
    for FullyConnectedOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: FullyConnectedOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                activation: ::core::convert::TryInto::try_into(value.activation()?)?,
                shuffled_weights: ::core::convert::TryInto::try_into(
                    value.shuffled_weights()?,
                )?,
                keep_dims: ::core::convert::TryInto::try_into(value.keep_dims()?)?,
                asymmetric_inputs: ::core::convert::TryInto::try_into(
                    value.asymmetric_inputs()?,
                )?,
                bias_type: ::core::convert::TryInto::try_into(value.bias_type()?)?,
                quantization_spec: value.quantization_spec()?.map(|v| v.to_vec()),
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for FullyConnectedOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct FusedOptions {
        pub activation: self::Activation,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for FusedOptions {
        fn default() -> Self {
            Self {
                activation: self::Activation::None,
            }
        }
    }
    impl FusedOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_activation: impl ::planus::WriteAsDefault<
                self::Activation,
                self::Activation,
            >,
        ) -> ::planus::Offset<Self> {
            let prepared_activation = field_activation
                .prepare(builder, &self::Activation::None);
            let mut table_writer: ::planus::table_writer::TableWriter<6> = ::core::default::Default::default();
            if prepared_activation.is_some() {
                table_writer.write_entry::<self::Activation>(0);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_activation) = prepared_activation {
                                object_writer.write::<_, _, 1>(&prepared_activation);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<FusedOptions> for FusedOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<FusedOptions> {
            FusedOptions::create(builder, self.activation)
        }
    }
    #[derive(Copy, Clone)]
    pub struct FusedOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> FusedOptionsRef<'a> {
        #[inline]
        pub fn activation(&self) -> ::planus::Result<self::Activation> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(0, "FusedOptions", "activation")?
                    .unwrap_or(self::Activation::None),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for FusedOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("FusedOptionsRef");
            f.field("activation", &self.activation());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<FusedOptionsRef<'a>> for FusedOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: FusedOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                activation: ::core::convert::TryInto::try_into(value.activation()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for FusedOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct GatherOptions {
        pub axis: i32,
        pub batch_dims: i32,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for GatherOptions {
        fn default() -> Self {
            Self { axis: 0, batch_dims: 0 }
        }
    }
    impl GatherOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_axis: impl ::planus::WriteAsDefault<i32, i32>,
            field_batch_dims: impl ::planus::WriteAsDefault<i32, i32>,
        ) -> ::planus::Offset<Self> {
            let prepared_axis = field_axis.prepare(builder, &0);
            let prepared_batch_dims = field_batch_dims.prepare(builder, &0);
            let mut table_writer: ::planus::table_writer::TableWriter<8> = ::core::default::Default::default();
            if prepared_axis.is_some() {
                table_writer.write_entry::<i32>(0);
            }
            if prepared_batch_dims.is_some() {
                table_writer.write_entry::<i32>(1);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_axis) = prepared_axis {
                                object_writer.write::<_, _, 4>(&prepared_axis);
                            }
                            if let ::core::option::Option::Some(prepared_batch_dims) = prepared_batch_dims {
                                object_writer.write::<_, _, 4>(&prepared_batch_dims);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<GatherOptions> for GatherOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<GatherOptions> {
            GatherOptions::create(builder, self.axis, self.batch_dims)
        }
    }
    #[derive(Copy, Clone)]
    pub struct GatherOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> GatherOptionsRef<'a> {
        #[inline]
        pub fn axis(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(0, "GatherOptions", "axis")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn batch_dims(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(1, "GatherOptions", "batch_dims")?.unwrap_or(0),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for GatherOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("GatherOptionsRef");
            f.field("axis", &self.axis());
            f.field("batch_dims", &self.batch_dims());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<GatherOptionsRef<'a>> for GatherOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: GatherOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                axis: ::core::convert::TryInto::try_into(value.axis()?)?,
                batch_dims: ::core::convert::TryInto::try_into(value.batch_dims()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for GatherOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct GeluOptions {
        pub approximate: bool,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for GeluOptions {
        fn default() -> Self {
            Self { approximate: false }
        }
    }
    impl GeluOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_approximate: impl ::planus::WriteAsDefault<bool, bool>,
        ) -> ::planus::Offset<Self> {
            let prepared_approximate = field_approximate.prepare(builder, &false);
            let mut table_writer: ::planus::table_writer::TableWriter<6> = ::core::default::Default::default();
            if prepared_approximate.is_some() {
                table_writer.write_entry::<bool>(0);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_approximate) = prepared_approximate {
                                object_writer.write::<_, _, 1>(&prepared_approximate);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<GeluOptions> for GeluOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<GeluOptions> {
            GeluOptions::create(builder, self.approximate)
        }
    }
    #[derive(Copy, Clone)]
    pub struct GeluOptionsRef<'a>(#[allow(dead_code)] ::planus::table_reader::Table<'a>);
    impl<'a> GeluOptionsRef<'a> {
        #[inline]
        pub fn approximate(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self.0.access(0, "GeluOptions", "approximate")?.unwrap_or(false),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for GeluOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("GeluOptionsRef");
            f.field("approximate", &self.approximate());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<GeluOptionsRef<'a>> for GeluOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: GeluOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                approximate: ::core::convert::TryInto::try_into(value.approximate()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for GeluOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct HashtableOptions {
        pub id: i32,
        pub key_type: self::DType,
        pub value_type: self::DType,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for HashtableOptions {
        fn default() -> Self {
            Self {
                id: 0,
                key_type: self::DType::F32,
                value_type: self::DType::F32,
            }
        }
    }
    impl HashtableOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_id: impl ::planus::WriteAsDefault<i32, i32>,
            field_key_type: impl ::planus::WriteAsDefault<self::DType, self::DType>,
            field_value_type: impl ::planus::WriteAsDefault<self::DType, self::DType>,
        ) -> ::planus::Offset<Self> {
            let prepared_id = field_id.prepare(builder, &0);
            let prepared_key_type = field_key_type.prepare(builder, &self::DType::F32);
            let prepared_value_type = field_value_type
                .prepare(builder, &self::DType::F32);
            let mut table_writer: ::planus::table_writer::TableWriter<10> = ::core::default::Default::default();
            if prepared_id.is_some() {
                table_writer.write_entry::<i32>(0);
            }
            if prepared_key_type.is_some() {
                table_writer.write_entry::<self::DType>(1);
            }
            if prepared_value_type.is_some() {
                table_writer.write_entry::<self::DType>(2);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_id) = prepared_id {
                                object_writer.write::<_, _, 4>(&prepared_id);
                            }
                            if let ::core::option::Option::Some(prepared_key_type) = prepared_key_type {
                                object_writer.write::<_, _, 1>(&prepared_key_type);
                            }
                            if let ::core::option::Option::Some(prepared_value_type) = prepared_value_type {
                                object_writer.write::<_, _, 1>(&prepared_value_type);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<HashtableOptions> for HashtableOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<HashtableOptions> {
            HashtableOptions::create(builder, self.id, self.key_type, self.value_type)
        }
    }
    #[derive(Copy, Clone)]
    pub struct HashtableOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> HashtableOptionsRef<'a> {
        #[inline]
        pub fn id(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(0, "HashtableOptions", "id")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn key_type(&self) -> ::planus::Result<self::DType> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(1, "HashtableOptions", "key_type")?
                    .unwrap_or(self::DType::F32),
            )
        }
        #[inline]
        pub fn value_type(&self) -> ::planus::Result<self::DType> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(2, "HashtableOptions", "value_type")?
                    .unwrap_or(self::DType::F32),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for HashtableOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("HashtableOptionsRef");
            f.field("id", &self.id());
            f.field("key_type", &self.key_type());
            f.field("value_type", &self.value_type());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<HashtableOptionsRef<'a>> for HashtableOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: HashtableOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                id: ::core::convert::TryInto::try_into(value.id()?)?,
                key_type: ::core::convert::TryInto::try_into(value.key_type()?)?,
                value_type: ::core::convert::TryInto::try_into(value.value_type()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for HashtableOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct IfOptions {
        pub then_subgraph: i32,
        pub else_subgraph: i32,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for IfOptions {
        fn default() -> Self {
            Self {
                then_subgraph: 0,
                else_subgraph: 0,
            }
        }
    }
    impl IfOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_then_subgraph: impl ::planus::WriteAsDefault<i32, i32>,
            field_else_subgraph: impl ::planus::WriteAsDefault<i32, i32>,
        ) -> ::planus::Offset<Self> {
            let prepared_then_subgraph = field_then_subgraph.prepare(builder, &0);
            let prepared_else_subgraph = field_else_subgraph.prepare(builder, &0);
            let mut table_writer: ::planus::table_writer::TableWriter<8> = ::core::default::Default::default();
            if prepared_then_subgraph.is_some() {
                table_writer.write_entry::<i32>(0);
            }
            if prepared_else_subgraph.is_some() {
                table_writer.write_entry::<i32>(1);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(
                                prepared_then_subgraph,
                            ) = prepared_then_subgraph {
                                object_writer.write::<_, _, 4>(&prepared_then_subgraph);
                            }
                            if let ::core::option::Option::Some(
                                prepared_else_subgraph,
                            ) = prepared_else_subgraph {
                                object_writer.write::<_, _, 4>(&prepared_else_subgraph);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<IfOptions> for IfOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<IfOptions> {
            IfOptions::create(builder, self.then_subgraph, self.else_subgraph)
        }
    }
    #[derive(Copy, Clone)]
    pub struct IfOptionsRef<'a>(#[allow(dead_code)] ::planus::table_reader::Table<'a>);
    impl<'a> IfOptionsRef<'a> {
        #[inline]
        pub fn then_subgraph(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(0, "IfOptions", "then_subgraph")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn else_subgraph(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(1, "IfOptions", "else_subgraph")?.unwrap_or(0),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for IfOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("IfOptionsRef");
            f.field("then_subgraph", &self.then_subgraph());
            f.field("else_subgraph", &self.else_subgraph());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<IfOptionsRef<'a>> for IfOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: IfOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                then_subgraph: ::core::convert::TryInto::try_into(
                    value.then_subgraph()?,
                )?,
                else_subgraph: ::core::convert::TryInto::try_into(
                    value.else_subgraph()?,
                )?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for IfOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct IndexOptions {
        pub index_type: self::DType,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for IndexOptions {
        fn default() -> Self {
            Self {
                index_type: self::DType::F32,
            }
        }
    }
    impl IndexOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_index_type: impl ::planus::WriteAsDefault<self::DType, self::DType>,
        ) -> ::planus::Offset<Self> {
            let prepared_index_type = field_index_type
                .prepare(builder, &self::DType::F32);
            let mut table_writer: ::planus::table_writer::TableWriter<6> = ::core::default::Default::default();
            if prepared_index_type.is_some() {
                table_writer.write_entry::<self::DType>(0);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_index_type) = prepared_index_type {
                                object_writer.write::<_, _, 1>(&prepared_index_type);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<IndexOptions> for IndexOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<IndexOptions> {
            IndexOptions::create(builder, self.index_type)
        }
    }
    #[derive(Copy, Clone)]
    pub struct IndexOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> IndexOptionsRef<'a> {
        #[inline]
        pub fn index_type(&self) -> ::planus::Result<self::DType> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(0, "IndexOptions", "index_type")?
                    .unwrap_or(self::DType::F32),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for IndexOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("IndexOptionsRef");
            f.field("index_type", &self.index_type());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<IndexOptionsRef<'a>> for IndexOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: IndexOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                index_type: ::core::convert::TryInto::try_into(value.index_type()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for IndexOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct LeakyReluOptions {
        pub alpha: f32,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for LeakyReluOptions {
        fn default() -> Self {
            Self { alpha: 0.0 }
        }
    }
    impl LeakyReluOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_alpha: impl ::planus::WriteAsDefault<f32, f32>,
        ) -> ::planus::Offset<Self> {
            let prepared_alpha = field_alpha.prepare(builder, &0.0);
            let mut table_writer: ::planus::table_writer::TableWriter<6> = ::core::default::Default::default();
            if prepared_alpha.is_some() {
                table_writer.write_entry::<f32>(0);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_alpha) = prepared_alpha {
                                object_writer.write::<_, _, 4>(&prepared_alpha);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<LeakyReluOptions> for LeakyReluOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<LeakyReluOptions> {
            LeakyReluOptions::create(builder, self.alpha)
        }
    }
    #[derive(Copy, Clone)]
    pub struct LeakyReluOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> LeakyReluOptionsRef<'a> {
        #[inline]
        pub fn alpha(&self) -> ::planus::Result<f32> {
            ::core::result::Result::Ok(
                self.0.access(0, "LeakyReluOptions", "alpha")?.unwrap_or(0.0),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for LeakyReluOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("LeakyReluOptionsRef");
            f.field("alpha", &self.alpha());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<LeakyReluOptionsRef<'a>> for LeakyReluOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: LeakyReluOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                alpha: ::core::convert::TryInto::try_into(value.alpha()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for LeakyReluOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct LocalResponseNormalizationOptions {
        pub radius: i32,
        pub bias: f32,
        pub alpha: f32,
        pub beta: f32,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for LocalResponseNormalizationOptions {
        fn default() -> Self {
            Self {
                radius: 0,
                bias: 0.0,
                alpha: 0.0,
                beta: 0.0,
            }
        }
    }
    impl LocalResponseNormalizationOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_radius: impl ::planus::WriteAsDefault<i32, i32>,
            field_bias: impl ::planus::WriteAsDefault<f32, f32>,
            field_alpha: impl ::planus::WriteAsDefault<f32, f32>,
            field_beta: impl ::planus::WriteAsDefault<f32, f32>,
        ) -> ::planus::Offset<Self> {
            let prepared_radius = field_radius.prepare(builder, &0);
            let prepared_bias = field_bias.prepare(builder, &0.0);
            let prepared_alpha = field_alpha.prepare(builder, &0.0);
            let prepared_beta = field_beta.prepare(builder, &0.0);
            let mut table_writer: ::planus::table_writer::TableWriter<12> = ::core::default::Default::default();
            if prepared_radius.is_some() {
                table_writer.write_entry::<i32>(0);
            }
            if prepared_bias.is_some() {
                table_writer.write_entry::<f32>(1);
            }
            if prepared_alpha.is_some() {
                table_writer.write_entry::<f32>(2);
            }
            if prepared_beta.is_some() {
                table_writer.write_entry::<f32>(3);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_radius) = prepared_radius {
                                object_writer.write::<_, _, 4>(&prepared_radius);
                            }
                            if let ::core::option::Option::Some(prepared_bias) = prepared_bias {
                                object_writer.write::<_, _, 4>(&prepared_bias);
                            }
                            if let ::core::option::Option::Some(prepared_alpha) = prepared_alpha {
                                object_writer.write::<_, _, 4>(&prepared_alpha);
                            }
                            if let ::core::option::Option::Some(prepared_beta) = prepared_beta {
                                object_writer.write::<_, _, 4>(&prepared_beta);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<LocalResponseNormalizationOptions>
    for LocalResponseNormalizationOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<LocalResponseNormalizationOptions> {
            LocalResponseNormalizationOptions::create(
                builder,
                self.radius,
                self.bias,
                self.alpha,
                self.beta,
            )
        }
    }
    #[derive(Copy, Clone)]
    pub struct LocalResponseNormalizationOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> LocalResponseNormalizationOptionsRef<'a> {
        #[inline]
        pub fn radius(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(0, "LocalResponseNormalizationOptions", "radius")?
                    .unwrap_or(0),
            )
        }
        #[inline]
        pub fn bias(&self) -> ::planus::Result<f32> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(1, "LocalResponseNormalizationOptions", "bias")?
                    .unwrap_or(0.0),
            )
        }
        #[inline]
        pub fn alpha(&self) -> ::planus::Result<f32> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(2, "LocalResponseNormalizationOptions", "alpha")?
                    .unwrap_or(0.0),
            )
        }
        #[inline]
        pub fn beta(&self) -> ::planus::Result<f32> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(3, "LocalResponseNormalizationOptions", "beta")?
                    .unwrap_or(0.0),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for LocalResponseNormalizationOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("LocalResponseNormalizationOptionsRef");
            f.field("radius", &self.radius());
            f.field("bias", &self.bias());
            f.field("alpha", &self.alpha());
            f.field("beta", &self.beta());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<LocalResponseNormalizationOptionsRef<'a>>
    for LocalResponseNormalizationOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(
            value: LocalResponseNormalizationOptionsRef<'a>,
        ) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                radius: ::core::convert::TryInto::try_into(value.radius()?)?,
                bias: ::core::convert::TryInto::try_into(value.bias()?)?,
                alpha: ::core::convert::TryInto::try_into(value.alpha()?)?,
                beta: ::core::convert::TryInto::try_into(value.beta()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for LocalResponseNormalizationOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct LshProjectionOptions {
        pub kind: self::LshKind,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for LshProjectionOptions {
        fn default() -> Self {
            Self {
                kind: self::LshKind::Unknown,
            }
        }
    }
    impl LshProjectionOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_kind: impl ::planus::WriteAsDefault<self::LshKind, self::LshKind>,
        ) -> ::planus::Offset<Self> {
            let prepared_kind = field_kind.prepare(builder, &self::LshKind::Unknown);
            let mut table_writer: ::planus::table_writer::TableWriter<6> = ::core::default::Default::default();
            if prepared_kind.is_some() {
                table_writer.write_entry::<self::LshKind>(0);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_kind) = prepared_kind {
                                object_writer.write::<_, _, 1>(&prepared_kind);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<LshProjectionOptions> for LshProjectionOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<LshProjectionOptions> {
            LshProjectionOptions::create(builder, self.kind)
        }
    }
    #[derive(Copy, Clone)]
    pub struct LshProjectionOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> LshProjectionOptionsRef<'a> {
        #[inline]
        pub fn kind(&self) -> ::planus::Result<self::LshKind> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(0, "LshProjectionOptions", "kind")?
                    .unwrap_or(self::LshKind::Unknown),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for LshProjectionOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("LshProjectionOptionsRef");
            f.field("kind", &self.kind());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<LshProjectionOptionsRef<'a>>
    for LshProjectionOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: LshProjectionOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                kind: ::core::convert::TryInto::try_into(value.kind()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for LshProjectionOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct LstmOptions {
        pub activation: self::Activation,
        pub cell_clip: f32,
        pub projection_clip: f32,
        pub basic: bool,
        pub asymmetric_inputs: bool,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for LstmOptions {
        fn default() -> Self {
            Self {
                activation: self::Activation::None,
                cell_clip: 0.0,
                projection_clip: 0.0,
                basic: false,
                asymmetric_inputs: false,
            }
        }
    }
    impl LstmOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_activation: impl ::planus::WriteAsDefault<
                self::Activation,
                self::Activation,
            >,
            field_cell_clip: impl ::planus::WriteAsDefault<f32, f32>,
            field_projection_clip: impl ::planus::WriteAsDefault<f32, f32>,
            field_basic: impl ::planus::WriteAsDefault<bool, bool>,
            field_asymmetric_inputs: impl ::planus::WriteAsDefault<bool, bool>,
        ) -> ::planus::Offset<Self> {
            let prepared_activation = field_activation
                .prepare(builder, &self::Activation::None);
            let prepared_cell_clip = field_cell_clip.prepare(builder, &0.0);
            let prepared_projection_clip = field_projection_clip.prepare(builder, &0.0);
            let prepared_basic = field_basic.prepare(builder, &false);
            let prepared_asymmetric_inputs = field_asymmetric_inputs
                .prepare(builder, &false);
            let mut table_writer: ::planus::table_writer::TableWriter<14> = ::core::default::Default::default();
            if prepared_cell_clip.is_some() {
                table_writer.write_entry::<f32>(1);
            }
            if prepared_projection_clip.is_some() {
                table_writer.write_entry::<f32>(2);
            }
            if prepared_activation.is_some() {
                table_writer.write_entry::<self::Activation>(0);
            }
            if prepared_basic.is_some() {
                table_writer.write_entry::<bool>(3);
            }
            if prepared_asymmetric_inputs.is_some() {
                table_writer.write_entry::<bool>(4);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_cell_clip) = prepared_cell_clip {
                                object_writer.write::<_, _, 4>(&prepared_cell_clip);
                            }
                            if let ::core::option::Option::Some(
                                prepared_projection_clip,
                            ) = prepared_projection_clip {
                                object_writer.write::<_, _, 4>(&prepared_projection_clip);
                            }
                            if let ::core::option::Option::Some(prepared_activation) = prepared_activation {
                                object_writer.write::<_, _, 1>(&prepared_activation);
                            }
                            if let ::core::option::Option::Some(prepared_basic) = prepared_basic {
                                object_writer.write::<_, _, 1>(&prepared_basic);
                            }
                            if let ::core::option::Option::Some(
                                prepared_asymmetric_inputs,
                            ) = prepared_asymmetric_inputs {
                                object_writer.write::<_, _, 1>(&prepared_asymmetric_inputs);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<LstmOptions> for LstmOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<LstmOptions> {
            LstmOptions::create(
                builder,
                self.activation,
                self.cell_clip,
                self.projection_clip,
                self.basic,
                self.asymmetric_inputs,
            )
        }
    }
    #[derive(Copy, Clone)]
    pub struct LstmOptionsRef<'a>(#[allow(dead_code)] ::planus::table_reader::Table<'a>);
    impl<'a> LstmOptionsRef<'a> {
        #[inline]
        pub fn activation(&self) -> ::planus::Result<self::Activation> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(0, "LstmOptions", "activation")?
                    .unwrap_or(self::Activation::None),
            )
        }
        #[inline]
        pub fn cell_clip(&self) -> ::planus::Result<f32> {
            ::core::result::Result::Ok(
                self.0.access(1, "LstmOptions", "cell_clip")?.unwrap_or(0.0),
            )
        }
        #[inline]
        pub fn projection_clip(&self) -> ::planus::Result<f32> {
            ::core::result::Result::Ok(
                self.0.access(2, "LstmOptions", "projection_clip")?.unwrap_or(0.0),
            )
        }
        #[inline]
        pub fn basic(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self.0.access(3, "LstmOptions", "basic")?.unwrap_or(false),
            )
        }
        #[inline]
        pub fn asymmetric_inputs(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self.0.access(4, "LstmOptions", "asymmetric_inputs")?.unwrap_or(false),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for LstmOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("LstmOptionsRef");
            f.field("activation", &self.activation());
            f.field("cell_clip", &self.cell_clip());
            f.field("projection_clip", &self.projection_clip());
            f.field("basic", &self.basic());
            f.field("asymmetric_inputs", &self.asymmetric_inputs());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<LstmOptionsRef<'a>> for LstmOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: LstmOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                activation: ::core::convert::TryInto::try_into(value.activation()?)?,
                cell_clip: ::core::convert::TryInto::try_into(value.cell_clip()?)?,
                projection_clip: ::core::convert::TryInto::try_into(
                    value.projection_clip()?,
                )?,
                basic: ::core::convert::TryInto::try_into(value.basic()?)?,
                asymmetric_inputs: ::core::convert::TryInto::try_into(
                    value.asymmetric_inputs()?,
                )?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for LstmOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct MirrorPadOptions {
        pub symmetric: bool,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for MirrorPadOptions {
        fn default() -> Self {
            Self { symmetric: false }
        }
    }
    impl MirrorPadOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_symmetric: impl ::planus::WriteAsDefault<bool, bool>,
        ) -> ::planus::Offset<Self> {
            let prepared_symmetric = field_symmetric.prepare(builder, &false);
            let mut table_writer: ::planus::table_writer::TableWriter<6> = ::core::default::Default::default();
            if prepared_symmetric.is_some() {
                table_writer.write_entry::<bool>(0);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_symmetric) = prepared_symmetric {
                                object_writer.write::<_, _, 1>(&prepared_symmetric);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<MirrorPadOptions> for MirrorPadOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<MirrorPadOptions> {
            MirrorPadOptions::create(builder, self.symmetric)
        }
    }
    #[derive(Copy, Clone)]
    pub struct MirrorPadOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> MirrorPadOptionsRef<'a> {
        #[inline]
        pub fn symmetric(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self.0.access(0, "MirrorPadOptions", "symmetric")?.unwrap_or(false),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for MirrorPadOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("MirrorPadOptionsRef");
            f.field("symmetric", &self.symmetric());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<MirrorPadOptionsRef<'a>> for MirrorPadOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: MirrorPadOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                symmetric: ::core::convert::TryInto::try_into(value.symmetric()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for MirrorPadOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct OneHotOptions {
        pub axis: i32,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for OneHotOptions {
        fn default() -> Self {
            Self { axis: 0 }
        }
    }
    impl OneHotOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_axis: impl ::planus::WriteAsDefault<i32, i32>,
        ) -> ::planus::Offset<Self> {
            let prepared_axis = field_axis.prepare(builder, &0);
            let mut table_writer: ::planus::table_writer::TableWriter<6> = ::core::default::Default::default();
            if prepared_axis.is_some() {
                table_writer.write_entry::<i32>(0);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_axis) = prepared_axis {
                                object_writer.write::<_, _, 4>(&prepared_axis);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<OneHotOptions> for OneHotOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<OneHotOptions> {
            OneHotOptions::create(builder, self.axis)
        }
    }
    #[derive(Copy, Clone)]
    pub struct OneHotOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> OneHotOptionsRef<'a> {
        #[inline]
        pub fn axis(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(0, "OneHotOptions", "axis")?.unwrap_or(0),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for OneHotOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("OneHotOptionsRef");
            f.field("axis", &self.axis());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<OneHotOptionsRef<'a>> for OneHotOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: OneHotOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                axis: ::core::convert::TryInto::try_into(value.axis()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for OneHotOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct PackOptions {
        pub count: i32,
        pub axis: i32,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for PackOptions {
        fn default() -> Self {
            Self { count: 0, axis: 0 }
        }
    }
    impl PackOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_count: impl ::planus::WriteAsDefault<i32, i32>,
            field_axis: impl ::planus::WriteAsDefault<i32, i32>,
        ) -> ::planus::Offset<Self> {
            let prepared_count = field_count.prepare(builder, &0);
            let prepared_axis = field_axis.prepare(builder, &0);
            let mut table_writer: ::planus::table_writer::TableWriter<8> = ::core::default::Default::default();
            if prepared_count.is_some() {
                table_writer.write_entry::<i32>(0);
            }
            if prepared_axis.is_some() {
                table_writer.write_entry::<i32>(1);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_count) = prepared_count {
                                object_writer.write::<_, _, 4>(&prepared_count);
                            }
                            if let ::core::option::Option::Some(prepared_axis) = prepared_axis {
                                object_writer.write::<_, _, 4>(&prepared_axis);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<PackOptions> for PackOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<PackOptions> {
            PackOptions::create(builder, self.count, self.axis)
        }
    }
    #[derive(Copy, Clone)]
    pub struct PackOptionsRef<'a>(#[allow(dead_code)] ::planus::table_reader::Table<'a>);
    impl<'a> PackOptionsRef<'a> {
        #[inline]
        pub fn count(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(0, "PackOptions", "count")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn axis(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(1, "PackOptions", "axis")?.unwrap_or(0),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for PackOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("PackOptionsRef");
            f.field("count", &self.count());
            f.field("axis", &self.axis());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<PackOptionsRef<'a>> for PackOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: PackOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                count: ::core::convert::TryInto::try_into(value.count()?)?,
                axis: ::core::convert::TryInto::try_into(value.axis()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for PackOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct Pool2dOptions {
        pub padding: self::Padding,
        pub stride_w: i32,
        pub stride_h: i32,
        pub window_w: i32,
        pub window_h: i32,
        pub activation: self::Activation,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for Pool2dOptions {
        fn default() -> Self {
            Self {
                padding: self::Padding::Same,
                stride_w: 0,
                stride_h: 0,
                window_w: 0,
                window_h: 0,
                activation: self::Activation::None,
            }
        }
    }
    impl Pool2dOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_padding: impl ::planus::WriteAsDefault<self::Padding, self::Padding>,
            field_stride_w: impl ::planus::WriteAsDefault<i32, i32>,
            field_stride_h: impl ::planus::WriteAsDefault<i32, i32>,
            field_window_w: impl ::planus::WriteAsDefault<i32, i32>,
            field_window_h: impl ::planus::WriteAsDefault<i32, i32>,
            field_activation: impl ::planus::WriteAsDefault<
                self::Activation,
                self::Activation,
            >,
        ) -> ::planus::Offset<Self> {
            let prepared_padding = field_padding.prepare(builder, &self::Padding::Same);
            let prepared_stride_w = field_stride_w.prepare(builder, &0);
            let prepared_stride_h = field_stride_h.prepare(builder, &0);
            let prepared_window_w = field_window_w.prepare(builder, &0);
            let prepared_window_h = field_window_h.prepare(builder, &0);
            let prepared_activation = field_activation
                .prepare(builder, &self::Activation::None);
            let mut table_writer: ::planus::table_writer::TableWriter<16> = ::core::default::Default::default();
            if prepared_stride_w.is_some() {
                table_writer.write_entry::<i32>(1);
            }
            if prepared_stride_h.is_some() {
                table_writer.write_entry::<i32>(2);
            }
            if prepared_window_w.is_some() {
                table_writer.write_entry::<i32>(3);
            }
            if prepared_window_h.is_some() {
                table_writer.write_entry::<i32>(4);
            }
            if prepared_padding.is_some() {
                table_writer.write_entry::<self::Padding>(0);
            }
            if prepared_activation.is_some() {
                table_writer.write_entry::<self::Activation>(5);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_stride_w) = prepared_stride_w {
                                object_writer.write::<_, _, 4>(&prepared_stride_w);
                            }
                            if let ::core::option::Option::Some(prepared_stride_h) = prepared_stride_h {
                                object_writer.write::<_, _, 4>(&prepared_stride_h);
                            }
                            if let ::core::option::Option::Some(prepared_window_w) = prepared_window_w {
                                object_writer.write::<_, _, 4>(&prepared_window_w);
                            }
                            if let ::core::option::Option::Some(prepared_window_h) = prepared_window_h {
                                object_writer.write::<_, _, 4>(&prepared_window_h);
                            }
                            if let ::core::option::Option::Some(prepared_padding) = prepared_padding {
                                object_writer.write::<_, _, 1>(&prepared_padding);
                            }
                            if let ::core::option::Option::Some(prepared_activation) = prepared_activation {
                                object_writer.write::<_, _, 1>(&prepared_activation);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<Pool2dOptions> for Pool2dOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<Pool2dOptions> {
            Pool2dOptions::create(
                builder,
                self.padding,
                self.stride_w,
                self.stride_h,
                self.window_w,
                self.window_h,
                self.activation,
            )
        }
    }
    #[derive(Copy, Clone)]
    pub struct Pool2dOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> Pool2dOptionsRef<'a> {
        #[inline]
        pub fn padding(&self) -> ::planus::Result<self::Padding> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(0, "Pool2dOptions", "padding")?
                    .unwrap_or(self::Padding::Same),
            )
        }
        #[inline]
        pub fn stride_w(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(1, "Pool2dOptions", "stride_w")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn stride_h(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(2, "Pool2dOptions", "stride_h")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn window_w(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(3, "Pool2dOptions", "window_w")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn window_h(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(4, "Pool2dOptions", "window_h")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn activation(&self) -> ::planus::Result<self::Activation> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(5, "Pool2dOptions", "activation")?
                    .unwrap_or(self::Activation::None),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for Pool2dOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("Pool2dOptionsRef");
            f.field("padding", &self.padding());
            f.field("stride_w", &self.stride_w());
            f.field("stride_h", &self.stride_h());
            f.field("window_w", &self.window_w());
            f.field("window_h", &self.window_h());
            f.field("activation", &self.activation());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<Pool2dOptionsRef<'a>> for Pool2dOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: Pool2dOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                padding: ::core::convert::TryInto::try_into(value.padding()?)?,
                stride_w: ::core::convert::TryInto::try_into(value.stride_w()?)?,
                stride_h: ::core::convert::TryInto::try_into(value.stride_h()?)?,
                window_w: ::core::convert::TryInto::try_into(value.window_w()?)?,
                window_h: ::core::convert::TryInto::try_into(value.window_h()?)?,
                activation: ::core::convert::TryInto::try_into(value.activation()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for Pool2dOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct RandomOptions {
        pub seed: i64,
        pub seed2: i64,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for RandomOptions {
        fn default() -> Self {
            Self { seed: 0, seed2: 0 }
        }
    }
    impl RandomOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_seed: impl ::planus::WriteAsDefault<i64, i64>,
            field_seed2: impl ::planus::WriteAsDefault<i64, i64>,
        ) -> ::planus::Offset<Self> {
            let prepared_seed = field_seed.prepare(builder, &0);
            let prepared_seed2 = field_seed2.prepare(builder, &0);
            let mut table_writer: ::planus::table_writer::TableWriter<8> = ::core::default::Default::default();
            if prepared_seed.is_some() {
                table_writer.write_entry::<i64>(0);
            }
            if prepared_seed2.is_some() {
                table_writer.write_entry::<i64>(1);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_seed) = prepared_seed {
                                object_writer.write::<_, _, 8>(&prepared_seed);
                            }
                            if let ::core::option::Option::Some(prepared_seed2) = prepared_seed2 {
                                object_writer.write::<_, _, 8>(&prepared_seed2);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<RandomOptions> for RandomOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<RandomOptions> {
            RandomOptions::create(builder, self.seed, self.seed2)
        }
    }
    #[derive(Copy, Clone)]
    pub struct RandomOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> RandomOptionsRef<'a> {
        #[inline]
        pub fn seed(&self) -> ::planus::Result<i64> {
            ::core::result::Result::Ok(
                self.0.access(0, "RandomOptions", "seed")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn seed2(&self) -> ::planus::Result<i64> {
            ::core::result::Result::Ok(
                self.0.access(1, "RandomOptions", "seed2")?.unwrap_or(0),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for RandomOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("RandomOptionsRef");
            f.field("seed", &self.seed());
            f.field("seed2", &self.seed2());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<RandomOptionsRef<'a>> for RandomOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: RandomOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                seed: ::core::convert::TryInto::try_into(value.seed()?)?,
                seed2: ::core::convert::TryInto::try_into(value.seed2()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for RandomOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct ReducerOptions {
        pub keep_dims: bool,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for ReducerOptions {
        fn default() -> Self {
            Self { keep_dims: false }
        }
    }
    impl ReducerOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_keep_dims: impl ::planus::WriteAsDefault<bool, bool>,
        ) -> ::planus::Offset<Self> {
            let prepared_keep_dims = field_keep_dims.prepare(builder, &false);
            let mut table_writer: ::planus::table_writer::TableWriter<6> = ::core::default::Default::default();
            if prepared_keep_dims.is_some() {
                table_writer.write_entry::<bool>(0);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_keep_dims) = prepared_keep_dims {
                                object_writer.write::<_, _, 1>(&prepared_keep_dims);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<ReducerOptions> for ReducerOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<ReducerOptions> {
            ReducerOptions::create(builder, self.keep_dims)
        }
    }
    #[derive(Copy, Clone)]
    pub struct ReducerOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> ReducerOptionsRef<'a> {
        #[inline]
        pub fn keep_dims(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self.0.access(0, "ReducerOptions", "keep_dims")?.unwrap_or(false),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for ReducerOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("ReducerOptionsRef");
            f.field("keep_dims", &self.keep_dims());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<ReducerOptionsRef<'a>> for ReducerOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: ReducerOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                keep_dims: ::core::convert::TryInto::try_into(value.keep_dims()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for ReducerOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct ReshapeOptions {
        pub shape: ::planus::alloc::vec::Vec<i32>,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for ReshapeOptions {
        fn default() -> Self {
            Self {
                shape: ::core::default::Default::default(),
            }
        }
    }
    impl ReshapeOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_shape: impl ::planus::WriteAsDefault<::planus::Offset<[i32]>, ()>,
        ) -> ::planus::Offset<Self> {
            let prepared_shape = field_shape.prepare(builder, &());
            let mut table_writer: ::planus::table_writer::TableWriter<6> = ::core::default::Default::default();
            if prepared_shape.is_some() {
                table_writer.write_entry::<::planus::Offset<[i32]>>(0);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_shape) = prepared_shape {
                                object_writer.write::<_, _, 4>(&prepared_shape);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<ReshapeOptions> for ReshapeOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<ReshapeOptions> {
            ReshapeOptions::create(builder, &self.shape)
        }
    }
    #[derive(Copy, Clone)]
    pub struct ReshapeOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> ReshapeOptionsRef<'a> {
        #[inline]
        pub fn shape(&self) -> ::planus::Result<::planus::Vector<'a, i32>> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(0, "ReshapeOptions", "shape")?
                    .unwrap_or(::planus::Vector::new_empty()),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for ReshapeOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("ReshapeOptionsRef");
            f.field("shape", &self.shape());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<ReshapeOptionsRef<'a>> for ReshapeOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: ReshapeOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                shape: value.shape()?.to_vec()?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for ReshapeOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct ResizeBilinearOptions {
        pub align_corners: bool,
        pub half_pixel_centers: bool,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for ResizeBilinearOptions {
        fn default() -> Self {
            Self {
                align_corners: false,
                half_pixel_centers: false,
            }
        }
    }
    impl ResizeBilinearOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_align_corners: impl ::planus::WriteAsDefault<bool, bool>,
            field_half_pixel_centers: impl ::planus::WriteAsDefault<bool, bool>,
        ) -> ::planus::Offset<Self> {
            let prepared_align_corners = field_align_corners.prepare(builder, &false);
            let prepared_half_pixel_centers = field_half_pixel_centers
                .prepare(builder, &false);
            let mut table_writer: ::planus::table_writer::TableWriter<12> = ::core::default::Default::default();
            if prepared_align_corners.is_some() {
                table_writer.write_entry::<bool>(2);
            }
            if prepared_half_pixel_centers.is_some() {
                table_writer.write_entry::<bool>(3);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(
                                prepared_align_corners,
                            ) = prepared_align_corners {
                                object_writer.write::<_, _, 1>(&prepared_align_corners);
                            }
                            if let ::core::option::Option::Some(
                                prepared_half_pixel_centers,
                            ) = prepared_half_pixel_centers {
                                object_writer
                                    .write::<_, _, 1>(&prepared_half_pixel_centers);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<ResizeBilinearOptions> for ResizeBilinearOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<ResizeBilinearOptions> {
            ResizeBilinearOptions::create(
                builder,
                self.align_corners,
                self.half_pixel_centers,
            )
        }
    }
    #[derive(Copy, Clone)]
    pub struct ResizeBilinearOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> ResizeBilinearOptionsRef<'a> {
        #[inline]
        pub fn align_corners(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(2, "ResizeBilinearOptions", "align_corners")?
                    .unwrap_or(false),
            )
        }
        #[inline]
        pub fn half_pixel_centers(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(3, "ResizeBilinearOptions", "half_pixel_centers")?
                    .unwrap_or(false),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for ResizeBilinearOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("ResizeBilinearOptionsRef");
            f.field("align_corners", &self.align_corners());
            f.field("half_pixel_centers", &self.half_pixel_centers());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<ResizeBilinearOptionsRef<'a>>
    for ResizeBilinearOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: ResizeBilinearOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                align_corners: ::core::convert::TryInto::try_into(
                    value.align_corners()?,
                )?,
                half_pixel_centers: ::core::convert::TryInto::try_into(
                    value.half_pixel_centers()?,
                )?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for ResizeBilinearOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct ResizeNearestNeighborOptions {
        pub align_corners: bool,
        pub half_pixel_centers: bool,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for ResizeNearestNeighborOptions {
        fn default() -> Self {
            Self {
                align_corners: false,
                half_pixel_centers: false,
            }
        }
    }
    impl ResizeNearestNeighborOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_align_corners: impl ::planus::WriteAsDefault<bool, bool>,
            field_half_pixel_centers: impl ::planus::WriteAsDefault<bool, bool>,
        ) -> ::planus::Offset<Self> {
            let prepared_align_corners = field_align_corners.prepare(builder, &false);
            let prepared_half_pixel_centers = field_half_pixel_centers
                .prepare(builder, &false);
            let mut table_writer: ::planus::table_writer::TableWriter<8> = ::core::default::Default::default();
            if prepared_align_corners.is_some() {
                table_writer.write_entry::<bool>(0);
            }
            if prepared_half_pixel_centers.is_some() {
                table_writer.write_entry::<bool>(1);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(
                                prepared_align_corners,
                            ) = prepared_align_corners {
                                object_writer.write::<_, _, 1>(&prepared_align_corners);
                            }
                            if let ::core::option::Option::Some(
                                prepared_half_pixel_centers,
                            ) = prepared_half_pixel_centers {
                                object_writer
                                    .write::<_, _, 1>(&prepared_half_pixel_centers);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<ResizeNearestNeighborOptions>
    for ResizeNearestNeighborOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<ResizeNearestNeighborOptions> {
            ResizeNearestNeighborOptions::create(
                builder,
                self.align_corners,
                self.half_pixel_centers,
            )
        }
    }
    #[derive(Copy, Clone)]
    pub struct ResizeNearestNeighborOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> ResizeNearestNeighborOptionsRef<'a> {
        #[inline]
        pub fn align_corners(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(0, "ResizeNearestNeighborOptions", "align_corners")?
                    .unwrap_or(false),
            )
        }
        #[inline]
        pub fn half_pixel_centers(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(1, "ResizeNearestNeighborOptions", "half_pixel_centers")?
                    .unwrap_or(false),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for ResizeNearestNeighborOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("ResizeNearestNeighborOptionsRef");
            f.field("align_corners", &self.align_corners());
            f.field("half_pixel_centers", &self.half_pixel_centers());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<ResizeNearestNeighborOptionsRef<'a>>
    for ResizeNearestNeighborOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(
            value: ResizeNearestNeighborOptionsRef<'a>,
        ) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                align_corners: ::core::convert::TryInto::try_into(
                    value.align_corners()?,
                )?,
                half_pixel_centers: ::core::convert::TryInto::try_into(
                    value.half_pixel_centers()?,
                )?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for ResizeNearestNeighborOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct ReverseSequenceOptions {
        pub sequence_axis: i32,
        pub batch_axis: i32,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for ReverseSequenceOptions {
        fn default() -> Self {
            Self {
                sequence_axis: 0,
                batch_axis: 0,
            }
        }
    }
    impl ReverseSequenceOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_sequence_axis: impl ::planus::WriteAsDefault<i32, i32>,
            field_batch_axis: impl ::planus::WriteAsDefault<i32, i32>,
        ) -> ::planus::Offset<Self> {
            let prepared_sequence_axis = field_sequence_axis.prepare(builder, &0);
            let prepared_batch_axis = field_batch_axis.prepare(builder, &0);
            let mut table_writer: ::planus::table_writer::TableWriter<8> = ::core::default::Default::default();
            if prepared_sequence_axis.is_some() {
                table_writer.write_entry::<i32>(0);
            }
            if prepared_batch_axis.is_some() {
                table_writer.write_entry::<i32>(1);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(
                                prepared_sequence_axis,
                            ) = prepared_sequence_axis {
                                object_writer.write::<_, _, 4>(&prepared_sequence_axis);
                            }
                            if let ::core::option::Option::Some(prepared_batch_axis) = prepared_batch_axis {
                                object_writer.write::<_, _, 4>(&prepared_batch_axis);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<ReverseSequenceOptions> for ReverseSequenceOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<ReverseSequenceOptions> {
            ReverseSequenceOptions::create(builder, self.sequence_axis, self.batch_axis)
        }
    }
    #[derive(Copy, Clone)]
    pub struct ReverseSequenceOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> ReverseSequenceOptionsRef<'a> {
        #[inline]
        pub fn sequence_axis(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(0, "ReverseSequenceOptions", "sequence_axis")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn batch_axis(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(1, "ReverseSequenceOptions", "batch_axis")?.unwrap_or(0),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for ReverseSequenceOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("ReverseSequenceOptionsRef");
            f.field("sequence_axis", &self.sequence_axis());
            f.field("batch_axis", &self.batch_axis());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<ReverseSequenceOptionsRef<'a>>
    for ReverseSequenceOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: ReverseSequenceOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                sequence_axis: ::core::convert::TryInto::try_into(
                    value.sequence_axis()?,
                )?,
                batch_axis: ::core::convert::TryInto::try_into(value.batch_axis()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for ReverseSequenceOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct RnnOptions {
        pub activation: self::Activation,
        pub asymmetric_inputs: bool,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for RnnOptions {
        fn default() -> Self {
            Self {
                activation: self::Activation::None,
                asymmetric_inputs: false,
            }
        }
    }
    impl RnnOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_activation: impl ::planus::WriteAsDefault<
                self::Activation,
                self::Activation,
            >,
            field_asymmetric_inputs: impl ::planus::WriteAsDefault<bool, bool>,
        ) -> ::planus::Offset<Self> {
            let prepared_activation = field_activation
                .prepare(builder, &self::Activation::None);
            let prepared_asymmetric_inputs = field_asymmetric_inputs
                .prepare(builder, &false);
            let mut table_writer: ::planus::table_writer::TableWriter<8> = ::core::default::Default::default();
            if prepared_activation.is_some() {
                table_writer.write_entry::<self::Activation>(0);
            }
            if prepared_asymmetric_inputs.is_some() {
                table_writer.write_entry::<bool>(1);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_activation) = prepared_activation {
                                object_writer.write::<_, _, 1>(&prepared_activation);
                            }
                            if let ::core::option::Option::Some(
                                prepared_asymmetric_inputs,
                            ) = prepared_asymmetric_inputs {
                                object_writer.write::<_, _, 1>(&prepared_asymmetric_inputs);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<RnnOptions> for RnnOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<RnnOptions> {
            RnnOptions::create(builder, self.activation, self.asymmetric_inputs)
        }
    }
    #[derive(Copy, Clone)]
    pub struct RnnOptionsRef<'a>(#[allow(dead_code)] ::planus::table_reader::Table<'a>);
    impl<'a> RnnOptionsRef<'a> {
        #[inline]
        pub fn activation(&self) -> ::planus::Result<self::Activation> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(0, "RnnOptions", "activation")?
                    .unwrap_or(self::Activation::None),
            )
        }
        #[inline]
        pub fn asymmetric_inputs(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self.0.access(1, "RnnOptions", "asymmetric_inputs")?.unwrap_or(false),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for RnnOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("RnnOptionsRef");
            f.field("activation", &self.activation());
            f.field("asymmetric_inputs", &self.asymmetric_inputs());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<RnnOptionsRef<'a>> for RnnOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: RnnOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                activation: ::core::convert::TryInto::try_into(value.activation()?)?,
                asymmetric_inputs: ::core::convert::TryInto::try_into(
                    value.asymmetric_inputs()?,
                )?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for RnnOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct SequenceRnnOptions {
        pub time_major: bool,
        pub activation: self::Activation,
        pub asymmetric_inputs: bool,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for SequenceRnnOptions {
        fn default() -> Self {
            Self {
                time_major: false,
                activation: self::Activation::None,
                asymmetric_inputs: false,
            }
        }
    }
    impl SequenceRnnOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_time_major: impl ::planus::WriteAsDefault<bool, bool>,
            field_activation: impl ::planus::WriteAsDefault<
                self::Activation,
                self::Activation,
            >,
            field_asymmetric_inputs: impl ::planus::WriteAsDefault<bool, bool>,
        ) -> ::planus::Offset<Self> {
            let prepared_time_major = field_time_major.prepare(builder, &false);
            let prepared_activation = field_activation
                .prepare(builder, &self::Activation::None);
            let prepared_asymmetric_inputs = field_asymmetric_inputs
                .prepare(builder, &false);
            let mut table_writer: ::planus::table_writer::TableWriter<10> = ::core::default::Default::default();
            if prepared_time_major.is_some() {
                table_writer.write_entry::<bool>(0);
            }
            if prepared_activation.is_some() {
                table_writer.write_entry::<self::Activation>(1);
            }
            if prepared_asymmetric_inputs.is_some() {
                table_writer.write_entry::<bool>(2);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_time_major) = prepared_time_major {
                                object_writer.write::<_, _, 1>(&prepared_time_major);
                            }
                            if let ::core::option::Option::Some(prepared_activation) = prepared_activation {
                                object_writer.write::<_, _, 1>(&prepared_activation);
                            }
                            if let ::core::option::Option::Some(
                                prepared_asymmetric_inputs,
                            ) = prepared_asymmetric_inputs {
                                object_writer.write::<_, _, 1>(&prepared_asymmetric_inputs);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<SequenceRnnOptions> for SequenceRnnOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<SequenceRnnOptions> {
            SequenceRnnOptions::create(
                builder,
                self.time_major,
                self.activation,
                self.asymmetric_inputs,
            )
        }
    }
    #[derive(Copy, Clone)]
    pub struct SequenceRnnOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> SequenceRnnOptionsRef<'a> {
        #[inline]
        pub fn time_major(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self.0.access(0, "SequenceRnnOptions", "time_major")?.unwrap_or(false),
            )
        }
        #[inline]
        pub fn activation(&self) -> ::planus::Result<self::Activation> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(1, "SequenceRnnOptions", "activation")?
                    .unwrap_or(self::Activation::None),
            )
        }
        #[inline]
        pub fn asymmetric_inputs(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(2, "SequenceRnnOptions", "asymmetric_inputs")?
                    .unwrap_or(false),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for SequenceRnnOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("SequenceRnnOptionsRef");
            f.field("time_major", &self.time_major());
            f.field("activation", &self.activation());
            f.field("asymmetric_inputs", &self.asymmetric_inputs());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<SequenceRnnOptionsRef<'a>> for SequenceRnnOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: SequenceRnnOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                time_major: ::core::convert::TryInto::try_into(value.time_major()?)?,
                activation: ::core::convert::TryInto::try_into(value.activation()?)?,
                asymmetric_inputs: ::core::convert::TryInto::try_into(
                    value.asymmetric_inputs()?,
                )?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for SequenceRnnOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct SkipGramOptions {
        pub size: i32,
        pub max_skip: i32,
        pub include_shorter: bool,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for SkipGramOptions {
        fn default() -> Self {
            Self {
                size: 0,
                max_skip: 0,
                include_shorter: false,
            }
        }
    }
    impl SkipGramOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_size: impl ::planus::WriteAsDefault<i32, i32>,
            field_max_skip: impl ::planus::WriteAsDefault<i32, i32>,
            field_include_shorter: impl ::planus::WriteAsDefault<bool, bool>,
        ) -> ::planus::Offset<Self> {
            let prepared_size = field_size.prepare(builder, &0);
            let prepared_max_skip = field_max_skip.prepare(builder, &0);
            let prepared_include_shorter = field_include_shorter
                .prepare(builder, &false);
            let mut table_writer: ::planus::table_writer::TableWriter<10> = ::core::default::Default::default();
            if prepared_size.is_some() {
                table_writer.write_entry::<i32>(0);
            }
            if prepared_max_skip.is_some() {
                table_writer.write_entry::<i32>(1);
            }
            if prepared_include_shorter.is_some() {
                table_writer.write_entry::<bool>(2);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_size) = prepared_size {
                                object_writer.write::<_, _, 4>(&prepared_size);
                            }
                            if let ::core::option::Option::Some(prepared_max_skip) = prepared_max_skip {
                                object_writer.write::<_, _, 4>(&prepared_max_skip);
                            }
                            if let ::core::option::Option::Some(
                                prepared_include_shorter,
                            ) = prepared_include_shorter {
                                object_writer.write::<_, _, 1>(&prepared_include_shorter);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<SkipGramOptions> for SkipGramOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<SkipGramOptions> {
            SkipGramOptions::create(
                builder,
                self.size,
                self.max_skip,
                self.include_shorter,
            )
        }
    }
    #[derive(Copy, Clone)]
    pub struct SkipGramOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> SkipGramOptionsRef<'a> {
        #[inline]
        pub fn size(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(0, "SkipGramOptions", "size")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn max_skip(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(1, "SkipGramOptions", "max_skip")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn include_shorter(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self.0.access(2, "SkipGramOptions", "include_shorter")?.unwrap_or(false),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for SkipGramOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("SkipGramOptionsRef");
            f.field("size", &self.size());
            f.field("max_skip", &self.max_skip());
            f.field("include_shorter", &self.include_shorter());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<SkipGramOptionsRef<'a>> for SkipGramOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: SkipGramOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                size: ::core::convert::TryInto::try_into(value.size()?)?,
                max_skip: ::core::convert::TryInto::try_into(value.max_skip()?)?,
                include_shorter: ::core::convert::TryInto::try_into(
                    value.include_shorter()?,
                )?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for SkipGramOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct SoftmaxOptions {
        pub beta: f32,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for SoftmaxOptions {
        fn default() -> Self {
            Self { beta: 0.0 }
        }
    }
    impl SoftmaxOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_beta: impl ::planus::WriteAsDefault<f32, f32>,
        ) -> ::planus::Offset<Self> {
            let prepared_beta = field_beta.prepare(builder, &0.0);
            let mut table_writer: ::planus::table_writer::TableWriter<6> = ::core::default::Default::default();
            if prepared_beta.is_some() {
                table_writer.write_entry::<f32>(0);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_beta) = prepared_beta {
                                object_writer.write::<_, _, 4>(&prepared_beta);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<SoftmaxOptions> for SoftmaxOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<SoftmaxOptions> {
            SoftmaxOptions::create(builder, self.beta)
        }
    }
    #[derive(Copy, Clone)]
    pub struct SoftmaxOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> SoftmaxOptionsRef<'a> {
        #[inline]
        pub fn beta(&self) -> ::planus::Result<f32> {
            ::core::result::Result::Ok(
                self.0.access(0, "SoftmaxOptions", "beta")?.unwrap_or(0.0),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for SoftmaxOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("SoftmaxOptionsRef");
            f.field("beta", &self.beta());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<SoftmaxOptionsRef<'a>> for SoftmaxOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: SoftmaxOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                beta: ::core::convert::TryInto::try_into(value.beta()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for SoftmaxOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct SparseToDenseOptions {
        pub validate: bool,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for SparseToDenseOptions {
        fn default() -> Self {
            Self { validate: false }
        }
    }
    impl SparseToDenseOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_validate: impl ::planus::WriteAsDefault<bool, bool>,
        ) -> ::planus::Offset<Self> {
            let prepared_validate = field_validate.prepare(builder, &false);
            let mut table_writer: ::planus::table_writer::TableWriter<6> = ::core::default::Default::default();
            if prepared_validate.is_some() {
                table_writer.write_entry::<bool>(0);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_validate) = prepared_validate {
                                object_writer.write::<_, _, 1>(&prepared_validate);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<SparseToDenseOptions> for SparseToDenseOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<SparseToDenseOptions> {
            SparseToDenseOptions::create(builder, self.validate)
        }
    }
    #[derive(Copy, Clone)]
    pub struct SparseToDenseOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> SparseToDenseOptionsRef<'a> {
        #[inline]
        pub fn validate(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self.0.access(0, "SparseToDenseOptions", "validate")?.unwrap_or(false),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for SparseToDenseOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("SparseToDenseOptionsRef");
            f.field("validate", &self.validate());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<SparseToDenseOptionsRef<'a>>
    for SparseToDenseOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: SparseToDenseOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                validate: ::core::convert::TryInto::try_into(value.validate()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for SparseToDenseOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct SplitOptions {
        pub count: i32,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for SplitOptions {
        fn default() -> Self {
            Self { count: 0 }
        }
    }
    impl SplitOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_count: impl ::planus::WriteAsDefault<i32, i32>,
        ) -> ::planus::Offset<Self> {
            let prepared_count = field_count.prepare(builder, &0);
            let mut table_writer: ::planus::table_writer::TableWriter<6> = ::core::default::Default::default();
            if prepared_count.is_some() {
                table_writer.write_entry::<i32>(0);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_count) = prepared_count {
                                object_writer.write::<_, _, 4>(&prepared_count);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<SplitOptions> for SplitOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<SplitOptions> {
            SplitOptions::create(builder, self.count)
        }
    }
    #[derive(Copy, Clone)]
    pub struct SplitOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> SplitOptionsRef<'a> {
        #[inline]
        pub fn count(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(0, "SplitOptions", "count")?.unwrap_or(0),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for SplitOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("SplitOptionsRef");
            f.field("count", &self.count());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<SplitOptionsRef<'a>> for SplitOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: SplitOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                count: ::core::convert::TryInto::try_into(value.count()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for SplitOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct SqueezeOptions {
        pub axes: ::planus::alloc::vec::Vec<i32>,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for SqueezeOptions {
        fn default() -> Self {
            Self {
                axes: ::core::default::Default::default(),
            }
        }
    }
    impl SqueezeOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_axes: impl ::planus::WriteAsDefault<::planus::Offset<[i32]>, ()>,
        ) -> ::planus::Offset<Self> {
            let prepared_axes = field_axes.prepare(builder, &());
            let mut table_writer: ::planus::table_writer::TableWriter<6> = ::core::default::Default::default();
            if prepared_axes.is_some() {
                table_writer.write_entry::<::planus::Offset<[i32]>>(0);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_axes) = prepared_axes {
                                object_writer.write::<_, _, 4>(&prepared_axes);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<SqueezeOptions> for SqueezeOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<SqueezeOptions> {
            SqueezeOptions::create(builder, &self.axes)
        }
    }
    #[derive(Copy, Clone)]
    pub struct SqueezeOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> SqueezeOptionsRef<'a> {
        #[inline]
        pub fn axes(&self) -> ::planus::Result<::planus::Vector<'a, i32>> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(0, "SqueezeOptions", "axes")?
                    .unwrap_or(::planus::Vector::new_empty()),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for SqueezeOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("SqueezeOptionsRef");
            f.field("axes", &self.axes());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<SqueezeOptionsRef<'a>> for SqueezeOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: SqueezeOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                axes: value.axes()?.to_vec()?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for SqueezeOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct StridedSliceOptions {
        pub begin_mask: i32,
        pub end_mask: i32,
        pub ellipsis_mask: i32,
        pub new_axis_mask: i32,
        pub shrink_mask: i32,
        pub offset: bool,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for StridedSliceOptions {
        fn default() -> Self {
            Self {
                begin_mask: 0,
                end_mask: 0,
                ellipsis_mask: 0,
                new_axis_mask: 0,
                shrink_mask: 0,
                offset: false,
            }
        }
    }
    impl StridedSliceOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_begin_mask: impl ::planus::WriteAsDefault<i32, i32>,
            field_end_mask: impl ::planus::WriteAsDefault<i32, i32>,
            field_ellipsis_mask: impl ::planus::WriteAsDefault<i32, i32>,
            field_new_axis_mask: impl ::planus::WriteAsDefault<i32, i32>,
            field_shrink_mask: impl ::planus::WriteAsDefault<i32, i32>,
            field_offset: impl ::planus::WriteAsDefault<bool, bool>,
        ) -> ::planus::Offset<Self> {
            let prepared_begin_mask = field_begin_mask.prepare(builder, &0);
            let prepared_end_mask = field_end_mask.prepare(builder, &0);
            let prepared_ellipsis_mask = field_ellipsis_mask.prepare(builder, &0);
            let prepared_new_axis_mask = field_new_axis_mask.prepare(builder, &0);
            let prepared_shrink_mask = field_shrink_mask.prepare(builder, &0);
            let prepared_offset = field_offset.prepare(builder, &false);
            let mut table_writer: ::planus::table_writer::TableWriter<16> = ::core::default::Default::default();
            if prepared_begin_mask.is_some() {
                table_writer.write_entry::<i32>(0);
            }
            if prepared_end_mask.is_some() {
                table_writer.write_entry::<i32>(1);
            }
            if prepared_ellipsis_mask.is_some() {
                table_writer.write_entry::<i32>(2);
            }
            if prepared_new_axis_mask.is_some() {
                table_writer.write_entry::<i32>(3);
            }
            if prepared_shrink_mask.is_some() {
                table_writer.write_entry::<i32>(4);
            }
            if prepared_offset.is_some() {
                table_writer.write_entry::<bool>(5);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_begin_mask) = prepared_begin_mask {
                                object_writer.write::<_, _, 4>(&prepared_begin_mask);
                            }
                            if let ::core::option::Option::Some(prepared_end_mask) = prepared_end_mask {
                                object_writer.write::<_, _, 4>(&prepared_end_mask);
                            }
                            if let ::core::option::Option::Some(
                                prepared_ellipsis_mask,
                            ) = prepared_ellipsis_mask {
                                object_writer.write::<_, _, 4>(&prepared_ellipsis_mask);
                            }
                            if let ::core::option::Option::Some(
                                prepared_new_axis_mask,
                            ) = prepared_new_axis_mask {
                                object_writer.write::<_, _, 4>(&prepared_new_axis_mask);
                            }
                            if let ::core::option::Option::Some(prepared_shrink_mask) = prepared_shrink_mask {
                                object_writer.write::<_, _, 4>(&prepared_shrink_mask);
                            }
                            if let ::core::option::Option::Some(prepared_offset) = prepared_offset {
                                object_writer.write::<_, _, 1>(&prepared_offset);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<StridedSliceOptions> for StridedSliceOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<StridedSliceOptions> {
            StridedSliceOptions::create(
                builder,
                self.begin_mask,
                self.end_mask,
                self.ellipsis_mask,
                self.new_axis_mask,
                self.shrink_mask,
                self.offset,
            )
        }
    }
    #[derive(Copy, Clone)]
    pub struct StridedSliceOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> StridedSliceOptionsRef<'a> {
        #[inline]
        pub fn begin_mask(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(0, "StridedSliceOptions", "begin_mask")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn end_mask(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(1, "StridedSliceOptions", "end_mask")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn ellipsis_mask(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(2, "StridedSliceOptions", "ellipsis_mask")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn new_axis_mask(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(3, "StridedSliceOptions", "new_axis_mask")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn shrink_mask(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(4, "StridedSliceOptions", "shrink_mask")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn offset(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self.0.access(5, "StridedSliceOptions", "offset")?.unwrap_or(false),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for StridedSliceOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("StridedSliceOptionsRef");
            f.field("begin_mask", &self.begin_mask());
            f.field("end_mask", &self.end_mask());
            f.field("ellipsis_mask", &self.ellipsis_mask());
            f.field("new_axis_mask", &self.new_axis_mask());
            f.field("shrink_mask", &self.shrink_mask());
            f.field("offset", &self.offset());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<StridedSliceOptionsRef<'a>>
    for StridedSliceOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: StridedSliceOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                begin_mask: ::core::convert::TryInto::try_into(value.begin_mask()?)?,
                end_mask: ::core::convert::TryInto::try_into(value.end_mask()?)?,
                ellipsis_mask: ::core::convert::TryInto::try_into(
                    value.ellipsis_mask()?,
                )?,
                new_axis_mask: ::core::convert::TryInto::try_into(
                    value.new_axis_mask()?,
                )?,
                shrink_mask: ::core::convert::TryInto::try_into(value.shrink_mask()?)?,
                offset: ::core::convert::TryInto::try_into(value.offset()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for StridedSliceOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct SvdfOptions {
        pub rank: i32,
        pub activation: self::Activation,
        pub asymmetric_inputs: bool,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for SvdfOptions {
        fn default() -> Self {
            Self {
                rank: 0,
                activation: self::Activation::None,
                asymmetric_inputs: false,
            }
        }
    }
    impl SvdfOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_rank: impl ::planus::WriteAsDefault<i32, i32>,
            field_activation: impl ::planus::WriteAsDefault<
                self::Activation,
                self::Activation,
            >,
            field_asymmetric_inputs: impl ::planus::WriteAsDefault<bool, bool>,
        ) -> ::planus::Offset<Self> {
            let prepared_rank = field_rank.prepare(builder, &0);
            let prepared_activation = field_activation
                .prepare(builder, &self::Activation::None);
            let prepared_asymmetric_inputs = field_asymmetric_inputs
                .prepare(builder, &false);
            let mut table_writer: ::planus::table_writer::TableWriter<10> = ::core::default::Default::default();
            if prepared_rank.is_some() {
                table_writer.write_entry::<i32>(0);
            }
            if prepared_activation.is_some() {
                table_writer.write_entry::<self::Activation>(1);
            }
            if prepared_asymmetric_inputs.is_some() {
                table_writer.write_entry::<bool>(2);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_rank) = prepared_rank {
                                object_writer.write::<_, _, 4>(&prepared_rank);
                            }
                            if let ::core::option::Option::Some(prepared_activation) = prepared_activation {
                                object_writer.write::<_, _, 1>(&prepared_activation);
                            }
                            if let ::core::option::Option::Some(
                                prepared_asymmetric_inputs,
                            ) = prepared_asymmetric_inputs {
                                object_writer.write::<_, _, 1>(&prepared_asymmetric_inputs);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<SvdfOptions> for SvdfOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<SvdfOptions> {
            SvdfOptions::create(
                builder,
                self.rank,
                self.activation,
                self.asymmetric_inputs,
            )
        }
    }
    #[derive(Copy, Clone)]
    pub struct SvdfOptionsRef<'a>(#[allow(dead_code)] ::planus::table_reader::Table<'a>);
    impl<'a> SvdfOptionsRef<'a> {
        #[inline]
        pub fn rank(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(0, "SvdfOptions", "rank")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn activation(&self) -> ::planus::Result<self::Activation> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(1, "SvdfOptions", "activation")?
                    .unwrap_or(self::Activation::None),
            )
        }
        #[inline]
        pub fn asymmetric_inputs(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self.0.access(2, "SvdfOptions", "asymmetric_inputs")?.unwrap_or(false),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for SvdfOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("SvdfOptionsRef");
            f.field("rank", &self.rank());
            f.field("activation", &self.activation());
            f.field("asymmetric_inputs", &self.asymmetric_inputs());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<SvdfOptionsRef<'a>> for SvdfOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: SvdfOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                rank: ::core::convert::TryInto::try_into(value.rank()?)?,
                activation: ::core::convert::TryInto::try_into(value.activation()?)?,
                asymmetric_inputs: ::core::convert::TryInto::try_into(
                    value.asymmetric_inputs()?,
                )?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for SvdfOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct TransposeConvOptions {
        pub padding: self::Padding,
        pub stride_w: i32,
        pub stride_h: i32,
        pub activation: self::Activation,
        pub bias_type: self::DType,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for TransposeConvOptions {
        fn default() -> Self {
            Self {
                padding: self::Padding::Same,
                stride_w: 0,
                stride_h: 0,
                activation: self::Activation::None,
                bias_type: self::DType::F32,
            }
        }
    }
    impl TransposeConvOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_padding: impl ::planus::WriteAsDefault<self::Padding, self::Padding>,
            field_stride_w: impl ::planus::WriteAsDefault<i32, i32>,
            field_stride_h: impl ::planus::WriteAsDefault<i32, i32>,
            field_activation: impl ::planus::WriteAsDefault<
                self::Activation,
                self::Activation,
            >,
            field_bias_type: impl ::planus::WriteAsDefault<self::DType, self::DType>,
        ) -> ::planus::Offset<Self> {
            let prepared_padding = field_padding.prepare(builder, &self::Padding::Same);
            let prepared_stride_w = field_stride_w.prepare(builder, &0);
            let prepared_stride_h = field_stride_h.prepare(builder, &0);
            let prepared_activation = field_activation
                .prepare(builder, &self::Activation::None);
            let prepared_bias_type = field_bias_type.prepare(builder, &self::DType::F32);
            let mut table_writer: ::planus::table_writer::TableWriter<14> = ::core::default::Default::default();
            if prepared_stride_w.is_some() {
                table_writer.write_entry::<i32>(1);
            }
            if prepared_stride_h.is_some() {
                table_writer.write_entry::<i32>(2);
            }
            if prepared_padding.is_some() {
                table_writer.write_entry::<self::Padding>(0);
            }
            if prepared_activation.is_some() {
                table_writer.write_entry::<self::Activation>(3);
            }
            if prepared_bias_type.is_some() {
                table_writer.write_entry::<self::DType>(4);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_stride_w) = prepared_stride_w {
                                object_writer.write::<_, _, 4>(&prepared_stride_w);
                            }
                            if let ::core::option::Option::Some(prepared_stride_h) = prepared_stride_h {
                                object_writer.write::<_, _, 4>(&prepared_stride_h);
                            }
                            if let ::core::option::Option::Some(prepared_padding) = prepared_padding {
                                object_writer.write::<_, _, 1>(&prepared_padding);
                            }
                            if let ::core::option::Option::Some(prepared_activation) = prepared_activation {
                                object_writer.write::<_, _, 1>(&prepared_activation);
                            }
                            if let ::core::option::Option::Some(prepared_bias_type) = prepared_bias_type {
                                object_writer.write::<_, _, 1>(&prepared_bias_type);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<TransposeConvOptions> for TransposeConvOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<TransposeConvOptions> {
            TransposeConvOptions::create(
                builder,
                self.padding,
                self.stride_w,
                self.stride_h,
                self.activation,
                self.bias_type,
            )
        }
    }
    #[derive(Copy, Clone)]
    pub struct TransposeConvOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> TransposeConvOptionsRef<'a> {
        #[inline]
        pub fn padding(&self) -> ::planus::Result<self::Padding> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(0, "TransposeConvOptions", "padding")?
                    .unwrap_or(self::Padding::Same),
            )
        }
        #[inline]
        pub fn stride_w(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(1, "TransposeConvOptions", "stride_w")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn stride_h(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(2, "TransposeConvOptions", "stride_h")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn activation(&self) -> ::planus::Result<self::Activation> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(3, "TransposeConvOptions", "activation")?
                    .unwrap_or(self::Activation::None),
            )
        }
        #[inline]
        pub fn bias_type(&self) -> ::planus::Result<self::DType> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(4, "TransposeConvOptions", "bias_type")?
                    .unwrap_or(self::DType::F32),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for TransposeConvOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("TransposeConvOptionsRef");
            f.field("padding", &self.padding());
            f.field("stride_w", &self.stride_w());
            f.field("stride_h", &self.stride_h());
            f.field("activation", &self.activation());
            f.field("bias_type", &self.bias_type());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<TransposeConvOptionsRef<'a>>
    for TransposeConvOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: TransposeConvOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                padding: ::core::convert::TryInto::try_into(value.padding()?)?,
                stride_w: ::core::convert::TryInto::try_into(value.stride_w()?)?,
                stride_h: ::core::convert::TryInto::try_into(value.stride_h()?)?,
                activation: ::core::convert::TryInto::try_into(value.activation()?)?,
                bias_type: ::core::convert::TryInto::try_into(value.bias_type()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for TransposeConvOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct UnidirectionalSequenceLstmOptions {
        pub activation: self::Activation,
        pub cell_clip: f32,
        pub projection_clip: f32,
        pub time_major: bool,
        pub asymmetric_inputs: bool,
        pub diagonal: bool,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for UnidirectionalSequenceLstmOptions {
        fn default() -> Self {
            Self {
                activation: self::Activation::None,
                cell_clip: 0.0,
                projection_clip: 0.0,
                time_major: false,
                asymmetric_inputs: false,
                diagonal: false,
            }
        }
    }
    impl UnidirectionalSequenceLstmOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_activation: impl ::planus::WriteAsDefault<
                self::Activation,
                self::Activation,
            >,
            field_cell_clip: impl ::planus::WriteAsDefault<f32, f32>,
            field_projection_clip: impl ::planus::WriteAsDefault<f32, f32>,
            field_time_major: impl ::planus::WriteAsDefault<bool, bool>,
            field_asymmetric_inputs: impl ::planus::WriteAsDefault<bool, bool>,
            field_diagonal: impl ::planus::WriteAsDefault<bool, bool>,
        ) -> ::planus::Offset<Self> {
            let prepared_activation = field_activation
                .prepare(builder, &self::Activation::None);
            let prepared_cell_clip = field_cell_clip.prepare(builder, &0.0);
            let prepared_projection_clip = field_projection_clip.prepare(builder, &0.0);
            let prepared_time_major = field_time_major.prepare(builder, &false);
            let prepared_asymmetric_inputs = field_asymmetric_inputs
                .prepare(builder, &false);
            let prepared_diagonal = field_diagonal.prepare(builder, &false);
            let mut table_writer: ::planus::table_writer::TableWriter<16> = ::core::default::Default::default();
            if prepared_cell_clip.is_some() {
                table_writer.write_entry::<f32>(1);
            }
            if prepared_projection_clip.is_some() {
                table_writer.write_entry::<f32>(2);
            }
            if prepared_activation.is_some() {
                table_writer.write_entry::<self::Activation>(0);
            }
            if prepared_time_major.is_some() {
                table_writer.write_entry::<bool>(3);
            }
            if prepared_asymmetric_inputs.is_some() {
                table_writer.write_entry::<bool>(4);
            }
            if prepared_diagonal.is_some() {
                table_writer.write_entry::<bool>(5);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_cell_clip) = prepared_cell_clip {
                                object_writer.write::<_, _, 4>(&prepared_cell_clip);
                            }
                            if let ::core::option::Option::Some(
                                prepared_projection_clip,
                            ) = prepared_projection_clip {
                                object_writer.write::<_, _, 4>(&prepared_projection_clip);
                            }
                            if let ::core::option::Option::Some(prepared_activation) = prepared_activation {
                                object_writer.write::<_, _, 1>(&prepared_activation);
                            }
                            if let ::core::option::Option::Some(prepared_time_major) = prepared_time_major {
                                object_writer.write::<_, _, 1>(&prepared_time_major);
                            }
                            if let ::core::option::Option::Some(
                                prepared_asymmetric_inputs,
                            ) = prepared_asymmetric_inputs {
                                object_writer.write::<_, _, 1>(&prepared_asymmetric_inputs);
                            }
                            if let ::core::option::Option::Some(prepared_diagonal) = prepared_diagonal {
                                object_writer.write::<_, _, 1>(&prepared_diagonal);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<UnidirectionalSequenceLstmOptions>
    for UnidirectionalSequenceLstmOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<UnidirectionalSequenceLstmOptions> {
            UnidirectionalSequenceLstmOptions::create(
                builder,
                self.activation,
                self.cell_clip,
                self.projection_clip,
                self.time_major,
                self.asymmetric_inputs,
                self.diagonal,
            )
        }
    }
    #[derive(Copy, Clone)]
    pub struct UnidirectionalSequenceLstmOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> UnidirectionalSequenceLstmOptionsRef<'a> {
        #[inline]
        pub fn activation(&self) -> ::planus::Result<self::Activation> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(0, "UnidirectionalSequenceLstmOptions", "activation")?
                    .unwrap_or(self::Activation::None),
            )
        }
        #[inline]
        pub fn cell_clip(&self) -> ::planus::Result<f32> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(1, "UnidirectionalSequenceLstmOptions", "cell_clip")?
                    .unwrap_or(0.0),
            )
        }
        #[inline]
        pub fn projection_clip(&self) -> ::planus::Result<f32> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(2, "UnidirectionalSequenceLstmOptions", "projection_clip")?
                    .unwrap_or(0.0),
            )
        }
        #[inline]
        pub fn time_major(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(3, "UnidirectionalSequenceLstmOptions", "time_major")?
                    .unwrap_or(false),
            )
        }
        #[inline]
        pub fn asymmetric_inputs(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(4, "UnidirectionalSequenceLstmOptions", "asymmetric_inputs")?
                    .unwrap_or(false),
            )
        }
        #[inline]
        pub fn diagonal(&self) -> ::planus::Result<bool> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(5, "UnidirectionalSequenceLstmOptions", "diagonal")?
                    .unwrap_or(false),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for UnidirectionalSequenceLstmOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("UnidirectionalSequenceLstmOptionsRef");
            f.field("activation", &self.activation());
            f.field("cell_clip", &self.cell_clip());
            f.field("projection_clip", &self.projection_clip());
            f.field("time_major", &self.time_major());
            f.field("asymmetric_inputs", &self.asymmetric_inputs());
            f.field("diagonal", &self.diagonal());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<UnidirectionalSequenceLstmOptionsRef<'a>>
    for UnidirectionalSequenceLstmOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(
            value: UnidirectionalSequenceLstmOptionsRef<'a>,
        ) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                activation: ::core::convert::TryInto::try_into(value.activation()?)?,
                cell_clip: ::core::convert::TryInto::try_into(value.cell_clip()?)?,
                projection_clip: ::core::convert::TryInto::try_into(
                    value.projection_clip()?,
                )?,
                time_major: ::core::convert::TryInto::try_into(value.time_major()?)?,
                asymmetric_inputs: ::core::convert::TryInto::try_into(
                    value.asymmetric_inputs()?,
                )?,
                diagonal: ::core::convert::TryInto::try_into(value.diagonal()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for UnidirectionalSequenceLstmOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct UniqueOptions {
        pub index_type: self::DType,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for UniqueOptions {
        fn default() -> Self {
            Self {
                index_type: self::DType::I32,
            }
        }
    }
    impl UniqueOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_index_type: impl ::planus::WriteAsDefault<self::DType, self::DType>,
        ) -> ::planus::Offset<Self> {
            let prepared_index_type = field_index_type
                .prepare(builder, &self::DType::I32);
            let mut table_writer: ::planus::table_writer::TableWriter<6> = ::core::default::Default::default();
            if prepared_index_type.is_some() {
                table_writer.write_entry::<self::DType>(0);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_index_type) = prepared_index_type {
                                object_writer.write::<_, _, 1>(&prepared_index_type);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<UniqueOptions> for UniqueOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<UniqueOptions> {
            UniqueOptions::create(builder, self.index_type)
        }
    }
    #[derive(Copy, Clone)]
    pub struct UniqueOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> UniqueOptionsRef<'a> {
        #[inline]
        pub fn index_type(&self) -> ::planus::Result<self::DType> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(0, "UniqueOptions", "index_type")?
                    .unwrap_or(self::DType::I32),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for UniqueOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("UniqueOptionsRef");
            f.field("index_type", &self.index_type());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<UniqueOptionsRef<'a>> for UniqueOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: UniqueOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                index_type: ::core::convert::TryInto::try_into(value.index_type()?)?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for UniqueOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct VarHandleOptions {
        pub container: ::planus::alloc::string::String,
        pub name: ::planus::alloc::string::String,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for VarHandleOptions {
        fn default() -> Self {
            Self {
                container: ::core::convert::Into::into(""),
                name: ::core::convert::Into::into(""),
            }
        }
    }
    impl VarHandleOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_container: impl ::planus::WriteAsDefault<
                ::planus::Offset<::core::primitive::str>,
                ::core::primitive::str,
            >,
            field_name: impl ::planus::WriteAsDefault<
                ::planus::Offset<::core::primitive::str>,
                ::core::primitive::str,
            >,
        ) -> ::planus::Offset<Self> {
            let prepared_container = field_container.prepare(builder, "");
            let prepared_name = field_name.prepare(builder, "");
            let mut table_writer: ::planus::table_writer::TableWriter<8> = ::core::default::Default::default();
            if prepared_container.is_some() {
                table_writer.write_entry::<::planus::Offset<str>>(0);
            }
            if prepared_name.is_some() {
                table_writer.write_entry::<::planus::Offset<str>>(1);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(prepared_container) = prepared_container {
                                object_writer.write::<_, _, 4>(&prepared_container);
                            }
                            if let ::core::option::Option::Some(prepared_name) = prepared_name {
                                object_writer.write::<_, _, 4>(&prepared_name);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<VarHandleOptions> for VarHandleOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<VarHandleOptions> {
            VarHandleOptions::create(builder, &self.container, &self.name)
        }
    }
    #[derive(Copy, Clone)]
    pub struct VarHandleOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> VarHandleOptionsRef<'a> {
        #[inline]
        pub fn container(&self) -> ::planus::Result<&'a ::core::primitive::str> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(0, "VarHandleOptions", "container")?
                    .unwrap_or(::core::convert::Into::into("")),
            )
        }
        #[inline]
        pub fn name(&self) -> ::planus::Result<&'a ::core::primitive::str> {
            ::core::result::Result::Ok(
                self
                    .0
                    .access(1, "VarHandleOptions", "name")?
                    .unwrap_or(::core::convert::Into::into("")),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for VarHandleOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("VarHandleOptionsRef");
            f.field("container", &self.container());
            f.field("name", &self.name());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<VarHandleOptionsRef<'a>> for VarHandleOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: VarHandleOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                container: ::core::convert::Into::into(value.container()?),
                name: ::core::convert::Into::into(value.name()?),
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for VarHandleOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    #[derive(Clone, Debug, PartialEq)]
    pub struct WhileOptions {
        pub cond_subgraph: i32,
        pub body_subgraph: i32,
    }
    #[allow(clippy::derivable_impls)]
    impl ::core::default::Default for WhileOptions {
        fn default() -> Self {
            Self {
                cond_subgraph: 0,
                body_subgraph: 0,
            }
        }
    }
    impl WhileOptions {
        pub fn create(
            builder: &mut ::planus::Builder,
            field_cond_subgraph: impl ::planus::WriteAsDefault<i32, i32>,
            field_body_subgraph: impl ::planus::WriteAsDefault<i32, i32>,
        ) -> ::planus::Offset<Self> {
            let prepared_cond_subgraph = field_cond_subgraph.prepare(builder, &0);
            let prepared_body_subgraph = field_body_subgraph.prepare(builder, &0);
            let mut table_writer: ::planus::table_writer::TableWriter<8> = ::core::default::Default::default();
            if prepared_cond_subgraph.is_some() {
                table_writer.write_entry::<i32>(0);
            }
            if prepared_body_subgraph.is_some() {
                table_writer.write_entry::<i32>(1);
            }
            unsafe {
                table_writer
                    .finish(
                        builder,
                        |object_writer| {
                            if let ::core::option::Option::Some(
                                prepared_cond_subgraph,
                            ) = prepared_cond_subgraph {
                                object_writer.write::<_, _, 4>(&prepared_cond_subgraph);
                            }
                            if let ::core::option::Option::Some(
                                prepared_body_subgraph,
                            ) = prepared_body_subgraph {
                                object_writer.write::<_, _, 4>(&prepared_body_subgraph);
                            }
                        },
                    );
            }
            builder.current_offset()
        }
    }
    impl ::planus::WriteAsOffset<WhileOptions> for WhileOptions {
        #[inline]
        fn prepare(
            &self,
            builder: &mut ::planus::Builder,
        ) -> ::planus::Offset<WhileOptions> {
            WhileOptions::create(builder, self.cond_subgraph, self.body_subgraph)
        }
    }
    #[derive(Copy, Clone)]
    pub struct WhileOptionsRef<'a>(
        #[allow(dead_code)]
        ::planus::table_reader::Table<'a>,
    );
    impl<'a> WhileOptionsRef<'a> {
        #[inline]
        pub fn cond_subgraph(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(0, "WhileOptions", "cond_subgraph")?.unwrap_or(0),
            )
        }
        #[inline]
        pub fn body_subgraph(&self) -> ::planus::Result<i32> {
            ::core::result::Result::Ok(
                self.0.access(1, "WhileOptions", "body_subgraph")?.unwrap_or(0),
            )
        }
    }
    impl<'a> ::core::fmt::Debug for WhileOptionsRef<'a> {
        fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
            let mut f = f.debug_struct("WhileOptionsRef");
            f.field("cond_subgraph", &self.cond_subgraph());
            f.field("body_subgraph", &self.body_subgraph());
            f.finish()
        }
    }
    impl<'a> ::core::convert::TryFrom<WhileOptionsRef<'a>> for WhileOptions {
        type Error = ::planus::Error;
        #[allow(unreachable_code)]
        fn try_from(value: WhileOptionsRef<'a>) -> ::planus::Result<Self> {
            ::core::result::Result::Ok(Self {
                cond_subgraph: ::core::convert::TryInto::try_into(
                    value.cond_subgraph()?,
                )?,
                body_subgraph: ::core::convert::TryInto::try_into(
                    value.body_subgraph()?,
                )?,
            })
        }
    }
    impl<'a> ::planus::TableRead<'a> for WhileOptionsRef<'a> {
        #[inline]
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            ::core::result::Result::Ok(
                Self(::planus::table_reader::Table::from_buffer(buffer, offset)?),
            )
        }
    }
    impl<'a> ::planus::TableReadUnion<'a> for QuantizationDetailsRef<'a> {
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            tag: u8,
            field_offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            use ::core::result::Result::{Err, Ok};
            let table = ::planus::table_reader::Table::from_buffer(
                buffer,
                field_offset,
            )?;
            Ok(
                match tag {
                    1u8 => Self::Custom(UnreadRef(table)),
                    2u8 => Self::Blockwise(BlockwiseRef(table)),
                    3u8 => Self::MultiAxis(UnreadRef(table)),
                    _ => {
                        return Err(::planus::errors::ErrorKind::UnknownUnionTag {
                            tag,
                        });
                    }
                },
            )
        }
    }
    impl<'a> ::planus::TableReadUnion<'a> for PositionsRef<'a> {
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            tag: u8,
            field_offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            use ::core::result::Result::{Err, Ok};
            let table = ::planus::table_reader::Table::from_buffer(
                buffer,
                field_offset,
            )?;
            Ok(
                match tag {
                    1u8 => Self::Words(WordsRef(table)),
                    2u8 => Self::Shorts(ShortsRef(table)),
                    3u8 => Self::Bytes(OctetsRef(table)),
                    _ => {
                        return Err(::planus::errors::ErrorKind::UnknownUnionTag {
                            tag,
                        });
                    }
                },
            )
        }
    }
    impl<'a> ::planus::TableReadUnion<'a> for OptionsRef<'a> {
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            tag: u8,
            field_offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            use ::core::result::Result::{Err, Ok};
            let table = ::planus::table_reader::Table::from_buffer(
                buffer,
                field_offset,
            )?;
            Ok(
                match tag {
                    1u8 => Self::Conv2d(Conv2dOptionsRef(table)),
                    2u8 => Self::DepthwiseConv2d(DepthwiseConv2dOptionsRef(table)),
                    3u8 => Self::ConcatEmbeddings(UnreadRef(table)),
                    4u8 => Self::LshProjection(LshProjectionOptionsRef(table)),
                    5u8 => Self::Pool2d(Pool2dOptionsRef(table)),
                    6u8 => Self::Svdf(SvdfOptionsRef(table)),
                    7u8 => Self::Rnn(RnnOptionsRef(table)),
                    8u8 => Self::FullyConnected(FullyConnectedOptionsRef(table)),
                    9u8 => Self::Softmax(SoftmaxOptionsRef(table)),
                    10u8 => Self::Concatenation(ConcatenationOptionsRef(table)),
                    11u8 => Self::Add(AdditiveOptionsRef(table)),
                    12u8 => Self::L2Norm(FusedOptionsRef(table)),
                    13u8 => {
                        Self::LocalResponseNormalization(
                            LocalResponseNormalizationOptionsRef(table),
                        )
                    }
                    14u8 => Self::Lstm(LstmOptionsRef(table)),
                    15u8 => Self::ResizeBilinear(ResizeBilinearOptionsRef(table)),
                    16u8 => Self::Call(UnreadRef(table)),
                    17u8 => Self::Reshape(ReshapeOptionsRef(table)),
                    18u8 => Self::SkipGram(SkipGramOptionsRef(table)),
                    19u8 => Self::SpaceToDepth(BlockOptionsRef(table)),
                    20u8 => Self::EmbeddingLookupSparse(CombinerOptionsRef(table)),
                    21u8 => Self::Mul(FusedOptionsRef(table)),
                    22u8 => Self::Pad(UnreadRef(table)),
                    23u8 => Self::Gather(GatherOptionsRef(table)),
                    24u8 => Self::BatchToSpaceNd(UnreadRef(table)),
                    25u8 => Self::SpaceToBatchNd(UnreadRef(table)),
                    26u8 => Self::Transpose(UnreadRef(table)),
                    27u8 => Self::Reducer(ReducerOptionsRef(table)),
                    28u8 => Self::Sub(AdditiveOptionsRef(table)),
                    29u8 => Self::Div(FusedOptionsRef(table)),
                    30u8 => Self::Squeeze(SqueezeOptionsRef(table)),
                    31u8 => Self::SequenceRnn(SequenceRnnOptionsRef(table)),
                    32u8 => Self::StridedSlice(StridedSliceOptionsRef(table)),
                    33u8 => Self::Exp(UnreadRef(table)),
                    34u8 => Self::TopKv2(UnreadRef(table)),
                    35u8 => Self::Split(SplitOptionsRef(table)),
                    36u8 => Self::LogSoftmax(UnreadRef(table)),
                    37u8 => Self::Cast(UnreadRef(table)),
                    38u8 => Self::Dequantize(UnreadRef(table)),
                    39u8 => Self::MaximumMinimum(UnreadRef(table)),
                    40u8 => Self::ArgMax(IndexOptionsRef(table)),
                    41u8 => Self::Less(UnreadRef(table)),
                    42u8 => Self::Neg(UnreadRef(table)),
                    43u8 => Self::PadV2(UnreadRef(table)),
                    44u8 => Self::Greater(UnreadRef(table)),
                    45u8 => Self::GreaterEqual(UnreadRef(table)),
                    46u8 => Self::LessEqual(UnreadRef(table)),
                    47u8 => Self::Select(UnreadRef(table)),
                    48u8 => Self::Slice(UnreadRef(table)),
                    49u8 => Self::TransposeConv(TransposeConvOptionsRef(table)),
                    50u8 => Self::SparseToDense(SparseToDenseOptionsRef(table)),
                    51u8 => Self::Tile(UnreadRef(table)),
                    52u8 => Self::ExpandDims(UnreadRef(table)),
                    53u8 => Self::Equal(UnreadRef(table)),
                    54u8 => Self::NotEqual(UnreadRef(table)),
                    55u8 => Self::Shape(IndexOptionsRef(table)),
                    56u8 => Self::Pow(UnreadRef(table)),
                    57u8 => Self::ArgMin(IndexOptionsRef(table)),
                    58u8 => Self::FakeQuant(FakeQuantOptionsRef(table)),
                    59u8 => Self::Pack(PackOptionsRef(table)),
                    60u8 => Self::LogicalOr(UnreadRef(table)),
                    61u8 => Self::OneHot(OneHotOptionsRef(table)),
                    62u8 => Self::LogicalAnd(UnreadRef(table)),
                    63u8 => Self::LogicalNot(UnreadRef(table)),
                    64u8 => Self::Unpack(PackOptionsRef(table)),
                    65u8 => Self::FloorDiv(UnreadRef(table)),
                    66u8 => Self::Square(UnreadRef(table)),
                    67u8 => Self::ZerosLike(UnreadRef(table)),
                    68u8 => Self::Fill(UnreadRef(table)),
                    69u8 => {
                        Self::BidirectionalSequenceLstm(
                            BidirectionalSequenceLstmOptionsRef(table),
                        )
                    }
                    70u8 => {
                        Self::BidirectionalSequenceRnn(
                            BidirectionalSequenceRnnOptionsRef(table),
                        )
                    }
                    71u8 => {
                        Self::UnidirectionalSequenceLstm(
                            UnidirectionalSequenceLstmOptionsRef(table),
                        )
                    }
                    72u8 => Self::FloorMod(UnreadRef(table)),
                    73u8 => Self::Range(UnreadRef(table)),
                    74u8 => {
                        Self::ResizeNearestNeighbor(
                            ResizeNearestNeighborOptionsRef(table),
                        )
                    }
                    75u8 => Self::LeakyRelu(LeakyReluOptionsRef(table)),
                    76u8 => Self::SquaredDifference(UnreadRef(table)),
                    77u8 => Self::MirrorPad(MirrorPadOptionsRef(table)),
                    78u8 => Self::Abs(UnreadRef(table)),
                    79u8 => Self::SplitV(SplitOptionsRef(table)),
                    80u8 => Self::Unique(UniqueOptionsRef(table)),
                    81u8 => Self::ReverseV2(UnreadRef(table)),
                    82u8 => Self::AddN(UnreadRef(table)),
                    83u8 => Self::GatherNd(UnreadRef(table)),
                    84u8 => Self::Cos(UnreadRef(table)),
                    85u8 => Self::Where(UnreadRef(table)),
                    86u8 => Self::Rank(UnreadRef(table)),
                    87u8 => Self::ReverseSequence(ReverseSequenceOptionsRef(table)),
                    88u8 => Self::MatrixDiag(UnreadRef(table)),
                    89u8 => Self::Quantize(UnreadRef(table)),
                    90u8 => Self::MatrixSetDiag(UnreadRef(table)),
                    91u8 => Self::HardSwish(UnreadRef(table)),
                    92u8 => Self::If(IfOptionsRef(table)),
                    93u8 => Self::While(WhileOptionsRef(table)),
                    94u8 => Self::DepthToSpace(BlockOptionsRef(table)),
                    95u8 => Self::NonMaxSuppressionV4(UnreadRef(table)),
                    96u8 => Self::NonMaxSuppressionV5(UnreadRef(table)),
                    97u8 => Self::ScatterNd(UnreadRef(table)),
                    98u8 => Self::SelectV2(UnreadRef(table)),
                    99u8 => Self::Densify(UnreadRef(table)),
                    100u8 => Self::SegmentSum(UnreadRef(table)),
                    101u8 => Self::BatchMatMul(BatchMatMulOptionsRef(table)),
                    102u8 => Self::Cumsum(CumsumOptionsRef(table)),
                    103u8 => Self::CallOnce(CallOnceOptionsRef(table)),
                    104u8 => Self::BroadcastTo(UnreadRef(table)),
                    105u8 => Self::Rfft2d(UnreadRef(table)),
                    106u8 => Self::Conv3d(Conv3dOptionsRef(table)),
                    107u8 => Self::Hashtable(HashtableOptionsRef(table)),
                    108u8 => Self::HashtableFind(UnreadRef(table)),
                    109u8 => Self::HashtableImport(UnreadRef(table)),
                    110u8 => Self::HashtableSize(UnreadRef(table)),
                    111u8 => Self::VarHandle(VarHandleOptionsRef(table)),
                    112u8 => Self::ReadVariable(UnreadRef(table)),
                    113u8 => Self::AssignVariable(UnreadRef(table)),
                    114u8 => Self::Random(RandomOptionsRef(table)),
                    115u8 => Self::Bucketize(BucketizeOptionsRef(table)),
                    116u8 => Self::Gelu(GeluOptionsRef(table)),
                    117u8 => Self::DynamicUpdateSlice(UnreadRef(table)),
                    118u8 => Self::UnsortedSegmentProd(UnreadRef(table)),
                    119u8 => Self::UnsortedSegmentMax(UnreadRef(table)),
                    120u8 => Self::UnsortedSegmentMin(UnreadRef(table)),
                    121u8 => Self::UnsortedSegmentSum(UnreadRef(table)),
                    122u8 => Self::Atan2(UnreadRef(table)),
                    123u8 => Self::Sign(UnreadRef(table)),
                    124u8 => Self::Bitcast(UnreadRef(table)),
                    125u8 => Self::BitwiseXor(UnreadRef(table)),
                    126u8 => Self::RightShift(UnreadRef(table)),
                    _ => {
                        return Err(::planus::errors::ErrorKind::UnknownUnionTag {
                            tag,
                        });
                    }
                },
            )
        }
    }
    impl<'a> ::planus::TableReadUnion<'a> for LaterOptionsRef<'a> {
        fn from_buffer(
            buffer: ::planus::SliceWithStartOffset<'a>,
            tag: u8,
            field_offset: usize,
        ) -> ::core::result::Result<Self, ::planus::errors::ErrorKind> {
            use ::core::result::Result::{Err, Ok};
            let table = ::planus::table_reader::Table::from_buffer(
                buffer,
                field_offset,
            )?;
            Ok(
                match tag {
                    1u8 => Self::Concatenate(UnreadRef(table)),
                    2u8 => Self::BroadcastInDim(UnreadRef(table)),
                    3u8 => Self::Slice(UnreadRef(table)),
                    4u8 => Self::Convolution(UnreadRef(table)),
                    5u8 => Self::CustomCall(UnreadRef(table)),
                    6u8 => Self::Reduce(UnreadRef(table)),
                    7u8 => Self::Scatter(HloScatterOptionsRef(table)),
                    8u8 => Self::Compare(UnreadRef(table)),
                    9u8 => Self::DynamicSlice(UnreadRef(table)),
                    10u8 => Self::Pad(HloPadOptionsRef(table)),
                    11u8 => Self::Iota(UnreadRef(table)),
                    12u8 => Self::DotGeneral(UnreadRef(table)),
                    13u8 => Self::ReduceWindow(HloWindowOptionsRef(table)),
                    14u8 => Self::Sort(UnreadRef(table)),
                    15u8 => Self::While(UnreadRef(table)),
                    16u8 => Self::Gather(HloGatherOptionsRef(table)),
                    17u8 => Self::Transpose(UnreadRef(table)),
                    18u8 => Self::Dilate(UnreadRef(table)),
                    19u8 => Self::RandomBits(HloRandomOptionsRef(table)),
                    20u8 => Self::OldReduceWindow(UnreadRef(table)),
                    21u8 => Self::Composite(HloCompositeOptionsRef(table)),
                    22u8 => Self::ShiftLeft(UnreadRef(table)),
                    23u8 => Self::Case(HloCaseOptionsRef(table)),
                    _ => {
                        return Err(::planus::errors::ErrorKind::UnknownUnionTag {
                            tag,
                        });
                    }
                },
            )
        }
    }
}
