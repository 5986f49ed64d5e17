//! What the commands of ZooKeeper's client do to the tree.

use tideline_base::{Map, Name, join, price};
use tideline_zookeeper::{CreateMode, Error, Op, Outcome, Reply};

use super::run::{Run, Step, complain, exit, hint, lacking, say};
use super::zk_commands::Command;
use super::zk_text;

fn call<'a>(run: &mut Run<'a>, ops: Vec<Op>, path: &str) -> Step<&'a [Outcome]> {
    match run.try_zookeeper(ops)? {
        Some(outcomes) => Ok(outcomes),
        None => exit!("KeeperErrorCode = ConnectionLoss for {path}"),
    }
}

/// Deals with a word too many, and says whether it asks for a watch.
fn take_extra(run: &mut Run, name: &str, word: &str) -> Step<bool> {
    let (old, new) = match name {
        "get" => ("watch", "[-s] [-w]"),
        "ls" | "stat" => ("watch", "[-w]"),
        "delete" => {
            hint!(run, "The version is not checked in this form.");
            ("version", "[-v version]")
        }
        "create" => return check_acl(run, word).map(|()| false),
        _ => {
            hint!(run, "`{word}` and what follows it is ignored. Put data with spaces in quotes.");
            return Ok(false);
        }
    };
    complain!(
        run,
        "'{name} path [{old}]' has been deprecated. Please use '{name} {new} path' instead."
    );
    Ok(old == "watch")
}

/// Every znode here is open to all, so that is the only ACL that can be given.
fn check_acl(run: &mut Run, acl: &str) -> Step {
    if acl.matches(':').count() < 2 {
        hint!(run, "The word after the data is taken for an ACL. Put data with spaces in quotes.");
        exit!(
            "{acl} does not have the form scheme:id:perm\nKeeperErrorCode = InvalidACL\nAcl is not valid : null"
        );
    }
    match acl.strip_prefix("world:anyone:") {
        Some(rights) if "cdrwa".chars().all(|right| rights.contains(right)) => Ok(()),
        _ => lacking!("ACLs such as `{acl}`"),
    }
}

pub(super) fn execute(run: &mut Run, command: &Command) -> Step {
    let has_old_watch =
        command.extra.map_or(Ok(false), |word| take_extra(run, command.name, word))?;
    let (path, version) = (Name::from(command.path), command.version);
    let (data, watch) = (command.data.map(Name::from), command.has('w') || has_old_watch);
    let op = match command.name {
        "deleteall" => return delete_all(run, &path),
        "getEphemerals" => return list_ephemerals(run, &path),
        "getAllChildrenNumber" => {
            let count = existing_subtree(run, &path, false)?.len() - 1;
            return run.conclude(count.to_string());
        }
        "ls" if command.has('R') => {
            let paths = existing_subtree(run, &path, watch)?;
            return run.conclude(join(paths, "\n"));
        }
        // Servers share one tree here, so a round trip is all that it takes.
        "sync" => {
            call(run, vec![Op::Exists { path, watch }], command.path)?;
            return run.conclude("Sync is OK".into());
        }
        "ls" => Op::GetChildren { path, watch },
        "get" => Op::GetData { path, watch },
        "stat" | "getAcl" => Op::Exists { path, watch },
        "set" => Op::SetData { path, data, version },
        "delete" => Op::Delete { path, version },
        _ => {
            let mode = match (command.has('e'), command.has('s')) {
                (false, false) => CreateMode::Persistent,
                (false, true) => CreateMode::PersistentSequential,
                (true, false) => CreateMode::Ephemeral,
                (true, true) => CreateMode::EphemeralSequential,
            };
            Op::Create { path, data, mode }
        }
    };
    let reply = match &call(run, vec![op], command.path)?[0] {
        Ok(reply) => reply,
        Err(error) => exit!("{}", zk_text::error(*error, command.path)),
    };
    match reply {
        Reply::Created(path, _) => {
            complain!(run, "Created {path}");
            return Ok(());
        }
        Reply::Children(names, _) => say!(run, "[{}]", join(names.iter(), ", ")),
        Reply::Data(data, _) => say!(run, "{}", data.as_deref().unwrap_or("null")),
        _ if command.name == "getAcl" => say!(run, "'world,'anyone\n: cdrwa"),
        _ => {}
    }
    if let Some(stat) = reply.stat().filter(|_| command.has('s') || command.name == "stat") {
        run.print(zk_text::stat(stat));
    }
    Ok(())
}

/// In the order of `ls -R`: a znode's children come together, before any of theirs. Empty if
/// the root is missing.
fn subtree(run: &mut Run, root: &Name, watch: bool) -> Step<Vec<Name>> {
    let mut children: Map<Name, Vec<Name>> = Map::new();
    let mut level = vec![root.clone()];
    while !level.is_empty() {
        let ops = level.iter().map(|path| Op::GetChildren { path: path.clone(), watch });
        let outcomes = call(run, ops.collect(), root)?;
        for (path, outcome) in std::mem::take(&mut level).into_iter().zip(outcomes) {
            let names = match outcome {
                Err(_) if path == *root => return Ok(Vec::new()),
                _ => outcome.iter().flat_map(Reply::children),
            };
            let parent = path.trim_end_matches('/');
            run.allowance.spend(price::GLANCE, path.len())?;
            let paths: Vec<Name> = names.map(|name| format!("{parent}/{name}").into()).collect();
            level.extend_from_slice(&paths);
            children.insert(path, paths);
        }
    }
    let (mut listed, mut unvisited) = (vec![root.clone()], vec![root]);
    while let Some(path) = unvisited.pop() {
        listed.extend_from_slice(&children[path]);
        unvisited.extend(children[path].iter().rev());
    }
    Ok(listed)
}

/// As Kafka's tools do it: one znode at a time, and with no complaint if it is missing.
pub(super) fn delete_subtree(run: &mut Run, root: String) -> Step {
    let paths = subtree(run, &root.into(), false)?.into_iter().rev();
    run.zookeeper(paths.map(|path| Op::Delete { path, version: None }).collect()).map(drop)
}

fn existing_subtree(run: &mut Run, root: &Name, watch: bool) -> Step<Vec<Name>> {
    match subtree(run, root, watch)? {
        paths if paths.is_empty() => exit!("{}", zk_text::error(Error::NoNode, root)),
        paths => Ok(paths),
    }
}

fn delete_all(run: &mut Run, root: &Name) -> Step {
    let paths = existing_subtree(run, root, false)?.into_iter().rev();
    let deletions = paths.map(|path| Op::Delete { path, version: None }).collect();
    match call(run, vec![Op::Multi(deletions)], root)? {
        [Ok(Reply::Multi(_))] => Ok(()),
        _ => exit!("Failed to delete some node(s) in the subtree!"),
    }
}

/// Those of this client's own session whose paths begin with `prefix`.
fn list_ephemerals(run: &mut Run, prefix: &str) -> Step {
    let mut paths = subtree(run, &"/".into(), false)?;
    paths.retain(|path| path.starts_with(prefix));
    let stats = call(run, paths.iter().cloned().map(Op::get).collect(), prefix)?;
    let owner = |outcome: &Outcome| outcome.as_ref().ok()?.stat()?.ephemeral_owner;
    let session = run.zk_cli.session;
    let own = paths.iter().zip(stats).filter(|(_, it)| session.is_some() && owner(it) == session);
    run.conclude(format!("[{}]", join(own.map(|(path, _)| path), ", ")))
}
