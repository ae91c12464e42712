//! One text as pieces of an earlier one, and what is new between them.

use serde::{Deserialize, Serialize};

/// A shorter piece costs about as much to point at as to write again.
const SHORTEST_PIECE: usize = 64;
/// The earlier text is indexed in blocks of this size, so every piece that is long enough has one.
const BLOCK: usize = SHORTEST_PIECE / 2;
/// How much a piece gives up so that it begins and ends between clauses.
const SLACK: usize = 256;

/// Take `.0` bytes of what is new, then from the earlier text at `.1`, `.2` bytes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step(usize, usize, usize);

pub struct Delta {
    pub steps: Vec<Step>,
    /// What the steps leave of this comes last.
    pub new: String,
}

/// `length` bytes that stand at `from` in the earlier text, and at `to` in the later.
#[derive(Clone, Copy)]
struct Piece {
    from: usize,
    to: usize,
    length: usize,
}

impl Delta {
    pub fn between(earlier: &str, text: &str) -> Self {
        let (mut steps, mut new, mut done) = (Vec::new(), String::new(), 0);
        let pieces = pieces(earlier.as_bytes(), text.as_bytes()).into_iter();
        for Piece { from, to, length } in pieces.filter_map(|piece| piece.tidied(text)) {
            new.push_str(&text[done..to]);
            steps.push(Step(to - done, from, length));
            done = to + length;
        }
        new.push_str(&text[done..]);
        Self { steps, new }
    }

    /// How many bytes it takes from the earlier text.
    pub fn repeated(&self) -> usize {
        self.steps.iter().map(|Step(.., length)| length).sum()
    }
}

/// The later text. `None` if the steps do not fit the texts, or make more than `most` bytes.
pub fn apply(mut earlier: String, steps: &[Step], mut new: &str, most: usize) -> Option<String> {
    // A history that only grows stays where it is, so a long chain costs no more than its end.
    let (kept, steps) = match steps {
        [Step(0, 0, length), rest @ ..] => (earlier.get(..*length)?.len(), rest),
        _ => (0, steps),
    };
    let mut rest = String::new();
    for &Step(taken, from, length) in steps {
        let (taken, left) = new.split_at_checked(taken)?;
        rest.extend([taken, earlier.get(from..from.checked_add(length)?)?]);
        new = left;
        if rest.len() > most {
            return None;
        }
    }
    earlier.truncate(kept);
    earlier.extend([rest.as_str(), new]);
    (earlier.len() <= most).then_some(earlier)
}

/// How many bytes the two have in common at their starts, and then at their ends.
pub fn shared_ends(one: &[u8], other: &[u8]) -> (usize, usize) {
    let start = shared_start(one, other);
    (start, shared_end(&one[start..], &other[start..]))
}

fn shared_start(one: &[u8], other: &[u8]) -> usize {
    let blocks = one.chunks_exact(BLOCK).zip(other.chunks_exact(BLOCK));
    let whole = blocks.take_while(|(one, other)| one == other).count() * BLOCK;
    let bytes = one[whole..].iter().zip(&other[whole..]);
    whole + bytes.take_while(|(one, other)| one == other).count()
}

fn shared_end(one: &[u8], other: &[u8]) -> usize {
    let bytes = one.iter().rev().zip(other.iter().rev());
    bytes.take_while(|(one, other)| one == other).count()
}

fn pieces(earlier: &[u8], text: &[u8]) -> Vec<Piece> {
    let (start, end) = shared_ends(earlier, text);
    let (earlier_end, text_end) = (earlier.len() - end, text.len() - end);
    let piece = |from, to, length| Piece { from, to, length };
    let between = moved_pieces(&earlier[start..earlier_end], &text[start..text_end]).into_iter();
    let mut pieces = vec![piece(0, 0, start)];
    pieces.extend(between.map(|moved| piece(start + moved.from, start + moved.to, moved.length)));
    pieces.push(piece(earlier_end, text_end, end));
    pieces
}

/// Agents also drop old turns, move cache marks and put the time in their instructions.
fn moved_pieces(earlier: &[u8], text: &[u8]) -> Vec<Piece> {
    let mut pieces = Vec::new();
    if earlier.len().min(text.len()) < SHORTEST_PIECE {
        return pieces;
    }
    let bits = (earlier.len() / BLOCK).ilog2() + 3;
    let slot = |block: &[u8]| {
        let words = block.as_chunks().0.iter().copied().map(u64::from_le_bytes);
        let mix = |hash: u64, word: u64| {
            (hash.rotate_left(26) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        (words.fold(0, mix) >> (u64::BITS - bits)) as usize
    };
    let mut places = vec![0_u32; 1 << bits];
    for (number, block) in earlier.chunks_exact(BLOCK).enumerate().rev() {
        places[slot(block)] = (number * BLOCK) as u32;
    }
    let (mut done, mut to) = (0, 0);
    while let Some(block) = text.get(to..to + BLOCK) {
        let from = places[slot(block)] as usize;
        if earlier[from..].starts_with(block) {
            let before = shared_end(&earlier[..from], &text[done..to]);
            let length = before + shared_start(&earlier[from..], &text[to..]);
            if length >= SHORTEST_PIECE {
                (done, to) = (to - before + length, to - before);
                let from = from - before;
                pieces.push(Piece { from, to, length });
                to = done;
                continue;
            }
        }
        to += 1;
    }
    pieces
}

impl Piece {
    /// What is new is read and screened for names by itself, so it should hold no half of a word.
    fn tidied(self, text: &str) -> Option<Self> {
        let is_break = |byte: &u8| b",.\"{}[]\n\x1e".contains(byte);
        let (mut start, mut end) = (self.to, self.to + self.length);
        let bytes = &text.as_bytes()[start..end];
        if start > 0 {
            start += bytes.iter().take(SLACK).position(is_break).unwrap_or(0);
        }
        if end < text.len() {
            let backwards = bytes.iter().rev();
            end -= backwards.take(SLACK).position(is_break).unwrap_or(0);
        }
        let (start, end) = (
            text.ceil_char_boundary(start),
            text.floor_char_boundary(end),
        );
        (end >= start + SHORTEST_PIECE).then(|| Self {
            from: self.from + start - self.to,
            to: start,
            length: end - start,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn prose(random: &mut fastrand::Rng, letters: usize) -> String {
        let alphabet: Vec<_> = "abcdefghijklmnopqrstuvwxyz    ,.\"éè語詞😀"
            .chars()
            .collect();
        let letter = || alphabet[random.usize(..alphabet.len())];
        std::iter::repeat_with(letter).take(letters).collect()
    }

    #[test]
    fn any_edit_is_undone_and_costs_little_more_than_itself() {
        let mut random = fastrand::Rng::with_seed(18);
        for _ in 0..300 {
            let letters = random.usize(..4_000);
            let earlier = prose(&mut random, letters);
            let (mut text, mut cost) = (earlier.clone(), SHORTEST_PIECE);
            for _ in 0..random.usize(..4) {
                let start = text.floor_char_boundary(random.usize(..=text.len()));
                let end = text.floor_char_boundary(start + random.usize(..900));
                let letters = random.usize(..200);
                let put = prose(&mut random, letters);
                text.replace_range(start..end, &put);
                cost += put.len() + SLACK * 2;
            }
            let Delta { steps, new } = Delta::between(&earlier, &text);
            assert!(new.len() <= cost, "{} bytes for {cost}", new.len());
            assert_eq!(apply(earlier, &steps, &new, usize::MAX), Some(text));
        }
    }

    #[test]
    fn steps_that_do_not_fit_make_nothing() {
        let applied = |steps: &[Step]| apply("é23456".into(), steps, "ab", 16);
        assert_eq!(applied(&[Step(1, 2, 3)]).as_deref(), Some("a234b"));
        for steps in [
            &[Step(0, 0, 8)][..],
            &[Step(0, 0, 1)],
            &[Step(3, 0, 2)],
            &[Step(0, 1, 2)],
            &[Step(0, 2, usize::MAX)],
            &[Step(0, 0, 7); 3],
        ] {
            assert_eq!(applied(steps), None, "{steps:?}");
        }
    }
}
