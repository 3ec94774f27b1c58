//! What to say about a name that is no host's.

use harness::spelling;

use super::groups::Group;

/// Engines, browsers and programs that people know a host by.
const OTHER_NAMES: [(&str, &str); 8] = [
    ("v8", "node"),
    ("chrome", "node"),
    ("jsc", "bun"),
    ("javascriptcore", "bun"),
    ("safari", "bun"),
    ("firefox", "spidermonkey"),
    ("mozjs", "spidermonkey"),
    ("iwasm", "wamr"),
];

pub(super) fn message(name: &str, hosts: &[String]) -> String {
    let groups = Group::EVERY.map(Group::name);
    let known: Vec<&str> = hosts.iter().map(String::as_str).chain(groups).collect();
    let suggestion = nearest(name, &known).map(|nearest| format!(" (did you mean {nearest}?)"));
    format!(
        "unknown host {name:?}{}; the hosts are {}, and the groups are {}; to add another runtime, give it a \
         [hosts.NAME] table in wasmgap.toml",
        suggestion.unwrap_or_default(),
        hosts.join(", "),
        groups.join(", ")
    )
}

fn nearest<'a>(name: &str, known: &[&'a str]) -> Option<&'a str> {
    if let Some((_, host)) = OTHER_NAMES.iter().find(|(other, _)| *other == name) {
        return Some(host);
    }
    // People also type a part alone, such as `pulley` or `wasmer`. A whole name that is as near comes first.
    let wholes = known.iter().map(|&host| (spelling(host), host));
    let parts = known.iter().flat_map(|&host| host.split('-').map(move |part| (spelling(part), host)));
    let distances = wholes.chain(parts).map(|(text, host)| (strsim::osa_distance(name, &text), host));
    // One mistake in three letters is about the most that is still a slip.
    let (distance, host) = distances.min_by_key(|&(distance, _)| distance)?;
    (distance <= name.len().div_ceil(3)).then_some(host)
}
