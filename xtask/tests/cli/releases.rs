//! `engines install --from-release`, against a server on the loopback address.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    os::unix::fs::PermissionsExt,
    path::PathBuf,
    sync::{Arc, Mutex},
    thread,
};

use flate2::{Compression, write::GzEncoder};

use crate::support::{Sandbox, expect_status};

const INSTALL: &str = "engines install wazero@2025 --from-release";

/// Answers every request with `body`, or with 404 if that is empty.
struct Makers {
    sandbox: Sandbox,
    address: String,
    body: Arc<Mutex<Vec<u8>>>,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Makers {
    fn serving(body: Vec<u8>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        let makers =
            Self { sandbox: Sandbox::new(), address, body: Arc::new(body.into()), requests: Arc::default() };
        let (body, requests) = (Arc::clone(&makers.body), Arc::clone(&makers.requests));
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten().take(20) {
                let head =
                    BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
                requests.lock().unwrap().push(head.collect::<Vec<_>>().remove(0));
                let body = body.lock().unwrap();
                let status = if body.is_empty() { "404 Not Found" } else { "200 OK" };
                write!(
                    stream,
                    "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
                    body.len()
                )
                .unwrap();
                stream.write_all(&body).unwrap();
            }
        });
        makers
    }

    fn run(&self, arguments: &str, status: i32) -> String {
        let mut command = self.sandbox.command(arguments);
        command
            .env("WASMGAP_CACHE", "cache")
            .env("WASMGAP_RELEASE_MIRROR", &self.address)
            .env("no_proxy", "127.0.0.1");
        let output = expect_status(&mut command, status);
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    }

    fn files_named(&self, name: &str) -> Vec<PathBuf> {
        let entries = walkdir::WalkDir::new(self.sandbox.path("")).into_iter().flatten();
        entries.filter(|entry| entry.file_name() == name).map(|entry| entry.into_path()).collect()
    }
}

/// Each entry is a name with its contents, or with `-> target` for a link.
fn tar_gz(entries: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (name, contents) in entries {
        let mut header = tar::Header::new_gnu();
        // Directly, because the library would refuse to write a bad name.
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_mode(0o755);
        let link = contents.strip_prefix("-> ");
        if let Some(target) = link {
            header.set_entry_type(tar::EntryType::Symlink);
            header.set_link_name(target).unwrap();
        }
        let bytes = if link.is_some() { &[] } else { contents.as_bytes() };
        header.set_size(bytes.len() as u64);
        header.set_cksum();
        archive.append(&header, bytes).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

#[test]
fn a_release_is_downloaded_once_and_only_when_asked_for() {
    let makers = Makers::serving(tar_gz(&[("top/bin/wavm", "program")]));
    assert!(makers.run("engines install wavm", 1).contains("--from-release"));
    assert!(makers.run("engines install wavm@all", 0).contains("skipped"));
    assert!(makers.requests.lock().unwrap().is_empty());

    makers.run("engines install wavm --from-release", 0);
    assert!(makers.run("engines install wavm", 0).contains("nightly-2026-04-05  installed"));
    let path = "github.com/WAVM/WAVM/releases/download/nightly%2F2026-04-05/wavm-nightly-2026-04-05-linux-x64.tar.gz";
    assert_eq!(*makers.requests.lock().unwrap(), [format!("GET /{path} HTTP/1.1")]);
}

#[test]
fn wasm2cs_archive_of_2024_is_completed_from_its_source() {
    let installed = ["bin/wasm2c", "include/wasm-rt.h", "share/wabt/wasm2c/wasm-rt-impl.c"];
    let source = ["wasm2c/wasm-rt-impl.c", "wasm2c/wasm-rt-impl-tableops.inc"];
    let makers = Makers::serving(Vec::new());
    // The tool's hash covers the runtime that modules are linked with, so it shows which copy was chosen.
    let hash_with = |include: &str| {
        let names = Vec::from_iter(installed.iter().chain(&source).map(|name| format!("wabt-1.0.35/{name}")));
        let entries = names.iter().map(|name| (&**name, if name.ends_with(".inc") { include } else { "" }));
        *makers.body.lock().unwrap() = tar_gz(&Vec::from_iter(entries));
        let _ = fs::remove_dir_all(makers.sandbox.path("cache"));
        makers.run("engines install wasm2c@2024 --from-release", 0);
        let cache = toolbox::Cache::at(&makers.sandbox.path("cache")).unwrap();
        let route = catalog::Route::to(&catalog::releases("wasm2c")[0], &cache);
        let host = wasm2c_host::Wasm2c::with_pipeline(wasm2c_host::Pipeline::Stock, route);
        harness::Host::install(&host, &cache).unwrap().tools["wasm2c's runtime"].clone()
    };
    assert_ne!(hash_with("one"), hash_with("another"));
    assert!(makers.requests.lock().unwrap()[1].contains("/wabt/archive/refs/tags/1.0.35.tar.gz"));
}

#[test]
fn without_debian_its_packages_are_skipped_with_the_way_round() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("apt-get"), "#!/bin/sh\necho http://127.0.0.1/ubuntu/\n").unwrap();
    fs::set_permissions(sandbox.path("apt-get"), fs::Permissions::from_mode(0o755)).unwrap();
    // As with `all`, a host that was not named by itself may be absent.
    for (hosts, status) in [("wasmedge@all", 0), ("wasmedge", 1)] {
        let mut install = sandbox.command(&format!("engines install {hosts}"));
        let output =
            expect_status(install.env("WASMGAP_CACHE", "cache").env("PATH", sandbox.path("")), status);
        let said = String::from_utf8(output.stdout).unwrap();
        assert!(
            said.contains("skipped") && said.contains("engines install wasmedge@2026 --from-release"),
            "{said}"
        );
    }
}

#[test]
fn the_first_checksum_binds_the_files_and_every_later_download() {
    let makers = Makers::serving(tar_gz(&[("wazero", "first")]));
    makers.run(INSTALL, 0);
    fs::write(&makers.files_named("wazero")[0], "changed").unwrap();
    assert!(makers.run("engines probe wazero@2025", 1).contains("have changed since they were unpacked"));

    fs::remove_dir_all(makers.sandbox.path("cache/tools")).unwrap();
    *makers.body.lock().unwrap() = tar_gz(&[("wazero", "second")]);
    assert!(makers.run(INSTALL, 1).contains("when it was first installed"));
    assert!(makers.files_named("wazero").is_empty());
}

#[test]
fn a_bad_download_leaves_nothing_behind_and_binds_nothing() {
    let makers = Makers::serving(Vec::new());
    let outside = makers.sandbox.path("outside");
    fs::create_dir(&outside).unwrap();
    let link = format!("-> {}", outside.display());
    for (body, phrase) in [
        (Vec::new(), "404"),
        (b"<html>rate limited</html>".to_vec(), "not a .tar.gz"),
        (tar_gz(&[("wazero", &"cut short ".repeat(999))])[..60].to_vec(), "cannot unpack"),
        (tar_gz(&[("../../../../wazero", "escapes")]), "outside"),
        (tar_gz(&[("door", &link), ("door/wazero", "escapes")]), "outside"),
        (tar_gz(&[("wazero", &link)]), "outside"),
    ] {
        *makers.body.lock().unwrap() = body;
        let said = makers.run(INSTALL, 1);
        assert!(said.contains(phrase) && makers.files_named("wazero").is_empty(), "{phrase}: {said}");
    }
    *makers.body.lock().unwrap() = tar_gz(&[("wazero", "whole")]);
    makers.run(INSTALL, 0);
}
