//! Things that are made once.

use std::collections::BTreeMap;
use std::sync::{PoisonError, RwLock};

use candle_core::Result;

pub(crate) struct Cache<K, V>(RwLock<BTreeMap<K, V>>);

impl<K: Ord, V: Clone> Cache<K, V> {
    pub const fn new() -> Cache<K, V> {
        Cache(RwLock::new(BTreeMap::new()))
    }

    /// `make` runs with no lock held. If threads race, all get the first one's value.
    pub fn get_or_make(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<V> {
        if let Some(value) = self.0.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return Ok(value.clone());
        }
        let value = make()?;
        Ok(self.0.write().unwrap_or_else(PoisonError::into_inner).entry(key).or_insert(value).clone())
    }
}
