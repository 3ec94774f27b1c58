//! What a program gave, and whether that is right.

use std::{
    hash::{DefaultHasher, Hasher},
    io::{self, BufRead},
    iter,
};

use super::{captured::Captured, expected, files::Files};
use crate::{consensus::largest_group, workload::RunSpec};

#[derive(Debug, Clone)]
pub(super) struct Output {
    pub(super) exit_status: i32,
    pub(super) stdout: Captured,
    pub(super) stderr: Captured,
    pub(super) files: Files,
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
        let text = self
            .stderr
            .difference_from(&other.stderr, "standard error")
            .filter(|_| !self.ignores_stderr || status.is_some())
            .or_else(|| self.stdout.difference_from(&other.stdout, "standard output"))
            .or_else(|| self.files.difference_from(&other.files));
        status.into_iter().chain(text).reduce(|status, text| format!("{status}, and {text}"))
    }

    pub(super) fn agrees_but_for_stderr(&self, other: &Self) -> bool {
        self.exit_status == other.exit_status
            && self.stdout == other.stdout
            && self.files.agree_with(&other.files)
    }

    fn agrees_but_for_files(&self, other: &Self) -> bool {
        self.exit_status == other.exit_status
            && self.stdout == other.stdout
            && (self.ignores_stderr || self.stderr == other.stderr)
    }

    /// Whether both succeeded, and printed the same but for numbers. Any other difference may be an error's message.
    pub(super) fn resembles(&self, other: &Self) -> bool {
        (self.exit_status, other.exit_status) == (0, 0)
            && have_same_words(&self.stdout, &other.stdout)
            && (self.ignores_stderr || have_same_words(&self.stderr, &other.stderr))
            && self.files.resemble(&other.files)
    }

    pub(super) fn difference_from_expected(&self, spec: &RunSpec) -> io::Result<Option<String>> {
        let streams = [
            ("standard error", &self.stderr, &spec.expected_stderr),
            ("standard output", &self.stdout, &spec.expected_stdout),
        ];
        for (stream, ours, file) in streams {
            if let Some((name, contents)) = file
                && let Some(difference) = expected::difference(stream, ours.span(), contents)?
            {
                return Ok(Some(format!("against {name}, {difference}")));
            }
        }
        Ok(None)
    }
}

fn have_same_words(ours: &Captured, theirs: &Captured) -> bool {
    if ours == theirs {
        return true;
    }
    match (ours.span().open(), theirs.span().open()) {
        (Ok(ours), Ok(theirs)) => words(ours).eq(words(theirs)),
        _ => false,
    }
}

/// A hash of each word, or `None` for a number: a word that has a digit, such as `0x1f` or `3ms`.
fn words(text: impl BufRead) -> impl Iterator<Item = Option<u64>> {
    let is_separator = |byte: &u8| byte.is_ascii_whitespace() || b",;:=\"".contains(byte);
    let mut bytes = text.bytes().map_while(Result::ok);
    iter::from_fn(move || {
        let first = bytes.find(|byte| !is_separator(byte))?;
        let (mut hasher, mut is_number) = (DefaultHasher::new(), false);
        for byte in iter::once(first).chain(bytes.by_ref().take_while(|byte| !is_separator(byte))) {
            hasher.write_u8(byte);
            is_number |= byte.is_ascii_digit();
        }
        Some(if is_number { None } else { Some(hasher.finish()) })
    })
}

/// The index of an output that more hosts gave than any other. The vote is on what they printed, and then on the files.
pub(super) fn majority(outputs: &[&Output]) -> Option<usize> {
    let all = Vec::from_iter(0..outputs.len());
    // Hosts that could not seek may all have printed the same error.
    let printed_alike = vote(&all, outputs, |output| output.could_not_seek, Output::agrees_but_for_files);
    let have_same_files = |one: &Output, other: &Output| one.files.changes == other.files.changes;
    vote(&printed_alike, outputs, |output| output.files.is_partial, have_same_files).first().copied()
}

/// The largest group among `indices`. Doubtful outputs vote only if there are no others.
fn vote(
    indices: &[usize],
    outputs: &[&Output],
    is_doubtful: fn(&Output) -> bool,
    agree: fn(&Output, &Output) -> bool,
) -> Vec<usize> {
    let mut voters = indices.to_vec();
    if !voters.iter().all(|&index| is_doubtful(outputs[index])) {
        voters.retain(|&index| !is_doubtful(outputs[index]));
    }
    largest_group(&voters, |&one, &other| agree(outputs[one], outputs[other])).into_iter().copied().collect()
}

#[cfg(test)]
mod tests {
    use std::{env, fs};

    use super::*;
    use crate::whole::{
        captured::{Span, Store},
        files::Change,
    };

    fn captured(text: &str) -> Captured {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, text).unwrap();
        Store::new(&env::temp_dir()).take(Span::whole(file.path()).unwrap()).unwrap()
    }

    fn output(exit_status: i32, stdout: &str) -> Output {
        let (stdout, stderr, files) = (captured(stdout), captured(""), Files::default());
        Output { exit_status, stdout, stderr, files, ignores_stderr: false, could_not_seek: false }
    }

    fn winner(statuses: &[i32]) -> Option<usize> {
        let outputs = Vec::from_iter(statuses.iter().map(|&exit_status| output(exit_status, "")));
        majority(&Vec::from_iter(&outputs))
    }

    #[test]
    fn hosts_that_could_not_seek_do_not_outvote_one_that_could() {
        let refused = Output { could_not_seek: true, ..output(0, "cannot seek") };
        assert_eq!(majority(&[&refused, &refused, &output(0, "")]), Some(2));
        assert_eq!(majority(&[&refused, &refused]), Some(0));
    }

    #[test]
    fn a_host_that_keeps_files_in_memory_is_neither_blamed_for_them_nor_votes_on_them() {
        let changes = [("result".into(), Change::Written(captured("1")))].into();
        let writer = Output { files: Files { changes, is_partial: false }, ..output(0, "") };
        let in_memory =
            |stdout| Output { files: Files { is_partial: true, ..Files::default() }, ..output(0, stdout) };
        assert_eq!(in_memory("").difference_from(&writer), None);
        assert_eq!(
            output(0, "").difference_from(&writer).unwrap(),
            r#""result" is left alone where it should be written"#
        );
        assert_eq!(majority(&[&in_memory(""), &in_memory(""), &writer]), Some(2));
        assert_eq!(majority(&[&in_memory("other"), &writer]), None);
    }

    #[test]
    fn only_successes_that_differ_in_numbers_resemble_each_other() {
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
