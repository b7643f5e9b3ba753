//! Finds the files that a graph names, often by their paths on the machine that made it.

use std::path::{Component, Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::error::{Result, bail, ensure};
use crate::frontend::tensorflow::import::source::{self, Source};

/// The files that were found under another path than the graph's, each with the graph's.
#[derive(Default)]
pub(super) struct Assets(FxHashMap<PathBuf, String>);

impl Assets {
    /// The file that a graph means by `name`. Only the model's own folder is searched.
    pub fn find(&mut self, source: &Source, name: String) -> Result<PathBuf> {
        let folder = &source.folder;
        let base = name.rsplit(['/', '\\']).next().unwrap_or(&name);
        let Some(found) = places(folder, &name)
            .into_iter()
            .find(|path| path.is_file())
        else {
            bail!(
                "the asset {base:?} is missing; put it in {}",
                folder.join("assets").display()
            )
        };
        ensure!(
            is_at_home(source, &found),
            "the asset {base:?} is a link that leads out of the model's folder; copy the file in"
        );

        // `en/words.txt` and `fr/words.txt` must not both become `words.txt`.
        if found != folder.join(&name)
            && let Some(other) = self.0.insert(found.clone(), name.clone())
        {
            ensure!(
                other == name,
                "the assets {other:?} and {name:?} would both be {}; keep them in their subfolders",
                found.display()
            );
        }
        Ok(found)
    }
}

/// Where in `folder` the file may lie. The more of its path a place keeps, the earlier it comes.
fn places(folder: &Path, name: &str) -> Vec<PathBuf> {
    let parts = source::path_parts(name);
    let mut places = Vec::new();

    // No real path is deeper, and a hostile one must not take quadratic time.
    for dropped in parts.len().saturating_sub(64)..parts.len() {
        let kept = PathBuf::from(parts[dropped..].join("/"));
        let stays_inside = kept
            .components()
            .all(|part| matches!(part, Component::Normal(_)));
        if !stays_inside {
            continue;
        }

        let direct = folder.join(&kept);
        let in_assets = folder.join("assets").join(&kept);
        if dropped == 0 {
            places.extend([direct, in_assets]);
        } else {
            places.extend([in_assets, direct]);
        }
    }
    places
}

/// A link could put any file of this machine into the result. Caches link all files of a model to one folder.
fn is_at_home(source: &Source, asset: &Path) -> bool {
    let real = |path: &Path| Path::new(".").join(path).canonicalize().ok();
    let homes = [
        real(&source.folder),
        real(&source.files[0]).and_then(|graph| Some(graph.parent()?.into())),
    ];
    real(asset).is_some_and(|asset| homes.iter().flatten().any(|home| asset.starts_with(home)))
}
