use super::*;

fn with_empty_cache(test: impl FnOnce(&Cache)) {
    let folder = tempfile::tempdir().unwrap();
    test(&Cache::at(folder.path()).unwrap());
}

#[test]
fn a_stand_in_warns_and_duplicates_the_release_that_it_borrows() {
    with_empty_cache(|cache| {
        let selected = Selector::parse("WasmEdge@all").select("wasmedge", cache).unwrap();
        let [of_2024, of_2025, of_2026] = &selected[..] else { panic!("{selected:?}") };
        assert_eq!(
            of_2024.stand_in_warning("wasmedge", cache).unwrap(),
            "no registry has wasmedge 0.14.0, so 0.14.1 stands in"
        );
        assert_eq!(of_2025.stand_in_warning("wasmedge", cache), None);
        assert!(of_2024.duplicates(of_2025) && !of_2025.duplicates(of_2024) && !of_2024.duplicates(of_2026));
    });
}

#[test]
fn all_takes_only_the_releases_that_a_host_offers_it() {
    with_empty_cache(|cache| {
        let count =
            |typed, in_all| Selector::parse(typed).select_for_all("wasm2c", in_all, cache).unwrap().len();
        let offers = [InAll::EveryRelease, InAll::DefaultRelease, InAll::Never];
        assert_eq!(offers.map(|in_all| count("all@all", in_all)), [3, 1, 0]);
        assert_eq!(offers.map(|in_all| count("all@2024", in_all)), [1, 0, 0]);
        assert_eq!(offers.map(|in_all| count("all", in_all)), [1, 1, 0]);
    });
}
