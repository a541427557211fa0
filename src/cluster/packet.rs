//! What one process sends to another in one round.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Packet {
    pub from: usize,
    pub to: usize,
    /// `None` for a farewell, whose words are the reason.
    pub tag: Option<u64>,
    #[serde(serialize_with = "write_words", deserialize_with = "read_words")]
    pub words: Vec<u64>,
}

impl Packet {
    /// One for each of so many `processes`.
    pub fn farewells(from: usize, processes: usize, reason: &str) -> Vec<Packet> {
        (0..processes).map(|to| Packet { from, to, tag: None, words: encode(&reason) }).collect()
    }
}

/// Words go as one block of bytes. Processes of another byte order count as another version.
fn write_words<S: Serializer>(words: &[u64], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytemuck::cast_slice(words))
}

fn read_words<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u64>, D::Error> {
    <&[u8]>::deserialize(deserializer).map(to_words)
}

/// The bytes need not be aligned.
fn to_words(bytes: &[u8]) -> Vec<u64> {
    bytes.as_chunks().0.iter().map(|&word| u64::from_ne_bytes(word)).collect()
}

/// As JSON, padded with spaces.
pub fn encode(value: &impl Serialize) -> Vec<u64> {
    let mut text = serde_json::to_vec(value).expect("the value is plain data");
    text.resize(text.len().next_multiple_of(size_of::<u64>()), b' ');
    to_words(&text)
}

pub fn decode<T: DeserializeOwned>(words: &[u64]) -> Option<T> {
    serde_json::from_slice(bytemuck::cast_slice(words)).ok()
}
