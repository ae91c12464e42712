//! Reading bytes without changing them.

mod addresses;
mod array;
pub mod aws;
mod decode;
mod frames;
pub mod json;
mod screen;
mod skim;
pub mod sse;
mod status;
#[cfg(test)]
mod tests;

pub use addresses::Addresses;
pub use array::ArrayFramer;
pub use decode::Decoder;
pub use frames::{Frame, Framer, Framing, Splitter};
pub use screen::Overlap;
pub use skim::Skim;
pub use status::{google_code, google_status};

pub fn text(bytes: &[u8]) -> String {
    lossy(bytes).into_owned()
}

/// Checking first is several times quicker for text that is valid, as nearly all is.
fn lossy(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Into::into)
}
