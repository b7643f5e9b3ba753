//! The last step of an SSD detector: it decodes boxes against their anchors, and keeps the best
//! that do not overlap.
//!
//! ```text
//! (encodings [1, n, 4+], scores [1, n, classes], anchors [n, 4])  =>  boxes, classes, scores, count
//! ```

use tflconv_schema::{DType, flexbuffer};

use crate::buffer::cast_mut;
use crate::error::{Result, ensure, error};
use crate::kernels::{Args, ForeignKernel, Kernel, Node};
use crate::tensor::Layout;

pub(super) const NAME: &str = "TFLite_Detection_PostProcess";

/// Top, left, bottom and right.
type Corners = [f32; 4];

#[derive(Clone, Copy)]
pub(super) struct Detection {
    classes: usize,
    most_boxes: usize,
    /// The classes that are reported for each box, where all classes compete for it.
    classes_per_box: usize,
    /// If each class is suppressed on its own, the most boxes that one may have.
    boxes_per_class: Option<usize>,
    least_score: f32,
    most_overlap: f32,
    /// What an encoding's y, x, height and width were multiplied by.
    scales: [f32; 4],
}

#[derive(Clone, Copy)]
struct Candidate {
    anchor: usize,
    class: usize,
    score: f32,
}

impl Detection {
    pub fn new(options: &[u8]) -> Result<Self> {
        let optional = |key| flexbuffer::number(options, key);
        let required =
            |key| optional(key).ok_or_else(|| error!(InvalidModel, "its option {key} is missing"));

        let mut boxes_per_class = None;
        if optional("use_regular_nms").is_some_and(|flag| flag != 0.0) {
            boxes_per_class = Some(optional("detections_per_class").unwrap_or(100.0) as usize);
        }
        let detection = Self {
            classes: required("num_classes")? as usize,
            most_boxes: required("max_detections")? as usize,
            classes_per_box: required("max_classes_per_detection")? as usize,
            boxes_per_class,
            least_score: required("nms_score_threshold")? as f32,
            most_overlap: required("nms_iou_threshold")? as f32,
            scales: [
                required("y_scale")?,
                required("x_scale")?,
                required("h_scale")?,
                required("w_scale")?,
            ]
            .map(|scale| scale as f32),
        };

        let has_counts =
            detection.classes > 0 && detection.classes_per_box > 0 && boxes_per_class != Some(0);
        let has_overlap = detection.most_overlap > 0.0 && detection.most_overlap <= 1.0;
        ensure!(
            has_counts && has_overlap,
            InvalidModel,
            "a count or the threshold of overlap is out of range"
        );
        Ok(detection)
    }

    /// An encoding moves and stretches its anchor, which is a centre, a height and a width.
    fn decode(&self, encoding: &[f32], anchor: [f32; 4]) -> Corners {
        let scaled = |at: usize| f64::from(encoding[at]) / f64::from(self.scales[at]);
        let anchor = anchor.map(f64::from);
        let [y, x] = [0, 1].map(|at| (scaled(at) * anchor[at + 2] + anchor[at]) as f32);
        let [down, right] = [2, 3].map(|at| (0.5 * libm::exp(scaled(at)) * anchor[at]) as f32);
        [y - down, x - right, y + down, x + right]
    }
}

impl ForeignKernel for Detection {
    fn name(&self) -> &'static str {
        NAME
    }

    fn prepare(&self, node: &mut Node) -> Result<Kernel> {
        let (&[1, anchors, encoding_width @ (4..)], &[1, rows, score_width]) =
            (node.shape(0), node.shape(1))
        else {
            return Err(error!(
                Operator,
                "it takes the boxes and scores of one image"
            ));
        };
        // A first column beyond the classes is the background.
        let fits = rows == anchors
            && node.shape(2) == [anchors, 4]
            && matches!(score_width.checked_sub(self.classes), Some(0 | 1));
        ensure!(
            fits,
            Operator,
            "its scores and anchors do not fit {anchors} boxes of {} classes",
            self.classes
        );

        let slots = self.most_boxes.saturating_mul(self.classes_per_box);
        for shape in [&[1, slots, 4][..], &[1, slots], &[1, slots], &[1]] {
            node.results.push(Layout::new(DType::F32, shape)?);
        }

        // The lists grow in the first runs, and then keep their room.
        node.claim::<(Corners, Candidate)>(anchors + self.most_boxes + self.classes)?;
        let mut search = Search {
            options: *self,
            encoding_width,
            score_width,
            boxes: Vec::with_capacity(anchors),
            candidates: Vec::with_capacity(anchors),
            best: Vec::new(),
        };
        Kernel::of_many(move |x, y| search.run(x, y))
    }
}

struct Search {
    options: Detection,
    encoding_width: usize,
    score_width: usize,
    boxes: Vec<Corners>,
    candidates: Vec<Candidate>,
    /// By falling score. Of equal ones, the first found comes first.
    best: Vec<Candidate>,
}

impl Search {
    fn run(&mut self, x: Args, y: &mut [&mut [u8]]) -> Result {
        let options = self.options;
        let encodings = x.get::<f32>(0).chunks_exact(self.encoding_width);
        self.boxes.clear();
        self.boxes.extend(
            encodings
                .zip(x.get(2))
                .map(|(encoding, &anchor)| options.decode(encoding, anchor)),
        );

        let width = self.score_width;
        let scores =
            |anchor: usize| &x.get::<f32>(1)[anchor * width..][width - options.classes..width];
        let candidate = |anchor, class| Candidate {
            anchor,
            class,
            score: scores(anchor)[class],
        };

        self.best.clear();
        match options.boxes_per_class {
            Some(limit) => {
                for class in 0..options.classes {
                    self.suppress(x, limit, &|anchor| candidate(anchor, class))?;
                }
            }
            None => self.suppress(x, options.most_boxes, &|anchor| {
                candidate(anchor, best_class(scores(anchor)))
            })?,
        }

        for result in y.iter_mut() {
            result.fill(0);
        }
        cast_mut(y[3])[0] = self.best.len() as f32;
        let mut report = |slot: usize, found: Candidate| {
            cast_mut(y[0])[slot] = self.boxes[found.anchor];
            cast_mut(y[1])[slot] = found.class as f32;
            cast_mut(y[2])[slot] = found.score;
        };

        for (rank, &found) in self.best.iter().enumerate() {
            if options.boxes_per_class.is_some() {
                report(rank, found);
                continue;
            }

            // A box that all classes competed for is listed with each of its best ones.
            self.candidates.clear();
            self.candidates
                .extend((0..options.classes).map(|class| candidate(found.anchor, class)));
            for place in 0..options.classes_per_box {
                let Some(next) = take_best(&mut self.candidates) else {
                    break;
                };
                report(rank * options.classes_per_box + place, next);
                x.workers.poll_seldom(place)?;
            }
        }
        Ok(())
    }

    /// Picks up to `limit` boxes greedily, and merges them into the best so far.
    fn suppress(
        &mut self,
        x: Args,
        limit: usize,
        candidate: &dyn Fn(usize) -> Candidate,
    ) -> Result {
        let Detection {
            least_score,
            most_overlap,
            most_boxes,
            ..
        } = self.options;
        let all = (0..self.boxes.len()).map(candidate);
        self.candidates.clear();
        self.candidates
            .extend(all.filter(|found| found.score >= least_score));

        for _ in 0..limit {
            x.workers.poll()?;
            let Some(pick) = take_best(&mut self.candidates) else {
                break;
            };
            let rank = self.best.partition_point(|other| other.score >= pick.score);
            if rank >= most_boxes {
                break;
            }
            self.best.truncate(most_boxes - 1);
            self.best.insert(rank, pick);

            let is_hidden = |other: &Candidate| {
                overlap(self.boxes[pick.anchor], self.boxes[other.anchor]) > most_overlap
            };
            self.candidates.retain(|other| !is_hidden(other));
        }
        Ok(())
    }
}

fn best_class(scores: &[f32]) -> usize {
    let mut best = 0;
    for (class, &score) in scores.iter().enumerate() {
        if score > scores[best] {
            best = class;
        }
    }
    best
}

/// Removes the first of those with the highest score.
fn take_best(candidates: &mut Vec<Candidate>) -> Option<Candidate> {
    let better = |best: usize, next: usize| {
        if candidates[next].score > candidates[best].score {
            next
        } else {
            best
        }
    };
    let best = (0..candidates.len()).reduce(better)?;
    Some(candidates.remove(best))
}

/// Intersection over union.
fn overlap(a: Corners, b: Corners) -> f32 {
    let area =
        |[top, left, bottom, right]: Corners| (bottom - top).max(0.0) * (right - left).max(0.0);
    let shared = area([
        a[0].max(b[0]),
        a[1].max(b[1]),
        a[2].min(b[2]),
        a[3].min(b[3]),
    ]);
    if shared > 0.0 {
        shared / (area(a) + area(b) - shared)
    } else {
        0.0
    }
}
