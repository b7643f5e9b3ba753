//! Which checkpoint a path means, and which files make it up.

use std::path::{Path, PathBuf};

use crate::error::{Result, bail, ensure};
use crate::frontend::tensorflow::import::proto::{CheckpointState, decode};
use crate::frontend::tensorflow::import::{source, text};

const MAX_PATH: usize = 4096;

pub(super) fn with_suffix(prefix: &Path, suffix: &str) -> PathBuf {
    let mut path = prefix.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

pub(crate) fn exists(prefix: &Path) -> bool {
    first_file(prefix).is_some()
}

/// The index of a bundle, or else the first file of the format before it.
fn first_file(prefix: &Path) -> Option<PathBuf> {
    let index = with_suffix(prefix, ".index");
    if index.exists() {
        return Some(index);
    }
    if prefix.is_file() {
        return Some(prefix.to_owned());
    }
    shards_beside(prefix)
        .into_iter()
        .next()
        .map(|(file, _)| file)
}

/// The prefix that a user means by `path`, which may be one of the checkpoint's files, or its folder.
pub(crate) fn find_prefix(path: &Path, notes: &mut Vec<String>) -> Result<PathBuf> {
    let state = path.join("checkpoint");
    let prefix = if with_suffix(path, ".index").exists() {
        path.to_owned()
    } else if state.exists() {
        latest(path, notes).map_err(|error| error.within(state.display()))?
    } else if path.is_dir() {
        path.join("variables")
    } else {
        without_suffix(path)
    };

    ensure!(
        exists(&prefix),
        "cannot read {}: there is no such checkpoint",
        path.display()
    );
    Ok(prefix)
}

fn without_suffix(file: &Path) -> PathBuf {
    let extension = file.extension().unwrap_or_default().to_string_lossy();
    if extension == "index" || extension == "meta" || extension.starts_with("data-") {
        return file.with_extension("");
    }
    match file.to_str().and_then(split_shard) {
        Some((prefix, _)) => prefix.into(),
        None => file.to_owned(),
    }
}

/// The prefix and the number of shards, from a name such as `model-00001-of-00004` or `model-?????-of-00004`.
fn split_shard(name: &str) -> Option<(&str, usize)> {
    let (rest, count) = name.rsplit_once("-of-")?;
    let (prefix, number) = rest.rsplit_once('-')?;
    let is_number = |text: &str| text.len() == 5 && text.bytes().all(|byte| byte.is_ascii_digit());
    if !is_number(count) || !(is_number(number) || number == "?????") {
        return None;
    }
    Some((prefix, count.parse().ok()?))
}

/// The checkpoint that the file `checkpoint` in `folder` names.
///
/// The name is often a path on the machine that trained the model. Values are read from within `folder` only, so
/// that a downloaded model cannot put other files of this machine into the result.
fn latest(folder: &Path, notes: &mut Vec<String>) -> Result<PathBuf> {
    let content = source::map_companion(&folder.join("checkpoint"))?;
    let Some(content) = text::as_text(&content)? else {
        bail!("it is not text")
    };
    let state: CheckpointState = decode(&text::checkpoint_state(content.as_bytes())?.into())?;
    let name = match split_shard(&state.model_checkpoint_path) {
        Some((prefix, _)) => prefix,
        None => &state.model_checkpoint_path,
    };
    ensure!(
        (1..=MAX_PATH).contains(&name.len()),
        "it names no checkpoint"
    );

    let Some(found) = places(folder, name)
        .into_iter()
        .find(|prefix| exists(prefix))
    else {
        bail!("it names {name:?}, which is not in its folder; give --checkpoint the prefix itself")
    };

    // Where the path still leads somewhere, TensorFlow loads that. Only a copy may stand in for it.
    let named = folder.join(name);
    if let (Some(original), Some(copy)) = (first_file(&named), first_file(&found)) {
        ensure!(
            original == copy || source::map_companion(&original)? == source::map_companion(&copy)?,
            "it names {name:?}, which differs from {}; give --checkpoint the prefix that is meant",
            found.display()
        );
    } else {
        notes.push(format!(
            "the checkpoint {name:?} is not there, so {found:?} is taken for it"
        ));
    }
    Ok(found)
}

/// Where in `folder` the checkpoint `name` may lie, the most exact place first.
fn places(folder: &Path, name: &str) -> Vec<PathBuf> {
    let parts = source::path_parts(name);
    let has_drive = parts.first().is_some_and(|part| part.ends_with(':'));
    let is_absolute = name.starts_with(['/', '\\']) || has_drive;
    let real = folder.canonicalize().unwrap_or_default();
    let own_name = real.file_name().unwrap_or_default();

    // The leading parts say where the folder was, and the rest is kept: `best/model` is not `model`. They end at
    // the folder's own name. Only if it was renamed is every length tried.
    let folders = &parts[..parts.len().saturating_sub(1)];
    let most_dropped = match folders.iter().rposition(|part| *part == own_name) {
        Some(position) => position + 1,
        None if is_absolute => folders.len(),
        None => 0,
    };

    let leads_out = |part: &&str| *part == ".." || (cfg!(windows) && part.contains(':'));
    let mut places = Vec::new();
    for dropped in 0..=most_dropped {
        let kept = &parts[dropped..];
        if !kept.iter().any(leads_out) {
            places.push(folder.join(kept.join("/")));
        }
    }
    places
}

/// The files beside `prefix`, each with its name.
fn neighbours(prefix: &Path) -> Vec<(PathBuf, String)> {
    let folder = Path::new(".").join(prefix.parent().unwrap_or(prefix));
    let mut files = Vec::new();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let file = prefix.with_file_name(entry.file_name());
        if file.is_file() {
            files.push((file, entry.file_name().to_string_lossy().into_owned()));
        }
    }
    files.sort();
    files
}

/// The shards in the format before bundles, each with the number of shards that its name gives.
fn shards_beside(prefix: &Path) -> Vec<(PathBuf, usize)> {
    let wanted = prefix.file_name().unwrap_or_default();
    let mut shards = Vec::new();
    for (file, name) in neighbours(prefix) {
        if let Some((own, count)) = split_shard(&name)
            && own == wanted
        {
            shards.push((file, count));
        }
    }
    shards
}

/// All files of a checkpoint in the format before bundles.
pub(super) fn table_files(prefix: &Path) -> Result<Vec<PathBuf>> {
    let shards = shards_beside(prefix);
    let Some(&(_, count)) = shards.first() else {
        return Ok(vec![prefix.to_owned()]);
    };
    ensure!(
        !prefix.is_file() && shards.iter().all(|(_, other)| *other == count),
        "{} was saved several times with different numbers of files; keep only one set",
        prefix.display()
    );

    Ok((0..count)
        .map(|shard| with_suffix(prefix, &format!("-{shard:05}-of-{count:05}")))
        .collect())
}

/// The files that are part of the checkpoint, whether or not they are needed.
pub(crate) fn files(prefix: &Path) -> Vec<PathBuf> {
    let own = prefix.file_name().unwrap_or_default().to_string_lossy();
    let is_part = |name: &str| match name.strip_prefix(&*own) {
        Some("" | ".index" | ".meta") => true,
        Some(suffix) if suffix.starts_with(".data-") => true,
        Some(suffix) if matches!(split_shard(suffix), Some(("", _))) => true,
        _ => name == "checkpoint",
    };

    neighbours(prefix)
        .into_iter()
        .filter(|(_, name)| is_part(name))
        .map(|(file, _)| file)
        .collect()
}
