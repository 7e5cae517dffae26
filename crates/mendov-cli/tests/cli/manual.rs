//! The manual's worked examples and links. A block headed by a file name is saved; in a `console` block, each
//! line after `$` must print the lines below it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::sandbox::{Sandbox, in_repository};

/// The files `docs/*.md`.
fn pages() -> Vec<PathBuf> {
    let paths = std::fs::read_dir(in_repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "md")).collect()
}

fn read(page: &Path) -> String {
    std::fs::read_to_string(page).unwrap()
}

fn name(page: &Path) -> String {
    page.file_name().unwrap().display().to_string()
}

/// A number's last digits depend on the processor.
fn rounded(text: &str) -> String {
    let cell =
        |cell: &str| cell.trim().parse::<f64>().map_or(cell.into(), |number| format!("{number:.10e}\t"));
    text.trim_end().split_inclusive(['\t', '\n']).map(cell).collect()
}

fn follow(text: &str) {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("cp {:?}/* .", in_repository("examples")));
    let mut commands = 0;
    for (heading, body) in text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
        if let Some((_, name)) = heading.split_once(' ') {
            sandbox.write(name, body);
        }
        for (command, expected) in
            format!("\n{body}").split("\n$ ").skip(1).map(|step| step.split_once('\n').unwrap_or((step, "")))
        {
            assert_eq!(rounded(&sandbox.ok(command)), rounded(expected), "{command}");
            commands += 1;
        }
    }
    assert!(commands > 0);
}

/// Each page has a thread of its name, so a failure names the page and does not hide those of the others.
#[test]
fn every_example_prints_what_its_page_shows() {
    let mut runs = Vec::new();
    for page in pages() {
        let text = read(&page);
        if text.contains("```console") {
            runs.push(std::thread::Builder::new().name(name(&page)).spawn(move || follow(&text)).unwrap());
        }
    }
    assert!(!runs.is_empty());
    let failures = runs.into_iter().filter_map(|run| run.join().err()).count();
    assert_eq!(failures, 0);
}

/// What lies outside the code that `mark` opens and closes.
fn outside(mark: &str, text: &str) -> String {
    text.split(mark).step_by(2).collect()
}

/// The target of each link and picture.
fn targets(text: &str) -> Vec<String> {
    let prose = outside("`", &outside("```", text));
    prose.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0.to_owned())).collect()
}

/// The anchors that GitHub gives the headings. One that comes again gets `-1`, `-2` and so on.
fn anchors(text: &str) -> HashSet<String> {
    let mut anchors = HashSet::new();
    for heading in outside("```", text).lines().filter(|line| line.starts_with('#')) {
        let mut first = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        first.retain(|character| character.is_alphanumeric() || "-_".contains(character));
        let (mut anchor, mut repeats) = (first.clone(), 0);
        while !anchors.insert(anchor) {
            repeats += 1;
            anchor = format!("{first}-{repeats}");
        }
    }
    anchors
}

fn resolves(page: &Path, target: &str) -> bool {
    let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
    let path = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
    path.exists() && (anchor.is_empty() || anchors(&read(&path)).contains(anchor))
}

#[test]
fn every_relative_link_resolves() {
    let mut links = Vec::new();
    for page in pages().into_iter().chain([in_repository("README.md")]) {
        let relative = targets(&read(&page)).into_iter().filter(|target| !target.contains("://"));
        links.extend(relative.map(|target| (page.clone(), target)));
    }
    assert!(!links.is_empty());
    let broken = links.iter().filter(|(page, target)| !resolves(page, target));
    let broken: Vec<_> = broken.map(|(page, target)| format!("{}: {target}", name(page))).collect();
    assert!(broken.is_empty(), "{broken:#?}");
}
