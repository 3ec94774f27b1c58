//! Installs that run out of space. Shell scripts stand in for the clients, and fail in their words.

use crate::support::{expect_status, fake_tools::FakeTools};

/// The lines of standard error from the first error on, when `client` prints `failure` and fails.
/// Like micromamba, it prints nothing if it is told to be quiet.
fn errors(client: &str, failure: &str, host: &str) -> Vec<String> {
    let script = format!(
        r#"case "$*" in *version) echo 99.0; exit;; esac
case "$*" in *--quiet*) exit 1;; esac
echo 'Traceback (most recent call last):' >&2; echo "{failure}" >&2; exit 1"#
    );
    let tools = FakeTools::new(&[(client, &script)]);
    let said = expect_status(&mut tools.command(&format!("engines install {host}")), 1).stderr;
    let said = String::from_utf8(said).unwrap();
    said.lines().skip_while(|line| !line.starts_with("error: ")).map(str::to_owned).collect()
}

#[test]
fn the_cause_and_the_remedy_come_first_and_alone() {
    let pip = "OSError: [Errno 28] No space left on device";
    for (client, failure, host, package) in [
        ("python3", pip, "wasmtime", "wasmtime"),
        // Here the failed install is inside two others: py-rattler installs the Node whose npm fetches Bun.
        ("python3", pip, "bun", "py-rattler"),
        ("npm", "npm error nospc ENOSPC: no space left on device, write", "bun", "@oven/bun"),
        ("go", "write /go-build/a.o: no space left on device", "wazero", "github.com/tetratelabs/wazero"),
        ("micromamba", "error libmamba Could not write to file: No space left on device", "node", "nodejs"),
        ("cargo", "Error code 13: database or disk is full", "wasmer@newest", "wasmer-cli"),
    ] {
        let errors = errors(client, failure, host);
        let [error] = &errors[..] else { panic!("{errors:#?}") };
        assert!(error.starts_with("error: the disk that holds /"), "{error}");
        assert!(error.contains(&format!("so installing {package}")), "{error}");
        assert!(error.contains("free some space, or point "), "{error}");
    }
}

#[test]
fn a_quota_is_named_as_one() {
    let errors = errors("python3", "OSError: [Errno 122] Disk quota exceeded", "wasmtime");
    assert!(errors.len() == 1 && errors[0].starts_with("error: your disk quota is used up"), "{errors:#?}");
}

#[test]
fn any_other_failure_keeps_the_client_s_words() {
    let errors = errors("python3", "Connection refused", "wasmtime");
    assert_eq!(errors.last().unwrap(), "Connection refused");
}
