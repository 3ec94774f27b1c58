//! Deciding what is right where no native program says so.

/// The largest group of items that agree with each other. It is empty if two groups tie.
pub(crate) fn largest_group<T>(items: &[T], agree: impl Fn(&T, &T) -> bool) -> Vec<&T> {
    let votes = |one: &T| items.iter().filter(|other| agree(one, other)).count();
    let most = items.iter().map(votes).max().unwrap_or_default();
    let leaders = Vec::from_iter(items.iter().filter(|item| votes(item) == most));
    if leaders.len() == most { leaders } else { Vec::new() }
}
