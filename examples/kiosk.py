"""Stream a webcam or a video file to a livegate server; show the guidance, then the verdict.

python examples/kiosk.py              # the first camera
python examples/kiosk.py clip.mp4     # a file, at the pace that it was filmed
"""

import argparse
import os
import sys
import time
from collections.abc import Iterator

import cv2

from livegate import Client, LivegateError, Update


def frames(capture: cv2.VideoCapture, is_camera: bool) -> Iterator[tuple[float, bytes]]:
    started = time.monotonic()
    while True:
        ok, bgr = capture.read()
        if not ok:
            return
        now_ms = (time.monotonic() - started) * 1000
        time_ms = now_ms if is_camera else capture.get(cv2.CAP_PROP_POS_MSEC)
        time.sleep(max(0, time_ms - now_ms) / 1000)
        yield time_ms, cv2.imencode(".jpg", bgr)[1].tobytes()


def main() -> int:
    parser = argparse.ArgumentParser(description="Stream a webcam or a video file to livegate.")
    parser.add_argument("source", nargs="?", default="0", help="a camera's number, or a file")
    parser.add_argument("--server", default="localhost:50051", help="the gRPC address")
    parser.add_argument("--tls", nargs="?", const=True, default=False, metavar="CA_FILE")
    args = parser.parse_args()

    is_camera = args.source.isdigit()
    capture = cv2.VideoCapture(int(args.source) if is_camera else args.source)
    if not capture.isOpened():
        parser.error(f"cannot open {args.source}")

    shown, verdict = "", ""
    try:
        with Client(args.server, api_key=os.environ.get("KIOSK_API_KEY"), tls=args.tls) as client:
            for event in client.stream(frames(capture, is_camera)):
                guidance = event.reasons[0].message if event.reasons else "Hold still"
                if not isinstance(event, Update):
                    verdict = event.verdict
                    print(f"retry: {guidance}" if verdict == "retry" else verdict)
                elif guidance != shown:
                    print(shown := guidance, flush=True)
    except LivegateError as error:
        print(f"{error.code}: {error.detail}", file=sys.stderr)
        return 2
    finally:
        capture.release()
    return 0 if verdict == "live" else 1


if __name__ == "__main__":
    sys.exit(main())
