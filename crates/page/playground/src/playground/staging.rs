//! Setting the stage for a lesson's step or an exercise, and playing a script on it.

use super::branches::Branch;
use super::run_file::RunFile;
use super::{Mode, Task};
use crate::Playground;

/// A new run, made at full speed, and what to play on it afterwards.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Staging {
    /// It begins with `cluster`, and may be a saved run with its branches.
    pub script: String,
    /// How many of its commands are the author's, and so nothing to undo or to miss.
    pub set_up: usize,
    pub focus: Option<String>,
    pub caption: String,
    /// It plays at the viewer's pace and pauses at its end, unless the viewer takes over.
    pub scene: String,
}

impl Playground {
    /// [`Playground::rush`] then does it.
    pub fn begin_staging(&mut self, Staging { script, set_up, focus, caption, scene }: Staging) {
        let plain = |_| RunFile {
            main: Branch { script: script.as_str().into(), ..Branch::default() },
            ..RunFile::default()
        };
        let file = RunFile::read(&script).unwrap_or_else(plain);
        let main = Branch { set_up, place: None, ..file.main };
        self.begin_run_file(RunFile { main, focus: None, ..file });
        // It stays where the script ends.
        self.tasks.pop_back();
        self.tasks.push_back(Task::Raise { focus, caption, scene });
    }

    /// The last task of a staging. It queues the scene, and gives the mode to go on in.
    pub(super) fn raise_curtain(
        &mut self,
        focus: Option<String>,
        caption: &str,
        scene: &str,
    ) -> Mode {
        self.story.make_room();
        self.say(caption);
        focus.inspect(|partition| self.focus_on(partition));
        let lines = self.session.read_on(scene).unwrap_or_default();
        (self.is_scene, self.is_guided) = (!lines.is_empty(), true);
        self.enqueue(lines);
        if self.is_scene { Mode::Finishing } else { Mode::Paused }
    }

    /// Says whether the scene that has ended was a staging's.
    pub(super) fn end_guided_scene(&mut self) -> bool {
        let was_guided = std::mem::take(&mut self.is_guided);
        if was_guided {
            self.history.set_up = self.session.entries().len();
        }
        was_guided
    }

    /// Whether a staging's script or scene is still under way.
    pub fn is_staging(&self) -> bool {
        self.is_scene || self.mode == Mode::Rushing
    }

    /// The whole run, up to its end.
    pub fn run_as_script(&self) -> String {
        self.script().iter().map(|line| format!("{line}\n")).collect()
    }
}
