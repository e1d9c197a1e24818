//! Adding functions and globals to a module.

use inreg_dialects::func;
use inreg_ir::{Block, Name, Op, Point, Type, TypeKind};

use crate::Emitter;

impl Emitter<'_, '_> {
    /// The block of the module that a body holds whole.
    pub fn module_block(&self) -> Block {
        let module = self.body.first_op(self.body.top()).and_then(|module| self.body.entry_of(module, 0));
        module.expect("the body holds a whole module")
    }

    /// The op of the outermost module that defines a symbol. This takes time in proportion to the module's symbols.
    pub fn find_symbol(&self, name: Name) -> Option<Op> {
        self.body.ops(self.module_block()).find(|&op| self.body.attr(op, "sym_name") == Some(name.attr()))
    }

    /// Declares a private `func.func` at the start of the module, unless the module has that symbol.
    pub fn declare_function(&mut self, name: &str, inputs: &[Type], results: &[Type]) -> Name {
        let (cx, name) = (self.cx(), self.cx().name(name));
        if self.find_symbol(name).is_none() {
            let ty = cx.type_attr(cx.intern_type(TypeKind::Function { inputs, results }));
            let (start, region): (Point, _) = (self.body.start_of(self.module_block()), self.body.new_region());
            self.at(start).build(func::FUNC, &[], |op| {
                let op = op.attr("sym_name", name.attr()).attr("function_type", ty);
                op.attr("sym_visibility", cx.name("private").attr()).region(region)
            });
        }
        name
    }
}
