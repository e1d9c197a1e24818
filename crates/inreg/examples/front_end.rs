//! A front end that never thinks about SSA: `cargo run --example front_end [FILE] | lli`.
//!
//! Each variable is a slot, each read a load and each assignment a store. mem2reg then makes the
//! phis.
//!
//! ```text
//! statement  = NAME "=" expression ";" | "while" expression block | "if" expression block ["else" block]
//! program    = statement* "return" expression ";"
//! expression = numbers, names and parentheses, joined by  * / %  then  + -  then  < >
//! ```

use std::collections::HashMap;
use std::error::Error;
use std::{env, fs, io};

use inreg::interp::{self, Console, Ending, RunOptions};
use inreg::ir::{
    Block, Body, Builder, Context, Location, Module, OpBuilder, Point, Region, Type, Value,
};
use inreg::llvm::LlvmType;
use inreg::{Diagnostic, Pipeline};

const COLLATZ: &str = "
n = 27;
steps = 0;
while n > 1 {
  if n % 2 { n = 3 * n + 1; } else { n = n / 2; }
  steps = steps + 1;
}
return steps;
";

/// From the loosest to the tightest. A comparison has its predicate.
const OPERATORS: [&[(&str, &str, Option<&str>)]; 3] = [
    &[
        ("<", "llvm.icmp", Some("slt")),
        (">", "llvm.icmp", Some("sgt")),
    ],
    &[("+", "llvm.add", None), ("-", "llvm.sub", None)],
    &[
        ("*", "llvm.mul", None),
        ("/", "llvm.sdiv", None),
        ("%", "llvm.srem", None),
    ],
];

/// Parses and builds in one pass.
struct Compiler<'s, 'b, 'cx> {
    source: &'s str,
    rest: &'s str,
    builder: Builder<'b, 'cx>,
    region: Region,
    variables: HashMap<&'s str, Value>,
}

/// Reading.
impl<'s> Compiler<'s, '_, '_> {
    fn peek(&mut self) -> &'s str {
        self.rest = self.rest.trim_start();
        let word = self
            .rest
            .find(|c: char| !c.is_alphanumeric())
            .unwrap_or(self.rest.len());
        &self.rest[..word.max(self.rest.chars().next().map_or(0, char::len_utf8))]
    }

    /// Takes a token, which is then the location of the ops that are built.
    fn next(&mut self) -> &'s str {
        let token = self.peek();
        self.builder.location.offset = (self.source.len() - self.rest.len()) as u32;
        self.rest = &self.rest[token.len()..];
        token
    }

    fn eat(&mut self, token: &str) -> bool {
        self.peek() == token && self.next() == token
    }

    fn error<T>(&self, message: String) -> Result<T, Diagnostic> {
        Err(Diagnostic::new(self.builder.location.offset, message))
    }

    fn expect(&mut self, token: &str) -> Result<(), Diagnostic> {
        if self.next() == token {
            Ok(())
        } else {
            self.error(format!("expected '{token}'"))
        }
    }
}

/// Building.
impl<'s, 'b, 'cx> Compiler<'s, 'b, 'cx> {
    fn op(&mut self, name: &str) -> OpBuilder<'_, 'b, 'cx> {
        self.builder.op(self.builder.cx().op_kind(name))
    }

    fn constant(&mut self, number: i32) -> Value {
        let value = self.builder.cx().int_attr(Type::I32, number.into());
        self.op("llvm.mlir.constant")
            .attr("value", value)
            .value(Type::I32)
    }

    fn compare(&mut self, predicate: &str, operands: [Value; 2]) -> Value {
        let cx = self.builder.cx();
        let predicate = cx.enum_attr(cx.op_kind("llvm.icmp"), "predicate", predicate);
        self.op("llvm.icmp")
            .attr("predicate", predicate)
            .operands(&operands)
            .value(Type::I1)
    }

    /// The slot of a variable, which its first assignment puts at the start of the function.
    fn slot(&mut self, name: &'s str) -> Value {
        if let Some(&slot) = self.variables.get(name) {
            return slot;
        }
        let cx = self.builder.cx();
        let body = &*self.builder.body;
        let start = body.start_of(body.entry(self.region).expect("the function has a block"));
        let here = std::mem::replace(&mut self.builder.point, start);
        let one = self.constant(1);
        let pointer = LlvmType::Pointer {
            space: 0,
            pointee: None,
        }
        .intern(cx);
        let slot = self
            .op("llvm.alloca")
            .operands(&[one])
            .attr("elem_type", cx.type_attr(Type::I32))
            .value(pointer);
        self.builder.point = here;
        *self.variables.entry(name).or_insert(slot)
    }

    fn enter(&mut self, block: Block) {
        self.builder.body.append_block(self.region, block);
        self.builder.point = Point::End(block);
    }

    fn jump(&mut self, target: Block) {
        self.op("llvm.br").edge(target, &[]).build(&[]);
    }

    fn expression(&mut self, level: usize) -> Result<Value, Diagnostic> {
        let Some(operators) = OPERATORS.get(level) else {
            return self.atom();
        };
        let mut left = self.expression(level + 1)?;
        while let Some(&(_, kind, predicate)) =
            operators.iter().find(|operator| self.eat(operator.0))
        {
            let operands = [left, self.expression(level + 1)?];
            left = match predicate.map(|predicate| self.compare(predicate, operands)) {
                Some(bit) => self.op("llvm.zext").operands(&[bit]).value(Type::I32),
                None => self.op(kind).operands(&operands).value(Type::I32),
            };
        }
        Ok(left)
    }

    fn atom(&mut self) -> Result<Value, Diagnostic> {
        let token = self.next();
        match (token.parse(), self.variables.get(token)) {
            (Ok(number), _) => Ok(self.constant(number)),
            (_, Some(&slot)) => Ok(self.op("llvm.load").operands(&[slot]).value(Type::I32)),
            _ if token == "(" => self
                .expression(0)
                .and_then(|value| self.expect(")").map(|()| value)),
            _ => self.error(format!("'{token}' has no value")),
        }
    }

    /// Compiles `condition { ... }`. The block ends by going to `next`, and a false condition goes
    /// to `otherwise`.
    fn guarded(&mut self, next: Block, otherwise: Block) -> Result<(), Diagnostic> {
        let operands = [self.expression(0)?, self.constant(0)];
        let then = self.builder.body.new_block();
        let condition = self.compare("ne", operands);
        self.op("llvm.cond_br")
            .operands(&[condition])
            .edge(then, &[])
            .edge(otherwise, &[])
            .build(&[]);
        self.enter(then);
        self.block()?;
        self.jump(next);
        self.enter(otherwise);
        Ok(())
    }

    fn block(&mut self) -> Result<(), Diagnostic> {
        self.expect("{")?;
        self.statements_until("}")
    }

    fn statements_until(&mut self, end: &str) -> Result<(), Diagnostic> {
        while !self.eat(end) {
            match self.next() {
                "while" => {
                    let [test, done] = [(); 2].map(|()| self.builder.body.new_block());
                    self.jump(test);
                    self.enter(test);
                    self.guarded(test, done)?;
                }
                "if" => {
                    let [otherwise, done] = [(); 2].map(|()| self.builder.body.new_block());
                    self.guarded(done, otherwise)?;
                    if self.eat("else") {
                        self.block()?;
                    }
                    self.jump(done);
                    self.enter(done);
                }
                name if name.starts_with(char::is_alphabetic) => {
                    self.expect("=")?;
                    let operands = [self.expression(0)?, self.slot(name)];
                    self.op("llvm.store").operands(&operands).build(&[]);
                    self.expect(";")?;
                }
                _ => return self.error(format!("expected a statement or '{end}'")),
            }
        }
        Ok(())
    }
}

/// A module whose `main` is the program.
fn compile<'cx>(cx: &'cx Context, source: &str) -> Result<Module<'cx>, Diagnostic> {
    let mut body = Body::new(cx);
    let contents = body.new_region();
    let items = body.new_block();
    let region = body.new_region();
    let entry = body.new_block();
    body.append_block(contents, items);
    let mut builder = Builder {
        point: Point::End(body.top()),
        location: Location::default(),
        body: &mut body,
    };
    builder
        .op(cx.op_kind("builtin.module"))
        .region(contents)
        .build(&[]);
    builder.point = Point::End(items);
    let signature = cx.type_attr(
        LlvmType::Function {
            result: Type::I32,
            params: &[],
            variadic: false,
        }
        .intern(cx),
    );
    builder
        .op(cx.op_kind("llvm.func"))
        .attr("sym_name", cx.name("main").attr())
        .attr("function_type", signature)
        .region(region)
        .build(&[]);

    let mut compiler = Compiler {
        source,
        rest: source,
        builder,
        region,
        variables: HashMap::new(),
    };
    compiler.enter(entry);
    compiler.statements_until("return")?;
    let result = compiler.expression(0)?;
    compiler.op("llvm.return").operands(&[result]).build(&[]);
    compiler.expect(";")?;
    if !compiler.next().is_empty() {
        return compiler.error("nothing can follow 'return'".to_owned());
    }
    Ok(Module::new(body))
}

/// What the program returns, and how many loads and stores that takes.
fn run(module: &Module<'_>) -> Result<(i32, u64), Box<dyn Error>> {
    let console = Console {
        out: &mut io::sink(),
        err: &mut io::sink(),
    };
    let run = interp::run(module, &RunOptions::default(), console)?;
    match run.ending {
        Ending::Exited(status) => Ok((status, run.stats.loads + run.stats.stores)),
        Ending::Stopped(stop) => Err(stop.diagnostic.into()),
        _ => unreachable!("a main that returns an i32 exits with it"),
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let cx = inreg::context();
    let source = env::args()
        .nth(1)
        .map_or(Ok(COLLATZ.to_owned()), fs::read_to_string)?;
    let mut module =
        compile(&cx, &source).map_err(|error| format!("at byte {}: {error}", error.offset()))?;
    let (_, before) = run(&module)?;
    "mem2reg".parse::<Pipeline>()?.run(&mut module.body)?;
    let (result, after) = run(&module)?;
    println!("; It returns {result}, with {after} loads and stores in place of {before}.");
    print!("{}", inreg::print_llvm_ir(&module)?);
    Ok(())
}

#[test]
fn promotion_keeps_the_result_and_leaves_no_access() {
    let cx = inreg::context();
    let mut module = compile(&cx, COLLATZ).unwrap();
    // Each of the 111 steps has four loads and two stores.
    assert_eq!(run(&module).unwrap(), (111, 2 + 111 * 6 + 2));
    "mem2reg"
        .parse::<Pipeline>()
        .unwrap()
        .run(&mut module.body)
        .unwrap();
    let text = inreg::print_llvm_ir(&module).unwrap();
    assert_eq!(text.matches(" = phi i32 ").count(), 3, "{text}");
    assert_eq!(run(&inreg::parse(&cx, &text).unwrap()).unwrap(), (111, 0));
}

#[test]
fn other_dialects_are_not_printed_as_llvm_ir() {
    let cx = inreg::context();
    let error =
        inreg::print_llvm_ir(&inreg::parse(&cx, "func.func private @f()").unwrap()).unwrap_err();
    assert_eq!(error.message(), "'func.func' cannot be printed as LLVM IR");
}
