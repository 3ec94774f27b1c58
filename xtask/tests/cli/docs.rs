//! The docs' tables and charts are those of the runs in `results/`.
//!
//! A table stands after `<!-- report ARGUMENTS: the start of its heading -->`, and a chart's link after
//! `<!-- report ARGUMENTS: chart NAME -->`. `UPDATE_DOCS=1 cargo test --test cli docs::` rewrites them.
//! `, only TEXT` after a heading keeps the table's lines that have that text. `, without A and B` then drops the
//! columns that are headed A and B.

use std::{
    collections::HashMap,
    env, fs,
    path::{Path, PathBuf},
};

use crate::support::Sandbox;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn without_columns(table: &str, headings: &str) -> String {
    let mut rows: Vec<Vec<&str>> = table.lines().map(|line| line.split('|').collect()).collect();
    for heading in headings.split_terminator(" and ") {
        let column = rows[0].iter().position(|cell| cell.trim() == heading).expect(heading);
        for row in &mut rows {
            row.remove(column);
        }
    }
    rows.iter().map(|row| row.join("|") + "\n").collect()
}

/// By their arguments: the Markdown, and a folder with the page.
#[derive(Default)]
struct Reports(HashMap<String, (String, Sandbox)>);

impl Reports {
    fn of(&mut self, arguments: &str) -> &(String, Sandbox) {
        self.0.entry(arguments.to_owned()).or_insert_with(|| {
            let sandbox = Sandbox::new();
            let mut command = sandbox.command(&format!("report {arguments} --html"));
            let output = command.arg(sandbox.path("page.html")).current_dir(root()).output().unwrap();
            assert_ne!(output.status.code(), Some(2), "{}", String::from_utf8_lossy(&output.stderr));
            (String::from_utf8(output.stdout).unwrap(), sandbox)
        })
    }

    /// Each file that `doc` stands for, with what it should hold.
    fn files_of(&mut self, doc: &Path, text: &str) -> Vec<(PathBuf, String)> {
        let (mut files, mut fresh, mut lines) = (Vec::new(), String::new(), text.lines().peekable());
        while let Some(line) = lines.next() {
            fresh += &format!("{line}\n");
            let Some(marker) = line.strip_prefix("<!-- report ") else { continue };
            let (arguments, wanted) = marker.trim_end_matches(" -->").split_once(": ").expect(line);
            if let Some(chart) = wanted.strip_prefix("chart ") {
                // Only a page takes runs of several workloads.
                let (_, page) = self.of(arguments);
                let link =
                    lines.peek().and_then(|link| link.rsplit_once("](")).expect(line).1.trim_end_matches(')');
                files.push((
                    doc.with_file_name(link),
                    fs::read_to_string(page.path(&format!("page-{chart}.svg"))).expect(line),
                ));
            } else {
                let (markdown, _) = self.of(&format!("{arguments} --format markdown"));
                let (wanted, columns) = wanted.split_once(", without ").unwrap_or((wanted, ""));
                let (wanted, text) = wanted.split_once(", only ").unwrap_or((wanted, ""));
                let (_, section) = markdown.split_once(&format!("## {wanted}")).expect(line);
                let table = section.split("\n\n").find(|block| block.starts_with('|')).expect(line);
                let table = without_columns(table, columns);
                while lines.next_if(|old| old.starts_with('|')).is_some() {}
                let kept =
                    table.lines().enumerate().filter(|(number, line)| *number < 2 || line.contains(text));
                fresh.extend(kept.map(|(_, line)| format!("{line}\n")));
            }
        }
        files.push((doc.to_owned(), fresh));
        files
    }
}

#[test]
fn the_docs_show_the_stored_runs() {
    let manual = fs::read_dir(root().join("docs")).unwrap().map(|file| file.unwrap().path());
    let docs =
        manual.filter(|path| path.extension() == Some("md".as_ref())).chain([root().join("README.md")]);
    let mut reports = Reports::default();
    for doc in docs {
        for (path, fresh) in reports.files_of(&doc, &fs::read_to_string(&doc).unwrap()) {
            if fs::read_to_string(&path).ok().as_ref() != Some(&fresh) {
                let remedy =
                    "run `UPDATE_DOCS=1 cargo test --test cli docs::`, and reread the text around it";
                assert!(
                    env::var_os("UPDATE_DOCS").is_some(),
                    "{} differs from results/; {remedy}",
                    path.display()
                );
                fs::write(path, fresh).unwrap();
            }
        }
    }
    for run in fs::read_dir(root().join("results")).unwrap() {
        let name = format!("results/{}", run.unwrap().file_name().display());
        assert!(reports.0.keys().any(|arguments| arguments.contains(&name)), "no doc shows {name}");
    }
}

#[test]
fn a_table_that_was_edited_is_noticed() {
    let text = "<!-- report results/tuning: libsodium -->\n| Rank |\n| 0.5 |\n\nText.\n";
    let (_, fresh) = &Reports::default().files_of(Path::new("doc.md"), text)[0];
    assert!(
        fresh.contains("| 1 | native | 1.000 |")
            && !fresh.contains("| 0.5 |")
            && fresh.ends_with("|\n\nText.\n")
    );
}
