//! A block of sorted rows as bytes.
//!
//! Each column is coded alone. A word is given as the bits in which it differs from the one above it, without leading zero
//! bytes. The lengths come first, half a byte each, so that decoding needs no branch (as in Lemire, Kurz and Rupp,
//! "Stream VByte", 2018).

const WORD_BYTES: usize = size_of::<u64>();

/// By the number of bytes.
const MASKS: [u64; 16] = {
    let (mut masks, mut bytes) = ([u64::MAX; 16], 0);
    while bytes < WORD_BYTES {
        masks[bytes] = (1 << (8 * bytes)) - 1;
        bytes += 1;
    }
    masks
};

/// Appends the block of `rows`, each of so many `words`.
pub fn encode(rows: &[u64], words: usize, out: &mut Vec<u8>) {
    let (count, mut at) = (rows.len() / words, out.len());
    out.resize(at + words * count.div_ceil(2) + (rows.len() + 1) * WORD_BYTES, 0);
    for column in 0..words {
        let (lengths, bytes) = out[at..].split_at_mut(count.div_ceil(2));
        let (mut above, mut end) = (0, 0);
        lengths.fill(0);
        for (index, &word) in rows[column..].iter().step_by(words).enumerate() {
            let difference = word ^ std::mem::replace(&mut above, word);
            let length = WORD_BYTES - difference.leading_zeros() as usize / 8;
            bytes[end..end + WORD_BYTES].copy_from_slice(&difference.to_le_bytes());
            lengths[index / 2] |= (length as u8) << (index % 2 * 4);
            end += length;
        }
        at += lengths.len() + end;
    }
    out.truncate(at);
}

/// Makes `rows` the `count` rows in `block`, each of so many `words`.
pub fn decode(block: &mut Vec<u8>, count: usize, words: usize, rows: &mut Vec<u64>) {
    // Every word is read whole.
    block.extend([0; WORD_BYTES]);
    rows.resize(count * words, 0);
    let mut at = 0;
    for column in 0..words {
        let (lengths, bytes) = block[at..].split_at(count.div_ceil(2));
        let (mut above, mut end) = (0, 0);
        let mut next = |length: u8| {
            let whole = bytes[end..].first_chunk().expect("the block is padded");
            above ^= u64::from_le_bytes(*whole) & MASKS[usize::from(length)];
            end += usize::from(length);
            above
        };
        let mut pairs = rows.chunks_exact_mut(2 * words);
        for (pair, lengths) in pairs.by_ref().zip(lengths) {
            (pair[column], pair[words + column]) = (next(lengths & 15), next(lengths >> 4));
        }
        if let Some(last) = pairs.into_remainder().get_mut(column) {
            *last = next(lengths[count / 2]);
        }
        at += lengths.len() + end;
    }
}
