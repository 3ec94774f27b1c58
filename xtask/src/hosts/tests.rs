use super::*;

/// Each selected host with the version that it is expected to run, on an empty cache.
fn selection(names: &str) -> Result<Vec<String>> {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::at(folder.path()).unwrap();
    let names: Vec<String> = names.split(',').map(str::to_owned).collect();
    let describe = |host: Selected| match host.choice {
        Choice::Catalogued(family, selection) => {
            format!("{}@{}", family.name(), selection.route.version(&cache).unwrap_or("path".into()))
        }
        other => other.host().name(),
    };
    Ok(without_stand_ins(select(&names, &Config::default(), &cache)?).into_iter().map(describe).collect())
}

#[test]
fn a_year_or_a_version_selects_a_release() {
    for (typed, host) in [
        ("wasmtime", "wasmtime@46.0.1"),
        ("Wasmtime@2024", "wasmtime@22.0.0"),
        ("wasmtime@v34.0.0", "wasmtime@34.0.0"),
        ("wasmtime@40.0.0", "wasmtime@40.0.0"),
        ("wasmtime@newest", "wasmtime@51.0.0"),
        ("wasmtime@path", "wasmtime@path"),
        ("wasmer", "wasmer-cranelift@7.1.0"),
        ("wasmer_llvm@7.1.0", "wasmer-llvm@7.1.0"),
        ("node-cold@24.3.0", "node-cold@24.3.0"),
    ] {
        assert_eq!(selection(typed).unwrap(), [host]);
    }
}

#[test]
fn the_nearest_release_stands_in_under_its_true_version() {
    assert_eq!(
        selection("wasmer@6.0.1,wasmedge@2024").unwrap(),
        ["wasmer-cranelift@6.0.0", "wasmedge@0.14.1"]
    );
    assert_eq!(selection("wasmedge@all").unwrap(), ["wasmedge@0.14.1", "wasmedge@0.17.1"]);
}

#[test]
fn all_is_every_runtime_at_its_best() {
    let hosts = selection("all@2026").unwrap();
    let names: Vec<&str> = hosts.iter().filter_map(|host| host.split('@').next()).collect();
    assert_eq!(
        names.join(" ").replace(" wamr-segue", ""),
        "wasm2c wasm2c-tuned wasmtime wasmer-cranelift wasmer-llvm wamr wasmedge wavm wazero node bun"
    );
    assert_eq!(
        selection("all@all").unwrap().iter().filter(|host| host.starts_with("wasm2c-tuned")).count(),
        1
    );
}

#[test]
fn a_group_selects_its_hosts_of_that_year() {
    assert_eq!(
        selection("Interpreters").unwrap(),
        [
            "wasmtime-pulley@46.0.1",
            "wamr-interpreter@main-2026-06-30",
            "wazero-interpreter@1.12.0",
            "wasmi@2.0.0"
        ]
    );
    assert_eq!(selection("browsers").unwrap(), ["node@26.2.0", "bun@1.3.14", "spidermonkey@140.17.0"]);
    assert_eq!(selection("browsers@2024").unwrap(), ["node@22.3.0", "bun@1.1.16"]);
}

#[test]
fn a_users_own_host_keeps_a_name_that_was_built_in_later() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("wasmgap.toml");
    std::fs::write(&file, "[hosts.wasmi]\nrun = 'wasmi {module}'").unwrap();
    let (config, cache) = (read_config(Some(&file)).unwrap(), Cache::at(folder.path()).unwrap());
    assert!(matches!(select(&["wasmi".to_owned()], &config, &cache).unwrap()[0].choice, Choice::Own(_)));
}

#[test]
fn an_unknown_host_gets_the_nearest_name_if_one_is_near() {
    for (typed, nearest) in [
        ("wasmtiem@2024", Some("wasmtime")),
        ("Pulley", Some("wasmtime-pulley")),
        ("firefox", Some("spidermonkey")),
        ("browser", Some("browsers")),
        ("chicory", None),
        ("", None),
    ] {
        let message = selection(typed).unwrap_err().to_string();
        let suggested = message.split_once("did you mean ").and_then(|(_, rest)| rest.split('?').next());
        assert_eq!(suggested, nearest, "{message}");
        assert!(message.contains("wasmgap.toml"), "{message}");
    }
}

#[test]
fn a_mistake_lists_the_choices() {
    for (typed, expected) in [
        ("wasm3", "wasmer-llvm"),
        ("node@2023", "2025 (24.3.0)"),
        ("wasmer@5.0.0", "2026 (7.1.0)"),
        ("all@7.1.0", "2024, 2025"),
        ("native@2026", "without @"),
    ] {
        assert!(selection(typed).unwrap_err().to_string().contains(expected), "{typed}");
    }
}

#[test]
fn the_articles_protocol_leaves_node_its_own_tiers() {
    let cache = Cache::from_env().unwrap();
    let node = select(&["node".to_owned()], &Config::default(), &cache).unwrap().remove(0).choice;
    let program = harness::probe::program(None, &cache).unwrap();
    let is_forced = |protocol| {
        let host = node.host_under(protocol);
        assert_eq!(host.name(), "node");
        host.prepare(&program, &cache).unwrap().flags.concat().contains("--wasm-tiering-budget")
    };
    assert_eq!([Protocol::Paired, Protocol::Article].map(is_forced), [true, false]);
}
