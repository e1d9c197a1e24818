//! Writing MLIR a line at a time.

/// A generator's state, as far as it is text.
pub(super) trait Lines {
    /// The text so far, how many names have been given out, and the level of indentation.
    fn listing(&mut self) -> (&mut String, &mut usize, usize);

    fn line(&mut self, line: impl AsRef<str>) {
        let (text, _, depth) = self.listing();
        *text += &format!("{}{}\n", "  ".repeat(depth), line.as_ref());
    }

    fn name(&mut self) -> String {
        let (_, names, _) = self.listing();
        *names += 1;
        format!("%v{names}")
    }

    /// Adds an op with one result, and gives its name.
    fn define(&mut self, op: impl AsRef<str>) -> String {
        let name = self.name();
        self.line(format!("{name} = {}", op.as_ref()));
        name
    }
}
