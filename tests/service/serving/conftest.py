import av
import cv2
import pytest
from tests.servers import running_server
from tests.service.serving.calls import KEY, ORIGIN, OTHER_KEY, SECRET

from livegate import Client


@pytest.fixture(scope="package")
def server():
    """Open to all, with the default limits."""
    with running_server() as server:
        yield server


@pytest.fixture(scope="package")
def guarded():
    keys = f"{KEY}, {OTHER_KEY}"
    with running_server(api_keys=keys, token_secret=SECRET, allowed_origins=ORIGIN) as server:
        yield server


@pytest.fixture(scope="package")
def tight():
    """One thread, and limits that a test can reach."""
    with running_server(
        workers=1,
        max_queue=1,
        max_sessions=2,
        max_bytes=4_000_000,
        max_bytes_in_flight=6_000_000,
        max_json_bytes=200_000,
        max_frame_bytes=100_000,
        max_upload_seconds=3,
        max_idle_seconds=2,
        max_session_seconds=3,
        keep_alive_seconds=2,
    ) as server:
        yield server


@pytest.fixture
def client(server):
    with Client(server.grpc) as client:
        yield client


@pytest.fixture(scope="package")
def face(astronaut):
    return astronaut[:256, 96:352].copy()


@pytest.fixture(scope="package")
def photo(face):
    return cv2.imencode(".jpg", face[..., ::-1])[1].tobytes()


@pytest.fixture(scope="package")
def blank(face):
    """A photo with no face: a live stream of it is never decided early."""
    return cv2.imencode(".jpg", face * 0 + 128)[1].tobytes()


@pytest.fixture(scope="package")
def long_clip(face, tmp_path_factory):
    """590 frames, every one analysed: work that keeps a thread busy until a test drops it."""
    path = tmp_path_factory.mktemp("clips") / "long.mp4"
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", rate=10, width=256, height=256, gop_size=600)
        frame = av.VideoFrame.from_ndarray(face, "rgb24").reformat(format="yuv420p")
        for frame.pts in range(590):
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path.read_bytes()
