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

/// What belongs to a SavedModel besides its graph and its variables.
const SAVED_MODEL_COMPANIONS: [&str; 4] = [
    "assets",
    "assets.extra",
    "fingerprint.pb",
    "keras_metadata.pb",
];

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

/// The folders and the file in a path that a model holds, which may come from any operating system.
pub(super) fn path_parts(path: &str) -> Vec<&str> {
    let parts = path.split(['/', '\\']);
    parts.filter(|part| !matches!(*part, "" | ".")).collect()
}

pub(super) fn open(path: &Path, tags: &[String]) -> Result<Source> {
    let (file, bytes) = if path.is_dir() {
        let file = file_in_folder(path)?;
        let bytes = map_companion(&file)?;
        (file, bytes)
    } else {
        (path.to_owned(), map(path)?)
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
    let binary = as_binary(bytes)?;
    let mut source = Source {
        meta: MetaGraphDef::default(),
        folder: file.parent().unwrap_or(Path::new("")).to_owned(),
        checkpoint: None,
        files: vec![file.to_owned()],
    };

    // A message does not say what it is, so each kind is tried.
    if let Ok(graph) = decode(&binary)
        && has_nodes(&graph)
    {
        source.meta.graph_def = Some(graph);
    } else if let Ok(model) = decode::<SavedModel>(&binary)
        && model.meta_graphs.iter().any(has_graph)
    {
        source.meta = choose_graph(model, tags)?;
        source.checkpoint = Some(source.folder.join("variables").join("variables"));
        for name in SAVED_MODEL_COMPANIONS {
            source.files.push(source.folder.join(name));
        }
    } else if let Ok(meta) = decode(&binary)
        && has_graph(&meta)
    {
        source.meta = meta;
        // `NAME.meta` lies beside the checkpoint `NAME`.
        if file.extension().is_some() {
            source.checkpoint = Some(file.with_extension(""));
        }
    } else {
        bail!("{}", describe_foreign(&binary));
    }

    ensure!(
        tags.iter().all(|tag| source.meta.tags().contains(tag)),
        "--tags picks a graph of a SavedModel, and this file has a single graph without those tags"
    );
    Ok(source)
}

/// The content of a file in protobuf's binary format, to which text is translated.
fn as_binary(bytes: Bytes) -> Result<Bytes> {
    let Some(text) = text::as_text(&bytes)? else {
        return Ok(bytes);
    };

    // The first word of a pointer is also a field of a graph.
    let text = text.as_bytes();
    if !text.starts_with(LFS_POINTER)
        && let Some(binary) = text::to_binary(text)?
    {
        return Ok(binary.into());
    }
    bail!("{}", describe_foreign(text))
}

fn has_graph(meta: &MetaGraphDef) -> bool {
    meta.graph_def.as_ref().is_some_and(has_nodes)
}

/// Other messages may decode as a GraphDef too, but not with a node whose op is a word.
fn has_nodes(graph: &GraphDef) -> bool {
    let Some(Ok(first)) = graph.node.first().map(decode::<NodeDef>) else {
        return false;
    };
    !first.op.is_empty() && first.op.iter().all(|byte| *byte > b' ')
}

fn choose_graph(model: SavedModel, tags: &[String]) -> Result<MetaGraphDef> {
    let mut graphs = model.meta_graphs;
    if tags.is_empty() && graphs.len() == 1 {
        return Ok(graphs.remove(0));
    }

    let wanted = if tags.is_empty() {
        &["serve".to_owned()]
    } else {
        tags
    };
    let has_those_tags = |meta: &MetaGraphDef| {
        wanted.iter().all(|tag| meta.tags().contains(tag))
            && meta.tags().iter().all(|tag| wanted.contains(tag))
    };
    let Some(found) = graphs.iter().position(has_those_tags) else {
        let offered: Vec<String> = graphs.iter().map(|meta| meta.tags().join(",")).collect();
        bail!(
            "no graph has the tags {:?}; give --tags one of {offered:?}",
            wanted.join(",")
        )
    };
    Ok(graphs.swap_remove(found))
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
        "this is a TFLite file, which is read only by its own name, and not from a pipe or a folder"
    } else if starts_with(&[b"\x89HDF"]) {
        "this is a Keras HDF5 (.h5) file; tflconv's Python package reads it if Keras is installed, and so does its command"
    } else if starts_with(&[b"PK\x03\x04"])
        && (mentions(b"metadata.json") || mentions(b"config.json"))
    {
        "this is a .keras archive; tflconv's Python package reads it if Keras is installed, and so does its command"
    } else if starts_with(&[b"PK\x03\x04"]) && mentions(b"data.pkl") {
        "this is a PyTorch file; load it in PyTorch and write an ONNX model with torch.onnx.export"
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
    } else if crate::frontend::onnx::starts_model(bytes) {
        "this is an ONNX model, which is read only by its own name, and not from a pipe or a folder"
    } else if matches!(bytes, [0x0a, ..] | [0x08, 1, 0x12, ..]) && text::as_text(bytes) == Ok(None)
    {
        "the file is damaged or cut short"
    } else {
        "this is not a GraphDef, MetaGraphDef or SavedModel"
    }
}
