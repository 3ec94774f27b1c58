//! The released interface, used as an outside program would use it.

#![expect(deprecated, reason = "these are the tests of the deprecated functions")]

use std::fs;

use engine_hosts::{Engine, Files, Kind, Release, Route, releases};
use harness::Host;
use toolbox::Cache;

#[test]
fn a_release_leads_to_a_route_and_a_host() {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::at(folder.path()).unwrap();
    let release: &'static Release = &releases("wasmtime")[2];
    assert_eq!((release.selector().as_str(), release.packaged_version()), ("2026", Some("46.0.1")));
    assert_eq!(releases("wamr")[2].packaged_version(), Some("main-2026-06-30"));

    let route = Route::to(release, &cache);
    assert_eq!(route, Route::Registry(release.clone()));
    assert_eq!((route.version(&cache).unwrap().as_str(), route.is_installed(&cache)), ("46.0.1", false));
    let host = Engine::new(Kind::named("wasmtime").unwrap(), route);
    assert_eq!((host.name().as_str(), host.release().unwrap().year), ("wasmtime", Some(2026)));
}

#[test]
fn a_change_to_a_public_field_takes_effect() {
    let mut release = releases("wasmtime")[2].clone();
    release.version = "45.0.0".to_owned();
    assert!(release.place().is_none());
    assert!(release.archives().unwrap().urls[0].contains("v45.0.0"));
}

#[test]
fn files_are_found_in_a_folder_of_the_callers() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("engine"), "").unwrap();
    let files = Files { folder: folder.path().to_owned(), version: "1".to_owned(), helper: None };
    assert_eq!(files.find("engine").unwrap(), folder.path().join("engine"));
    assert!(files.of_helper().is_none());
}
