//! Decompresses a copy of a body as it streams by.

use std::io::{self, Write};

use brotli_decompressor::DecompressorWriter;
use bytes::Bytes;
use drillbook_core::limits::MESSAGE_BYTES;
use flate2::write::{MultiGzDecoder, ZlibDecoder};
use http::HeaderMap;
use http::header::CONTENT_ENCODING;

pub enum Decoder {
    Identity,
    Gzip(Box<MultiGzDecoder<Bounded>>),
    Deflate(Box<ZlibDecoder<Bounded>>),
    Brotli(Box<DecompressorWriter<Bounded>>),
    Zstd(Box<zstd::stream::write::Decoder<'static, Bounded>>),
    /// An unknown encoding, corrupt data, or a chunk that inflates past the limit.
    Unreadable,
}

/// Refuses to grow past the limit on a message, which defuses a compression bomb.
#[derive(Default)]
pub struct Bounded(Vec<u8>);

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MESSAGE_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Decoder {
    pub fn of(headers: &HeaderMap) -> Self {
        let encoding = headers.get(CONTENT_ENCODING);
        encoding.map_or(Self::Identity, |encoding| Self::named(encoding.as_bytes()))
    }

    pub fn named(encoding: &[u8]) -> Self {
        let out = Bounded::default();
        match &encoding.to_ascii_lowercase()[..] {
            b"" | b"identity" => Self::Identity,
            b"gzip" | b"x-gzip" => Self::Gzip(MultiGzDecoder::new(out).into()),
            b"deflate" => Self::Deflate(ZlibDecoder::new(out).into()),
            b"br" => Self::Brotli(DecompressorWriter::new(out, 4096).into()),
            b"zstd" => zstd::stream::write::Decoder::new(out)
                .map_or(Self::Unreadable, |decoder| Self::Zstd(decoder.into())),
            _ => Self::Unreadable,
        }
    }

    pub fn is_identity(&self) -> bool {
        matches!(self, Self::Identity)
    }

    /// What `chunk` decodes to. After one `None`, it is always `None`.
    pub fn feed(&mut self, chunk: &Bytes) -> Option<Bytes> {
        fn push(decoder: &mut impl Write, chunk: &[u8]) -> io::Result<()> {
            decoder.write_all(chunk)?;
            decoder.flush()
        }
        let decoded = match self {
            Self::Identity => return Some(chunk.clone()),
            Self::Unreadable => return None,
            _ if chunk.is_empty() => return Some(Bytes::new()),
            Self::Gzip(decoder) => {
                push(decoder, chunk).map(|()| std::mem::take(&mut decoder.get_mut().0))
            }
            Self::Deflate(decoder) => {
                push(decoder, chunk).map(|()| std::mem::take(&mut decoder.get_mut().0))
            }
            Self::Brotli(decoder) => {
                push(decoder, chunk).map(|()| std::mem::take(&mut decoder.get_mut().0))
            }
            Self::Zstd(decoder) => {
                push(decoder, chunk).map(|()| std::mem::take(&mut decoder.get_mut().0))
            }
        };
        if decoded.is_err() {
            *self = Self::Unreadable;
        }
        decoded.ok().map(Bytes::from)
    }
}
