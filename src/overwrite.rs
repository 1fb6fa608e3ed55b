//! Changing a file where it lies, so that it keeps its owner, mode, links and attributes, and no other file is made.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::{consts, flag, low_level};

/// Opens a file to change it. Root may write to a read-only file, which is not what its owner meant.
pub fn open(path: &Path) -> io::Result<File> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    File::options().read(true).write(true).open(path)
}

/// Replaces a file's bytes. When that fails part of the way, as on a full disk, the old ones are put back.
pub fn replace(file: &mut File, bytes: &[u8]) -> io::Result<()> {
    let mut old = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut old)?;
    let mut put = |bytes: &[u8]| {
        file.rewind()?;
        file.write_all(bytes)?;
        file.set_len(bytes.len() as u64)?;
        file.sync_data()
    };
    put(bytes).inspect_err(|_| drop(put(&old)))
}

/// Does some writing, and holds back Ctrl-C and its kin until that is done.
pub fn uninterrupted<T>(write: impl FnOnce() -> T) -> T {
    static SIGNALS: LazyLock<Signals> = LazyLock::new(Signals::register);
    SIGNALS.act_at_once.store(false, Ordering::SeqCst);
    let result = write();
    SIGNALS.act_at_once.store(true, Ordering::SeqCst);
    if let signal @ 1.. = SIGNALS.held.load(Ordering::SeqCst) {
        drop(low_level::emulate_default_handler(signal as i32));
    }
    result
}

#[derive(Default)]
struct Signals {
    act_at_once: Arc<AtomicBool>,
    held: Arc<AtomicUsize>,
}

impl Signals {
    /// A signal that cannot be registered keeps its default, which is no reason not to write.
    fn register() -> Self {
        #[cfg(unix)]
        const ENDING: [i32; 4] = [consts::SIGINT, consts::SIGTERM, consts::SIGQUIT, consts::SIGHUP];
        #[cfg(not(unix))]
        const ENDING: [i32; 2] = [consts::SIGINT, consts::SIGTERM];
        let signals = Self::default();
        for signal in ENDING {
            drop(flag::register_conditional_default(signal, Arc::clone(&signals.act_at_once)));
            drop(flag::register_usize(signal, Arc::clone(&signals.held), signal as usize));
        }
        // With a handler, a write past `ulimit -f` fails like any other.
        #[cfg(unix)]
        drop(flag::register(consts::SIGXFSZ, Arc::default()));
        signals
    }
}
