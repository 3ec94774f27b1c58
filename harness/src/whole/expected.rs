//! Comparing a stream with a file of expected output, which may have been through an editor or a checkout.

use std::io::{self, BufRead, BufReader, Read};

use super::captured::Span;
use crate::{difference::first_difference_between, run_spec::saved_text};

/// Line ends do not count, as in Sightglass. A byte-order mark may be the program's own or the editor's.
pub(super) fn difference(stream: &str, output: &Span, file: &[u8]) -> io::Result<Option<String>> {
    let output = output.without_final_line_ends()?;
    let difference_from = |expected: &[u8]| {
        let length = expected.iter().rposition(|byte| !b"\r\n".contains(byte)).map_or(0, |last| last + 1);
        first_difference_between(
            stream,
            with_line_feeds(output.open()?),
            with_line_feeds(&expected[..length]),
        )
    };
    match (difference_from(file)?, saved_text(file)) {
        (Some(_), Some(text)) => difference_from(&text),
        (difference, _) => Ok(difference),
    }
}

fn with_line_feeds(text: impl BufRead) -> impl BufRead {
    BufReader::new(LineFeeds(text))
}

/// Leaves out each carriage return that comes before a line feed.
struct LineFeeds<R>(R);

impl<R: BufRead> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let ahead = self.0.fill_buf()?;
        let ahead = &ahead[..ahead.len().min(buffer.len())];
        if ahead.first() == Some(&b'\r') {
            self.0.consume(1);
            if self.0.fill_buf()?.first() == Some(&b'\n') {
                return self.read(buffer);
            }
            buffer[0] = b'\r';
            return Ok(1);
        }
        let length = ahead.iter().position(|&byte| byte == b'\r').unwrap_or(ahead.len());
        self.0.read(&mut buffer[..length])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fits(output: &[u8], file: &[u8]) -> bool {
        let stream = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&stream, output).unwrap();
        difference("it", &Span::whole(stream.path()).unwrap(), file).unwrap().is_none()
    }

    #[test]
    fn an_expected_file_may_differ_in_its_line_ends() {
        assert!(fits(b"a\nb\n", b"a\r\nb\r\n") && fits(b"a\r\nb\r\n", b"a\nb") && fits(b"\n", b""));
        for file in ["a\n\nb\n", "a\nb \n", "a\n", "a\rb\n", "a\n\rb"] {
            assert!(!fits(b"a\nb\n", file.as_bytes()), "{file:?}");
        }
    }

    #[test]
    fn a_byte_order_mark_may_be_the_editors_or_the_programs() {
        let (utf8, utf16) = ("\u{feff}é\r\n".as_bytes(), b"\xff\xfe\xe9\0\r\0\n\0");
        for file in [utf8, utf16] {
            assert!(fits("é\n".as_bytes(), file) && fits(file, file));
            assert!(!fits(b"e\n", file));
        }
    }
}
