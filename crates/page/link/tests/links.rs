use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use crc::{CRC_32_ISO_HDLC, Crc};
use miniz_oxide::deflate::compress_to_vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tideline_link::{Error, Kind, Link, Moment, Route};

const MIB: usize = 1 << 20;

/// Has a right check, whatever else is wrong with it.
fn sealed(kind: &str, data: &[u8]) -> String {
    let body = format!("v1.{kind}.{}", URL_SAFE_NO_PAD.encode(data));
    format!("{body}.{:08x}", Crc::<u32>::new(&CRC_32_ISO_HDLC).checksum(body.as_bytes()))
}

fn holding(payload: &[u8]) -> Result<Link, Error> {
    Link::parse(&sealed("run", &compress_to_vec(payload, 1)))
}

fn run() -> Link {
    let script = "cluster --brokers 4\ntopic orders --assignment 1:2:3\n\
        produce orders tea 茶 --acks all\nkill b1\nuntil truncated b3\n";
    let mut link = Link::new(Kind::Run, script);
    link.moment = Some(Moment { time_ms: 6000, events: Some(3) });
    link.digest = Some("0123456789abcdef".into());
    link.view = vec![("focus".into(), "orders-0".into()), ("panel".into(), "Server log".into())];
    link
}

/// A released format's fixtures never change.
#[test]
fn links_of_format_1_open() {
    let links: Vec<_> = include_str!("fixtures/v1.txt").lines().map(Link::parse).collect();
    let expected = [
        run(),
        Link::new(Kind::Lesson, "# A lesson\n"),
        Link::new(Kind::Exercise, "# An exercise\n"),
        Link::new(Kind::HandIn, "kill b1\n"),
    ];
    assert_eq!(links, expected.map(Ok));
}

#[test]
fn a_link_cut_anywhere_says_so() {
    let fragment = run().fragment().unwrap();
    for end in 1..fragment.len() {
        assert_eq!(Link::parse(&fragment[..end]), Err(Error::CutOff), "{}", &fragment[..end]);
    }
}

#[test]
fn any_changed_character_is_noticed() {
    let fragment = run().fragment().unwrap();
    for (at, old) in fragment.char_indices().skip("v1".len()).filter(|(_, old)| *old != '.') {
        let mut changed = fragment.clone();
        changed.replace_range(at..=at, if old == 'A' { "B" } else { "A" });
        assert_eq!(Link::parse(&changed), Err(Error::Corrupt), "{changed}");
    }
}

#[test]
fn a_link_survives_mail_and_prose() {
    let fragment = run().fragment().unwrap();
    let (start, end) = fragment.split_at(40);
    for url in [format!("#{start}\r\n {end}\n"), format!("a/b.html?c#{start}%20{end}).")] {
        assert_eq!(Link::parse(&url), Ok(run()));
    }
}

#[test]
fn the_limit_is_on_the_inflated_text() {
    let largest = Link::new(Kind::Run, "x".repeat(MIB));
    assert!(Link::parse(&largest.fragment().unwrap()) == Ok(largest));
    assert_eq!(Link::new(Kind::Run, "x".repeat(MIB + 1)).fragment(), Err(Error::Oversized));
    for size in [MIB + 2, 3 * MIB] {
        assert_eq!(holding(&vec![b'\n'; size]), Err(Error::Oversized));
    }
}

#[test]
fn later_versions_and_kinds_are_named_and_later_notes_skipped() {
    assert_eq!(Link::parse("#v2.anything"), Err(Error::Newer));
    assert_eq!(Link::parse(&sealed("quiz", &[])), Err(Error::Newer));
    assert_eq!(holding(b"colour blue\n\nstep"), Ok(Link::new(Kind::Run, "step")));
}

#[test]
fn routes_can_be_written_by_hand() {
    let route = |fragment| Route::parse(fragment).unwrap();
    assert_eq!(route("#script=kill%20b1%0Aa&b+c"), Some(Route::Script("kill b1\na&b+c".into())));
    assert_eq!(
        route("#lesson=isr&step=3"),
        Some(Route::Lesson { id: "isr".into(), step: Some(3) })
    );
    assert_eq!(route("exercise=lose"), Some(Route::Exercise { id: "lose".into() }));
    assert_eq!([route(""), route("#view"), route("#top")], [None, None, None]);
    assert_eq!(Route::parse("#script=%E8%8C"), Err(Error::Corrupt));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn what_is_shared_comes_back(text in "(?s).*", time_ms: u64, events: Option<usize>, value in ".*") {
        let mut link = Link::new(Kind::HandIn, text);
        (link.moment, link.view) = (Some(Moment { time_ms, events }), vec![("a".into(), value)]);
        prop_assert_eq!(Link::parse(&link.fragment().unwrap()), Ok(link));
    }

    /// Each layer is fed in turn, since noise would never get past the check.
    #[test]
    fn opening_never_panics(
        noise in "(v1\\.|script=|lesson=)?(?s)(.|\\.|%){0,40}",
        data: Vec<u8>,
        head in "((at|events|digest|view\\.a) ?[0-9é]{0,22}\n{0,2}){0,4}",
    ) {
        let _ = (Route::parse(&noise), Link::parse(&sealed("run", &data)));
        let _ = (holding(&data), holding(head.as_bytes()));
    }
}
