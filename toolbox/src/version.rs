//! The version that a tool prints about itself.

use std::fmt;

/// No job of ours depends on a patch release, so that part is not kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version {
    pub(crate) major: u32,
    pub(crate) minor: u32,
}

impl Version {
    /// The first `MAJOR.MINOR` in the text. Tools do not all follow semantic versioning: Go prints `go1.21rc2`.
    pub(crate) fn first_in(text: &str) -> Option<Self> {
        text.split(|character: char| !character.is_ascii_digit() && character != '.').find_map(|word| {
            let mut parts = word.split('.').map(str::parse);
            Some(Self { major: parts.next()?.ok()?, minor: parts.next()?.ok()? })
        })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

#[cfg(test)]
mod tests {
    use super::Version;

    #[test]
    fn each_tool_s_own_wording_is_read() {
        for (printed, version) in [
            ("go version go1.19.8 linux/amd64", Some("1.19")),
            ("go version go1.21rc2 linux/arm64", Some("1.21")),
            ("go version devel go1.27-a1b2c3 Mon Jan 5", Some("1.27")),
            ("cargo 1.97.0-nightly (f2d3ce0bd 2026-03-21)", Some("1.97")),
            ("apt 2.6.1 (amd64)\nSupported modules:", Some("2.6")),
            ("11.19.1\n", Some("11.19")),
            ("go version devel +a1b2c3 linux/amd64", None),
        ] {
            assert_eq!(Version::first_in(printed).map(|found| found.to_string()).as_deref(), version);
        }
    }

    #[test]
    fn versions_are_ordered_as_numbers() {
        assert!(Version::first_in("3.9") < Version::first_in("3.10"));
        assert!(Version::first_in("7.18") < Version::first_in("10.0"));
    }
}
