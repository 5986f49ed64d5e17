//! Scripts as editors and shells save them.

use std::fs;

use crate::{assert_says, empty_folder, run};

const SCRIPT: &str = "topic t  # 主题\nproduce t \\\n  '消息 🌊' b\nexpect leo t-0 = 2\n";

#[test]
fn every_encoding_gives_the_same_run() {
    let clean = run(&["-", "--json"], SCRIPT).json();
    assert_says(clean["commands"][1]["output"].as_str().unwrap(), "消息 🌊");
    let windows = format!("\u{feff}{}", SCRIPT.replace('\n', "\r\n"));
    let utf16 = |unit: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(unit).collect();
    let path = empty_folder("encodings").join("my script.tide");
    for bytes in [windows.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        fs::write(&path, &bytes).unwrap();
        assert_eq!(run(&[path.to_str().unwrap(), "--json"], "").json(), clean);
        assert_eq!(run(&["-", "--json"], bytes).json(), clean);
    }
}

#[test]
fn another_encoding_is_refused_with_its_line() {
    let ran = run(&["-"], b"topic t\nproduce t caf\xe9\n");
    assert_eq!(ran.status, 2);
    assert_says(&ran.stderr, "line 2");
    assert_says(&ran.stderr, "UTF-8");
}

#[test]
fn a_missing_file_is_named() {
    let ran = run(&["no-such.tide"], "");
    assert_eq!(ran.status, 2);
    assert_says(&ran.stderr, "no-such.tide");
}

#[test]
fn an_empty_script_gives_the_default_cluster() {
    let ran = run(&["-", "--json"], "");
    assert_eq!((ran.status, &ran.json()["nodes"]["b2"]["state"]), (0, &"up".into()));
}
