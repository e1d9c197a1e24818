//! The names of the attributes that views read and write.
//!
//! A context interns these before any other string, so their ids are constants, and a view finds an
//! attribute without comparing strings.

use std::cell::RefCell;

/// In the order of their ids.
pub(crate) struct Keys(RefCell<Vec<String>>);

impl Default for Keys {
    /// It starts with the names that every context has.
    fn default() -> Self {
        Self(RefCell::new(vec![String::new(), "value".to_owned()]))
    }
}

impl Keys {
    /// The expression for a name.
    pub(crate) fn of(&self, name: &str) -> String {
        let mut keys = self.0.borrow_mut();
        let index = keys.iter().position(|key| key == name).unwrap_or_else(|| {
            keys.push(name.to_owned());
            keys.len() - 1
        });
        format!("Name::at({index} /* {name} */)")
    }

    /// The constant `KEYS`, once all the views have been generated.
    pub(crate) fn constant(&self) -> String {
        format!("const KEYS: &str = {:?};\n", self.0.borrow().join(" "))
    }
}
