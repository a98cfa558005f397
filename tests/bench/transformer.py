"""Profiles a real JAX transformer: `python transformer.py LAYERS FOLDER` writes FOLDER/host0.xplane.pb."""

import shutil
import sys
import tempfile
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy

WIDTH = 64
SHAPES = dict.fromkeys("qkvo", (WIDTH, WIDTH)) | {"up": (WIDTH, 4 * WIDTH), "down": (4 * WIDTH, WIDTH)}


def normalise(x):
    return (x - x.mean(-1, keepdims=True)) / jnp.sqrt(x.var(-1, keepdims=True) + 1e-5)


def loss(layers, x):
    for index, weights in enumerate(layers):
        with jax.named_scope(f"block{index}/attention"):
            h = normalise(x)
            scores = jnp.einsum("btd,bsd->bts", h @ weights["q"], h @ weights["k"])
            x += jax.nn.softmax(scores) @ (h @ weights["v"]) @ weights["o"]
        with jax.named_scope(f"block{index}/mlp"):
            x += jax.nn.gelu(normalise(x) @ weights["up"]) @ weights["down"]
    return (x**2).mean()


@jax.jit
def train_step(layers, batch):
    return jax.tree.map(lambda weight, slope: weight - 0.01 * slope, layers, jax.grad(loss)(layers, batch))


def main(layer_count, folder):
    chance = numpy.random.default_rng(0)
    layers = [
        {name: jnp.array(chance.normal(0, 0.05, shape)) for name, shape in SHAPES.items()}
        for _ in range(int(layer_count))
    ]
    batch = jnp.array(chance.normal(size=(2, 16, WIDTH)))
    jax.block_until_ready(train_step(layers, batch))
    with tempfile.TemporaryDirectory() as logs:
        with jax.profiler.trace(logs):
            for number in range(12):
                with jax.profiler.StepTraceAnnotation("train", step_num=number):
                    layers = jax.block_until_ready(train_step(layers, batch))
        Path(folder).mkdir(parents=True, exist_ok=True)
        shutil.move(next(Path(logs).rglob("*.xplane.pb")), Path(folder, "host0.xplane.pb"))


if __name__ == "__main__":
    main(*sys.argv[1:])
