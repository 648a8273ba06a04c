"""The files that the C++ writers produce decode with protoc against common/ipc/*.proto."""

import re
import struct
import subprocess

import pytest

from tests.support.programs import BUILD, ROOT

FRAME_HEADER = struct.Struct("<QIIQQ")  # magic, version, length, sequence, checksum
GEOMETRY = " ".join(f"geometry: {value}" for value in range(1, 10))
EXPECTED_TEXT = {
    "Snapshot": """
        training_job: "job" rank: "11" local_rank: 3 started_unix_ns: 1000 updated_unix_ns: 2000
        series { name: "stepscope_phase_duration_seconds" labels: "data" value: 1.5 zero_count: 2
        index_count_pairs: -3 index_count_pairs: 7 bound_excesses { bound: 0.875 count: 4 } }
        run_id: "run"
        """,
    "CollectorConfig": """
        overhead_budget: 0.5 collection: COLLECTION_HOST detail: DETAIL_KERNEL max_op_series: 7
        cupti: false torch: true nvtx: false training_job: "job" step_start: "a" forward_start: "b"
        backward_start: "c" step_end: "d" op_events: OP_EVENTS_SYNCHRONOUS
        distribution_bounds: 5 distribution_bounds: 2.5""",
    "TraceRequest": """
        id: 1 training_job: "job" start_unix_ns: 1000 deadline_unix_ns: 2000 steps: 5
        max_bytes: 100000""",
    "TraceChunk": f"""
        rank: "11" slices {{ kind: KIND_KERNEL name: "gemm" start_unix_ns: 1000 duration_ns: 20
        lane: 7 device: 2 launched_unix_ns: 900 op: "mm" bytes: 64 {GEOMETRY} }}
        steps: 5 has_gaps: true end: END_TIMED_OUT""",
}


def read_payloads(path):
    """Concatenates the payloads of consecutive frames, which merges their messages."""
    contents, payloads = path.read_bytes(), b""
    while contents:
        frame_size = FRAME_HEADER.size + FRAME_HEADER.unpack_from(contents)[2]
        payloads += contents[FRAME_HEADER.size : frame_size]
        contents = contents[frame_size:]
    return payloads


@pytest.mark.parametrize(
    ("file_pattern", "schema", "message"),
    [
        ("*.segment", "segment.proto", "Snapshot"),
        ("control", "control.proto", "CollectorConfig"),
        ("trace-request", "trace.proto", "TraceRequest"),
        ("spool", "trace.proto", "TraceChunk"),
    ],
)
def test_protoc_decodes_every_field(tmp_path, file_pattern, schema, message):
    subprocess.run([BUILD / "bin/write_ipc_samples", tmp_path], check=True)
    [path] = tmp_path.glob(file_pattern)
    text = subprocess.check_output(
        ["protoc", f"--decode=stepscope.ipc.{message}", schema],
        input=read_payloads(path),
        cwd=ROOT / "common/ipc",
    )
    assert text.decode().split() == EXPECTED_TEXT[message].split()


@pytest.mark.parametrize(
    ("schema", "proto_enum", "header", "cpp_enum"),
    [
        ("control.proto", "Collection", "collector_config.h", "Collection"),
        ("control.proto", "Detail", "collector_config.h", "Detail"),
        ("control.proto", "OpEvents", "collector_config.h", "OpEvents"),
        ("trace.proto", "Kind", "trace.h", "Kind"),
        ("trace.proto", "End", "trace.h", "TraceEnd"),
    ],
)
def test_enum_values_match_the_schema(schema, proto_enum, header, cpp_enum):
    def read_enumerators(path, declaration, prefix):
        body = re.search(rf"{declaration} [^{{]*{{(.*?)}}", path.read_text(), re.DOTALL)[1]
        pairs = re.findall(rf"{prefix}(\w+)=(\d+)", re.sub(r"[_ ]", "", body), re.IGNORECASE)
        return {name.lower(): number for name, number in pairs}

    expected = read_enumerators(ROOT / "common/ipc" / schema, f"enum {proto_enum}", proto_enum)
    assert expected
    assert read_enumerators(ROOT / "common/model" / header, f"class {cpp_enum}", "k") == expected
