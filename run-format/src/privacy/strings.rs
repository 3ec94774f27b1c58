//! Changing every string of a stored value, whatever its type.

use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

/// `change` gets the names of the fields that lead to a string, and the string.
pub(super) fn replace<T>(whole: &T, change: impl Fn(&[&str], &str) -> String) -> T
where
    T: Clone + Serialize + DeserializeOwned,
{
    let mut json = serde_json::to_value(whole).expect("every part of a run can be written as JSON");
    let mut changes = Vec::new();
    find(&json, "", &[], &change, &mut changes);
    let mut changed = whole.clone();
    for (pointer, text) in changes {
        let before = put(&mut json, &pointer, Value::String(text));
        // JSON also writes an enum's variant as a string. It is no text of the user's, and cannot be read once changed.
        match T::deserialize(&json) {
            Ok(readable) => changed = readable,
            Err(_) => drop(put(&mut json, &pointer, before)),
        }
    }
    changed
}

fn put(json: &mut Value, pointer: &str, value: Value) -> Value {
    std::mem::replace(json.pointer_mut(pointer).expect("`find` made the pointer from this JSON"), value)
}

/// Adds the JSON pointer of each string that changes, with its new text.
fn find(
    json: &Value,
    pointer: &str,
    fields: &[&str],
    change: &impl Fn(&[&str], &str) -> String,
    changes: &mut Vec<(String, String)>,
) {
    match json {
        Value::String(text) => {
            let changed = change(fields, text);
            if changed != *text {
                changes.push((pointer.to_owned(), changed));
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate().filter(|(_, item)| !item.is_number()) {
                find(item, &format!("{pointer}/{index}"), fields, change, changes);
            }
        }
        Value::Object(members) => {
            for (name, member) in members {
                let pointer = format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1"));
                find(member, &pointer, &[fields, &[name]].concat(), change, changes);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
