/// An ordered map in one sorted vector. It clones quickly, and each use adds far less to the wasm
/// than a `BTreeMap` does.
pub type Map<K, V> = litemap::LiteMap<K, V>;

/// What the standard maps have and [`Map`] lacks.
pub trait MapExt<K, V> {
    /// Later pairs replace earlier ones. Unlike `collect`, this links no sorting code.
    fn from_pairs(pairs: impl IntoIterator<Item = (K, V)>) -> Self;

    fn values_mut<'a>(&'a mut self) -> impl Iterator<Item = &'a mut V>
    where
        V: 'a;

    /// Owned keys, for a loop that changes the map.
    fn keys_where(&self, wanted: impl Fn(&K, &V) -> bool) -> Vec<K>
    where
        K: Clone;
}

impl<K: Ord + 'static, V> MapExt<K, V> for Map<K, V> {
    fn from_pairs(pairs: impl IntoIterator<Item = (K, V)>) -> Self {
        let mut map = Map::new();
        for (key, value) in pairs {
            map.insert(key, value);
        }
        map
    }

    fn values_mut<'a>(&'a mut self) -> impl Iterator<Item = &'a mut V>
    where
        V: 'a,
    {
        self.iter_mut().map(|(_, value)| value)
    }

    fn keys_where(&self, wanted: impl Fn(&K, &V) -> bool) -> Vec<K>
    where
        K: Clone,
    {
        self.iter().filter(|(key, value)| wanted(key, value)).map(|(key, _)| key.clone()).collect()
    }
}
