//! What a program gave, and whether that is right.

use crate::{consensus::largest_group, difference::first_difference, workload::RunSpec};

#[derive(Debug, Clone, Default)]
pub(super) struct Output {
    pub(super) exit_status: i32,
    pub(super) stdout: Vec<u8>,
    pub(super) stderr: Vec<u8>,
    /// See [`RunSpec::checks_stderr`].
    pub(super) ignores_stderr: bool,
    /// The program treated `--stdin` as a file, and its host has it only as a stream.
    pub(super) could_not_seek: bool,
}

impl Output {
    pub(super) fn difference_from(&self, other: &Self) -> Option<String> {
        let (ours, theirs) = (self.exit_status, other.exit_status);
        let status = (ours != theirs).then(|| format!("the exit status is {ours}, not {theirs}"));
        // Standard error comes first, as it often says why the rest differs.
        let text = first_difference("standard error", &self.stderr, &other.stderr)
            .filter(|_| !self.ignores_stderr || status.is_some())
            .or_else(|| first_difference("standard output", &self.stdout, &other.stdout));
        status.into_iter().chain(text).reduce(|status, text| format!("{status}, and {text}"))
    }

    /// Whether both succeeded, and printed the same but for numbers. Any other difference may be an error's message.
    pub(super) fn resembles(&self, other: &Self) -> bool {
        (self.exit_status, other.exit_status) == (0, 0)
            && words(&self.stdout).eq(words(&other.stdout))
            && (self.ignores_stderr || words(&self.stderr).eq(words(&other.stderr)))
    }

    pub(super) fn difference_from_files(&self, spec: &RunSpec) -> Option<String> {
        let streams = [
            ("standard error", &self.stderr, &spec.expected_stderr),
            ("standard output", &self.stdout, &spec.expected_stdout),
        ];
        streams.into_iter().find_map(|(stream, ours, expected)| {
            let (file, expected) = expected.as_ref()?;
            Some(format!("against {file}, {}", first_difference(stream, &lines(ours), &lines(expected))?))
        })
    }
}

/// A file that went through an editor or a checkout may differ in its line ends, which Sightglass also ignores.
fn lines(text: &[u8]) -> Vec<u8> {
    let lines = text.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line));
    let mut text = lines.collect::<Vec<_>>().join(&b'\n');
    while text.pop_if(|last| *last == b'\n').is_some() {}
    text
}

/// Each word, or `None` for a number: one that has a digit, such as `0x1f` or `3ms`.
fn words(text: &[u8]) -> impl Iterator<Item = Option<&[u8]>> {
    let words = text.split(|byte| byte.is_ascii_whitespace() || b",;:=\"".contains(byte));
    words.filter(|word| !word.is_empty()).map(|word| (!word.iter().any(u8::is_ascii_digit)).then_some(word))
}

/// The index of an output that more hosts gave than any other. Hosts that could not seek may all have printed the
/// same error, so they vote only if there are no others.
pub(super) fn majority(outputs: &[&Output]) -> Option<usize> {
    let may_vote = |output: &Output| !output.could_not_seek || outputs.iter().all(|one| one.could_not_seek);
    let voters = Vec::from_iter((0..outputs.len()).filter(|&index| may_vote(outputs[index])));
    let agree = |&one: &usize, &other: &usize| outputs[one].difference_from(outputs[other]).is_none();
    largest_group(&voters, agree).first().map(|&&index| index)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn winner(statuses: &[i32]) -> Option<usize> {
        let outputs: Vec<_> =
            statuses.iter().map(|&exit_status| Output { exit_status, ..Output::default() }).collect();
        majority(&Vec::from_iter(&outputs))
    }

    #[test]
    fn an_expected_file_may_differ_only_in_its_line_ends() {
        let output = Output { stdout: b"a\nb\n".to_vec(), ..Output::default() };
        let fits = |file: &[u8]| {
            let spec =
                RunSpec { expected_stdout: Some((String::new(), file.to_vec())), ..RunSpec::default() };
            output.difference_from_files(&spec).is_none()
        };
        assert!(fits(b"a\r\nb\r\n") && fits(b"a\nb"));
        assert!(!fits(b"a\n\nb\n") && !fits(b"a\nb \n") && !fits(b"a\n"));
    }

    #[test]
    fn hosts_that_could_not_seek_do_not_outvote_one_that_could() {
        let refused = Output { stdout: b"cannot seek".to_vec(), could_not_seek: true, ..Output::default() };
        assert_eq!(majority(&[&refused, &refused, &Output::default()]), Some(2));
        assert_eq!(majority(&[&refused, &refused]), Some(0));
    }

    #[test]
    fn only_successes_that_differ_in_numbers_resemble_each_other() {
        let output =
            |exit_status, text: &str| Output { exit_status, stdout: text.into(), ..Output::default() };
        assert!(output(0, "took 9.5ms, at 0x1f").resembles(&output(0, "took   12ms, at 0x7ff0")));
        assert!(!output(0, "5 <nil>").resembles(&output(0, "0 open in.txt: Bad file number")));
        assert!(!output(1, "failed after 3ms").resembles(&output(1, "failed after 4ms")));
    }

    #[test]
    fn a_tie_between_outputs_has_no_winner() {
        assert_eq!([winner(&[1]), winner(&[1, 0, 0]), winner(&[2, 1, 0, 0])], [Some(0), Some(1), Some(2)]);
        assert_eq!([winner(&[]), winner(&[0, 1]), winner(&[0, 0, 1, 1])], [None; 3]);
    }
}
