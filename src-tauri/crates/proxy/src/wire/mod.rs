//! Reading bytes without changing them.

mod decode;
mod frames;
mod screen;
mod skim;
pub mod sse;
#[cfg(test)]
mod tests;

pub use decode::Decoder;
pub use frames::{Frame, Framer, Framing};
pub use screen::Overlap;
pub use skim::Skim;

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
