//! Which function a sample is charged to, so that two builds that inline differently are compared like with like.
//!
//! A function stands for itself where both builds call it. Anywhere else it is part of its caller.

use std::collections::{HashMap, HashSet};

use run_format::profile::{Frame, Owner, Profile, Stack};

use crate::routines;

/// A function this small that is called through a pointer costs little more than the call.
const TINY_BYTES: u64 = 96;
/// Each round settles one more level of functions that only one build inlined.
const ROUNDS: usize = 3;
/// A little time in functions that the other build never ran is chance. More is another implementation.
const OTHER_IMPLEMENTATION_SHARE: f64 = 0.2;

/// The two profiles, by [`REFERENCE`] and [`ROW`].
pub(crate) struct Matching<'a> {
    sides: [Side<'a>; 2],
    /// Functions that are only the targets of the row's indirect calls, and are charged to the dispatcher.
    tiny_targets: HashSet<Key>,
}

pub(crate) const REFERENCE: usize = 0;
pub(crate) const ROW: usize = 1;

/// The same for a function in both profiles.
pub(crate) type Key = u32;

struct Side<'a> {
    profile: &'a Profile,
    /// By frame. `None` for all but the program's own functions.
    keys: Vec<Option<Key>>,
    sampled: HashSet<Key>,
    /// A JIT may inline any call of the module's and leave no trace, so only the calls that were sampled count.
    is_jit: bool,
    /// A caller and its callee, as the machine code or the module has them.
    direct_calls: HashSet<(Key, Key)>,
    /// The same, with the calls from functions that are charged to that caller.
    calls: HashSet<(Key, Key)>,
    /// Functions under which much of the time goes to code that the other build never ran.
    diverging: HashSet<Key>,
}

/// The function that a sample is charged to.
pub(crate) struct Charge {
    /// Its place in the stack.
    pub(crate) depth: usize,
    pub(crate) key: Key,
    /// The sample is in a tiny function that it called through a pointer.
    pub(crate) is_dispatch: bool,
}

impl<'a> Matching<'a> {
    pub(crate) fn new(profiles: [&'a Profile; 2]) -> Self {
        let mut keys = HashMap::new();
        let mut key_of = |name: &str, profile: &Profile| {
            let next = keys.len() as Key;
            *keys.entry(spelling(name, profile)).or_insert(next)
        };
        let sides = profiles.map(|profile| {
            let is_own =
                |frame: &Frame| frame.owner == Owner::Program && routines::cause_of(&frame.name).is_none();
            let keys = Vec::from_iter(
                profile.frames.iter().map(|frame| is_own(frame).then(|| key_of(&frame.name, profile))),
            );
            let mut calls = HashSet::new();
            for (frame, caller) in
                profile.frames.iter().zip(&keys).filter_map(|(frame, key)| Some((frame, (*key)?)))
            {
                calls.extend(frame.callees.iter().map(|callee| (caller, key_of(callee, profile))));
            }
            let sampled = keys.iter().flatten().copied().collect();
            let mut stacks = profile.runs.iter().flat_map(|run| &run.stacks);
            let is_jit = profile.module.is_some() && stacks.all(|(stack, _)| stack.operations.is_none());
            let certain = if is_jit { HashSet::new() } else { calls.clone() };
            Side {
                profile,
                keys,
                sampled,
                is_jit,
                direct_calls: calls,
                calls: certain,
                diverging: HashSet::new(),
            }
        });
        let mut matching = Self { tiny_targets: sides[ROW].tiny_targets(), sides };
        for side in [REFERENCE, ROW] {
            matching.sides[side].diverging = matching.diverging(side);
        }
        for side in [REFERENCE, ROW].repeat(ROUNDS) {
            let mut calls = Vec::new();
            for (stack, _) in matching.sides[side].stacks() {
                matching.walk(side, stack, |caller, callee| calls.push((caller, callee)));
            }
            matching.sides[side].calls.extend(calls);
        }
        matching
    }

    /// `None` if the stack has none of the program's functions.
    pub(crate) fn charge(&self, side: usize, stack: &Stack) -> Option<Charge> {
        // A stack that is cut short may hold only functions that the other build lacks.
        let outermost = || self.sides[side].functions(stack).next();
        let unmatched = || outermost().map(|(depth, key)| Charge { depth, key, is_dispatch: false });
        self.walk(side, stack, |_, _| {}).or_else(unmatched)
    }

    /// The function that was running, for builds whose names cannot be matched.
    pub(crate) fn innermost(&self, side: usize, stack: &Stack) -> Option<Charge> {
        self.sides[side].functions(stack).last().map(|(depth, key)| Charge { depth, key, is_dispatch: false })
    }

    /// Goes from the outermost function inwards, and tells `visit` of each call on the way.
    fn walk(&self, side: usize, stack: &Stack, mut visit: impl FnMut(Key, Key)) -> Option<Charge> {
        let (own, other) = (&self.sides[side], &self.sides[1 - side]);
        let (mut charge, mut parent) = (None::<Charge>, None);
        for (depth, key) in own.functions(stack) {
            let is_direct =
                parent.replace(key).is_some_and(|parent| own.direct_calls.contains(&(parent, key)));
            let stands_alone = match &mut charge {
                None => other.sampled.contains(&key),
                Some(charge) if self.tiny_targets.contains(&key) => {
                    charge.is_dispatch = true;
                    false
                }
                Some(Charge { key: caller, .. }) => {
                    visit(*caller, key);
                    match other.sampled.contains(&key) {
                        true => !is_direct || other.calls.contains(&(*caller, key)),
                        false => {
                            !other.is_jit
                                && other.direct_calls.contains(&(*caller, key))
                                && !other.diverging.contains(caller)
                        }
                    }
                }
            };
            if stands_alone {
                charge = Some(Charge { depth, key, is_dispatch: false });
            }
        }
        charge
    }

    fn diverging(&self, side: usize) -> HashSet<Key> {
        let (own, other) = (&self.sides[side], &self.sides[1 - side]);
        let mut counts = HashMap::<Key, [f64; 2]>::new();
        for (stack, count) in own.stacks() {
            let functions = Vec::from_iter(own.functions(stack).map(|(_, key)| key));
            if let Some(shared) = functions.iter().rposition(|key| other.sampled.contains(key)) {
                counts.entry(functions[shared]).or_default()[usize::from(shared + 1 < functions.len())] +=
                    f64::from(*count);
            }
        }
        counts.retain(|_, [shared, unshared]| *unshared > OTHER_IMPLEMENTATION_SHARE * (*shared + *unshared));
        counts.into_keys().collect()
    }
}

impl Side<'_> {
    fn stacks(&self) -> impl Iterator<Item = &(Stack, u32)> {
        self.profile.runs.iter().flat_map(|run| &run.stacks)
    }

    /// The program's functions in a stack, each with its depth.
    fn functions(&self, stack: &Stack) -> impl Iterator<Item = (usize, Key)> {
        stack
            .frames
            .iter()
            .enumerate()
            .filter_map(|(depth, &frame)| Some((depth, self.keys[frame as usize]?)))
    }

    fn tiny_targets(&self) -> HashSet<Key> {
        let called_directly: HashSet<Key> = self.direct_calls.iter().map(|&(_, callee)| callee).collect();
        let is_tiny =
            |frame: &Frame| frame.bytes.is_some_and(|bytes| bytes <= TINY_BYTES) && frame.callees.is_empty();
        let tiny = self.profile.frames.iter().zip(&self.keys).filter(|(frame, _)| is_tiny(frame));
        tiny.filter_map(|(_, key)| *key).filter(|key| !called_directly.contains(key)).collect()
    }
}

pub(crate) fn is_index(name: &str) -> bool {
    name.starts_with("func[")
}

/// Demanglers space their punctuation differently, and Go's linker replaces it in a module.
fn spelling(name: &str, profile: &Profile) -> String {
    let mut spelling =
        Vec::from_iter(name.chars().map(|letter| if letter.is_alphanumeric() { letter } else { '_' }));
    spelling.dedup_by(|this, last| *this == '_' && *last == '_');
    let module = profile.module.as_ref().filter(|_| is_index(name));
    String::from_iter(spelling) + module.map_or("", |module| &module.hash)
}
