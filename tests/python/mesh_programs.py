"""JAX programs over a mesh. Run with four CPU devices, it saves them with XLA's results."""

import functools
import math
import pickle
import runpy
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
from checkout import ROOT
from jax import lax
from jax.sharding import AbstractMesh, AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

EXAMPLES = ROOT / "examples/ranks"
#: By name, what makes an export and a function on XLA, and then lists of arguments.
PROGRAMS = {}


def normal(*shape, dtype=np.float32):
    return np.random.default_rng(math.prod(shape)).normal(size=shape).astype(dtype)


def integers(*shape, dtype=np.int32):
    limits = np.iinfo(dtype)
    return np.random.default_rng(1).integers(limits.min, limits.max, shape, dtype)


def devices(axes):
    return np.array(jax.devices()[: math.prod(axes.values())]).reshape(tuple(axes.values()))


def add(name, axes, build, specs, *calls, shapes=None):
    """`build` takes a mesh, whose axes are automatic outside of shard_map."""

    def make():
        kinds = (AxisType.Auto,) * len(axes)
        abstract = AbstractMesh(tuple(axes.values()), tuple(axes), axis_types=kinds)
        scope = jax.export.SymbolicScope()
        sizes = [
            jax.export.symbolic_shape(text, scope=scope) if text else x.shape
            for text, x in zip(shapes or [None] * len(specs), calls[0])
        ]
        types = [
            jax.ShapeDtypeStruct(shape, x.dtype, sharding=NamedSharding(abstract, spec))
            for shape, x, spec in zip(sizes, calls[0], specs)
        ]
        exported = jax.export.export(jax.jit(build(abstract)), platforms=["cpu"])(*types)
        return exported, jax.jit(build(Mesh(devices(axes), tuple(axes), axis_types=kinds))), calls

    PROGRAMS[name] = make


def mapped(name, axes, function, specs, out, *calls, **options):
    def build(mesh):
        return jax.shard_map(function, mesh=mesh, in_specs=specs, out_specs=out, check_vma=False)

    add(name, axes, build, specs, *calls, **options)


def ring(axis, step=1):
    count = lax.axis_size(axis)
    return [(i, (i + step) % count) for i in range(count)]


# The examples, and a transformer layer.


def example(name, axis, ranks):
    module = runpy.run_path(EXAMPLES / f"{name}.py")
    function = module["over"](Mesh(devices({axis: ranks}), (axis,)))
    if name == "heat":
        calls = [module["inputs"](*sizes) for sizes in [(64, 33, 25), (ranks, 2, 3), (8, 8, 0)]]
        return module["export"](ranks), function, calls
    calls = [[*module["first_weights"](), *module["draw"](n, 0)] for n in (ranks, 600)]
    return module["export"](ranks), lambda *x: function(list(x[:-2]), *x[-2:]), calls


def layer(x, query, key, value, out, up, down):
    """Each rank has some of the heads, and some of the hidden units."""

    def norm(x):
        return (x - x.mean(-1, keepdims=True)) * lax.rsqrt(x.var(-1, keepdims=True) + 1e-5)

    q, k, v = (jnp.einsum("td,dhe->the", norm(x), w) for w in (query, key, value))
    scores = jnp.einsum("the,she->hts", q, k) / 4
    weights = jax.nn.softmax(jnp.where(jnp.tri(x.shape[0], dtype=bool), scores, -1e30))
    x += lax.psum(jnp.einsum("hts,she,hed->td", weights, v, out), "model")
    return x + lax.psum(jax.nn.gelu(norm(x) @ up) @ down, "model")


HEADS = P(None, "model")
LAYER = [normal(*shape) / 8 for shape in [(64, 4, 16)] * 3 + [(4, 16, 64), (64, 256), (256, 64)]]
for ranks in 1, 2, 4:
    PROGRAMS[f"heat/{ranks}"] = functools.partial(example, "heat", "rows", ranks)
    PROGRAMS[f"train/{ranks}"] = functools.partial(example, "train", "batch", ranks)
    mapped(
        f"transformer/{ranks}",
        {"model": ranks},
        layer,
        (P(), HEADS, HEADS, HEADS, P("model"), HEADS, P("model")),
        P(),
        *([normal(length, 64), *LAYER] for length in (1, 37, 300)),
        shapes=["length, 64"] + [None] * 6,
    )

# Collectives.

LINE, THREE, SQUARE = {"x": 4}, {"x": 3}, {"x": 2, "y": 2}
X, XY = P("x"), P("x", "y")


def reductions(x):
    return lax.psum(x, "x"), lax.pmax(x, "x"), lax.pmin(x, "x")


for kind in "int8", "uint8", "int16", "int32", "uint32", "int64", "uint64":
    mapped(f"reduce_{kind}/4", LINE, reductions, (X,), X, [integers(8, 70, dtype=kind)])
for kind in np.float16, ml_dtypes.bfloat16, np.float32, np.float64:
    whole_numbers = (8 * normal(8, 5)).round().astype(kind)
    mapped(f"reduce_{np.dtype(kind)}/4", LINE, reductions, (X,), X, [whole_numbers])
mapped("reduce_bool/4", LINE, lambda x: reductions(x)[1:], (X,), X, [normal(8, 9) > 0])
COMPLEX = (normal(8, 3) + 1j * normal(8, 4)[:, 1:]).astype(np.complex64)
mapped("complex/4", LINE, lambda x: lax.all_gather(lax.psum(x, "x") * x, "x"), (X,), X, [COMPLEX])


def everything(x):
    return (
        *reductions(x),
        lax.all_gather(x, "x", axis=1, tiled=True),
        lax.all_gather(x[..., None], "x", axis=2, tiled=True),
        lax.psum_scatter(x, "x", scatter_dimension=1, tiled=True),
        lax.all_to_all(x, "x", 1, 0, tiled=True),
        lax.all_to_all(x, "x", 1, 1, tiled=True),
        lax.ppermute(x, "x", ring("x")),
        lax.ppermute(x, "x", [(0, 1)]),
        x + lax.axis_index("x"),
    )


for axes in {"x": 2}, THREE, LINE:
    n = axes["x"]
    sizes = [normal(n, n)], [normal(5 * n, 7 * n)], [normal(301 * n, 67 * n)]
    symbolic = {"shapes": [f"{n} * a, {n} * b"]}
    mapped(f"symbolic/{n}", axes, everything, (X,), X, *sizes, **symbolic)
    mapped(f"large/{n}", axes, everything, (X,), X, sizes[-1])
mapped("empty/4", LINE, reductions, (X,), X, [normal(4, 0)])


def along_each_axis(x):
    return [
        result
        for axes in ("x", "y", ("x", "y"), ("y", "x"))
        for result in (
            lax.psum(x, axes),
            lax.all_gather(x, axes, tiled=True),
            lax.psum_scatter(x, axes, tiled=True),
            lax.all_to_all(x, axes, 0, 1, tiled=True),
            x * lax.axis_index(axes),
        )
    ] + [lax.ppermute(x, "y", ring("y"))]


mapped("two_axes/4", SQUARE, along_each_axis, (XY,), XY, [normal(8, 6)])
mapped("three_axes/4", {"x": 2, "z": 1, "y": 2}, along_each_axis, (XY,), XY, [normal(8, 6)])
for name, spec in {
    "joined": P(("y", "x")),
    "columns": P(None, "y"),
    "swapped": P("y", "x"),
}.items():
    mapped(
        f"{name}/4", SQUARE, lambda x: jnp.cumsum(x, 0) - x[:, :1], (spec,), spec, [normal(8, 6)]
    )


def in_groups(x):
    groups = {"axis_index_groups": [[0, 3], [2, 1]]}
    return lax.pmax(x, "x", **groups), lax.all_gather(x, "x", **groups)


mapped("groups/4", LINE, in_groups, (X,), X, [normal(8, 3)])


def with_halo(x):
    rows = [lax.ppermute(x[-1:], "x", ring("x")), x, lax.ppermute(x[:1], "x", ring("x", -1))]
    rows = jnp.concatenate(rows)
    return rows[:-2] - 2 * x + rows[2:]


mapped("halo/3", THREE, with_halo, (X,), X, [normal(3, 1)], [normal(90, 70)], shapes=["3 * n, m"])


def until_level(x):
    """The condition has a collective, and so has a branch."""

    def level(state):
        x, trips = state
        x = (x + lax.ppermute(x, "x", ring("x"))) / 2
        return lax.cond(trips % 3 == 0, lambda: (x + lax.pmean(x, "x")) / 2, lambda: x), trips + 1

    def is_uneven(state):
        return (lax.pmax(state[0], "x") - lax.pmin(state[0], "x")).max() > 1e-2

    return lax.while_loop(is_uneven, level, (x, 0))


mapped("loops/4", LINE, until_level, (X,), (X, P()), [normal(8, 3)])


def overlapping(x, w):
    """Ring attention's pattern, and a large sum beside a product."""

    def trip(state, _):
        block, total = state
        return (lax.ppermute(block, "x", ring("x")), total + jnp.tanh(x @ block.T) @ block), None

    total = lax.scan(trip, (x, jnp.zeros_like(x)), length=4)[0][1]
    return total, lax.psum(x, "x"), jnp.tanh(x @ w) @ w


mapped("overlap/4", LINE, overlapping, (X, P()), X, [normal(512, 256) / 16, normal(256, 256) / 16])

# Code outside shard_map.


def shifted(mesh, spec=X):
    def shift(x):
        return x + lax.ppermute(x, "x", ring("x")) / 2

    return jax.shard_map(shift, mesh=mesh, in_specs=spec, out_specs=spec)


def stepping(mesh):
    def run(x, count):
        x = lax.fori_loop(0, count, lambda _, x: jnp.sin(shifted(mesh)(2 * x)), x)
        return lax.cond(count > 1, shifted(mesh), lambda x: -x, x)

    return run


def descending(mesh):
    def loss(w, x):
        return lax.psum(jnp.tanh(x @ w).sum(), "x")

    total = jax.shard_map(loss, mesh=mesh, in_specs=(P(None, "x"), P()), out_specs=P())
    return lambda w, x: w - 0.1 * jax.grad(total)(w, x)


def trajectory(mesh):
    """Scans over a sharded array's rows, and stacks sharded states."""

    def run(x, pushes):
        return lax.scan(lambda x, push: (shifted(mesh)(x + push),) * 2, x, pushes)

    return run


def gradient_of_a_loop(mesh):
    total = jax.shard_map(lambda x: lax.psum(x.sum(), "x"), mesh=mesh, in_specs=X, out_specs=P())
    return jax.grad(lambda x: total(lax.fori_loop(0, 5, lambda _, x: jnp.sin(shifted(mesh)(x)), x)))


def rearranging(mesh):
    def run(x):
        y = shifted(mesh, XY)(x)
        y = jnp.concatenate([y[..., ::2], y[..., 1:]], axis=2).transpose(2, 1, 0)
        return y, jnp.broadcast_to(y.reshape(2, 2, 6, 4)[:, :, :, None], (2, 2, 6, 3, 4))

    return run


PUSHED = [normal(8, 3), normal(5, 8, 3)], [normal(4, 3), normal(1, 4, 3)]
add(
    "trajectory/4", LINE, trajectory, (X, P(None, "x")), *PUSHED, shapes=["4 * n, 3", "t, 4 * n, 3"]
)
add("gradient_of_a_loop/4", LINE, gradient_of_a_loop, (X,), [normal(8, 3)])
add("rearranging/4", SQUARE, rearranging, (XY,), [normal(4, 6, 3)])
STEPS = [normal(8, 3), np.int32(3)], [normal(20, 3), np.int32(1)]
add("loop_outside/4", LINE, stepping, (X, P()), *STEPS, shapes=["4 * n, 3", None])
add("gradient_outside/4", LINE, descending, (P(None, "x"), P()), [normal(3, 8), normal(5, 3)])
add("whole_argument/4", LINE, shifted, (P(),), [normal(8, 3)])


def nested(mesh):
    inner = jax.shard_map(
        lambda x: x - lax.psum(x, "y"),
        in_specs=P(None, "y"),
        out_specs=P(None, "y"),
        axis_names={"y"},
    )
    return jax.shard_map(
        lambda x: inner(x) + lax.psum(x, "x"), mesh=mesh, in_specs=X, out_specs=X, axis_names={"x"}
    )


def partly_manual(mesh):
    return jax.shard_map(
        lambda x: lax.psum(x @ x.T, "x"), mesh=mesh, in_specs=X, out_specs=P(), axis_names={"x"}
    )


def resharding(mesh):
    return lambda x: shifted(mesh, P(None, "x"))(jnp.cumsum(shifted(mesh, XY)(x), axis=0))


add("nested_warns/4", SQUARE, nested, (XY,), [normal(4, 6)])
add("partly_manual_warns/4", SQUARE, partly_manual, (XY,), [normal(4, 6)])
add("resharding_warns/4", SQUARE, resharding, (XY,), [normal(4, 6)], shapes=["2 * a, 2 * b"])
add(
    "cut_slices_warns/4",
    LINE,
    lambda mesh: lambda x: jnp.concatenate([shifted(mesh)(x)[4:], x]),
    (X,),
    [normal(8, 3)],
)
add("automatic_warns/4", LINE, lambda _: lambda x: (x @ x.T).sum(0), (X,), [normal(8, 3)])


def with_pmap():
    function = jax.pmap(lambda x, y: x / lax.psum(x * x, "i") + y, "i", in_axes=(0, None))
    arguments = [normal(4, 3), normal(3)]
    return jax.export.export(jax.jit(function))(*arguments), function, [arguments]


PROGRAMS["pmap/4"] = with_pmap


def save(name):
    exported, function, calls = PROGRAMS[name]()
    return {
        "forms": [bytes(exported.serialize()), exported.mlir_module()],
        "calls": [(x, list(map(np.asarray, jax.tree.leaves(function(*x))))) for x in calls],
    }


if __name__ == "__main__":
    saved = {}
    for name in PROGRAMS:
        with jax.enable_x64("64" in name):
            saved[name] = save(name)
    Path(sys.argv[1]).write_bytes(pickle.dumps(saved))
