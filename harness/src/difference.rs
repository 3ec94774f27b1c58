//! Saying where two outputs part.

use std::io::{self, BufRead, Read};

/// How much is quoted before the first byte that differs, and from that byte on.
const BYTES_BEFORE: usize = 20;
const BYTES_AFTER: u64 = 40;

/// `what` names the output. None if the two are the same.
pub(crate) fn first_difference(what: &str, output: &[u8], expected: &[u8]) -> Option<String> {
    first_difference_between(what, output, expected).expect("reading from memory cannot fail")
}

/// The same for outputs of any length, of which it holds only a buffer's worth.
pub(crate) fn first_difference_between(
    what: &str,
    mut output: impl BufRead,
    mut expected: impl BufRead,
) -> io::Result<Option<String>> {
    let (mut line, mut before) = (1, Vec::new());
    loop {
        let (ours, theirs) = (output.fill_buf()?, expected.fill_buf()?);
        if ours.is_empty() && theirs.is_empty() {
            return Ok(None);
        }
        let same = common_length(ours, theirs);
        if same == 0 {
            break;
        }
        line += ours[..same].iter().filter(|&&byte| byte == b'\n').count();
        before.extend_from_slice(&ours[..same]);
        before.drain(..before.len().saturating_sub(BYTES_BEFORE));
        output.consume(same);
        expected.consume(same);
    }
    let line_start = before.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    let (ours, theirs) = (excerpt(line_start, output)?, excerpt(line_start, expected)?);
    Ok(Some(format!("line {line} of {what} has {ours:?} where {theirs:?} is expected")))
}

fn common_length(ours: &[u8], theirs: &[u8]) -> usize {
    let length = ours.len().min(theirs.len());
    // Comparing slices is far quicker than comparing bytes in the unoptimised build that `cargo xtask` runs.
    if ours[..length] == theirs[..length] {
        return length;
    }
    ours.iter().zip(theirs).take_while(|(ours, theirs)| ours == theirs).count()
}

fn excerpt(before: &[u8], rest: impl Read) -> io::Result<String> {
    let mut text = before.to_vec();
    rest.take(BYTES_AFTER).read_to_end(&mut text)?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_line_and_its_start_are_carried_across_buffers() {
        let in_pieces = |text: &'static str, size| io::BufReader::with_capacity(size, text.as_bytes());
        let found =
            first_difference_between("it", in_pieces("a\nb\nsum 12\n", 3), in_pieces("a\nb\nsum 1", 2));
        assert_eq!(found.unwrap().unwrap(), r#"line 3 of it has "sum 12\n" where "sum 1" is expected"#);
    }
}
