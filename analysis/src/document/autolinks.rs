//! Finding the words that GitHub would turn into a mention, a link or an emoji.
//!
//! GitHub looks for most of these after it has rendered the Markdown, so a backslash does not stop it. A code span does.

/// The fewest digits by which GitHub knows a commit.
const SHORTEST_COMMIT: usize = 7;
/// The emoji whose names have no letter.
const NUMBERED_EMOJI: [&str; 4] = ["+1", "-1", "100", "1234"];

/// Whether a character can be part of such a word. None of these has a meaning in a code span, even in a table.
pub(super) fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || "@#:/.-_+".contains(character)
}

pub(super) fn is_linked(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    let is_address = word.contains("://") || word.contains("www.");
    let is_issue = ["#", "gh-"].iter().any(|mark| {
        word.split(mark).skip(1).any(|after| after.starts_with(|first: char| first.is_ascii_digit()))
    });
    let has_linked_at = word.match_indices('@').any(|(at, _)| is_linked_at(&word[..at], &word[at + 1..]));
    is_address || is_issue || has_linked_at || has_emoji(&word)
}

/// A mention, an e-mail address or `owner/repository@commit`. A release, such as `wasmtime@46.0.1`, is none of them.
fn is_linked_at(before: &str, after: &str) -> bool {
    let name = after.split(['@', '#', ':', '/', '+']).next().unwrap_or_default().trim_end_matches('.');
    let is_mention = !name.is_empty() && !before.ends_with(|last: char| last.is_ascii_alphanumeric());
    let is_mail = name.contains('.') && name.ends_with(char::is_alphabetic);
    let is_commit = name.bytes().take_while(u8::is_ascii_hexdigit).count() >= SHORTEST_COMMIT;
    is_mention || is_mail || is_commit
}

/// A name between colons, which a path such as `std::thread::spawn` has too.
fn has_emoji(word: &str) -> bool {
    let Some((before_last_colon, _)) = word.rsplit_once(':') else { return false };
    let is_name = |name: &str| name.contains(char::is_alphabetic) || NUMBERED_EMOJI.contains(&name);
    before_last_colon.split(':').skip(1).any(is_name)
}
