//! The disk cache: bytes by digest, shared by any number of processes.
//!
//! An entry is renamed into place whole and carries a checksum, so a reader sees all of it or a miss.
//! No failure here is an error. Entries are spread over shards, and each write trims only its own.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fmt};

use xxhash_rust::xxh3::{Xxh3, xxh3_128};

/// More would make trimming quicker, and the largest entry that fits smaller.
const SHARDS: u64 = 16;
/// Ends the name of every file that we write, so that trimming touches no other.
const SUFFIX: &str = ".warpfold";

/// A hash of plain data that is the same in every process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Digest(u128);

impl Digest {
    pub(crate) fn of(data: &impl serde::Serialize) -> Digest {
        Digest(xxh3_128(&serde_json::to_vec(data).expect("a key is plain data")))
    }

    pub(crate) fn short(self) -> u64 {
        self.0 as u64
    }

    fn checksum(self, payload: &[u8]) -> [u8; 16] {
        let mut hasher = Xxh3::new();
        hasher.update(&self.0.to_le_bytes());
        hasher.update(payload);
        hasher.digest128().to_le_bytes()
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

/// A folder of entries.
#[derive(Clone, Debug)]
pub struct Cache {
    /// Where it is.
    pub folder: PathBuf,
    /// The most bytes that its entries take.
    pub capacity: u64,
}

impl Cache {
    /// Holds several thousand kernels.
    pub const DEFAULT_CAPACITY: u64 = 256 << 20;

    /// The folder that `WARPFOLD_CACHE` names, or none where that is `off`. Where it is not set,
    /// ours in the user's cache folder if `on_by_default`.
    pub fn folder_from_environment(on_by_default: bool) -> Option<PathBuf> {
        match env::var_os("WARPFOLD_CACHE").filter(|setting| !setting.is_empty()) {
            Some(setting) if setting.eq_ignore_ascii_case("off") => None,
            Some(folder) => Some(folder.into()),
            None => dirs::cache_dir().filter(|_| on_by_default).map(|folder| folder.join("warpfold")),
        }
    }

    /// How many entries there are and how many bytes they take, or why none can be written.
    pub fn inspect(&self) -> io::Result<(usize, u64)> {
        fs::create_dir_all(&self.folder)?;
        tempfile::tempfile_in(&self.folder)?;
        let entries: Vec<_> = (0..SHARDS).flat_map(|shard| entries(&self.shard(shard))).collect();
        Ok((entries.len(), entries.iter().map(|(_, bytes, _)| bytes).sum()))
    }

    pub(crate) fn read(&self, digest: Digest) -> Option<Vec<u8>> {
        let _span = tracing::debug_span!("cache_read", %digest).entered();
        let payload = self.try_read(digest);
        tracing::debug!(hit = payload.is_some());
        payload
    }

    pub(crate) fn write(&self, digest: Digest, payload: &[u8]) {
        let _span = tracing::debug_span!("cache_write", %digest).entered();
        if let Err(error) = self.try_write(digest, payload) {
            tracing::warn!(folder = %self.folder.display(), %error, "the cache was not written");
        }
    }

    fn try_read(&self, digest: Digest) -> Option<Vec<u8>> {
        let (file, mut bytes) = (File::open(self.path(digest)).ok()?, Vec::new());
        (&file).take(self.capacity).read_to_end(&mut bytes).ok()?;
        // Marks the entry as used. A read-only cache still serves without that.
        let _ = file.set_modified(SystemTime::now());
        let (checksum, payload) = bytes.split_first_chunk()?;
        (*checksum == digest.checksum(payload)).then(|| payload.to_vec())
    }

    fn try_write(&self, digest: Digest, payload: &[u8]) -> io::Result<()> {
        let shard = self.shard(digest.0 as u64);
        fs::create_dir_all(&shard)?;
        // Made as any other file is, since a temporary file's permissions would hide it from other users.
        let create = |temporary: &Path| File::create_new(temporary);
        let mut file = tempfile::Builder::new().suffix(SUFFIX).make_in(&shard, create)?;
        file.write_all(&[&digest.checksum(payload), payload].concat())?;
        file.persist(self.path(digest))?;
        self.trim(&shard);
        Ok(())
    }

    /// Removes the entries that were used longest ago, until the shard fits its share.
    fn trim(&self, shard: &Path) {
        let mut entries = entries(shard);
        entries.sort();
        let mut kept = 0;
        for (_, bytes, path) in entries.into_iter().rev() {
            if kept + bytes <= self.capacity / SHARDS {
                kept += bytes;
            } else {
                // Another process may have removed it first.
                let _ = fs::remove_file(path);
            }
        }
    }

    fn shard(&self, number: u64) -> PathBuf {
        self.folder.join(format!("{:x}", number % SHARDS))
    }

    fn path(&self, digest: Digest) -> PathBuf {
        self.shard(digest.0 as u64).join(format!("{digest}{SUFFIX}"))
    }
}

/// When each of our files in a shard was last used, its size and its path.
fn entries(shard: &Path) -> Vec<(SystemTime, u64, PathBuf)> {
    let files = fs::read_dir(shard).into_iter().flatten().flatten();
    let ours = files.filter(|file| file.file_name().to_string_lossy().ends_with(SUFFIX));
    ours.filter_map(|file| {
        let metadata = file.metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len(), file.path()))
    })
    .collect()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn cache(capacity: u64) -> (tempfile::TempDir, Cache) {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: folder.path().join("cache"), capacity };
        (folder, cache)
    }

    #[test]
    fn a_damaged_entry_is_a_miss_until_it_is_rewritten() {
        let (_folder, cache) = cache(1 << 20);
        cache.write(Digest(1), b"first");
        cache.write(Digest(2), b"second");
        let whole = fs::read(cache.path(Digest(1))).unwrap();
        let anothers = fs::read(cache.path(Digest(2))).unwrap();
        for damaged in [vec![], whole[..whole.len() - 1].to_vec(), [&whole[..], &[0]].concat(), anothers] {
            fs::write(cache.path(Digest(1)), damaged).unwrap();
            assert_eq!(cache.read(Digest(1)), None);
            cache.write(Digest(1), b"first");
            assert_eq!(cache.read(Digest(1)).unwrap(), b"first");
        }
    }

    #[test]
    fn trimming_drops_the_least_recently_used_and_only_our_files() {
        let (_folder, cache) = cache(SHARDS * 250);
        let [first, second, third] = [0, 1, 2].map(|entry| Digest(entry * u128::from(SHARDS)));
        for (age, digest) in [(20, first), (10, second)] {
            cache.write(digest, &[7; 100]);
            let file = File::open(cache.path(digest)).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
        }
        let foreign = cache.shard(0).join("notes.txt");
        fs::write(&foreign, [0; 1000]).unwrap();
        cache.read(first).unwrap();
        cache.write(third, &[7; 100]);
        assert_eq!([first, second, third].map(|digest| cache.read(digest).is_some()), [true, false, true]);
        assert!(foreign.exists());
        assert_eq!(cache.inspect().unwrap(), (2, 232));
    }

    #[test]
    fn an_entry_is_as_readable_as_any_other_file() {
        let (_folder, cache) = cache(1 << 20);
        cache.write(Digest(1), b"shared");
        let plain = File::create(cache.folder.join("plain")).unwrap().metadata().unwrap();
        assert_eq!(fs::metadata(cache.path(Digest(1))).unwrap().permissions(), plain.permissions());
    }

    #[test]
    fn a_folder_that_cannot_be_made_only_misses() {
        let (_folder, cache) = cache(1 << 20);
        fs::write(&cache.folder, "a file").unwrap();
        cache.write(Digest(1), b"lost");
        assert_eq!(cache.read(Digest(1)), None);
        assert!(cache.inspect().is_err());
    }

    #[test]
    fn racing_writers_never_show_a_reader_half_an_entry() {
        let (_folder, cache) = cache(1 << 24);
        std::thread::scope(|scope| {
            for writer in 0..8 {
                let cache = &cache;
                scope.spawn(move || {
                    for _ in 0..20 {
                        cache.write(Digest(1), &[writer; 50_000]);
                        let read = cache.read(Digest(1)).unwrap();
                        assert_eq!(read, [read[0]; 50_000]);
                    }
                });
            }
        });
    }
}
