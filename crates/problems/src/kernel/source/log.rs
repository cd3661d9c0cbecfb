//! Gives a compiler's log the user's own files and lines. NVIDIA's compiler does not heed `#line` in its messages.

use std::fs;

use itertools::Itertools;
use tunelab_device::SourceCode;

/// What NVIDIA's compiler calls the text that it is given.
const MAIN_TEXT: &str = "<kernel>";

/// The log of compiling `code`, with the files and lines of the sources that it was made of.
pub fn relocate_log(log: &str, code: &SourceCode) -> String {
    let relocate_word = |word: &str| original_place(word, code).unwrap_or_else(|| word.to_owned());
    let relocate_line = |line: &str| line.split(' ').map(relocate_word).join(" ");
    log.lines().map(relocate_line).join("\n")
}

/// Translates a word of the form `FILE:LINE:…`.
fn original_place(word: &str, code: &SourceCode) -> Option<String> {
    let (file, number, rest) = word.splitn(3, ':').collect_tuple()?;
    let number = number.parse().ok()?;
    let place = if file == MAIN_TEXT {
        marked_place(&code.text, number)?
    } else if file.contains("tunelab-folder-") {
        let copy = fs::read_to_string(code.folder.as_ref()?.join(file)).ok()?;
        marked_place(&copy, number)?
    } else {
        return None;
    };
    Some(format!("{place}:{rest}"))
}

/// Where a line of a text comes from, by the last mark above it.
fn marked_place(text: &str, number: usize) -> Option<String> {
    let mut place = None;
    for (line, own_number) in text.lines().zip(1..number) {
        if let Some(quoted) = line.strip_prefix("#line 1 ") {
            place = Some(format!(
                "{}:{}",
                quoted.trim_matches('"'),
                number - own_number
            ));
        }
    }
    place
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_in_the_main_text_and_in_copies_become_the_users_own() {
        let folder = tunelab_device::Scratch::new("test").unwrap();
        fs::create_dir(folder.path().join("tunelab-folder-2")).unwrap();
        fs::write(
            folder.path().join("tunelab-folder-2/v.h"),
            "#line 1 \"inc/v.h\"\na\nb",
        )
        .unwrap();
        let text = "#define V 1\n#line 1 \"one.cl\"\na\n#line 1 \"two.cl\"\nb\nc";
        let code = SourceCode {
            text: text.to_owned(),
            options: String::new(),
            folder: Some(folder.path().to_owned()),
        };
        let places = [
            ("<kernel>:3:7: error: x", "one.cl:1:7: error: x"),
            ("<kernel>:6:1: error:  x", "two.cl:2:1: error:  x"),
            (
                "In file included from ./tunelab-folder-2/v.h:3:",
                "In file included from inc/v.h:2:",
            ),
            ("<kernel>:1:9: note: x", "<kernel>:1:9: note: x"),
            (
                "error: one.cl:1:7: a ? b:1:c",
                "error: one.cl:1:7: a ? b:1:c",
            ),
        ];
        for (given, wanted) in places {
            assert_eq!(relocate_log(given, &code), wanted);
        }
    }
}
