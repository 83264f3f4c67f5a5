"""Scenes from Python: the built-in uniforms, passes, buffers and images."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image as Pillow
from support import python
from support.scenes import corner, painting, scene, source

import glcompute as glc

COUNTER = """
layout(std430) buffer Counts { int counts[]; };
#pragma scene buffer counts count(3)
#pragma scene pass start range(counts) once
void start() { counts[gl_GlobalInvocationID.x] = 10; }
#pragma scene pass count range(counts)
void count() { counts[gl_GlobalInvocationID.x] += 1; }
"""


@settings(max_examples=12)
@given(st.integers(1, 40), st.integers(1, 20), st.sampled_from([1, 3, 8]))
def test_main_runs_once_for_each_pixel_from_the_bottom_left(width, height, side):
    layout = f"layout(local_size_x = {side}, local_size_y = {side}) in;"
    counting = painting(
        "vec4(pixel, imageLoad(screen, pixel).z + 1.0, 0)", layout, resolution=(width, height)
    )
    counting.step()
    y, x = np.indices((height, width))
    expected = np.stack([x, y, np.ones_like(x)], axis=-1)
    np.testing.assert_array_equal(counting["screen"].numpy()[..., :3], expected)


@pytest.mark.parametrize("format", ["rgba32f", "rgba16f", "rgba8"])
def test_the_picture_is_the_values_as_written_with_the_top_row_first(format):
    text = source("pixel.y == 0 ? vec4(0.2, 7, -1, 0) : vec4(0, 0, 0.6, 1)")
    shown = glc.Scene(text.replace("rgba32f", format), resolution=(1, 2))
    shown.step()
    assert shown.picture().tolist() == [[[0, 0, 153]], [[51, 255, 0]]]


def test_nan_shows_as_zero():
    shown = painting("vec4(intBitsToFloat(0x7fc00000), 1, 0, 1)")
    shown.step()
    assert shown.picture()[0, 0].tolist() == [0, 255, 0]


@pytest.mark.parametrize(
    "declarations",
    [
        "uniform float time, delta_time; uniform int frame; uniform vec2 resolution;",
        "uniform float time = 9.0, delta_time; uniform uint frame; uniform ivec2 resolution;",
        "layout(std140) uniform Clock { float time, delta_time, frame; uvec2 resolution; };",
    ],
)
def test_the_clock_takes_fixed_steps_from_zero(declarations):
    clock = painting("vec4(time, delta_time, frame, resolution.x)", declarations, fps=8)
    clock.step()
    assert corner(clock) == [0, 0.125, 0, 4]
    clock.step(4)
    assert corner(clock) == [0.5, 0.125, 4, 4]
    assert (clock.frame, clock.time) == (5, 0.625)
    clock.reset()
    clock.step()
    assert corner(clock) == [0, 0.125, 0, 4]


def test_a_press_lasts_one_frame_and_a_key_as_long_as_it_is_held():
    declarations = "uniform bool key_w, key_w_pressed; uniform vec4 mouse;"
    keys = painting("vec4(key_w, key_w_pressed, mouse.yw)", declarations)
    seen = []
    for held in ({"w"}, {"w"}, (), "w"):
        keys.keys, keys.mouse = held, (0, len(seen), 0, 1)
        keys.step()
        seen.append(corner(keys))
    assert seen == [[1, 1, 0, 1], [1, 0, 1, 1], [0, 0, 2, 1], [1, 1, 3, 1]]


def test_uniforms_start_from_their_initialiser_or_zero_and_can_be_set():
    declarations = """
        uniform float a = 1.5, b, unused = 3.0;
        uniform mat2 turn = mat2(1, 2, 3, 4);
        layout(std140) uniform Block { float c; } block;
    """
    tuned = painting("vec4(a, b, block.c, turn[0][1])", declarations, uniforms={"block.c": 4})
    tuned.step()
    assert corner(tuned) == [1.5, 0, 4, 2]
    assert (tuned["a"], tuned["unused"], tuned["turn"].tolist()) == (1.5, 3, [[1, 3], [2, 4]])
    tuned["b"], tuned["turn"] = -2, [[0, 0], [7, 0]]
    tuned.step()
    assert corner(tuned) == [1.5, -2, 4, 7]


def test_what_python_writes_is_not_overwritten_by_the_once_passes():
    counter = scene(COUNTER)
    assert counter["counts"].numpy().tolist() == [10, 10, 10]
    counter.reset()
    counter["counts"] = [1, 2, 3]
    counter.step(2)
    assert counter["counts"].numpy().tolist() == [3, 4, 5]
    counter.reset()
    counter.step()
    assert counter["counts"].numpy().tolist() == [11, 11, 11]


@pytest.mark.parametrize("give", [np.asarray, glc.to_device])
def test_python_can_supply_a_buffer_that_has_no_count(give):
    rising = scene("""
        layout(std430) buffer Points { vec3 points[]; };
        #pragma scene pass rise range(points)
        void rise() { points[gl_GlobalInvocationID.x].y += 1.0; }
    """)
    for length in (5, 70):
        rising["points"] = give(np.zeros((length, 3), np.float32))
        rising.step(2)
        assert rising["points"].numpy()[:, :3].tolist() == [[0, 2, 0]] * length


def test_a_supplied_device_array_is_the_same_memory_and_survives_a_reset():
    counter, mine = scene(COUNTER.replace("] = 10", "] += 10")), glc.zeros(5, "i4")
    counter["counts"] = mine
    counter.step()
    assert mine.numpy().tolist() == [11] * 5
    counter.reset()
    counter.step()
    assert mine.numpy().tolist() == [22] * 5


def test_a_buffer_that_is_yet_to_be_supplied_does_not_hold_up_the_once_passes():
    text = COUNTER.replace("+= 1", "+= given[0]")
    counter = scene("layout(std430) readonly buffer Given { int given[]; };" + text)
    counter["counts"] = [1, 2, 3]
    counter["given"] = [5]
    counter.step()
    assert counter["counts"].numpy().tolist() == [6, 7, 8]


def test_sizes_can_name_an_array_in_a_record_and_a_uniform_in_a_block():
    text = COUNTER.replace("count(3)", "count(state.levels)")
    text = text.replace("count range(counts)", "count range(used)")
    head = "buffer State { int a; float levels[4]; } state; uniform Settings { int used; };"
    counter = scene(head + text, uniforms={"used": 1})
    counter.step()
    assert counter["counts"].numpy().tolist() == [11, 10, 10, 10]


@pytest.mark.parametrize(
    ("kind", "size"), [("1D", "3"), ("1DArray", "3, 2"), ("3D", "3, 2, 4"), ("Cube", "2, 2, 6")]
)
def test_images_of_other_kinds_have_a_previous_frame_too(kind, size):
    copying = scene(f"""
        layout(r32f) uniform image{kind} now;
        layout(r32f) readonly uniform image{kind} before;
        #pragma scene image now size({size})
        #pragma scene image before previous(now)
        void main() {{}}
    """)
    values = np.random.default_rng(0).random(copying["now"].shape, np.float32)
    copying["now"] = values
    copying.step()
    np.testing.assert_array_equal(copying["before"].numpy(), values)


def test_a_supplied_image_reaches_a_sampler():
    shown = painting("texelFetch(photo, pixel, 0)", "uniform sampler2D photo;")
    shown["photo"] = np.full((3, 4, 4), 0.5, np.float32)
    shown.step()
    assert corner(shown) == [0.5] * 4


def test_a_barrier_in_one_pass_does_not_constrain_the_others():
    both = scene("""
        layout(std430) buffer Sums { int sums[8]; };
        shared int total;
        int twice(int total) { return 2 * total; }
        #pragma scene pass step range(8) local_size(4)
        void step() {
            if (gl_LocalInvocationIndex == 0u) total = 0;
            barrier();
            atomicAdd(total, 1);
            barrier();
            sums[gl_GlobalInvocationID.x] = total;
        }
        #pragma scene pass some range(3)
        void some() {
            int total = twice(int(step(0.0, 1.0)));
            sums[gl_GlobalInvocationID.x] += total;
        }
    """)
    both.step()
    assert both["sums"].numpy().tolist() == [6, 6, 6, 4, 4, 4, 4, 4]


def test_a_global_is_kept_where_a_local_only_seems_to_hide_it():
    hidden = painting(
        "vec4(after_block(), in_initialiser(), after_loop(), 0)",
        """
        uniform float a = 1.0;
        uniform float b = 2.0;
        uniform int c = 3;
        float after_block() { { float a = 9.0; } return a; }
        float in_initialiser() { float b = b * 2.0; return b; }
        float after_loop() { for (int c = 0; c < 2; c++) {} return float(c); }
        """,
    )
    hidden.step()
    assert corner(hidden) == [1, 4, 3, 0]


def test_a_pass_is_given_only_the_names_that_it_reaches():
    text = """
        layout(r32f) uniform image2D a, b;
        uniform sampler2D smooth_a, smooth_b;
        #pragma scene image smooth_a view(a)
        #pragma scene image smooth_b view(b)
        void main() { imageStore(b, ivec2(gl_GlobalInvocationID), texture(smooth_a, vec2(0.5))); }
    """
    with glc.sanitize(on_error="collect") as report:
        scene(text).step()
    assert (report.findings, report.unchecked) == ([], [])


def test_a_scene_has_more_buffers_than_one_shader_can(device):
    count = device.limits["storage_blocks"] + 2
    many = scene(
        "".join(
            f"layout(std430) buffer B{i} {{ int b{i}; }};\n"
            f"#pragma scene pass p{i} range(1)\n"
            f"void p{i}() {{ b{i} = {f'b{i - 1}' if i else 0} + 1; }}\n"
            for i in range(count)
        )
    )
    many.step()
    assert many[f"b{count - 1}"].numpy() == count


def test_a_tiled_pixel_pass_is_rounded_up_to_whole_groups():
    tiled = scene(
        """
        layout(local_size_x = 4, local_size_y = 4) in;
        layout(std430) buffer Runs { int runs; };
        void main() { barrier(); atomicAdd(runs, 1); }
        """,
        resolution=(5, 3),
    )
    tiled.step()
    assert tiled["runs"].numpy() == 8 * 4


def test_sliders_can_drive_a_range_and_a_repeat():
    text = COUNTER.replace("count range(counts)", "count range(used) repeat(times)")
    counter = scene("uniform int used = 2, times = 3;" + text)
    counter.step()
    counter["used"], counter["times"] = 1, 10
    counter.step()
    assert counter["counts"].numpy().tolist() == [23, 13, 10]


@pytest.mark.parametrize(("relation", "total"), [("previous", 3), ("snapshot", 12)])
def test_previous_is_copied_each_frame_and_a_snapshot_each_run(relation, total):
    adding = scene(f"""
        uniform sampler2D before;
        #pragma scene image before {relation}(screen)
        #pragma scene pass main repeat(4)
        void main() {{
            ivec2 pixel = ivec2(gl_GlobalInvocationID);
            imageStore(screen, pixel, texelFetch(before, pixel, 0) + 1.0);
        }}
    """)
    adding.step(3)
    assert corner(adding) == [total] * 4


def test_a_resize_refills_what_depends_on_the_size_and_keeps_the_rest():
    resized = scene("""
        layout(std430) buffer Kept { int calls; };
        layout(r32i) uniform iimage2D coarse;
        #pragma scene image coarse size(resolution / 2)
        #pragma scene pass tally range(1) once
        void tally() { calls += 5; }
        #pragma scene pass fill range(coarse) once
        void fill() { imageStore(coarse, ivec2(gl_GlobalInvocationID), ivec4(calls)); }
        #pragma scene pass count range(1)
        void count() { calls++; }
    """)
    resized.step(2)
    resized.resolution = (7, 1)
    assert resized["coarse"].numpy().tolist() == [[5, 5, 5]]
    assert (resized["calls"].numpy(), resized.frame) == (7, 2)
    assert resized.picture().shape == (1, 7, 3)


def test_a_resize_restarts_a_scene_that_sets_itself_up_in_frame_zero():
    declarations = "uniform int frame; uniform sampler2D last;\n"
    declarations += "#pragma scene image last previous(screen)"
    growing = painting("frame == 0 ? vec4(5) : texelFetch(last, pixel, 0) + 1.0", declarations)
    growing.step(3)
    growing.resolution = (2, 2)
    growing.step(2)
    assert corner(growing) == [6] * 4


def test_a_picture_file_is_upright_and_restored_by_a_reset(tmp_path):
    Pillow.fromarray(np.uint8([[[255, 0, 0]], [[0, 0, 255]]])).save(tmp_path / "flag.png")
    declarations = (
        'layout(rgba16f) uniform image2D flag;\n#pragma scene image flag file("flag.png")'
    )
    (tmp_path / "scene.comp").write_text(source("imageLoad(flag, pixel)", declarations))
    shown = glc.Scene.from_file(tmp_path / "scene.comp", resolution=(1, 2))
    shown["flag"].clear()
    shown.reset()
    shown.step()
    assert shown.picture().tolist() == [[[255, 0, 0]], [[0, 0, 255]]]


def test_defines_override_the_count_that_suits_the_device(device):
    text = "\n#if GLC_SOFTWARE\n#define N 2\n#else\n#define N 4\n#endif"
    text += COUNTER.replace("(3)", "(N)")
    assert len(scene(text)["counts"]) == (2 if device.is_software else 4)
    assert len(scene(text, defines={"N": 9})["counts"]) == 9


def test_the_sanitizer_names_the_line_of_a_fault_in_a_pass():
    faulty = scene(COUNTER.replace("x] += 1", "x + 1u] += 1"))
    with pytest.raises(glc.SanitizerError) as caught, glc.sanitize():
        faulty.step()
    assert [(f.kind, f.line) for f in caught.value.findings] == [("out-of-bounds", 7)]


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda s: s["count"], "Did you mean 'counts'"),
        (lambda s: s.__setitem__("counts", [1, 2]), r"shape \(2,\)"),
        (lambda s: s.__setitem__("counts", [1, 2, 0.5]), "whole numbers"),
        (lambda s: s.__setitem__("counts", glc.Image.zeros((2, 2))), "not an image"),
        (lambda s: s.__setitem__("counts", glc.zeros(3, "f4")), "float32"),
        (lambda s: s.__setitem__("time", 1), "fills in 'time'"),
        (lambda s: s.__setitem__("gain", "loud"), "real numbers"),
        (lambda s: s.step(-1), "at least 0"),
        (lambda s: setattr(s, "resolution", (0, 4)), "at least 1"),
        (lambda s: setattr(s, "resolution", 4), r"\(width, height\)"),
        (lambda s: setattr(s, "resolution", (10**6, 4)), "limit"),
        (lambda s: setattr(s, "mouse", (1, 2, 3)), "left, right"),
        (lambda s: setattr(s, "keys", {"lefty"}), "Did you mean 'left'"),
    ],
)
def test_bad_input_from_python_is_refused_and_changes_nothing(action, message):
    counter = scene("uniform float time, gain;" + COUNTER)
    with pytest.raises(glc.Error, match=message):
        action(counter)
    counter.step()
    assert counter["counts"].numpy().tolist() == [11, 11, 11]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fps": 0}, "fps takes"),
        ({"uniforms": {"gian": 1}}, "Did you mean 'gain'"),
        ({"uniforms": [1]}, "takes a dict"),
        ({"channels": {0: "a.png"}}, "no sampler 'iChannel0'"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(glc.ArgumentError, match=message):
        painting("vec4(gain)", "uniform float gain;", **options)


def test_a_scene_loads_no_window_library():
    script = f"import sys, glcompute as glc; glc.Scene({source()!r}).step(); print(*sys.modules)"
    loaded = set(python("-c", script).stdout.split())
    assert "glcompute.playground" in loaded
    assert not loaded & {"glfw", "slimgui", "watchfiles", "rich", "PIL", "glcompute._sanitizer"}
