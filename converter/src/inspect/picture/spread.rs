//! Spreads things along a line, so that none overlap and each is near where it would like to be.

/// Where an item would like to be, how much that matters, and the width that it needs.
pub struct Wish {
    pub x: f64,
    pub weight: f64,
    pub room: f64,
}

/// Neighbours that touch, and so move as one.
struct Group {
    /// How far they are from where they would be if all items were packed from 0.
    shift: f64,
    weight: f64,
    count: usize,
}

/// The places nearest to the wishes that keep their order and room.
pub fn spread(wishes: &[Wish]) -> Vec<f64> {
    let mut packed = Vec::new();
    let mut edge = 0.0;
    for wish in wishes {
        packed.push(edge + wish.room / 2.0);
        edge += wish.room;
    }

    // Two groups overlap if the left one is shifted further. They then meet at their weighted mean.
    let mut groups: Vec<Group> = Vec::new();
    for (wish, place) in wishes.iter().zip(&packed) {
        let mut group = Group {
            shift: wish.x - place,
            weight: wish.weight,
            count: 1,
        };
        while let Some(left) = groups.pop_if(|left| left.shift > group.shift) {
            let weight = left.weight + group.weight;
            group = Group {
                shift: (left.shift * left.weight + group.shift * group.weight) / weight,
                weight,
                count: left.count + group.count,
            };
        }
        groups.push(group);
    }

    let shifts = groups
        .iter()
        .flat_map(|group| std::iter::repeat_n(group.shift, group.count));
    shifts
        .zip(packed)
        .map(|(shift, place)| shift + place)
        .collect()
}
