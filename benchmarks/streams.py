"""The same stream kernels as pixel shaders and as compute shaders, beside NumPy and a Kernel."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import harness
import numpy as np

import glcompute as glc

BACKENDS = ("fragment", "compute")
ADD = "vec4 kernel(vec4 a, vec4 b) { return a + b; }"
# The two forms of the kernel in docs/streams.md.
PULL = """
uniform vec4 bodies[];
vec4 kernel(vec4 body) {
    vec3 sum = vec3(0.0);
    for (int j = 0; j < bodies.length(); j++) {
        vec3 d = bodies[j].xyz - body.xyz;
        float inverse = inversesqrt(dot(d, d) + 0.01);
        sum += bodies[j].w * inverse * inverse * inverse * d;
    }
    return vec4(sum, 0.0);
}"""
TILED_PULL = """
layout(local_size_x = 256) in;
layout(std430) readonly buffer Bodies { vec4 bodies[]; };
layout(std430) writeonly buffer Pulls { vec4 pulls[]; };
shared vec4 tile[256];
void main() {
    vec4 body = bodies[gl_GlobalInvocationID.x];
    vec3 sum = vec3(0.0);
    for (int first = 0; first < bodies.length(); first += 256) {
        tile[gl_LocalInvocationIndex] = bodies[first + gl_LocalInvocationIndex];
        barrier();
        for (int j = 0; j < 256; j++) {
            vec3 d = tile[j].xyz - body.xyz;
            float inverse = inversesqrt(dot(d, d) + 0.01);
            sum += tile[j].w * inverse * inverse * inverse * d;
        }
        barrier();
    }
    pulls[gl_GlobalInvocationID.x] = vec4(sum, 0.0);
}"""


def timed(name: str, contenders: dict[str, Callable[[], object]], passes: int = 1) -> harness.Row:
    def finished(work: Callable[[], object]) -> None:
        for _ in range(passes):
            work()
        glc.default_device().finish()

    waited = {key: partial(finished, work) for key, work in contenders.items()}
    seconds = harness.median_seconds(waited, repeat=5, warm_up=1)
    return {"work": name} | {key: 1e3 * taken / passes for key, taken in seconds.items()}


def additions(length: int) -> list[harness.Row]:
    a, b = np.random.default_rng(0).random((2, length, 4), np.float32)
    kernels = {name: glc.StreamKernel(ADD, backend=name) for name in BACKENDS}
    for add in kernels.values():
        assert np.array_equal(add(a=a, b=b), a + b)
    resident = {n: partial(k, a=k.to_device(a), b=k.to_device(b)) for n, k in kernels.items()}
    single = {n: partial(k, a=k.to_device(a[:1]), b=k.to_device(b[:1])) for n, k in kernels.items()}
    buffers = {n: partial(k, a=glc.to_device(a), b=glc.to_device(b)) for n, k in kernels.items()}
    host = {name: partial(add, a=a, b=b) for name, add in kernels.items()}
    return [
        timed("a + b, 1 element on the device", single, passes=100),
        timed(f"a + b, {length:,} elements from earlier passes", resident, passes=3),
        timed("the same from glc.to_device", buffers, passes=3),
        timed("the same from and to NumPy", host | {"NumPy": lambda: a + b}),
    ]


def gravity(count: int) -> harness.Row:
    host = np.random.default_rng(0).random((count, 4), np.float32)
    contenders: dict[str, Callable[[], object]] = {}
    d = host[:, :3].astype(np.float64) - host[0, :3]
    expected = host[:, 3] * ((d**2).sum(axis=1) + 0.01) ** -1.5 @ d
    for name in BACKENDS:
        pull = glc.StreamKernel(PULL, backend=name)
        bodies = pull.to_device(host)
        contenders[name] = partial(pull, body=bodies, bodies=bodies)
        np.testing.assert_allclose(np.asarray(contenders[name]())[0, :3], expected, rtol=1e-3)
    pulls = glc.zeros((count, 4))
    contenders["tiled Kernel"] = glc.Kernel(TILED_PULL).bind(
        count, bodies=glc.to_device(host), pulls=pulls
    )
    contenders["tiled Kernel"]()
    np.testing.assert_allclose(pulls.numpy()[0, :3], expected, rtol=1e-3)
    return timed(f"gravity, {count:,} bodies", contenders)


def main() -> None:
    options = harness.parser(__doc__).parse_args()
    length, bodies = (2**20, 2**12) if glc.default_device().is_software else (2**22, 2**16)
    rows = [*additions(length), gravity(bodies)]
    harness.report({"Milliseconds a pass": rows}, options.json)


if __name__ == "__main__":
    main()
