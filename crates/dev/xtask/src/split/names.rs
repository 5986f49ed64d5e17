//! Whose a function is, by its name. It reads Rust's v0 symbols itself, because a demangler
//! leaves out the module that an `impl` block is in.

const DEFERRED_PATHS: &str = include_str!("deferred.txt");
const YEW_WRAPPER: &str = "yew::html::component::lifecycle::CompStateInner::";

/// The symbol's identifiers in order, each followed by `::`.
fn path(mut symbol: &str) -> String {
    let mut path = String::new();
    while let Some(first) = symbol.chars().next() {
        let digits = symbol.bytes().take_while(u8::is_ascii_digit).count();
        let skipped = match symbol[..digits].parse::<usize>() {
            Ok(length) if first != '0' => {
                let start = digits + usize::from(symbol[digits..].starts_with('_'));
                path.extend([symbol.get(start..start + length).unwrap_or_default(), "::"]);
                start + length
            }
            // A hash or a back reference, in base 62.
            _ if matches!(first, 's' | 'B') => symbol.find('_').map_or(1, |end| end + 1),
            _ => first.len_utf8(),
        };
        symbol = symbol.get(skipped..).unwrap_or_default();
    }
    path
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Owner {
    /// A crate of ours other than the page's. The rehearsal speaks for it.
    Engine,
    /// A module that `deferred.txt` lists.
    Listed,
    /// A library's, but by its name only for such modules.
    Helper,
    /// The rest of the page, and libraries.
    Page,
}

/// The page copies and compares the engine's values without a thought.
pub(super) fn is_derived(symbol: &str) -> bool {
    let path = path(symbol);
    ["::clone::", "::eq::", "::default::"].iter().any(|method| path.ends_with(method))
}

pub(super) fn owner(symbol: &str) -> Owner {
    let path = path(symbol);
    let is_ours = path.starts_with("tideline_") && !path.starts_with("tideline_web::");
    // Before the second module has loaded, only a panic formats anything for debugging.
    if is_ours || path.contains("::Debug::fmt::") {
        return Owner::Engine;
    }
    // A component's own code may be compiled into Yew's wrapper of it.
    let is_components_own = path.contains("::view::") || path.contains("::flush_messages::");
    // The last name may be that of whichever crate first needed a generic function.
    let subject = &path[..path.trim_end_matches(':').rfind(':').map_or(0, |at| at + 1)];
    let mut anywhere = DEFERRED_PATHS.lines().filter_map(|line| line.strip_prefix('*'));
    let otherwise =
        if anywhere.any(|it| subject.contains(it)) { Owner::Helper } else { Owner::Page };
    let path = path.strip_prefix(YEW_WRAPPER).filter(|_| is_components_own).unwrap_or(&path);
    let mut listed = DEFERRED_PATHS.lines().filter(|line| line.starts_with("tideline"));
    if listed.any(|prefix| path.starts_with(prefix)) { Owner::Listed } else { otherwise }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_method_belongs_to_the_module_of_its_impl_block() {
        let symbol = "_RNvMs0_NtNtCs4x9_15tideline_client4tool6topicsNtB4_3Run5alter";
        assert_eq!(path(symbol), "tideline_client::tool::topics::Run::alter::");
        assert_eq!(owner(symbol), Owner::Engine);
        assert_eq!(owner("_RNvNtCs4x9_12tideline_web5files4view"), Owner::Listed);
        assert_eq!(owner("_RNvNtCs4x9_12tideline_web6header4view"), Owner::Page);
        let for_a_listed_type =
            "_RINvNtCs1_4core3ptr13drop_in_placeNtNtCs4x9_12tideline_web6course6ScreenE";
        assert_eq!(owner(for_a_listed_type), Owner::Helper);
        assert_eq!(owner("_RINvNtCs1_4core3str12trim_matchesECs2_14pulldown_cmark"), Owner::Page);
    }
}
