//! The compressed forms in which modules are shipped: gzip, zstd and Brotli.

use std::io::{self, BufRead, Read};

use anyhow::{Result, ensure};
use flate2::bufread::MultiGzDecoder;
use ruzstd::decoding::{
    StreamingDecoder,
    errors::{FrameDecoderError, ReadFrameHeaderError},
};

const BROTLI_BUFFER_BYTES: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Compression {
    Gzip,
    Zstd,
    Brotli,
}

impl Compression {
    /// The only compression that a file with this start can have. Brotli has no signature, so any file may be Brotli.
    pub(super) fn possible_for(start: &[u8]) -> Self {
        match start {
            [0x1f, 0x8b, ..] => Self::Gzip,
            // The second signature is that of a frame to skip, with which pzstd begins.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            _ => Self::Brotli,
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Zstd => "zstd",
            Self::Brotli => "Brotli",
        }
    }

    /// Stops when `output` holds `limit` bytes. After an error, `output` holds what came before the damage.
    pub(super) fn decode(self, source: impl BufRead, limit: u64, output: &mut Vec<u8>) -> Result<()> {
        match self {
            Self::Gzip => fill(output, limit, MultiGzDecoder::new(source)),
            Self::Zstd => decode_zstd(source, limit, output),
            Self::Brotli => {
                fill(output, limit, brotli_decompressor::Decompressor::new(source, BROTLI_BUFFER_BYTES))
            }
        }
    }
}

fn fill(output: &mut Vec<u8>, limit: u64, decoder: impl Read) -> Result<()> {
    decoder.take(limit - output.len() as u64).read_to_end(output)?;
    Ok(())
}

/// The library decodes one frame, and a file may have many. The first alone could be a valid module with less in it.
fn decode_zstd(mut source: impl BufRead, limit: u64, output: &mut Vec<u8>) -> Result<()> {
    while !source.fill_buf()?.is_empty() {
        let mut frame = match StreamingDecoder::new(&mut source) {
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                length, ..
            })) => {
                io::copy(&mut source.by_ref().take(length.into()), &mut io::sink())?;
                continue;
            }
            frame => frame?,
        };
        fill(output, limit, &mut frame)?;
        if output.len() as u64 == limit {
            break;
        }
        let stored = frame.decoder.get_checksum_from_data();
        ensure!(stored.is_none() || stored == frame.decoder.get_calculated_checksum(), "wrong checksum");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use ruzstd::encoding::{CompressionLevel, compress_to_vec};

    use super::*;

    #[test]
    fn decoding_stops_at_the_limit() {
        let mut gzip = Vec::new();
        flate2::read::GzEncoder::new(&[7; 100][..], Default::default()).read_to_end(&mut gzip).unwrap();
        let zstd = compress_to_vec(&[7; 100][..], CompressionLevel::Fastest);
        for member in [gzip, zstd] {
            let (file, mut output) = (member.repeat(3), Vec::new());
            Compression::possible_for(&file).decode(&file[..], 150, &mut output).unwrap();
            assert_eq!(output, [7; 150]);
        }
    }
}
