use tideline_zookeeper::{CreateMode, Error, Op, Outcome, Reply, SessionId, Tree};

const ONE: SessionId = SessionId(1);

fn run(tree: &mut Tree, op: Op) -> Outcome {
    tree.apply(ONE, 77, &op).0
}

fn create(path: &str, mode: CreateMode) -> Op {
    Op::create(path, None, mode)
}

#[test]
fn a_conditional_write_needs_the_current_version() {
    let mut tree = Tree::default();
    run(&mut tree, create("/a", CreateMode::Persistent)).unwrap();
    run(&mut tree, Op::set("/a", "one".into(), Some(0))).unwrap();
    assert_eq!(run(&mut tree, Op::set("/a", "two".into(), Some(0))), Err(Error::BadVersion));
    let node = tree.get("/a").unwrap();
    assert_eq!(node.data.as_deref(), Some("one"));
    let stat = node.stat;
    assert_eq!((stat.czxid, stat.mzxid, stat.version, stat.data_length), (1, 2, 1, 3));
}

#[test]
fn sequence_numbers_count_creations_and_cversion_counts_deletions_too() {
    let mut tree = Tree::default();
    run(&mut tree, create("/q", CreateMode::Persistent)).unwrap();
    run(&mut tree, create("/q/n", CreateMode::PersistentSequential)).unwrap();
    run(&mut tree, Op::Delete { path: "/q/n0000000000".into(), version: None }).unwrap();
    run(&mut tree, create("/q/n", CreateMode::PersistentSequential)).unwrap();
    assert_eq!(tree.children("/q"), ["n0000000001".into()]);
    assert_eq!(tree.get("/q").unwrap().stat.cversion, 3);
}

#[test]
fn ephemeral_nodes_have_no_children_and_go_with_their_session() {
    let mut tree = Tree::default();
    run(&mut tree, create("/e", CreateMode::Ephemeral)).unwrap();
    let child = run(&mut tree, create("/e/c", CreateMode::Persistent));
    assert_eq!(child, Err(Error::NoChildrenForEphemerals));
    tree.close_session(SessionId(2));
    assert!(tree.get("/e").is_some());
    tree.close_session(ONE);
    assert_eq!(tree.children("/"), ["zookeeper".into()]);
}

#[test]
fn a_failed_multi_changes_nothing() {
    let mut tree = Tree::default();
    let before = tree.get("/").unwrap().stat;
    let ops = vec![create("/a", CreateMode::Persistent), create("/b/c", CreateMode::Persistent)];
    let (outcome, changes) = tree.apply(ONE, 0, &Op::Multi(ops));
    assert_eq!((outcome, changes), (Ok(Reply::RolledBack(1, Error::NoNode)), vec![]));
    assert!(tree.get("/a").is_none());
    assert_eq!(tree.get("/").unwrap().stat, before);
}
