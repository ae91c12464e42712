//! Lets a search of a stream find what straddles two chunks.

/// Longer than the recognisable start of any credential.
const OVERLAP_BYTES: usize = 512;

#[derive(Default)]
pub struct Overlap(Vec<u8>);

impl Overlap {
    /// `chunk`, after the end of what came before it.
    pub fn with(&mut self, chunk: &[u8]) -> &[u8] {
        self.0.drain(..self.0.len().saturating_sub(OVERLAP_BYTES));
        self.0.extend(chunk);
        &self.0
    }
}
