//! Opens a model, and tells by its content what it is.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use memmap2::Mmap;

use super::proto::{GraphDef, MetaGraphDef, NodeDef, SavedModel, decode};
use super::{checkpoint, text};
use crate::error::{Error, Result, bail, ensure};

/// How the file starts that Git LFS leaves in place of a large one.
pub(super) const LFS_POINTER: &[u8] = b"version https://git-lfs";

/// A graph with whatever its file says about it. A plain GraphDef says nothing.
pub(super) struct Source {
    pub meta: MetaGraphDef,
    /// Where assets are looked for.
    pub folder: PathBuf,
    /// The checkpoint that the user named, or else the one that belongs to the graph, which may not exist.
    pub checkpoint: Option<PathBuf>,
    /// The graph's file, then whatever else belongs to the model, but for its checkpoint.
    pub files: Vec<PathBuf>,
}

impl Source {
    /// Takes the variables from the checkpoint that a user means by `path`.
    pub fn replace_checkpoint(&mut self, path: &Path, notes: &mut Vec<String>) -> Result<()> {
        let prefix = checkpoint::find_prefix(path, notes)?;

        // These are not read, but must not be overwritten either.
        if let Some(own) = self.checkpoint.replace(prefix) {
            self.files.extend(checkpoint::files(&own));
        }
        if path.is_dir() {
            self.files.push(path.join("checkpoint"));
        }
        Ok(())
    }
}

/// The content of a file, mapped if it can be.
pub(crate) fn map(path: &Path) -> Result<Bytes> {
    let failure =
        |error: std::io::Error| Error::new(format!("cannot read {}: {error}", path.display()));
    let mut file = File::open(path).map_err(failure)?;
    // SAFETY: the mapping is only read. That the file must not change meanwhile is a documented condition.
    #[allow(unsafe_code, reason = "weights are used where they lie")]
    if let Ok(mapping) = unsafe { Mmap::map(&file) } {
        return Ok(Bytes::from_owner(mapping));
    }
    // A pipe cannot be mapped. No message is longer than this.
    let mut content = Vec::new();
    file.by_ref()
        .take(1 << 31)
        .read_to_end(&mut content)
        .map_err(failure)?;
    Ok(content.into())
}

/// As [`map`], for a file that the user did not name. A pipe or a device might never end.
pub(super) fn map_companion(path: &Path) -> Result<Bytes> {
    ensure!(
        path.is_file() || !path.exists(),
        "{} is not a regular file",
        path.display()
    );
    map(path)
}

pub(super) fn open(path: &Path, tags: &[String]) -> Result<Source> {
    let file = if path.is_dir() {
        file_in_folder(path)?
    } else {
        path.to_owned()
    };
    let bytes = if path.is_dir() {
        map_companion(&file)?
    } else {
        map(&file)?
    };
    read(&file, bytes, tags).map_err(|error| error.within(file.display()))
}

fn file_in_folder(folder: &Path) -> Result<PathBuf> {
    let first_of = |names: &[&str]| {
        names
            .iter()
            .map(|name| folder.join(name))
            .find(|file| file.exists())
    };
    if let Some(file) = first_of(&["saved_model.pb", "saved_model.pbtxt"]) {
        return Ok(file);
    }
    let advice = if first_of(&["saved_model.cpb"]).is_some() {
        "; the chunked form saved_model.cpb is not supported"
    } else if first_of(&["checkpoint"]).is_some() {
        "; for a checkpoint, name its .meta file"
    } else if let Some(inner) = first_of(&["saved_model/saved_model.pb", "1/saved_model.pb"]) {
        &format!("; did you mean {}?", inner.display())
    } else {
        ""
    };
    bail!(
        "{} is not a SavedModel: it has no saved_model.pb{advice}",
        folder.display()
    )
}

fn read(file: &Path, bytes: Bytes, tags: &[String]) -> Result<Source> {
    let foreign = |bytes: &[u8]| Error::new(describe_foreign(bytes));
    let binary = match text::as_text(&bytes)? {
        // Its first word is also a field of a graph.
        Some(text) if text.as_bytes().starts_with(LFS_POINTER) => {
            return Err(foreign(text.as_bytes()));
        }
        Some(text) => text::to_binary(text.as_bytes())
            .ok_or_else(|| foreign(text.as_bytes()))??
            .into(),
        None => bytes.clone(),
    };
    let folder = file.parent().unwrap_or(Path::new("")).to_owned();
    let has_graph = |meta: &MetaGraphDef| meta.graph_def.as_ref().is_some_and(has_nodes);
    let mut is_saved_model = false;
    let (meta, checkpoint) = if let Some(graph) = decode(&binary).ok().filter(has_nodes) {
        (
            MetaGraphDef {
                graph_def: Some(graph),
                ..Default::default()
            },
            None,
        )
    } else if let Some(model) = decode(&binary)
        .ok()
        .filter(|m: &SavedModel| m.meta_graphs.iter().any(has_graph))
    {
        is_saved_model = true;
        (
            choose_graph(model, tags)?,
            Some(folder.join("variables").join("variables")),
        )
    } else if let Some(meta) = decode(&binary).ok().filter(has_graph) {
        (
            meta,
            Some(file.with_extension("")).filter(|prefix| prefix != file),
        )
    } else {
        return Err(foreign(&binary));
    };
    ensure!(
        is_saved_model || tags.iter().all(|tag| meta.tags().contains(tag)),
        "--tags picks a graph of a SavedModel, and this file has a single graph without those tags"
    );

    let companions = [
        "assets",
        "assets.extra",
        "fingerprint.pb",
        "keras_metadata.pb",
    ];
    let companions = companions
        .iter()
        .filter(|_| is_saved_model)
        .map(|name| folder.join(name));
    let files = [file.to_owned()].into_iter().chain(companions).collect();
    Ok(Source {
        meta,
        folder,
        checkpoint,
        files,
    })
}

/// Other messages may decode as a GraphDef too, but not with a node whose op is a word.
fn has_nodes(graph: &GraphDef) -> bool {
    let first = graph
        .node
        .first()
        .and_then(|node| decode::<NodeDef>(node).ok());
    first.is_some_and(|node| !node.op.is_empty() && node.op.iter().all(|byte| *byte > b' '))
}

fn choose_graph(model: SavedModel, tags: &[String]) -> Result<MetaGraphDef> {
    let mut graphs = model.meta_graphs;
    let wanted = if tags.is_empty() {
        &["serve".to_owned()]
    } else {
        tags
    };
    let has_tags = |meta: &MetaGraphDef| {
        wanted.iter().all(|tag| meta.tags().contains(tag))
            && meta.tags().iter().all(|tag| wanted.contains(tag))
    };
    let found = graphs.iter().position(has_tags);
    ensure!(
        found.is_some() || (tags.is_empty() && graphs.len() == 1),
        "no graph has the tags {:?}; give --tags one of {:?}",
        wanted.join(","),
        graphs
            .iter()
            .map(|meta| meta.tags().join(","))
            .collect::<Vec<_>>()
    );
    Ok(graphs.swap_remove(found.unwrap_or(0)))
}

/// What a file is, given that it is no graph, and what to do about it.
fn describe_foreign(bytes: &[u8]) -> &'static str {
    let start = bytes.trim_ascii_start();
    let starts_with = |prefixes: &[&[u8]]| prefixes.iter().any(|prefix| start.starts_with(prefix));
    let mentions = |word: &[u8]| {
        bytes[..bytes.len().min(4096)]
            .windows(word.len())
            .any(|found| found == word)
    };
    if start.is_empty() {
        "the file is empty"
    } else if starts_with(&[LFS_POINTER]) {
        "this is a Git LFS pointer, not the model; fetch the model with `git lfs pull`"
    } else if bytes.get(4..8) == Some(b"TFL3") {
        "this is already a TFLite file; run it with tflrun"
    } else if starts_with(&[b"\x89HDF"]) {
        "this is a Keras HDF5 (.h5) file; load it in Keras and write a SavedModel with model.export(folder)"
    } else if starts_with(&[b"PK\x03\x04"])
        && (mentions(b"metadata.json") || mentions(b"config.json"))
    {
        "this is a .keras archive; load it in Keras and write a SavedModel with model.export(folder)"
    } else if starts_with(&[b"PK\x03\x04"]) && mentions(b"data.pkl") {
        "this is a PyTorch file; tflconv reads TensorFlow models only"
    } else if starts_with(&[b"PK\x03\x04", b"\x1f\x8b"]) || bytes.get(257..262) == Some(b"ustar") {
        "this is an archive; unpack it, and name the model inside"
    } else if starts_with(&[b"ML\xefR", b"module", b"func", b"#loc", b"\"builtin.module"])
        || mentions(b"func.func")
    {
        "this is MLIR; convert the GraphDef or SavedModel that it was made from"
    } else if checkpoint::is_table(bytes) || starts_with(&[b"model_checkpoint_path"]) {
        "this is part of a checkpoint, which holds no graph; name the .meta file or the GraphDef, and give \
         the checkpoint with --checkpoint"
    } else if starts_with(&[b"<"]) {
        "this is a web page or XML, not a model; the download may have failed"
    } else if starts_with(&[b"{"]) {
        "this is JSON, not a GraphDef or SavedModel; export the model from TensorFlow as a SavedModel"
    } else if matches!(
        bytes,
        [
            0x08,
            2..=20,
            0x12 | 0x1a | 0x22 | 0x28 | 0x32 | 0x3a | 0x42,
            ..
        ]
    ) {
        // The first field is a version in both formats, and that of a SavedModel is 1.
        "this is an ONNX model; tflconv reads TensorFlow models only, so convert it to a SavedModel first"
    } else if matches!(bytes, [0x0a, ..] | [0x08, 1, 0x12, ..]) && text::as_text(bytes) == Ok(None)
    {
        "the file is damaged or cut short"
    } else {
        "this is not a GraphDef, MetaGraphDef or SavedModel"
    }
}
