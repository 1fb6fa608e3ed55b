//! Paths as URIs (RFC 3986 and RFC 8089), for editors and SARIF.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

/// What a path may not hold as it is.
const ESCAPED: &AsciiSet = &{
    let (mut set, mut plain) = (NON_ALPHANUMERIC.remove(b'/'), b"-._~!$&'()*+,;=:@".as_slice());
    while let [first, rest @ ..] = plain {
        (set, plain) = (set.remove(*first), rest);
    }
    set
};

fn encoded(path: &Path) -> String {
    let bytes = path.as_os_str().as_encoded_bytes().iter();
    let slashed: Vec<u8> = bytes.map(|&byte| if byte == MAIN_SEPARATOR as u8 { b'/' } else { byte }).collect();
    percent_encode(&slashed, ESCAPED).to_string()
}

/// A colon would make its first part a scheme.
pub fn of_relative_path(path: &Path) -> String {
    encoded(path).replace(':', "%3A")
}

pub fn of_file(absolute: &Path) -> String {
    match encoded(absolute) {
        share if cfg!(windows) && share.starts_with("//") => format!("file:{share}"),
        path => format!("file:///{}", path.trim_start_matches('/')),
    }
}

pub fn to_file(uri: &str) -> Option<PathBuf> {
    let (_, rest) = uri.split_once(':').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file"))?;
    let (host, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find('/')?),
        None => ("", rest),
    };
    let path = percent_decode_str(path).decode_utf8().ok()?;
    match host {
        "" | "localhost" if cfg!(windows) => Some(path.trim_start_matches('/').into()),
        "" | "localhost" => Some(path.into_owned().into()),
        _ => cfg!(windows).then(|| format!("//{host}{path}").into()),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_path_survives_as_a_uri() {
        let path = Path::new("/c++/a b#é?[1]%.cu");
        assert_eq!(of_file(path), "file:///c++/a%20b%23%C3%A9%3F%5B1%5D%25.cu");
        assert_eq!(to_file(&of_file(path)).as_deref(), Some(path));
        assert_eq!(of_relative_path(Path::new("a:b/c")), "a%3Ab/c");
    }

    #[test]
    fn only_local_files_have_a_path() {
        for uri in ["file:/a.cu", "FILE://localhost/a.cu"] {
            assert_eq!(to_file(uri), Some("/a.cu".into()));
        }
        assert_eq!([to_file("untitled:1"), to_file("file://far/a.cu")], [None, None]);
    }
}
