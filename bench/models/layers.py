"""Single layers in linalg on f32 tensors, each with static sizes and with dynamic ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import prod

ROWS, ROW, COLUMN = (f"affine_map<(i, j) -> ({subscripts})>" for subscripts in ("i, j", "i", "j"))


class Fixed(int):
    """A size that is static even in a dynamic model, as those of its weights are."""


Shape = Sequence[int]


@dataclass
class Layer:
    """`body` computes `%result` from `%in0`, `%in1`... and `%empty`, given their types and then the result's."""

    inputs: list[Shape]
    output: Shape
    body: Callable[..., str]
    products: int = 0

    def source(self, *, is_dynamic: bool) -> str:
        """A function of the inputs. A dynamic one takes one more tensor, which has the sizes of the result."""

        def sizes(shape: Shape) -> list[str]:
            return ["?" if is_dynamic and not isinstance(size, Fixed) else str(size) for size in shape]

        *inputs, output = (f"tensor<{'x'.join(sizes(shape))}xf32>" for shape in (*self.inputs, self.output))
        parameters = [f"%in{number}: {ty}" for number, ty in enumerate(inputs)] + [f"%like: {output}"] * is_dynamic
        dims = [dim for dim, size in enumerate(sizes(self.output)) if size == "?"]
        return f"""func.func @kernel({", ".join(parameters)}) -> {output} {{
          {" ".join(f"%c{i} = arith.constant {i} : index %size{i} = tensor.dim %like, %c{i} : {output}" for i in dims)}
          %zero = arith.constant 0.0 : f32
          %empty = tensor.empty({", ".join(f"%size{dim}" for dim in dims)}) : {output}
          {self.body(*inputs, output)}
          return %result : {output}
        }}"""


def accumulate(op: str, start: str = "0.0") -> Callable[[str, str, str], str]:
    return (
        lambda a, b, c: f"""%first = arith.constant {start} : f32
      %start = linalg.fill ins(%first : f32) outs(%empty : {c}) -> {c}
      %result = linalg.{op} ins(%in0, %in1 : {a}, {b}) outs(%start : {c}) -> {c}"""
    )


def matmul(m: int, n: int, k: int) -> Layer:
    return Layer([(m, k), (k, n)], (m, n), accumulate("matmul"), m * n * k)


def linear(m: int, n: int, k: int) -> Layer:
    """A matmul whose weights are stored as outputs x inputs."""
    maps = ", ".join(f"affine_map<(m, n, k) -> ({subscripts})>" for subscripts in ("m, k", "n, k", "m, n"))
    return Layer([(m, k), (n, k)], (m, n), accumulate(f"matmul indexing_maps = [{maps}]"), m * n * k)


def windowed(op: str, side: int, channels: tuple[int, int], window: Shape, taps: int, stride: int) -> Layer:
    """An op that slides a window over one image. `side` is the output's, and `channels` go in and out."""

    def image(side: int, channels: int) -> Shape:
        return (1, Fixed(channels), side, side) if "nchw" in op else (1, side, side, Fixed(channels))

    attributes = f"{{strides = dense<{stride}> : vector<2xi64>, dilations = dense<1> : vector<2xi64>}}"
    body = accumulate(f"{op} {attributes}", "0xFF800000" if "max" in op else "0.0")
    inputs = [image((side - 1) * stride + taps, channels[0]), [Fixed(size) for size in window]]
    return Layer(inputs, image(side, channels[1]), body, side * side * prod(window) * ("conv" in op))


def convolution(layout: str, side: int, channels: int, filters: int, taps: int, stride: int = 1) -> Layer:
    op, window = {
        "nchw": ("conv_2d_nchw_fchw", (filters, channels, taps, taps)),
        "nhwc": ("conv_2d_nhwc_hwcf", (taps, taps, channels, filters)),
    }[layout]
    return windowed(op, side, (channels, filters), window, taps, stride)


def depthwise(layout: str, side: int, channels: int, taps: int, stride: int = 1) -> Layer:
    op, window = {
        "nchw": ("depthwise_conv_2d_nchw_chw", (channels, taps, taps)),
        "nhwc": ("depthwise_conv_2d_nhwc_hwc", (taps, taps, channels)),
    }[layout]
    return windowed(op, side, (channels, channels), window, taps, stride)


def maxpool(layout: str, side: int, channels: int, taps: int, stride: int = 1) -> Layer:
    return windowed(f"pooling_{layout}_max", side, (channels, channels), (taps, taps), taps, stride)


def softmax(rows: int, columns: int) -> Layer:
    def body(x: str, y: str) -> str:
        return f"%result = linalg.softmax dimension(1) ins(%in0 : {x}) outs(%empty : {y}) -> {y}"

    return Layer([(rows, columns)], (rows, columns), body)


def layernorm(rows: int, columns: int) -> Layer:
    def body(x: str, vector: str, _: str, y: str) -> str:
        sums = f"{x.split('x')[0]}xf32>"
        return f"""%share = arith.constant {1 / columns:e} : f32
          %epsilon = arith.constant 1.0e-5 : f32
          %none = tensor.empty({"%size0" * ("?" in sums)}) : {sums}
          %zeros = linalg.fill ins(%zero : f32) outs(%none : {sums}) -> {sums}
          %sums = linalg.reduce {{ arith.addf }} ins(%in0 : {x}) outs(%zeros : {sums}) dimensions = [1]
          %squares = linalg.generic {{indexing_maps = [{ROWS}, {ROW}, {ROW}],
              iterator_types = ["parallel", "reduction"]}} ins(%in0, %sums : {x}, {sums}) outs(%zeros : {sums}) {{
          ^bb0(%x: f32, %sum: f32, %old: f32):
            %mean = arith.mulf %sum, %share : f32
            %gap = arith.subf %x, %mean : f32
            %square = arith.mulf %gap, %gap : f32
            %new = arith.addf %old, %square : f32
            linalg.yield %new : f32
          }} -> {sums}
          %result = linalg.generic {{indexing_maps = [{ROWS}, {ROW}, {ROW}, {COLUMN}, {COLUMN}, {ROWS}],
              iterator_types = ["parallel", "parallel"]}}
              ins(%in0, %sums, %squares, %in1, %in2 : {x}, {sums}, {sums}, {vector}, {vector}) outs(%empty : {y}) {{
          ^bb0(%x: f32, %sum: f32, %square: f32, %gain: f32, %bias: f32, %old: f32):
            %mean = arith.mulf %sum, %share : f32
            %variance = arith.mulf %square, %share : f32
            %padded = arith.addf %variance, %epsilon : f32
            %scale = math.rsqrt %padded : f32
            %gap = arith.subf %x, %mean : f32
            %normal = arith.mulf %gap, %scale : f32
            %scaled = arith.mulf %normal, %gain : f32
            %new = arith.addf %scaled, %bias : f32
            linalg.yield %new : f32
          }} -> {y}"""

    return Layer([(rows, columns), (columns,), (columns,)], (rows, columns), body)


KINDS: dict[str, Callable[..., Layer]] = {
    kind.__name__: kind for kind in (matmul, linear, convolution, depthwise, maxpool, softmax, layernorm)
}


def layer(name: str) -> Layer:
    """The layer that a name such as `matmul-8x8x8` or `convolution-nchw-56x64x64x3` stands for."""
    kind, *layout, sizes = name.split("-")
    return KINDS[kind](*layout, *map(int, sizes.split("x")))
