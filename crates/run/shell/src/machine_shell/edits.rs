//! Changes to a machine's files: redirection, `cp`, `rm`, `mkdir` and `sed -i`.

use tideline_broker::CONFIG_PATH;
use tideline_script::Options;
use tideline_sim::{NodeId, NodeState};
use tideline_storage::is_within;

use super::filters::Filter;
use super::places::{Place, is_directory, is_file};
use super::utilities::Outcome;
use crate::{Session, limits};

const LONGEST_PATH: usize = 1024;

fn parent(path: &str) -> &str {
    path.rsplit_once('/').map(|(parent, _)| parent).filter(|it| !it.is_empty()).unwrap_or("/")
}

impl Session {
    /// A real broker would go on with files that it holds open, which is not modelled.
    fn check_unused(&self, host: NodeId, path: &str) -> Result<(), String> {
        let is_running = self.world.machine(host).is_some_and(|it| it.state() != NodeState::Down);
        if is_within(path, "/bin") || path == "/" {
            Err("Permission denied".into())
        } else if path.len() > LONGEST_PATH {
            Err("File name too long".into())
        } else if is_running && self.world.touches_logs(host, path) {
            let name = self.host_name(host);
            Err(format!(
                "{name} is running. Stop it before changing its log directory: stop {name}"
            ))
        } else {
            Ok(())
        }
    }

    /// Gives the absolute path of a file that now exists.
    pub(super) fn open_for_writing(
        &mut self,
        place: &Place,
        typed: &str,
        appends: bool,
    ) -> Result<String, String> {
        let files = self.files_at(place);
        let path = files.resolve(typed);
        if is_directory(&files, &path) {
            return Err("Is a directory".into());
        } else if !is_directory(&files, parent(&path)) {
            return Err("No such file or directory".into());
        }
        // Kafka's scripts are not on the disk, but their directory takes other files.
        if parent(&path) != "/bin" || path.ends_with(".sh") {
            self.check_unused(place.host, &path)?;
        }
        let kept = files.disk.read_stored(&path).filter(|_| appends).unwrap_or_default();
        self.store(place.host, &path, &kept);
        Ok(path)
    }

    fn store(&mut self, host: NodeId, path: &str, bytes: &[u8]) {
        self.world.edit_file(host, path, |disk| disk.write(path, bytes));
    }

    pub(super) fn advise_on_file(&mut self, host: NodeId, path: &str) {
        let machine = self.world.machine(host).filter(|it| it.is_broker() && path == CONFIG_PATH);
        let hints = machine.map(|it| self.advice_on_properties(it));
        hints.into_iter().flatten().for_each(|hint| self.entry().hint(hint));
    }

    pub(super) fn copy(&mut self, options: &Options, place: &Place, outcome: &mut Outcome) {
        let files = self.files_at(place);
        let Some((typed_target, sources)) = options.operands.split_last() else { return };
        let target = files.resolve(typed_target);
        if sources.len() > 1 && !is_directory(&files, &target) {
            return outcome.fail(&format!("target '{typed_target}' is not a directory"));
        }
        for typed in sources {
            let source = files.resolve(typed);
            let name = source.rsplit('/').next().unwrap_or_default();
            let target = match is_directory(&files, &target) {
                true => files.absolute(&format!("{target}/{name}")),
                false => target.clone(),
            };
            let copied = if !files.disk.exists(&source) {
                outcome.missing(&format!("cannot stat '{typed}'"), typed, &files);
                Ok(())
            } else if is_within(&target, &source) {
                Err("it is the source, or inside it".into())
            } else if let Some(bytes) = files.disk.read_stored(&source) {
                self.open_for_writing(place, &target, false)
                    .map(|path| self.store(place.host, &path, &bytes))
            } else if !"rRa".chars().any(|flag| options.has(flag)) {
                outcome.fail(&format!("-r not specified; omitting directory '{typed}'"));
                Ok(())
            } else {
                self.copy_directory(place, &source, &target)
            };
            match copied.and_then(|()| limits::check_log_data(&self.world)) {
                Ok(()) => self.advise_on_file(place.host, &target),
                Err(why) => return outcome.fail(&format!("cannot create '{typed_target}': {why}")),
            }
        }
    }

    fn copy_directory(&mut self, place: &Place, source: &str, target: &str) -> Result<(), String> {
        let files = self.files_at(place);
        if is_file(&files, target) || !is_directory(&files, parent(target)) {
            return Err("Not a directory".into());
        }
        self.check_unused(place.host, target)?;
        limits::check_files(files.disk.files().count() + files.disk.files_under(source).count())?;
        self.shell.made_directories.push((place.host, target.to_owned()));
        self.world.edit_file(place.host, target, |disk| {
            for file in files.disk.files_under(source).filter(|file| !file.path.ends_with('/')) {
                let bytes = files.disk.read_stored(&file.path).unwrap_or_default();
                disk.write(&format!("{target}{}", &file.path[source.len()..]), &bytes);
            }
        });
        Ok(())
    }

    pub(super) fn remove(&mut self, options: &Options, place: &Place, outcome: &mut Outcome) {
        let files = self.files_at(place);
        for typed in &options.operands {
            let (path, subject) = (files.resolve(typed), format!("cannot remove '{typed}'"));
            if !files.disk.exists(&path) {
                if path.contains("zookeeper") {
                    outcome.hint("ZooKeeper's data is not in files here: `stop zk`, then `wipe zk` empties it.");
                }
                if !options.has('f') {
                    outcome.missing(&subject, typed, &files);
                }
            } else if is_directory(&files, &path) && !options.has('r') && !options.has('R') {
                outcome.fail(&format!("{subject}: Is a directory"));
            } else if let Err(why) = self.check_unused(place.host, &path) {
                outcome.fail(&format!("{subject}: {why}"));
            } else {
                let made = &mut self.shell.made_directories;
                made.retain(|(host, it)| {
                    *host != place.host || !(is_within(it, &path) || it == parent(&path))
                });
                made.extend(Some((place.host, parent(&path).to_owned())).filter(|it| it.1 != "/"));
                self.world.edit_file(place.host, &path, |disk| disk.remove(&path));
            }
        }
    }

    pub(super) fn make_directories(
        &mut self,
        options: &Options,
        place: &Place,
        outcome: &mut Outcome,
    ) {
        for typed in &options.operands {
            let files = self.files_at(place);
            let path = files.resolve(typed);
            let mut ancestors = path.match_indices('/').map(|(end, _)| &path[..end]);
            let why = match options.has('p') {
                _ if path.len() > LONGEST_PATH => "File name too long",
                true if is_directory(&files, &path) => continue,
                _ if files.disk.exists(&path) => "File exists",
                _ if ancestors.any(|ancestor| is_file(&files, ancestor)) => "Not a directory",
                false if !is_directory(&files, parent(&path)) => "No such file or directory",
                _ => {
                    self.shell.made_directories.push((place.host, path));
                    continue;
                }
            };
            outcome.fail(&format!("cannot create directory '{typed}': {why}"));
        }
    }

    pub(super) fn edit_in_place(&mut self, sed: &Filter, place: &Place, outcome: &mut Outcome) {
        for typed in &sed.files {
            let files = self.files_at(place);
            let Some(text) = files.text(typed) else {
                outcome.missing(&format!("can't read {typed}"), typed, &files);
                continue;
            };
            sed.clone().read_whole(&text, outcome);
            let edited = std::mem::take(&mut outcome.output);
            if !outcome.ok {
                return;
            } else if edited == text {
                outcome.hint(&format!(
                    "Nothing in {typed} was changed: no line needed it, or none matched."
                ));
                continue;
            }
            match self.open_for_writing(place, typed, false) {
                Ok(path) => {
                    self.store(place.host, &path, edited.as_bytes());
                    self.advise_on_file(place.host, &path);
                }
                Err(why) => outcome.fail(&format!("couldn't edit {typed}: {why}")),
            }
        }
    }
}
