//! A JSON object that a person may have edited, and the line of each mistake in it.
//!
//! No message quotes the file's ASCII text, since it may hold a private key.

use serde_json::Value;
use serde_json::error::Category;

pub struct Fields {
    text: String,
    object: Value,
}

impl Fields {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = str::from_utf8(bytes).map_err(|error| {
            let line = line_at(bytes, error.valid_up_to());
            format!("line {line} is not UTF-8 text, so the file must be saved as UTF-8")
        })?;
        // Mail programs indent with blanks that JSON does not know.
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        let text = Vec::from_iter(lines).join("\n");
        let object = serde_json::from_str(&text).map_err(|error| explain(&text, &error))?;
        Ok(Self { text, object })
    }

    pub fn json(&self) -> &str {
        &self.text
    }

    pub fn get(&self, name: &str) -> Result<&Value, String> {
        if let Some(line) = self.lines_of(name).nth(1) {
            return Err(format!("line {line} gives \"{name}\" a second time"));
        }
        self.object.get(name).ok_or_else(|| format!("it has no line for \"{name}\""))
    }

    /// Without the blanks around it.
    pub fn text(&self, name: &str) -> Result<&str, String> {
        let text = self.get(name)?.as_str().map(str::trim);
        text.ok_or_else(|| self.at(name, format!("\"{name}\" must be text in double quotes")))
    }

    pub fn hex<const N: usize>(&self, name: &str) -> Result<[u8; N], String> {
        let (text, mut bytes) = (self.text(name)?, [0; N]);
        hex::decode_to_slice(text, &mut bytes).map_err(|_| {
            let found = match text.chars().position(|letter| !letter.is_ascii_hexdigit()) {
                Some(at) => format!("its character {} is none", at + 1),
                None => format!("it has {}", text.len()),
            };
            self.at(name, format!("\"{name}\" must have {} hexadecimal digits, but {found}", 2 * N))
        })?;
        Ok(bytes)
    }

    /// Puts that field's line before a problem.
    pub fn at(&self, name: &str, problem: impl std::fmt::Display) -> String {
        let line = self.lines_of(name).next().unwrap_or(1);
        format!("on line {line}, {problem}")
    }

    fn lines_of(&self, name: &str) -> impl Iterator<Item = usize> {
        let quoted = format!("\"{name}\"");
        let ends =
            Vec::from_iter(self.text.match_indices(&quoted).map(|(at, _)| at + quoted.len()));
        let labels = ends.into_iter().filter(|&end| self.text[end..].trim_start().starts_with(':'));
        labels.map(|end| line_at(self.text.as_bytes(), end))
    }
}

fn line_at(bytes: &[u8], offset: usize) -> usize {
    bytes[..offset].split(|&byte| byte == b'\n').count()
}

/// The parser stops at the first character that does not fit, which can be a line after the mistake.
fn explain(text: &str, error: &serde_json::Error) -> String {
    if text.trim().is_empty() {
        return "it is empty".into();
    }
    if error.classify() == Category::Eof {
        let last = text.trim_end().lines().count();
        return format!("it is cut short on line {last}, before its closing }}");
    }
    let start: usize = text.split_inclusive('\n').take(error.line() - 1).map(str::len).sum();
    let at = text.floor_char_boundary((start + error.column()).saturating_sub(1));
    let (before, found) = (text[..at].trim_end(), text[at..].chars().next().unwrap_or('\n'));
    let [line, earlier] = [at, before.len()].map(|offset| line_at(text.as_bytes(), offset));
    let message = error.to_string();
    let cause = message.split(" at line ").next().unwrap_or_default();
    match (before.chars().last(), found) {
        (_, '\n') => format!("line {line} lacks a closing quote, or has been broken in two"),
        (_, '“' | '”' | '„' | '‘' | '’' | '\'') => {
            format!("line {line} has {found} in the place of a straight double quote")
        }
        _ if !found.is_ascii() || found.is_control() => {
            format!("line {line} has a stray character, U+{:04X}", u32::from(found))
        }
        (None, _) => format!("line {line} has text before the opening {{"),
        (Some('}'), _) => format!("line {line} has text after the closing }}"),
        (Some(','), '}') => format!("line {earlier} has a comma too many at its end"),
        (Some(last), '"') if earlier < line && last != ',' => {
            format!("line {earlier} lacks a comma at its end")
        }
        _ => format!("line {line} has wrong quotes or punctuation ({cause})"),
    }
}
