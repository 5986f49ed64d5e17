//! Reading and editing, by the rules of `java.util.Properties`.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tideline_properties::{Properties, Scope, Settings};
use tideline_protocol::Release;

fn read(bytes: impl AsRef<[u8]>) -> Vec<String> {
    let file = Properties::parse(bytes.as_ref());
    file.pairs().iter().map(|(key, value)| format!("{key}→{value}")).collect()
}

#[test]
fn separators_comments_and_line_endings() {
    let text = "\u{feff}a=1\r\n  b : 2 \rc 3\n\n# 注释 \\\nd\n\t! note\ne = = 5\na=6";
    assert_eq!(read(text), ["a→1", "b→2 ", "c→3", "d→", "e→= 5", "a→6"]);
}

#[test]
fn escapes_and_continuations() {
    assert_eq!(read(r"a\=\ b=\t\u00e9\uD83D\uDE00\q\\"), ["a= b→\té😀q\\"]);
    assert_eq!(
        read("a=1,\\\r\n   2,\\\n#3\nb=\\\\\nc=\\\n\nd=4\\"),
        ["a→1,2,#3", "b→\\", "c→", "d→4"]
    );
}

#[test]
fn other_encodings() {
    assert_eq!(read(b"# caf\xe9\na=\xe9"), ["a→é"]);
    assert_eq!(read(b"\xff\xfea\0=\0\xe9\0"), ["a→é"]);
    assert_eq!(read(b"\xfe\xff\0a\0=\0\xe9"), ["a→é"]);
}

#[test]
fn edits_keep_the_rest_of_the_text() {
    let mut file = Properties::parse(b"a=0\r\n# one\r\na = 1,\\\r\n  2\r\n# two\r\nb:2");
    file.set("a", "zk0:2181");
    file.set("c", r"D:\logs");
    assert_eq!(file.text(), "# one\r\na=zk0:2181\r\n# two\r\nb:2\r\nc=D:\\\\logs\r\n");
    assert_eq!(file.line_of("c"), Some(5));
    assert!(file.unset("b") && !file.unset("b"));
    assert_eq!(file.text(), "# one\r\na=zk0:2181\r\n# two\r\nc=D:\\\\logs\r\n");
}

const AWKWARD: &[char] =
    &['a', 'b', 'u', '0', '\\', '\\', '\n', '\r', ' ', '\t', '=', ':', '#', '!', 'é', '＝', '😀'];

fn awkward(longest: usize) -> impl Strategy<Value = String> {
    let letter = prop_oneof![9 => prop::sample::select(AWKWARD), 1 => any::<char>()];
    prop::collection::vec(letter, 0..longest).prop_map(String::from_iter)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_bytes_can_be_read(bytes in any::<Vec<u8>>(), text in awkward(60)) {
        for bytes in [bytes, format!("log.dirs={text}").into_bytes()] {
            let file = Properties::parse(&bytes);
            let _ = Settings::checked(Scope::Broker, Release::V3_9, file.pairs());
            for advice in file.advice(Release::V3_9) {
                prop_assert!(advice.line >= 1 && !advice.text.contains('\n'));
            }
        }
    }

    #[test]
    fn set_reads_back_and_disturbs_nothing(text in awkward(40), key in awkward(3), value in awkward(12)) {
        let mut file = Properties::parse(format!("\n{text}").as_bytes());
        let others = |file: &Properties| -> Vec<_> {
            file.pairs().iter().filter(|(name, _)| *name != key).cloned().collect()
        };
        let before = others(&file);
        file.set(&key, &value);
        let mut file = Properties::parse(file.text().as_bytes());
        prop_assert_eq!(file.get(&key), Some(value.as_str()));
        prop_assert_eq!(&others(&file), &before);
        prop_assert!(file.unset(&key));
        prop_assert_eq!(file.pairs(), before);
    }
}
