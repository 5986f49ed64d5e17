//! `tideline check` and `tideline grade`.

use std::fs;

use crate::{assert_says, empty_folder, tideline};

const EXERCISE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../www/exercises/keep-order.md");

fn hand_in(name: &str, work: &str) -> String {
    let set_up =
        "cluster --profile 0.10\ntopic visits --partitions 3\nproduce visits hello --key bob";
    format!(
        "# Tideline hand-in, format 1\n# exercise: keep-order\n# name: {name}\n{set_up}\n{work}\n"
    )
}

#[test]
fn bad_hand_ins_do_not_stop_the_rest() {
    let folder = empty_folder("grade");
    let right = "produce visits in buy out --key bob";
    fs::create_dir_all(folder.join("class/7")).unwrap();
    let files: [(&str, Vec<u8>); 7] = [
        ("1.tide", vec![0x89, b'P', b'N', b'G', 0xff]),
        ("2.tide", hand_in("Wrong", "produce visits in buy out").into()),
        ("3.tide", hand_in("Forbidden", "produce visits in buy out --partition 0").into()),
        ("4.tide", hand_in("Changed", right).replace("partitions 3", "partitions 4").into()),
        ("5.tide", hand_in("Endless", "wait 30d").into()),
        ("6.tide", hand_in("Typo", "prodce visits in").into()),
        ("7/right.tide", hand_in("=Right", right).into()),
    ];
    for (name, bytes) in files {
        fs::write(folder.join("class").join(name), bytes).unwrap();
    }
    let [class, absent, csv] =
        ["class", "absent", "marks.csv"].map(|it| folder.join(it).display().to_string());
    let ran =
        tideline(&["grade", EXERCISE, &class, &absent, "--csv", &csv, "--time-limit", "2"], "");
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    let wanted = [
        ("unreadable", "not UTF-8"),
        ("failed", "(log visits-0 is hello,out)"),
        ("rejected", "--partition 0` is not allowed"),
        ("rejected", "The set-up was changed"),
        ("rejected", "too long"),
        ("unreadable", "line 7: There is no command `prodce`"),
        ("passed", "=Right"),
        ("unreadable", "cannot read"),
    ];
    let csv = fs::read_to_string(csv).unwrap();
    for report in [&ran.stdout, &csv] {
        let rows: Vec<&str> = report.lines().skip(1).collect();
        for (index, (result, why)) in wanted.into_iter().enumerate() {
            assert_says(rows[index], result);
            assert_says(rows[index], why);
        }
    }
    assert_says(&ran.stdout, "1 of 8 passed.");
}

#[test]
fn a_broken_exercise_is_refused_with_its_line() {
    let broken = fs::read_to_string(EXERCISE).unwrap().replace("leo visits-1", "loe visits-1");
    assert_eq!(tideline(&["check", EXERCISE], "").stdout, "keep-order: ok\n");
    for (arguments, status) in [(&["check", "-"][..], 1), (&["grade", "-", "any.tide"], 2)] {
        let ran = tideline(arguments, &broken);
        assert_eq!((ran.status, &*ran.stdout), (status, ""));
        assert_says(&ran.stderr, "line 26: There is no condition `loe`");
    }
}
