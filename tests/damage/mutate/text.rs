//! Changes one token or line of a text GraphDef, or of the IR.

use fastrand::Rng;

use super::protobuf::OPS;
use super::{CONTROL_CODES, number, pick, rearrange};

/// Strings, words and single other characters, which together are the whole text.
fn tokens(mut text: &str) -> Vec<&str> {
    let is_in_word = |c: char| c.is_alphanumeric() || "_-.%@".contains(c);
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let length = match first {
            '"' => text[1..].find('"').map(|end| end + 2),
            _ if is_in_word(first) => text.find(|c| !is_in_word(c)),
            _ => Some(first.len_utf8()),
        };
        let (token, rest) = text.split_at(length.unwrap_or(text.len()));
        tokens.push(token);
        text = rest;
    }
    tokens
}

pub fn mutate(file: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let text = str::from_utf8(file).ok()?;
    if rng.u8(..6) == 0 {
        let mut lines = text.split_inclusive('\n').collect();
        rearrange(&mut lines, rng)?;
        return Some(lines.concat().into());
    }
    let mut tokens = tokens(text);
    let words: Vec<usize> = (0..tokens.len())
        .filter(|&at| tokens[at].len() > 1 || tokens[at].starts_with(char::is_alphanumeric))
        .collect();
    // Each word after the one before it, which tells what it means.
    let pairs: Vec<(&str, usize)> = words
        .windows(2)
        .map(|pair| (tokens[pair[0]], pair[1]))
        .collect();
    let &(before, at) = pick(&pairs, rng)?;
    let replacement = match (tokens[at].parse(), rng.u8(..8)) {
        (Ok(old), _) => number(old, rng).to_string(),
        (_, 0) => tokens[*pick(&words, rng)?].to_owned(),
        (_, 1) => format!("\"{}\"", CONTROL_CODES.as_bytes().escape_ascii()),
        (_, 2..=5) if before == "op" => format!("{:?}", pick(&OPS, rng)?),
        _ => {
            let alike: Vec<_> = pairs.iter().filter(|pair| pair.0 == before).collect();
            tokens[pick(&alike, rng)?.1].to_owned()
        }
    };
    tokens[at] = &replacement;
    Some(tokens.concat().into())
}
