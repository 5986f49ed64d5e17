//! The library as the page plays it.

use tideline_course::Material;
use tideline_playground::{Playground, Staging};

use crate::library::{ids, material};

const FRAME_MS: u64 = 50;
const PATIENCE_MS: u64 = 90_000;

#[test]
fn at_the_pages_own_pace_every_step_comes_true_soon_and_pauses_there() {
    let mut slow = Vec::new();
    for id in ids("lessons") {
        let Material::Lesson(lesson) = material("lessons", &id, ".md") else { continue };
        let mut playground = Playground::default();
        for (index, step) in lesson.steps.iter().enumerate() {
            let (script, scene) = (lesson.lead_in(index), step.script().to_owned());
            playground.begin_staging(Staging {
                script,
                scene,
                set_up: usize::MAX,
                ..Staging::default()
            });
            assert_eq!(playground.rush(&|| false), Some(Ok(())), "{id} {index}");
            let mut watched = 0;
            while playground.is_staging() && watched < 10 * PATIENCE_MS {
                playground.tick(FRAME_MS, &|| false);
                watched += FRAME_MS;
            }
            let run = playground.session();
            assert!(step.has_run(run) && !playground.has_work(), "{id} {index}");
            let mut checks = run.entries().iter().filter(|it| it.line.starts_with("expect "));
            assert!(checks.all(|check| check.ok), "{id} {index}");
            slow.extend((watched > PATIENCE_MS).then(|| format!("{id} {index}: {watched} ms")));
        }
    }
    assert_eq!(slow, [""; 0]);
}
