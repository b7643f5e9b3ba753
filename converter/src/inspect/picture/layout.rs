//! Places boxes in rows, so that all arrows point down, few cross, and chains are straight.
//!
//! This is Sugiyama's method. An arrow that skips rows has a *waypoint* in each of them, and the arrows from
//! one box share their waypoints, which keeps graphs with long-lived values small.

use std::collections::BTreeSet;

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
        self.width
            + if self.is_waypoint() {
                LINE_GAP
            } else {
                BOX_GAP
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
    let mut items: Vec<Item> = sizes
        .iter()
        .map(|&(width, height)| Item {
            width,
            height,
            ..Item::default()
        })
        .collect();
    choose_rows(&mut items, arrows);
    join(&mut items, arrows)?;
    let mut rows = vec![Vec::new(); items.iter().map(|item| item.row + 1).max().unwrap_or(0)];
    items
        .iter()
        .enumerate()
        .for_each(|(index, item)| rows[item.row].push(index));
    order(&mut items, &mut rows);
    position(&mut items, &rows);
    straighten(&mut items, &rows);

    let left = items
        .iter()
        .map(|item| item.x - item.width / 2.0)
        .fold(f64::INFINITY, f64::min);
    items.iter_mut().for_each(|item| item.x -= left);
    let width = items
        .iter()
        .map(|item| item.x + item.width / 2.0)
        .fold(0.0, f64::max);
    let mut height = 0.0;
    let extent = |row: &Vec<usize>| {
        // Arrows that go far sideways need more room to be told apart.
        let shifts = row
            .iter()
            .flat_map(|&at| items[at].above.iter().map(move |&from| (from, at)));
        let shift = shifts
            .map(|(from, to)| (items[from].x - items[to].x).abs())
            .reduce(f64::max);
        let top = height + shift.map_or(0.0, |shift| ROW_GAP + (shift / 12.0).min(3.0 * ROW_GAP));
        height = top + row.iter().map(|&at| items[at].height).fold(0.0, f64::max);
        (top, height)
    };
    let rows = rows.iter().map(extent).collect();
    Some(Layout {
        items,
        rows,
        width,
        height,
    })
}

/// Each box goes as high as it can. Then those that are not tied to anything above sink to their readers.
fn choose_rows(items: &mut [Item], arrows: &BTreeSet<(usize, usize)>) {
    let readers = |index: usize| {
        arrows
            .range((index, 0)..=(index, usize::MAX))
            .map(|&(_, to)| to)
    };
    let mut is_tied = vec![false; items.len()];
    for &(from, to) in arrows {
        items[to].row = items[to].row.max(items[from].row + 1);
        is_tied[to] |= is_tied[from] || readers(from).nth(1).is_some();
    }
    for index in (0..items.len()).rev().filter(|&index| !is_tied[index]) {
        items[index].row = readers(index)
            .map(|to| items[to].row - 1)
            .min()
            .unwrap_or(items[index].row);
    }
}

fn join(items: &mut Vec<Item>, arrows: &BTreeSet<(usize, usize)>) -> Option<()> {
    // The box that the present arrows start from, and its waypoints so far.
    let mut trunk: Vec<usize> = Vec::new();
    let link = |items: &mut Vec<Item>, from: usize, to: usize| {
        items[from].below.push(to);
        items[to].above.push(from);
    };
    for &(from, to) in arrows {
        if trunk.first() != Some(&from) {
            trunk = vec![from];
        }
        let span = items[to].row - items[from].row;
        while trunk.len() < span {
            items.push(Item {
                row: items[from].row + trunk.len(),
                ..Item::default()
            });
            let waypoint = items.len() - 1;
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

/// The rows in the order of one sweep, which alternately goes down and up.
fn sweep(rows: usize, round: usize) -> impl Iterator<Item = usize> {
    (0..rows).map(move |row| {
        if round.is_multiple_of(2) {
            row
        } else {
            rows - 1 - row
        }
    })
}

/// The neighbours that a sweep has just passed.
fn passed(item: &Item, round: usize) -> &[usize] {
    if round.is_multiple_of(2) {
        &item.above
    } else {
        &item.below
    }
}

/// Sorts each row by the mean place of its items' neighbours, and keeps the order with the fewest crossings.
fn order(items: &mut [Item], rows: &mut Vec<Vec<usize>>) {
    let number = |items: &mut [Item], row: &[usize]| {
        row.iter()
            .enumerate()
            .for_each(|(place, &at)| items[at].x = place as f64)
    };
    rows.iter().for_each(|row| number(items, row));
    let mut best = (usize::MAX, rows.clone());
    for round in 0..2 * ORDER_SWEEPS {
        for row in sweep(rows.len(), round) {
            let row = &mut rows[row];
            // Items without such neighbours keep their places.
            let places: Vec<usize> = (0..row.len())
                .filter(|&place| !passed(&items[row[place]], round).is_empty())
                .collect();
            let mut moving: Vec<(f64, usize)> = places
                .iter()
                .map(|&place| (mean(items, passed(&items[row[place]], round)), row[place]))
                .collect();
            moving.sort_by(|a, b| a.0.total_cmp(&b.0));
            places
                .iter()
                .zip(moving)
                .for_each(|(&place, (_, at))| row[place] = at);
            number(items, row);
        }
        let count = rows.iter().map(|row| crossings(items, row)).sum();
        if count < best.0 {
            best = (count, rows.clone());
        }
    }
    *rows = best.1;
}

fn mean(items: &[Item], neighbours: &[usize]) -> f64 {
    neighbours.iter().map(|&at| items[at].x).sum::<f64>() / neighbours.len() as f64
}

/// How many pairs of the arrows below a row cross.
fn crossings(items: &[Item], row: &[usize]) -> usize {
    let (mut ends, mut count) = (Vec::<f64>::new(), 0);
    for &at in row {
        let targets = || items[at].below.iter().map(|&to| items[to].x);
        count += targets()
            .map(|x| ends.len() - ends.partition_point(|&end| end <= x))
            .sum::<usize>();
        targets().for_each(|x| ends.insert(ends.partition_point(|&end| end <= x), x));
    }
    count
}

fn position(items: &mut [Item], rows: &[Vec<usize>]) {
    items.iter_mut().for_each(|item| item.x = 0.0);
    for round in 0..=2 * POSITION_SWEEPS {
        for row in sweep(rows.len(), round).map(|row| &rows[row]) {
            let middle = mean(items, row);
            let wishes: Vec<Wish> = row
                .iter()
                .map(|&at| wish(items, &items[at], round, middle))
                .collect();
            row.iter()
                .zip(spread(&wishes))
                .for_each(|(&at, x)| items[at].x = x);
        }
    }
}

/// Where an item would like to be, how much that matters, and the width that it needs.
pub struct Wish {
    pub x: f64,
    pub weight: f64,
    pub room: f64,
}

/// A box follows the boxes that it is joined to, rather than the long arrows, which keep straight and go around.
fn wish(items: &[Item], item: &Item, round: usize, middle: f64) -> Wish {
    let near = passed(item, round);
    let far = passed(item, round + 1);
    let all = if near.is_empty() { far } else { near };
    let alike: Vec<usize> = all
        .iter()
        .copied()
        .filter(|&at| items[at].is_waypoint() == item.is_waypoint())
        .collect();
    let (x, weight) = match () {
        () if all.is_empty() => (middle, 0.001),
        () if near.is_empty() || alike.is_empty() => (mean(items, all), 0.01),
        () => (
            mean(items, &alike),
            if item.is_waypoint() { 4.0 } else { 1.0 },
        ),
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
    rows.iter()
        .flat_map(|row| row.iter().enumerate())
        .for_each(|(place, &at)| places[at] = place);
    let mut is_done = vec![false; items.len()];
    for &first in rows.iter().flatten() {
        let mut run = Vec::new();
        let mut low = f64::NEG_INFINITY;
        let mut high = f64::INFINITY;
        let mut next = Some(first);
        while let Some(at) = next.filter(|&at| !is_done[at]) {
            let (item, row) = (&items[at], &rows[items[at].row]);
            let beside = |place: usize| {
                row.get(place)
                    .map(|&other| (items[other].x, (items[other].room() + item.room()) / 2.0))
            };
            let least = beside(places[at].wrapping_sub(1)).map_or(low, |(x, gap)| low.max(x + gap));
            let most = beside(places[at] + 1).map_or(high, |(x, gap)| high.min(x - gap));
            if least > most + 0.01 {
                break;
            }
            (low, high, is_done[at]) = (least, most, true);
            run.push(at);
            let follows = |&to: &usize| {
                items[to].above == [at] && items[to].is_waypoint() == item.is_waypoint()
            };
            next = item
                .below
                .iter()
                .copied()
                .find(follows)
                .filter(|_| item.is_waypoint() || item.below.len() == 1);
        }
        let x = mean(items, &run).max(low).min(high);
        run.iter().for_each(|&at| items[at].x = x);
    }
}

/// The places nearest to the wishes that keep their order and room: neighbours that would overlap move as one.
pub fn spread(wishes: &[Wish]) -> Vec<f64> {
    let offsets = wishes.iter().scan(0.0, |edge, wish| {
        Some(std::mem::replace(edge, *edge + wish.room) + wish.room / 2.0)
    });
    let offsets: Vec<f64> = offsets.collect();
    // The shift, the weight and the size of each group.
    let mut groups: Vec<(f64, f64, usize)> = Vec::new();
    for (wish, offset) in wishes.iter().zip(&offsets) {
        let mut group = (wish.x - offset, wish.weight, 1);
        while let Some((shift, weight, size)) = groups.pop_if(|last| last.0 > group.0) {
            group = (
                (shift * weight + group.0 * group.1) / (weight + group.1),
                weight + group.1,
                size + group.2,
            );
        }
        groups.push(group);
    }
    let shifts = groups
        .into_iter()
        .flat_map(|(shift, _, size)| std::iter::repeat_n(shift, size));
    shifts
        .zip(offsets)
        .map(|(shift, offset)| shift + offset)
        .collect()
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
