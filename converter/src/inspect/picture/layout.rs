//! Places boxes in rows, so that all arrows point down, few cross, and chains are straight.
//!
//! This is Sugiyama's method. An arrow that skips rows has a *waypoint* in each of them, and the arrows from
//! one box share their waypoints, which keeps graphs with long-lived values small.

use std::collections::BTreeSet;

use super::spread::{Wish, spread};

const BOX_GAP: f64 = 18.0;
const LINE_GAP: f64 = 12.0;
const ROW_GAP: f64 = 26.0;
const ORDER_SWEEPS: usize = 6;
const POSITION_SWEEPS: usize = 8;
/// A drawing with more would be of no use, and too large to open.
const MAX_ITEMS: usize = 1_000_000;

/// A box or a waypoint.
#[derive(Clone, Default)]
pub struct Item {
    /// The middle.
    pub x: f64,
    pub width: f64,
    pub height: f64,
    pub row: usize,
    /// The items that it is joined to, in the rows above and below.
    pub above: Vec<usize>,
    pub below: Vec<usize>,
}

impl Item {
    pub fn is_waypoint(&self) -> bool {
        self.width == 0.0
    }

    fn room(&self) -> f64 {
        if self.is_waypoint() {
            LINE_GAP
        } else {
            self.width + BOX_GAP
        }
    }
}

pub struct Layout {
    /// The boxes in the order given, and then the waypoints.
    pub items: Vec<Item>,
    /// The top and the bottom of each row.
    pub rows: Vec<(f64, f64)>,
    pub width: f64,
    pub height: f64,
}

/// Takes the width and height of each box, and arrows that lead to later boxes. `None` if it is too large.
pub fn layout(sizes: &[(f64, f64)], arrows: &BTreeSet<(usize, usize)>) -> Option<Layout> {
    let mut items = Vec::new();
    for &(width, height) in sizes {
        items.push(Item {
            width,
            height,
            ..Item::default()
        });
    }
    choose_rows(&mut items, arrows);
    join(&mut items, arrows)?;

    let row_count = items.iter().map(|item| item.row + 1).max().unwrap_or(0);
    let mut rows = vec![Vec::new(); row_count];
    for (index, item) in items.iter().enumerate() {
        rows[item.row].push(index);
    }

    order(&mut items, &mut rows);
    position(&mut items, &rows);
    straighten(&mut items, &rows);

    let width = align_left(&mut items);
    let rows = stack(&items, &rows);
    let (_, height) = rows.last().copied().unwrap_or_default();
    Some(Layout {
        items,
        rows,
        width,
        height,
    })
}

/// Moves the drawing to start at 0, and returns its width.
fn align_left(items: &mut [Item]) -> f64 {
    let left_edges = items.iter().map(|item| item.x - item.width / 2.0);
    let left = left_edges.fold(f64::INFINITY, f64::min);

    let mut width: f64 = 0.0;
    for item in items {
        item.x -= left;
        width = width.max(item.x + item.width / 2.0);
    }
    width
}

/// The top and the bottom of each row.
fn stack(items: &[Item], rows: &[Vec<usize>]) -> Vec<(f64, f64)> {
    let mut extents = Vec::new();
    let mut bottom = 0.0;
    for row in rows {
        let mut gap: f64 = 0.0;
        let mut height: f64 = 0.0;
        for item in row.iter().map(|&at| &items[at]) {
            height = height.max(item.height);
            for &from in &item.above {
                // Arrows that go far sideways need more room to be told apart.
                let shift = (items[from].x - item.x).abs();
                gap = gap.max(ROW_GAP + (shift / 12.0).min(3.0 * ROW_GAP));
            }
        }

        let top = bottom + gap;
        bottom = top + height;
        extents.push((top, bottom));
    }
    extents
}

/// Each box goes as high as it can. Then those that are not tied to anything above sink to their readers.
fn choose_rows(items: &mut [Item], arrows: &BTreeSet<(usize, usize)>) {
    let readers = |index: usize| {
        arrows
            .range((index, 0)..=(index, usize::MAX))
            .map(|&(_, to)| to)
    };

    // A box is tied if it follows a fork: sinking would only lengthen the arrows above it.
    let mut is_tied = vec![false; items.len()];
    for &(from, to) in arrows {
        items[to].row = items[to].row.max(items[from].row + 1);
        is_tied[to] |= is_tied[from] || readers(from).nth(1).is_some();
    }

    for index in (0..items.len()).rev() {
        if !is_tied[index]
            && let Some(row) = readers(index).map(|to| items[to].row).min()
        {
            items[index].row = row - 1;
        }
    }
}

/// Links the boxes, through waypoints where an arrow skips rows. `None` if those are too many.
fn join(items: &mut Vec<Item>, arrows: &BTreeSet<(usize, usize)>) -> Option<()> {
    // The box that the present arrows start from, and its waypoints so far.
    let mut trunk: Vec<usize> = Vec::new();
    for &(from, to) in arrows {
        if trunk.first() != Some(&from) {
            trunk = vec![from];
        }

        let span = items[to].row - items[from].row;
        while trunk.len() < span {
            let waypoint = items.len();
            items.push(Item {
                row: items[from].row + trunk.len(),
                ..Item::default()
            });
            link(items, trunk[trunk.len() - 1], waypoint);
            trunk.push(waypoint);
        }
        link(items, trunk[span - 1], to);

        if items.len() > MAX_ITEMS {
            return None;
        }
    }
    Some(())
}

fn link(items: &mut [Item], from: usize, to: usize) {
    items[from].below.push(to);
    items[to].above.push(from);
}

/// A way through the rows.
#[derive(Clone, Copy)]
enum Sweep {
    Down,
    Up,
}

impl Sweep {
    fn alternating(count: usize) -> impl Iterator<Item = Self> {
        [Self::Down, Self::Up].into_iter().cycle().take(count)
    }

    fn rows(self, count: usize) -> impl Iterator<Item = usize> {
        (0..count).map(move |row| match self {
            Self::Down => row,
            Self::Up => count - 1 - row,
        })
    }

    /// The neighbours that it has just passed.
    fn behind(self, item: &Item) -> &[usize] {
        match self {
            Self::Down => &item.above,
            Self::Up => &item.below,
        }
    }

    fn ahead(self, item: &Item) -> &[usize] {
        match self {
            Self::Down => &item.below,
            Self::Up => &item.above,
        }
    }
}

/// Sorts the rows again and again, and keeps the order with the fewest crossings.
fn order(items: &mut [Item], rows: &mut Vec<Vec<usize>>) {
    for row in rows.iter() {
        number(items, row);
    }

    let mut best = rows.clone();
    let mut fewest = usize::MAX;
    for sweep in Sweep::alternating(2 * ORDER_SWEEPS) {
        for row in sweep.rows(rows.len()) {
            sort_row(items, &mut rows[row], sweep);
            number(items, &rows[row]);
        }

        let count = rows.iter().map(|row| crossings(items, row)).sum();
        if count < fewest {
            fewest = count;
            best.clone_from(rows);
        }
    }
    *rows = best;
}

/// While the order is being found, `x` is an item's place in its row.
fn number(items: &mut [Item], row: &[usize]) {
    for (place, &at) in row.iter().enumerate() {
        items[at].x = place as f64;
    }
}

/// Sorts by the mean place of the neighbours behind. Items without any keep their places.
fn sort_row(items: &[Item], row: &mut [usize], sweep: Sweep) {
    let mut places = Vec::new();
    let mut moving = Vec::new();
    for (place, &at) in row.iter().enumerate() {
        let neighbours = sweep.behind(&items[at]);
        if !neighbours.is_empty() {
            places.push(place);
            moving.push((mean(items, neighbours), at));
        }
    }

    moving.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (place, (_, at)) in places.into_iter().zip(moving) {
        row[place] = at;
    }
}

fn mean(items: &[Item], neighbours: &[usize]) -> f64 {
    neighbours.iter().map(|&at| items[at].x).sum::<f64>() / neighbours.len() as f64
}

/// How many pairs of the arrows below a row cross.
fn crossings(items: &[Item], row: &[usize]) -> usize {
    // Where the arrows so far end, in order. A new one crosses those that end to its right.
    let mut ends: Vec<f64> = Vec::new();
    let mut count = 0;
    for &at in row {
        let targets = items[at].below.iter().map(|&to| items[to].x);
        for x in targets.clone() {
            count += ends.len() - ends.partition_point(|&end| end <= x);
        }
        for x in targets {
            ends.insert(ends.partition_point(|&end| end <= x), x);
        }
    }
    count
}

fn position(items: &mut [Item], rows: &[Vec<usize>]) {
    for item in items.iter_mut() {
        item.x = 0.0;
    }

    // The last sweep goes down, as the eye does.
    for sweep in Sweep::alternating(2 * POSITION_SWEEPS + 1) {
        for row in sweep.rows(rows.len()).map(|row| &rows[row]) {
            let middle = mean(items, row);
            let wishes: Vec<Wish> = row
                .iter()
                .map(|&at| wish(items, &items[at], sweep, middle))
                .collect();
            for (&at, x) in row.iter().zip(spread(&wishes)) {
                items[at].x = x;
            }
        }
    }
}

/// A box follows the boxes that it is joined to, rather than the long arrows, which keep straight and go around.
fn wish(items: &[Item], item: &Item, sweep: Sweep, middle: f64) -> Wish {
    let behind = sweep.behind(item);
    let neighbours = if behind.is_empty() {
        sweep.ahead(item)
    } else {
        behind
    };
    let mut alike = behind.to_vec();
    alike.retain(|&at| items[at].is_waypoint() == item.is_waypoint());

    let (x, weight) = if neighbours.is_empty() {
        (middle, 0.001)
    } else if alike.is_empty() {
        (mean(items, neighbours), 0.01)
    } else if item.is_waypoint() {
        (mean(items, &alike), 4.0)
    } else {
        (mean(items, &alike), 1.0)
    };
    Wish {
        x,
        weight,
        room: item.room(),
    }
}

/// Lines up each run of items that follow one another, as far as their neighbours in the rows leave room.
fn straighten(items: &mut [Item], rows: &[Vec<usize>]) {
    let mut places = vec![0; items.len()];
    for (place, &at) in rows.iter().flat_map(|row| row.iter().enumerate()) {
        places[at] = place;
    }

    let mut is_done = vec![false; items.len()];
    for &first in rows.iter().flatten() {
        // The run grows while some `x` from `low` to `high` suits all of it.
        let mut run = Vec::new();
        let mut low = f64::NEG_INFINITY;
        let mut high = f64::INFINITY;
        let mut next = Some(first);
        while let Some(at) = next
            && !is_done[at]
        {
            let (least, most) = leeway(items, &rows[items[at].row], places[at]);
            if low.max(least) > high.min(most) + 0.01 {
                break;
            }

            low = low.max(least);
            high = high.min(most);
            is_done[at] = true;
            run.push(at);
            next = successor(items, at);
        }

        let x = mean(items, &run).max(low).min(high);
        for at in run {
            items[at].x = x;
        }
    }
}

/// The least and the most `x` that its neighbours in `row` leave the item at `place`.
fn leeway(items: &[Item], row: &[usize], place: usize) -> (f64, f64) {
    let gap = |other: usize| (items[other].room() + items[row[place]].room()) / 2.0;
    let least = match row[..place].last() {
        Some(&left) => items[left].x + gap(left),
        None => f64::NEG_INFINITY,
    };
    let most = match row.get(place + 1) {
        Some(&right) => items[right].x - gap(right),
        None => f64::INFINITY,
    };
    (least, most)
}

/// The item of the same sort that only this one leads to. A box that forks has none.
fn successor(items: &[Item], at: usize) -> Option<usize> {
    let item = &items[at];
    if !item.is_waypoint() && item.below.len() != 1 {
        return None;
    }
    let follows =
        |&to: &usize| items[to].above == [at] && items[to].is_waypoint() == item.is_waypoint();
    item.below.iter().copied().find(follows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_is_straight() {
        let layout = layout(
            &[(50.0, 10.0), (90.0, 10.0), (20.0, 10.0)],
            &[(0, 1), (1, 2)].into(),
        )
        .unwrap();
        assert!(layout.items.iter().all(|item| (item.x - 45.0).abs() < 1e-6));
    }

    #[test]
    fn nothing_overlaps_and_every_arrow_points_down() {
        let sizes: Vec<_> = (0..60)
            .map(|index| (20.0 + f64::from(index * 37 % 90), 15.0))
            .collect();
        let arrows = (1..60)
            .flat_map(|to| [(to * 7 % 11 % to, to), (to / 2, to)])
            .collect();
        let Layout { items, width, .. } = layout(&sizes, &arrows).unwrap();
        assert!(
            arrows
                .iter()
                .all(|&(from, to)| items[from].row < items[to].row)
        );
        for (index, a) in items.iter().enumerate() {
            assert!(a.x - a.width / 2.0 > -1e-6 && a.x + a.width / 2.0 < width + 1e-6);
            let mut beside = items[..index].iter().filter(|b| b.row == a.row);
            assert!(beside.all(|b| (a.x - b.x).abs() > (a.width + b.width) / 2.0));
        }
    }
}
