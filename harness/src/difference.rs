//! Saying where two outputs part.

/// `what` names the output. None if the two are the same.
pub(crate) fn first_difference(what: &str, output: &[u8], expected: &[u8]) -> Option<String> {
    if output == expected {
        return None;
    }
    let same = output.iter().zip(expected).take_while(|(ours, theirs)| ours == theirs).count();
    let line = output[..same].iter().filter(|&&byte| byte == b'\n').count() + 1;
    let line_start = output[..same].iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
    let excerpt = |text: &[u8]| {
        let start = line_start.max(same.saturating_sub(20));
        String::from_utf8_lossy(&text[start..text.len().min(same + 40)]).into_owned()
    };
    Some(format!("line {line} of {what} has {:?} where {:?} is expected", excerpt(output), excerpt(expected)))
}
