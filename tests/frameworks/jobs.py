"""Real JAX and TensorFlow jobs, each a process of its own: `python jobs.py FUNCTION ARGUMENT...`."""

import importlib
import itertools
import sys
import time

import hangar_client

STEPS = 30


def jax_step():
    """Four layers of ten products each."""
    import jax
    import jax.numpy as jnp

    @jax.jit
    def train(state, weights):
        for layer in range(4):
            with jax.named_scope(f"layer{layer}"):
                for _ in range(10):
                    state = jnp.tanh(state @ weights)
        return state

    state = weights = jnp.eye(320)

    def step(number):
        with jax.profiler.StepTraceAnnotation("train", step_num=number):
            train(state, weights).block_until_ready()

    step(0)
    return step


def tensorflow_step():
    import tensorflow as tf

    batches = iter(tf.data.Dataset.from_tensors(tf.eye(256)).repeat().map(tf.tanh).prefetch(2))
    train = tf.function(lambda batch: tf.reduce_sum(batch @ batch))

    def step(number):
        with tf.profiler.experimental.Trace("train", step_num=number, _r=1):
            train(next(batches)).numpy()

    step(0)
    return step


def make_step(framework):
    return jax_step() if framework == "jax" else tensorflow_step()


def profiled(framework, capture_id):
    step = make_step(framework)
    with hangar_client.profile(labels={"framework": framework}, capture_id=capture_id) as profile:
        for number in range(STEPS):
            step(number)
    print(profile.kept_in or profile.capture_id)


def logged(framework, logdir):
    step, module = make_step(framework), sys.modules[framework]
    with module.profiler.trace(logdir) if framework == "jax" else module.profiler.experimental.Profile(logdir):
        for number in range(STEPS):
            step(number)


def example(framework, code):
    """Runs Python from the manual, beside a `train` that waits for its data."""
    import numpy

    module = importlib.import_module(framework)
    if framework == "jax":
        step = module.jit(lambda batch: batch @ batch)
        batches = (time.sleep(0.03) or numpy.eye(64) for _ in itertools.count())
    else:
        step = module.function(module.reduce_sum)
        numbers = module.data.Dataset.range(100)
        batches = iter(numbers.map(lambda _: module.linalg.inv(module.random.uniform([600, 600]))))
    step(next(batches))
    exec(code, {"jax": module, "tf": module, "train": lambda: step(next(batches))})


def serving(framework, port):
    step, profiler = make_step(framework), sys.modules[framework].profiler
    (profiler.start_server if framework == "jax" else profiler.experimental.server.start)(int(port))
    print("ready", flush=True)
    for number in itertools.count():
        step(number)
        time.sleep(0.02)


def distributed(coordinator, index, slow_index):
    import jax
    import numpy

    jax.distributed.initialize(coordinator, 3, int(index), coordinator_bind_address=coordinator)
    train = jax.pmap(lambda x: jax.lax.psum(x @ x, "workers"), axis_name="workers")
    batch = numpy.ones((1, 128, 128), "float32")
    train(batch).block_until_ready()
    with hangar_client.profile(capture_id="distributed", host=f"worker{index}", python_calls=True):
        for number in range(12):
            with jax.profiler.StepTraceAnnotation("train", step_num=number):
                time.sleep(0.04 if index == slow_index else 0.01)
                train(batch).block_until_ready()


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
