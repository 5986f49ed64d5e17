//! The browser's storage, which may be full or blocked. Then nothing is kept, and nothing breaks.

use web_sys::Storage;

use crate::host;

/// The tab's own comes first, so that two tabs keep their own runs. The other outlives the tab.
fn stores() -> impl Iterator<Item = Storage> {
    let window = gloo::utils::window();
    // An embed neither sees nor touches what the page and other embeds keep.
    let stores = (!host::is_embedded()).then(|| [window.session_storage(), window.local_storage()]);
    stores.into_iter().flatten().flatten().flatten()
}

fn key(name: &str) -> String {
    format!("tideline.{name}")
}

pub(crate) fn read(name: &str) -> Option<String> {
    stores().find_map(|store| store.get_item(&key(name)).ok()?)
}

/// Says whether it will be there after a reload.
pub(crate) fn write(name: &str, value: &str) -> bool {
    let mut is_kept = false;
    for store in stores() {
        match store.set_item(&key(name), value) {
            Ok(()) => is_kept = true,
            // An older copy here would be read before a newer one there.
            Err(_) if !is_kept => _ = store.remove_item(&key(name)),
            Err(_) => {}
        }
    }
    is_kept
}

pub(crate) fn remove(name: &str) {
    stores().for_each(|store| _ = store.remove_item(&key(name)));
}

/// What is the same in every tab.
pub(crate) fn read_shared(name: &str) -> Option<String> {
    stores().last()?.get_item(&key(name)).ok()?
}

pub(crate) fn write_shared(name: &str, value: &str) -> bool {
    stores().last().is_some_and(|store| store.set_item(&key(name), value).is_ok())
}
